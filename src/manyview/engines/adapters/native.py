"""Our own engine."""

from manyview.model.contract import AGGREGATIONS, Candidate, Outcome, Support, Task
from manyview.model.operators import OPERATORS
from manyview.native.options import Options

__all__ = ["REVISION", "SUPPORT", "Options", "search", "start"]

REVISION = 2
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
)


def start() -> None:
    from manyview.native.search import load_entries

    load_entries()


def search(task: Task, options: Options) -> Outcome:
    from manyview.native import search as native

    result = native.search(task.views, task.settings, options)
    found = [result.chosen, *result.front, *result.top] if result.chosen else []
    candidates = [
        Candidate(
            one.model.tree,
            one.model.constants,
            {
                name: [values[name] for values in one.model.parameters.values()]
                for name in one.model.parameter_names
            },
            one.loss,
            one.criteria,
        )
        for one in {one.model.expression: one for one in found}.values()
    ]
    return Outcome(candidates, result.candidates, timed_out=result.ended_by == "time")
