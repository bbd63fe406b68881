"""What a steady state costs in single doses, and how the time grows with the number of doses."""

import time
from dataclasses import replace

import numpy as np

from manyview.core.schedules import Dose, Schedule
from manyview.expression.system import EXACT, System
from manyview.kernel.rates.solution import Solution
from manyview.model.parser import parse

INTERVAL, SOLUTIONS = 12.0, 10

# The rates, and their values. The first has a half-life of 29 intervals.
SYSTEMS = {
    "one compartment": (["-A*Y1"], [0.002]),
    "oral, saturating": (["-A*Y1", "A*Y1 - B*Y2/(C + Y2)"], [1.5, 20, 50]),
    "oral, two compartments": (
        ["-A*Y1", "A*Y1 - B*Y2 - C*Y2 + D*Y3", "C*Y2 - D*Y3"],
        [1.5, 0.02, 0.3, 0.01],
    ),
}


def seconds(rates, values, schedule):
    """For curves and their slopes at the end of the last interval."""
    by_state = {f"y{number}": parse(rate) for number, rate in enumerate(rates)}
    system = System.made_of("X1", by_state, [parse("0")] * len(rates), [parse("Y1")])
    system = replace(system, dosed=0, schedule_place=1, schedules={"": (schedule,)})
    solution, X = (
        Solution(system, EXACT),
        np.array([[INTERVAL * len(schedule.doses), schedule.key]]),
    )
    tables = np.outer(np.linspace(1, 1.1, SOLUTIONS), values)
    times = []
    for _ in range(3):
        start = time.process_time()
        solution.linearised(X, tables)
        times.append(time.process_time() - start)
    return min(times)


def repeats(count):
    return Schedule(tuple(Dose(INTERVAL * number, 200) for number in range(count)))


for name, (rates, values) in SYSTEMS.items():
    steady = seconds(rates, values, Schedule((Dose(0, 200, interval=INTERVAL),), start=0.0))
    few, many = (seconds(rates, values, repeats(count)) / count for count in (20, 200))
    print(
        f"{name}: a steady state costs {steady / few:.0f} doses. "
        f"One dose of 200 takes {many / few:.2f} times as long as one of 20."
    )
