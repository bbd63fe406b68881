"""Cuts a text file into cells, finding its delimiter and its comments."""

import csv
import gzip
import io
import json
import re
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

from manyview.data import tables
from manyview.data.tables import SAMPLE_ROWS, WHITESPACE, Cells, Grid
from manyview.data.values.cells import looks_numeric, normalised, unescaped
from manyview.errors import UserError

# In order of preference, since a tab or a semicolon is never part of a number.
_DELIMITERS = ("\t", ";", ",", "|", WHITESPACE)
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": WHITESPACE, "whitespace": WHITESPACE}
_LONG_LINE = 500_000  # characters
_MOST_COMMENTS = 10_000  # that may hold the header
_NEARLY_AS_NEAT = 0.7  # of the rows that the best delimiter cuts neatly
_MOST_LINES = tables.MAX_ROWS + SAMPLE_ROWS + 1
_MARKS = "\ufeff\x1a"  # of a file's start, and of its end as DOS programs wrote it
# Several numbers in one cell, or a cell that ends in a delimiter.
_HALF_CUT = re.compile(r"[-+\d.,eE]*\d[\s;][-+\d.,;\seE]+|\S+[,;]")
_LABEL_WITH_HASH = re.compile(r"#(\d+|N/A|DIV/0!|[^\W\d]\w*[!?]?)")
_TRAILING_COMMENT = re.compile(r"\s#\s.*")


@dataclass(frozen=True)
class TextFile:
    path: Path
    content: bytes
    encoding: str

    @classmethod
    def read(cls, path: Path, encoding: str | None = None) -> "TextFile":
        with gzip.open(path) if _is_packed(path) else path.open("rb") as file:
            content = file.read(tables.MAX_BYTES + 1)
        tables.check_bytes(len(content), path)
        return cls(path, content, encoding or json.detect_encoding(content))

    def lines(self, most: int | None = None) -> list[str]:
        try:
            text = io.TextIOWrapper(io.BytesIO(self.content), self.encoding)
            lines = [*islice(iter(partial(text.readline, _LONG_LINE), ""), most or _MOST_LINES)]
        except LookupError as error:
            raise UserError(
                f"--encoding doesn't know {self.encoding!r}. Try one like cp1252."
            ) from error
        except UnicodeError as error:
            raise UserError(
                f"{self.path} is not text in {self.encoding.upper()}. Save it as CSV in UTF-8, or "
                "give --encoding: cp1252 from Western Windows, cp1251 for Cyrillic, cp932 for "
                "Japanese or gbk for Chinese."
            ) from error
        tables.check_length(len(lines), self.path)
        if _LONG_LINE in map(len, lines):
            raise UserError(
                f"{self.path} has a line too long for the limit of {tables.MAX_COLUMNS:,} columns."
            )
        if any("\0" in line for line in lines):
            raise UserError(
                f"{self.path} is not a text table. Save it as CSV in UTF-8, or as .xlsx."
            )
        return lines

    def grid(self, delimiter: str | None, n_lines: int | None = None) -> Grid:
        lines = [normalised(line).strip(_MARKS) for line in self.lines(n_lines)]
        comments = {
            index: line
            for index, line in enumerate(lines)
            if "#" in line and line.lstrip()[0] == "#"
        }
        for index in comments:
            lines[index] = "\n"
        delimiter = _delimiter(lines) if delimiter is None else _named_delimiter(delimiter)
        for index in [index for index, line in comments.items() if _is_record(line, delimiter)]:
            lines[index] = comments.pop(index)
        numbers, rows, may_be_escaped = [], [], any("'" in line for line in lines)
        for number, cells in _split(lines, delimiter):
            if any(cells):
                numbers.append(number)
                rows.append(tuple(map(unescaped, cells)) if may_be_escaped else cells)
        remarks = {
            index + 1: next(_split([line.lstrip("# \t")], delimiter))[1]
            for index, line in islice(comments.items(), _MOST_COMMENTS)
        }
        name = Path(self.path.stem).stem if _is_packed(self.path) else self.path.stem
        return Grid(str(self.path), normalised(name), numbers, rows, delimiter, remarks)


def _is_packed(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def _named_delimiter(given: str) -> str:
    delimiter = _DELIMITER_NAMES.get(given.casefold(), given)
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise UserError(f"--delimiter takes one character, or tab or space, and not {given!r}.")
    return delimiter


def _is_record(line: str, delimiter: str) -> bool:
    """Labels such as "#1" start with the same sign as comments."""
    first, *others = (cell.strip() for cell in line.split(delimiter))
    is_labelled = delimiter != WHITESPACE and _LABEL_WITH_HASH.fullmatch(first) is not None
    return is_labelled and any(map(looks_numeric, others))


def _split(lines: Iterable[str], delimiter: str) -> Iterator[tuple[int, Cells]]:
    """With each row's number in the file."""
    if delimiter == WHITESPACE:
        return enumerate(map(_split_at_blanks, lines), start=1)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    return ((reader.line_num, tuple(map(str.strip, cells))) for cells in reader)


def _split_at_blanks(line: str) -> Cells:
    bare = _TRAILING_COMMENT.sub("", line) if "#" in line else line
    is_quoted = '"' in bare and bare.count('"') % 2 == 0 and not re.search(r"['\\]", bare)
    return tuple(shlex.split(bare) if is_quoted else bare.split())


def _delimiter(lines: list[str]) -> str:
    sample = list(islice((line for line in lines if line.strip()), SAMPLE_ROWS))
    neat = {one: _neat_rows(sample, one) for one in _DELIMITERS}
    return next(one for one, rows in neat.items() if rows >= _NEARLY_AS_NEAT * max(neat.values()))


def _neat_rows(lines: list[str], delimiter: str) -> int:
    """How many rows it cuts into as many cells, with a number among them and none half cut."""
    widths = Counter(
        len(cells)
        for _, cells in _split(lines, delimiter)
        if len(cells) > 1 and any(map(looks_numeric, cells)) and not any(map(_is_half_cut, cells))
    )
    return max(widths.values(), default=0)


def _is_half_cut(cell: str) -> bool:
    return bool(_HALF_CUT.fullmatch(cell)) and not looks_numeric(cell)
