"""The value of an expression in each row of a table.

An empty cell is NaN as a number, and so is all that is computed from it. A condition is 1, 0,
or NaN where it is unknown: `t > 0` is unknown if t is empty, and so is `not t > 0`. Equality is
never unknown, so that `flag != 1` and `note != 'lost'` hold in the rows that have no remark.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from manyview.core.views import Array, Floats
from manyview.data.expressions.grammar import ORDERINGS, Call, Column, Expression
from manyview.data.roles.columns import (
    column_names,
    decimal_mark_of,
    find_column,
    has_column,
    to_numbers,
)
from manyview.data.tables import Table, taken
from manyview.data.values import cells
from manyview.errors import UserError, unknown_name
from manyview.expression.operators import TABLE

_CONSTANTS = {"pi": math.pi}  # unless a column has the name


@dataclass(frozen=True)
class Rows:
    """The rows of a table in which an expression is evaluated."""

    table: Table
    indices: Array

    @classmethod
    def of(cls, table: Table) -> "Rows":
        return cls(table, np.arange(len(table.numbers)))

    def __len__(self) -> int:
        return len(self.indices)


def evaluate(expression: Expression, rows: Rows) -> list[str] | Floats:
    """Cells as they were typed, or numbers if anything was computed."""
    match expression:
        case float():
            return np.full(len(rows), expression)
        case str():
            return [cells.normalised(expression)] * len(rows)
        case Column(name) if name in _CONSTANTS and not has_column(rows.table, name):
            return np.full(len(rows), _CONSTANTS[name])
        case Column(name):
            return taken(rows.table.columns[_place_of(name, rows.table)], rows.indices)
        case Call("part", (whole, str(separator), float(place))):
            return [_part(text, separator, int(place)) for text in texts_of(whole, rows)]
        case _:
            return np.asarray(_result(expression, rows), dtype=float)


def numbers_of(expression: Expression, rows: Rows) -> Floats:
    """With NaN for the empty cells. Any other cell must be a number."""
    values = evaluate(expression, rows)
    if not isinstance(values, list):
        return values
    numbers = _read(values, expression, rows.table)
    for row in np.flatnonzero(np.isnan(numbers)):
        if not _is_empty(values[row]):
            line = rows.table.numbers[rows.indices[row]]
            column = f", column {expression.name!r}" if isinstance(expression, Column) else ""
            raise UserError(
                f"{rows.table.origin}, row {line}{column}: {values[row]!r} is text, where a "
                "number is needed. Correct it, or leave such rows out first."
            )
    return numbers


def texts_of(expression: Expression, rows: Rows) -> list[str]:
    """Cells as they were typed, even if they are times that have since become numbers."""
    if isinstance(expression, Column) and has_column(rows.table, expression.name):
        place = find_column(rows.table, expression.name)
        if place in rows.table.typed:
            return [rows.table.typed[place][row] for row in rows.indices]
    return as_texts(evaluate(expression, rows))


def as_texts(values: list[str] | Floats) -> list[str]:
    if isinstance(values, list):
        return values
    return ["" if math.isnan(number) else f"{number:.15g}" for number in values.tolist()]


def _result(call: Call, rows: Rows) -> Array:
    match call.name, call.operands:
        case "and", conditions:
            return _connected(conditions, rows, decisive=0)
        case "or", conditions:
            return _connected(conditions, rows, decisive=1)
        case "not", [condition]:
            return 1 - numbers_of(condition, rows)
        case (("equal" | "in"), [subject, *choices]):
            return _is_among(subject, choices, rows)
        case "present", [operand]:
            return _is_present(evaluate(operand, rows))
        case "contains", [whole, str(wanted)]:
            return np.array([wanted in text for text in texts_of(whole, rows)])
    return _arithmetic(call.name, [numbers_of(operand, rows) for operand in call.operands])


def _arithmetic(name: str, operands: Sequence[Floats]) -> Floats:
    """NaN where an operand is empty, and where the result is undefined or infinite."""
    is_numpys = name in (*ORDERINGS, "remainder")
    function = getattr(np, name) if is_numpys else TABLE[name].in_numpy()
    with np.errstate(all="ignore"):
        result = function(*operands)
    has_gap = np.isnan(operands).any(axis=0)
    return np.where(has_gap | np.isinf(result), np.nan, result)


def _connected(conditions: Sequence[Expression], rows: Rows, decisive: int) -> Floats:
    """One false condition decides `and`, and one true condition decides `or`.

    A condition is evaluated only in the rows that are still open, so an earlier one can guard
    it, as in `dose != 'control' and dose > 5`.
    """
    result = np.full(len(rows), 1.0 - decisive)
    for condition in conditions:
        open_rows = np.flatnonzero(result != decisive)
        truth = numbers_of(condition, replace(rows, indices=rows.indices[open_rows]))
        result[open_rows[np.isnan(truth)]] = np.nan
        result[open_rows[truth == decisive]] = decisive
    return result


def _is_among(subject: Expression, choices: Sequence[Expression], rows: Rows) -> Array:
    is_among = np.zeros(len(rows), dtype=bool)
    for choice in choices:
        is_quoted = isinstance(subject, str) or isinstance(choice, str)
        compare = _is_same_text if is_quoted else _is_same_value
        is_among |= compare(subject, choice, rows)
    return is_among


def _is_same_text(left: Expression, right: Expression, rows: Rows) -> Array:
    """Letter for letter, so '1.1' is not '1.10', and 'none' is a word like any other."""
    pairs = zip(texts_of(left, rows), texts_of(right, rows), strict=True)
    return np.array([left_text == right_text for left_text, right_text in pairs], dtype=bool)


def _is_same_value(left: Expression, right: Expression, rows: Rows) -> Array:
    """The same number, or the same word. An empty cell equals nothing."""
    lefts, rights = evaluate(left, rows), evaluate(right, rows)
    is_equal: Array = _read(lefts, left, rows.table) == _read(rights, right, rows.table)
    if isinstance(lefts, list) and isinstance(rights, list):
        is_equal |= _is_same_text(left, right, rows) & _is_present(lefts)
    return is_equal


def _is_present(values: list[str] | Floats) -> Array:
    if isinstance(values, list):
        return np.array([not _is_empty(cell) for cell in values], dtype=bool)
    return ~np.isnan(values)


def _is_empty(cell: str) -> bool:
    return cells.is_missing(cell) or cells.is_starred(cell)


def _part(text: str, separator: str, place: int) -> str:
    parts = text.split(separator)
    return parts[place - 1].strip() if place <= len(parts) else ""


def _read(values: list[str] | Floats, expression: Expression, table: Table) -> Floats:
    """The numbers in an expression's cells, with NaN for every cell that holds none."""
    if not isinstance(values, list):
        return values
    return to_numbers(values, _mark_of(expression, table))


def _mark_of(expression: Expression, table: Table) -> str:
    """The decimal mark that a column shows, or else the one that the rest of the table does."""
    if isinstance(expression, Column):
        with suppress(UserError):
            return decimal_mark_of(table, [find_column(table, expression.name)])
    return decimal_mark_of(table, range(table.width))


def _place_of(name: str, table: Table) -> int:
    if has_column(table, name) or name.isdecimal():
        return find_column(table, name)
    unknown = unknown_name("column", name, column_names(table))
    raise UserError(
        f"{table.origin}: {unknown} Text goes between quotes, and a name with blanks or signs "
        "between backticks."
    )
