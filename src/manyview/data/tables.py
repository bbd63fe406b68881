"""Finds the table in a text file or a workbook: its header and its rows of cells, as text."""

import csv
import gzip
import io
import logging
import re
import shlex
import unicodedata
import warnings
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from manyview.core.errors import UserError
from manyview.data.cells import is_missing, looks_numeric

MAX_ROWS = 1_000_000
MAX_COLUMNS = 1_000
MAX_BYTES = 200_000_000

_WHITESPACE = " "
_SAMPLE_ROWS = 200
_HALF_CUT = re.compile(r"[-+\d.,eE]*\d[\s;][-+\d.,;\seE]+|\S+[,;]")
_STARTS_AS_NUMBER = re.compile(r"[-+]?[\d.,]*\d[\s;]")
_UNIT = re.compile(r"\(.*\)|\[.*\]|")

logger = logging.getLogger(__name__)

Row = tuple[int, list[str]]  # its number in the file, and its cells


@dataclass(frozen=True)
class Table:
    origin: str  # the file, and the sheet if there is one
    name: str
    header: list[str] | None
    rows: list[Row]
    delimiter: str | None  # None for a sheet

    @property
    def width(self) -> int:
        return len(self.rows[0][1])


def read_tables(path: Path) -> list[Table]:
    """One table for a text file, and one for each filled sheet of a workbook."""
    try:
        _check_bytes(path.stat().st_size, path)
        return _read_workbook(path) if path.suffix.lower() == ".xlsx" else [_read_text(path)]
    except OSError as error:
        raise UserError(f"Can't read {path}: {error.strerror or error}.") from error
    except (csv.Error, EOFError, zlib.error) as error:
        raise UserError(f"Can't read {path} as a table: {error}.") from error


