"""Sums of terms as systems, and what weighs them by their integrated curves."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np

from manyview.core.views import Array, Floats, View
from manyview.expression.algebra import factors_of, product, total
from manyview.expression.system import FAIR, ROUGH, System
from manyview.expression.tree import Node, Number, Symbol, state_names, substitute
from manyview.kernel.rates.solution import Solution
from manyview.search.rates.proposing import Entries, Form, Proposer, Sum
from manyview.search.rates.responses import Responses
from manyview.search.weigh.candidates import Candidate
from manyview.specifying.specification import Specification, value_node

DOSE_SCALE = "F"  # the name of what turns a dose into a rise of its state

_QUIET = 3e-3  # noise as a share of y, below which rough solutions aren't good enough
_MOST_STEPS = {ROUGH: 1500, FAIR: 4000}
_ERROR = 30  # of a solution, in tolerances
_FARTHEST_STEP = -0.7, 0.9  # from a guess, in its reach
_OF_POSITIVES = ("log", "sqrt", "**A", "**B")


@dataclass(eq=False)
class RateLaw(Candidate):
    form: Form = frozenset()
    entries: Entries = ()

    @cached_property
    def key(self) -> Any:
        return self.form or self.tree, ""

    @classmethod
    def of(cls, spec: Specification, **known: Any) -> "RateLaw":
        free = spec.sharing_nothing()
        values = np.column_stack([free.values[name] for name in free.parameters])
        return cls(free.free_tree, spec=free, is_raw=True, values=values, **known).unshared()

    def unshared(self) -> "RateLaw":
        self.is_shared, self.is_bent = np.zeros((2, len(self.names)), bool)
        return self

    def specified(self, is_shared: Array) -> Specification:
        assert self.spec
        names = self.spec.parameters
        spec = replace(self.spec, values=dict(zip(names, self.values.T, strict=True)))
        return spec.sharing([name for name, mark in zip(names, is_shared, strict=True) if mark])


def as_law(found: Sum, proposer: Proposer, frame: System) -> RateLaw:
    """`frame` has the states and first values. Coefficients are k1, k2, ..., and others c1, ..."""
    coefficients, numbers = iter(found.coefficients.T), {"k": count(1), "c": count(1)}
    columns = proposer.columns_of(found.entries)
    firsts = proposer.responses.first_values(columns, found.coefficients).T
    values, sums = dict[str, Floats](), [list[tuple[int, Node]]() for _ in frame.states]

    def new_value(letter: str, column: Floats) -> Symbol:
        values[name := f"{letter}{next(numbers[letter])}"] = column
        return value_node(name)

    for entry in found.entries:
        term, size = proposer.terms[entry % len(proposer.terms)], next(coefficients)
        sign, own = 1 if np.median(size) >= 0 else -1, {}
        for name, guess in term.guess.items():
            step = np.nan_to_num(next(coefficients) / np.where(size, size, 1)).clip(*_FARTHEST_STEP)
            own[name] = new_value("c", guess + term.reach[name] * step)
        factors = factors_of(substitute(term.tree, own))[1]
        sums[proposer.parts[entry][0]].append(
            (sign, product([(1, new_value("k", sign * size)), *factors]))
        )
        for state, name in enumerate(state_names(len(sums))):
            if name in term.form and any(one in term.form for one in _OF_POSITIVES):
                firsts[state] = np.abs(firsts[state])
    values |= {f"{name}_0": firsts[state] for state, name in enumerate(frame.states)}
    if frame.dosed is not None:
        values |= _of_doses(frame, proposer.responses, firsts[frame.dosed], firsts[-1])
    rates = [total(one) if one else Number(0.0) for one in sums]
    spec = Specification(
        frame.of([frame.time, *rates, *frame.firsts, *frame.outputs, *frame.dose_scale]),
        values=values,
    )
    form, nats = proposer.form_of(found.entries), proposer.price(found.entries)
    return RateLaw.of(spec, form=form, entries=found.entries, nats=nats, is_usual=True)


def _of_doses(
    frame: System, responses: Responses, first: Floats, scale: Floats
) -> dict[str, Floats]:
    """The doses' scale, and the dosed state's value before any dose at the first time.

    In a view that has only that dose, its scale shows in the first value alone.
    """
    state, doses = frame.dosed or 0, responses.first_doses
    if frame.firsts[state] == Number(0.0):
        from_first = first / np.where(doses, doses, np.nan)
        scale = np.where(responses.has_later_doses, scale, from_first)
        known = scale[np.isfinite(scale)]
        return {DOSE_SCALE: np.nan_to_num(scale, nan=np.median(known) if len(known) else 1.0)}
    return {DOSE_SCALE: scale, f"{frame.states[state]}_0": first - scale * doses}


class RateBench:
    """See `evidence.Measurer`. The views bring each row's noise."""

    is_sparse = False

    def __init__(self, views: Sequence[View], knows_noise: bool) -> None:
        self.views, self.everyone = views, np.arange(len(views))
        self.lengths = np.array([*map(len, views)])
        self.n_rows, places = int(self.lengths.sum()), np.arange(self.lengths.max())
        padded = [view.take(np.minimum(places, len(view) - 1)) for view in views]
        self.X, self.y = np.array([one.X for one in padded]), np.array([one.y for one in padded])
        weights = (places < self.lengths[:, None]) / np.array([one.error_scale for one in padded])
        size = float(np.sqrt(np.sum((self.y * weights) ** 2) / self.n_rows)) or 1.0
        self.weights, self.noise = weights / size, size**-2
        self.tolerance = ROUGH if self.noise > _QUIET**2 else FAIR
        self.rounding = (_ERROR * self.tolerance) ** 2
        self.least_variance = max(self.rounding, self.noise * knows_noise)
        self._solutions: dict[Node, Solution] = {}

    def solution(self, one: Candidate) -> Solution:
        if one.tree not in self._solutions:
            assert isinstance(one.tree, System)
            self._solutions[one.tree] = Solution(
                one.tree, self.tolerance, _MOST_STEPS[self.tolerance]
            )
        return self._solutions[one.tree]

    def grams(self, one: Candidate, table: Floats) -> Floats:
        curves, slopes = self.solution(one).linearised(self.X, table)
        rows = np.concatenate([slopes, (self.y - curves)[:, None]], axis=1) * self.weights[:, None]
        return np.asarray(rows @ rows.mT)

    def misses(self, one: Candidate) -> Floats:
        """Each view's sum of squares."""
        residuals = (self.y - self.solution(one).values(self.X, one.values)) * self.weights
        return np.asarray(np.sum(residuals**2, axis=1))

    def curves(self, one: Candidate) -> list[Floats]:
        lines = self.solution(one).values(self.X, one.values)
        return [line[:length] for line, length in zip(lines, self.lengths, strict=True)]

    def is_defined(self, one: Candidate, table: Floats, picks: Array) -> Array:
        return np.ones(len(picks), bool)  # or its evidence would show it
