"""The one multistart, for formulas, rate laws, populations and the laws of a search.

It works in rounds. A round draws starts, takes a few steps from each, and follows the best of them
to the bottom. It ends once the best fit has turned up several times and leaves what looks like
noise, or once its `Budget` is spent. Where starts come from is the law's own affair: see `Starts`.

Views that share nothing compete one by one, and each drops out when it is settled. If they share
values, whole tables compete first, on a subsample of the views. Either is called a *unit* here.
Stacks of tables are by start, view and value.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from manyview.core.views import Array, Floats, evenly
from manyview.estimation.starts.edges import try_edges
from manyview.estimation.starts.formulas import Budget, Stage, Starts
from manyview.estimation.starts.screener import STEPS, Screener
from manyview.estimation.starts.systems import SystemStarts
from manyview.expression.system import System
from manyview.model.parameter import Scope

POLE_PENALTY = 10.0  # a fit with a pole between its rows must be this much closer to be taken
NO_POLES = 1e100
SUBSAMPLE = 6  # views, in which common values are sought
_ALIAS_PENALTY = 2.0  # likewise for a frequency beyond Nyquist's, which fits as well as its alias

# These steer only the effort. They were set on NIST's problems and the hard fits of the tests.
_FIRST_STEPS = 6  # from each start of the first round. Each later round takes so many more.
_FINALISTS = 0.25  # the share of the starts that are followed further
_LARGEST_BATCH = 256  # starts times views, beyond which a round saves no more of NumPy's overhead
_MIXED, _BORROWED = 0.3, 0.2  # shares of starts: partly the view's best, and another view's best
_KEPT = 0.6  # the chance that a mixed start keeps a value of the best fit
_FAR_FROM_ZERO = 1e-3  # an input's range as a share of its size, below which digits are scarce
_SURVEYED = 24  # starts, which miss a valley that a quarter of them would reach once in a thousand
_SAME_VALUES = 0.05  # as a share, within which two fits lie in one valley


@dataclass(frozen=True)
class Effort:
    is_quick: bool = False  # then it takes a few starts, and doesn't try harder in doubt
    steps: int = STEPS  # the most from any start
    seed: int = 0
    pole_penalty: float = POLE_PENALTY
    # By default the table's size decides. A search has the compiled fitter loaded anyway, and an
    # outside engine's env has no compiler.
    compiles: bool | None = None
    branch_like: Mapping[str, float] = field(default_factory=dict)  # values whose side to take


COMPILED = Effort(compiles=True)


class _Round(NamedTuple):
    views: Array
    tables: Floats
    scores: Floats  # by start and unit


class Multistart:
    """`given` values aren't varied. A *score* is a loss with penalties for poles and aliases."""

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
        self.held = screener.holding([*map(screener.columns.index, self.given)])
        self.everyone, self.is_own = screener.everyone, screener.is_own
        self.is_joint = bool(np.any(~self.is_own & ~self.held))
        low, high = self.starts.ends
        self._is_delicate = bool(np.any((low < high) & (high - low < _FAR_FROM_ZERO * np.abs(low))))
        self._rounds: list[_Round] = []
        self._partly_known: Floats | None = None
        self.is_confirmed = False  # whether the best fit of the last rounds turned up again

    def run(self, known: Floats | None = None, hints: Floats | None = None) -> Floats:
        """The best table. `hints` are rows worth starting from.

        `known` is an earlier table. If it has NaN for some values, half the starts keep the others.
        """
        if known is not None and np.isnan(known).any():
            self._partly_known, known = known, None
        hints = np.zeros((0, len(self.held))) if hints is None else hints
        is_thinned = len(self.everyone) > SUBSAMPLE and (self.is_joint or self.starts.IS_COSTLY)
        if is_thinned:
            best = self._from_subsample(known, hints)
        elif self.is_joint:
            best = self._with_own_values_retried(self._best_tables(known, hints))
        else:
            start = self._drawn(self.everyone, self.given) if known is None else known.copy()
            best = self._compete(start, hints, Stage.OWN)
        if not self.effort.is_quick and np.isfinite(best).all():
            try_edges(self.screener, best, self.held, self.score)
        return best

    def extended(
        self, best: Floats, hints: Floats, views: Array | None = None, eases: bool = False
    ) -> tuple[Floats, Floats]:
        """The best own values that these views reach from their rows, and from each hint.

        It gives a row and a score for each. If it `eases`, they go by way of the easier problems.
        """
        views = self.everyone if views is None else views
        tables = np.concatenate([best[None], self._for_all_views(hints)])[:, views]
        tables[..., ~self.is_own] = best[views][:, ~self.is_own]
        if eases:
            self._ease(tables, views, False)
        scores = self._race(tables, views, False, 0, 1, np.full(len(views), np.inf))
        scores[0] *= 1 - self.screener.same_loss
        return tables[scores.argmin(axis=0), np.arange(len(views))], scores.min(axis=0)

    def survey(self, best: Floats) -> None:
        """One round, for the sake of `other_minima`, where the best table is known."""
        stage = Stage.COMMON if self.is_joint else Stage.OWN
        budget = self.starts.budget(stage, 1, is_quick=True)
        count = _SURVEYED // (3 if self.starts.IS_COSTLY else 1)
        self._compete(best.copy(), best[:0], stage, budget=budget._replace(first=count, most=count))

    def other_minima(self, view: int, best: Floats, within: float, count: int) -> list[Floats]:
        """So many tables of the last `run` that lie in other valleys, as far as this view shows.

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
        rows = rows[order[scores[order] < within * scores.min()]]
        return _unlike(best, rows, count)

    def other_tables(self, best: Floats, within: float, count: int) -> list[Floats]:
        """As `other_minima`, for a single view or for whole tables, and followed to the bottom."""
        rows = self.other_minima(0, best[0], within, 2 * count)
        if not rows:
            return []
        tables = np.concatenate([best[None], self._for_all_views(np.array(rows))])
        scores = self._fit(tables, self.everyone, self.is_joint, STEPS)[:, 0]
        is_close = scores < within * scores[0]
        kept = _unlike(best[0], tables[is_close, 0], count)
        return [table for table in tables if any(np.array_equal(table[0], row) for row in kept)][
            :count
        ]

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

    def _of(self, screener: Screener) -> "Multistart":
        given = {name: value for name, value in self.given.items() if name in screener.columns}
        return Multistart(screener, self.effort, given, self.random)

    def _from_subsample(self, known: Floats | None, hints: Floats) -> Floats:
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
        scores = self._fit(tables, self.everyone, self.is_joint, STEPS)
        return np.asarray(tables[scores.argmin(axis=0), self.everyone])

    def _with_own_values_retried(self, best: Floats, hints: Floats | None = None) -> Floats:
        """If fitting the common values then gains much, other own values may suit them better."""
        for _ in range(2):
            best = self._compete(best, best if hints is None else hints, Stage.OWN_AGAIN)
            if not self.is_joint:
                break
            before = self.screener.each(best, steps=0).sum()
            if not self._fit(best[None], self.everyone, True, STEPS).sum() < before / 2:
                break
        return best

    def _best_tables(self, known: Floats | None, hints: Floats) -> Floats:
        """Each view is first fitted alone, and proposes what it finds as the common values."""
        screener, problem = self.screener, self.screener.problem
        leaders = self._for_all_views(hints)
        if not self.starts.IS_COSTLY:
            apart = self._of(screener.of(problem.with_scope(~self.is_own, Scope.OWN)))
            alone = apart.run(known, hints)
            if len(alone) == 1:
                self._rounds = apart._rounds
                return alone
            with_own_values = np.where(self.is_own, alone, alone[:, None])
            leaders = np.concatenate([with_own_values, self._for_all_views(alone)])
        start = (
            self._drawn_tables(self.everyone, 1, self.given, True)[0] if known is None else known
        )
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
        screener, jointly = self.screener, stage is Stage.COMMON
        is_varied = ~self.held & (jointly | self.is_own)
        if not is_varied.any():
            return best
        known = {
            name: self.given.get(name, value)
            for name, value, varies in zip(screener.columns, best[0], is_varied, strict=True)
            if not varies
        }
        n_nonlinear = int(np.sum(is_varied & ~screener.linear & (self.is_own != jointly)))
        budget = budget or self.starts.budget(stage, n_nonlinear, self.effort.is_quick)
        if leaders is None:
            leaders = self._for_all_views(hints[: SUBSAMPLE * self.starts.IS_COSTLY])
            leaders[..., ~is_varied] = best[:, ~is_varied]
        n_units = 1 if jointly else len(best)
        lowest, hits = np.full(n_units, np.inf), np.zeros(n_units)
        pending, tried, work = self.everyone, 0, 0.0

        for done in range(math.ceil(budget.most) + 1):
            units = np.zeros(1, int) if jointly else pending
            count = max(budget.first, min(tried, _LARGEST_BATCH // len(pending)))
            tables = self._drawn_tables(pending, count * budget.draws, known, jointly)
            if not done:
                tables = np.concatenate([leaders, tables])
            if budget.draws > 1:
                tables = self._most_promising(tables, pending, jointly, count + (not done))
            is_fresh = np.ones(tables.shape[:2], bool)
            if not jointly and (done or budget.draws == 1):
                is_fresh = self._mix(tables, pending, best, best if done else hints)
            tables = self._prepared(tables, pending, jointly, done) if done else tables
            tables = tables if done else np.concatenate([best[None], tables])
            is_fresh = np.concatenate(
                [np.ones((len(tables) - len(is_fresh), len(pending)), bool), is_fresh]
            )

            bar = lowest[units] * (1 + screener.same_loss)
            scores = self._race(tables, pending, jointly, done, budget.confirmations, bar)
            if jointly == self.is_joint:
                self._rounds.append(_Round(pending, tables, scores))
            winners = self._winners(tables, scores)
            top = scores[winners, np.arange(len(units))]
            wins = (top < lowest[units] * (1 - screener.same_loss / 10)) | (not done)
            chosen = tables[winners, np.arange(len(pending))]
            best[pending] = np.where(wins[:, None], chosen, best[pending])
            hits[units] *= top > lowest[units] * (1 - screener.same_loss)
            lowest[units] = np.where(wins, top, lowest[units])
            is_hit = (scores <= lowest[units] * (1 + screener.same_loss)) & (scores < np.inf)
            hits[units] += np.sum(is_hit & is_fresh[:, : len(units)], axis=0)

            tried += count
            work += count * screener.problem.rows.lengths[pending].sum() * screener.law.row_cost
            pending = self._still_open(best, pending, hits, tried, work, budget)
            if not len(pending):
                break
            if jointly and self.is_own.any() and np.isfinite(best).all():
                best[:] = self.extended(best, best)[0]
                lowest = np.fmin(lowest, self._fit(best[None], pending, True, STEPS)[0])
        self.is_confirmed = bool(hits.min() >= budget.confirmations)
        return best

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

    def _race(
        self, tables: Floats, views: Array, jointly: bool, done: int, fewest: int, bar: Floats
    ) -> Floats:
        """Fits the tables in place, and only the leading ones to the end. Gives their scores."""
        n_finalists = max(int(_FINALISTS * len(tables)), fewest, 2)
        first_steps = _FIRST_STEPS * (1 + done)
        if jointly and not self.starts.IS_COSTLY and self.is_own.any():
            self._losses(tables, views, False, first_steps)
        if len(tables) <= n_finalists or first_steps >= self.effort.steps:
            return self._fit(tables, views, jointly, self.effort.steps, bar)
        losses = self._losses(tables, views, jointly, first_steps)
        ranks = np.argsort(_by_unit(losses, jointly), axis=0, kind="stable")[:n_finalists]
        places = ranks, np.arange(len(views))
        finalists = tables[places]
        losses[places] = self._losses(finalists, views, jointly, self.effort.steps)
        tables[places] = finalists
        return self._scores(tables, views, jointly, losses, bar)

    def _fit(
        self, tables: Floats, views: Array, jointly: bool, steps: int, bar: Floats | float = np.inf
    ) -> Floats:
        return self._scores(
            tables, views, jointly, self._losses(tables, views, jointly, steps), bar
        )

    def _losses(
        self,
        tables: Floats,
        views: Array,
        jointly: bool,
        steps: int,
        screener: Screener | None = None,
    ) -> Floats:
        """By start and view, after so many steps."""
        screener = screener or self.screener
        picks, rows = np.tile(views, len(tables)), tables.reshape(-1, tables.shape[-1])
        for precise in (False, True) if self._is_delicate and steps else (False,):
            if jointly:
                losses = screener.together(tables, self.held, steps, precise=precise)
            else:
                losses = screener.each(rows, picks, self.held, steps, precise=precise)
                tables[:] = rows.reshape(tables.shape)
        return losses.reshape(tables.shape[:2])

    def _scores(
        self, tables: Floats, views: Array, jointly: bool, losses: Floats, bar: Floats | float
    ) -> Floats:
        """By start and unit."""
        totals = _by_unit(losses, jointly)
        may_win = np.minimum(bar, 2 * self.effort.pole_penalty * totals.min(axis=0) + 1e-20)
        to_beat = np.where(totals <= may_win, np.inf, 0) + np.zeros(losses.shape)
        rows, picks = tables.reshape(losses.size, -1), np.tile(views, len(tables))
        scores = self.score(rows, picks, losses.ravel(), to_beat.ravel())
        return _by_unit(scores.reshape(losses.shape), jointly)

    def _winners(self, tables: Floats, scores: Floats) -> Array:
        """Of fits that tie, that with the fewest negative values reads best."""
        negatives = np.sum(tables < 0, axis=2)
        negatives = (
            negatives if negatives.shape == scores.shape else negatives.mean(1, keepdims=True)
        )
        return np.argmin(scores * (1 + self.screener.same_loss / 20 * negatives), axis=0)

    def _most_promising(self, tables: Floats, views: Array, jointly: bool, count: int) -> Floats:
        """By their losses as they are. Whole tables are judged by their first and last views."""
        judged = evenly(len(views), 2 if jointly else len(views))
        losses = self._losses(tables[:, judged], views[judged], False, 0)
        ranks = np.argsort(_by_unit(losses, jointly), axis=0, kind="stable")[:count]
        return np.asarray(tables[ranks, np.arange(len(views))])

    def _prepared(self, tables: Floats, views: Array, jointly: bool, done: int) -> Floats:
        """After a round in vain, half of the starts are fitted to easier problems first."""
        screener, half = self.screener, tables[::2].copy()
        self._ease(half, views, jointly)
        tables[::2] = half
        if done > 1 or not (stand_in := self.starts.stand_in()):
            return tables
        other = Multistart(screener.of(stand_in), Effort(is_quick=True), None, self.random)
        matched = tables[:1].copy()
        for name, column in zip(other.screener.columns, other.run().T, strict=True):
            place = screener.columns.index(name)
            if not self.held[place] and (jointly or self.is_own[place]):
                matched[0, :, place] = column[views]
        return np.concatenate([matched, tables])

    def _ease(self, tables: Floats, views: Array, jointly: bool) -> None:
        for easier in self.starts.easier_problems():
            self._losses(tables, views, jointly, _FIRST_STEPS, self.screener.of(easier))

    def _mix(self, tables: Floats, views: Array, best: Floats, hints: Floats) -> Array:
        """Some starts take values from their view's best fit, and some from a hint.

        It returns which owe nothing to their view's best fit, and so can confirm it.
        """
        random, is_varied = self.random, self.is_own & ~self.held
        chance = random.random(tables.shape[:2])
        is_mixed = (chance < _MIXED) & (np.sum(is_varied & ~self.screener.linear) > 1)
        is_kept = is_mixed[..., None] & (random.random(tables.shape) < _KEPT) & is_varied
        np.copyto(tables, best[views], where=is_kept)
        if len(hints):
            lenders = random.integers(len(hints), size=chance.shape)
            borrows = (chance > 1 - _BORROWED) & ((hints is not best) | (lenders != views))
            np.copyto(tables, hints[lenders], where=borrows[..., None] & is_varied)
        return ~is_mixed

    def _drawn_tables(
        self, views: Array, count: int, known: Mapping[str, float], jointly: bool
    ) -> Floats:
        if jointly:
            return self._for_all_views(self._drawn(self.random.choice(views, count), known))
        drawn = self._drawn(np.tile(views, count), known)
        tables = drawn.reshape(count, len(views), len(self.held))
        if self._partly_known is not None:
            kept = self._partly_known[views]
            np.copyto(tables[::2], kept, where=~np.isnan(kept))
        return tables

    def _for_all_views(self, rows: Floats) -> Floats:
        tables = self.starts.adapted(rows[:, None].repeat(len(self.everyone), 1), self.everyone)
        tables[..., self.held] = [
            self.given[name] for name in np.compress(self.held, self.screener.columns)
        ]
        return tables

    def _drawn(self, picks: Array, known: Mapping[str, float]) -> Floats:
        """A row for each of these views. A value beyond a bound is mirrored or redrawn."""
        values = np.empty((len(picks), len(self.held)))
        drawn = self.starts.draw(picks, known) if len(picks) else {}
        for place, name in enumerate(self.screener.columns if drawn else ()):
            column, (low, high) = values[:, place], self.screener.bounds[:, place]
            column[:] = drawn[name]
            if math.isfinite(low) or math.isfinite(high):
                is_outside = ~((low <= column) & (column <= high))
                if math.isfinite(high - low):
                    column[is_outside] = self.random.uniform(low, high, is_outside.sum())
                else:
                    column[is_outside] = 2 * min(low, high, key=abs) - column[is_outside]
        return np.where(np.isfinite(values), values, 1.0)


def _by_unit(losses: Floats, jointly: bool) -> Floats:
    return np.asarray(losses.sum(axis=1, keepdims=True)) if jointly else losses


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
