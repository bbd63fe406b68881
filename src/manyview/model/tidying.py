"""Writes an expression as people would, at the same size and with the same values."""

from collections import Counter
from collections.abc import Collection, Iterator
from functools import reduce

from manyview.model.model import Model
from manyview.model.operators import OPERATORS
from manyview.model.tree import (
    Call,
    Node,
    Number,
    Symbol,
    call,
    role,
    size,
    symbols,
    walk,
)

_SUM, _PRODUCT = ("add", "sub"), ("mul", "div")


def tidied(model: Model, operators: Collection[str]) -> Model:
    """In reading order, and with no minus sign in a value that a sum could show."""
    by_view = [model.values(view) for view in model.parameters]
    columns = {name: [values[name] for values in by_view] for name in by_view[0]}
    tree = model.tree
    if "add" in operators and "sub" in operators:
        negative = [name for name, column in columns.items() if max(column) < 0]
        tree, negated = with_plus_signs(tree, negative)
        columns |= {name: [-value for value in columns[name]] for name in negated}
    return Model.lettered(
        in_reading_order(tree, operators),
        {name: columns[name][0] for name in model.constant_names},
        {name: columns[name] for name in model.parameter_names},
        list(model.parameters),
    )


def in_reading_order(tree: Node, operators: Collection[str] = OPERATORS) -> Node:
    """A - (B - X) becomes A + X - B, and exp(X)/B*A becomes A*exp(X)/B."""
    if not isinstance(tree, Call):
        return tree
    family = _SUM if tree.operator in _SUM else _PRODUCT
    if tree.operator not in family or family[0] not in operators:
        return call(tree.operator, *(in_reading_order(part, operators) for part in tree.operands))
    terms = [(sign, in_reading_order(term, operators)) for sign, term in _terms(tree, family, 1)]
    terms.sort(key=lambda pair: _rank(pair[1]))
    upper = [term for sign, term in terms if sign > 0]
    lower = [term for sign, term in terms if sign < 0]
    if family == _PRODUCT and lower:
        lower = [_joined("mul", lower)]
    return _joined(family[1], [_joined(family[0], upper), *lower])


def with_plus_signs(tree: Node, negative: Collection[str]) -> tuple[Node, set[str]]:
    """X - A*X with a negative A becomes X + A*X. Also returns the symbols to negate."""
    uses = Counter(node.name for node in walk(tree) if isinstance(node, Symbol))
    free, negated = {name for name in negative if uses[name] == 1}, set()

    def visit(node: Node) -> Node:
        if not isinstance(node, Call):
            return node
        if node.operator not in _SUM:
            return call(node.operator, *map(visit, node.operands))
        signs, terms = map(list, zip(*_terms(node, _SUM, 1), strict=True))
        for index in sorted(range(len(terms)), key=signs.__getitem__):
            factors = [part for _, part in _terms(terms[index], _PRODUCT, 1)]
            names = [
                part.name for part in factors if isinstance(part, Symbol) and part.name in free
            ]
            if names and (signs[index] < 0 or signs.count(1) > 1):  # a sum can't start with a minus
                signs[index] *= -1
                negated.add(names[0])
        added = [visit(term) for sign, term in zip(signs, terms, strict=True) if sign > 0]
        taken = [visit(term) for sign, term in zip(signs, terms, strict=True) if sign < 0]
        return _joined("sub", [_joined("add", added), *taken])

    return visit(tree), negated


def _terms(node: Node, family: tuple[str, str], sign: int) -> Iterator[tuple[int, Node]]:
    if isinstance(node, Call) and node.operator in family:
        yield from _terms(node.operands[0], family, sign)
        yield from _terms(node.operands[1], family, -sign if node.operator == family[1] else sign)
    else:
        yield sign, node


def _rank(term: Node) -> tuple[bool, bool, int]:
    """Numbers, then coefficients, then terms with an input, short before long."""
    has_input = any(role(name) == "input" for name in symbols(term))
    return not isinstance(term, Number), has_input, size(term)


def _joined(operator: str, terms: list[Node]) -> Node:
    return reduce(lambda left, right: call(operator, left, right), terms)
