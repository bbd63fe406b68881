"""A system as a law: its outputs and their exact Jacobian, for many sets of values at once."""

from functools import cached_property
from typing import Any

import numpy as np

from manyview.core.views import Floats
from manyview.expression.system import ROUGH, System
from manyview.expression.tree import input_column, role, size, symbol_order, symbols
from manyview.kernel.rates.advancing import Rows
from manyview.kernel.rates.code import Code, compiled
from manyview.kernel.rates.course import Course, course_of
from manyview.kernel.rates.following import solve
from manyview.kernel.rates.steps import new_work

# From one jump to the next. A rough solution gives up soon, so that wild trial values cost little.
_MOST_STEPS, _MOST_IF_ROUGH = 200_000, 1500
_STAGES_A_ROW = 10  # about how often the rates are evaluated from one row to the next


class Solution:
    """See `model.law.Law`. Rows that can't be reached, as after a blow-up, are NaN."""

    def __init__(self, system: System, tolerance: float, most_steps: int = 0) -> None:
        self.system, self.names = system, symbol_order(system)
        self.tolerance = self.precision = tolerance
        self.row_cost = float(_STAGES_A_ROW * size(system))
        self._most_steps = most_steps or (_MOST_IF_ROUGH if tolerance >= ROUGH else _MOST_STEPS)
        used = [input_column(name) for name in symbols(system) if role(name) == "input"]
        marks = [system.schedule_place or 0, int(len(system.outputs) > 1)]
        self._n_inputs = 1 + max(*used, *system.held, *marks)

    @cached_property
    def _code(self) -> Code:
        return compiled(self.system, self._n_inputs)

    @cached_property
    def _course(self) -> Course:
        return course_of(self.system, self._most_steps)

    def values(self, X: Floats, table: Floats) -> Floats:
        return self._solved(X, table, 1)[..., 0]

    def linearised(self, X: Floats, table: Floats) -> tuple[Floats, Floats]:
        solved = self._solved(X, table, 1 + len(self.names))
        slopes = solved[..., 1:]
        return solved[..., 0], np.where(np.isfinite(slopes), slopes, 0).mT

    def at_rows(self, X: Floats, values: Floats) -> tuple[Floats, Floats]:
        """Neighbouring rows with the same values are solved as one course."""
        curve, jacobian = self.linearised(X[:, None], np.moveaxis(values, 0, -1))
        return curve[..., 0], np.moveaxis(jacobian[..., 0], -1, 0)

    def poles(self, table: Floats, boxes: Floats, sturdy: bool = False) -> Floats:
        """None, since its curve simply ends where it blows up."""
        return np.full(boxes[:, 0].shape, np.nan)

    def roughly(self, tolerance: float) -> "Solution":
        return Solution(self.system, tolerance)

    @property
    def tree(self) -> System:
        return self.system

    def _solved(self, X: Floats, table: Floats, width: int) -> Floats:
        *stack, n_rows = np.broadcast_shapes(X.shape[:-1], (*table.shape[:-1], 1))
        rows, tables = (
            np.empty((*stack, n_rows, self._n_inputs)),
            np.empty((*stack, len(self.names))),
        )
        rows[:], tables[:] = X[..., : self._n_inputs], table[..., : len(self.names)]
        solved, count = np.full((*stack, n_rows, width), np.nan), rows[..., 0].size
        is_timeless = ~np.isfinite(rows[..., 0])
        rows[is_timeless, 0] = self.system.origin
        if count:
            system, order = self.system, np.arange(count, dtype=np.int64)
            solve(
                self._code,
                new_work(len(system.states), width, self.tolerance, system.dosed or 0),
                self._course,
                Rows(rows.reshape(count, -1), order, solved.reshape(count, -1)),
                tables.reshape(count // n_rows, -1),
            )
        solved[is_timeless] = np.nan
        return solved

    @property
    def linear(self) -> Any:
        return np.zeros(len(self.names), bool)

    @cached_property
    def steep(self) -> Any:
        return np.isin(self.names, [name for one in self.system.rates for name in symbols(one)])
