"""From a user's data to a result: read, propose, fit, infer."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from manyview.core.views import Dataset
from manyview.fitting.discover.proposal import Naming, Proposal
from manyview.fitting.infer.estimate import Estimate
from manyview.fitting.library.laws import every_law, find_named
from manyview.fitting.options import FitOptions
from manyview.fitting.population.fit import chooser_for, fit_pooled, is_population
from manyview.fitting.reading import prepared, read
from manyview.fitting.result import Result
from manyview.fitting.solve.declared import as_declared
from manyview.fitting.solve.equations import specified
from manyview.fitting.solve.formula_fit import Method
from manyview.fitting.solve.noise import fit_with_noise
from manyview.fitting.solve.specification import Specification
from manyview.model.names import Names
from manyview.stats.selection import Selection


def fit(
    data: Any,
    *,
    x: str | Sequence[str] = (),
    y: str | Sequence[str] | None = None,
    view: str | Sequence[str] | None = None,
    sigma: str | Sequence[str] | None = None,
    **options: Any,
) -> Result:
    """Find the law behind `data`, or fit a known one, as `manyview fit` does.

    Parameters
    ----------
    data : DataFrame, path, or list of paths
        A row with an empty cell in a column that is used is left out, with a warning.
    x, y : str
        The columns of the inputs, and of what to explain. Either may be a list. By default y is the
        last column, and x the others.
    view : str
        The column that names each row's view, or a list of columns whose combinations do.
    sigma : str
        The column of the uncertainty of y.
    options
        Those of `manyview fit`, such as `formula="A*x/(B + x)"` or `law="hill"`.

    Raises
    ------
    UserError
        If an option is invalid or doesn't apply, or no law keeps to the limits.
    """
    chosen = FitOptions.of(**options)
    return fit_dataset(read(data, chosen, view, x, y, sigma), chosen).with_intervals().warn()


@np.errstate(all="ignore")  # trial values overflow as a matter of course, and are then passed over
def fit_dataset(
    dataset: Dataset, options: FitOptions, on_progress: Callable[[Any], None] | None = None
) -> Result:
    dataset, family = prepared(dataset, options)
    curves = dataset.without_conditions()
    method = Method(
        options.aggregation or "pooled",
        family,
        seed=options.random_state,
        learns_noise=options.learns_noise,
    )
    if options.source == "formula":
        spec, naming = _given_law(curves, options)
        is_random = is_population(
            dataset, options, len({*spec.parameters} - {*options.shared_within})
        )
        if is_random or options.shared_within:
            chooser = chooser_for(spec, dataset, options, method, is_random)
            pooled = fit_pooled(chooser, replace(Names.of(dataset), law=naming.name), options.level)
            return Result.of(
                dataset, options, pooled, Proposal(Selection.of_one(pooled.model), naming)
            )
        spec, method = fit_with_noise(spec, curves.views, method)
        proposal = Proposal(Selection.of_one(spec.model(curves.views)), naming)
    else:
        from manyview.fitting.rates.searching import for_rates  # these load the kernel
        from manyview.fitting.weigh import searching

        search = for_rates if options.rates else searching.for_law
        if options.source == "native" and is_population(dataset, options, options.bred_params):
            return Result.of(
                dataset,
                options,
                *searching.for_population(dataset, options, method, on_progress, search),
            )
        proposal, method = search(curves, options, family, on_progress)
    proposal = proposal.in_names(Names.of(curves))
    estimate = Estimate(proposal.selection.model, curves.views, method, options.level)
    conditioning = None
    if dataset.conditions:
        from manyview.fitting.conditions.tying import tie_to_conditions  # it loads the kernel

        proposal, estimate, conditioning = tie_to_conditions(proposal, estimate, dataset, options)
    return Result.of(dataset, options, estimate, proposal, conditioning)


def _given_law(dataset: Dataset, options: FitOptions) -> tuple[Specification, Naming]:
    if options.law is None:
        spec = specified(options.formula or "", dataset, options.dosed_state)
        return as_declared(spec, options), Naming()
    law = find_named(options.law, every_law(options.library))
    return as_declared(law.for_dataset(dataset, options.dosed_state), options), Naming.of(law)
