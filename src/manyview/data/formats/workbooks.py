"""Reads the cells of an Excel workbook's visible sheets."""

import io
import logging
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from manyview.data import tables
from manyview.data.tables import SAMPLE_ROWS, Cells, Grid
from manyview.data.values.cells import looks_numeric, normalised, unescaped
from manyview.errors import UserError, unknown_name

_MARKUP = 5  # a sheet's XML is about this many times the size of its CSV
_FIRST_DATE = 1000  # days after 1900; what is less is a duration

logger = logging.getLogger(__name__)


class _Sheet(NamedTuple):
    title: str
    is_visible: bool
    rows: Iterable[Sequence[object]]


def read_workbook(path: Path, sheet: str | None = None) -> list[Grid]:
    """One for each visible sheet with numbers, or for the one that is named."""
    sheets = {}
    for title, rows in _sheets(path, sheet).items():
        if any(map(looks_numeric, chain(*rows))):
            sheets[title] = rows
        elif any(map(any, rows)):
            logger.warning("%s: left out sheet %r, which holds no numbers.", path, title)
    if not sheets:
        raise UserError(f"{path} has no sheet with numbers.")
    grids = []
    for title, rows in sheets.items():
        origin, width = f"{path}, sheet {title!r}", max(map(len, rows))
        tables.check_length(len(rows), origin)
        numbers = [number for number, cells in enumerate(rows, start=1) if any(cells)]
        padded = [cells + ("",) * (width - len(cells)) for cells in rows if any(cells)]
        name = normalised(title if len(sheets) > 1 else path.stem)
        grids.append(Grid(origin, name, numbers, padded, None))
    return grids


def _sheets(path: Path, wanted: str | None) -> dict[str, list[Cells]]:
    try:
        with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
            sheets = _old_sheets(file) if path.suffix.lower() == ".xls" else _new_sheets(file, path)
            if wanted is None:
                return {one.title: _cells(one) for one in sheets if one.is_visible}
            for one in sheets:
                if one.title.casefold() == wanted.casefold():  # as Excel compares them
                    return {one.title: _cells(one)}
            raise UserError(
                f"{path}: {unknown_name('sheet', wanted, [one.title for one in sheets])}"
            )
    except (UserError, ImportError, MemoryError):
        raise  # these don't mean that the file is damaged
    except Exception as error:  # each library raises many kinds on a damaged file
        raise UserError(
            f"{path} is not a readable {path.suffix} workbook ({error}). If it is text, as some "
            "instruments save under that ending, rename it to .txt."
        ) from error


def _new_sheets(file: BinaryIO, path: Path) -> list[_Sheet]:
    from openpyxl import load_workbook

    def rows(sheet: Any) -> Iterator[Sequence[object]]:
        sheet.reset_dimensions()  # some programs store a wrong extent
        yield from sheet.iter_rows(values_only=True)

    unpacked = sum(part.file_size for part in zipfile.ZipFile(file).infolist())
    tables.check_bytes(unpacked // _MARKUP, path)
    sheets = load_workbook(file, read_only=True, data_only=True).worksheets
    return [_Sheet(one.title, one.sheet_state == "visible", rows(one)) for one in sheets]


def _old_sheets(file: BinaryIO) -> list[_Sheet]:
    import xlrd

    book = xlrd.open_workbook(file_contents=file.read(), logfile=io.StringIO())

    def value(cell: Any) -> object:
        if cell.ctype == xlrd.XL_CELL_DATE:
            if cell.value < _FIRST_DATE:
                return timedelta(seconds=round(cell.value * 86_400, 3))
            return xlrd.xldate_as_datetime(cell.value, book.datemode)
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code[cell.value]
        if cell.ctype == xlrd.XL_CELL_BOOLEAN:
            return bool(cell.value)
        return (
            repr(cell.value).removesuffix(".0") if cell.ctype == xlrd.XL_CELL_NUMBER else cell.value
        )

    return [
        _Sheet(one.name, not one.visibility, ([*map(value, row)] for row in one.get_rows()))
        for one in book.sheets()
    ]


def _cells(sheet: _Sheet) -> list[Cells]:
    return [tuple(map(_text, row)) for row in islice(sheet.rows, tables.MAX_ROWS + SAMPLE_ROWS + 1)]


def _text(value: object) -> str:
    if isinstance(value, datetime) and value < datetime(1900, 3, 1):  # a day or more, as a clock
        value -= datetime(1899, 12, 31)
    if isinstance(value, timedelta):
        minutes, seconds = divmod(abs(value.total_seconds()), 60)
        clock = f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}".removesuffix(".000000")
        return f"-{clock}" if value < timedelta() else clock
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    return "" if value is None else unescaped(normalised(str(value)).strip())
