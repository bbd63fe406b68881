"""Normal noise that is a share of the curve, which is the mean of y."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from manyview.core.views import Floats, View
from manyview.model.families.family import Family, Residuals, usable


class Relative(Family):
    NAME = "relative"
    RESIDUAL = "relative residual"
    REFUSED = "0"
    WEIGHS_GOODNESS = True

    def spread(self, curve: Floats) -> Any:
        return np.abs(curve)

    def growth(self, X: Floats, curve: Floats) -> Any:
        return 1 / curve

    def refuses(self, y: Floats) -> Any:
        return y == 0

    def shapes(self, residuals: Residuals) -> Sequence[Family]:
        has_signs_of_y = np.all(np.sign(residuals.curve) * np.sign(residuals.rows.y) > 0)
        return [self] if has_signs_of_y else []

    def cautions(self, rows: View, curve: Floats) -> tuple[Any, str]:
        return usable(curve, rows) != curve, (
            "The law is 0 or has the wrong sign {place}. No relative error can explain that "
            "row, so it inflates all errors. Leave it out, or give the law an offset."
        )

    def described(self, scale: float) -> str:
        return f"is {100 * scale:.2g}% of the curve"
