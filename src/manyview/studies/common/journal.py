"""Puts a finished run in its place, and loses neither it nor the one that it replaces.

When one job of a batch fails, or Snakemake is killed before it has noted a job's end, it takes back
the outputs. The repeated job then restores a spare copy. Copies go once a workflow has succeeded,
so that deleting a run file repeats its search.
"""

import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from manyview.core.files import write_bytes
from manyview.core.views import Split
from manyview.data.splitting.splits import read_split
from manyview.errors import UserError
from manyview.studies.common.checksums import digest
from manyview.studies.common.receipts import has_receipt
from manyview.studies.common.set_aside import set_aside


def run_once(
    run_file: Path,
    origin: Mapping[str, Any],
    split_file: Path,
    run: Callable[[Split], tuple[Any, str]],
    write: Callable[[Path, Any], None],
) -> None:
    """`run` returns a record, with a status and a cause, and the engine's output."""
    key = digest(json.dumps(origin, sort_keys=True).encode())[:16]
    spare = run_file.with_name(f".{run_file.stem}.{key}.spare")
    if _is_whole(spare):
        _make_room(run_file)
        write_bytes(run_file, spare.read_bytes())
        print("This run had finished before, so its result was restored.")
        return
    record, output = run(_rows(split_file, origin))
    record = replace(record, origin=origin)
    if not record.cause:
        write(spare, record)
    _make_room(run_file)
    write(run_file, record)
    print(output, record.status, record.cause)


def _rows(split_file: Path, origin: Mapping[str, Any]) -> Split:
    """A cluster job reads the config and the data's checksums anew, maybe hours after the split."""
    split = {key: value for key, value in origin["split"].items() if key != "withholds_a_view"}
    if not has_receipt(split_file, {"data": origin["data"], "split": split}):
        raise UserError(
            f"{split_file} wasn't made from the data and config as they are now. "
            "Start the workflow again."
        )
    return read_split(split_file)


def _make_room(run_file: Path) -> None:
    if run_file.exists():
        set_aside(run_file, run_file.read_bytes())


def _is_whole(spare: Path) -> bool:
    try:
        json.loads(spare.read_bytes())
    except (FileNotFoundError, ValueError):
        return False
    return True
