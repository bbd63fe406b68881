"""A table with a column for each view, turned into a table for each."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from manyview.core.headers import header_unit, without_unit
from manyview.data.roles.columns import (
    Columns,
    column_names,
    find_column,
    holds_only_words,
    is_counter,
    skipped,
)
from manyview.data.tables import Table
from manyview.data.values.cells import is_measurement, is_missing
from manyview.data.values.times import date_beside
from manyview.data.values.units import is_unit, same_unit
from manyview.errors import UserError

_TIME = re.compile(
    r"(elapsed |kinetic |read )?time( ?stamp)?|elapsed|hours?|min(ute)?s?|seconds?|date", re.I
)
_TEMPERATURE = re.compile(r"(temp(erature)?\b|T ?°).*", re.I)


def narrowed(tables: Sequence[Table], asked: Columns) -> tuple[list[Table], Columns]:
    """The inputs are the first column, or those asked for. `asked.y` says what the cells hold.

    Columns of one name are repeats of one view, and so are those under one merged cell.
    """
    if asked.views or asked.sigma or asked.trials or asked.conditions or asked.levels:
        raise UserError(
            "With --wide the columns are the views, so --view, --sigma, --trials, "
            "--condition and --group don't apply."
        )
    narrow = [
        one
        for table in tables
        for one in (
            [_renamed(table, asked.y)]
            if table.is_one_view
            else _views(table, asked, len(tables) > 1)
        )
    ]
    if not narrow:
        raise UserError(f"{tables[0].origin} has no column beside its inputs.")
    own = asked if tables[0].is_one_view else Columns()
    return narrow, Columns(x=own.x, y=own.y, skip=own.skip, limit=asked.limit)


def _renamed(table: Table, output: str | None) -> Table:
    *others, last = column_names(table)
    if output is None or output in (last, without_unit(last)):
        return table
    units = {output if name == last else name: unit for name, unit in table.units.items()}
    return replace(table, header=[*others, output], units=units)


def _views(table: Table, asked: Columns, is_one_of_several: bool) -> Iterator[Table]:
    names, output = column_names(table), asked.y or "y"
    if asked.y in names:
        raise UserError(f"With --wide, --y says what all views measure. {output!r} is one view.")
    unwanted = skipped(table, asked.skip)
    free = [place for place in range(table.width) if place not in unwanted]
    inputs = [find_column(table, name) for name in asked.x] or _default_input(table, free)
    if (date := date_beside(table, inputs[0])) is not None:
        inputs.append(date)
    others = [place for place in free if place not in inputs]
    unwanted |= _beside_the_views(table, others)
    others = [place for place in others if place not in unwanted]
    _check_alike(table, others)
    header = [*(names[place] for place in inputs), f"{output}'" if output in names else output]
    left_out = (*table.left_out, *(f"the column {names[place]}" for place in sorted(unwanted)))
    label = None
    for place in others:
        if label is None or not table.header or table.header[place]:
            label = names[place]
        unit = {header[-1]: table.units[names[place]]} if names[place] in table.units else {}
        if not all(map(is_missing, table.texts(place))):
            yield replace(
                table,
                origin=f"{table.origin}, under {names[place]!r}",
                name=f"{table.name}: {label}" if is_one_of_several else label,
                header=header,
                columns=[table.columns[one] for one in (*inputs, place)],
                units={**table.units, **unit},
                left_out=left_out,
            )


def _default_input(table: Table, free: list[int]) -> list[int]:
    """The first column, unless it only counts the cycles or dates a time."""
    names = [without_unit(name) for name in column_names(table)]
    times = [place for place in free[1:] if _TIME.fullmatch(names[place])]
    if times and (is_counter(table, free[0]) or date_beside(table, times[0]) == free[0]):
        return times[:1]
    if times and not _TIME.fullmatch(names[free[0]]):
        raise UserError(
            f"{table.origin}: either {names[free[0]]!r} or {names[times[0]]!r} could be the input. "
            "Name it with --x."
        )
    return free[:1]


def _beside_the_views(table: Table, places: list[int]) -> set[int]:
    """What a plate reader logs with each reading: the cycle, time, temperature and remarks."""
    names = column_names(table)
    found = {
        place
        for place in places
        if is_counter(table, place) or _TIME.fullmatch(without_unit(names[place]))
    }
    found |= {
        place
        for place in places
        if holds_only_words(table, place) and not any(map(is_measurement, table.texts(place)))
    }
    temperatures = [place for place in places if _TEMPERATURE.fullmatch(names[place])]
    if len(temperatures) == 1 and len(places) - len(found) > 2:
        found.add(temperatures[0])
    return found


def _check_alike(table: Table, places: list[int]) -> None:
    names = column_names(table)
    units = {
        names[place]: table.units.get(names[place]) or header_unit(names[place]) for place in places
    }
    sure = [(name, unit) for name, unit in units.items() if unit and is_unit(unit)]
    for name, unit in sure:
        if not same_unit(unit, sure[0][1]):
            raise UserError(
                f"{table.origin}: {sure[0][0]!r} and {name!r} are in different units, so they "
                "can't both be views. Leave one out with --skip."
            )
