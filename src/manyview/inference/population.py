"""What a population says of its typical values, of its groups, and of a view not yet seen."""

import math
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from scipy.special import chdtri, stdtr

from manyview.core.views import Floats
from manyview.errors import UserError, unknown_name
from manyview.expression.system import FAIR
from manyview.inference.bands import KINDS, or_else
from manyview.inference.covariance import root_of
from manyview.inference.quantiles import quantile
from manyview.model.families import family_named
from manyview.model.families.family import Family
from manyview.model.model import Model
from manyview.model.population import Link, Population, Term, design_of, owners_of, values_at

_DRAWS, _VIEWS_FOR_NOISE = 8000, 1000
_ROWS = 100  # at a time


class Figure(NamedTuple):
    value: float
    stderr: float
    low: float
    high: float
    p: float = math.nan  # that there is no effect


def _figure(population: Population, weights: Floats, link: Link, level: float) -> Figure:
    """Of a weighted sum of the coefficients, as a value through this link."""
    normal = float(weights @ population.coefficients)
    error = math.sqrt(max(weights @ np.array(population.covariance) @ weights, 1e-300))
    freedom = min(np.compress(weights != 0, population.freedom))
    reach = float(quantile(level, freedom)) * error
    with np.errstate(over="ignore"):
        (value, *ends), slopes = link.value(normal + np.array([0, -reach, reach]))
    p = float(2 * stdtr(freedom, -abs(normal) / error))
    return Figure(
        float(value), abs(float(slopes[0])) * error, float(min(ends)), float(max(ends)), p
    )


def typical_values(population: Population, level: float) -> dict[Term, Figure]:
    """For all views or for a level, at the conditions' centres."""
    return {
        term: _figure(population, axis, population.links[term.name], level)._replace(p=math.nan)
        for term, axis in zip(population.terms, np.eye(len(population.terms)), strict=True)
        if term.centre is None
    }


def slopes(population: Population, level: float) -> dict[Term, Figure]:
    return {
        term: _figure(population, axis, Link(), level)
        for term, axis in zip(population.terms, np.eye(len(population.terms)), strict=True)
        if term.centre is not None
    }


def contrasts(
    population: Population, level: float, reference: str | None
) -> Iterator[tuple[Term, str, Figure]]:
    """Each group against the reference, or the first: a ratio if the value is log-normal."""
    axes = dict(zip(population.terms, np.eye(len(population.terms)), strict=True))
    grouped = [one for one in axes if one.level is not None and one.column == population.group]
    levels = [str(one.level) for one in grouped]
    base = reference if reference in levels else next(iter(levels), "")
    for term in (one for one in grouped if one.level != base):
        link = Link(low=0) if population.links[term.name].is_by_factors else Link()
        yield (
            term,
            base,
            _figure(population, axes[term] - axes[Term(term.name, term.column, base)], link, level),
        )


def spread_interval(population: Population, name: str, level: float) -> tuple[float, float]:
    """As in a balanced analysis of variance, where spread² + resolution² is a multiple of χ².

    The resolution is that which gives the spread its standard error. NaN if it isn't known.
    """
    freedom = min(np.compress([term.name == name for term in population.terms], population.freedom))
    n_views = freedom + sum(term.name == name for term in population.terms)
    if name in population.drawn:
        spread = population.spreads[name]
        error = population.spread_errors[population.drawn.index(name)]
        variance = max(math.sqrt(2 * n_views) * spread * error, spread**2)
    else:
        spread, variance = 0.0, population.resolutions.get(name, math.nan) ** 2
    tails = chdtri(freedom, [(1 - level) / 2, (1 + level) / 2])
    low, high = np.sqrt(np.maximum(n_views * variance / tails - (variance - spread**2), 0))
    return float(np.minimum(low, spread)), float(high)


def drawn_values(
    model: Model, design: Floats, random: np.random.Generator, is_estimated: bool = False
) -> Floats:
    """A new view's values for each row of `design`.

    If `is_estimated`, they also allow for the doubt about the population.
    """
    population, names = _parts(model)
    coefficients, count = np.array(population.coefficients), len(design)
    root = np.reshape(population.root, (len(population.drawn),) * 2)
    loading = np.eye(len(names))[:, [*map(names.index, population.drawn)]] @ root
    own = random.normal(size=(count, len(root))) @ loading.T
    if is_estimated:
        freedom, n_views = min(population.freedom), min(population.freedom) + 1
        doubt = np.sqrt(freedom / random.chisquare(freedom, (count, 1)))
        coefficients = coefficients + doubt * random.normal(
            size=(count, len(coefficients))
        ) @ root_of(np.array(population.covariance))
        own *= doubt * math.sqrt(n_views / freedom)
        hidden = np.sqrt(np.maximum(doubt**2 * n_views / freedom - 1, 0))  # in resolutions
        for name, resolution in population.resolutions.items():
            own[:, names.index(name)] += resolution * hidden[:, 0] * random.normal(size=count)
    normal = (design * coefficients) @ owners_of(population.terms, names) + own
    with np.errstate(over="ignore"):
        return _values(population, names, normal)


