"""Sums and products as flat lists, and back."""

from collections.abc import Sequence
from functools import reduce

from manyview.expression.tree import Call, Node, Number, call

ONE = Number(1.0)

# A term with its sign, or a factor with its power: 1 or -1.
Part = tuple[int, Node]


def is_call(node: Node, *operators: str) -> bool:
    return isinstance(node, Call) and node.operator in operators


def operands(node: Node) -> tuple[Node, ...]:
    return node.operands if isinstance(node, Call) else ()


def terms_of(node: Node, sign: int = 1) -> list[Part]:
    """No term has a minus sign of its own."""
    if is_call(node, "add", "sub"):
        first, last = operands(node)
        return terms_of(first, sign) + terms_of(last, -sign if is_call(node, "sub") else sign)
    own_sign, factors = factors_of(node)
    if own_sign > 0:
        return [(sign, product(factors))]
    return terms_of(product(factors), -sign)


def factors_of(node: Node) -> tuple[int, list[Part]]:
    """The sign, and the factors other than 1."""
    if is_call(node, "neg"):
        sign, factors = factors_of(operands(node)[0])
        return -sign, factors
    if not is_call(node, "mul", "div"):
        return 1, [] if node == ONE else [(1, node)]
    (sign, first), (other_sign, last) = map(factors_of, operands(node))
    turn = -1 if is_call(node, "div") else 1
    return sign * other_sign, first + [(turn * power, factor) for power, factor in last]


def product(factors: Sequence[Part], sign: int = 1) -> Node:
    upper = [factor for power, factor in factors if power > 0] or [ONE]
    lower = [factor for power, factor in factors if power < 0]
    if sign < 0:
        upper[0] = call("neg", upper[0])
    return _joined("div", [_joined("mul", upper), *([_joined("mul", lower)] if lower else [])])


def total(terms: Sequence[Part]) -> Node:
    """It starts with a minus sign only if every term has one."""
    added = [term for sign, term in terms if sign > 0]
    taken = [term for sign, term in terms if sign < 0]
    first = _joined("add", added) if added else negative(taken.pop(0))
    return _joined("sub", [first, *taken])


def negative(node: Node) -> Node:
    if is_call(node, "add", "sub"):
        return total(terms_of(node, -1))
    sign, factors = factors_of(node)
    return product(factors, -sign)


def _joined(operator: str, nodes: Sequence[Node]) -> Node:
    return reduce(lambda left, right: call(operator, left, right), nodes)


def without_kinks(node: Node) -> Node:
    """The same values, but for rounding, without min, max and sign."""
    if not isinstance(node, Call):
        return node
    parts = [*map(without_kinks, node.operands)]
    if node.operator == "sign":
        return call("tanh", call("mul", Number(1e150), parts[0]))
    if node.operator in ("min", "max"):
        both = call(
            "add" if node.operator == "max" else "sub",
            call("add", *parts),
            call("abs", call("sub", *parts)),
        )
        return call("div", both, Number(2.0))
    return node.of(parts)
