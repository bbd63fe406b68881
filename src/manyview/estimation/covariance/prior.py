"""The prior over covariance structures, on a grid that can be refined where the posterior lies.

Odds are against independent errors of constant size, or of the size that the user gave. They matter
only for short series, whose rows can't tell the structures apart. So they also go by what the table
shows, such as a y that never falls. All were set by simulation, on the cases that
benchmarks/dependence.py lists as tuned.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from manyview.core.views import Floats
from manyview.model.covariance.doubts import Doubts
from manyview.model.covariance.series import Series
from manyview.model.covariance.structures import (
    AUTO,
    CUMULATIVE,
    DRIFT,
    POWER,
    REPLICATES,
    SCATTER,
    SERIAL,
    Setting,
    Structure,
)

# For each ratio or power, its odds.
_POWERS = {0.5: 0.25, 1.0: 0.75}  # the growth of counts, and that of relative noise
_SCATTERS = {3.0: 0.15, 100.0: 0.35}
_REPLICATES = {0.5: 0.25, 3.5: 0.3, 25.0: 0.15}
_SERIAL = {0.5: 0.03, 7.0: 0.05, 100.0: 0.12}
UNDERSTATED = 1.0  # the odds that error bars or counts understate the noise

# Shares of a kind's odds.
_LENGTHS = 0.32, 0.45, 0.2, 0.03  # from one step to the whole series, by equal factors
_SUMS = {30.0: 0.1, 1000.0: 0.9}  # a running sum has next to no further noise
_INCREMENT_POWERS = {0: 0.3, 1: 0.1, 2: 0.6}  # of variances: constant, of counts, and relative
_DRIFTS = {0.6: 0.02, 4.0: 0.58, 25.0: 0.4}

_IF_NEVER_FALLS, _IF_NEVER_RISES, _IF_IT_TURNS = 1.5, 0.02, 0.002  # the odds of a running sum
_LONG_SERIES = 12  # places. A shorter one more easily keeps its direction by chance.
_IF_ACCELERATING, _IF_STEADY = 2.0, 0.02  # the odds of a rate that fluctuates
_STEADY_BARS = 0.35  # the jitter of their logarithms from row to row, which five replicates give
_FEWEST_PLACES = 4  # along which a process can show


class Cell(NamedTuple):
    """A structure, which stands for those within these factors of its ratio and its length."""

    structure: Structure
    odds: float
    ratio_width: float = 1.0
    length_width: float = 1.0

    def split(self) -> list["Cell"]:
        """In three along each side that has a width."""
        widths = self.ratio_width ** (1 / 3), self.length_width ** (1 / 3)
        moves = [*product(*(sorted({1 / width, 1, width}) for width in widths))]
        ratio, shape = self.structure.ratio, self.structure.shape
        return [
            Cell(
                self.structure._replace(ratio=ratio * ratio_move, shape=shape * length_move),
                self.odds / len(moves),
                *widths,
            )
            for ratio_move, length_move in moves
        ]


def independent_cells(
    doubts: Doubts, setting: Setting, has_bars: bool, follows_curve: bool
) -> Iterator[Cell]:
    """Other sizes of the errors. A family that follows the curve has constant noise as a rival."""
    plain = Structure(axis=setting.series.axis)
    if doubts.is_named:
        return
    if has_bars and doubts.level:
        yield from _over_ratios(plain._replace(kind=SCATTER), _SCATTERS, _distrust_of_bars(setting))
    elif doubts.growth:
        for power, odds in (_POWERS | ({0.0: 1.0} if follows_curve else {})).items():
            yield Cell(plain._replace(kind=POWER, shape=power), odds)


def dependent_cells(
    doubts: Doubts, setting: Setting, every_series: Sequence[Series], y: Floats
) -> Iterator[Cell]:
    """The setting is that of the first series."""

    def is_allowed(kind: str) -> bool:
        return doubts.dependence in (AUTO, kind)

    first = setting.series
    if is_allowed(REPLICATES) and first.is_repeat.any():
        yield from _over_ratios(Structure(REPLICATES, axis=first.axis), _REPLICATES)
    long = [series for series in every_series if series.n_places >= _FEWEST_PLACES]
    if is_allowed(CUMULATIVE) and first in long:
        odds = _odds_of_a_sum(first, y)
        for power, share in _INCREMENT_POWERS.items():
            yield from _over_ratios(
                Structure(CUMULATIVE, 0, power, first.axis), _SUMS, odds * share
            )
    if is_allowed(DRIFT) and first in long and not first.axis.by_rank:
        odds = _IF_ACCELERATING if _accelerates(setting) else _IF_STEADY
        yield from _over_ratios(Structure(DRIFT, axis=first.axis), _DRIFTS, odds)
    for series in long if is_allowed(SERIAL) else ():
        yield from _serial_cells(series, 1 / len(long))


def _serial_cells(series: Series, share: float) -> Iterator[Cell]:
    """A slow process counts in many rows at once, so a long series needs fainter ratios."""
    width = series.n_places ** (1 / (len(_LENGTHS) - 1))
    for step, of_length in enumerate(_LENGTHS):
        length = width**step
        faintest = min(min(_SERIAL), max(_SERIAL) / 10 / length)
        ratios = np.geomspace(faintest, max(_SERIAL), len(_SERIAL)).tolist()
        grid = dict(zip(ratios, _SERIAL.values(), strict=True))
        for cell in _over_ratios(
            Structure(SERIAL, 0, length, series.axis), grid, share * of_length
        ):
            yield cell._replace(length_width=width)


def _over_ratios(
    structure: Structure, grid: Mapping[float, float], factor: float = 1.0
) -> list[Cell]:
    width = (max(grid) / min(grid)) ** (1 / (len(grid) - 1))
    return [
        Cell(structure._replace(ratio=ratio), odds * factor, width) for ratio, odds in grid.items()
    ]


def _odds_of_a_sum(series: Series, y: Floats) -> float:
    """A running sum has one row at each place, and seldom turns back."""
    changes = series.changes(y[series.order])
    if not series.is_new.all() or changes.min() < 0 < changes.max():
        return _IF_IT_TURNS
    odds = _IF_NEVER_FALLS if changes.min() >= 0 else _IF_NEVER_RISES
    return odds * min(series.n_places / _LONG_SERIES, 1) ** 3.5


def _accelerates(setting: Setting) -> bool:
    """Whether each curve goes one way and gathers speed, as growth does.

    An early fluctuation of its rate then grows, where a decay would forget it.
    """
    series = setting.series
    slopes = series.changes(setting.curve) / np.where(series.gaps > 0, series.gaps, np.inf)
    has_slope = series.gaps > 0
    owners = np.cumsum(series.is_first)[has_slope]
    slopes, starts = slopes[has_slope], np.flatnonzero(np.diff(owners, prepend=0))
    lowest, highest = np.minimum.reduceat(slopes, starts), np.maximum.reduceat(slopes, starts)
    goes_one_way = np.sign(lowest) * np.sign(highest) >= 0
    is_faster_later = np.maximum(-lowest, highest) > 2 * np.abs(slopes[starts])
    return bool(np.mean(goes_one_way & is_faster_later) > 0.5)


def _distrust_of_bars(setting: Setting) -> float:
    """Bars that jump from row to row were probably each estimated from a few replicates."""
    jumps = setting.series.changes(np.log(setting.deviations))[~setting.series.is_first]
    jitter = np.sqrt(np.mean(jumps**2) / 2) if len(jumps) else 0.0
    return float(1 + min(jitter / _STEADY_BARS, 2) ** 6)
