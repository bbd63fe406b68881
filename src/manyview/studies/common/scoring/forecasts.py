"""A model's predictions for rows of several views, with all that a score may ask about them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from manyview.core.views import Floats, View, joined
from manyview.inference.forecast import forecast
from manyview.model.families.family import LOG_ROOT_2PI, Family
from manyview.model.model import Model
from manyview.studies.common.scoring.scores import BAND_LEVEL


class Rows:
    """The rows of several views, one view after another. Every array here has a value a row."""

    def __init__(
        self,
        views: Sequence[View],
        fitted: Sequence[View],
        scales: Mapping[str, float],
        family: Family,
    ) -> None:
        """`fitted` are the rows that gave the parameters, and `scales` the views' largest |y|."""
        self.views, self.fitted, self.family = views, fitted, family
        self.lengths = np.array([len(view) for view in views])
        self._starts = np.cumsum(self.lengths) - self.lengths
        whole = joined(views)
        self.y = whole.y
        self.has_sigma = whole.sigma is not None
        self.sigma = np.full(len(whole), np.nan) if whole.sigma is None else whole.sigma
        self.scale = self.for_each_row(scales)

    def for_each_row(self, by_name: Mapping[str, float]) -> Floats:
        return np.repeat([by_name[view.name] for view in self.views], self.lengths)

    def sums(self, by_row: Any) -> Floats:
        """Of each view."""
        return np.add.reduceat(np.asarray(by_row, float), self._starts)

    def means(self, by_row: Any) -> Any:
        return self.sums(by_row) / self.lengths

    def parted(self, by_row: Floats) -> list[Floats]:
        return np.split(by_row, self._starts[1:])

    @cached_property
    def variances(self) -> Floats:
        """Of each view's y, or NaN where it doesn't vary."""
        return np.array([view.y.var() if np.ptp(view.y) else np.nan for view in self.views])

    @cached_property
    def unit(self) -> Floats:
        """What an error is measured in: sigma, or y if errors are relative, or else the largest
        |y| that the view was fitted to."""
        if self.has_sigma:
            return self.sigma
        largest = self.for_each_row({view.name: view.scale for view in self.fitted})
        if self.family.FOLLOWS_CURVE:
            return np.where(self.y == 0, largest, np.abs(self.y))
        return largest


@dataclass(frozen=True)
class Forecast:
    model: Model
    rows: Rows
    n_fitted: int  # how many of each view's parameters were fitted to these very rows
    with_bands: Callable[[], Model]  # gives the model with its uncertainties, which takes time

    @cached_property
    def predicted(self) -> Floats:
        if self.model.has_forecast:
            return np.concatenate(
                [forecast(self.model, view.X, view.name) for view in self.rows.views]
            )
        return np.broadcast_to(self.model.stacked_curves(self.rows.views), self.rows.y.shape)

    @cached_property
    def residuals(self) -> Floats:
        return self.rows.y - self.predicted

    @cached_property
    def is_undefined(self) -> Any:
        """Marks the views in which a prediction isn't finite."""
        return self.rows.sums(~np.isfinite(self.predicted)) > 0

    @property
    def degrees_of_freedom(self) -> Floats:
        """Of each view, or NaN where the model has as many parameters as there are rows."""
        spare = self.rows.lengths - self.n_fitted
        return np.where(spare > 0, spare, np.nan)

    @cached_property
    def log_densities(self) -> Floats:
        """Under normal noise. Without sigma, each view's level is that of its fitted rows."""
        deviation = self.rows.sigma if self.rows.has_sigma else self._estimated_deviation()
        z = self.residuals / deviation
        return np.nan_to_num(
            -z * z / 2 - np.log(deviation) - LOG_ROOT_2PI, nan=-np.inf, neginf=-np.inf
        )

    def _estimated_deviation(self) -> Floats:
        is_relative = self.rows.family.FOLLOWS_CURVE
        levels = {}
        for view in self.rows.fitted:
            curve = self.model.curve(view.X, view.name)
            residuals = (view.y - curve) / (curve if is_relative else 1)
            levels[view.name] = float(np.sqrt(np.mean(residuals**2)))
        return self.rows.for_each_row(levels) * (np.abs(self.predicted) if is_relative else 1)

    @cached_property
    def band(self) -> tuple[Floats, Floats]:
        """The ends of each row's prediction interval, or NaN where the model has none."""
        from manyview.inference.bands import (
            band,
        )  # here, since most studies need no SciPy for scores

        model = self.with_bands()
        ends = [
            band(model, view.X, view.name, "prediction", BAND_LEVEL, view.sigma)
            for view in self.rows.views
        ]
        lower, upper = map(np.concatenate, zip(*ends, strict=True))
        return lower, upper

    def scored_by(self, function: Callable[[Floats, Floats, Floats | None], float]) -> Floats:
        """A user's function of one view's y, predictions and sigma, where those are defined."""
        curves = self.rows.parted(self.predicted)
        scores = np.full(len(curves), np.nan)
        for place in np.flatnonzero(~self.is_undefined).tolist():
            view = self.rows.views[place]
            sigma = None if view.sigma is None else view.sigma.copy()
            scores[place] = function(view.y.copy(), curves[place].copy(), sigma)
        return scores
