"""Exponentials of an input that lies far from 0, such as a year.

The a of a*exp(r*year) is the value in the year 0, which float64 may be unable to hold. So the law
is fitted as a*exp(r*(year - 2008)), and stays so if a can't be moved back.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from manyview.core.views import View, boxes_of
from manyview.expression.algebra import factors_of, is_call, operands, terms_of
from manyview.expression.evaluate import evaluate
from manyview.expression.system import System
from manyview.expression.tree import (
    Node,
    Number,
    Symbol,
    call,
    input_column,
    replace_part,
    role,
    substitute,
    symbols,
    walk,
)
from manyview.model.parameter import Scope
from manyview.specifying.specification import Specification

_FAR = 3.0  # times the input's range
_LARGEST = 1e140  # and its inverse; beyond, the squares of slopes overflow


@dataclass(frozen=True)
class _Growth:
    exponential: Node
    amplitude: str
    power: int  # of the exponential, if that of the amplitude is 1
    input: str
    origin: float

    @property
    def shifted(self) -> Node:
        step = call(
            "sub" if self.origin > 0 else "add", Symbol(self.input), Number(abs(self.origin))
        )
        return substitute(self.exponential, {self.input: step})


class Origin:
    """`near` is the same family of curves, about the first row."""

    def __init__(self, spec: Specification, views: Sequence[View]) -> None:
        boxes = boxes_of(views)
        low, high = boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)
        is_far = (np.minimum(np.abs(low), np.abs(high)) > _FAR * (high - low)) & (high > low)
        self.spec, self.near, self.growths = spec, spec, list[_Growth]()
        for exponential, amplitude, power, name in _growths(spec):
            if is_far[input_column(name)] and all(
                amplitude != one.amplitude for one in self.growths
            ):
                self.growths.append(
                    growth := _Growth(
                        exponential, amplitude, power, name, float(low[input_column(name)])
                    )
                )
                tree = replace_part(self.near.tree, exponential, growth.shifted)
                self.near = replace(self.near, tree=tree, values={}).declaring(
                    [replace(spec[amplitude], start=None)]
                )

    def moved_back(self, fitted: Specification) -> Specification:
        """A fit of `near`, in the user's own form if that can hold its values."""
        values = dict(fitted.values)
        known = {f".{name}": one for name, one in (values | fitted.fixed).items()}
        for one in self.growths:
            with np.errstate(all="ignore"):
                there, here = (
                    evaluate(one.exponential, known | {one.input: x}) for x in (one.origin, 0.0)
                )
                values[one.amplitude] = values[one.amplitude] * (here / there) ** one.power
            if not np.all(
                (np.abs(values[one.amplitude]) > 1 / _LARGEST)
                & (np.abs(values[one.amplitude]) < _LARGEST)
            ):
                return fitted
        return replace(self.spec, values=values)


def _growths(spec: Specification) -> Iterator[tuple[Node, str, int, str]]:
    """Exponentials of a straight line, with a factor that can make up for a shift."""
    nodes = [] if isinstance(spec.tree, System) else [*walk(spec.tree)]
    for product in (node for node in nodes if is_call(node, "mul", "div")):
        factors = factors_of(product)[1]
        for power, factor in factors:
            if not (name := _exponential_in(factor)) or nodes.count(factor) > 1:
                continue
            is_shared = not {f".{one}" for one in spec.parameters} & {*symbols(factor)}
            for own_power, other in factors:
                if (
                    isinstance(other, Symbol)
                    and other.name.startswith(".")
                    and nodes.count(other) == 1
                ):
                    value = spec[other.name[1:]]
                    follows = value.scope in (Scope.OWN, Scope.RANDOM) or (
                        value.scope is Scope.SHARED and is_shared
                    )
                    if follows and not value.priors and {*np.abs(value.bounds)} <= {0, np.inf}:
                        yield factor, value.name, power * own_power, name
                        break


def _inputs_of(node: Node) -> list[str]:
    return [name for name in symbols(node) if role(name) == "input"]


def _exponential_in(node: Node) -> str | None:
    inputs = _inputs_of(node)
    if len(inputs) != 1 or not is_call(node, "exp", "pow"):
        return None
    *base, exponent = operands(node)
    for _, term in terms_of(exponent):
        varying = [one for one in factors_of(term)[1] if _inputs_of(one[1])]
        if varying and varying != [(1, Symbol(inputs[0]))]:
            return None
    return None if any(map(_inputs_of, base)) else inputs[0]
