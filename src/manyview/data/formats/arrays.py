"""The regressor's arguments as views."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array, check_consistent_length, check_X_y
from sklearn.utils.validation import column_or_1d

from manyview.core.names import label_key
from manyview.core.views import Dataset, Floats, View
from manyview.data.formats.frames import ONLY_VIEW, labels_in
from manyview.data.roles.columns import Columns
from manyview.data.roles.grouping import check_successes
from manyview.data.roles.labels import levels_in, warn_of_lookalikes
from manyview.errors import UserError, counted, unknown_name
from manyview.expression.tree import input_names

logger = logging.getLogger(__name__)


def masked_rows(*columns: Any) -> Any:
    """Where any of them is masked, or None if nowhere."""
    masks = [np.ma.getmaskarray(one) for one in columns if np.ma.is_masked(one)]
    check_consistent_length(*masks)
    return (
        np.any([one.reshape(len(one), -1).any(axis=1) for one in masks], axis=0) if masks else None
    )


def without_masked(*columns: Any) -> list[Any]:
    if (masked := masked_rows(*columns)) is None:
        return list(columns)
    check_consistent_length(*(one for one in columns if np.ndim(one)))
    logger.warning("Left out %s.", counted(int(masked.sum()), "masked row"))
    return [_rows(one, ~masked) for one in columns]


def _stacked(X: Any, y: Any) -> list[Any]:
    """X, y and the views, from a y with a column for each view. A gap in it is no row."""
    if np.ndim(y) != 2:
        raise UserError("With wide=True, y needs a column for each view.")
    check_consistent_length(X, y)
    table = pd.DataFrame(y)
    rows, columns = np.nonzero(table.notna().to_numpy())
    return [_rows(X, rows), table.to_numpy()[rows, columns], table.columns[columns]]


def as_dataset(
    X: Any,
    y: Any,
    views: Any,
    sigma: Any,
    conditions: Sequence[str],
    is_wide: bool,
    validate: Any = None,
    trials: str | None = None,
) -> Dataset:
    """`validate` checks X and y for an estimator. The conditions become the last inputs."""
    if isinstance(views, str) and views in getattr(X, "columns", ()):
        raise UserError(f"views takes labels, not a column's name. Pass data[{views!r}].")
    output, view_column = getattr(y, "name", None), getattr(views, "name", None)
    if is_wide and (views is not None or sigma is not None):
        raise UserError("With wide=True the columns of y are the views. Leave out views and sigma.")
    if is_wide:
        X, y, views = _stacked(X, y)
    X, y, views, sigma = without_masked(X, y, views, sigma)
    names = [*getattr(X, "columns", [None])]
    X, y = (validate or check_X_y)(X, y, dtype=np.float64, y_numeric=True)
    names = names if all(isinstance(one, str) for one in names) else list(input_names(X.shape[1]))
    order = conditions_last(names, conditions, trials)
    counts = None if trials is None else X[:, names.index(trials)]
    if counts is not None:
        check_successes(y, counts, "Row {}".format)
        y = y / counts
    inputs = tuple(names[column] for column in order)
    dataset = Dataset(
        as_views(X[:, order], y, views, sigma, counts),
        inputs,
        "y" if output is None else str(output),
        str(view_column) if view_column else None,
        conditions=inputs[len(inputs) - len({*conditions}) :],
    )
    return dataset.split_by_conditions() if views is None else dataset


def as_frame(X: Any, y: Any, views: Any, sigma: Any) -> tuple[pd.DataFrame, Columns]:
    """One table, as a file with several y columns or with doses is, and its columns' parts."""
    parts = {"x": X, "y": y, "view": views, "sigma": sigma}
    frames = {}
    for part, given in parts.items():
        if given is not None:
            frame = pd.DataFrame(given if np.ndim(given) else [given] * len(X)).reset_index(
                drop=True
            )
            numbers = range(1, frame.shape[1] + 1) if frame.shape[1] > 1 or part == "x" else [""]
            named = zip(frame.columns, numbers, strict=True)
            frame.columns = [one if isinstance(one, str) else f"{part}{at}" for one, at in named]
            frames[part] = frame
    check_consistent_length(*frames.values())
    x, outputs, by, sigmas = ([*frames.get(part, ())] for part in parts)
    return pd.concat(frames.values(), axis=1), Columns(by, x).with_outputs(outputs, sigmas)


