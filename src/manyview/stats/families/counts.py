"""Counts of events, and of successes among trials."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from manyview.core.views import Floats, View, joined
from manyview.model.model import Model
from manyview.stats import special
from manyview.stats.families.family import Densities, Family, Misfit

_LEAST = 1e-12  # a mean or a chance
_LARGEST_COUNT = 1e12  # whose log-factorial, near 3e13, float64 still holds to 0.01
_BARRIER = 1e3  # the slope of a residual where the curve is no possible mean


def _signed_root(
    deviance: Floats, gap: Floats, variance: Floats, outside: Floats
) -> tuple[Floats, Floats]:
    """The deviance residual, and by how much it falls as the curve rises."""
    pearson = gap / np.sqrt(variance)
    is_near = np.abs(pearson) < 1e-4  # where the deviance is all rounding
    residuals = np.where(is_near, pearson, np.sign(gap) * np.sqrt(np.abs(deviance)))
    slopes = np.where(is_near, 1 / np.sqrt(variance), gap / variance / residuals)
    return residuals - _BARRIER * outside, np.where(outside == 0, slopes, _BARRIER)


@dataclass(frozen=True)
class Counts(Family):
    """Poisson, or negative binomial with the variance dispersion · mean + clumping · mean²."""

    NAME = "counts"
    RESIDUAL = "scaled residual"
    REFUSED = "less than 0 or with a fraction"
    HAS_LEVEL = False

    dispersion: float = 1.0
    clumping: float = 0.0

    @property
    def n_learned(self) -> int:
        return int(self != Counts())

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

    def misfit(self, views: Sequence[View], model: Model) -> Misfit:
        def of(rows: View, curve: Floats) -> tuple[Floats, Floats]:
            y, mean = rows.y, np.maximum(curve, _LEAST)
            rest = y - mean
            if self.clumping:
                rest = (y + 1 / self.clumping) * np.log1p(rest / (mean + 1 / self.clumping))
            deviance = 2 * (special.xlogy(y, y / mean) - rest) / self.dispersion
            return _signed_root(deviance, y - mean, self.spread(mean) ** 2, curve - mean)

        return of

    def log_likelihood(self, views: Sequence[View], lines: Sequence[Floats]) -> float:
        y = np.concatenate([view.y for view in views])
        return float(np.sum(self._log_chances(y, np.maximum(np.concatenate(lines), _LEAST))))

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

    def densities(self, rows: View, curve: Floats, level: float) -> Densities:
        y, mean, by_spread = rows.y, np.maximum(curve, _LEAST), 0.0
        variance = self.spread(mean) ** 2
        if self.clumping:
            size = 1 / self.clumping
            by_size = (
                special.digamma(y + size)
                - special.digamma(size)
                - np.log1p(mean / size)
                + (mean - y) / (size + mean)
            )
            by_spread = -2 * size * by_size * (1 + size / mean)
        log = np.where(curve < 0, -np.inf, self._log_chances(y, mean))
        return Densities(log, (y - mean) / variance, 1 / variance, by_spread)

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

    def described(self, level: float) -> str:
        if self.clumping:
            return f"is that of counts, and a further {100 * self.clumping**0.5:.2g}% of the curve"
        if self.n_learned:
            return f"is that of counts, with {self.dispersion:.3g} times Poisson's variance"
        return "is that of counts (Poisson)"


class Binomial(Family):
    """y is the share of a row's trials that succeeded, and the curve is their chance."""

    NAME = "binomial"
    RESIDUAL = "scaled residual"
    HAS_LEVEL = False
    IS_CHOICE = False

    def spread(self, curve: Floats) -> Any:
        """Of one trial."""
        chance = np.clip(curve, _LEAST, 1 - _LEAST)
        return np.sqrt(chance * (1 - chance))

    def row_spread(self, view: View, curve: Floats) -> Any:
        return self.spread(curve) / np.sqrt(_trials(view))

    def usual_scale(self, view: View) -> float:
        return float(np.median(_trials(view)) ** -0.5)

    def pilot(self, view: View) -> Floats:
        return (view.y * _trials(view) + 0.5) / (_trials(view) + 1)

    def misfit(self, views: Sequence[View], model: Model) -> Misfit:
        def of(rows: View, curve: Floats) -> tuple[Floats, Floats]:
            y, chance = rows.y, np.clip(curve, _LEAST, 1 - _LEAST)
            deviance = (
                2
                * _trials(rows)
                * (special.xlogy(y, y / chance) + special.xlogy(1 - y, (1 - y) / (1 - chance)))
            )
            return _signed_root(
                deviance, y - chance, self.row_spread(rows, chance) ** 2, curve - chance
            )

        return of

    def log_likelihood(self, views: Sequence[View], lines: Sequence[Floats]) -> float:
        chances = np.clip(np.concatenate(lines), 0, 1)
        return float(np.sum(self.densities(joined(views), chances, 1).log))

    def densities(self, rows: View, curve: Floats, level: float) -> Densities:
        n, chance = _trials(rows), np.clip(curve, _LEAST, 1 - _LEAST)
        k, information = np.rint(n * rows.y), n / (chance * (1 - chance))
        log = (
            special.xlogy(k, chance)
            + special.xlog1py(n - k, -chance)
            - np.log1p(n)
            - special.betaln(k + 1, n - k + 1)
        )
        log = np.where((curve < 0) | (curve > 1), -np.inf, log)
        return Densities(log, (rows.y - chance) * information, information, 0.0)

    def drawn(self, curve: Floats, deviation: Any, random: np.random.Generator) -> Floats:
        n = np.maximum(np.rint(np.nan_to_num(self.spread(curve) / deviation) ** 2), 1).astype(int)
        return np.asarray(random.binomial(n, np.clip(np.nan_to_num(curve), 0, 1)) / n)

    def interval(self, curve: Floats, reach: Floats) -> tuple[Floats, Floats]:
        angle, turn = np.arcsin(np.sqrt(np.clip(curve, 0, 1))), reach / (2 * self.spread(curve))
        low, high = np.sin(np.clip([angle - turn, angle + turn], 0, np.pi / 2)) ** 2
        return low, high

    def described(self, level: float) -> str:
        return "is binomial"


def _trials(view: View) -> Floats:
    assert view.trials is not None
    return view.trials
