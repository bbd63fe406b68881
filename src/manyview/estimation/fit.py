"""Fits a problem without random effects: finds its valley and branch, and then the bottom."""

import logging
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from manyview.core.sampling import in_own_order, some_rows
from manyview.core.views import Floats
from manyview.errors import UserError, counted
from manyview.estimation.maximum import CLOSELY, ROUGHLY, Fit, maximum
from manyview.estimation.optimiser import Stopping
from manyview.estimation.starts.branches import align, are_in_one_order
from manyview.estimation.starts.effort import Effort
from manyview.estimation.starts.multistart import Multistart
from manyview.estimation.starts.screener import Screener, least_squares
from manyview.expression.system import ROUGH, has_rates
from manyview.model.parameter import Scope
from manyview.model.problem import Problem

_ROWS_A_VIEW, _ROWS_IN_ALL, _FEWEST_ROWS = 1000, 200_000, 200  # that starts are tried on
_BEFORE_ALIGNING = 500, 1e-10  # steps and tolerance, so that two branches' losses can be compared
_CLEARLY_BETTER = 1.2  # times the loss, from which a user is told of a better fit than theirs
_NEARLY_SINGULAR = 1e6  # an error, over what it would be if the other values were known

logger = logging.getLogger(__name__)


@np.errstate(all="ignore")
def fit(
    problem: Problem,
    effort: Effort,
    known: Floats | None = None,
    hints: Floats | None = None,
    stopping: Stopping = CLOSELY,
) -> Fit:
    """`known` is an earlier table for these views, and `hints` are rows worth starting from."""
    _check_lengths(problem)
    ordered = problem.on([*map(in_own_order, problem.views)])
    screened, family = _without_levels(ordered), problem.family
    values = best_start(least_squares(screened), effort, known, hints)
    if family.base.FOLLOWS_CURVE and ordered.rows.whole.y.min() > 0:
        # Over many decades, only logarithms tell a curve that is far too low which way to go.
        try:
            values = best_start(least_squares(screened, in_logs=True), effort, values)
        except UserError:
            if family.base.IN_LOGS:
                raise
    if family.is_robust:  # with the outliers known, another valley may prove the best
        first = maximum(screened, values, ROUGHLY)
        reweighted = least_squares(screened, first.model, family.base.IN_LOGS)
        values = best_start(reweighted, effort, first.values)
    return Fit.at(problem, finished(ordered, values, effort, stopping).values)


@np.errstate(all="ignore")
def finished(problem: Problem, start: Floats, effort: Effort, stopping: Stopping = CLOSELY) -> Fit:
    """The maximum nearest to a start, unless the way there leads into a pole that it avoided."""
    start = problem.conformed(start)
    best = maximum(problem, start, stopping)
    if not problem.is_likelihood:
        values, in_logs = best.values.copy(), problem.family.base.IN_LOGS
        screener = Screener(least_squares(problem, best.model, in_logs), compiles=True)
        screener.steer(values, problem.aggregation)
        best = maximum(problem, values, stopping, holds_coefficients=True)
    is_spoilt = problem.has_pole(best.values)
    if not is_spoilt.any():
        return best
    screener = Screener(least_squares(problem), compiles=False)
    before, after = (screener.each(table.copy(), steps=0) for table in (start, best.values))
    is_spoilt &= (before < np.inf) & ~problem.has_pole(start)
    is_spoilt &= after > before / effort.pole_penalty
    is_spoilt |= bool(problem.terms) and is_spoilt.any()
    return Fit.at(problem, np.where(is_spoilt[:, None], start, best.values))


@np.errstate(all="ignore")
def realigned(fit: Fit, effort: Effort) -> Fit:
    """The last steps, or another noise, may have taken a view's alike parts past each other."""
    problem, values = fit.problem, fit.values.copy()
    if not np.all(problem.is_own | problem.is_common) or are_in_one_order(problem, values):
        return fit
    stand_in = least_squares(problem, fit.model, problem.family.base.IN_LOGS)
    align(Screener(stand_in, effort.compiles), values, effort.branch_like)
    return finished(problem, values, effort)


def best_start(
    problem: Problem, effort: Effort, known: Floats | None = None, hints: Floats | None = None
) -> Floats:
    """For a `least_squares` problem. All views end on one branch of the law."""
    return explored(problem, effort, known, hints)[0]


def explored(
    problem: Problem, effort: Effort, known: Floats | None = None, hints: Floats | None = None
) -> tuple[Floats, Multistart]:
    """As `best_start`, with the search that found it, which knows of other minima."""
    sample = replace(_thinned(problem), law=problem.law.roughly(ROUGH))
    search = Multistart(Screener(sample, effort.compiles), effort)
    screener, values = search.screener, search.run(known, hints)
    if problem.starts:
        values = _nearest_to(problem.starts, search, values)
    _check_defined(screener, values)
    if not screener.linear.all():
        values = _polished(screener, values, effort)
        align(screener, values, effort.branch_like)
    return values, search


