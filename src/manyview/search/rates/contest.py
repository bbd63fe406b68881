"""Proposes rate laws from linear responses, and weighs the best by their integrated curves.

The two take turns: each round's best law gives the tracks about which the next round proposes.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from manyview.core.views import Array, Floats, View
from manyview.estimation.fitting import Method
from manyview.estimation.starts.effort import Effort
from manyview.estimation.starts.multistart import Multistart
from manyview.estimation.starts.screener import Screener
from manyview.expression.system import EXACT, ROUGH, System
from manyview.model.families.family import Family
from manyview.model.families.normal import Weighted
from manyview.model.model import Model
from manyview.search.loop import Budget
from manyview.search.rates.laws import RateBench, RateLaw, as_law
from manyview.search.rates.proposing import Proposer
from manyview.search.rates.responses import Responses
from manyview.search.rates.terms import terms_for, terms_with_inputs
from manyview.search.rates.tracks import Tracks, forgetting, noise_about, sketched, under
from manyview.search.weigh.candidates import Candidate
from manyview.search.weigh.evidence import weigh
from manyview.search.weigh.families import Kin, families
from manyview.stats.pattern import effective_share, serial_correlation

_MEMORIES = (0.0, 15.0)  # the rates at which the first tracks forget, over a view's whole time
_ROUNDS, _STEPS = 7, 12
_SKETCHY = 0.25  # what a row counts for beside the smoother's errors
_WEIGHED, _SEEDS, _FINALISTS = 14, 40, 16
_FITS = 1.5  # times the variance that the smoother leaves
_ASTRAY = 4.0  # likewise, from which a start is mended
_WORTH_WEIGHING = 25.0  # nats behind the best
_MENDED = 3  # laws of a round
_PATTERN = 0.2  # a serial correlation
_NO_CAPS = 99, 99
_BRIEF = Effort(is_quick=True, steps=8)


class RateContest:
    """Unless it `learns_noise`, the family weighs the rows."""

    def __init__(
        self,
        views: Sequence[View],
        frame: System,
        family: Family,
        learns_noise: bool,
        budget: Budget,
    ) -> None:
        self.originals, self.frame, self.budget = views, frame, budget
        self.family, self.learns_noise, self.n_states = family, learns_noise, len(frame.states)
        self.sketch, spreads, self.knows_noise = sketched(views, frame)
        states, inputs = self.sketch.states, [*self.sketch.inputs.items()]
        held = dict(inputs[place] for place in frame.held)
        self.terms = terms_for(states.min(axis=(0, 1)), states.max(axis=(0, 1)))
        self.terms += terms_with_inputs(held, self.n_states)
        self.laws: dict[object, RateLaw] = {}
        self.share, self._proposed = 1.0, list[RateLaw]()
        self.bench = self._bench(spreads, None)

    def _bench(self, spreads: Sequence[Floats], model: Model | None) -> RateBench:
        views, family = self.originals, self.family
        if self.learns_noise:
            says = family.weights(views, model)
            spreads = [one / np.sqrt(say) for one, say in zip(spreads, says, strict=True)]
        else:
            views = family.working(views, model) if model else family.weighted(views, None)
            spreads = [
                one.error_scale + 0 * one.y
                if one.spread is not None or one.sigma is not None
                else np.ones(len(one))
                for one in views
            ]
        weighted = [
            View(one.name, one.X, one.y, own) for one, own in zip(views, spreads, strict=True)
        ]
        return RateBench(
            weighted, self.knows_noise if self.learns_noise else not family.base.HAS_SCALE
        )

    @property
    def ranked(self) -> list[RateLaw]:
        return sorted(
            (one for one in self.laws.values() if one.evidence > -math.inf),
            key=lambda one: -one.score,
        )

    def first_rounds(self, named: Sequence[RateLaw]) -> Iterator[Sequence[RateLaw]]:
        """About the smoother's tracks."""
        for rate in _MEMORIES:
            proposer = self._proposer(forgetting(self.sketch, rate), _SKETCHY)
            if not self.laws:
                yield [as_law(still, proposer, self.frame) for still in proposer.fitted([()])]
            for is_plain in (True, False):
                found = proposer.state_by_state(is_plain, _STEPS)
                laws = [as_law(rates, proposer, self.frame) for rates in found]
                self._proposed = laws + self._proposed
                yield laws
        yield named
        self._reweigh()

    def later_rounds(self) -> Iterator[Sequence[RateLaw]]:
        """About the tracks of the best law so far."""
        about = set[object]()
        for done in range(_ROUNDS):
            ranked = self.ranked
            fits = self._fits(ranked[0])
            guides = [one for one in ranked[: 2 if fits else None] if (one.key, fits) not in about]
            if not guides:
                return
            guide = guides[0] if fits or done % 2 else self._proposed[0]
            about.add((guide.key, fits))
            assert isinstance(guide.tree, System)
            tracks = under(guide.tree, guide.values, self.sketch, fits) or self.sketch
            seeds = [one.entries for one in (*self._proposed, *ranked[:_SEEDS])]
            proposer = self._proposer(tracks, 1 if fits else _SKETCHY)
            found = proposer.worth_weighing(
                proposer.run(seeds, _STEPS), _WEIGHED if fits else _WEIGHED // 3
            )
            found += proposer.plainer(guide.entries) if fits and guide is ranked[0] else ()
            self._proposed = [as_law(one, proposer, self.frame) for one in found]
            yield self._proposed
            if done in (0, 2):
                self._reweigh()

    def families(self) -> list[Kin]:
        """Each law that changes stands alone, until `finalists` groups the same curves."""
        return [Kin([law]) for law in self.ranked if law.form or law.law]

    def is_exact(self, law: Candidate) -> bool:
        """Whether only the errors of its solution are left."""
        return self._variance(law) < 10 * self.bench.rounding

    def _fits(self, law: RateLaw) -> bool:
        """Whether its curves are as good as the smoother's."""
        is_closer = self.knows_noise and self._variance(law) < self.bench.noise / _FITS
        return is_closer or self.is_exact(law) or self._correlation(law) < _PATTERN

    def _model(self, law: RateLaw) -> Model:
        return Model.of_table(law.tree, law.values, self.originals)

    def _correlation(self, law: RateLaw) -> float:
        return serial_correlation(self._model(law), self.bench.views)

    def _proposer(self, tracks: Tracks, share: float) -> Proposer:
        least = self.bench.least_variance / self.bench.noise
        responses = Responses(self.terms, tracks, self.bench.views, self.frame.dosed)
        return Proposer(self.terms, responses, share, least)

    def enter(self, laws: Sequence[RateLaw]) -> None:
        """A law that is known gets another try only from a start that fits better."""
        fresh, bench = [], self.bench
        good = _FITS * (self.ranked[0].variance if self.laws and self._fits(self.ranked[0]) else 0)
        for one in laws:
            known = self.laws.get(one.key)
            if known and known.variance < good and not self._variance(one) < known.variance:
                continue
            if one.form and not self.budget.is_spent:
                self._mend(one)
            fresh.append(one)
        weigh(bench, fresh, self.share, None)
        if fresh and len(self.originals) > 2:
            leaders = sorted(fresh, key=lambda one: -one.score)[:_MENDED]
            weigh(bench, [one for one in leaders if self._lend(one)], self.share, None)
        for one in fresh:
            if one.key not in self.laws or one.evidence > self.laws[one.key].evidence:
                self.laws[one.key] = one

    def _variance(self, law: Candidate) -> float:
        return float(self.bench.misses(law).sum() / self.bench.n_rows)

    def _mend(self, law: RateLaw) -> None:
        """The views whose start is astray."""
        bench = self.bench
        misses = np.nan_to_num(bench.misses(law), nan=np.inf)
        picks = np.flatnonzero(misses > _ASTRAY * bench.noise * bench.lengths)
        if len(picks):
            self._restart(law, picks, law.values[:0], misses[picks] / 2)

    def _lend(self, law: RateLaw) -> bool:
        """Whether views that fit far worse than the others gain from starting at their values."""
        bench = self.bench
        misses = np.nan_to_num(bench.misses(law) / bench.lengths, nan=np.inf)
        poor = np.flatnonzero(misses > _FITS * max(np.median(misses), bench.noise))
        if not len(poor) or not misses.min() < _ASTRAY * bench.noise:
            return False
        lenders = np.delete(law.values, poor, axis=0)
        return self._restart(law, poor, lenders, 0.8 * (misses * bench.lengths)[poor])

    def _restart(self, law: RateLaw, views: Array, hints: Floats, to_beat: Floats) -> bool:
        """Whether any of these views gets below its sum of squares, and so takes new values."""
        search = Multistart(self._screener(law, ROUGH), _BRIEF)
        rows, losses = search.extended(law.values, hints, views, eases=True)
        helps = losses * self.bench.noise < to_beat
        law.values = law.values.copy()
        law.values[views[helps]] = rows[helps]
        return bool(helps.any())

    def _screener(self, law: RateLaw, tolerance: float) -> Screener:
        problem = Method(family=Weighted()).problem(law.tree, self.bench.views)
        return Screener(replace(problem, law=problem.law.roughly(tolerance)))

    def _reweigh(self) -> None:
        """With the noise that the best law shows, if that fits."""
        if not (ranked := self.ranked):
            return
        best = ranked[0]
        spare = 1 - min(best.values.size / self.bench.n_rows, 0.9) + np.zeros(self.bench.n_rows)
        if self._fits(best):
            spreads, self.knows_noise = noise_about(
                self.originals, self.n_states, self.bench.curves(best), spare
            )
            self.bench = self._bench(spreads, self._model(best))
        pattern = 0 if self.is_exact(best) else self._correlation(best)
        self.share = effective_share(pattern)
        kept = [
            one
            for rank, one in enumerate(ranked)
            if rank < 2 * _FINALISTS or one.law or not one.form
        ]
        self.laws = {one.key: one for one in kept}
        weigh(self.bench, kept, self.share, None)

    @np.errstate(all="ignore")
    def finalists(self) -> list[Kin]:
        """With what their views share. The best first."""
        self._reweigh()
        ranked = self.ranked
        near = [one for one in ranked[:_FINALISTS] if one.score > ranked[0].score - _WORTH_WEIGHING]
        laws = [*dict.fromkeys([*near, *(one for one in ranked if one.law or not one.form)])]
        weigh(self.bench, laws, self.share, _NO_CAPS)
        laws = [one for one in laws if one.evidence > -math.inf]
        for one in laws:
            is_doubled = sum(len(other.names) == len(one.names) for other in laws) > 1
            screener = self._screener(one, ROUGH if self.bench.noise > 1e-5 else EXACT)
            one.squares = screener.each(one.values.copy(), steps=25 * is_doubled, tolerance=1e-7)
        return families(laws, self.bench.lengths)
