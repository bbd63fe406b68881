"""Fits of laws as the rest of manyview holds them: as models, and as specifications."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from manyview.core.aggregations import AGGREGATIONS
from manyview.core.views import Dataset, Floats, View
from manyview.errors import UserError, unknown_name
from manyview.estimation.covariance.learning import with_learned_scatter, with_named_structure
from manyview.estimation.fit import finished, fit, realigned
from manyview.estimation.maximum import CLOSELY, ROUGHLY, Fit
from manyview.estimation.noise import first_family, with_chosen_noise
from manyview.estimation.origin import Origin
from manyview.estimation.starts.effort import Effort
from manyview.expression.formula import check_size
from manyview.expression.system import System
from manyview.expression.tree import Node, role
from manyview.model.covariance.doubts import Doubts
from manyview.model.covariance.structures import Structure
from manyview.model.families.family import Family
from manyview.model.families.normal import Constant
from manyview.model.inference import Between
from manyview.model.law import law_of
from manyview.model.model import Model
from manyview.model.parameter import UNBOUNDED, Bounds, Parameter, Scope
from manyview.model.problem import POOLED, Factors, Problem
from manyview.specifying.options import FitOptions
from manyview.specifying.specification import Specification


@dataclass(frozen=True)
class Method:
    """All that makes a `Problem` of any law and views, and how hard to try."""

    aggregation: str = POOLED
    family: Family = field(default_factory=Constant)
    declared: Mapping[str, Parameter] = field(default_factory=dict)  # by symbol
    effort: Effort = field(default_factory=Effort)
    factors: Factors = field(default_factory=Factors)
    learns_noise: bool = False  # whether `family` is only where to start
    doubts: Doubts = field(default_factory=Doubts)
    structure: Structure | None = None  # under which the values are fitted
    matrix: Floats | None = None  # likewise
    between: Between = field(default_factory=dict)
    limits: Bounds = UNBOUNDED  # on the curve, which its bands keep to
    unsure: Sequence[str] = ()  # the constants that a search chose to share

    @classmethod
    def asked_for(cls, options: FitOptions, family: Family, **others: Any) -> "Method":
        low = -np.inf if options.lowest is None else options.lowest
        high = np.inf if options.highest is None else options.highest
        method = cls(family=family, learns_noise=options.learns_noise, limits=(low, high))
        return replace(method, doubts=options.doubts, **others)

    def of(self, spec: Specification) -> "Method":
        return replace(self, declared=spec.by_symbol)

    def knowing(self, dataset: Dataset) -> "Method":
        """The levels and conditions of its views, and any covariance matrix of its rows."""
        factors = Factors(dataset.levels, dataset.conditions, dataset.units)
        return replace(self, factors=factors, matrix=dataset.covariance)

    def problem(self, tree: Node, views: Sequence[View]) -> Problem:
        """A value that isn't declared has the scope that a stored model's letters stand for."""
        if self.aggregation not in (POOLED, *AGGREGATIONS):
            raise unknown_name("aggregation", self.aggregation, AGGREGATIONS)
        if isinstance(tree, System) and not self.is_least_squares:
            raise UserError("Rate laws and several y columns take no --aggregation. Leave it out.")
        check_size(tree)
        law, scopes = law_of(tree), {"parameter": Scope.OWN, "constant": Scope.SHARED}
        parameters = [
            self.declared.get(symbol) or Parameter(symbol, scopes[role(symbol)])
            for symbol in law.names
        ]
        problem = Problem.of(law, parameters, self.family, views, self.factors, self.aggregation)
        return replace(problem, structure=self.structure, matrix=self.matrix)

    @property
    def is_least_squares(self) -> bool:
        return self.aggregation in (POOLED, "mean", "sum")

    @property
    def bounds(self) -> dict[str, Bounds]:
        return {
            symbol: parameter.bounds
            for symbol, parameter in self.declared.items()
            if parameter.bounds != UNBOUNDED and parameter.scope is not Scope.FIXED
        }

    @property
    def fixed(self) -> list[str]:
        return [symbol for symbol, own in self.declared.items() if own.scope is Scope.FIXED]


def fit_formula(
    tree: Node,
    views: Sequence[View],
    method: Method | None = None,
    hints: Model | Sequence[Mapping[str, float]] = (),
) -> Model:
    """`hints` are parameters worth starting from, or an earlier fit to these views."""
    method = method or Method()
    problem = method.problem(tree, views)
    if isinstance(hints, Model):
        return fit(problem, method.effort, known=problem.table(hints)).model
    rows = [[hint.get(name, 1) for name in problem.law.names] for hint in hints]
    table = np.reshape(rows, (len(rows), len(problem.parameters))).astype(float)
    return fit(problem, method.effort, hints=table).model


def fit_specified(spec: Specification, views: Sequence[View], method: Method) -> Specification:
    """Its own values, if it has any for these views, are among the starts."""
    problem = method.of(spec).problem(spec.free_tree, views)
    known = spec.table(len(views)) if spec.values else None
    return spec.with_table(fit(problem, method.effort, known).values)


def settled(model: Model, views: Sequence[View], method: Method, quickly: bool = False) -> Model:
    """From where it is, to the nearest maximum."""
    problem = method.problem(model.tree, views)
    stopping = ROUGHLY if quickly else CLOSELY
    return finished(problem, problem.table(model), method.effort, stopping).model


def settle_specified(
    spec: Specification, views: Sequence[View], method: Method, quickly: bool = False
) -> Specification:
    problem, stopping = (
        method.of(spec).problem(spec.free_tree, views),
        ROUGHLY if quickly else CLOSELY,
    )
    return spec.with_table(
        finished(problem, spec.table(len(views)), method.effort, stopping).values
    )


def fit_with_noise(
    spec: Specification, views: Sequence[View], method: Method
) -> tuple[Specification, Method]:
    """A given law, from no starting values, under the noise that it shows."""
    origin = Origin(spec, views)
    near = origin.near
    problem = method.of(near).problem(near.free_tree, views)
    if method.learns_noise:
        problem = replace(problem, family=first_family(problem))
    known = near.table(len(views)) if near.values else None
    best, method = _with_noise(fit(problem, method.effort, known), method)
    spec = origin.moved_back(near.with_table(realigned(best, method.effort).values))
    return spec, method.of(spec)


def with_learned_noise(model: Model, views: Sequence[View], method: Method) -> tuple[Model, Method]:
    """The model is refitted under it."""
    problem = method.problem(model.tree, views)
    start = Fit.at(problem, problem.table(model))
    best, method = _with_noise(start, method)
    return model if best is start else best.model, method


def _with_noise(start: Fit, method: Method) -> tuple[Fit, Method]:
    def restart(poor: Fit) -> Fit:
        with suppress(UserError):
            return fit(poor.problem, method.effort, poor.values, stopping=ROUGHLY)
        return poor

    best = with_chosen_noise(start, restart) if method.learns_noise else start
    best = with_named_structure(with_learned_scatter(best, method.doubts), method.doubts)
    if best is not start:
        best = finished(best.problem, best.values, method.effort)
    family, structure = best.problem.family, best.problem.structure
    return best, replace(method, family=family, structure=structure, learns_noise=False)
