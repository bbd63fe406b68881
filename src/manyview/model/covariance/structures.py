"""Covariance structures: each is independent noise, and one Markov process along an input.

All variances are in units of the fitted family's, and are scaled to a mean of 1 over the rows.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from manyview.core.views import Floats
from manyview.model.covariance.series import Axis, Series
from manyview.model.covariance.whitening import Markov

AUTO, NONE = "auto", "none"
SERIAL, CUMULATIVE, REPLICATES = "serial", "cumulative", "replicates"
DEPENDENCES = (AUTO, NONE, SERIAL, CUMULATIVE, REPLICATES)
DRIFT, POWER, SCATTER = "drift", "power", "scatter"

# Of its mean over a series. A curve, its slope or an increment counts as no smaller, since a fit
# doesn't know so well where it is 0.
_FLOOR = 0.05


class Structure(NamedTuple):
    kind: str = NONE
    ratio: float = 0.0  # of the variance of the further part to that of the independent noise
    shape: float = 0.0  # a length in steps, or a power
    axis: Axis = Axis()

    @property
    def n_learned(self) -> int:
        return 1 + (self.kind in (SERIAL, CUMULATIVE))

    @property
    def dependence(self) -> str:
        """As --dependence names it."""
        return {DRIFT: SERIAL, POWER: NONE, SCATTER: NONE}.get(self.kind, self.kind)


@dataclass(frozen=True)
class Setting:
    """What a structure needs to know of the rows, in the order of their `series`."""

    series: Series
    curve: Floats
    deviations: Floats  # of each y, as the fitted family has it

    def floored(self, by_row: Floats) -> Floats:
        """Sizes with a mean of about 1 in each series."""
        sizes, series = np.abs(by_row), self.series
        means = series.totals(sizes) / series.totals(np.ones(len(sizes)))
        return np.hypot(sizes / np.where(means > 0, means, 1), _FLOOR)

    def in_family_units(self, variances: Floats) -> Floats:
        """From variances of y that are known but for a factor. Their mean becomes 1."""
        variances = variances * (self.deviations.min() / self.deviations) ** 2
        return np.asarray(variances / variances.mean(axis=-1, keepdims=True))


class _Parts(NamedTuple):
    """As `Markov` has them, and the variance of its process. By structure and row."""

    carry: Floats | float = 0.0
    innovation: Floats | float = 0.0
    variance: Floats | float = 0.0
    noise: Floats | float = 1.0


def _as_fitted(setting: Setting, ratio: Floats, shape: Floats) -> _Parts:
    return _Parts()


def _power(setting: Setting, ratio: Floats, power: Floats) -> _Parts:
    """Independent errors, whose standard deviation is a power of the curve."""
    sizes = np.abs(setting.curve)
    sizes = np.hypot(sizes / (sizes.mean() or 1), _FLOOR)
    return _Parts(noise=setting.in_family_units(sizes ** (2 * power)))


def _scatter(setting: Setting, ratio: Floats, shape: Floats) -> _Parts:
    """Independent errors: the error bar's, and one that is alike for all rows."""
    squares = (setting.deviations / setting.deviations.max()) ** 2
    return _Parts(noise=1 + ratio * squares.mean() / squares)


def _replicates(setting: Setting, ratio: Floats, shape: Floats) -> _Parts:
    """Rows with the same inputs share an error, as wells that were filled from one dilution do."""
    is_repeat = setting.series.is_repeat
    return _Parts(is_repeat * 1.0, ratio * ~is_repeat, ratio)


def _serial(setting: Setting, ratio: Floats, length: Floats) -> _Parts:
    """The correlation falls as exp(-distance / length): AR(1) in continuous time."""
    carry = np.exp(-setting.series.gaps / length) * ~setting.series.is_first
    return _Parts(carry, ratio * (1 - carry**2), ratio)


def _cumulative(setting: Setting, ratio: Floats, power: Floats) -> _Parts:
    """y is a running sum. The variance of each increment is a power of its size."""
    series, curve = setting.series, setting.curve
    increments = series.changes(curve)
    is_rising = series.totals(increments) * curve > 0
    first = np.where(is_rising, curve, series.totals(increments) / series.totals(series.is_new))
    sizes = setting.floored(np.where(series.is_first, first, increments))
    return _random_walk(setting, ratio, sizes**power * series.is_new, np.ones(len(curve)))


def _drift(setting: Setting, ratio: Floats, shape: Floats) -> _Parts:
    """The rate fluctuates. The curve then runs early or late, by a random walk in time."""
    series = setting.series
    changes = np.divide(
        series.changes(setting.curve),
        series.gaps,
        out=np.zeros(len(series.gaps)),
        where=series.gaps > 0,
    )
    places = np.cumsum(series.is_new) - 1
    before = changes[series.is_new]  # a place's slope lies between this and the next one's
    slopes = (before + np.append(before[1:], 0))[places]
    return _random_walk(setting, ratio, series.gaps + series.is_first, setting.floored(slopes))


def _random_walk(setting: Setting, ratio: Floats, steps: Floats, gains: Floats) -> _Parts:
    """The error of y is a gain times a walk, whose steps have these variances."""
    series = setting.series
    gains = gains * series.totals(setting.deviations) / setting.deviations
    carry = gains / np.roll(gains, 1) * ~series.is_first
    innovation = steps * gains**2
    size = ratio * series.totals(series.is_new) / series.totals(innovation)
    return _Parts(carry, size * innovation, size * series.running_sums(steps) * gains**2)


_KINDS: dict[str, Callable[[Setting, Floats, Floats], _Parts]] = {
    NONE: _as_fitted,
    POWER: _power,
    SCATTER: _scatter,
    REPLICATES: _replicates,
    SERIAL: _serial,
    CUMULATIVE: _cumulative,
    DRIFT: _drift,
}


def markov_of(structures: Sequence[Structure], setting: Setting) -> Markov:
    """By structure and row. All are along the setting's axis."""
    parts = np.empty((len(_Parts._fields), len(structures), len(setting.curve)))
    kinds = np.array([structure.kind for structure in structures])
    ratios, shapes = np.array([(own.ratio, own.shape) for own in structures]).T[..., None]
    for kind in dict.fromkeys(kinds.tolist()):
        mine = np.flatnonzero(kinds == kind)
        for whole, part in zip(
            parts, _KINDS[kind](setting, ratios[mine], shapes[mine]), strict=True
        ):
            whole[mine] = part
    carry, innovation, variance, noise = parts
    mean = np.mean(variance + noise, axis=1, keepdims=True)
    return Markov(carry, innovation / mean, noise / mean)
