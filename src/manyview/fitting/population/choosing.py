"""Fits a population, and chooses what the user left open: scales, noise and correlations."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import chdtri

from manyview.core.views import Dataset, Floats, evenly, output_of
from manyview.errors import UserError
from manyview.expression.system import FAIR, System, has_several_outputs
from manyview.expression.tree import symbol_order
from manyview.fitting.population import climbing
from manyview.fitting.population.climbing import roughly_fitted
from manyview.fitting.population.marginal import Point, Problem, State
from manyview.fitting.population.noise import Noise
from manyview.fitting.population.rows import Rows, Site
from manyview.fitting.population.starts import own_fits, pooled_starts
from manyview.fitting.population.structure import Structure, design_for
from manyview.fitting.solve.column_noise import likeliest
from manyview.fitting.solve.formula_fit import Method
from manyview.fitting.solve.specification import Specification
from manyview.model.law import law_of
from manyview.model.parameter import UNBOUNDED
from manyview.model.population import Scale, owners_of, values_at
from manyview.stats.families.counts import Counts
from manyview.stats.families.growing import Mixed
from manyview.stats.families.normal import Constant
from manyview.stats.families.relative import Relative

_SCOUTS = 80  # views on which the starts, the scales and the noise are chosen
_CLEARLY, _A_NUMBER, _COUNTS_FIRST = 2.5, 1.0, 3.0  # nats, as for views that are fitted alone
_TIE, _AS_WELL = 0.1, 2.0  # nats between two minima
_WIDE = 0.5  # a log spread from which a value may well change sign
_BOTH_SIGNS = 2.5  # spreads between a normal centre and 0
_PATTERN = 0.2  # a serial correlation of residuals


@dataclass(frozen=True)
class Chooser:
    spec: Specification
    dataset: Dataset
    structure: Structure
    method: Method
    near: Mapping[str, float] | None = None  # typical values that a search has found

    @cached_property
    def names(self) -> list[str]:
        """In the order of the law's values."""
        by_symbol = {symbol: name for name, symbol in self.spec.symbols.items()}
        return [by_symbol[symbol] for symbol in symbol_order(self.spec.free_tree)]

    @cached_property
    def problem(self) -> Problem:
        """With all scales normal."""
        data, terms = self.dataset, self.structure.terms
        return Problem(
            Rows.of(law_of(self.spec.free_tree, FAIR), [Scale()] * len(self.names), data.views),
            design_for(terms, data.views, data.conditions, data.levels),
            owners_of(terms, self.names),
            np.array([*map(self.names.index, self.structure.drawn)], int),
            is_random=self.structure.is_random,
        )

    def best(self) -> tuple[State, State | None]:
        """Roughly fitted. Also another minimum that is about as good."""
        problem, views = self.problem, self.dataset.views
        marks = np.isin(range(len(views)), evenly(len(views), _SCOUTS))
        scouts = problem.of_views(marks)
        starts = [self.near] if self.near else pooled_starts(self.spec, views, self.method)
        found = [self.started(scouts, one) for one in starts]
        is_open = not self.method.of(self.spec).starts and not isinstance(self.spec.tree, System)
        in_doubt = is_open and _has_pattern(max(found, key=_height))
        if in_doubt and (own := own_fits(self.spec, views, self.method)):
            found.append(self.started(scouts, own.values))
        if max(map(_height, found)) == -math.inf:
            raise UserError(
                "The law is undefined at some rows for all values tried. Look for a division by "
                "zero, or for a curve of 0 or less under relative, log or count noise."
            )
        found = [
            one
            for one in found
            if _height(one) > max(map(_height, found)) - _CLEARLY * _AS_WELL * 2
        ]
        plain = [
            self.with_scales(climbing.with_fair_rule(climbing.with_better_modes(one)))
            for one in _distinct(found)
        ]
        found = [*map(self.with_noise, plain)]
        if not marks.all():
            found = [
                self._on_all_views(start, is_noise_open=one is not start)
                for start, one in zip(plain, found, strict=True)
                if _height(one) > max(map(_height, found)) - _CLEARLY * _AS_WELL
            ]
        best = next(one for one in found if _height(one) >= max(map(_height, found)) - _TIE)
        other = max((one for one in _distinct([best, *found])[1:]), key=_height, default=None)
        is_close = (
            other and _height(other) > _height(best) - _AS_WELL and not _is_relabelled(best, other)
        )
        return best, other if is_close else None

    def _on_all_views(self, scouted: State, is_noise_open: bool) -> State:
        """A noise that suits the scouts, such as a relative one, may fail on one further row."""
        rows = replace(self.problem.rows, scales=scouted.problem.rows.scales)
        problem = replace(scouted.problem, rows=rows, design=self.problem.design)
        state = climbing.with_better_modes(roughly_fitted(problem, climbing.revived(scouted), None))
        return self.with_noise(state) if is_noise_open else state

    @np.errstate(all="ignore")
    def started(
        self,
        problem: Problem,
        values: Mapping[str, Any],
        steps: int = 80,
        scales: Sequence[Scale] = (),
    ) -> State:
        """From one value for each name, or from those of a few views."""
        centre = np.array([np.median(values[name]) for name in self.names])
        rows, family = problem.rows, self.method.family
        plain = replace(rows, scales=[Scale()] * len(centre)).site(
            np.tile(centre, (len(rows.lengths), 1)), Noise(Constant())
        )
        misses = np.nan_to_num(rows.whole.y - plain.curve)
        # How far each value must move to make up for the misses.
        reach = np.sqrt(misses @ misses / np.diag(plain.information.sum(axis=0)))
        scales = scales or [
            self._scale(*one) for one in zip(self.names, centre, reach, strict=True)
        ]
        normal = np.array(
            [
                _inside(scale, value, far)
                for scale, value, far in zip(scales, centre, reach, strict=True)
            ]
        )
        spreads = np.nan_to_num(reach / np.abs(values_at(scales, normal)[1]) / 2, nan=1, posinf=1)
        for at, name in enumerate(self.names):
            if np.ptp(values[name]):
                spreads[at] = np.std(scales[at].normal(values[name])) or spreads[at]
        spreads = np.where(
            [one.name == "normal" for one in scales],
            np.maximum(spreads, 1e-8 * np.abs(centre) + 1e-100),
            spreads.clip(0.05, 0.7),
        )
        residuals = np.abs(family.base.residuals(rows.whole, plain.curve))
        level = max(
            float(np.nanmean(np.minimum(residuals, 10 * np.nanmedian(residuals) + 1e-300))), 1e-100
        )
        is_centre = [one.centre is None for one in self.structure.terms]
        point = Point(
            problem.owners @ normal * is_centre,
            np.diag(spreads[problem.drawn]),
            Noise(family, level / 2 if family.base.HAS_LEVEL else 1),
        )
        return roughly_fitted(
            replace(problem, rows=replace(rows, scales=scales)), point, None, steps
        )

    def _scale(self, name: str, value: float, reach: float) -> Scale:
        asked, bounds = self.structure.distributions.get(name), self.spec[name].bounds
        if asked == "normal" or bounds != UNBOUNDED:
            return Scale() if asked == "normal" else Scale(*bounds)
        is_faint = abs(value) < reach and self.problem.rows.law.linear[self.names.index(name)]
        if not value or (asked is None and (is_faint or name not in self.structure.drawn)):
            return Scale()
        return Scale(low=0) if value > 0 else Scale(high=0)

    def with_scales(self, state: State) -> State:
        """Log-normal, unless a normal value that takes both signs fits better."""
        for place, at in enumerate(state.problem.drawn.tolist()):
            name, scale = self.names[at], state.problem.rows.scales[at]
            if name in self.structure.distributions or self.spec[name].bounds != UNBOUNDED:
                continue
            own = values_at(state.problem.rows.scales, state.site.place)[0][:, at]
            doubt = 1 / math.sqrt(max(state.precision[:, at, at].sum(), 1e-100))
            spread = math.hypot(np.linalg.norm(state.point.root[place]), doubt)
            if scale.name == "log" and spread > _WIDE:
                other = self._rescaled(state, at, Scale())
                if _height(other) > _height(state) + _A_NUMBER and _takes_both_signs(other, place):
                    state = other
            elif scale.name == "normal" and abs(np.mean(np.sign(own))) > 0.8:
                other = self._rescaled(
                    state, at, Scale(low=0) if np.median(own) > 0 else Scale(high=0)
                )
                if _height(other) > _height(state) - (
                    _A_NUMBER if _takes_both_signs(state, place) else _CLEARLY * _AS_WELL
                ):
                    state = other
        return state

    def _rescaled(self, state: State, at: int, scale: Scale) -> State:
        scales = [*state.problem.rows.scales]
        values = values_at(scales, state.site.place)[0]
        scales[at] = scale
        typical = dict(zip(self.names, np.median(values, axis=0), strict=True))
        return self.started(state.problem, typical, scales=scales)

    def with_noise(self, state: State) -> State:
        """Constant stays, unless another is clearly likelier."""
        noise, rows = state.point.noise, state.problem.rows.whole
        if not self.method.learns_noise or not isinstance(noise.family.base, Constant | Counts):
            return state
        if noise.family.base.HAS_LEVEL and noise.level < 2 * state.problem.least_level(noise):
            return state

        def under(other: Noise, start: State) -> State:
            return roughly_fitted(
                start.problem, climbing.revived(start)._replace(noise=other), start.site
            )

        def as_counts(poisson: State) -> State:
            clumped = under(Noise(Counts(clumping=0.02)), poisson)
            return clumped if _height(clumped) > _height(poisson) + _A_NUMBER else poisson

        if isinstance(noise.family, Counts):
            return as_counts(state)
        size = float(np.mean(np.abs(state.site.curve))) or 1.0
        mixed = under(Noise(noise.family.around(Mixed(floor=size / 2)), noise.level / size), state)
        best, bar = state, _height(state) + _CLEARLY
        if _height(mixed) > bar:
            if _height(mixed) - _A_NUMBER > bar:
                best, bar = mixed, _height(mixed) - _A_NUMBER
            if rows.y.all():
                relative = under(
                    Noise(noise.family.around(Relative()), mixed.point.noise.level), mixed
                )
                best, bar = (
                    (relative, _height(relative)) if _height(relative) > bar else (best, bar)
                )
        if noise.family == Constant() and Counts().are_plausible(rows.y):
            counts = as_counts(under(Noise(Counts()), best))
            is_ahead = _height(counts) - counts.point.noise.family.n_learned * _CLEARLY > max(
                _height(state) + _CLEARLY, bar - _COUNTS_FIRST
            )
            best = counts if is_ahead else best
        return self._with_noise_by_column(best) if has_several_outputs(self.spec.tree) else best

    def _with_noise_by_column(self, state: State) -> State:
        best, rows, family = state, state.problem.rows.whole, self.method.family
        for may_grow in (False, True):
            squares = (rows.y - state.site.curve) ** 2
            own = likeliest(
                output_of(rows.X), state.site.curve, squares, np.ones(len(rows)), may_grow
            )
            if may_grow and not own.FOLLOWS_CURVE:
                break
            point = climbing.revived(state)._replace(noise=Noise(family.around(own)))
            state = roughly_fitted(state.problem, point, state.site)
            extra = own.n_learned - best.point.noise.family.base.n_learned
            best = state if _height(state) > _height(best) + _A_NUMBER * extra + _CLEARLY else best
        return best

    def with_correlations(self, state: State) -> State:
        """If they pay for themselves by BIC, and pass a test at 1%."""
        problem, asked = state.problem, self.structure.is_correlated
        count, n_views = math.comb(len(problem.drawn), 2), len(problem.design)
        if not count or asked is False or not problem.is_random:
            return state
        if not asked and n_views <= len(problem.drawn) + 1:  # any so few views lie in a plane
            return state
        price = max(count * math.log(n_views), float(chdtri(count, 0.01))) / 2
        tied = replace(problem, is_correlated=True)
        if asked:
            return roughly_fitted(tied, climbing.revived(state), state.site)
        state = climbing.finely_fitted(state)[0]  # a coarse rule's errors can pass for correlations
        free = replace(state, problem=tied)
        if free.gradient @ climbing.solved(free.information, free.gradient) / 2 < price / 3:
            return state
        free = climbing.finely_fitted(roughly_fitted(tied, state.point, state.site))[0]
        return free if _height(free) > _height(state) + price else state

    def freely(self, values: Mapping[str, Floats]) -> State:
        """Where views share values within levels, and fit the others alone."""
        problem = self.problem
        place = np.column_stack([values[name] for name in self.names])
        scales = [Scale(*self.spec[name].bounds) for name in self.names]
        sizes = np.abs(place).max(axis=0)
        place = np.column_stack([_inside(*one) for one in zip(scales, place.T, sizes, strict=True)])
        problem = replace(problem, rows=replace(problem.rows, scales=scales))
        own = place @ problem.owners.T
        coefficients = np.array(
            [
                np.median(column[marks > 0])
                for column, marks in zip(own.T, problem.design.T, strict=True)
            ]
        )
        family = self.method.family
        with np.errstate(all="ignore"):
            near: Site = problem.rows.site(place, Noise(Constant()))
            level = float(
                np.sqrt(np.mean(family.base.residuals(problem.rows.whole, near.curve) ** 2))
            )
        noise = Noise(
            family,
            max(level, 1e-6 * problem.rows.whole.scale * (family.base == Constant()))
            if family.base.HAS_LEVEL
            else 1,
        )
        return roughly_fitted(problem, Point(coefficients, np.eye(len(problem.drawn)), noise), near)


