"""Quick weighted least squares from many starts. It finds valleys, and gives no printed number.

A view's *loss* is Σ(residual / error scale)², with weights that stand in for the problem's family.
Methods change their tables of values in place. Large tables go to the compiled fitter, and all
others to `optimise`.
"""

import copy
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from manyview.core.views import Array, Floats, View
from manyview.errors import UserError
from manyview.estimation.likelihood import Likelihood, descend, rounding_of, tables_of
from manyview.estimation.optimiser import COLD, Stopping
from manyview.expression.formula import Formula, is_compilable
from manyview.model.families.lognormal import WeightedLogs
from manyview.model.families.normal import Weighted
from manyview.model.model import Model
from manyview.model.parameter import UNBOUNDED
from manyview.model.problem import POOLED, Design, Problem
from manyview.model.rows import Rows

STEPS = 40  # which take nearly all starts of NIST's problems to the bottom of their valleys
_TOLERANCE = 1e-7  # of the loss
_SAME_LOSS = 1e-4  # likewise: a thousand times what a finished fit leaves
# Up to so many rows, NumPy is done before the compiled fitter has been loaded. The size alone
# decides, so that no cache changes a result.
_SMALL_TABLE = 1500
_ROUNDING = 1e-12  # of y: what rounding leaves of an exact formula, with room to spare


def least_squares(problem: Problem, model: Model | None = None, in_logs: bool = False) -> Problem:
    """The problem that stands in for this one, with the weights that follow from a model's curves.

    Without a model they follow from the data. `in_logs`, a residual is y · log(y / law).
    """
    views = problem.family.weighted(problem.views, model)
    stand_in = problem if views is problem.views else problem.on(views)
    whole, scales = stand_in.rows.whole, np.asarray(stand_in.rows.whole.error_scale)
    if problem.terms:  # then it matters how the views weigh against each other
        units = np.array([*map(problem.family.unit, problem.views)])
        weights = (
            units / units.max() * (1 if problem.view_weights is None else problem.view_weights)
        )
        scales = scales / stand_in.rows.by_row(weights)
    rows = Rows(View("", whole.X, whole.y, scales), stand_in.rows.lengths)
    family = WeightedLogs() if in_logs else Weighted()
    independent = replace(stand_in, rows=rows, structure=None, matrix=None)
    return replace(independent, family=family, scale=1.0, aggregation=POOLED, has_priors=False)


