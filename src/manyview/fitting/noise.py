"""The noise as the user describes it, turned into weights for least squares.

Weights depend on the curve, so a fit alternates between the two until they settle.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from manyview.core.errors import UserError, counted, located, unknown_name
from manyview.core.views import Dataset, Floats, View
from manyview.model.evaluate import evaluate
from manyview.model.inference import ERRORS
from manyview.model.model import Model
from manyview.model.uncertainty import Levels

# A residual of this many standard deviations has half the weight. It costs 5% of the information
# in Gaussian noise (Holland and Welsch, 1977).
_HALF_WEIGHT = 2.385
OUTLIER_WEIGHT = 0.25  # about four standard deviations
_LEAST_WEIGHT, _LEAST_NOISE = 1e-12, 1e-10
_MEDIAN_OF_NORMAL = 0.6745
_BORROWED_ROWS = 5  # what the other views' noise counts for in a view's robust scale
_TAILS = 2  # degrees of freedom of the t distribution that robust criteria assume
_NEIGHBOURS = 5


@dataclass(frozen=True)
class Noise:
    errors: str = "constant"
    robust: bool = False

    @property
    def is_plain(self) -> bool:
        return self == Noise()

    def check(self, dataset: Dataset) -> None:
        if self.errors not in ERRORS:
            raise unknown_name("kind of errors", self.errors, ERRORS)
        if self.errors == "constant":
            return
        if dataset.views[0].sigma is not None:
            raise UserError(f"--sigma and --errors {self.errors} both give the noise. Keep one.")
        unfit = [view.y <= 0 if self.errors == "log" else view.y == 0 for view in dataset.views]
        if count := sum(map(np.count_nonzero, unfit)):
            first = next(view for view, one in zip(dataset.views, unfit, strict=True) if one.any())
            row = first.X[unfit[dataset.views.index(first)]][0]
            raise UserError(
                f"--errors {self.errors} can't weigh a {dataset.output} of 0"
                f"{' or less' * (self.errors == 'log')}, which {counted(count, 'row')} "
                f"{'has' if count == 1 else 'have'}, first "
                f"{located(dataset.inputs, row, first.name)}. "
                "Empty those cells, or give --sigma."
            )

    def unit(self, view: View) -> float:
        """What makes the view's residuals comparable with those of others."""
        if self.errors != "constant" or view.sigma is not None:
            return 1.0
        return (self.robust and float(np.quantile(np.abs(view.y), 0.8))) or view.scale

    def residuals(self, view: View, curve: Floats) -> Floats:
        """In y's unit, in sigmas, or as a share of the curve."""
        with np.errstate(all="ignore"):
            if self.errors == "log":
                return np.log(view.y / curve)
            scale = np.abs(usable(curve, view)) if self.errors == "relative" else view.sigma
            return (view.y - curve) / (1 if scale is None else scale)

    def weighted(self, views: Sequence[View], model: Model | None) -> Sequence[View]:
        """With each row's error scale, from the model's curves or else from the data alone."""
        if self.is_plain:
            return views
        lines = curves(model, views) if model else [_smoothed(view) for view in views]
        weights = self.weights(views, lines, model)
        weighted = []
        for view, curve, weight in zip(views, lines, weights, strict=True):
            if view.sigma is not None:
                weighted.append(replace(view, sigma=view.sigma / np.sqrt(weight)))
                continue
            sizes = usable(curve, view) if model and self.errors == "relative" else view.y
            spread = self.unit(view) if self.errors == "constant" else np.abs(sizes)
            weighted.append(replace(view, spread=spread / np.sqrt(weight)))
        return weighted

    def linearised(self, views: Sequence[View], model: Model) -> Sequence[View]:
        """Views in which plain weighted least squares has, at this model, our residuals and slopes.

        For logarithms, y becomes curve · (1 + log(y / curve)), as in a generalised linear model.
        """
        weighted = self.weighted(views, model)
        if self.errors != "log":
            return weighted
        sizes = map(usable, curves(model, views), views)
        return [
            View(
                one.name,
                one.X,
                size * (1 + np.log(one.y / size)),
                None,
                one.error_scale * size / one.y,
            )
            for one, size in zip(weighted, sizes, strict=True)
        ]

    def weights(
        self, views: Sequence[View], lines: Sequence[Floats], model: Model | None
    ) -> list[Floats]:
        """Cauchy's: 1 for a row on the curve, and near 0 for an outlier."""
        if not self.robust:
            return [np.ones(len(view)) for view in views]
        residuals = self._comparable(views, lines)
        # Distances from a running median miss a view's bends, so they only find gross outliers.
        scales = robust_scales(views, residuals, model) if model else _rough_scales(residuals)
        with np.errstate(over="ignore"):
            return [
                np.maximum(1 / (1 + (one / (_HALF_WEIGHT * scale)) ** 2), _LEAST_WEIGHT)
                for one, scale in zip(residuals, scales, strict=True)
            ]

    def _comparable(self, views: Sequence[View], lines: Sequence[Floats]) -> list[Floats]:
        return [
            np.nan_to_num(self.residuals(view, curve) / self.unit(view), nan=np.inf)
            for view, curve in zip(views, lines, strict=True)
        ]

    def robust_levels(self, views: Sequence[View], model: Model, freedom: Floats) -> Levels:
        """Huber's variance of an M-estimate, as it applies to the weighted Jacobian."""
        lines, variances = curves(model, views), []
        weights = self.weights(views, lines, model)
        for residuals, w, spare in zip(
            self._comparable(views, lines), weights, freedom, strict=True
        ):
            slopes = w * (2 * w - 1)
            slope = max(slopes.mean(), 0.2)
            few_rows = 1 + (1 - spare / len(w)) * slopes.var() / slope**2
            variances.append(
                np.sum((w * residuals) ** 2) / spare * (few_rows / slope) ** 2 * w.mean()
            )
        return Levels(np.array(variances), freedom)

    def robust_noise(self, views: Sequence[View], model: Model) -> Floats:
        return robust_scales(views, self._comparable(views, curves(model, views)), model)

    def surprise(self, views: Sequence[View], model: Model, is_pooled: bool = False) -> float:
        """Minus the logarithm of the likelihood. Without sigma, one noise level is estimated.

        Unless `is_pooled`, that level is relative to each view's size.
        """
        lines, units = curves(model, views), np.array([*map(self.unit, views)])
        units = np.repeat(
            np.full(len(views), units.max()) if is_pooled else units, [*map(len, views)]
        )
        residuals = np.concatenate([*map(self.residuals, views, lines)]) / units
        residuals = np.nan_to_num(residuals, nan=np.inf)
        scales = [
            {"log": view.y, "relative": usable(curve, view)}.get(
                self.errors, np.ones(len(view)) if view.sigma is None else view.sigma
            )
            for view, curve in zip(views, lines, strict=True)
        ]
        if self.robust:
            by_row = _student_surprise(residuals)
        elif views[0].sigma is None:
            by_row = _normal_surprise(residuals)
        else:
            by_row = float(np.mean(residuals**2) + math.log(2 * math.pi)) / 2
        return len(residuals) * by_row + float(np.log(np.abs(np.concatenate(scales)) * units).sum())


