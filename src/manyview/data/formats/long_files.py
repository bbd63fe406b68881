"""Reads a long text file: its first lines show the layout, and pandas parses the rest."""

import io
from dataclasses import replace
from typing import Any

import numpy as np

from manyview.core.views import Floats
from manyview.data import tables
from manyview.data.formats.text_files import TextFile
from manyview.data.layouts.finding import tables_in
from manyview.data.layouts.plain import is_summary
from manyview.data.roles.columns import find_column, has_column
from manyview.data.tables import WHITESPACE, Coded, Layout, Table
from manyview.data.values.cells import MISSING, is_missing, is_plain_number, normalised, unescaped

_FIRST_LINES = 400
_NO_WORDS = {*MISSING, "true", "false", "inf", "infinity"}
_LONG = 10  # times those


class _NotPlainError(ValueError):
    pass


def read_text_tables(file: TextFile, layout: Layout) -> list[Table]:
    if layout.labels is not None and len(file.lines(_LONG * _FIRST_LINES)) == _LONG * _FIRST_LINES:
        try:
            return [_read_plain(file, layout)]
        except ValueError:
            pass  # it has remarks or a fault further down, and line by line we can say where
    return tables_in(file.grid(layout.delimiter), layout)


def _read_plain(file: TextFile, layout: Layout) -> Table:
    import pandas as pd  # here, since the workflow's short files needn't wait for it

    first, *others = tables_in(file.grid(layout.delimiter, _FIRST_LINES), layout)
    # Points between semicolons may group thousands.
    if others or not first.places or first.delimiter == ";" or first.numbers[-1] != _FIRST_LINES:
        raise _NotPlainError
    kinds = _kinds(first, layout)
    frame = pd.read_csv(
        io.BytesIO(file.content),
        encoding=file.encoding,
        sep=r"\s+" if first.delimiter == WHITESPACE else first.delimiter,
        header=None,
        skiprows=first.numbers[0] - 1,
        nrows=tables.MAX_ROWS + tables.SAMPLE_ROWS + 1,
        dtype=kinds,
        na_values={place: [*MISSING, "NA", "NaN"] for place in kinds if kinds[place] is float},
        keep_default_na=False,
        skip_blank_lines=False,
        skipinitialspace=True,
    )
    if frame.shape[1] != max(kinds) + 1 or len(frame) > tables.MAX_ROWS or b"\0" in file.content:
        raise _NotPlainError
    columns = [_column(frame[place]) for place in kinds]
    gaps = [
        np.equal(one.distinct, "")[one.codes] if isinstance(one, Coded) else np.isnan(one)
        for one in columns
    ]
    is_blank = np.logical_and.reduce(gaps)
    if first.delimiter == WHITESPACE and np.any(np.logical_or.reduce(gaps) & ~is_blank):
        raise _NotPlainError  # blanks can't show where a gap is
    numbers: Any = range(first.numbers[0], first.numbers[0] + len(frame))
    if is_blank.any():
        numbers = np.flatnonzero(~is_blank) + first.numbers[0]
        columns = [_column(frame[place][~is_blank]) for place in kinds]
    return replace(first, numbers=numbers, columns=columns, index=None)


def _kinds(first: Table, layout: Layout) -> dict[int, Any]:
    """By place in the file. Labels stay text, so that 1.1 and 1.10 stay two."""
    labels = {
        find_column(first, name)
        for name in layout.labels or ()
        if has_column(first, name) or name.isdecimal()
    }
    return {
        place: float
        if column not in labels
        and all(is_plain_number(cell) or is_missing(cell) for cell in first.texts(column))
        else _text_kind(first.texts(column))
        for column, place in enumerate(first.places)
    }


def _text_kind(cells: list[str]) -> Any:
    """Categories are quicker, but pandas may read them as numbers or truth values if all can be."""
    has_word = any(cell[:1].isalpha() and cell.casefold() not in _NO_WORDS for cell in cells)
    return "category" if has_word else object


def _column(cells: Any) -> Coded | Floats:
    if cells.dtype == float:
        return np.asarray(cells)
    codes, texts = (
        cells.factorize() if cells.dtype == object else (cells.cat.codes, cells.cat.categories)
    )
    distinct = [*(unescaped(normalised(one).strip()) for one in texts), ""]
    if any(text.startswith("#") or "\x1a" in text or is_summary(text) for text in distinct):
        raise _NotPlainError
    return Coded(np.asarray(codes), distinct)
