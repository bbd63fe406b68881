"""Fits a population, and chooses what the user left open: the valley, links and noise."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from manyview.core.views import Floats, View, evenly
from manyview.errors import UserError, listed
from manyview.estimation.fitting import Method
from manyview.estimation.linearisation import Linearisation
from manyview.estimation.maximum import Fit
from manyview.estimation.noise import CLEARLY, with_chosen_noise
from manyview.estimation.population.links import started, with_chosen_links
from manyview.estimation.population.marginal import Hyperparameters, Marginal
from manyview.estimation.population.maximising import (
    roughly_fitted,
    with_better_modes,
    with_fair_rule,
)
from manyview.estimation.population.spreads import revived
from manyview.estimation.population.starts import own_fits, pooled_starts
from manyview.estimation.random_effects import design_of_effects
from manyview.expression.system import FAIR
from manyview.model.families.counts import Counts
from manyview.model.families.family import Family
from manyview.model.parameter import Parameter, Scope
from manyview.model.population import values_at
from manyview.model.problem import Problem
from manyview.specifying.specification import Specification

_SUBSAMPLE = 80  # views, on which the starts, the links and the noise are chosen
_TIE, _AS_WELL = 0.1, 2.0  # nats between two minima. The latter is a 95% interval's.
_SAME_VALUES = 0.15  # as a share, within which two rough fits lie in one valley
_PATTERN = 0.2  # a serial correlation of residuals, from which the valley is in doubt
_ON_BOUND = 1e-2  # of information, which is a tenth of a standard error from it


@dataclass(frozen=True, eq=False)
class PopulationFit(Fit):
    """Its values are the conditional modes."""

    marginal: Marginal

    @classmethod
    def of(cls, marginal: Marginal) -> "PopulationFit":
        return cls(marginal.problem, marginal.values, marginal)

    @cached_property
    @np.errstate(all="ignore")
    def linearisation(self) -> Linearisation:
        """Its columns are the random effects, and then the values on the scales of their links."""
        problem, rows, modes = self.problem, self.problem.rows, self.marginal.modes
        values, stretch = values_at(problem.links, modes.linear)
        curve, jacobian = problem.law.at_rows(rows.whole.X, rows.by_row(values))
        jacobian = jacobian * rows.by_row(stretch)
        columns = np.concatenate([self.marginal.hyper.loading.T @ jacobian, jacobian])
        prior = modes.factors[:, modes.of_rows.shape[1] :]
        design = design_of_effects(len(modes.effects), problem.design)
        return Linearisation(rows, curve, columns, design, prior)

    @cached_property
    def log_likelihood(self) -> float:
        return self.marginal.log_likelihood

    def under(self, family: Family) -> "PopulationFit":
        """The scale starts where the rows' standard deviations are, on the whole, as they were."""
        point, rows, curve = self.marginal, self.problem.rows.whole, self.linearisation.curve
        if isinstance(family.base, Counts) and family.base.dispersion != 1:
            excess = (family.base.dispersion - 1) / float(np.mean(np.abs(curve)))
            family = family.around(Counts(clumping=excess))  # which the marginal fit can refine
        before = self.problem.scale * self.problem.family.row_spread(rows, curve)
        ratios = np.log(before / family.row_spread(rows, curve))
        scale = float(np.exp(np.mean(ratios))) if family.has_scale else 1.0
        problem = self.problem.with_noise(family, scale)
        hyper = Hyperparameters(problem, point.hyper.coefficients, revived(point))
        return PopulationFit.of(roughly_fitted(hyper, point.modes, point.fineness))

    def sample(self, n_views: int, n_rows: int) -> "PopulationFit":
        """Itself, since the noise of a population is chosen on a subsample to begin with."""
        return self


class Found(NamedTuple):
    """Roughly fitted."""

    spec: Specification  # in which the values that ended on a bound are fixed
    best: Marginal
    other: Marginal | None  # another minimum that is about as good
    held: Sequence[str] = ()  # those values


