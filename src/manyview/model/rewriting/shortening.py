"""Takes out of a fitted model what does nothing, for a reader. Its curves stay the same.

A*X + (B + C*X)         becomes   A*X + B
B*(A + C + X - C) - C             B*(A + X) - C
abs(abs(X - A))/abs(B)            A*abs(X - B)
log(exp(X*X - A - 1))             square(X) + A
sqrt(X**A)*X                      X**A

No rule adds a node or a fitted value. A *fixed* part of a law is one without an input.
"""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from fractions import Fraction

import numpy as np

from manyview.core.views import View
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
from manyview.expression.operators import OPERATORS, TABLE
from manyview.expression.tree import Call, Node, Number, Symbol, call, role, size, symbols, varies
from manyview.model.model import Model
from manyview.model.rewriting.natural import in_natural_form
from manyview.model.rewriting.rewriter import Rewriter, rewritten, uses_in

_ZERO, _HALF, _TWO = Number(0.0), Number(0.5), Number(2.0)
_EULER = call("exp", ONE)  # the base of an exponential, when it is taken as a power
_LARGEST_WHOLE = 100  # of the literals that are added up and multiplied exactly

_NEVER_NEGATIVE = ("abs", "square", "exp", "sqrt")
_INVERSES = {("log", "exp"), ("exp", "log"), ("square", "sqrt")}

# A term, as a literal and what that multiplies.
Multiple = tuple[Fraction, Node]


def simplified(model: Model, views: Sequence[View]) -> Model:
    """Shortened, and then written as a scientist would write it.

    That spelling may show more to take out, so both are repeated while the law gets smaller.
    """
    shown = _shortened_in_natural_form(model, views)
    while (again := _shortened_in_natural_form(shown, views)).size < shown.size:
        shown = again
    return shown


def _shortened_in_natural_form(model: Model, views: Sequence[View]) -> Model:
    """The rules take turns until they find nothing new, as each may clear the way for another."""
    rules = (
        drop_idle_functions,
        join_like_factors,
        join_like_terms,
        fold_fixed_parts,
        join_nested_powers,
        join_powers_of_one_base,
        absorb_scales_into_sums,
        move_scales_outside,
        split_logarithms,
    )
    seen: set[Node] = set()
    while model.tree not in seen:
        seen.add(model.tree)
        model = rewritten(model, rules, views, TABLE, model.size)
    return in_natural_form(model, views, OPERATORS, model.size)


def with_named_powers(model: Model, operators: Collection[str]) -> Model:
    """X**2 becomes square(X), and X**-1 becomes 1/X, if those operators are allowed."""
    return Rewriter(model, operators).apply(name_powers)


def name_powers(law: Rewriter, node: Node, place: str) -> Node:
    if not is_call(node, "pow"):
        return node
    base, power = operands(node)
    if is_call(power, "neg") and isinstance(operands(power)[0], Number) and "div" in law.operators:
        return call("div", ONE, name_powers(law, call("pow", base, negative(power)), place))
    named = {2.0: "square", 0.5: "sqrt"}.get(power.value, "") if isinstance(power, Number) else ""
    return base if power == ONE else call(named, base) if named in law.operators else node


def drop_idle_functions(law: Rewriter, node: Node, place: str) -> Node:
    """log(exp(u)) and u**1 become u, and abs(exp(u)) becomes exp(u)."""
    if is_call(node, "pow"):
        base, exponent = operands(node)
        if base == ONE or exponent == _ZERO:
            return ONE
        return _power(base, exponent)
    if not isinstance(node, Call):
        return node
    inner = node.operands[0]
    if node.operator == "abs" and _is_never_negative(law, inner):
        return inner
    if not isinstance(inner, Call):
        return node
    pair, innermost = (node.operator, inner.operator), inner.operands[0]
    if pair in _INVERSES:
        return innermost
    if pair == ("square", "abs"):
        return call("square", innermost)
    if pair == ("sqrt", "square"):
        return call("abs", innermost)
    return node


def _is_never_negative(law: Rewriter, node: Node) -> bool:
    """In any view, and at any input where it is defined."""
    if isinstance(node, Number):
        return node.value >= 0
    if isinstance(node, Symbol):
        return node.name in law.values and law.common_sign(node.name) > 0
    if node.operator == "pow":
        base, exponent = node.operands
        return bool(symbols(exponent)) or _is_never_negative(law, base)  # only whole powers can be
    if node.operator in ("add", "mul", "div"):
        return all(_is_never_negative(law, operand) for operand in node.operands)
    return node.operator in _NEVER_NEGATIVE


