"""Sorts the complete rows of tables into views."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from manyview.core.names import natural_key
from manyview.core.views import (
    OUTPUT_INPUT,
    OUTPUT_PLACE,
    Dataset,
    Floats,
    View,
    doses_key,
    output_of,
)
from manyview.data.roles.columns import Columns, column_names, find_column, read_numbers, units_of
from manyview.data.roles.labels import JOINT, coded, labels_of, levels_of, warn_of_lookalikes
from manyview.data.roles.stacking import doses_in, stacked
from manyview.data.tables import Table
from manyview.data.values.limits import without_limit_marks
from manyview.data.values.units import same_unit
from manyview.errors import UserError, counted

MAX_VIEWS = 100_000

logger = logging.getLogger(__name__)


def assemble_dataset(
    tables: Sequence[Table], columns: Columns, origins: Mapping[str, str] = {}
) -> Dataset:
    """Without a y column, the views' y is NaN."""
    inputs = (*columns.x, *columns.conditions)
    wanted = [
        *inputs,
        *columns.outputs,
        *columns.sigmas,
        *filter(None, (columns.trials, columns.dose)),
    ]
    groups, n_rows = _groups(tables, columns)
    is_censored = any(rows[:, -1].any() for rows in groups.values())
    views = tuple(_view(name, rows, columns, is_censored) for name, rows in groups.items())
    outputs, doses = tuple(columns.outputs) if columns.further_y else (), {}
    for place, name in enumerate(outputs):
        if not any(np.any(output_of(view.X) == place) for view in views):
            raise UserError(f"Column {name!r} is empty. Name the ones to use (--y).")
    marks = [
        *([OUTPUT_INPUT] if outputs else []),
        *([columns.dose] if columns.dose and columns.y else []),
    ]
    if columns.dose:
        doses = doses_in(tables, columns)
        if lost := sorted(doses.keys() - groups.keys()):
            logger.warning(
                "Left out %s with no y, such as %r.", counted(len(lost), "view"), lost[0]
            )
    if columns.dose and columns.y:
        place, doses = OUTPUT_PLACE + bool(outputs), {view.name: doses[view.name] for view in views}
        views = tuple(
            replace(one, X=np.insert(one.X, place, doses_key(doses[one.name]), axis=1))
            for one in views
        )
    warn_of_lookalikes([view.name for view in views] if columns.views else [])
    used = {find_column(tables[0], name) for name in (*wanted, *columns.views, *columns.levels)}
    n_rows += sum(table.rows_left_out for table in tables)
    return Dataset(
        views,
        (*inputs[:OUTPUT_PLACE], *marks, *inputs[OUTPUT_PLACE:]),
        JOINT.join(columns.outputs),
        JOINT.join(columns.views) or None,
        JOINT.join(columns.sigmas) or None,
        _common_units(tables, wanted),
        tuple(name for place, name in enumerate(column_names(tables[0])) if place not in used),
        n_rows - sum(map(len, views)),
        tuple(columns.conditions),
        columns.trials,
        tuple(columns.views) if len(columns.views) > 1 else (),
        origins,
        tuple(dict.fromkeys(one for table in tables for one in table.left_out)),
        any(table.is_summarised for table in tables),
        levels_of(tables, columns.views, columns.levels),
        outputs,
        columns.dose if columns.y else None,
        doses,
    )


def _view(name: str, rows: Floats, columns: Columns, is_censored: bool) -> View:
    """`rows` has the inputs, any y, sigma and trials, and last the sides of limits."""
    n_inputs = len(columns.x) + len(columns.conditions) + bool(columns.further_y)
    y = rows[:, n_inputs] if columns.y else np.full(len(rows), np.nan)
    trials = rows[:, -2] if columns.trials else None
    return View(
        name,
        rows[:, :n_inputs],
        y if trials is None else y / trials,
        rows[:, n_inputs + bool(columns.y)] if columns.sigma else None,
        trials=trials,
        censored=rows[:, -1] if is_censored else None,
    )


def check_successes(successes: Floats, trials: Floats, place_of: Callable[[int], str]) -> None:
    is_whole = (successes == np.rint(successes)) & (trials == np.rint(trials))
    is_sound = is_whole & (successes >= 0) & (successes <= trials) & (trials > 0)
    for row in np.flatnonzero(~is_sound & ~np.isnan(successes + trials))[:1]:
        raise UserError(
            f"{place_of(int(row))}: {successes[row]:.15g} of {trials[row]:.15g} trials "
            "can't be. With --trials, "
            "y counts the successes, as a whole number from 0 to that of the trials."
        )


