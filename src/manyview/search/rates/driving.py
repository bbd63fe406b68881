"""What doses and held inputs mean for a search, which sees each view on a grid of times.

A jump takes no time, but on the grid it takes an instant. So a sample that precedes a dose has a
time of its own there, and the trapezoidal rule is right on both sides of each jump.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from manyview.core.views import Floats, View
from manyview.errors import UserError
from manyview.expression.system import System
from manyview.kernel.rates.jumps import BOLUS, INFLOW, TIME, jumps_of

_INSTANT = 1e-7  # of a view's whole time
_MOST_JUMPS = 300  # of a view that the search looks at, since each restarts the integrator


def _jumps(system: System, view: View) -> Floats:
    return jumps_of(system.schedules[view.name][0], system.origin).course


def _instant(system: System, view: View) -> float:
    return _INSTANT * float(view.X[:, 0].max() - system.origin)


def check_searchable(system: System) -> None:
    for view, periods in system.schedules.items():
        if periods[1:] or periods[0].interval or periods[0].start not in (None, system.origin):
            raise UserError(
                f"--rates can't search through a reset or a steady state, and view {view!r} has "
                "one. Choose other rows with --where, or give a law with --formula."
            )


def for_the_grid(system: System, view: View) -> View:
    """Its rows up to a bearable number of jumps, with a sample before a dose an instant earlier."""
    if system.schedule_place is None:
        return view
    jumps, X = _jumps(system, view), view.X.copy()
    marks = X[:, system.schedule_place]
    is_before = marks != np.ceil(marks)
    X[is_before, 0] -= _instant(system, view)
    X[:, system.schedule_place] = np.ceil(marks)
    last = np.quantile(X[:, 0], min(_MOST_JUMPS / len(jumps), 1))
    return replace(view, X=X).take((X[:, 0] >= system.origin) & (X[:, 0] <= last))


def moments_of_jumps(system: System, view: View) -> Floats:
    """The time of each jump among the view's rows, and the instant before it."""
    if system.schedule_place is None:
        return np.zeros(0)
    times = _jumps(system, view)[1:, TIME]
    times = times[times <= view.X[:, 0].max()]
    return np.append(times, times - _instant(system, view))


def rows_on_grid(system: System, views: Sequence[View], times: Floats) -> Floats:
    """The law's inputs by view and time, for the first y column."""
    X = np.array([np.tile(view.X[0], (times.shape[1], 1)) for view in views])
    X[..., 0] = times
    for rows, view in zip(X, views, strict=True) if system.held else ():
        rows[:, system.held] = system.schedules[view.name][0].inputs_at(rows[:, 0])
    return X


def dosed_so_far(system: System, views: Sequence[View], times: Floats) -> Floats:
    """By view and time, with any dose of that very time."""
    totals = np.zeros(times.shape)
    for at, view in enumerate(views) if system.dosed is not None else ():
        jumps = _jumps(system, view)
        infused = np.append(0, jumps[:-1, INFLOW] * np.diff(jumps[:, TIME]))
        latest = np.searchsorted(jumps[:, TIME], times[at], "right") - 1
        since = jumps[latest, INFLOW] * (times[at] - jumps[latest, TIME])
        totals[at] = np.cumsum(jumps[:, BOLUS] + infused)[latest] + since
    return totals
