"""Takes out of a fitted model what does nothing, for a reader. Its curves stay the same.

A*X + (B + C*X)         becomes   A*X + B
abs(abs(X - A))/abs(B)            A*abs(X - B)
log(exp(X*X - A - 1))             square(X) + A
"""

from collections import Counter
from collections.abc import Sequence
from itertools import count

import numpy as np

from manyview.core.errors import UserError
from manyview.core.views import Floats, View
from manyview.model.algebra import (
    ONE,
    Part,
    factors_of,
    is_call,
    operands,
    product,
    terms_of,
    total,
)
from manyview.model.evaluate import evaluate
from manyview.model.model import Model
from manyview.model.natural import has_same_curves, in_natural_form, varies
from manyview.model.operators import OPERATORS
from manyview.model.tree import Call, Node, Number, Symbol, call, role, symbols, walk

_NEVER_NEGATIVE = ("abs", "square", "exp", "sqrt")
_INVERSES = {("log", "exp"), ("exp", "log"), ("square", "sqrt")}


def simplified(model: Model, views: Sequence[View]) -> Model:
    while True:
        try:
            with np.errstate(all="ignore"):
                shorter = _Simplifier(model).result()
        except UserError:  # a value overflowed
            break
        if shorter.size >= model.size or not has_same_curves(shorter, model, views):
            break
        model = shorter
    return in_natural_form(model, views, OPERATORS, model.size)


def _uses(node: Node) -> Counter[str]:
    return Counter(part.name for part in walk(node) if isinstance(part, Symbol))


class _Simplifier:
    def __init__(self, model: Model) -> None:
        self.model, self.uses = model, _uses(model.tree)
        by_view = [model.values(view) for view in model.parameters]
        self.values: dict[str, Floats] = {
            name: np.array([one[name] for one in by_view]) for name in by_view[0]
        }
        self.numbers = count(model.size + 1)  # beyond those of the model's constants

    def result(self) -> Model:
        tree = self._visit(self.model.tree)
        shared = {name: one[0] for name, one in self.values.items() if role(name) == "constant"}
        own = {name: list(one) for name, one in self.values.items() if name not in shared}
        return Model.lettered(tree, shared, own, list(self.model.parameters))

    def _visit(self, node: Node) -> Node:
        if not isinstance(node, Call):
            return node
        if not varies(node) and (value := self._as_one_value(node)):
            return value
        node = call(node.operator, *map(self._visit, node.operands))
        if is_call(node, "add", "sub"):
            return self._with_like_terms_joined(node)
        if is_call(node, "mul", "div"):
            return self._with_like_factors_joined(node)
        return _without_idle_functions(node)

    def _as_one_value(self, node: Node) -> Symbol | None:
        """Only in the place of a value that occurs nowhere else, so the count never rises."""
        inside = _uses(node)
        kind = "parameter" if any(role(name) == "parameter" for name in inside) else "constant"
        if not any(role(name) == kind and n == self.uses[name] for name, n in inside.items()):
            return None
        if isinstance(node, Symbol):
            return node
        name = f"{'K' if kind == 'constant' else 'new'}{next(self.numbers)}"
        self.values[name] = np.asarray(evaluate(node, self.values))
        self.uses[name] = 1
        return Symbol(name)

    def _with_like_terms_joined(self, node: Node) -> Node:
        alike: dict[Node, list[Part]] = {}  # coefficients, by what they multiply
        for sign, term in terms_of(node):
            fixed, varying = _split(factors_of(term)[1])
            alike.setdefault(product(varying), []).append((sign, product(fixed)))
        terms: list[Part] = []
        for varying_part, coefficients in alike.items():
            if len(coefficients) > 1 and (value := self._as_one_value(total(coefficients))):
                coefficients = [(1, value)]
            for (sign, coefficient), n in Counter(coefficients).items():
                factors = call("mul", call("mul", Number(float(n)), coefficient), varying_part)
                terms.append((sign, product(factors_of(factors)[1])))
        return total(terms)

    def _with_like_factors_joined(self, node: Node) -> Node:
        sign, factors = factors_of(node)
        fixed, varying = _split(factors)
        if len(fixed) > 1 and (value := self._as_one_value(product(fixed))):
            fixed = [(1, value)]
        powers: Counter[Node] = Counter()
        for power, factor in fixed + varying:
            is_square = is_call(factor, "square")
            powers[operands(factor)[0] if is_square else factor] += power * (1 + is_square)
        joined = [
            (1 if n > 0 else -1, _raised(factor, abs(n))) for factor, n in powers.items() if n
        ]
        return product(joined, sign)


def _split(factors: Sequence[Part]) -> tuple[list[Part], list[Part]]:
    """Those without an input, and those with one."""
    varying = [one for one in factors if varies(one[1])]
    return [one for one in factors if one not in varying], varying


def _raised(base: Node, power: int) -> Node:
    if power <= 2:
        return base if power == 1 else call("square", base)
    return call("pow", base, Number(float(power)))


def _without_idle_functions(node: Call) -> Node:
    inner, *exponent = node.operands
    if not isinstance(inner, Call):
        return inner if exponent == [ONE] else node
    pair, (innermost, *inner_exponent) = (node.operator, inner.operator), operands(inner)
    if pair in _INVERSES:
        return innermost
    if node.operator == "abs" and inner.operator in _NEVER_NEGATIVE:
        return inner
    if pair == ("square", "abs"):
        return call("square", innermost)
    if pair == ("sqrt", "square"):
        return call("abs", innermost)
    if pair == ("pow", "exp"):
        return call("exp", call("mul", *exponent, innermost))
    if pair == ("pow", "pow") and symbols(inner_exponent[0]):  # whole powers hide a sign
        return call("pow", innermost, call("mul", *inner_exponent, *exponent))
    return node
