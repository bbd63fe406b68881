"""Counts of events, and of successes among trials."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from manyview.core import special
from manyview.core.views import Floats, View
from manyview.model.families.family import Family, Residuals, Standardised, Terms

_LEAST = 1e-12  # a mean or a chance
_LARGEST_COUNT = 1e12  # whose log-factorial, near 3e13, float64 still holds to 0.01
_LEAST_MEAN_FOR_PEARSON = 0.05  # below, a single count of 1 would swamp his χ²
_OVERDISPERSED = 1.3  # standard errors of Pearson's χ², which Poisson counts pass one time in ten
_RARE = 0.5  # an expected count, below which most rows have none
_STIFFNESS = 1e6  # of the wall that keeps a curve among the possible means
_IMPOSSIBLE = (
    "The law gives no chance to what was counted {place}, so its likelihood and χ² mean nothing. "
    "Leave out such rows, or give the law a background."
)


def _terms_of(
    deviance: Floats, score: Floats, variance: Floats, outside: Floats, scale_score: Any = 0.0
) -> Terms:
    """From those at the nearest possible mean, which the curve passes by `outside`.

    A start may lie out there, so the deviance goes on smoothly, and rises steeply.
    """
    deviance = deviance + outside * (_STIFFNESS * outside - 2 * score)
    weight = np.sqrt(np.where(outside == 0, 1 / variance, _STIFFNESS + np.abs(score / outside)))
    return Terms(deviance, (score - _STIFFNESS * outside) / weight, weight, 1 + scale_score)


def _pearson(family: Family, rows: View, curve: Floats, scale: float, least: Any) -> Standardised:
    """Robust fits take counts as they take other rows, but in doubt by half a count at least."""
    spread = np.hypot(family.row_spread(rows, curve), least)
    return Standardised(
        z=(rows.y - curve) / (scale * spread),
        fall=1 / (scale * spread),
        log_ratio=np.log(spread / np.hypot(family.row_spread(rows, rows.y), least)),
        growth=family.growth(rows.X, curve) * (1 - (least / spread) ** 2),
    )


@dataclass(frozen=True)
class Counts(Family):
    """Poisson, or negative binomial with the variance dispersion · mean + clumping · mean².

    The two fields keep the names that stored models and `--json` give them.
    """

    NAME = "counts"
    RESIDUAL = "scaled residual"
    REFUSED = "less than 0 or with a fraction"
    MEANS = 0.0, math.inf
    HAS_SCALE = False

    dispersion: float = 1.0
    clumping: float = 0.0

    @property
    def n_learned(self) -> int:
        return int(self.dispersion != 1 or self.clumping != 0)

    def spread(self, curve: Floats) -> Any:
        mean = np.maximum(curve, _LEAST)
        return np.sqrt(mean * (self.dispersion + self.clumping * mean))

    def row_spread(self, view: View, curve: Floats) -> Any:
        return self.spread(curve)

    def pilot(self, view: View) -> Floats:
        return view.y + 0.5

    def refuses(self, y: Floats) -> Any:
        return (y < 0) | (y != np.rint(y))

    def are_plausible(self, y: Floats) -> bool:
        """Whether to consider counts for these numbers, if the user hasn't said that they are.

        Every large measurement is a whole number once it is rounded to a few digits, or stored
        as a float. Real counts don't all end in 0.
        """
        return bool(not self.refuses(y).any() and y.max() < _LARGEST_COUNT and np.any(y % 10))

    def terms(self, rows: View, curve: Floats, scale: float) -> Terms:
        y, mean = rows.y, np.maximum(curve, _LEAST)
        variance = mean * (self.dispersion + self.clumping * mean)
        score = (y - mean) / variance
        scale_score: Any = 0.0
        if self.clumping:
            size = 1 / self.clumping
            rest = (y + size) * np.log1p((y - mean) / (mean + size))
            deviance = 2 * (special.xlogy(y, y / mean) - rest)
            size_score = special.digamma(y + size) - special.digamma(size)
            size_score = size_score - np.log1p(mean / size) + (mean - y) / (size + mean)
            scale_score = -2 * size * size_score * (1 + size / mean)
        elif excess := self.dispersion - 1:
            sizes = mean / excess
            deviance = 2 * (self.saturated(rows, scale) - self._log_chances(y, mean))
            score = (
                special.digamma(y + sizes) - special.digamma(sizes) - np.log1p(excess)
            ) / excess
        else:
            deviance = 2 * (special.xlogy(y, y / mean) - (y - mean))
        return _terms_of(deviance, score, variance, curve - mean, scale_score)

    def standardised(self, rows: View, curve: Floats, scale: float) -> Standardised:
        return _pearson(self, rows, curve, scale, 0.5)

    def saturated(self, rows: View, scale: float) -> Floats:
        return self._log_chances(rows.y, np.maximum(rows.y, _LEAST))

    def log_likelihood_of(self, rows: View, curve: Floats) -> float:
        whole = float(np.sum(self._log_chances(rows.y, np.maximum(curve, _LEAST))))
        return whole if math.isfinite(whole) else -math.inf

    def _log_chances(self, y: Floats, mean: Floats) -> Floats:
        if not self.n_learned:
            return np.asarray(special.xlogy(y, mean) - mean - special.gammaln(y + 1))
        excess = self.dispersion - 1 + self.clumping * mean
        size = mean / excess
        return np.asarray(
            special.xlogy(y, excess)
            - special.xlog1py(y + size, excess)
            - np.log(y + size)
            - special.betaln(y + 1, size)
        )

    def shapes(self, residuals: Residuals) -> Sequence[Family]:
        """Poisson, unless the rows scatter more. Then the two that make Pearson's χ² come right."""
        rows, curve, spare_by_row = residuals
        mean, spare = np.maximum(curve, _LEAST_MEAN_FOR_PEARSON), float(spare_by_row.sum())
        squares = (rows.y - curve) ** 2
        pearson = float(np.sum(squares / mean))
        if pearson < spare + _OVERDISPERSED * math.sqrt(spare * (2 + np.mean(1 / mean))):
            return [Counts()]
        grid = np.geomspace(0.01 / mean.max(), 100, 200)[:, None]
        pearsons = np.sum(squares / (mean + grid * mean**2), axis=1)
        clumping = float(np.interp(-spare, -pearsons, grid[:, 0]))
        return [Counts(pearson / spare), Counts(1.0, clumping)]

    def log_sizes(self, scale: float) -> list[float]:
        return [math.log(self.clumping) / 2] if self.clumping else []

    def with_log_sizes(self, sizes: Floats) -> tuple[Family, float]:
        return Counts(clumping=math.exp(2 * sizes[0])) if self.clumping else self, 1.0

    def shares(self, rows: View, curve: Floats) -> list[Any]:
        return [1 - 1 / (1 + self.clumping * np.abs(curve))] if self.clumping else []

    def shows_noise(self, rows: View, curve: Floats) -> Any:
        return curve > _RARE

    def cautions(self, rows: View, curve: Floats) -> tuple[Any, str]:
        return (curve <= 0) & (rows.y > 0), _IMPOSSIBLE

    def drawn(self, curve: Floats, deviation: Any, random: np.random.Generator) -> Floats:
        mean = np.clip(np.nan_to_num(curve), _LEAST, 1e15)
        excess = np.maximum(self.spread(mean) ** 2 / mean - 1, 1e-9)
        return random.poisson(np.minimum(random.gamma(mean / excess, excess), 1e17)) * 1.0

    def interval(self, curve: Floats, reach: Floats) -> tuple[Floats, Floats]:
        root = np.sqrt(np.maximum(curve, _LEAST))
        return np.maximum(root - reach / (2 * root), 0) ** 2, (root + reach / (2 * root)) ** 2

    def new_row(self, curve: Floats, deviation: Floats, reach: Floats) -> tuple[Floats, Floats]:
        """Whole numbers, which hold as nearly the asked share as whole numbers can."""
        from scipy.stats import nbinom  # here, since it is slow to load

        mean, tail = np.maximum(curve, _LEAST), special.ndtr(-reach)
        excess = np.maximum(deviation**2 / mean - 1, 1e-6)
        law = nbinom(mean / excess, 1 / (1 + excess))
        low, high = law.ppf(tail), law.isf(tail)
        low += law.cdf(low) - law.pmf(low) / 2 < tail
        return low, high - (law.sf(high) + law.pmf(high) / 2 < tail)

    def described(self, scale: float) -> str:
        if self.clumping:
            return f"is that of counts, and a further {100 * self.clumping**0.5:.2g}% of the curve"
        if self.n_learned:
            return f"is that of counts, with {self.dispersion:.3g} times Poisson's variance"
        return "is that of counts (Poisson)"


