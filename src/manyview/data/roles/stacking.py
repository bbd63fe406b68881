"""Tables with several y columns or with events, in which a row needn't be one measurement."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from manyview.core.views import OUTPUT_PLACE, Array, Floats
from manyview.data.roles.columns import Columns, is_empty
from manyview.data.tables import Table
from manyview.errors import UserError


def stacked(
    table: Table, columns: Columns, numbers_of: Callable[[Table, Columns], Floats], is_event: Array
) -> tuple[Floats, Array]:
    """The numbers of each measurement, and the table's row that it stands in.

    A row with neither a y nor an event stays, as one gap.
    """
    parts, is_used = [], is_event.copy()
    sigmas = columns.sigmas * len(columns.outputs) if len(columns.sigmas) == 1 else columns.sigmas
    for place, name in enumerate(columns.outputs):
        if not is_empty(table, name):
            own = replace(columns, y=name, sigma=sigmas[place] if sigmas else None)
            values = numbers_of(table, own)
            rows = np.flatnonzero(~np.isnan(values[:, len(columns.x) + len(columns.conditions)]))
            if columns.further_y:
                values = np.insert(values, OUTPUT_PLACE, place, axis=1)
            parts.append((values[rows], rows))
            is_used[rows] = True
    if not parts:
        raise UserError(f"{table.origin} has no number in {' or '.join(columns.outputs)}.")
    gaps = np.flatnonzero(~is_used)
    parts.append((np.full((len(gaps), parts[0][0].shape[1]), np.nan), gaps))
    values, rows = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(rows, kind="stable")
    return values[order], rows[order]
