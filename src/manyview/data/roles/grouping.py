"""Sorts the complete rows of tables into views."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any, cast

import numpy as np

from manyview.core.names import label_key
from manyview.core.schedules import keys_of
from manyview.core.views import (
    OUTPUT_INPUT,
    OUTPUT_PLACE,
    SCHEDULE_INPUT,
    Dataset,
    Floats,
    View,
    output_of,
)
from manyview.data.events.timeline import Timeline, timeline_of
from manyview.data.layouts.summaries import replicate_numbers
from manyview.data.roles.columns import (
    NAME_THE_COLUMNS,
    Columns,
    column_names,
    find_column,
    read_numbers,
    units_of,
)
from manyview.data.roles.labels import JOINT, coded, labels_of, levels_of, warn_of_lookalikes
from manyview.data.roles.stacking import stacked
from manyview.data.tables import Table, numbers_of_rows, taken
from manyview.data.values.limits import without_limit_marks
from manyview.data.values.units import same_unit
from manyview.errors import UserError, counted

MAX_VIEWS = 100_000

# Each row's numbers end with these: the side of any limit that y lies beyond, the row's occasion in
# its schedule, its place among the stand-ins for a mean, and its position among all rows.
_N_SPARE = 4
_SIDE, _OCCASION, _REPLICATE, _POSITION = range(-_N_SPARE, 0)

logger = logging.getLogger(__name__)


def assemble_dataset(
    tables: Sequence[Table], columns: Columns, origins: Mapping[str, str] = {}
) -> Dataset:
    """Without a y column, the views' y is NaN, and they have no schedules."""
    timeline = timeline_of(tables, columns) if columns.y and columns.has_timeline else None
    tables = timeline.tables if timeline else tables
    groups, n_rows = _groups(tables, columns, timeline)
    views = _views(groups, columns, any(table.is_summarised for table in tables))
    outputs = tuple(columns.outputs) if columns.further_y else ()
    for place, name in enumerate(outputs):
        if not any(np.any(output_of(view.X) == place) for view in views):
            raise UserError(f"Column {name!r} is empty.", advice=NAME_THE_COLUMNS)
    warn_of_lookalikes([view.name for view in views] if columns.views else [])
    inputs = (*columns.x, *columns.conditions)
    wanted = [*inputs, *columns.outputs, *columns.sigmas]
    wanted += columns.beside_y
    parts = (*wanted, *columns.views, *columns.levels, *columns.events.values())
    used = {find_column(tables[0], name) for name in parts}
    header = tuple(column_names(tables[0]))
    n_positions, n_rows = n_rows, n_rows + sum(table.rows_left_out for table in tables)
    dataset = Dataset(
        views,
        (*inputs[:OUTPUT_PLACE], *([OUTPUT_INPUT] if outputs else []), *inputs[OUTPUT_PLACE:]),
        JOINT.join(columns.outputs),
        view_column=JOINT.join(columns.views) or None,
        sigma_column=JOINT.join(columns.sigmas) or None,
        units=_common_units(tables, wanted),
        unused=tuple(
            name
            for place, name in enumerate(header)
            if place not in used and name not in columns.already_used
        ),
        rows_left_out=n_rows - sum(map(len, views)),
        conditions=tuple(columns.conditions),
        trials_column=columns.trials,
        view_columns=tuple(columns.views) if len(columns.views) > 1 else (),
        origins=origins,
        left_out=tuple(dict.fromkeys(one for table in tables for one in table.left_out)),
        is_summarised=any(table.is_summarised for table in tables),
        levels=levels_of(tables, columns.views, columns.levels),
        outputs=outputs,
        header=header,
        sigma_x_column=columns.sigma_x,
        n_positions=n_positions,
    )
    if timeline and timeline.schedules:
        occasions = [rows[:, _OCCASION] for rows in groups.values()]
        return _with_schedules(dataset, columns, timeline, occasions)
    return dataset


