"""Follows a recipe from the published files to one checked table."""

import hashlib
import math
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from manyview.core.files import csv_text, write_bytes
from manyview.core.names import natural_key
from manyview.data.expressions.computing import rows_where, with_cells, with_column
from manyview.data.expressions.evaluation import Rows, numbers_of, texts_of
from manyview.data.expressions.grammar import Column
from manyview.data.published.raw_tables import read_raw_table
from manyview.data.published.recipes import (
    VIEW_COLUMN,
    Additions,
    Placeholder,
    Recipe,
    Where,
    located_in,
)
from manyview.data.published.sources import fetch
from manyview.data.roles.columns import find_column
from manyview.data.tables import Cells, Table
from manyview.errors import UserError, counted


def prepare(recipe: Recipe, raw_folder: Path, target: Path) -> None:
    """Write the recipe's table as CSV, but only if it has the checksum that the recipe pins."""
    paths = [fetch(source, raw_folder) for source in recipe.sources]
    with located_in(str(recipe.path)):
        rows = [row for table in _tables(recipe, paths) for row in _complete_rows(table, recipe)]
        rows = _of_large_views(rows, recipe.fewest_rows)
        rows.sort(key=lambda row: _sort_key(row, recipe))
        content = csv_text([(VIEW_COLUMN, *recipe.columns), *rows]).encode()
        _check_content(content, rows, recipe)
    write_bytes(target, content)


def _tables(recipe: Recipe, paths: list[Path]) -> Iterator[Table]:
    """A table for each file and each group of the stack, after the steps.

    They stay apart, so that a message can name the file and the line of a faulty cell.
    """
    for file, path in zip(recipe.files, paths, strict=True):
        table = _with_additions(read_raw_table(path, recipe.reading), file.additions)
        for group in recipe.stack:
            yield _after_steps(_with_additions(table, group), recipe)


def _with_additions(table: Table, additions: Additions) -> Table:
    copies = {
        name: table.columns[find_column(table, original)]
        for name, original in additions.columns.items()
    }
    constants = {name: [value] * len(table.numbers) for name, value in additions.values.items()}
    for name, cells in (copies | constants).items():
        table = with_cells(table, name, cells)
    return table


def _after_steps(table: Table, recipe: Recipe) -> Table:
    for step in recipe.steps:
        if isinstance(step, Where):
            table = rows_where(table, step.condition)
        else:
            table = with_column(table, step.name, step.expression)
    return table


def _complete_rows(table: Table, recipe: Recipe) -> list[Cells]:
    """The view's name and the output columns, in the rows where none of them is empty."""
    number_format = f".{recipe.digits}g"
    # Each is computed from the same table, so `f: f/1000` doesn't change the f of the others.
    columns = [
        _formatted(with_column(table, name, expression), name, number_format)
        for name, expression in recipe.columns.items()
    ]
    rows = zip(_view_names(table, recipe), *columns, strict=True)
    return [row for row in rows if all(row)]


def _view_names(table: Table, recipe: Recipe) -> list[str]:
    """The template, filled in for each row. A row that lacks one of its cells gets no name."""
    pieces = [
        _filled(piece, table) if isinstance(piece, Placeholder) else [piece] * len(table.numbers)
        for piece in recipe.view
        if piece
    ]
    return ["".join(row) if all(row) else "" for row in zip(*pieces, strict=True)]


def _filled(placeholder: Placeholder, table: Table) -> list[str]:
    if placeholder.number_format:
        return _formatted(table, placeholder.column, placeholder.number_format)
    return texts_of(Column(placeholder.column), Rows.of(table))


def _formatted(table: Table, column: str, number_format: str) -> list[str]:
    numbers = numbers_of(Column(column), Rows.of(table)).tolist()
    return ["" if math.isnan(number) else format(number, number_format) for number in numbers]


def _of_large_views(rows: list[Cells], fewest_rows: int) -> list[Cells]:
    sizes = Counter(row[0] for row in rows)
    kept = [row for row in rows if sizes[row[0]] >= fewest_rows]
    if not kept:
        raise UserError(f"No view has {counted(fewest_rows, 'complete row')}.")
    return kept


def _sort_key(row: Cells, recipe: Recipe) -> list[Any]:
    """Views sort as they do elsewhere, 2 before 10. Rows that tie stay in the files' order."""
    cells = dict(zip((VIEW_COLUMN, *recipe.columns), row, strict=True))
    return [
        natural_key(cells[name]) if name == VIEW_COLUMN else float(cells[name])
        for name in recipe.sort_by
    ]


def _check_content(content: bytes, rows: list[Cells], recipe: Recipe) -> None:
    checksum = hashlib.sha256(content).hexdigest()
    if checksum != recipe.sha256:
        n_views = len({row[0] for row in rows})
        raise UserError(
            f"The recipe gives {counted(len(rows), 'row')} in {counted(n_views, 'view')}, with "
            f"the SHA-256 {checksum}, but its sha256 is {recipe.sha256}. If the recipe is new, "
            "or you changed it on purpose, give the new checksum as its sha256."
        )
