"""Which family a fit's residuals speak for.

Each candidate is scored by its restricted likelihood, in the law's linear approximation. So it
isn't flattered by the rows that its own weights would make the law pass through.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import chdtri

from manyview.core.views import Floats, View
from manyview.model.families.counts import Counts
from manyview.model.families.family import Family
from manyview.model.families.growing import Mixed, Power
from manyview.model.families.normal import BySize, Constant
from manyview.model.families.relative import Relative
from manyview.model.law import linearise
from manyview.model.model import Model

_A_SHAPE = 1.0  # the nats that a learned number costs
_LEVELS_DIFFER = 0.001  # the p from which each view gets a level of its own
_EXACT = 1e-9  # residuals, as a share of y
_OVERDISPERSED = 1.3  # standard errors of Pearson's χ², which Poisson counts pass one time in ten
_HOPELESS = 10.0  # nats behind constant noise, for the family that is nearest to it
_COUNTS_FIRST = 3.0  # nats, by which another family must beat them for whole numbers


class Scatter:
    def __init__(self, model: Model, views: Sequence[View], is_rough: bool = False) -> None:
        """A `rough` fit had the wrong weights, so its curve isn't trusted where it is near 0."""
        linear, y = linearise(model, views), np.concatenate([view.y for view in views])
        residuals = linear.residuals * linear.scales
        self.unit = max(view.scale for view in views)
        # Where the law and a row are both 0 whatever the values, there is nothing to learn.
        is_kept = (y != 0) | (residuals != 0) | linear.jacobian.any(axis=1)
        lengths = np.add.reduceat(is_kept.astype(int), linear.starts)
        n_own = model.n_params + (model.n_constants if len(views) == 1 else 0)
        is_kept &= np.repeat(lengths > n_own, [*map(len, views)])
        self.y, self.residuals, self.curve = (
            y[is_kept],
            residuals[is_kept] / self.unit,
            (y - residuals)[is_kept],
        )
        self.lengths, self.is_whole = lengths[lengths > n_own], bool(is_kept.all())
        self.sizes = np.repeat([view.scale for view in views], [*map(len, views)])[is_kept]
        self.freedom = (self.lengths - n_own) * 1.0
        self.n_shared = model.n_params + model.n_constants - n_own
        self.is_telling = self.freedom.sum() - self.n_shared >= 2 and bool(
            np.isfinite(residuals).all()
        )
        self.is_telling &= bool(np.abs(residuals[is_kept] / self.sizes).max(initial=0) > _EXACT)
        if not self.is_telling:
            return
        self.starts = np.cumsum(self.lengths) - self.lengths
        self.basis = self._orthonormal(np.nan_to_num(linear.jacobian[is_kept, :n_own]))
        if is_rough:
            noise = np.add.reduceat(self.residuals**2, self.starts) / self.freedom
            errors = np.sqrt(np.repeat(noise, self.lengths) * np.sum(self.basis**2, axis=1))
            self.curve = np.hypot(self.curve, errors * self.unit) * np.where(self.y < 0, -1, 1)

    def _orthonormal(self, jacobian: Floats) -> Floats:
        basis = np.empty(jacobian.shape)
        for length in np.unique(self.lengths):
            rows = self.starts[self.lengths == length, None] + np.arange(length)
            basis[rows] = np.linalg.qr(jacobian[rows])[0]
        return basis

    def best(self, may_be_counts: bool) -> tuple[Family, float]:
        """Of those whose spread follows the curve, with its score."""
        mildest = Power(0.3, float(np.abs(self.curve).max()) / 100)
        if (
            not may_be_counts
            and (score := self.score(mildest)) < self.score(Constant()) - _HOPELESS
        ):
            return mildest, score
        scored = [(family, self.score(family)) for family in self._growing()]
        family, score = max(scored, key=lambda one: one[1])
        if isinstance(family, Power):
            family, score = max(
                [(family, score), *((one, self.score(one)) for one in _near(family))],
                key=lambda one: one[1],
            )
        if (
            may_be_counts
            and (as_counts := self.score(counts := self.counts())) > score - _COUNTS_FIRST
        ):
            return counts, max(as_counts, score)
        return family, score

    def _growing(self) -> Iterator[Family]:
        sizes = np.abs(self.curve[self.curve != 0])
        least, most = (max(sizes.min(), 1e-12 * sizes.max()), sizes.max()) if len(sizes) else (1, 1)
        if self.is_whole and np.all(self.curve * self.y > 0):
            yield Relative()
        if not self.y.all():  # a 0 was rounded, so the noise is no finer than the data
            least = max(least, np.abs(self.y[self.y != 0]).min(initial=most))
        yield from (
            Power(power, float(least) / (100 if self.y.all() else 1))
            for power in (0.3, 0.55, 0.8, 1.3)
        )
        for floor in np.geomspace(least, max(most / 2, least), 5):
            yield Mixed(1.0, float(floor))

    def counts(self) -> Counts:
        """Poisson, unless they scatter more. Then by the one of two laws that suits them."""
        mean, spare = np.maximum(self.curve, 0.05), self.freedom.sum() - self.n_shared
        squares = (self.y - self.curve) ** 2
        pearson = float(np.sum(squares / mean))
        if pearson < spare + _OVERDISPERSED * math.sqrt(
            2 * spare + np.sum(1 / mean) * spare / len(mean)
        ):
            return Counts()
        grid = np.geomspace(0.01 / mean.max(), 100, 200)
        clumping = np.interp(
            -spare, [-np.sum(squares / (mean + one * mean**2)) for one in grid], grid
        )
        return max(Counts(pearson / spare), Counts(1.0, float(clumping)), key=self.score)

    def widening(self, family: Family) -> float:
        """By how much plain least squares would understate its worst variance, under that noise."""
        variances = np.square(family.spread(self.curve) / np.max(family.spread(self.curve)))
        spare = 1 - np.sum(self.basis**2, axis=1)
        levels = np.add.reduceat(variances * spare, self.starts) / self.freedom
        grams = np.add.reduceat(
            self.basis[:, :, None] * self.basis[:, None] * variances[:, None, None], self.starts
        )
        return float(max(np.median(np.linalg.eigvalsh(grams).max(axis=1, initial=0) / levels), 1))

    def by_size(self) -> float:
        """By how much noise in proportion to each view's size beats one noise for all."""
        return self._score(self.sizes, True, may_differ=False) - self._score(
            np.ones(len(self.y)), True, may_differ=False
        )

    def score(self, family: Family) -> float:
        sizes = np.maximum(self.curve, 0.25) if isinstance(family, Counts) else self.curve
        spread = family.spread(sizes) + np.zeros(len(sizes))
        learned = family.n_learned + family.HAS_SCALE
        return self._score(spread, family.HAS_SCALE, may_differ=True) - _A_SHAPE * learned

    @np.errstate(all="ignore")
    def _score(self, spread: Floats, has_level: bool, may_differ: bool) -> float:
        spread = spread / (spread.max() if has_level else self.unit)
        columns = np.column_stack([self.basis, self.residuals]) / spread[:, None]
        grams = np.add.reduceat(columns[:, :, None] * columns[:, None], self.starts)
        if not np.isfinite(grams).all():
            return -math.inf
        # The last pivot is what a view's weighted fit leaves.
        diagonal = np.diagonal(grams, axis1=1, axis2=2)
        ridge = (1e-12 * diagonal + 1e-300)[:, :, None] * np.eye(columns.shape[1])
        pivots = np.diagonal(np.linalg.cholesky(grams + ridge), axis1=1, axis2=2)
        squares, spare = pivots[:, -1] ** 2, self.freedom.sum()
        score = -float(np.log(spread).sum() + np.log(pivots[:, :-1]).sum())
        if not has_level:
            return score - float(squares.sum()) / 2
        common = -spare / 2 * (math.log(squares.sum() / spare) + 1)
        if not may_differ or len(squares) < 2:
            return float(score + common)
        own = (
            -self.freedom
            @ (np.log(np.maximum(squares, 1e-12 * squares.max()) / self.freedom) + 1)
            / 2
        )
        by_chance = (
            chdtri(len(squares) - 1, _LEVELS_DIFFER) / 2 * (1 + np.mean(1 / self.freedom) / 3)
        )
        return float(score + max(common, own - by_chance))


def _near(family: Power) -> list[Power]:
    if isinstance(family, Mixed):
        return [
            replace(family, floor=family.floor * factor) for factor in (0.35, 0.5, 0.7, 1.4, 2, 3)
        ]
    return [
        replace(family, power=round(family.power + step, 2)) for step in (-0.12, -0.06, 0.06, 0.12)
    ]


def unchanging(scatter: Scatter, clearly: float) -> Family:
    """Of the two families whose spread doesn't follow the curve."""
    return BySize() if scatter.by_size() > clearly else Constant()
