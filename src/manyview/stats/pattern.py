"""Whether a model's residuals look like noise, or run in a pattern that it has missed."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from manyview.core.views import Floats, View, output_of
from manyview.expression.system import System
from manyview.expression.tree import Node
from manyview.model.model import Model
from manyview.model.rows import Rows

_BY_CHANCE = 2.0  # standard errors
_PATTERN = 0.05  # a serial correlation, beyond chance, that shows a law to be incomplete


def effective_share(correlation: float) -> float:
    """Of rows whose neighbours are so correlated: how many independent ones would tell as much."""
    return (1 - correlation) / (1 + correlation)


def leaves_a_pattern(model: Model, views: Sequence[View]) -> bool:
    return serial_correlation(model, views) > _PATTERN


def serial_correlation(model: Model, views: Sequence[View], by_chance: float = _BY_CHANCE) -> float:
    """Between neighbours along the input where it is highest, less what chance explains."""
    return serial_correlation_of(*_residuals(model, views), model.tree, by_chance)


def serial_correlation_of(
    residuals: Floats, rows: Rows, tree: Node, by_chance: float = _BY_CHANCE
) -> float:
    """Likewise, for any residuals of a law's rows."""
    highest = 0.0
    for _, owners, merged in _along_inputs(residuals, rows, tree):
        are_neighbours = np.diff(owners) == 0
        products = float(np.sum(merged[1:] * merged[:-1], where=are_neighbours))
        squares, pairs = float(np.sum(merged**2)), are_neighbours.sum()
        if pairs and 0 < squares < math.inf:
            highest = max(highest, products / squares - by_chance / math.sqrt(pairs))
    return highest


def any_correlation(model: Model, views: Sequence[View], by_chance: float = _BY_CHANCE) -> float:
    """That, or between neighbours from different views, which shows a misfit that they share."""
    highest = serial_correlation(model, views, by_chance)
    for x, owners, merged in _along_inputs(*_residuals(model, views), model.tree):
        order, variance = np.argsort(x, kind="stable"), float(np.mean(merged**2))
        products = (merged[order][1:] * merged[order][:-1])[np.diff(owners[order]) != 0]
        if len(products) and 0 < variance < math.inf:
            highest = max(
                highest, min(products.mean() / variance, 1) - by_chance / math.sqrt(len(products))
            )
    return highest


def _residuals(model: Model, views: Sequence[View]) -> tuple[Floats, Rows]:
    rows = Rows.of(views)
    return (rows.whole.y - model.stacked_curves(views)) / rows.whole.error_scale, rows


def _along_inputs(
    residuals: Floats, rows: Rows, tree: Node
) -> Iterator[tuple[Floats, Any, Floats]]:
    """For each input: its values, views and residuals, by view and then in rising order."""
    X, owners = rows.whole.X, rows.by_row(np.arange(len(rows.lengths)))
    if isinstance(system := tree, System):  # each output is a series of its own in time
        count = len(system.outputs)
        owners, X = owners * count + (output_of(X) if count > 1 else 0), X[:, :1]
    for x in X.T:
        # Repeats at one input are merged, so that the order of rows can't matter.
        order, first = runs_of_ties(x, owners)
        merged = np.add.reduceat(residuals[order], first) / np.sqrt(np.diff(first, append=len(x)))
        yield x[order][first], owners[order][first], merged


def runs_of_ties(values: Floats, owners: Any) -> tuple[Any, Any]:
    """The order that sorts each view's values, and where in it each distinct one starts."""
    order = np.lexsort([values, owners])
    is_new = (np.diff(values[order]) != 0) | (np.diff(owners[order]) != 0)
    return order, np.flatnonzero(np.append(True, is_new))
