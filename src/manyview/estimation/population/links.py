"""Starts a population from typical values, and chooses each value's link: log, logit or none."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from manyview.core.views import Floats
from manyview.estimation.maximum import Fit
from manyview.estimation.noise import A_NUMBER, CLEARLY
from manyview.estimation.population.marginal import Hyperparameters, Marginal
from manyview.estimation.population.maximising import roughly_fitted
from manyview.model.parameter import UNBOUNDED, Parameter, Scope
from manyview.model.population import Link, values_at
from manyview.model.problem import Problem

_FIRST_SPREADS = 0.05, 0.7  # the range in which that of a logarithm starts
_WIDE = 0.5  # a log spread from which a value may well change sign
_BOTH_SIGNS = 2.5  # spreads between a normal centre and 0, within which 1% of views lie beyond it
_ONE_SIGN = 0.8  # the mean of the views' signs, from which nine in ten agree
_OFF_A_BOUND = 1e-3  # of a value's reach


@np.errstate(all="ignore")
def started(
    problem: Problem, table: Floats, links: Sequence[Link] = (), fineness: int = 0
) -> Marginal:
    """Roughly fitted, from a row of typical values or from the rows of a few views."""
    centre, rows = np.median(table, axis=0), problem.rows.whole
    linear = Fit(problem, np.tile(centre, (len(problem.views), 1))).linearisation
    misses = np.nan_to_num(rows.y - linear.curve)
    # How far each value must move to make up for the misses.
    reach = np.linalg.norm(misses) / np.linalg.norm(linear.jacobian, axis=1)
    facts = zip(problem.parameters, centre, reach, problem.law.linear, strict=True)
    links = links or [_first_link(*fact) for fact in facts]
    centres = np.array([*map(_inside, links, centre, reach)])

    spreads = np.nan_to_num(reach / np.abs(values_at(links, centres)[1]) / 2, nan=1, posinf=1)
    for place, (link, column) in enumerate(zip(links, table.T, strict=True)):
        if np.ptp(column):
            spreads[place] = np.std(link.linear(column)) or spreads[place]
    unbounded = np.maximum(spreads, 1e-8 * np.abs(centre) + 1e-100)
    is_unbounded = [link.name == "normal" for link in links]
    spreads = np.where(is_unbounded, unbounded, spreads.clip(*_FIRST_SPREADS))

    # Half of what one curve leaves is put down to the noise, and the rest to the spreads.
    residuals = np.abs(problem.family.base.residuals(rows, linear.curve))
    usual = float(np.nanmean(np.minimum(residuals, 10 * np.nanmedian(residuals) + 1e-300)))
    scale = max(usual, 1e-100) / 2 if problem.family.base.HAS_SCALE else 1.0
    is_intercept = [term.centre is None for term in problem.terms]
    coefficients = centres[problem.design.moved] * is_intercept
    problem = replace(problem, links=tuple(links), scale=scale)
    hyper = Hyperparameters(problem, coefficients, np.diag(spreads[problem.random]))
    return roughly_fitted(hyper, None, fineness)


def _first_link(parameter: Parameter, value: float, reach: float, is_linear: bool) -> Link:
    """A random value is log-normal, unless it is an amplitude that may as well be 0."""
    if parameter.distribution == "normal":
        return Link()
    if parameter.bounds != UNBOUNDED:
        return Link(*parameter.bounds)
    is_faint = is_linear and abs(value) < reach
    is_open = parameter.distribution is None
    if not value or (is_open and (is_faint or parameter.scope is not Scope.RANDOM)):
        return Link()
    return _of_sign(value)


def _of_sign(value: float) -> Link:
    return Link(low=0) if value > 0 else Link(high=0)


def _inside(link: Link, value: float, reach: float) -> float:
    """On the link's scale, and off the bounds."""
    gap = _OFF_A_BOUND * min(np.nan_to_num(reach, nan=1, posinf=1), link.high - link.low)
    value = link.low + gap if value <= link.low else value
    return float(link.linear(link.high - gap if value >= link.high else value))


def with_chosen_links(point: Marginal) -> Marginal:
    """Log-normal, unless a normal value that takes both signs fits better."""
    for effect, place in enumerate(point.problem.random.tolist()):
        parameter, link = point.problem.parameters[place], point.problem.links[place]
        if parameter.distribution or parameter.bounds != UNBOUNDED:
            continue
        own = point.values[:, place]
        if link.name == "log" and _spread_with_doubt(point, effect) > _WIDE:
            other = _relinked(point, place, Link())
            is_better = other.log_likelihood > point.log_likelihood + A_NUMBER
            point = other if is_better and _takes_both_signs(other, effect) else point
        elif link.name == "normal" and abs(np.mean(np.sign(own))) > _ONE_SIGN:
            other = _relinked(point, place, _of_sign(float(np.median(own))))
            allowed = A_NUMBER if _takes_both_signs(point, effect) else 2 * CLEARLY
            point = other if other.log_likelihood > point.log_likelihood - allowed else point
    return point


def _relinked(point: Marginal, place: int, link: Link) -> Marginal:
    links = [*point.problem.links]
    links[place] = link
    typical = np.median(point.values, axis=0, keepdims=True)
    return started(point.problem, typical, links, point.fineness)


def _spread_with_doubt(point: Marginal, effect: int) -> float:
    """Together with the standard error of its centre."""
    place = point.problem.random[effect]
    doubt = 1 / math.sqrt(max(point.precision[place, place].sum(), 1e-100))
    return math.hypot(point.hyper.spreads[effect], doubt)


def _takes_both_signs(point: Marginal, effect: int) -> bool:
    centre = np.mean(point.modes.linear[point.problem.random[effect]])
    return bool(abs(centre) < _BOTH_SIGNS * _spread_with_doubt(point, effect))