def changes_within_a_view(X: Any, views: Any) -> bool:
    """Whether a DataFrame has two columns that do: a time, and an input that may drive a rate."""
    if not isinstance(X, pd.DataFrame) or (np.ndim(views) and len(views) != len(X)):
        return False
    labels = np.asarray(views if np.ndim(views) else np.zeros(len(X)))
    return bool((X.groupby(labels).nunique().max() > 1).sum() > 1)


def without_levels(
    X: Any, views: Any, columns: Sequence[str], is_needed: bool = False
) -> tuple[Any, dict[str, dict[str, str]]]:
    """X without the columns that sort its views into groups, and each view's level in those."""
    names = [*map(str, getattr(X, "columns", ()))]
    for column in columns:
        if is_needed and column not in names:
            raise unknown_name("column of X", column, names)
    if not (present := [column for column in columns if column in names]):
        return X, {}
    labels = [
        *map(
            str, np.broadcast_to(np.asarray(ONLY_VIEW if views is None else views, object), len(X))
        )
    ]
    levels = {one: levels_in(zip(labels, labels_in(X[one]), strict=True), one) for one in present}
    return X.drop(columns=present), levels


def conditions_last(inputs: list[str], conditions: Sequence[str], trials: str | None) -> list[int]:
    """The order of columns that the law has them in."""
    for name in filter(None, [*conditions, trials]):
        if name not in inputs:
            raise unknown_name("column", name, inputs)
    return sorted(
        (at for at, name in enumerate(inputs) if name != trials),
        key=lambda column: inputs[column] in conditions,
    )


def as_views(
    X: Floats, y: Floats, views: Any, sigma: Any, trials: Floats | None
) -> tuple[View, ...]:
    everything = View("", X, y.astype(np.float64), as_sigma(sigma, len(y)), trials=trials)
    members = groups(ONLY_VIEW if views is None else views, len(y))
    warn_of_lookalikes([*members])
    return tuple(everything.take(rows, name) for name, rows in members.items())


def as_sigma(sigma: Any, n_rows: int, may_have_gaps: bool = False) -> Floats | None:
    if sigma is None:
        return None
    sigma = np.full(n_rows, sigma) if np.ndim(sigma) == 0 else sigma
    finite = "allow-nan" if may_have_gaps else True
    sigma = column_or_1d(
        check_array(
            sigma, ensure_2d=False, dtype=np.float64, input_name="sigma", ensure_all_finite=finite
        )
    )
    check_consistent_length(range(n_rows), sigma)
    if (sigma <= 0).any():
        raise UserError(f"sigma must be above 0, and isn't in row {np.argmax(sigma <= 0)}.")
    return np.asarray(sigma)


def groups(views: Any, n_rows: int) -> dict[str, Any]:
    """Each view's row numbers."""
    labels = pd.Series(
        [views] * n_rows if np.ndim(views) == 0 else column_or_1d(np.asarray(views, dtype=object))
    )
    if len(labels) != n_rows:
        raise UserError(f"There are {n_rows} rows, but {len(labels)} view labels.")
    if labels.isna().any():
        raise UserError(f"The view of row {labels.isna().argmax()} is missing.")
    members = labels.groupby(labels.map(str)).indices
    return {name: members[name] for name in sorted(members, key=label_key)}


def _rows(column: Any, rows: Any) -> Any:
    if np.ndim(column) == 0:
        return column
    return column.iloc[rows] if hasattr(column, "iloc") else np.asarray(column)[rows]
