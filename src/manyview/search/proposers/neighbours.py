"""The laws that are one step from another."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import product as product_of

import numpy as np

from manyview.core.views import Floats
from manyview.expression import tree as trees
from manyview.expression.algebra import ONE, factors_of, is_call, operands, product, terms_of, total
from manyview.expression.evaluate import evaluate
from manyview.expression.tree import Call, Node, Number, Symbol, call, role, varies
from manyview.native.finish.finishing import shortenings
from manyview.search.proposers.known import corpus_trees
from manyview.search.weigh.candidates import POWERS, Candidate, lettered
from manyview.search.weigh.contest import Contest
from manyview.search.weigh.families import Kin
from manyview.search.weigh.shapes import Outline, n_slots, parts_of

_COMMON_FACTORS, _COMMON_TERMS = 16, 9
_USUAL_POWERS = np.array([1 / 4, 1 / 3, 1 / 2, 2 / 3, 3 / 4, 1, 1.5, 2, 2.5, 3, 4, 5, 6])
_PLAIN_NUMBERS, _NEARLY = ((), (2.0,), (3.0,), (4.0,), (math.pi,), (2.0, math.pi)), 0.04
_NEW = Symbol("NEW")
_NATS_FOR_A_CASE = 3.0  # in the prior, beyond those of the law that it is a special case of

# These steer only the effort.
_ROUNDS, _PARENTS, _CHILDREN = 3, 5, 110
_WORTH_BREEDING = 10.0  # nats behind the best

Children = Callable[[Candidate], Iterable[Candidate]]


def of_the_best(
    contest: Contest, effort: float, children_of: Children | None = None
) -> Iterator[list[Candidate]]:
    """Rounds of the leaders' neighbours. There are more while a new law takes the lead."""

    def of_formula(parent: Candidate) -> Iterable[Candidate]:
        factors = {} if parent.is_raw else contest.bench.factors(parent, parent.values)
        return neighbours(parent, contest.n_inputs, factors)

    bred: set[Candidate] = set()
    n_rounds = math.ceil(effort * _ROUNDS)
    for done in range(2 * n_rounds):
        ranked = contest.families()
        if done >= n_rounds and ranked and bred & {*ranked[0].members}:
            return
        parents = [
            kin
            for kin in ranked[: 2 * _PARENTS]
            if kin.score > ranked[0].score - _WORTH_BREEDING or kin in ranked[:2]
            if not bred & {*kin.members}
        ][:_PARENTS]
        if not parents:
            return
        bred |= {kin.best for kin in parents}
        children = _promising(contest, parents, ranked[0].evidence, children_of or of_formula)
        yield children[: math.ceil(effort * _CHILDREN)]


@np.errstate(all="ignore")
def _promising(
    contest: Contest, parents: Sequence[Kin], best: float, children_of: Children
) -> list[Candidate]:
    """Their children, in the order of the hope that the prior and the parent's evidence give."""
    hopes: dict[object, tuple[float, Candidate]] = {}
    for kin in parents:
        parent = kin.best
        for child in children_of(parent):
            if len(child.names) < len(parent.names) and child.known.keys() >= {*child.names}:
                child.dearest = kin.nats - contest.nats_for_values(parent) + _NATS_FOR_A_CASE
            if contest.is_worth_trying(child):
                hope = max(parent.evidence - best, -_WORTH_BREEDING)
                hope -= child.prior_nats(contest.n_inputs) + 2 * len(child.names)
                if hope > hopes.get(child.key, (-math.inf,))[0]:
                    hopes[child.key] = hope, child
    return [child for _, child in sorted(hopes.values(), key=lambda pair: -pair[0])]


def neighbours(
    parent: Candidate, n_inputs: int, factors: Mapping[str, Floats]
) -> Iterator[Candidate]:
    """One step simpler, or one common part richer. None has a value to spare."""
    known, typical = dict(zip(parent.names, parent.values.T, strict=True)), parent.typical
    inputs = [*map(Symbol, trees.input_names(n_inputs))]
    for tree in (
        *shortenings(parent.tree),
        *(_with_plain_numbers(parent, factors) if len(parent.values) == 1 < n_inputs else ()),
        *_changed_within(parent.tree, typical),
        *_with_common_parts(parent.tree, inputs),
    ):
        child = replace(lettered(tree, known, factors), is_raw=parent.is_raw)
        n_places = sum(isinstance(one, Symbol) and varies(one) for one in trees.walk(tree))
        n_needed = sum(not one.parts and one.kind != "term" for one in parts_of(child.key[0]))
        is_padded = n_places > n_needed + 1 or n_slots(child.key[0]) < len(child.names)
        if n_needed and not is_padded and child.n_nests <= parent.n_nests and not _is_idle(tree):
            yield child


def _with_plain_numbers(parent: Candidate, factors: Mapping[str, Floats]) -> Iterator[Node]:
    """Values that are nearly a plain number or another's multiple, each alone and all at once."""
    raw = {
        name: value * float(np.mean(factors.get(name, 1))) for name, value in parent.typical.items()
    }
    numbers: dict[str, Node] = {}
    ties: dict[str, Node] = {}
    for name, value in raw.items():
        if number := _plain(value, ONE):
            numbers[name] = number
        for other in (one for one in raw if one < name and one not in ties and raw[one]):
            if multiple := _plain(value / raw[other], Symbol(other)):
                ties.setdefault(name, multiple)
    for changes in (
        numbers,
        ties,
        ties | numbers,
        *({name: one} for name, one in (*numbers.items(), *ties.items())),
    ):
        if changes and (tree := trees.substitute(parent.tree, changes)):
            yield tidied(
                trees.substitute(tree, {name: numbers[name] for name in numbers if name in changes})
            )