def curves(model: Model, views: Sequence[View]) -> list[Floats]:
    ends = np.cumsum([len(view) for view in views])
    predicted = np.broadcast_to(evaluate(model.tree, model.stacked_values(views)), ends[-1])
    return np.split(predicted, ends[:-1])


def robust_scales(views: Sequence[View], residuals: Sequence[Floats], model: Model) -> Floats:
    """From each view's median residual, without the smallest, which the fit has made so."""
    residuals = [one[_may_scatter(view)] for view, one in zip(views, residuals, strict=True)]
    n_fitted = model.n_params + model.n_constants // len(residuals)
    spare = [np.sort(np.abs(one))[min(max(n_fitted - 1, 0), len(one) - 1) :] for one in residuals]
    own, rows = np.array([np.median(one) for one in spare]), np.array([len(one) for one in spare])
    common = np.median(np.concatenate(spare))
    blended = np.sqrt((rows * own**2 + _BORROWED_ROWS * common**2) / (rows + _BORROWED_ROWS))
    return np.maximum(blended / _MEDIAN_OF_NORMAL, _LEAST_NOISE)


def _may_scatter(view: View) -> Any:
    """Rows that repeat the lowest or highest y, as a tail of zeros does, show no noise."""
    ends = [view.y == end for end in (view.y.min(), view.y.max())]
    is_free = ~np.any([one & (one.sum() > 1) for one in ends], axis=0)
    return is_free if is_free.sum() > 2 else np.ones(len(view), bool)


def _rough_scales(residuals: Sequence[Floats]) -> Floats:
    return np.array([max(2 * float(np.quantile(np.abs(one), 0.7)), 0.02) for one in residuals])


def usable(curve: Floats, view: View) -> Floats:
    """The data stand in where the curve hasn't even their sign."""
    with np.errstate(all="ignore"):
        return np.where(np.isfinite(curve) & (curve / view.y > 1e-6), curve, view.y)


def _smoothed(view: View) -> Floats:
    """A running median along a single input."""
    if view.X.shape[1] > 1 or len(view) < 2 * _NEIGHBOURS:
        return view.y
    order, smoothed = np.lexsort([view.y, view.X[:, 0]]), np.empty(len(view))
    padded = np.pad(view.y[order], _NEIGHBOURS // 2, mode="reflect")
    smoothed[order] = np.median(sliding_window_view(padded, _NEIGHBOURS), axis=1)
    return smoothed


def _normal_surprise(residuals: Floats) -> float:
    return (1 + math.log(2 * math.pi * max(float(np.mean(residuals**2)), _LEAST_NOISE**2))) / 2


def _student_surprise(residuals: Floats) -> float:
    from scipy.stats import t

    variance = float(np.median(residuals**2))
    for _ in range(50):  # expectation-maximisation
        variance = max(variance, _LEAST_NOISE**2)
        variance = float(np.mean((_TAILS + 1) * residuals**2 / (_TAILS + residuals**2 / variance)))
    return float(-t.logpdf(residuals, _TAILS, scale=max(variance**0.5, _LEAST_NOISE)).mean())