def _check_bytes(n_bytes: int, path: Path) -> None:
    if n_bytes > MAX_BYTES:
        raise UserError(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB.")


def _read_text(path: Path) -> Table:
    from bs4.dammit import UnicodeDammit

    is_packed = path.suffix.lower() == ".gz"
    with gzip.open(path) if is_packed else path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    _check_bytes(len(content), path)
    text = UnicodeDammit(content, user_encodings=["utf-8", "cp1252"]).unicode_markup
    if text is None or "\0" in text:
        raise UserError(f"{path} is not a text table. Save it as CSV in UTF-8, or as .xlsx.")
    lines = io.StringIO(text.replace("\x1a", ""), newline=None).readlines()
    _check_length(len(lines), str(path))
    comments = {
        number: line.lstrip("# \t")
        for number, line in enumerate(lines, start=1)
        if re.match(r"\s*#", line)
    }
    body = ["\n" if number in comments else line for number, line in enumerate(lines, start=1)]
    delimiter = _delimiter(body)
    if delimiter != _WHITESPACE:
        # Labels such as "#1" start with the same sign as comments.
        for number in [n for n in comments if _is_record(lines[n - 1], delimiter)]:
            body[number - 1] = lines[number - 1]
            del comments[number]
    remarks = [
        (number, cells)
        for number, line in comments.items()
        for _, cells in _split([line], delimiter)
    ]
    name = Path(path.stem).stem if is_packed else path.stem
    return _locate(str(path), name, _split(body, delimiter), remarks, delimiter)


def _is_record(line: str, delimiter: str) -> bool:
    first, *others = (cell.strip() for cell in line.split(delimiter))
    labelled = re.fullmatch(r"#(\d+|N/A|[^\W\d]\w*)", first) is not None
    return labelled and any(map(looks_numeric, others))


def _split(lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    if delimiter == _WHITESPACE:
        for number, line in enumerate(lines, start=1):
            bare = re.sub(r"\s#\s.*", "", line)
            quoted = '"' in bare and bare.count('"') % 2 == 0 and not re.search(r"['\\]", bare)
            yield number, shlex.split(bare) if quoted else bare.split()
    else:
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        for cells in reader:
            yield reader.line_num, [cell.strip() for cell in cells]


def _delimiter(lines: list[str]) -> str:
    """The first that does about as well as any; a tab or semicolon is never part of a number."""
    sample = list(islice((line for line in lines if line.strip()), _SAMPLE_ROWS))
    neat = {one: _neat_rows(sample, one) for one in ("\t", ";", ",", "|", _WHITESPACE)}
    return next(one for one, rows in neat.items() if rows >= 0.7 * max(neat.values()))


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


def _read_workbook(path: Path) -> list[Table]:
    from openpyxl import load_workbook

    sheets = {}
    try:
        with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
            for sheet in load_workbook(file, read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()  # some programs store a wrong extent
                sheets[sheet.title] = sheet.sheet_state == "visible" and [
                    ["" if value is None else str(value).strip() for value in row]
                    for row in islice(
                        sheet.iter_rows(values_only=True), MAX_ROWS + _SAMPLE_ROWS + 1
                    )
                ]
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError) as error:
        raise UserError(f"{path} is not a readable .xlsx workbook ({error}).") from error
    filled = {title: rows for title, rows in sheets.items() if rows and any(map(any, rows))}
    for title in [
        title for title, rows in filled.items() if not any(map(looks_numeric, chain(*rows)))
    ]:
        logger.warning("%s: left out sheet %r, which holds no numbers.", path, title)
        del filled[title]
    if not filled:
        raise UserError(f"{path} has no sheet with numbers.")
    tables = []
    for title, rows in filled.items():
        origin, width = f"{path}, sheet {title!r}", max(map(len, rows))
        _check_length(len(rows), origin)
        padded = enumerate((row + [""] * (width - len(row)) for row in rows), start=1)
        tables.append(_locate(origin, title if len(filled) > 1 else path.stem, padded, [], None))
    return tables


def _check_length(n_lines: int, origin: str) -> None:
    if n_lines > MAX_ROWS + _SAMPLE_ROWS:
        raise UserError(f"{origin} has more rows than the limit of {MAX_ROWS:,}.")


def _locate(
    origin: str, name: str, all_rows: Iterable[Row], remarks: list[Row], delimiter: str | None
) -> Table:
    """Drop what surrounds the table: titles, blank rows, and columns without content."""
    rows = [(number, list(map(_tidy, cells))) for number, cells in all_rows if any(cells)]
    widths = Counter(_filled(cells) for _, cells in rows if any(map(looks_numeric, cells)))
    if not widths:
        raise UserError(f"{origin} has no rows of numbers.")
    width = widths.most_common(1)[0][0]
    if width > MAX_COLUMNS:
        raise UserError(f"{origin} has more columns than the limit of {MAX_COLUMNS:,}.")
    start = _first_data_row(rows, width)
    above = rows[:start] or [row for row in remarks if row[0] < rows[0][0]][-1:]
    header = _header(origin, above, rows[start:], width, strict=start > 0)
    width = len(header) if header else max(widths)
    body = []
    for number, cells in rows[start:]:
        if _filled(cells) > width or (delimiter == _WHITESPACE and len(cells) < width):
            raise UserError(
                f"{origin}, row {number}: {_filled(cells)} cells where the table has {width}. "
                "Look for a stray or missing separator, or for decimal commas between commas."
            )
        if cells[:width] == header:
            logger.warning(
                "%s repeats its header in row %d. The rows on both sides are read as one table.",
                origin,
                number,
            )
        else:
            body.append((number, (cells + [""] * width)[:width]))
    kept = [
        column
        for column in range(width)
        if not _is_padding(
            header[column] if header else None, column, [cells[column] for _, cells in body]
        )
    ]
    return Table(
        origin,
        _tidy(name),
        header and [header[column] for column in kept],
        [(number, [cells[column] for column in kept]) for number, cells in body],
        delimiter,
    )


def _tidy(text: str) -> str:
    """Text that looks the same should be the same."""
    return text if text.isascii() else unicodedata.normalize("NFC", text).replace("\xa0", " ")


def _filled(cells: list[str]) -> int:
    """The position of the last cell with content."""
    return next((len(cells) - gap for gap, cell in enumerate(reversed(cells)) if cell), 0)


def _first_data_row(rows: list[Row], width: int) -> int:
    """The first row with a number that isn't part of a preamble, like "Temperature,25"."""
    numeric = [any(map(looks_numeric, cells)) for _, cells in rows[:_SAMPLE_ROWS]]
    shapes = Counter(tuple(map(looks_numeric, cells[:width])) for _, cells in rows[-_SAMPLE_ROWS:])
    usual = next((shape for shape, _ in shapes.most_common() if any(shape)), ())
    for index, (_, cells) in enumerate(rows):
        if usual and tuple(map(looks_numeric, cells[:width])) == usual:
            # Faulty or incomplete rows between the header and here are data too.
            worded = [
                above
                for above in range(min(index, len(numeric)))
                if not numeric[above]
                and not all(
                    is_missing(cell) or _STARTS_AS_NUMBER.match(cell) for cell in rows[above][1]
                )
            ]
            start = worded[-1] + 1 if worded else 0
            unheaded = not worded or _filled(rows[worded[-1]][1]) < width
            return index if unheaded and _names_a_column(rows[start:index], usual) else start
    return 0


def _names_a_column(odd_rows: list[Row], numeric_columns: tuple[bool, ...]) -> bool:
    """For a header with a number in it, such as "conc,450"."""
    return len(odd_rows) == 1 and any(
        numeric and cell[:1].isalpha() and not is_missing(cell) and not looks_numeric(cell)
        for cell, numeric in zip(odd_rows[0][1], numeric_columns, strict=False)
    )


def _header(
    origin: str, above: list[Row], body: list[Row], width: int, strict: bool
) -> list[str] | None:
    """`strict` says that the rows above are part of the table, and not comments."""
    if not above:
        return None
    number, cells = above[-1]
    cells = [" ".join(cell.split()) for cell in cells]
    if len(above) > 1 and _filled(above[-2][1]) >= width and all(map(_UNIT.fullmatch, cells)):
        names = above[-2][1]
        units = cells + [""] * len(names)
        return [f"{name} {unit}".strip() for name, unit in zip(names, units, strict=False)]
    if _filled(cells) == width or (strict and _filled(cells) > width and len(body[0][1]) > width):
        return cells[: _filled(cells)]
    if strict and _filled(cells) == width - 1 and _counts_rows([row[0] for _, row in body]):
        return ["", *cells[: width - 1]]  # R leaves its row names out of the header
    if not strict or (width > 1 and sum(map(bool, cells)) == 1):
        return None  # a remark or a title
    raise UserError(
        f"{origin}, row {number}: the header has {_filled(cells)} names, but the rows have "
        f"{width} cells. Look for decimal commas between commas, or spaces inside names."
    )


def _counts_rows(cells: list[str]) -> bool:
    return any(cells == [str(first + row) for row in range(len(cells))] for first in (0, 1))


def _is_padding(name: str | None, column: int, cells: list[str]) -> bool:
    """An empty column without a name, or the index that pandas and R save."""
    unnamed = name is not None and re.fullmatch(r"(Unnamed: \d+)?", name) is not None
    is_index = unnamed and column == 0 and all(map(str.isdigit, cells))
    return (is_index and len(set(cells)) == len(cells)) or (not name and not any(cells))