def join_like_factors(law: Rewriter, node: Node, place: str) -> Node:
    """A*X*X*B becomes A*square(X), and A*X/A becomes X wherever else A occurs."""
    if not is_call(node, "mul", "div", "neg"):
        return node
    literal, factors = _literal_and_factors(node)
    sign, factors = _multiplied_up(factors)
    fixed, varying = _split(factors)
    coefficient = _with_values_joined(law, factors_of(_times(abs(literal), fixed))[1], product)
    literal_sign = Fraction(-sign if literal < 0 else sign)
    return _shorter(_times(literal_sign, coefficient + varying), node) if literal else _ZERO


def _multiplied_up(factors: Sequence[Part]) -> tuple[int, list[Part]]:
    """A sign, and each base once, with the sum of its whole powers. Those that cancel are gone."""
    sign = 1
    bases: dict[Node, Node] = {}  # as they were first spelled
    powers: Counter[Node] = Counter()
    for way, factor in factors:
        base, exponent = _as_power(factor)
        power = _whole_number(exponent)
        if power is None or base == _EULER:
            base, power = factor, 1
        if _sorted(negative(base)) in bases:  # B - X after X - B
            base = negative(base)
            sign *= -1 if power % 2 else 1
        key = _sorted(base)
        bases.setdefault(key, base)
        powers[key] += way * power
    remaining = [(bases[key], power) for key, power in powers.items() if power]
    return sign, [(1 if power > 0 else -1, _raised(base, abs(power))) for base, power in remaining]


def _raised(base: Node, power: int) -> Node:
    if power <= 2:
        return base if power == 1 else call("square", base)
    return call("pow", base, Number(float(power)))


def join_like_terms(law: Rewriter, node: Node, place: str) -> Node:
    """A*X + B*X becomes A*X, and C + X - C becomes X wherever else C occurs."""
    if not is_call(node, "add", "sub"):
        return node
    alike: dict[Node, list[Part]] = {}  # by what their coefficients multiply
    for sign, term in _added_up(terms_of(node)):
        _, varying = _split(factors_of(term)[1])
        alike.setdefault(_sorted(product(varying)), []).append((sign, term))
    terms = [term for group in alike.values() for term in _with_one_coefficient(law, group)]
    return _shorter(_sum(terms), node)


def _added_up(terms: Sequence[Part]) -> list[Part]:
    """Each term once, with the sum of its literals: 3*A - A is 2*A. Those that cancel are gone."""
    spellings: dict[Node, list[Part]] = {}
    literals: dict[Node, Fraction] = {}
    for sign, term in terms:
        literal, factors = _literal_and_factors(term)
        key = _sorted(product(factors))
        spellings.setdefault(key, factors)
        literals[key] = literals.get(key, Fraction(0)) + sign * literal
    remaining = [_times(literal, spellings[key]) for key, literal in literals.items() if literal]
    return [part for term in remaining for part in terms_of(term)]


def _with_one_coefficient(law: Rewriter, terms: list[Part]) -> list[Part]:
    """Terms that differ only in their fixed factors become one, if that is shorter."""
    if len(terms) == 1:
        return terms
    coefficients: list[Part] = []
    for sign, term in terms:
        fixed, varying = _split(factors_of(term)[1])
        coefficients += terms_of(product(fixed), sign)
    coefficients = _with_values_joined(law, _added_up(coefficients), total)
    if not coefficients or not varying:
        return coefficients
    joined = terms_of(product([(1, total(coefficients)), *varying]))
    return joined if size(total(joined)) < size(total(terms)) else terms


def fold_fixed_parts(law: Rewriter, node: Node, place: str) -> Node:
    """sqrt(A) becomes A, if A occurs nowhere else, and exp(0) becomes 1."""
    return _folded(law, node)


def join_nested_powers(law: Rewriter, node: Node, place: str) -> Node:
    """sqrt(X**A) becomes X**A, exp(u)**A becomes exp(A*u), and square(square(X)) becomes X**4."""
    if not is_call(node, "pow", "square", "sqrt"):
        return node
    inner, outer_exponent = _as_power(node)
    base, inner_exponent = _as_power(inner)
    if inner_exponent == ONE:
        return node
    is_whole_inside = _whole_number(inner_exponent) is not None
    is_whole_outside = _whole_number(outer_exponent) is not None
    if is_whole_inside and not is_whole_outside and not _is_never_negative(law, base):
        return node  # the inner power hides a sign
    exponent = join_like_factors(law, call("mul", inner_exponent, outer_exponent), place)
    exponent = absorb_scales_into_sums(law, _folded(law, exponent), place)
    return _shorter(_power(base, exponent), node)


