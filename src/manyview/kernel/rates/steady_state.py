"""The state that endless repeats of a dose lead to, found by shooting.

One interval takes the state x before a dose to some F(x), and the steady state has F(x) = x.
Newton's method solves that in a few intervals, however slowly the doses themselves would get
there. The Jacobian of F, its monodromy matrix, comes from finite differences. The slopes in the
fitted values obey the same linear equation as the error of x, so one step corrects both.
"""

import math

from manyview.kernel.compile.jit import as_integer, inner
from manyview.kernel.rates.advancing import Rows, advance
from manyview.kernel.rates.code import Code
from manyview.kernel.rates.course import Course
from manyview.kernel.rates.jumps import TIME
from manyview.kernel.rates.steps import CYCLE_END, CYCLE_START, ERROR, HERE, Work, solve_implicit

_MOST_NEWTON_STEPS = 16
_SETTLED = 10.0  # times the tolerance of one step, since an interval has many
_GOOD_PROGRESS = 0.05  # the share of the miss that a step may leave, if its Jacobian is to be kept


@inner
def _copy(work: Work, source: int, target: int) -> None:
    for place in range(work.points.shape[1]):
        work.points[target, place] = work.points[source, place]


@inner
def _largest_peak(work: Work) -> float:
    largest = 0.0
    for peak in work.peaks:
        largest = max(largest, peak)
    return largest


@inner
def _run_interval(code: Code, work: Work, course: Course, rows: Rows, schedule: int) -> bool:
    first, after = course.edges[2 * schedule], course.edges[2 * schedule + 1]
    start, no_row = course.jumps[first, TIME], as_integer(0)
    end = start + course.intervals[schedule]
    return advance(code, work, course, rows, no_row, no_row, first, after, start, end)


@inner
def _measure_monodromy(code: Code, work: Work, course: Course, rows: Rows, schedule: int) -> bool:
    points, width, largest = work.points, work.width, _largest_peak(work)
    for column in range(code.n_states):
        if not course.feeds_back[column]:
            continue
        nudge = math.sqrt(work.tolerance) * (work.peaks[column] or largest)
        _copy(work, as_integer(CYCLE_START), as_integer(HERE))
        points[HERE, column * width] += nudge
        if not _run_interval(code, work, course, rows, schedule):
            return False
        for row in range(code.n_states):
            change = points[HERE, row * width] - points[CYCLE_END, row * width]
            work.monodromy[row, column] = course.feeds_back[row] * change / nudge
    return True


@inner
def settle(code: Code, work: Work, course: Course, rows: Rows, schedule: int) -> bool:
    """Moves HERE to the steady state just before a dose. False if there is none.

    A state that is in no rate, such as the amount excreted, only piles up. It stays as it is.
    """
    points, width, last_miss = work.points, work.width, 0.0
    work.monodromy[:], after_one_dose = 0.0, 0.0
    for _ in range(_MOST_NEWTON_STEPS):
        _copy(work, as_integer(HERE), as_integer(CYCLE_START))
        if not _run_interval(code, work, course, rows, schedule):
            return False
        _copy(work, as_integer(HERE), as_integer(CYCLE_END))
        after_one_dose, miss = after_one_dose or _largest_peak(work), 0.0
        for state in range(code.n_states):
            if course.feeds_back[state] and work.peaks[state] > 0:
                change = points[CYCLE_END, state * width] - points[CYCLE_START, state * width]
                miss = max(miss, abs(change) / work.peaks[state])
        is_settled = miss <= _SETTLED * work.tolerance
        is_slow = not is_settled and miss > _GOOD_PROGRESS * last_miss
        if is_slow and not _measure_monodromy(code, work, course, rows, schedule):
            return False
        _newton_step(code, work, course)
        if is_settled:
            # A state that grows without end seems settled once a dose is lost in its rounding.
            return after_one_dose >= 10 * _SETTLED * work.tolerance * _largest_peak(work)
        last_miss = miss
    return False


@inner
def _newton_step(code: Code, work: Work, course: Course) -> None:
    """HERE becomes x + (F(x) - x) / (1 - monodromy), and likewise for the slopes."""
    points, width = work.points, work.width
    for state in range(code.n_states):
        for at in range(state * width, (state + 1) * width):
            change = points[CYCLE_END, at] - points[CYCLE_START, at]
            points[ERROR, at] = course.feeds_back[state] * change
    # Slightly less than 1, or a state that never changes would make the matrix singular.
    solve_implicit(work, work.monodromy, 1 - work.tolerance)
    for at in range(points.shape[1]):
        points[HERE, at] = points[CYCLE_START, at] + points[ERROR, at]