class Binomial(Family):
    """y is the share of a row's trials that succeeded, and the curve is their chance."""

    NAME = "binomial"
    RESIDUAL = "scaled residual"
    MEANS = 0.0, 1.0
    HAS_SCALE = False
    IS_CHOICE = False

    def spread(self, curve: Floats) -> Any:
        """Of one trial."""
        chance = np.clip(curve, _LEAST, 1 - _LEAST)
        return np.sqrt(chance * (1 - chance))

    def row_spread(self, view: View, curve: Floats) -> Any:
        return self.spread(curve) / np.sqrt(_trials(view))

    def usual_spread(self, view: View) -> float:
        return float(np.median(_trials(view)) ** -0.5)

    def pilot(self, view: View) -> Floats:
        return (view.y * _trials(view) + 0.5) / (_trials(view) + 1)

    def terms(self, rows: View, curve: Floats, scale: float) -> Terms:
        y, n, chance = rows.y, _trials(rows), np.clip(curve, _LEAST, 1 - _LEAST)
        variance = chance * (1 - chance) / n
        of_successes = special.xlogy(y, y / chance)
        of_failures = special.xlogy(1 - y, (1 - y) / (1 - chance))
        deviance = 2 * n * (of_successes + of_failures)
        return _terms_of(deviance, (y - chance) / variance, variance, curve - chance)

    def standardised(self, rows: View, curve: Floats, scale: float) -> Standardised:
        return _pearson(self, rows, curve, scale, 0.5 / _trials(rows))

    def saturated(self, rows: View, scale: float) -> Floats:
        n = _trials(rows)
        k = np.rint(n * rows.y)
        ways = -np.log1p(n) - special.betaln(k + 1, n - k + 1)
        return np.asarray(ways + special.xlogy(k, rows.y) + special.xlog1py(n - k, -rows.y))

    def log_likelihood_of(self, rows: View, curve: Floats) -> float:
        return super().log_likelihood_of(rows, np.clip(curve, _LEAST, 1 - _LEAST))

    def shows_noise(self, rows: View, curve: Floats) -> Any:
        return np.minimum(curve, 1 - curve) * _trials(rows) > _RARE

    def cautions(self, rows: View, curve: Floats) -> tuple[Any, str]:
        return ((curve <= 0) & (rows.y > 0)) | ((curve >= 1) & (rows.y < 1)), _IMPOSSIBLE

    def drawn(self, curve: Floats, deviation: Any, random: np.random.Generator) -> Floats:
        n = np.maximum(np.rint(np.nan_to_num(self.spread(curve) / deviation) ** 2), 1).astype(int)
        return np.asarray(random.binomial(n, np.clip(np.nan_to_num(curve), 0, 1)) / n)

    def interval(self, curve: Floats, reach: Floats) -> tuple[Floats, Floats]:
        angle, turn = np.arcsin(np.sqrt(np.clip(curve, 0, 1))), reach / (2 * self.spread(curve))
        low, high = np.sin(np.clip([angle - turn, angle + turn], 0, np.pi / 2)) ** 2
        return low, high

    def described(self, scale: float) -> str:
        return "is binomial"


def _trials(view: View) -> Floats:
    assert view.trials is not None
    return view.trials