def join_powers_of_one_base(law: Rewriter, node: Node, place: str) -> Node:
    """X*X**A becomes X**A, X/sqrt(X) becomes sqrt(X), and exp(u)/exp(v) becomes exp(u - v)."""
    if not is_call(node, "mul", "div"):
        return node
    sign, factors = factors_of(node)
    alike: dict[Node, list[Part]] = {}  # by their base
    for way, factor in factors:
        base, _ = _as_power(factor)
        alike.setdefault(_sorted(base), []).append((way, factor))
    joined = [factor for group in alike.values() for factor in _with_one_exponent(law, group)]
    return product(joined, sign) if len(joined) < len(factors) else node


def _with_one_exponent(law: Rewriter, factors: list[Part]) -> list[Part]:
    """Powers of one base become one power, unless that is longer."""
    if len(factors) == 1:
        return factors
    terms: list[Part] = []
    for way, factor in factors:
        base, exponent = _as_power(factor)
        terms += terms_of(exponent, way)
    exponent = _folded(law, join_like_terms(law, total(terms), "pow"))
    sign, parts = factors_of(exponent)
    joined = [(sign, _power(base, product(parts)))]  # a negative power goes into the divisor
    return joined if size(product(joined)) <= size(product(factors)) else factors


def move_scales_outside(law: Rewriter, node: Node, place: str) -> Node:
    """abs(A*X) becomes A*abs(X), where A can meet other coefficients. So do squares and roots.

    A scale that occurs elsewhere moves only if there is a free value outside to take it up.
    """
    if not varies(node):
        return node
    sign, factors = factors_of(node)
    parts = [(way * power, part) for way, factor in factors for power, part in _apart(factor)]
    if len(parts) == len(factors):
        return node
    fixed, varying = _split(parts)
    value = _as_one_value(law, product(fixed))
    return _shorter(product([(1, value), *varying], sign), node) if value else node


def _apart(node: Node) -> list[Part]:
    """abs(A*X) as the factors abs(A) and abs(X), and likewise a square or a root."""
    if not isinstance(node, Call) or node.operator not in ("abs", "square", "sqrt"):
        return [(1, node)]
    sign, factors = factors_of(node.operands[0])
    fixed, varying = _split(factors)
    if not fixed or not varying:
        return [(1, node)]
    scale = call(node.operator, product(fixed))
    if all(power < 0 for power, _ in varying):  # abs(A/X) gives a divisor, and not abs(1/X)
        divisor = product([(1, factor) for _, factor in varying], sign)
        return [(1, scale), (-1, call(node.operator, divisor))]
    return [(1, scale), (1, call(node.operator, product(varying, sign)))]


def split_logarithms(law: Rewriter, node: Node, place: str) -> Node:
    """log(A*exp(u)) becomes A + u."""
    if not is_call(node, "log"):
        return node
    sign, factors = factors_of(operands(node)[0])
    exponents = [(way, operands(factor)[0]) for way, factor in factors if is_call(factor, "exp")]
    others = [(way, factor) for way, factor in factors if not is_call(factor, "exp")]
    if not exponents:
        return node
    logarithm = _folded(law, call("log", product(others, sign)))
    return _shorter(total([(1, logarithm), *exponents]), node)


def absorb_scales_into_sums(law: Rewriter, node: Node, place: str) -> Node:
    """A*(B + C*X) becomes B + C*X, if each term has a free value to take up the factor."""
    sign, factors = factors_of(node)
    fixed, varying = _split(factors)
    for index, (way, factor) in enumerate(varying):
        if not fixed or not is_call(factor, "add", "sub"):
            continue
        scale = product([(way * power, part) for power, part in fixed])
        terms = [(own_sign, _scaled(law, term, scale)) for own_sign, term in terms_of(factor)]
        scaled_terms = [(own_sign, term) for own_sign, term in terms if term]
        if len(scaled_terms) == len(terms):
            varying[index] = way, total(scaled_terms)
            return _shorter(product(varying, sign), node)
    return node


def _scaled(law: Rewriter, term: Node, scale: Node) -> Node | None:
    """The term times the scale in as many nodes as the term, if its free value allows that."""
    if not (found := law.free_value(factors_of(term)[1])):
        return None
    way, name, others = found
    if not law.can_take(name, scale):
        return None
    value = _new_value(law, product([(1, Symbol(name)), (way, scale)]), role(name))
    return product([(way, value), *others]) if value else None


