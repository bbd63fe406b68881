"""The laws that are weighed: the library's, the corpus's and a search's."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from manyview.core.views import Array, Floats
from manyview.expression import tree as trees
from manyview.expression.algebra import is_call, operands
from manyview.expression.tree import Node, Symbol, role, varies
from manyview.model.model import Model
from manyview.model.parameter import UNBOUNDED
from manyview.search.weigh.prior import learnt_prior
from manyview.search.weigh.shapes import Outline, Shape, n_slots
from manyview.specifying.library.laws import NamedLaw
from manyview.specifying.specification import Specification

POWERS = ("pow", "square", "sqrt")
NATS_IF_WILD = 3.0


@dataclass(eq=False)
class Candidate:
    """All its values are lettered as parameters. Arrays are by view and value."""

    tree: Node
    law: NamedLaw | None = None
    spec: Specification | None = None  # of that law
    is_usual: bool = False  # whether the library or the corpus spells it so
    is_favoured: bool = False  # by the user
    is_rival: bool = False  # the user's own formula, which no cap or operator concerns
    dearest: float = math.inf  # nats, if it is a special case of another law
    fixed_nats: float | None = None  # in place of the prior on its form
    place: int = 0  # in the library
    found: Model | None = None  # by the search
    obstacle: str = ""  # the limit that it breaks
    known: Mapping[str, Floats] = field(default_factory=dict)  # values to start from
    is_raw: bool = False  # whether its values are in the data's own units, and not the bench's
    factors: Mapping[str, Floats] = field(default_factory=dict)  # take `known` to the data's units
    # What fitting it finds.
    values: Floats = field(default_factory=lambda: np.zeros((0, 0)))
    squares: Floats = field(default_factory=lambda: np.zeros(0))  # of each view's own best fit
    own: Floats = field(default_factory=lambda: np.zeros((0, 0)))  # the values of those fits
    is_shared: Array = field(default_factory=lambda: np.zeros(0, bool))
    is_bent: Array = field(default_factory=lambda: np.zeros(0, bool))  # not linear in the value
    sharings: Sequence[tuple[Array, float]] = ()  # the likeliest ways, with their chances
    variance: float = np.inf  # of the noise
    evidence: float = -np.inf  # its logarithm
    uncapped: tuple[float, int] = (0.0, 0)  # what more parameters would gain, and how many
    nats: float = 0.0  # of the prior on its form
    wildness: float = 0.0  # the share of the ways out of the data on which it runs wild

    @cached_property
    def names(self) -> list[str]:
        return trees.symbol_order(self.tree)

    @cached_property
    def key(self) -> tuple[Shape, str]:
        """The same for two spellings of one law, as far as that is plain to see."""
        shape = Outline(self.tree).shape(is_signed=False, names_inputs=True)
        return shape, "" if n_slots(shape) == len(self.names) else repr(self.tree)

    @cached_property
    def bounds(self) -> Floats:
        """The lowest and the highest row of a table."""
        declared = self.spec.sharing_nothing().by_symbol if self.spec else {}
        ends = [declared[name].bounds if self.spec else UNBOUNDED for name in self.names]
        return np.array([*ends, (0, 0)], float).T

    @cached_property
    def pinned(self) -> Array:
        """Marks the values that a named law declares shared."""
        spec = self.spec
        shared = [spec.sharing_nothing().symbols[name] for name in spec.constants] if spec else []
        return np.isin(self.names, shared)

    @property
    def kept_own(self) -> Array:
        """Marks the values that the user wants for each view."""
        return np.zeros(len(self.names), bool)

    @property
    def is_named(self) -> bool:
        return self.law is not None or self.is_rival

    @property
    def needs_own_units(self) -> bool:
        """As where a bound other than 0 is in the data's units."""
        return bool(np.any(np.isfinite(self.bounds) & (self.bounds != 0)))

    def prior_nats(self, n_inputs: int) -> float:
        """Of its form, with the signs of its fitted values or else of those to start from."""
        typical = {name: float(np.median(column)) for name, column in self.known.items()}
        typical = self.typical if len(self.values) else typical
        return min(learnt_prior().nats(self.tree, n_inputs, typical), self.dearest)

    @property
    def precedence(self) -> tuple[bool, bool, int, bool, int]:
        """Among names for the same curves."""
        n_params = int(np.sum(~self.is_shared))
        return not self.is_rival, not self.is_favoured, n_params, self.is_raw, self.place

    @property
    def n_negative(self) -> int:
        return sum(value < 0 for value in self.typical.values())

    @cached_property
    def n_nests(self) -> int:
        """Powers of powers, which no one writes."""
        return sum(
            is_call(one, *POWERS) and is_call(operands(one)[0], *POWERS)
            for one in trees.walk(self.tree)
        )

    @property
    def divides_by_input(self) -> bool:
        """Such a spelling fails at 0, where another of the same curves may not."""
        return any(
            isinstance(divisor := operands(one)[1], Symbol) and varies(divisor)
            for one in trees.walk(self.tree)
            if is_call(one, "div")
        )

    @property
    def far_nats(self) -> float:
        """Of the prior on how it behaves beyond the rows."""
        return NATS_IF_WILD * self.wildness

    @property
    def score(self) -> float:
        return self.evidence - self.nats - self.far_nats

    @property
    def typical(self) -> dict[str, float]:
        return dict(zip(self.names, np.median(self.values, axis=0).tolist(), strict=True))


def lettered(
    tree: Node, known: Mapping[str, Floats], factors: Mapping[str, Floats] | None = None
) -> Candidate:
    own = [name for name in trees.symbols(tree) if role(name) != "input"]
    new = trees.canonical_names(tree, (), own)
    tree = trees.substitute(tree, {old: Symbol(name) for old, name in new.items()})
    known, factors = (
        {new[old]: one[old] for old in one if old in new} for one in (known, factors or {})
    )
    return Candidate(tree, known=known, factors=factors)


def of_model(model: Model, **known: Any) -> Candidate:
    """A law that has been fitted already, by a search or as a rival."""
    in_order = [name for name in trees.symbols(model.tree) if name in model.symbols]
    is_shared = np.isin(in_order, model.constant_names)
    return Candidate(lettered(model.tree, {}).tree, found=model, is_shared=is_shared, **known)
