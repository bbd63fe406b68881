"""A template whose unknown part has values in its argument, such as b*f(t/a)."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from manyview.core.views import Dataset
from manyview.errors import UserError, unknown_name
from manyview.expression import tree as trees
from manyview.expression.algebra import factors_of, is_call, terms_of
from manyview.expression.operators import Operator
from manyview.expression.tree import Call, Node, Symbol
from manyview.model.parameter import UNBOUNDED, Prior, Scope
from manyview.specifying.declared import as_declared, check_priors
from manyview.specifying.options import FitOptions
from manyview.specifying.specification import Specification

_HOLE = Operator("f", lambda *_: ())


@dataclass(frozen=True)
class Master:
    """The *shifts* are the values that f could make up for. They are 1 or 0 in a reference view."""

    spec: Specification
    hole: Call
    neutral: Mapping[str, float]  # for each shift

    @classmethod
    def read(cls, dataset: Dataset, options: FitOptions) -> "Master | None":
        """None if the template's f takes only inputs."""
        text = options.template or ""
        if re.search(r"(?<![\w`])f\s*\([^()]*,", text):
            return None
        spec = Specification.of_formula(text, dataset.inputs, dataset.output, {"f": _HOLE})
        holes = [node for node in trees.walk(spec.tree) if is_call(node, "f")]
        if len(holes) != 1 or not isinstance(hole := holes[0], Call) or not _values_in(hole):
            return None
        if not trees.varies(hole):
            raise UserError(f"The argument of f needs an input: {', '.join(dataset.inputs)}.")
        if len(dataset.views) < 2:
            raise UserError(
                "A master curve needs two views or more. Name their column with --view."
            )
        spec = as_declared(spec, options)
        check_priors(spec, dataset, options, options.asks_for_population)
        neutral = dict([*_beside(hole, spec.tree), *_within(hole.operands[0])])
        neutral = {name: value for name, value in neutral.items() if spec[name].scope is Scope.OWN}
        return cls(_pinned(spec, neutral, _reference(dataset, options)), hole, neutral)

    @property
    def argument(self) -> Node:
        return self.hole.operands[0]

    @property
    def across(self) -> str | None:
        """The shift that moves a view along the curve."""
        return next((name for name in _values_in(self.argument) if name in self.neutral), None)

    @property
    def is_a_factor(self) -> bool:
        """Whether the law is in proportion to f."""
        return (1, self.hole) in factors_of(self.spec.tree)[1]

    def filled(self, curve: Specification, kind: str, along: Node | None = None) -> Specification:
        """With that law of X as f, which all views share. X stands for `along`, or the argument."""
        if {*curve.names} & {*self.spec.names} or all(map(str.isupper, curve.names)):
            curve = curve.numbered("c", self.spec.names)
        part = trees.substitute(curve.tree, {"X": along or self.argument})
        parts = {"u": self.argument, "z": along if along != self.argument else None, "f": part}
        taken = {*self.spec.names, *curve.names}
        definitions = {name + "_" * (name in taken): own for name, own in parts.items() if own}
        tree = trees.replace_part(self.spec.tree, self.hole, part)
        declared = {**self.spec.declared, **curve.declared}
        return Specification(tree, declared, curve.values, definitions, kind).sharing(curve.names)


def _values_in(node: Node) -> list[str]:
    return Specification(node).names


def _within(argument: Node) -> Iterator[tuple[str, float]]:
    """A value that is a term is neutral at 0, and any other at 1."""
    sums = [node for node in trees.walk(argument) if is_call(node, "add", "sub")]
    terms = {term for node in sums for _, term in terms_of(node)}
    for name in _values_in(argument):
        yield name, float(Symbol(f".{name}") not in terms)


def _beside(hole: Node, node: Node) -> Iterator[tuple[str, float]]:
    """The plain values that are added to f or multiply it, as far out as nothing else does."""
    if node == hole or not is_call(node, "add", "sub", "mul", "div", "neg"):
        return
    is_sum = is_call(node, "add", "sub")
    parts = [part for _, part in (terms_of(node) if is_sum else factors_of(node)[1])]
    inner = next(part for part in parts if hole in trees.walk(part))
    yield from _beside(hole, inner)
    # An offset makes up for one in f only if nothing that varies multiplies f.
    others = [factor for _, factor in factors_of(inner)[1] if hole not in trees.walk(factor)]
    if not is_sum or not any(map(trees.varies, others)):
        plain = [part for part in parts if isinstance(part, Symbol) and not trees.varies(part)]
        yield from ((part.name[1:], float(not is_sum)) for part in plain[:1])


def _reference(dataset: Dataset, options: FitOptions) -> str:
    names = [view.name for view in dataset.views]
    if options.reference not in (None, *names):
        raise unknown_name("view", options.reference or "", names)
    return options.reference or names[0]


def _pinned(spec: Specification, neutral: Mapping[str, float], view: str) -> Specification:
    """Unless the user has fixed the shift in some view. One that is neutral at 1 stays above 0."""
    for name, value in neutral.items():
        shift = spec[name]
        bounds = (0.0, math.inf) if value and shift.bounds == UNBOUNDED else shift.bounds
        priors = shift.priors or (Prior(value, 0.0, view),)
        spec = spec.declaring([replace(shift, bounds=bounds, priors=priors)])
    return spec
