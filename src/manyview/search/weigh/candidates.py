"""The laws that are weighed: the library's, the corpus's and a search's."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import permutations

import numpy as np

from manyview.core.views import Array, Floats
from manyview.expression import tree as trees
from manyview.expression.algebra import factors_of, is_call, operands, product
from manyview.expression.tree import Node, Symbol, role, varies
from manyview.model.model import Model
from manyview.model.parameter import UNBOUNDED
from manyview.search.weigh.prior import corpus, learnt_prior, n_inputs_of
from manyview.search.weigh.shapes import Outline, Shape, n_slots
from manyview.specifying.library.laws import NamedLaw
from manyview.specifying.specification import Specification

_SPELLINGS = 2  # of one shape, since they differ in what views can share
POWERS = ("pow", "square", "sqrt")


@dataclass(eq=False)
class Candidate:
    """All its values are lettered as parameters. Arrays are by view and value."""

    tree: Node
    law: NamedLaw | None = None
    spec: Specification | None = None  # of that law
    is_usual: bool = False  # whether the library or the corpus spells it so
    is_favoured: bool = False  # by the user
    dearest: float = math.inf  # nats, if it is a special case of another law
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
    nats: float = 0.0  # of the prior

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
    def precedence(self) -> tuple[bool, int, bool, int]:
        """Among names for the same curves."""
        return not self.is_favoured, int(np.sum(~self.is_shared)), self.is_raw, self.place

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
    def score(self) -> float:
        return self.evidence - self.nats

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


def of_library(laws: Sequence[NamedLaw], n_inputs: int) -> Iterator[Candidate]:
    for law in (one for one in laws if len(one.inputs) == n_inputs):
        for order in permutations(range(n_inputs)):
            spec = law.in_order(order)
            yield Candidate(spec.sharing_nothing().free_tree, law, spec, is_usual=True)


def as_chances(laws: Iterable[Candidate]) -> Iterator[Candidate]:
    """Each without its amplitude, as the law of a chance is."""
    for one in laws:
        sign, factors = factors_of(one.tree)
        kept = [part for part in factors if not isinstance(part[1], Symbol) or varies(part[1])]
        if len(kept) == len(factors) - 1 and len(one.names) > 1:
            nats = learnt_prior().nats(one.tree, n_inputs_of(one.tree))
            yield replace(lettered(product(kept, sign), {}), is_usual=True, dearest=nats)


def of_corpus(n_inputs: int) -> Iterator[Candidate]:
    """The likeliest first, after a level that ignores the inputs."""
    yield Candidate(Symbol("A"), is_usual=True)
    yield from (Candidate(tree, is_usual=True) for tree in corpus_trees(n_inputs))


@cache
def corpus_trees(n_inputs: int) -> list[Node]:
    inputs, spellings = trees.input_names(n_inputs), dict[object, dict[Node, None]]()
    for tree in (one for one in corpus() if n_inputs_of(one) == n_inputs):
        for order in permutations(inputs):
            moved = dict(zip(inputs, map(Symbol, order), strict=True))
            one = lettered(trees.substitute(tree, moved), {})
            spellings.setdefault(one.key, {})[one.tree] = None
    kept = [tree for alike in spellings.values() for tree in [*alike][:_SPELLINGS]]
    return sorted(kept, key=lambda tree: learnt_prior().nats(tree, n_inputs))
