"""One supervised trial, from a split to its record."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

import numpy as np

from manyview.core.files import finite_or_none, write_json
from manyview.core.views import Split, View
from manyview.engines.delegation import (
    LONGEST_CAUSE,
    OVERSTAYED,
    START_LIMIT,
    cpu_name,
    crash_cause,
    delegate,
)
from manyview.engines.records import FIRST_REVISION, FORMAT, Status, read_record
from manyview.errors import UserError
from manyview.studies.regression.revisions import revision

ERRORS = ("train_mse", "train_mae", "test_mse", "test_mae")

_WORKER = [Path(__file__).with_name("worker.py")]
_UNRECORDED: dict[str, Any] = {
    "errors": dict.fromkeys(ERRORS),
    "chosen": {},
    "size": None,
    "expression": "",
    "rows": 0,
    "features": 0,
    "recipe": {},
}


@dataclass(frozen=True)
class Trial:
    status: Status
    cause: str
    errors: Mapping[str, float | None]  # in y's own units; None is infinity
    chosen: Mapping[str, Any]  # the point of the grid
    size: float | None
    expression: str
    seconds: float  # tuning and the last fit
    cpu_seconds: float
    peak_memory_mb: float
    rows: int
    features: int
    recipe: Mapping[str, Any]
    versions: Mapping[str, str]
    cpu: str
    revision: int = FIRST_REVISION  # of its method
    origin: Mapping[str, Any] = field(default_factory=dict)  # as a search's `Run` has them
    accepted: Mapping[str, Any] = field(default_factory=dict)
    packages: Mapping[str, str] = field(default_factory=dict)


def run_trial(
    recipe: Mapping[str, Any], split: Split, seed: int, limit: float
) -> tuple[Trial, str]:
    """The trial and the estimator's output. Views are pooled."""
    train, test = _pooled(split.train), _pooled(split.test)
    rows = {"X": train.X.tolist(), "y": train.y.tolist(), "X_test": test.X.tolist()}
    task = {"recipe": recipe, "seed": seed} | rows
    ended, report = delegate(_WORKER, task, limit)
    errors: dict[str, float | None] = dict.fromkeys(ERRORS)
    status: Status = "ok"
    if report.get("finished"):
        predictions = report["predictions"]
        values = [*_errors(train, predictions[0]), *_errors(test, predictions[1])]
        errors, cause = dict(zip(ERRORS, values, strict=True)), ""
    elif ended.overstayed:
        status, cause = "timeout", OVERSTAYED
    else:
        status, cause = "failed", crash_cause(ended, report)
    trial = Trial(
        status=status,
        cause=cause[:LONGEST_CAUSE],
        errors=errors,
        chosen=report.get("chosen", {}),
        size=report.get("size"),
        expression=report.get("expression", ""),
        seconds=report.get("seconds", ended.seconds),
        cpu_seconds=report.get("cpu_seconds", ended.cpu_seconds),
        peak_memory_mb=ended.peak_memory_mb,
        rows=len(train) + len(test),
        features=train.X.shape[1],
        recipe=recipe,
        versions=report.get("versions", {}),
        packages=report.get("packages", {}),
        cpu=cpu_name(),
        revision=revision(recipe["estimator"]),
    )
    return trial, ended.output


def check_method(recipe: Mapping[str, Any]) -> dict[str, str]:
    """Make the estimator once and return the versions, or raise with the cause."""
    ended, report = delegate(_WORKER, {"recipe": recipe, "seed": 0}, START_LIMIT)
    if not report.get("finished"):
        raise UserError(f"{recipe['estimator']} can't start: {crash_cause(ended, report)}")
    return dict(report["versions"])


def write_trial(path: Path, trial: Trial) -> None:
    write_json(path, {"format": FORMAT} | asdict(trial))


def read_trial(path: Path) -> Trial:
    def build(content: Any) -> Trial:
        stored = {one.name: content[one.name] for one in fields(Trial)}
        stored["errors"] = {name: finite_or_none(content["errors"][name]) for name in ERRORS}
        return Trial(**stored)

    return read_record(path, _UNRECORDED, build)


def _pooled(views: Sequence[View]) -> View:
    return View(
        "", np.concatenate([one.X for one in views]), np.concatenate([one.y for one in views])
    )


def _errors(view: View, predicted: Sequence[float]) -> list[float | None]:
    with np.errstate(all="ignore"):
        residuals = np.abs(view.y - predicted)
        return [finite_or_none(float(np.mean(residuals**power))) for power in (2, 1)]
