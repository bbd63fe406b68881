"""The one statistical model, of which docs/statistics.md has the equations.

For the rows of view v,        y ~ Family(law(x, θᵥ), scale, covariance structure),
and for each of its values,    link(θᵥ) = designᵥ · β + bᵥ.

A value's `Scope` says which of these parts it has. A *table* of values has a row for each view and
a column for each of the law's names.
"""

import copy
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from manyview.core.names import label_key
from manyview.core.views import Array, Floats, View
from manyview.model.covariance.structures import Structure
from manyview.model.covariance.whitening import Whitening
from manyview.model.families.family import Family
from manyview.model.law import Law
from manyview.model.model import Model
from manyview.model.parameter import Parameter, Scope
from manyview.model.population import Levels, Link, Term, design_of
from manyview.model.rows import Rows

POOLED = "pooled"  # the aggregation of a likelihood, in which every row counts alike
_EDGE = 1e-6  # of an input's range. A pole at its very end, as at a dose of 0, isn't inside.


class Design(NamedTuple):
    """The unknowns of a fit: each view's own values, and coefficients that views share."""

    own: Array  # the places of the values that each view has for itself
    moved: Array  # for each coefficient, the place of the value that it moves
    weights: Floats  # by coefficient and view: how far it moves that value there

    @classmethod
    def of(cls, is_own: Array, is_common: Array, n_views: int) -> "Design":
        """With one coefficient for each value that is common to all views."""
        moved = np.flatnonzero(is_common)
        return cls(np.flatnonzero(is_own), moved, np.ones((len(moved), n_views)))

    @classmethod
    def of_own(cls, is_own: Array) -> "Design":
        """For views that are fitted one by one. Their other values stay as they are."""
        return cls(np.flatnonzero(is_own), np.zeros(0, int), np.ones((0, 1)))

    def shifts(self, n_values: int) -> Floats:
        """By coefficient, value and view: the derivative of the value in the coefficient."""
        shifts = np.zeros((len(self.moved), n_values, self.weights.shape[1]))
        shifts[np.arange(len(self.moved)), self.moved] = self.weights
        return shifts


@dataclass(frozen=True)
class Factors:
    """What is known of each view beside its rows."""

    levels: Levels = field(default_factory=dict)
    conditions: tuple[str, ...] = ()  # the last inputs
    units: Mapping[str, str] = field(default_factory=dict)

    def cells(self, column: str, views: Sequence[View]) -> Any:
        if column in self.levels:
            return np.array([self.levels[column][view.name] for view in views])
        place = self.conditions.index(column) - len(self.conditions)
        return np.array([view.X[0, place] for view in views])

    def terms_of(self, parameter: Parameter, views: Sequence[View]) -> Iterator[Term]:
        """An intercept, or one for each level, and then a slope for each covariate.

        A value goes as a power of a covariate that is measured from a true zero, such as a weight.
        """
        if parameter.by:
            for level in sorted({*self.levels[parameter.by].values()}, key=label_key):
                yield Term(parameter.name, parameter.by, level)
        else:
            yield Term(parameter.name)
        for column in parameter.covariates:
            cells = self.cells(column, views)
            has_offset = re.search("°|℃|^pH$", f"{column}{self.units.get(column, '')}")
            centre = float(f"{np.median(cells):.3g}")
            yield Term(
                parameter.name, column, None, centre, bool(cells.min() > 0 and not has_offset)
            )

    def design(self, terms: Sequence[Term], views: Sequence[View]) -> Floats:
        """By view and term."""
        columns = {term.column for term in terms if term.column}
        return design_of(terms, {name: self.cells(name, views) for name in columns}, len(views))