def _plain(value: float, unit: Node) -> Node | None:
    """That multiple of the unit, if it is nearly a plain one."""
    for numbers, way in product_of(_PLAIN_NUMBERS, (1, -1)):
        if abs(abs(value) / math.prod(numbers) ** way - 1) < _NEARLY:
            return product(
                [*factors_of(unit)[1], *((way, Number(one)) for one in numbers)],
                1 if value > 0 else -1,
            )
    return None


def tidied(node: Node) -> Node:
    """Without factors of 1."""
    if not isinstance(node, Call):
        return node
    node = call(node.operator, *map(tidied, node.operands))
    if is_call(node, "add", "sub"):
        return total(terms_of(node))
    sign, factors = factors_of(node)
    return product(factors, sign)


def _is_idle(tree: Node) -> bool:
    """Whether it has a function of numbers or of one value alone, such as exp(A) or log(1)."""
    return any(
        isinstance(one, Call)
        and one.operator != "neg"
        and not varies(one)
        and len(trees.symbols(one)) < len(one.operands) == 1
        for one in trees.walk(tree)
    )


def _changed_within(node: Node, typical: Mapping[str, float], above: str = "") -> Iterator[Node]:
    if isinstance(node, Symbol) and role(node.name) == "input":
        if above not in (*POWERS, "log"):
            yield call("pow", node, _NEW)
        if above not in ("add", "sub"):
            yield call("add", node, _NEW)
    elif isinstance(node, Symbol) and above in ("add", "sub"):
        yield ONE
    elif node == ONE and above in ("add", "sub"):
        yield _NEW
    if not isinstance(node, Call):
        return
    first, last = node.operands[0], node.operands[-1]
    if node.operator == "pow" and trees.symbol_order(last) and not varies(last):
        yield from (raised(first, power) for power in _usual_near(last, typical))
    elif (
        varies(first)
        and node.operator in POWERS
        and not trees.symbol_order(last if node.operator == "pow" else ONE)
    ):
        yield call("pow", first, _NEW)
    elif node.operator in ("add", "sub") and above in ("mul", "div") and varies(node):
        yield call("pow", node, _NEW)
    for place, part in enumerate(node.operands):
        for other in _changed_within(part, typical, node.operator):
            yield call(node.operator, *node.operands[:place], other, *node.operands[place + 1 :])


def _usual_near(power: Node, typical: Mapping[str, float]) -> list[float]:
    value = float(evaluate(power, typical))
    nearest = np.argsort(np.abs(np.log(_USUAL_POWERS / (abs(value) or 1))))[:2]
    return [*np.copysign(_USUAL_POWERS[nearest], value).tolist()]


def raised(base: Node, power: float) -> Node:
    if power < 0:
        return call("div", ONE, raised(base, -power))
    if power in (0.5, 2):
        return call("square" if power == 2 else "sqrt", base)
    if power == 1:
        return base
    thirds = call("div", Number(float(round(3 * power))), Number(3.0))
    return call("pow", base, thirds if power % 0.25 else Number(power))


def _with_common_parts(tree: Node, inputs: Sequence[Node]) -> Iterator[Node]:
    sign, factors = factors_of(tree)
    yield call("add", tree, _NEW)
    yield call("mul", _NEW, tree)
    for one in inputs:
        for part in _common_parts()[1]:
            yield call("add", tree, trees.substitute(part, {"X": one}))
        for part in _common_parts()[0]:
            new = factors_of(trees.substitute(part, {"X": one}))[1]
            yield product([*factors, *new], sign)
            for old in factors if len(factors) > 2 else ():
                if varies(old[1]) and trees.symbol_order(old[1]):
                    yield product([*(kept for kept in factors if kept is not old), *new], sign)
            if is_call(tree, "add", "sub") and len(trees.symbol_order(part)) < 2:
                first, last = operands(tree)
                assert isinstance(tree, Call)
                yield call(tree.operator, product([*factors_of(first)[1], *new]), last)
                yield call(tree.operator, first, product([*factors_of(last)[1], *new]))


@cache
def _common_parts() -> tuple[list[Node], list[Node]]:
    """The factors and the terms that most laws of one input have, with values of their own."""
    factors, terms = [], []
    for tree in (one for one in corpus_trees(1)):
        parts = [term for _, term in terms_of(tree) if varies(term)]
        terms += parts if is_call(tree, "add", "sub") else []
        factors += [
            product([one]) for part in parts for one in factors_of(part)[1] if varies(one[1])
        ]
    return _commonest(factors, _COMMON_FACTORS), _commonest(terms, _COMMON_TERMS)


def _commonest(parts: Sequence[Node], count: int) -> list[Node]:
    spellings: dict[object, Node] = {}
    counts: Counter[object] = Counter()
    for part in parts:
        # Whatever amplitude it has, the law's own takes its place.
        shape = Outline(part).shape(is_signed=False)
        if len(trees.symbol_order(part)) <= min(n_slots(shape), 2):
            counts[shape] += 1
            spellings.setdefault(shape, part)
    chosen = [spellings[shape] for shape, _ in counts.most_common(count)]
    return [
        trees.substitute(part, {name: Symbol(f"NEW{name}") for name in trees.symbol_order(part)})
        for part in chosen
    ]
