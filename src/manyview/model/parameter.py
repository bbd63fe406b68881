"""One value of a law, and what is declared of it before it is fitted."""

import math
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

Bounds = tuple[float, float]

UNBOUNDED: Bounds = (-math.inf, math.inf)


class Scope(Enum):
    """How a value differs from view to view. docs/statistics.md has the model."""

    OWN = "fitted to each view"
    RANDOM = "drawn for each view from a population"
    EXPLAINED = "given by the view's level and conditions"
    SHARED = "shared by all views"
    FIXED = "fixed"

    @property
    def differs_by_view(self) -> bool:
        return self not in (Scope.SHARED, Scope.FIXED)


class Prior(NamedTuple):
    """What is known of a value from elsewhere. With a deviation of 0 it is *pinned* in its view."""

    mean: float
    deviation: float
    view: str | None = None  # or None for all


@dataclass(frozen=True)
class Parameter:
    name: str  # the user's
    scope: Scope = Scope.OWN
    bounds: Bounds = UNBOUNDED
    start: float | None = None  # a fixed one stays there
    # What moves an explained value, or the centre of a random one.
    by: str | None = None  # a column, each of whose levels has a coefficient
    covariates: tuple[str, ...] = ()  # conditions, each with a slope
    distribution: str | None = None  # of a random one: "log" or "normal", or open to the data
    priors: tuple[Prior, ...] = ()  # a later one takes the place of an earlier one in its view
