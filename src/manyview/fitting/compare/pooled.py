"""Comparisons of populations: of laws, or of one law's spreads, groups and conditions."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from manyview.estimation.population.fit import fit_population
from manyview.estimation.population.marginal import Hyperparameters, Marginal
from manyview.estimation.population.maximising import finely_fitted, roughly_fitted
from manyview.estimation.population.spreads import revived, with_correlations, without_spreads
from manyview.inference.estimate import Estimate
from manyview.inference.nested import Test, nested_test
from manyview.inference.population_estimate import Pooler
from manyview.model.parameter import Parameter, Scope
from manyview.specifying.specification import Specification

AS_ASKED = "all that was asked"


def fit_rivals(
    laws: Sequence[tuple[str, Specification, str | None]], pooler: Pooler
) -> dict[str, Estimate]:
    """Each with a label and any name. All get the kind of noise that the best shows."""
    laws = [(label, replace(spec, values={}), name) for label, spec, name in laws]
    fits: dict[str, Estimate] = {label: pooler.fitted(spec, name) for label, spec, name in laws}
    family = min(fits.values(), key=lambda estimate: estimate.criteria.aicc).family
    method = replace(pooler.method, family=family, learns_noise=False)
    for label, spec, name in laws:
        if type(fits[label].family.base) is not type(family.base):
            fits[label] = Pooler(pooler.dataset, pooler.options, method).fitted(spec, name)
    return fits


def fit_simpler_forms(
    spec: Specification, name: str | None, pooler: Pooler
) -> tuple[dict[str, Estimate], list[Test]]:
    """The law as it was asked for, and then without each spread, group and condition in turn."""
    spec = pooler.specified(replace(spec, values={}))
    spec, point, *_ = fit_population(spec, pooler.dataset.views, pooler.method)
    whole = pooler.estimate(spec, finely_fitted(point), name)
    fits: dict[str, Estimate] = {AS_ASKED: whole}
    tests = []
    for label, start in _simpler_forms(point):
        simpler = spec.declaring(start.problem.parameters)
        fits[label] = pooler.estimate(simpler, finely_fitted(start), name)
        tests.append(Test(label, AS_ASKED, *nested_test(fits[label], whole), False))
    if len(point.problem.random) > 1:
        label = "with correlations"
        fits[label] = tied = pooler.estimate(spec, with_correlations(point, True), name)
        if tied.criteria.n_values > whole.criteria.n_values:
            tests.append(Test(AS_ASKED, label, *nested_test(whole, tied), False))
    return fits, tests


def without_column(parameter: Parameter, column: str) -> Parameter:
    """Whose levels, or whose slope, no longer move it."""
    by = None if parameter.by == column else parameter.by
    covariates = tuple(name for name in parameter.covariates if name != column)
    is_shared = parameter.scope is Scope.EXPLAINED and not by and not covariates
    scope = Scope.SHARED if is_shared else parameter.scope
    return replace(parameter, scope=scope, by=by, covariates=covariates)


def _simpler_forms(point: Marginal) -> Iterator[tuple[str, Marginal]]:
    problem = point.problem
    for effect, place in enumerate(problem.random):
        yield f"no spread in {problem.names[place]}", without_spreads(point, [effect])
    moves = [(term.name, term.column) for term in problem.terms if term.column]
    for name, column in dict.fromkeys(moves):
        simpler = problem.declaring(
            [without_column(own, column) if own.name == name else own for own in problem.parameters]
        )
        # The coefficients start where they give the views' centres as nearly as they can.
        design, coefficients = simpler.design, np.zeros(len(simpler.terms))
        for place, centres in enumerate(point.hyper.centres):
            weights = design.weights[design.moved == place]
            coefficients[design.moved == place] = np.linalg.lstsq(weights.T, centres)[0]
        hyper = Hyperparameters(simpler, coefficients, revived(point))
        yield f"{name} not by {column}", roughly_fitted(hyper, point.modes, point.fineness)
