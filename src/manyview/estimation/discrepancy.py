"""The posterior of a law's discrepancy, in the law's linear approximation about its fit.

The discrepancy's coefficients are random effects of each view. Their size isn't chosen: each size
on a grid gets a weight from its restricted likelihood, and the result has the mixture's moments.
"""

from dataclasses import dataclass

import numpy as np

from manyview.core import special
from manyview.core.views import Floats, boxes_of
from manyview.estimation.covariance.mixture import Errors, errors_of
from manyview.estimation.maximum import Fit
from manyview.model.discrepancy import Discrepancy, basis
from manyview.model.families.family import Family
from manyview.model.inference import Scatter
from manyview.model.problem import Design
from manyview.model.scales import Scales
from manyview.stats.block_arrow import BlockArrow, reduced

_SIZES = np.array([1e-3, 0.3, 1, 3, 10, 30])  # times the noise, with equal prior odds
_PRIOR_FREEDOM = 4.0  # with which a view's noise is drawn toward that of all views
_PINNED = 1e4  # the weight of a place where the law is known to be exact, beside a row's


@dataclass(frozen=True)
class Inexact:
    """A law that is taken to miss its rows."""

    views: list[Scatter]
    noise_share: float  # the root mean square of the noise, over that of the law's residuals


@np.errstate(all="ignore")
def with_discrepancy(
    fit: Fit, scales: Scales, design: Design | None = None, exact_at: Floats | None = None
) -> Inexact | None:
    """None if no rows are to spare, or if the law is exact.

    `design` has the unknowns that were fitted. `exact_at` has inputs at which nothing is missed.
    """
    if not (errors := errors_of(fit, design)):
        return None
    rows, design, family = errors.rows, errors.design, fit.problem.family.base
    spare = len(errors.curve) - len(design.own) * len(rows.lengths) - len(design.moved)
    if spare < 1:
        return None

    by_view = _noise_by_view(errors)
    deviations, columns = errors.deviations * by_view, errors.columns / by_view
    spreads = family.spread_at(rows.whole.X, errors.curve) if rows.whole.sigma is None else 1.0
    power = 0.0 if rows.whole.sigma is None else _power_of_bars(errors)
    shape = spreads * np.abs(errors.curve) ** power + np.zeros(len(deviations))
    units = _typical(deviations / shape, errors)

    boxes = boxes_of(fit.problem.views)
    shares = [scales.shares(X, box) for X, box in zip(rows.split(rows.whole.X), boxes, strict=True)]
    terms = basis(np.concatenate(shares)) * rows.by_row(units) * shape / deviations
    columns = np.vstack([columns[:-1], terms * errors.columns.any(axis=0), columns[-1]])
    pins = [basis(scales.shares(exact_at, box)) for box in boxes] if exact_at is not None else []
    arrow = _arrow(reduced(columns, rows), len(terms), design, np.array(pins))

    variances = arrow.squares.sum(axis=1) / spare
    of_prior = len(terms) * len(boxes) * np.log(_SIZES)
    scores = -(spare * np.log(variances) + arrow.log_determinant) / 2 - of_prior
    if not np.isfinite(scores).all():
        return None
    weights = special.softmax(scores)
    shifts, roots = _moments(arrow, weights, variances)
    noise = float(np.sqrt(weights @ variances))
    size = float(np.sqrt(weights @ (variances * _SIZES**2))) / noise
    if not (np.isfinite(shifts).all() and np.isfinite(roots).all() and np.isfinite(units).all()):
        return None

    n_values, views = len(errors.columns) - 1, []
    levels, excesses = _of_new_rows(errors, deviations * noise, family)
    for place, rise in enumerate(_rises(errors, deviations * noise)):
        shift, root = shifts[place], roots[place]
        shift[n_values:] /= noise
        root[:, n_values:] /= noise
        found = Discrepancy(shift.tolist(), root.tolist(), size, rise, units[place] * noise, power)
        of_law = np.asarray(np.linalg.qr(root[:, :n_values], mode="r")).tolist()
        box = boxes[place].tolist()
        views.append(Scatter(levels[place], spare, of_law, box, excesses[place], found))
    left = np.sum((errors.columns[-1] / by_view) ** 2) / spare
    return Inexact(views, noise / float(np.sqrt(left)))


