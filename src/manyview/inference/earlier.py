"""What an earlier fit knows that a refit needs: the doubt in its constants, and its noise."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from manyview.core import special
from manyview.core.views import Floats
from manyview.estimation.dispersion import Dispersions
from manyview.model.model import Model
from manyview.model.parameter import Parameter, Scope

# The p at which new rows count as noisier, or quieter. The first mistake is the worse one.
_NOISIER, _QUIETER = 0.1, 0.001


@dataclass(frozen=True)
class Earlier:
    root: Sequence[Sequence[float]]  # R, where RᵀR is the covariance of the constants
    noise: float | None = None  # as in `Scatter`, unless sigma was given
    freedom: float = 1.0
    is_common: bool = False  # whether several views shared that noise

    @classmethod
    def of(cls, model: Model) -> "Earlier | None":
        scatters = [*model.inference.views.values()] if model.inference else []
        if not scatters:
            return None
        whole = np.reshape(scatters[0].root, (len(scatters[0].root), len(model.symbols)))
        root = np.linalg.qr(whole[:, model.n_params :], mode="r")
        root = np.pad(root, ((0, model.n_constants - len(root)), (0, 0))).tolist()
        noise, freedom = np.array([(one.noise, one.freedom) for one in scatters]).T
        if math.isinf(freedom.min()):
            return cls(root)
        is_common = len(noise) > 1 and bool(np.ptp(noise) <= 1e-9 * noise.max())
        return cls(root, float(np.sqrt(np.mean(noise**2))), float(freedom.min()), is_common)

    def declared(self, model: Model) -> dict[str, Parameter]:
        """The model's values. A constant that is in doubt was fitted, although a refit holds it.

        Results of version 0.3.0 list such a one among the fixed values.
        """
        declared = model.declared
        for symbol, doubt in zip(
            model.symbols[model.n_params :], np.transpose(self.root), strict=True
        ):
            if doubt.any() and declared[symbol].scope is Scope.FIXED:
                declared[symbol] = Parameter(declared[symbol].name, Scope.SHARED)
        return declared

    @np.errstate(all="ignore")
    def joined_with(self, own: Dispersions, scales: Floats) -> Dispersions:
        """A view without a row to spare takes the earlier noise. Others pool theirs with it, if
        the earlier views had one noise and these rows don't speak against it.

        `scales` are the standard deviations that a dispersion of 1 stands for.
        """
        if self.noise is None:
            return own
        variance, freedom = (self.noise / scales) ** 2, np.nan_to_num(own.freedom)
        below = special.fdtr(freedom, self.freedom, own.factors / variance)
        is_alike = (freedom == 0) | (self.is_common & (below > _QUIETER) & (below < 1 - _NOISIER))
        squares = self.freedom * variance + np.nan_to_num(freedom * own.factors)
        return Dispersions(
            np.where(is_alike, squares / (self.freedom + freedom), own.factors),
            np.where(is_alike, self.freedom + freedom, own.freedom),
        )