def _polished(screener: Screener, values: Floats, effort: Effort) -> Floats:
    """A few values may be far from the bottom of a long valley, which may end in a pole."""
    steps, tolerance = _BEFORE_ALIGNING
    polished = values.copy()
    after = screener.together(polished, False, steps, max(tolerance, screener.law.precision))
    is_spoilt = ~screener.without_poles(polished, after < np.inf)
    if is_spoilt.any():
        before = screener.each(values, steps=0)
        is_spoilt = screener.without_poles(
            values, is_spoilt & (after > before / effort.pole_penalty)
        )
        is_spoilt |= screener.has_common and is_spoilt.any()
    return np.where(is_spoilt[:, None], values, polished)


def _without_levels(problem: Problem) -> Problem:
    """For starts, a value by level is each view's own, or common to all if rows are too few."""
    is_by_level = ~problem.is_own & ~problem.is_common
    if not is_by_level.any():
        return problem
    has_rows = problem.rows.lengths.min() > np.sum(~problem.is_common)
    return problem.with_scope(is_by_level, Scope.OWN if has_rows else Scope.SHARED)


def _thinned(problem: Problem) -> Problem:
    share = min(max(_ROWS_IN_ALL // len(problem.views), _FEWEST_ROWS), _ROWS_A_VIEW)
    if problem.rows.lengths.max() <= share:
        return problem
    views = Screener(problem, compiles=False).views
    return problem.on([some_rows([view], share)[0] for view in views])


def _nearest_to(starts: Mapping[str, float], search: Multistart, found: Floats) -> Floats:
    """The fit nearest to the user's starts, unless that has run astray."""
    screener, effort = search.screener, search.effort
    near = Multistart(screener, effort, starts, search.random).run()
    steps, tolerance = _BEFORE_ALIGNING

    def scores(values: Floats) -> Floats:
        screener.together(values, False, steps, max(tolerance, screener.law.precision))
        losses = screener.together(values, precise=True)
        has_pole = ~screener.without_poles(values, losses < np.inf)
        return np.maximum(losses, screener.rounding) * np.where(has_pole, effort.pole_penalty, 1)

    ours, theirs = scores(found.copy()), scores(near)
    is_astray = theirs > ours * (1 + screener.same_loss)
    if is_astray.any() and np.isfinite(near).all() and np.isfinite(theirs).all():
        is_astray &= _is_flat(screener, near) | ~screener.without_poles(near, is_astray)
    if screener.has_common:
        is_astray[:] = is_astray.any() and theirs.sum() > ours.sum()
    if is_astray.any():
        logger.warning(
            "--start led to no proper fit in %s, so manyview found its own.",
            counted(int(is_astray.sum()), "view"),
        )
    elif (ratio := theirs.sum() / ours.sum()) > _CLEARLY_BETTER:
        logger.warning(
            "This is the fit nearest to --start. Without it, the misfit is %.3g times lower.", ratio
        )
    return np.where(is_astray[:, None], found, near)


def _is_flat(screener: Screener, values: Floats) -> Floats:
    """By view: whether some value does next to nothing that the others can't."""
    apart = screener.problem.with_scope(~screener.is_own, Scope.OWN)
    linear, weights = Fit(apart, values).linearisation, 1 / np.asarray(apart.rows.whole.error_scale)
    arrow = linear.arrow(weights, np.zeros((1, len(weights))))
    errors = np.hypot.reduce(linear.roots(arrow), axis=1)
    lengths = np.hypot.reduceat(np.abs(linear.jacobian * weights), apart.rows.starts, axis=1).T
    is_loose = arrow.unidentified[:, 0].T | (errors * lengths > _NEARLY_SINGULAR)
    return np.asarray(is_loose.any(axis=1) & (apart.rows.lengths >= len(apart.parameters)))


def _check_lengths(problem: Problem) -> None:
    n_own = int(problem.is_own.sum())
    for view in (view for view in problem.views if len(view) < n_own):
        raise UserError(
            f"View {view.name!r} has {counted(len(view), 'row')}, "
            f"too few for {counted(n_own, 'parameter')}. Check its label, or let it borrow "
            "from the other views with --population."
        )


def _check_defined(screener: Screener, values: Floats) -> None:
    losses, problem = screener.each(values, steps=0), screener.problem
    if np.isfinite(losses).all():
        return
    view = problem.views[int(np.argmax(losses))].name
    if has_rates(screener.tree):
        raise UserError(
            f"The system can't be integrated over view {view!r} "
            "for any values tried: its solution blows up, or a rate is undefined. Check the "
            "signs and first values, and look for a division by zero or the log of 0 or less."
        )
    in_logs = ", and for a law that is not above 0" if problem.family.IN_LOGS else ""
    raise UserError(
        f"The formula is undefined on view {view!r} for all values tried. "
        f"Look for a division by zero, or the log or root of a negative number{in_logs}."
    )
