"""What the integrator knows of a system beside its code, and how a jump changes the states."""

from typing import NamedTuple

import numpy as np

from manyview.core.schedules import Schedule
from manyview.expression.system import System
from manyview.kernel.compile.jit import Array, as_integer, inner
from manyview.kernel.rates.code import Code, evaluate_parts
from manyview.kernel.rates.jumps import BOLUS, HELD, INFLOW, jumps_of
from manyview.kernel.rates.steps import HERE, SPARE, Work


class Course(NamedTuple):
    steady: Array  # the places of the inputs in which the rows of one solution agree
    held: Array  # and of those that the jumps set
    n_outputs: int
    most_steps: int
    has_dose_scale: int
    feeds_back: Array  # whether each state is in some rate
    schedule_place: int  # among the inputs, or 0 if all rows follow the first schedule
    keys: Array  # rising, of each schedule
    intervals: Array  # of each one's steady state, or 0
    # Schedule i has its steady state's cycle in the jumps from edge 2i, and its course from 2i + 1.
    edges: Array
    jumps: Array


def course_of(system: System, most_steps: int) -> Course:
    by_key = {period.key: period for periods in system.schedules.values() for period in periods}
    nothing_known = Schedule(inputs=np.zeros((0, 1 + len(system.held))))
    schedules = [by_key[key] for key in sorted(by_key)] or [nothing_known]
    jumps = [jumps_of(schedule, float(system.origin)) for schedule in schedules]
    tables = [table for own in jumps for table in (own.cycle, own.course)]
    return Course(
        np.array(system.steady_inputs, np.int64),
        np.array(system.held, np.int64),
        len(system.outputs),
        most_steps,
        int(system.has_dose_scale),
        np.array(system.feeding_back, np.int64),
        system.schedule_place or 0,
        np.array([schedule.key for schedule in schedules], float),
        np.array([schedule.interval for schedule in schedules], float),
        np.cumsum([0, *map(len, tables)], dtype=np.int64),
        np.ascontiguousarray(np.concatenate(tables)),
    )


@inner
def hold_inputs(code: Code, course: Course, jump: int) -> None:
    for place in range(len(course.held)):
        code.registers[code.n_states + course.held[place]] = course.jumps[jump, HELD + place]


@inner
def take_jump(code: Code, work: Work, course: Course, jump: int) -> None:
    """Doses count times the system's dose scale, whose slopes they pass on to the state."""
    hold_inputs(code, course, jump)
    points, width = work.points, work.width
    for value in range(width):
        points[SPARE, value] = 0.0 if value else 1.0
    if course.has_dose_scale:
        part = 2 * code.n_states + course.n_outputs
        evaluate_parts(code, part, as_integer(1), width, points[HERE], points[SPARE], width > 1)
    for value in range(width):
        points[HERE, work.dosed * width + value] += course.jumps[jump, BOLUS] * points[SPARE, value]
        work.inflow[value] = course.jumps[jump, INFLOW] * points[SPARE, value]
