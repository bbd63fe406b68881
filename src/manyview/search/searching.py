"""A whole search for a formula, on few views, on very many, or on those of a population."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from manyview.core.sampling import some_views
from manyview.core.views import Dataset, View
from manyview.errors import UserError
from manyview.estimation.fitting import Method, settle_specified
from manyview.inference.estimate import Estimate
from manyview.inference.population_estimate import Pooler, estimate_of
from manyview.model.families.family import Family
from manyview.model.model import Model
from manyview.model.names import Names
from manyview.native.search import Progress
from manyview.search.answer.answering import of_shortlist
from manyview.search.answer.forecast import with_shortlist_in_bands
from manyview.search.answer.spreading import on_all_views
from manyview.search.discover.discovering import discover
from manyview.search.discover.limits import limits_of
from manyview.search.discover.proposal import Proposal
from manyview.search.entering import rivals_of
from manyview.search.formulas import weighed
from manyview.search.master.searching import for_master
from manyview.search.master.template import Master
from manyview.search.proposers.known import library_for
from manyview.search.sparse import for_sparse_views
from manyview.search.templates import for_template
from manyview.specifying.options import FitOptions
from manyview.specifying.pooling import is_too_sparse
from manyview.specifying.specification import Specification
from manyview.stats.selection import Scored, Selection

# Of more views than these, the search sees only some, and leaves time to fit the others.
_MOST_VIEWS, _SEARCHED_VIEWS, _SECONDS_A_VIEW = 200, 100, 3.5e-4
_WORTH_ALL_VIEWS = 0.05  # a weight

OnProgress = Callable[[Progress], None] | None
Search = Callable[[Dataset, FitOptions, Family, OnProgress], tuple[Proposal, Method]]


def for_law(
    dataset: Dataset, options: FitOptions, family: Family, on_progress: OnProgress
) -> tuple[Proposal, Method]:
    """Also how the chosen law's values were fitted."""
    if options.source == "engine":
        return discover(dataset, options, family, on_progress)
    library_for(options)  # so that mistakes needn't wait for the search
    limits_of(dataset, options.limit_at)
    if options.template is not None and (master := Master.read(dataset, options)):
        return for_master(master, dataset, options, family, for_law)
    few = dataset
    if options.weighs_laws and len(dataset.views) > _MOST_VIEWS:
        few = replace(dataset, views=tuple(some_views(dataset.views, _SEARCHED_VIEWS)))
        if options.seconds:
            left = options.seconds - _SECONDS_A_VIEW * len(dataset.views)
            options = replace(options, seconds=max(left, options.seconds / 4))
    rivals = rivals_of(few, options, Method.asked_for(options, family))
    if options.template is not None:
        proposal, method = for_template(few, options, family, rivals)
    else:
        proposal, method = discover(few, options.for_the_search(), family, on_progress)
        proposal, method = weighed(proposal, method, family, few, options, rivals)
    if few is not dataset:
        proposal = _on_all(proposal, few.views, dataset.views, method, options.level)
    return proposal, method


def _on_all(
    proposal: Proposal, seen: Sequence[View], views: Sequence[View], method: Method, level: float
) -> Proposal:
    """Only rivals and the laws of some weight, since each takes as long as a formula's fit."""
    first, *others = proposal.selection.shortlist
    others = [law for law in others if (law.weight or 0) >= _WORTH_ALL_VIEWS or law.is_rival]
    listed = []
    for law in (first, *others):
        spec = (
            proposal.spec if law is first and proposal.spec else Specification.of_model(law.model)
        )
        spec = settle_specified(on_all_views(spec, seen, views), views, method)
        model = spec.model(views)
        model = Estimate(model, views, method.of(spec), level).model if others else model
        listed.append(replace(law, model=model))
    return with_shortlist_in_bands(
        replace(proposal, selection=of_shortlist(listed), next=()), views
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
        proposal = for_sparse_views(curves, options, method, on_progress, pooled)
    else:
        proposal = search(curves, options, method.family, on_progress)[0]
        proposal = replace(proposal, selection=_refitted(proposal.selection, pooled), next=())
    estimate = estimates[id(proposal.selection.model)]
    proposal = with_shortlist_in_bands(proposal, dataset.views).in_names(names)
    final = estimate_of(proposal.selection.model, dataset.views, estimate.method, options.level)
    final.cautions = estimate.cautions
    return final, proposal


def _refitted(selection: Selection, pooled: Callable[[Specification], Model]) -> Selection:
    listed: list[Scored] = []
    for one in selection.shortlist:
        try:
            listed.append(
                replace(
                    one, model=pooled(Specification.of_model(replace(one.model, inference=None)))
                )
            )
        except UserError:
            if not listed:
                raise
    return of_shortlist(listed)
