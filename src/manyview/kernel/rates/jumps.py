"""A schedule as the moments at which the integrator must stop and start again.

Boluses, infusions, repeated doses and held inputs all become rows of one table. Between two rows
the rates are smooth.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from manyview.core.schedules import Dose, Schedule
from manyview.core.views import Floats

# The columns of a jump: its time, what is added at once, and from then on the dose that flows in
# for each unit of time, and the held inputs.
TIME, BOLUS, INFLOW, HELD = range(4)


class Jumps(NamedTuple):
    course: Floats  # the first is at the time of the first values
    cycle: Floats  # of one interval of the steady state that the course starts from, if any


@lru_cache(maxsize=4096)
def jumps_of(schedule: Schedule, origin: float) -> Jumps:
    """`origin` is the time of the first values, unless the schedule has its own."""
    start = origin if schedule.start is None else schedule.start
    running = _still_running(schedule.doses[0]) if schedule.interval else []
    course = _table(schedule, [*running, *schedule.doses], start, math.inf)
    if not schedule.interval:
        return Jumps(course, course[:0])
    cycle = _table(schedule, [*running, schedule.doses[0]], start, start + schedule.interval)
    cycle[:, HELD:] = course[0, HELD:]  # a steady state is one under the inputs of its moment
    return Jumps(course, cycle)


def _still_running(dose: Dose) -> list[Dose]:
    """The earlier repeats of an infusion that lasts longer than its interval."""
    count = math.ceil(dose.duration / dose.interval)
    return [dose._replace(time=dose.time - back * dose.interval) for back in range(1, count)]


def _table(schedule: Schedule, doses: Sequence[Dose], start: float, end: float) -> Floats:
    begins, amounts, durations, _ = np.reshape(doses, (-1, 4)).T
    times = np.concatenate([[start], begins, begins + durations, schedule.inputs[:, 0]])
    times = np.unique(times.clip(start))

    def summed(moments: Floats, sizes: Floats) -> Floats:
        return np.bincount(np.searchsorted(times, moments), sizes, len(times)).astype(float)

    def while_running(sizes: Floats) -> Floats:
        return np.cumsum(summed(begins, sizes) - summed(begins + durations, sizes))

    is_infused = begins + durations > begins
    rates = amounts * is_infused / np.where(is_infused, durations, 1)
    # Rounding in the running sum must not leave a trickle after the last infusion.
    inflows = np.where(while_running(1.0 * is_infused) > 0, while_running(rates), 0)
    boluses = summed(begins, amounts * ~is_infused)
    table = np.column_stack([times, boluses, inflows, schedule.inputs_at(times)])
    return np.asarray(table[times < end])
