"""Users' files to views. The workflow and the command line both read through here."""

import csv
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from manyview.core.views import Dataset
from manyview.data.events.doubts import check_schedules
from manyview.data.events.format import without_comments
from manyview.data.expressions.computing import chosen_and_computed, columns_in
from manyview.data.expressions.grammar import columns_compared_with_text, split_assignment
from manyview.data.formats.folders import UNREADABLE, WORKBOOKS, other_files, table_files
from manyview.data.formats.long_files import read_text_tables
from manyview.data.formats.text_files import TextFile
from manyview.data.formats.workbooks import read_workbook
from manyview.data.layouts.finding import tables_in
from manyview.data.layouts.long import widened
from manyview.data.layouts.summaries import as_replicates
from manyview.data.layouts.wide import narrowed
from manyview.data.roles.assigning import complete
from manyview.data.roles.columns import (
    NAME_THE_COLUMNS,
    Columns,
    column_names,
    find_column,
    names_matching,
)
from manyview.data.roles.grouping import assemble_dataset, check_view_count
from manyview.data.roles.left_out import warn_of_left_out
from manyview.data.tables import MAX_ROWS, Layout, Table, check_bytes
from manyview.data.values.notations import check_fractions, with_ratios, with_uncertainties
from manyview.data.values.times import with_times
from manyview.errors import UserError, advising_beyond, listed

_MOST_NAMED = 3


def read_dataset(
    paths: Sequence[Path], asked: Columns | None = None, layout: Layout | None = None
) -> Dataset:
    """A view for each file or sheet, or for each label in the view column."""
    asked, layout = asked or Columns(), layout or Layout()
    layout = replace(
        layout,
        names=_names_in_header(asked, layout),
        labels=_label_columns(asked),
        y_is_named=bool(asked.y or asked.sigma),
    )
    with advising_beyond(options_given(asked, layout)):
        tables = load_tables(paths, layout)
    dataset = dataset_of(tables, asked, layout)
    if others := other_files(paths):
        shown = listed(others[:_MOST_NAMED]) + (
            f" and {len(others) - _MOST_NAMED} more" if others[_MOST_NAMED:] else ""
        )
        return replace(dataset, left_out=(*dataset.left_out, f"the folder's {shown}"))
    return dataset


def _names_in_header(asked: Columns, layout: Layout) -> list[str]:
    """The columns that are asked for, which show which line is the header."""
    outputs = [] if layout.wide or asked.measured else asked.outputs
    parts = filter(None, (asked.sigma, *asked.beside_y, asked.measured))
    return as_in_file([*asked.x, *asked.conditions, *asked.views, *outputs, *parts], asked)


def as_in_file(names: Sequence[str], asked: Columns) -> list[str]:
    """Without those that are computed."""
    computed = [split_assignment(assignment)[0] for assignment in asked.compute]
    return [name for name in names if not names_matching(computed, name)]


def _label_columns(asked: Columns) -> list[str]:
    """Those that must stay text, even if they look like numbers."""
    expressions = [
        *filter(None, [asked.where]),
        *(split_assignment(one)[1] for one in asked.compute),
    ]
    compared = [name for text in expressions for name in columns_compared_with_text(text)]
    usual = ["view", "ID"] if asked.mentioned or asked.dose else ["view"]
    labels = [*(asked.views or usual), *asked.conditions, *asked.levels]
    return [*labels, *filter(None, [asked.measured]), *compared]


def options_given(asked: Columns, layout: Layout) -> set[str]:
    given = {
        "--view": asked.views,
        "--x": asked.x,
        "--y": asked.y,
        "--measured": asked.measured,
        "--wide": layout.wide,
        "--header": layout.header is not None,
        "--delimiter": layout.delimiter,
    }
    return {flag for flag, value in given.items() if value}


def as_chosen(tables: Sequence[Table], asked: Columns, layout: Layout) -> list[Table]:
    """With the rows and the columns that the user means, before any has a part."""
    tables = [without_comments(table, bool(asked.dose)) for table in tables]
    tables = [with_ratios(table, layout.time_format) for table in tables]
    return chosen_and_computed(tables, asked.where, asked.compute)


def dataset_of(tables: Sequence[Table], asked: Columns, layout: Layout) -> Dataset:
    with advising_beyond(options_given(asked, layout)):
        tables, columns = _with_parts(as_chosen(tables, asked, layout), asked, layout)
        tables, origins = with_times(tables, columns, layout.time_format)
        check_fractions(tables[0], columns)
        dataset = assemble_dataset(tables, columns, origins).split_by_conditions()
    check_view_count(len(dataset.views))
    if dataset.schedules:
        check_schedules(dataset, tables, columns)
    warn_of_left_out(tables, columns, dataset.unused)
    return dataset


def _with_parts(tables: list[Table], asked: Columns, layout: Layout) -> tuple[list[Table], Columns]:
    """In the one layout that views are made from: a column for each part."""
    if layout.wide and (asked.further_y or asked.dose or asked.measured):
        raise UserError(
            "With --wide the columns are the views, so there is one y, and no --dose or --measured."
        )
    if layout.wide and (asked.sigma_x or asked.keeps_positions):
        raise UserError(
            "With --wide the columns are the views, so there is no --sigma-x or --covariance."
        )
    used = _already_used(tables[0], asked)
    if layout.wide or not (asked.y or asked.sigma):
        tables = [*map(as_replicates, tables)]
    if layout.wide:
        tables, asked = narrowed(tables, asked)
    if asked.measured:
        tables, asked = widened(tables, asked)
    columns = complete(tables[0], asked, several_tables=len(tables) > 1)
    if not asked.x:
        _check_same_width(tables)
    return with_uncertainties(tables, replace(columns, already_used=used))


def _already_used(table: Table, asked: Columns) -> list[str]:
    """The columns that have chosen the rows, made others, or said what was measured."""
    names = columns_in(table, asked.where) if asked.where else []
    names += [column_names(table)[find_column(table, asked.measured)]] if asked.measured else []
    return [*names, *(source for sources in table.sources.values() for source in sources)]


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
                f"{table.origin} has {', '.join(column_names(table))}.",
                advice=NAME_THE_COLUMNS,
            )
