"""Whether the data single out one law, allow several, or bear out none."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import chdtrc, fdtrc

from manyview.core.views import View, error_scales
from manyview.expression.tree import varies
from manyview.model.law import curves
from manyview.model.model import Model
from manyview.search.discover.proposal import Verdict
from manyview.search.weigh.contest import Contest
from manyview.search.weigh.evidence import score_apart
from manyview.search.weigh.shortlist import Entry
from manyview.stats.pattern import any_correlation

SURE = 0.85  # the weight from which a law is identified
NO_BETTER_THAN_A_LEVEL = "no law explains y clearly better than a constant does"

BEYOND_A_LEVEL = 8.0  # nats of evidence, which the luckiest of many laws may gain from noise
_RARE = 0.001  # a test's p
_PATTERN, _BY_CHANCE = 0.1, 3.1  # a serial correlation, beyond so many standard errors
_MATTERS = 1.25  # times the variance that the noise explains
_SEPARATE = 1.0  # nats
_BY_BENDING = 2.5  # nats a view, by which a flexible law may lead on views that share no law
_LAWS_A_VIEW = 12


def verdict_on(contest: Contest, chosen: Entry, views: Sequence[View] | None) -> Verdict:
    """`views` are weighted as its fit weighs them. A population's residuals aren't tested."""
    if fault := _fault(contest, chosen, views):
        return Verdict("no_law", fault)
    return Verdict("identified" if chosen.weight >= SURE else "ambiguous")


def _fault(contest: Contest, chosen: Entry, views: Sequence[View] | None) -> str:
    level = max(
        (one.evidence for one in contest.weighed if not varies(one.tree)), default=-math.inf
    )
    if chosen.kin.evidence < level + BEYOND_A_LEVEL:
        return NO_BETTER_THAN_A_LEVEL
    if views is None or contest.is_exact(chosen.candidate):
        return ""
    if _views_differ(contest, chosen):
        return "the views follow different laws"
    return misfit_of(chosen.model, views, contest.bench.knows_noise)


def misfit_of(model: Model, views: Sequence[View], knows_noise: bool) -> str:
    """Why the rows can't have come from the law, or nothing."""
    if against := _excess_scatter(model, views, knows_noise):
        return f"the best law misses the rows by more than {against} allow"
    if any_correlation(model, views, _BY_CHANCE) > _PATTERN:
        return "the best law leaves a pattern in its residuals"
    return ""


def _views_differ(contest: Contest, chosen: Entry) -> bool:
    """Whether a law for each view is likelier than one for all."""
    bench = contest.bench
    laws = [
        one
        for one in contest.fitted
        if len(one.names) + 2 < bench.lengths.min() and one.own.size and np.isfinite(one.own).all()
    ]
    if bench.is_sparse or len(bench.views) < 2 or not laws:
        return False
    rough = [
        contest.share * bench.lengths / 2 * np.log(one.squares + 1e-300)
        + one.nats
        + 3 * len(one.names)
        for one in laws
    ]
    best = np.unique(np.argsort(rough, axis=0)[:_LAWS_A_VIEW])
    # A cheaper law, as the user's own is, would make views seem unrelated that all follow it.
    least_nats = _BY_BENDING + _SEPARATE
    apart, alike = score_apart(bench, [laws[at] for at in best], contest.share, least_nats)
    # Views that differ widely under one law lose to `apart` as well, but `alike` then beats it.
    together = chosen.kin.score - math.log(chosen.kin.chance)
    return apart > max(together + _SEPARATE, alike - _BY_BENDING * (len(bench.views) - 1))


def _excess_scatter(model: Model, views: Sequence[View], knows_noise: bool) -> str:
    """What shows that the law misses by more than the noise, or nothing."""
    lengths = [len(view) for view in views]
    scales = error_scales(views)
    misses = (
        np.concatenate([view.y for view in views]) - np.concatenate(curves(model, views))
    ) / scales
    squares, spare = (
        float(misses @ misses),
        len(misses) - model.n_params * len(views) - model.n_constants,
    )
    if knows_noise and squares > _MATTERS * spare > 0 and chdtrc(spare, squares) < _RARE:
        return "their uncertainties"
    places = np.column_stack(
        [np.repeat(range(len(views)), lengths), np.concatenate([view.X for view in views])]
    )
    groups = np.unique(places, axis=0, return_inverse=True)[1].ravel()
    say = scales.min() / scales
    means = np.bincount(groups, misses * say) / np.bincount(groups, say**2)
    pure, repeats = float(np.sum((misses - means[groups] * say) ** 2)), len(misses) - len(means)
    if spare / 4 < repeats < spare and pure > 1e-12 * squares:
        ratio = (squares - pure) / (spare - repeats) / (pure / repeats)
        if (
            squares / spare > _MATTERS * pure / repeats
            and fdtrc(spare - repeats, repeats, ratio) < _RARE
        ):
            return "their replicates"
    return ""
