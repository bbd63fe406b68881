"""Counts a model's parameters as the 2025 paper's authors count Operon's.

Operon gives every leaf a fitted number of its own, so it may spell a straight line with ten. The
authors read the fitted formula into SymPy, and count the numbers that are left. SymPy does only
what it does unasked, and never multiplies out a product of sums:

A*X + B*X + C          has 2, as like terms add up
A*(B*X + C)            has 2, as a number is multiplied into a sum
A*exp(B*X + C)         has 2, as a number leaves an exponential, a power or an absolute value
A*X*(B*X + C)          has 3, although two would do

We give SymPy stand-ins for the fitted values, so the count depends on the formula alone. Engines'
environments lack SymPy, so it is imported only when a count is asked for.
"""

import operator
import random
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from manyview.expression.system import System
from manyview.expression.tree import Node, Number, Symbol, role
from manyview.model.model import Model

_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": operator.truediv,
    "neg": operator.neg,
}
# Near 1, so that high powers of them stay in range.
_STAND_IN_RANGE = (0.8, 1.2)

# SymPy's numbers have no bounds, and it may work without end on a power of a huge one.
_LARGEST_NUMBER = 1e100
_LARGEST_EXACT_POWER = 100
# Its work also grows steeply with the formula. Operon's have under 50 nodes at a size cap of 30.
_LARGEST_SIZE = 200


def n_merged_params(model: Model) -> int:
    """How many parameters each view has once like terms are merged: at most `model.n_params`.

    Shared constants and literals don't count. Nothing is merged in a rate law, or in a formula
    that is too large for SymPy, divides by zero or overflows.
    """
    if isinstance(model.tree, System) or model.size > _LARGEST_SIZE:
        return model.n_params
    n_numbers = _n_numbers_of_a_view(model.tree)
    return model.n_params if n_numbers is None else min(n_numbers, model.n_params)


@lru_cache(maxsize=10_000)
def _n_numbers_of_a_view(tree: Node) -> int | None:
    """A number of the merged formula is a parameter if another view's formula doesn't have it."""
    try:
        own_numbers = _sizes_of_numbers(_merged(tree, "one view"))
        other_numbers = _sizes_of_numbers(_merged(tree, "another view"))
    except (ArithmeticError, RecursionError):
        return None
    return len(own_numbers - other_numbers)


def _sizes_of_numbers(formula: Any) -> set[Any]:
    import sympy

    return {abs(number) for number in formula.atoms(sympy.Float)}


def _merged(node: Node, view: str) -> Any:
    """The node in SymPy, with this view's stand-ins for its fitted values."""
    import sympy

    if isinstance(node, Number):
        formula = sympy.Rational(node.value)
    elif isinstance(node, Symbol):
        formula = _leaf(node.name, view)
    else:
        formula = _applied(node.operator, [_merged(operand, view) for operand in node.operands])
    if formula.has(sympy.zoo, sympy.nan):
        raise ZeroDivisionError
    if not all(map(_is_in_range, formula.atoms(sympy.Number))):
        raise OverflowError
    return formula


def _is_in_range(number: Any) -> bool:
    return number.is_zero or 1 / _LARGEST_NUMBER < abs(float(number)) < _LARGEST_NUMBER


def _leaf(name: str, view: str) -> Any:
    import sympy

    if role(name) == "parameter":
        return _stand_in(f"{name} of {view}")
    if role(name) == "constant":
        return _stand_in(name)
    return sympy.Symbol(name)  # not declared real, as the authors' inputs aren't


def _stand_in(key: str) -> Any:
    """A positive number that is unrelated to any other, and always the same for this key."""
    import sympy

    return sympy.Float(random.Random(key).uniform(*_STAND_IN_RANGE))


def _applied(name: str, operands: list[Any]) -> Any:
    """The operator's result, with whatever SymPy merges in it."""
    import sympy

    if name in _ARITHMETIC:
        return _ARITHMETIC[name](*operands)
    if all(operand.is_number for operand in operands):
        return _stand_in(f"{name} of {operands}")  # its true value might be complex or huge
    match name:
        case "square":
            return operands[0] ** 2
        case "sqrt":
            return _power(operands[0], sympy.S.Half)
        case "pow":
            return _power(*operands)
        case "abs":
            return _absolute(operands[0])
        case "exp":
            return sympy.exp(operands[0])
        case "log":
            # Unevaluated, or SymPy would multiply out its operand in search of a complex angle.
            return sympy.log(operands[0], evaluate=False)
    return sympy.Function(f"plain_{name}")(*operands)


def _power(base: Any, exponent: Any) -> Any:
    """The sign of the base's coefficient is dropped, since it is an accident of the stand-ins."""
    import sympy

    coefficient, rest = base.as_coeff_Mul()
    if coefficient.is_Float:
        base = abs(coefficient) * rest
    if exponent.is_Rational and max(abs(exponent.p), exponent.q) > _LARGEST_EXACT_POWER:
        exponent = sympy.Float(exponent)
    return base**exponent


def _absolute(operand: Any) -> Any:
    """A coefficient moves out, and bars around what can't be negative go.

    SymPy's own `Abs` also drops the bars of A*abs(X) + B if the values happen to be positive, and
    can take minutes to split its operand into a real and an imaginary part.
    """
    import sympy

    bars = sympy.Function("plain_abs", nonnegative=True)
    coefficient, rest = operand.as_coeff_Mul()
    result = abs(coefficient)
    for factor in sympy.Mul.make_args(rest):
        base, exponent = factor.as_base_exp()
        if base.is_number or base.func == bars:
            result *= factor
        elif exponent.is_Integer:
            result *= bars(base) ** exponent
        else:
            result *= bars(factor)
    return result
