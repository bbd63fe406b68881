"""A search of any kind, and then its laws fitted as a formula would be."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from manyview.core.sampling import in_own_order
from manyview.core.views import Dataset, View
from manyview.errors import UserError
from manyview.estimation.fitting import Method, settled, with_learned_noise
from manyview.estimation.starts.effort import COMPILED
from manyview.model.families.family import Family
from manyview.model.model import Model
from manyview.native.search import Progress
from manyview.search.discover.constraints import Constraints
from manyview.search.discover.proposal import Proposal
from manyview.search.discover.reweighted_search import search_under
from manyview.search.discover.searching import native_aggregation, search_elsewhere
from manyview.specifying.options import FitOptions
from manyview.stats.criteria import criteria
from manyview.stats.scores import search_loss
from manyview.stats.selection import Scored, select

_ROWS_TO_REFIT_ALL = 20_000  # beyond, only the chosen law is


def discover(
    dataset: Dataset,
    options: FitOptions,
    family: Family,
    on_progress: Callable[[Progress], None] | None,
) -> tuple[Proposal, Method]:
    """Also how the chosen law's values were fitted."""
    if options.source == "engine":
        method = Method(options.aggregation or "worst", family, doubts=options.doubts)
        views = dataset.views
        found = [
            Scored(one, search_loss(one, views, method.aggregation))
            for one in search_elsewhere(views, options)
        ]
        defined = [one for one in found if one.loss < math.inf]
        return _checked(
            Proposal(select(defined, views, family, options.select, options.top))
        ), method
    method = Method.asked_for(
        options, family, aggregation=native_aggregation(options), effort=COMPILED
    )
    proposal, method = search_under(method, dataset, options, on_progress)
    chosen, views = _checked(proposal).selection.model, dataset.views
    start = replace(method, family=family, aggregation="pooled", matrix=dataset.covariance)
    learned = with_learned_noise(settled(chosen, views, start, quickly=True), views, start)[1]
    method = replace(learned, aggregation=method.aggregation, declared={})
    if not options.aggregation and options.select != "loss":
        method = replace(method, aggregation="pooled")
    return _refitted(proposal, dataset, options, method)


def _checked(proposal: Proposal) -> Proposal:
    if not proposal.selection.chosen:
        raise UserError("No model was found that is defined on all views and keeps to the limits.")
    return proposal


def _refitted(
    proposal: Proposal, dataset: Dataset, options: FitOptions, method: Method
) -> tuple[Proposal, Method]:
    """A search weighs all views alike. Its laws keep that loss, but get the likelihood's values."""
    views, chosen = [in_own_order(view) for view in dataset.views], proposal.selection.chosen
    constraints, unmoved = Constraints(dataset, options, dataset.units), []

    def refitted(one: Scored) -> Scored:
        model = one.model
        if _would_move(model, views, method) and (
            one is chosen or sum(map(len, views)) <= _ROWS_TO_REFIT_ALL
        ):
            model = settled(model, views, method, quickly=one is not chosen)
            if not constraints.has_the_shape(model, views):
                model = one.model
                unmoved.append(model)
        figures = criteria(model, views, method.family).by_name()
        return replace(one, model=model, criteria={**one.criteria, **figures})

    selection = proposal.selection.mapped(refitted)
    if options.select in ("aic", "bic", "mdl"):
        before = selection.chosen
        selection = select(selection.everything, views, method.family, options.select, options.top)
        if before and selection.chosen and selection.chosen.model is not before.model:
            proposal = replace(proposal, agreement=(0, proposal.agreement[1]))
    if selection.chosen and selection.chosen.model in unmoved:
        method = replace(method, aggregation=native_aggregation(options))
    return replace(proposal, selection=selection), method


def _would_move(model: Model, views: Sequence[View], method: Method) -> bool:
    pools = method.aggregation == "pooled" and model.n_constants > 0 and len(views) > 1
    is_whitened = method.structure is not None or method.matrix is not None
    is_reweighted = method.family.FOLLOWS_CURVE or method.family.n_learned > 0
    return pools or is_whitened or is_reweighted or views[0].sigma_x is not None
