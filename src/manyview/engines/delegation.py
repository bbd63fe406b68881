"""Hands a task to a supervised process, and reads its report; see `reporting` for that side."""

import json
import os
import platform
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from manyview import launch
from manyview.core.files import write_json, write_text
from manyview.engines import reporting
from manyview.engines.packages import installed_packages
from manyview.engines.supervisor import Exit, InterruptedRunError, sandbox

START_LIMIT = 3600  # PySR's first import compiles for minutes
LONGEST_CAUSE = 500
OVERSTAYED = "killed for overstaying the limit"


@dataclass(frozen=True)
class Env:
    """A Python, and the variables that activating its conda env sets."""

    python: str
    variables: Mapping[str, str]

    @classmethod
    def current(cls) -> "Env":
        activation = re.compile(r"PATH|CONDA_PREFIX|(PYTHON_)?JULIA\w*")
        return cls(sys.executable, {k: v for k, v in os.environ.items() if activation.fullmatch(k)})


def delegate(
    script: Sequence[object], task: dict[str, Any] | None, limit: float, env: Env | None = None
) -> tuple[Exit, dict[str, Any]]:
    """`script` is a file that calls `reporting.serve`, and its arguments."""
    env = env or Env.current()
    with sandbox() as box:
        if task:
            write_text(box.folder / reporting.TASK_FILE, json.dumps(task))
        command = [env.python, "-Ps", launch.__file__, *map(str, script)]
        ended = box.run(command, limit, env.variables)
        path = box.folder / reporting.REPORT_FILE
        report = json.loads(path.read_bytes()) if path.exists() else {}
    if ended.code == reporting.OUT_OF_MEMORY:
        raise InterruptedRunError(f"The machine ran out of memory: {_last_line(ended)}")
    if ended.code == reporting.OUT_OF_SPACE:
        raise InterruptedRunError(
            f"The disk is full at {box.folder.parent}, where engines keep their scratch files. "
            "Free some space, or name another folder in TMPDIR."
        )
    return ended, report


def crash_cause(ended: Exit, report: dict[str, Any]) -> str:
    cause = report.get("error") or f"the engine {ended.describe()}. {_last_line(ended)}"
    return " ".join(cause.split())


def write_check(path: Path, versions: Mapping[str, str]) -> None:
    """Record that an engine started in this env."""
    found = {"versions": versions, "packages": installed_packages(), "env": asdict(Env.current())}
    write_json(path, {"format": 1} | found)


def cpu_name() -> str:
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return named[1] if named else platform.machine()


def _last_line(ended: Exit) -> str:
    return ended.output.strip().rpartition("\n")[2][:LONGEST_CAUSE]
