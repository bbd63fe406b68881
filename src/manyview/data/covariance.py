"""A covariance matrix of all y, with a row and a column for each row of the data."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from manyview.core.views import Dataset, Floats
from manyview.data.readers import load_tables
from manyview.data.roles.columns import holds_only_words, read_numbers
from manyview.data.tables import Layout
from manyview.errors import UserError

MOST_ROWS = 2000  # A result stores the matrix, which then takes about 80 MB.
_ASYMMETRY = 1e-4  # of a correlation, which rounding the entries may leave
_SINGULAR = 1e-12  # the share of a row's variance that the rows before it must leave open


def with_covariance(dataset: Dataset, given: Any) -> Dataset:
    """`given` is a path or an array. Each row's sigma becomes the root of its variance.

    The matrix may keep the rows that were left out for an empty cell, or leave them out too.
    """
    if dataset.sigma_column or dataset.trials_column or dataset.is_summarised:
        raise UserError(
            "--covariance and the table both give the noise. Add the squares of any error bars to "
            "the matrix's diagonal, and leave them out of the fit."
        )
    is_censored = dataset.views[0].censored is not None
    if dataset.outputs or dataset.sigma_x_column or dataset.conditions or is_censored:
        raise UserError(
            "--covariance takes one y column, and neither --sigma-x, --condition nor cells beyond "
            "a limit."
        )
    is_file = isinstance(given, str | PathLike)
    name = f"The covariance matrix in {given}" if is_file else "The covariance matrix"
    matrix = _read(Path(given)) if is_file else _as_numbers(given, name)

    positions: list[Any] = [view.position for view in dataset.views]
    kept = np.sort(np.concatenate(positions)).astype(int)
    if len(kept) > MOST_ROWS:
        raise UserError(
            f"--covariance takes up to {MOST_ROWS:,} rows, and the data have {len(kept):,}. For "
            "errors that are correlated along an input, give --sigma and --dependence serial."
        )
    if matrix.shape == (dataset.n_positions,) * 2:
        matrix = matrix[np.ix_(kept, kept)]
    if matrix.shape != (len(kept),) * 2:
        shape = " by ".join(f"{length:,}" for length in matrix.shape)
        raise UserError(
            f"{name} is {shape}, but {len(kept):,} rows are fitted. It needs a row and a column "
            "for each, in their order."
        )
    matrix = _checked(matrix, name, kept + 1)
    deviations, views = np.sqrt(np.diag(matrix)), []
    for view, own in zip(dataset.views, positions, strict=True):
        places = np.searchsorted(kept, own)
        views.append(replace(view, sigma=deviations[places], position=places * 1.0))
    return replace(dataset, views=tuple(views), covariance=matrix)


def _as_numbers(given: Any, name: str) -> Floats:
    try:
        return np.atleast_1d(np.array(given, float))
    except (TypeError, ValueError) as error:
        raise UserError(f"{name} must be a file's path or a square array of numbers.") from error


def _read(path: Path) -> Floats:
    """Without any labels above its columns or beside its rows."""
    if path.suffix.lower() == ".npy":
        try:
            return _as_numbers(np.load(path, allow_pickle=False), str(path))
        except (OSError, ValueError, EOFError) as error:
            raise UserError(f"Can't read {path} as an array: {error}.") from error
    table, *others = load_tables([path], Layout())
    if others:
        raise UserError(f"{path} holds several tables. --covariance takes a single matrix.")
    table = replace(table, header=None)
    first = 1 + holds_only_words(table, 0)
    matrix = read_numbers(table, [*map(str, range(first, table.width + 1))])
    if np.isnan(matrix[0, 0]) and len(matrix) > 1 and _are_labels(matrix[0, 1:]):
        return matrix[1:, 1:]
    n_rows, n_columns = matrix.shape
    if n_columns == n_rows + 1 and _counts(matrix[:, 0]):
        return matrix[:, 1:]
    return matrix[1:] if n_rows == n_columns + 1 and _counts(matrix[0]) else matrix


def _are_labels(row: Floats) -> bool:
    """Rising numbers after an empty corner are. The covariances of a row with later ones fall."""
    return bool(np.all(np.diff(row) > 0))


def _counts(labels: Floats) -> bool:
    return bool(labels[0] in (0, 1) and np.all(np.diff(labels) == 1))


def _checked(matrix: Floats, name: str, numbers: Any) -> Floats:
    """`numbers` name its rows in a message."""
    from scipy.linalg.lapack import dpotrf

    for row, column in np.argwhere(~np.isfinite(matrix))[:1]:
        raise UserError(f"{name} has no number in row {numbers[row]}, column {numbers[column]}.")
    for row in np.flatnonzero(np.diag(matrix) <= 0)[:1]:
        raise UserError(
            f"{name} gives row {numbers[row]} the variance {matrix[row, row]:.6g}, which must be "
            "above 0."
        )
    deviations = np.sqrt(np.diag(matrix))
    correlations = matrix / deviations / deviations[:, None]
    for row, column in np.argwhere(np.abs(correlations - correlations.T) > _ASYMMETRY)[:1]:
        raise UserError(
            f"{name} isn't symmetric: row {numbers[row]}, column {numbers[column]} has "
            f"{matrix[row, column]:.6g}, and its mirror image {matrix[column, row]:.6g}."
        )
    cholesky, failed = dpotrf((correlations + correlations.T) / 2, lower=True)
    singular = [failed - 1] if failed else np.flatnonzero(np.diag(cholesky) ** 2 < _SINGULAR)
    for row in singular[:1]:
        raise UserError(
            f"{name} isn't positive definite: the rows before row {numbers[row]} leave it no "
            "variance of its own. Look for a correlation beyond 1, a repeated row, or entries "
            "that were rounded to too few digits."
        )
    return np.asarray((matrix + matrix.T) / 2)
