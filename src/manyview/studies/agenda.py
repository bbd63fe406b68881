"""What one call of Snakemake has to do, going by the run files and receipts and not by its notes.

A rule asks only for the runs that are due. A due file that exists is given an input that is
always out of date, which is how a Snakefile can insist on a job.
"""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from manyview.core.files import read_json, remove_leftovers, write_json
from manyview.data.published.sources import RAW_DATA
from manyview.errors import counted
from manyview.studies.common.grid import RunKey
from manyview.studies.common.origins import changes
from manyview.studies.common.plan import Plan, own_runs
from manyview.studies.common.progress import State, stale_lines
from manyview.studies.common.receipts import NOTES, has_receipt
from manyview.studies.loading import Studies
from manyview.studies.migrations.run_files import Migration
from manyview.studies.standing import fingerprint, state_of

_RULES = {"": "search", "regression": "trial", "race": "race_search"}  # by a grid's target


@dataclass
class Agenda:
    studies: Studies
    asked: Callable[[], Any]  # Snakemake's DAGSettings, which it sets after reading the Snakefile
    own_name: Callable[[str], str]  # of a rule, which an importing workflow may have renamed
    _states: dict[str, tuple[Plan, State]] = field(default_factory=dict)  # by run file

    @cached_property
    def migration(self) -> Migration:
        return Migration(self.studies.multiview.grid.name)

    @property
    def outdated_file(self) -> Path:
        return NOTES / f"{self.studies.multiview.grid.name}.outdated"

    @cached_property
    def _insistence(self) -> list[str]:
        self.outdated_file.parent.mkdir(parents=True, exist_ok=True)
        self.outdated_file.touch()
        os.utime(self.outdated_file, (1, 1))
        return [str(self.outdated_file)]

    def insist_on(self, output: str) -> list[str]:
        """The inputs that make Snakemake run the job of `output`."""
        return self._insistence if os.path.exists(output) else []

    def unless_made_from(self, output: str, origin: Any) -> list[str]:
        return [] if has_receipt(Path(output), origin) else self.insist_on(output)

    def state(self, plan: Plan, key: RunKey) -> State:
        if (file := plan.grid.run_file(*key)) not in self._states:
            self._states[file] = plan, state_of(plan, key, migration=self.migration)
        return self._states[file][1]

    def is_due(self, plan: Plan, key: RunKey) -> bool:
        return self.state(plan, key).is_due or self._is_forced(plan, key)

    def _is_forced(self, plan: Plan, key: RunKey) -> bool:
        names = {_RULES[plan.grid.target], plan.grid.run_file(*key)}
        return bool(self.asked().forceall or names & self._forced)

    @cached_property
    def _forced(self) -> set[str]:
        targets = self.asked().targets if self.asked().forcetargets else ()
        forced = {os.path.relpath(name) for name in (*self.asked().forcerun, *targets)}
        return forced | set(map(self.own_name, forced))

    def due_runs(self, plan: Plan) -> list[str]:
        return [plan.grid.run_file(*key) for key in own_runs(plan) if self.is_due(plan, key)]

    def needs_of_run(self, plan: Plan, key: RunKey) -> list[str]:
        if not self.is_due(plan, key):
            return []
        ready = [plan.split_file(key), plan.check_file(key.engine)]
        if plan is self.studies.multiview:
            ready += self._splits_that_may_be_refused
        return (
            ready
            if self._is_forced(plan, key)
            else ready + self.insist_on(plan.grid.run_file(*key))
        )

    @cached_property
    def _splits_that_may_be_refused(self) -> list[str]:
        """Every search waits for these, so that a mistake in one stops the study at its start.

        The user's own files are tried at once, if this Python has the libraries to read them.
        """
        study, files = self.studies.multiview, []
        seed = study.grid.seeds[0]
        for name, data in study.data.items():
            if "kind" not in data.splitting and "where" not in data.columns:
                continue
            files.append(study.grid.split_file(name, seed))
            if data.own_files and not has_receipt(Path(files[-1]), data.origin(seed)):
                with suppress(ModuleNotFoundError):
                    data.fresh_split(seed)
        return files

    def needs_of_scores(self, plans: Sequence[Plan], output: str) -> list[str]:
        """An unfinished study is scored as it stands.

        Missing scores are insisted on too. Snakemake would do without them if the tables exist.
        """
        due = [file for plan in plans if not plan.config.partial for file in self.due_runs(plan)]
        if due:
            return due + self._insistence
        states = [self.state(plan, key) for plan in plans for key in plan.grid.runs()]
        return [] if has_receipt(Path(output), fingerprint(states)) else self._insistence

    def stale_lines(self, plan: Plan) -> list[str]:
        return stale_lines(plan.grid, [self.state(plan, key) for key in own_runs(plan)])

    def prepare_folder(self, is_alone: bool) -> None:
        """Before the first job. Without Snakemake's lock, another call may be writing."""
        self.migration.save()
        if is_alone:
            grid = self.studies.multiview.grid
            for folder in (grid.results, grid.figures, f"data/processed/{grid.name}", RAW_DATA):
                remove_leftovers(Path(folder).rglob(".*"))

    def accept_other_engines(self) -> str:
        """For --touch. Runs of other data or settings are never accepted."""
        accepted = refused = 0
        for file, (plan, state) in self._states.items():
            if state.status != "stale":
                continue
            run, today = read_json(Path(file)), plan.origin(state.key)
            run |= (
                {} if run.get("origin") else self.migration.record_of(plan, state.key, Path(file))
            )
            program = {part: today[part] for part in ("env", "engine")}
            adapters = {one["engine"].get("adapter") for one in (run["origin"], today)}
            if changes(run["origin"] | program, today) or len(adapters) > 1:
                refused += 1
            else:
                write_json(Path(file), run | {"accepted": program})
                accepted += 1
        report = f"Accepted {counted(accepted, 'run')} of an earlier env or revision."
        if refused:
            report += f" {refused:,} of other data, settings or adapters stay stale."
        return report
