"""The race's events, as the files and settings of their jobs."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from manyview.model.settings import Settings
from manyview.studies.common.config import Config, RaceConfig
from manyview.studies.common.grid import Grid, RunKey
from manyview.studies.common.origins import Origin
from manyview.studies.common.resources import Demand
from manyview.studies.multiview.plan import Study
from manyview.studies.race.events import ANYTIME, BUDGETS, LAWS, PAPER, VIEWS, at_budget
from manyview.studies.race.problems import Problem, plan_problems

if TYPE_CHECKING:
    from manyview.core.views import Split


@dataclass(frozen=True)
class Race:
    study: Study

    def __post_init__(self) -> None:
        _ = self.problems  # raises on mistakes

    @property
    def own(self) -> RaceConfig:
        return self.study.config.race

    @cached_property
    def problems(self) -> dict[str, Problem]:
        return plan_problems(self.study.config, self.study.root)

    @cached_property
    def field(self) -> Study:
        """All who take part, with the race's limit."""
        entrants = [*self.own.peers, *self.own.ours.values(), *self._paper_set_ups]
        changed = {"engines": list(dict.fromkeys(entrants)), "time_limit": self.own.seconds}
        return Study(self.study.config.model_copy(update=changed), self.study.root)

    @property
    def _paper_set_ups(self) -> list[str]:
        shares_a_config = self.own.with_study and {*self.own.configs} & {*self.study.grid.configs}
        engines = self.study.grid.engines if shares_a_config and ANYTIME in self.own.events else []
        unswept = [one for one in engines if not self.study.set_ups[one].swept]
        from_paper = [one for one in unswept if self.study.definition(one).from_paper]
        return [one for one in from_paper if one not in self.own.peers]

    @cached_property
    def events(self) -> dict[str, "Heat"]:
        """Those that the race runs itself. One that the config leaves out has no entrants."""
        own, study = self.own, self.study.grid
        peers = [one for one in own.peers if one in self.field.grid.engines]
        entrants = {event: [*peers, own.ours[event]] for event in own.events}

        def heat(name: str, engines: list[str], configs: list[str], **other: Any) -> Heat:
            engines = list(dict.fromkeys(engines))
            grid = replace(study, engines=engines, configs=configs, prefix=f"race_{name}_", **other)
            return Heat(name, grid, self)

        timed = [*peers, *self._paper_set_ups] if ANYTIME in entrants else []
        silent = [one for one in timed if not self.field.support(one).progress]
        shorter = [at_budget(one, budget) for one in own.configs for budget in own.budgets]
        laws = {"datasets": list(self.problems), "seeds": own.law_seeds}
        heats = [
            heat(ANYTIME, entrants.get(ANYTIME, []), own.configs),
            heat(BUDGETS, silent, shorter),
            heat(VIEWS, entrants.get(VIEWS, []), own.configs),
            heat(LAWS, entrants.get(LAWS, []), [own.law_config], **laws),
        ]
        return {one.name: one for one in heats}

    @cached_property
    def with_study(self) -> list["Heat"]:
        """And the study's own runs of the paper's set-ups."""
        configs = [one for one in self.own.configs if one in self.study.grid.configs]
        paper = replace(self.study.grid, engines=self._paper_set_ups, configs=configs)
        return [*self.events.values(), Heat(PAPER, paper, self)]

    def demand(self, engine: str) -> Demand:
        return replace(self.field.demand(engine), expected_seconds=self.own.seconds)

    def peers_without(self, engine: str) -> list[str]:
        """Those that remain if this one's engine can't start."""
        return [one for one in self.field.engines_without(engine) if one in self.own.peers]

    def check_file(self, engine: str) -> str:
        return replace(self.study.grid, prefix="race_").check_file(engine)

    def presentation(self) -> dict[str, Any]:
        """What tables and figures need to know."""
        config = self.study.config
        return {
            "grids": {heat.name: asdict(heat.grid) for heat in self.with_study},
            "race": self.own.as_written(),
            "engines": {
                name: config.engine_definitions[name].as_written()
                for name in self.field.grid.engines
            },
            "datasets": {name: one.label or name for name, one in self.study.definitions.items()},
        }


@dataclass(frozen=True)
class Heat:
    """The runs of one event."""

    name: str
    grid: Grid
    race: Race

    @property
    def config(self) -> Config:
        return self.race.study.config

    @property
    def revisions(self) -> dict[str, int]:
        return self.race.field.revisions

    def env(self, engine: str) -> Path:
        return self.race.field.env(engine)

    def demand(self, engine: str) -> Demand:
        return self.race.demand(engine)

    def check_file(self, engine: str) -> str:
        return (self.race.study if self.name == PAPER else self.race).check_file(engine)

    def split_file(self, key: RunKey) -> str:
        """All but the known laws have the study's rows."""
        grid = self.grid if self.name == LAWS else self.race.study.grid
        return grid.split_file(key.dataset, key.seed)

    def fresh_split(self, key: RunKey) -> "Split":
        if self.name != LAWS:
            return self.race.study.fresh_split(key)
        from manyview.studies.race.known_laws import experiment_of

        return experiment_of(self._rows(key))[1]

    def origin(self, key: RunKey) -> Origin:
        return self.race.field.origin_with(key.engine, self._rows(key), self.settings(key))

    def _rows(self, key: RunKey) -> dict[str, Any]:
        if self.name == LAWS:
            return self.race.problems[key.dataset].origin(key.seed)
        rows = self.race.study.data[key.dataset].origin(key.seed)
        if self.name == VIEWS:
            rows["split"]["withholds_a_view"] = True
        return rows

    def config_and_budget(self, key: RunKey) -> tuple[str, float | None]:
        if self.name != BUDGETS:
            return key.config, None
        config, _, budget = key.config.rpartition("-for-")
        return config, float(budget.removesuffix("s"))

    def settings(self, key: RunKey) -> Settings:
        config, budget = self.config_and_budget(key)
        study = self.race.study if self.name == PAPER else self.race.field
        settings = study.settings(key.engine, config, key.seed)
        if self.name != LAWS:
            return replace(settings, time_limit=budget or settings.time_limit)
        # An engine without shared constants needs parameters for a law's numbers.
        further = 0 if study.support(key.engine).constants else settings.max_constants or 0
        operators = [*settings.operators, *self.race.problems[key.dataset].law.extra_operators]
        return replace(
            settings,
            max_params=settings.max_params + further,
            operators=list(dict.fromkeys(operators)),
        )