@dataclass(frozen=True, eq=False)
class Problem:
    law: Law
    parameters: Sequence[Parameter]  # one for each of the law's names
    family: Family
    views: Sequence[View]
    rows: Rows  # of those views
    terms: Sequence[Term]  # the coefficients β
    factors: Factors = field(default_factory=Factors)
    scale: float = 1.0  # of the noise
    links: Sequence[Link] = ()  # only a population's values have any
    is_correlated: bool = False  # whether its random effects may be
    aggregation: str = POOLED  # of the views' losses, which the shared values minimise
    structure: Structure | None = None  # of errors that depend on each other within views
    matrix: Floats | None = None  # or their covariance, by the rows' `position`
    has_priors: bool = True  # or else only pins count, as where the scale is unknown

    @classmethod
    def of(
        cls,
        law: Law,
        parameters: Sequence[Parameter],
        family: Family,
        views: Sequence[View],
        factors: Factors | None = None,
        aggregation: str = POOLED,
    ) -> "Problem":
        rows = Rows.of(views)
        problem = cls(
            law, (), family, views, rows, (), factors or Factors(), 1, (), False, aggregation
        )
        return problem.declaring(parameters)

    def declaring(self, parameters: Sequence[Parameter]) -> "Problem":
        """With these scopes. The terms of values that are shared by all views come first."""
        ranks = {Scope.SHARED: 0, Scope.EXPLAINED: 1, Scope.RANDOM: 2}
        with_terms = [parameter for parameter in parameters if parameter.scope in ranks]
        terms = [
            term
            for parameter in sorted(with_terms, key=lambda parameter: ranks[parameter.scope])
            for term in self.factors.terms_of(parameter, self.views)
        ]
        return replace(self, parameters=tuple(parameters), terms=terms)

    def with_scope(self, marks: Array, scope: Scope) -> "Problem":
        """In which the marked values are plainly own or shared."""
        return self.declaring(
            [
                replace(parameter, scope=scope, by=None, covariates=()) if is_marked else parameter
                for parameter, is_marked in zip(self.parameters, marks, strict=True)
            ]
        )

    def with_noise(self, family: Family, scale: float) -> "Problem":
        """It keeps all that has been worked out, none of which depends on the scale."""
        other = copy.copy(self)
        vars(other).update(family=family, scale=scale)
        return other

    def with_whitening(self, whitening: Whitening | None) -> "Problem":
        """Likewise."""
        other = copy.copy(self)
        vars(other).update(rows=replace(self.rows, whitening=whitening))
        return other

    def on(self, views: Sequence[View]) -> "Problem":
        """The same model, of other rows."""
        return replace(self, views=views, rows=Rows.of(views))

    def of_views(self, picks: Array) -> "Problem":
        views = [self.views[pick] for pick in picks]
        return replace(self, views=views, rows=self.rows.of_views(np.asarray(picks)))

    @property
    def names(self) -> list[str]:
        """The user's."""
        return [parameter.name for parameter in self.parameters]

    @property
    def starts(self) -> dict[str, float]:
        """Those that the user gave, by the law's names."""
        pairs = zip(self.law.names, self.parameters, strict=True)
        return {name: parameter.start for name, parameter in pairs if parameter.start is not None}

    def has_scope(self, scope: Scope) -> Array:
        return np.array([parameter.scope is scope for parameter in self.parameters], bool)

    @cached_property
    def is_own(self) -> Array:
        return self.has_scope(Scope.OWN)

    @cached_property
    def is_common(self) -> Array:
        """Marks the values that are the same in all views, however that was asked for."""
        design, is_common = self.design, np.zeros(len(self.parameters), bool)
        is_common[design.moved[np.all(design.weights == 1, axis=1)]] = True
        is_common[design.moved[np.ptp(design.weights, axis=1) > 0]] = False
        return is_common & ~self.has_scope(Scope.RANDOM)

    @cached_property
    def random(self) -> Array:
        """The places of the values that have a random effect."""
        return np.flatnonzero(self.has_scope(Scope.RANDOM))

    @cached_property
    def design(self) -> Design:
        moved = np.array([self.names.index(term.name) for term in self.terms], int)
        weights = self.factors.design(self.terms, self.views).T
        return Design(np.flatnonzero(self.is_own), moved, weights)

    @property
    def n_fitted(self) -> int:
        """Own values and coefficients."""
        return int(self.n_own.sum()) + len(self.terms)

    @cached_property
    def n_own(self) -> Array:
        """By view: the values that are fitted to it alone."""
        return np.asarray(np.sum(self.is_own & ~self.is_pinned, axis=1))

    @cached_property
    def _priors(self) -> Floats:
        """Tables of their means and their standard deviations, which are infinite without one."""
        tables = np.zeros((2, len(self.views), len(self.parameters)))
        tables[1] = np.inf
        for place, parameter in enumerate(self.parameters):
            for prior in parameter.priors:
                applies = [prior.view in (None, view.name) for view in self.views]
                tables[:, applies, place] = [[prior.mean], [prior.deviation]]
        return tables

    @cached_property
    def is_pinned(self) -> Array:
        """Marks the cells of a table that are fixed in their view."""
        return np.asarray(self._priors[1] == 0)

    @property
    def prior_means(self) -> Floats:
        return np.asarray(self._priors[0])

    @cached_property
    def prior_weights(self) -> Floats | None:
        """A table of 1 / standard deviation, if there is a prior. Views divide a shared value's."""
        is_given = np.isfinite(self._priors[1]) & ~self.is_pinned
        if not self.has_priors or not is_given.any():
            return None
        shares = np.where(self.is_own, 1, is_given.sum(axis=0).clip(1))
        return np.asarray(is_given / np.where(is_given, self._priors[1], 1) / np.sqrt(shares))

    def prior_rows(self, values: Floats, picks: Array) -> Floats:
        """Each prior is one more row of least squares. They are by column, row and picked view.

        `values` are by name and picked view. The last column has the residuals.
        """
        rows = np.zeros((len(values) + 1, len(values), len(picks)))
        if self.prior_weights is not None:
            weights = self.prior_weights[picks].T
            rows[range(len(values)), range(len(values))] = weights
            rows[-1] = weights * (self.prior_means[picks].T - values)
        return rows

    @cached_property
    def bounds(self) -> Floats:
        """The lowest of each value, and the highest."""
        return np.reshape([parameter.bounds for parameter in self.parameters], (-1, 2)).T * 1.0

    @property
    def is_linear(self) -> bool:
        """Whether its residuals are linear in the curve."""
        return self.family.is_linear and self.rows.whole.sigma_x is None

    @property
    def is_likelihood(self) -> bool:
        """Whether the fit minimises a sum over the views, and not their worst loss or the like."""
        return self.aggregation in (POOLED, "mean", "sum") or not self.terms

    @property
    def view_weights(self) -> Floats | None:
        """An aggregation takes each view's loss for its size and for each degree of freedom."""
        if self.aggregation == POOLED or not self.terms:
            return None
        units = np.array([*map(self.family.unit, self.views)])
        freedom = np.maximum(self.rows.lengths - self.is_own.sum(), 1)
        return np.asarray(units.max() / units / np.sqrt(freedom))

    @cached_property
    def boxes(self) -> Floats:
        """By view, the lowest and the highest of each input, within which a pole is a fault."""
        X, starts = self.rows.whole.X, self.rows.starts
        return shrunk(np.stack([end.reduceat(X, starts) for end in (np.minimum, np.maximum)], 1))

    def has_pole(self, table: Floats, picks: Any = slice(None)) -> Array:
        """For each row of values, whether it may have one in the view that `picks` names."""
        return ~np.isnan(self.law.poles(table, self.boxes[picks], sturdy=True)[:, 0])

    def curve(self, table: Floats) -> Floats:
        """At all rows."""
        values = self.rows.by_row(table.T).T
        curve = self.law.values(self.rows.whole.X[:, None], values)
        return np.ravel(curve) + np.zeros(len(values))

    def conformed(self, table: Floats) -> Floats:
        """Within bounds, and with one value for all views that share it: their median."""
        table = np.where(self.is_pinned, self.prior_means, np.clip(table, *self.bounds))
        for place, weights in zip(self.design.moved, self.design.weights, strict=True):
            members = table[weights != 0, place]
            if len(members) and members.min() != members.max():
                table[weights != 0, place] = np.median(members)
        return table

    def table(self, model: Model) -> Floats:
        return model.table(self.views)[:, :-1]

    def model(self, table: Floats) -> Model:
        return Model.of_table(self.law.tree, table, self.views)


def shrunk(boxes: Floats) -> Floats:
    """Without their very edges."""
    return np.asarray(boxes + _EDGE * (boxes[:, ::-1] - boxes))
