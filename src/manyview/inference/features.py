"""What `--derive` can ask of a whole curve: its peak, its area, and where it crosses a level.

They are taken along the first input, over the view's own range, with any other input as in the
view's first row.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from manyview.core.views import Floats, View
from manyview.model.law import Law

_PLACES = 64  # of a view's rows, by rank, between which the curve is looked at
_POINTS = 65  # across a bracket, which each zoom narrows to one to four of their gaps
_PEAK_ZOOMS, _CROSSING_ZOOMS = 8, 3
_REACH = 1e-4  # of the range, over which a peak is taken for a parabola
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(8)
_DOUBLINGS = 40  # of the range, over which an area to infinity must have stopped growing
_SETTLED = 1e-4  # of that area, which its last doubling may still add


@dataclass(frozen=True)
class Curves:
    """A law with one row of values for each view. Every method gives a number for each."""

    law: Law
    values: Floats
    first_rows: Floats
    grid: Floats  # by view: rising inputs that cover its range, densely where its rows are

    @staticmethod
    def grid_of(views: Sequence[View]) -> Floats:
        shares = np.linspace(0, 1, _PLACES)
        by_rank = np.array([np.quantile(np.unique(view.X[:, 0]), shares) for view in views])
        even = by_rank[:, :1] + shares * (by_rank[:, -1:] - by_rank[:, :1])
        return np.sort(np.hstack([by_rank, even[:, 1:-1]]), axis=1)

    def at(self, x: Floats) -> Floats:
        """`x` is by view and place."""
        X = self.first_rows[:, None].repeat(x.shape[1], axis=1)
        X[..., 0] = x
        return np.asarray(self.law.values(X, self.values) + np.zeros(x.shape))

    def peak_at(self) -> Floats:
        """At an end of the range, if the curve is highest there."""
        x, views = self.grid, np.arange(len(self.grid))
        for _ in range(_PEAK_ZOOMS):
            best = np.argmax(np.nan_to_num(self.at(x), nan=-np.inf), axis=1)
            low, high = (x[views, np.clip(best + side, 0, x.shape[1] - 1)] for side in (-2, 2))
            x = np.linspace(low, high, _POINTS, axis=1)
        # At a smooth top, rounding hides the last digits of the place. A parabola has them.
        middle, reach = x[:, _POINTS // 2], _REACH * np.ptp(self.grid, axis=1)
        reach = np.minimum(reach, _REACH * np.where(middle, np.abs(middle), np.inf))
        left, top, right = self.at(middle[:, None] + reach[:, None] * np.array([-1, 0, 1])).T
        shift = reach * (left - right) / (left - 2 * top + right) / 2
        is_smooth = np.abs(shift) < reach / 100
        return np.clip(middle + np.where(is_smooth, shift, 0), self.grid[:, 0], self.grid[:, -1])

    def peak(self) -> Floats:
        return self.at(self.peak_at()[:, None])[:, 0]

    def crossing(self, level: Floats) -> Floats:
        """The first place. NaN if there is none within the range."""
        x, views = self.grid, np.arange(len(self.grid))
        for _ in range(_CROSSING_ZOOMS):
            gaps = self.at(x) - level[:, None]
            crosses = gaps[:, :-1] * gaps[:, 1:] <= 0
            first = crosses.argmax(axis=1)
            low, high = x[views, first], x[views, first + 1]
            before, after = gaps[views, first], gaps[views, first + 1]
            x = np.linspace(low, high, _POINTS, axis=1)
        share = np.where(before == 0, 0, before / (before - after))
        return np.where(crosses.any(axis=1), low + share * (high - low), np.nan)

    def area(self, low: Floats | None = None, high: Floats | None = None) -> Floats:
        """By Gauss-Legendre quadrature, on panels that double in width beyond the rows."""
        first, last = self.grid[:, :1], self.grid[:, -1:]
        start, end = first if low is None else low[:, None], last if high is None else high[:, None]
        reaches = (last - first) * 2.0 ** np.arange(-4, _DOUBLINGS)
        edges = np.hstack([first - reaches[:, ::-1], self.grid, last + reaches])
        edges = np.clip(edges, np.minimum(start, end), np.maximum(start, end))
        halves = np.diff(edges, axis=1)[..., None] / 2
        x = edges[:, :-1, None] + halves * (1 + _NODES)
        heights = self.at(x.reshape(len(x), -1)).reshape(x.shape)
        panels = np.where(halves > 0, heights * halves, 0) @ _WEIGHTS
        area, tails = panels.sum(axis=1), np.abs(panels[:, [0, -1]]).sum(axis=1)
        area = np.where(tails > _SETTLED * np.abs(area), area * np.inf, area)
        return np.asarray(area * np.sign(end - start)[:, 0])
