"""By how much a fit's errors grow, once they are averaged over the covariance structures.

Under each component, the true values lie about that component's own estimate, by its own
covariance. That is set against the fit's, in coordinates in which the fit's own covariance is the
identity. Along each principal axis, the new error is that whose 95% interval holds 95% of the
mixture.
"""

from dataclasses import dataclass

import numpy as np

from manyview.core import special
from manyview.core.views import Array, Floats
from manyview.estimation.covariance.mixture import Mixture, identified
from manyview.inference.quantiles import quantile
from manyview.model.problem import Design
from manyview.stats.block_arrow import BlockArrow

_LEVEL = 0.95
_HALVINGS = 7  # of the logarithm's bracket. An interpolation then gives four digits.


@dataclass(frozen=True)
class Inflation:
    """Linear maps on the errors of the unknowns. A root R of a covariance becomes R · map."""

    own: Floats  # by view, unknown and unknown
    shared: Floats  # by coefficient and coefficient
    noise: Floats  # by view: the factor on the standard deviation of a row
    usual: float  # the geometric mean of the factors on the errors

    @classmethod
    def of(cls, mixture: Mixture, prior: Floats | None = None) -> "Inflation":
        """`prior` has a population's further rows, as a `Linearisation` has them."""
        relative = mixture.variances / mixture.variances[0]
        factors = mixture.standardised(mixture.factors)
        if prior is not None:  # those rows are in units of the fit's own noise
            rows = prior[:, :, None].repeat(len(relative), axis=2)
            factors = np.concatenate([mixture.factors / np.sqrt(relative), rows], axis=1)
        design, movable, is_kept = identified(factors, mixture.errors.design)
        arrow = BlockArrow(factors, design, None, movable)
        reach = quantile(_LEVEL, mixture.freedom)
        reach, weights = reach / quantile(_LEVEL, np.inf), mixture.weights

        # Arrays for `_maps` are by unit, component, and then as the matrices are.
        own, own_factors = _maps(
            np.moveaxis(arrow.own_information_root[:, :, 0], -1, 0),
            arrow.own_root.transpose(3, 2, 0, 1),
            _own_shifts(arrow, design).transpose(2, 1, 0),
            reach.T,
            weights,
        )
        part, shared_factors = _maps(
            arrow.shared_information_root[None, :, :, 0],
            np.moveaxis(arrow.shared_root, -1, 0)[None],
            arrow.coefficient_step.T[None],
            reach.mean(axis=1)[None],
            weights,
        )
        shared = np.eye(len(is_kept))
        shared[np.ix_(is_kept, is_kept)] = part[0]
        every = np.log(np.append(own_factors, shared_factors))
        usual = float(np.exp(every.mean())) if len(every) else 1.0
        return cls(own, shared, np.exp(weights @ np.log(relative) / 2), usual)


def _own_shifts(arrow: BlockArrow, design: Design) -> Floats:
    """Of each component's estimate, beyond what follows from its shift of the coefficients."""
    following = np.einsum("jkv,kb->jbv", arrow.response[:, :, 0], arrow.coefficient_step)
    return np.asarray(arrow.solution()[0][design.own] - following)


def _maps(
    to_units: Floats, roots: Floats, shifts: Floats, reach: Floats, weights: Floats
) -> tuple[Floats, Floats]:
    """For each unit, the map and its factors along the principal axes.

    `to_units` takes the unknowns to the coordinates of the fit's own errors. `reach` is by how much
    Student's t widens each component.
    """
    size = to_units.shape[-1]
    if not size:
        return np.zeros(to_units.shape), np.zeros(0)
    is_firm: Array = to_units.any(axis=-1)
    spreads = roots @ to_units[:, None].mT * reach[..., None, None]
    spreads += np.eye(size) * ~is_firm[:, None, None] * reach[:, :1, None, None]
    centres = (shifts - shifts[:, :1]) @ to_units.mT
    moments = np.einsum("g,ugri,ugrj->uij", weights, spreads, spreads)
    moments += np.einsum("g,ugi,ugj->uij", weights, centres, centres)
    axes = np.linalg.eigh(np.nan_to_num(moments))[1]

    deviations = np.linalg.norm(spreads @ axes[:, None], axis=2)
    factors = _half_widths(np.abs(centres @ axes), deviations, weights) / reach[:, :1]
    factors = np.where(np.isfinite(factors) & (factors > 0), factors, 1)
    change = (axes * (factors - 1)[:, None]) @ axes.mT
    return np.eye(size) + to_units.mT @ change @ roots[:, 0], factors[is_firm]


def _half_widths(centres: Floats, deviations: Floats, weights: Floats) -> Floats:
    """Of the interval about 0 that holds 95% of a mixture of normals, over that of a standard one.

    The components are along the second axis.
    """
    standard = quantile(_LEVEL, np.inf)

    def excess(log_width: Floats) -> Floats:
        """Of the share that lies within, on a scale on which it is nearly linear."""
        width = np.exp(log_width)[:, None]
        outside = special.ndtr((centres - width) / deviations)
        outside += special.ndtr((-centres - width) / deviations)
        return np.asarray(-special.ndtri(weights @ outside / 2) - standard)

    low = np.log(standard * deviations.min(axis=1)) - 1e-9
    high = np.log(np.max(centres + standard * deviations, axis=1)) + 1e-9
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        is_enough = excess(middle) > 0
        low, high = np.where(is_enough, low, middle), np.where(is_enough, middle, high)
    below, above = excess(low), excess(high)
    share = np.nan_to_num(below / (below - above), nan=0.5).clip(0, 1)
    return np.asarray(np.exp(low + share * (high - low)) / standard)
