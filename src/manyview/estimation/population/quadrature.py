"""Rules for the mean of a function of standard normal numbers, from coarse to fine."""

from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from manyview.core.views import Floats

N_RULES = 5
_POINTS_AN_AXIS = (3, 5, 9, 15)
_MOST_NODES = 800  # of a product rule; beyond, the nodes are drawn
_DRAWS = (128, 512, 1024, 2048)


class Rule(NamedTuple):
    nodes: Floats
    log_weights: Floats  # divided by the normal density, but for its constant


@cache
def rule(n_axes: int, fineness: int) -> Rule:
    """Each is exact for a quadratic. The coarsest has two nodes on each axis."""
    if not n_axes:
        return Rule(np.zeros((1, 0)), np.zeros(1))
    count = _POINTS_AN_AXIS[max(fineness - 1, 0)]
    if not fineness and n_axes > 1:
        nodes = np.sqrt(n_axes) * np.vstack([np.eye(n_axes), -np.eye(n_axes)])
        weights = np.ones(len(nodes))
    elif count**n_axes <= _MOST_NODES:
        points, shares = np.polynomial.hermite_e.hermegauss(count)
        nodes = np.array([*product(points, repeat=n_axes)])
        weights = np.prod([*product(shares, repeat=n_axes)], axis=1)
    else:
        half = np.random.default_rng(0).normal(size=(_DRAWS[fineness - 1] // 2, n_axes))
        half = half @ np.linalg.inv(np.linalg.cholesky(half.T @ half / len(half))).T
        nodes, weights = np.vstack([half, -half]), np.ones(2 * len(half))
    return Rule(nodes, np.log(weights / weights.sum()) + np.sum(nodes**2, axis=1) / 2)
