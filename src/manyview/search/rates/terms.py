"""The terms that a rate may be a sum of, each with the nats that it costs under the prior."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations, combinations_with_replacement, permutations, product

import numpy as np

from manyview.core.views import Floats
from manyview.expression.tree import Node, state_names
from manyview.model.parser import parse

_HIGHEST_DEGREE, _HIGHEST_ALONE = 3, 5
_HALVES = (0.01, 0.04, 0.12, 0.35, 1.0, 3.0)  # of a state's largest value
_NEGATIVE, _CLEAR_OF_ZERO = -0.05, 0.01  # likewise
_ANGLES = 0.3, 200.0  # the least range and the largest size of a state that may be in radians
_A_FACTOR = 1.5  # nats for a further state in a term


@dataclass(frozen=True)
class Term:
    """Its own values are A and B. One form stands in the list once for each guess at them."""

    form: str
    nats: float
    guess: Mapping[str, float] = field(default_factory=dict)
    reach: Mapping[str, float] = field(default_factory=dict)  # how far a guess may be off

    @property
    def is_product(self) -> bool:
        return bool(re.fullmatch(r"[XY\d*]+", self.form))

    @cached_property
    def tree(self) -> Node:
        return parse(self.form)


def _guessed(form: str, nats: float, guesses: Sequence[float] | Floats) -> Iterator[Term]:
    return (Term(form, nats, {"A": float(one)}, {"A": abs(one)}) for one in guesses)


def terms_for(lowest: Floats, highest: Floats) -> list[Term]:
    """For states with these ranges."""
    states = state_names(len(lowest))
    ranges = dict(zip(states, zip(lowest.tolist(), highest.tolist(), strict=True), strict=True))
    choice = math.log(len(states))
    angles = [
        name
        for name, (low, high) in ranges.items()
        if high - low > _ANGLES[0] and max(high, -low) < _ANGLES[1]
    ]
    terms = [*_products(states), *_waves(angles, states, choice)]
    for name, (low, high) in ranges.items():
        if high > low:
            terms += _of_one(name, low, high, [one for one in states if one != name], choice)
    return terms


def terms_with_inputs(inputs: Mapping[str, Floats], n_states: int) -> list[Term]:
    """An input adds to a rate, or scales a state's part in it. It may do so through a curve.

    An input that is only on or off, or has one level, can't show a curve.
    """
    states, terms = state_names(n_states), list[Term]()
    for name, values in inputs.items():
        choice, levels = math.log(len(inputs)), np.unique(values[values != 0])
        factors = [
            ("", choice),
            *((f"{y}*", choice + math.log(n_states) + _A_FACTOR) for y in states),
        ]
        terms += (Term(f"{factor}{name}", nats + 1.2) for factor, nats in factors)
        for factor, nats in factors if len(levels) > 1 else ():
            terms.append(Term(f"{factor}{name}**2", nats + 3.5))
            if levels.min() > 0:
                terms.append(Term(f"{factor}sqrt({name})", nats + 5.0))
                halves = levels.max() * np.array(_HALVES[1:])
                terms += _guessed(f"{factor}{name}/(A + {name})", nats + 4.5, halves)
    pairs = [*combinations(inputs, 2)]
    return terms + [Term(f"{a}*{b}", 2.4 + math.log(len(pairs)) + _A_FACTOR) for a, b in pairs]


def is_positive(low: float, high: float) -> bool:
    """But for noise."""
    return low > _NEGATIVE * high > -math.inf and high > 0


def _products(states: Sequence[str]) -> Iterator[Term]:
    yield Term("1", 2.0)
    for degree in range(1, _HIGHEST_ALONE + 1):
        mixes = [
            one
            for one in combinations_with_replacement(states, degree)
            if degree <= _HIGHEST_DEGREE or len({*one}) == 1
        ]
        for mix in mixes:
            powers = {name: mix.count(name) for name in mix}
            form = "*".join(name if n == 1 else f"{name}**{n}" for name, n in powers.items())
            yield Term(form, 1.2 * degree + math.log(len(mixes)) + 1.5 * (degree > _HIGHEST_DEGREE))


def _of_one(y: str, low: float, high: float, others: Sequence[str], nats: float) -> Iterator[Term]:
    size, span = max(high, -low), high - low
    factors = [("", nats), *((f"{one}*", 2 * nats + _A_FACTOR) for one in others)]
    halves = size * np.array(_HALVES)
    for factor, cost in factors:
        yield from _guessed(f"{factor}{y}**2/(A + {y}**2)", cost + 5.0, halves[1:-1] ** 2)
        yield from _guessed(f"{factor}{y}/(A + {y}**2)", cost + 6.0, halves[1:-1] ** 2)
        yield from _guessed(
            f"{factor or '1*'}1/(A + {y}**2)".replace("*1/", "/"), cost + 6.0, halves[1:-1] ** 2
        )
    slopes = np.array([-6, -2.5, -1, 1, 2.5, 6]) / span
    yield from _guessed(f"exp(A*{y})", nats + 5.5, slopes[np.abs(slopes) * size < 50])
    for steepness, share in product((3, 10), (0.1, 0.35, 0.6, 0.85)):
        guess = {"A": steepness / span, "B": low + share * span}
        reach = {"A": guess["A"], "B": span / 4}
        yield Term(f"1/(1 + exp(A*(B - {y})))", nats + 6.5, guess, reach)
        yield Term(f"1/(1 + exp(A*({y} - B)))", nats + 6.5, guess, reach)
    if not is_positive(low, high):
        yield Term(f"{y}*abs({y})", nats + 5.0)
        return
    for factor, cost in factors:
        yield from _guessed(f"{factor}{y}/(A + {y})", cost + 3.5, halves)
        yield from _guessed(
            f"{factor or '1*'}1/(A + {y})".replace("*1/", "/"), cost + 6.0, halves[1:]
        )
    for beyond in span * np.array([0.03, 0.2, 1.0]):
        yield Term(f"1/(A - {y})", nats + 6.5, {"A": high + beyond}, {"A": beyond})
    for half, power in product(halves[2:-1].tolist(), (3.0, 6.0)):
        guess = {"A": half, "B": power}
        yield Term(f"{y}**B/(A**B + {y}**B)", nats + 6.0, guess, {"A": half / 2, "B": power / 2})
    yield Term(f"{y}*log({y})", nats + 4.5)
    yield Term(f"sqrt({y})", nats + 5.0)
    yield from (Term(f"{y}**A", nats + 5.0, {"A": one}, {"A": 0.5}) for one in (0.6, 1.5, 2.5))
    if low > _CLEAR_OF_ZERO * high:
        yield Term(f"log({y})", nats + 6.0)
        yield from (Term(f"{factor[:-1] or 1}/{y}", cost + 5.5) for factor, cost in factors)


def _waves(angles: Sequence[str], states: Sequence[str], nats: float) -> Iterator[Term]:
    waves = [f"{name}({one})" for one in angles for name in ("sin", "cos")]
    yield from (Term(one, nats + 4.0 + one.startswith("cos")) for one in waves)
    yield from (Term("*".join(pair), 2 * nats + 6.0) for pair in combinations(waves, 2))
    yield from (Term(f"sin({a} - {b})", nats + 6.0) for a, b in combinations(angles, 2))
    for one, angle in permutations(states, 2):
        if angle in angles:
            yield from (Term(f"{one}*{name}({angle})", 2 * nats + 7.0) for name in ("sin", "cos"))
