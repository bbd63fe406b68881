"""One step of the states and their slopes, with its error.

The explicit method is Dormand and Prince's of order 5, with Shampine's interpolation. The implicit
one, for stiff systems, is the L-stable SDIRK of order 4 in Hairer and Wanner (1996), table IV.6.5.
"""

import math
from typing import NamedTuple

import numpy as np

from manyview.kernel.compile.jit import Array, as_integer, inner
from manyview.kernel.rates.code import Code, evaluate_parts

# The rows of `Work.points` after the seven stages' rates. The last two serve a steady state.
HERE, AHEAD, ERROR, SPARE, CYCLE_START, CYCLE_END = range(7, 13)
_N_POINTS = 13

_TIMES = np.array([0, 1 / 5, 3 / 10, 4 / 5, 8 / 9, 1, 1])
_WEIGHTS = np.array(
    [
        [0, 0, 0, 0, 0, 0, 0],
        [1 / 5, 0, 0, 0, 0, 0, 0],
        [3 / 40, 9 / 40, 0, 0, 0, 0, 0],
        [44 / 45, -56 / 15, 32 / 9, 0, 0, 0, 0],
        [19372 / 6561, -25360 / 2187, 64448 / 6561, -212 / 729, 0, 0, 0],
        [9017 / 3168, -355 / 33, 46732 / 5247, 49 / 176, -5103 / 18656, 0, 0],
        [35 / 384, 0, 500 / 1113, 125 / 192, -2187 / 6784, 11 / 84, 0],
    ]
)
_OF_ERROR = np.array([71 / 57600, 0, -71 / 16695, 71 / 1920, -17253 / 339200, 22 / 525, -1 / 40])
_OF_BULGE = np.array(
    [
        -12715105075 / 11282082432,
        0,
        87487479700 / 32700410799,
        -10690763975 / 1880347072,
        701980252875 / 199316789632,
        -1453857185 / 822651844,
        69997945 / 29380423,
    ]
)

_DIAGONAL = 1 / 4
_STIFF_TIMES = np.array([1 / 4, 3 / 4, 11 / 20, 1 / 2, 1])
_STIFF_WEIGHTS = np.array(
    [
        [0, 0, 0, 0, 0, 0, 0],
        [1 / 2, 0, 0, 0, 0, 0, 0],
        [17 / 50, -1 / 25, 0, 0, 0, 0, 0],
        [371 / 1360, -137 / 2720, 15 / 544, 0, 0, 0, 0],
        [25 / 24, -49 / 48, 125 / 16, -85 / 12, 0, 0, 0],
    ]
)
_OF_STIFF_ERROR = np.array([-3 / 16, -27 / 32, 25 / 32, 0, 1 / 4, 0, 0])
_NEWTON_STEPS = 8
_STIFF_SLACK = 10.0  # its error is estimated at a lower order, and so overstated
_SLOPES_SLACK = 100.0


class Work(NamedTuple):
    points: Array  # each has `width` numbers for each state: itself, then its slopes
    matrix: Array
    peaks: Array  # the largest size so far of each state
    slope_peaks: Array  # and of the slopes in each value, as a share of the states
    inflow: Array  # from infusions into the dosed state, and its slopes
    monodromy: Array
    dosed: int
    width: int
    tolerance: float


def new_work(n_states: int, width: int, tolerance: float, dosed: int) -> Work:
    return Work(
        np.zeros((_N_POINTS, n_states * width)),
        np.zeros((n_states, n_states + width)),
        np.zeros(n_states),
        np.zeros(width),
        np.zeros(width),
        np.zeros((n_states, n_states)),
        dosed,
        width,
        tolerance,
    )


@inner
def rates_at(code: Code, work: Work, time: float, point: int, out: int, with_slopes: bool) -> None:
    code.registers[code.n_states] = time
    first, points = as_integer(0), work.points
    evaluate_parts(code, first, code.n_states, work.width, points[point], points[out], with_slopes)
    for value in range(work.width):
        points[out, work.dosed * work.width + value] += work.inflow[value]


@inner
def _combine(
    points: Array, weights: Array, count: int, step: float, out: int, start: float
) -> None:
    """`start` times HERE, plus the step times the first stages with these weights."""
    for at in range(points.shape[1]):
        total = 0.0
        for stage in range(count):
            total += weights[stage] * points[stage, at]
        points[out, at] = start * points[HERE, at] + step * total


@inner
def explicit_step(code: Code, work: Work, time: float, step: float) -> float:
    """From HERE, whose rates are stage 0. It returns about the step times the fastest rate."""
    points, width = work.points, work.width
    for stage in range(1, 7):
        point = AHEAD if stage == 6 else SPARE
        _combine(points, _WEIGHTS[stage], stage, step, point, 1.0)
        rates_at(code, work, time + _TIMES[stage] * step, point, stage, width > 1)
    _combine(points, _OF_ERROR, as_integer(7), step, as_integer(ERROR), 0.0)
    change, distance = 0.0, 1e-300
    for state in range(code.n_states):
        at = state * width
        size = max(work.peaks[state], abs(points[AHEAD, at]), 1e-300)
        change += abs(points[6, at] - points[5, at]) / size
        distance += abs(points[AHEAD, at] - points[SPARE, at]) / size
    return abs(step) * change / distance


