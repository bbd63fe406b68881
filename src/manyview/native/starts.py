"""Starting values for a fit."""

import math

import numpy as np

from manyview.kernel.fitter import fit, keep_better, measure
from manyview.kernel.jit import Array, Record, entry, inner, new_record
from manyview.kernel.losses import PARAMETERS_ONLY, aggregate
from manyview.kernel.randomness import below, uniform
from manyview.kernel.rows import Rows
from manyview.kernel.simd import WIDTH
from manyview.kernel.work import LOSS, SCRATCH, Work, example
from manyview.native.rules import RULES

# The chance of each scale for a random value. The rest are near 1.
_INVERSE_INPUT, _LIKE_INPUT, _LIKE_Y = 0.25, 0.25, 0.1
_NEGATIVE = 1 / 3
_SPREAD = 2.5  # most values lie within a factor of 5 of their scale
_BORROW_STEPS, _BORROW_TOLERANCE = 5, 1e-2


def _example() -> tuple[Record, Rows, Array, Array, Work, Record]:
    program, rows, values, work = example()
    return program, rows, values, np.zeros_like(values), work, new_record(RULES)


@inner
def random_value(rows: Rows, rules: Record) -> float:
    """Near 1, or on the scale of an input, of its inverse, or of y."""
    chance, row = uniform(rules), below(rules, rows.first[len(rows.count)] * WIDTH)
    scale = 1.0
    if chance < _INVERSE_INPUT + _LIKE_INPUT:
        scale = abs(rows.x[below(rules, rules.n_inputs) * len(rows.y) + row])
        scale = 1 / scale if chance < _INVERSE_INPUT else scale
    elif chance < _INVERSE_INPUT + _LIKE_INPUT + _LIKE_Y:
        scale = abs(rows.y[row])
    size = math.exp(_SPREAD * (uniform(rules) - uniform(rules)))
    sign = -1 if uniform(rules) < _NEGATIVE else 1
    return sign * size * (scale if 0 < scale < math.inf else 1.0)


@entry(lambda: (*_example(), 1, 1))
def try_starts(
    program: Record,
    rows: Rows,
    values: Array,
    other: Array,
    work: Work,
    rules: Record,
    loose: int,
    tries: int,
) -> None:
    """Draw new values for the symbols whose bit is set in `loose`, and keep the best."""
    measure(program, rows, values, work, False, False)
    for _ in range(tries):
        for column in range(program.n_symbols):
            redrawn = loose >> column & 1
            value = random_value(rows, rules) if redrawn else 0.0
            for view in range(len(rows.count)):
                other[view, column] = value if redrawn else values[view, column]
        keep_better(program, rows, values, other, work)


@entry(_example)
def borrow(
    program: Record, rows: Rows, values: Array, other: Array, work: Work, rules: Record
) -> float:
    """Refit each view from another view's parameters, and keep what is better."""
    n_views, aggregation = len(values), rules.aggregation
    shift = 1 + below(rules, n_views - 1)
    for view in range(n_views):
        for column in range(program.n_symbols):
            other[view, column] = values[(view + shift) % n_views, column]
    fit(
        program,
        rows,
        other,
        work,
        _BORROW_STEPS,
        _BORROW_TOLERANCE,
        PARAMETERS_ONLY,
        aggregation,
        math.inf,
    )
    measure(program, rows, values, work, False, False)
    keep_better(program, rows, values, other, work)
    return aggregate(aggregation, work.by_view[LOSS], n_views, work.by_view[SCRATCH])
