"""By how much each view's rows scatter more or less than the fit assumed, and how surely we know.

A *dispersion* multiplies the covariance that the information alone would give. It is estimated from
the residuals, as in R's nls, unless the family says what the noise is.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from manyview.core import special
from manyview.core.views import Floats
from manyview.model.families.family import Terms
from manyview.model.problem import POOLED, Problem

NOISE_DIFFERS = 0.001  # Bartlett's p, which is small since his test is quick to raise an alarm


@dataclass(frozen=True)
class Dispersions:
    """By view."""

    factors: Floats  # NaN without rows to spare
    freedom: Floats  # infinite where the noise is known
    is_pooled: bool = False

    @classmethod
    def common(cls, factor: float, freedom: float, n_views: int) -> "Dispersions":
        return cls(np.full(n_views, factor), np.full(n_views, freedom), is_pooled=True)

    @property
    def chance_of_one_noise(self) -> float:
        """Bartlett's p, from the variances themselves, since residuals have lost some freedom."""
        is_known = np.isfinite(self.factors)
        variances, freedom = self.factors[is_known], self.freedom[is_known]
        if self.is_pooled or len(variances) < 2 or not variances.any():
            return 1.0
        with np.errstate(all="ignore"):
            statistic = freedom @ np.log(np.average(variances, weights=freedom) / variances)
        correction = 1 + (np.sum(1 / freedom) - 1 / freedom.sum()) / (3 * (len(freedom) - 1))
        return float(special.chdtrc(len(freedom) - 1, statistic / correction))


def rows_used(problem: Problem, n_coefficients: int) -> Floats:
    """By view: its own values, and its share of the coefficients."""
    lengths = problem.rows.lengths
    return np.asarray(problem.n_own + n_coefficients * lengths / lengths.sum())


@np.errstate(all="ignore")
def own_dispersions(problem: Problem, terms: Terms, n_coefficients: int) -> Dispersions:
    """Each view's, from its own residuals."""
    rows = problem.rows
    freedom = rows.lengths - rows_used(problem, n_coefficients)
    freedom = np.where(freedom > 1e-9, freedom, np.nan)
    factors = problem.family.own_dispersions(rows.whole, terms, rows.starts, freedom)
    return Dispersions(factors, _worth(freedom, problem))


def dispersions_of(
    problem: Problem, terms: Terms, n_coefficients: int, may_pool: bool = False
) -> Dispersions:
    """Views that share a coefficient are taken to have one noise, unless they clearly differ."""
    used, n_views = rows_used(problem, n_coefficients), len(problem.views)
    if common := problem.family.common_dispersion(used, problem.views):
        return Dispersions.common(*common, n_views)
    own = own_dispersions(problem, terms, n_coefficients)
    spare = len(problem.rows.whole) - int(problem.n_own.sum()) - n_coefficients
    if not (n_coefficients or may_pool) or problem.aggregation != POOLED or spare <= 0:
        return own
    if own.chance_of_one_noise < NOISE_DIFFERS:
        return own
    whole = problem.family.own_dispersions(
        problem.rows.whole, terms, np.zeros(1, int), np.full(1, spare)
    )
    return Dispersions.common(float(whole[0]), float(_worth(spare, problem)), n_views)


def _worth(spare_rows: Any, problem: Problem) -> Floats:
    """In degrees of freedom. Below 1, Student's t would have no mean and be far too wide."""
    worth = spare_rows * problem.family.FREEDOM_OF_A_ROW
    return np.asarray(np.maximum(worth, np.minimum(spare_rows, 1)))
