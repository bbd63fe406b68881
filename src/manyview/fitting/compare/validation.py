"""Cross-validation: how far a law misses rows that it wasn't fitted to."""

import math
from dataclasses import replace

import numpy as np

from manyview.core.sampling import in_own_order
from manyview.estimation.maximum import ROUGHLY, Fit, descended
from manyview.model.families.student import MEDIAN_OF_NORMAL
from manyview.model.problem import Design
from manyview.model.rows import BLOCK, Rows

_FOLDS = 10


def held_out_error(fit: Fit) -> float:
    """The root mean square of held-out residuals, or for a robust fit what their median implies.

    Rows are dealt out to the folds in order of their inputs, so that each spans the curves. The
    folds of a small table are fitted all at once.
    """
    problem = fit.problem.on([*map(in_own_order, fit.problem.views)])
    rows, n_views = problem.rows, len(problem.views)
    n_folds = min(_FOLDS, len(rows.whole))
    folds, owners = np.arange(len(rows.whole)) % n_folds, rows.by_row(np.arange(n_views))
    tables = np.tile(fit.values, (n_folds, 1, 1))
    for some in np.array_split(np.arange(n_folds), min(math.ceil(len(folds) / BLOCK), n_folds)):
        is_kept = folds != some[:, None]
        lengths = rows.by_view(is_kept * 1).ravel()
        if lengths.min() < max(len(problem.design.own), 1):
            return math.nan
        training = replace(problem, rows=Rows(rows.whole.take(is_kept.nonzero()[1]), lengths))
        views = np.arange(len(lengths)).reshape(-1, n_views if problem.terms else 1)
        design = problem.design if problem.terms else Design.of_own(problem.is_own)
        starts = tables[some].reshape(*views.shape, -1)
        tables[some] = descended(training, starts, views, design, ROUGHLY).reshape(
            len(some), n_views, -1
        )

    predicted = problem.law.values(rows.whole.X[:, None], tables[folds, owners])
    residuals = problem.family.residuals(rows.whole, np.ravel(predicted))
    if problem.family.is_robust:
        return float(np.median(np.abs(residuals))) / MEDIAN_OF_NORMAL
    return float(np.sqrt(np.mean(np.square(residuals))))
