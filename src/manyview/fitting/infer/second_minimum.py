"""Other values of a law that fit about as well, in a valley of their own."""

from dataclasses import replace

import numpy as np

from manyview.core.sampling import some_rows
from manyview.core.views import Array, Floats, evenly
from manyview.expression.system import has_rates
from manyview.fitting.infer.estimate import Estimate
from manyview.fitting.solve.formula_fit import NO_POLES
from manyview.fitting.solve.solver import Solver
from manyview.fitting.solve.system_search import exploration_of
from manyview.fitting.solve.waves import angles
from manyview.stats.bands import quantile

_SCOUTS, _ROWS, _STARTS = 6, 1000, 24
_SAME = 1e-3  # of a value
_SAME_IN_ERRORS = 0.1
_RIDGE = 0.25  # of the allowed rise, which the loss must pass half way between two minima


def second_minimum(estimate: Estimate) -> Floats | None:
    """A table like `estimate.values`, with NaN for a view that has none.

    One that only swaps the values' names or signs says nothing new, and doesn't count.
    """
    free, objective = estimate.free, estimate.objective
    if (
        np.sum(~free.law.linear) < 2
        or (angles(free.tree) and not has_rates(free.tree))
        or not estimate.is_profiled
        or estimate.covariance.loose.all()
    ):
        return None
    solver, best = Solver(free.tree, objective), free.table(estimate.views)
    losses = solver.each(best.copy(), steps=0)
    allowed = quantile(estimate.level, estimate.levels.freedom) ** 2 * estimate.covariance.variances
    allowed = np.fmax(allowed, solver.rounding)
    leads = _leads(estimate, best)
    if not len(leads):
        return None
    tables = best * np.where(np.isfinite(leads), leads, 1)[:, None]
    rises = solver.together(tables) if free.n_constants else _each(solver, tables, 40)
    between = _each(solver, (tables + best) / 2, 0)
    is_sound = solver.without_poles(
        tables.reshape(rises.size, -1),
        np.isfinite(rises).ravel(),
        np.resize(range(len(best)), rises.size),
    ).reshape(rises.shape)
    rises, between, is_new = (
        rises - losses,
        between - losses,
        _is_new(tables, best, estimate.covariance.errors),
    )
    if free.n_constants:
        allowed = np.mean(allowed, keepdims=True)
        rises, between = (one.sum(axis=1, keepdims=True) for one in (rises, between))
        is_new, is_sound = (
            is_new.mean(axis=1, keepdims=True) > 0.5,
            is_sound.all(axis=1, keepdims=True),
        )
    counts = (
        is_new
        & is_sound
        & (np.abs(rises) < allowed)
        & ~(between < np.maximum(rises, 0) + _RIDGE * allowed)
    )
    if not counts.any():
        return None
    picks = np.argmin(np.where(counts, rises, np.inf), axis=0)
    other = np.where(counts.any(axis=0)[:, None], tables[picks, np.arange(len(best))], np.nan)[
        :, :-1
    ]
    is_outside = (other < estimate.intervals[..., 0]) | (other > estimate.intervals[..., 1])
    other[
        ~(is_outside.any() if free.n_constants else is_outside.any(axis=1))
        & np.ones(len(best), bool)
    ] = np.nan
    return other if np.isfinite(other).any() else None


def _leads(estimate: Estimate, best: Floats) -> Floats:
    """Where a few views have further minima, as multiples of their best values."""
    picks, random = evenly(len(best), _SCOUTS), np.random.default_rng(0)
    objective = estimate.objective.of_views(picks)
    objective = replace(objective, views=some_rows(objective.views, _ROWS))
    search, best = exploration_of(estimate.free.tree, objective, {}, NO_POLES, random), best[picks]
    tables = search.minima(_STARTS)
    rises = _each(search.solver, tables, 0) / np.maximum(
        search.solver.each(best.copy(), steps=0), search.solver.rounding
    )
    is_lead = _is_new(tables, best, estimate.covariance.errors[picks]) & (rises < 3)
    with np.errstate(all="ignore"):
        ratios = (tables / best)[is_lead][np.argsort(rises[is_lead], kind="stable")]
        ratios[:, -1] = 1
        first = np.unique(np.rint(2 * np.arcsinh(10 * ratios)), axis=0, return_index=True)[1]
    return np.asarray(ratios[np.sort(first)[:_SCOUTS]])


def _each(solver: Solver, tables: Floats, steps: int) -> Floats:
    picks = np.resize(range(tables.shape[1]), tables[..., 0].size)
    return solver.each(tables.reshape(len(picks), -1), picks, steps=steps).reshape(tables.shape[:2])


def _is_new(tables: Floats, best: Floats, errors: Floats) -> Array:
    """Whether some value is a standard error from its own best, and unlike each of the others."""
    theirs, ours = np.abs(tables[..., :-1, None]), np.abs(best[:, None, :-1])
    # In a flat valley two fits of one minimum agree only to a part of a standard error.
    slack = np.maximum(_SAME * ours, _SAME_IN_ERRORS * np.nan_to_num(errors[:, None], posinf=0))
    is_known = (np.abs(theirs - ours) <= slack).any(axis=-1)
    is_moved = np.abs(tables[..., :-1] - best[:, :-1]) > errors
    is_relabelled = (is_known.sum(axis=-1) >= 2) & np.any(tables * best < 0, axis=-1)
    return (is_moved & ~is_known).any(axis=-1) & ~is_relabelled
