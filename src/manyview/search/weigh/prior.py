"""How likely a formula is to be a law, as learnt from a corpus of real ones.

Each part of a shape is either one that the corpus has in such a place, or a new one that is built
from parts in the same way (a Pitman-Yor grammar). So a common law is cheap, a new product of common
factors is dearer, and a formula of strange parts is dearest.
"""

import csv
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from importlib.resources import files
from itertools import groupby

from manyview.expression.tree import Call, Node, input_column, role, symbol_order, symbols, walk
from manyview.model.parser import parse
from manyview.search.weigh.shapes import Outline, Shape, n_slots, parts_of
from manyview.specifying.library.laws import built_in_from

_DISCOUNT, _NOVELTY = 0.7, 5.0
_NEW_CHOICE = 0.1  # the chance of one particular function, power or number that has never been seen
_NATS_A_TIE = 2.5  # for each place that a value fills beyond its first, in a new shape


class _Urn:
    def __init__(self) -> None:
        self.counts: Counter[object] = Counter()
        self.total = 0

    def add(self, thing: object) -> bool:
        """Whether it is new."""
        self.counts[thing] += 1
        self.total += 1
        return self.counts[thing] == 1

    def chance(self, thing: object, if_new: float, novelty: float = _NOVELTY) -> float:
        seen = max(self.counts[thing] - _DISCOUNT, 0)
        return (seen + (novelty + _DISCOUNT * len(self.counts)) * if_new) / (self.total + novelty)


class Prior:
    def __init__(self, trees: Iterable[Node]) -> None:
        self._urns: dict[tuple[str, ...], _Urn] = defaultdict(_Urn)
        self._chances: dict[tuple[Shape, str], float] = {}
        for tree in trees:
            shape = Outline(tree).shape()
            if self._urns["law", str(n_inputs_of(tree))].add(_identity(tree, shape)):
                self._learn(shape, "law")

    def nats(self, tree: Node, n_inputs: int, values: Mapping[str, float] | None = None) -> float:
        """Minus the logarithm of its chance, among laws of so many inputs."""
        shape, n_values = Outline(tree, values).shape(), len(symbol_order(tree))
        if_new = self._chance(shape, "law") * math.exp(
            -_NATS_A_TIE * abs(n_slots(shape) - n_values)
        )
        # Which input stands where: a known shape has its order, and a new one any choice.
        n_places = sum(part.kind == "X" for part in parts_of(shape))
        orders = math.factorial(n_inputs)
        if_new *= orders / max(n_inputs**n_places, orders)
        chance = self._urns["law", str(n_inputs)].chance(_identity(tree, shape), if_new) / orders
        return -math.log(max(chance, 1e-300))

    def _learn(self, shape: Shape, place: str) -> None:
        if self._urns["part", place].add(shape):
            for urn, choice in _choices(shape, place):
                self._urns[urn].add(choice)
            for part in shape.parts:
                self._learn(part, _inside(shape, place))

    def _chance(self, shape: Shape, place: str) -> float:
        if (shape, place) not in self._chances:
            built = math.prod(
                self._urns[urn].chance(choice, _NEW_CHOICE, 0.5)
                for urn, choice in _choices(shape, place)
            ) * math.prod(self._chance(part, _inside(shape, place)) for part in shape.parts)
            # The parts might have come in any order.
            built *= math.factorial(len(shape.parts)) / math.prod(
                math.factorial(len([*alike])) for _, alike in groupby(shape.parts)
            )
            self._chances[shape, place] = self._urns["part", place].chance(shape, built)
        return self._chances[shape, place]


def _identity(tree: Node, shape: Shape) -> object:
    """A shape doesn't tell which of its values are tied, so such a law goes by its signs too."""
    n_values = len(symbol_order(tree))
    if n_slots(shape) == n_values:
        return shape
    used = [one.operator for one in walk(tree) if isinstance(one, Call)]
    return (
        shape,
        n_values,
        sum(one in ("add", "sub") for one in used),
        sum(one in ("mul", "div") for one in used),
    )


def _inside(shape: Shape, place: str) -> str:
    """Where its parts stand: in the law itself, in a sum, or in a function."""
    if shape.kind == "term":
        return f"factor of {place}"
    if shape.kind == "sum":
        return "sum" if place == "factor of law" else "inner sum"
    return shape.kind if shape.kind in ("exp", "log") else "function"


def _choices(shape: Shape, place: str) -> Iterator[tuple[tuple[str, ...], object]]:
    if shape.kind == "term":
        yield ("factors", place), len(shape.parts)
        yield ("coefficient", place, str(bool(shape.parts))), shape.detail
    else:
        yield ("kind", place), (shape.kind, len(shape.parts))
        yield ("power", shape.kind), shape.detail


def n_inputs_of(tree: Node) -> int:
    return max((input_column(one) + 1 for one in symbols(tree) if role(one) == "input"), default=0)


@cache
def corpus() -> list[Node]:
    with (files("manyview.specifying.library") / "corpus.csv").open(encoding="utf-8") as file:
        return [parse(row["formula"]) for row in csv.DictReader(file, delimiter=";")]


@cache
def learnt_prior() -> Prior:
    """It doesn't learn from accepted.yaml, so that a benchmark can leave out one of those laws."""
    named = [law.spec.sharing_nothing().free_tree for law in built_in_from("laws.yaml")]
    return Prior([*corpus(), *named])
