"""Intervals that allow for a search having chosen what the views share.

A search shares a value when the rows can't tell its views apart, and that is no proof that they are
alike. So each such value is also taken as a random effect, with a few sizes of its spread. Each
gets a weight from how the views' own estimates scatter, and an interval holds 95% of that mixture.
"""

import numpy as np

from manyview.core import special
from manyview.core.views import Array, Floats
from manyview.estimation.dispersion import dispersions_of
from manyview.estimation.maximum import ROUGHLY, Fit, maximum
from manyview.inference.bands import over_all
from manyview.inference.covariance import Covariance
from manyview.inference.quantiles import quantile
from manyview.model.parameter import Scope

# As shares of the value, with their prior chances. This is a search's own prior, on a grid.
_SPREADS = np.array([0, 0.1, 0.25, 0.8])
_CHANCES = np.array([0.5, 0.17, 0.17, 0.16])
_MOST_VIEWS = 50  # Of more, the views settle the spread, and the search has gone by that.


@np.errstate(all="ignore")
def allowing_for_sharing(
    ends: Floats, fit: Fit, covariance: Covariance, is_unsure: Array, level: float
) -> Floats:
    """`ends` are by view, value and end. They are only ever widened."""
    problem, widened = fit.problem, ends
    n_own = len(problem.design.own)
    if len(problem.views) > _MOST_VIEWS or problem.rows.lengths.min() <= n_own + 1:
        return ends
    for place in np.flatnonzero(is_unsure).tolist():
        own = _with_one_in_doubt(ends, fit, covariance, place, level)
        lower, upper = np.fmin(widened, own)[..., 0], np.fmax(widened, own)[..., 1]
        widened = np.stack([lower, upper], axis=-1)
    limited = np.clip(widened, *problem.bounds[..., None])
    return np.where(np.isfinite(ends), limited, ends)


def _with_one_in_doubt(
    ends: Floats, fit: Fit, covariance: Covariance, place: int, level: float
) -> Floats:
    values, errors = fit.values, covariance.errors
    freed, freed_errors = _freed(fit, place)
    freed_errors *= np.nanmedian(errors / _errors_of(fit))  # as dependent errors have widened them

    # By size of the spread and view: how far the view's value follows its own rows.
    spreads = (_SPREADS * values[0, place])[:, None] ** 2
    variances = spreads + freed_errors[:, place] ** 2
    shares = np.nan_to_num(spreads / variances)[..., None]
    chances = _chances(freed[:, place], variances)

    centres = values + shares * np.nan_to_num(freed - values)
    further = np.nan_to_num(shares * (freed_errors**2 - errors**2), posinf=0).clip(0)
    further[..., place] = np.nan_to_num(spreads * (1 - shares[..., 0]))
    reach = quantile(level, np.inf) * np.sqrt(further)
    below, above = (np.hypot(end - values, reach) for end in np.moveaxis(ends, -1, 0))
    tables = np.stack([centres, centres - below, centres + above], axis=-1)
    mixed = np.stack(over_all(tables.reshape(len(chances), -1, 3), chances, level), axis=-1)
    mixed = mixed.reshape(ends.shape)

    # A shared value has one interval, for a view that is picked at random.
    moved, n_views = fit.problem.design.moved, len(values)
    of_all = tables[:, :, moved].reshape(-1, len(moved), 3)
    mixed[:, moved] = np.transpose(over_all(of_all, chances.repeat(n_views), level))
    return mixed


def _freed(fit: Fit, place: int) -> tuple[Floats, Floats]:
    """All values and their errors, if each view has this one for itself."""
    is_freed = np.arange(fit.values.shape[1]) == place
    freed = maximum(fit.problem.with_scope(is_freed, Scope.OWN), fit.values, ROUGHLY)
    return freed.values, _errors_of(freed)


def _errors_of(fit: Fit) -> Floats:
    problem = fit.problem
    dispersions = dispersions_of(problem, fit.terms, len(problem.terms), may_pool=True)
    weights = np.abs(fit.terms.weight) + np.zeros(len(fit.linearisation.curve))
    return Covariance(fit.linearisation, weights, dispersions, problem.view_weights).errors


def _chances(estimates: Floats, variances: Floats) -> Floats:
    """Of each size of the spread, by the restricted likelihood of the views' own estimates."""
    is_telling = np.isfinite(variances[0]) & (variances[0] > 0)
    if is_telling.sum() < 2:
        return _CHANCES
    weights, estimates = 1 / variances[:, is_telling], estimates[is_telling]
    means = weights @ estimates / weights.sum(axis=1)
    squares = np.sum(weights * (estimates - means[:, None]) ** 2, axis=1)
    scores = (np.log(weights).sum(axis=1) - np.log(weights.sum(axis=1)) - squares) / 2
    return np.asarray(special.softmax(scores + np.log(_CHANCES))).clip(1e-9)
