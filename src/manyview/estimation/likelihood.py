"""The one objective: the deviance of a problem's rows, given the values of its law."""

import numpy as np

from manyview.core.views import Array, Floats
from manyview.estimation.optimiser import Expansion, Moves, Point, Stopping, optimise
from manyview.estimation.working import working_rows
from manyview.model.problem import Design, Problem
from manyview.model.rows import Rows
from manyview.stats.block_arrow import reduced


class Likelihood:
    """An `Objective`. `views` names the views that each of many fits is of, by fit and view."""

    def __init__(self, problem: Problem, views: Array) -> None:
        self.problem, self.views, self._weights = problem, views, problem.view_weights
        self._last: tuple[bytes, list[tuple[slice, Rows]]] = b"", []

    def __call__(self, values: Floats, fits: Array) -> Expansion:
        problem, picks = self.problem, self.views[fits].ravel()
        n_values, *stack = values.shape
        flat = values.reshape(n_values, len(picks))
        costs, factors = np.empty(len(picks)), np.empty((n_values + 1, n_values + 1, len(picks)))
        # A derivative times its value has the size of y, so that no square of it overflows.
        sizes = np.where(flat == 0, 1, flat)
        for part, rows in self._blocks(picks):
            whole, curve, jacobian = working_rows(problem, rows, rows.by_row(flat[:, part]))
            terms = problem.family.terms(whole, curve, problem.scale)
            columns = np.empty((n_values + 1, len(curve)))
            np.multiply(jacobian, rows.by_row(sizes[:, part]), out=columns[:-1])
            columns[:-1] *= terms.weight
            columns[-1] = terms.residual
            costs[part], factors[..., part] = rows.by_view(terms.deviance), reduced(columns, rows)
        factors[:-1] /= sizes[:, None]
        if self._weights is not None:
            factors *= self._weights[picks]
        factors[~np.isfinite(factors)] = 0
        if problem.prior_weights is not None:
            of_priors = problem.prior_rows(flat, picks)
            costs += np.sum(of_priors[-1] ** 2, axis=0)
            factors = np.concatenate([factors, of_priors], axis=1)
        factors = factors.reshape(*factors.shape[:2], *stack)
        return Expansion(self._weighed(costs, picks).reshape(stack), factors)

    @np.errstate(all="ignore")
    def costs(self, values: Floats) -> Floats:
        """Of all fits, without the derivatives."""
        problem, picks = self.problem, self.views.ravel()
        is_plain = not problem.rows.whitening and problem.rows.whole.sigma_x is None
        if not is_plain or problem.prior_weights is not None:
            return self(values, np.arange(len(self.views))).costs
        flat, costs = values.reshape(len(values), len(picks)), np.empty(len(picks))
        for part, rows in self._blocks(picks):
            curve = problem.law.values(rows.whole.X[:, None], rows.by_row(flat[:, part]).T)
            terms = problem.family.terms(rows.whole, np.ravel(curve), problem.scale)
            costs[part] = rows.by_view(terms.deviance)
        return self._weighed(costs, picks).reshape(self.views.shape)

    def _weighed(self, costs: Floats, picks: Array) -> Floats:
        if self._weights is not None:
            costs *= self._weights[picks] ** 2
        return np.where(costs > -np.inf, costs, np.inf)

    def _blocks(self, picks: Array) -> list[tuple[slice, Rows]]:
        if picks.tobytes() != self._last[0]:
            self._last = picks.tobytes(), [*self.problem.rows.blocks(picks)]
        return self._last[1]


@np.errstate(all="ignore")
def rounding_of(problem: Problem) -> Floats:
    """By view: the deviance of a curve that misses each row by the precision of the law."""
    rows = problem.rows.whole
    spreads = problem.scale * problem.family.row_spread(rows, problem.family.base.pilot(rows))
    misses = problem.law.precision * rows.y / spreads
    rounding = problem.rows.by_view(misses * misses)
    return rounding if problem.view_weights is None else rounding * problem.view_weights**2


def descend(
    problem: Problem,
    tables: Floats,
    views: Array,
    design: Design,
    stopping: Stopping,
    damping: float = 0.0,
    held: Array | None = None,
) -> Point:
    """Fits a stack of tables, which is by fit, view and value, to the views that `views` names.

    Values keep to their bounds, and those that are marked as `held` stay where they are.
    """
    if problem.is_pinned.any():
        tables = np.where(problem.is_pinned[views], problem.prior_means[views], tables)
        held = problem.is_pinned[views] | (False if held is None else held)
    law, start = problem.law, np.moveaxis(tables, -1, 0)
    bounds = problem.bounds[:, :, None, None]
    limits = bounds if np.isfinite(bounds).any() else None
    start = start if limits is None else np.clip(start, *bounds)
    if held is not None:
        limits = np.where(np.moveaxis(held, -1, 0), start, bounds)
    linear = law.linear if problem.is_linear else None
    moves = Moves(design, limits, damping, linear, law.steep)
    return optimise(Likelihood(problem, views), start, moves, stopping)


def tables_of(point: Point) -> Floats:
    """By fit, view and value."""
    return np.moveaxis(point.values, 0, -1)
