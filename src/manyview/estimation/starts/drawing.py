"""Stacks of starting tables: fresh draws within the bounds, and mixtures with earlier fits."""

import math
from collections.abc import Mapping

import numpy as np

from manyview.core.views import Array, Floats
from manyview.estimation.starts.formulas import Starts
from manyview.estimation.starts.race import Heat
from manyview.estimation.starts.screener import Screener

# These steer only the effort. They were set on NIST's problems and the hard fits of the tests.
_MIXED, _BORROWED = 0.3, 0.2  # shares of starts: partly the view's best, and another view's best
_KEPT = 0.6  # the chance that a mixed start keeps a value of the best fit


class Drawing:
    """`given` values are the same in every start."""

    def __init__(self, screener: Screener, starts: Starts, given: Mapping[str, float]) -> None:
        self.screener, self.starts, self.given, self.random = screener, starts, given, starts.random
        self.held = screener.holding([*map(screener.columns.index, given)])
        self.partly_known: Floats | None = None  # a table with NaN, which half the starts keep

    def tables(self, heat: Heat, count: int, known: Mapping[str, float]) -> Floats:
        """A joint table is drawn for one of its views, and adapted to the others."""
        if heat.is_joint:
            return self.for_all_views(self.rows(self.random.choice(heat.views, count), known))
        drawn = self.rows(np.tile(heat.views, count), known)
        tables = drawn.reshape(count, len(heat.views), len(self.held))
        if self.partly_known is not None:
            kept = self.partly_known[heat.views]
            np.copyto(tables[::2], kept, where=~np.isnan(kept))
        return tables

    def rows(self, picks: Array, known: Mapping[str, float]) -> Floats:
        """One for each of these views."""
        values = np.empty((len(picks), len(self.held)))
        drawn = self.starts.draw(picks, known) if len(picks) else {}
        for place, name in enumerate(self.screener.columns if drawn else ()):
            values[:, place] = drawn[name]
            self._bring_within(values[:, place], *self.screener.bounds[:, place])
        return np.where(np.isfinite(values), values, 1.0)

    def for_all_views(self, rows: Floats) -> Floats:
        """A table from each row."""
        everyone = self.screener.everyone
        tables = self.starts.adapted(rows[:, None].repeat(len(everyone), 1), everyone)
        held_names = np.compress(self.held, self.screener.columns)
        tables[..., self.held] = [self.given[name] for name in held_names]
        return tables

    def mix(self, tables: Floats, views: Array, best: Floats, hints: Floats) -> Array:
        """Some starts take values from their view's best fit, and some from a hint.

        It returns which owe nothing to their view's best fit, and so can confirm it.
        """
        random, is_varied = self.random, self.screener.is_own & ~self.held
        chance = random.random(tables.shape[:2])
        is_mixed = (chance < _MIXED) & (np.sum(is_varied & ~self.screener.linear) > 1)
        is_kept = is_mixed[..., None] & (random.random(tables.shape) < _KEPT) & is_varied
        np.copyto(tables, best[views], where=is_kept)
        if len(hints):
            sources = random.integers(len(hints), size=chance.shape)
            borrows = (chance > 1 - _BORROWED) & ((hints is not best) | (sources != views))
            np.copyto(tables, hints[sources], where=borrows[..., None] & is_varied)
        return ~is_mixed

    def _bring_within(self, column: Floats, low: float, high: float) -> None:
        """A value beyond a single bound is mirrored, and one outside two is drawn again."""
        if math.isinf(low) and math.isinf(high):
            return
        is_outside = ~((low <= column) & (column <= high))
        if math.isfinite(high - low):
            column[is_outside] = self.random.uniform(low, high, is_outside.sum())
        else:
            column[is_outside] = 2 * min(low, high, key=abs) - column[is_outside]
