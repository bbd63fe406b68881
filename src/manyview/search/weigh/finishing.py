"""Fits a contest's laws to all rows as formulas are fitted, and tests what they share."""

import logging
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from manyview.core.views import View
from manyview.estimation.fitting import Method, settle_specified
from manyview.inference.estimate import Estimate
from manyview.inference.nested import nested_test
from manyview.model.law import curves
from manyview.model.model import Model
from manyview.model.parameter import Scope
from manyview.search.discover.searching import native_aggregation
from manyview.search.weigh.candidates import Candidate
from manyview.search.weigh.contest import Contest
from manyview.search.weigh.shortlist import Entry
from manyview.search.weigh.spreading import drawn_back, on_all_views
from manyview.specifying.options import FitOptions
from manyview.specifying.specification import Specification
from manyview.stats.criteria import criteria
from manyview.stats.scores import search_loss
from manyview.stats.selection import (
    Scored,
)

REJECTED = 0.05  # the p at which `compare` says that views don't share a value

logger = logging.getLogger(__name__)


def spare_rows(model: Model, views: Sequence[View]) -> int:
    return sum(len(view) - model.n_params for view in views) - model.n_constants


class Finisher:
    def __init__(
        self,
        contest: Contest,
        views: Sequence[View],
        working: Sequence[View],
        method: Method,
        options: FitOptions,
    ) -> None:
        self.contest, self.views, self.working = contest, views, working
        self.method, self.options, self.constraints = method, options, contest.constraints

    def finished(self, one: Candidate, spec: Specification) -> tuple[Specification, Model] | None:
        """Fitted as a formula would be, unless that breaks a limit that it kept before."""
        views = self.views
        start = on_all_views(spec, self.contest.bench.originals, views)
        fitted = drawn_back(settle_specified(start, views, self.method), start, views)
        if self._is_possible(model := fitted.model(views)) and not self.constraints.broken_by(
            model, views
        ):
            return fitted, model
        return (
            (Specification.of_model(one.found), one.found)
            if one.found and self._is_possible(one.found)
            else None
        )

    def _is_possible(self, model: Model) -> bool:
        """It leaves a row to test it by, and a count's mean or a chance is one that can be."""
        lines, family = np.concatenate(curves(model, self.views)), self.method.family.base
        highest = math.inf if self.views[0].trials is None else 1
        return spare_rows(model, self.views) > 0 and (
            not family.is_of_counts or 0 <= lines.min() <= lines.max() <= highest
        )

    def scored(self, model: Model) -> Scored:
        loss = search_loss(model, self.working, native_aggregation(self.options))
        return Scored(model, loss, criteria(model, self.views, self.method.family).by_name())

    def with_tested_sharing(self, entry: Entry) -> Entry:
        """No value stays shared if `compare` would reject that, as far as the cap allows."""
        views, pinned = self.views, entry.candidate.spec.constants if entry.candidate.spec else []
        while freer := least_shared(entry.spec, views, self.method, self.options.level, pinned):
            p, name, fuller = freer
            if obstacle := self.constraints.broken_by(fuller.model(views), views):
                logger.warning(
                    "The views don't seem to share %s (p = %.1g), but the law "
                    "would then break a limit: it %s.",
                    name,
                    p,
                    obstacle,
                )
                break
            spec = (
                fuller if entry.candidate.law else Specification.of_model(fuller.free_model(views))
            )
            entry = replace(entry, spec=spec, model=spec.model(views))
        return entry


def least_shared(
    spec: Specification,
    views: Sequence[View],
    method: Method,
    level: float,
    pinned: Sequence[str] = (),
) -> tuple[float, str, Specification] | None:
    """The p, name and freer fit of the value whose sharing `compare` would reject most."""

    def estimate(one: Specification) -> Estimate:
        return Estimate(one.model(views), views, method.of(one), level)

    if len(views) < 2 or not spec.constants or min(map(len, views)) <= len(spec.parameters) + 1:
        return None
    simpler, tests = estimate(spec), []
    for name in (one for one in spec.constants if one not in pinned):
        fuller = spec.declaring([replace(spec[name], scope=Scope.OWN)])
        fuller = settle_specified(fuller, views, method)
        tests.append((nested_test(simpler, estimate(fuller))[3], name, fuller))
    return min((one for one in tests if one[0] < REJECTED), key=lambda one: one[0], default=None)
