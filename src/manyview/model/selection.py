"""From many models to a front, the best few, and one choice."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from manyview.core.views import View
from manyview.model.criteria import criteria
from manyview.model.model import Model

CRITERIA = ("loss", "mdl", "bic", "aic", "simple")

# A node, or a larger model on the front, must lower the loss by this share to earn its place.
WORTHWHILE = 1e-3
# What "simple" gives up in loss for a shorter law: about a tenth in the size of residuals.
_SIMPLE_SLACK = 1.25


@dataclass(frozen=True)
class Found:
    model: Model
    loss: float  # `scores.training_loss`, reduced
    criteria: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Selection:
    chosen: Found | None
    front: list[Found]  # by size, each better than the last
    top: list[Found]  # by loss


def select(models: Sequence[Found], views: Sequence[View], criterion: str, n_top: int) -> Selection:
    """The choice is always on the front: models that beat it only by fitting more values leave."""
    distinct: list[Found] = []
    for one in sorted(models, key=_frugality):
        # Nearly the same loss means the same law, written at more length.
        if not any(math.isclose(one.loss, other.loss, rel_tol=WORTHWHILE) for other in distinct):
            distinct.append(replace(one, criteria=criteria(one.model, views)))
    if not distinct:
        return Selection(None, [], [])
    chosen = _choose(distinct, criterion)
    front: list[Found] = []
    for one in sorted(distinct, key=lambda one: (one.model.size, one is not chosen, one.loss)):
        larger = one.model.size > chosen.model.size
        displaced = one is not chosen and not larger and one.loss <= chosen.loss
        improves = not front or (
            one.loss < front[-1].loss and one.model.size > front[-1].model.size
        )
        if improves and not displaced:
            front.append(one)
    return Selection(chosen, front, sorted(distinct, key=lambda one: one.loss)[:n_top])


def _choose(models: Sequence[Found], criterion: str) -> Found:
    if criterion != "simple":
        return min(models, key=lambda one: one.criteria.get(criterion, one.loss))
    # With many rows, description length pays for any node that trims a systematic misfit.
    best = _choose(models, "mdl")
    near = [
        one
        for one in models
        if one.loss <= best.loss * _SIMPLE_SLACK and one.model.n_params <= best.model.n_params
    ]
    enough = min(one.model.size for one in near)
    return _choose([one for one in models if one.model.size <= enough], "mdl")


def _frugality(one: Found) -> tuple[int, int, int, float]:
    return one.model.size, one.model.n_params, one.model.n_constants, one.loss
