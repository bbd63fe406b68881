"""Finds the sums of terms that the linear responses make likeliest, with views as a population."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, combinations, groupby

import numpy as np

from manyview.core.views import Floats
from manyview.search.rates.regression import gains_of_terms, regressions
from manyview.search.rates.responses import Responses
from manyview.search.rates.terms import Term
from manyview.stats.criteria import misfit

Entries = tuple[int, ...]
Form = frozenset[tuple[int, str]]  # the states' terms, whatever the guesses at their own values

_MOST_TERMS = 5  # in a rate
_AGAIN = 2.0  # nats for a term that another rate has too, since what one state loses another gains
_OF_OWN_STATE = 0.5  # nats in favour of a term that has the state whose rate it is in
_A_VIEWS_OWN = 3.0  # the χ² that a coefficient costs if each view has its own, about as in BIC
_PARENTS = 12  # in a round
_BEAM, _ADDED, _SWAPPED = 6, 12, 4  # laws of each size, and the terms that each tries
_HOPELESS = 30.0  # nats behind the best
_THRIFT = 3.0  # times the prior's nats, for a second choice of each size
_FAR_WORSE = 3.0  # times a variance
_MOST_IN_SETS = 4
_ALL_SETS_OF, _CHOICES = 10, 4  # products that are tried in all small sets, and sums of a rate


@dataclass(frozen=True)
class Sum:
    entries: Entries
    score: float
    misfit: float  # as a variance
    spreads: Floats  # between views, by column
    coefficients: Floats  # by view and column


class Proposer:
    def __init__(
        self, terms: Sequence[Term], responses: Responses, share: float, least: float
    ) -> None:
        """Rows count as this `share`, and the noise as no less than the `least` variance."""
        n_states, self.share = len(responses.starts) // len(terms), share
        self.is_barred = np.zeros(len(responses.starts), bool)
        self.terms, self.n_states, self.responses = terms, n_states, responses
        self.parts = [(state, one.form) for state in range(n_states) for one in terms]
        own = [f"Y{state + 1}" in form for state, form in self.parts]
        self.nats = np.tile([one.nats for one in terms], n_states) - _OF_OWN_STATE * np.array(
            own
        ) * (n_states > 1)
        numbers = {part: number for number, part in enumerate(dict.fromkeys(self.parts))}
        self.kinds = np.array([numbers[part] for part in self.parts])
        self.variance, self.least = 1.0, least
        self.best: dict[Form, Sum] = {}
        self._seen: set[Entries] = set()

    def form_of(self, entries: Entries) -> Form:
        return frozenset(self.parts[one] for one in entries)

    def columns_of(self, entries: Entries) -> list[int]:
        starts, widths = self.responses.starts, self.responses.widths
        return [starts[one] + more for one in entries for more in range(widths[one])]

    def price(self, entries: Entries) -> float:
        forms, nats = set[str](), 0.0
        for one in sorted(entries, key=self.nats.__getitem__):
            form = self.parts[one][1]
            nats += min(self.nats[one], _AGAIN) if form in forms else self.nats[one]
            forms.add(form)
        return nats

    def run(self, seeds: Iterable[Entries], most_rounds: int) -> list[Sum]:
        """The best first. A few of each size get a term more, a term less, or one exchanged."""
        expanded = set[Entries]()
        self._score([(), *seeds])
        for _ in range(most_rounds):
            ranked = sorted(self.best.values(), key=lambda one: -one.score)
            if abs(math.log(max(ranked[0].misfit, self.least) / self.variance)) > 0.2:
                self.variance, self.best, self._seen = max(ranked[0].misfit, self.least), {}, set()
                self._score([(), *(one.entries for one in ranked[: 40 * _BEAM])])
                ranked = sorted(self.best.values(), key=lambda one: -one.score)
            parents = [one for one in _leaders(ranked) if one.entries not in expanded][:_PARENTS]
            if not parents:
                break
            expanded |= {one.entries for one in parents}
            self._score(child for one in parents for child in self._children(one))
        return sorted(self.best.values(), key=lambda one: -one.score)

    def _children(self, parent: Sum) -> Iterator[Entries]:
        entries, owners = (
            parent.entries,
            np.repeat(parent.entries, self.responses.widths[[*parent.entries]]),
        )
        yield from self._with_one_more(entries, parent.spreads, _ADDED)
        for one in entries:
            fewer = tuple(other for other in entries if other != one)
            yield fewer
            yield from self._with_one_more(fewer, parent.spreads[owners != one], _SWAPPED)
            for other in (one - 1, one + 1):
                if 0 <= other < len(self.kinds) and self.kinds[other] == self.kinds[one]:
                    yield tuple(sorted((*fewer, other)))

    def _with_one_more(self, entries: Entries, spreads: Floats, count: int) -> Iterator[Entries]:
        """By what a term's column would gain, shared or each view's own, less its price."""
        shared, own = gains_of_terms(
            self.responses, self.columns_of(entries), spreads, self.variance
        )
        own -= _A_VIEWS_OWN * len(self.responses.grams)
        gains = self.share * np.maximum(shared, own) / 2 - self.nats
        gains[self.is_barred] = -np.inf
        gains[np.isin(self.kinds, self.kinds[[*entries]])] = -np.inf
        for state, used in Counter(self.parts[one][0] for one in entries).items():
            gains[state * len(self.terms) :][: len(self.terms) * (used >= _MOST_TERMS)] = -np.inf
        order = np.argsort(-gains)
        order = order[np.sort(np.unique(self.kinds[order], return_index=True)[1])]
        # The cheapest terms are always tried, since one may pay only together with another.
        cheap = order[np.argsort(self.nats[order], kind="stable")[: count // 4 * self.n_states]]
        for one in {*order[:count].tolist(), *cheap.tolist()}:
            if gains[one] > -np.inf:
                yield tuple(sorted((*entries, one)))

    def _score(self, laws: Iterable[Entries]) -> None:
        fresh = [one for one in dict.fromkeys(laws) if one not in self._seen]
        self._seen |= {*fresh}
        for one in self.fitted(fresh):
            form = self.form_of(one.entries)
            if one.score > (self.best[form].score if form in self.best else -math.inf):
                self.best[form] = one

    def fitted(self, laws: Iterable[Entries]) -> Iterator[Sum]:
        placed = sorted(((self.columns_of(one), one) for one in laws), key=lambda one: len(one[0]))
        for _, group in groupby(placed, lambda one: len(one[0])):
            columns, alike = zip(*group, strict=True)
            fits = regressions(self.responses, np.array(columns, int), self.variance)
            nats = self.share * self.responses.n_rows / 2 * misfit(fits.variances, self.least)
            for entries, cost, *found in zip(alike, nats + fits.occam, *fits[1:], strict=True):
                if math.isfinite(cost + found[-1].sum()):
                    yield Sum(entries, -cost - self.price(entries), *found)

    def worth_weighing(self, found: Sequence[Sum], count: int) -> list[Sum]:
        """The best, and those of each smaller size, since errors of tracks favour large ones."""
        found = [one for one in found if one.misfit < _FAR_WORSE * max(found[0].misfit, self.least)]
        plainest = sorted(found, key=lambda one: _THRIFT * self.price(one.entries) - one.score)
        by_size = [{len(one.entries): one for one in order[::-1]} for order in (found, plainest)]
        smaller = [
            one[size]
            for size in range(len(found[0].entries), 0, -1)
            for one in by_size
            if size in one
        ]
        return [*{one.entries: one for one in (plainest[0], *found[:count], *smaller)}.values()]

    def _plain_sums(self, state: int, most: int) -> Iterator[Entries]:
        products = [
            at for at, one in enumerate(self.terms, state * len(self.terms)) if one.is_product
        ]
        cheapest = sorted(sorted(products, key=self.nats.__getitem__)[:_ALL_SETS_OF])
        return (one for size in range(1, most + 1) for one in combinations(cheapest, size))

    def plainer(self, entries: Entries) -> Iterator[Sum]:
        """With a rate replaced by a cheaper sum of products.

        Slight errors of the tracks tell against a fast rate, so it may only seem to fit worse.
        """
        for state in range(self.n_states):
            others = tuple(one for one in entries if self.parts[one][0] != state)
            laws = {tuple(sorted(others + one)) for one in self._plain_sums(state, _MOST_IN_SETS)}
            cheaper = sorted(one for one in laws if self.price(one) < self.price(entries))
            by_size: dict[int, list[Sum]] = {}
            for one in sorted(self.fitted(cheaper), key=lambda one: -one.score):
                if one.misfit < _FAR_WORSE * self.variance:
                    by_size.setdefault(len(one.entries), []).append(one)
            yield from (one for alike in by_size.values() for one in alike[:_CHOICES])

    def state_by_state(self, is_plain: bool, most_rounds: int) -> list[Sum]:
        """For tracks in which no state drives another. Plain laws have only products of states."""
        choices = []
        for state in range(self.n_states):
            alone = Proposer(self.terms, self.responses.of_state(state), self.share, self.least)
            is_own = np.array([part[0] == state for part in self.parts])
            is_product = np.tile([one.is_product for one in self.terms], self.n_states)
            alone.is_barred = ~(is_own & (is_product | (not is_plain)))
            sets = self._plain_sums(state, _MOST_IN_SETS if is_plain else 2)
            found = alone.worth_weighing(alone.run(sets, most_rounds), 1)
            choices.append([one.entries for one in found[:_CHOICES]])
        firsts = [one[0] for one in choices]
        laws = [[one[:2][-1] for one in choices]] + [
            [*firsts[:state], other, *firsts[state + 1 :]]
            for state, own in enumerate(choices)
            for other in own
        ]
        return sorted(self.fitted({(*chain(*one),) for one in laws}), key=lambda one: -one.score)


def _leaders(ranked: Sequence[Sum]) -> Iterator[Sum]:
    """Those of each size, and more of the best of all."""
    taken, largest = Counter[int](), len(ranked[0].entries) + 1
    for rank, one in enumerate(ranked):
        size, is_near = len(one.entries), one.score > ranked[0].score - _HOPELESS
        taken[size] += 1
        if size <= largest and (
            taken[size] <= (_BEAM if is_near or size >= largest - 2 else 2)
            or (is_near and rank < 2 * _BEAM)
        ):
            yield one
