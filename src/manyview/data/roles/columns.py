"""Which of a table's columns play which part, and their values."""

import logging
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from manyview.core.views import Floats
from manyview.data.tables import FRAME, Table
from manyview.data.values import cells
from manyview.data.values.units import header_unit, without_unit
from manyview.errors import UserError, unknown_name

_COUNTER = re.compile(
    r"#|(cycle|point|scan|row|record|reading)? ?(no|nr|num|number|#)?\.?"
    r"|index|level_0|Unnamed: \d+(\.\d+)?",
    re.I,
)
_TIME = re.compile(r"t|time|date|(day|hour|minute|second|week|year)s?", re.I)
_CONTROL = re.compile(r"\b(control|ctrl|vehicle|dmso|untreated)\b", re.IGNORECASE)
_PLAIN_NUMBERS = re.compile(r"[0-9.eE+-]*")

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Mentioned:
    """The names in a system of equations, which show the parts of columns that bear them."""

    time: str | None  # if it has rates
    subjects: Sequence[str] = ()
    words: Sequence[str] = ()


@dataclass(frozen=True)
class Columns:
    """Names, or positions counted from 1. By default y is the last column and x the others."""

    view: str | Sequence[str] | None = None
    x: Sequence[str] = ()
    y: str | None = None
    sigma: str | None = None
    conditions: Sequence[str] = ()
    trials: str | None = None
    limit: float | None = None  # what a cell like BLQ stands for
    skip: Sequence[str] = ()
    levels: Sequence[str] = ()  # columns that sort the views into groups
    further_y: Sequence[str] = ()
    further_sigma: Sequence[str] = ()  # for those, unless all have the first's
    dose: str | None = None
    mentioned: Mentioned | None = None
    where: str | None = None  # a condition that chooses the rows

    @property
    def outputs(self) -> list[str]:
        return [*filter(None, [self.y]), *self.further_y]

    @property
    def sigmas(self) -> list[str]:
        return [*filter(None, [self.sigma]), *self.further_sigma]

    def with_outputs(self, y: Sequence[str], sigma: Sequence[str]) -> "Columns":
        if len(sigma) > 1 and len(sigma) != len(y):
            raise UserError("Give one --sigma for all y columns, or one for each --y, in order.")
        first_y, first_sigma = next(iter(y), None), next(iter(sigma), None)
        return replace(self, y=first_y, further_y=y[1:], sigma=first_sigma, further_sigma=sigma[1:])

    @property
    def views(self) -> Sequence[str]:
        return [self.view] if isinstance(self.view, str) else self.view or ()


def column_names(table: Table) -> list[str]:
    header = table.header or [""] * table.width
    return [name or f"column{number}" for number, name in enumerate(header, start=1)]


def has_column(table: Table, name: str) -> bool:
    return bool(_matches(table, name))


def _matches(table: Table, wanted: str) -> list[int]:
    """As typed, or else in any letter case, or else without its unit. mW is never MW."""
    names, bare, unit = column_names(table), without_unit(wanted).casefold(), header_unit(wanted)
    for is_meant in (
        wanted.__eq__,
        lambda name: (without_unit(name).casefold(), header_unit(name)) == (bare, unit),
        lambda name: without_unit(name).casefold() == wanted.casefold(),
    ):
        if matches := [index for index, name in enumerate(names) if is_meant(name)]:
            return matches
    return []


def skipped(table: Table, names: Sequence[str]) -> set[int]:
    return {
        place for name in names for place in _matches(table, name) or [find_column(table, name)]
    }


def first_stated(table: Table, place: int) -> str:
    column = table.columns[place]
    return (
        next((cell for cell in column if not cells.is_missing(cell)), "")
        if isinstance(column, list)
        else ""
    )


def is_counter(table: Table, place: int) -> bool:
    """A column like Cycle or #, which only numbers the rows."""
    if not table.header or not table.header[place] or not _COUNTER.fullmatch(table.header[place]):
        return False
    column = table.columns[place]
    if isinstance(column, list) and not all(map(str.isdecimal, column)):
        return False
    return bool(np.mean(np.diff(np.array(column, float)) == 1) > 0.5) if len(column) > 1 else False


