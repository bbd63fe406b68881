"""A formula's shape: what is left when its spelling and the sizes of its values are forgotten.

A*X/(B + X), X/(A + B*X) and A/(1 + B/X) all have the shape of X times 1/(1 + X).
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from manyview.expression.evaluate import UFUNCS
from manyview.expression.tree import Node, Number, Symbol, role

_POWERS = {"square": 2.0, "sqrt": 0.5}


class Shape(NamedTuple):
    kind: str
    detail: str = ""  # a term's coefficient, or a factor's power
    parts: tuple["Shape", ...] = ()


class _Size(NamedTuple):
    value: float
    is_fitted: bool = False

    def combined(self, operator: str, *others: "_Size") -> "_Size":
        value = float(UFUNCS[operator](self.value, *(one.value for one in others)))
        return _Size(value, self.is_fitted or any(one.is_fitted for one in others))

    def text(self, is_signed: bool) -> str:
        if not self.is_fitted:
            return f"{self.value:.3g}"
        return "-c" if is_signed and self.value < 0 else "c"


class _Factor(NamedTuple):
    kind: str  # an input's name, a function's, or "sum"
    power: _Size
    terms: tuple["_Term", ...] = ()


class _Term(NamedTuple):
    coefficient: _Size
    factors: tuple[_Factor, ...] = ()


_ONE, _MINUS = _Size(1.0), _Size(-1.0)


class Outline:
    """`values` give the signs. Without them, all are taken to be positive."""

    def __init__(self, tree: Node, values: Mapping[str, float] | None = None) -> None:
        with np.errstate(all="ignore"):
            self._term = _normal(tree, values or {})

    def shape(self, is_signed: bool = True, names_inputs: bool = False) -> Shape:
        return _of_term(self._term, is_signed, names_inputs)


def parts_of(shape: Shape) -> Iterator[Shape]:
    yield shape
    for part in shape.parts:
        yield from parts_of(part)


def n_slots(shape: Shape) -> int:
    """How many values it can take, if none is tied to another."""
    return sum(part.detail.endswith("c") for part in parts_of(shape))


def _of_term(term: _Term, is_signed: bool, names_inputs: bool) -> Shape:
    factors = (
        Shape(
            one.kind if one.terms or names_inputs else "X",
            one.power.text(is_signed),
            tuple(_of_term(part, is_signed, names_inputs) for part in one.terms),
        )
        for one in term.factors
    )
    return Shape("term", term.coefficient.text(is_signed), tuple(sorted(factors)))


def _normal(node: Node, values: Mapping[str, float]) -> _Term:
    if isinstance(node, Number):
        return _Term(_Size(node.value))
    if isinstance(node, Symbol):
        if role(node.name) == "input":
            return _Term(_ONE, (_Factor(node.name, _ONE),))
        return _Term(_Size(values.get(node.name, 2 + ord(node.name[-1]) / 100), True))
    parts, operator = [_normal(part, values) for part in node.operands], node.operator
    first, last = parts[0], parts[-1]
    if not first.factors and not last.factors:
        return _Term(first.coefficient.combined(operator, *(one.coefficient for one in parts[1:])))
    if operator in ("add", "sub"):
        return _sum(
            [*_spread(first), *_spread(_times(last, _Term(_MINUS)) if operator == "sub" else last)]
        )
    if operator in ("mul", "div", "neg"):
        other = _Term(_MINUS) if operator == "neg" else last
        return _times(first, _raised(other, _MINUS) if operator == "div" else other)
    if operator in _POWERS:
        return _raised(first, _Size(_POWERS[operator]))
    if operator == "pow":
        return _exp(_times(last, _log(first))) if last.factors else _raised(first, last.coefficient)
    if operator in ("exp", "log", "log10"):
        return _exp(first) if operator == "exp" else _log(first)
    return _Term(_ONE, (_Factor(operator, _ONE, tuple(parts)),))


def _times(one: _Term, other: _Term) -> _Term:
    factors: list[_Factor] = []
    for factor in (*one.factors, *other.factors):
        for at, known in enumerate(factors):
            if (known.kind, known.terms) == (factor.kind, factor.terms) and factor.kind != "exp":
                factors[at] = known._replace(power=known.power.combined("add", factor.power))
                break
            if (
                known.kind == factor.kind == "exp"
                and known.terms[0].factors == factor.terms[0].factors
            ):
                rate = known.terms[0].coefficient.combined("add", factor.terms[0].coefficient)
                factors[at] = known._replace(terms=(known.terms[0]._replace(coefficient=rate),))
                break
        else:
            factors.append(factor)
    kept = sorted(factor for factor in factors if factor.power != _Size(0.0))
    return _Term(one.coefficient.combined("mul", other.coefficient), tuple(kept))


def _raised(term: _Term, power: _Size) -> _Term:
    size = term.coefficient
    if power.is_fitted or power.value % 1:
        size = size._replace(value=abs(size.value))
    factors = (
        one._replace(terms=(_times(one.terms[0], _Term(power)),))
        if one.kind == "exp"
        else one._replace(power=one.power.combined("mul", power))
        for one in term.factors
    )
    return _Term(size if size == _ONE else size.combined("pow", power), tuple(factors))


def _spread(term: _Term) -> Sequence[_Term]:
    """A multiple of a sum, as a sum."""
    if len(term.factors) == 1 and term.factors[0][:2] == ("sum", _ONE):
        return [_times(one, _Term(term.coefficient)) for one in term.factors[0].terms]
    return [term]


def _exp(argument: _Term) -> _Term:
    whole = _Term(_ONE)
    for term in _spread(argument):
        if not term.factors:
            part = _Term(
                _Size(math.exp(math.tanh(term.coefficient.value)), term.coefficient.is_fitted)
            )
        elif len(term.factors) == 1 and term.factors[0][:2] == ("log", _ONE):
            part = _raised(term.factors[0].terms[0], term.coefficient)
        else:
            part = _Term(_ONE, (_Factor("exp", _ONE, (term,)),))
        whole = _times(whole, part)
    return whole


def _log(argument: _Term) -> _Term:
    size, factors = argument
    if not factors:
        return _Term(size.combined("log"))
    if len(factors) == 1 and factors[0].kind == "sum":
        # Beside a fitted ratio, the sum's own scale only adds a constant.
        inner = _Term(_ONE, (factors[0]._replace(power=_ONE),))
    else:
        inner = _Term(_ONE, (factors[0]._replace(power=_ONE),) if len(factors) == 1 else factors)
    power = factors[0].power if len(factors) == 1 else _ONE
    plain = _Term(power, (_Factor("log", _ONE, (inner,)),))
    size = size._replace(value=abs(size.value))
    return plain if size == _ONE else _sum([_Term(size.combined("log")), plain])


def _sum(parts: Sequence[_Term]) -> _Term:
    """Its first term is 1, if the inputs' powers allow."""
    sizes: dict[tuple[_Factor, ...], _Size] = {}
    for size, factors in parts:
        sizes[factors] = sizes[factors].combined("add", size) if factors in sizes else size
    terms = [_Term(size, factors) for factors, size in sizes.items()]
    if len(terms) == 1:
        return terms[0]
    common = _Term(_ONE, _common_powers(terms))
    terms = [_times(one, _raised(common, _MINUS)) for one in terms]
    terms.sort(key=lambda one: (len(one.factors), _of_term(one, False, False).parts, one.factors))
    lead = terms[0].coefficient
    others = [one._replace(coefficient=one.coefficient.combined("div", lead)) for one in terms[1:]]
    inner = _Factor("sum", _ONE, (terms[0]._replace(coefficient=_ONE), *others))
    return _times(common, _Term(lead, (inner,)))


def _common_powers(terms: Sequence[_Term]) -> tuple[_Factor, ...]:
    """Of a polynomial in one input: its lowest."""
    factors = [factor for term in terms for factor in term.factors]
    if len({one.kind for one in factors}) > 1 or any(
        one.terms or one.power.is_fitted for one in factors
    ):
        return ()
    lowest = min(term.factors[0].power.value if term.factors else 0 for term in terms)
    return (_Factor(factors[0].kind, _Size(lowest)),) if lowest else ()
