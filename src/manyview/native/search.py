"""Runs the islands, generation by generation, until they agree or the budget is spent."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice, tee, zip_longest
from typing import Literal

import numpy as np

from manyview.core.sampling import in_own_order
from manyview.core.views import Floats, View
from manyview.kernel.compile.jit import Array, load_entries
from manyview.model.families.family import Family
from manyview.model.families.normal import as_weighted
from manyview.model.model import Model
from manyview.model.settings import Settings
from manyview.native.campaign import Campaign
from manyview.native.evolution.brood import LARGEST_BROOD
from manyview.native.finish.finishing import Finisher
from manyview.native.finish.judging import Judge
from manyview.native.island import Island
from manyview.native.options import Options
from manyview.native.planning import plan_campaigns
from manyview.native.problem import check_options, check_settings
from manyview.native.pursuit.pursuer import Pursuer
from manyview.stats.selection import Scored, Selection

__all__ = ["Progress", "SearchResult", "load_entries", "search"]

_FEWEST_GENERATIONS = 24
_FIRST_BROOD = 16.0  # candidates
_IDLE_WHEN_EXACT = 6_000  # candidates that may still shorten an exact law
# So many independent searches must have found the best law, and so many candidates no better.
_AGREEMENTS = ((4, 15_000), (3, 50_000))
_FINISHING_SHARE, _FINISHING_SECONDS = 0.25, 1.0  # of a time limit: the smaller

Ending = Literal["candidates", "time", "interrupt", "agreement", "exact"]
Turn = dict[Island, list[int]]  # those that breed, with each brood's number of candidates


@dataclass(frozen=True)
class Progress:
    candidates: int
    seconds: float
    done: float  # the share of the budget
    loss: float
    best: Callable[[], Scored | None]  # the best model so far, before pruning; call it at once


@dataclass(frozen=True)
class SearchResult(Selection):
    candidates: int
    fully_fitted: int  # the candidates that weren't dropped after a fit to a few rows
    ended_by: Ending
    agreement: tuple[int, int]  # the independent searches that found the chosen law, and all
    outsiders: Sequence[Model] = ()  # further laws that are worth weighing


def search(
    views: Sequence[View],
    settings: Settings,
    options: Options,
    threads: int = 1,
    on_progress: Callable[[Progress], None] | None = None,
    base_powers: Floats | None = None,
    stops_early: bool = False,
    family: Family | None = None,
) -> SearchResult:
    """Unless time runs out, a seed gives one result on any number of threads.

    `base_powers` declares units: a row for each input and y, with its powers of some base units.
    `family` is that of the criteria. By default it weighs the views as the loss does.
    Ctrl-C, or a KeyboardInterrupt from `on_progress`, returns the best so far.
    """
    check_settings(settings)
    check_options(options, views[0].X.shape[1])
    load_entries()
    started = time.monotonic()
    views = [in_own_order(view) for view in views]
    campaigns = plan_campaigns(views, settings, options, base_powers)
    run = _Run(campaigns, Pursuer(views, settings, options, base_powers), started, stops_early)
    ended_by = run.to_the_end(threads, on_progress)
    judge = Judge(views, settings, options, base_powers, family or as_weighted(views))
    selection = judge.verdict(campaigns, run.pursuer.laws)
    chosen = selection.chosen
    return SearchResult(
        **vars(selection),
        candidates=sum(island.raced for island in run.islands),
        fully_fitted=sum(island.fully_fitted for island in run.islands),
        ended_by=ended_by,
        agreement=judge.agreement[chosen.model.expression] if chosen else (0, 0),
        outsiders=judge.outsiders,
    )


class _Run:
    def __init__(
        self, campaigns: Sequence[Campaign], pursuer: Pursuer, started: float, stops_early: bool
    ) -> None:
        self.campaigns, self.leader, self.pursuer = campaigns, campaigns[0], pursuer
        self.islands = [island for campaign in campaigns for island in campaign.islands]
        self.started, self.stops_early = started, stops_early
        settings, self.options = self.leader.problem.settings, self.leader.problem.options
        finishing = min(_FINISHING_SHARE * settings.time_limit, _FINISHING_SECONDS)
        self.seconds = settings.time_limit - finishing
        self.budget, self.spent = self.options.candidates or math.inf, 0
        self.stop: Array = np.zeros(1, np.int64)

    def to_the_end(self, threads: int, on_progress: Callable[[Progress], None] | None) -> Ending:
        with ThreadPoolExecutor(threads) as pool:
            try:
                for turn in self._turns():
                    if not self._breed(pool, threads, turn):
                        return "time"
                    if on_progress:
                        on_progress(self._progress())
                    if self.options.policy.stops_when_sure and (ending := self._early_ending()):
                        return ending
                    if self._share_done() > self.options.policy.pools_from:
                        self.leader.pool()
            except KeyboardInterrupt:
                return "interrupt"
            finally:
                self.stop[0] = 1
        return "candidates"

    def _turns(self) -> Iterator[Turn]:
        """Islands that seek the lowest loss never meet, so the order of their work is free. Each
        gets a head start on the next."""
        head_start = self.options.policy.head_start
        schedules = [
            chain([None] * head_start * index, schedule)
            for index, schedule in enumerate(tee(self._generations(), len(self.islands)))
        ]
        for generations in zip_longest(*schedules):
            pairs = zip(self.islands, generations, strict=True)
            if turn := {island: quotas[island] for island, quotas in pairs if quotas}:
                yield turn

    def _generations(self) -> Iterator[Turn]:
        n_broods = sum(len(island.broods) for island in self.islands)
        largest = min(LARGEST_BROOD, max(self.budget / n_broods / _FEWEST_GENERATIONS, 4))
        size, planned = _FIRST_BROOD, 0
        while planned < self.budget:
            total = int(min(n_broods * int(min(size, largest)), self.budget - planned))
            planned += total
            shares = ((total + index) // n_broods for index in range(n_broods))
            yield {island: [*islice(shares, len(island.broods))] for island in self.islands}
            size = min(self.leader.problem.policy.brood_growth * size, LARGEST_BROOD)

    def _breed(self, pool: ThreadPoolExecutor, threads: int, turn: Turn) -> bool:
        """One generation. False if the time ran out."""
        n_candidates = sum(map(sum, turn.values()))
        self.spent += n_candidates
        tasks = [partial(self.pursuer.advance, self.stop)]
        for island, quotas in turn.items():
            tasks += island.tasks(quotas, self.stop)  # type: ignore[arg-type]
        pending = iter(tasks)
        workers = [pool.submit(_work_through, pending) for _ in range(min(threads, len(tasks)))]
        try:
            left = self.started + self.seconds - time.monotonic()
            # The first generation is needed for there to be any law at all.
            is_first = not len(self.leader.hall.filled)
            self.stop[0] = bool(
                wait(workers, None if is_first else min(max(left, 0), 1e6)).not_done
            )
        except KeyboardInterrupt:
            self.stop[0] = 1
            raise
        finally:
            for worker in workers:
                worker.result()
            for campaign in self.campaigns:
                campaign.collect(turn, n_candidates)
        return not self.stop[0] and time.monotonic() < self.started + self.seconds

    def _early_ending(self) -> Ending | None:
        if self.pursuer.is_exact:
            return "exact"
        if any(one.is_exact and one.idle >= _IDLE_WHEN_EXACT for one in self.campaigns):
            return "exact"
        leader = self.leader
        if not self.stops_early or not len(leader.hall.filled):
            return None
        agreeing, _ = leader.agreement(leader.hall.best)
        agreed = any(agreeing >= needed and leader.idle >= idle for needed, idle in _AGREEMENTS)
        return (
            "agreement" if agreed and not (leader.is_outfitted or leader.leaves_a_pattern) else None
        )

    def _share_done(self) -> float:
        """By the clock only if there is no other budget, since that wouldn't repeat."""
        if self.budget < math.inf:
            return self.spent / self.budget
        return (time.monotonic() - self.started) / self.seconds

    def _progress(self) -> Progress:
        hall, seconds = self.leader.hall, time.monotonic() - self.started
        done = min(1, max(self._share_done(), seconds / self.seconds))
        raced = sum(island.raced for island in self.islands)
        return Progress(raced, seconds, done, float(hall.models.loss[hall.best]), self._best)

    def _best(self) -> Scored | None:
        if not len(self.leader.hall.filled):
            return None
        fitted = self.leader.fitted(self.leader.hall.best)
        model = Finisher(self.leader).restored(self.leader.model(fitted))
        return Scored(model, fitted.loss) if model else None


def _work_through(tasks: Iterator[Callable[[], None]]) -> None:
    for task in tasks:
        task()