def new_view(
    model: Model,
    X: Floats,
    levels: Mapping[str, str],
    kind: str | None,
    level: float,
    sigma: Floats | None = None,
) -> Floats:
    """The typical curve, and the band that holds a new view's curve or measurement."""
    (population, names), law = _parts(model), model.without_fixed().law
    rough = law.roughly(FAIR)  # for draws, whose quantiles have only three digits
    if kind not in (None, *KINDS):
        raise unknown_name("interval", kind, KINDS)
    conditions = model.names.conditions
    cells: dict[str, Any] = {name: X[:, at] for at, name in enumerate(conditions, -len(conditions))}
    cells |= {
        column: population.check_level(column, levels.get(column)) for column in population.levels
    }
    design = design_of(population.terms, cells, len(X))
    normal = (design * population.coefficients) @ owners_of(population.terms, names)
    with np.errstate(all="ignore"):
        typical = law.values(X[:, None], _values(population, names, normal))
    if kind is None:
        return np.broadcast_to(typical, (len(X), 1))
    family, usual = _noise_of(model) if kind == "prediction" else (None, 0.0)
    sigma = _with_excess(model, sigma)
    ends = np.empty((len(X), 2))
    kinds, places = np.unique(design, axis=0, return_inverse=True)
    for place, row in enumerate(kinds):
        # All rows get the same draws, so that the band is smooth, and alike in any order of rows.
        stack = np.broadcast_to(row, (_DRAWS, len(row)))
        values = drawn_values(model, stack, np.random.default_rng(0), True)
        for rows in np.array_split(
            mine := np.flatnonzero(places.ravel() == place), len(mine) // _ROWS + 1
        ):
            with np.errstate(all="ignore"):
                lines = np.broadcast_to(rough.values(X[rows], values), (_DRAWS, len(rows)))
                for at, curves in zip(rows, lines.T, strict=True):
                    if family:
                        spread = or_else(
                            None if sigma is None else sigma[at],
                            usual * family.spread_at(X[at], curves),
                        )
                        ends[at] = _central(
                            family.drawn(curves, spread, np.random.default_rng(1)), level
                        )
                    else:
                        ends[at] = _central(curves, level)
    return np.column_stack([typical, ends])


def _values(population: Population, names: list[str], linear: Floats) -> Floats:
    return values_at([population.links[name] for name in names], linear.T)[0].T


def _central(draws: Floats, level: float) -> Any:
    """The ends of this share of those that are defined. An end may be infinite."""
    ordered = np.sort(draws[~np.isnan(draws)])
    beyond = int((1 - level) / 2 * len(ordered))
    return ordered[[beyond, -1 - beyond]] if len(ordered) else np.nan


def new_rows(
    model: Model,
    X: Floats,
    curves: Floats,
    random: np.random.Generator,
    sigma: Floats | None = None,
) -> Floats:
    """Measurements about these curves, with the usual noise or with `sigma`."""
    family, usual = _noise_of(model)
    sigma = _with_excess(model, sigma)
    return family.drawn(curves, or_else(sigma, usual * family.spread_at(X, curves)), random)


def _with_excess(model: Model, sigma: Floats | None) -> Floats | None:
    """The standard deviations of rows that have these error bars."""
    if sigma is None or not model.inference:
        return sigma
    some = [view.excess for view in islice(model.inference.views.values(), _VIEWS_FOR_NOISE)]
    return np.asarray(np.median(some) * _noise_of(model)[0].of_bar(sigma))


def _noise_of(model: Model) -> tuple[Family, float]:
    if not model.inference:
        raise UserError("This model was saved without its uncertainties. Fit it again to get them.")
    some = [one.noise for one in islice(model.inference.views.values(), _VIEWS_FOR_NOISE)]
    return family_named(model.inference.errors, model.inference.learned), float(np.median(some))


def _parts(model: Model) -> tuple[Population, list[str]]:
    assert model.population
    return model.population, [
        model.names.symbols.get(one, one) for one in model.without_fixed().symbols
    ]