def _with_schedules(
    dataset: Dataset, columns: Columns, timeline: Timeline, occasions: Sequence[Floats]
) -> Dataset:
    """Each row gets the mark that names its schedule."""
    schedules = {view.name: timeline.schedules[view.name] for view in dataset.views}
    if lost := sorted(timeline.schedules.keys() - schedules.keys()):
        logger.warning("Left out %s with no y, such as %r.", counted(len(lost), "view"), lost[0])
    place, inputs = OUTPUT_PLACE + bool(dataset.outputs), dataset.inputs
    views = tuple(
        replace(view, X=np.insert(view.X, place, keys_of(schedules[view.name], own), axis=1))
        for view, own in zip(dataset.views, occasions, strict=True)
    )
    return replace(
        dataset,
        views=views,
        inputs=(*inputs[:place], columns.dose or SCHEDULE_INPUT, *inputs[place:]),
        dose_column=columns.dose,
        held=timeline.held,
        schedules=schedules,
        dosed=timeline.dosed,
        starts_empty=columns.is_event_table,
    )


def _views(groups: Mapping[str, Floats], columns: Columns, is_summarised: bool) -> tuple[View, ...]:
    """A group's rows have the columns of `_wanted`, and then the spare ones."""
    n_inputs = len(columns.x) + len(columns.conditions) + bool(columns.further_y)
    is_censored, views = any(rows[:, _SIDE].any() for rows in groups.values()), []
    for name, rows in groups.items():
        y = rows[:, n_inputs] if columns.y else np.full(len(rows), np.nan)
        trials = rows[:, -_N_SPARE - 1] if columns.trials else None
        view = View(
            name,
            rows[:, :n_inputs],
            y if trials is None else y / trials,
            rows[:, n_inputs + bool(columns.y)] if columns.sigma else None,
            trials=trials,
            censored=rows[:, _SIDE] if is_censored else None,
            replicate=rows[:, _REPLICATE] if is_summarised else None,
            sigma_x=rows[:, -_N_SPARE - 1 - bool(columns.trials)] if columns.sigma_x else None,
            position=rows[:, _POSITION] if columns.keeps_positions else None,
        )
        views.append(view)
    return tuple(views)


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
        *filter(None, (columns.y, columns.sigma, columns.sigma_x, columns.trials)),
    ]


def _numbers(table: Table, columns: Columns) -> Floats:
    sides, wanted = np.zeros(len(table.numbers)), _wanted(columns)
    if columns.y:
        table, sides = without_limit_marks(table, columns.y, columns.limit)
    values = read_numbers(table, wanted, positive=columns.sigma, n_spare=_N_SPARE)
    values[:, _SIDE], values[:, _OCCASION] = sides, 0
    if columns.sigma_x:
        _check_errors_in_x(table, columns.sigma_x, values[:, wanted.index(columns.sigma_x)])
    values[:, _REPLICATE] = replicate_numbers(table) if table.is_summarised else 0
    if columns.y and columns.trials:
        check_successes(
            values[:, wanted.index(columns.y)],
            values[:, -_N_SPARE - 1],
            lambda row: f"{table.origin}, row {table.numbers[row]}",
        )
    return values


def _check_errors_in_x(table: Table, name: str, errors: Floats) -> None:
    for row in np.flatnonzero(errors < 0)[:1].tolist():
        raise UserError(
            f"{table.origin}, row {table.numbers[row]}, column {name!r}: {errors[row]:.15g} can't "
            "be an uncertainty, since it is negative. For an input that is exact, write 0."
        )


def check_view_count(n_views: int) -> None:
    if n_views > MAX_VIEWS:
        raise UserError(f"The data has more views than the limit of {MAX_VIEWS:,}.")


def _groups(
    tables: Sequence[Table], columns: Columns, timeline: Timeline | None
) -> tuple[dict[str, Floats], int]:
    """Each view's complete rows of the wanted columns, and the count of all rows."""
    groups, n_rows = dict[str, list[Floats]](), 0
    for at, table in enumerate(tables):
        labels, numbers = labels_of(table, columns.views), table.numbers
        if columns.further_y or timeline:
            is_event = timeline.is_event[at] if timeline else np.zeros(len(numbers), bool)
            values, rows = stacked(table, columns, _numbers, is_event)
            labels, numbers = cast(list[str], taken(labels, rows)), numbers_of_rows(table, rows)
            if timeline and timeline.schedules:
                values[:, _OCCASION] = timeline.occasions[at][rows]
        else:
            values = _numbers(table, columns)
        values[:, _POSITION] = n_rows + np.arange(len(values))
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
        for name in sorted(groups, key=label_key)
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