def _height(state: State) -> float:
    return state.log_likelihood


def _inside(scale: Scale, value: Any, reach: float) -> Any:
    """On the normal scale, and off the bounds."""
    gap = 1e-3 * min(np.nan_to_num(reach, nan=1, posinf=1), scale.high - scale.low)
    return scale.normal(
        np.where(
            value <= scale.low,
            scale.low + gap,
            np.where(value >= scale.high, scale.high - gap, value),
        )
    )


def _takes_both_signs(state: State, place: int) -> bool:
    at = state.problem.drawn[place]
    doubt = 1 / math.sqrt(max(state.precision[:, at, at].sum(), 1e-100))
    spread = math.hypot(np.linalg.norm(state.point.root[place]), doubt)
    return bool(abs(np.mean(state.site.place[:, at])) < _BOTH_SIGNS * spread)


def typical_of(state: State) -> Floats:
    return np.asarray(values_at(state.problem.rows.scales, np.mean(state.site.place, axis=0))[0])


def _distinct(states: Sequence[State]) -> list[State]:
    kept: list[State] = []
    for one in states:
        if not any(
            np.allclose(typical_of(one), typical_of(other), rtol=0.15, atol=0) for other in kept
        ):
            kept.append(one)
    return kept


def _is_relabelled(one: State, other: State) -> bool:
    """The same values under other names or signs, and just as likely."""
    sizes = [np.sort(np.abs(typical_of(state))) for state in (one, other)]
    return abs(_height(one) - _height(other)) < _TIE and np.allclose(
        sizes[0], sizes[1], rtol=0.1, atol=0
    )


def _has_pattern(state: State) -> bool:
    """Whether neighbouring residuals agree, or the law explains less than half."""
    rows = state.problem.rows
    owners = np.repeat(range(len(rows.lengths)), rows.lengths)
    misses = (rows.whole.y - state.site.curve)[np.lexsort([rows.whole.X[:, 0], owners])]
    agreement = (misses[1:] * misses[:-1]) @ (np.diff(owners) == 0)
    return not (
        agreement < _PATTERN * (misses @ misses) < _PATTERN * len(misses) * rows.whole.y.var() / 2
    )
