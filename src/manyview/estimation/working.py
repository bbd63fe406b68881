"""Working rows: independent rows with exact inputs, which stand in for rows that are neither.

Near the values that they are made for, they have the residuals and the Jacobian of the real rows'
likelihood. So the optimiser, the covariance and the profiles know nothing of either complication.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from manyview.core.views import Floats, View
from manyview.model.problem import Problem
from manyview.model.rows import Rows

_STEPS = 30  # toward a row's nearest point on the curve. Three to five are usual.
_THERE = 1e-7  # of its error in x
_NUDGE = 1e-4  # likewise, for a slope by central differences


class Working(NamedTuple):
    rows: View
    curve: Floats
    jacobian: Floats


def working_rows(problem: Problem, rows: Rows, values: Floats) -> Working:
    """`values` are by name and row."""
    working = Working(rows.whole, *problem.law.at_rows(rows.whole.X, values))
    if rows.whole.sigma_x is not None:
        working = _with_errors_in_x(problem, working, values)
    if rows.whitening is None:
        return working

    whole, curve, jacobian = working
    z, fall, *_ = problem.family.standardised(whole, curve, problem.scale)
    columns = np.vstack([jacobian * fall, z])
    is_sound = np.isfinite(columns)  # or else one undefined view would spoil those after it
    whitened = np.where(is_sound, rows.whitening.whitened(np.where(is_sound, columns, 0)), np.nan)
    y = problem.family.interval(curve, whitened[-1] / fall)[1]
    return Working(replace(whole, y=y), curve, whitened[:-1] / fall)


def _with_errors_in_x(problem: Problem, working: Working, values: Floats) -> Working:
    """Orthogonal distance regression, as in ODRPACK.

    A row's true input is that which minimises (miss in y / sigma)² + (miss in x / sigma_x)². The
    tangent there misses the row by a residual whose variance is sigma² + (slope · sigma_x)².
    """
    rows, law = working.rows, problem.law
    assert rows.sigma_x is not None
    sigma_x, sigma_y = rows.sigma_x, problem.family.row_spread(rows, working.curve)

    def moved(shift: Floats) -> Floats:
        """The inputs, with the first one shifted by so many of its errors."""
        return np.column_stack([rows.X[:, 0] + shift * sigma_x, rows.X[:, 1:]])

    def curve_at(shift: Floats) -> Floats:
        return np.ravel(law.values(moved(shift)[:, None], values.T)) + np.zeros(len(shift))

    def tangent(shift: Floats, curve: Floats) -> tuple[Floats, Floats]:
        """Its rise over one error in x, and by how much it misses the row."""
        above, below = curve_at(shift + _NUDGE) - curve, curve - curve_at(shift - _NUDGE)
        one_sided = np.where(np.isfinite(above), above, below)
        rise = np.where(np.isfinite(above + below), (above + below) / 2, one_sided) / _NUDGE
        return rise, rows.y - curve + rise * shift

    def distance(shift: Floats, curve: Floats) -> Floats:
        return np.hypot((rows.y - curve) / sigma_y, shift)

    shift, curve, stride = np.zeros(len(rows)), working.curve, np.ones(len(rows))
    rise, miss = tangent(shift, curve)
    for _ in range(_STEPS):
        step = stride * (rise * miss / (sigma_y**2 + rise**2) - shift)
        if not np.any(np.abs(step) > _THERE):
            break
        there = curve_at(shift + step)
        is_nearer = distance(shift + step, there) <= distance(shift, curve)
        shift, curve = np.where(is_nearer, (shift + step, there), (shift, curve))
        stride = np.where(is_nearer, np.minimum(2 * stride, 1), stride / 4)
        rise, miss = tangent(shift, curve)

    bars = np.hypot(0 if rows.sigma is None else rows.sigma, rise)
    stand_in = replace(rows, y=working.curve + miss, sigma=bars)
    return Working(stand_in, working.curve, law.at_rows(moved(shift), values)[1])
