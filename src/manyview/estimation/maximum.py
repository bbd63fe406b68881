"""From a start in the right valley to the maximum of the likelihood, to the last digit."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from manyview.core.sampling import in_own_order, some_rows, some_views
from manyview.core.views import Array, Floats
from manyview.estimation.likelihood import descend, rounding_of, tables_of
from manyview.estimation.linearisation import Linearisation
from manyview.estimation.optimiser import Stopping
from manyview.model.families.family import Family
from manyview.model.model import Model
from manyview.model.problem import Design, Problem

# Steps, and the share of the cost that is left to gain. With 1e-14, values are within a millionth
# of a standard error, which NIST's certified digits need. With 1e-5, a likelihood can be compared.
CLOSELY, ROUGHLY = Stopping(500, 1e-14), Stopping(25, 1e-5)
_SOLVED_STEPS = 100  # for a rate law. One that takes more is crawling along a flat valley.
_SCALE_ROUNDS = 60  # far more than needed: the scale is nearly orthogonal to the values


@dataclass(frozen=True, eq=False)
class Fit:
    """A problem, whose `scale` is the fitted one, and a table of its values."""

    problem: Problem
    values: Floats

    @classmethod
    @np.errstate(all="ignore")
    def at(cls, problem: Problem, values: Floats) -> "Fit":
        """With the scale that suits these values."""
        rows, curve = problem.rows.whole, problem.curve(values)
        scale = problem.family.scale_for_fitting(rows, curve, problem.n_fitted)
        return cls(problem.with_noise(problem.family, scale if 0 < scale < np.inf else 1.0), values)

    @cached_property
    def model(self) -> Model:
        return self.problem.model(self.values)

    @cached_property
    @np.errstate(all="ignore")
    def linearisation(self) -> Linearisation:
        problem, rows = self.problem, self.problem.rows
        curve, jacobian = problem.law.at_rows(rows.whole.X, rows.by_row(self.values.T))
        return Linearisation(rows, curve, jacobian, problem.design)

    @cached_property
    def log_likelihood(self) -> float:
        rows = self.problem.rows.whole
        return self.problem.family.log_likelihood_of(rows, self.linearisation.curve)

    def under(self, family: Family) -> "Fit":
        """Roughly refitted from here, with another noise."""
        return maximum(self.problem.with_noise(family, 1.0), self.values, ROUGHLY)

    def sample(self, n_views: int, n_rows: int) -> "Fit":
        """Refitted to no more than about so many, which the order of rows can't change."""
        problem = self.problem
        if len(problem.views) <= n_views and len(problem.rows.whole) <= n_rows:
            return self
        places = {view.name: place for place, view in enumerate(problem.views)}
        views = some_rows([*map(in_own_order, some_views(problem.views, n_views))], n_rows)
        values = self.values[[places[view.name] for view in views]]
        return maximum(problem.on(views), values, ROUGHLY)


def maximum(
    problem: Problem, start: Floats, stopping: Stopping = CLOSELY, holds_coefficients: bool = False
) -> Fit:
    """Values and scale are fitted in turn, unless the values don't depend on the scale."""
    fit = Fit.at(problem, problem.conformed(start))
    everyone = np.arange(len(problem.views))
    is_joint = bool(problem.terms) and not holds_coefficients
    views = everyone[None] if is_joint else everyone[:, None]
    design = problem.design if is_joint else Design.of_own(problem.is_own)
    if problem.law.precision / 10 > stopping.relative:  # it is solved numerically
        stopping = Stopping(min(stopping.steps, _SOLVED_STEPS), problem.law.precision / 10)
    for _ in range(_SCALE_ROUNDS):
        before = fit.problem.scale
        tables = descended(fit.problem, fit.values[views], views, design, stopping)
        fit = Fit.at(problem, tables.reshape(start.shape))
        if problem.family.has_fixed_weights:
            break
        if abs(np.log(fit.problem.scale / before)) < np.sqrt(stopping.relative):
            break
    return fit


def descended(
    problem: Problem, tables: Floats, views: Array, design: Design, stopping: Stopping
) -> Floats:
    """As `descend`, but no further than an exact law's rounding."""
    stopping = replace(stopping, absolute=rounding_of(problem)[views].sum(axis=1))
    return tables_of(descend(problem, tables, views, design, stopping))
