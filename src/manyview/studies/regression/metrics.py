"""A row for each trial, ours or the authors'."""

import ast
import json
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from manyview.data.published.sources import Source
from manyview.errors import UserError
from manyview.studies.common.grid import Grid, RunKey
from manyview.studies.regression.trials import ERRORS, Trial, read_trial

_COLUMNS = [
    *("method", "implementation", "dataset", "seed", "status", *ERRORS, "size", "seconds"),
    *("cpu_seconds", "peak_memory_mb", "rows", "features", "chosen", "cause", "versions", "cpu"),
    "revision",
]
# The authors' names for the settings of their GP programs. Mutation takes the rest.
_RENAMED = {"g": "generations", "popsize": "population_size", "rt_cross": "crossover_rate"}
_LIMIT_OF = {"gsgp": "initial_depth", "mrgp": "max_depth"}


def our_metrics(grid: Grid, keys: Sequence[RunKey]) -> pd.DataFrame:
    rows = [
        {"method": key.engine, "dataset": key.dataset, "seed": key.seed}
        | _row(read_trial(Path(grid.run_file(*key))))
        for key in keys
    ]
    if not rows:
        raise UserError(f"No trial has finished yet in {grid.runs_folder}.")
    return pd.DataFrame(rows, columns=_COLUMNS)


def _row(trial: Trial) -> dict[str, Any]:
    errors = {name: math.inf if value is None else value for name, value in trial.errors.items()}
    undefined = "a prediction is not finite" if math.inf in errors.values() else ""
    return (vars(trial) | errors) | {
        "implementation": trial.recipe.get("estimator", ""),
        "chosen": json.dumps(trial.chosen, sort_keys=True),
        "cause": trial.cause or undefined,
        "versions": ", ".join(f"{name} {version}" for name, version in trial.versions.items()),
    }


def published_metrics(path: Path, sources: Mapping[str, Sequence[Source]]) -> pd.DataFrame:
    runs = pd.read_csv(path, float_precision="round_trip")
    runs = runs.rename(columns={"algorithm": "method", "runtime": "seconds"})
    runs[["rows", "features"]] = [sources[dataset][0].shape for dataset in runs.dataset]
    chosen = list(map(_chosen, runs.method, runs.best_params))
    filled = runs.assign(
        implementation="published", seed=runs.trial.astype(int), status="ok", chosen=chosen
    )
    return filled.reindex(columns=_COLUMNS)


def _chosen(method: str, printed: str) -> str:
    names = _RENAMED | {"max_len": _LIMIT_OF.get(method, "max_length")}
    pairs = ast.literal_eval(printed)
    settings = {names.get(name, name): value for name, value in pairs if name != "rt_mut"}
    return json.dumps(settings, sort_keys=True)


def read_metrics(path: Path) -> pd.DataFrame:
    text = dict.fromkeys(["method", "dataset", "cause", "versions", "cpu"], str)
    gaps = {column: [""] for column in ("size", "cpu_seconds", "peak_memory_mb", "revision")}
    return pd.read_csv(
        path, dtype=text, keep_default_na=False, na_values=gaps, float_precision="round_trip"
    )
