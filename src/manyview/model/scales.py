"""The scale on which each input was measured, and how far along it a row lies.

Doses of 1, 10, 100 and 1000 are evenly spaced on a logarithmic scale. The last quarter of their
range is then the last dose, and 10,000 lies a third of that range beyond them.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from manyview.core.views import Floats, View

_BELOW_ALL = 1e-9  # times the least value: where 0 stands, if no row has it


@dataclass(frozen=True)
class Scales:
    zeros: Sequence[float | None]  # for each input: what 0 counts as, or None on a linear scale

    @classmethod
    def of(cls, views: Sequence[View]) -> "Scales":
        """Each input gets the scale on which its distinct values are more evenly spaced."""
        return cls([_zero_of(column) for column in np.concatenate([view.X for view in views]).T])

    def placed(self, X: Floats) -> Floats:
        """Each input on its scale. The inputs are along the last axis."""
        places = np.array(X, float)
        for column, zero in enumerate(self.zeros):
            if zero is not None:
                places[..., column] = np.log(np.maximum(places[..., column], zero))
        return places

    def shares(self, X: Floats, box: Floats) -> Floats:
        """0 at the low corner of the box and 1 at its high one. An input that never varied is ½."""
        low, high = self.placed(box)
        shares = np.full(X.shape, 0.5)
        return np.asarray(np.divide(self.placed(X) - low, high - low, shares, where=high > low))

    def at_shares(self, shares: Floats, box: Floats) -> Floats:
        """The reverse. An input that was never below 0 stays above it."""
        low, high = self.placed(box)
        X = low + shares * (high - low)
        is_logarithmic = np.array([zero is not None for zero in self.zeros])
        X[..., is_logarithmic] = np.exp(X[..., is_logarithmic])
        return np.asarray(np.where(box[0] >= 0, np.maximum(X, box[0] * _BELOW_ALL), X))


def distance_beyond(shares: Floats) -> Floats:
    """Of each row from the box, along the input where that is greatest."""
    return np.asarray(np.maximum(shares - 1, -shares).max(axis=-1).clip(0))


def _zero_of(column: Floats) -> float | None:
    distinct = np.unique(column)
    if len(distinct) < 3 or distinct[0] < 0:
        return None
    zero = float(distinct[0] * _BELOW_ALL or distinct[1] / 2)
    in_logs = np.log(np.maximum(distinct, zero))
    return zero if _unevenness(in_logs) < _unevenness(distinct) else None


def _unevenness(places: Floats) -> float:
    shares = (places - places[0]) / (places[-1] - places[0])
    return float(np.mean((shares - np.linspace(0, 1, len(places))) ** 2))
