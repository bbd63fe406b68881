"""A search's best model over time, as its worker sees it."""

import math
from typing import Any

_STEPS_PER_DECADE = 10  # of CPU time
_EARLIEST = 1e-3  # seconds


class History:
    """Keeps the last improvement within each step of time, so a long search stays a short list."""

    def __init__(self) -> None:
        self.milestones: list[dict[str, Any]] = []
        self._lowest = math.inf

    def note(self, candidate: dict[str, Any], cpu_seconds: float) -> None:
        if not candidate["loss"] < self._lowest:
            return
        self._lowest = candidate["loss"]
        if self.milestones and _step(self.milestones[-1]["cpu_seconds"]) == _step(cpu_seconds):
            self.milestones.pop()
        self.milestones.append(candidate | {"cpu_seconds": cpu_seconds})


def _step(seconds: float) -> int:
    return math.ceil(_STEPS_PER_DECADE * math.log10(max(seconds, _EARLIEST)))
