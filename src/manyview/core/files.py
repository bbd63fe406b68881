"""Files that are whole or absent, and versioned JSON."""

import csv
import io
import json
import math
import os
import re
import shutil
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from manyview.errors import UserError

PARTIAL = ".partial-"  # how the name of a file or folder begins while it is written

MAX_JSON_BYTES = 1_000_000_000

# After a sign, a number is just that, and signs alone, as in +/+, are nothing to run.
_FORMULA = re.compile(r"[=@\t\r]|'+[-+=@]|[-+](?![-+/ ]*$|[\d.,: ']+([eEdD][-+]?\d+)?\*?$)")


class NewerFormatError(UserError):
    """The file may be sound, but a later release wrote it."""


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path` once it is fully written."""
    partial = path.with_name(f"{PARTIAL}{uuid.uuid4().hex[:8]}{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
            os.replace(partial, path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise UserError(f"Can't write {path}: {error.strerror or error}.") from error


def remove_leftovers(paths: Iterable[Path]) -> None:
    """Those among them that a killed write left. No other write may be going on."""
    for path in [one for one in paths if one.name.startswith(PARTIAL)]:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)


def write_text(path: Path, text: str, encoding: str = "utf-8") -> None:
    write_bytes(path, text.encode(encoding))


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as partial, partial.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())  # network file systems report a full disk only here


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [escaped(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return text.getvalue()


def escaped(cell: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running a text cell as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unescaped(cell: str) -> str:
    return cell[1:] if escaped(cell[1:]) == cell else cell


def write_csv(path: Path, rows: Iterable[Iterable[object]]) -> None:
    """With a byte-order mark, by which Excel knows UTF-8."""
    write_text(path, csv_text(rows), "utf-8-sig")


def write_json(path: Path, content: Any) -> None:
    write_text(path, json_text(content))


def json_text(content: Any) -> str:
    return json.dumps(content, indent=1, allow_nan=False, ensure_ascii=False) + "\n"


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            is_small = os.fstat(file.fileno()).st_size <= limit
            content = file.read(limit + 1) if is_small else b""  # a pipe has no size
    except OSError as error:
        raise UserError(f"Can't read {path}: {error.strerror}.") from error
    if not is_small or len(content) > limit:
        raise UserError(f"{path} is larger than the limit of {limit // 10**6:,} MB.")
    return content


def read_json(path: Path, limit: int = MAX_JSON_BYTES) -> Any:
    content = read_bytes(path, limit)
    try:
        return json.loads(content)
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not valid JSON: {error}.") from error


def check_format(content: Any, kind: str, newest: int) -> None:
    version = content.get("format") if isinstance(content, Mapping) else None
    if not isinstance(version, int) or version < 1:
        raise UserError(f"This is not a manyview {kind}: it has no format number.")
    if version > newest:
        raise NewerFormatError(
            f"This {kind} has format {version}, and this manyview reads up to {newest}. "
            "Upgrade manyview."
        )


def finite_or_none(value: float | None) -> float | None:
    """Strict JSON has no NaN or infinity, so they are stored as null."""
    return float(value) if value is not None and math.isfinite(value) else None
