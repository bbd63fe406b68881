"""Tables with several y columns or with doses, in which a row needn't be one measurement."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from manyview.core.views import OUTPUT_PLACE, Array, Doses, Floats
from manyview.data.roles.columns import Columns, find_column, read_numbers
from manyview.data.roles.labels import labels_of
from manyview.data.tables import Table
from manyview.data.values.cells import is_missing
from manyview.errors import UserError, counted

logger = logging.getLogger(__name__)


def stacked(
    table: Table, columns: Columns, numbers_of: Callable[[Table, Columns], Floats]
) -> tuple[Floats, Array]:
    """The numbers of each measurement, and the table's row that it stands in.

    A row with neither a y nor a dose stays, as one gap.
    """
    parts, is_used = [], _amounts(table, columns) != 0
    sigmas = columns.sigmas * len(columns.outputs) if len(columns.sigmas) == 1 else columns.sigmas
    for place, name in enumerate(columns.outputs):
        if not _is_empty(table, name):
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


def doses_in(tables: Sequence[Table], columns: Columns) -> dict[str, Doses]:
    """For every view. An empty cell or a 0 is no dose."""
    found: dict[str, list[tuple[float, float]]] = {}
    for table in tables:
        labels, amounts = labels_of(table, columns.views), _amounts(table, columns)
        times = read_numbers(table, columns.x[:1])[:, 0]
        found = {label: [] for label in labels if label} | found
        for row in np.flatnonzero(amounts).tolist():
            if np.isnan(times[row]) or not labels[row]:
                lacking = columns.x[0] if labels[row] else "view"
                raise UserError(
                    f"{table.origin}, row {table.numbers[row]}: a dose has no {lacking}."
                )
            found[labels[row]].append((float(times[row]), float(amounts[row])))
    repeats = [view for view, one in found.items() if len({time for time, _ in one}) < len(one)]
    if repeats:
        logger.warning(
            "Doses at one time add up, as they do in %s, such as %r. Give each dose in one row.",
            counted(len(repeats), "view"),
            repeats[0],
        )
    return {view: tuple(sorted(doses)) for view, doses in found.items()}


def _amounts(table: Table, columns: Columns) -> Floats:
    if not columns.dose or _is_empty(table, columns.dose):
        return np.zeros(len(table.numbers))
    return np.nan_to_num(read_numbers(table, [columns.dose])[:, 0])


def _is_empty(table: Table, name: str) -> bool:
    cells = table.columns[find_column(table, name)]
    return all(map(is_missing, cells)) if isinstance(cells, list) else bool(np.isnan(cells).all())
