"""The estimate of a law whose values follow conditions, about which each run scatters.

The relation's coefficients are then known only as well as the runs allow, however many rows each
has.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from manyview.core.views import Floats
from manyview.estimation.covariance.mixture import Mixture, mixture_of
from manyview.estimation.dispersion import Dispersions, dispersions_of
from manyview.estimation.maximum import ROUGHLY, Fit, maximum
from manyview.inference.covariance import Covariance
from manyview.inference.estimate import Estimate
from manyview.model.parameter import Scope
from manyview.model.problem import Design, Problem


class TiedEstimate(Estimate):
    """The noise is that which is left once each run has those values for itself."""

    def _fit(self, problem: Problem) -> Fit:
        freed = problem.with_scope(np.isin(self.names, [*self.method.between]), Scope.OWN)
        self._freed = maximum(freed, self.values, ROUGHLY, holds_coefficients=True)
        return Fit(problem.with_noise(problem.family, self._freed.problem.scale), self.values)

    def _dispersions(self) -> Dispersions:
        freed = self._freed.problem
        return dispersions_of(replace(freed, terms=()), self._freed.terms, 0, may_pool=True)

    def _mixture(self) -> Mixture | None:
        design = Design.of_own(self._freed.problem.is_own)
        design = design._replace(weights=np.ones((0, len(self.views))))
        return mixture_of(self._freed, self.method.doubts, self.dispersions.is_pooled, design)

    def _covariance(self) -> Covariance:
        usual = self.inflation.usual if self.inflation else 1.0
        dispersions = replace(self.dispersions, factors=self.dispersions.factors * usual**2)
        linear, weights = self.fit.linearisation, self.problem.view_weights
        return Covariance(linear, self.weights, dispersions, weights, between=self._between())

    def _between(self) -> Floats:
        """For each coefficient, its widened standard deviation between runs."""
        names = [self.names[place] for place in self.problem.design.moved]
        return np.array([self.method.between.get(name, (0.0, 0.0))[1] for name in names])

    @cached_property
    def noise_level(self) -> float | None:
        if not self.family.base.HAS_SCALE:
            return None
        level = float(np.sqrt(np.mean(self.scatter**2)))
        return level if np.isfinite(level) else None
