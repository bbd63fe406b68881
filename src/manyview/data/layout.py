"""Finds the table among a file's cells: past titles and notes, and without empty columns.

The data's rows give the table's width. They begin after the last row of words above them, and
that row is the header if it is as wide.
"""

import logging
import re
from collections import Counter
from collections.abc import Sequence

from manyview.core.errors import UserError
from manyview.data.cells import is_missing, looks_numeric
from manyview.data.tables import MAX_COLUMNS, SAMPLE_ROWS, WHITESPACE, Cells, Grid, Table

_ROWS_FOR_WIDTH = 5000
_STARTS_AS_NUMBER = re.compile(r"[-+]?[\d.,]*\d[\s;]")
_UNIT_OR_NOTHING = re.compile(r"\(.*\)|\[.*\]|")
_UNNAMED = re.compile(r"(Unnamed: \d+)?")

logger = logging.getLogger(__name__)

Pattern = tuple[bool, ...]  # which of a row's cells are numbers


def locate_table(grid: Grid) -> Table:
    width = _usual_width(grid)
    start = _first_data_row(grid.rows, width)
    header = _header(grid, start, width)
    width = len(header) if header else _greatest_width(grid.rows[start:])
    numbers, rows = _body(grid, start, width, header)
    columns = [[cells[column] for cells in rows] for column in range(width)]
    names: Sequence[str | None] = header or [None] * width
    kept = [place for place in range(width) if not _is_padding(names[place], place, columns[place])]
    return Table(
        grid.origin,
        grid.name,
        header and [header[place] for place in kept],
        numbers,
        [columns[place] for place in kept],
        grid.delimiter,
    )


def _filled(cells: Sequence[str]) -> int:
    """The position of the last cell with content."""
    return next((len(cells) - gap for gap, cell in enumerate(reversed(cells)) if cell), 0)


def _has_number(cells: Cells) -> bool:
    return any(map(looks_numeric, cells))


def _usual_width(grid: Grid) -> int:
    spread = grid.rows[:: len(grid.rows) // _ROWS_FOR_WIDTH + 1]
    widths = Counter(map(_filled, filter(_has_number, spread)))
    if not widths:
        raise UserError(f"{grid.origin} has no rows of numbers.")
    ((width, _),) = widths.most_common(1)
    if width > MAX_COLUMNS:
        raise UserError(f"{grid.origin} has more columns than the limit of {MAX_COLUMNS:,}.")
    return width


def _greatest_width(rows: list[Cells]) -> int:
    width = 0
    for cells in rows:
        if len(cells) > width and _filled(cells) > width and _has_number(cells):
            width = _filled(cells)
    return width


def _first_data_row(rows: list[Cells], width: int) -> int:
    """The first row with a number that isn't part of a preamble, like "Temperature,25"."""

    def pattern(cells: Cells) -> Pattern:
        return tuple(map(looks_numeric, cells[:width]))

    patterns = Counter(map(pattern, rows[-SAMPLE_ROWS:]))
    usual = next((one for one, _ in patterns.most_common() if any(one)), None)
    if usual is None:
        return 0
    first_usual = next(index for index, cells in enumerate(rows) if pattern(cells) == usual)
    # Faulty or incomplete rows between the header and that one are data too.
    worded = [index for index in range(min(first_usual, SAMPLE_ROWS)) if _is_words(rows[index])]
    start = worded[-1] + 1 if worded else 0
    lacks_header = not worded or _filled(rows[worded[-1]]) < width
    if lacks_header and first_usual == start + 1 and _names_a_column(rows[start], usual):
        return first_usual
    return start


def _is_words(cells: Cells) -> bool:
    could_be_data = all(is_missing(cell) or _STARTS_AS_NUMBER.match(cell) for cell in cells)
    return not _has_number(cells) and not could_be_data


def _names_a_column(cells: Cells, usual: Pattern) -> bool:
    """For a header with a number in it, such as "conc,450"."""
    return any(
        is_numeric and cell[:1].isalpha() and not is_missing(cell) and not looks_numeric(cell)
        for cell, is_numeric in zip(cells, usual, strict=False)
    )


def _header(grid: Grid, start: int, width: int) -> list[str] | None:
    """The row above the data or, if the data come first, the last comment."""
    cells = [
        " ".join(cell.split()) for cell in (grid.rows[start - 1] if start else grid.last_comment)
    ]
    n_names = _filled(cells)
    if not start:
        return cells[:width] if n_names == width else None
    higher = grid.rows[start - 2] if start > 1 else ()
    if _filled(higher) >= width and all(map(_UNIT_OR_NOTHING.fullmatch, cells)):
        units = cells + [""] * len(higher)
        return [f"{name} {unit}".strip() for name, unit in zip(higher, units, strict=False)]
    last_are_empty = n_names > width and len(grid.rows[start]) > width
    if n_names == width or last_are_empty:
        return cells[:n_names]
    if n_names == width - 1 and _counts_rows([row[0] for row in grid.rows[start:]]):
        return ["", *cells[:n_names]]  # R leaves its row names out of the header
    if width > 1 and sum(map(bool, cells)) == 1:
        return None  # a title
    raise UserError(
        f"{grid.origin}, row {grid.numbers[start - 1]}: the header has {n_names} names, but the "
        f"rows have {width} cells. Look for decimal commas between commas, or spaces inside names."
    )


def _body(
    grid: Grid, start: int, width: int, header: list[str] | None
) -> tuple[list[int], list[Cells]]:
    """The data's rows, all of one width, with their numbers."""
    numbers, rows, repeated = [], [], tuple(header or ())
    for number, cells in zip(grid.numbers[start:], grid.rows[start:], strict=True):
        if len(cells) != width:
            if _filled(cells) > width or (grid.delimiter == WHITESPACE and len(cells) < width):
                raise UserError(
                    f"{grid.origin}, row {number}: {_filled(cells)} cells where the table has "
                    f"{width}. Look for a stray or missing separator, or for decimal commas "
                    "between commas."
                )
            cells = (cells + ("",) * width)[:width]
        if cells == repeated:
            logger.warning(
                "%s repeats its header in row %d. The rows on both sides are read as one table.",
                grid.origin,
                number,
            )
        else:
            numbers.append(number)
            rows.append(cells)
    return numbers, rows


def _counts_rows(cells: list[str]) -> bool:
    return any(cells == [str(first + row) for row in range(len(cells))] for first in (0, 1))


def _is_padding(name: str | None, place: int, cells: list[str]) -> bool:
    """An empty column without a name, or the index that pandas and R save."""
    is_unnamed = name is not None and _UNNAMED.fullmatch(name) is not None
    is_index = is_unnamed and place == 0 and all(map(str.isdigit, cells))
    return (is_index and len(set(cells)) == len(cells)) or (not name and not any(cells))
