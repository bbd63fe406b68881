"""Takes steps of the right length from jump to jump, and reports the rows that it passes."""

from typing import NamedTuple

import numpy as np

from manyview.core.views import OUTPUT_PLACE
from manyview.kernel.compile.jit import Array, as_integer, inner
from manyview.kernel.rates.code import Code, evaluate_parts, value_of
from manyview.kernel.rates.course import Course, take_jump
from manyview.kernel.rates.jumps import TIME
from manyview.kernel.rates.steps import (
    AHEAD,
    HERE,
    SPARE,
    Work,
    allowed_error,
    explicit_step,
    implicit_step,
    interpolate,
    prepare_interpolation,
    rates_at,
    slope_error,
    state_error,
)

_FIRST_STEP, _SHORT_STEP = 1e-2, 2e-3  # of the whole time. Slopes can't force a shorter one.
_STIFF, _SIGNS_OF_STIFFNESS, _WORTH_SWITCHING = 1.5, 15, 100  # the last in steps
_IMPLICIT_COST = 4  # explicit steps


class Rows(NamedTuple):
    """Those that are asked for."""

    X: Array
    order: Array  # in which they are passed
    out: Array  # each one's value, and then its slopes


@inner
def report(code: Code, work: Work, course: Course, rows: Rows, at: int, point: int) -> None:
    """A held input has the value that the jumps gave it, whatever the row says."""
    row = rows.order[at]
    for column in range(rows.X.shape[1]):
        is_held = False
        for place in course.held:
            is_held |= place == column
        if not is_held:
            code.registers[code.n_states + column] = rows.X[row, column]
    output = int(rows.X[row, OUTPUT_PLACE]) if course.n_outputs > 1 else 0
    if 0 <= output < course.n_outputs:
        part, width = 2 * code.n_states + output, work.width
        state = work.points[point]
        evaluate_parts(code, part, as_integer(1), width, state, rows.out[row], width > 1)


@inner
def _precedes_jump(course: Course, rows: Rows, at: int) -> bool:
    mark = rows.X[rows.order[at], course.schedule_place]
    return bool(course.schedule_place > 0 and mark != np.ceil(mark))


@inner
def _leaves_zero(code: Code, work: Work) -> bool:
    """Whether the step has moved a state that had no size yet to measure its error by."""
    for state in range(code.n_states):
        if work.peaks[state] == 0 and work.points[AHEAD, state * work.width] != 0:
            return True
    return False


@inner
def _passes_a_rest(code: Code, work: Work, time: float) -> bool:
    """Whether the step has carried a state across a 0 at which its rate vanishes."""
    points, width = work.points, work.width
    for state in range(code.n_states):
        at = state * width
        if points[HERE, at] * points[AHEAD, at] < 0:
            for other in range(code.n_states):
                code.registers[other] = points[AHEAD, other * width] if other != state else 0.0
            code.registers[code.n_states] = time
            rate = value_of(code, state, width < 0)
            if rate == 0 and abs(points[AHEAD, at]) > allowed_error(work, state):
                return True
            points[AHEAD, at] = 0.0 if rate == 0 else points[AHEAD, at]
    return False


@inner
def advance(
    code: Code,
    work: Work,
    course: Course,
    rows: Rows,
    at: int,
    end: int,
    jump: int,
    last_jump: int,
    time: float,
    last: float,
) -> bool:
    """Moves HERE from `time` to `last`, which may lie back in time. False if it can't get there.

    On the way it takes the jumps before `last_jump`, and reports the rows from `at` to before
    `end`. Each jump restarts the method, so no step crosses a kink.
    """
    points, width, X, order = work.points, work.width, rows.X, rows.order
    way = 1 if last >= time else -1
    whole, effort, signs = abs(last - time), 0, 0
    length, is_stiff, has_rates = _FIRST_STEP * whole, width < 0, width < 0
    while True:
        while at != end and X[order[at], 0] == time and _precedes_jump(course, rows, at):
            report(code, work, course, rows, at, as_integer(HERE))
            at += way
        if jump < last_jump and course.jumps[jump, TIME] <= time:
            code.registers[code.n_states] = time
            take_jump(code, work, course, jump)
            jump, has_rates, effort = jump + 1, False, 0
        while at != end and X[order[at], 0] == time:
            report(code, work, course, rows, at, as_integer(HERE))
            at, effort = at + way, max(effort - _IMPLICIT_COST, 0)
        for state in range(code.n_states):
            work.peaks[state] = max(work.peaks[state], abs(points[HERE, state * width]))
        if time == last:
            return True
        if effort > course.most_steps or not length > 1e-14 * abs(time) + 1e-30 * whole:
            return False
        if not has_rates:
            rates_at(code, work, time, as_integer(HERE), as_integer(0), width > 1)
        has_rates = True
        # The implicit method can't interpolate, so it stops at every row.
        next_row = X[order[at], 0] if at != end else last
        stop = next_row if is_stiff else last
        stop = min(stop, course.jumps[jump, TIME]) if jump < last_jump else stop
        arrives = 1.01 * length >= abs(stop - time)
        step, speed, error = stop - time if arrives else way * length, 0.0, np.inf
        effort += _IMPLICIT_COST if is_stiff else 1
        if not is_stiff:
            speed, error = explicit_step(code, work, time, step), state_error(code, work)
        elif implicit_step(code, work, time, step):
            error = state_error(code, work)
        if error <= 1 and length > _SHORT_STEP * whole:
            error = max(error, slope_error(code, work))
        cautious = work.tolerance**0.5 * abs(next_row - time)
        if abs(step) > 2 * cautious and _leaves_zero(code, work):
            length = cautious
            continue
        if error <= 1 and _passes_a_rest(code, work, time + step):
            error = 10.0
        factor = 0.9 * max(error, 1e-10) ** (-0.25 if is_stiff else -0.2)
        if not error <= 1:
            length = abs(step) * (max(factor, 0.2) if error < np.inf else 0.1)
            continue
        length = max(abs(step) * min(factor, 8.0), length if arrives else 0.0)
        before, time = time, stop if arrives else time + step
        if way * (time - next_row) > 0:
            prepare_interpolation(work, step)
        while at != end and way * (time - X[order[at], 0]) > 0:
            interpolate(work, step, (X[order[at], 0] - before) / step)
            report(code, work, course, rows, at, as_integer(SPARE))
            at += way
        for place in range(points.shape[1]):
            points[HERE, place], points[0, place] = points[AHEAD, place], points[6, place]
        signs = signs + 1 if speed > _STIFF else max(signs - 1, 0)
        is_stiff |= signs > _SIGNS_OF_STIFFNESS and abs(last - time) > _WORTH_SWITCHING * length
        is_stiff |= 2 * effort > course.most_steps and signs > 0
