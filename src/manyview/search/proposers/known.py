"""Laws that were known before the data: the user's rivals, the library's and the corpus's."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import permutations

from manyview.errors import unknown_name
from manyview.expression import tree as trees
from manyview.expression.algebra import factors_of, product
from manyview.expression.formula import is_compilable
from manyview.expression.tree import Node, Symbol, varies
from manyview.search.weigh.candidates import Candidate, lettered
from manyview.search.weigh.prior import corpus, learnt_prior, n_inputs_of
from manyview.specifying.library.laws import NamedLaw, every_law, find_named
from manyview.specifying.options import FitOptions

_SPELLINGS = 2  # of one shape, since they differ in what views can share
_CHANCES = 80  # of the corpus's laws, that stand in for the library's


def library_for(options: FitOptions) -> list[NamedLaw]:
    laws = [] if options.no_library else every_law(options.library)
    skipped = {find_named(name, laws).name for name in options.skip_law} if laws else set()
    laws = [law for law in laws if law.has_rates == options.rates and law.name not in skipped]
    fields = {field.casefold(): field for law in laws for field in law.fields}
    if options.field is not None and options.field.casefold() not in fields:
        raise unknown_name("field", options.field, sorted(fields.values()))
    return laws


def is_favoured(law: NamedLaw, options: FitOptions) -> bool:
    """Whether it is from the user's field, or from the user's own files."""
    return (options.field or "").casefold() in map(str.casefold, law.fields) or not law.is_built_in


def level() -> Candidate:
    """It ignores the inputs."""
    return Candidate(Symbol("A"), is_usual=True)


def known_laws(
    options: FitOptions, n_inputs: int, effort: float, of_chances: bool
) -> list[Candidate]:
    """The named ones, and then this share of the corpus's, the likeliest first."""
    named = [*_of_library(options, n_inputs)]
    if not effort:
        return named
    spelled = {law.tree for law in named}
    others = [
        Candidate(tree, is_usual=True) for tree in corpus_trees(n_inputs) if tree not in spelled
    ]
    chances = _as_chances(named or others[:_CHANCES]) if of_chances else ()
    return [level(), *named, *chances, *others[: math.ceil(effort * len(others))]]


def _of_library(options: FitOptions, n_inputs: int) -> Iterator[Candidate]:
    laws: Sequence[NamedLaw] = [law for law in library_for(options) if len(law.inputs) == n_inputs]
    laws = [law for law in laws if is_compilable(law.spec.tree)]
    for place, law in enumerate(laws):
        for order in permutations(range(n_inputs)):
            spec = law.in_order(order)
            tree, favoured = spec.sharing_nothing().free_tree, is_favoured(law, options)
            yield Candidate(tree, law, spec, is_usual=True, is_favoured=favoured, place=place)


def _as_chances(laws: Iterable[Candidate]) -> Iterator[Candidate]:
    """Each without its amplitude, as the law of a chance is."""
    for law in laws:
        sign, factors = factors_of(law.tree)
        kept = [part for part in factors if not isinstance(part[1], Symbol) or varies(part[1])]
        if len(kept) == len(factors) - 1 and len(law.names) > 1:
            nats = learnt_prior().nats(law.tree, n_inputs_of(law.tree))
            yield replace(lettered(product(kept, sign), {}), is_usual=True, dearest=nats)


@cache
def corpus_trees(n_inputs: int) -> list[Node]:
    inputs, spellings = trees.input_names(n_inputs), dict[object, dict[Node, None]]()
    for tree in (tree for tree in corpus() if n_inputs_of(tree) == n_inputs):
        for order in permutations(inputs):
            moved = dict(zip(inputs, map(Symbol, order), strict=True))
            law = lettered(trees.substitute(tree, moved), {})
            spellings.setdefault(law.key, {})[law.tree] = None
    kept = [tree for alike in spellings.values() for tree in [*alike][:_SPELLINGS]]
    return sorted(kept, key=lambda tree: learnt_prior().nats(tree, n_inputs))
