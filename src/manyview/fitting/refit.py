"""A known law on views that it wasn't found on."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from manyview.core.views import Dataset, Floats, View
from manyview.errors import UserError, counted
from manyview.estimation.fitting import Method, fit_formula
from manyview.estimation.maximum import maximum
from manyview.estimation.population.stored import at_modes, problem_of
from manyview.estimation.starts.effort import NO_POLES, POLE_PENALTY, Effort
from manyview.expression.system import System
from manyview.fitting.findings import Findings
from manyview.fitting.new_data import check_new_labels
from manyview.inference.earlier import Earlier
from manyview.inference.population_estimate import estimate_of
from manyview.model.driving import check_compartment, check_within_course
from manyview.model.families import family_named, suited_to
from manyview.model.inference import Inference
from manyview.model.model import Model
from manyview.model.parameter import Parameter, Scope
from manyview.model.population import Levels
from manyview.specifying.equations import check_steady
from manyview.specifying.options import FitOptions

_FOLDS = 5


def refit_law(model: Model, dataset: Dataset, options: FitOptions) -> Findings:
    """New parameters for these views, with the constants, noise and bounds as they were."""
    alternatives = []
    for odds, other in model.alternatives:
        with suppress(UserError):  # these views may be too short for it
            alternatives.append(
                (
                    odds,
                    refit_law(
                        replace(other, names=model.names.of_law(other.names)),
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
    earlier = None if model.population else Earlier.of(model)
    if model.population:
        check_new_labels(model, [view.name for view in views])
    elif earlier:
        method = replace(method, declared=earlier.declared(model))
    else:  # nothing is known of its constants but their values
        held = {
            symbol: Parameter(model.declared[symbol].name, Scope.FIXED, start=value)
            for symbol, value in model.constants.items()
        }
        method = replace(method, declared=model.declared | held)
    fitted = replace(refitted(model, views, dataset.levels), alternatives=alternatives)
    estimate = estimate_of(fitted, views, method, options.level, earlier)
    if method.effort.pole_penalty == NO_POLES and estimate.poles and not model.population:
        raise UserError(
            f"The law can't be fitted to view {next(iter(estimate.poles))!r} without being "
            "infinite or undefined between its rows. Fit a law to these data afresh."
        )
    return Findings.of(dataset, options, estimate)


@np.errstate(all="ignore")
def refitted(model: Model, views: Sequence[View], levels: Levels | None = None) -> Model:
    """`levels` are those of the new views, if the model has any."""
    method = _as_before(model, views)
    if model.population:
        return _in_population(model, views, method, levels or {})
    free = model.with_constants_as_numbers().tree
    fitted = fit_formula(free, views, method, [*model.parameters.values()])
    return Model(model.tree, model.constants, fitted.parameters, model.names)


def _in_population(model: Model, views: Sequence[View], method: Method, levels: Levels) -> Model:
    """Its coefficients and spreads stay as they are, and each view's rows settle the rest."""
    population = model.population
    assert population
    every = {}
    for column, known in population.levels.items():
        given = levels.get(column, known)
        placed = {view.name: population.check_level(column, given.get(view.name)) for view in views}
        every[column] = {**known, **placed}
    population = replace(population, levels=every, is_refitted=True)
    problem = problem_of(replace(model, population=population), views, method)
    if population.is_random:
        marginal = at_modes(population, problem, None)
        values, log_likelihood = marginal.values, marginal.log_likelihood
    else:
        known_values = [model.values_by_symbol(view) for view in model.parameters]
        usual = [np.median([row[name] for row in known_values]) for name in problem.law.names]
        start, design = np.tile(usual, (len(views), 1)), problem.design
        parts = zip(
            population.terms, population.coefficients, design.moved, design.weights, strict=True
        )
        for term, coefficient, place, weights in parts:
            start[weights != 0, place] = population.links[term.name].value(coefficient)[0]
        fit = maximum(problem, start, holds_coefficients=True)
        values, log_likelihood = fit.values, fit.log_likelihood
    if log_likelihood == -np.inf:
        raise UserError("The law is undefined at some of these rows, or gives them no chance.")
    population = replace(population, log_likelihood=log_likelihood)
    return replace(model, parameters=problem.model(values).parameters, population=population)


def _as_before(model: Model, views: Sequence[View]) -> Method:
    before = model.inference or Inference()
    dataset = Dataset(tuple(views), model.names.inputs, model.names.output)
    family = suited_to(dataset, family_named(before.errors, before.learned), before.robust)
    effort = Effort(
        pole_penalty=POLE_PENALTY if before.has_pole else NO_POLES,
        branch_like=next(iter(model.parameters.values()), {}),
    )
    return Method(
        family=family,
        declared=model.declared,
        effort=effort,
        doubts=before.doubts,
        limits=before.limits,
    )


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
