"""A formula as a law: its values and their exact Jacobian, for many sets of values at once."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from manyview.core.views import Floats
from manyview.errors import UserError, listed
from manyview.expression.algebra import is_call, operands, without_kinks
from manyview.expression.poles import find_poles
from manyview.expression.system import System
from manyview.expression.tree import (
    Applied,
    Call,
    Node,
    Number,
    Symbol,
    applied_in,
    input_column,
    row_of,
    size,
    symbol_order,
    symbols,
    varies,
    walk,
)

MAX_NODES = 512  # that compiled code takes
MOST_NODES = 2000  # of any formula, with its definitions written out
MAX_SYMBOLS = 48
_STURDY_HALVINGS = 24  # of a box. Starts are judged sooner than a fit, and less finely.


def check_size(tree: Node) -> None:
    most = MAX_NODES if isinstance(tree, System) else MOST_NODES
    if size(tree) > most or len(symbol_order(tree)) > MAX_SYMBOLS:
        raise UserError(f"A formula can have at most {most} nodes and {MAX_SYMBOLS} values to fit.")


def is_compilable(tree: Node) -> bool:
    return not applied_in(tree) and size(without_kinks(tree)) < MAX_NODES


def check_compilable(tree: Node, user: str) -> None:
    if lacking := applied_in(tree):
        raise UserError(f"{user} can't use {listed(lacking)}. Only a plain --formula can.")


class _Step(NamedTuple):
    node: Node
    places: list[int]  # of its operands, among the steps
    has_value: bool  # whether a fitted value is below it
    column: int  # of a symbol, among the values or the inputs


class Formula:
    """See `model.law.Law`."""

    precision = float(np.finfo(float).eps)

    def __init__(self, tree: Node) -> None:
        self.tree, self.names = tree, symbol_order(tree)
        self._steps: list[_Step] = []  # operands come first
        self._places: dict[object, int] = {}  # so that a part which recurs is worked out once
        self._record(tree)
        self.row_cost = float(min(size(tree), 2 * len(self._steps)))

    def _record(self, node: Node) -> int:
        places = [self._record(part) for part in operands(node)]
        key = (node.operator, *places) if isinstance(node, Call) else repr(node)
        if key in self._places:
            return self._places[key]
        self._places[key], column = len(self._steps), -1
        if isinstance(node, Symbol):
            is_value = node.name in self.names
            column = self.names.index(node.name) if is_value else input_column(node.name)
        else:
            is_value = any(self._steps[place].has_value for place in places)
        self._steps.append(_Step(node, places, is_value, column))
        return len(self._steps) - 1

    def roughly(self, tolerance: float) -> "Formula":
        return self

    def values(self, X: Floats, table: Floats) -> Floats:
        return np.asarray(self._forward(X, np.moveaxis(table, -1, 0)[..., None])[-1])

    def linearised(self, X: Floats, table: Floats) -> tuple[Floats, Floats]:
        results = self._forward(X, np.moveaxis(table, -1, 0)[..., None])
        shape = np.broadcast_shapes(X.shape[:-1], (*table.shape[:-1], 1))
        return np.asarray(results[-1]), np.moveaxis(self._backward(results, shape), 0, -2)

    def at_rows(self, X: Floats, values: Floats) -> tuple[Floats, Floats]:
        results, shape = self._forward(X, values), values.shape[1:]
        curve = results[-1] if np.shape(results[-1]) == shape else results[-1] + np.zeros(shape)
        return curve, self._backward(results, shape)

    def _forward(self, X: Floats, values: Floats) -> list[Any]:
        """The result of each step."""
        results: list[Any] = []
        for node, places, has_value, column in self._steps:
            if isinstance(node, Call):
                results.append(row_of(node).ufunc(*[results[place] for place in places]))
            elif isinstance(node, Number):
                results.append(np.float64(node.value))
            else:
                results.append(values[column] if has_value else X[..., column])
        return results

    def _backward(self, results: list[Any], shape: tuple[int, ...]) -> Floats:
        """The Jacobian, by reverse accumulation of the chain rule."""
        jacobian = np.zeros((len(self.names), *shape))
        adjoints: dict[int, Any] = {len(results) - 1: 1.0} if self.names else {}
        for place in range(len(results) - 1, -1, -1):
            if (above := adjoints.pop(place, None)) is None:
                continue
            node, places, _, column = self._steps[place]
            if not isinstance(node, Call):
                jacobian[column] = above
                continue
            slopes = row_of(node).slopes(np, results[place], *(results[own] for own in places))
            for operand, slope in zip(places, slopes, strict=True):
                if self._steps[operand].has_value:
                    part = above * slope
                    adjoints[operand] = adjoints[operand] + part if operand in adjoints else part
        # A derivative like that of 0**B is NaN at a point where the value is fine.
        is_finite = np.isfinite(jacobian)
        return jacobian if is_finite.all() else np.where(is_finite, jacobian, 0)

    def poles(self, table: Floats, boxes: Floats, sturdy: bool = False) -> Floats:
        values = dict(zip(self.names, table.T, strict=False))
        return find_poles(self.tree, values, boxes, _STURDY_HALVINGS if sturdy else 40, sturdy)

    @cached_property
    def linear(self) -> Any:
        return self._marked(_linear_values(self.tree))

    @cached_property
    def steep(self) -> Any:
        """The B of B + exp(C*X) follows C over many decades."""
        pairs = [
            operands(one) for one in walk(self.tree) if is_call(one, "add", "sub", "mul", "div")
        ]
        beside = {
            one.name
            for pair in pairs
            for one, other in (pair, pair[::-1])
            if isinstance(one, Symbol) and is_call(other, "exp", "pow") and varies(other)
        }
        return self._marked(beside) & ~self.linear

    def _marked(self, names: set[str]) -> Any:
        return np.array([name in names for name in self.names], bool)


def _linear_values(node: Node) -> set[str]:
    if not isinstance(node, Call):
        return set(symbol_order(node))
    first, last = node.operands[0], node.operands[-1]
    inside = [*map(_linear_values, node.operands)]
    in_first, in_last = inside[0], inside[-1]
    if isinstance(node, Applied):
        pairs = [*enumerate(node.operands)]
        bent = {
            name for place, part in pairs if place not in node.row.linear for name in symbols(part)
        }
        return {name for place in node.row.linear for name in inside[place]} - bent
    if node.operator in ("add", "sub", "neg"):
        return (in_first | in_last) - ({*symbols(first)} - in_first) - ({*symbols(last)} - in_last)
    in_first, in_last = in_first - {*symbols(last)}, in_last - {*symbols(first)}
    if node.operator != "mul":
        return in_first if node.operator == "div" else set()
    # One factor must stay as it is. An amplitude matters most, unless the other has several.
    if len(in_first) > 1 or len(in_last) > 1:
        return in_first if len(in_first) > 1 else in_last
    return in_first if not in_last or (in_first and not varies(first)) else in_last
