"""Fits the chosen rate law to all rows, and tests what its views and its rates have in common."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from manyview.core.views import View
from manyview.estimation.fitting import Method, fit_specified, settle_specified, with_learned_noise
from manyview.estimation.noise import first_family
from manyview.expression.algebra import factors_of, product, terms_of
from manyview.expression.system import System
from manyview.expression.tree import Node, Symbol, substitute, symbols
from manyview.inference.estimate import Estimate
from manyview.inference.nested import nested_test
from manyview.search.rates.laws import DOSE_SCALE
from manyview.search.weigh.finishing import REJECTED, least_shared
from manyview.specifying.specification import Specification, value_node

_ALIKE = 0.25  # the most by which two values may differ, as a share, for a tie to be tested


def on_all_views(
    spec: Specification, seen: Sequence[View], views: Sequence[View], method: Method
) -> Specification:
    """With values for the views that the search didn't look at."""
    if len(seen) == len(views):
        return spec
    places = {view.name: at for at, view in enumerate(seen)}
    start = spec.of_views([places.get(view.name, 0) for view in views])
    return fit_specified(start, views, _balanced(spec, views, method))


def finished(
    spec: Specification, views: Sequence[View], method: Method, level: float, is_named: bool
) -> tuple[Specification, Method]:
    method = _balanced(spec, views, method)
    spec = settle_specified(spec, views, method)
    model, method = with_learned_noise(spec.free_model(views), views, method.of(spec))
    spec = spec.with_values(model)
    while freer := least_shared(spec, views, method, level):
        spec = freer[2]
    return spec if is_named else _with_ties(spec, views, method, level), method


def _balanced(spec: Specification, views: Sequence[View], method: Method) -> Method:
    if not method.learns_noise:
        return method
    return replace(method, family=first_family(method.of(spec).problem(spec.free_tree, views)))


def _with_ties(
    spec: Specification, views: Sequence[View], method: Method, level: float
) -> Specification:
    """A term that one state loses and another gains gets one set of values, if a test allows."""

    def estimate(one: Specification) -> Estimate:
        return Estimate(one.model(views), views, method.of(one), level)

    for pairs in _twins(spec):
        if all(
            {one, other} <= {*spec.names}
            and np.abs(np.median(spec.values[one] / spec.values[other]) - 1) < _ALIKE
            for one, other in pairs
        ):
            tree = substitute(spec.tree, {f".{other}": value_node(one) for one, other in pairs})
            own = [spec[other] for one, other in pairs if other in spec.parameters]
            tied = replace(spec, tree=tree).declaring(
                replace(spec[other], name=one) for one, other in pairs if spec[other] in own
            )
            tied = settle_specified(tied, views, method)
            spec = tied if nested_test(estimate(tied), estimate(spec))[3] > REJECTED else spec
    names = [name for name in spec.names if not name.endswith("_0") and name != DOSE_SCALE]
    return spec.renamed(
        {
            name: f"{name[0]}{[one[0] for one in names[: at + 1]].count(name[0])}"
            for at, name in enumerate(names)
        }
    )


def _twins(spec: Specification) -> Iterator[list[tuple[str, str]]]:
    """The names in two terms of different rates that differ in nothing else."""
    assert isinstance(spec.tree, System)
    terms = [product(factors_of(one)[1]) for rate in spec.tree.rates for _, one in terms_of(rate)]

    def names_in(term: Node) -> list[str]:
        return [name for name in symbols(term) if name.startswith(".")]

    for one, other in combinations(terms, 2):
        pairs = [*zip(names_in(one), names_in(other), strict=False)]
        if pairs and substitute(other, {theirs: Symbol(ours) for ours, theirs in pairs}) == one:
            yield [(ours[1:], theirs[1:]) for ours, theirs in pairs]
