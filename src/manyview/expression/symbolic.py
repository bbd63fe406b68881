"""Tree to SymPy."""

import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import sympy

from manyview.expression.system import System
from manyview.expression.tree import Node, Number, Symbol, row_of

_SIGNS: dict[str, Callable[..., Any]] = {
    **{name: getattr(operator, name) for name in ("add", "sub", "mul", "pow", "neg")},
    "div": operator.truediv,
}
# SymPy raises integers to powers exactly, so 99**99**99 would never finish.
_LARGEST_EXACT = 9


def to_sympy(tree: Node, names: Mapping[str, str] | None = None) -> Any:
    if isinstance(tree, Number):
        exact = tree.value == int(tree.value) and abs(tree.value) <= _LARGEST_EXACT
        return sympy.Integer(int(tree.value)) if exact else sympy.Float(tree.value)
    if isinstance(tree, Symbol):
        return sympy.Symbol((names or {}).get(tree.name, tree.name), real=True)
    operands = [to_sympy(operand, names) for operand in tree.operands]
    if tree.operator == "pow" and all(operand.is_Number for operand in operands):
        operands[0] = sympy.Float(operands[0])
    row = row_of(tree)
    if row.sign:
        return _SIGNS[row.name](*operands)
    return row.sympy(sympy, *operands) if row.sympy else getattr(sympy, row.name)(*operands)


def to_equations(system: System, outputs: Sequence[str], names: Mapping[str, str]) -> list[Any]:
    """Its states are functions of the time."""
    time = to_sympy(system.time, names)
    functions = {name: sympy.Function(name) for name in system.states}
    states = {sympy.Symbol(name, real=True): one(time) for name, one in functions.items()}
    subjects: dict[str, Callable[[str], Any]] = {
        "rate": lambda name: functions[name](time).diff(time),
        "first": lambda name: functions[name](to_sympy(Number(system.origin))),
        "output": lambda name: sympy.Symbol(name, real=True),
        "scale": lambda name: sympy.Symbol(f"f({name})", real=True),
    }
    return [
        sympy.Eq(subjects[kind](name), to_sympy(tree, names).subs(states), evaluate=False)
        for kind, name, tree in system.equations(outputs, names.__getitem__)
    ]
