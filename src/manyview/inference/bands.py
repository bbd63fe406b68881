"""Where a view's curve, or a new measurement, is likely to lie."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr, ndtri

from manyview.core.views import Floats, View
from manyview.errors import UserError, unknown_name
from manyview.expression.system import FAIR
from manyview.inference.draws import Draws
from manyview.inference.forecast import belief_of, laws_of, weighted_median, without_runaways
from manyview.inference.quantiles import quantile
from manyview.model.families import family_named
from manyview.model.families.family import Family
from manyview.model.inference import Scatter, check_level
from manyview.model.law import Law
from manyview.model.model import Model
from manyview.model.parameter import UNBOUNDED, Bounds
from manyview.stats.block_arrow import lengths_of

KINDS = ("confidence", "prediction")
_HALVINGS = 22
_ROWS = 500  # at a time, so that the drawn curves fit a processor's cache
_RESOLVED = 100.0  # times a rough solution's precision. A narrower band is as good as linear.


def or_else(sigma: Floats | None, usual: Floats | float) -> Floats | float:
    """A row without a sigma, as that of a dose is, has the usual noise."""
    return usual if sigma is None else np.where(np.isnan(sigma), usual, sigma)


def band(
    model: Model, X: Floats, view: str, kind: str, level: float, sigma: Floats | None = None
) -> tuple[Floats, Floats]:
    """Its lower and upper edge, over the law and its alternatives. `sigma` is that of new rows."""
    odds, laws = zip(*laws_of(model, view), strict=True)
    tables = np.array([_of_one_law(law, X, view, kind, level, sigma) for law in laws])
    if len(laws) == 1:
        return tables[0, 1], tables[0, 2]
    if model.has_forecast:
        tables = without_runaways(tables, odds)
    low, high = over_all(tables.mT, odds, level, has_forecast=model.has_forecast)
    lowest, highest = np.fmin.reduce(tables[:, 1]), np.fmax.reduce(tables[:, 2])
    return np.clip(low, lowest, highest), np.clip(high, lowest, highest)  # against rounding


@np.errstate(all="ignore")
def over_all(
    tables: Floats, odds: Sequence[float] | Floats, level: float, has_forecast: bool = False
) -> tuple[Floats, Floats]:
    """The quantiles of a mixture of laws. `tables` has each one's curve and edges, by law and row.

    Each law's doubt is taken as normal on either side. The first law's curve stays within, or with
    a forecast the median of all.
    """
    curves, low, high = np.moveaxis(tables, -1, 0)
    weights = np.where(np.isfinite(tables).all(axis=-1), np.array(odds)[:, None], 0)
    weights /= weights.sum(axis=0)
    defined, ends = np.where(weights > 0, curves, np.nan), []
    median = weighted_median(defined, odds) if has_forecast else defined[0]
    for sign, near, far in ((-1, low, high), (1, high, low)):
        centres, edges = (
            np.where(weights > 0, sign * (own - median), np.nan) for own in (curves, near)
        )
        outward, inward = (
            np.abs(own - curves) / ndtri((1 + level) / 2) + 1e-300 for own in (near, far)
        )
        # The quantile lies among the laws' own. Each halving goes by asinh, since some are far out.
        unit = np.fmin.reduce(outward) + 1e-12 * np.abs(median) + 1e-300
        first, last = (np.arcsinh(pick.reduce(edges) / unit) for pick in (np.fmin, np.fmax))
        for _ in range(_HALVINGS):
            middle = (first + last) / 2
            gaps = unit * np.sinh(middle) - centres
            beyond = np.nansum(weights * ndtr(-gaps / np.where(gaps > 0, outward, inward)), axis=0)
            first, last = np.where(beyond > (1 - level) / 2, (middle, last), (first, middle))
        end = median + sign * unit * np.sinh(np.maximum(last, 0))
        ends.append(np.where(np.isfinite(end), end, near[0]))
    return ends[0], ends[1]


def _of_one_law(
    model: Model, X: Floats, view: str, kind: str, level: float, sigma: Floats | None
) -> tuple[Floats, Floats, Floats]:
    """Its curve, and the edges of its band."""
    if not (belief := belief_of(model, X, view)):
        return model.curve(X, view), *_of_exact_law(model, X, view, kind, level, sigma)
    known = model.inference
    assert known
    scatter, family = known.views[view], family_named(known.errors, known.learned)
    reach, (centre, deviation) = quantile(level, scatter.freedom), belief
    with np.errstate(all="ignore"):
        if kind == "prediction":
            noise = _noise_of_new_rows(scatter, family, X, centre, sigma)
            return centre, *family.new_row(centre, np.hypot(deviation, noise), reach)
        ends = np.array(family.interval(centre, reach * deviation))
        # A curve that keeps its sign falls toward 0 by factors, as a decay does.
        nearest = centre * np.exp(-reach * deviation / np.abs(centre))
        ends = np.where((ends * centre < 0) & _keeps_its_sign(model, view), nearest, ends)
        low, high = np.clip(_within(family.MEANS, centre, ends), *known.limits)
        return centre, low, high


def _keeps_its_sign(model: Model, view: str) -> bool:
    assert model.inference
    curve = model.curve(np.array(model.inference.anchors), view)
    return not np.nanmin(curve, initial=0) < 0 < np.nanmax(curve, initial=0)


def _noise_of_new_rows(
    scatter: Scatter, family: Family, X: Floats, curve: Floats, sigma: Floats | None
) -> Floats | float:
    bars = None if sigma is None else scatter.excess * family.of_bar(sigma)
    return or_else(bars, scatter.noise * family.spread_at(X, curve))


def _of_exact_law(
    model: Model, X: Floats, view: str, kind: str, level: float, sigma: Floats | None
) -> tuple[Floats, Floats]:
    """A new row's noise is added in squares to each side of the confidence band."""
    check_level(level)
    if kind not in KINDS:
        raise unknown_name("interval", kind, KINDS)
    if not (known := model.inference):
        raise UserError("This model was saved without its uncertainties. Fit it again to get them.")
    if view not in known.views or not len(X):
        return np.full(len(X), np.nan), np.full(len(X), np.nan)
    scatter, family = known.views[view], family_named(known.errors, known.learned)
    reach, values = float(quantile(level, scatter.freedom)), model.values_by_symbol(view)
    best = np.array([values[symbol] for symbol in model.symbols])
    root = np.reshape(scatter.root, (len(scatter.root), len(best)))

    with np.errstate(all="ignore"):
        curve, jacobian = model.law.linearised(X, best)
        curve = curve + np.zeros(len(X))
        sides = np.tile(reach * lengths_of(root @ jacobian, axis=0), (2, 1))
        if known.anchors and (known.bounds or not model.law.linear.all()):
            draws = draws_of(model, view, X, best, root, reach)
            low, high = _within(
                family.MEANS, curve, _spanned(model.law, draws, X, curve, jacobian, sides)
            )
            sides = np.array([curve - low, high - curve])
            if family.IN_LOGS:
                sides = np.abs(curve * np.log([low, high] / curve))
        else:  # the law can go anywhere, so a transformation keeps it in the family's range
            low, high = family.interval(curve, sides[0])
        if kind == "confidence":
            return np.clip(low, *known.limits), np.clip(high, *known.limits)

        noise = _noise_of_new_rows(scatter, family, X, curve, sigma)
        for symbol, (_, widened) in known.between.items():
            noise = np.hypot(noise, widened * jacobian[model.symbols.index(symbol)])
        below, above = np.hypot(sides / reach, noise)
        reaches = np.array(reach)
        return family.new_row(curve, below, reaches)[0], family.new_row(curve, above, reaches)[1]


