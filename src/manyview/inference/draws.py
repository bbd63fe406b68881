"""Seeded draws of a view's values, on the edge of their confidence region.

The curves at those values span a confidence band. Each is a curve of the law itself, within the
values' bounds, so the band goes only where the law can.

A straight step in the values would leave a valley that bends, and give curves that the rows rule
out. So a draw is a step in the *curve*, at a few of the fitted inputs, and gets the values that
come nearest to it. That is what refitting simulated rows would give, however the law is spelt.
"""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from manyview.core.views import Floats, View, evenly
from manyview.estimation.likelihood import descend, tables_of
from manyview.estimation.optimiser import Stopping
from manyview.model.families.normal import Known
from manyview.model.law import Law
from manyview.model.parameter import Parameter
from manyview.model.problem import Problem

_ANCHORS = 24  # inputs, which is more than enough to tell the curves of a short law apart
_DIRECTIONS = 2, 24, 96, 192  # for one value, for two, for three and for more
_PROBES = 4000  # further directions, which show how far those fall short of covering all
_NEAR = 1e-7  # of a draw's squared length: what its refit may leave to gain
_STEPS = 20
_STRETCHES = 1.03, 1.5  # the least that is worth a second refit, and the most
_OPEN = 3.0  # times the noise: an error of the curve that no place among the rows has


def anchors_of(X: Floats) -> Floats:
    """Some of the distinct rows, evenly by rank."""
    ordered = X[np.lexsort(X.T[::-1])]
    distinct = ordered[np.append(True, np.any(ordered[1:] != ordered[:-1], axis=1))]
    return np.asarray(distinct[evenly(len(distinct), _ANCHORS)])


@dataclass(frozen=True)
class Draws:
    """They reach a little beyond the edge, so that in every direction one of them reaches it."""

    best: Floats  # the fitted values
    root: Floats  # R, where RᵀR is their covariance
    steps: Floats  # by draw: in the values, as if the law were linear
    values: Floats  # by draw

    @classmethod
    @np.errstate(all="ignore")
    def of(
        cls,
        law: Law,
        best: Floats,
        root: Floats,
        bounds: Floats,
        anchors: View,
        reach: float,
    ) -> "Draws":
        """At `reach` standard errors. The anchors bring the noise of a row as their sigma."""
        square = np.asarray(np.linalg.qr(root, mode="r"))
        square = square[square.any(axis=1)]
        steps = reach * _directions(len(square)) @ square
        values = np.clip(best + steps, *bounds)
        if len(steps) and not (law.linear.all() and np.isinf(bounds).all()):
            values = _refitted(law, best, square, steps, bounds, anchors)
        return cls(best, square, steps, values)


def _refitted(
    law: Law, best: Floats, root: Floats, steps: Floats, bounds: Floats, anchors: View
) -> Floats:
    curve, jacobian = law.linearised(anchors.X, best)
    errors, noise = np.linalg.norm(root @ jacobian, axis=0), np.asarray(anchors.error_scale)
    # An anchor counts as a row would, but for less where this view's rows leave the curve open.
    sigma = np.maximum(noise, errors**2 / noise / _OPEN**2)
    is_sound = np.isfinite(curve + sigma) & (sigma > 0)
    starts = np.clip(best + steps, *bounds)
    if not is_sound.any() or not errors[is_sound].any():
        return starts
    X, sigma, moves = anchors.X[is_sound], sigma[is_sound], steps @ jacobian[:, is_sound]
    curve = (curve + np.zeros(len(is_sound)))[is_sound]
    parameters = [Parameter(str(place), bounds=(*ends,)) for place, ends in enumerate(bounds.T)]
    problem = Problem.of(law, parameters, Known(), [View("", X, curve, sigma)])
    rows = problem.rows.of_views(np.zeros(len(steps), int))

    def distances(lines: Floats, others: Floats) -> Floats:
        return np.asarray(np.linalg.norm((lines - others) / sigma, axis=1))

    def nearest_to(targets: Floats, starts: Floats) -> Floats:
        each = replace(problem, rows=replace(rows, whole=replace(rows.whole, y=targets.ravel())))
        stopping, views = Stopping(_STEPS, absolute=_NEAR * lengths**2), np.arange(len(targets))
        found = descend(each, starts[:, None], views[:, None], problem.design, stopping)
        return tables_of(found)[:, 0]

    lengths = distances(curve + moves, curve)
    is_near = distances(law.values(X, starts), curve + moves) < lengths
    values = nearest_to(curve + moves, np.where(is_near[:, None], starts, best))
    # Where the law's curves bend away from a step, the nearest one falls short of the edge.
    stretch = np.clip(lengths / distances(law.values(X, values), curve), 1, _STRETCHES[1])
    if not np.any(stretch > _STRETCHES[0]):
        return values
    return nearest_to(curve + np.nan_to_num(stretch, nan=1)[:, None] * moves, values)


@cache
def _directions(size: int) -> Floats:
    """Pairs of opposite ones, so long that their hull holds the unit sphere."""
    if size < 2:
        return np.array([[-1.0], [1.0]])[: 2 * size, :size]
    random, count = np.random.default_rng(0), _DIRECTIONS[min(size, len(_DIRECTIONS)) - 1] // 2
    probes = random.normal(size=(_PROBES, size))
    probes /= np.linalg.norm(probes, axis=1, keepdims=True)
    chosen, nearness = [], np.zeros(len(probes))
    for _ in range(count):  # each is the probe that is farthest from those before it
        chosen.append(probes[np.argmin(nearness)])
        nearness = np.maximum(nearness, np.abs(probes @ chosen[-1]))
    return np.vstack([chosen, np.negative(chosen)]) / nearness.min()