def find_column(table: Table, wanted: str) -> int:
    names, matches = column_names(table), _matches(table, wanted)
    if len(matches) > 1:
        raise UserError(f"{table.origin} has {len(matches)} columns named {wanted!r}. Rename one.")
    if matches:
        return matches[0]
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return int(wanted) - 1
    if not table.header:
        raise UserError(
            f"{table.origin} has no header above its numbers, so no column is called {wanted!r}. "
            "Name the columns by position, as with --x 1 --y 2."
        )
    hint = (
        "" if table.origin == FRAME else " If the names stand in another line, give it as --header."
    )
    raise UserError(f"{table.origin}: {unknown_name('column', wanted, names)}{hint}")


def complete(table: Table, asked: Columns, several_tables: bool) -> Columns:
    """Every part under the table's own name for it, with the defaults filled in."""
    names = column_names(table)
    asked = _as_mentioned(table, asked, asked.mentioned) if asked.mentioned else asked

    def named(wanted: str | None) -> str | None:
        return None if wanted is None else names[find_column(table, wanted)]

    views = [
        str(named(one)) for one in asked.views or (["view"] if has_column(table, "view") else [])
    ]
    x, y, sigma = [str(named(one)) for one in asked.x], named(asked.y), named(asked.sigma)
    conditions, trials = [str(named(one)) for one in asked.conditions], named(asked.trials)
    further_y, further_sigma = (
        [str(named(one)) for one in part] for part in (asked.further_y, asked.further_sigma)
    )
    taken = [
        *filter(None, (*views, *x, y, *further_y, sigma, *further_sigma, trials, named(asked.dose)))
    ]
    taken += [name for name in conditions if name not in views]  # a temperature may name the views
    taken += {str(named(one)) for one in asked.levels} - {*views, *conditions}
    taken += dict.fromkeys(names[place] for place in skipped(table, asked.skip))
    if twice := [name for name in taken if taken.count(name) > 1]:
        raise UserError(
            f"Column {twice[0]!r} can't play two parts (view, x, y, sigma, trials, dose, condition "
            "or skip)."
        )
    free = [name for name in names if name not in taken]
    if (views or several_tables) and not (x and y):  # otherwise, words may be what names the views
        for name in [name for name in free if holds_only_words(table, find_column(table, name))]:
            logger.warning("%s: left out column %r, which holds no numbers.", table.origin, name)
            free.remove(name)
    y = y or (free.pop() if free else None)
    if y is None or not (x or free):
        raise UserError(
            f"{table.origin} needs a column for x and one for y. It has: {', '.join(names)}."
            + (
                " If that is several, name what separates them as --delimiter."
                if len(names) == 1
                else ""
            )
        )
    if conditions and not views and not several_tables and len(conditions) == 1:
        views = conditions
    return Columns(
        views,
        x or _default_inputs(table, free),
        y,
        sigma,
        conditions,
        trials,
        asked.limit,
        levels=asked.levels,
        further_y=further_y,
        further_sigma=further_sigma,
        dose=named(asked.dose),
    )


def _as_mentioned(table: Table, asked: Columns, mentioned: Mentioned) -> Columns:
    """The y columns are those with equations. The inputs are the time, and those that are used."""
    names = column_names(table)
    if not asked.y:
        others = {find_column(table, one) for one in (*asked.x, *filter(None, [asked.dose]))}
        y = [one for one in mentioned.subjects if has_column(table, one)]
        asked = asked.with_outputs(
            [one for one in y if find_column(table, one) not in others], asked.sigmas
        )
    if mentioned.time is None:
        return asked
    if asked.x:
        is_time = [without_unit(one) == mentioned.time for one in asked.x]
        return replace(
            asked,
            x=[
                *compress(asked.x, is_time),
                *(one for one in asked.x if without_unit(one) != mentioned.time),
            ],
        )
    parts = (*asked.outputs, *asked.sigmas, *asked.conditions, *filter(None, [asked.dose]))
    taken = {find_column(table, one) for one in parts} | skipped(table, asked.skip)
    free = [name for place, name in enumerate(names) if place not in taken]
    times = [name for name in free if without_unit(name) == mentioned.time] or [
        name for name in free if _TIME.fullmatch(without_unit(name))
    ]
    used = [
        name
        for name in free
        if name not in times
        and {name, without_unit(name)} & {*mentioned.words} - {*mentioned.subjects}
    ]
    return replace(asked, x=[times[0], *used]) if len(times) == 1 else asked