def _within(means: Bounds, curve: Floats, ends: Floats) -> Floats:
    """Within the range that a family's curve can have, unless the law itself leaves that."""
    return np.clip(ends, np.minimum(curve, means[0]), np.maximum(curve, means[1]))


def _spanned(
    law: Law, draws: Draws, X: Floats, curve: Floats, jacobian: Floats, sides: Floats
) -> Floats:
    """The lowest and the highest of the drawn curves.

    A draw reaches a little too far in most directions. By how much is known for the law's linear
    approximation, whose band has these `sides`, and the ends are taken back by that share.
    """
    ends, rough = curve + sides * [[-1], [1]], law.roughly(FAIR)
    for first in range(0, len(X) if len(draws.values) else 0, _ROWS):
        rows = slice(first, first + _ROWS)
        lines = rough.values(X[rows], np.vstack([draws.best, draws.values]))
        best, extremes = lines[0], np.array([np.fmin.reduce(lines), np.fmax.reduce(lines)])
        linear = np.max(draws.steps @ jacobian[:, rows], axis=0)
        share = np.minimum(np.nan_to_num(sides[:, rows] / linear, nan=1), 1)
        drawn = np.clip(curve[rows] + share * (extremes - best), *extremes)
        drawn = np.minimum(drawn[0], curve[rows]), np.maximum(drawn[1], curve[rows])
        is_blurred = linear < _RESOLVED * rough.precision * np.abs(curve[rows])
        ends[:, rows] = np.where(
            is_blurred & (rough.precision > law.precision), ends[:, rows], drawn
        )
    return ends


def draws_of(model: Model, view: str, X: Floats, best: Floats, root: Floats, reach: float) -> Draws:
    """They are kept with the model, since an inverse asks for its band many times."""
    known, place = model.inference, model.names.schedule_place
    assert known
    anchors, key = np.array(known.anchors), (view, reach)
    if place is not None:  # the schedules that were fitted may since have been replaced
        anchors[:, place] = np.ceil(X[0, place])
    elif key in model.draws:
        return model.draws[key]
    family = family_named(known.errors, known.learned)
    curve = model.curve(anchors, view)
    noise = known.views[view].noise * family.spread_at(anchors, curve) + np.zeros(len(curve))
    bounds = np.reshape([known.bounds.get(symbol, UNBOUNDED) for symbol in model.symbols], (-1, 2))
    is_fixed = ~root.any(axis=0)
    bounds[is_fixed] = best[is_fixed, None]
    rows = View("", anchors, curve, noise)
    model.draws[key] = Draws.of(model.law.roughly(FAIR), best, root, bounds.T, rows, reach)
    return model.draws[key]
