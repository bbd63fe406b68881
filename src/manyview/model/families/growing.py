"""Normal noise that grows with the curve, in a way that is learned from the data."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from manyview.core.views import Floats, View
from manyview.model.families.family import Family, Residuals

# A shape is sought on a coarse grid, and then about the best so far. Powers run from well below
# that of counts, 0.5, to beyond that of relative noise, 1.
_POWERS, _POWER_STEPS = (0.3, 0.55, 0.8, 1.3), (-0.12, -0.06, 0.06, 0.12)
_N_FLOORS, _FLOOR_STEPS = 5, (0.35, 0.5, 0.7, 1.4, 2, 3)
_WELL_BELOW = 0.01  # of the smallest curve: a floor that only keeps the spread above 0


@dataclass(frozen=True)
class Power(Family):
    """The standard deviation is a power of the curve."""

    NAME = "power"
    RESIDUAL = "scaled residual"
    IS_CHOICE = False
    N_LEARNED = 1

    power: float = 1.0
    floor: float = 0.0  # the size of the curve below which the noise falls no further

    def spread(self, curve: Floats) -> Any:
        return np.hypot(curve, self.floor) ** self.power

    def growth(self, X: Floats, curve: Floats) -> Any:
        size = np.hypot(curve, self.floor)
        return self.power * curve / size / size

    def row_spread(self, view: View, curve: Floats) -> Any:
        return self.spread(np.where(np.isfinite(curve), curve, view.y))

    def shapes(self, residuals: Residuals) -> Sequence[Family]:
        if self.floor:
            powers = (round(self.power + step, 2) for step in (0, *_POWER_STEPS))
            return [replace(self, power=power) for power in powers if power > 0]
        least = _range_of(residuals)[0] * (_WELL_BELOW if residuals.rows.y.all() else 1)
        return [Power(power, least) for power in _POWERS]

    def described(self, scale: float) -> str:
        return f"grows as the curve to the power {self.power:.2g}"


class Mixed(Power):
    """A constant part and a relative one, added in squares."""

    NAME = "mixed"

    def spread(self, curve: Floats) -> Any:
        return np.hypot(curve, self.floor)

    def shapes(self, residuals: Residuals) -> Sequence[Family]:
        if self.floor:
            return [replace(self, floor=self.floor * step) for step in (1, *_FLOOR_STEPS)]
        least, most = _range_of(residuals)
        floors = np.geomspace(least, max(most / 2, least), _N_FLOORS)
        return [Mixed(floor=floor) for floor in floors.tolist()]

    def log_sizes(self, scale: float) -> list[float]:
        return [math.log(self.floor * scale), math.log(scale)]

    def with_log_sizes(self, sizes: Floats) -> tuple[Family, float]:
        return replace(self, floor=math.exp(sizes[0] - sizes[1])), math.exp(sizes[1])

    def shares(self, rows: View, curve: Floats) -> list[Any]:
        constant = 1 / (1 + (curve / self.floor) ** 2)
        return [constant, 1 - constant]

    def described(self, scale: float) -> str:
        floor = float(f"{scale * self.floor:.2g}")
        return f"is {floor:g} and {100 * scale:.2g}% of the curve, added in squares"


def _range_of(residuals: Residuals) -> tuple[float, float]:
    """Of the curve's sizes. A y of 0 was rounded, so the noise is then no finer than the data."""
    y, sizes = residuals.rows.y, np.abs(residuals.curve)
    most = float(sizes.max()) or 1.0
    least = max(float(sizes.min(initial=most, where=sizes > 0)), 1e-12 * most)
    if not y.all():
        least = max(least, float(np.abs(y).min(initial=most, where=y != 0)))
    return least, most
