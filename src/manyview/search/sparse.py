"""A search on views that are too short to be fitted alone."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from manyview.core.sampling import in_own_order, some_views
from manyview.core.views import Dataset, View
from manyview.errors import UserError
from manyview.estimation.fitting import Method
from manyview.model.families.family import Family
from manyview.model.families.normal import BySize, Constant
from manyview.model.families.relative import Relative
from manyview.model.model import Model
from manyview.native.search import Progress
from manyview.search.answer.answering import answer
from manyview.search.answer.finishing import Entry
from manyview.search.answer.naming import with_other_names
from manyview.search.answer.of_formulas import FormulaFinisher
from manyview.search.discover.proposal import Proposal
from manyview.search.discover.searching import search_natively
from manyview.search.entering import Entrants, rivals_of
from manyview.search.formulas import NONE_KEEPS_TO_LIMITS
from manyview.search.loop import Budget
from manyview.search.weigh.candidates import Candidate
from manyview.search.weigh.contest import Contest
from manyview.specifying.options import FitOptions
from manyview.specifying.specification import Specification
from manyview.stats.selection import Scored

_SEARCHED_VIEWS, _FEWEST_VIEWS = 80, 3
_CANDIDATES = 40_000
_FINALISTS = 4  # families that the noise is judged by

Pooled = Callable[[Specification], Model]  # fits a law as a population


def for_sparse_views(
    dataset: Dataset,
    options: FitOptions,
    method: Method,
    on_progress: Callable[[Progress], None] | None,
    pooled: Pooled,
) -> Proposal:
    views = [*map(in_own_order, dataset.views)]
    dataset, rivals = replace(dataset, views=tuple(views)), rivals_of(dataset, options, None)
    found, ended_by = _found(dataset, options, on_progress)
    entrants = Entrants(dataset, options, rivals, is_sparse=True)
    family = BySize() if method.learns_noise and method.family == Constant() else method.family
    working = family.weighted(views, None)
    contest = entrants.contest(working, family, found)
    if family == BySize() and contest.families():
        family, working = _likeliest_noise(entrants, contest, views)
    contest = entrants.final(contest, working, family, family != BySize())

    finisher = _AsPopulations(contest, views, method, options, pooled)
    if not (answered := answer(contest.families(), finisher, entrants.budget, rivals)):
        raise finisher.refusals[0] if finisher.refusals else UserError(NONE_KEEPS_TO_LIMITS)
    proposal = answered.proposal
    naming = with_other_names(proposal.naming, contest, answered.entries)
    return replace(proposal, naming=naming, spec=None, ended_by=proposal.ended_by or ended_by)


class _AsPopulations(FormulaFinisher):
    holds_out = forecasts = False

    def __init__(
        self,
        contest: Contest,
        views: Sequence[View],
        method: Method,
        options: FitOptions,
        pooled: Pooled,
    ) -> None:
        super().__init__(contest, views, method, options)
        self.pooled, self.refusals = pooled, list[UserError]()

    def _finished(self, law: Candidate, spec: Specification) -> tuple[Specification, Model] | None:
        try:
            return spec, self.pooled(spec)
        except UserError as error:
            self.refusals.append(error)
            return None

    def polished(self, entry: Entry) -> Entry:
        return entry

    def rival(self, spec: Specification) -> Entry:
        return Entry(spec, self.pooled(spec), is_rival=True)

    def scored(self, model: Model, working: Sequence[View]) -> Scored:
        return Scored(model, float("nan"))


def _found(
    dataset: Dataset, options: FitOptions, on_progress: Callable[[Progress], None] | None
) -> tuple[list[Model], str]:
    """By the native search, in the longer views and with as few parameters as they allow."""
    usual = max(int(np.median([*map(len, dataset.views)])), 2)
    longer = some_views([view for view in dataset.views if len(view) >= usual], _SEARCHED_VIEWS)
    if len(longer) < _FEWEST_VIEWS:
        return [], "candidates"
    options = options.for_the_search()
    if not options.seconds:
        options = replace(options, candidates=options.candidates or _CANDIDATES)
    result = search_natively(
        replace(dataset, views=tuple(longer)), options, dataset.units, on_progress, is_pilot=True
    )
    return [one.model for one in result.everything], result.ended_by


def _likeliest_noise(
    entrants: Entrants, contest: Contest, views: Sequence[View]
) -> tuple[Family, Sequence[View]]:
    """Of one that goes with each view's size, a constant one, and one that goes with each y."""
    tried: list[tuple[float, Family, Sequence[View]]] = []
    seen = {view.name for view in contest.bench.views}
    for family in (BySize(), Constant(), Relative()):
        if family.FOLLOWS_CURVE and not all(view.y.min() > 0 for view in views):
            continue
        working = family.weighted(views, None)
        other = entrants.on([view for view in working if view.name in seen], family, Budget())
        other.enter(contest.finalists_for(other.bench, _FINALISTS))
        if ranked := other.families():
            tried.append((ranked[0].score + other.bench.log_weights, family, working))
    return max(tried, key=lambda one: one[0], default=(0, BySize(), views))[1:]
