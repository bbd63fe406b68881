"""Any symbolic regressor in scikit-learn's style, which knows nothing of views.

It is fitted to one view after another. The numbers in each formula that it finds are lifted to
parameters and fitted to every view, and the formula with the lowest loss wins.
"""

import re
import time
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any

from manyview.core.aggregations import AGGREGATIONS
from manyview.engines.contract import Candidate, Outcome, Support, Task, best_first
from manyview.errors import UserError
from manyview.expression.tree import Node, Symbol, input_names, substitute, symbols
from manyview.model.parser import parse

if TYPE_CHECKING:
    from manyview.core.views import View

REVISION = 1
SUPPORT = Support(
    package="scikit-learn",
    version=None,
    aggregations=AGGREGATIONS,
    parameter_cap=False,
    constants=False,
    constant_cap=False,
    uncertainties=True,
    seed=True,
    progress=True,
    takes_limits=False,
)

# What regressors commonly print, in terms of the first operand a and the second b.
_FUNCTIONS = {
    "add": "a + b",
    "sub": "a - b",
    "mul": "a*b",
    "div": "a/b",
    "neg": "-a",
    "inv": "a**-1",
    "Abs": "abs(a)",
}


@dataclass(frozen=True)
class Options:
    estimator: str = ""  # its class, such as gplearn.genetic.SymbolicRegressor
    arguments: dict[str, Any] = field(default_factory=dict)  # for that class
    printed_by: str = "__str__"  # the attribute or method that gives the fitted formula
    input_pattern: str = r"[xX]_?(\d+)"  # how that names an input, around its number
    first_input: int = field(default=0, metadata={"minimum": 0})
    functions: dict[str, Any] = field(default_factory=dict)  # like _FUNCTIONS


def start() -> None:
    import sklearn  # noqa: F401


def search(task: Task, options: Options) -> Outcome:
    """It stops between views, when another would end after the time limit."""
    started = time.monotonic()
    found: list[Candidate] = []
    for n_done, view in enumerate(task.views, start=1):
        tree = read_formula(_printed_fit(view, task.settings.seed, options), view, options)
        # A formula may have more numbers than some view has rows, or be undefined there.
        with suppress(UserError):
            found = best_first([*found, _for_all_views(tree, view, task)])
            task.report(Outcome(found, timed_out=True))
        seconds = time.monotonic() - started
        if n_done < len(task.views) and seconds + seconds / n_done > task.settings.time_limit:
            return Outcome(found, timed_out=True)
    return Outcome(found)


def _printed_fit(view: "View", seed: int, options: Options) -> str:
    module, _, name = options.estimator.rpartition(".")
    if not module:
        raise UserError("Name the regressor's class, with its module, in the option estimator.")
    estimator = getattr(import_module(module), name)(**options.arguments)
    if "random_state" in estimator.get_params():
        estimator.set_params(random_state=seed)
    estimator.fit(view.X, view.y)
    formula = getattr(estimator, options.printed_by)
    return str(formula() if callable(formula) else formula)


def read_formula(printed: str, view: "View", options: Options) -> Node:
    """In our own names for inputs and functions."""
    meanings = _FUNCTIONS | options.functions
    tree = parse(printed, {name: parse(meaning) for name, meaning in meanings.items()})
    ours = input_names(view.X.shape[1])
    inputs = {
        match[0]: Symbol(ours[int(match[1]) - options.first_input])
        for match in re.finditer(rf"\b{options.input_pattern}\b", printed)
    }
    if unknown := set(symbols(tree)) - set(inputs):
        raise UserError(f"{min(unknown)} in {printed} is no input. Set the option input_pattern.")
    return substitute(tree, inputs)


def _for_all_views(tree: Node, found_on: "View", task: Task) -> Candidate:
    from manyview.estimation.lifting import fitted_to, lifted
    from manyview.model.model import Model
    from manyview.stats.scores import training_loss

    model = fitted_to(lifted(Model(tree, {}, {found_on.name: {}})), task.views)
    return Candidate.of(model, training_loss(model, task.views, str(task.settings.aggregation)))
