"""How a law behaves beyond its rows.

Real laws seldom become undefined just past the data, or suddenly change far faster than they did
within them. A formula that merely bends to meet the last rows often does.
"""

from collections.abc import Sequence

import numpy as np

from manyview.core.views import Array, Floats, View
from manyview.model.scales import Scales

REACH = 0.5  # of a view's range
_STEPS = 20  # across that range
_SUDDEN = 3.0  # times the largest step within the range
_MOST_INPUTS = 4


def paths(view: View, scales: Scales, first: float, last: float) -> Floats:
    """By input, step and input: from one share of that input's range to another.

    The other inputs stay as they are in the row where that one is highest.
    """
    varying = np.flatnonzero(view.box[1] > view.box[0])[:_MOST_INPUTS]
    steps = np.linspace(first, last, round((last - first) * _STEPS) + 1)
    shares = scales.shares(view.X[view.X.argmax(axis=0)[varying]], view.box)
    shares = shares[:, None].repeat(len(steps), axis=1)
    shares[range(len(varying)), :, varying] = steps
    return scales.at_shares(shares, view.box)


class FarSide:
    """Paths through some views, and on past the high end of each input."""

    def __init__(self, views: Sequence[View], scales: Scales) -> None:
        by_view = [paths(view, scales, 0, 1 + REACH) for view in views]
        self.X = np.concatenate(by_view)
        self.owners = np.repeat(range(len(views)), [*map(len, by_view)])

    @np.errstate(all="ignore")
    def wildness(self, curves: Floats) -> float:
        """The share of the paths on which these curves run wild."""
        if not len(self.X):
            return 0.0
        is_undefined = ~np.isfinite(curves[:, _STEPS:]).all(axis=1)
        # Exponential growth is steady in the logarithm, which a change of sign leaves undefined.
        in_logs = np.log(curves / curves[:, _STEPS, None])
        is_steady = _is_steady(curves) | _is_steady(in_logs)
        return float(np.mean(is_undefined | ~is_steady))


def _is_steady(curves: Floats) -> Array:
    steps = np.abs(np.diff(curves, axis=1))
    within = np.fmax.reduce(steps[:, :_STEPS], axis=1)
    return np.asarray(steps[:, _STEPS:].max(axis=1) <= _SUDDEN * within)
