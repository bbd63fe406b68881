"""Chooses a table's rows by a condition, and computes new columns from its own."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from manyview.core.views import Floats
from manyview.data.expressions.evaluation import Rows, as_texts, evaluate, numbers_of
from manyview.data.expressions.grammar import (
    Call,
    Column,
    Expression,
    parse,
    parse_condition,
    split_assignment,
)
from manyview.data.roles.columns import column_names, find_column, names_matching
from manyview.data.tables import Table, only_rows
from manyview.data.values.notations import warn_of_unused_uncertainties
from manyview.errors import UserError, counted

logger = logging.getLogger(__name__)


class NoRowsError(UserError):
    """No row meets a condition. Among several tables, that need not be a mistake."""


def rows_where(table: Table, condition: str) -> Table:
    """The rows in which the condition is true. They keep their numbers in the file."""
    truth = numbers_of(parse_condition(condition), Rows.of(table))
    kept = np.flatnonzero(truth == 1)
    if not len(kept):
        raise NoRowsError(f"{table.origin} has no row where {condition}.")
    return replace(only_rows(table, kept), not_chosen=only_rows(table, np.flatnonzero(truth != 1)))


def tables_where(tables: Sequence[Table], condition: str) -> list[Table]:
    """A table in which no row meets the condition is left out, unless that is so of all."""
    kept = []
    for table in tables:
        with suppress(NoRowsError):
            kept.append(rows_where(table, condition))
    return kept or [rows_where(tables[0], condition)]


def chosen_and_computed(
    tables: Sequence[Table], condition: str | None, assignments: Sequence[str]
) -> list[Table]:
    """`assignments` are like NAME=EXPR, and each may use those before it.

    The rows are chosen first, so that nothing is computed from those that don't count. A condition
    that uses a computed column has to wait for it.
    """
    computed = [*map(split_assignment, assignments)]
    names = [name for name, _ in computed]
    used = _columns_in(parse(condition)) if condition else []
    waits = any(names_matching(names, column.name) for column in used)
    if condition and not waits:
        tables = tables_where(tables, condition)
    for name, expression in computed:
        tables = [with_column(table, name, expression) for table in tables]
    return tables_where(tables, condition) if condition and waits else [*tables]


def columns_in(table: Table, expression: str) -> list[str]:
    """Those that it uses, under the table's own names. A name like pi need be none."""
    names, used = column_names(table), _columns_in(parse(expression))
    return [names[place] for column in used for place in names_matching(names, column.name)]


def with_column(table: Table, name: str, expression: str) -> Table:
    """The table with a new last column, or with new cells in the column of exactly that name.

    A name that only resembles a column's makes a new one, so T can be computed from t.
    """
    if not name.strip():
        raise UserError(f"The column that is computed as {expression!r} needs a name.")
    tree = parse(expression)
    values = evaluate(tree, Rows.of(table))
    if not isinstance(values, list):
        _warn_of_undefined(table, name, tree, values)
    sources = columns_in(table, expression)
    warn_of_unused_uncertainties(table, sources)
    return replace(with_cells(table, name, values), sources={**table.sources, name: sources})


def with_cells(table: Table, name: str, cells: list[str] | Floats) -> Table:
    """As `with_column`, for cells that are at hand. A replaced column loses its unit."""
    names = column_names(table)
    place = find_column(table, name) if name in names else table.width
    header = table.header or names
    typed = {other: texts for other, texts in table.typed.items() if other != place}
    if not isinstance(cells, list) and np.isnan(cells).any():
        typed[place] = as_texts(cells)  # or else a gap would make a view that is called "nan"
    return replace(
        table,
        header=[*header[:place], name, *header[place + 1 :]],
        columns=[*table.columns[:place], cells, *table.columns[place + 1 :]],
        units={other: unit for other, unit in table.units.items() if other != name},
        typed=typed,
    )


def _warn_of_undefined(table: Table, name: str, tree: Expression, values: Floats) -> None:
    """A gap that no empty cell explains comes from the likes of log(0), and may be a surprise."""
    undefined = np.flatnonzero(np.isnan(values))
    for column in _columns_in(tree):
        is_present = numbers_of(Call("present", (column,)), Rows(table, undefined))
        undefined = undefined[is_present == 1]
    if len(undefined):
        logger.warning(
            "%s: %s is undefined or infinite in %s, and is left empty there (the first is row %d).",
            table.origin,
            name,
            counted(len(undefined), "row"),
            table.numbers[undefined[0]],
        )


def _columns_in(tree: Expression) -> list[Column]:
    if isinstance(tree, Call):
        return [column for operand in tree.operands for column in _columns_in(operand)]
    return [tree] if isinstance(tree, Column) else []
