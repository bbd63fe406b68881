"""What the views' conditions explain of a law's parameters."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from manyview.core.views import Dataset, Floats
from manyview.errors import UserError
from manyview.model.model import Model


@dataclass(frozen=True)
class Effect:
    condition: str
    slope: float  # of the parameter, for each unit of the condition
    low: float
    high: float
    p: float
    share: float  # of the parameter's variance between views that it explains


@dataclass(frozen=True)
class Contender:
    """A relation that the views allow."""

    formula: str
    weight: float


@dataclass(frozen=True)
class Dependence:
    name: str
    values: Sequence[float]  # in each view, as fitted before any was tied
    errors: Sequence[float]
    relation: Model | None  # the part of the final law that took its place; None if it stays free
    effects: Sequence[Effect] = ()  # if it stays free
    shortlist: Sequence[Contender] = ()  # if it doesn't, with its own relation first

    def at(self, conditions: Floats) -> Floats:
        assert self.relation
        n_others = len(self.relation.names.inputs) - conditions.shape[1]
        return self.relation.predict(np.pad(conditions, [(0, 0), (n_others, 0)]))


@dataclass(frozen=True)
class Miss:
    """On a view that was left out, with any others at its conditions."""

    error: float  # the root mean square
    share: float  # of that of its y
    fitted: Sequence[str]  # the parameters that stayed free, so that it is no prediction


@dataclass(frozen=True)
class Conditioning:
    curve: Model  # the law before
    dependences: Sequence[Dependence]
    left_out: Mapping[str, Miss]


def conditions_of(dataset: Dataset) -> Floats:
    """By view."""
    return np.array([view.X[0, -len(dataset.conditions) :] for view in dataset.views])


def check_conditions(dataset: Dataset) -> None:
    first = len(dataset.inputs) - len(dataset.conditions)
    if not first:
        raise UserError("The curve needs an input that is no condition.")
    for column, name in enumerate(dataset.conditions, start=first):
        for view in dataset.views:
            if np.ptp(values := view.X[:, column]):
                raise UserError(
                    f"A condition must be constant within each view, but {name} runs from "
                    f"{values.min():.15g} to {values.max():.15g} in {view.name!r}. Give it as an "
                    "input (--x), or name the views (--view)."
                )
        if len({view.X[0, column] for view in dataset.views}) < 2:
            raise UserError(
                f"{name} is the same in all views, so it can't explain how they differ."
            )
