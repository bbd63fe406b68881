"""Fits the chosen rate law to all rows, and tests what its views and its rates have in common."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from manyview.core.views import View
from manyview.errors import UserError
from manyview.estimation.fitting import Method, fit_specified, settle_specified, with_learned_noise
from manyview.estimation.noise import first_family
from manyview.expression.algebra import factors_of, product, terms_of
from manyview.expression.system import System
from manyview.expression.tree import Node, Number, Symbol, substitute, symbols
from manyview.inference.nested import nested_test
from manyview.search.answer.finishing import REJECTED, Entry, Finisher
from manyview.search.rates.contest import RateContest
from manyview.search.rates.laws import DOSE_SCALE, RateLaw
from manyview.search.weigh.families import Kin
from manyview.search.weigh.posterior import Hypothesis
from manyview.specifying.options import FitOptions
from manyview.specifying.specification import Specification, value_node

_ALIKE = 0.25  # the most by which two values may differ, as a share, for a tie to be tested


class RateFinisher(Finisher):
    """The first law that it fits shows the noise, under which the others are then fitted."""

    forecasts = False

    def __init__(
        self, contest: RateContest, views: Sequence[View], method: Method, options: FitOptions
    ) -> None:
        super().__init__(views, method, options)
        self.contest, self._knows_noise = contest, False

    def fitted(self, hypothesis: Hypothesis) -> Entry | None:
        law, views = hypothesis.kin.best, self.views
        assert isinstance(law, RateLaw)
        spec = law.specified(hypothesis.is_shared & (len(self.contest.originals) > 1))
        try:
            spec = self._on_all_views(spec)
            if self._knows_noise:
                spec = settle_specified(spec, views, self.method, quickly=True)
            else:
                spec = self._with_noise(spec)
        except UserError:
            return None
        if not np.isfinite(spec.model(views).stacked_curves(views)).all():
            return None
        return Entry(spec, spec.model(views), hypothesis, law, hypothesis.weight)

    def _on_all_views(self, spec: Specification) -> Specification:
        """With values for the views that the search didn't look at."""
        seen = self.contest.originals
        if len(seen) == len(self.views):
            return spec
        places = {view.name: at for at, view in enumerate(seen)}
        start = spec.of_views([places.get(view.name, 0) for view in self.views])
        return fit_specified(start, self.views, self._balanced(spec))

    def _with_noise(self, spec: Specification) -> Specification:
        views, method = self.views, self._balanced(spec)
        spec = settle_specified(spec, views, method)
        model, self.method = with_learned_noise(spec.free_model(views), views, method.of(spec))
        self._knows_noise = True
        return spec.with_values(model)

    def _balanced(self, spec: Specification) -> Method:
        if not self.method.learns_noise:
            return self.method
        problem = self.method.of(spec).problem(spec.free_tree, self.views)
        return replace(self.method, family=first_family(problem))

    def polished(self, entry: Entry) -> Entry:
        spec = settle_specified(entry.spec, self.views, self.method)
        while freer := self.least_shared(spec):
            spec = freer[2]
        spec = spec if entry.name else _with_ties(spec, self)
        return replace(entry, spec=spec, model=spec.model(self.views))

    def is_level(self, kin: Kin) -> bool:
        tree = kin.best.tree
        return isinstance(tree, System) and all(rate == Number(0) for rate in tree.rates)

    def is_exact(self, entry: Entry) -> bool:
        return self.contest.is_exact(entry.kin.best)


def _with_ties(spec: Specification, finisher: Finisher) -> Specification:
    """A term that one state loses and another gains gets one set of values, if a test allows."""
    views, method, estimate = finisher.views, finisher.method, finisher.estimate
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
