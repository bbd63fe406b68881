"""Whether the data single out one law, allow several, or bear out none.

On real data every short law misses a little. That alone is no reason to say that there is none.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from manyview.core.views import View
from manyview.model.law import curves
from manyview.model.model import Model
from manyview.search.answer.finishing import Entry, Finisher
from manyview.search.discover.proposal import SURE, Verdict
from manyview.search.weigh.bench import spreads_of
from manyview.search.weigh.families import Kin
from manyview.stats.pattern import any_correlation

NO_BETTER_THAN_A_LEVEL = "no law explains y clearly better than a constant does"

_BEYOND_A_LEVEL = 8.0  # nats of evidence, which the luckiest of many laws may gain from noise
_BY_CHANCE = 3.1  # standard errors of a correlation, which is p = 0.001
_CLEARLY = 0.1  # of the variance that the law explains


def verdict_on(chosen: Entry, families: Sequence[Kin], finisher: Finisher) -> Verdict:
    level = max((kin.evidence for kin in families if finisher.is_level(kin)), default=-math.inf)
    if chosen.kin.evidence < level + _BEYOND_A_LEVEL:
        return Verdict("no_law", NO_BETTER_THAN_A_LEVEL)
    if finisher.holds_out and not finisher.is_exact(chosen):
        if finisher.views_differ(chosen):
            return Verdict("no_law", "the views follow different laws")
        family = finisher.method.family
        weighted = [
            replace(view, sigma=None, spread=spreads_of(view, family))
            for view in family.working(finisher.views, chosen.model)
        ]
        if _yields_to_a_smooth_curve(chosen.model, weighted):
            return Verdict("no_law", "a smooth curve describes the rows clearly better")
    return Verdict("identified" if chosen.weight >= SURE else "ambiguous")


def _yields_to_a_smooth_curve(model: Model, views: Sequence[View]) -> bool:
    """The correlation between neighbours is the share of the misfit that such a curve explains."""
    missed = explained = 0.0
    for view, curve in zip(views, curves(model, views), strict=True):
        weights = (1 / view.error_scale) ** 2 + np.zeros(len(view))
        missed += float(weights @ (view.y - curve) ** 2)
        explained += float(weights @ (curve - np.average(curve, weights=weights)) ** 2)
    return bool(any_correlation(model, views, _BY_CHANCE) * missed > _CLEARLY * explained)
