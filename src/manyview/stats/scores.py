"""The paper's scores, and the losses that engines report."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from manyview.core.views import Floats, View, for_each_row
from manyview.model.families.family import EXACT_VARIANCE
from manyview.model.model import Model

GOOD_SCORE = 5e-3

AGGREGATE: dict[str, Callable[[Floats], Any]] = {
    "worst": np.max,
    "mean": np.mean,
    "sum": np.sum,
    "median": np.median,
    "best": np.min,
    "harmonic": lambda losses: len(losses) / np.sum(1 / losses),
}


@dataclass(frozen=True)
class Score:
    value: float
    cause: str = ""  # why the value is infinite


def squared_errors(model: Model, views: Sequence[View], scales: Sequence[float | Floats]) -> Floats:
    """Each view's sum of (residual / scale)², infinite if any prediction isn't finite."""
    lengths = [len(view) for view in views]
    residuals = np.concatenate([view.y for view in views]) - model.stacked_curves(views)
    by_row = for_each_row(scales, lengths)
    with np.errstate(all="ignore"):
        totals = np.add.reduceat((residuals / by_row) ** 2, np.cumsum([0, *lengths[:-1]]))
    return np.where(np.isfinite(totals), totals, np.inf)


def worst_view_score(
    model: Model, views: Sequence[View], scales: Sequence[float], n_params: int
) -> Score:
    """The largest over the views of Σ(residual / scale)² / (rows - n_params)."""
    if len(smallest := min(views, key=len)) <= n_params:
        return Score(math.inf, f"{len(smallest)} rows for {n_params} parameters in {smallest.name}")
    by_view = squared_errors(model, views, scales) / [len(view) - n_params for view in views]
    worst = int(np.argmax(by_view))
    if by_view[worst] == math.inf:
        return Score(math.inf, f"a prediction is not finite in {views[worst].name}")
    return Score(float(by_view[worst]))


def search_loss(model: Model, views: Sequence[View], aggregation: str | None) -> float:
    """What our own search minimises. Rounding decides among exact laws, so they tie."""
    over_views = "worst" if aggregation in (None, "pooled") else str(aggregation)
    return max(training_loss(model, views, over_views, reduced=True), EXACT_VARIANCE)


def training_loss(
    model: Model, views: Sequence[View], aggregation: str, reduced: bool = False
) -> float:
    """What an engine minimises: each view's χ² a row, or without sigma its mean squared error.

    A `reduced` loss is, like the paper's score, per degree of freedom and relative to max|y|.
    """
    scales = [view.error_scale if reduced or view.sigma is not None else 1.0 for view in views]
    errors = squared_errors(model, views, scales)
    rows = np.array([max(len(view) - reduced * model.n_params, 1) for view in views])
    with np.errstate(all="ignore"):
        if aggregation == "pooled":
            return float(errors.sum() / rows.sum())
        return float(AGGREGATE[aggregation](errors / rows))
