"""Other values of a law that fit about as well, in a valley of their own."""

from dataclasses import replace

import numpy as np

from manyview.core.sampling import some_rows
from manyview.core.views import Array, Floats, evenly
from manyview.estimation.likelihood import Likelihood, descend, rounding_of, tables_of
from manyview.estimation.optimiser import COLD, Stopping
from manyview.estimation.starts.effort import NO_POLES, Effort
from manyview.estimation.starts.multistart import SUBSAMPLE, Multistart
from manyview.estimation.starts.screener import STEPS, Screener, least_squares
from manyview.estimation.starts.waves import angles
from manyview.expression.system import ROUGH, has_rates
from manyview.inference.estimate import Estimate
from manyview.inference.quantiles import quantile
from manyview.model.problem import Design

_ROWS = 1000  # that are enough to show the valleys
_WORTH_A_FIT = 3.0  # times the best loss, after the few steps that most starts get
_SAME = 1e-3  # of a value
_SAME_IN_ERRORS = 0.1
_RIDGE = 0.25  # of the allowed rise, which the deviance must pass half way between two minima


@np.errstate(all="ignore")
def second_minimum(estimate: Estimate) -> Floats | None:
    """A table like `estimate.values`, with NaN for a view that has none.

    One that only swaps the values' names or signs says nothing new, and doesn't count.
    """
    problem, best, covariance = estimate.problem, estimate.values, estimate.covariance
    if (
        np.sum(~problem.law.linear) < 2
        or (angles(problem.law.tree) and not has_rates(problem.law.tree))
        or not estimate.is_profiled
        or estimate.model.names.master
        or problem.matrix is not None
        or (estimate.holds_coefficients and problem.terms)
        or not np.all(problem.is_own | problem.is_common)
        or covariance.is_unidentified.all()
    ):
        return None
    leads = _leads(estimate)
    if not len(leads):
        return None

    # A unit is all views if they share a value, and else each view. Arrays are by lead and unit.
    is_joint, everyone = bool(problem.terms), np.arange(len(best))
    units = everyone[None] if is_joint else everyone[:, None]
    views, shape = np.tile(units, (len(leads), 1)), (len(leads), len(units))
    design = problem.design if is_joint else Design.of_own(problem.is_own)

    def deviances(tables: Floats) -> Floats:
        stack = np.moveaxis(tables.reshape(*views.shape, -1), -1, 0)
        return np.asarray(Likelihood(problem, views).costs(stack).sum(axis=1).reshape(shape))

    starts = (best * leads[:, None]).reshape(*views.shape, -1)
    stopping = Stopping(STEPS, max(1e-7, problem.law.precision))
    tables = tables_of(descend(problem, starts, views, design, stopping, COLD)).reshape(
        -1, *best.shape
    )
    lowest = deviances(np.broadcast_to(best, tables.shape))
    rises, between = deviances(tables) - lowest, deviances((tables + best) / 2) - lowest
    allowed = (quantile(estimate.level, estimate.dispersions.freedom) * covariance.deviations) ** 2
    allowed = np.fmax(allowed, 1e8 * rounding_of(problem))[units].mean(axis=1)
    has_pole = problem.has_pole(np.nan_to_num(tables).reshape(views.size, -1), views.ravel())
    is_new = _is_new(tables, best, covariance.errors).reshape(*shape, -1).mean(axis=2) > 0.5
    counts = is_new & ~has_pole.reshape(*shape, -1).any(axis=2) & (np.abs(rises) < allowed)
    counts &= ~(between < np.maximum(rises, 0) + _RIDGE * allowed)

    other = tables[np.argmin(np.where(counts, rises, np.inf), axis=0), everyone]
    is_outside = (other < estimate.intervals[..., 0]) | (other > estimate.intervals[..., 1])
    is_shown = counts.any(axis=0) & is_outside.reshape(len(units), -1).any(axis=1)
    return np.where(is_shown[:, None], other, np.nan) if is_shown.any() else None


def _leads(estimate: Estimate) -> Floats:
    """Where a few views have further minima, as multiples of their best values."""
    picks = np.array(evenly(len(estimate.views), SUBSAMPLE))
    problem = least_squares(estimate.problem, estimate.free, estimate.family.base.IN_LOGS)
    few = Screener(problem.of_views(picks), compiles=False).views
    problem = replace(problem.on(some_rows(few, _ROWS)), law=problem.law.roughly(ROUGH))
    effort, best = Effort(is_quick=True, pole_penalty=NO_POLES), estimate.values[picks]
    search = Multistart(Screener(problem, compiles=False), effort)
    search.survey(best)
    ratios = []
    for view, (row, errors) in enumerate(zip(best, estimate.covariance.errors[picks], strict=True)):
        others = search.other_minima(view, row, _WORTH_A_FIT, SUBSAMPLE)
        ratios += [other / row for other in others if _is_new(other[None], row[None], errors[None])]
    leads = np.reshape(ratios, (-1, best.shape[1]))
    leads = np.where(np.isfinite(leads), leads, 1)
    first = np.unique(np.rint(2 * np.arcsinh(10 * leads)), axis=0, return_index=True)[1]
    return np.asarray(leads[np.sort(first)[:SUBSAMPLE]])


def _is_new(tables: Floats, best: Floats, errors: Floats) -> Array:
    """Whether some value is a standard error from its own best, and unlike each of the others."""
    theirs, ours = np.abs(tables[..., None]), np.abs(best[:, None])
    # In a flat valley two fits of one minimum agree only to a part of a standard error.
    slack = np.maximum(_SAME * ours, _SAME_IN_ERRORS * np.nan_to_num(errors[:, None], posinf=0))
    is_known = (np.abs(theirs - ours) <= slack).any(axis=-1)
    is_moved = np.abs(tables - best) > errors
    is_relabelled = (is_known.sum(axis=-1) >= 2) & np.any(tables * best < 0, axis=-1)
    return (is_moved & ~is_known).any(axis=-1) & ~is_relabelled
