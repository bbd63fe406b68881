"""The forecast after a search: the weighted median of its best laws, each with what it misses."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from manyview.core.views import Floats
from manyview.model.discrepancy import basis
from manyview.model.families import family_named
from manyview.model.model import Model
from manyview.model.scales import distance_beyond
from manyview.stats.block_arrow import lengths_of

# Beyond its rows, a real curve may take a turn of which they show nothing. Its slope is taken to be
# uncertain by this share of its mean slope over the rows. With that, the 95% bands hold about 93%
# of the held-out rows of the datasets that benchmarks/beyond.py lists as tuned.
_DEPARTURE = 0.06
# A law has run away where its band reaches this many times as far from the forecast as a typical
# law's does. In trials that happened next to a pole, of the law or of its linear approximation.
_RUNAWAY = 30.0


class Belief(NamedTuple):
    """What one law says of the true curve, by row."""

    centre: Floats
    deviation: Floats


def laws_of(model: Model, view: str) -> list[tuple[float, Model]]:
    """The model and those of its alternatives that know the view, with their odds."""
    others = [(odds, other) for odds, other in model.alternatives if view in other.parameters]
    return [(1.0, model), *others]


@np.errstate(all="ignore")
def forecast(model: Model, X: Floats, view: str) -> Floats:
    """It is the law's own curve, unless the model came from a search for a formula."""
    if not model.has_forecast:
        return model.curve(X, view)
    odds, laws = zip(*laws_of(model, model.view_named(view)), strict=True)
    view = model.view_named(view)
    beliefs = [belief_of(law, X, view) for law in laws]
    centres = [
        belief.centre if belief else law.curve(X, view)
        for law, belief in zip(laws, beliefs, strict=True)
    ]
    return weighted_median(np.array(centres), odds)


@np.errstate(all="ignore")
def without_runaways(tables: Floats, odds: Sequence[float]) -> Floats:
    """`tables` has each law's curve and the ends of its band, and gets NaN where a law runs away.

    The first law has no discrepancy, so its band doesn't count as a typical one.
    """
    reaches = np.abs(tables[:, 1:] - weighted_median(tables[:, 0], odds)).max(axis=1)
    typical = weighted_median(reaches[1:], odds[1:])
    return np.where((reaches > _RUNAWAY * typical)[:, None], np.nan, tables)


def weighted_median(by_law: Floats, odds: Sequence[float] | Floats) -> Floats:
    """At each row, among the laws that are defined there."""
    order = np.argsort(by_law, axis=0)
    ordered = np.take_along_axis(by_law, order, axis=0)
    below = np.cumsum(np.array(odds)[order] * np.isfinite(ordered), axis=0)
    middle = np.argmax(below >= below[-1] / 2, axis=0)
    return np.asarray(np.where(below[-1] > 0, ordered[middle, range(len(middle))], by_law[0]))


@np.errstate(all="ignore")
def belief_of(model: Model, X: Floats, view: str) -> Belief | None:
    """None unless the law has a discrepancy in this view."""
    known = model.inference
    scatter = known.views.get(view) if known else None
    if not known or not known.scales or not scatter or not (missed := scatter.discrepancy):
        return None
    family, values = family_named(known.errors, known.learned), model.values_by_symbol(view)
    curve, jacobian = model.law.linearised(X, np.array([values[name] for name in model.symbols]))
    curve = curve + np.zeros(len(X))
    shares = known.scales.shares(X, np.array(scatter.box))
    terms = basis(shares)
    unit = missed.unit * family.spread_at(X, curve) * np.abs(curve) ** missed.power
    columns = np.vstack([np.broadcast_to(jacobian, (len(jacobian), len(X))), terms * unit])

    # With several inputs, a sum of one curve for each is too rough a picture to correct the law by.
    shift = np.array(missed.shift) @ columns * (X.shape[1] == 1)
    centre = family.interval(curve, shift)[1] if family.IN_LOGS else curve + shift
    unexplained = missed.size * np.sqrt(np.maximum(1 - np.sum(terms**2, axis=0), 0))
    departure = _DEPARTURE * missed.rise * distance_beyond(shares)
    of_rows = lengths_of(np.array(missed.root) @ columns, axis=0)
    deviation = np.hypot(of_rows, unit * np.hypot(unexplained, departure))
    lowest, highest = max(known.limits[0], family.MEANS[0]), min(known.limits[1], family.MEANS[1])
    return Belief(np.clip(centre, lowest, highest), deviation)