def _noise_by_view(errors: Errors) -> Floats:
    """For each row, its view's noise as a multiple of that of all."""
    rows = errors.rows
    squares = rows.by_view(errors.columns[-1] ** 2)
    freedom = np.maximum(rows.lengths - len(errors.design.own), 0)
    pooled = squares.sum() / max(freedom.sum(), 1)
    return rows.by_row(np.sqrt((squares / pooled + _PRIOR_FREEDOM) / (freedom + _PRIOR_FREEDOM)))


def _power_of_bars(errors: Errors) -> float:
    """From 0, if they are alike within a view, to 1, if they are a share of the curve."""
    rows = errors.rows
    sizes, bars = (
        logs - rows.by_row(rows.by_view(logs) / rows.lengths)
        for logs in np.log([np.abs(errors.curve), errors.deviations])
    )
    return float(np.nan_to_num(sizes @ bars / (sizes @ sizes)).clip(0, 1))


def _typical(by_row: Floats, errors: Errors) -> Floats:
    """Each view's median."""
    return np.array([np.median(own) for own in errors.rows.split(by_row)])


def _arrow(factors: Floats, n_terms: int, design: Design, pins: Floats) -> BlockArrow:
    """With a problem for each size. `pins` are by view, term and place, or empty."""
    n_columns, n_rows, n_views = factors.shape
    places = np.arange(n_columns - 1 - n_terms, n_columns - 1)
    n_pins = pins.shape[-1]
    whole = np.zeros((n_columns, n_rows + n_terms + n_pins, len(_SIZES), n_views))
    whole[:, :n_rows] = factors[:, :, None]
    whole[places, n_rows + np.arange(n_terms)] = 1 / _SIZES[:, None]
    if n_pins:
        whole[places, -n_pins:] = _PINNED * pins.transpose(1, 2, 0)[:, :, None]
    return BlockArrow(whole, design._replace(own=np.append(design.own, places)))


def _moments(arrow: BlockArrow, weights: Floats, variances: Floats) -> tuple[Floats, Floats]:
    """By view: the mixture's mean, and a root of its covariance."""
    design, steps = arrow.design, arrow.solution()[0].T  # by view, size and unknown
    n_own, n_shared = len(design.own), len(design.moved)
    roots = np.zeros((*steps.shape[:2], n_own + n_shared + 1, steps.shape[2]))
    roots[:, :, :n_own, design.own] = arrow.own_root.transpose(3, 2, 0, 1)
    if n_shared:
        shared = np.moveaxis(arrow.shared_root, -1, 0)
        roots[:, :, n_own:-1, design.own] = np.einsum("brk,jkbv->vbrj", shared, arrow.response)
        roots[:, :, n_own:-1] += np.einsum("brk,kcv->vbrc", shared, design.shifts(steps.shape[2]))
    roots *= np.sqrt(variances)[:, None, None]
    means = weights @ steps
    roots[:, :, -1] = steps - means[:, None]
    roots *= np.sqrt(weights)[:, None, None]
    stacked = roots.reshape(len(steps), -1, steps.shape[2])
    return means, np.asarray(np.linalg.qr(np.nan_to_num(stacked), mode="r"))


def _of_new_rows(errors: Errors, deviations: Floats, family: Family) -> tuple[Floats, Floats]:
    """By view, the `noise` and the `excess` of a `Scatter`. Neither understates given noise."""
    rows, whole = errors.rows, errors.rows.whole
    if not family.HAS_SCALE:
        deviations = np.maximum(deviations, errors.deviations)
    if whole.sigma is None:
        spreads = family.spread_at(whole.X, errors.curve)
        return _typical(deviations / spreads, errors), np.ones(len(rows.lengths))
    usual = np.sqrt(rows.by_view(deviations**2) / rows.lengths)
    return usual, _typical(deviations / family.of_bar(whole.sigma), errors)


def _rises(errors: Errors, deviations: Floats) -> list[float]:
    """Of each view's curve from its lowest row to its highest, in standard deviations of a row."""
    rises = []
    for curve, own in zip(*map(errors.rows.split, (errors.curve, deviations)), strict=True):
        order = np.argsort(curve)
        between = np.sqrt(own[order][1:]) * np.sqrt(own[order][:-1])
        rises.append(float(np.sum(np.diff(curve[order]) / between)))
    return rises
