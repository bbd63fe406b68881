"""A search under noise whose weights depend on the curve.

A short pilot search gives a curve. The real search then has that curve's weights. Where the noise
is to be learned, the search's own first fifth is the pilot, and goes on if the noise is constant.
"""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from manyview.core.sampling import in_own_order, some_rows
from manyview.core.views import Dataset, View
from manyview.estimation.fitting import Method, settled, with_learned_noise
from manyview.model.law import curves
from manyview.model.model import Model
from manyview.native.search import Progress
from manyview.search.discover.proposal import Proposal
from manyview.search.discover.searching import default_candidates, search_natively
from manyview.specifying.options import FitOptions
from manyview.stats.cost import cost
from manyview.stats.selection import Scored

_PILOT_SHARE = 0.2  # of a budget
_PILOT_CANDIDATES = 25_000
_ROWS_FOR_PILOTS = 5000

OnProgress = Callable[[Progress], None] | None


class _NoiseFoundError(Exception):
    """Ends a search that has turned out to have the wrong weights."""


def search_under(
    method: Method, dataset: Dataset, options: FitOptions, on_progress: OnProgress
) -> tuple[Proposal, Method]:
    """Also the method, with the noise that was learned on the way."""
    if method.family.FOLLOWS_CURVE:
        return _after_a_pilot(method, dataset, options, on_progress), method
    views, started, is_checked = (
        [in_own_order(view) for view in dataset.views],
        time.monotonic(),
        not method.learns_noise,
    )

    def check(found: Scored | None, spent: int) -> None:
        nonlocal is_checked
        is_checked = True
        if found and found.model.parameters.keys() >= {view.name for view in views}:
            model, learned = with_learned_noise(
                found.model, views, replace(method, aggregation="pooled")
            )
            if learned.family.base.FOLLOWS_CURVE:
                raise _NoiseFoundError(model, replace(method, family=learned.family), spent)

    def watch(progress: Progress) -> None:
        if on_progress:
            on_progress(progress)
        is_due = (
            progress.done > _PILOT_SHARE
            if options.seconds
            else progress.candidates
            > _PILOT_SHARE * (options.candidates or default_candidates(dataset))
        )
        if is_due and not is_checked:
            check(progress.best(), progress.candidates)

    try:
        proposal = _search(dataset, options, watch)
        if not is_checked and proposal.ended_by != "interrupt":
            check(proposal.selection.chosen, math.ceil(_PILOT_SHARE * (options.candidates or 0)))
    except _NoiseFoundError as found:
        pilot, method, spent = found.args
        return _with_weights_of(
            pilot, method, dataset, _rest(options, spent, started), on_progress
        ), method
    return proposal, method


def _search(
    dataset: Dataset, options: FitOptions, on_progress: OnProgress, is_pilot: bool = False
) -> Proposal:
    found = search_natively(dataset, options, dataset.units, on_progress, is_pilot)
    return Proposal(
        found, ended_by=found.ended_by, agreement=found.agreement, outsiders=found.outsiders
    )


def _with_weights_of(
    pilot: Model, method: Method, dataset: Dataset, options: FitOptions, on_progress: OnProgress
) -> Proposal:
    views = method.family.working([in_own_order(view) for view in dataset.views], pilot)
    return _search(replace(dataset, views=tuple(views)), options, on_progress)


def _rest(options: FitOptions, spent: int, started: float) -> FitOptions:
    seconds = options.seconds and max(
        options.seconds - time.monotonic() + started, _PILOT_SHARE * options.seconds
    )
    return replace(
        options,
        candidates=options.candidates and max(options.candidates - spent, 1),
        seconds=seconds,
    )


def _after_a_pilot(
    method: Method, dataset: Dataset, options: FitOptions, on_progress: OnProgress
) -> Proposal:
    family = method.family
    views, started = [in_own_order(view) for view in dataset.views], time.monotonic()
    n_pilot = min(math.ceil(_PILOT_SHARE * (options.candidates or 1e9)), _PILOT_CANDIDATES)
    seconds = options.seconds and _PILOT_SHARE * options.seconds
    first = replace(dataset, views=tuple(family.weighted(views, None)))
    result = _search(
        first, replace(options, candidates=n_pilot, seconds=seconds), on_progress, True
    )
    if result.selection.chosen and result.ended_by != "interrupt":
        pilot = _best_pilot(result.selection.front, views, method)
        return _with_weights_of(
            pilot, method, dataset, _rest(options, n_pilot, started), on_progress
        )
    return result


def _best_pilot(front: Sequence[Scored], views: Sequence[View], method: Method) -> Model:
    """Outliers may have hidden a good law's lead, so the whole front is judged again."""
    sample = some_rows(views, _ROWS_FOR_PILOTS)

    def judged(found: Scored) -> tuple[float, Model]:
        model = settled(found.model, sample, method, quickly=True)
        length = (found.cost or cost(model, sample)) - method.family.log_likelihood(
            sample, curves(model, sample)
        )
        return length if length < math.inf else math.inf, model

    return min(map(judged, front), key=lambda one: one[0])[1]
