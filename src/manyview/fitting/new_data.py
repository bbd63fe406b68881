"""Reads files for a saved model, finding the columns that it was fitted on."""

import re
from collections.abc import Sequence
from pathlib import Path

from manyview.core.errors import UserError, counted
from manyview.core.views import Dataset
from manyview.data.columns import Columns, column_names, has_column
from manyview.data.readers import assemble_dataset, load_tables
from manyview.model.model import Model
from manyview.model.tree import input_column, role, symbols


def read_for_model(model: Model, paths: Sequence[Path], asked: Columns, with_y: bool) -> Dataset:
    """Without `with_y`, the files need no y and the views' y is NaN."""
    tables, names = load_tables(paths), model.names
    first = tables[0]

    def present(*candidates: str | None) -> str | None:
        return next((name for name in candidates if name and has_column(first, name)), None)

    view, sigma = asked.view or present(names.view, "view"), asked.sigma or present(names.sigma)
    used = [input_column(name) + 1 for name in symbols(model.tree) if role(name) == "input"]
    n_inputs = len(names.inputs) or max(used, default=1)
    others = [name for name in column_names(first) if name not in (view, sigma, asked.y)]
    # Names count only if both the model and the files have real ones.
    by_name = first.header and not all(
        re.fullmatch(r"column\d+|X\d*", name) for name in names.inputs
    )
    inputs = list(asked.x or (names.inputs if by_name else others[:n_inputs]))
    if len(inputs) != n_inputs:
        raise UserError(f"The model needs {counted(n_inputs, 'input column')}, not {len(inputs)}.")
    if not with_y:
        return assemble_dataset(tables, Columns(view, inputs))
    rest = [name for name in others if name not in inputs]
    output = asked.y or (names.output if by_name or not rest else rest[-1])
    return assemble_dataset(tables, Columns(view, inputs, output, sigma))
