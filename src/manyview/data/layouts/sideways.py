"""A table on its side: each row starts with a name, as when a plate reader has wells in rows."""

from itertools import zip_longest

from manyview.data.layouts.headers import filled, has_names
from manyview.data.layouts.rows import is_value
from manyview.data.tables import MAX_COLUMNS, Cells, Grid, Layout
from manyview.data.values.cells import is_missing

_FEWEST_VALUES = 3


def upright(grid: Grid, layout: Layout) -> Grid:
    """Only under --wide, or if the columns that were asked for are the rows' names."""
    if layout.header is not None or len(grid.rows) > 2 * MAX_COLUMNS:
        return grid
    width = max(map(filled, grid.rows), default=0)
    places = [at for at, cells in enumerate(grid.rows) if _is_series(cells, width)]
    if len(places) < 2 or places[-1] - places[0] >= len(places):
        return grid
    rows = [grid.rows[at][:width] for at in places]
    n_labels = min(next(at for at, cell in enumerate(cells) if is_value(cell)) for cells in rows)
    names = [cells[0] for cells in rows]
    if len({*names}) < len(names):
        names = [" ".join(filter(None, cells[:n_labels])) for cells in rows]
    has_header = places[0] and filled(grid.rows[places[0] - 1]) >= width - 1
    is_asked = has_names(tuple(names), layout.names) or (layout.wide and not has_header)
    if not n_labels or not all(names[1:]) or not is_asked:
        return grid
    columns = [*zip_longest(*(cells[n_labels:] for cells in rows), fillvalue="")]
    return grid._replace(
        origin=f"{grid.origin} (turned, so that its columns count as rows)",
        numbers=[*range(n_labels, n_labels + len(columns) + 1)],
        rows=[(names[0] or "x", *names[1:]), *columns],
        comments={},
    )


def _is_series(cells: Cells, width: int) -> bool:
    n_values = sum(map(is_value, cells))
    is_long = n_values >= _FEWEST_VALUES and (
        2 * n_values > width or all(map(is_missing, cells[n_values + 1 :]))
    )
    return is_long and not is_value(cells[0])
