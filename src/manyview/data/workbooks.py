"""Reads the cells of an Excel workbook's visible sheets."""

import logging
import warnings
import zipfile
from itertools import chain, islice
from pathlib import Path
from typing import Any

from manyview.core.errors import UserError
from manyview.data import tables
from manyview.data.cells import looks_numeric, normalised
from manyview.data.tables import SAMPLE_ROWS, Cells, Grid

logger = logging.getLogger(__name__)


def read_workbook(path: Path) -> list[Grid]:
    """One for each sheet with numbers."""
    sheets = {}
    for title, rows in _visible_sheets(path).items():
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


def _visible_sheets(path: Path) -> dict[str, list[Cells]]:
    from openpyxl import load_workbook

    try:
        with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
            sheets = load_workbook(file, read_only=True, data_only=True).worksheets
            return {one.title: _cells(one) for one in sheets if one.sheet_state == "visible"}
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError) as error:
        raise UserError(f"{path} is not a readable .xlsx workbook ({error}).") from error


def _cells(sheet: Any) -> list[Cells]:
    sheet.reset_dimensions()  # some programs store a wrong extent
    rows = islice(sheet.iter_rows(values_only=True), tables.MAX_ROWS + SAMPLE_ROWS + 1)
    return [
        tuple("" if value is None else normalised(str(value)).strip() for value in row)
        for row in rows
    ]
