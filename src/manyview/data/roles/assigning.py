"""Gives each part, such as x or y, to one of a table's columns."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from manyview.core.headers import without_unit
from manyview.data.events.format import with_event_columns
from manyview.data.layouts.summaries import are_summaries, statistic
from manyview.data.roles.columns import (
    Columns,
    Mentioned,
    column_names,
    find_column,
    first_stated,
    has_column,
    holds_only_words,
    is_counter,
    names_matching,
    skipped,
    to_numbers,
)
from manyview.data.tables import Table
from manyview.data.values import cells
from manyview.errors import UserError
from manyview.expression.tree import input_names

_TIME = re.compile(r"t|time|date|(day|hour|minute|second|week|year)s?", re.I)

logger = logging.getLogger(__name__)


def complete(table: Table, asked: Columns, several_tables: bool) -> Columns:
    """Every part under the table's own name for it, with the defaults filled in."""
    asked = with_event_columns(table, asked)
    if asked.mentioned:
        asked = _as_mentioned(table, asked, asked.mentioned)
    columns = _in_own_names(table, asked)
    columns = _with_default_x_and_y(table, columns, several_tables)
    if columns.mentioned and columns.mentioned.time:
        drivers = _drivers(columns.x, columns.mentioned)
        columns = replace(columns, drivers=drivers, holds_all=columns.mentioned.is_search)
    # A schedule belongs to a view, so with one the views can't be told apart after reading.
    is_told_now = len(columns.conditions) == 1 or columns.dose or columns.drivers
    if columns.conditions and is_told_now and not columns.views and not several_tables:
        return replace(columns, view=columns.conditions)
    return columns


def _in_own_names(table: Table, asked: Columns) -> Columns:
    names = column_names(table)

    def own(wanted: Sequence[str]) -> list[str]:
        return [names[find_column(table, name)] for name in wanted]

    def if_given(wanted: str | None) -> str | None:
        return None if wanted is None else own([wanted])[0]

    return replace(
        asked.with_outputs(own(asked.outputs), own(asked.sigmas)),
        view=own(asked.views or (["view"] if has_column(table, "view") else [])),
        x=own(asked.x),
        conditions=own(asked.conditions),
        trials=if_given(asked.trials),
        sigma_x=if_given(asked.sigma_x),
        dose=if_given(asked.dose),
        skip=[names[place] for place in sorted(skipped(table, asked.skip))],
    )


def _free_columns(table: Table, columns: Columns) -> list[str]:
    """Those without a part. A column has at most one, though a condition may name the views."""
    names = column_names(table)
    levels = {names[find_column(table, name)] for name in columns.levels}
    labels = [*columns.views, *(name for name in columns.conditions if name not in columns.views)]
    taken = [
        *labels,
        *levels - {*labels},
        *columns.x,
        *columns.outputs,
        *columns.sigmas,
        *columns.beside_y,
        *columns.skip,
    ]
    if twice := [name for name in taken if taken.count(name) > 1]:
        raise UserError(
            f"Column {twice[0]!r} can't play two parts (view, x, y, sigma, trials, dose, condition "
            "or skip)."
        )
    taken += columns.events.values()
    if are_summaries(names):  # a mean's SD and N are neither what is measured nor what it rests on
        taken += [name for name in names if statistic(name) not in (None, "mean")]
    return [name for name in names if name not in taken]


def _with_default_x_and_y(table: Table, columns: Columns, several_tables: bool) -> Columns:
    """y is the last free column, or the only one with cells like 5.4±1.1. x is the others."""
    names, free = column_names(table), _free_columns(table, columns)
    if columns.x and columns.y:
        return columns
    if columns.views or several_tables:  # otherwise, words may be what names the views
        for name in [name for name in free if holds_only_words(table, find_column(table, name))]:
            logger.warning("%s: left out column %r, which holds no numbers.", table.origin, name)
            free.remove(name)
    free = _in_place_of_sources(table, free, columns)
    with_errors = [
        name for name in free if cells.with_uncertainty(first_stated(table, names.index(name)))
    ]
    last = free.index(with_errors[0]) if len(with_errors) == 1 else -1
    y = columns.y or (free.pop(last) if free else None)
    if y is None or not (columns.x or free):
        hint = {"--delimiter": "If that is several, name what separates them as --delimiter."}
        raise UserError(
            f"{table.origin} needs a column for x and one for y. It has: {', '.join(names)}.",
            advice=hint if len(names) == 1 else {},
        )
    return replace(columns, x=columns.x or _default_inputs(table, free), y=y)


