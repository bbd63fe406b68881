"""Rewrites a law as a scientist would write it, with the same curves.

    A/(B + square(X - C))     becomes   A/(1 + square((X - B)/C))
    exp(square(B - X)*C)*A              A*exp(-square((X - B)/C))
    A/(B + X**C)                        A/(1 + (X/B)**C)
    A/exp(X/B)                          A*exp(-B*X)

The rules change *free* values, which are those that occur only once. A parameter can take up any
change, and a constant only one that is the same in all views.
"""

from collections import Counter
from collections.abc import Callable, Collection, Sequence

import numpy as np

from manyview.core.errors import UserError
from manyview.core.views import Floats, View
from manyview.model.algebra import (
    ONE,
    Part,
    factors_of,
    is_call,
    negative,
    operands,
    product,
    terms_of,
    total,
)
from manyview.model.evaluate import evaluate
from manyview.model.model import Model
from manyview.model.tree import Call, Node, Number, Symbol, call, role, size, symbols, walk

_EVEN = ("square", "abs", "cos", "cosh")
_ODD = ("sin", "tanh", "arctan", "arcsin", "sinh", "erf")
_POWERS = ("square", "sqrt", "pow")
_WITH_RATES = ("exp", "sin", "cos")
_SAME_CURVE = 1e-9

# Where a node stands: the function that it is under, or one of these.
_OUTSIDE, _BESIDE_ONE, _BESIDE_OTHERS = "outside", "beside one", "beside others"


def in_natural_form(
    model: Model, views: Sequence[View], operators: Collection[str], max_size: int
) -> Model:
    """A step is left out if it needs another operator, or more nodes than the cap allows."""
    original = model
    for step in _Rewriter.STEPS:
        try:
            with np.errstate(all="ignore"):
                other = _Rewriter(model).apply(step)
        except UserError:  # a value overflowed
            continue
        used = {node.operator for node in walk(other.tree) if isinstance(node, Call)}
        is_allowed = other.size <= max_size and used <= set(operators)
        if other != model and is_allowed and has_same_curves(other, original, views):
            model = other
    return model


def has_same_curves(model: Model, original: Model, views: Sequence[View]) -> bool:
    new, old = (evaluate(one.tree, one.stacked_values(views)) for one in (model, original))
    return bool(np.all(np.abs(new - old) <= _SAME_CURVE * np.abs(old).max()))


def varies(node: Node) -> bool:
    return any(role(name) == "input" for name in symbols(node))


def _is_input(node: Node) -> bool:
    return isinstance(node, Symbol) and role(node.name) == "input"


