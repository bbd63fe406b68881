"""A checked config, as the files and settings of the regression study's jobs."""

import math
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from manyview.data.published.sources import Source, read_manifest
from manyview.errors import UserError, unknown_name
from manyview.studies.common.config import Config, RegressionConfig, TableDefinition
from manyview.studies.common.datasets import Data, locate, manifest_file, splitting_of
from manyview.studies.common.grid import PUBLISHED, REGRESSION, Grid, RunKey
from manyview.studies.common.origins import Origin, env_requirements, origin_of
from manyview.studies.common.resources import Demand
from manyview.studies.regression.revisions import revision

if TYPE_CHECKING:
    from manyview.core.views import Split

_START_UP_SECONDS = 3


@dataclass(frozen=True)
class RegressionStudy:
    config: Config
    root: Path

    def __post_init__(self) -> None:
        known = [*self._sources.keys() - {PUBLISHED}, *self.own.dataset_definitions]
        for kind, chosen, choices in (
            ("method", self.own.methods, list(self.own.method_definitions)),
            ("dataset", self.own.datasets, known),
        ):
            for name in chosen:
                if name not in choices:
                    problem = unknown_name(kind, name, sorted(choices))
                    raise UserError(f"In the config, regression.{kind}s: {problem}")
        for method in self.grid.engines:
            env_requirements(self.env(method))
        _ = self.data  # raises on mistakes

    @property
    def own(self) -> RegressionConfig:
        return self.config.regression

    @cached_property
    def grid(self) -> Grid:
        configs = ["tuned" if self.own.tune else "untuned"]
        name, seeds = self.config.name, self.config.seeds
        return Grid(name, self.own.methods, self.own.datasets, configs, seeds, REGRESSION)

    @cached_property
    def manifest(self) -> Path:
        return manifest_file(self.root, "regression")

    @cached_property
    def _sources(self) -> dict[str, list[Source]]:
        return read_manifest(self.manifest)

    @cached_property
    def data(self) -> dict[str, Data]:
        """By the names of their folders, with the authors' runs."""
        return {
            REGRESSION + name: Data.of(
                name,
                self.own.dataset_definitions.get(name, TableDefinition(y="target")),
                self.manifest,
                self._sources.get(name, []),
                splitting_of(self.own.train_fraction),
                self.root,
            )
            for name in [*self.grid.datasets, PUBLISHED]
        }

    def env(self, method: str) -> Path:
        named = self.own.method_definitions[method].env
        env = locate(named, self.root) if named else self.root / "envs/regression.yaml"
        if not env.is_file():
            raise UserError(f"In the config, method_definitions.{method}.env: {env} doesn't exist.")
        return env.resolve()

    @cached_property
    def revisions(self) -> dict[str, int]:
        return {one: revision(self.recipe(one)["estimator"]) for one in self.grid.engines}

    def program(self, method: str) -> dict[str, Any]:
        """What makes the method: a change here repeats its trials."""
        revised = {"revision": self.revisions[method]}
        return {"env": env_requirements(self.env(method)), "engine": revised}

    def origin(self, key: RunKey) -> Origin:
        """Without the time limit: a finished trial is the same under any."""
        rows = self.data[REGRESSION + key.dataset].origin(key.seed)
        settings = self.recipe(key.engine) | {"seed": key.seed}
        return origin_of(rows, settings, self.program(key.engine))

    def check_file(self, method: str) -> str:
        return self.grid.check_file(method)

    def split_file(self, key: RunKey) -> str:
        return self.grid.split_file(key.dataset, key.seed)

    def fresh_split(self, key: RunKey) -> "Split":
        return self.data[REGRESSION + key.dataset].fresh_split(key.seed)

    def recipe(self, method: str) -> dict[str, Any]:
        """What a trial is told. Untuned, the grid has one point. `settings` override it."""
        definition = self.own.method_definitions[method]
        settings, grid = definition.settings, []
        only = [{name: [value] for name, value in definition.untuned.items()}]
        for part in (definition.grid or only) if self.own.tune else only:
            free = {name: values for name, values in part.items() if name not in settings}
            if free not in grid:
                grid.append(free)
        folds = self.own.folds if _n_points(grid) > 1 else 0
        return {
            "estimator": definition.estimator,
            "settings": settings,
            "grid": grid,
            "folds": folds,
        }

    def demand(self, method: str) -> Demand:
        definition, limit = self.own.method_definitions[method], self.own.time_limit
        recipe = self.recipe(method)
        n_fits = 1 + _n_points(recipe["grid"]) * recipe["folds"]
        seconds = n_fits * (definition.expected_seconds or limit) + _START_UP_SECONDS
        longest = limit + self.config.grace
        return Demand(definition.memory_mb, min(seconds, limit), longest, self.config.max_job_hours)

    def presentation(self, name: str) -> dict[str, Any]:
        """What tables and figures need to know, of this study or of the published one."""
        return (self._as_published if name == PUBLISHED else self)._presentation(name)

    def _presentation(self, name: str) -> dict[str, Any]:
        definitions = self.own.method_definitions
        methods = {
            one: definitions[one].as_written() | self.recipe(one) for one in self.grid.engines
        }
        for method in methods.values():
            method["n_points"] = _n_points(method["grid"])
            method["revision"] = revision(method["estimator"])
        return {"grid": asdict(self.grid) | {"name": name}, "methods": methods}

    @cached_property
    def _as_published(self) -> "RegressionStudy":
        paper = yaml.safe_load((self.root / "regression.yaml").read_bytes())["regression"]
        definitions = paper["method_definitions"]
        paper["methods"] = [one for one in paper["methods"] if definitions[one].get("from_paper")]
        for definition in definitions.values():
            if not definition["estimator"].startswith("manyview."):
                definition["settings"] = {}  # they only bring back that time's defaults
        # These runs searched lengths that the paper's Table 1 leaves out.
        definitions["eplex-1m"]["settings"] = {}
        for part in definitions["eplex-1m"]["grid"]:
            part["max_length"] = [25, 50, 100]
        changed = {"regression": RegressionConfig(**paper), "seeds": [*range(10)]}
        return RegressionStudy(self.config.model_copy(update=changed), self.root)

    def provenance(self, name: str) -> dict[str, Any]:
        if name == PUBLISHED:
            return {"config": None, "checksums": self.data[REGRESSION + PUBLISHED].checksums}
        definitions = {one: self.own.method_definitions[one] for one in self.grid.engines}
        used = self.own.model_copy(update={"method_definitions": definitions}).as_written()
        checksums: dict[str, str] = {}
        for dataset in self.grid.datasets:
            checksums |= self.data[REGRESSION + dataset].listed_checksums()
        config = {"name": name, "seeds": self.grid.seeds, "regression": used}
        return {"config": config, "checksums": checksums}


def _n_points(grid: list[dict[str, list[Any]]]) -> int:
    return sum(math.prod(map(len, part.values())) for part in grid)
