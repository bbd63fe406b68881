"""How the views' losses combine into one."""

import math

from manyview.core.aggregations import AGGREGATIONS
from manyview.kernel.compile.jit import Array, inner

WORST, MEAN, SUM, MEDIAN, BEST, HARMONIC = range(len(AGGREGATIONS))

PARAMETERS_ONLY = 0.0  # as a power: leave the constants alone

# Losses below this are rounding error. They all tie, so that the smallest exact law wins.
EXACT = 1e-26


@inner
def aggregate(aggregation: int, losses: Array, n: int, scratch: Array) -> float:
    """Infinite if any view is, since a law must be defined on all of them."""
    worst, best, total, inverse = 0.0, math.inf, 0.0, 0.0
    for view in range(n):
        loss = scratch[view] = max(losses[view], EXACT)
        worst, best, total = max(worst, loss), min(best, loss), total + loss
        inverse += 1 / loss
    if aggregation == WORST or worst == math.inf:
        return worst
    if aggregation == MEDIAN:
        return (_select(scratch, n, (n - 1) // 2) + _select(scratch, n, n // 2)) / 2
    if aggregation == HARMONIC:
        return n / inverse
    return best if aggregation == BEST else total if aggregation == SUM else total / n


@inner
def _select(values: Array, n: int, rank: int) -> float:
    """Hoare's selection of the value with this rank, which reorders the values."""
    low, high = 0, n - 1
    while low < high:
        pivot, i, j = values[rank], low, high
        while i <= j:
            while values[i] < pivot:
                i += 1
            while values[j] > pivot:
                j -= 1
            if i <= j:
                values[i], values[j] = values[j], values[i]
                i, j = i + 1, j - 1
        low, high = (i if j < rank else low), (j if rank < i else high)
    return values[rank]


@inner
def power_mean(losses: Array, n: int, power: float, weights: Array) -> float:
    """A smooth stand-in for an aggregation. `weights` gets its relative slope in each loss."""
    reference = max(losses[0], EXACT)
    for view in range(n):
        loss = max(losses[view], EXACT)
        reference = max(reference, loss) if power > 0 else min(reference, loss)
    total = 0.0
    for view in range(n):
        ratio = max(losses[view], EXACT) / reference
        weights[view] = 1.0 if power == 1 else ratio ** (power - 1)
        total += weights[view] * ratio
    if not total < math.inf:
        return math.inf
    return reference * (total / n if power == 1 else (total / n) ** (1 / power))


@inner
def stand_in_power(aggregation: int) -> float:
    """The power to start with. For the worst view, `fitter.sharpen` then raises it."""
    if aggregation == MEDIAN:
        return 0.25  # near the geometric mean, which one bad view hardly moves
    return -8.0 if aggregation == BEST else -1.0 if aggregation == HARMONIC else 1.0
