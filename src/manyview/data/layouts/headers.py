"""Which line of a file names its columns, and which rows lie under it.

The data begin after the last row of words above them, and that row is the header if it is as wide.
Where two lines could be it, the names that the user gave decide, or else the user must.
"""

import logging
import re
from bisect import bisect
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from manyview.core.headers import without_unit
from manyview.data.tables import MAX_COLUMNS, SAMPLE_ROWS, Cells, Grid, Layout
from manyview.data.values.cells import is_measurement, is_missing, looks_numeric
from manyview.data.values.units import looks_like_unit
from manyview.errors import UserError, listed

_ROWS_FOR_WIDTH = 5000
_FEWEST_ROWS = 3  # of a table
_STARTS_AS_NUMBER = re.compile(r"[-+]?[\d.,]*\d[\s;]")
_BRACKETED = re.compile(r"\(.*\)|\[.*\]|")
_NAME_OR_UNIT = re.compile("[^sdhmgK]")  # t and y are more often names than a tonne and a year

logger = logging.getLogger(__name__)


class Heading(NamedTuple):
    names: list[str] | None
    units: Sequence[str]
    rows: slice  # of the grid


def find_heading(grid: Grid, layout: Layout) -> Heading:
    if header := layout.header or (layout.header is None and _one_of_several(grid, layout.names)):
        return _under(grid, header)
    width = usual_width(grid, grid.rows)
    start = first_data_row(grid.rows, width)
    rows = slice(start, len(grid.rows))
    above = grid.numbers[start - 1 : start] or [
        one for one in grid.comments if one < grid.numbers[0]
    ]
    if layout.header == 0 or not above:
        return Heading(None, (), rows)
    lower = above[-1]
    upper = lower - 1 if any(grid.line(lower - 1)) or start < 2 else grid.numbers[start - 2]
    if _is_second_line(grid, upper, lower, width, layout.names):
        return _under(grid, upper)
    cells = _without_prefix(grid.line(lower), width)
    is_title = width > 1 and sum(map(bool, cells)) == 1
    if (not start and filled(cells) != width) or (is_title and filled(cells) < width - 1):
        return Heading(None, (), rows)
    return Heading(_names(grid, lower, rows, width, is_title), (), rows)


def filled(cells: Sequence[str]) -> int:
    """The position of the last cell with content."""
    return next((len(cells) - gap for gap, cell in enumerate(reversed(cells)) if cell), 0)


def has_number(cells: Cells) -> bool:
    return any(map(looks_numeric, cells))


def counts_rows(cells: list[str]) -> bool:
    return any(cells == [str(first + row) for row in range(len(cells))] for first in (0, 1))


def _under(grid: Grid, header: int) -> Heading:
    """The table under this line, up to the next table."""
    if not any(grid.line(header)):
        raise UserError(f"{grid.origin} has nothing in row {header}, which --header names.")
    first = start = bisect(grid.numbers, header)
    while start < len(grid.rows) and not has_number(grid.rows[start]):
        start += 1
    others = (one for one in table_heads(grid) if one > start)
    end = next((one for one in others if grid.rows[one] != grid.line(header)), len(grid.rows))
    if end < len(grid.rows):
        logger.warning(
            "%s: left out the other table, from %s.", grid.origin, grid.quoted(grid.numbers[end])
        )
        while not has_number(grid.rows[end - 1]):
            end -= 1
    width = usual_width(grid, grid.rows[start:end])
    names = _names(grid, header, slice(start, end), width, may_be_title=False) or []
    next_line = header + 1 if any(grid.line(header + 1)) or start == first else grid.numbers[first]
    below = grid.line(next_line)
    units = below if _is_words(below) and are_units(below, are_expected=True) else ()
    for number in grid.numbers[first:start]:
        if not units or number != next_line:
            logger.warning(
                "%s: left out %s, which holds no numbers.", grid.origin, grid.quoted(number)
            )
    if units and all(map(_BRACKETED.fullmatch, units)):
        names = [
            f"{name} {unit}".strip()
            for name, unit in zip(names, (*units, *[""] * width), strict=False)
        ]
        units = ()
    return Heading(names, [unit.strip("()[]") for unit in units], slice(start, end))


def _names(
    grid: Grid, header: int, rows: slice, width: int, may_be_title: bool
) -> list[str] | None:
    cells = [" ".join(cell.split()) for cell in _without_prefix(grid.line(header), width)]
    n_names = filled(cells)
    last_are_empty = n_names > width and len(grid.rows[rows.start]) > width
    if n_names == width or last_are_empty:
        return cells[:n_names]
    if n_names < width <= len(cells) and not may_be_title:
        return cells[:width]  # the last columns have no name
    if len(cells) == width - 1 and counts_rows([row[0] for row in grid.rows[rows]]):
        return ["", *cells[:n_names]]  # R leaves its row names out of the header
    if may_be_title:
        return None
    raise UserError(
        f"{grid.origin}, {grid.quoted(header)}: the header has {n_names} names, but the rows have "
        f"{width} cells. Look for decimal commas between commas, or spaces inside names. Or "
        "give the header's line as --header, which is 0 for none, or the separator as --delimiter."
    )


