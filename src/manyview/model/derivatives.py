"""A model's residuals and exact Jacobian on all its views at once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from manyview.core.views import Floats, View, error_scales
from manyview.model.evaluate import UFUNCS
from manyview.model.model import Model
from manyview.model.operators import TABLE
from manyview.model.tree import Node, Number, Symbol


@dataclass(frozen=True)
class Linearised:
    """Both divided by sigma, or else by the view's max|y|."""

    residuals: Floats
    jacobian: Floats  # rows by symbols: parameters, then constants
    scales: Floats
    starts: Any  # each view's first row


def linearise(model: Model, views: Sequence[View]) -> Linearised:
    lengths = [len(view) for view in views]
    values = model.stacked_values(views)
    names = model.parameter_names + model.constant_names
    scales = error_scales(views)
    with np.errstate(all="ignore"):
        predicted, slopes = _with_slopes(model.tree, values, set(names))
        residuals = (np.concatenate([view.y for view in views]) - predicted) / scales
        jacobian = np.reshape(
            [slopes[name] / scales for name in names], (len(names), len(scales))
        ).T
    return Linearised(residuals, jacobian, scales, np.cumsum([0, *lengths[:-1]]))


def _with_slopes(node: Node, values: Mapping[str, Any], fitted: set[str]) -> tuple[Any, Any]:
    if isinstance(node, Number):
        return np.float64(node.value), {}
    if isinstance(node, Symbol):
        return np.asarray(values[node.name], float), {node.name: 1.0} if node.name in fitted else {}
    operands, inner = zip(
        *(_with_slopes(part, values, fitted) for part in node.operands), strict=True
    )
    result = UFUNCS[node.operator](*operands)
    slopes: dict[str, Any] = {}
    partials = TABLE[node.operator].slopes(np, result, *operands)
    for partial, by_name in zip(partials, inner, strict=True):
        for name, slope in by_name.items():
            # A slope like that of 0**B is NaN at a point where the value is fine.
            slopes[name] = slopes.get(name, 0) + np.nan_to_num(partial * slope, posinf=0, neginf=0)
    return result, slopes
