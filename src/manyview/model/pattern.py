"""Whether a model's residuals look like noise, or run in a pattern that it has missed."""

import math
from collections.abc import Sequence

import numpy as np

from manyview.core.views import View
from manyview.model.evaluate import evaluate
from manyview.model.model import Model

_BY_CHANCE = 2.0  # standard errors
_PATTERN = 0.05  # a serial correlation, beyond chance, that shows a law to be incomplete


def leaves_a_pattern(model: Model, views: Sequence[View]) -> bool:
    return serial_correlation(model, views) > _PATTERN


def serial_correlation(model: Model, views: Sequence[View]) -> float:
    """Between neighbours along the input where it is highest, less what chance explains."""
    lengths = [len(view) for view in views]
    predicted = evaluate(model.tree, model.stacked_values(views))
    pieces = np.split(np.broadcast_to(predicted, sum(lengths)), np.cumsum(lengths)[:-1])
    residuals = [(v.y - piece) / v.error_scale for v, piece in zip(views, pieces, strict=True)]
    highest = 0.0
    for column in range(views[0].X.shape[1]):
        products = squares = pairs = 0.0
        for view, residual in zip(views, residuals, strict=True):
            # Repeats at one input are merged, so that the order of rows can't matter.
            _, place, repeats = np.unique(view.X[:, column], False, True, True)
            merged = np.bincount(place, residual) / np.sqrt(repeats)
            products += float(np.sum(merged[1:] * merged[:-1]))
            squares += float(np.sum(merged**2))
            pairs += len(merged) - 1
        if pairs and 0 < squares < math.inf:
            highest = max(highest, products / squares - _BY_CHANCE / math.sqrt(pairs))
    return highest
