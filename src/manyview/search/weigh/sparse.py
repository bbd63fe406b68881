"""A contest on views that are too short to be fitted alone."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from manyview.core.sampling import some_views
from manyview.core.views import Dataset, View
from manyview.estimation.fitting import Method
from manyview.model.families.family import Family
from manyview.model.families.normal import BySize, Constant
from manyview.model.families.relative import Relative
from manyview.model.model import Model
from manyview.native.search import Progress
from manyview.search.discover.searching import search_natively
from manyview.search.weigh.contest import Contest
from manyview.search.weigh.entering import Entrants
from manyview.specifying.options import FitOptions

_SEARCHED_VIEWS, _FEWEST_VIEWS = 80, 3
_CANDIDATES = 40_000
_FINALISTS = 4  # families that the noise is judged by


def sparse_contest(
    dataset: Dataset,
    options: FitOptions,
    method: Method,
    on_progress: Callable[[Progress], None] | None,
) -> tuple[Contest, str]:
    """Also how the search ended."""
    found, ended_by = _found(dataset, options, on_progress)
    entrants, views = Entrants(dataset, options, is_open=True, is_sparse=True), dataset.views
    family = BySize() if method.learns_noise and method.family == Constant() else method.family
    working = family.weighted(views, None)
    contest = entrants.contest(working, family, found)
    if family == BySize() and contest.families():
        family, working = _likeliest_noise(entrants, contest, views)
    return entrants.final(contest, working, family, family != BySize()), ended_by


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
        other = entrants.on([view for view in working if view.name in seen], family)
        other.rerun(contest, _FINALISTS)
        if ranked := other.families():
            tried.append((ranked[0].score + other.bench.log_weights, family, working))
    return max(tried, key=lambda one: one[0], default=(0, BySize(), views))[1:]
