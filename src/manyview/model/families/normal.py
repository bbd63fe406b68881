"""Normal noise that doesn't depend on the curve."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from manyview.core.views import Floats, View
from manyview.model.families.family import Family


class Constant(Family):
    """One standard deviation for all rows, as R's nls has it."""

    NAME = "constant"
    FOLLOWS_CURVE = False

    def spread(self, curve: Floats) -> Any:
        return 1.0

    def unit(self, view: View) -> float:
        return view.scale

    def row_spread(self, view: View, curve: Floats) -> Any:
        return 1.0

    def residuals(self, view: View, curve: Floats) -> Floats:
        return view.y - curve

    def described(self, scale: float) -> str:
        return f"is constant, with a standard deviation of {scale:.3g}"


class Weighted(Family):
    """Each row brings its spread. Without one, that is its view's largest y."""

    FOLLOWS_CURVE = False

    def row_spread(self, view: View, curve: Floats) -> Any:
        return view.error_scale


class BySize(Weighted):
    """Constant within a view, and in proportion to its largest y."""

    NAME = "by-size"
    RESIDUAL = "residual / largest y"
    IS_CHOICE = False

    def spread(self, curve: Floats) -> Any:
        return 1.0

    def usual_spread(self, view: View) -> float:
        return view.scale

    def described(self, scale: float) -> str:
        return f"is {100 * scale:.2g}% of each view's largest value"


class Known(Weighted):
    """Error bars."""

    RESIDUAL = "residual / sigma"
    HAS_SCALE = False
    WEIGHS_GOODNESS = True

    def usual_spread(self, view: View) -> float:
        return float(np.sqrt(np.mean(np.square(view.error_scale))))


def as_weighted(views: Sequence[View]) -> Family:
    return Weighted() if views[0].sigma is None else Known()


def as_given(views: Sequence[View]) -> Family:
    """Constant, unless the rows bring their spreads."""
    return Constant() if views[0].sigma is None and views[0].spread is None else as_weighted(views)
