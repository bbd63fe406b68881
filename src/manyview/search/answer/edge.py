"""How well a law predicts the last quarter of the rows, if it is fitted to the others."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from manyview.core.sampling import some_rows, some_views
from manyview.core.views import Array, View, joined
from manyview.errors import UserError
from manyview.estimation.fitting import Method, settle_specified
from manyview.expression.system import System
from manyview.model.model import Model
from manyview.model.scales import Scales
from manyview.search.weigh.bench import spreads_of
from manyview.specifying.specification import Specification

_INNER = 0.75 + 1e-9  # of a view's range. A row right on the edge is an inner one.
_MOST_VIEWS, _MOST_ROWS, _MOST_INPUTS = 30, 3000, 4
_FEWEST_REPLICATES = 8  # degrees of freedom, which give a standard deviation within a quarter


class Edge:
    """Each input has its turn. A view takes part if its inner rows can settle its parameters.

    Errors are root mean squares, with the rows weighted as in the fit of the `best` law, and as a
    share of that of y.
    """

    @np.errstate(all="ignore")
    def __init__(self, views: Sequence[View], method: Method, best: Model, n_params: int) -> None:
        self.views = some_rows(some_views(views, _MOST_VIEWS), _MOST_ROWS)
        places = {view.name: place for place, view in enumerate(views)}
        self._picks = [places[view.name] for view in self.views]
        self._method = replace(method, structure=None, matrix=None)
        self._rows, family = joined(self.views), method.family
        working = family.working(self.views, best)
        self._weights = 1 / np.concatenate([spreads_of(view, family) for view in working])
        if self._rows.censored is not None:
            self._weights *= self._rows.censored == 0
        self._size = _root_mean_square(self._rows.y * self._weights)

        scales = Scales.of(self.views)
        shares = [scales.shares(view.X, view.box) for view in self.views]
        n_inputs = 1 if isinstance(best.tree, System) else self._rows.X.shape[1]
        folds = [
            [_held_out(own[:, column], n_params) for own in shares] for column in range(n_inputs)
        ]
        self._folds = [fold for fold in folds if any(map(np.any, fold))][:_MOST_INPUTS]
        self.n_held = int(np.any([*map(np.concatenate, self._folds)], axis=0).sum())

    @np.errstate(all="ignore")
    def misfit(self, model: Model) -> float:
        """On all rows."""
        misses = self._rows.y - model.stacked_curves(self.views)
        return _root_mean_square(misses * self._weights) / self._size

    def pure_error(self) -> float | None:
        """The scatter between replicates, if there are enough of them to tell it."""
        owners = np.repeat(range(len(self.views)), [*map(len, self.views)])
        places = np.column_stack([owners, self._rows.X])
        groups = np.unique(places, axis=0, return_inverse=True)[1].ravel()
        means = np.bincount(groups, self._rows.y) / np.bincount(groups)
        if (freedom := len(groups) - len(means)) < _FEWEST_REPLICATES:
            return None
        gaps = (self._rows.y - means[groups]) * self._weights
        return float(np.hypot.reduce(gaps) / np.sqrt(freedom)) / self._size

    @np.errstate(all="ignore")
    def error(self, spec: Specification) -> float | None:
        """None if no rows can be held out. The refit starts from the law's values for all rows."""
        if not self._folds:
            return None
        misses, spec = [], spec.of_views(self._picks)
        for fold in self._folds:
            inner = [view.take(~is_held) for view, is_held in zip(self.views, fold, strict=True)]
            try:
                refitted = settle_specified(spec, inner, self._method, quickly=True).model(inner)
            except UserError:
                return math.inf
            weighted = (self._rows.y - refitted.stacked_curves(self.views)) * self._weights
            misses.append(weighted[np.concatenate(fold)])
        error = _root_mean_square(np.concatenate(misses)) / self._size
        return error if math.isfinite(error) else math.inf


def _held_out(shares: Array, n_params: int) -> Array:
    is_held = shares > _INNER
    return is_held & (len(np.unique(shares[~is_held])) > 1) & (np.sum(~is_held) > n_params)


def _root_mean_square(numbers: Array) -> float:
    return float(np.hypot.reduce(numbers) / np.sqrt(len(numbers)))
