"""Laws that are the same family of curves."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from manyview.core.views import Array
from manyview.expression.tree import size
from manyview.search.weigh.candidates import Candidate

_SAME_SQUARES = 2e-5
_ODD_SPELLING = 1.5  # nats, since among many spellings one will suit the views by luck
# By how much a usual spelling may be worse, if it needs more parameters and if it doesn't.
_FOR_A_NAME, _FOR_A_SPELLING = 1.5, 8.0


@dataclass(frozen=True, eq=False)
class Kin:
    """Spellings of one family, by their evidence. They differ in what views can share."""

    members: Sequence[Candidate]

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
        if named := [one for one in close if one.is_named]:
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
        return (
            one.evidence
            - one.far_nats
            - (0 if one.is_usual else _ODD_SPELLING + min(one.nats - self.nats, _ODD_SPELLING))
        )

    @property
    def evidence(self) -> float:
        return self.members[0].evidence

    @cached_property
    def nats(self) -> float:
        return min(one.nats for one in self.members)

    @cached_property
    def score(self) -> float:
        return max(map(self._merit, self.members)) - self.nats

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
