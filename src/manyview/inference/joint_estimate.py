"""The estimate of a fit with a full covariance matrix, which is worked out as that of one view."""

from functools import cached_property
from typing import Any

import numpy as np

from manyview.core import special
from manyview.core.views import Floats
from manyview.estimation.dispersion import Dispersions
from manyview.estimation.joint import Joint
from manyview.estimation.maximum import Fit
from manyview.inference.covariance import Covariance
from manyview.inference.estimate import Estimate
from manyview.inference.profile import profile_intervals
from manyview.model.problem import Problem


class JointEstimate(Estimate):
    """Each view's own figures, such as its χ², go by the matrix's diagonal."""

    def _fit(self, problem: Problem) -> Fit:
        self._joint = joint = Joint(problem)
        self._whole = Fit.at(joint.problem_at(self.values), joint.unknowns(self.values))
        return Fit.at(problem, self.values)

    @property
    def judged(self) -> Fit:
        return self._whole

    def _covariance(self) -> Covariance:
        """No doubt is any view's own, since the matrix may link them all."""
        whole, (factor, *_), (freedom, *_) = (
            self._whole,
            self.dispersions.factors,
            self.dispersions.freedom,
        )
        weights = np.abs(whole.terms.weight) + np.zeros(len(self.curve))
        one = Dispersions.common(factor, freedom, 1)
        self._of_whole = Covariance(whole.linearisation, weights, one, inflation=self.inflation)
        (root,), (is_unidentified,) = self._of_whole.roots, self._of_whole.is_unidentified

        apart = Covariance(self.fit.linearisation, self.weights, self.dispersions)
        apart.roots = np.moveaxis(self._joint.table(root.T[None]), 2, 1)
        apart.n_own, apart.coefficient_root = 0, root[:, : len(self.problem.terms)]
        apart.is_unidentified = is_unidentified[self._joint.places]
        return apart

    @cached_property
    def scatter(self) -> Floats:
        return np.full(len(self.views), self.inflation.noise[0] if self.inflation else 1.0)

    @cached_property
    def intervals(self) -> Floats:
        return self._joint.table(profile_intervals(self._whole, self._of_whole, self.level))

    @cached_property
    def goodness(self) -> dict[str, Any]:
        figures = super().goodness
        figures["chi2"][-1] = chi2 = self._whole.terms.squares.sum()
        figures["p"][-1] = special.chdtrc(figures["dof"][-1], chi2)
        return figures
