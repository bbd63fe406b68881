"""Whether a fuller law fits better than a simpler one by more than chance."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv, chdtrc, chdtri, comb, fdtrc

from manyview.core.views import Floats, View
from manyview.estimation.dispersion import Dispersions, own_dispersions, rows_used
from manyview.estimation.maximum import maximum
from manyview.inference.covariance import Covariance
from manyview.inference.estimate import Estimate
from manyview.model.families.normal import Known
from manyview.stats.block_arrow import BlockArrow

_NOISE_DIFFERS = 0.03  # Bartlett's p. Unlike noises mislead an F test long before they are sure.
_NO_GAIN = 1e-2  # of deviance, which is what a population's fit leaves open


class Outcome(NamedTuple):
    kind: str  # F, χ² or χ² mixture
    statistic: float
    freedom: tuple[float, ...]
    p: float


@dataclass(frozen=True)
class Test:
    simpler: str
    fuller: str
    kind: str
    statistic: float
    freedom: tuple[float, ...]
    p: float
    is_approximate: bool  # the fuller law has idle values where it equals the simpler


@np.errstate(all="ignore")
def nested_test(simpler: Estimate, fuller: Estimate) -> Outcome:
    """The likelihood ratio, as the F test that it is for a linear law with normal noise.

    Where the noise is known it is χ² itself. Views that differ in noise get Welch's form of the
    test, and a robust fit gets it with the fuller law's weights.
    """
    ratio = max(2 * (fuller.criteria.log_likelihood - simpler.criteria.log_likelihood), 0)
    if len(fuller.problem.random) or (fuller.population and fuller.population.is_random):
        return _of_populations(simpler, fuller, ratio)
    outcome = _as_fitted(simpler, fuller, ratio)
    return _averaged(outcome, simpler, fuller) if outcome.statistic > 0 else outcome


def _averaged(outcome: Outcome, simpler: Estimate, fuller: Estimate) -> Outcome:
    """The mean of its p over the covariance structures that the fuller law's residuals allow.

    Under each, the statistic changes as the rise in χ² does in the laws' linear approximations. The
    statistic that is given is the one that has the mean p.
    """
    if not (mixture := fuller.mixture):
        return outcome
    ours, theirs = (fit.judged.unwhitened for fit in (fuller, simpler))
    errors, weights = mixture.errors, np.abs(ours.terms.weight) + np.zeros(len(fuller.curve))
    linear = theirs.linearisation
    residuals = theirs.terms.residual / theirs.terms.weight
    columns = np.nan_to_num(np.vstack([linear.jacobian, residuals]) * weights)[:, errors.places]
    apart = replace(errors, columns=columns * errors.columns.any(axis=0), design=linear.design)
    before, after = (
        BlockArrow(mixture.standardised(factors), design).squares.sum(axis=1)
        for factors, design in (
            (apart.whitened(mixture.structures)[0], linear.design),
            (mixture.factors, errors.design),
        )
    )
    rises = np.maximum(before - after, 0)
    if not rises[0] > 0:
        return outcome

    extra, spare = (*outcome.freedom, math.inf)[:2]
    statistics = outcome.statistic / (extra if math.isinf(spare) else 1) * rises / rises[0]
    freedom = np.where(math.isinf(spare), mixture.freedom[:, 0], spare)
    tails = np.where(
        np.isinf(freedom), chdtrc(extra, extra * statistics), fdtrc(extra, freedom, statistics)
    )
    if not (p := float(mixture.weights @ tails)):
        return outcome._replace(p=0.0)
    if math.isinf(spare):
        return outcome._replace(statistic=float(chdtri(extra, p)), p=p)
    share = float(betaincinv(spare / 2, extra / 2, p))
    return outcome._replace(statistic=spare / extra * (1 / share - 1), p=p)


def _as_fitted(simpler: Estimate, fuller: Estimate, ratio: float) -> Outcome:
    problem, family, n_rows = fuller.problem, fuller.family, len(fuller.curve)
    spare, extra = n_rows - problem.n_fitted, problem.n_fitted - simpler.problem.n_fitted
    if common := family.common_dispersion(rows_used(problem, len(problem.terms)), problem.views):
        freedom = common[1] if math.isinf(common[1]) else round(common[1])
        if math.isinf(freedom):
            return _chi_squared(ratio, extra)
        if family.has_scale:
            return _f_of_ratio(ratio, extra, freedom, freedom + problem.n_fitted)
        return _f_test(ratio / extra, extra, freedom)

    own = own_dispersions(problem, fuller.terms, len(problem.terms))
    if spare <= 0 or not np.nansum(own.factors):
        return Outcome("F", math.nan, (extra, spare), math.nan)
    if np.all(own.factors > 0) and own.chance_of_one_noise < _NOISE_DIFFERS:
        return _welch(simpler, fuller, own, extra)
    if not family.is_robust:
        return _f_of_ratio(ratio, extra, spare, n_rows)
    known = np.isfinite(own.factors)
    pooled = np.average(own.factors[known], weights=own.freedom[known])
    return _f_test(_rise(simpler, fuller, np.full(len(known), pooled))[0] / extra, extra, spare)


def _chi_squared(ratio: float, extra: int) -> Outcome:
    return Outcome("χ²", ratio, (extra,), float(chdtrc(extra, ratio)))


def _f_test(statistic: float, extra: int, spare: float) -> Outcome:
    return Outcome("F", statistic, (extra, spare), float(fdtrc(extra, spare, statistic)))


def _f_of_ratio(ratio: float, extra: int, spare: float, count: float) -> Outcome:
    """For least squares on `count` rows, the ratio is count · log(RSS₀ / RSS₁)."""
    return _f_test(spare / extra * math.expm1(min(ratio / count, 700)), extra, spare)


def _welch(simpler: Estimate, fuller: Estimate, own: Dispersions, extra: int) -> Outcome:
    """With Johansen's (1980) correction for weights that are themselves estimated."""
    rise, shares = _rise(simpler, fuller, own.factors)
    most_in_a_view = max(math.ceil(shares.max() - 0.01), 1)
    doubt = float(np.sum(shares**2 * (1 + 1 / most_in_a_view) / (2 * own.freedom)))
    statistic = rise / (extra + 2 * doubt - 6 * doubt / (extra + 2))
    return _f_test(statistic, extra, round(extra * (extra + 2) / (3 * max(doubt, 1e-9)), 1))


