"""Noise that is normal in log y. The curve is the median of y."""

from typing import Any

import numpy as np

from manyview.core.views import Floats, View
from manyview.model.families.family import Family, Standardised


class LogNormal(Family):
    NAME = "log"
    RESIDUAL = "log residual"
    REFUSED = "0 or less"
    MEANS = 0.0, np.inf
    IN_LOGS = True

    def spread(self, curve: Floats) -> Any:
        return np.abs(curve)

    def refuses(self, y: Floats) -> Any:
        return y <= 0

    def residuals(self, view: View, curve: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return np.log(view.y / curve)

    def standardised(self, rows: View, curve: Floats, scale: float) -> Standardised:
        return Standardised(np.log(rows.y / curve) / scale, 1 / (scale * curve))

    def described(self, scale: float) -> str:
        return f"is {scale:.2g} in the logarithm"

    def interval(self, curve: Floats, reach: Floats) -> tuple[Floats, Floats]:
        return curve * np.exp(-reach / curve), curve * np.exp(reach / curve)


class WeightedLogs(LogNormal):
    """Least squares in log y, with each row's error scale taken as a share of its y."""

    NAME = ""

    def standardised(self, rows: View, curve: Floats, scale: float) -> Standardised:
        weight = rows.y / (scale * rows.error_scale)
        return Standardised(np.log(rows.y / curve) * weight, weight / curve)
