"""A given formula, fitted as `manyview fit --formula` fits it. It searches for nothing."""

from dataclasses import dataclass, field, replace
from typing import Any

from manyview.baselines import fit
from manyview.engines.contract import Outcome, Task

REVISION = 2
ENV = fit.ENV
SUPPORT = replace(fit.SUPPORT, takes_limits=True, searches=False)


@dataclass(frozen=True)
class Options:
    formula: str = ""  # in the names of the dataset's columns; by default its accepted law
    shared: tuple[str, ...] = ()
    bounds: dict[str, Any] = field(default_factory=dict)  # by name: lowest and highest, or None
    errors: str = "constant"


def start() -> None:
    import manyview.fitting.fit  # noqa: F401


def search(task: Task, options: Options) -> Outcome:
    keywords = {
        "formula": options.formula,
        "shared": options.shared,
        "bound": options.bounds,
        "errors": options.errors if task.views[0].sigma is None else "auto",  # which is by sigma
    }
    return fit.search(task, fit.Options(keywords))
