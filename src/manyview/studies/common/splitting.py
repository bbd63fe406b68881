"""Reads a study's dataset and splits it, in the job that does so. See `datasets` for the plan."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from manyview.core.names import natural_key
from manyview.core.views import Dataset, Split
from manyview.data.published.sources import RAW_DATA, fetch, read_manifest
from manyview.data.readers import dataset_of, load_tables, read_dataset
from manyview.data.roles.assigning import complete
from manyview.data.roles.columns import Columns, column_names, find_column, has_column
from manyview.data.splitting import holding_out
from manyview.data.splitting.splits import corrupt_a_view, split_views
from manyview.data.tables import Layout, Table
from manyview.errors import UserError, unknown_name
from manyview.model.names import Names

_TRAINING_MARKS = ("train", "training")
_TEST_MARKS = ("test", "testing")


def files_of(origin: Mapping[str, Any], manifest: Path, tables: Sequence[Path]) -> Sequence[Path]:
    """The dataset's own tables, or else the published ones."""
    if tables:
        return tables
    return [fetch(source, RAW_DATA) for source in read_manifest(manifest)[origin["data"]["name"]]]


def split_data(files: Sequence[Path], origin: Mapping[str, Any]) -> tuple[Split, Names]:
    """The split that an origin describes, and what its columns are called."""
    name, how = origin["data"]["name"], origin["split"]
    columns = Columns(**origin["data"]["columns"])
    if how.get("kind") == "column":
        dataset = _with_marks_as_last_input(files, columns, how["column"], how["test"])
        inputs = dataset.inputs[:-1]
    else:
        dataset = read_dataset(files, columns)
        inputs = dataset.inputs
    try:
        split = _split(dataset, name, how)
    except UserError as error:
        raise UserError(f"Can't split {name}: {error}") from error
    if how.get("corrupt_a_view"):
        split = corrupt_a_view(split, how["seed"])
    return split, Names(inputs, dataset.output)


def _split(dataset: Dataset, name: str, how: Mapping[str, Any]) -> Split:
    # Random draws follow the views' order, so this one is part of what a stored run's origin means.
    views = sorted(dataset.views, key=lambda view: natural_key(view.name))
    seed, fraction = how["seed"], how.get("train_fraction", 0)
    match how.get("kind"):
        case "edge":
            column = input_place(dataset.inputs, how["input"])
            return holding_out.split_at_edge(views, column, fraction, how["side"], how["scale"])
        case "blocks":
            column = input_place(dataset.inputs, how["input"])
            return holding_out.split_in_blocks(views, column, fraction, seed)
        case "views":
            return holding_out.split_by_views(views, fraction, seed)
        case "column":
            unmarked = [replace(view, X=view.X[:, :-1]) for view in views]
            return holding_out.split_by_marks(unmarked, [view.X[:, -1] == 1 for view in views])
    return split_views(views, name, seed, fraction)


def input_place(inputs: Sequence[str], wanted: str | None) -> int:
    """Which input the split goes along, spelt in any way that a column may be."""
    if wanted is None:
        if len(inputs) > 1:
            raise UserError(f"Name one of its inputs as edge.input: {', '.join(inputs)}.")
        return 0
    header = Table("edge.input", "", list(inputs), [], [[] for _ in inputs], None)
    if not has_column(header, wanted):
        raise unknown_name("edge.input", wanted, inputs)
    return find_column(header, wanted)


def _with_marks_as_last_input(
    files: Sequence[Path], asked: Columns, column: str, test_marks: Sequence[str]
) -> Dataset:
    """That input is 1 for a test row and 0 for a training row, and so follows each row."""
    layout = Layout(names=[column], y_is_named=bool(asked.y or asked.sigma))
    tables = [
        _with_numbers_for_marks(table, column, test_marks) for table in load_tables(files, layout)
    ]
    columns = complete(tables[0], replace(asked, skip=[column]), several_tables=len(tables) > 1)
    name = column_names(tables[0])[find_column(tables[0], column)]
    return dataset_of(tables, replace(columns, x=[*columns.x, name], skip=()), layout)


def _with_numbers_for_marks(table: Table, column: str, test_marks: Sequence[str]) -> Table:
    """Without `test_marks`, every cell must say train or test."""
    place = find_column(table, column)
    cells = [cell.strip().casefold() for cell in table.texts(place)]
    for row, cell in enumerate(cells):
        if not test_marks and cell not in (*_TRAINING_MARKS, *_TEST_MARKS):
            raise UserError(
                f"{table.origin}, row {table.numbers[row]}: {column} is {cell!r}, and not train "
                f"or test. List the values of test rows: split: {{column: {column}, test: [...]}}"
            )
    is_test = np.isin(cells, [mark.casefold() for mark in test_marks or _TEST_MARKS])
    columns = list(table.columns)
    columns[place] = is_test.astype(float)
    return replace(table, columns=columns)
