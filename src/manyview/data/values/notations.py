"""Columns whose cells hold more than a number: a ratio like 1:10, or a value like 5.4±1.1."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from manyview.core.headers import header_unit, without_unit
from manyview.data.roles.columns import Columns, column_names, find_column
from manyview.data.tables import Table, distinct_cells
from manyview.data.values import cells
from manyview.errors import UserError

_OF_TIME = re.compile(
    r"\b(t|time\w*|clock|elapsed|duration|dates?|days?|months?|years?|h|hrs?|hours?|hh|mm|ss|s|"
    r"min(ute)?s?|sec(ond)?s?)\b",
    re.I,
)
_RATIO = re.compile(r"\d[\d.,]* ?: ?[1-9][\d.,]*")
_OF_DATE = re.compile(r"\b(dates?|months?)\b", re.I)
_OF_RATIO = re.compile(r"dilution|ratio|tit(er|re)|:", re.I)

logger = logging.getLogger(__name__)


def with_ratios(table: Table, time_format: str | None) -> Table:
    """A column of ratios holds their fractions, 1/10 for 1:10. They stay as typed in labels."""
    columns, typed = [*table.columns], dict(table.typed)
    for place, (name, column) in enumerate(zip(column_names(table), table.columns, strict=True)):
        if not isinstance(column, list):
            continue
        with_colon = [cell for cell in distinct_cells(column) if ":" in cell]
        header = f"{name} {table.units.get(name, '')}".replace("_", " ")
        if with_colon and _are_ratios(with_colon, header, time_format):
            columns[place], typed[place] = [cell.replace(":", "/") for cell in column], column
    return replace(table, columns=columns, typed=typed) if typed != table.typed else table


def _are_ratios(texts: Sequence[str], header: str, time_format: str | None) -> bool:
    """A header that speaks of time rules that out. Otherwise the header or the cells must show it.

    They do if one can't be a time, as 1:100 can't, or if all begin with 1, as dilutions do.
    """
    if _OF_TIME.search(header) or not all(map(_RATIO.fullmatch, texts)):
        return False
    if _OF_RATIO.search(header) or not all(map(cells.is_duration, texts)):
        return True
    return time_format is None and all(re.fullmatch(r"1:\d+", text) for text in texts)


def check_fractions(table: Table, columns: Columns) -> None:
    """Under a header that speaks of dates, 3/12 is no number."""
    for name in (*columns.x, *columns.conditions):
        column = table.columns[find_column(table, name)]
        if isinstance(column, list) and _OF_DATE.search(name.replace("_", " ")):
            for cell in filter(cells.is_fraction, column):
                raise UserError(
                    f"{table.origin}, column {name!r}: {cell!r} could be a date or a fraction. "
                    "Write dates in full, or give their form as --time-format."
                )


def with_uncertainties(tables: Sequence[Table], columns: Columns) -> tuple[list[Table], Columns]:
    """If y's cells are like 5.4±1.1 or 3.873(35), their uncertainties become the sigma."""
    warn_of_unused_uncertainties(tables[0], [*columns.x, *columns.conditions])
    if not any(_has_uncertainties(table, name) for table in tables for name in columns.outputs):
        return [*tables], columns
    if columns.sigma:
        raise UserError(
            f"The cells of y have their own uncertainties, so {columns.sigma} can't be its sigma "
            "too. Leave out --sigma, or the uncertainties."
        )
    sigmas = [f"±{without_unit(name)}" for name in columns.outputs]
    split = []
    for table in tables:
        for name, sigma in zip(columns.outputs, sigmas, strict=True):
            table = _with_sigma(table, name, sigma)
        split.append(table)
    return split, columns.with_outputs(columns.outputs, sigmas)


def _has_uncertainties(table: Table, name: str) -> bool:
    column = table.columns[find_column(table, name)]
    return isinstance(column, list) and any(map(cells.with_uncertainty, distinct_cells(column)))


def _with_sigma(table: Table, name: str, sigma: str) -> Table:
    place = find_column(table, name)
    texts = table.texts(place)
    pairs = [cells.with_uncertainty(text) or (text, "") for text in texts]
    is_bare = [
        not own and cells.is_measurement(value) and not cells.is_starred(value)
        for value, own in pairs
    ]
    for row in np.flatnonzero(is_bare)[:1]:
        raise UserError(
            f"{table.origin}, row {table.numbers[row]}, column {name!r}: {texts[row]!r} has no "
            "uncertainty, and other cells have. Give it one, or leave the cell empty."
        )
    values, sigmas = ([pair[part] for pair in pairs] for part in (0, 1))
    unit = table.units.get(name) or header_unit(name)
    return replace(
        table,
        header=[*column_names(table), sigma],
        columns=[*table.columns[:place], values, *table.columns[place + 1 :], sigmas],
        units={**table.units, sigma: unit} if unit else table.units,
        typed={**table.typed, place: texts},
    )


def warn_of_unused_uncertainties(table: Table, names: Sequence[str]) -> None:
    for name in dict.fromkeys(names):
        if _has_uncertainties(table, name):
            logger.warning(
                "%s: only the values of %r count, and not their uncertainties.", table.origin, name
            )