def _default_inputs(table: Table, free: list[str]) -> list[str]:
    """Without those that count the rows, and without the date that goes with a time."""
    places = {name: find_column(table, name) for name in free}
    if (
        table.header
        and not table.header[0]
        and 0 in places.values()
        and len(free) > 1
        and first_stated(table, 0).isdecimal()
    ):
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


def holds_only_words(table: Table, place: int) -> bool:
    if not isinstance(column := table.columns[place], list):
        return False
    worded = (re.match(r"[^\W\d]", cell) for cell in column if not cells.is_missing(cell))
    return all(worded) and not all(map(cells.is_missing, column))


def read_numbers(
    table: Table, wanted: Sequence[str], positive: str | None = None, n_spare: int = 0
) -> Floats:
    """Rows by wanted columns, with NaN for missing values, and with spare columns to fill."""
    indices = [find_column(table, name) for name in wanted]
    mark = decimal_mark_of(table, indices)
    values = np.empty((len(table.numbers), len(indices) + n_spare))
    for position, (name, index) in enumerate(zip(wanted, indices, strict=True)):
        values[:, position] = column = to_numbers(table.columns[index], mark)
        faulty = np.flatnonzero(~np.isfinite(column) | ((column <= 0) & (name == positive)))
        texts = table.texts(index) if len(faulty) else ["0"]
        if all(map(cells.is_missing, texts)):
            raise UserError(
                f"{table.origin}: column {name!r} is empty. Name the ones to use (--x, --y)."
            )
        for row in faulty.tolist():
            place = f"{table.origin}, row {table.numbers[row]}, column {name!r}"
            if cells.is_starred(texts[row]):
                logger.warning("%s: left out %r, since a star excludes it.", place, texts[row])
            elif not cells.is_missing(texts[row]):
                raise UserError(f"{place}: {texts[row]!r} {_fault(texts, row, column, mark)}")
    return values


def units_of(table: Table, wanted: Sequence[str]) -> dict[str, str]:
    """Those that stand in a row of their own, and those of times."""
    names = column_names(table)
    units = {name: table.units.get(names[find_column(table, name)]) for name in wanted}
    return {name: unit for name, unit in units.items() if unit}


def to_numbers(texts: list[str] | Floats, mark: str) -> Floats:
    """With NaN for a cell that holds none. `mark` is the decimal mark."""
    if not isinstance(texts, list):
        return texts
    if mark == "." and _PLAIN_NUMBERS.fullmatch("".join(texts)):
        try:
            return np.array(texts, dtype=np.float64)
        except ValueError:
            pass  # a gap or a slip, which the slow way finds
    return np.array([cells.to_number(text, mark) for text in texts], dtype=np.float64)


def _fault(texts: list[str], row: int, column: Floats, mark: str) -> str:
    if math.isinf(column[row]):
        return "is infinite. Correct it, or leave the cell empty."
    if not math.isnan(column[row]):
        return "can't be an uncertainty, which must be above 0."
    if cells.is_duration(texts[row]):
        return "differs from the other cells. Write all of them as numbers, or all like 1:30:00."
    if cells.looks_numeric(texts[row]):
        return f"is not a number with {mark!r} as the decimal mark, which the file uses elsewhere."
    if np.isnan(column).mean() > 0.5:
        return (
            "is not a number. If this column names the views, give it as the view column "
            "(--view), or --wide if each row is a view. Otherwise name the columns to use "
            "(--x, --y)."
        )
    if _CONTROL.search(texts[row]):
        return "is not a number. If this row is a control without a dose, write 0."
    return "is not a number. Correct it, or leave the cell empty."


def decimal_mark_of(table: Table, indices: Sequence[int]) -> str:
    written = [column for index in indices if isinstance(column := table.columns[index], list)]

    def used() -> Iterator[tuple[int, str]]:
        for row, number in enumerate(table.numbers):
            yield from ((number, column[row]) for column in written)

    if table.delimiter != ";" and not any("," in "".join(column) for column in written):
        return "."
    mark = cells.evident_decimal_mark(cell for _, cell in used())
    # Only a file with semicolons is likely to group thousands with points.
    doubtful = ".," if table.delimiter == ";" else ","
    for number, cell in used() if mark is None else []:
        if cells.could_be_thousands(cell) and any(sign in cell for sign in doubtful):
            raise UserError(
                f"{table.origin}, row {number}: {cell!r} could have a decimal mark or a "
                "thousands separator. Save the file with commas between columns, decimal "
                "points, and no thousands separators."
            )
    return mark or "."
