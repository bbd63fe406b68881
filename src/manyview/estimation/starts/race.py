"""Fits a stack of starts, follows the leading ones to the bottom, and scores them.

Stacks of tables are by start, view and value, and are fitted in place. A *score* is a loss, with
penalties for a pole between the rows and for an aliased frequency. Views that are fitted apart are
scored apart, and a table that is fitted jointly has one score. Either is called a *unit*.
"""

from typing import NamedTuple

import numpy as np

from manyview.core.views import Array, Floats, evenly
from manyview.estimation.starts.effort import Effort
from manyview.estimation.starts.formulas import Starts
from manyview.estimation.starts.screener import Screener

_ALIAS_PENALTY = 2.0  # for a frequency beyond Nyquist's, which fits as well as its alias
_FAR_FROM_ZERO = 1e-3  # an input's range as a share of its size, below which digits are scarce

# These steer only the effort. They were set on NIST's problems and the hard fits of the tests.
_FIRST_STEPS = 6  # from each start of the first round. Each later round takes so many more.
_FINALISTS = 0.25  # the share of the starts that are followed further


class Heat(NamedTuple):
    """The views that a stack of tables is for."""

    views: Array
    is_joint: bool = False  # whether the values that they share are fitted too

    @property
    def units(self) -> Array:
        return np.zeros(1, int) if self.is_joint else self.views

    def by_unit(self, by_view: Floats) -> Floats:
        return np.asarray(by_view.sum(axis=1, keepdims=True)) if self.is_joint else by_view


class Race:
    """The values that are marked as `held` aren't fitted."""

    def __init__(self, screener: Screener, starts: Starts, held: Array, effort: Effort) -> None:
        self.screener, self.starts, self.held, self.effort = screener, starts, held, effort
        low, high = starts.ends
        is_narrow = (low < high) & (high - low < _FAR_FROM_ZERO * np.abs(low))
        self._needs_all_digits = bool(is_narrow.any())

    def run(
        self,
        tables: Floats,
        heat: Heat,
        rounds_done: int = 0,
        fewest_finalists: int = 1,
        to_beat: Floats | float = np.inf,
    ) -> Floats:
        """All take a few steps, and only the leaders go on. It gives scores by start and unit."""
        n_finalists = max(int(_FINALISTS * len(tables)), fewest_finalists, 2)
        first_steps = _FIRST_STEPS * (1 + rounds_done)
        if heat.is_joint and not self.starts.IS_COSTLY and self.screener.is_own.any():
            self._losses(tables, Heat(heat.views), first_steps)  # own values suit the others first
        if len(tables) <= n_finalists or first_steps >= self.effort.steps:
            return self.fit(tables, heat, self.effort.steps, to_beat)

        losses = self._losses(tables, heat, first_steps)
        leaders = _lowest(heat.by_unit(losses), n_finalists), np.arange(len(heat.views))
        finalists = tables[leaders]
        losses[leaders] = self._losses(finalists, heat, self.effort.steps)
        tables[leaders] = finalists
        return self._scores(tables, heat, losses, to_beat)

    def fit(
        self, tables: Floats, heat: Heat, steps: int, to_beat: Floats | float = np.inf
    ) -> Floats:
        """As `run`, but all take the same steps."""
        return self._scores(tables, heat, self._losses(tables, heat, steps), to_beat)

    def ease(self, tables: Floats, heat: Heat) -> None:
        """Fits them to the law's easier problems, such as the first part of each series."""
        for easier in self.starts.easier_problems():
            self._losses(tables, heat, _FIRST_STEPS, self.screener.of(easier))

    def most_promising(self, tables: Floats, heat: Heat, count: int) -> Floats:
        """By their losses as they are. Whole tables are judged by their first and last views."""
        n_views = len(heat.views)
        judged = evenly(n_views, 2 if heat.is_joint else n_views)
        losses = self._losses(tables[:, judged], Heat(heat.views[judged]), steps=0)
        return np.asarray(tables[_lowest(heat.by_unit(losses), count), np.arange(n_views)])

    def winners(self, tables: Floats, scores: Floats) -> Array:
        """For each unit. Of fits that tie, that with the fewest negative values reads best."""
        negatives = np.sum(tables < 0, axis=2)
        if negatives.shape != scores.shape:
            negatives = negatives.mean(axis=1, keepdims=True)
        return np.argmin(scores * (1 + self.screener.same_loss / 20 * negatives), axis=0)

    def score(
        self, values: Floats, picks: Array, losses: Floats, to_beat: Floats | float = np.inf
    ) -> Floats:
        """For rows of values. Poles are looked for only where they can decide."""
        scores = np.maximum(losses, self.screener.rounding[picks])
        for wave in self.starts.waves:
            is_alias = wave.is_alias(values[:, self.screener.columns.index(wave.symbol)], picks)
            scores = scores * np.where(is_alias, _ALIAS_PENALTY, 1)
        contends = np.isfinite(scores) & (scores < to_beat)
        has_pole = contends & ~self.screener.without_poles(values, contends, picks)
        return np.where(has_pole, scores * self.effort.pole_penalty, scores)

    def _losses(
        self, tables: Floats, heat: Heat, steps: int, screener: Screener | None = None
    ) -> Floats:
        """By start and view, after so many steps."""
        screener = screener or self.screener
        picks = np.tile(heat.views, len(tables))
        rows = tables.reshape(-1, tables.shape[-1])
        for precise in (False, True) if self._needs_all_digits and steps else (False,):
            if heat.is_joint:
                losses = screener.together(tables, self.held, steps, precise=precise)
            else:
                losses = screener.each(rows, picks, self.held, steps, precise=precise)
                tables[:] = rows.reshape(tables.shape)
        return losses.reshape(tables.shape[:2])

    def _scores(
        self, tables: Floats, heat: Heat, losses: Floats, to_beat: Floats | float
    ) -> Floats:
        totals = heat.by_unit(losses)
        # A fit can't win if the best would beat it even with both penalties.
        worst_case = _ALIAS_PENALTY * self.effort.pole_penalty * totals.min(axis=0) + 1e-20
        may_win = totals <= np.minimum(to_beat, worst_case)
        bars = np.where(may_win, np.inf, 0) + np.zeros(losses.shape)
        rows, picks = tables.reshape(losses.size, -1), np.tile(heat.views, len(tables))
        scores = self.score(rows, picks, losses.ravel(), bars.ravel())
        return heat.by_unit(scores.reshape(losses.shape))


def _lowest(losses: Floats, count: int) -> Array:
    """For each unit, the starts that have the lowest losses."""
    return np.argsort(losses, axis=0, kind="stable")[:count]
