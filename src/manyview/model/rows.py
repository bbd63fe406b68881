"""The rows of many views in one array, so that views of any lengths are computed together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np

from manyview.core.views import Array, Floats, View, stacked
from manyview.model.covariance.whitening import Whitening

BLOCK = 16_000  # rows at a time. A formula's intermediate results then fit a processor's cache.


@dataclass(frozen=True, eq=False)
class Rows:
    whole: View
    lengths: Array  # of the views, which follow each other
    whitening: Whitening | None = None  # if their errors depend on each other

    @classmethod
    def of(cls, views: Sequence[View]) -> Self:
        return cls(stacked(views), np.array([*map(len, views)]))

    @cached_property
    def starts(self) -> Array:
        return self.lengths.cumsum() - self.lengths

    def by_row(self, by_view: Any) -> Any:
        """Repeats each view's entry, along the last axis, for all of its rows."""
        return by_view.repeat(self.lengths, axis=-1)

    def by_view(self, by_row: Any) -> Any:
        """Sums each view's rows, along the last axis."""
        return np.add.reduceat(by_row, self.starts, axis=-1)

    def split(self, by_row: Floats) -> list[Floats]:
        ends = self.lengths.cumsum().tolist()
        return [by_row[start:end] for start, end in pairwise([0, *ends])]

    def of_views(self, picks: Array) -> "Rows":
        """These views, in this order. One may come several times."""
        lengths, first = self.lengths[picks], self.starts[picks]
        ends = lengths.cumsum()
        shifts = first - (ends - lengths)
        rows: Any = slice(first[0], first[0] + ends[-1])  # of neighbours, nothing need be copied
        if shifts.min() < shifts.max():
            rows = shifts.repeat(lengths) + np.arange(ends[-1])
        return Rows(self.whole.take(rows), lengths, self.whitening and self.whitening.of_rows(rows))

    def all_blocks(self, size: int) -> list[tuple[slice, "Rows"]]:
        if size not in self._blocks:
            self._blocks[size] = [*self.blocks(np.arange(len(self.lengths)), size)]
        return self._blocks[size]

    @cached_property
    def _blocks(self) -> dict[int, list[tuple[slice, "Rows"]]]:
        return {}

    def blocks(self, picks: Array, size: int = BLOCK) -> Iterator[tuple[slice, "Rows"]]:
        """`of_views` in runs of about `size` rows, each with its part of `picks`."""
        ends = self.lengths[picks].cumsum()
        if ends[-1] <= size:
            yield slice(None), self.of_views(picks)
            return
        firsts = np.flatnonzero(np.diff((ends - 1) // size, prepend=-1))
        for first, last in pairwise([*firsts.tolist(), len(picks)]):
            yield slice(first, last), self.of_views(picks[first:last])
