"""Random starting values at which each part of a system matters within the data."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from manyview.core.views import Array, Floats, View, output_of
from manyview.expression.system import System
from manyview.expression.tree import Number, Symbol, symbol_order
from manyview.fitting.solve.starts import Starts

_ALL_POSITIVE = 0.75  # the chance, since whoever writes a rate law spells out its signs
_FASTEST, _SLOWEST = -4.0, 0.3  # logarithms of a state's time to change, as a share of the whole


def outputs_of(system: System, X: Floats) -> Array:
    return output_of(X) if len(system.outputs) > 1 else np.zeros(len(X), int)


class SystemStarts(Starts):
    """A measured state has the size of its rows. Others have that of a dose or of a first value."""

    def __init__(self, system: System, views: Sequence[View], random: np.random.Generator) -> None:
        super().__init__(system, views, (), random)
        self.system, count = system, len(system.outputs)
        # Each view's rows of each output, from the earliest. It borrows those that it lacks.
        keys = np.repeat(range(len(views)), self.lengths) * count + outputs_of(system, self.X)
        self.order = np.lexsort([self.X[:, 0], keys])
        counts = np.bincount(keys, minlength=len(views) * count)
        firsts = (np.cumsum(counts) - counts).reshape(-1, count)
        counts = counts.reshape(-1, count)
        lenders = np.where(counts, np.arange(len(views))[:, None], counts.argmax(axis=0))
        self.firsts, self.counts = firsts[lenders, range(count)], counts[lenders, range(count)]
        self.measured = {system.shown(place): place for place in range(count)}
        periods = [period for own in system.schedules.values() for period in own]
        amounts = [abs(dose.amount) for period in periods for dose in period.doses]
        self.dose = float(np.mean(amounts)) if amounts else None

    def first_values(self, picks: Array) -> dict[str, Floats]:
        """Those that the earliest rows show."""
        return {
            first.name: self.y[self.order[self.firsts[picks, self.measured[state]]]]
            for state, first in enumerate(self.system.firsts)
            if state in self.measured
            and isinstance(first, Symbol)
            and first.name not in self.inputs
        }

    def draw(self, picks: Array, known: Mapping[str, Any]) -> dict[str, Any]:
        system, self.count, self.tuned = self.system, len(picks), {}
        shares = self.random.random((4, self.count, 1))
        rows = self.firsts[picks] + (shares * self.counts[picks]).astype(int)
        rows = self.order[rows.clip(max=len(self.y) - 1)]
        y, X = self.y[rows], self.X[rows[..., 0]]
        self.values = {name: X[:, :, column] for name, column in self.inputs.items()}
        self.values |= (given := self.first_values(picks) | dict(known))
        sizes = self._state_sizes(y)
        self.values |= sizes
        whole = np.abs(np.array(self.ends)[:, picks, 0] - system.origin).max(axis=0)
        pace = self._spread(_FASTEST / 2, _SLOWEST)
        with np.errstate(all="ignore"):
            for place, output in enumerate(system.outputs):
                self._visit(output, np.abs(y[..., place]).max(axis=0))
            for rate, first, size in zip(system.rates, system.firsts, sizes.values(), strict=True):
                largest = np.abs(size).max(axis=0)
                self._visit(rate, largest / (whole * pace * self._spread(_FASTEST / 2, 0)))
                self._visit(first, largest * np.where(self._chance(0.3), 0.01, 1))
            for scale in system.dose_scale:
                size = [*sizes.values()][system.dosed or 0]
                self._visit(scale, np.abs(size).max(axis=0) / (self.dose or 1))
        is_positive = self._chance(_ALL_POSITIVE)
        return {
            name: np.where(is_positive & (name not in given), np.abs(one), one)
            for name in symbol_order(system)
            for one in [self.values[name]]
        }

    def _state_sizes(self, y: Floats) -> dict[str, Floats]:
        sizes = {}
        for state, symbol in enumerate(self.system.state_labels):
            first, usual = self.system.firsts[state], np.abs(y).max(axis=(0, 2))
            if state in self.measured:
                sizes[symbol] = y[..., self.measured[state]]
                continue
            if isinstance(first, Number) and first.value:
                usual = np.full(self.count, first.value)
            elif self.dose and state == self.system.dosed:
                usual = np.full(self.count, self.dose)
            else:
                usual = np.where(self._chance(0.5), usual, self.dose or usual) * self._spread(-1, 1)
            sizes[symbol] = usual * self.random.uniform(0.2, 1, (4, self.count))
        return sizes
