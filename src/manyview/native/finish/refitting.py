"""Refits models in the data's own units, and checks that they still behave."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from manyview.core.aggregations import AGGREGATIONS
from manyview.core.views import View
from manyview.errors import UserError
from manyview.expression.tree import symbol_order
from manyview.kernel.compile.jit import Array, Record
from manyview.kernel.evaluate.plausible import is_plausible
from manyview.kernel.evaluate.program import from_tree
from manyview.kernel.solve.fitter import keep_better
from manyview.kernel.solve.least_squares import Fitter
from manyview.kernel.solve.losses import PARAMETERS_ONLY, stand_in_power
from manyview.model.model import Model
from manyview.model.settings import Settings
from manyview.native.evolution.cost import cost_of
from manyview.native.frames import plain_frame
from manyview.native.options import Options
from manyview.native.problem import MAX_CAP, Problem
from manyview.native.units import Units
from manyview.stats.selection import EXACT_LOSS, Scored

_FINE = 1e-9
_ROW_STEPS = 200_000  # rows times steps
_FEWEST_STEPS, _MOST_STEPS = 3, 60


class Refitter:
    def __init__(self, views: Sequence[View], settings: Settings, options: Options) -> None:
        unscaled = Units((0,) * views[0].X.shape[1], 0)
        self.problem = Problem(plain_frame(views, unscaled), settings, options)
        self.views, self.domain = views, self.problem.domain()
        self.aggregation = AGGREGATIONS.index(settings.aggregation or "worst")
        self.fitter = Fitter(views, settings.max_size, 2 * MAX_CAP)
        self.steps = int(np.clip(_ROW_STEPS // sum(map(len, views)), _FEWEST_STEPS, _MOST_STEPS))

    def refit(self, model: Model) -> Scored | None:
        """None if it is too large, or breaks a constraint both before and after."""
        if model.size > self.problem.settings.max_size:
            return None
        program, start = from_tree(model.tree), self._table(model)
        if any(view.name not in model.parameters for view in self.views):
            self._start_new_views(program, start, model)
        for steps in (self.steps, 0):
            values = start.copy()
            loss = self.fitter.minimise(program, values, self.aggregation, steps, _FINE)
            if steps and loss < EXACT_LOSS:
                self.fitter.polish(program, values, stand_in_power(self.aggregation))
                loss = self.fitter.minimise(program, values, self.aggregation, 0, _FINE)
            if loss < math.inf and is_plausible(program, values, self.domain):
                return self._found(model, program, values, loss)
        return None

    def merit(self, found: Scored) -> float:
        return float(self.problem.merit(np.float64(found.loss), np.float64(found.cost or 0)))  # type: ignore[arg-type]

    def _found(self, model: Model, program: Record, values: Array, loss: float) -> Scored | None:
        cost = cost_of(program, self.fitter.rows, values, self.fitter.work)
        try:
            fitted = Model.of_table(model.tree, values, self.views)
        except UserError:
            return None
        return Scored(
            replace(fitted, names=model.names),
            loss,
            cost=cost if self.problem.policy.charges_cost else None,
        )

    def _table(self, model: Model) -> Array:
        columns, known = symbol_order(model.tree), model.parameters
        names = [view.name if view.name in known else next(iter(known)) for view in self.views]
        return np.array(
            [[*map(model.values_by_symbol(name).get, columns), 0] for name in names], float
        )

    def _start_new_views(self, program: Record, values: Array, model: Model) -> None:
        """Views that the search didn't see start from the seen view that suits them best."""
        fitter, columns = self.fitter, symbol_order(model.tree)
        fitter.refine(program, values, 0, _FINE)
        for name in model.parameters:
            other = np.tile(
                [*map(model.values_by_symbol(name).get, columns), 0.0], (len(values), 1)
            )
            keep_better(program, fitter.rows, values, other, fitter.work)
        fitter.refine(program, values, _MOST_STEPS, 1e-4, PARAMETERS_ONLY)
