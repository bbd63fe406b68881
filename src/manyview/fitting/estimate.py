"""A fitted law with its data: how well its values are known, and how well it fits."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.special import chdtrc

from manyview.core.views import Floats, View
from manyview.fitting.formula_fit import Method
from manyview.fitting.noise import OUTLIER_WEIGHT, curves
from manyview.fitting.poles import Poles
from manyview.fitting.profile import plain_intervals, profile_intervals
from manyview.fitting.solver import Solver
from manyview.kernel.jit import Array
from manyview.kernel.least_squares import to_table
from manyview.model.criteria import criteria
from manyview.model.derivatives import linearise
from manyview.model.inference import Inference, Scatter
from manyview.model.model import Model
from manyview.model.tree import Number, substitute
from manyview.model.uncertainty import Covariance, Levels, own_levels

_NOISE_DIFFERS = 0.001  # Bartlett's p, which is small since his test is quick to raise an alarm


class Estimate:
    """Tables have a row for each view, and a column for each of `names`."""

    def __init__(self, model: Model, views: Sequence[View], method: Method, level: float) -> None:
        self.views, self.method, self.noise, self.level = views, method, method.noise, level
        self.fixed = method.wishes.fixed
        # The law with numbers in place of its fixed values, and its views in the data's order.
        self.free = Model(
            substitute(model.tree, {name: Number(value) for name, value in self.fixed.items()}),
            {name: value for name, value in model.constants.items() if name not in self.fixed},
            {view.name: model.parameters[view.name] for view in views},
        )
        self.names = self.free.parameter_names + self.free.constant_names
        self.objective = method.objective(self.free.tree, views, self.free)
        self.working = self.noise.linearised(views, self.free)
        self.linear = linearise(self.free, self.working)
        self.levels = self._levels()
        self.covariance = Covariance(self.free, self.linear, self.objective.weights, self.levels)
        self.values = to_table(self.free, views)[:, :-1]
        low, high = self.objective.bounds_of(self.names)[:, :-1]
        self.on_bound = (self.values == low) | (self.values == high)
        self.poles = Poles(self.free.tree, views).places(self.free)
        self.model = replace(model, inference=self._inference(model))

    @cached_property
    def curves(self) -> list[Floats]:
        return curves(self.free, self.views)

    @cached_property
    def residuals(self) -> list[Floats]:
        return list(map(self.noise.residuals, self.views, self.curves))

    @cached_property
    def outliers(self) -> list[Array]:
        weights = self.noise.weights(self.views, self.curves, self.free)
        return [one < OUTLIER_WEIGHT for one in weights]

    @property
    def is_profiled(self) -> bool:
        """Constants that minimise something else than a sum of squares have no profile."""
        return self.method.is_least_squares or not self.free.n_constants

    @cached_property
    def intervals(self) -> Floats:
        """By view, value and end."""
        solver = Solver(self.free.tree, self.objective)
        if self.is_profiled:
            return profile_intervals(solver, solver.table(self.free), self.covariance, self.level)
        ends = plain_intervals(solver.table(self.free), self.covariance, self.level)
        return np.clip(ends, *solver.bounds[:, :-1, None])

    def criteria(self) -> dict[str, float]:
        surprise = None if self.noise.is_plain else self.noise.surprise(self.views, self.free)
        return criteria(self.free, self.working, surprise)

    @cached_property
    def scatter(self) -> Floats:
        """Each view's noise, in residuals that are divided by their error scale."""
        if self.noise.robust:
            return self.noise.robust_noise(self.views, self.free)
        return np.sqrt(self.levels.variance)

    def _levels(self) -> Levels:
        weights, own = self.objective.weights, own_levels(self.free, self.working, self.linear)
        if self.noise.robust:
            own = self.noise.robust_levels(self.views, self.free, own.freedom)
        elif self.views[0].sigma is not None:
            return Levels(np.ones(len(weights)), np.full(len(weights), np.inf))
        if self.method.aggregation != "pooled" or not self.free.n_constants:
            return own
        # Least squares over all rows takes their noise as alike, unless the views clearly differ.
        variances, known = own.variance * weights**2, np.isfinite(own.variance)
        total = (
            len(self.linear.residuals) - self.free.n_params * len(weights) - self.free.n_constants
        )
        if total <= 0 or _differ(variances[known], own.freedom[known]):
            return own
        squares = np.add.reduceat(self.linear.residuals**2, self.linear.starts) @ weights**2
        common = float(squares / total)
        if self.noise.robust and known.any():
            common = float(np.average(variances[known], weights=own.freedom[known]))
        return Levels(common / weights**2, np.full(len(weights), float(total)), is_pooled=True)

    def _inference(self, model: Model) -> Inference:
        all_names = model.parameter_names + model.constant_names
        placed = np.eye(len(all_names))[[all_names.index(name) for name in self.names]]
        scatters = {}
        for index, (view, root) in enumerate(zip(self.views, self.covariance.roots, strict=True)):
            unit = self.noise.unit(view) if view.sigma is None else np.sqrt(np.mean(view.sigma**2))
            noise, freedom = float(self.scatter[index] * unit), float(self.levels.freedom[index])
            if math.isfinite(noise) and freedom > 0 and np.isfinite(root).all():
                scatters[view.name] = Scatter(noise, freedom, (root @ placed).tolist())
        bounds = dict(self.method.wishes.bounds)
        return Inference(
            self.noise.errors, self.noise.robust, bounds, bool(self.poles), scatters, [*self.fixed]
        )


def _differ(variances: Floats, freedom: Floats) -> bool:
    """Bartlett's test, from the variances themselves, since residuals have lost some freedom."""
    if len(variances) < 2 or not variances.any():
        return False
    with np.errstate(all="ignore"):
        statistic = freedom @ np.log(np.average(variances, weights=freedom) / variances)
    correction = 1 + (np.sum(1 / freedom) - 1 / freedom.sum()) / (3 * (len(freedom) - 1))
    return bool(chdtrc(len(freedom) - 1, statistic / correction) < _NOISE_DIFFERS)
