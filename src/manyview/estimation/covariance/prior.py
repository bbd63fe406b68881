"""The prior over covariance structures, on a grid that can be refined where the posterior lies.

The odds were set by simulation on the first design of each case in benchmarks/dependence.py. They
matter only for short series, whose rows can't tell the structures apart.
"""

from collections.abc import Iterator, Sequence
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
    Structure,
)

# Odds, against independent errors of constant size or of the size that the user gave.
ODDS = {POWER: 0.5, SCATTER: 0.3, REPLICATES: 1.0, SERIAL: 0.15, DRIFT: 0.05, CUMULATIVE: 0.01}
IF_NEVER_FALLS, IF_NEVER_RISES = 100.0, 5.0  # factors on the odds of a running sum
UNDERSTATED = 1.0  # the odds that error bars or counts understate the noise

_POWERS = 0.25, 0.5, 0.75, 1.0  # from less than the growth of counts to that of relative noise
_INCREMENT_POWERS = 0, 1, 2  # of variances: for constant noise, counts and relative noise
_N_LENGTHS, _N_RATIOS = 4, 3
_FAINT, _DOMINANT = 0.5, 100.0  # ratios, between which a further part is sought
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


def independent_cells(doubts: Doubts, has_bars: bool, follows_curve: bool) -> Iterator[Cell]:
    """Other sizes of the errors. A family that was learned has constant noise as a rival."""
    if doubts.is_named:
        return
    if has_bars and doubts.level:
        yield from _over_ratios(Structure(SCATTER), ODDS[SCATTER], _FAINT, _DOMINANT)
    elif doubts.growth:
        yield from (
            Cell(Structure(POWER, 0, power), ODDS[POWER] / len(_POWERS)) for power in _POWERS
        )
        if follows_curve:
            yield Cell(Structure(POWER), 1.0)


def dependent_cells(doubts: Doubts, every_series: Sequence[Series], y: Floats) -> Iterator[Cell]:
    def is_allowed(kind: str) -> bool:
        return doubts.dependence in (AUTO, kind)

    first = every_series[0]
    if is_allowed(REPLICATES) and first.is_repeat.any():
        structure = Structure(REPLICATES, axis=first.axis)
        yield from _over_ratios(structure, ODDS[REPLICATES], _FAINT, _DOMINANT / 4)
    long = [series for series in every_series if series.n_places >= _FEWEST_PLACES]
    for series in long if is_allowed(SERIAL) else ():
        yield from _serial_cells(series, ODDS[SERIAL] / len(long))
    if first not in long:
        return
    if is_allowed(CUMULATIVE):
        odds = ODDS[CUMULATIVE] * _monotony(first, y) / len(_INCREMENT_POWERS)
        for power in _INCREMENT_POWERS:
            structure = Structure(CUMULATIVE, 0, power, first.axis)
            yield from _over_ratios(structure, odds, 2.0, _DOMINANT, count=2)
    if is_allowed(DRIFT) and not first.axis.by_rank:
        yield from _over_ratios(Structure(DRIFT, axis=first.axis), ODDS[DRIFT], _FAINT, _DOMINANT)


def _serial_cells(series: Series, odds: float) -> Iterator[Cell]:
    """Lengths run from one step to the whole series.

    A process that is slow counts in many rows at once, so even a faint one widens the errors.
    """
    width = series.n_places ** (1 / (_N_LENGTHS - 1))
    for length in (width**step for step in range(_N_LENGTHS)):
        structure, faintest = Structure(SERIAL, 0, length, series.axis), min(_FAINT, 5 / length)
        for cell in _over_ratios(structure, odds / _N_LENGTHS, faintest, _DOMINANT):
            yield cell._replace(length_width=width)


def _over_ratios(
    structure: Structure, odds: float, low: float, high: float, count: int = _N_RATIOS
) -> Iterator[Cell]:
    width = (high / low) ** (1 / (count - 1))
    for step in range(count):
        yield Cell(structure._replace(ratio=low * width**step), odds / count, width)


def _monotony(series: Series, y: Floats) -> float:
    """The means of a running sum never turn back."""
    places = np.flatnonzero(series.is_new)
    means = np.add.reduceat(y[series.order], places) / np.diff(places, append=len(y))
    changes = np.diff(means)[~series.is_first[places[1:]]]
    if np.all(changes >= 0):
        return IF_NEVER_FALLS
    return IF_NEVER_RISES if np.all(changes <= 0) else 1.0
