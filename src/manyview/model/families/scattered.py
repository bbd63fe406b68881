"""Error bars, and beside them an intrinsic scatter that is alike for all rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from manyview.core.views import Floats, View
from manyview.model.families.family import Family
from manyview.model.families.normal import Known

_SOUGHT_WITHIN = 1e-6, 2.0  # times the largest miss


@dataclass(frozen=True)
class Scattered(Known):
    """The variance of a row is bar² + scatter². Rows with errors only in x have no bar."""

    NAME = "scatter"
    RESIDUAL = "scaled residual"
    N_LEARNED = 1

    scatter: float = 0.0

    def spread(self, curve: Floats) -> Any:
        return 1.0

    def of_bar(self, bar: Any) -> Any:
        return np.hypot(bar, self.scatter)

    def row_spread(self, view: View, curve: Floats) -> Any:
        return self.of_bar(np.zeros(len(view)) if view.sigma is None else view.sigma)

    def usual_spread(self, view: View) -> float:
        return float(np.sqrt(np.mean(self.row_spread(view, view.y) ** 2)))

    def likeliest(self, rows: View, curve: Floats) -> "Scattered":
        from scipy.optimize import minimize_scalar  # here, since it is slow to load

        unit = float(np.abs(rows.y - curve).max()) or rows.scale * np.finfo(float).eps

        def surprise(log_share: float) -> float:
            return -Scattered(unit * math.exp(log_share)).log_likelihood_of(rows, curve)

        best = minimize_scalar(surprise, bounds=np.log(_SOUGHT_WITHIN), options={"xatol": 1e-8})
        return Scattered(unit * math.exp(best.x))

    def common_dispersion(self, n_fitted: Floats, views: Sequence[View]) -> None:
        """The likeliest scatter is too small, so Pearson's χ² must correct it."""
        return None

    def log_sizes(self, scale: float) -> list[float]:
        return [math.log(self.scatter)]

    def with_log_sizes(self, sizes: Floats) -> tuple[Family, float]:
        return replace(self, scatter=math.exp(sizes[0])), 1.0

    def shares(self, rows: View, curve: Floats) -> list[Any]:
        return [(self.scatter / self.row_spread(rows, curve)) ** 2]

    def described(self, scale: float) -> str:
        return f"is that of the error bars, and a further scatter of {self.scatter:.3g}"
