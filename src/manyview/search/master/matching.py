"""A start for the shifts, as one would find it by eye: slide each view onto its best neighbour."""

from collections.abc import Sequence

import numpy as np

from manyview.core.views import Floats

_OFFSETS, _POINTS = 61, 20
_LEAST_OVERLAP = 0.25  # of the shorter view. Over less, nearly any two views can be made to match.

Curve = tuple[Floats, Floats]  # a view's places along the master curve, and its heights


def matched(curves: Sequence[Curve], is_level_free: bool) -> Floats:
    """By how much to move each view. They join the first one by one, the closest match first."""
    curves = [(np.sort(places), heights[np.argsort(places)]) for places, heights in curves]
    moves, offers = {0: 0.0}, dict[int, tuple[float, float]]()
    while len(moves) < len(curves):
        last = [*moves][-1]
        for view in (view for view in range(len(curves)) if view not in moves):
            miss, offset = _best_offset(curves[last], curves[view], is_level_free)
            offers[view] = min(offers.get(view, (np.inf, 0.0)), (miss, moves[last] + offset))
        joining = min(offers, key=offers.__getitem__)
        moves[joining] = offers.pop(joining)[1]
    return np.array([moves[view] for view in range(len(curves))])


def _best_offset(fixed: Curve, moved: Curve, is_level_free: bool) -> tuple[float, float]:
    """The least mean squared gap between the two where they overlap, and the offset that has it."""
    (x, y), (u, v) = fixed, moved
    least = _LEAST_OVERLAP * min(np.ptp(x), np.ptp(u))
    offsets = np.linspace(x[0] - u[-1] + least, x[-1] - u[0] - least, _OFFSETS)
    along = np.linspace(
        np.maximum(x[0], u[0] + offsets), np.minimum(x[-1], u[-1] + offsets), _POINTS
    )
    gaps = np.interp(along, x, y) - np.interp(along - offsets, u, v)
    misses = gaps.var(axis=0) if is_level_free else np.mean(gaps**2, axis=0)
    return float(misses.min()), float(offsets[misses.argmin()])
