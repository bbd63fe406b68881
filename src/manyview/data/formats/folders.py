"""Which files hold a dataset, and in what order. The Snakefile imports this."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path

from manyview.core.names import natural_key
from manyview.errors import UserError

WORKBOOKS = (".xlsx", ".xlsm", ".xls")
SUFFIXES = (".csv", ".ecsv", ".tsv", ".tab", ".txt", ".dat", *WORKBOOKS)
UNREADABLE = (".ods", ".xlsb", ".numbers", ".pzfx", ".prism", ".parquet")  # tables all the same
_NO_DATA = re.compile(r"\.|~\$|(readme|licen[cs]e|notes?)(\.txt|\.md|$)", re.IGNORECASE)


def table_files(paths: Sequence[Path]) -> list[Path]:
    """Each file once, and each folder's tables without its notes and hidden or lock files."""
    files: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise _missing(path)
        found = _tables_in(path) if path.is_dir() else [path]
        files |= {file.resolve(): file for file in found}
    return list(files.values())


def other_files(paths: Sequence[Path]) -> list[str]:
    """Those in the folders that aren't read."""
    return sorted(
        one.name for path in paths if path.is_dir() for one in _listed(path) if not _is_table(one)
    )


def _is_table(file: Path) -> bool:
    return file.name.lower().removesuffix(".gz").endswith(SUFFIXES + UNREADABLE)


def _listed(folder: Path) -> list[Path]:
    try:
        files = [file for file in folder.iterdir() if not file.is_dir()]
    except OSError as error:
        raise UserError(f"Can't read {folder}: {error.strerror}.") from error
    return [one for one in files if not _NO_DATA.match(one.name)]


def _tables_in(folder: Path) -> list[Path]:
    if not (files := [*filter(_is_table, _listed(folder))]):
        raise UserError(f"{folder} holds no table ({', '.join(SUFFIXES)}).")
    return sorted(files, key=lambda file: natural_key(file.name))


def _missing(path: Path) -> UserError:
    near = get_close_matches(path.name, [other.name for other in path.parent.glob("*")], n=1)
    hint = f" Did you mean {path.with_name(near[0])}?" if near else ""
    return UserError(f"{path} doesn't exist.{hint}")
