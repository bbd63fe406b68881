"""A whole search: laws are proposed, weighed, and given bands that cover the shortlist."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from manyview.core.sampling import in_own_order, some_views
from manyview.core.views import Dataset, View
from manyview.errors import UserError
from manyview.estimation.fitting import Method, settle_specified
from manyview.inference.estimate import Estimate
from manyview.inference.population_estimate import Pooler, estimate_of
from manyview.model.families.family import Family
from manyview.model.model import Model
from manyview.model.names import Names
from manyview.native.search import Progress
from manyview.search.discover.discovering import discover
from manyview.search.discover.proposal import Proposal
from manyview.search.weigh.candidates import Candidate
from manyview.search.weigh.choosing import weighed
from manyview.search.weigh.design import next_measurements
from manyview.search.weigh.entering import library_for
from manyview.search.weigh.shortlist import as_listed, naming_of, shortlist
from manyview.search.weigh.sparse import sparse_contest
from manyview.search.weigh.spreading import on_all_views
from manyview.search.weigh.verdict import verdict_on
from manyview.specifying.options import FitOptions
from manyview.specifying.pooling import is_too_sparse
from manyview.specifying.specification import Specification
from manyview.stats.selection import Scored, Selection

_IN_BANDS = 0.003  # the least weight of a law that they cover
_AS_DEAR = 10  # times a plain fit, for a population's
# Of more views than these, the search sees only some, and leaves time to fit the others.
_MOST_VIEWS, _SEARCHED_VIEWS, _SECONDS_A_VIEW = 200, 100, 3.5e-4
_WORTH_ALL_VIEWS = 0.05  # a weight

OnProgress = Callable[[Progress], None] | None
Search = Callable[[Dataset, FitOptions, Family, OnProgress], tuple[Proposal, Method]]


def for_law(
    dataset: Dataset, options: FitOptions, family: Family, on_progress: OnProgress
) -> tuple[Proposal, Method]:
    """Also how the chosen law's values were fitted."""
    if options.source != "native":
        return discover(dataset, options, family, on_progress)
    library_for(options)  # so that a mistake there needn't wait for the search
    few = dataset
    if options.weighs_laws and len(dataset.views) > _MOST_VIEWS:
        few = replace(dataset, views=tuple(some_views(dataset.views, _SEARCHED_VIEWS)))
        if options.seconds:
            left = options.seconds - _SECONDS_A_VIEW * len(dataset.views)
            options = replace(options, seconds=max(left, options.seconds / 4))
    proposal, method = discover(few, options.for_the_search(), family, on_progress)
    proposal, method = weighed(proposal, method, family, few, options)
    if few is not dataset:
        proposal = _on_all(proposal, few.views, dataset.views, method)
    return with_bands(proposal, dataset.views, method, options.level), method


def with_bands(proposal: Proposal, views: Sequence[View], method: Method, level: float) -> Proposal:
    """Which cover the shortlist."""
    plain = replace(method, declared={})

    def with_errors(one: Scored) -> Scored:
        if (one.weight or 0) < _IN_BANDS or len(proposal.selection.shortlist) < 2:
            return one
        return replace(one, model=Estimate(one.model, views, plain, level).model)

    return _with_alternatives(
        replace(proposal, selection=proposal.selection.mapped(with_errors)), views
    )


def _on_all(
    proposal: Proposal, seen: Sequence[View], views: Sequence[View], method: Method
) -> Proposal:
    """Only the laws of some weight, since each takes as long as a formula's fit."""
    first, *others = proposal.selection.shortlist
    listed = []
    for one in (first, *(one for one in others if (one.weight or 0) >= _WORTH_ALL_VIEWS)):
        spec = (
            proposal.spec if one is first and proposal.spec else Specification.of_model(one.model)
        )
        model = settle_specified(on_all_views(spec, seen, views), views, method).model(views)
        listed.append(replace(one, model=model))
    return replace(proposal, selection=of_shortlist(listed))


