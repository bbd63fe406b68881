"""The supervised process: starts one engine, runs its task and keeps a report on disk.

It runs in a scratch folder. Without a task file there, it only starts the engine.
"""

import platform
import sys
import time
from dataclasses import replace
from importlib import metadata
from typing import Any

import numpy as np

from manyview import __version__
from manyview.core.files import finite_or_none
from manyview.core.views import View
from manyview.engines import adapters
from manyview.engines.contract import Adapter, Outcome, Task
from manyview.engines.history import History
from manyview.engines.reporting import Report, serve
from manyview.errors import UserError
from manyview.expression.text import to_text
from manyview.model.settings import Settings

_GRACE_FOR_START_UP = 0.8  # the rest is for ending
_USUAL_START_UP = 10  # seconds
_LEAST_SHARE = 0.1  # of the time limit


def _work(task: Any, report: Report) -> None:
    adapters.expose_neighbours(sys.argv[1])
    adapter = adapters.load(sys.argv[1])
    report.update(versions=_versions(adapter))
    adapter.start()
    if task:
        _search(adapter, task, report)


def _versions(adapter: Adapter) -> dict[str, str]:
    package, wanted = adapter.SUPPORT.package, adapter.SUPPORT.version
    try:
        found = metadata.version(package)
    except metadata.PackageNotFoundError:
        raise UserError(f"{package} isn't installed here; is --use-conda missing?") from None
    if wanted and found != wanted:
        raise UserError(f"this adapter needs {package} {wanted}, and found {found}")
    ours = {"numpy": np.__version__, "python": platform.python_version(), "manyview": __version__}
    return {package: found} | ours


def _after_start_up(settings: Settings, seconds: float, grace: float) -> tuple[Settings, list[str]]:
    """A start that is too slow for the grace shortens the search, which would else be killed."""
    overrun = seconds - max(grace * _GRACE_FOR_START_UP, _USUAL_START_UP)
    if overrun <= 0:
        return settings, []
    limit = max(settings.time_limit - overrun, settings.time_limit * _LEAST_SHARE)
    return replace(settings, time_limit=limit), ["started slowly, which shortened its search"]


def _search(adapter: Adapter, task: Any, report: Report) -> None:
    views = [
        View(name, np.array(X), np.array(y), sigma and np.array(sigma))
        for name, X, y, sigma in task["views"]
    ]
    settings = Settings(**task["settings"])
    options = adapter.Options(**settings.options)
    if warm_up := getattr(adapter, "warm_up", None):
        warm_up(Task(views, settings, lambda outcome: None, *task["names"]), options)
    settings, late = _after_start_up(settings, time.time() - task["started"], task["grace"])
    started, cpu_started = time.monotonic(), time.process_time()
    history, bookkeeping = History(), 0.0
    report.update(start_up_seconds=cpu_started)

    def keep(outcome: Outcome) -> None:
        nonlocal bookkeeping  # an engine isn't charged for telling how it is doing
        called = time.process_time()
        cpu_seconds = called - cpu_started - bookkeeping
        candidates = [
            {
                "expression": to_text(one.tree),
                "constants": {name: float(value) for name, value in one.constants.items()},
                "parameters": {name: list(map(float, row)) for name, row in one.parameters.items()},
                "loss": float(one.loss),
                "criteria": {name: finite_or_none(value) for name, value in one.criteria.items()},
                "model": one.model and one.model.to_dict(),
            }
            for one in outcome.candidates
        ]
        if candidates:
            history.note(candidates[0], cpu_seconds)
        report.update(
            candidates=candidates,
            history=history.milestones,
            evaluated=None if outcome.evaluated is None else int(outcome.evaluated),
            screened_out=int(outcome.screened_out),
            timed_out=bool(outcome.timed_out),
            notes=[*late, *map(str, outcome.notes)],
            seconds=time.monotonic() - started,
            cpu_seconds=cpu_seconds,
        )
        bookkeeping += time.process_time() - called

    with np.errstate(all="ignore"):
        keep(adapter.search(Task(views, settings, keep, *task["names"]), options))


if __name__ == "__main__":
    serve(_work)
