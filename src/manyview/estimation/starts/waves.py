"""The values of a formula that set a frequency, which a fit finds only from close by."""

from collections.abc import Sequence

import numpy as np

from manyview.core.views import Array, Floats, View
from manyview.expression.algebra import factors_of, is_call, operands, product, terms_of
from manyview.expression.evaluate import evaluate
from manyview.expression.tree import Node, Symbol, input_column, role, symbols, walk
from manyview.stats.periodogram import periodogram, strongest

_PEAKS = 4
_CYCLES_A_ROW = 4  # the most that are looked for between unevenly spaced rows
_SPARSEST_GRID = 16  # steps for each row, up to which rows count as lying on a grid
_OFF_GRID = 0.05  # of a step
_POINTS_A_PEAK = 8
# The chance of a start at a peak, at half of one (for a squared wave), and at any frequency.
_AT_PEAK, _AT_HALF, _ANYWHERE = 0.7, 0.1, 0.05


class Wave:
    """The angle has the term `symbol**power * rest`."""

    def __init__(self, symbol: str, power: int, rest: Node, views: Sequence[View]) -> None:
        self.symbol, self.power = symbol, power
        self.places = [_places(rest, view) for view in views]
        self.highest = np.array([_highest_frequency(one) for one in self.places])
        self.peaks = np.array([self._peaks(at, view.y) for at, view in enumerate(views)])
        self.peaks_left = self.peaks.copy()

    def look_at(self, view: int, residuals: Floats) -> None:
        self.peaks_left[view] = self._peaks(view, residuals)

    def draw(self, picks: Array, random: np.random.Generator) -> Floats:
        """NaN where any other start will do."""
        ranks = np.minimum(*random.integers(_PEAKS, size=(2, len(picks))))
        of_y, chance, share = random.random((3, len(picks)))
        peaks = np.where(of_y < 0.5, self.peaks[picks, ranks], self.peaks_left[picks, ranks])
        ways = [chance < edge for edge in np.cumsum([_AT_PEAK, _AT_HALF, _ANYWHERE])]
        drawn = np.select(ways, [peaks, peaks / 2, share * self.highest[picks]], np.nan)
        return np.asarray(drawn**self.power)

    def is_alias(self, values: Floats, picks: Array) -> Array:
        with np.errstate(all="ignore"):
            return np.abs(values) ** self.power > self.highest[picks]

    def _peaks(self, view: int, y: Floats) -> Floats:
        places, highest = self.places[view], self.highest[view]
        if not np.isfinite(highest):
            return np.full(_PEAKS, np.nan)
        step = 2 * np.pi / places.max() / _POINTS_A_PEAK
        power = periodogram(places, y / (np.abs(y).max() or 1), step, int(highest / step) + 1)
        return step * (1.0 + np.resize(strongest(power[1:], _PEAKS), _PEAKS))


def angles(tree: Node) -> list[Node]:
    return [operands(node)[0] for node in walk(tree) if is_call(node, "sin", "cos")]


def find_waves(tree: Node, views: Sequence[View]) -> list[Wave]:
    waves: dict[str, Wave] = {}
    for _, term in (term for angle in angles(tree) for term in terms_of(angle)):
        factors = factors_of(term)[1]
        for power, factor in factors:
            rest = product([one for one in factors if one[1] is not factor])
            is_value = isinstance(factor, Symbol) and role(factor.name) != "input"
            if is_value and isinstance(factor, Symbol) and "input" in map(role, symbols(rest)):
                if factor.name not in waves:
                    waves[factor.name] = Wave(factor.name, power, rest, views)
                break
    return list(waves.values())


def _places(rest: Node, view: View) -> Floats:
    """From 0. Any further value in `rest` is taken as a shift, which doesn't matter."""
    values = {
        name: view.X[:, input_column(name)] if role(name) == "input" else 1.0
        for name in symbols(rest)
    }
    places = np.nan_to_num(evaluate(rest, values), posinf=0, neginf=0)
    return np.asarray(places - places.min())


def _highest_frequency(places: Floats) -> float:
    """On a grid it is Nyquist's, since each higher one has an alias below that fits as well."""
    distinct = np.unique(places)
    if len(distinct) < 3:
        return np.inf
    gaps = np.diff(distinct)
    steps = np.rint(gaps / np.median(gaps[gaps < 1.5 * gaps.min()]))
    step = distinct[-1] / steps.sum()
    on_grid = np.abs(distinct[1:] / step - np.cumsum(steps)).max() < _OFF_GRID
    if on_grid and steps.sum() < _SPARSEST_GRID * len(distinct):
        return float(np.pi / step)
    return float(2 * np.pi * _CYCLES_A_ROW * len(distinct) / distinct[-1])
