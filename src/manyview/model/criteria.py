"""Information criteria, which weigh a model's fit against what it spends on it."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from manyview.core.views import Floats, View
from manyview.model.derivatives import Linearised, linearise
from manyview.model.model import Model
from manyview.model.tree import Call, Node, Number, walk

EXACT_VARIANCE = 1e-26
_LARGEST_COUNTED_LITERAL = 1000  # larger ones convert units


def criteria(
    model: Model, views: Sequence[View], surprise: float | None = None
) -> dict[str, float]:
    """AIC, BIC and description length in nats, for Gaussian errors.

    Without sigma, one noise level relative to each view's max|y| is estimated from the residuals.
    For other noise, `surprise` gives minus the logarithm of the likelihood.
    """
    linear = linearise(model, views)
    n_rows, squares = len(linear.residuals), float(np.sum(linear.residuals**2))
    if not math.isfinite(squares):
        return dict.fromkeys(("mdl", "bic", "aic"), math.inf)
    estimated = views[0].sigma is None
    variance = max(squares / n_rows, EXACT_VARIANCE) if estimated else 1.0
    misfit = (n_rows if estimated else squares) / 2
    if surprise is None:
        surprise = misfit + n_rows / 2 * math.log(2 * math.pi * variance)
        surprise += float(np.log(linear.scales).sum())
    n_values = model.n_params * len(views) + model.n_constants + estimated
    # A value below its own resolution costs nothing, and earns nothing.
    information = _by_value(model, linear, _effects(model, views, linear)) / variance
    precision = np.sum(np.log(np.maximum(information / 3, 1))) / 2
    return {
        "mdl": float(surprise + _structure_length(model) + precision),
        "bic": float(2 * surprise + n_values * math.log(n_rows)),
        "aic": float(2 * surprise + 2 * n_values),
    }


def misfit(loss: Any, noise_floor: float) -> Any:
    """Twice the nats that a row's residual takes, but for a constant.

    The noise is estimated as the loss itself, though not as less than the floor.
    """
    return np.log(np.maximum(loss, noise_floor)) + np.minimum(loss, noise_floor) / noise_floor


def _effects(model: Model, views: Sequence[View], linear: Linearised) -> Floats:
    """(θ ∂f/∂θ)², for each row and symbol."""
    names = model.parameter_names + model.constant_names
    values: Floats = np.array([[model.values(view.name)[name] for name in names] for view in views])
    with np.errstate(all="ignore"):
        return (linear.jacobian * np.repeat(values, [len(view) for view in views], axis=0)) ** 2


def _by_value(model: Model, linear: Linearised, table: Floats) -> Floats:
    """Sums over the rows that each value bears on: a view's for a parameter, or else all."""
    by_view = np.add.reduceat(table, linear.starts)
    return np.append(by_view[:, : model.n_params], by_view[:, model.n_params :].sum(axis=0))


def _structure_length(model: Model) -> float:
    nodes = list(walk(model.tree))
    literals = [abs(node.value) for node in nodes if isinstance(node, Number)]
    whole = [
        value for value in literals if value.is_integer() and 1 < value <= _LARGEST_COUNTED_LITERAL
    ]
    return symbols_length(nodes) + sum(map(math.log, whole))


def symbols_length(nodes: Sequence[Node]) -> float:
    alphabet = {node.operator if isinstance(node, Call) else node for node in nodes}
    return len(nodes) * math.log(len(alphabet))
