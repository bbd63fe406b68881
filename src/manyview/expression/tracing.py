"""The formula that a Python function computes, found by calling it with symbols for numbers."""

from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any

from manyview.expression.operators import TABLE
from manyview.expression.special import SPECIAL
from manyview.expression.tree import Applied, Node, Number, call

_OPERATORS = {row.numpy.rpartition(".")[2] or name: name for name, row in TABLE.items()} | {
    "absolute": "abs",
    "fabs": "abs",
    "true_divide": "div",
    "float_power": "pow",
}


def _applied(name: str, *operands: Any) -> "_Traced":
    """TypeError for what no formula can hold, such as an array of numbers."""
    if not all(isinstance(operand, _Traced | Real) for operand in operands):
        raise TypeError(name)
    nodes = tuple(
        part.node if isinstance(part, _Traced) else Number(float(part)) for part in operands
    )
    if row := SPECIAL.get(name):
        return _Traced(Applied(row.name, nodes, row))
    return _Traced(call(_OPERATORS[name], *nodes))


def _forward(name: str) -> Callable[..., "_Traced"]:
    return lambda *operands: _applied(name, *operands)


def _reflected(name: str) -> Callable[..., "_Traced"]:
    return lambda right, left: _applied(name, left, right)


def _refused(*_: Any, **__: Any) -> Any:
    """A branch or an array would hide from the formula what depends on the numbers."""
    raise TypeError


class _Traced:
    """Stands in for an array, and records the arithmetic that is done with it."""

    def __init__(self, node: Node) -> None:
        self.node = node

    def __array_ufunc__(self, ufunc: Any, method: str, *operands: Any, **options: Any) -> Any:
        if method != "__call__" or options:
            return NotImplemented
        return _applied(ufunc.__name__, *operands)

    __add__, __radd__ = _forward("add"), _reflected("add")
    __sub__, __rsub__ = _forward("subtract"), _reflected("subtract")
    __mul__, __rmul__ = _forward("multiply"), _reflected("multiply")
    __truediv__, __rtruediv__ = _forward("divide"), _reflected("divide")
    __pow__, __rpow__ = _forward("power"), _reflected("power")
    __neg__, __abs__ = _forward("negative"), _forward("absolute")
    __bool__ = __eq__ = __ne__ = __array__ = __array_function__ = _refused


def traced(function: Callable[..., Any], arguments: Sequence[Node]) -> Node | None:
    """None if it does more than arithmetic and the functions that formulas have."""
    try:
        result = function(*map(_Traced, arguments))
    except Exception:  # whatever a user's code makes of a symbol
        return None
    return result.node if isinstance(result, _Traced) else None