def _with_values_joined(
    law: Rewriter, fixed: list[Part], join: Callable[[Sequence[Part]], Node]
) -> list[Part]:
    """Fixed terms or factors as one value. Failing that, those that all views share as one."""
    shared = [part for part in fixed if _kind_of(part[1]) == "constant"]
    for chosen in (fixed, shared):
        if len(chosen) > 1 and (value := _as_one_value(law, join(chosen))):
            return [(1, value), *(part for part in fixed if part not in chosen)]
    return fixed


def _folded(law: Rewriter, node: Node) -> Node:
    """A fixed part as one value or one short literal, if it can be that. Otherwise as it is."""
    if varies(node):
        return node
    if symbols(node):
        return _as_one_value(law, node) or node
    value = float(evaluate(node, {}))
    if _whole_number(Number(2 * value)) is None:  # whole numbers and halves are exact and short
        return node
    return _shorter(negative(Number(-value)) if value < 0 else Number(abs(value)), node)


def _as_one_value(law: Rewriter, node: Node) -> Symbol | None:
    """Only in the place of a value that occurs nowhere else, so the count never rises."""
    kind = _kind_of(node)
    if not any(role(name) == kind and n == law.uses[name] for name, n in uses_in(node).items()):
        return None
    return node if isinstance(node, Symbol) else _new_value(law, node, kind)


def _kind_of(fixed: Node) -> str:
    """The role of a value that stands for this part."""
    has_parameter = any(role(name) == "parameter" for name in symbols(fixed))
    return "parameter" if has_parameter else "constant"


def _new_value(law: Rewriter, fixed: Node, kind: str) -> Symbol | None:
    """A parameter or constant that holds this part's value, unless that isn't finite."""
    value = evaluate(fixed, law.values)
    if not np.isfinite(value).all():
        return None
    prefix = "K" if kind == "constant" else "new"
    name = f"{prefix}{law.model.size + len(law.values)}"
    law.values[name] = value
    law.uses[name] = 1
    return Symbol(name)


def _split(factors: Sequence[Part]) -> tuple[list[Part], list[Part]]:
    """The fixed ones, and those with an input."""
    varying = [factor for factor in factors if varies(factor[1])]
    return [factor for factor in factors if factor not in varying], varying


def _literal_and_factors(node: Node) -> tuple[Fraction, list[Part]]:
    """The product of its signs and whole numbers, and its other factors."""
    sign, factors = factors_of(node)
    literal = Fraction(sign)
    others: list[Part] = []
    for way, factor in factors:
        whole = _whole_number(factor)
        if whole is None or (whole == 0 and way < 0):
            others.append((way, factor))
        else:
            literal *= Fraction(whole) ** way
    return literal, others


def _times(literal: Fraction, factors: Sequence[Part]) -> Node:
    """The reverse of `_literal_and_factors`."""
    numbers = [(1, abs(literal.numerator)), (-1, literal.denominator)]
    literals = [(way, Number(float(number))) for way, number in numbers if number != 1]
    return product([*literals, *factors], -1 if literal < 0 else 1)


def _whole_number(node: Node) -> int | None:
    """Its value, if it is a small whole literal."""
    if isinstance(node, Number) and abs(node.value) <= _LARGEST_WHOLE and node.value % 1 == 0:
        return int(node.value)
    return None


def _as_power(node: Node) -> tuple[Node, Node]:
    """Its base and its exponent."""
    match node:
        case Call("pow", (base, exponent)):
            return base, exponent
        case Call("square", (base,)):
            return base, _TWO
        case Call("sqrt", (base,)):
            return base, _HALF
        case Call("exp", (exponent,)):
            return _EULER, exponent
    return node, ONE


def _power(base: Node, exponent: Node) -> Node:
    """The reverse of `_as_power`."""
    if base == _EULER:
        return call("exp", exponent)
    if exponent == _TWO:
        return call("square", base)
    if exponent == _HALF:
        return call("sqrt", base)
    return base if exponent == ONE else call("pow", base, exponent)


def _sum(terms: Sequence[Part]) -> Node:
    return total(terms) if terms else _ZERO


def _sorted(node: Node) -> Node:
    """One spelling for all orders of its terms and factors, so that A + X is found in X + A."""
    if is_call(node, "add", "sub"):
        terms = [(sign, _sorted(term)) for sign, term in terms_of(node)]
        return total(sorted(terms, key=repr))
    if is_call(node, "mul", "div", "neg"):
        sign, factors = factors_of(node)
        factors = [(way, _sorted(factor)) for way, factor in factors]
        return product(sorted(factors, key=repr), sign)
    return node.of(map(_sorted, node.operands)) if isinstance(node, Call) else node


def _shorter(new: Node, old: Node) -> Node:
    """The new spelling, unless it has more nodes."""
    return new if size(new) <= size(old) else old