def _rise(simpler: Estimate, fuller: Estimate, dispersions: Floats) -> tuple[float, Floats]:
    """In χ², if these dispersions were known. Also each view's share of the extra values."""
    rows, terms = replace(fuller.problem.rows, whitening=None), fuller.fit.unwhitened.terms
    sigma = np.sqrt(rows.by_row(dispersions)) / fuller.weights
    working = View("", rows.whole.X, fuller.curve + terms.residual / terms.weight, sigma)
    known, squares, leverages = Dispersions.common(1, math.inf, len(dispersions)), [], []
    for estimate in (simpler, fuller):
        problem = replace(estimate.problem, family=Known(), rows=replace(rows, whole=working))
        fit = maximum(problem, estimate.values)
        squares.append(float(fit.terms.squares.sum()))
        leverages.append(Covariance(fit.linearisation, 1 / sigma, known).leverage)
    return max(squares[0] - squares[1], 0), np.maximum(leverages[1] - leverages[0], 0)


def _of_populations(simpler: Estimate, fuller: Estimate, ratio: float) -> Outcome:
    """A spread of 0 is on its boundary, so the ratio is a mixture of χ² (Self and Liang, 1987).

    Other terms get the F test that the ratio would be for a linear law in a balanced study.
    """
    theirs, ours = simpler.population, fuller.population
    assert theirs and ours
    extra = max(ours.n_values - theirs.n_values, 1)
    n_spreads = len({*ours.drawn, *ours.without_spread}) - len(
        {*theirs.drawn, *theirs.without_spread}
    )
    if n_spreads > 0:
        counts = np.arange(min(n_spreads, extra) + 1)
        freedom = extra - counts
        tails = np.where(freedom > 0, chdtrc(np.maximum(freedom, 1), ratio), 0)
        p = float(comb(counts[-1], counts) @ tails / 2 ** counts[-1]) if ratio > _NO_GAIN else 1.0
        return Outcome("χ² mixture", ratio, (int(freedom[-1]), extra), p)
    pairs = zip(ours.terms, ours.freedom, strict=True)
    lost, n_views = (
        [freedom for term, freedom in pairs if term not in theirs.terms],
        len(fuller.views),
    )
    spare = round(min(lost or ours.freedom))
    if not lost:  # as for correlations, whose test is that of a regression between views
        return _f_of_ratio(ratio, extra, max(spare - 1, 1), n_views)
    return _f_of_ratio(ratio, extra, spare, n_views if spare < n_views else len(fuller.curve))
