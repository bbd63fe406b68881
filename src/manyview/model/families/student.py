"""Heavy tails on any other family, so that outliers get little weight."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from manyview.core.views import Floats, View
from manyview.model.families.family import Terms, Wrapper
from manyview.model.families.normal import Constant
from manyview.model.law import curves
from manyview.model.model import Model

_FREEDOM = 2  # of t. Its scale then withstands outliers in up to a third of the rows.
_INFORMATION = (_FREEDOM + 1) / (_FREEDOM + 3)  # on its centre, if the scale is 1
_SCALE_ROUNDS, _SCALE_SETTLED = 200, 1e-9
_LEAST_CURVATURE = 0.2  # a third of the usual, so that a few odd rows can't make an error infinite

# A residual of this many standard deviations has half the weight. It costs 5% of the information
# in Gaussian noise (Holland and Welsch, 1977).
_HALF_WEIGHT = 2.385
OUTLIER_WEIGHT = 0.25  # about four standard deviations
MEDIAN_OF_NORMAL = 0.6745  # of its absolute values
_LEAST_WEIGHT, _LEAST_NOISE = 1e-12, 1e-10
_BORROWED_ROWS = 5  # what the other views' noise counts for in a view's scale
_NEIGHBOURS = 5


@dataclass(frozen=True)
class Student(Wrapper):
    """The likelihood of t with 2 degrees of freedom. Its scale is estimated even with sigma."""

    FREEDOM_OF_A_ROW = _FREEDOM / (_FREEDOM + 3)  # the ratio of the Fisher informations

    @property
    def is_robust(self) -> bool:
        return True

    @property
    def has_scale(self) -> bool:
        return True

    def terms(self, rows: View, curve: Floats, scale: float) -> Terms:
        """A row counts as a normal one would at the weight 3 / (2 + z²)."""
        z, fall, log_ratio, growth = self.core.standardised(rows, curve, scale)
        squares = z * z
        say = (_FREEDOM + 1) / (_FREEDOM + squares)
        scale_score = say * squares - 1
        score = say * z * fall + scale_score * growth
        weight = np.hypot(np.sqrt(_INFORMATION * say) * fall, growth)
        deviance = (_FREEDOM + 1) * np.log1p(squares / _FREEDOM) + 2 * log_ratio
        return Terms(deviance, score / weight, weight, say * squares)

    def saturated(self, rows: View, scale: float) -> Floats:
        fall = self.core.standardised(rows, rows.y, scale).fall
        return np.log(np.abs(fall)) - np.full(len(rows), 1.5 * math.log(_FREEDOM))

    def likeliest_scale(self, rows: View, curve: Floats) -> float:
        return self.scale_for_fitting(rows, curve, 0)

    def scale_for_fitting(self, rows: View, curve: Floats, n_fitted: int) -> float:
        """By expectation-maximisation, without the rows that fitted values use up.

        The likeliest scale would fall to 0 if the law could pass through two thirds of the rows.
        Rows that repeat the lowest or highest y count as used up too.
        """
        unit = self.unit(rows)
        squares = self.core.standardised(rows, curve, unit).z ** 2
        if n_fitted:
            squares = squares[_may_scatter(rows)]
        spare, least = max(len(squares) - n_fitted, 1), _LEAST_NOISE**2
        variance = max(float(np.quantile(squares, 1 - spare / len(squares) / 2)), least)
        for _ in range(_SCALE_ROUNDS):
            weighted = (_FREEDOM + 1) * np.sum(squares / (_FREEDOM + squares / variance))
            before, variance = variance, max(float(weighted) / spare, least)
            if not abs(variance - before) > _SCALE_SETTLED * variance:
                break
        return unit * math.sqrt(variance)

    def own_dispersions(self, rows: View, terms: Terms, starts: Any, freedom: Floats) -> Floats:
        """Huber's variance of an M-estimate, with his correction for few rows.

        With ψ the score of a row, it is mean(ψ²) / mean(ψ')², whatever the tails really are
        (Huber, Robust Statistics, 1981, section 7.6).
        """
        lengths = np.diff(starts, append=len(rows))

        def mean(by_row: Floats) -> Floats:
            return np.asarray(np.add.reduceat(by_row, starts) / lengths)

        pull = terms.squares  # the weight times z²
        say = (_FREEDOM + 1 - pull) / _FREEDOM
        bend = say * (1 - 2 * pull / (_FREEDOM + 1))  # ψ'
        curvature = np.maximum(mean(bend), _LEAST_CURVATURE)
        scatter_of_bends = (mean(bend**2) - mean(bend) ** 2) / curvature**2
        few_rows = 1 + (1 - freedom / lengths) * scatter_of_bends
        variance = mean(say * pull) * lengths / freedom * (few_rows / curvature) ** 2
        return np.asarray(variance * _INFORMATION * mean(say))

    def residuals(self, view: View, curve: Floats) -> Floats:
        return self.core.residuals(view, curve)

    def unit(self, view: View) -> float:
        """An outlier may well be the largest y."""
        typical = isinstance(self.core, Constant) and float(np.quantile(np.abs(view.y), 0.8))
        return typical or self.core.unit(view)

    def weights(self, views: Sequence[View], model: Model | None) -> list[Any]:
        """Cauchy's, which name the outliers and guide a search: near 0 for one, and else 1."""
        if model:
            residuals = self._comparable(views, curves(model, views))
            scales = _scales(views, residuals, model)
        else:  # distances from a running median miss a view's bends, so they find only gross ones
            residuals = self._comparable(views, [*map(_smoothed, views)])
            scales = np.array([max(2 * np.quantile(np.abs(one), 0.7), 0.02) for one in residuals])
        with np.errstate(over="ignore"):
            return [
                np.maximum(1 / (1 + (one / (_HALF_WEIGHT * scale)) ** 2), _LEAST_WEIGHT)
                for one, scale in zip(residuals, scales, strict=True)
            ]

    def scatter(self, views: Sequence[View], model: Model) -> Floats:
        """The standard deviation of each view's rows that are no outliers, over their spread."""
        scales = _scales(views, self._comparable(views, curves(model, views)), model)
        return np.asarray(scales * [*map(self.unit, views)])

    def _comparable(self, views: Sequence[View], lines: Sequence[Floats]) -> list[Floats]:
        return [
            np.nan_to_num(self.residuals(view, curve) / self.unit(view), nan=np.inf)
            for view, curve in zip(views, lines, strict=True)
        ]


def _scales(views: Sequence[View], residuals: Sequence[Floats], model: Model) -> Floats:
    """From each view's median residual, without the smallest, which the fit has made so."""
    residuals = [one[_may_scatter(view)] for view, one in zip(views, residuals, strict=True)]
    n_fitted = model.n_params + model.n_constants // len(residuals)
    spare = [np.sort(np.abs(one))[min(max(n_fitted - 1, 0), len(one) - 1) :] for one in residuals]
    own, rows = np.array([np.median(one) for one in spare]), np.array([len(one) for one in spare])
    common = np.median(np.concatenate(spare))
    blended = np.sqrt((rows * own**2 + _BORROWED_ROWS * common**2) / (rows + _BORROWED_ROWS))
    return np.maximum(blended / MEDIAN_OF_NORMAL, _LEAST_NOISE)


def _may_scatter(view: View) -> Any:
    """Rows that repeat the lowest or highest y, as a tail of zeros does, show no noise."""
    ends = [view.y == end for end in (view.y.min(), view.y.max())]
    is_free = ~np.any([one & (one.sum() > 1) for one in ends], axis=0)
    return is_free if is_free.sum() > 2 else np.ones(len(view), bool)


def _smoothed(view: View) -> Floats:
    """A running median along a single input."""
    if view.X.shape[1] > 1 or len(view) < 2 * _NEIGHBOURS:
        return view.y
    order, smoothed = np.lexsort([view.y, view.X[:, 0]]), np.empty(len(view))
    padded = np.pad(view.y[order], _NEIGHBOURS // 2, mode="reflect")
    smoothed[order] = np.median(sliding_window_view(padded, _NEIGHBOURS), axis=1)
    return smoothed
