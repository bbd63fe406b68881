"""Each view's schedule, from the rows of its doses, resets and inputs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, compress

import numpy as np

from manyview.core.schedules import BEFORE, Dose, Periods, Schedule, in_order
from manyview.core.views import Array, Floats
from manyview.data.events.rows import Events, dosed_compartment, events_in
from manyview.data.roles.columns import Columns, find_column, read_numbers, to_numbers
from manyview.data.roles.labels import coded, labels_of
from manyview.data.tables import Table
from manyview.errors import UserError, listed


@dataclass(frozen=True)
class Timeline:
    """The lists are by table, and their arrays by row."""

    tables: list[Table]  # with y only where it is a measurement, and with covariates' gaps filled
    is_event: list[Array]  # whether a row has a purpose even without a y
    occasions: list[Floats]  # see `keys_of`
    schedules: dict[str, Periods]
    held: tuple[str, ...]
    dosed: str | None


def timeline_of(tables: Sequence[Table], columns: Columns) -> Timeline:
    """A driver is held if it changes within some view, or if the law is still to be found."""
    by_table = [events_in(table, columns) for table in tables]
    rows = _Rows(tables, columns, Events.joined(by_table))
    drives = np.isin(columns.covariates, columns.drivers)
    is_event = rows.events.is_event | np.any(~np.isnan(rows.covariates[:, drives]), axis=1)
    members = rows.by_view()
    is_held = drives & columns.holds_all
    for own in members.values():
        rows.covariates[own] = _filled(rows.times[own], rows.covariates[own])
        is_held |= drives & (np.ptp(rows.covariates[own], axis=0) > 0)
    held = tuple(compress(columns.covariates, is_held))
    occasions, schedules = np.zeros(len(rows.times)), {}
    for view, own in members.items() if columns.dose or held else ():
        schedules[view], occasions[own] = rows.periods(view, own, is_held)
    parts = zip(tables, by_table, rows.by_table(rows.covariates), strict=True)
    return Timeline(
        [_tidied(table, columns, events, filled) for table, events, filled in parts],
        rows.by_table(is_event),
        rows.by_table(occasions),
        schedules,
        held,
        _dosed(tables, columns, by_table),
    )


class _Rows:
    """Those of all tables, one after another."""

    def __init__(self, tables: Sequence[Table], columns: Columns, events: Events) -> None:
        self.tables, self.columns, self.events = tables, columns, events
        self.starts = np.cumsum([0, *(len(table.numbers) for table in tables)])
        wanted = [columns.x[0], *columns.covariates]
        numbers = np.concatenate([read_numbers(table, wanted) for table in tables])
        self.times, self.covariates = numbers[:, 0], numbers[:, 1:]
        labels = [labels_of(table, columns.views) for table in tables]
        self.codes, self.labels = coded([*chain(*labels)] if labels[1:] else labels[0])

    def by_table(self, values: Array) -> list[Array]:
        return np.split(values, self.starts[1:-1])

    def place_of(self, row: int) -> str:
        at = int(np.searchsorted(self.starts, row, "right")) - 1
        return f"{self.tables[at].origin}, row {self.tables[at].numbers[row - self.starts[at]]}"

    def by_view(self) -> dict[str, Array]:
        """Each one's rows that have a time, in the files' order."""
        is_placed = (self.codes > 0) & ~np.isnan(self.times)
        needs_a_place = self.events.resets | (self.events.amounts != 0)
        for row in np.flatnonzero(needs_a_place & ~is_placed)[:1]:
            what = "dose" if self.events.amounts[row] else "reset"
            lacking = self.columns.x[0] if self.codes[row] else "view"
            raise UserError(f"{self.place_of(row)}: a {what} has no {lacking}.")
        order = np.flatnonzero(is_placed)
        order = order[np.argsort(self.codes[order], kind="stable")]
        groups = np.split(order, np.flatnonzero(np.diff(self.codes[order])) + 1)
        return {self.labels[self.codes[own[0]]]: own for own in groups if len(own)}

    def periods(self, view: str, rows: Array, is_held: Array) -> tuple[Periods, Floats]:
        """A view's schedules, and the occasion of each of its rows.

        A reset ends a period, and with it the infusions and further doses that were still to come.
        """
        periods, occasions = [], []
        parts = np.split(rows, np.flatnonzero(self.events.resets[rows[1:]]) + 1)
        for number, part in enumerate(parts):
            start = float(self.times[part[0]]) if self.events.resets[part[0]] else None
            self._check_order(part, start, is_alone=len(parts) == 1)
            if self.columns.is_event_table:
                self._check_one_course(part)
            schedule = Schedule(self._doses(part), start=start)
            if is_held.any():
                names = listed([*compress(self.columns.covariates, is_held)])
                values = self.covariates[part][:, is_held]
                schedule = schedule.holding(self.times[part], values, f"{names} of {view!r}")
            periods.append(schedule)
            occasions.append(number - BEFORE * self._precede_their_dose(part, schedule))
        return tuple(periods), np.concatenate(occasions)

    def _check_order(self, rows: Array, start: float | None, is_alone: bool) -> None:
        """Only the order of rows says which side of a reset they are on."""
        times = self.times[rows]
        earliest = np.full(len(rows), -np.inf if start is None else start)
        for row in rows[times < (earliest if is_alone else np.maximum.accumulate(times))][:1]:
            raise UserError(
                f"{self.place_of(row)}: the time falls back. With resets or steady states, a "
                "view's rows must stand in the order in which they happened."
            )

    def _check_one_course(self, rows: Array) -> None:
        """A dose that goes back before the samples of an earlier one begins another occasion."""
        times, is_dose = self.times[rows], self.events.amounts[rows] != 0
        is_felt = ~is_dose & (np.cumsum(is_dose) > 0)
        latest = np.maximum.accumulate(np.where(is_felt, times, -np.inf))
        for row in rows[is_dose & (times < latest)][:1]:
            raise UserError(
                f"{self.place_of(row)}: the time starts again with this dose. If the system does "
                "too, give the row EVID 4, or make each occasion a view. If not, sort the rows."
            )

    def _doses(self, rows: Array) -> tuple[Dose, ...]:
        events, doses = self.events, []
        for row in rows[events.amounts[rows] != 0].tolist():
            time, interval = float(self.times[row]), float(events.intervals[row])
            dose = Dose(time, float(events.amounts[row]), float(events.durations[row]))
            doses.append(dose._replace(interval=interval) if events.is_steady[row] else dose)
            for count in range(1, int(events.repeats[row]) + 1):
                # Rounded, so that three intervals of 0.1 meet a sample that was typed as 0.3.
                doses.append(dose._replace(time=float(f"{time + count * interval:.14g}")))
        return in_order(doses)

    def _precede_their_dose(self, rows: Array, schedule: Schedule) -> Array:
        """Marks the rows at the time of a dose that isn't in their own row or in one above it.

        That is the rule of event tables. In other tables the order of rows means nothing.
        """
        times, is_dose = self.times[rows], self.events.amounts[rows] != 0
        if not self.columns.is_event_table or not schedule.doses:
            return np.zeros(len(rows), bool)
        moments, places = np.unique(times, return_inverse=True)
        first_dose = np.full(len(moments), len(rows))
        np.minimum.at(first_dose, places[is_dose], np.flatnonzero(is_dose))
        at_a_dose = np.isin(times, [dose.time for dose in schedule.doses])
        return at_a_dose & (np.arange(len(rows)) < first_dose[places])


def _filled(times: Floats, values: Floats) -> Floats:
    """A gap has the latest value before it, or at the start the first."""
    order, filled = np.argsort(times, kind="stable"), values.copy()
    for column in filled.T:
        known = np.flatnonzero(~np.isnan(column[order]))
        if 0 < len(known) < len(order):
            latest = np.searchsorted(known, np.arange(len(order)), "right") - 1
            column[order] = column[order][known[latest.clip(0)]]
    return filled


def _tidied(table: Table, columns: Columns, events: Events, covariates: Floats) -> Table:
    cells = [*table.columns]
    for name, values in zip(columns.covariates, covariates.T, strict=True):
        cells[find_column(table, name)] = values
    is_blank = ~events.can_be_measured
    for name in columns.outputs:
        place = find_column(table, name)
        # The format has no empty cells, so a 0 beside a dose stands for one.
        is_zero = columns.is_event_table and to_numbers(cells[place], ".") == 0
        cells[place] = _blanked(cells[place], is_blank | (events.is_event & is_zero))
    for name in columns.sigmas:
        place = find_column(table, name)
        is_zero = to_numbers(cells[place], ".") == 0
        cells[place] = _blanked(cells[place], is_blank | (events.is_event & is_zero))
    return replace(table, columns=cells)


def _blanked(cells: list[str] | Floats, is_blank: Array) -> list[str] | Floats:
    if not isinstance(cells, list):
        return np.where(is_blank, np.nan, cells)
    return ["" if blank else cell for cell, blank in zip(cells, is_blank.tolist(), strict=True)]


def _dosed(tables: Sequence[Table], columns: Columns, events: Sequence[Events]) -> str | None:
    pairs = zip(tables, events, strict=True)
    named = sorted({cmt for table, own in pairs for cmt in dosed_compartment(table, columns, own)})
    if len(named) > 1:
        raise UserError(
            f"The doses have {columns.events['CMT']} {listed(named)}, but they can go to one state "
            "only. Choose their rows with --where."
        )
    return named[0] if named else None
