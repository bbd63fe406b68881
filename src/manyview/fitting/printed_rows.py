"""A model's predictions beside the user's own rows, as `manyview predict` prints them."""

import logging
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from manyview.core.names import label_key
from manyview.core.views import Array, Dataset, Floats
from manyview.data.layouts.summaries import as_typed
from manyview.data.roles.columns import (
    Columns,
    column_names,
    find_column,
    names_matching,
    read_numbers,
)
from manyview.data.roles.labels import coded, labels_of
from manyview.data.tables import Table
from manyview.errors import UserError, counted
from manyview.fitting.predicting import Predictor, header_for

Rows = list[list[object]]

logger = logging.getLogger(__name__)


class _Predicted(NamedTuple):
    """By row of one table."""

    views: Array
    X: Floats
    is_whole: Array  # whether it has its view and all inputs
    results: Floats
    beyond: Floats


def of_dataset(predictor: Predictor, dataset: Dataset) -> Rows:
    """View by view, and with y if the dataset has it. A mean with its SD and N is one row."""
    has_y, views = bool(dataset.output), dataset.views
    known = predictor.known_as([view.name for view in views], bool(dataset.view_column))
    rows: Rows = [
        ["view", *dataset.inputs, *([dataset.output] if has_y else []), *predictor.header]
    ]
    results, beyond = [], []
    for view in views:
        y = view.y
        if dataset.is_summarised:
            firsts, y, _, _ = as_typed(view)
            view = view.take(firsts)
        results.append(predictor.of_view(view.X, known[view.name], view.sigma))
        beyond += predictor.beyond(view.X, known[view.name]).tolist()
        table = np.column_stack([view.X, *([y] if has_y else []), results[-1]])
        rows += [[view.name, *row] for row in table.tolist()]
    _warn_if_undefined(np.concatenate(results))
    return _with_beyond(rows, beyond)


def of_tables(predictor: Predictor, tables: Sequence[Table], columns: Columns) -> Rows:
    """View by view, for tables with events or held inputs. A row needs no y."""
    rows: Rows = []
    for views, X, is_whole, results, beyond in _predicted(predictor, tables, columns):
        numbers = np.column_stack([X, results, beyond])[is_whole].tolist()
        rows += [[view, *row] for view, row in zip(views[is_whole].tolist(), numbers, strict=True)]
    keys = {view: label_key(str(view)) for view in {row[0] for row in rows}}
    rows.sort(key=lambda row: keys[row[0]])
    distances = [row.pop() for row in rows]
    return _with_beyond([["view", *columns.x, *predictor.header], *rows], distances)


def appended(predictor: Predictor, tables: Sequence[Table], columns: Columns) -> Rows:
    """Every row and cell as it was. One that lacks an input or its view gets no prediction.

    In a long table, a row gets the prediction of the y that it is of.
    """
    names = column_names(tables[0])
    is_long = bool(columns.measured and predictor.model.names.outputs)
    own = unlike(names, header_for((), bool(predictor.interval)) if is_long else predictor.header)
    has_index = all(table.index for table in tables)
    by_file = len(tables) > 1 and not columns.views
    rows: Rows = [[*([""] if has_index else []), *(["view"] if by_file else []), *names, *own]]
    beyond: list[object] = []
    for table, found in zip(tables, _predicted(predictor, tables, columns), strict=True):
        is_whole, results = found.is_whole, found.results
        if is_long:
            outputs = _outputs_of_rows(table, columns, predictor.model.names.outputs)
            results = results.reshape(len(results), -1, len(own))[range(len(results)), outputs]
            is_whole = is_whole & (outputs >= 0)
        cells = _cells(table, names, tables[0].origin)
        cells = [[table.name] * len(results), *cells] if by_file else cells
        cells = [table.index, *cells] if has_index and table.index else cells
        for *row, whole, added in zip(*cells, is_whole, results.tolist(), strict=True):
            rows.append([*row, *(added if whole else [""] * len(own))])
        beyond += np.where(is_whole, found.beyond.astype(object), "").tolist()
    return _with_beyond(rows, beyond)


def _with_beyond(rows: Rows, distances: Sequence[object]) -> Rows:
    """With a last column for how far each row lies outside the fitted inputs, if any does."""
    if any(distances):
        for row, cell in zip(
            rows, [*unlike([*map(str, rows[0])], ["beyond"]), *distances], strict=True
        ):
            row.append(cell)
    return rows


def _outputs_of_rows(table: Table, columns: Columns, outputs: Sequence[str]) -> Array:
    """The place of each row's y among the model's, or -1."""
    codes, things = coded(table.texts(find_column(table, str(columns.measured))))
    return np.array([next(iter(names_matching(outputs, thing)), -1) for thing in things])[codes]


def _predicted(
    predictor: Predictor, tables: Sequence[Table], columns: Columns
) -> Iterator[_Predicted]:
    predictor, tables, occasions = predictor.with_timeline(tables, columns)
    labels = [np.array(labels_of(table, columns.views)) for table in tables]
    known = predictor.known_as(set(np.concatenate(labels).tolist()) - {""}, bool(columns.views))
    for table, views, moments in zip(tables, labels, occasions, strict=True):
        values = read_numbers(table, [*columns.x, *filter(None, [columns.sigma])], columns.sigma)
        X, sigma = values[:, : len(columns.x)], values[:, -1] if columns.sigma else None
        is_whole = ~np.isnan(X).any(axis=1) & (views != "")
        results = np.full((len(X), len(predictor.header)), np.nan)
        beyond = np.zeros(len(X))
        for view in set(views[is_whole].tolist()):
            mine = is_whole & (views == view)
            own = (None if part is None else part[mine] for part in (sigma, moments))
            results[mine] = predictor.of_view(X[mine], known[view], *own)
            beyond[mine] = predictor.beyond(X[mine], known[view])
        _warn_if_undefined(results[is_whole])
        if not is_whole.all():
            gaps = counted(int(np.sum(~is_whole)), "row")
            logger.warning("%s: no prediction for %s with a missing value.", table.origin, gaps)
        yield _Predicted(views, X, is_whole, results, beyond)


def _cells(table: Table, names: list[str], first: str) -> list[list[str]]:
    if table.width != len(names):
        raise UserError(f"{table.origin} has other columns than {first}. Append to each alone.")
    is_alike = column_names(table) == names
    places = range(len(names)) if is_alike else [find_column(table, name) for name in names]
    return [table.texts(place) for place in places]


def unlike(taken: Sequence[str], names: Sequence[str]) -> list[str]:
    """Names for new columns, as `prediction_new` beside an earlier `prediction`."""
    while any(name in taken for name in names):
        names = [f"{name}_new" if name in taken else name for name in names]
    return list(names)


def _warn_if_undefined(results: Floats) -> None:
    if undefined := int(np.sum(~np.isfinite(results[:, 0]))):
        logger.warning("The law is undefined at %s.", counted(undefined, "row"))