@np.errstate(all="ignore")
def fit_population(spec: Specification, views: Sequence[View], method: Method) -> Found:
    """It starts from the specification's values, if it has any."""
    problem = method.of(spec).problem(spec.free_tree, views)
    problem = replace(problem, law=problem.law.roughly(FAIR))
    near = None
    if spec.values:
        near = np.array([[np.median(spec.values[name]) for name in problem.names]])
    best, other = _best_minima(problem, method, near)

    # On the scale of its link a bound is infinitely far, so a value that seeks it must be fixed.
    information, held = np.sum(best.modes.of_rows[:-1] ** 2, axis=(1, 2)), {}
    for parameter, value, known in zip(
        problem.parameters, typical_of(best), information, strict=True
    ):
        bound = min(parameter.bounds, key=lambda end: abs(end - value))
        if known < _ON_BOUND and math.isfinite(bound):
            held[parameter.name] = Parameter(parameter.name, Scope.FIXED, start=bound)
    if not held:
        return Found(spec, best, other)
    if all(problem.names[place] in held for place in problem.random):
        raise UserError(
            f"With {listed([*held])} on a bound, no value differs between views. Widen the bound."
        )
    found = fit_population(spec.declaring(held.values()), views, method)
    return found._replace(held=[*held, *found.held])


def _best_minima(
    problem: Problem, method: Method, near: Floats | None
) -> tuple[Marginal, Marginal | None]:
    few = problem.of_views(np.array(evenly(len(problem.views), _SUBSAMPLE)))
    starts = pooled_starts(problem, method.effort) if near is None else [near]
    found = [started(few, start) for start in starts]
    if not problem.starts and _has_pattern(max(found, key=_height)):
        own = own_fits(problem, method.effort)
        found += [] if own is None else [started(few, own)]
    if max(map(_height, found)) == -math.inf:
        raise UserError(
            "The law is undefined at some rows for all values tried. Look for a division by "
            "zero, or for a curve of 0 or less under relative, log or count noise."
        )

    def with_noise(point: Marginal) -> Marginal:
        if not method.learns_noise:
            return point
        chosen = with_chosen_noise(PopulationFit.of(point))
        assert isinstance(chosen, PopulationFit)
        return chosen.marginal

    found = _distinct(_within(found, 2 * CLEARLY * _AS_WELL))
    plain = [with_chosen_links(with_fair_rule(with_better_modes(point))) for point in found]
    found = [*map(with_noise, plain)]
    if len(few.views) < len(problem.views):
        # A noise that suits the subsample, such as a relative one, may fail on one further row.
        leaders = _within(found, CLEARLY * _AS_WELL)
        pairs = [pair for pair in zip(plain, found, strict=True) if pair[1] in leaders]
        found = [
            everywhere if chosen is start else with_noise(everywhere)
            for start, chosen in pairs
            if (everywhere := _on_all_views(start, problem))
        ]
    best = _within(found, _TIE)[0]
    other = max(_distinct([best, *found])[1:], key=_height, default=None)
    is_close = other and _height(other) > _height(best) - _AS_WELL
    return best, other if other and is_close and not _is_relabelled(best, other) else None


def _on_all_views(point: Marginal, problem: Problem) -> Marginal:
    whole = replace(point.problem, views=problem.views, rows=problem.rows)
    hyper = Hyperparameters(whole, point.hyper.coefficients, revived(point))
    is_sparse = problem.rows.lengths.min() < len(problem.random)
    return with_better_modes(roughly_fitted(hyper, None, point.fineness * is_sparse))


def typical_of(point: Marginal) -> Floats:
    return values_at(point.problem.links, np.mean(point.modes.linear, axis=1))[0]


def _height(point: Marginal) -> float:
    return point.log_likelihood


def _within(points: Sequence[Marginal], nats: float) -> list[Marginal]:
    """Of the best."""
    return [point for point in points if _height(point) >= max(map(_height, points)) - nats]


def _distinct(points: Sequence[Marginal]) -> list[Marginal]:
    kept: list[Marginal] = []
    for point in points:
        typical = typical_of(point)
        if not any(np.allclose(typical, typical_of(other), _SAME_VALUES, 0) for other in kept):
            kept.append(point)
    return kept


def _is_relabelled(point: Marginal, other: Marginal) -> bool:
    """The same values under other names or signs, and just as likely."""
    ours, theirs = (np.sort(np.abs(typical_of(fit))) for fit in (point, other))
    return abs(_height(point) - _height(other)) < _TIE and np.allclose(ours, theirs, 0.1, 0)


def _has_pattern(point: Marginal) -> bool:
    """Whether neighbouring residuals agree, or the law explains less than half."""
    rows = point.problem.rows
    owners = rows.by_row(np.arange(len(rows.lengths)))
    misses = rows.whole.y - point.problem.curve(point.values)
    misses = misses[np.lexsort([rows.whole.X[:, 0], owners])]
    agreement, squares = (misses[1:] * misses[:-1]) @ (np.diff(owners) == 0), misses @ misses
    return not (agreement < _PATTERN * squares and squares < len(misses) * rows.whole.y.var() / 2)
