"""From a dataset to what is found in it: propose a law, fit it, and infer."""

from collections.abc import Callable
from typing import Any

import numpy as np

from manyview.core.views import Dataset
from manyview.errors import UserError
from manyview.estimation.fitting import Method, fit_with_noise
from manyview.estimation.starts.effort import Effort
from manyview.fitting.findings import Findings
from manyview.fitting.reading import prepared
from manyview.inference.population_estimate import Pooler, estimate_of
from manyview.model.families.family import Family
from manyview.model.names import Names
from manyview.model.problem import POOLED
from manyview.search.discover.proposal import Naming, Proposal
from manyview.specifying.declared import as_declared, check_priors
from manyview.specifying.equations import specified
from manyview.specifying.functions import of_function
from manyview.specifying.library.laws import every_law, find_named
from manyview.specifying.options import FitOptions
from manyview.specifying.pooling import by_levels, is_population
from manyview.specifying.specification import Specification
from manyview.stats.selection import Selection


@np.errstate(all="ignore")  # trial values overflow as a matter of course, and are then passed over
def fit_dataset(
    dataset: Dataset, options: FitOptions, on_progress: Callable[[Any], None] | None = None
) -> Findings:
    dataset, family = prepared(dataset, options)
    curves, method = dataset.without_conditions(), method_for(options, family)
    if options.source == "formula":
        spec, naming = _given_law(curves, options)
        is_pooled = is_population(
            dataset, options, len({*spec.parameters} - {*options.shared_within})
        )
        check_priors(spec, dataset, options, is_pooled)
        if is_pooled:
            pooled = Pooler(dataset, options, method).fitted(spec, naming.name)
            proposal = Proposal(Selection.of_one(pooled.model), naming)
            return Findings.of(dataset, options, pooled, proposal)
        check_levels(dataset, options)
        spec = by_levels(spec, dataset, options)
        spec, method = fit_with_noise(spec, curves.views, method.knowing(curves))
        proposal = Proposal(Selection.of_one(spec.model(curves.views)), naming)
    else:
        from manyview.search import searching  # these load the kernel
        from manyview.search.rates.searching import for_rates

        search = for_rates if options.rates else searching.for_law
        if options.source == "native" and is_population(dataset, options, options.bred_params):
            found = searching.for_population(dataset, options, method, on_progress, search)
            return Findings.of(dataset, options, *found)
        proposal, method = search(curves, options, family, on_progress)
    proposal = proposal.in_names(Names.of(curves))
    estimate = estimate_of(proposal.selection.model, curves.views, method, options.level)
    conditioning = None
    if dataset.conditions:
        from manyview.search.conditions.tying import tie_to_conditions  # it loads the kernel

        proposal, estimate, conditioning = tie_to_conditions(proposal, estimate, dataset, options)
    return Findings.of(dataset, options, estimate, proposal, conditioning)


def method_for(options: FitOptions, family: Family) -> Method:
    effort = Effort(seed=options.random_state)
    return Method.asked_for(
        options, family, aggregation=options.aggregation or POOLED, effort=effort
    )


def check_levels(dataset: Dataset, options: FitOptions) -> None:
    """For a fit that is no population."""
    if options.shared_within and dataset.conditions:
        raise UserError("--shared NAME=COL goes with --condition only under --population.")


def _given_law(dataset: Dataset, options: FitOptions) -> tuple[Specification, Naming]:
    if callable(options.formula):
        return as_declared(of_function(options.formula, dataset), options), Naming()
    if options.law is None:
        spec = specified(options.formula or "", dataset, options.dosed_state)
        return as_declared(spec, options), Naming()
    law = find_named(options.law, every_law(options.library))
    return as_declared(law.for_dataset(dataset, options.dosed_state), options), Naming.of(law)
