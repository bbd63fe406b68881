"""Users' files to views. The workflow and the command line both read through here."""

import csv
import logging
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np

from manyview.core.errors import UserError, counted
from manyview.core.views import Dataset, Floats, View
from manyview.data.columns import Columns, column_names, complete, find_column, read_numbers
from manyview.data.folders import natural_key, table_files
from manyview.data.layout import locate_table
from manyview.data.tables import MAX_ROWS, Table, check_bytes
from manyview.data.text_files import read_text_file
from manyview.data.workbooks import read_workbook

MAX_VIEWS = 10_000

logger = logging.getLogger(__name__)


def read_dataset(paths: Sequence[Path], asked: Columns | None = None) -> Dataset:
    """A view for each file or sheet, or for each label in the view column."""
    tables = load_tables(paths)
    columns = complete(tables[0], asked or Columns(), several_tables=len(tables) > 1)
    if not (asked and asked.x):
        _check_same_width(tables)
    return assemble_dataset(tables, columns)


def assemble_dataset(tables: Sequence[Table], columns: Columns) -> Dataset:
    """Without a y column, the views' y is NaN."""
    wanted = [*columns.x, *filter(None, (columns.y, columns.sigma))]
    n_inputs = len(columns.x)
    views = tuple(
        View(
            name,
            rows[:, :n_inputs],
            rows[:, n_inputs] if columns.y else np.full(len(rows), np.nan),
            rows[:, -1] if columns.sigma else None,
        )
        for name, rows in _groups(tables, columns.view, wanted, columns.sigma).items()
    )
    return Dataset(views, tuple(columns.x), columns.y or "", columns.view, columns.sigma)


def load_tables(paths: Sequence[Path]) -> list[Table]:
    """A table without a header borrows the first one of its width."""
    files = table_files(paths)
    _check_view_count(len(files))
    tables, n_rows = [], 0
    for file in files:
        found = _read_tables(file)
        tables += found
        n_rows += sum(len(table.numbers) for table in found)
        if n_rows > MAX_ROWS:
            raise UserError(f"The data has more rows than the limit of {MAX_ROWS:,}.")
    header = next((table.header for table in tables if table.header), None)
    return [
        replace(table, header=header)
        if header and not table.header and table.width == len(header)
        else table
        for table in _with_distinct_names(tables)
    ]


def _read_tables(path: Path) -> list[Table]:
    try:
        check_bytes(path.stat().st_size, path)
        grids = read_workbook(path) if path.suffix.lower() == ".xlsx" else [read_text_file(path)]
    except OSError as error:
        raise UserError(f"Can't read {path}: {error.strerror or error}.") from error
    except (csv.Error, EOFError, zlib.error) as error:
        raise UserError(f"Can't read {path} as a table: {error}.") from error
    return list(map(locate_table, grids))


def _groups(
    tables: Sequence[Table], view: str | None, wanted: Sequence[str], sigma: str | None = None
) -> dict[str, Floats]:
    """Each view's complete rows of the wanted columns."""
    groups: dict[str, list[Floats]] = {}
    for table in tables:
        values = read_numbers(table, wanted, positive=sigma)
        column = None if view is None else find_column(table, view)
        labels = [table.name] * len(values) if column is None else table.columns[column]
        if 2 * labels.count("") > len(labels):
            raise UserError(
                f"{table.origin}: most rows have no {view!r}. Fill the labels down to every row."
            )
        whole = ~np.isnan(values).any(axis=1) & np.array([label != "" for label in labels])
        if not whole.any():
            raise UserError(f"{table.origin} has no row with all of {', '.join(wanted)}.")
        _warn_of_gaps(table, whole, labels)
        members: dict[str, list[int]] = {}
        for row in np.flatnonzero(whole).tolist():
            members.setdefault(labels[row], []).append(row)
        for label, rows in members.items():
            groups.setdefault(label, []).append(values[rows])
        _check_view_count(len(groups))
    return {name: np.concatenate(groups[name]) for name in sorted(groups, key=natural_key)}


def _warn_of_gaps(table: Table, whole: np.ndarray, labels: Sequence[str]) -> None:
    gaps = np.flatnonzero(~whole)
    if not len(gaps):
        return
    lost = sorted(set(labels) - set(compress(labels, whole)) - {""})
    logger.warning(
        "%s: left out %s with a missing value (the first is row %d).%s",
        table.origin,
        counted(len(gaps), "row"),
        table.numbers[gaps[0]],
        f" Nothing remains of: {', '.join(lost)}." if lost else "",
    )


def _with_distinct_names(tables: Sequence[Table]) -> list[Table]:
    """run1/data.csv and run2/data.csv are two views, so they go by their whole paths."""
    uses = Counter(table.name for table in tables)
    return [replace(one, name=one.origin) if uses[one.name] > 1 else one for one in tables]


def _check_same_width(tables: Sequence[Table]) -> None:
    for table in tables:
        if table.width != tables[0].width:
            raise UserError(
                f"{tables[0].origin} has the columns {', '.join(column_names(tables[0]))}, but "
                f"{table.origin} has {', '.join(column_names(table))}. "
                "Name the ones to use (--x, --y)."
            )


def _check_view_count(n_views: int) -> None:
    if n_views > MAX_VIEWS:
        raise UserError(f"The data has more views than the limit of {MAX_VIEWS:,}.")
