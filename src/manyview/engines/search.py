"""One supervised search, from training rows to a run record."""

import time
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from manyview.core.views import View
from manyview.engines import adapters, audit, worker
from manyview.engines.contract import negotiate
from manyview.engines.delegation import (
    LONGEST_CAUSE,
    OVERSTAYED,
    START_LIMIT,
    Env,
    cpu_name,
    crash_cause,
    delegate,
)
from manyview.engines.records import Status
from manyview.engines.runs import Milestone, Run
from manyview.engines.supervisor import Exit
from manyview.errors import UserError
from manyview.model.names import Names
from manyview.model.settings import Settings

DEFAULT_GRACE = 120.0
_SHORTEST_TRY = 1.0  # seconds
_QUOTED_OUTPUT = 2000  # characters


def run_search(
    adapter: str,
    views: Sequence[View],
    settings: Settings,
    grace: float = DEFAULT_GRACE,
    env: Env | None = None,
    names: Names | None = None,
) -> tuple[Run, str]:
    """The run and the engine's output. The engine is killed `grace` seconds after its limit."""
    support = adapters.support(adapter, settings.options)
    settings, notes = negotiate(settings, support, has_sigma=views[0].sigma is not None)
    if not support.uncertainties:
        views = [replace(view, sigma=None) for view in views]
    ended, report, crashes = _with_restarts(adapter, views, names or Names(), settings, grace, env)
    proposals, rejections = audit.admit(report.get("candidates", []), views)
    status, cause = _verdict(ended, report, bool(proposals), rejections)
    flags = audit.flags(proposals[0], views, settings, support) if proposals else []
    finished = report.get("finished", False)
    restarts = [f"was restarted after a crash ({why[:LONGEST_CAUSE]})" for _, why in crashes]
    lost = sum(crash.cpu_seconds for crash, _ in crashes)
    run = Run(
        status=status,
        cause=cause[:LONGEST_CAUSE],
        model=proposals[0].model if proposals else None,
        engine_loss=proposals[0].engine_loss if proposals else None,
        front=proposals[1:],
        seconds=(report["seconds"] if finished else ended.seconds)
        + sum(crash.seconds for crash, _ in crashes),
        cpu_seconds=(report["cpu_seconds"] if finished else ended.cpu_seconds) + lost,
        peak_memory_mb=ended.peak_memory_mb,
        candidates=report.get("evaluated"),
        criteria=proposals[0].criteria if proposals else {},
        flags=flags,
        notes=[*notes, *restarts, *report.get("notes", [])],
        settings={"adapter": adapter} | asdict(settings),
        versions=report.get("versions", {}),
        packages=report.get("packages", {}),
        cpu=cpu_name(),
        revision=adapters.revision(adapter),
        history=[
            Milestone(lost + one["cpu_seconds"], proposal.model)
            for one in report.get("history", [])
            for proposal in audit.admit([one], views)[0]
        ],
        start_up_seconds=report.get("start_up_seconds"),
        screened_out=report.get("screened_out", 0),
    )
    output = [*(crash.output for crash, _ in crashes), ended.output]
    return run, "".join([*output, *(f"Dropped a candidate: {why}\n" for why in rejections)])


def check_engine(adapter: str, env: Env | None = None) -> dict[str, str]:
    """Start the engine once and return its versions, or raise with the cause."""
    ended, report = delegate(_script(adapter), None, START_LIMIT, env)
    if not report.get("finished"):
        said = ended.output.strip()[-_QUOTED_OUTPUT:]
        quote = f"\nIts output ended:\n{said}" if said else ""
        raise UserError(f"{adapter} can't start: {crash_cause(ended, report)}{quote}")
    return dict(report["versions"])


def _with_restarts(
    adapter: str,
    views: Sequence[View],
    names: Names,
    settings: Settings,
    grace: float,
    env: Env | None,
) -> tuple[Exit, dict[str, Any], list[tuple[Exit, str]]]:
    """The last try's end and report, and each earlier crash with its cause."""
    rows = [
        [
            one.name,
            one.X.tolist(),
            one.y.tolist(),
            None if one.sigma is None else one.sigma.tolist(),
        ]
        for one in views
    ]
    crashes: list[tuple[Exit, str]] = []
    while True:
        task = {
            "started": time.time(),
            "settings": asdict(settings),
            "views": rows,
            "names": [names.inputs, names.output],
            "grace": grace,
        }
        ended, report = delegate(_script(adapter), task, settings.time_limit + grace, env)
        left = settings.time_limit - ended.seconds
        # An exception in Python is the adapter's or the input's, and would come again.
        crashed = not (report.get("finished") or report.get("error") or ended.overstayed)
        if (
            not crashed
            or left < _SHORTEST_TRY
            or len(crashes) == adapters.load(adapter).SUPPORT.restarts
        ):
            return ended, report, crashes
        crashes.append((ended, crash_cause(ended, report)))
        settings = replace(settings, time_limit=left)


def _script(adapter: str) -> list[object]:
    return [worker.__file__, adapters.source_file(adapter)]


def _verdict(
    ended: Exit, report: dict[str, Any], has_model: bool, rejections: Sequence[str]
) -> tuple[Status, str]:
    if not report.get("finished"):
        if ended.overstayed:
            return "timeout", OVERSTAYED
        return "failed", crash_cause(ended, report)
    no_model = " ".join(["no finite model.", *rejections[:1]])
    if report["timed_out"]:
        return "timeout", "" if has_model else no_model
    return ("ok", "") if has_model else ("failed", no_model)