class Screener:
    """Of a `least_squares` problem, each of whose values is a view's own or common to all."""

    def __init__(self, problem: Problem, compiles: bool | None = None) -> None:
        self.problem, self.law, self.tree = problem, problem.law, problem.law.tree
        self.columns, self.linear, self.is_own = self.law.names, self.law.linear, problem.is_own
        self.bounds, self.everyone = problem.bounds, np.arange(len(problem.views))
        self.has_common = not self.is_own.all()
        self.tolerance = max(_TOLERANCE, 10 * self.law.precision)
        self.same_loss = max(_SAME_LOSS, 50 * self.tolerance)
        self._exact = rounding_of(problem)
        self.rounding = self._exact * max(_ROUNDING / self.law.precision, 10) ** 2 + 1e-26
        self.compiles = len(problem.rows.whole) > _SMALL_TABLE if compiles is None else compiles
        self._compiled = None
        is_plain = isinstance(self.law, Formula) and not problem.is_pinned.any()
        if self.compiles and is_plain and is_compilable(self.tree):
            from manyview.estimation.starts.compiled import Compiled  # Numba is slow to load

            self._compiled = Compiled(problem)

    @cached_property
    def views(self) -> Sequence[View]:
        """With their error scales as `sigma`."""
        rows = self.problem.rows
        scales = rows.split(np.asarray(rows.whole.error_scale))
        return [
            View(view.name, view.X, view.y, sigma)
            for view, sigma in zip(self.problem.views, scales, strict=True)
        ]

    def of(self, problem: Problem) -> "Screener":
        return Screener(problem, self.compiles)

    def flat_losses(self) -> Floats:
        """Each view's, if the law were a constant."""
        rows = self.problem.rows
        y, scales = rows.whole.y, np.asarray(rows.whole.error_scale)
        y, scales = (np.log(y), scales / y) if self.problem.family.IN_LOGS else (y, scales)
        weights = (rows.by_row(np.minimum.reduceat(scales, rows.starts)) / scales) ** 2
        means = rows.by_view(weights * y) / rows.by_view(weights)
        return rows.by_view(((y - rows.by_row(means)) / scales) ** 2)

    def without_poles(self, values: Floats, among: Array, picks: Any = slice(None)) -> Array:
        """Which rows `among` a table surely have none, in the views that `picks` names."""
        if self._compiled:
            return self._compiled.without_poles(values, self.problem.boxes[picks], among)
        marked = np.array(among, bool)
        if marked.any():
            marked[among] = ~self.problem.has_pole(values[among], self.everyone[picks][among])
        return marked

    def unbounded(self) -> "Screener":
        other = copy.copy(self)
        parameters = [replace(parameter, bounds=UNBOUNDED) for parameter in self.problem.parameters]
        other.problem = replace(self.problem, parameters=parameters)
        other.bounds = other.problem.bounds
        return other

    def holding(self, columns: Sequence[int]) -> Array:
        held = np.zeros(len(self.columns), bool)
        held[list(columns)] = True
        return held

    def each(
        self,
        values: Floats,
        picks: Array | None = None,
        held: Any = False,
        steps: int = STEPS,
        tolerance: float = 0.0,
        precise: bool = False,
    ) -> Floats:
        """Fits the own values in each row to the view that `picks` names, and gives the losses.

        A `precise` fit starts near its answer, and keeps every digit.
        """
        picks = self.everyone if picks is None else picks
        is_free, tolerance = self.is_own & ~np.asarray(held), tolerance or self.tolerance
        if self._compiled:
            limits = self._limits(values, is_free)
            return self._compiled.each(values, picks, limits, steps, tolerance, precise)
        design = Design.of_own(is_free)
        return self._descend(values[:, None], picks[:, None], design, steps, tolerance, precise)[
            :, 0
        ]

    def together(
        self,
        values: Floats,
        held: Any = False,
        steps: int = STEPS,
        tolerance: float = 0.0,
        precise: bool = False,
    ) -> Floats:
        """Fits the common values too, in one table or a stack of them. Gives each view's loss."""
        if not self.has_common and values.ndim == 2:
            return self.each(values, None, held, steps, tolerance, precise)
        tables, tolerance = (
            values if values.ndim == 3 else values[None],
            tolerance or self.tolerance,
        )
        is_free = ~(held | np.zeros(len(self.columns), bool))
        if self._compiled:
            limits = self._limits(tables, is_free)
            losses = self._compiled.together(tables, limits, steps, tolerance, precise)
        else:
            design = Design.of(is_free & self.is_own, is_free & ~self.is_own, len(self.everyone))
            views = np.tile(self.everyone, (len(tables), 1))
            losses = self._descend(tables, views, design, steps, tolerance, precise)
        return losses.reshape(values.shape[:-1])

    def steer(self, values: Floats, aggregation: str) -> None:
        """The common values to where that aggregate of the views' losses is lowest.

        The worst or the median loss is no likelihood, and only the search's fitter knows it.
        """
        if not self._compiled:
            raise UserError(f"This law can't be fitted under --aggregation {aggregation}.")
        self._compiled.steer(values, self._limits(values, np.True_), aggregation)

    def _descend(
        self,
        tables: Floats,
        views: Array,
        design: Design,
        steps: int,
        tolerance: float,
        precise: bool,
    ) -> Floats:
        if not steps or not len(tables):
            np.clip(tables, *self.bounds, out=tables)
            likelihood = Likelihood(self.problem, views)
            return likelihood.costs(np.moveaxis(tables, -1, 0)) if len(tables) else 0.0 * views
        stopping = Stopping(steps, tolerance, self._exact[views].sum(axis=1))
        point = descend(self.problem, tables, views, design, stopping, 0.0 if precise else COLD)
        tables[:] = tables_of(point)
        return point.costs

    def _limits(self, values: Floats, is_free: Array) -> Floats:
        np.clip(values, *self.bounds, out=values)
        return np.array([np.where(is_free, end, values) for end in self.bounds])