def _with_alternatives(proposal: Proposal, views: Sequence[View]) -> Proposal:
    listed = [
        one
        for one in proposal.selection.shortlist
        if (one.weight or 0) >= _IN_BANDS and one.model.inference
    ]
    if len(listed) < 2 or listed[0] is not proposal.selection.chosen:
        return proposal
    chosen, weights = listed[0], [one.weight or 0 for one in listed]
    alternatives = [
        (weight / weights[0], one.model)
        for weight, one in zip(weights[1:], listed[1:], strict=True)
    ]
    covered = replace(chosen, model=replace(chosen.model, alternatives=alternatives))
    is_open = proposal.verdict and proposal.verdict.kind != "no_law"
    return replace(
        proposal,
        selection=proposal.selection.mapped(lambda one: covered if one is chosen else one),
        next=next_measurements([one.model for one in listed], weights, views) if is_open else (),
    )


def for_population(
    dataset: Dataset, options: FitOptions, method: Method, on_progress: OnProgress, search: Search
) -> tuple[Estimate, Proposal]:
    """The laws are weighed without groups or conditions, and then fitted with them."""
    if not options.weighs_laws:
        raise UserError("A search for a population's law chooses by evidence. Leave out --select.")
    library_for(options)
    curves, names = dataset.without_conditions(), Names.of(dataset)
    pooler, estimates = Pooler(dataset, options, method), dict[int, Estimate]()

    def pooled(spec: Specification) -> Model:
        estimate = pooler.fitted(spec if spec.parameters else spec.sharing_nothing())
        estimates[id(estimate.model)] = estimate
        return estimate.model

    is_sparse = is_too_sparse(curves.views, options.bred_params) or min(map(len, curves.views)) < 2
    if is_sparse and not options.rates:
        proposal = _of_sparse_views(curves, options, method, on_progress, pooled)
    else:
        proposal = search(curves, options, method.family, on_progress)[0]
        proposal = replace(proposal, selection=_refitted(proposal.selection, pooled), next=())
    estimate = estimates[id(proposal.selection.model)]
    proposal = _with_alternatives(proposal, dataset.views).in_names(names)
    final = estimate_of(proposal.selection.model, dataset.views, estimate.method, options.level)
    final.cautions = estimate.cautions
    return final, proposal


def _refitted(selection: Selection, pooled: Callable[[Specification], Model]) -> Selection:
    listed: list[Scored] = []
    for one in selection.shortlist:
        try:
            listed.append(replace(one, model=pooled(Specification.of_model(one.model))))
        except UserError:
            if not listed:
                raise
    return of_shortlist(listed)


def of_shortlist(listed: list[Scored]) -> Selection:
    return Selection(listed[0], listed[:1], listed[:1], [], shortlist=listed)


def _of_sparse_views(
    dataset: Dataset,
    options: FitOptions,
    method: Method,
    on_progress: OnProgress,
    pooled: Callable[[Specification], Model],
) -> Proposal:
    views = [*map(in_own_order, dataset.views)]
    contest, ended_by = sparse_contest(
        replace(dataset, views=tuple(views)), options, method, on_progress
    )
    refusals: list[UserError] = []

    def finish(one: Candidate, spec: Specification) -> tuple[Specification, Model] | None:
        try:
            return spec, pooled(spec)
        except UserError as error:
            refusals.append(error)
            return None

    entries = shortlist(contest, len(views) * _AS_DEAR, finish)
    if not entries:
        raise (
            refusals[0]
            if refusals
            else UserError("No law was found that is defined on all views and keeps to the limits.")
        )
    verdict = verdict_on(contest, entries[0], None)
    listed = [as_listed(one, Scored(one.model, float("nan")), entries[0]) for one in entries]
    return Proposal(
        of_shortlist(listed), naming_of(contest, entries, verdict), None, ended_by, verdict=verdict
    )
