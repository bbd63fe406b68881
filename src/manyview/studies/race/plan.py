"""The race's events, as the files and settings of their jobs."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from manyview.core.errors import UserError, unknown_name
from manyview.model.contract import Settings
from manyview.studies.common.checksums import SHORT, digest
from manyview.studies.common.config import RaceConfig, as_written
from manyview.studies.common.grid import RunKey
from manyview.studies.common.progress import survey, trouble_lines
from manyview.studies.common.resources import Demand
from manyview.studies.multiview.plan import Study
from manyview.studies.race.events import ANYTIME, BUDGETS, LAWS, PAPER, VIEWS, Event, at_budget
from manyview.studies.race.law_table import Row, extra_operators, read_laws

# Raise it when a law's row would give other data. That repeats the searches for known laws.
SIMULATION_REVISION = 1


@dataclass(frozen=True)
class Race:
    study: Study

    def __post_init__(self) -> None:
        _ = self.laws  # raises on mistakes

    @property
    def own(self) -> RaceConfig:
        return self.study.config.race

    @cached_property
    def laws(self) -> dict[str, Row]:
        known = read_laws()
        for name in self.own.laws or []:
            if name not in known:
                raise UserError(f"In the config, race.laws: {unknown_name('law', name, known)}")
        return {name: known[name] for name in self.own.laws or known}

    @cached_property
    def field(self) -> Study:
        """All who take part, with the race's limit."""
        entrants = [*self.own.peers, *self.own.ours.values(), *self._paper_set_ups]
        config = replace(
            self.study.config, engines=list(dict.fromkeys(entrants)), time_limit=self.own.seconds
        )
        return Study(config, self.study.root)

    @property
    def _paper_set_ups(self) -> list[str]:
        definitions = self.study.config.engine_definitions
        shares_a_config = self.own.with_study and {*self.own.configs} & {*self.study.grid.configs}
        engines = self.study.grid.engines if shares_a_config else []
        return [one for one in engines if definitions[one].from_paper and one not in self.own.peers]

    @cached_property
    def events(self) -> dict[str, "Heat"]:
        """Those that the race runs itself."""
        own, study = self.own, self.study.grid
        peers = [one for one in own.peers if one in self.field.grid.engines]

        def heat(name: str, engines: list[str], configs: list[str], **other: Any) -> Heat:
            engines = list(dict.fromkeys(engines))
            grid = replace(study, engines=engines, configs=configs, prefix=f"race_{name}_", **other)
            return Heat(name, grid, self)

        silent = [
            one for one in [*peers, *self._paper_set_ups] if not self.field.support(one).progress
        ]
        shorter = [at_budget(one, budget) for one in own.configs for budget in own.budgets]
        heats = [
            heat(ANYTIME, [*peers, own.ours[ANYTIME]], own.configs),
            heat(BUDGETS, silent, shorter),
            heat(VIEWS, [*peers, own.ours[VIEWS]], own.configs),
            heat(
                LAWS,
                [*peers, own.ours[LAWS]],
                [own.law_config],
                datasets=list(self.laws),
                seeds=own.law_seeds,
            ),
        ]
        return {one.name: one for one in heats}

    def with_study(self) -> list[Event]:
        """And the study's own runs of the paper's set-ups."""
        configs = [one for one in self.own.configs if one in self.study.grid.configs]
        paper = replace(self.study.grid, engines=self._paper_set_ups, configs=configs)
        return [*self.events.values(), Event(PAPER, paper)]

    def demand(self, engine: str) -> Demand:
        return replace(self.field.demand(engine), expected_seconds=self.own.seconds)

    def peers_without(self, engine: str) -> list[str]:
        """Those that remain if this one's engine can't start."""
        return [one for one in self.field.engines_without(engine) if one in self.own.peers]

    def check_file(self, engine: str) -> str:
        return replace(self.study.grid, prefix="race_").check_file(engine)

    def simulation_code(self, law: str) -> str:
        """What makes a law's rows: a change here repeats its searches."""
        row = digest(repr(self.laws[law]).encode())[:SHORT]
        return f"revision {SIMULATION_REVISION}, {row}, noise {self.own.noise}"

    def presentation(self) -> dict[str, Any]:
        """What scores, tables and figures need to know."""
        config = self.study.config
        return {
            "grids": {event.name: asdict(event.grid) for event in self.with_study()},
            "race": as_written(self.own),
            "engines": {
                name: as_written(config.engine_definitions[name])
                for name in self.field.grid.engines
            },
            "datasets": {
                name: config.dataset_definitions[name].label or name for name in config.datasets
            },
        }

    def closing_words(self) -> list[str]:
        grid = self.study.grid
        made = sorted(
            [*Path(grid.results).glob("tables/race_*.md"), *Path(grid.figures).glob("race_*.png")]
        )
        lines = [f"Race:    {path}" for path in made]
        for heat in self.events.values():
            lines += trouble_lines(heat.grid, list(survey(heat.grid)), heat.revisions)
        return lines


@dataclass(frozen=True)
class Heat(Event):
    """An event whose searches are still to be run."""

    race: Race

    @property
    def revisions(self) -> dict[str, int]:
        return self.race.field.revisions

    def demand(self, engine: str) -> Demand:
        return self.race.demand(engine)

    def settings(self, key: RunKey) -> Settings:
        config, budget = self.config_and_budget(key)
        settings = self.race.field.settings(key.engine, config, key.seed)
        if self.name != LAWS:
            return replace(settings, time_limit=budget or settings.time_limit)
        # An engine without shared constants needs parameters for a law's numbers.
        lacks_constants = not self.race.field.support(key.engine).constants
        operators = [*settings.operators, *extra_operators(self.race.laws[key.dataset])]
        return replace(
            settings,
            max_params=settings.max_params + lacks_constants * (settings.max_constants or 0),
            operators=list(dict.fromkeys(operators)),
        )
