"""A fitted system under the schedule that new rows imply."""

from collections.abc import Sequence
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


def state_in_compartment(states: Sequence[str], cmt: str) -> str | None:
    """The one that an event table's CMT means: by name, or by the number of its equation."""
    known = {str(number): name for number, name in enumerate(states, start=1)}
    known |= {name.casefold(): name for name in states} | {name: name for name in states}
    return known.get(cmt) or known.get(cmt.casefold())


def check_compartment(system: System, cmt: str | None) -> None:
    """New rows must dose the state that the law was fitted with."""
    if cmt is None or system.dosed is None or len(system.states) == 1:
        return
    if state_in_compartment(system.states, cmt) != (dosed := system.states[system.dosed]):
        raise UserError(
            f"These doses have CMT {cmt}, but the model's go to {dosed}, which is its state "
            f"{system.dosed + 1}. If these do too, leave out that column, as with --skip CMT."
        )


def check_own_doses(system: System, view: str, times: Floats, amounts: Floats) -> None:
    """Rows that are taken for plain inputs mustn't state other doses than the view's."""
    known = {dose[:2] for period in system.schedules.get(view, ()) for dose in period.doses}
    is_dose = np.nan_to_num(amounts) != 0
    if {*zip(times[is_dose].tolist(), amounts[is_dose].tolist(), strict=True)} - known:
        raise UserError(
            f"Model.predict uses the doses that {view!r} was fitted with, and these rows have "
            "others. Result.predict and `manyview predict` follow the rows' own."
        )
