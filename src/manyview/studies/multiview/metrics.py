"""Every run's scores, recomputed from its model."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from manyview.core.views import Split
from manyview.data.splits import read_split
from manyview.engines.runs import Run, read_run
from manyview.errors import UserError
from manyview.report.tables import spreadsheet_safe
from manyview.stats import scores
from manyview.studies.common.grid import RunKey
from manyview.studies.common.view_labels import with_view_labels
from manyview.studies.multiview.plan import Study

_COUNTS = ["size", "n_params", "n_constants", "candidates"]
_COLUMNS = [
    *RunKey._fields,
    *("status", "expression", "size", "n_params", "n_constants", "train_mse", "test_mse"),
    *("seconds", "cpu_seconds", "candidates", "peak_memory_mb", "flags", "cause", "notes"),
    *("test_mean_mse", "revision", "cpu"),
]


@dataclass(frozen=True)
class Scored:
    metrics: pd.DataFrame
    versions: dict[str, Mapping[str, str]]  # by engine
    cpus: list[str]


def score_study(study: Study, keys: Sequence[RunKey]) -> Scored:
    grid = study.grid
    split_of = cache(lambda dataset, seed: read_split(Path(grid.split_file(dataset, seed))))
    versions: dict[str, Mapping[str, str]] = {}
    rows = []
    for key in keys:
        path = Path(grid.run_file(*key))
        run, split = (
            read_run(path, with_front=False, with_history=False),
            split_of(key.dataset, key.seed),
        )
        try:
            row = key._asdict() | score_run(run, split)
        except UserError as error:
            raise UserError(f"{path} doesn't belong to its data: {error}") from error
        labels = study.definitions[key.dataset].view_labels
        rows.append(row | {"cause": with_view_labels(row["cause"], labels)})
        versions[key.engine] = run.versions or versions.get(key.engine, {})
    if not rows:
        raise UserError(f"No run has finished yet in {grid.results}.")
    metrics = pd.DataFrame(rows, columns=_COLUMNS).astype(dict.fromkeys(_COUNTS, "Int64"))
    return Scored(metrics, versions, sorted(set(metrics.cpu)))


def score_run(run: Run, split: Split) -> dict[str, Any]:
    row = {
        "status": run.status,
        "train_mse": math.inf,
        "test_mse": math.inf,
        "test_mean_mse": math.inf,
        "seconds": round(run.seconds, 3),
        "cpu_seconds": round(run.cpu_seconds, 3),
        "candidates": run.candidates,
        "peak_memory_mb": round(run.peak_memory_mb),
        "flags": " ".join(run.flags),
        "cause": run.cause,
        "notes": "; ".join(run.notes),
        "revision": run.revision,
        "cpu": run.cpu,
    }
    if run.model is None:
        return row
    model = run.model
    train, test = scores.train_score(model, split), scores.test_score(model, split)
    causes = [
        run.cause,
        train.cause and f"train: {train.cause}",
        test.cause and f"test: {test.cause}",
    ]
    return row | {
        "expression": spreadsheet_safe(model.expression),
        "size": model.size,
        "n_params": model.n_params,
        "n_constants": model.n_constants,
        "train_mse": train.value,
        "test_mse": test.value,
        "test_mean_mse": scores.mean_test_score(model, split),
        "cause": "; ".join(filter(None, causes)),
    }
