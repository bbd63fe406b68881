"""From a start in the right valley to the maximum of the likelihood, to the last digit."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from manyview.core.sampling import in_own_order, some_rows, some_views
from manyview.core.views import Array, Floats
from manyview.estimation.joint import Joint
from manyview.estimation.likelihood import descend, rounding_of, tables_of
from manyview.estimation.linearisation import Linearisation
from manyview.estimation.optimiser import Stopping
from manyview.estimation.working import working_rows
from manyview.model.covariance.series import Series
from manyview.model.covariance.structures import Setting, Structure, markov_of
from manyview.model.covariance.whitening import AlongSeries
from manyview.model.families.family import Family, Terms
from manyview.model.model import Model
from manyview.model.problem import Design, Problem
from manyview.model.rows import Rows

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
        """With the scale, and the covariance of any structure, that suit these values."""
        rows, curve = problem.rows.whole, problem.curve(values)
        if problem.structure:
            problem = problem.with_whitening(_whitening_at(problem, problem.structure, curve))
        if problem.rows.whitening or rows.sigma_x is not None:
            rows = cls(problem, values).linearisation.rows.whole
        scale = problem.family.scale_for_fitting(rows, curve, problem.n_fitted)
        return cls(problem.with_noise(problem.family, scale if 0 < scale < np.inf else 1.0), values)

    @cached_property
    def model(self) -> Model:
        return self.problem.model(self.values)

    @cached_property
    @np.errstate(all="ignore")
    def linearisation(self) -> Linearisation:
        """Of the working rows."""
        problem, rows = self.problem, self.problem.rows
        whole, curve, jacobian = working_rows(problem, rows, rows.by_row(self.values.T))
        rows = rows if whole is rows.whole else Rows(whole, rows.lengths)
        if problem.prior_weights is None and not problem.is_pinned.any():
            return Linearisation(rows, curve, jacobian, problem.design)
        # A pinned value moves no row. A row of its own keeps it from seeming unidentified.
        prior = problem.prior_rows(self.values.T, np.arange(len(self.values)))
        places = range(len(jacobian))
        prior[places, places] += problem.is_pinned.T
        jacobian = jacobian * rows.by_row(~problem.is_pinned.T)
        return Linearisation(rows, curve, jacobian, problem.design, prior)

    @cached_property
    @np.errstate(all="ignore")
    def terms(self) -> Terms:
        linear, problem = self.linearisation, self.problem
        return problem.family.terms(linear.rows.whole, linear.curve, problem.scale)

    @cached_property
    def unwhitened(self) -> "Fit":
        """The same values and scale, without the problem's structure."""
        if not self.problem.structure:
            return self
        return Fit(self.problem.with_whitening(None), self.values)

    @cached_property
    def log_likelihood(self) -> float:
        family, whitening = self.problem.family, self.problem.rows.whitening
        working = self.linearisation.rows.whole
        of_working_rows = family.log_likelihood_of(working, self.linearisation.curve)
        if not whitening:
            return of_working_rows
        # A density in log y has a factor 1 / y, which must be that of the real rows.
        real = self.unwhitened.linearisation.rows.whole
        units = np.sum(family.saturated(real, 1.0) - family.saturated(working, 1.0))
        return of_working_rows + float(units) - whitening.log_determinant / 2

    @property
    def log_size(self) -> float:
        """Of a usual row's standard deviation, given the rows before it."""
        rows = self.problem.rows
        shrinkage = rows.whitening.log_determinant / len(rows.whole) / 2 if rows.whitening else 0
        return float(np.log(self.problem.scale)) + shrinkage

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
    """Values and weights are fitted in turn, unless the weights don't depend on the values."""
    if problem.matrix is not None:
        joint = Joint(problem, holds_coefficients)
        whole = maximum(joint.problem_at(start), joint.unknowns(problem.conformed(start)), stopping)
        return Fit.at(problem, joint.table(whole.values))
    fit = Fit.at(problem, problem.conformed(start))
    everyone = np.arange(len(problem.views))
    is_joint = bool(problem.terms) and not holds_coefficients
    views = everyone[None] if is_joint else everyone[:, None]
    design = problem.design if is_joint else Design.of_own(problem.is_own)
    if problem.law.precision / 10 > stopping.relative:  # it is solved numerically
        stopping = Stopping(min(stopping.steps, _SOLVED_STEPS), problem.law.precision / 10)
    for _ in range(_SCALE_ROUNDS):
        before = fit.log_size
        tables = descended(fit.problem, fit.values[views], views, design, stopping)
        fit = Fit.at(problem, tables.reshape(start.shape))
        has_priors = problem.prior_weights is not None
        if problem.family.has_fixed_weights and not (problem.structure or has_priors):
            break
        if abs(fit.log_size - before) < np.sqrt(stopping.relative):
            break
    return fit


def _whitening_at(problem: Problem, structure: Structure, curve: Floats) -> AlongSeries:
    rows, series = problem.rows.whole, Series.along(structure.axis, problem.rows, problem.law.tree)
    deviations = problem.family.row_spread(rows, curve) + np.zeros(len(curve))
    setting = Setting(series, np.nan_to_num(curve[series.order]), deviations[series.order])
    factor = markov_of([structure], setting).factorised()
    return AlongSeries(series.order - np.arange(len(curve)), factor)


def descended(
    problem: Problem, tables: Floats, views: Array, design: Design, stopping: Stopping
) -> Floats:
    """As `descend`, but no further than an exact law's rounding."""
    stopping = replace(stopping, absolute=rounding_of(problem)[views].sum(axis=1))
    return tables_of(descend(problem, tables, views, design, stopping))
