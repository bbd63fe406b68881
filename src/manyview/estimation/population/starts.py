"""Where a population's fit may start: at the minima of simpler problems, by the one multistart."""

from dataclasses import replace

import numpy as np

from manyview.core.sampling import in_own_order, some_rows, some_views
from manyview.core.views import Floats, joined
from manyview.errors import UserError
from manyview.estimation.fit import best_start, explored
from manyview.estimation.noise import first_family
from manyview.estimation.starts.effort import Effort
from manyview.estimation.starts.screener import least_squares
from manyview.expression.system import System
from manyview.expression.tree import symbols
from manyview.model.families.normal import Constant
from manyview.model.parameter import Scope
from manyview.model.problem import Problem

_ROWS, _OWN_VIEWS, _SYSTEM_VIEWS = 200, 8, 30  # that are enough to show the valleys
_OTHER_MINIMA = 2
_WORTH_TRYING = 1.3  # times the best loss. The spreads may yet make such a minimum the best.


def pooled_starts(problem: Problem, effort: Effort) -> list[Floats]:
    """The best fits of one curve to all views. There may be several, as mirror images."""
    pooled = least_squares(_pooled(problem))
    try:
        best, search = explored(pooled, replace(effort, is_quick=not _is_rate_law(problem)))
        if not search.is_confirmed and not _is_rate_law(problem):
            best, search = explored(pooled, effort, best)
    except UserError:
        if _is_rate_law(problem):
            raise
        best, search = explored(pooled, effort)
    if problem.starts:
        return [best]
    return [best, *search.other_tables(best, _WORTH_TRYING, _OTHER_MINIMA)]


def own_fits(problem: Problem, effort: Effort) -> Floats | None:
    """Of a few views that are long enough, for laws whose views don't average to their form."""
    varies = ~problem.is_common
    long = [view for view in problem.views if len(view) > varies.sum()]
    if len(long) < 2 or _is_rate_law(problem):
        return None
    apart = problem.with_scope(varies, Scope.OWN).on(some_views(long, _OWN_VIEWS))
    return best_start(least_squares(replace(apart, family=Constant())), effort)


def _is_rate_law(problem: Problem) -> bool:
    return isinstance(problem.law.tree, System)


def _pooled(problem: Problem) -> Problem:
    """All rows as one view. Views of a rate law may start elsewhere, and share only the rest."""
    problem, everything = (
        replace(problem, family=Constant()),
        np.ones(len(problem.parameters), bool),
    )
    if not isinstance(system := problem.law.tree, System):
        rows = some_rows([in_own_order(joined(problem.views))], _ROWS)
        return problem.with_scope(everything, Scope.OWN).on(rows)
    few = some_views(problem.views, _SYSTEM_VIEWS)
    firsts = [name for first in system.firsts for name in symbols(first)]
    is_own = np.isin(problem.law.names, firsts) & ~problem.is_common
    is_own &= min(map(len, few)) > is_own.sum()
    pooled = problem.with_scope(everything, Scope.SHARED).with_scope(is_own, Scope.OWN).on(few)
    return replace(pooled, family=first_family(pooled))
