"""The estimate of a population, whose views' values are conditional modes."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from manyview.core.views import Dataset, Floats, View
from manyview.errors import UserError
from manyview.estimation.dispersion import Dispersions
from manyview.estimation.fitting import Method
from manyview.estimation.origin import Origin
from manyview.estimation.population.fit import PopulationFit, fit_population, typical_of
from manyview.estimation.population.marginal import Marginal
from manyview.estimation.population.maximising import finely_fitted
from manyview.estimation.population.spreads import with_correlations, without_idle_spreads
from manyview.estimation.population.stored import at_modes, population_of
from manyview.expression.tree import input_names
from manyview.inference.covariance import Given, PopulationCovariance, root_of
from manyview.inference.earlier import Earlier
from manyview.inference.estimate import Estimate
from manyview.inference.inflation import Inflation
from manyview.inference.joint_estimate import JointEstimate
from manyview.inference.population import Figure, typical_values
from manyview.inference.quantiles import quantile
from manyview.inference.tied_estimate import TiedEstimate
from manyview.model.model import Model
from manyview.model.names import Names
from manyview.model.parameter import Scope
from manyview.model.population import Population, Term, owners_of, values_at
from manyview.model.problem import Problem
from manyview.specifying.options import FitOptions
from manyview.specifying.pooling import as_population
from manyview.specifying.specification import Specification
from manyview.stats.block_arrow import lengths_of
from manyview.stats.criteria import Criteria, structure_length


def estimate_of(
    model: Model,
    views: Sequence[View],
    method: Method,
    level: float,
    earlier: Earlier | None = None,
) -> Estimate:
    """Of any model."""
    kind = Estimate
    if model.population and model.population.is_random:
        kind = PopulationEstimate
    elif method.matrix is not None:
        kind = JointEstimate
    elif method.between and not earlier:
        kind = TiedEstimate
    return kind(model, views, method, level, earlier)


class PopulationEstimate(Estimate):
    """Its intervals come from the curvature, on the scales of the links."""

    population: Population
    fit: PopulationFit
    covariance: PopulationCovariance

    def _fit(self, problem: Problem) -> PopulationFit:
        return PopulationFit.of(at_modes(self.population, problem, self.values))

    def _dispersions(self) -> Dispersions:
        return Dispersions.common(1.0, max(self.population.freedom), len(self.views))

    def _covariance(self) -> PopulationCovariance:
        marginal = self.fit.marginal
        return PopulationCovariance(
            self.fit.linearisation,
            self.weights,
            self.dispersions,
            Given(root_of(self.population.covariance), np.array(self.population.freedom)),
            marginal.hyper.loading,
            values_at(self.problem.links, marginal.modes.linear)[1].T,
            self.inflation,
        )

    @property
    def is_profiled(self) -> bool:
        return False

    @cached_property
    def intervals(self) -> Floats:
        return self._ends(self.fit.marginal.modes.linear.T, self.covariance.linear_roots)

    def _ends(self, linear: Floats, roots: Floats) -> Floats:
        moved, freedom = self.problem.design.moved, np.array(self.population.freedom)
        by_value = [freedom[moved == place].min() for place in range(len(self.names))]
        reach = np.linalg.norm(roots, axis=1) * quantile(self.level, by_value)
        with np.errstate(over="ignore"):
            ends = values_at(self.problem.links, np.transpose([linear - reach, linear + reach]))[0]
        return np.sort(ends.swapaxes(0, 1))

    def typical_values(self) -> dict[Term, Figure]:
        return typical_values(self.population, self.level)

    def typical_tables(self) -> tuple[list[str], Floats, Floats, Floats]:
        """For each group or for all: a label, the typical values, their intervals and roots."""
        population, terms = self.population, self.population.terms
        if {*population.levels} - {population.group}:
            return super().typical_tables()
        groups = [*dict.fromkeys(term.level for term in terms if term.level)] or [""]
        design = [
            [term.centre is None and term.level in (None, group) for term in terms]
            for group in groups
        ]
        by_term = np.array(design)[:, :, None] * owners_of(terms, self.problem.names)
        linear, roots = population.coefficients @ by_term, root_of(population.covariance) @ by_term
        values, stretch = values_at(self.problem.links, linear.T)
        labels = [f"(typical for {group})" if group else "(typical)" for group in groups]
        return labels, values.T, self._ends(linear, roots), roots * stretch.T[:, None]

    @property
    def shrinkage(self) -> dict[str, float]:
        """By how much the views' estimates spread less than their true values do."""
        if self.population.is_refitted:
            return {}
        marginal = self.fit.marginal
        seen = np.sqrt(np.mean((marginal.hyper.root @ marginal.modes.effects) ** 2, axis=1))
        names = [self.problem.names[place] for place in self.problem.random]
        return dict(
            zip(names, np.maximum(1 - seen / marginal.hyper.spreads, 0).tolist(), strict=True)
        )

    @cached_property
    def criteria(self) -> Criteria:
        log_likelihood, n_values = self.population.log_likelihood, self.population.n_values
        length = structure_length(self.free) + n_values * math.log(len(self.curve)) / 2
        return Criteria(log_likelihood, n_values, len(self.curve), length - log_likelihood)

    @cached_property
    def noise_level(self) -> float | None:
        return self.population.noise if self.family.base.HAS_SCALE else None

    @cached_property
    def scatter(self) -> Floats:
        growth = self.inflation.noise if self.inflation else np.ones(len(self.views))
        return self.population.noise * growth

    @cached_property
    def goodness(self) -> dict[str, Any]:
        """R² of all rows is about their common mean, since a view may have only one."""
        figures = super().goodness
        _, left, total, _ = self._squares(np.zeros(len(self.curve), int)).sum(axis=1)
        figures["r2"][-1] = 1 - left / total if total > 0 else np.nan
        return figures

    def _spare_rows(self) -> Any:
        spare = self.problem.rows.lengths - self.fit.marginal.used
        n_terms = sum(term.name not in self.population.drawn for term in self.population.terms)
        return np.rint(np.append(spare, spare.sum() - n_terms)).astype(int)


