"""Inside a supervised process: its task, and the report that it keeps on disk."""

import errno
import json
import os
import signal
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from manyview.engines.packages import installed_packages
from manyview.errors import UserError

TASK_FILE = "task.json"
REPORT_FILE = "report.json"
# The exit codes for trouble that is the machine's and not the engine's.
OUT_OF_MEMORY, OUT_OF_SPACE = os.EX_TEMPFAIL, os.EX_IOERR


class Report:
    def __init__(self) -> None:
        self.path = Path(REPORT_FILE).resolve()
        self.content: dict[str, Any] = {}

    def update(self, **fields: Any) -> None:
        text = json.dumps(self.content | fields)
        self.content |= fields
        partial = self.path.with_suffix(".partial")
        partial.write_text(text)
        partial.replace(self.path)


def serve(work: Callable[[Any, Report], None]) -> NoReturn:
    """Call `work` with the task in this folder, or with None if there is none, and exit."""
    code = _exit_code(work)
    sys.stdout.flush()
    os._exit(code)  # an engine's leftover threads must not hold the process open


def _exit_code(work: Callable[[Any, Report], None]) -> int:
    report, task = Report(), Path(TASK_FILE)
    try:
        report.update(packages=installed_packages())
        work(json.loads(task.read_bytes()) if task.exists() else None, report)
        report.update(finished=True)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except Exception as error:
        traceback.print_exc()
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
            return OUT_OF_SPACE
        if isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM:
            return OUT_OF_MEMORY
        kind = "" if isinstance(error, UserError) else f"{type(error).__name__}: "
        report.update(error=f"{kind}{error}")
        return 1
    return 0
