"""Information criteria, which weigh a model's fit against what it spends on it."""

import math
from collections.abc import Sequence

import numpy as np

from manyview.core.views import View
from manyview.model.derivatives import linearise
from manyview.model.model import Model
from manyview.model.tree import Call, Number, walk

_EXACT_VARIANCE = 1e-26
_LARGEST_COUNTED_LITERAL = 1000  # larger ones convert units


def criteria(model: Model, views: Sequence[View]) -> dict[str, float]:
    """AIC, BIC and description length in nats, for Gaussian errors.

    Without sigma, one noise level relative to each view's max|y| is estimated from the residuals.
    """
    linear = linearise(model, views)
    n_rows, squares = len(linear.residuals), float(np.sum(linear.residuals**2))
    if not math.isfinite(squares):
        return dict.fromkeys(("mdl", "bic", "aic"), math.inf)
    estimated = views[0].sigma is None
    variance = max(squares / n_rows, _EXACT_VARIANCE) if estimated else 1.0
    misfit = (n_rows if estimated else squares) / 2
    surprise = misfit + n_rows / 2 * math.log(2 * math.pi * variance) + np.log(linear.scales).sum()
    n_values = model.n_params * len(views) + model.n_constants + estimated

    values = np.array(
        [
            [model.values(view.name)[name] for name in model.parameter_names + model.constant_names]
            for view in views
        ]
    )
    with np.errstate(all="ignore"):
        relative = linear.jacobian * np.repeat(values, [len(view) for view in views], axis=0)
        information = np.add.reduceat(relative**2, linear.starts) / variance  # θ² times Fisher's
        each = [
            *information[:, : model.n_params].flat,
            *information[:, model.n_params :].sum(axis=0),
        ]
        # A value below its own resolution costs nothing, and earns nothing.
        precision = np.sum(np.log(np.maximum(np.array(each) / 3, 1))) / 2
    return {
        "mdl": float(surprise + _structure_length(model) + precision),
        "bic": float(2 * surprise + n_values * math.log(n_rows)),
        "aic": float(2 * surprise + 2 * n_values),
    }


def _structure_length(model: Model) -> float:
    nodes = list(walk(model.tree))
    alphabet = {node.operator if isinstance(node, Call) else node for node in nodes}
    literals = [abs(node.value) for node in nodes if isinstance(node, Number)]
    whole = [
        value for value in literals if value.is_integer() and 1 < value <= _LARGEST_COUNTED_LITERAL
    ]
    return len(nodes) * math.log(len(alphabet)) + sum(map(math.log, whole))
