"""Runs the islands, epoch by epoch, until the budget is spent."""

import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Literal

import numpy as np

from manyview.core.views import View
from manyview.kernel.jit import load_entries
from manyview.model.contract import Settings
from manyview.model.selection import Found, Selection, select
from manyview.native.archive import absorb, clear, new_archive
from manyview.native.finishing import Finisher
from manyview.native.island import FULLY_FITTED, RACED, Island, evolve, new_island
from manyview.native.options import Options
from manyview.native.problem import Problem
from manyview.native.units import Units

__all__ = ["Progress", "Result", "load_entries", "search"]

EPOCH = 500  # candidates on each island
_FIRST_SIZE = 6
_YOUTH = 4  # epochs
_PROGRESS = 0.98  # a loss below this share of an island's record counts as improving
_PATIENCE = 0.6  # epochs without that, for each node of the size cap

Ending = Literal["candidates", "time", "interrupt"]


@dataclass(frozen=True)
class Progress:
    candidates: int
    seconds: float
    done: float  # the share of the budget
    loss: float
    best: Callable[[], Found | None]  # the best model so far, before pruning; call it at once


@dataclass(frozen=True)
class Result(Selection):
    candidates: int
    fully_fitted: int  # the candidates that weren't dropped after a fit to a few rows
    ended_by: Ending


def search(
    views: Sequence[View],
    settings: Settings,
    options: Options,
    threads: int = 1,
    on_progress: Callable[[Progress], None] | None = None,
) -> Result:
    """With a budget of candidates, a seed gives one result on any number of threads.

    Ctrl-C, or a KeyboardInterrupt from `on_progress`, returns the best so far.
    """
    problem = Problem.of(views, settings, options, Units.of(views, settings.operators))
    load_entries()
    started = time.monotonic()
    islands = [
        new_island(problem.rules(stream), problem.domain())
        for stream in range(1, options.islands + 1)
    ]
    rules = islands[0].rules
    hall = new_archive(rules, len(views))
    finisher = Finisher(problem)
    finders = np.zeros(len(hall.loss), np.int64)
    stop = np.zeros(1, np.int64)
    total = options.candidates or math.inf
    budgets = [
        (total + index) // len(islands) if options.candidates else total
        for index in range(len(islands))
    ]
    lives = [_Life(*pair) for pair in zip(islands, budgets, strict=True)]
    running: dict[Future[None], int] = {}
    ended_by: Ending = "candidates"

    def tally(entry: int) -> int:
        return sum(int(island.counts[entry]) for island in islands)

    def start_epoch(index: int) -> None:
        if quota := int(min(EPOCH, budgets[index])):
            budgets[index] -= quota
            running[pool.submit(evolve, islands[index], problem.rows, quota, stop)] = index

    # No island waits for another, since their epochs differ in cost by several times.
    with ThreadPoolExecutor(threads) as pool:
        try:
            for index in range(len(islands)):
                start_epoch(index)
            for n_epochs in count(1):
                left = started + settings.time_limit - time.monotonic()
                ended = wait(running, min(max(left, 0), 1e6), FIRST_COMPLETED).done
                if not ended or left < 0:
                    ended_by = "time" if running else "candidates"
                    break
                epoch = next(one for one in running if one in ended)
                epoch.result()
                index = running.pop(epoch)
                absorb(hall, finders, islands[index].archive, index)
                lives[index].end_epoch()
                start_epoch(index)
                if on_progress and n_epochs % len(islands) == 0:
                    seconds = time.monotonic() - started
                    done = min(1, max(n_epochs * EPOCH / total, seconds / settings.time_limit))
                    loss, best = float(hall.front[-1]), partial(finisher.best, hall)
                    on_progress(Progress(tally(RACED), seconds, done, loss, best))
        except KeyboardInterrupt:
            ended_by = "interrupt"
        finally:
            stop[0] = 1
    for index, island in enumerate(islands):
        absorb(hall, finders, island.archive, index)
    selection = select(finisher.contenders(hall), views, options.select, options.top)
    return Result(
        selection.chosen,
        selection.front,
        selection.top,
        tally(RACED),
        tally(FULLY_FITTED),
        ended_by,
    )


class _Life:
    """An island starts on small sizes, and starts afresh once it has stopped improving."""

    def __init__(self, island: Island, budget: float) -> None:
        self.island, self.max_size = island, int(island.rules["max_size"])
        self.youth = int(min(_YOUTH, budget / EPOCH / 2))
        self._begin()

    def _begin(self) -> None:
        self.record, self.age, self.idle_epochs = math.inf, 0, 0
        self._limit_size()

    def _limit_size(self) -> None:
        """Few small expressions exist, so a short time spent on them alone covers most."""
        young = self.age < self.youth
        limit = _FIRST_SIZE + self.age // 2 if young else self.max_size
        self.island.rules["max_size"] = min(limit, self.max_size)

    def end_epoch(self) -> None:
        """After the hall has taken the island's best."""
        self.age += 1
        self.idle_epochs += 1
        self._limit_size()
        if (best := self.island.archive.front[-1]) < self.record * _PROGRESS:
            self.record, self.idle_epochs = best, 0
        elif self.idle_epochs > _PATIENCE * self.max_size:
            clear(self.island.archive)
            self.island.seen[:] = 0
            self._begin()
