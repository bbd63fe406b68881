"""Spare copies of finished searches, where Snakemake won't delete them.

When one job of a batch fails, or Snakemake is killed before it has noted a job's end, it removes
the outputs. The repeated job then takes the spare copy. Copies go once a workflow has succeeded,
so that deleting a run file repeats its search.
"""

import hashlib
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from manyview.core.files import write_text
from manyview.studies.common.grid import Grid


def run_once(
    run_file: Path,
    what_decides_it: Sequence[str],
    run: Callable[[], tuple[Any, str]],
    write: Callable[[Path, Any], None],
) -> None:
    """`run` returns a record, with a status and a cause, and the engine's output."""
    key = hashlib.sha256(repr(what_decides_it).encode()).hexdigest()[:16]
    spare = run_file.with_name(f".{run_file.stem}.{key}.spare")
    if _restore(spare, run_file):
        print("This run had finished before, so its result was restored.")
        return
    record, output = run()
    if not record.cause:
        write(spare, record)
    write(run_file, record)
    print(output, record.status, record.cause)


def _restore(spare: Path, run_file: Path) -> bool:
    try:
        text = spare.read_text(encoding="utf-8")
        json.loads(text)
    except (FileNotFoundError, ValueError):
        return False
    write_text(run_file, text)
    return True


def discard_spares(grid: Grid) -> None:
    for spare in Path(grid.runs_folder).glob("*/*/*/.*.spare"):
        if spare.with_name(f"{spare.name.split('.')[1]}.json").exists():
            spare.unlink(missing_ok=True)