def _without_prefix(cells: Cells, width: int) -> Cells:
    """As in "Data: y x"."""
    return cells[1:] if filled(cells) == width + 1 and cells[0].endswith(":") else cells


def _is_second_line(grid: Grid, upper: int, lower: int, width: int, wanted: Sequence[str]) -> bool:
    """Whether the line of words above the data stands under the real header."""
    first, second = grid.line(upper), grid.line(lower)
    if filled(first) < max(width, 2) or has_number(second):
        return False
    if all(map(_BRACKETED.fullmatch, second)):
        return True
    if filled(first) > width or has_number(first) or not all(first[1:width]):
        return False
    if (in_first := has_names(first, wanted)) != has_names(second, wanted):
        return in_first
    if are_units(second):
        return True
    if upper in grid.comments or upper < lower - 1 or first[0].endswith(":"):
        return False
    raise UserError(
        f"{grid.origin}: either {grid.quoted(upper)} or {grid.quoted(lower)} could name the "
        f"columns. Say which, with --header {upper} or --header {lower}."
    )


def are_units(cells: Cells, are_expected: bool = False) -> bool:
    stated = [cell for cell in cells if not is_missing(cell)]
    known = [cell for cell in stated if _BRACKETED.fullmatch(cell) or looks_like_unit(cell)]
    if are_expected:
        return bool(known)
    return known == stated and not all(map(_NAME_OR_UNIT.fullmatch, known))


def has_names(cells: Cells, wanted: Sequence[str]) -> bool:
    names = {form.casefold() for cell in cells for form in (cell, without_unit(cell))}
    return bool(wanted) and all(name.casefold() in names for name in wanted)


def table_heads(grid: Grid) -> list[int]:
    """Rows of words that have a few rows of numbers under them."""
    return [
        index
        for index, cells in enumerate(grid.rows[:-_FEWEST_ROWS])
        if not has_number(cells)
        and sum(not is_missing(cell) for cell in cells) > 1
        and all(
            sum(map(looks_numeric, row)) > 1
            for row in grid.rows[index + 1 : index + 1 + _FEWEST_ROWS]
        )
    ]


def _one_of_several(grid: Grid, wanted: Sequence[str]) -> int | None:
    """The header's line, if the file holds different tables."""
    heads = {grid.rows[index]: grid.numbers[index] for index in reversed(table_heads(grid))}
    if len(heads) < 2:
        return None
    numbers = sorted(heads.values())
    fitting = [one for one in numbers if has_names(grid.line(one), wanted)]
    if len(fitting) == 1:
        logger.warning(
            "%s holds several tables. Read the one under %s.", grid.origin, grid.quoted(fitting[0])
        )
        return fitting[0]
    raise UserError(
        f"{grid.origin} holds several tables, under {listed([*map(grid.quoted, numbers[:5])])}. "
        f"Choose one, as with --header {numbers[-1]}."
    )


def usual_width(grid: Grid, rows: list[Cells]) -> int:
    widths = Counter(map(filled, filter(has_number, rows[:: len(rows) // _ROWS_FOR_WIDTH + 1])))
    if not widths:
        raise UserError(
            f"{grid.origin} has no rows of numbers."
            + (
                " If it has, name what separates them as --delimiter."
                if grid.delimiter and rows
                else ""
            )
        )
    ((width, _),) = widths.most_common(1)
    if width > MAX_COLUMNS:
        raise UserError(f"{grid.origin} has more columns than the limit of {MAX_COLUMNS:,}.")
    return width


def first_data_row(rows: list[Cells], width: int) -> int:
    """The first row with a number that isn't part of a preamble, like "Temperature,25"."""

    def pattern(cells: Cells) -> tuple[bool, ...]:
        # A first row may well name a column ND.
        return tuple(map(looks_numeric if cells is rows[0] else is_measurement, cells[:width]))

    patterns = Counter(map(pattern, rows[-SAMPLE_ROWS:]))
    usual = max(filter(any, patterns), key=lambda one: (patterns[one], sum(one)), default=None)
    if usual is None:
        return 0
    first_usual = next(index for index, cells in enumerate(rows) if pattern(cells) == usual)
    # Faulty or incomplete rows between the header and that one are data too.
    worded = [index for index in range(min(first_usual, SAMPLE_ROWS)) if _is_words(rows[index])]
    start = worded[-1] + 1 if worded else 0
    lacks_header = not worded or not _spans(rows[worded[-1]], width)
    if lacks_header and first_usual > start and _names_a_column(rows[start], usual):
        return start + 1
    return start


def _spans(cells: Cells, width: int) -> bool:
    """Merged cells leave gaps between the names, and after the last."""
    return filled(cells) >= width or (2 < sum(map(bool, cells)) < filled(cells))


def _is_words(cells: Cells) -> bool:
    could_be_data = all(is_missing(cell) or _STARTS_AS_NUMBER.match(cell) for cell in cells)
    return not has_number(cells) and not could_be_data


def _names_a_column(cells: Cells, usual: tuple[bool, ...]) -> bool:
    """For a header with a number in it, such as "conc,450"."""
    return any(
        is_numeric and cell[:1].isalpha() and not is_missing(cell) and not looks_numeric(cell)
        for cell, is_numeric in zip(cells, usual, strict=False)
    )
