"""Refuses a best fit that would do worse on a new row than a plainer one.

A view's parameters, fitted to its rows, predict a further point x with an error variance of

    loss · (1 + h(x)),    h(x) = j(x)ᵀ (JᵀJ)⁻¹ j(x),

where j holds the slopes in the parameters. For a flexible law, h can soar a step past the last
row. Only points within the range of all views together count, since others have rows there.

The loss also flatters a formula that was picked from countless others, the more so the longer it
is and the fewer rows are to spare. So each node costs some log-likelihood, as in the evidence.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from manyview.core.views import Floats, View
from manyview.model.law import linearise
from manyview.model.model import Model
from manyview.stats.scores import AGGREGATE
from manyview.stats.selection import Scored

_MOST_GIVEN_UP = 1.5  # times the lowest loss, once nodes are charged
_NATS_A_NODE = 2.0
# Of a new row lying one and two steps past an end, where 1 is that of any row that is there.
_CHANCES = {1: 1.0, 2: 0.2}


def reliable(found: Sequence[Scored], views: Sequence[View], aggregation: str) -> list[Scored]:
    """Without those that fit better than the model with the least expected error."""
    charged = [(one, _flattery(one.model, views)) for one in found if one.loss < np.inf]
    if not charged:
        return list(found)
    bar = min(math.log(one.loss) + charge for one, charge in charged) + math.log(_MOST_GIVEN_UP)
    close = [(one, charge) for one, charge in charged if math.log(one.loss) + charge <= bar]
    close.sort(key=lambda pair: pair[0].loss)
    probes = _past_the_ends(views)
    combined = AGGREGATE["mean" if aggregation == "worst" else aggregation]
    with np.errstate(all="ignore"):
        risks = [
            np.log(combined(_expected_errors(one.model, views, probes))) + charge
            for one, charge in close
        ]
    safest, _ = close[np.argmin(risks)]
    return [one for one in found if one.loss >= safest.loss]


def _flattery(model: Model, views: Sequence[View]) -> float:
    """In the logarithm of the loss."""
    spare_rows = sum(len(view) - model.n_params for view in views) - model.n_constants
    return 2 * _NATS_A_NODE * model.size / max(spare_rows, 1)


def _past_the_ends(views: Sequence[View]) -> list[View]:
    """For each input and end, a row for each number of steps."""
    everything = np.concatenate([view.X for view in views])
    low, high = everything.min(axis=0), everything.max(axis=0)
    probes = []
    for view in views:
        rows, shifts = [], []
        for column, unit in zip(view.X.T, np.eye(len(low)), strict=True):
            gaps = np.diff(np.unique(column)) if np.ptp(column) else [0.0]
            for row, gap in ((column.argmin(), -gaps[0]), (column.argmax(), gaps[-1])):
                rows += [row] * len(_CHANCES)
                shifts += [steps * gap * unit for steps in _CHANCES]
        ends = view.take(np.array(rows))
        X = np.clip(ends.X + shifts, low, high)
        probes.append(replace(ends, X=X, y=np.full(len(rows), view.scale)))
    return probes


def _expected_errors(model: Model, views: Sequence[View], probes: Sequence[View]) -> Floats:
    within, past, n_params = linearise(model, views), linearise(model, probes), model.n_params
    errors, n_probes = np.full(len(views), np.inf), len(probes[0])
    chances = np.resize([*_CHANCES.values()], n_probes)
    for index, (view, start) in enumerate(zip(views, within.starts, strict=True)):
        rows = slice(start, start + len(view))
        beyond = slice(index * n_probes, (index + 1) * n_probes)
        lengths = np.linalg.norm(within.jacobian[rows, :n_params], axis=0) + np.finfo(float).tiny
        J = within.jacobian[rows, :n_params] / lengths
        j = past.jacobian[beyond, :n_params] / lengths
        if np.isfinite(J).all() and np.isfinite(past.residuals[beyond]).all():
            leverage = np.sum((j @ np.linalg.pinv(J)) ** 2, axis=1)
            loss = np.sum(within.residuals[rows] ** 2) / (len(view) - n_params)
            errors[index] = loss * (1 + chances @ leverage / len(view))
    return np.nan_to_num(errors, nan=np.inf, posinf=np.inf)
