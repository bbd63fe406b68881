"""The one multistart, for formulas, rate laws, populations and the laws of a search.

It works in rounds. A round draws starts and lets them `Race`. The rounds end once the best fit has
turned up several times and leaves what looks like noise, or once their `Budget` is spent. Where
starts come from is the law's own affair: see `Starts`.

Views that share nothing compete one by one, and each drops out when it is settled. If they share
values, whole tables compete first, on a subsample of the views. Stacks of tables are by start, view
and value.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from manyview.core.views import Array, Floats, evenly
from manyview.estimation.starts.drawing import Drawing
from manyview.estimation.starts.edges import try_edges
from manyview.estimation.starts.effort import Effort
from manyview.estimation.starts.formulas import Budget, Stage, Starts
from manyview.estimation.starts.race import Heat, Race
from manyview.estimation.starts.screener import STEPS, Screener
from manyview.estimation.starts.systems import SystemStarts
from manyview.expression.system import System
from manyview.model.parameter import Scope

SUBSAMPLE = 6  # views, in which common values are sought
_LARGEST_BATCH = 256  # starts times views, beyond which a round saves no more of NumPy's overhead
_SURVEYED = 24  # starts, which miss a valley that a quarter of them would reach once in a thousand
_SAME_VALUES = 0.05  # as a share, within which two fits lie in one valley


class _Round(NamedTuple):
    views: Array
    tables: Floats
    scores: Floats  # by start and unit


class _Standings:
    """By unit: the lowest score so far, and how many independent starts have reached it."""

    def __init__(self, n_units: int, same_loss: float) -> None:
        self.lowest, self.hits = np.full(n_units, np.inf), np.zeros(n_units)
        self.same_loss = same_loss

    def to_beat(self, units: Array) -> Floats:
        return self.lowest[units] * (1 + self.same_loss)

    def record(self, units: Array, top: Floats, scores: Floats, is_fresh: Array) -> Array:
        """Of a round, whose winners have the scores `top`. It marks the units that improved."""
        before = self.lowest[units]
        has_improved = top < before * (1 - self.same_loss / 10)
        self.hits[units] *= top > before * (1 - self.same_loss)  # a new valley has no hits yet
        self.lowest[units] = np.where(has_improved, top, before)
        is_hit = (scores <= self.to_beat(units)) & (scores < np.inf)
        self.hits[units] += np.sum(is_hit & is_fresh[:, : len(units)], axis=0)
        return has_improved


class Multistart:
    """`given` values aren't varied."""

    def __init__(
        self,
        screener: Screener,
        effort: Effort,
        given: Mapping[str, float] | None = None,
        random: np.random.Generator | None = None,
    ) -> None:
        self.screener, self.effort, self.given = screener, effort, given or {}
        self.random = random or np.random.default_rng(effort.seed)
        kind = SystemStarts if isinstance(screener.tree, System) else Starts
        self.starts = kind.of(screener.problem, self.given, self.random)
        self.drawing = Drawing(screener, self.starts, self.given)
        self.held, self.everyone, self.is_own = (
            self.drawing.held,
            screener.everyone,
            screener.is_own,
        )
        self.race = Race(screener, self.starts, self.held, effort)
        self.is_joint = bool(np.any(~self.is_own & ~self.held))
        self.whole = Heat(self.everyone, self.is_joint)
        self.is_confirmed = False  # whether the best fit of the last rounds turned up again
        self._rounds: list[_Round] = []

    def run(self, known: Floats | None = None, hints: Floats | None = None) -> Floats:
        """The best table. `hints` are rows worth starting from.

        `known` is an earlier table. If it has NaN for some values, half the starts keep the others.
        """
        if known is not None and np.isnan(known).any():
            self.drawing.partly_known, known = known, None
        hints = np.zeros((0, len(self.held))) if hints is None else hints
        if len(self.everyone) > SUBSAMPLE and (self.is_joint or self.starts.IS_COSTLY):
            best = self._from_subsample(known, hints)
        elif self.is_joint:
            best = self._with_own_values_retried(self._best_tables(known, hints))
        else:
            start = self.drawing.rows(self.everyone, self.given) if known is None else known.copy()
            best = self._compete(start, hints, Stage.OWN)
        if not self.effort.is_quick and np.isfinite(best).all():
            try_edges(self.screener, best, self.held, self.race.score)
        return best

    def extended(
        self, best: Floats, hints: Floats, views: Array | None = None, eases: bool = False
    ) -> tuple[Floats, Floats]:
        """The best own values that these views reach from their rows, and from each hint.

        It gives a row and a score for each. If it `eases`, they go by way of the easier problems.
        """
        heat = Heat(self.everyone if views is None else views)
        tables = np.concatenate([best[None], self.drawing.for_all_views(hints)])[:, heat.views]
        tables[..., ~self.is_own] = best[heat.views][:, ~self.is_own]
        if eases:
            self.race.ease(tables, heat)
        scores = self.race.run(tables, heat)
        scores[0] *= 1 - self.screener.same_loss  # a view keeps its own row in a tie
        return tables[scores.argmin(axis=0), np.arange(len(heat.views))], scores.min(axis=0)

    def survey(self, best: Floats) -> None:
        """One round, for the sake of `other_minima`, where the best table is known."""
        stage = Stage.COMMON if self.is_joint else Stage.OWN
        budget = self.starts.budget(stage, 1, is_quick=True)
        count = _SURVEYED // (3 if self.starts.IS_COSTLY else 1)
        self._compete(best.copy(), best[:0], stage, budget=budget._replace(first=count, most=count))

    def other_minima(self, view: int, best: Floats, within: float, count: int) -> list[Floats]:
        """So many rows of the last `run` that lie in other valleys, as far as this view shows.

        Their scores are `within` a factor of the best. Values that differ only in sign are alike.
        """
        rounds = [part for part in self._rounds if view in part.views]
        if not rounds:
            return []
        places = [int(np.searchsorted(part.views, view)) for part in rounds]
        pairs = [*zip(rounds, places, strict=True)]
        scores = np.concatenate([part.scores[:, 0 if self.is_joint else at] for part, at in pairs])
        rows = np.concatenate([part.tables[:, at] for part, at in pairs])
        order = np.lexsort([np.sum(rows < 0, axis=1), np.round(np.log(scores), 2)])
        return _unlike(best, rows[order[scores[order] < within * scores.min()]], count)

    def other_tables(self, best: Floats, within: float, count: int) -> list[Floats]:
        """As `other_minima`, for a single view or for whole tables, and followed to the bottom."""
        rows = self.other_minima(0, best[0], within, 2 * count)
        if not rows:
            return []
        tables = np.concatenate([best[None], self.drawing.for_all_views(np.array(rows))])
        scores = self.race.fit(tables, self.whole, STEPS)[:, 0]
        kept = _unlike(best[0], tables[scores < within * scores[0], 0], count)
        others = [table for table in tables if any(np.array_equal(table[0], row) for row in kept)]
        return others[:count]

    def _of(self, screener: Screener) -> "Multistart":
        given = {name: value for name, value in self.given.items() if name in screener.columns}
        return Multistart(screener, self.effort, given, self.random)

    def _from_subsample(self, known: Floats | None, hints: Floats) -> Floats:
        """A few views find the common values, and warm starts for all the others."""
        screener, picks = self.screener, evenly(len(self.everyone), SUBSAMPLE)
        few = self._of(screener.of(screener.problem.of_views(picks)))
        found = few.run(None if known is None else known[picks], hints)
        self._rounds = [part._replace(views=np.take(picks, part.views)) for part in few._rounds]
        best = self.starts.adapted(found[np.searchsorted(picks, self.everyone)], self.everyone)
        best[picks] = found
        best = self._with_own_values_retried(best, found)
        if known is None:
            return best
        tables = np.array([known, best])
        scores = self.race.fit(tables, self.whole, STEPS)
        return np.asarray(tables[scores.argmin(axis=0), self.everyone])

    def _with_own_values_retried(self, best: Floats, hints: Floats | None = None) -> Floats:
        """If fitting the common values then halves the loss, other own values may suit them."""
        for _ in range(2):
            best = self._compete(best, best if hints is None else hints, Stage.OWN_AGAIN)
            if not self.is_joint:
                break
            before = self.screener.each(best, steps=0).sum()
            if not self.race.fit(best[None], self.whole, STEPS).sum() < before / 2:
                break
        return best

    def _best_tables(self, known: Floats | None, hints: Floats) -> Floats:
        """Each view is first fitted alone, and proposes what it finds as the common values."""
        screener, problem = self.screener, self.screener.problem
        leaders = self.drawing.for_all_views(hints)
        if not self.starts.IS_COSTLY:
            apart = self._of(screener.of(problem.with_scope(~self.is_own, Scope.OWN)))
            alone = apart.run(known, hints)
            if len(alone) == 1:
                self._rounds = apart._rounds
                return alone
            with_own_values = np.where(self.is_own, alone, alone[:, None])
            leaders = np.concatenate([with_own_values, self.drawing.for_all_views(alone)])
        start = self.drawing.tables(self.whole, 1, self.given)[0] if known is None else known
        return self._compete(problem.conformed(start), hints, Stage.COMMON, leaders)

    def _compete(
        self,
        best: Floats,
        hints: Floats,
        stage: Stage,
        leaders: Floats | None = None,
        budget: Budget | None = None,
    ) -> Floats:
        """Rounds of starts, which improve `best` in place. `leaders` enter the first one."""
        screener, heat = self.screener, Heat(self.everyone, stage is Stage.COMMON)
        is_varied = ~self.held & (heat.is_joint | self.is_own)
        if not is_varied.any():
            return best
        known = {
            name: self.given.get(name, value)
            for name, value, varies in zip(screener.columns, best[0], is_varied, strict=True)
            if not varies
        }
        n_nonlinear = int(np.sum(is_varied & ~screener.linear & (self.is_own != heat.is_joint)))
        budget = budget or self.starts.budget(stage, n_nonlinear, self.effort.is_quick)
        if leaders is None:
            leaders = self.drawing.for_all_views(hints[: SUBSAMPLE * self.starts.IS_COSTLY])
            leaders[..., ~is_varied] = best[:, ~is_varied]
        standings, tried, work = _Standings(len(heat.units), screener.same_loss), 0, 0.0

        for done in range(math.ceil(budget.most) + 1):
            count = max(budget.first, min(tried, _LARGEST_BATCH // len(heat.views)))
            drawn = self.drawing.tables(heat, count * budget.draws, known)
            if done:
                tables, is_fresh = self._later_starts(drawn, heat, count, best, done)
            else:
                tables, is_fresh = self._first_starts(drawn, heat, count, best, leaders, hints)

            to_beat = standings.to_beat(heat.units)
            scores = self.race.run(tables, heat, done, budget.confirmations, to_beat)
            if heat.is_joint == self.is_joint:
                self._rounds.append(_Round(heat.views, tables, scores))
            winners = self.race.winners(tables, scores)
            top = scores[winners, np.arange(len(heat.units))]
            is_taken = standings.record(heat.units, top, scores, is_fresh) | (not done)
            chosen = tables[winners, np.arange(len(heat.views))]
            best[heat.views] = np.where(is_taken[:, None], chosen, best[heat.views])

            tried += count
            work += count * screener.problem.rows.lengths[heat.views].sum() * screener.law.row_cost
            pending = self._still_open(best, heat.views, standings.hits, tried, work, budget)
            if not len(pending):
                break
            heat = heat._replace(views=pending)
            if heat.is_joint and self.is_own.any() and np.isfinite(best).all():
                best[:] = self.extended(best, best)[0]
                standings.lowest = np.fmin(
                    standings.lowest, self.race.fit(best[None], heat, STEPS)[0]
                )
        self.is_confirmed = bool(standings.hits.min() >= budget.confirmations)
        return best

    def _first_starts(
        self, drawn: Floats, heat: Heat, count: int, best: Floats, leaders: Floats, hints: Floats
    ) -> tuple[Floats, Array]:
        """The best table, the leaders and the draws. Also which of them can confirm a fit."""
        tables = np.concatenate([leaders, drawn])
        is_fresh = np.ones(tables.shape[:2], bool)
        if len(drawn) > count:
            tables = self.race.most_promising(tables, heat, count + 1)
        elif not heat.is_joint:
            is_fresh = self.drawing.mix(tables, heat.views, best, hints)
        return _led_by(best[None], tables, is_fresh[: len(tables)])

    def _later_starts(
        self, drawn: Floats, heat: Heat, count: int, best: Floats, done: int
    ) -> tuple[Floats, Array]:
        """After a round in vain, half of the starts are fitted to easier problems first."""
        tables = self.race.most_promising(drawn, heat, count) if len(drawn) > count else drawn
        is_fresh = np.ones(tables.shape[:2], bool)
        if not heat.is_joint:
            is_fresh = self.drawing.mix(tables, heat.views, best, best)
        half = tables[::2].copy()
        self.race.ease(half, heat)
        tables[::2] = half
        matched = self._from_stand_in(tables[:1], heat) if done == 1 else tables[:0]
        return _led_by(matched, tables, is_fresh)

    def _from_stand_in(self, like: Floats, heat: Heat) -> Floats:
        """A start from the fit of a simpler problem with the same values, if the law has one."""
        if not (stand_in := self.starts.stand_in()):
            return like[:0]
        other = Multistart(self.screener.of(stand_in), Effort(is_quick=True), None, self.random)
        matched = like.copy()
        for name, column in zip(other.screener.columns, other.run().T, strict=True):
            place = self.screener.columns.index(name)
            if not self.held[place] and (heat.is_joint or self.is_own[place]):
                matched[0, :, place] = column[heat.views]
        return matched

    def _still_open(
        self, best: Floats, pending: Array, hits: Floats, tried: int, work: float, budget: Budget
    ) -> Array:
        """The views that get another round. Their next starts aim at what their best fit leaves."""
        if tried >= budget.most or (work > budget.work and tried >= budget.fewest):
            return pending[:0]
        is_in_doubt = (hits < budget.confirmations) | np.zeros(len(best), bool)
        is_in_doubt |= tried < budget.enough
        if not is_in_doubt[pending].any() and tried >= budget.if_confirmed:
            return pending[:0]
        rows = self.screener.problem.rows.whole
        residuals = (rows.y - self.screener.problem.curve(best)) / rows.error_scale
        if tried < budget.if_confirmed:
            looks_wrong = self.starts.looks_wrong(residuals, self.screener.rounding)
            is_in_doubt |= looks_wrong if len(hits) == len(best) else looks_wrong.any()
        pending = pending[is_in_doubt[pending]]
        self.starts.look_at(residuals, pending)
        return pending


def _led_by(first: Floats, tables: Floats, is_fresh: Array) -> tuple[Floats, Array]:
    """With these further starts in front, which count as fresh."""
    marks = np.ones(first.shape[:2], bool)
    return np.concatenate([first, tables]), np.concatenate([marks, is_fresh])


def _unlike(best: Floats, rows: Floats, count: int) -> list[Floats]:
    """The first so many rows that are unlike the best, and unlike each other."""
    distinct = [best]
    while len(distinct) <= count:
        gaps = np.abs(np.abs(rows) - np.abs(distinct[-1]))
        rows = rows[np.any(gaps > _SAME_VALUES * np.abs(distinct[-1]), axis=1)]
        if not len(rows):
            break
        distinct.append(rows[0])
    return distinct[1:]
