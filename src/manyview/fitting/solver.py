"""One formula's weighted least-squares problem, on the compiled fitter.

A *table* of values has a row for each view, and a column for each parameter and then each constant.
A view's loss is Σ(weight · residual / error scale)².
"""

import copy
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from manyview.core.views import Floats, View
from manyview.fitting.poles import Poles
from manyview.kernel.jit import Array
from manyview.kernel.least_squares import LEAST_SQUARES, Fitter, to_model, to_table
from manyview.kernel.program import from_tree, symbol_order
from manyview.kernel.rows import empty_rows
from manyview.kernel.separately import fit_each
from manyview.kernel.simd import WIDTH
from manyview.kernel.work import new_work
from manyview.model.inference import Bounds
from manyview.model.model import Model
from manyview.model.tree import Node, call, size

STEPS, TOLERANCE = 40, 1e-7
_LAST_STEPS, _FINE = 500, 1e-14


@dataclass(frozen=True)
class Objective:
    """What a fit minimises, whatever the formula."""

    views: Sequence[View]
    weights: Floats  # of each view
    in_logs: bool = False  # then a residual is y · log(y / law)
    bounds: Mapping[str, Bounds] = field(default_factory=dict)

    def bounds_of(self, columns: Sequence[str]) -> Floats:
        """The lowest and the highest row of a table."""
        ends = [self.bounds.get(name, (-math.inf, math.inf)) for name in columns]
        return np.array([*ends, (0, 0)], float).T

    def of_views(self, picks: Sequence[int]) -> "Objective":
        views = [self.views[pick] for pick in picks]
        return replace(self, views=views, weights=self.weights[list(picks)])


class Solver:
    def __init__(self, tree: Node, objective: Objective) -> None:
        self.tree, self.views, self.columns = tree, objective.views, symbol_order(tree)
        self.in_logs, self.weights = objective.in_logs, objective.weights
        solved = call("log", tree) if objective.in_logs else tree
        self.program = from_tree(solved)
        self.n_params, self.n_symbols = int(self.program["n_params"]), len(self.columns)
        weighted = [
            self._weighted(view, weight, objective.in_logs)
            for view, weight in zip(self.views, objective.weights, strict=True)
        ]
        self.fitter = Fitter(weighted, size(solved), self.n_symbols)
        self.rows = self.fitter.rows
        self._room = empty_rows(1, np.diff(self.rows.first).max(), self.views[0].X.shape[1])
        self._work = new_work(1, self.n_symbols, size(solved))._replace(
            limits=np.zeros((2, 1, self.n_symbols + 1))
        )
        self.bounds = objective.bounds_of(self.columns)
        self.poles = Poles(tree, self.views)
        self._plain_program = from_tree(tree)
        # What rounding leaves of each view's loss, with room to spare.
        signals = [np.linalg.norm(view.y / view.error_scale) ** 2 for view in self.views]
        self.rounding: Floats = 1e-24 * np.array(signals) * objective.weights**2 + 1e-26

    def _weighted(self, view: View, weight: float, in_logs: bool) -> View:
        """This undoes the kernel's division by the degrees of freedom."""
        freedom = max(len(view) - self.n_params, 1)
        sigma = np.full(len(view), view.error_scale / (weight * math.sqrt(freedom)))
        if in_logs:
            return View(view.name, view.X, np.log(view.y), sigma / view.y)
        return View(view.name, view.X, view.y, sigma)

    @property
    def linear(self) -> Array:
        """Which columns the formula is linear in, all at once."""
        bits = self._plain_program["linear"][self._plain_program["length"] - 1]
        return np.array([bits >> column & 1 for column in range(self.n_symbols)], bool)

    @property
    def is_linear(self) -> bool:
        """Whether the loss is a plain quadratic in all values."""
        is_bounded = np.isfinite(self.bounds[:, :-1]).any()
        return bool(self.linear.all() and not self.in_logs and not is_bounded)

    def flat_losses(self) -> Floats:
        """Each view's, if the law were a constant."""
        rows, first = self.rows, self.rows.first[:-1] * WIDTH
        weights = rows.weight**2
        means = np.add.reduceat(weights * rows.y, first) / np.add.reduceat(weights, first)
        about_mean = rows.y - np.repeat(means, np.diff(rows.first) * WIDTH)
        return np.add.reduceat(weights * about_mean**2, first) / np.maximum(
            rows.count - self.n_params, 1
        )

    def table(self, model: Model) -> Floats:
        return np.asarray(to_table(model, self.views))

    def model(self, values: Floats) -> Model:
        return to_model(self.tree, values, self.views)

    def _limits(self, values: Floats, held: Array) -> Floats:
        np.clip(values, *self.bounds, out=values)
        return np.ascontiguousarray(np.where(held, values, self.bounds[:, None]))

    def unbounded(self) -> "Solver":
        other = copy.copy(self)
        other.bounds = np.where(self.bounds[0] < self.bounds[1], [[-math.inf], [math.inf]], 0)
        return other

    def holding(self, columns: Sequence[int]) -> Array:
        held = np.zeros(self.n_symbols + 1, bool)
        held[list(columns)] = True
        return held

    def each(
        self,
        values: Floats,
        picks: Array | None = None,
        held: Array = False,
        steps: int = STEPS,
        tolerance: float = TOLERANCE,
        precise: bool = False,
    ) -> Floats:
        """Fits the parameters in each row to the view that `picks` names, and gives the losses."""
        picks = np.arange(len(values)) if picks is None else np.ascontiguousarray(picks, np.int64)
        limits = self._limits(values, held | self.holding(range(self.n_params, self.n_symbols)))
        losses, work = np.empty(len(values)), self._work._replace(precise=precise)
        arguments = self.program, self.rows, values, work, self._room, picks, limits, losses
        fit_each(*arguments, steps, tolerance)
        return losses

    def together(
        self,
        values: Floats,
        held: Array = False,
        steps: int = STEPS,
        tolerance: float = TOLERANCE,
        precise: bool = False,
    ) -> Floats:
        """Fits the constants too, by least squares. Gives each view's loss."""
        if self.n_symbols == self.n_params:
            return self.each(values, None, held, steps, tolerance, precise)
        fitter = self.fitter
        fitter.work = fitter.work._replace(limits=self._limits(values, held), precise=precise)
        return fitter.refine(self.program, values, steps, tolerance, LEAST_SQUARES)

    def finish(self, values: Floats, aggregation: int | None = None) -> Floats:
        """To the last digit. The constants minimise `aggregation`, or else the sum of squares."""
        losses = self.together(values, steps=_LAST_STEPS, tolerance=_FINE)
        if aggregation is not None and self.n_symbols > self.n_params:
            self.fitter.minimise(self.program, values, aggregation, 200, 1e-9)
        polish = self.together if aggregation is None else self.each
        on_bound = (values == self.bounds[0]) | (values == self.bounds[1])
        if np.isfinite(losses).all():
            losses = polish(values, held=on_bound, steps=60, tolerance=_FINE, precise=True)
        return losses
