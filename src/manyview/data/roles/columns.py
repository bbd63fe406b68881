"""Which of a table's columns play which part, and their values."""

import logging
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from manyview.core.headers import header_unit, without_unit
from manyview.core.views import Floats
from manyview.data.tables import FRAME, Table
from manyview.data.values import cells
from manyview.errors import UserError, unknown_name

_COUNTER = re.compile(
    r"#|(cycle|point|scan|row|record|reading)? ?(no|nr|num|number|#)?\.?"
    r"|index|level_0|Unnamed: \d+(\.\d+)?",
    re.I,
)
_CONTROL = re.compile(r"\b(control|ctrl|vehicle|dmso|untreated)\b", re.IGNORECASE)
_PLAIN_NUMBERS = re.compile(r"[0-9.eE+-]*")

NAME_THE_COLUMNS = {"--x --y": "Name the columns to use (--x, --y)."}
_IF_WORDS = {
    "--view|--wide": "If this column names the views, give it as the view column (--view).",
    "--measured|--wide": "If it says what was measured, give it as --measured.",
    "--x --y": "If it has no part, give it as --skip, or name the columns to use (--x, --y).",
}

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Mentioned:
    """The names in a system of equations, which show the parts of columns that bear them."""

    time: str | None  # if it has rates
    subjects: Sequence[str] = ()
    words: Sequence[str] = ()
    drivers: Sequence[str] | None = None  # the words that the states depend on, if that is known
    is_search: bool = False  # whether the rates are still to be found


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
    compute: Sequence[str] = ()  # new columns, each as NAME=EXPR
    measured: str | None = None  # the column that says which y a row holds
    sigma_x: str | None = None
    keeps_positions: bool = False  # of the rows, for a covariance matrix
    # The rest is filled in by the reader.
    events: Mapping[str, str] = field(default_factory=dict)  # by their names in NONMEM's format
    is_event_table: bool = False  # whether the rules of that format hold, beyond those columns
    measured_cmt: str | None = None  # a CMT that is also the `measured` column
    default_x: Sequence[str] = ()
    default_y: Sequence[str] = ()
    drivers: Sequence[str] = ()  # the inputs that a rate law's states depend on
    holds_all: bool = False  # of those, even any that is constant in each view
    already_used: Sequence[str] = ()  # by `where` and `compute`

    @property
    def covariates(self) -> list[str]:
        """The inputs whose value stands until the next, so that their cells may be empty."""
        return [*self.x[1:], *self.conditions] if self.is_event_table else [*self.drivers]

    @property
    def has_timeline(self) -> bool:
        """Whether a row may be more, or less, than a measurement."""
        return bool(self.dose or self.events or self.drivers)

    @property
    def beside_y(self) -> list[str]:
        """The further columns of numbers that describe a row."""
        return [*filter(None, (self.sigma_x, self.trials, self.dose))]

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
    return bool(names_matching(column_names(table), name))


def names_matching(names: Sequence[str], wanted: str) -> list[int]:
    """The places of those that it means, by the first rule that finds any.

    The rules are: as typed, without the unit, in any letter case, and both. So T finds `T (degC)`
    beside `t (s)`. A unit that is typed counts as typed, since mW is never MW.
    """
    bare, unit = without_unit(wanted).casefold(), header_unit(wanted)
    for is_meant in (
        wanted.__eq__,
        lambda name: without_unit(name) == wanted,
        lambda name: (without_unit(name).casefold(), header_unit(name)) == (bare, unit),
        lambda name: without_unit(name).casefold() == wanted.casefold(),
    ):
        if matches := [index for index, name in enumerate(names) if is_meant(name)]:
            return matches
    return []


def skipped(table: Table, names: Sequence[str]) -> set[int]:
    own = column_names(table)
    return {
        place for name in names for place in names_matching(own, name) or [find_column(table, name)]
    }


def is_empty(table: Table, name: str) -> bool:
    column = table.columns[find_column(table, name)]
    if isinstance(column, list):
        return all(map(cells.is_missing, column))
    return bool(np.isnan(column).all())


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
    names = column_names(table)
    matches = names_matching(names, wanted)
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
    hint = {"--header": "If the names stand in another line, give it as --header."}
    raise UserError(
        f"{table.origin}: {unknown_name('column', wanted, names)}",
        advice={} if table.origin == FRAME else hint,
    )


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
        is_faulty = ~np.isfinite(column) | ((column <= 0) & (name == positive))
        if is_faulty.any() and is_empty(table, name):
            raise UserError(f"{table.origin}: column {name!r} is empty.", advice=NAME_THE_COLUMNS)
        if not isinstance(table.columns[index], list):  # its gaps are known to be only gaps
            is_faulty &= ~np.isnan(column)
        if is_faulty.any():
            _check_cells(table, name, column, np.flatnonzero(is_faulty).tolist(), mark)
    return values


def _check_cells(table: Table, name: str, column: Floats, rows: list[int], mark: str) -> None:
    """A cell that gave no usable number must be empty, or starred."""
    texts = table.texts(find_column(table, name))
    for row in (row for row in rows if not cells.is_missing(texts[row])):
        text, place = texts[row], f"{table.origin}, row {table.numbers[row]}, column {name!r}"
        if cells.is_starred(text):
            logger.warning("%s: left out %r, since a star excludes it.", place, text)
            continue
        is_word = not cells.looks_numeric(text) and not text.lstrip("-+<>~(")[:1].isdigit()
        if is_word and np.isnan(column).mean() > 0.5:
            raise UserError(f"{place}: {text!r} is not a number.", advice=_IF_WORDS)
        raise UserError(f"{place}: {text!r} {_fault(texts, row, column, mark)}")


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
    if ":" in texts[row] and cells.looks_numeric(texts[row]):
        if np.isnan(column).all():
            return "can't be read in this column. Write it as a plain number."
        return "differs from the other cells. Write all of them as numbers, or all like 1:30:00."
    if cells.looks_numeric(texts[row]):
        return f"is not a number with {mark!r} as the decimal mark, which the file uses elsewhere."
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