def _in_place_of_sources(table: Table, free: list[str], columns: Columns) -> list[str]:
    """A computed x or y stands where its last source stood, and its sources are no longer free.

    The other sources stay if they are needed, as t is for a y that was computed as distance/t.
    """
    needed = (not columns.x) + (not columns.y)
    for name, sources in table.sources.items():
        used = [other for other in free if other in sources and other != name]
        if not used or name not in (*free, *columns.x, *columns.outputs):
            continue
        own = [name] if name in free else []
        free = [other for other in free if other != name]
        place = free.index(used[-1])
        free[place : place + 1] = own
        rest = [other for other in free if other not in used]
        free = rest if len(rest) >= needed else free
    return free


def _default_inputs(table: Table, free: list[str]) -> list[str]:
    """Without those that count the rows, and without the date that goes with a time."""
    places = {name: find_column(table, name) for name in free}
    is_first_unnamed = table.header and not table.header[0] and 0 in places.values()
    if is_first_unnamed and len(free) > 1 and first_stated(table, 0).isdecimal():
        raise UserError(
            f"{table.origin}: its first column has no name, and could name the views, be an input "
            "or number the rows. Give it as --view 1, --x 1 or --skip 1."
        )
    firsts = {name: first_stated(table, place) for name, place in places.items()}
    has_time = any(map(cells.is_duration, firsts.values()))
    return [
        name
        for name, place in places.items()
        if not is_counter(table, place) and not (has_time and cells.is_date(firsts[name]))
    ] or free


def _as_mentioned(table: Table, asked: Columns, mentioned: Mentioned) -> Columns:
    """The y columns are those with equations. The inputs are the time, and those that are used."""
    if not asked.y:
        others = [*asked.x, *filter(None, [asked.dose]), *asked.events.values()]
        taken = {find_column(table, name) for name in others}
        subjects = [name for name in mentioned.subjects if has_column(table, name)]
        y = [name for name in subjects if find_column(table, name) not in taken]
        asked = asked.with_outputs(y or asked.default_y, asked.sigmas)
    if mentioned.time is None:
        return replace(asked, x=asked.x or asked.default_x)
    if asked.x:
        return replace(asked, x=sorted(asked.x, key=lambda x: without_unit(x) != mentioned.time))
    free = _free_columns(table, _in_own_names(table, asked))
    times = (
        [name for name in free if without_unit(name) == mentioned.time]
        or asked.default_x
        or [name for name in free if _TIME.fullmatch(without_unit(name))]
    )
    if len(times) != 1:
        return asked
    free = [name for name in free if name not in times]
    if mentioned.is_search:
        used = [name for name in (free if asked.y else free[:-1]) if _is_set(table, name)]
    else:
        words = {*mentioned.words} - {*mentioned.subjects}
        used = [name for name in free if {name, without_unit(name)} & words]
    return replace(asked, x=[*times, *used])


def _is_set(table: Table, name: str) -> bool:
    """Whether it looks like an input that was set in steps, and not like something measured.

    Most of its rows then repeat the one before, and it changes at some time other than a new run's.
    """
    values = to_numbers(table.columns[find_column(table, name)], ".")
    places = (place for place, other in enumerate(column_names(table)) if other != name)
    clock = next((at for at in places if _TIME.fullmatch(without_unit(column_names(table)[at]))), 0)
    goes_on = ~(np.diff(to_numbers(table.columns[clock], ".")) <= 0)
    changes = np.diff(values)[goes_on]
    return bool(np.any(np.abs(changes) > 0) and np.mean(changes == 0) > 0.5)


def _drivers(inputs: Sequence[str], mentioned: Mentioned) -> list[str]:
    """The inputs after the time that the states depend on, by name or as X2, X3, ..."""
    if mentioned.drivers is None:
        return [*inputs[1:]]
    words = [word for word in mentioned.drivers if word not in mentioned.subjects]
    places = {place for word in words for place in names_matching(inputs, word)}
    places |= {place for place, symbol in enumerate(input_names(len(inputs))) if symbol in words}
    return [inputs[place] for place in sorted(places - {0})]