def _wanted(columns: Columns) -> list[str]:
    return [
        *columns.x,
        *columns.conditions,
        *filter(None, (columns.y, columns.sigma, columns.trials)),
    ]


def _numbers(table: Table, columns: Columns) -> Floats:
    sides, wanted = np.zeros(len(table.numbers)), _wanted(columns)
    if columns.y:
        table, sides = without_limit_marks(table, columns.y, columns.limit)
    values = read_numbers(table, wanted, positive=columns.sigma, n_spare=1)
    values[:, -1] = sides
    if columns.y and columns.trials:
        check_successes(
            values[:, wanted.index(columns.y)],
            values[:, -2],
            lambda row: f"{table.origin}, row {table.numbers[row]}",
        )
    return values


def check_view_count(n_views: int) -> None:
    if n_views > MAX_VIEWS:
        raise UserError(f"The data has more views than the limit of {MAX_VIEWS:,}.")


def _groups(tables: Sequence[Table], columns: Columns) -> tuple[dict[str, Floats], int]:
    """Each view's complete rows of the wanted columns, and the count of all rows."""
    groups, n_rows = dict[str, list[Floats]](), 0
    for table in tables:
        labels, numbers = labels_of(table, columns.views), table.numbers
        if columns.further_y or (columns.dose and columns.y):
            values, rows = stacked(table, columns, _numbers)
            labels, numbers = [labels[at] for at in rows], [numbers[at] for at in rows]
        else:
            values = _numbers(table, columns)
        n_rows += len(values)
        codes, distinct = coded(labels)
        if 2 * np.count_nonzero(codes) < len(labels):
            raise UserError(
                f"{table.origin}: most rows have no {' or '.join(map(repr, columns.views))}. "
                "Fill the labels down to every row."
            )
        check_view_count(len(groups.keys() | distinct) - 1)
        if columns.views and (again := next(iter(groups.keys() & distinct), None)):
            logger.info(
                "%s: its rows of views such as %r join those read before.", table.origin, again
            )
        whole = np.logical_and.reduce([codes > 0, *(~np.isnan(one) for one in values.T)])
        if not whole.any():
            raise UserError(f"{table.origin} has no row with all of {', '.join(_wanted(columns))}.")
        _warn_of_gaps(table.origin, numbers, whole, labels)
        if not whole.all():
            values, codes = values[whole], codes[whole]
        if np.count_nonzero(np.diff(codes)) >= len(distinct):  # the views are mixed
            order = np.argsort(codes, kind="stable")
            values, codes = values.take(order, axis=0), codes[order]
        starts = np.flatnonzero(np.diff(codes)) + 1
        for code, rows in zip(codes[np.append(0, starts)], np.split(values, starts), strict=True):
            groups.setdefault(distinct[code], []).append(rows)
    return {
        name: np.concatenate(groups[name]) if groups[name][1:] else groups[name][0]
        for name in sorted(groups, key=natural_key)
    }, n_rows


def _common_units(tables: Sequence[Table], wanted: Sequence[str]) -> dict[str, str]:
    units: dict[str, tuple[str, str]] = {}
    for table in tables:
        for name, unit in units_of(table, wanted).items():
            first, origin = units.setdefault(name, (unit, table.origin))
            if not same_unit(unit, first):
                raise UserError(
                    f"{name} is in {first} in {origin}, but in {unit} in {table.origin}. "
                    "Convert one of them."
                )
    return {name: unit for name, (unit, _) in units.items()}


def _warn_of_gaps(origin: str, numbers: Sequence[int], whole: Any, labels: Sequence[str]) -> None:
    gaps = np.flatnonzero(~whole)
    if not len(gaps):
        return
    lost = sorted(set(labels) - set(compress(labels, whole)) - {""})
    logger.warning(
        "%s: left out %s with a missing value (the first is row %d).%s",
        origin,
        counted(len(gaps), "row"),
        numbers[gaps[0]],
        f" Nothing remains of: {', '.join(lost)}." if lost else "",
    )
