"""Brings in the runs of other working folders. It changes nothing there, and drops nothing."""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Any

from manyview.core.files import json_text, write_bytes
from manyview.errors import UserError
from manyview.studies.common.grid import RunKey
from manyview.studies.common.plan import Plan
from manyview.studies.common.progress import State
from manyview.studies.common.set_aside import read_regular_file, set_aside, stored_runs
from manyview.studies.loading import Studies
from manyview.studies.migrations.run_files import Migration
from manyview.studies.standing import state_of


class Verdict(Enum):
    TAKEN = "taken"
    REPLACING = "taken in place of a stale, failed or damaged run"
    KNOWN = "already here"
    OUTSIDE = "kept, though not among this config's runs"
    CONFLICT = "in conflict, and set aside"
    UNUSABLE = "stale, failed or damaged, and set aside"
    BLOCKED = "set aside, since the place here can't be read or written"
    SKIPPED = "not merged"

    @property
    def needs_attention(self) -> bool:
        """Whether the user has something to put right, before merging again."""
        return self in (Verdict.BLOCKED, Verdict.SKIPPED)


@dataclass(frozen=True)
class Arrival:
    source: Path
    verdict: Verdict
    why: str = ""


@dataclass(frozen=True)
class _Copy:
    content: bytes
    state: State | None  # None for a run that this config doesn't have

    @property
    def rank(self) -> int:
        """Never by score: picking the better of two runs would flatter an engine."""
        if self.state is None or self.state.is_due or self.state.status == "newer":
            return 0
        return 1 if self.state.cause else 2

    @property
    def result(self) -> Any:
        run = json.loads(self.content)
        return [run.get(part) for part in ("status", "model", "errors")]


class Merger:
    def __init__(self, studies: Studies) -> None:
        grid = studies.multiview.grid
        self._name, self._results = grid.name, Path(grid.results)
        self._migration = Migration(grid.name)
        self._runs: dict[Path, tuple[Plan, RunKey]] = {
            Path(plan.grid.run_file(*key)): (plan, key)
            for plan in studies.plans
            for key in plan.grid.runs()
        }

    def check(self, folders: Sequence[Path]) -> None:
        for folder in folders:
            try:
                self._check(folder)
            except OSError as error:
                raise UserError(f"Can't read {_explained(error)}.") from error

    def merge(self, folder: Path) -> Iterator[Arrival]:
        """Trouble with one file or folder is reported in its arrival, and stops no other."""
        migration = Migration(self._name, folder)
        unlisted: list[OSError] = []
        # Listed first, since a merge of this very folder adds to what is set aside.
        runs = list(stored_runs(folder / self._results, on_error=unlisted.append))
        for source, below in runs:
            try:
                verdict, why = self._merge_run(source, self._results / below, migration)
            except (OSError, UserError) as error:
                verdict, why = Verdict.SKIPPED, _explained(error, about=source)
            yield Arrival(source, verdict, why)
        for failure in unlisted:
            source = Path(failure.filename)
            why = f"this folder can't be listed: {_explained(failure, about=source)}"
            yield Arrival(source, Verdict.SKIPPED, why)

    def _check(self, folder: Path) -> None:
        if not folder.is_dir():
            raise UserError(f"There is no folder {folder}.")
        if not (folder / self._results).is_dir():
            names = sorted({runs.parent.name for runs in folder.glob("results/*/*runs")})
            hint = "Name the folder that holds results/."
            if names:
                hint = f"For {', '.join(names)}, add that study's --preset or --configfile."
            raise UserError(f"{folder} has no {self._results}. {hint}")

    def _merge_run(self, source: Path, place: Path, migration: Migration) -> tuple[Verdict, str]:
        """What can't be read here is never replaced: a dangling link's disk may come back."""
        theirs = self._copy(place, source, migration)
        try:
            ours = self._copy(place, place, self._migration) if os.path.lexists(place) else None
            verdict, why = _judge(ours, theirs)
            if _takes_the_place(verdict, ours):
                if ours:
                    set_aside(place, place.read_bytes())
                write_bytes(place, theirs.content)
                return verdict, self._take_log(migration.folder, place)
        except (OSError, UserError) as error:
            set_aside(place, theirs.content)
            return Verdict.BLOCKED, _explained(error)
        if not ours or ours.content != theirs.content:
            set_aside(place, theirs.content)
        return verdict, why

    def _copy(self, place: Path, file: Path, migration: Migration) -> _Copy:
        content = read_regular_file(file)
        state = None
        if place in self._runs:
            state = state_of(*self._runs[place], file, migration, thorough=True)
        migrated = migration.content_of(file)
        return _Copy(json_text(migrated).encode() if migrated else content, state)

    def _take_log(self, folder: Path, place: Path) -> str:
        """Returns a remark if the log is there but can't be copied. The run counts without it."""
        if place not in self._runs:
            return ""
        plan, key = self._runs[place]
        log = Path(plan.grid.log_file(*key))
        try:
            if os.path.lexists(folder / log):
                write_bytes(log, read_regular_file(folder / log))
        except (OSError, UserError) as error:
            return f"without its log: {_explained(error)}"
        return ""


def _takes_the_place(verdict: Verdict, ours: _Copy | None) -> bool:
    if verdict is Verdict.OUTSIDE:
        return ours is None
    return verdict in (Verdict.TAKEN, Verdict.REPLACING)


def _explained(error: OSError | UserError, about: Path | None = None) -> str:
    """The cause, after the path at fault unless that is the one that the line is `about`."""
    if not isinstance(error, OSError) or error.filename is None:
        return str(error)
    path = Path(error.filename)
    cause = str(error.strerror)
    if isinstance(error, FileNotFoundError) and os.path.islink(path):
        cause = f"It links to {path.readlink()}, which doesn't exist"
    return cause if path == about else f"{path}: {cause}"


def _judge(ours: _Copy | None, theirs: _Copy) -> tuple[Verdict, str]:
    if ours and ours.content == theirs.content:
        return Verdict.KNOWN, ""
    if theirs.state is None:
        return Verdict.OUTSIDE, ""
    if ours and ours.state and ours.state.status == "newer":
        return Verdict.CONFLICT, "a later manyview wrote the run here"
    if theirs.rank > (ours.rank if ours else 0):
        return Verdict.REPLACING if ours else Verdict.TAKEN, ""
    if ours and theirs.rank == ours.rank > 0:
        if ours.result == theirs.result:
            return Verdict.KNOWN, ""
        return Verdict.CONFLICT, "the run here has the same origin but another result, and stays"
    why = "; ".join(theirs.state.changes) or theirs.state.cause or "a later manyview wrote it"
    return Verdict.UNUSABLE, why
