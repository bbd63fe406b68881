"""A study's scores and models as its folder holds them, for your own analysis."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from manyview.core.files import check_format, read_json, unescaped
from manyview.engines.runs import read_run
from manyview.errors import UserError
from manyview.model.model import Model
from manyview.model.names import Names
from manyview.studies.common.grid import RunKey
from manyview.studies.multiview.best_models import FORMAT

_TEXT_COLUMNS = (
    *("engine", "dataset", "config", "view", "status"),
    *("expression", "flags", "cause", "notes", "cpu"),
)


@dataclass(frozen=True)
class StoredStudy:
    """What `manyview.load_study` returns. Each file is read when it is first needed."""

    folder: Path

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """A row for each run, with the scores of its chosen model."""
        return read_scores(self.folder / "metrics.csv")

    @cached_property
    def candidates(self) -> pd.DataFrame:
        """A row for each model on each run's front."""
        return read_scores(self.folder / "candidates.csv")

    @cached_property
    def view_scores(self) -> pd.DataFrame:
        """A row for each view of each run's chosen model."""
        scores = read_scores(self.folder / "view_scores.csv")
        return scores.assign(view=scores["view"].map(unescaped))

    @cached_property
    def models(self) -> Mapping[RunKey, Model]:
        """Each run's chosen model, by (engine, dataset, config, seed), if it has one."""
        return {
            RunKey.of(entry): self._named(Model.from_dict(entry["model"]), entry["dataset"])
            for entry in chosen_entries(self._stored)
        }

    def model(
        self, engine: str, dataset: str, config: str, seed: int, candidate: int | None = None
    ) -> Model:
        """A run's chosen model, or from its run file the one with that number in `candidates`."""
        key = RunKey(engine, dataset, config, int(seed))
        if candidate is None and key in self.models:
            return self.models[key]
        run_file = self.folder / "runs" / engine / dataset / config / f"seed{key.seed}.json"
        if not run_file.exists():
            raise UserError(f"{self.folder} has no such model of the run {key}, and no {run_file}.")
        models = read_run(run_file, with_history=False).models
        if (candidate or 0) not in models:
            raise UserError(f"The run {key} has no model number {candidate or 0}.")
        return self._named(models[candidate or 0], dataset)

    @cached_property
    def _stored(self) -> Any:
        return read_models(self.folder / "best_models.json")

    def _named(self, model: Model, dataset: str) -> Model:
        if model.names != Names():
            return model
        return replace(model, names=Names.from_dict(self._stored.get("names", {}).get(dataset, {})))


def load_study(folder: str | PathLike[str]) -> StoredStudy:
    """Open a study's results, such as "results/paper". It needs no Snakemake and no data."""
    if not Path(folder, "metrics.csv").is_file():
        raise UserError(f"{folder} has no metrics.csv. Name a study's folder, like results/paper.")
    return StoredStudy(Path(folder))


def read_scores(path: Path) -> pd.DataFrame:
    """Names stay text, even one like 007 or NA. An empty cell is NaN only among numbers."""
    if not path.is_file():
        raise UserError(f"There is no {path}. Start the study again to make it; no search repeats.")
    numbers = [name for name in pd.read_csv(path, nrows=0) if name not in _TEXT_COLUMNS]
    return pd.read_csv(
        path,
        dtype=dict.fromkeys(_TEXT_COLUMNS, str),
        keep_default_na=False,
        na_values={name: [""] for name in numbers},
    )


def read_models(path: Path) -> Any:
    stored = read_json(path)
    check_format(stored, "file of best models", FORMAT)
    return stored


def chosen_entries(stored: Any) -> list[Any]:
    """Up to release 0.3.0, the file had only the best of each engine on each dataset."""
    return [*stored["best"], *stored.get("others", [])]