class Pooler:
    """Fits laws as populations of a dataset's views, as the options ask."""

    def __init__(self, dataset: Dataset, options: FitOptions, method: Method) -> None:
        if dataset.sigma_x_column or dataset.covariance is not None:
            raise UserError("A population takes neither --sigma-x nor --covariance.")
        self.dataset, self.options, self.method = dataset, options, method.knowing(dataset)

    def specified(self, spec: Specification) -> Specification:
        spec = spec.with_inputs(["X"], input_names(len(self.dataset.inputs)))
        return Origin(as_population(spec, self.dataset, self.options), self.dataset.views).near

    @np.errstate(all="ignore")
    def fitted(self, spec: Specification, name: str | None = None) -> PopulationEstimate:
        """It starts from the specification's values, if it has any. `name` is the library's."""
        found = fit_population(self.specified(spec), self.dataset.views, self.method)
        is_correlated = False if self.options.uncorrelated else self.options.correlated or None
        point = with_correlations(without_idle_spreads(found.best), is_correlated)
        estimate = self.estimate(found.spec, point, name)
        estimate.cautions = [
            f"{held} ends on its bound, and is held there. The other errors take that as certain."
            for held in found.held
        ]
        if found.other:
            values = zip(found.other.problem.names, typical_of(found.other), strict=True)
            shown = ", ".join(f"{label} = {value:.3g}" for label, value in values)
            estimate.cautions.append(
                f"A second minimum fits about as well, near {shown}. "
                "--start or --bound can choose it."
            )
        return estimate

    @np.errstate(all="ignore")
    def estimate(
        self, spec: Specification, point: Marginal, name: str | None
    ) -> PopulationEstimate:
        """From a finely fitted point."""
        if (fewer := without_idle_spreads(point)) is not point:
            point = finely_fitted(fewer)
        if point.log_likelihood == -np.inf:
            raise UserError(
                "The law is undefined at some rows for the values that the views would need."
            )
        asked = [label for label in spec.names if spec[label].scope is Scope.RANDOM]
        population = population_of(point, asked, self.options.group)
        values = dict(zip(point.problem.names, point.values.T, strict=True))
        spec = replace(spec, values=values).declaring(point.problem.parameters)
        views, names = self.dataset.views, replace(Names.of(self.dataset), law=name)
        method = replace(self.method, family=point.problem.family, learns_noise=False).of(spec)
        model = replace(spec.model(views, names), population=population)
        estimate = PopulationEstimate(model, views, method, self.options.level)
        if (widened := _with_doubts(population, estimate.inflation)) is population:
            return estimate
        return PopulationEstimate(
            replace(model, population=widened), views, method, self.options.level
        )


def _with_doubts(population: Population, inflation: Inflation | None) -> Population:
    """Only for values without a spread. A spread takes up what the rows' errors add."""
    is_within = np.array([term.name not in population.drawn for term in population.terms])
    if not inflation or not is_within.any():
        return population
    root = root_of(population.covariance)
    ratios = lengths_of(root @ inflation.shared, axis=0) / lengths_of(root, axis=0)
    factors = np.where(is_within, ratios, 1)
    covariance = np.outer(factors, factors) * population.covariance
    return replace(population, covariance=covariance.tolist())