@inner
def prepare_interpolation(work: Work, step: float) -> None:
    _combine(work.points, _OF_BULGE, as_integer(7), step, as_integer(ERROR), 0.0)


@inner
def interpolate(work: Work, step: float, share: float) -> None:
    """To SPARE, at this share of an explicit step."""
    points, rest = work.points, 1 - share
    for at in range(points.shape[1]):
        rise = points[AHEAD, at] - points[HERE, at]
        first = step * points[0, at] - rise
        second = rise - step * points[6, at] - first
        bend = first + share * (second + rest * points[ERROR, at])
        points[SPARE, at] = points[HERE, at] + share * (rise + rest * bend)


@inner
def implicit_step(code: Code, work: Work, time: float, step: float) -> bool:
    """False if Newton's method fails. It settles the slopes along with the states."""
    points, width, reach = work.points, work.width, _DIAGONAL * step
    for at in range(points.shape[1]):
        points[AHEAD, at] = points[HERE, at]
    for stage in range(5):
        _combine(points, _STIFF_WEIGHTS[stage], stage, step, as_integer(SPARE), 1.0)
        is_settled = False
        for _ in range(_NEWTON_STEPS):
            when = time + _STIFF_TIMES[stage] * step
            rates_at(code, work, when, as_integer(AHEAD), stage, width > 0)
            for at in range(points.shape[1]):
                points[ERROR, at] = (
                    points[SPARE, at] + reach * points[stage, at] - points[AHEAD, at]
                )
            solve_implicit(work, code.slopes, reach)
            for at in range(points.shape[1]):
                points[AHEAD, at] += points[ERROR, at]
            is_settled = state_error(code, work) < 0.1
            if is_settled:
                break
        if not is_settled:
            return False
        for at in range(points.shape[1]):
            points[stage, at] = (points[AHEAD, at] - points[SPARE, at]) / reach
    _combine(points, _OF_STIFF_ERROR, as_integer(5), step / _STIFF_SLACK, as_integer(ERROR), 0.0)
    solve_implicit(work, code.slopes, reach)  # or the fast parts, which die away, would count
    return True


@inner
def solve_implicit(work: Work, jacobian: Array, reach: float) -> None:
    """Divides ERROR by 1 - reach · Jacobian, by Gauss-Jordan elimination with pivots."""
    matrix, right, width, count = work.matrix, work.points[ERROR], work.width, len(work.matrix)
    for row in range(count):
        for column in range(count):
            matrix[row, column] = (row == column) - reach * jacobian[row, column]
        for value in range(width):
            matrix[row, count + value] = right[row * width + value]
    for column in range(count):
        pivot = column
        for row in range(column + 1, count):
            pivot = row if abs(matrix[row, column]) > abs(matrix[pivot, column]) else pivot
        divisor = matrix[pivot, column]
        for at in range(column, count + width):
            matrix[pivot, at], matrix[column, at] = matrix[column, at], matrix[pivot, at]
            matrix[column, at] /= divisor
        for row in range(count):
            factor = matrix[row, column]
            for at in range(column, count + width if row != column and factor != 0 else 0):
                matrix[row, at] -= factor * matrix[column, at]
    for row in range(count):
        for value in range(width):
            right[row * width + value] = matrix[row, count + value]


@inner
def allowed_error(work: Work, state: int) -> float:
    """Relative, down to a small share of the state's largest size so far."""
    points, at = work.points, state * work.width
    size = max(abs(points[HERE, at]), abs(points[AHEAD, at]))
    return float(work.tolerance * (size + work.peaks[state] * math.sqrt(work.tolerance) / 10))


@inner
def state_error(code: Code, work: Work) -> float:
    """As a share of what is allowed."""
    worst = 0.0
    for state in range(code.n_states):
        error = abs(work.points[ERROR, state * work.width])
        if not error + abs(work.points[AHEAD, state * work.width]) < 1e150:
            return math.inf
        if work.peaks[state] > 0:
            worst = max(worst, error / allowed_error(work, state))
    return worst


@inner
def slope_error(code: Code, work: Work) -> float:
    """The slopes may move where the states rest."""
    points, worst = work.points, 0.0
    for value in range(1, work.width):
        error, size = 0.0, work.slope_peaks[value]
        for state in range(code.n_states):
            if work.peaks[state] > 0:
                at = state * work.width + value
                error = max(error, abs(points[ERROR, at]) / work.peaks[state])
                size = max(size, abs(points[HERE, at]) / work.peaks[state])
        work.slope_peaks[value] = size
        worst = max(worst, error / (size + 10 * error + 1e-300))
    return worst / (_SLOPES_SLACK * work.tolerance)
