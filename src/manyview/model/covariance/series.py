"""A view's rows in order along an input. Each y column and each period is a series of its own."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from manyview.core.views import Array, Floats
from manyview.expression.system import System
from manyview.expression.tree import Node
from manyview.model.rows import Rows

_MOST_INPUTS = 3  # along which a dependence is looked for
_UNEVEN = 0.3  # the gaps' standard deviation, as a share of their mean


class Axis(NamedTuple):
    input: int = 0
    by_rank: bool = False  # whether a distance counts the places between, and not the input


@dataclass(frozen=True, eq=False)
class Series:
    """Arrays are in the series' order, which keeps each view's rows together."""

    order: Array
    is_first: Array
    X: Floats
    axis: Axis
    positions: Floats | None = None  # in steps, if these are only some rows of a longer series

    @classmethod
    def along(cls, axis: Axis, rows: Rows, tree: Node) -> "Series":
        X, views = rows.whole.X, rows.by_row(np.arange(len(rows.lengths)))
        labels = np.array([views, *(X.T[1:] if isinstance(tree, System) else ())])
        X = X[:, :1] if isinstance(tree, System) else X
        order = np.lexsort([*X.T, X[:, axis.input], *labels[::-1]])
        is_first = np.any(np.diff(labels[:, order], prepend=-np.inf) != 0, axis=0)
        return cls(order, is_first, X[order], axis)

    def of_rows(self, is_kept: Array) -> "Series":
        """Only the rows that are marked, in the data's order. They stay as many steps apart."""
        places, kept = np.cumsum(is_kept) - 1, is_kept[self.order]
        is_first = np.diff(np.cumsum(self.is_first)[kept], prepend=0) > 0
        positions = np.cumsum(self.gaps)[kept]
        return Series(places[self.order[kept]], is_first, self.X[kept], self.axis, positions)

    @cached_property
    def starts(self) -> Array:
        return np.flatnonzero(self.is_first)

    @cached_property
    def lengths(self) -> Array:
        return np.diff(self.starts, append=len(self.order))

    @cached_property
    def is_repeat(self) -> Array:
        """Marks the rows that have all the inputs of the row before."""
        return ~self.is_first & ~self.changes(self.X.T).any(axis=0)

    @cached_property
    def is_new(self) -> Array:
        """Marks the first row at each place along the axis."""
        return self.is_first | (self.gaps > 0)

    @cached_property
    def gaps(self) -> Floats:
        """From the row before, in *steps*: the series' mean gap between distinct places."""
        if self.positions is not None:
            return self.changes(self.positions)
        gaps = self.changes(self.X[:, self.axis.input])
        if self.axis.by_rank:
            return np.sign(gaps)
        spans = np.where(gaps > 0, self.totals(gaps), 1)
        return np.asarray(gaps / spans * self.totals(gaps > 0))

    @cached_property
    def n_places(self) -> int:
        """Of the median series."""
        counts = np.sort(np.add.reduceat(self.is_new, self.starts, dtype=int))
        return int(counts[len(counts) // 2])

    def changes(self, by_row: Floats) -> Floats:
        """From the row before, and 0 where a series starts."""
        changes = np.zeros(by_row.shape)
        changes[..., 1:] = by_row[..., 1:] - by_row[..., :-1]
        return np.asarray(changes * ~self.is_first)

    def totals(self, by_row: Array) -> Floats:
        """For each row, the sum over its series."""
        sums = np.add.reduceat(by_row, self.starts, axis=-1, dtype=float)
        return np.asarray(sums.repeat(self.lengths, axis=-1))

    def running_sums(self, by_row: Floats) -> Floats:
        sums = by_row.cumsum(axis=-1)
        return np.asarray(sums - (sums - by_row)[..., self.starts].repeat(self.lengths, axis=-1))


def all_series(rows: Rows, tree: Node) -> list[Series]:
    """Along each input that varies within views. The first is there in any case.

    A single input that is unevenly spaced also counts by rank. Errors may fade with the time that
    has passed, but those of a dilution series fade with each step, however large that is.
    """
    X = rows.whole.X[:, :1] if isinstance(tree, System) else rows.whole.X
    varies = np.any(X[rows.starts].repeat(rows.lengths, axis=0) != X, axis=0)
    inputs = np.flatnonzero(varies)[:_MOST_INPUTS].tolist() or [0]
    if len(inputs) > 1:
        return [Series.along(Axis(place, by_rank=True), rows, tree) for place in inputs]
    series = Series.along(Axis(inputs[0]), rows, tree)
    gaps = series.gaps[series.gaps > 0]
    if not len(gaps) or gaps.std() < _UNEVEN:
        return [series]
    return [series, Series(series.order, series.is_first, series.X, Axis(inputs[0], by_rank=True))]
