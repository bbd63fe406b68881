"""The one search loop. Proposers put laws forward, and an arena fits and scores them.

Formulas, sparse views, templates, rate laws and relations to conditions differ only in their
proposers, and in how their arena fits a law quickly.
"""

import math
import time
from collections.abc import Iterable, Sequence
from typing import Any, Protocol

from manyview.search.weigh.candidates import Candidate
from manyview.search.weigh.families import Kin

# A generator, so that each round can build on how the earlier ones fared.
Proposer = Iterable[Sequence[Candidate]]


class Arena(Protocol):
    def enter(self, laws: Sequence[Any]) -> None:
        """Fits these laws, and gives each its evidence and its prior."""

    def families(self) -> list[Kin]:
        """The laws so far, the best first. Those with the same curves form a family."""


class Budget:
    """The time that a search may take, and what has cut it short."""

    def __init__(self, seconds: float | None = None) -> None:
        self.deadline = time.monotonic() + (seconds or math.inf)
        self.is_interrupted = self.is_overdue = False

    @property
    def is_spent(self) -> bool:
        self.is_overdue |= time.monotonic() > self.deadline
        return self.is_interrupted or self.is_overdue


def search(arena: Arena, proposers: Iterable[Proposer], budget: Budget) -> None:
    """Each proposer takes its turn, until it has no more to try. Ctrl-C keeps what was scored."""
    try:
        for proposer in proposers:
            for laws in proposer:
                arena.enter(laws)
                if budget.is_spent and arena.families():
                    return
    except KeyboardInterrupt:
        budget.is_interrupted = True
        if not arena.families():
            raise
