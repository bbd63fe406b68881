"""A known law on views that it wasn't found on."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from manyview.core.views import Dataset, Floats, View
from manyview.errors import UserError, counted
from manyview.expression.system import System
from manyview.fitting.infer.estimate import Estimate
from manyview.fitting.new_data import check_new_labels
from manyview.fitting.options import FitOptions
from manyview.fitting.population.estimate import PooledEstimate, with_new_views
from manyview.fitting.result import Result
from manyview.fitting.solve.equations import check_steady
from manyview.fitting.solve.formula_fit import NO_POLES, POLE_PENALTY, Method, fit_formula
from manyview.model.driving import check_compartment, check_within_course
from manyview.model.inference import Inference
from manyview.model.model import Model
from manyview.model.parameter import Parameter, Scope
from manyview.stats.earlier import Earlier
from manyview.stats.families import family_named, suited_to

_FOLDS = 5


def refit_law(model: Model, dataset: Dataset, options: FitOptions) -> Result:
    """New parameters for these views, with the constants, noise and bounds as they were."""
    alternatives = []
    for odds, other in model.alternatives:
        with suppress(UserError):  # these views may be too short for it
            alternatives.append(
                (
                    odds,
                    refit_law(
                        replace(other, names=replace(model.names, symbols=other.names.symbols)),
                        dataset,
                        options,
                    ).model,
                )
            )
    names = replace(model.names, origins=dataset.origins or model.names.origins)
    model = replace(model, names=names, alternatives=alternatives).with_schedules(dataset.schedules)
    if isinstance(model.tree, System):
        check_steady(model.tree, dataset)
        check_compartment(model.tree, dataset.dosed)
        for view, periods in dataset.schedules.items():
            check_within_course(model.tree, view, periods)
    views, method = dataset.views, _as_before(model, dataset.views)
    if model.population:
        check_new_labels(model, [view.name for view in views])
        placed = with_new_views(model, views, method.family, dataset.levels)
        method = replace(method, declared=model.declared, earlier=None)
        return Result.of(dataset, options, PooledEstimate(placed, views, method, options.level))
    result = Result.of(
        dataset,
        options,
        Estimate(
            replace(refitted(model, views), alternatives=alternatives), views, method, options.level
        ),
    )
    if method.pole_penalty == NO_POLES and (poles := result.estimate.poles):
        raise UserError(
            f"The law can't be fitted to view {next(iter(poles))!r} without being infinite or "
            "undefined between its rows. Fit a law to these data afresh."
        )
    return result


def refitted(model: Model, views: Sequence[View]) -> Model:
    if model.population:
        return with_new_views(model, views, _as_before(model, views).family, {})
    free = model.with_constants_as_numbers().tree
    fitted = fit_formula(free, views, _as_before(model, views), [*model.parameters.values()])
    return Model(model.tree, model.constants, fitted.parameters, model.names)


def _as_before(model: Model, views: Sequence[View]) -> Method:
    before = model.inference or Inference()
    dataset = Dataset(tuple(views), model.names.inputs, model.names.output)
    family = suited_to(dataset, family_named(before.errors, before.learned), before.robust)
    declared = model.declared
    declared |= {
        symbol: Parameter(declared[symbol].name, Scope.FIXED, start=value)
        for symbol, value in model.constants.items()
    }
    sides = next(iter(model.parameters.values()), {})
    penalty, earlier = POLE_PENALTY if before.has_pole else NO_POLES, Earlier.of(model)
    return Method("pooled", family, declared, penalty, branch_like=sides, earlier=earlier)


def held_out_predictions(model: Model, view: View) -> Floats:
    """Each row's, from parameters that were fitted to other rows of the view."""
    n_folds = min(_FOLDS, len(view))
    if len(view) - -(-len(view) // n_folds) < (1 if model.population else model.n_params):
        raise UserError(
            f"View {view.name!r} is new, and its {counted(len(view), 'row')} can't both fit "
            f"{counted(model.n_params, 'parameter')} and test them."
        )
    folds, predicted = np.argsort(np.lexsort(view.X.T[::-1])) % n_folds, np.empty(len(view))
    for fold in range(n_folds):
        fitted = refitted(model, [view.take(np.flatnonzero(folds != fold))])
        predicted[folds == fold] = fitted.curve(view.X[folds == fold], view.name)
    return predicted
