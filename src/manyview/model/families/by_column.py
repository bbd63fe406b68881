"""Normal noise of its own for each of several y columns, which may well be in different units."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from manyview.core.views import Array, Floats, View, joined, output_of
from manyview.model.families.family import Family, Residuals

_FIRST_SHARE = 0.05  # of a column's size: its noise before there is a fit. Only ratios matter.
_LEAST_NOISE = 1e-8  # of a column's size, which is about the error of a rate law's solution
_FLOORS = np.geomspace(1e-5, 1, 21)  # of that size: where the two parts of the noise are equal
_CLEARLY = 3.5  # nats for a part that grows: one for its number, and odds of 12 to 1
_FEWEST_SPARE = 2.0  # rows, from which a column shows its noise


@dataclass(frozen=True)
class ByColumn(Family):
    """The sizes are about the standard deviations themselves, so the scale is near 1."""

    NAME = "by-column"
    RESIDUAL = "scaled residual"
    IS_CHOICE = False
    FOLLOWS_CURVE = False
    WEIGHS_GOODNESS = True

    constant: Sequence[float] = (1.0,)
    relative: Sequence[float] = (0.0,)  # shares of the curve, which are added in squares

    @classmethod
    def of(cls, constant: Any, relative: Any = 0.0) -> "ByColumn":
        shares = np.broadcast_to(relative, len(constant))
        kind = MixedByColumn if shares.any() else ByColumn
        return kind(tuple(map(float, constant)), tuple(map(float, shares)))

    @classmethod
    def by_size(cls, views: Sequence[View]) -> "ByColumn":
        """Before there is a fit, so that no column counts for more because of its unit."""
        whole = joined(views)
        sizes = np.zeros(output_of(whole.X).max() + 1)
        np.maximum.at(sizes, output_of(whole.X), np.abs(whole.y))
        return cls.of(np.where(sizes > 0, sizes, 1) * _FIRST_SHARE)

    @classmethod
    def likeliest(
        cls, columns: Array, curve: Floats, squares: Floats, spare: Floats, may_grow: bool
    ) -> "ByColumn":
        """For these squared residuals, of which each stands for a `spare` share of a row."""
        parts = []
        for column in range(columns.max() + 1):
            rows = columns == column
            size = float(np.abs(curve[rows]).max()) or 1.0
            slopes = np.append(0, 1 / (size * _FLOORS)) if may_grow else np.zeros(1)
            shapes = 1 + (slopes[:, None] * curve[rows]) ** 2
            variances = np.sum(squares[rows] / shapes, axis=1) / max(spare[rows].sum(), 1e-9)
            variances = np.maximum(variances, (_LEAST_NOISE * size) ** 2)
            costs = np.log(variances[:, None] * shapes) @ spare[rows] / 2 + _CLEARLY * (slopes > 0)
            best = int(np.argmin(costs))
            parts.append(np.sqrt(variances[best]) * np.array([1, slopes[best]]))
        return cls.of(*np.transpose(parts))

    def shapes(self, residuals: Residuals) -> Sequence[Family]:
        rows, curve, spare = residuals
        columns = output_of(rows.X)
        if np.bincount(columns, spare, len(self.constant)).min() < _FEWEST_SPARE:
            return []
        squares = (rows.y - curve) ** 2
        return [self.likeliest(columns, curve, squares, spare, grows) for grows in (False, True)]

    @property
    def n_learned(self) -> int:
        return len(self.constant) - 1 + int(np.count_nonzero(self.relative))

    def _parts(self, X: Floats, curve: Floats) -> tuple[Floats, Floats]:
        columns = output_of(X)
        return np.take(self.constant, columns), np.take(self.relative, columns) * curve

    def spread_at(self, X: Floats, curve: Floats) -> Any:
        return np.hypot(*self._parts(X, np.where(np.isfinite(curve), curve, 0)))

    def row_spread(self, view: View, curve: Floats) -> Any:
        return self.spread_at(view.X, np.where(np.isfinite(curve), curve, view.y))

    def growth(self, X: Floats, curve: Floats) -> Any:
        return (np.take(self.relative, output_of(X)) / self.spread_at(X, curve)) ** 2 * curve

    def log_sizes(self, scale: float) -> list[float]:
        """The first column's constant stays, since the scale stands in for it."""
        return [*map(math.log, [*self.constant[1:], *filter(None, self.relative), scale])]

    def with_log_sizes(self, sizes: Floats) -> tuple[Family, float]:
        *own, scale = np.exp(sizes).tolist()
        count, shares = len(self.constant) - 1, np.array(self.relative)
        shares[shares > 0] = own[count:]
        return self.of([self.constant[0], *own[:count]], shares), scale

    def shares(self, rows: View, curve: Floats) -> list[Any]:
        steady, growing = self._parts(rows.X, curve)
        own, columns = steady**2 / (steady**2 + growing**2), output_of(rows.X)
        return [
            *(own * (columns == column) for column in range(1, len(self.constant))),
            *((1 - own) * (columns == column) for column in np.flatnonzero(self.relative)),
            1.0,
        ]

    def described_for(self, scale: float, columns: Sequence[str]) -> str:
        each = [
            f"{scale * size:.3g}{f' and {100 * scale * share:.2g}% of the curve' if share else ''} "
            f"in {name}"
            for name, size, share in zip(columns, self.constant, self.relative, strict=True)
        ]
        return f"is each column's own: {'; '.join(each)}"


class MixedByColumn(ByColumn):
    NAME = "mixed-by-column"
    FOLLOWS_CURVE = True
