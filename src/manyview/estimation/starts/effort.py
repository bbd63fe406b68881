"""How hard a multistart tries, and which of several good fits it prefers."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from manyview.estimation.starts.screener import STEPS

POLE_PENALTY = 10.0  # a fit with a pole between its rows must be this much closer to be taken
NO_POLES = 1e100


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
