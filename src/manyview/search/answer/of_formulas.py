"""Finishes the laws of a contest between formulas."""

import logging
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from manyview.core.sampling import some_rows, some_views
from manyview.core.views import Array, View
from manyview.errors import UserError
from manyview.estimation.fitting import Method, settle_specified
from manyview.model.law import curves
from manyview.model.model import Model
from manyview.model.rewriting.natural import in_natural_form
from manyview.model.rewriting.shortening import with_named_powers
from manyview.search.answer.finishing import Entry, Finisher
from manyview.search.answer.origins import with_plain_origins
from manyview.search.answer.spreading import drawn_back, on_all_views
from manyview.search.weigh.candidates import Candidate
from manyview.search.weigh.contest import Contest
from manyview.search.weigh.evidence import score_apart
from manyview.search.weigh.families import Kin
from manyview.search.weigh.posterior import Hypothesis
from manyview.specifying.options import FitOptions
from manyview.specifying.specification import Specification

_SEPARATE = 1.0  # nats
_BY_BENDING = 2.5  # nats a view, by which a flexible law may lead on views that share no law
_LAWS_A_VIEW = 12

logger = logging.getLogger(__name__)


def spare_rows(model: Model, views: Sequence[View]) -> int:
    return sum(len(view) - model.n_params for view in views) - model.n_constants


def specified(contest: Contest, law: Candidate, is_shared: Array) -> Specification:
    """In its own names or in a natural form, with its values in the bench's views."""
    bench, constraints = contest.bench, contest.constraints
    model = bench.model(law)
    shared = [name for name, mark in zip(law.names, is_shared, strict=True) if mark]
    shared = shared if len(bench.views) > 1 else []
    if law.spec:
        free = law.spec.sharing_nothing()
        spec = replace(free.with_values(model), tree=constraints.respelled(free.tree))
        names = [name for name in spec.names if free.symbols[name] in shared]
        return constraints.adapted(spec.sharing([*names, *law.spec.constants]))
    views = bench.originals
    model = Specification.of_model(model).sharing(shared).free_model(views)
    model = with_named_powers(model, constraints.operators)
    few_rows = some_rows(some_views(views, 12), 500)
    natural = in_natural_form(model, few_rows, constraints.operators, constraints.max_size)
    spec = with_plain_origins(Specification.of_model(natural), bench.frame.origins, views)
    return Specification.of_model(constraints.adapted(spec).free_model(views))


class FormulaFinisher(Finisher):
    def __init__(
        self, contest: Contest, views: Sequence[View], method: Method, options: FitOptions
    ) -> None:
        super().__init__(views, method, options)
        self.contest, self.constraints = contest, contest.constraints

    def fitted(self, hypothesis: Hypothesis) -> Entry | None:
        """In the family's best spelling, or else in one that the genetic search found."""
        kin = hypothesis.kin
        is_likeliest = np.array_equal(hypothesis.is_shared, kin.best.is_shared)
        found = [law for law in kin.members if law.found and is_likeliest]
        for law in dict.fromkeys([kin.best, *found]):
            is_shared = hypothesis.is_shared if law is kin.best else law.is_shared
            try:
                finished = self._finished(law, specified(self.contest, law, is_shared))
            except UserError:  # as where a value can't be held in the data's own units
                continue
            if finished:
                return Entry(*finished, hypothesis, law, hypothesis.weight)
        return None

    def _finished(self, law: Candidate, spec: Specification) -> tuple[Specification, Model] | None:
        """As it was found, if its fit breaks a limit that it kept before."""
        views = self.views
        start = on_all_views(spec, self.contest.bench.originals, views)
        fitted = drawn_back(settle_specified(start, views, self.method, quickly=True), start, views)
        if not self._obstacle(law, model := fitted.model(views)):
            return fitted, model
        if not law.found or not self._is_possible(law.found):
            return None
        is_kept = not self.constraints.broken_far_out(law.found, views)
        return (Specification.of_model(law.found), law.found) if is_kept else None

    def _obstacle(self, law: Candidate, model: Model) -> str:
        if not self._is_possible(model):
            return "leaves no row to test it by, or gives an impossible mean"
        if law.is_rival:
            return self.constraints.broken_by_curves(model, self.views)
        return self.constraints.broken_by(model, self.views)

    def _is_possible(self, model: Model) -> bool:
        """It leaves a row to test it by, and a count's mean or a chance is one that can be."""
        lines, family = np.concatenate(curves(model, self.views)), self.method.family.base
        highest = math.inf if self.views[0].trials is None else 1
        return spare_rows(model, self.views) > 0 and (
            not family.is_of_counts or 0 <= lines.min() <= lines.max() <= highest
        )

    def refitted(self, entry: Entry) -> Entry:
        """To the last digit, unless that breaks a limit."""
        assert entry.candidate
        start, views = entry.spec, self.views
        spec = drawn_back(settle_specified(start, views, self.method), start, views)
        model = spec.model(views)
        return (
            entry
            if self._obstacle(entry.candidate, model)
            else replace(entry, spec=spec, model=model)
        )

    def polished(self, entry: Entry) -> Entry:
        """No value stays shared if `compare` would reject that, as far as the cap allows."""
        views, law, entry = self.views, entry.candidate, self.refitted(entry)
        assert law
        while freer := self.least_shared(entry.spec, entry.pinned):
            p, name, fuller = freer
            if obstacle := self._obstacle(law, fuller.model(views)):
                logger.warning(
                    "The views don't seem to share %s (p = %.1g), but the law "
                    "would then break a limit: it %s.",
                    name,
                    p,
                    obstacle,
                )
                break
            spec = fuller if law.spec else Specification.of_model(fuller.free_model(views))
            entry = replace(entry, spec=spec, model=spec.model(views))
        return entry

    def is_exact(self, entry: Entry) -> bool:
        return self.contest.is_exact(entry.kin.best)

    def barred_score(self, best: Kin) -> float:
        """That of the best named law which only a cap or a missing operator keeps out."""
        return max(
            (
                law.score + law.uncapped[0]
                for law in self.contest.weighed
                if law.law and not any(law.key == other.key for other in best.members)
                if law.obstacle.startswith("needs") or law.uncapped[1] > self.constraints.max_params
            ),
            default=-math.inf,
        )

    def views_differ(self, entry: Entry) -> bool:
        contest, bench = self.contest, self.contest.bench
        laws = [
            law
            for law in contest.fitted
            if len(law.names) + 2 < bench.lengths.min()
            if law.own.size and np.isfinite(law.own).all()
        ]
        if len(bench.views) < 2 or not laws:
            return False
        rough = [
            contest.share * bench.lengths / 2 * np.log(law.squares + 1e-300)
            + law.nats
            + 3 * len(law.names)
            for law in laws
        ]
        best = np.unique(np.argsort(rough, axis=0)[:_LAWS_A_VIEW])
        # A cheaper law, as the user's own is, would make views seem unrelated that all follow it.
        least_nats = _BY_BENDING + _SEPARATE
        apart, alike = score_apart(bench, [laws[at] for at in best], contest.share, least_nats)
        # Views that differ widely under one law lose to `apart` as well, but `alike` then beats it.
        together = entry.kin.score + entry.kin.best.far_nats
        return apart > max(together + _SEPARATE, alike - _BY_BENDING * (len(bench.views) - 1))
