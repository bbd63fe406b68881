"""The chance that each law is the true one, beside the chance that none of them is.

The laws that were tried are only a sample of those that might have been. So each stands in for
untried ones that fit as well as it does. Where many laws fit alike, "none of these"
therefore gets much of the weight.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from manyview.core import special
from manyview.core.views import Array, Floats
from manyview.search.weigh.families import Kin

_LIKELY = 0.15  # the chance from which a second way of sharing is a hypothesis of its own

# The held-out edge counts as at most this many independent rows. On the real datasets that may be
# tuned on, from 6 to 10 chose laws that did alike beyond their rows. The evidence has counted those
# rows already, so a few of them count only by this share.
_ROWS_OF_THE_EDGE, _SHARE_OF_THE_EDGE = 8, 0.25
# An edge error counts as at most this many times the least, since even a true law may be undefined
# on rows that its values weren't fitted to.
_WORST_EDGE = 1000.0
_EXACT_EDGE = 1e-9  # of y. Below it, errors are those of rounding.


class Calibration(NamedTuple):
    temperature: float  # divides the logarithms of all odds
    untried: float  # nats by which an untried law is less likely than the best law's form


# benchmarks/calibration.py sets these by maximum likelihood, on simulations of known laws.
CALIBRATION = Calibration(temperature=1.82, untried=7.39)


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """A family of curves, with one way in which the views share its values."""

    kin: Kin
    is_shared: Array
    chance: float  # of that way, if the family is right
    weight: float


def posterior(families: Sequence[Kin], barred: float = -math.inf) -> list[Hypothesis]:
    """The best first. What their weights leave of 1 is the weight of all other laws.

    `barred` is the score of a law that only the user's caps keep out.
    """
    if not families:
        return []
    scores, nats = np.array([(kin.score, kin.nats) for kin in families]).T
    weights = family_weights(scores, nats, barred)
    hypotheses = [
        Hypothesis(kin, is_shared, chance, weight * chance)
        for kin, weight in zip(families, weights.tolist(), strict=True)
        for rank, (is_shared, chance) in enumerate(kin.best.sharings or [(kin.best.is_shared, 1.0)])
        if not rank or chance > _LIKELY
    ]
    return sorted(hypotheses, key=lambda own: (-own.weight, -own.kin.score))


def family_weights(
    scores: Floats,
    nats: Floats,
    barred: float = -math.inf,
    calibration: Calibration = CALIBRATION,
) -> Floats:
    """From each family's log posterior odds, and the part of them that its prior takes."""
    cost = nats[np.argmax(scores)]
    stand_ins = scores + nats - cost - calibration.untried
    every = np.concatenate([scores, stand_ins, [barred]])
    return np.asarray(special.softmax(every / calibration.temperature)[: len(scores)])


def edge_nats(errors: Floats, n_held: int) -> Floats:
    """By how much each law's error on the held-out edge counts against it, beside the least."""
    errors = np.maximum(errors, _EXACT_EDGE)
    if np.isinf(errors).all():
        return np.zeros(len(errors))
    n_rows = min(_ROWS_OF_THE_EDGE, _SHARE_OF_THE_EDGE * n_held)
    return np.asarray(n_rows * np.log(np.minimum(errors / errors.min(), _WORST_EDGE)))


def reweighed(weights: Floats, nats: Floats, calibration: Calibration = CALIBRATION) -> Floats:
    """With these further nats against each law. Together they keep the weight that they had."""
    log_odds = np.log(weights + 1e-300) - nats / calibration.temperature
    return np.asarray(weights.sum() * special.softmax(log_odds))
