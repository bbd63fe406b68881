"""Users' files to views. The workflow and the command line both read through here."""

import csv
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from manyview.core.views import Dataset
from manyview.data.expressions.computing import tables_where
from manyview.data.expressions.grammar import columns_compared_with_text
from manyview.data.formats.folders import UNREADABLE, WORKBOOKS, other_files, table_files
from manyview.data.formats.long_files import read_text_tables
from manyview.data.formats.text_files import TextFile
from manyview.data.formats.workbooks import read_workbook
from manyview.data.layouts.finding import tables_in
from manyview.data.layouts.summaries import as_replicates
from manyview.data.layouts.wide import narrowed
from manyview.data.roles.columns import Columns, column_names, complete
from manyview.data.roles.grouping import assemble_dataset, check_view_count
from manyview.data.tables import MAX_ROWS, Layout, Table, check_bytes
from manyview.data.values.times import with_times
from manyview.errors import UserError, listed

_MOST_NAMED = 3


def read_dataset(
    paths: Sequence[Path], asked: Columns | None = None, layout: Layout | None = None
) -> Dataset:
    """A view for each file or sheet, or for each label in the view column."""
    asked, layout = asked or Columns(), layout or Layout()
    names = [
        *asked.x,
        *asked.conditions,
        *asked.views,
        *filter(None, (asked.sigma, asked.trials, None if layout.wide else asked.y)),
        *asked.further_y,
        *filter(None, [asked.dose]),
    ]
    labels = [*(asked.views or ["view"]), *asked.conditions, *asked.levels]
    labels += columns_compared_with_text(asked.where) if asked.where else []
    layout = replace(layout, names=names, labels=labels, y_is_named=bool(asked.y or asked.sigma))
    dataset = dataset_of(load_tables(paths, layout), asked, layout)
    if others := other_files(paths):
        shown = listed(others[:_MOST_NAMED]) + (
            f" and {len(others) - _MOST_NAMED} more" if others[_MOST_NAMED:] else ""
        )
        return replace(dataset, left_out=(*dataset.left_out, f"the folder's {shown}"))
    return dataset


def dataset_of(tables: Sequence[Table], asked: Columns, layout: Layout) -> Dataset:
    if asked.where:
        tables = tables_where(tables, asked.where)
    if layout.wide and (asked.further_y or asked.dose):
        raise UserError("With --wide the columns are the views, so there is one y and no --dose.")
    if layout.wide or not (asked.y or asked.sigma):
        tables = [*map(as_replicates, tables)]
    if layout.wide:
        tables, asked = narrowed(tables, asked)
    columns = complete(tables[0], asked, several_tables=len(tables) > 1)
    if not asked.x:
        _check_same_width(tables)
    tables, origins = with_times(tables, columns, layout.time_format)
    dataset = assemble_dataset(tables, columns, origins).split_by_conditions()
    check_view_count(len(dataset.views))
    return dataset


def load_tables(paths: Sequence[Path], layout: Layout) -> list[Table]:
    """A table without a header borrows the first one of its width."""
    files = table_files(paths)
    check_view_count(len(files))
    _check_layout(files, layout)
    tables, n_rows, n_sources = [], 0, 0
    for file in files:
        found = _read_tables(file, layout)
        tables += found
        n_sources += len({table.source or table.name for table in found})
        n_rows += sum(len(table.numbers) for table in found)
        if n_rows > MAX_ROWS:
            raise UserError(f"The data has more rows than the limit of {MAX_ROWS:,}.")
    if n_sources > 1:
        tables = [
            replace(one, name=f"{one.source}: {one.name}") if one.source else one for one in tables
        ]
    header = next((table.header for table in tables if table.header), None)
    return [
        replace(table, header=header)
        if header and not table.header and table.width == len(header)
        else table
        for table in _with_distinct_names(tables)
    ]


def _is_workbook(path: Path) -> bool:
    return path.suffix.lower() in WORKBOOKS


def _check_layout(files: Sequence[Path], layout: Layout) -> None:
    if layout.header is not None and layout.header < 0:
        raise UserError(f"--header counts lines from 1, and is 0 for none, not {layout.header}.")
    if layout.sheet is not None and not any(map(_is_workbook, files)):
        raise UserError(f"--sheet is for workbooks, and {files[0]} is none.")
    for flag, given in (("--delimiter", layout.delimiter), ("--encoding", layout.encoding)):
        if given is not None and all(map(_is_workbook, files)):
            raise UserError(f"{flag} is for text files, and {files[0]} is a workbook.")
    for file in files:
        if file.suffix.lower() in UNREADABLE:
            raise UserError(
                f"Can't read {file}. Save it as .csv or .xlsx, "
                f"and keep the {file.suffix} file elsewhere."
            )


def _read_tables(path: Path, layout: Layout) -> list[Table]:
    try:
        check_bytes(path.stat().st_size, path)
        if _is_workbook(path):
            return [
                one for grid in read_workbook(path, layout.sheet) for one in tables_in(grid, layout)
            ]
        return read_text_tables(TextFile.read(path, layout.encoding), layout)
    except OSError as error:
        raise UserError(f"Can't read {path}: {error.strerror or error}.") from error
    except (csv.Error, EOFError, zlib.error) as error:
        raise UserError(f"Can't read {path} as a table: {error}.") from error


def _with_distinct_names(tables: Sequence[Table]) -> list[Table]:
    """run1/data.csv and run2/data.csv are two views, so they go by their whole paths."""
    uses = Counter(name for name, _ in {(table.name, table.origin) for table in tables})
    return [
        replace(one, name=f"{one.origin}: {one.name}" if one.source else one.origin)
        if uses[one.name] > 1
        else one
        for one in tables
    ]


def _check_same_width(tables: Sequence[Table]) -> None:
    for table in tables:
        if table.width != tables[0].width:
            raise UserError(
                f"{tables[0].origin} has the columns {', '.join(column_names(tables[0]))}, but "
                f"{table.origin} has {', '.join(column_names(table))}. "
                "Name the ones to use (--x, --y)."
            )
