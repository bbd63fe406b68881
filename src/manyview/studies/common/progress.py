"""How far a study has come, read from its run files."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from manyview.core.errors import UserError, counted
from manyview.core.files import NewerFormatError
from manyview.engines.records import DamagedRecordError, has_result, read_record
from manyview.studies.common.grid import REGRESSION, Grid, RunKey

_MOST_LISTED = 20

Revisions = Mapping[str, int]  # today's, by engine


@dataclass(frozen=True)
class State:
    key: RunKey
    status: str  # a run's own, or "pending", "damaged" or "newer"
    cause: str = ""
    seconds: float = 0
    has_result: bool = False
    revision: int | None = None

    @property
    def is_cut(self) -> bool:
        """Stopped by the limit, but with a model."""
        return self.status == "timeout" and not self.cause


def survey(grid: Grid, read_whole: Callable[[Path], object] | None = None) -> Iterator[State]:
    """`read_whole` checks the models too, which takes NumPy."""
    for key in grid.runs():
        path = Path(grid.run_file(*key))
        try:
            yield _state(key, path, read_whole) if path.exists() else State(key, "pending")
        except DamagedRecordError:
            yield State(key, "damaged", "the file is damaged")
        except NewerFormatError:
            yield State(key, "newer")


def _state(key: RunKey, path: Path, read_whole: Callable[[Path], object] | None) -> State:
    run: dict[str, Any] = read_record(path, {}, dict)
    if read_whole:
        read_whole(path)
    return State(key, run["status"], run["cause"], run["seconds"], has_result(run), run["revision"])


def failures(states: list[State]) -> list[State]:
    """Runs that gave nothing: failed, damaged, or killed for overstaying."""
    return [state for state in states if state.status in ("failed", "damaged") or state.cause]


def older(states: list[State], revisions: Revisions) -> list[State]:
    return [one for one in states if one.revision and one.revision < revisions[one.key.engine]]


def gave_nothing(states: list[State]) -> bool:
    """Whether every run has ended, and none with a result."""
    return len(failures(states)) == len(states) and not any(one.has_result for one in states)


def trouble_lines(grid: Grid, states: list[State], revisions: Revisions) -> list[str]:
    """What a reader of the results must know. The count of failures comes last."""
    command = f"manyview run {grid.target}".strip() + " "
    lines = []
    if newer := sum(state.status == "newer" for state in states):
        lines.append(f"A later manyview wrote {counted(newer, 'run file')}. Upgrade to read them.")
    if kept := Counter(state.key.engine for state in older(states, revisions)):
        lines += [
            f"From an older revision of their engine, and kept: {_by_engine(kept)}.",
            f"To repeat those: {command}--rerun-older, with the same config.",
        ]
    if failed := failures(states):
        lines += _listed_failures(grid, failed)
        lines.append(f"To repeat only those: {command}--rerun-failed, with the same config.")
        lines.append(f"{len(failed):,} of {counted(len(states), 'run')} failed.")
    return lines


def _by_engine(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{counted(count, 'run')} of {name}" for name, count in counts.items())


def _listed_failures(grid: Grid, failed: list[State]) -> list[str]:
    lines = [f"{counted(len(failed), 'run')} failed:"]
    for state in failed[:_MOST_LISTED]:
        place = grid.run_file if state.status == "damaged" else grid.log_file
        lines += [f"  {' '.join(map(str, state.key))}: {state.cause}", f"    {place(*state.key)}"]
    if len(failed) > _MOST_LISTED:
        lines.append(f"  and {len(failed) - _MOST_LISTED:,} more, which the report lists")
    return lines


def nothing_to_show(grid: Grid, states: list[State]) -> str:
    ((cause, count),) = Counter(state.cause for state in states).most_common(1)
    what = "trial gave a result" if grid.prefix == REGRESSION else "search gave a model"
    return (
        f"No {what}, so there is nothing to show. The run files are in {grid.runs_folder}. "
        f"The cause in {count:,} of {len(states):,}: {cause}"
    )


def require_a_result(grid: Grid) -> None:
    """Stops at the first run that has one, or that hasn't ended."""
    if all(gave_nothing([state]) for state in survey(grid)):
        raise UserError(nothing_to_show(grid, list(survey(grid))))


def closing_words(grid: Grid, states: list[State], revisions: Revisions) -> list[str]:
    places = {
        "Scores": f"{grid.results}/{grid.prefix}metrics.csv",
        "Tables": f"{grid.results}/tables/",
        "Figures": f"{grid.figures}/",
        "Report": f"{grid.results}/{grid.prefix}report.html",
    }
    lines = [f"{what + ':':9}{path}" for what, path in places.items() if Path(path).exists()]
    if gave_nothing(states):
        return [*trouble_lines(grid, states, revisions), f"Error: {nothing_to_show(grid, states)}"]
    if cut := Counter(one.key.engine for one in states if one.is_cut):
        lines.append(f"Cut by the time limit, with their best model so far: {_by_engine(cut)}.")
    return lines + trouble_lines(grid, states, revisions)


def finished_stamp(grid: Grid) -> list[float]:
    """Changes whenever a run finishes."""
    paths = (Path(grid.run_file(*key)) for key in grid.runs())
    times = [path.stat().st_mtime for path in paths if path.exists()]
    return [len(times), max(times, default=0)]
