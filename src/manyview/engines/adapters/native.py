"""Our own engine."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING

from manyview.core.aggregations import AGGREGATIONS
from manyview.engines.contract import Candidate, Outcome, Support, Task
from manyview.expression.operators import OPERATORS
from manyview.native.options import Options

if TYPE_CHECKING:
    from manyview.stats.selection import Scored

__all__ = ["REVISION", "SUPPORT", "Options", "search", "start"]

REVISION = 3
SUPPORT = Support(
    package="numba",
    version=None,
    aggregations=AGGREGATIONS,
    parameter_cap=True,
    constants=True,
    constant_cap=True,
    uncertainties=True,
    seed=True,
    operators=OPERATORS,
    reduced_loss=True,
    progress=True,
)


def start() -> None:
    from manyview.native.search import load_entries

    load_entries()


def search(task: Task, options: Options) -> Outcome:
    from manyview.native import search as native

    lowest = math.inf

    def report(progress: native.Progress) -> None:
        nonlocal lowest
        if progress.loss < lowest and (best := progress.best()):
            lowest = progress.loss
            task.report(Outcome([_candidate(best)], progress.candidates, timed_out=True))

    result = native.search(task.views, task.settings, options, on_progress=report)
    found = [result.chosen, *result.front, *result.top] if result.chosen else []
    candidates = [_candidate(one) for one in {one.model.expression: one for one in found}.values()]
    return Outcome(
        candidates,
        result.candidates,
        timed_out=result.ended_by == "time",
        screened_out=result.candidates - result.fully_fitted,
    )


def _candidate(found: "Scored") -> Candidate:
    """Without the model itself, whose symbols are lettered anew like any engine's."""
    return replace(Candidate.of(found.model, found.loss, found.criteria), model=None)
