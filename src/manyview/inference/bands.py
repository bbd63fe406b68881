"""Where a view's curve, or a new measurement, is likely to lie."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri, stdtrit

from manyview.core.views import Floats, View
from manyview.errors import UserError, unknown_name
from manyview.model.families import family_named
from manyview.model.inference import check_level
from manyview.model.law import linearise
from manyview.model.model import Model

KINDS = ("confidence", "prediction")
_HALVINGS = 22


def quantile(level: float, freedom: ArrayLike) -> Floats:
    """How many standard errors an interval reaches to either side."""
    tail = (1 + level) / 2
    return np.asarray(np.where(np.isinf(freedom), ndtri(tail), stdtrit(freedom, tail)))


def or_else(sigma: Floats | None, usual: Floats | float) -> Floats | float:
    """A row without a sigma, as that of a dose is, has the usual noise."""
    return usual if sigma is None else np.where(np.isnan(sigma), usual, sigma)


def band(
    model: Model, X: Floats, view: str, kind: str, level: float, sigma: Floats | None = None
) -> tuple[Floats, Floats]:
    """Its lower and upper edge, over the law and its alternatives. `sigma` is that of new rows."""
    laws = [(1.0, model), *(one for one in model.alternatives if view in one[1].parameters)]
    edges = [_band_of_one(one, X, view, kind, level, sigma) for _, one in laws]
    if len(laws) == 1:
        return edges[0]
    tables = [
        np.column_stack([one.curve(X, view), *ends])
        for (_, one), ends in zip(laws, edges, strict=True)
    ]
    return over_all(np.array(tables), [odds for odds, _ in laws], level)


@np.errstate(all="ignore")
def over_all(tables: Floats, odds: Sequence[float], level: float) -> tuple[Floats, Floats]:
    """The quantiles of a mixture of laws. `tables` has each one's curve and edges, by law and row.

    Each law's doubt is taken as normal on either side. The first law's own curve stays within.
    """
    curves, low, high = np.moveaxis(tables, -1, 0)
    weights = np.where(np.isfinite(tables).all(axis=-1), np.array(odds)[:, None], 0)
    weights /= weights.sum(axis=0)
    ends = []
    for sign, near, far in ((-1, low, high), (1, high, low)):
        centres, edges = (np.where(weights > 0, sign * one, np.nan) for one in (curves, near))
        outward, inward = (
            np.abs(one - curves) / ndtri((1 + level) / 2) + 1e-300 for one in (near, far)
        )
        # The quantile lies among the laws' own. Each halving goes by asinh, since some are far out.
        unit = np.fmin.reduce(outward) + 1e-12 * np.abs(curves[0]) + 1e-300
        first, last = (
            np.arcsinh((pick.reduce(edges) - centres[0]) / unit) for pick in (np.fmin, np.fmax)
        )
        for _ in range(_HALVINGS):
            middle = (first + last) / 2
            gaps = centres[0] + unit * np.sinh(middle) - centres
            beyond = np.nansum(weights * ndtr(-gaps / np.where(gaps > 0, outward, inward)), axis=0)
            first, last = np.where(beyond > (1 - level) / 2, (middle, last), (first, middle))
        end = curves[0] + sign * unit * np.sinh(np.maximum(last, 0))
        ends.append(np.where(weights[0] > 0, end, near[0]))
    return ends[0], ends[1]


def _band_of_one(
    model: Model, X: Floats, view: str, kind: str, level: float, sigma: Floats | None
) -> tuple[Floats, Floats]:
    """By the delta method."""
    check_level(level)
    if kind not in KINDS:
        raise unknown_name("interval", kind, KINDS)
    if not model.inference:
        raise UserError("This model was saved without its uncertainties. Fit it again to get them.")
    if view not in model.inference.views:
        return np.full(len(X), np.nan), np.full(len(X), np.nan)
    scatter, family = (
        model.inference.views[view],
        family_named(model.inference.errors, model.inference.learned),
    )
    curve, ones = model.curve(X, view), np.ones(len(X))
    slopes = linearise(model, [View(view, X, ones, ones)]).jacobian
    root = np.reshape(scatter.root, (len(scatter.root), slopes.shape[1]))
    with np.errstate(all="ignore"):
        spread = np.linalg.norm(slopes @ root.T, axis=1)
        if kind == "prediction":
            noise = scatter.noise * family.spread_at(X, curve)
            spread = np.hypot(spread, or_else(sigma, noise))
            return family.new_row(curve, spread, quantile(level, scatter.freedom))
        return family.interval(curve, quantile(level, scatter.freedom) * spread)
