"""A table as it stands in a user's file: its header and its cells, still as text."""

from dataclasses import dataclass
from typing import NamedTuple

from manyview.core.errors import UserError

MAX_ROWS = 2_000_000
MAX_COLUMNS = 1_000
MAX_BYTES = 200_000_000
SAMPLE_ROWS = 200  # enough to tell a file's layout, and to hold any preamble

WHITESPACE = " "  # as a delimiter: any run of blanks

Cells = tuple[str, ...]


class Grid(NamedTuple):
    """Everything in a file or a sheet, before the table in it has been found."""

    origin: str  # the file, and the sheet if there is one
    name: str
    numbers: list[int]  # of each row, in the file
    rows: list[Cells]
    delimiter: str | None  # None for a sheet
    last_comment: Cells = ()  # of those above the rows, since it may hold the header


@dataclass(frozen=True)
class Table:
    origin: str
    name: str
    header: list[str] | None
    numbers: list[int]
    columns: list[list[str]]
    delimiter: str | None

    @property
    def width(self) -> int:
        return len(self.columns)


def check_bytes(n_bytes: int, origin: object) -> None:
    if n_bytes > MAX_BYTES:
        raise UserError(f"{origin} is larger than the limit of {MAX_BYTES // 10**6} MB.")


def check_length(n_rows: int, origin: object) -> None:
    if n_rows > MAX_ROWS + SAMPLE_ROWS:
        raise UserError(f"{origin} has more rows than the limit of {MAX_ROWS:,}.")
