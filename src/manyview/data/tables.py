"""A table as it stands in a user's file: its header and its cells."""

from bisect import bisect_left
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from manyview.core.views import Array, Floats
from manyview.errors import UserError

MAX_ROWS = 2_000_000
MAX_COLUMNS = 1_000
MAX_BYTES = 200_000_000
SAMPLE_ROWS = 200  # enough to tell a file's layout, and to hold any preamble

FRAME = "The DataFrame"  # as a table's origin
WHITESPACE = " "  # as a delimiter: any run of blanks

Cells = tuple[str, ...]

_LONGEST_QUOTE = 60


@dataclass(frozen=True)
class Layout:
    """What the user says of a file, where it can't be told from the file itself."""

    header: int | None = None  # its line, or 0 for none
    delimiter: str | None = None
    sheet: str | None = None
    wide: bool = False
    encoding: str | None = None
    time_format: str | None = None
    y_is_named: bool = False
    names: Sequence[str] = ()  # of the columns asked for, which show which line is the header
    labels: Sequence[str] | None = None  # the columns that must stay text; None for all


class Grid(NamedTuple):
    """Everything in a file or a sheet, before the table in it has been found."""

    origin: str  # the file, and the sheet if there is one
    name: str
    numbers: list[int]  # of each row, in the file
    rows: list[Cells]
    delimiter: str | None  # None for a sheet
    comments: Mapping[int, Cells] = {}  # by their numbers, since they may hold the header
    source: str = ""  # the file's or sheet's name, if this is only one of its tables
    is_titled: bool = False  # whether `name` says what its rows are of
    is_one_view: bool = False  # whether it is one sample's columns out of a wide table
    left_out: tuple[str, ...] = ()

    def line(self, number: int) -> Cells:
        at = bisect_left(self.numbers, number)
        return (
            self.rows[at]
            if self.numbers[at : at + 1] == [number]
            else self.comments.get(number, ())
        )

    def part(self, start: int, end: int | None) -> "Grid":
        return self._replace(numbers=self.numbers[start:end], rows=self.rows[start:end])

    def quoted(self, number: int) -> str:
        text = (self.delimiter or ",").replace("\t", " ").join(self.line(number)).strip()
        shown = f"{text[:_LONGEST_QUOTE]}…" if len(text) > _LONGEST_QUOTE else text
        return f"row {number} ({shown!r})"


class Coded(list[str]):
    """Cells that also know their distinct texts, so that a million can be grouped at once."""

    def __init__(self, codes: Array, distinct: list[str]) -> None:
        super().__init__(np.array(distinct, object)[codes].tolist())
        self.codes, self.distinct = codes, distinct


@dataclass(frozen=True)
class Table:
    origin: str
    name: str
    header: list[str] | None
    numbers: Sequence[int]
    columns: Sequence[list[str] | Floats]  # a long file's plain numbers are read at once
    delimiter: str | None
    units: Mapping[str, str] = field(default_factory=dict)  # by name, from a row of their own
    places: Sequence[int] = ()  # of the columns in the file, where empty ones count too
    rows_left_out: int = 0
    left_out: tuple[str, ...] = ()  # what else was, in words
    source: str = ""
    is_titled: bool = False
    is_one_view: bool = False
    is_summarised: bool = False  # whether its rows stand in for replicates
    index: list[str] | None = None  # a first column that only numbers the rows
    typed: Mapping[int, list[str]] = field(default_factory=dict)  # of times that became numbers
    sources: Mapping[str, Sequence[str]] = field(default_factory=dict)  # of each computed column
    not_chosen: "Table | None" = None  # the rows that a condition has left out

    @property
    def width(self) -> int:
        return len(self.columns)

    def texts(self, column: int) -> list[str]:
        cells = self.typed.get(column, self.columns[column])
        return cells if isinstance(cells, list) else [f"{one:.15g}" for one in cells]


def distinct_cells(column: list[str]) -> Collection[str]:
    return column.distinct if isinstance(column, Coded) else {*column}


def taken(column: list[str] | Floats, rows: Array) -> list[str] | Floats:
    if isinstance(column, Coded):
        codes = column.codes[rows].astype(int) % len(column.distinct)  # a gap's code may be -1
        is_used = np.bincount(codes, minlength=len(column.distinct)) > 0
        return Coded((np.cumsum(is_used) - 1)[codes], [*compress(column.distinct, is_used)])
    return [column[row] for row in rows.tolist()] if isinstance(column, list) else column[rows]


def numbers_of_rows(table: Table, rows: Array) -> Array:
    """In the file."""
    numbers = table.numbers
    return numbers.start + rows if isinstance(numbers, range) else np.take(numbers, rows)


def only_rows(table: Table, kept: Array) -> Table:
    """They keep their numbers in the file, and the others count as left out."""
    rows = kept.tolist() if table.index or table.typed else []
    return replace(
        table,
        numbers=numbers_of_rows(table, kept).tolist(),
        columns=[taken(column, kept) for column in table.columns],
        index=table.index and [table.index[row] for row in rows],
        typed={place: [texts[row] for row in rows] for place, texts in table.typed.items()},
        rows_left_out=table.rows_left_out + len(table.numbers) - len(kept),
    )


def check_bytes(n_bytes: int, origin: object) -> None:
    if n_bytes > MAX_BYTES:
        raise UserError(f"{origin} is larger than the limit of {MAX_BYTES // 10**6} MB.")


def check_length(n_rows: int, origin: object) -> None:
    if n_rows > MAX_ROWS + SAMPLE_ROWS:
        raise UserError(f"{origin} has more rows than the limit of {MAX_ROWS:,}.")
