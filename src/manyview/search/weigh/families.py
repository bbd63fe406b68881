"""Laws that are the same family of curves, and the weight of each family."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from manyview.core.views import Array, Floats
from manyview.expression.tree import size
from manyview.search.weigh.candidates import Candidate

# These are set by simulation, so that a weight of 0.9 is right nine times in ten.
_TEMPERATURE = 1.15
_UNTRIED = 0.035  # the odds that the law is none of those that were tried
# They double for a best law of so many nats on so many rows, since few of its like were tried.
_RARE, _FEW_ROWS, _NATS_A_FACTOR = 10.0, 40, 3.0

# They grow if another law has more evidence, and if the best needs several constants to bend it.
_FOR_A_NAT, _MOST_BY_PRIOR, _IF_BENT = 3.7, 2.0, 3.0

_IF_CROWDED = 3.0
_LIKELY = 0.15
_SAME_SQUARES = 2e-5
_ODD_SPELLING = 1.5  # nats, since among many spellings one will suit the views by luck
# By how much a usual spelling may be worse, if it needs more parameters and if it doesn't.
_FOR_A_NAME, _FOR_A_SPELLING = 1.5, 8.0


@dataclass(frozen=True, eq=False)
class Kin:
    """Spellings of one family, by their evidence. They differ in what views can share."""

    members: Sequence[Candidate]
    way: int | None = None  # of the best one's `sharings`, if it stands for that alone

    def by_sharing(self) -> list["Kin"]:
        """For its likeliest way of sharing, and for a second if that is likely too."""
        ways = enumerate(self.best.sharings)
        return [
            Kin(self.members, way) for way, (_, chance) in ways if not way or chance > _LIKELY
        ] or [self]

    @property
    def chance(self) -> float:
        return 1.0 if self.way is None else self.best.sharings[self.way][1]

    @property
    def is_shared(self) -> Array:
        return self.best.is_shared if self.way is None else self.best.sharings[self.way][0]

    @cached_property
    def best(self) -> Candidate:
        """A named spelling or a usual one, unless another suits the views clearly better."""
        top = max(self.members, key=self._merit)
        n_params = np.sum(~top.is_shared)
        close = [
            one
            for one in self.members
            if self._merit(one)
            > self._merit(top)
            - (_FOR_A_NAME if np.sum(~one.is_shared) > n_params else _FOR_A_SPELLING)
        ]
        if named := [one for one in close if one.law]:
            best = max(one.evidence for one in named)
            return min(
                (one for one in named if one.is_favoured or one.evidence > best - _FOR_A_NAME),
                key=lambda one: one.precedence,
            )
        return max(
            close,
            key=lambda one: (
                not one.divides_by_input,
                one.is_usual,
                round(self._merit(one)) - one.n_negative,
                -size(one.tree),
            ),
        )

    def _merit(self, one: Candidate) -> float:
        return one.evidence - (
            0 if one.is_usual else _ODD_SPELLING + min(one.nats - self.nats, _ODD_SPELLING)
        )

    @property
    def evidence(self) -> float:
        return self.members[0].evidence

    @cached_property
    def nats(self) -> float:
        return min(one.nats for one in self.members)

    @cached_property
    def score(self) -> float:
        return (
            max(map(self._merit, self.members)) - self.nats + _TEMPERATURE * math.log(self.chance)
        )

    @property
    def named(self) -> list[Candidate]:
        return [one for one in self.members if one.law]


@np.errstate(invalid="ignore")
def families(laws: Iterable[Candidate], lengths: Array) -> list[Kin]:
    """The best first. `lengths` are the rows behind each of a law's `squares`."""
    groups: dict[int, list[list[Candidate]]] = {}
    for one in sorted(laws, key=lambda one: -one.evidence):
        known = groups.setdefault(len(one.names), [])
        telling = lengths > len(one.names)
        same = [group[0].key == one.key and not one.key[1] for group in known]
        if known and telling.any():
            gaps = np.abs(np.array([group[0].squares for group in known]) - one.squares)
            same |= np.mean((gaps < _SAME_SQUARES * one.squares + 1e-15)[:, telling], axis=1) >= 0.5
        if np.any(same):
            known[int(np.argmax(same))].append(one)
        else:
            known.append([one])
    return sorted(
        (Kin(group) for alike in groups.values() for group in alike), key=lambda kin: -kin.score
    )


def weights_of(ranked: Sequence[Kin], n_rows: float, barred: float) -> Floats:
    """What they leave of 1 is the weight of all other laws, such as one with the score `barred`."""
    odds = np.exp((np.array([kin.score for kin in ranked]) - ranked[0].score) / _TEMPERATURE)
    whole = {id(kin.members): one / kin.chance for kin, one in zip(ranked, odds, strict=True)}
    total = sum(whole.values()) + math.exp(min((barred - ranked[0].score) / _TEMPERATURE, 50))
    # Where many laws that were tried will do, so will many that weren't.
    crowding = min(_IF_CROWDED * (1 - 1 / ranked[0].chance / total) ** 2, 1)
    return np.asarray(odds / total / (1 + crowding + _untried(ranked, n_rows)))


def _untried(ranked: Sequence[Kin], n_rows: float) -> float:
    """The odds that the best law only stands in for one that wasn't tried."""
    top = ranked[0]
    rarity = math.exp(min((top.nats - _RARE) / _NATS_A_FACTOR, 4)) * _FEW_ROWS / n_rows
    n_values = len(top.best.names)  # a law with fewer may be a mere special case
    others = [
        kin.evidence
        for kin in ranked
        if kin.members is not top.members and len(kin.best.names) >= n_values
    ]
    by_prior = np.clip(max(others, default=-math.inf) - top.evidence, 0, _MOST_BY_PRIOR)
    n_bends = int(np.sum(top.is_shared & top.best.is_bent)) if len(top.best.values) > 1 else 0
    return float(_UNTRIED * (1 + rarity) * _FOR_A_NAT**by_prior * (_IF_BENT if n_bends > 1 else 1))
