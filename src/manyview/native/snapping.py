"""Turns fitted values into plain numbers, where that shortens the description.

Only a pure number, such as an exponent, can be recognised in noisy data: any other value would
be a round number in some units and not in others.
"""

from collections.abc import Iterator

import numpy as np

from manyview.core.views import Floats
from manyview.model.algebra import (
    ONE,
    factors_of,
    is_call,
    negative,
    operands,
    product,
    terms_of,
    total,
)
from manyview.model.dimensions import dimensions_of
from manyview.model.model import Model
from manyview.model.selection import Found
from manyview.model.tree import Call, Node, Number, call, substitute, walk
from manyview.native.problem import EXACT_LOSS
from manyview.native.refitting import Refitter

_NEAR = 0.1  # relative distance from a whole or half number that is worth a try
_LARGEST_HALF = 3
_EXACTLY = 1e-7
_LARGEST, _LARGEST_IN_NOISE = 1000, 12


def snapped(found: Found, refitter: Refitter, base_powers: Floats | None) -> Found:
    """`base_powers` are the declared units, which a law must then keep to."""
    operators = set(refitter.problem.settings.operators)
    while True:
        for model in _with_one_literal(found, len(refitter.problem.inputs), base_powers, operators):
            other = refitter.refit(model)
            if other and refitter.merit(other) < refitter.merit(found):
                found = other
                break
        else:
            return found


def _with_one_literal(
    found: Found, n_inputs: int, base_powers: Floats | None, operators: set[str]
) -> Iterator[Model]:
    model, is_exact = found.model, found.loss < EXACT_LOSS
    first, powers = next(iter(model.parameters)), dimensions_of(model, n_inputs).powers
    shared = model.values(first) if len(model.parameters) == 1 else model.constants
    for name, value in shared.items():
        unit = powers[name] if base_powers is None else powers[name] @ base_powers
        is_pure = np.allclose(unit, 0, atol=1e-6)
        number = round(value, 2) if is_exact else round(2 * value) / 2
        number = round(value) if not is_exact and abs(value) > _LARGEST_HALF else number
        near = abs(value - number) <= (_EXACTLY if is_exact else _NEAR) * abs(number) != 0
        if (
            not near
            or abs(number) > (_LARGEST if is_exact else _LARGEST_IN_NOISE)
            or not (is_pure or (is_exact and base_powers is None))
        ):
            continue
        literal = Number(float(number)) if number > 0 else call("neg", Number(float(-number)))
        tree = simplified(substitute(model.tree, {name: literal}), operators)
        used = {node.operator for node in walk(tree) if isinstance(node, Call)}
        if used <= operators | ({"neg"} if "sub" in operators else set()):
            by_name = {
                one: [values[one] for values in model.parameters.values()]
                for one in model.parameter_names
            }
            yield Model.lettered(tree, model.constants, by_name, list(model.parameters))


def simplified(node: Node, operators: set[str]) -> Node:
    """Without factors and powers of 1, or signs that a sum or a quotient can take."""
    if not isinstance(node, Call):
        return node
    node = call(node.operator, *(simplified(part, operators) for part in node.operands))
    if is_call(node, "add", "sub"):
        return total(terms_of(node))
    if is_call(node, "mul", "div"):
        sign, factors = factors_of(node)
        return product(factors, sign)
    base, power = node.operands[0], node.operands[-1]
    if node.operator != "pow":
        return node
    if is_call(power, "neg") and isinstance(operands(power)[0], Number) and "div" in operators:
        return call("div", ONE, simplified(call("pow", base, negative(power)), operators))
    named = {2.0: "square", 0.5: "sqrt"}.get(power.value, "") if isinstance(power, Number) else ""
    return base if power == ONE else call(named, base) if named in operators else node
