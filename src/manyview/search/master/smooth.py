"""A smooth master curve, and the shifts that collapse the views onto it.

The curve is a line plus a few hyperbolas, each of which bends it about one knot. It goes on
straight beyond the knots. Being a formula, it is fitted, stored and exported as any other.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from manyview.core.views import Floats, View
from manyview.errors import UserError
from manyview.estimation.fitting import Method, with_learned_noise
from manyview.estimation.maximum import CLOSELY, ROUGHLY, Fit, maximum
from manyview.estimation.optimiser import Stopping
from manyview.expression.algebra import is_call, total
from manyview.expression.evaluate import evaluate
from manyview.expression.tree import Node, Number, Symbol, call, input_names, replace_part
from manyview.model.families.growing import Power
from manyview.model.families.lognormal import LogNormal
from manyview.model.families.relative import Relative
from manyview.model.parameter import Prior
from manyview.search.master.matching import matched
from manyview.search.master.template import Master
from manyview.specifying.specification import Specification, value_node

_FIRST_KNOTS, _MORE_KNOTS = (2, 5), (3, 4, 5, 6, 8, 10, 13, 16, 20)
_ROWS_A_KNOT = 4  # at least, and of distinct places
_STEPS = 0.35, 0.7  # of a view's range, by which a start sets each view beyond the one before
_NEWTON_STEPS = 30

Values = dict[str, Floats]  # of the template, by name and view


@dataclass(frozen=True)
class Collapse:
    spec: Specification
    fit: Fit

    @property
    def aic(self) -> float:
        return 2 * (self.fit.problem.n_fitted - self.fit.log_likelihood)


@dataclass(frozen=True)
class Smoother:
    master: Master
    views: Sequence[View]

    def fitted(self, method: Method) -> tuple[Collapse, Method]:
        """Several starts, then the noise, and then as many knots as the AIC asks for."""
        is_bare = self.views[0].sigma is None and method.learns_noise
        first = replace(method, family=LogNormal()) if self._in_logs and is_bare else method
        tries: list[Collapse] = []
        for values in self._starts():
            with suppress(UserError, np.linalg.LinAlgError):
                tries.append(self._grown(values, first))
        with suppress(UserError, np.linalg.LinAlgError):
            tries += [self._from_a_match(self._matched(), first)] if self.master.across else []
        if not (tries := [collapse for collapse in tries if np.isfinite(collapse.aic)]):
            raise UserError("No master curve could be fitted. Give its shared values a --start.")
        best = min(tries, key=lambda collapse: collapse.aic)
        best = self._with_enough_knots(best, first)
        _, method = with_learned_noise(best.fit.model, self.views, method.of(best.spec))
        # Noise that grows faster than the curve would only hide where the views fail to collapse.
        if isinstance(method.family, Power) and method.family.power > 1:
            method = replace(method, family=Relative())
        best = self._with_enough_knots(best, replace(method, structure=None))
        return self._refitted(best.spec, method, CLOSELY), method.of(best.spec)

    def _grown(self, values: Values, method: Method) -> Collapse:
        """A stiff curve first, and then a suppler one."""
        found = self._slid(values, _FIRST_KNOTS[0], method)
        return self._refitted(self._with_knots(dict(found.spec.values), _FIRST_KNOTS[1]), method)

    def _from_a_match(self, values: Values, method: Method) -> Collapse:
        """A supple curve at once, since a stiff one would pull matched views apart."""
        return self._slid(values, min(2 * len(self.views), self._most_knots), method)

    def _slid(self, values: Values, n_knots: int, method: Method) -> Collapse:
        """The views are moved along the curve only once it passes through them."""
        spec = self._with_knots(values, n_knots)
        held = self._refitted(self._holding_the_argument(spec), method)
        return self._refitted(replace(spec, values=held.spec.values), method)

    @cached_property
    def _most_knots(self) -> int:
        places = sum(len(np.unique(view.X, axis=0)) for view in self.views)
        return int(np.clip(places // _ROWS_A_KNOT, 1, _MORE_KNOTS[-1]))

    def _with_enough_knots(self, start: Collapse, method: Method) -> Collapse:
        """It stops after two tries that gain nothing."""
        best, failures = self._refitted(start.spec, method), 0
        for count in (count for count in _MORE_KNOTS if count <= self._most_knots):
            found = self._refitted(self._with_knots(dict(best.spec.values), count), method)
            is_finer = len(found.spec.names) > len(best.spec.names)
            best, failures = (found, 0) if found.aic < best.aic else (best, failures + is_finer)
            if failures == 2:
                break
        return best

    def _refitted(self, spec: Specification, method: Method, until: Stopping = ROUGHLY) -> Collapse:
        problem = method.of(spec).problem(spec.free_tree, self.views)
        fit = maximum(problem, spec.table(len(self.views)), until)
        return Collapse(spec.with_table(fit.values), fit)

    def _holding_the_argument(self, spec: Specification) -> Specification:
        if not (name := self.master.across):
            return spec
        pins = [
            Prior(own, 0, view.name)
            for view, own in zip(self.views, spec.values[name], strict=True)
        ]
        return spec.declaring([replace(spec[name], priors=tuple(pins))])

    @cached_property
    def _neutral(self) -> Values:
        """Every shift as in its reference view, and other values at their starts or at 1."""
        spec, values = self.master.spec, {}
        for name in spec.names:
            pins = [prior.mean for prior in spec[name].priors]
            first = next(own for own in (spec[name].start, *pins, 1.0) if own is not None)
            values[name] = np.full(len(self.views), np.clip(first, *spec[name].bounds))
        return values

    @cached_property
    def _along(self) -> Node:
        """The argument, or its logarithm if it is a positive product."""
        argument = self.master.argument
        is_product = is_call(argument, "mul", "div", "pow")
        is_positive = all(own.min() > 0 for own in self._by_view(argument, self._neutral))
        return call("log", argument) if is_product and is_positive else argument

    @cached_property
    def _in_logs(self) -> bool:
        return self.master.is_a_factor and all(view.y.min() > 0 for view in self.views)

    def _by_view(self, tree: Node, values: Values, **others: float) -> list[Floats]:
        inputs = input_names(self.views[0].X.shape[1])
        fixed = {f".{name}": own for name, own in self.master.spec.fixed.items()} | others
        return [
            evaluate(
                tree,
                {f".{name}": column[place] for name, column in values.items()}
                | fixed
                | dict(zip(inputs, view.X.T, strict=True)),
            )
            + np.zeros(len(view))
            for place, view in enumerate(self.views)
        ]

    def _starts(self) -> Iterator[Values]:
        """The views on top of each other, and then in a row: by their order, and by their y."""
        yield self._neutral
        if not self.master.across:
            return
        pinned = self._reference
        by_height = np.argsort(np.argsort([np.median(view.y) for view in self.views]))
        places = self._by_view(self._along, self._neutral)
        width, middles = np.median([*map(np.ptp, places)]), np.array([*map(np.mean, places)])
        for ranks in dict.fromkeys([(*range(len(self.views)),), (*by_height,)]):
            for step in np.outer(_STEPS, [-1, 1]).ravel():
                yield self._placed(
                    middles[pinned] + step * width * np.subtract(ranks, ranks[pinned])
                )

    def _matched(self) -> Values:
        places = self._by_view(self._along, self._neutral)
        heights = np.split(self._heights(self._neutral), np.cumsum([*map(len, self.views)])[:-1])
        moves = matched([*zip(places, heights, strict=True)], len(self.master.neutral) > 1)
        return self._placed(np.array([*map(np.mean, places)]) + moves - moves[self._reference])

    @cached_property
    def _reference(self) -> int:
        """The place of the view whose shift along the curve is fixed."""
        names = [view.name for view in self.views]
        view = self.master.spec[self.master.across or ""].priors[0].view
        return names.index(view) if view else 0

    def _placed(self, middles: Floats) -> Values:
        """With the shift at which each view's mean place is that, by Newton's steps."""
        name, values = self.master.across or "", dict(self._neutral)
        is_factor = bool(self.master.neutral[name])

        def moved(step: Floats | float) -> Values:
            return values | {
                name: values[name] * np.exp(step) if is_factor else values[name] + step
            }

        for _ in range(_NEWTON_STEPS):
            here, there = (
                np.array([*map(np.mean, self._by_view(self._along, moved(step)))])
                for step in (0.0, 1e-4)
            )
            step = np.nan_to_num(1e-4 * (middles - here) / (there - here), posinf=0, neginf=0)
            values = moved(step.clip(-3, 3) if is_factor else step)
            if np.abs(middles - here).max() < 1e-3 * np.ptp(middles):
                break
        return values

    def _with_knots(self, values: Values, count: int) -> Specification:
        """Evenly over the places that the rows have at these values, and fitted to them there."""
        values = {name: values.get(name, own) for name, own in self._neutral.items()}
        places = np.concatenate(self._by_view(self._along, values))
        if not np.isfinite(places).all() or not np.ptp(places):
            raise UserError("The argument of f is undefined for some rows.")
        edges = np.quantile(np.unique(places), np.linspace(0, 1, count + 2))
        edges = (edges + np.linspace(edges[0], edges[-1], count + 2)) / 2
        terms = _terms(edges)
        columns = np.array([evaluate(term, {"X": places}) + 0 * places for term in terms]).T
        coefficients = np.linalg.lstsq(columns, self._heights(values))[0]

        names = [f"C{number}" for number in range(len(terms))]
        parts: list[Node] = [value_node(names[0])]
        parts += [
            call("mul", value_node(name), term)
            for name, term in zip(names[1:], terms[1:], strict=True)
        ]
        tree = total([(1, part) for part in parts])
        by_view = np.repeat(coefficients[:, None], len(self.views), axis=1)
        curve = Specification(
            call("exp", tree) if self._in_logs else tree, {}, dict(zip(names, by_view, strict=True))
        )
        spec = self.master.filled(curve, "smooth", self._along)
        return replace(spec, values={**spec.values, **values})

    def _heights(self, values: Values) -> Floats:
        """Of f at each row, if the law is taken as linear in f."""
        outer = replace_part(self.master.spec.tree, self.master.hole, Symbol("f"))
        at_0, at_1 = (np.concatenate(self._by_view(outer, values, f=f)) for f in (0.0, 1.0))
        heights = (np.concatenate([view.y for view in self.views]) - at_0) / (at_1 - at_0)
        heights = np.log(np.abs(heights)) if self._in_logs else heights
        return np.nan_to_num(heights, posinf=0, neginf=0)


def _terms(edges: Floats) -> list[Node]:
    """In X: a constant, a line, and a hyperbola about each inner edge. Knots have few digits."""
    digits = 1 - int(np.floor(np.log10(np.diff(edges).min())))

    def distance(centre: float, width: float) -> Node:
        knot = round(float(centre), digits)
        gap = call("sub" if knot >= 0 else "add", Symbol("X"), Number(abs(knot)))
        return call("div", gap, Number(float(f"{width:.2g}")))

    widths = (edges[2:] - edges[:-2]) / 2
    hyperbolas = [
        call("sqrt", call("add", Number(1.0), call("square", distance(centre, width))))
        for centre, width in zip(edges[1:-1], widths, strict=True)
    ]
    return [Number(1.0), distance(edges.mean(), np.ptp(edges)), *hyperbolas]
