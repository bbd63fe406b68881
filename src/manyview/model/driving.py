"""A fitted system under the schedule that new rows imply."""

from dataclasses import replace

import numpy as np

from manyview.core.schedules import Periods, Schedule, keys_of, periods_by_time
from manyview.core.views import Array, Floats
from manyview.errors import UserError, listed
from manyview.expression.system import System, inputs_in
from manyview.model.names import Names


def driven_by(
    system: System, names: Names, X: Floats, view: str, occasions: Floats | None
) -> tuple[System, Floats]:
    """The system with these rows' inputs held, and the key of each row's schedule in it.

    X has the inputs as a user gives them. The doses are the view's. Without `occasions`, a row's
    time must tell its period.
    """
    periods = system.schedules.get(view) if names.dose else None
    if names.dose and not periods:
        raise UserError(f"The doses of {view!r} aren't known. Give a column {names.dose}.")
    periods = periods or (Schedule(),)
    occasions = periods_by_time(periods, X[:, 0]) if occasions is None else occasions
    if occasions is None:
        raise UserError(
            f"The time of {view!r} starts again after a reset, so a time alone names no moment. "
            f"Give the rows of its doses too, with the column {names.dose}."
        )
    places = names.without_marks(range(max(len(names.inputs), X.shape[1])))
    members = [np.ceil(occasions) == number for number in range(len(periods))]
    held = system.held or _changing_in_time(system, names, X, places, members)
    if held:
        values = X[:, [places.index(place) for place in held]]
        labels = names.labels(f"X{place + 1}" for place in held)
        subject = f"{listed([*labels.values()])} of {view!r}"
        periods = tuple(
            period.holding(X[rows, 0], values[rows], subject)
            for period, rows in zip(periods, members, strict=True)
        )
        system = replace(system, held=held, schedules={view: periods})
    check_within_course(system, view, periods)
    return system, keys_of(periods, occasions)


def _changing_in_time(
    system: System, names: Names, X: Floats, places: list[int], members: list[Array]
) -> tuple[int, ...]:
    """The places of rates' inputs that were constant in the fit, and now run through a series.

    Rows that aren't one series, such as a grid of times and inputs, each stand for a run of their
    own. So do conditions, which are constant by their meaning.
    """
    conditions = {*places[len(places) - len(names.conditions) :]}
    candidates = sorted(inputs_in(system.rates) - {0} - conditions)
    values, is_changing = X[:, [places.index(place) for place in candidates]], False
    for rows in members:
        steps, changes = np.diff(X[rows, 0]), np.diff(values[rows], axis=0) != 0
        if np.any(steps < 0) or np.any(changes[steps == 0]):
            return ()
        is_changing |= bool(changes.any())
    return tuple(candidates) if is_changing else ()


def check_within_course(system: System, view: str, periods: Periods) -> None:
    for period in periods:
        if period.start is None and period.first_event < system.origin:
            raise UserError(
                f"View {view!r} has a dose, or a change of an input, before the time of the "
                f"first values, which is {system.origin:.15g}."
            )
