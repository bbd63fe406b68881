"""The fitter as Python calls it."""

import math
from collections.abc import Sequence

from manyview.core.views import View
from manyview.kernel.compile.jit import Array, Record, load_entries
from manyview.kernel.evaluate.rows import pack
from manyview.kernel.solve.fitter import fit, sharpen
from manyview.kernel.solve.losses import PARAMETERS_ONLY, SUM, WORST, stand_in_power
from manyview.kernel.solve.work import LOSS, new_work

LEAST_SQUARES = 1.0  # as a power

_WITHIN_REACH = 2  # times a rival's loss, from where steering the constants may still beat it
_POLISH_STEPS = 60
_POLISH_TOLERANCE = 1e-13


class Fitter:
    """Fits programs to one set of views. Each method changes its table of values in place."""

    def __init__(self, views: Sequence[View], max_nodes: int, max_symbols: int) -> None:
        load_entries()
        self.rows = pack(views)
        self.work = new_work(len(views), max_symbols, max_nodes)

    def refine(
        self,
        program: Record,
        values: Array,
        steps: int,
        tolerance: float,
        power: float = PARAMETERS_ONLY,
    ) -> Array:
        """Each view's loss afterwards."""
        fit(program, self.rows, values, self.work, steps, tolerance, power, SUM, math.inf)
        return self.work.by_view[LOSS].copy()

    def polish(self, program: Record, values: Array, power: float = PARAMETERS_ONLY) -> None:
        """The last steps of a least-squares fit, in the form that keeps all the digits."""
        work = self.work._replace(precise=True)
        fit(
            program, self.rows, values, work, _POLISH_STEPS, _POLISH_TOLERANCE, power, SUM, math.inf
        )

    def minimise(
        self,
        program: Record,
        values: Array,
        aggregation: int,
        steps: int,
        tolerance: float,
        rival: float = math.inf,
    ) -> float:
        """The aggregate of the views' losses, with the constants steered to lower it."""
        arguments = program, self.rows, values, self.work, steps, tolerance
        reach = _WITHIN_REACH * rival
        loss = fit(*arguments, stand_in_power(aggregation), aggregation, reach)
        if not loss < reach:
            return loss
        if aggregation == WORST:
            return sharpen(*arguments, 1 / math.sqrt(tolerance))
        return fit(*arguments, PARAMETERS_ONLY, aggregation, math.inf)
