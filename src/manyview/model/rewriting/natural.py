"""Rewrites a law as a scientist would write it, with the same curves.

A/(B + square(X - C))     becomes   A/(1 + square((X - B)/C))
exp(square(B - X)*C)*A              A*exp(-square((X - B)/C))
A/(B + X**C)                        A/(1 + (X/B)**C)
A/exp(X/B)                          A*exp(-B*X)
"""

from collections.abc import Collection, Sequence

import numpy as np

from manyview.core.views import Floats, View
from manyview.expression.algebra import (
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
from manyview.expression.evaluate import evaluate
from manyview.expression.tree import Call, Node, Number, Symbol, call, role, size, varies
from manyview.model.model import Model
from manyview.model.rewriting.rewriter import (
    BESIDE_ONE,
    BESIDE_OTHERS,
    OUTSIDE,
    Rewriter,
    rewritten,
)

_EVEN = ("square", "abs", "cos", "cosh")
_ODD = ("sin", "tanh", "arctan", "arcsin", "sinh", "erf")
_POWERS = ("square", "sqrt", "pow")
_WITH_RATES = ("exp", "sin", "cos")


def in_natural_form(
    model: Model, views: Sequence[View], operators: Collection[str], max_size: int
) -> Model:
    rules = (
        merge_literals,
        lift_exponentials,
        start_sums_with_one,
        expand_powers,
        give_terms_amplitudes,
        move_scales_inside,
        turn_values,
        make_values_positive,
        cancel_signs,
        make_values_positive,
        put_in_order,
    )
    return rewritten(model, rules, views, operators, max_size)


def in_reading_order(model: Model, views: Sequence[View], operators: Collection[str]) -> Model:
    """Only what needs no further node: X - A*X with a negative A becomes X + A*X."""
    return rewritten(model, (show_signs_in_sums, put_in_order), views, operators, model.size)


def _is_input(node: Node) -> bool:
    return isinstance(node, Symbol) and role(node.name) == "input"


def show_signs_in_sums(law: Rewriter, node: Node, place: str) -> Node:
    if not is_call(node, "add", "sub"):
        return node
    terms = terms_of(node)
    for index in sorted(range(len(terms)), key=lambda at: terms[at][0]):
        sign, term = terms[index]
        if sign < 0 or sum(one > 0 for one, _ in terms) > 1:  # a sum can't start with a minus
            terms[index] = sign * _take_sign(law, term), term
    return total(terms)


def merge_literals(law: Rewriter, node: Node, place: str) -> Node:
    """X - 500 - A becomes X - A."""
    if not is_call(node, "add", "sub") or not (found := law.free_value(terms_of(node))):
        return node
    sign, name, others = found
    for other_sign, term in others:
        if isinstance(term, Number):
            law.values[name] = law.values[name] + sign * other_sign * term.value
    return total([*(one for one in others if not isinstance(one[1], Number)), (sign, Symbol(name))])


def lift_exponentials(law: Rewriter, node: Node, place: str) -> Node:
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


def start_sums_with_one(law: Rewriter, node: Node, place: str) -> Node:
    """A/(B + f(X)) becomes A/(1 + f(X)/B), so that A is a height."""
    sign, factors = factors_of(node)
    if not (found := law.free_value(factors)):
        return node
    way, height, others = found
    for index, (power, factor) in enumerate(others):
        is_raised = is_call(factor, "sqrt", "pow")
        base, *rest = operands(factor) if is_raised else [factor]
        terms = terms_of(base)
        if (power > 0 and not is_raised) or len(terms) != 2 or any(map(varies, rest)):
            continue
        if not (offset := law.free_value(terms)):
            continue
        offset_sign, name, [(term_sign, term)] = offset
        parts = factors_of(term)[1]
        curved = [part for _, part in parts if is_call(part, "exp", *_POWERS) and varies(part)]
        takes = all(law.can_take(height, part) for part in [Symbol(name), *rest])
        if not curved or not takes or law.free_value(parts):
            continue
        degree = evaluate(rest[0], law.values) if rest else 0.5 if is_raised else 1
        divisor = law.values[name] = offset_sign * law.values[name]
        law.values[height] = law.values[height] * divisor ** (way * power * degree)
        base = total([(1, ONE), (term_sign, product([*parts, (-1, Symbol(name))]))])
        others[index] = (
            power,
            call("pow" if rest else "sqrt", base, *rest) if is_raised else base,
        )
        return product([(way, Symbol(height)), *others], sign)
    return node


def expand_powers(law: Rewriter, node: Node, place: str) -> Node:
    """X*(A + B*X) becomes A*X + B*square(X), as a sum of powers is usually written."""
    sign, factors = factors_of(node)
    sums = [factor for way, factor in factors if way > 0 and is_call(factor, "add", "sub")]
    powers = [part for part in factors if _power_of_input(part[1])]
    others = [part for part in factors if part not in powers and part[1] not in sums]
    if place != OUTSIDE or len(sums) != 1 or not powers or any(varies(part) for _, part in others):
        return node
    terms = []
    for own_sign, term in terms_of(sums[0]):
        if not (merged := _with_merged_powers([*factors_of(term)[1], *powers])):
            return node
        terms.append((own_sign, merged))
    return product([*others, (1, total(terms))], sign)


def _power_of_input(node: Node) -> tuple[Node, float] | None:
    """The input and its exponent, if that is a plain number."""
    if _is_input(node):
        return node, 1.0
    if not is_call(node, *_POWERS) or not _is_input(base := operands(node)[0]):
        return None
    assert isinstance(node, Call)
    if node.operator != "pow":
        return base, 2.0 if node.operator == "square" else 0.5
    return (base, power.value) if isinstance(power := node.operands[1], Number) else None


def _with_merged_powers(factors: Sequence[Part]) -> Node | None:
    """Their product, with each input once. None if an input enters in any other way."""
    exponents: dict[Node, float] = {}
    for way, factor in factors:
        if found := _power_of_input(factor):
            exponents[found[0]] = exponents.get(found[0], 0) + way * found[1]
        elif varies(factor):
            return None
    parts = [part for part in factors if not varies(part[1])]
    for base, exponent in exponents.items():
        named = {1.0: base, 2.0: call("square", base), 0.5: call("sqrt", base)}
        if exponent:
            power = named.get(abs(exponent)) or call("pow", base, Number(abs(exponent)))
            parts.append((1 if exponent > 0 else -1, power))
    return product(parts)


def give_terms_amplitudes(law: Rewriter, node: Node, place: str) -> Node:
    """A*(B + f(X)) becomes B + A*f(X)."""
    sign, factors = factors_of(node)
    if place != OUTSIDE or len(factors) != 2 or not (found := law.free_value(factors)):
        return node
    way, amplitude, [(power, factor)] = found
    terms = terms_of(factor, sign)
    owners = [law.free_value(factors_of(term)[1]) for _, term in terms]
    can_take = all(law.can_take(one[1], Symbol(amplitude)) for one in owners if one)
    if power < 0 or len(terms) < 2 or owners.count(None) != 1 or not can_take:
        return node
    for own_way, name, _ in filter(None, owners):
        law.values[name] = law.values[name] * law.values[amplitude] ** (way * own_way)
    return total(
        [
            (
                own_sign,
                term if owner else product([(way, Symbol(amplitude)), *factors_of(term)[1]]),
            )
            for (own_sign, term), owner in zip(terms, owners, strict=True)
        ]
    )


def move_scales_inside(law: Rewriter, node: Node, place: str) -> Node:
    """A*square(u) becomes square(u/A), and 1 + A*exp(B*X) becomes 1 + exp(B*(X - A))."""
    sign, factors = factors_of(node)
    found = law.free_value(factors)
    if place in (OUTSIDE, BESIDE_OTHERS) or len(factors) != 2 or not found:
        return node
    way, name, [(power, factor)] = found
    own_sign = law.common_sign(name)
    if not own_sign or not varies(factor) or not isinstance(factor, Call):
        return node
    coefficient, base = np.abs(law.values[name]) ** way, factor.operands[0]
    if factor.operator == "exp" and place == BESIDE_ONE and power > 0:
        inside = _with_location(law, name, np.log(coefficient), base)
        return product([(1, call("exp", inside))], sign * own_sign) if inside else node
    rest = factor.operands[1:]
    if factor.operator not in _POWERS or any(map(varies, rest)):
        return node
    if not all(law.can_take(name, part) for part in rest):
        return node
    degree = {"square": 2.0, "sqrt": 0.5}.get(factor.operator) or evaluate(rest[0], law.values)
    law.values[name] = coefficient ** (-1 / (power * degree))
    base_sign, parts = factors_of(base)
    scaled = product([(power * way, part) for way, part in [*parts, (-1, Symbol(name))]], base_sign)
    return product([(1, call(factor.operator, scaled, *rest))], sign * own_sign)


def _with_location(law: Rewriter, name: str, offset: Floats, exponent: Node) -> Node | None:
    """exponent + offset, if the exponent is a multiple of an input."""
    sign, factors = factors_of(exponent)
    inputs = [part for part in factors if varies(part[1])]
    if len(inputs) != 1 or inputs[0][0] < 0 or not _is_input(inputs[0][1]):
        return None
    others = [part for part in factors if part not in inputs]
    if not law.can_take(name, product(others)):
        return None
    law.values[name] = -offset / evaluate(product(others, sign), law.values)
    return product([*others, (1, call("sub", inputs[0][1], Symbol(name)))], sign)


def turn_values(law: Rewriter, node: Node, place: str) -> Node:
    """Amplitudes, rates and frequencies multiply, and the scale of an input divides it."""
    sign, factors = factors_of(node)
    if len(factors) < 2 or not (found := law.free_value(factors)):
        return node
    way, name, others = found
    is_upstairs = any(power > 0 for power, _ in others)
    is_rate = place in _WITH_RATES and all(_is_input(part) for _, part in others)
    is_linear = all(_is_input(part) or is_call(part, "add", "sub") for _, part in others)
    if is_rate or not is_upstairs or place == OUTSIDE:
        wanted = 1
    elif place != BESIDE_OTHERS and is_linear and len(others) == 1:
        wanted = -1
    else:
        return node
    law.values[name] = law.values[name] ** (way * wanted)
    return product([(wanted, Symbol(name)), *others], sign)


def make_values_positive(law: Rewriter, node: Node, place: str) -> Node:
    """exp(A*X) with A < 0 becomes exp(-A*X)."""
    is_sum = is_call(node, "add", "sub")
    if is_sum:
        terms = [(sign * _take_sign(law, term), term) for sign, term in terms_of(node)]
        may_turn = place == "exp" or any(sign > 0 for sign, _ in terms)
        return total(terms) if may_turn else _restored(law, node)
    if is_call(node, "pow"):
        return _with_positive_power(law, node)
    if not is_call(node, "mul", "div", "neg") or place in (
        OUTSIDE,
        BESIDE_OTHERS,
        BESIDE_ONE,
    ):
        return node
    sign, factors = factors_of(node)
    if place in _EVEN and (found := law.free_value(factors)):
        law.values[found[1]] = np.abs(law.values[found[1]])
    return product(factors, sign * _take_sign(law, node))


def _take_sign(law: Rewriter, term: Node) -> int:
    found = law.free_value(factors_of(term)[1])
    if not found or law.common_sign(found[1]) >= 0:
        return 1
    law.values[found[1]] = -law.values[found[1]]
    return -1


def _restored(law: Rewriter, node: Node) -> Node:
    """A sum whose terms are all negative keeps its signs in its values."""
    for _, term in terms_of(node):
        if found := law.free_value(factors_of(term)[1]):
            name = found[1]
            before = [law.model.values_by_symbol(view)[name] for view in law.model.parameters]
            law.values[name] = np.copysign(law.values[name], before)
    return node


def _with_positive_power(law: Rewriter, node: Node) -> Node:
    """(X/A)**B with B < 0 becomes (A/X)**B."""
    base, power = operands(node)
    if not is_call(base, "div") or not isinstance(power, Symbol) or _take_sign(law, power) > 0:
        return node
    return call("pow", call("div", *reversed(operands(base))), power)


def cancel_signs(law: Rewriter, node: Node, place: str) -> Node:
    """Even functions drop a sign, and -A*(B - X) becomes A*(X - B)."""
    if is_call(node, "add", "sub") and place in _EVEN:
        terms = terms_of(node)
        return total(terms_of(node, next((s for s, term in terms if varies(term)), 1)))
    sign, factors = factors_of(node)
    if len(factors) < 2 and sign > 0:
        return node
    found = law.free_value(factors) if place in (OUTSIDE, BESIDE_OTHERS) else None
    owes = -1 if found and law.common_sign(found[1]) < 0 else 1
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
        law.values[found[1]], sign = -law.values[found[1]], 1
    return product(factors, 1 if place in _EVEN else sign)


def put_in_order(law: Rewriter, node: Node, place: str) -> Node:
    """Numbers, then values, then what varies; but a phase comes last."""

    def rank(part: Part) -> tuple[bool, bool, int, str]:
        name = part[1].name if isinstance(part[1], Symbol) and _is_input(part[1]) else ""
        return not isinstance(part[1], Number), varies(part[1]), size(part[1]), name

    if is_call(node, "add", "sub"):
        return total(sorted(terms_of(node), key=rank, reverse=place in ("sin", "cos")))
    sign, factors = factors_of(node)
    return product(sorted(factors, key=rank), sign)
