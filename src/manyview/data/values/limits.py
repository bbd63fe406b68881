"""Cells that say only that y lies below or above a limit, such as `<0.25` or `BLQ`."""

from dataclasses import replace

import numpy as np

from manyview.core.views import Floats
from manyview.data.roles.columns import find_column
from manyview.data.tables import Table
from manyview.data.values.cells import BELOW, BEYOND, looks_numeric
from manyview.errors import UserError


def without_limit_marks(table: Table, name: str, limit: float | None) -> tuple[Table, Floats]:
    """With each such cell's limit in its place, and for each row -1 if below, 1 if above, or 0."""
    place, sides = find_column(table, name), np.zeros(len(table.numbers))
    if not isinstance(cells := table.columns[place], list):
        return table, sides
    cells, has_commas = (
        cells.copy(),
        any("," in cell for cell in cells)
        and not any("." in cell and not BELOW.fullmatch(cell) for cell in cells),
    )
    for row, cell in enumerate(cells):
        if cell[:1].isdigit():
            continue
        if (signed := BEYOND.fullmatch(cell)) and looks_numeric(signed[2]):
            cells[row], sides[row] = signed[2], -1 if signed[1] in "<≤" else 1
        elif BELOW.fullmatch(cell):
            if limit is None:
                raise UserError(
                    f"{table.origin}, row {table.numbers[row]}, column {name!r}: {cell!r} is not a "
                    "number. If it means below a limit, give that as --limit. If the row wasn't "
                    "measured, leave the cell empty."
                )
            cells[row], sides[row] = f"{limit:.16e}".replace(".", "," if has_commas else "."), -1
    columns = [cells if at == place else column for at, column in enumerate(table.columns)]
    return replace(table, columns=columns), sides
