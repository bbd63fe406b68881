"""Tables one under another, each with its own title or under the same header again."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from manyview.data.layouts.headers import filled, has_number
from manyview.data.layouts.rows import Shape, is_value
from manyview.data.tables import SAMPLE_ROWS, Cells, Grid
from manyview.data.values.cells import is_date, is_duration, is_missing, to_number

_FEWEST_ROWS = 2  # under a title that has no header of its own


def unstacked(grid: Grid) -> list[Grid]:
    """A table that only goes on, as on a new page, stays whole."""
    shape = Shape.of(grid)
    return _under_headers(grid, shape) or _under_titles(grid, shape) or [grid]


def _under_headers(grid: Grid, shape: Shape) -> list[Grid]:
    heads = _repeats_of_header(grid, shape)
    if len(heads) < 2:
        return []
    tops = [0]
    for above, head in pairwise(heads):
        while head > above + 1 and not _is_row(grid.rows[head - 1], shape):
            head -= 1
        tops.append(head)
    parts = [grid.part(*ends) for ends in zip(heads, [*tops[1:], None], strict=True)]
    titles = _titles([_lines_between(grid, *ends) for ends in zip(tops, heads, strict=True)])
    if titles:
        return [_named(*pair, is_titled=True) for pair in zip(parts, titles, strict=True)]
    if tops[1:] == heads[1:] and not _starts_again(parts, shape):
        return []
    return [_named(part, f"table {at}") for at, part in enumerate(parts, start=1)]


def _repeats_of_header(grid: Grid, shape: Shape) -> list[int]:
    """The places of the line of words that best fills the first table's width."""
    rows = grid.rows[:SAMPLE_ROWS]
    full = (
        at
        for at, cells in enumerate(rows)
        if shape.holds(cells) and len(shape.stated(cells)) == len(shape.places)
    )
    first = next(full, 0)
    while first and _is_row(rows[first - 1], shape) and shape.holds(rows[first - 1]):
        first -= 1
    worded = [
        cells
        for cells in rows[max(first - 3, 0) : first]
        if len(shape.stated(cells)) > 1
        and not shape.holds(cells)
        and grid.rows.count(cells) > 1
        and not (cells[0].endswith(":") and filled(cells) == 2)
    ]
    header = max(
        worded, key=lambda cells: (len(shape.stated(cells)), not has_number(cells)), default=None
    )
    return [at for at, cells in enumerate(grid.rows) if cells == header]


def _under_titles(grid: Grid, shape: Shape) -> list[Grid]:
    """A lone cell or a comment above each run of rows, and at most one header for all."""
    lone = {
        at: cells
        for at, cells in enumerate(grid.rows)
        if cells[0] and not any(cells[1:]) and not is_value(cells[0]) and not is_missing(cells[0])
    }
    titles = {bisect_left(grid.numbers, line): cells for line, cells in grid.comments.items()}
    titles |= {at + 1: cells for at, cells in lone.items()}
    starts = [
        at for at in sorted(titles) if at < len(grid.rows) and _is_whole(grid.rows[at], shape)
    ]
    if len(starts) < 2 or any(_is_whole(cells, shape) for cells in grid.rows[: starts[0]]):
        return []
    ends = [start - (start - 1 in lone) for start in starts]
    parts = [grid.part(*pair) for pair in zip(starts, [*ends[1:], None], strict=True)]
    names = _titles([[titles[start]] for start in starts])
    if (
        not names
        or min(len(part.rows) for part in parts) < _FEWEST_ROWS
        or not _starts_again(parts, shape)
    ):
        return []
    top = grid.part(0, ends[0])
    remarks = {line: cells for line, cells in top.comments.items() if cells != titles[starts[0]]}
    return [
        _named(part, name, is_titled=True)._replace(
            numbers=top.numbers + part.numbers, rows=top.rows + part.rows, comments=remarks
        )
        for part, name in zip(parts, names, strict=True)
    ]


def _is_whole(cells: Cells, shape: Shape) -> bool:
    return bool(shape.places) and shape.holds(cells) and is_value(cells[shape.places[0]])


def _is_row(cells: Cells, shape: Shape) -> bool:
    """With a slip too, which must be reported and not taken for a title."""
    stated = shape.stated(cells)
    is_labelled = any(cell.endswith(":") for cell in cells)
    return len(stated) > 1 and is_value(stated[0]) and not is_labelled


def _lines_between(grid: Grid, top: int, head: int) -> list[Cells]:
    """From the header upward."""
    first = grid.numbers[top - 1] + 1 if top else 1
    return [*filter(any, map(grid.line, range(grid.numbers[head] - 1, first - 1, -1)))]


def _titles(preambles: Sequence[Sequence[Cells]]) -> list[str] | None:
    """The nearest line that differs for each table, and if possible is no date or count."""
    distinct = [
        [[cell for cell in cells if cell] for cells in lines]
        for lines in zip(*preambles, strict=False)
        if len({*lines}) == len(lines)
    ]

    def is_stamp(lines: list[list[str]]) -> tuple[bool, bool]:
        cells = lines[0]
        return any(is_date(one) or is_duration(one) for one in cells), any(map(is_value, cells))

    if not distinct:
        return None
    lines = min(distinct, key=is_stamp)
    has_key = all(len(cells) > 1 and cells[0] == lines[0][0] for cells in lines)
    return [" ".join(cells[has_key and cells[0].endswith(":") :]) for cells in lines]


def _starts_again(parts: Sequence[Grid], shape: Shape) -> bool:
    """Unless the first column of values runs on in one direction through all of them."""
    cells = [row[shape.places[0]] for part in parts for row in part.rows if _is_whole(row, shape)]
    numbers = [to_number(cell.replace(",", "."), ".") for cell in cells]
    run: list[Any] = cells if None in numbers else numbers
    return sorted(run) not in (run, run[::-1])


def _named(part: Grid, name: str, is_titled: bool = False) -> Grid:
    return part._replace(name=name, source=part.name, is_titled=is_titled)
