"""Takes one table out of a file's cells: all rows of one width, and no empty columns."""

import logging
import re
from collections.abc import Sequence

from manyview.data.layouts.headers import filled, find_heading, has_number
from manyview.data.tables import WHITESPACE, Cells, Grid, Layout, Table
from manyview.errors import UserError

_UNNAMED = re.compile(r"(Unnamed: \d+)?")
_SUMMARY = re.compile(
    r"((grand )?total|sum|mean|average|median|sd|st(d|\.)? ?dev|sem)s?[.:]?", re.I
)
_RUNS = 4  # one row in so many may repeat the one before
_LAST_ROWS = 5  # where a spreadsheet's totals stand

logger = logging.getLogger(__name__)


def locate_table(grid: Grid, layout: Layout) -> Table:
    header, units, span = find_heading(grid, layout)
    width = len(header) if header else _greatest_width(grid.rows[span])
    numbers, rows = _body(grid, span, width, header)
    summaries = _summaries(rows)
    for index in reversed(summaries):
        logger.warning(
            "%s: left out %s, which sums up others.", grid.origin, grid.quoted(numbers[index])
        )
        del numbers[index], rows[index]
    columns = [[cells[column] for cells in rows] for column in range(width)]
    names: Sequence[str | None] = header or [None] * width
    kept = [place for place in range(width) if not _is_padding(names[place], place, columns[place])]
    left_out, has_index = grid.left_out, bool(kept and kept[0] and any(columns[0]))
    if has_index:
        if layout.wide and not layout.names:
            raise UserError(
                f"{grid.origin}: its first column has no name, and could be the input or just "
                "count the rows. Give it a name, or name the input with --x."
            )
        left_out += ("the row numbers in the first column",)
    return Table(
        grid.origin,
        grid.name,
        header and [header[place] for place in kept],
        numbers,
        [columns[place] for place in kept],
        grid.delimiter,
        {name: unit for name, unit in zip(header or (), units, strict=False) if unit.strip("-")},
        kept,
        len(summaries),
        left_out,
        grid.source,
        grid.is_titled,
        grid.is_one_view,
        index=columns[0] if has_index else None,
    )


def is_summary(cell: str) -> bool:
    return _SUMMARY.fullmatch(cell) is not None


def _greatest_width(rows: list[Cells]) -> int:
    width = 0
    for cells in rows:
        if len(cells) > width and filled(cells) > width and has_number(cells):
            width = filled(cells)
    return width


def _body(
    grid: Grid, span: slice, width: int, header: list[str] | None
) -> tuple[list[int], list[Cells]]:
    """The data's rows, all of one width, with their numbers."""
    numbers, rows, repeated = [], [], tuple(header or ())
    for number, cells in zip(grid.numbers[span], grid.rows[span], strict=True):
        if len(cells) != width:
            if filled(cells) > width or (grid.delimiter == WHITESPACE and len(cells) < width):
                raise UserError(
                    f"{grid.origin}, {grid.quoted(number)}: {filled(cells)} cells where the table "
                    f"has {width}. Look for a stray or missing separator, or for decimal commas "
                    "between commas. --delimiter names the separator."
                )
            cells = (cells + ("",) * width)[:width]
        if cells == repeated:
            logger.warning(
                "%s repeats its header in row %d. The rows go on, and are read as one table.",
                grid.origin,
                number,
            )
        else:
            numbers.append(number)
            rows.append(cells)
    return numbers, rows


def _summaries(rows: list[Cells]) -> list[int]:
    """Last rows that a word like Total starts, which no other row has in its place."""
    found: list[int] = []
    for index in range(len(rows) - 1, max(len(rows) - 1 - _LAST_ROWS, 0), -1):
        worded = [(place, cell) for place, cell in enumerate(rows[index]) if cell[:1].isalpha()]
        if not worded or not is_summary(worded[0][1]):
            break
        if sum(cells[worded[0][0]] == worded[0][1] for cells in rows) == 1:
            found.insert(0, index)
    return found


def _is_padding(name: str | None, place: int, cells: list[str]) -> bool:
    """An empty column without a name, or the index that pandas and R save."""
    is_unnamed = name is not None and _UNNAMED.fullmatch(name) is not None
    is_index = is_unnamed and place == 0 and all(map(str.isdigit, cells))
    # Tables that were joined or sampled repeat their numbers, but seldom in neighbouring rows.
    if is_index and _RUNS * sum(map(str.__eq__, cells, cells[1:])) < len(cells):
        return True
    return (not name or name.endswith(":")) and not any(cells)
