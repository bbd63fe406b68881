"""Notes under a table, such as an instrument's settings."""

from manyview.data.layouts.headers import has_number, table_heads
from manyview.data.layouts.rows import Shape, is_value
from manyview.data.tables import Grid
from manyview.errors import counted


def without_notes(grid: Grid) -> Grid:
    """They begin with words, where no row of data follows. A slip in a last row isn't one."""
    shape, end = Shape.of(grid), len(grid.rows)
    while end and not shape.holds(grid.rows[end - 1]):
        end -= 1
    for start in range(end or len(grid.rows), len(grid.rows)):
        cells, stated = grid.rows[start], shape.stated(grid.rows[start])
        is_apart = grid.numbers[start] > grid.numbers[start - 1] + 1
        if stated and is_value(stated[0]):
            continue
        is_remark = bool(stated) and (not has_number(cells) or cells[0].endswith(":"))
        if is_apart or is_remark:
            if table_heads(grid.part(start, None)):
                break
            count, first = counted(len(grid.rows) - start, "line"), grid.numbers[start]
            left_out = (*grid.left_out, f"{count} of notes from {grid.quoted(first)}")
            return grid.part(0, start)._replace(left_out=left_out)
    return grid
