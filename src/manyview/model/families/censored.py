"""Rows that are known only to lie below or above a limit, under any normal family (Tobit)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from manyview.core import special
from manyview.core.views import Floats, View, stacked
from manyview.model.families.family import LOG_ROOT_2PI, Terms, Wrapper, with_error_scale
from manyview.model.law import curves
from manyview.model.model import Model

# Standard deviations by which a curve lies beyond a row's limit. Past the second, the row's weight
# would underflow. Before the first, the hazard would lose its digits.
_MARGINS = -1e4, 25.0
_MARGINS_OF_A_SEARCH = -30.0, 6.0  # which keep its weights within a factor of 1e4
_SCALE_RANGE = -3, 5  # of its logarithm, about that of the residuals that are surely misses


@dataclass(frozen=True)
class Censored(Wrapper):
    """A censored row's y is its limit. All views have one scale, since some may hardly show it."""

    def terms(self, rows: View, curve: Floats, scale: float) -> Terms:
        """A censored row's density is the chance of lying beyond its limit."""
        z, fall, _, growth = self.core.standardised(rows, curve, scale)
        sides = _sides(rows)
        margin = np.clip(-sides * z, *_MARGINS)
        rise = sides * (fall + z * growth)  # of the margin, with the curve
        hazard = _hazard(margin)
        curvature = np.sqrt(np.clip(hazard * (hazard + margin), 0, 1))
        censored = Terms(
            -2 * special.log_ndtr(-sides * z),
            hazard / curvature,
            curvature * rise,
            1 - hazard * margin,
        )
        measured = self.core.terms(rows, curve, scale)
        return Terms(*(np.where(sides, *pair) for pair in zip(censored, measured, strict=True)))

    def saturated(self, rows: View, scale: float) -> Floats:
        return np.where(_sides(rows), 0, self.core.saturated(rows, scale))

    def likeliest_scale(self, rows: View, curve: Floats) -> float:
        from scipy.optimize import minimize_scalar  # here, since it is slow to load

        if not self.has_scale:
            return 1.0
        sides, unit = _sides(rows), self.core.unit(rows)
        z = self.core.standardised(rows, curve, unit).z
        rough = float(np.linalg.norm(z[z * sides >= 0])) / math.sqrt(len(z))
        if not 0 < rough < math.inf:
            return self.core.likeliest_scale(rows, rows.y)
        measured, margins = z[sides == 0] / rough, (-sides * z)[sides != 0] / rough
        squares = float(measured @ measured)

        def surprise(log_factor: float) -> float:
            factor = math.exp(log_factor)
            of_limits = float(np.sum(special.log_ndtr(margins / factor)))
            return squares / factor**2 / 2 + len(measured) * log_factor - of_limits

        best = minimize_scalar(surprise, bounds=_SCALE_RANGE, options={"xatol": 1e-8})
        return unit * rough * math.exp(best.x)

    def common_dispersion(self, n_fitted: Floats, views: Sequence[View]) -> tuple[float, float]:
        """The likeliest variance is too small by the share of measured rows that the fit uses."""
        if not self.has_scale:
            return 1.0, math.inf
        measured = np.array([np.sum(_sides(view) == 0) for view in views])
        spare = float(np.sum(np.maximum(measured - n_fitted, 0)))
        return (measured.sum() / spare, spare) if spare > 1e-9 else (math.nan, math.nan)

    def residuals(self, view: View, curve: Floats) -> Floats:
        """0 where the curve is beyond a row's limit too."""
        residuals = self.core.residuals(view, curve)
        return np.where(residuals * _sides(view) < 0, 0, residuals)

    def working(self, views: Sequence[View], model: Model) -> Sequence[View]:
        """A censored row counts as far as its limit is in the way."""
        lines, working = curves(model, views), []
        with np.errstate(all="ignore"):
            scale = self.likeliest_scale(stacked(views), np.concatenate(lines))
        for view, plain, curve in zip(views, super().working(views, model), lines, strict=True):
            sides = _sides(view)
            margin = np.nan_to_num(-sides * self.core.residuals(view, curve) / scale)
            margin = np.clip(margin, *_MARGINS_OF_A_SEARCH)
            hazard = _hazard(margin)
            weight = np.where(sides, hazard * (hazard + margin), 1)
            y = np.where(
                sides, curve + sides * scale * plain.error_scale * hazard / weight, plain.y
            )
            working.append(with_error_scale(replace(plain, y=y), plain.error_scale / weight**0.5))
        return working


def _sides(view: View) -> Floats:
    return np.zeros(view.y.shape) if view.censored is None else view.censored


def _hazard(margin: Floats) -> Floats:
    """The normal density over the normal distribution function: the inverse Mills ratio."""
    return np.asarray(np.exp(-(margin**2) / 2 - LOG_ROOT_2PI - special.log_ndtr(margin)))
