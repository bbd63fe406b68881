"""What a run asks of a scheduler."""

import math
from dataclasses import dataclass

_SLOW_NODE = 4  # how much longer than expected a first attempt may take
_START_UP_SECONDS = 60


@dataclass(frozen=True)
class Demand:
    first_memory_mb: int
    expected_seconds: float
    longest_seconds: float  # after which the supervisor kills it
    max_job_hours: float

    def memory_mb(self, attempt: int) -> int:
        return int(self.first_memory_mb * 2 ** (attempt - 1))

    def runtime_minutes(self, attempt: int, batch_size: int = 1) -> int:
        """A retry gets all the time that the supervisor could allow, within its share of a job."""
        hoped = _SLOW_NODE * self.expected_seconds + _START_UP_SECONDS
        seconds = min(hoped, self.longest_seconds) if attempt == 1 else self.longest_seconds
        share = max(1, math.floor(60 * self.max_job_hours / batch_size))
        return min(math.ceil((seconds + _START_UP_SECONDS) / 60), share)

    @property
    def batch(self) -> str | None:
        """The Snakemake group of such runs; profiles say how many make a job."""
        seconds = self.expected_seconds
        return "short" if seconds <= 30 else "medium" if seconds <= 300 else None
