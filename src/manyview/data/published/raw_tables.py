"""Cuts a published file into a table just as its recipe says, with no guess at its layout."""

import csv
import zlib
from collections.abc import Sequence
from pathlib import Path

from manyview.data.formats.text_files import TextFile
from manyview.data.published.recipes import Reading
from manyview.data.tables import WHITESPACE, Cells, Grid, Table
from manyview.errors import UserError, counted


def read_raw_table(path: Path, reading: Reading) -> Table:
    try:
        grid = _grid(TextFile.read(path, reading.encoding), reading)
    except (OSError, csv.Error, EOFError, zlib.error) as error:
        raise UserError(f"Can't read {path} as a table: {error}.") from error
    header = list(reading.characters or reading.names)
    if grid.rows and not header:
        header = list(grid.rows[0])
        grid = grid.part(1, None)
    if not grid.rows:
        raise UserError(f"{path} has no rows where the recipe looks for them.")
    _check_widths(grid, header, may_be_wider=bool(reading.names))
    columns = [[_cell(row, place) for row in grid.rows] for place in range(len(header))]
    return Table(grid.origin, grid.name, header, grid.numbers, columns, grid.delimiter)


def _grid(file: TextFile, reading: Reading) -> Grid:
    """The rows from the table's first line on.

    The lines above it are blanked before any is cut, so that a quote in them can't swallow the
    table, and the rows keep their numbers.
    """
    lines = file.lines()
    start = _first_line(lines, reading, file.path)
    lines[:start] = ["\n"] * start
    if reading.characters:
        return _fixed_width_grid(lines, list(reading.characters.values()), file.path)
    return TextFile(file.path, "".join(lines).encode(), "utf-8").grid(reading.delimiter)


def _first_line(lines: Sequence[str], reading: Reading, path: Path) -> int:
    if reading.starts_at is None:
        return min(reading.skip_lines, len(lines))
    for index in range(reading.skip_lines, len(lines)):
        if lines[index].startswith(reading.starts_at):
            return index
    raise UserError(f"{path} has no line that begins with {reading.starts_at!r}.")


def _fixed_width_grid(lines: Sequence[str], spans: Sequence[slice], path: Path) -> Grid:
    rows = {
        number: tuple(line[span].strip() for span in spans)
        for number, line in enumerate(lines, start=1)
        if line.strip()
    }
    return Grid(str(path), path.stem, list(rows), list(rows.values()), delimiter=None)


def _check_widths(grid: Grid, header: Sequence[str], may_be_wider: bool) -> None:
    """A row may end early, except between blanks, which can't show where a gap is."""
    for number, row in zip(grid.numbers, grid.rows, strict=True):
        is_too_long = any(row[len(header) :]) and not may_be_wider
        is_too_short = len(row) < len(header) and grid.delimiter == WHITESPACE
        if is_too_long or is_too_short:
            raise UserError(
                f"{grid.origin}, {grid.quoted(number)} has {counted(len(row), 'cell')} for "
                f"{counted(len(header), 'column')}. Check the recipe's delimiter and skip_lines."
            )


def _cell(row: Cells, place: int) -> str:
    return row[place] if place < len(row) else ""