class _Rewriter:
    def __init__(self, model: Model) -> None:
        self.model = model
        by_view = [model.values(view) for view in model.parameters]
        names = model.parameter_names + model.constant_names
        self.values = {name: np.array([one[name] for one in by_view]) for name in names}
        uses = Counter(node.name for node in walk(model.tree) if isinstance(node, Symbol))
        self.free = {name for name in names if uses[name] == 1}

    def apply(self, rule: Callable[["_Rewriter", Node, str], Node]) -> Model:
        def visit(node: Node, place: str) -> Node:
            if is_call(node, "add", "sub"):
                terms = terms_of(node)
                has_one = any(term == ONE for _, term in terms)
                inside = _BESIDE_ONE if has_one else _BESIDE_OTHERS
                inside = place if place == _OUTSIDE and not has_one else inside
                parts = [part for s, term in terms for part in terms_of(visit(term, inside), s)]
                return rule(self, total(parts), place)
            if not isinstance(node, Call):
                return node
            if node.operator not in ("mul", "div", "neg"):
                visited = [visit(part, node.operator) for part in node.operands]
                return rule(self, call(node.operator, *visited), place)
            sign, factors = factors_of(node)
            inside = place if place == _OUTSIDE else _BESIDE_OTHERS
            visited_factors = [
                (power, visit(factor, inside if power > 0 else _BESIDE_OTHERS))
                for power, factor in factors
            ]
            sign_inside, factors = factors_of(product(visited_factors))
            return rule(self, product(factors, sign * sign_inside), place)

        tree = visit(self.model.tree, _OUTSIDE)
        shared = {name: column[0] for name, column in self.values.items() if self._is_shared(name)}
        own = {name: list(column) for name, column in self.values.items() if name not in shared}
        return Model.lettered(tree, shared, own, list(self.model.parameters))

    def _is_shared(self, name: str) -> bool:
        return role(name) == "constant"

    def _free_value(self, parts: Sequence[Part]) -> tuple[int, str, list[Part]] | None:
        """Its sign or power, its name, and the other parts."""
        for index, (way, node) in enumerate(parts):
            if isinstance(node, Symbol) and node.name in self.free:
                return way, node.name, [*parts[:index], *parts[index + 1 :]]
        return None

    def _can_take(self, name: str, node: Node) -> bool:
        """Whether this value can be changed by an amount that depends on the node's values."""
        return not self._is_shared(name) or all(role(one) != "parameter" for one in symbols(node))

    def _common_sign(self, name: str) -> int:
        column = self.values[name]
        return 1 if (column > 0).all() else -1 if (column < 0).all() else 0

    def merge_literals(self, node: Node, place: str) -> Node:
        """X - 500 - A becomes X - A."""
        if not is_call(node, "add", "sub") or not (found := self._free_value(terms_of(node))):
            return node
        sign, name, others = found
        for other_sign, term in others:
            if isinstance(term, Number):
                self.values[name] = self.values[name] + sign * other_sign * term.value
        return total(
            [*(one for one in others if not isinstance(one[1], Number)), (sign, Symbol(name))]
        )

    def lift_exponentials(self, node: Node, place: str) -> Node:
        """A/exp(u) becomes A*exp(-u)."""
        sign, factors = factors_of(node)
        if not is_call(node, "div"):
            return node
        return product(
            [
                (1, call("exp", negative(operands(factor)[0])))
                if power < 0 and is_call(factor, "exp")
                else (power, factor)
                for power, factor in factors
            ],
            sign,
        )

    def start_sums_with_one(self, node: Node, place: str) -> Node:
        """A/(B + f(X)) becomes A/(1 + f(X)/B), so that A is a height."""
        sign, factors = factors_of(node)
        if not (found := self._free_value(factors)):
            return node
        way, height, others = found
        for index, (power, factor) in enumerate(others):
            is_raised = is_call(factor, "sqrt", "pow")
            base, *rest = operands(factor) if is_raised else [factor]
            terms = terms_of(base)
            if (power > 0 and not is_raised) or len(terms) != 2 or any(map(varies, rest)):
                continue
            if not (offset := self._free_value(terms)):
                continue
            offset_sign, name, [(term_sign, term)] = offset
            parts = factors_of(term)[1]
            curved = [part for _, part in parts if is_call(part, "exp", *_POWERS) and varies(part)]
            takes = all(self._can_take(height, part) for part in [Symbol(name), *rest])
            if not curved or not takes or self._free_value(parts):
                continue
            degree = evaluate(rest[0], self.values) if rest else 0.5 if is_raised else 1
            divisor = self.values[name] = offset_sign * self.values[name]
            self.values[height] = self.values[height] * divisor ** (way * power * degree)
            base = total([(1, ONE), (term_sign, product([*parts, (-1, Symbol(name))]))])
            others[index] = (
                power,
                call("pow" if rest else "sqrt", base, *rest) if is_raised else base,
            )
            return product([(way, Symbol(height)), *others], sign)
        return node

    def give_terms_amplitudes(self, node: Node, place: str) -> Node:
        """A*(B + f(X)) becomes B + A*f(X)."""
        sign, factors = factors_of(node)
        if place != _OUTSIDE or len(factors) != 2 or not (found := self._free_value(factors)):
            return node
        way, amplitude, [(power, factor)] = found
        terms = terms_of(factor, sign)
        owners = [self._free_value(factors_of(term)[1]) for _, term in terms]
        can_take = all(self._can_take(one[1], Symbol(amplitude)) for one in owners if one)
        if power < 0 or len(terms) < 2 or owners.count(None) != 1 or not can_take:
            return node
        for own_way, name, _ in filter(None, owners):
            self.values[name] = self.values[name] * self.values[amplitude] ** (way * own_way)
        return total(
            [
                (
                    own_sign,
                    term if owner else product([(way, Symbol(amplitude)), *factors_of(term)[1]]),
                )
                for (own_sign, term), owner in zip(terms, owners, strict=True)
            ]
        )

    def move_scales_inside(self, node: Node, place: str) -> Node:
        """A*square(u) becomes square(u/A), and 1 + A*exp(B*X) becomes 1 + exp(B*(X - A))."""
        sign, factors = factors_of(node)
        found = self._free_value(factors)
        if place in (_OUTSIDE, _BESIDE_OTHERS) or len(factors) != 2 or not found:
            return node
        way, name, [(power, factor)] = found
        own_sign = self._common_sign(name)
        if not own_sign or not varies(factor) or not isinstance(factor, Call):
            return node
        coefficient, base = np.abs(self.values[name]) ** way, factor.operands[0]
        if factor.operator == "exp" and place == _BESIDE_ONE and power > 0:
            inside = self._with_location(name, np.log(coefficient), base)
            return product([(1, call("exp", inside))], sign * own_sign) if inside else node
        rest = factor.operands[1:]
        if factor.operator not in _POWERS or any(map(varies, rest)):
            return node
        if not all(self._can_take(name, part) for part in rest):
            return node
        degree = {"square": 2.0, "sqrt": 0.5}.get(factor.operator) or evaluate(rest[0], self.values)
        self.values[name] = coefficient ** (-1 / (power * degree))
        base_sign, parts = factors_of(base)
        scaled = product(
            [(power * way, part) for way, part in [*parts, (-1, Symbol(name))]], base_sign
        )
        return product([(1, call(factor.operator, scaled, *rest))], sign * own_sign)

    def _with_location(self, name: str, offset: Floats, exponent: Node) -> Node | None:
        """exponent + offset, if the exponent is a multiple of an input."""
        sign, factors = factors_of(exponent)
        inputs = [part for part in factors if varies(part[1])]
        if len(inputs) != 1 or inputs[0][0] < 0 or not _is_input(inputs[0][1]):
            return None
        others = [part for part in factors if part not in inputs]
        if not self._can_take(name, product(others)):
            return None
        self.values[name] = -offset / evaluate(product(others, sign), self.values)
        return product([*others, (1, call("sub", inputs[0][1], Symbol(name)))], sign)

    def turn_values(self, node: Node, place: str) -> Node:
        """Amplitudes, rates and frequencies multiply, and the scale of an input divides it."""
        sign, factors = factors_of(node)
        if len(factors) < 2 or not (found := self._free_value(factors)):
            return node
        way, name, others = found
        is_upstairs = any(power > 0 for power, _ in others)
        is_rate = place in _WITH_RATES and all(_is_input(part) for _, part in others)
        is_linear = all(_is_input(part) or is_call(part, "add", "sub") for _, part in others)
        if is_rate or not is_upstairs or place == _OUTSIDE:
            wanted = 1
        elif place != _BESIDE_OTHERS and is_linear and len(others) == 1:
            wanted = -1
        else:
            return node
        self.values[name] = self.values[name] ** (way * wanted)
        return product([(wanted, Symbol(name)), *others], sign)

    def make_values_positive(self, node: Node, place: str) -> Node:
        """exp(A*X) with A < 0 becomes exp(-A*X)."""
        is_sum = is_call(node, "add", "sub")
        if is_sum:
            terms = [(sign * self._take_sign(term), term) for sign, term in terms_of(node)]
            may_turn = place == "exp" or any(sign > 0 for sign, _ in terms)
            return total(terms) if may_turn else self._restored(node)
        if is_call(node, "pow"):
            return self._with_positive_power(node)
        if not is_call(node, "mul", "div", "neg") or place in (
            _OUTSIDE,
            _BESIDE_OTHERS,
            _BESIDE_ONE,
        ):
            return node
        sign, factors = factors_of(node)
        if place in _EVEN and (found := self._free_value(factors)):
            self.values[found[1]] = np.abs(self.values[found[1]])
        return product(factors, sign * self._take_sign(node))

    def _take_sign(self, term: Node) -> int:
        found = self._free_value(factors_of(term)[1])
        if not found or self._common_sign(found[1]) >= 0:
            return 1
        self.values[found[1]] = -self.values[found[1]]
        return -1

    def _restored(self, node: Node) -> Node:
        """A sum whose terms are all negative keeps its signs in its values."""
        for _, term in terms_of(node):
            if found := self._free_value(factors_of(term)[1]):
                name = found[1]
                before = [self.model.values(view)[name] for view in self.model.parameters]
                self.values[name] = np.copysign(self.values[name], before)
        return node

    def _with_positive_power(self, node: Node) -> Node:
        """(X/A)**B with B < 0 becomes (A/X)**B."""
        base, power = operands(node)
        if not is_call(base, "div") or not isinstance(power, Symbol) or self._take_sign(power) > 0:
            return node
        return call("pow", call("div", *reversed(operands(base))), power)

    def cancel_signs(self, node: Node, place: str) -> Node:
        """Even functions drop a sign, and -A*(B - X) becomes A*(X - B)."""
        if is_call(node, "add", "sub") and place in _EVEN:
            terms = terms_of(node)
            return total(terms_of(node, next((s for s, term in terms if varies(term)), 1)))
        sign, factors = factors_of(node)
        if len(factors) < 2 and sign > 0:
            return node
        found = self._free_value(factors) if place in (_OUTSIDE, _BESIDE_OTHERS) else None
        owes = -1 if found and self._common_sign(found[1]) < 0 else 1
        for index, (power, factor) in enumerate(factors):
            is_difference = is_call(factor, "sub")
            starts_with_value = is_difference and not varies(operands(factor)[0])
            if is_difference and (starts_with_value if place in _EVEN else sign * owes < 0):
                factors[index], sign = (power, negative(factor)), -sign
            elif is_call(factor, *_ODD) and factors_of(operands(factor)[0])[0] < 0:
                assert isinstance(factor, Call)
                factors[index] = power, call(factor.operator, negative(factor.operands[0]))
                sign = -sign
        if found and sign < 0:
            self.values[found[1]], sign = -self.values[found[1]], 1
        return product(factors, 1 if place in _EVEN else sign)

    def put_in_order(self, node: Node, place: str) -> Node:
        """Numbers, then values, then what varies; but a phase comes last."""

        def rank(part: Part) -> tuple[bool, bool, int, str]:
            name = part[1].name if isinstance(part[1], Symbol) and _is_input(part[1]) else ""
            return not isinstance(part[1], Number), varies(part[1]), size(part[1]), name

        if is_call(node, "add", "sub"):
            return total(sorted(terms_of(node), key=rank, reverse=place in ("sin", "cos")))
        sign, factors = factors_of(node)
        return product(sorted(factors, key=rank), sign)

    STEPS = (
        merge_literals,
        lift_exponentials,
        start_sums_with_one,
        give_terms_amplitudes,
        move_scales_inside,
        turn_values,
        make_values_positive,
        cancel_signs,
        make_values_positive,
        put_in_order,
    )
