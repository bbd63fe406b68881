"""From many models to a front, the best few, and one choice."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from manyview.core.views import View
from manyview.model.families.family import EXACT_VARIANCE, Family
from manyview.model.model import Model
from manyview.stats.cost import cost
from manyview.stats.criteria import criteria, misfit, noise_floor
from manyview.stats.pattern import effective_share, serial_correlation

CRITERIA = ("tempered", "simple", "loss", "mdl", "bic", "aic")

# A node, or a larger model on the front, must lower the loss by this share to earn its place.
WORTHWHILE = 1e-3
# What "simple" gives up in loss for a shorter law: about a tenth in the size of residuals.
_SIMPLE_SLACK = 1.25
EXACT_LOSS = 1e-16  # no more than the rounding of the search's own units can leave
RIVAL_NATS = 4.6  # odds of 100 to 1
MOST_RIVALS = 5


@dataclass(frozen=True)
class Scored:
    model: Model
    loss: float  # `scores.training_loss`, reduced
    criteria: Mapping[str, float] = field(default_factory=dict)
    cost: float | None = None  # `cost` of its shortest spelling, if it has a shorter one
    weight: float | None = None  # on a shortlist: the chance that it is the law
    name: str | None = None  # there, that of its form in the library
    edge: float | None = None  # and its error on the held-out edge, as a share of y
    is_rival: bool = False  # whether it is the user's own formula


@dataclass(frozen=True)
class Selection:
    chosen: Scored | None
    front: list[Scored]  # by size, each better than the last
    top: list[Scored]  # by loss
    rivals: list[Scored]  # other curves that the criterion can hardly tell from the chosen
    shortlist: list[Scored] = field(default_factory=list, kw_only=True)  # by weight

    @classmethod
    def of_one(cls, model: Model) -> "Selection":
        """A law that no search has scored."""
        only = Scored(model, math.nan)
        return Selection(only, [only], [only], [])

    @property
    def model(self) -> Model:
        assert self.chosen
        return self.chosen.model

    @property
    def everything(self) -> list[Scored]:
        """Each once, and the chosen first."""
        listed = filter(None, [self.chosen, *self.front, *self.top, *self.rivals, *self.shortlist])
        return [*{id(one): one for one in listed}.values()]

    def mapped(self, change: Callable[[Scored], Scored]) -> "Selection":
        new = {id(one): change(one) for one in self.everything}
        groups = ([new[id(one)] for one in group] for group in (self.front, self.top, self.rivals))
        return Selection(
            new.get(id(self.chosen)), *groups, shortlist=[new[id(one)] for one in self.shortlist]
        )


def select(
    models: Sequence[Scored], views: Sequence[View], family: Family, criterion: str, n_top: int
) -> Selection:
    """The choice is always on the front: models that beat it only by fitting more values leave."""
    distinct: list[Scored] = []
    for one in sorted(models, key=_frugality):
        # Nearly the same loss means the same law, written at more length.
        if not any(math.isclose(one.loss, other.loss, rel_tol=WORTHWHILE) for other in distinct):
            distinct.append(replace(one, criteria=criteria(one.model, views, family).by_name()))
    if not distinct:
        return Selection(None, [], [], [])
    if criterion == "tempered":
        distinct = _with_tempered_length(distinct, views)
    chosen = _choose(distinct, criterion)
    top = sorted(distinct, key=lambda one: one.loss)[:n_top]
    return Selection(chosen, _front(distinct, chosen), top, _rivals(distinct, chosen, criterion))


def with_choice(others: Sequence[Scored], chosen: Scored, n_top: int) -> Selection:
    """With a law from elsewhere as the choice."""
    top = sorted([chosen, *others], key=lambda one: one.loss)[:n_top]
    return Selection(chosen, _front([chosen, *others], chosen), top, [])


def _with_tempered_length(models: Sequence[Scored], views: Sequence[View]) -> list[Scored]:
    """Description length above the shortest, with rows discounted if no law gets to the noise.

    Residuals with a serial correlation c hold as much as (1 - c)/(1 + c) as many independent ones.
    """
    floor, n_rows = noise_floor(views, None, EXACT_VARIANCE), sum(map(len, views))
    costs = [cost(one.model, views) if one.cost is None else one.cost for one in models]

    def lengths(rows: float) -> list[float]:
        return [
            float(rows / 2 * misfit(one.loss, floor) + spent)
            for one, spent in zip(models, costs, strict=True)
        ]

    plain = lengths(n_rows)
    correlation = serial_correlation(models[plain.index(min(plain))].model, views)
    tempered = lengths(n_rows * effective_share(correlation))
    return [
        replace(one, criteria={**one.criteria, "tempered": length - min(tempered)})
        for one, length in zip(models, tempered, strict=True)
    ]


def _front(models: Sequence[Scored], chosen: Scored) -> list[Scored]:
    front: list[Scored] = []
    for one in sorted(models, key=lambda one: (one.model.size, one is not chosen, one.loss)):
        larger = one.model.size > chosen.model.size
        displaced = one is not chosen and not larger and one.loss <= chosen.loss
        improves = not front or (
            one.loss < front[-1].loss and one.model.size > front[-1].model.size
        )
        if improves and not displaced:
            front.append(one)
    return front


def _rivals(models: Sequence[Scored], chosen: Scored, criterion: str) -> list[Scored]:
    name = criterion if criterion in chosen.criteria else "mdl"
    margin = RIVAL_NATS * (2 if name in ("aic", "bic") else 1)
    near = [
        one
        for one in models
        if one is not chosen and abs(one.criteria[name] - chosen.criteria[name]) < margin
    ]
    return sorted(near, key=lambda one: one.criteria[name])[:MOST_RIVALS]


def _choose(models: Sequence[Scored], criterion: str) -> Scored:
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


def _frugality(one: Scored) -> tuple[float, int, int, int, float]:
    return one.cost or 0, one.model.size, one.model.n_params, one.model.n_constants, one.loss
