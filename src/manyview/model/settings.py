"""What a search is told, whichever engine makes it. The Snakefile imports this."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from manyview.expression.operators import PAPER_OPERATORS


@dataclass(frozen=True)
class Settings:
    max_size: int = 15
    max_params: int = 2
    max_constants: int | None = None  # None leaves it to the engine
    operators: Sequence[str] = PAPER_OPERATORS
    aggregation: str | None = None  # None for the engine's default
    seed: int = 0
    time_limit: float = 1800
    options: Mapping[str, Any] = field(default_factory=dict)  # for the adapter's Options
