"""A long table, in which one column says what each row has measured and another has the value."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from manyview.core.headers import header_unit, without_unit
from manyview.data.events.format import HONOURED
from manyview.data.roles.columns import (
    Columns,
    column_names,
    find_column,
    has_column,
    holds_only_words,
    names_matching,
    skipped,
    to_numbers,
)
from manyview.data.roles.labels import coded
from manyview.data.tables import Table
from manyview.data.values.cells import is_missing
from manyview.errors import UserError, listed, unknown_name

_VALUE = re.compile(r"dv|value|measurement|result|y", re.I)

logger = logging.getLogger(__name__)


def widened(tables: Sequence[Table], asked: Columns) -> tuple[list[Table], Columns]:
    """Each thing that was measured gets a column, which is empty in the rows of the others.

    `asked.y` may name the column of values, and may choose among the things.
    """
    first, measured = tables[0], str(asked.measured)
    columns = [name for name in asked.outputs if has_column(first, name)]
    if len(columns) > 1:
        raise UserError(f"With --measured, one column has all values, and not {listed(columns)}.")
    value = columns[0] if columns else _value_column(first, asked)
    things = [*dict.fromkeys(name for table in tables for name in _things(table, measured, value))]
    if not things:
        raise UserError(f"{first.origin} has no row with both {measured} and {value}.")
    chosen = [name for name in asked.outputs if name not in columns]
    y = [_thing_named(name, things, measured) for name in chosen] or _default_y(things, asked)
    wide = [_wide(table, measured, value, things) for table in tables]
    inputs = [*asked.x, *(asked.mentioned.words if asked.mentioned else ())]
    needed = {*y, *(things[place] for name in inputs for place in names_matching(things, name))}
    asked = replace(asked, skip=[*asked.skip, *(name for name in things if name not in needed)])
    return wide, as_measured(first, asked).with_outputs(y, asked.sigmas)


def as_measured(table: Table, asked: Columns) -> Columns:
    """That column can have no other part, except that a CMT also says where doses go."""
    name = column_names(table)[find_column(table, str(asked.measured))]
    if without_unit(name).upper() == "CMT":
        return replace(asked, measured_cmt=name)
    return replace(asked, skip=[*asked.skip, name])


def _value_column(table: Table, asked: Columns) -> str:
    """The one with a name like value or DV, or else the last that has no other part."""
    parts = [*asked.views, *asked.x, *asked.sigmas, *asked.conditions, *asked.levels]
    parts += filter(None, (asked.measured, *asked.beside_y))
    taken = {find_column(table, name) for name in parts} | skipped(table, asked.skip)
    free = [
        name
        for place, name in enumerate(column_names(table))
        if place not in taken
        and name.upper() not in HONOURED
        and not holds_only_words(table, place)
    ]
    if not free:
        raise UserError(f"{table.origin} has no column of values beside {asked.measured}.")
    return next((name for name in free if _VALUE.fullmatch(without_unit(name))), free[-1])


def _things(table: Table, measured: str, value: str) -> list[str]:
    """Those that have a value in a row that is no event."""
    codes, labels = coded(table.texts(find_column(table, measured)))
    cells = table.columns[find_column(table, value)]
    is_gap = np.array([*map(is_missing, cells)]) if isinstance(cells, list) else np.isnan(cells)
    for flag in (name for name in ("EVID", "MDV") if has_column(table, name)):
        is_gap |= np.abs(to_numbers(table.columns[find_column(table, flag)], ".")) > 0
    found, firsts = np.unique(codes[~is_gap], return_index=True)
    return [labels[code] for code in found[np.argsort(firsts)] if not is_missing(labels[code])]


def _thing_named(name: str, things: Sequence[str], measured: str) -> str:
    if len(places := names_matching(things, name)) != 1:
        raise unknown_name(measured, name, things)
    return things[places[0]]


def _default_y(things: Sequence[str], asked: Columns) -> list[str]:
    """Those that have an equation. Without equations, all that aren't inputs."""
    others = [thing for thing in things if not any(names_matching([thing], x) for x in asked.x)]
    if not asked.mentioned or not asked.mentioned.subjects:
        return others
    places = (place for name in asked.mentioned.subjects for place in names_matching(others, name))
    y = [others[place] for place in dict.fromkeys(places)]
    if unexplained := [name for name in others if name not in (*y, *asked.mentioned.words)]:
        if not y:
            return unexplained  # and the law will say which equations it lacks
        logger.warning("Left out the rows of %s, for want of an equation.", listed(unexplained))
    return y


def _wide(table: Table, measured: str, value: str, things: Sequence[str]) -> Table:
    names, place = column_names(table), find_column(table, value)
    for thing in {*things} & ({*names} - {names[place]}):
        raise UserError(f"{table.origin}: {thing!r} is both a column and a {measured}. Rename one.")
    (codes, labels), cells = coded(table.texts(find_column(table, measured))), table.columns[place]
    gap, values = ("", np.array(cells, object)) if isinstance(cells, list) else (np.nan, cells)
    own = [np.where(np.equal(labels, thing)[codes], values, gap) for thing in things]
    own = [column.tolist() for column in own] if isinstance(cells, list) else own
    unit = table.units.get(names[place]) or header_unit(names[place])
    units = {thing: unit for thing in things if unit and not header_unit(thing)}
    kept = [other for other in range(table.width) if other != place]
    return replace(
        table,
        header=[*(names[other] for other in kept), *things],
        columns=[*(table.columns[other] for other in kept), *own],
        units={**table.units, **units},
        typed={kept.index(other): texts for other, texts in table.typed.items() if other != place},
    )
