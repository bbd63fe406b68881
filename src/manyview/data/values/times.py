"""Turns the columns that hold times into numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from manyview.core.headers import header_unit
from manyview.core.views import Floats
from manyview.data.roles.columns import Columns, column_names, find_column, first_stated
from manyview.data.roles.labels import labels_of
from manyview.data.tables import Table
from manyview.data.values import durations
from manyview.data.values.cells import DATE, is_date, is_duration, is_missing
from manyview.data.values.dates import as_text, read_dates
from manyview.data.values.durations import DAY, past_midnight, read_durations
from manyview.data.values.units import in_seconds
from manyview.errors import UserError

ALL_VIEWS = ""  # in `origins`

Origins = Mapping[str, str]  # the date from which each view's times count


def with_times(
    tables: Sequence[Table],
    columns: Columns,
    form: str | None,
    units: Mapping[str, str] = {},
    origins: Mapping[str, str] = {},
) -> tuple[list[Table], Origins]:
    """`units` and `origins` are those that a model was fitted with."""
    if form is not None and form not in durations.FORMS and "%" not in form:
        raise UserError(
            f"--time-format takes {', '.join(durations.FORMS)}, or a date's form such as "
            f"'%d/%m/%Y %H:%M', and not {form!r}."
        )
    tables, found = list(tables), list[str]()
    for name in filter(None, [*columns.x, *columns.conditions, columns.y]):
        first = first_stated(tables[0], find_column(tables[0], name))
        is_dated = is_date(first) or (
            form is not None and "%" in form and name == columns.x[0] and not found
        )
        if is_dated or is_duration(first):
            column = _Column(tables, name, columns.views, form)
            seconds, unit, origins = column.read(is_dated, origins)
            tables = column.filled(seconds, units.get(name) or header_unit(name) or unit, unit)
            found.append(name)
    if form is not None and not found:
        raise UserError("--time-format is given, but no column that is used holds times.")
    return tables, origins


def date_beside(table: Table, place: int) -> int | None:
    """The column with the days, if this one has only times of day."""
    if not is_duration(first_stated(table, place)):
        return None
    days = [
        other
        for other in range(table.width)
        if (match := DATE.fullmatch(first_stated(table, other))) and not match[2]
    ]
    return days[0] if len(days) == 1 else None


class _Column:
    """One column's cells in all tables, since they must be read alike."""

    def __init__(
        self, tables: Sequence[Table], name: str, views: Sequence[str], form: str | None
    ) -> None:
        self.tables, self.name, self.form = tables, name, form
        self.places = [find_column(table, name) for table in tables]
        self.cells = [*chain(*map(Table.texts, tables, self.places))]
        self.starts = np.cumsum([0, *(len(table.numbers) for table in tables)])
        labels = [*chain(*(labels_of(table, views) for table in tables))]
        # A wide table's repeats of a view each have all of its times.
        runs: dict[tuple[str, int], list[int]] = {}
        owners = np.repeat(range(len(tables)), np.diff(self.starts)).tolist()
        for row, key in enumerate(zip(labels, owners, strict=True)):
            runs.setdefault(key, []).append(row)
        self.labels, self.runs = np.array(labels), [*map(np.array, runs.values())]

    def place_of(self, row: int) -> str:
        row = min(row, len(self.cells) - 1)
        at = int(np.searchsorted(self.starts, row, side="right")) - 1
        table = self.tables[at]
        return f"{table.origin}, row {table.numbers[row - self.starts[at]]}, column {self.name!r}"

    def read(self, is_dated: bool, origins: Origins) -> tuple[Floats, str, Origins]:
        """Seconds, the unit that suits them, and the origins of dates."""
        cells = (
            self.cells
            if is_dated and not is_duration(first_stated(self.tables[0], self.places[0]))
            else self._with_days(origins)
        )
        if cells is not None:
            return self._since_origins(cells, origins)
        seconds, unit = read_durations(self.cells, self.name, self.form, self.place_of)
        if unit == "h":
            seconds = past_midnight(seconds, self.runs, self.form, self.place_of)
        return seconds, unit, origins

    def _with_days(self, origins: Origins) -> list[str] | None:
        """Each time with its date, if that changes within a view or the model has dates."""
        places = [*map(date_beside, self.tables, self.places)]
        if None in places or self.form in (durations.MINUTES, durations.ELAPSED):
            return None
        days = np.array(
            [
                *chain(
                    *(
                        table.texts(place or 0)
                        for table, place in zip(self.tables, places, strict=True)
                    )
                )
            ]
        )
        changes = [rows[1:][days[rows[1:]] != days[rows[:-1]]] for rows in self.runs]
        seconds = np.array([*map(durations.seconds_of, self.cells)])
        if not (origins or any(map(len, changes))) or np.nanmax(seconds) >= DAY:
            return None
        for rows, firsts in zip(self.runs, changes, strict=True):
            is_repeated = len(firsts) and np.all(seconds[firsts] == seconds[rows[0]])
            if (
                is_repeated
                and not self.form
                and seconds[rows[0]] < 3600
                and seconds[rows].max() < DAY / 2
            ):
                raise UserError(
                    f"{self.place_of(firsts[0])}: the time starts again on each date. If each "
                    f"date is a run, give its column as --view. If not, add "
                    f"--time-format {durations.CLOCK}."
                )
        return [
            "" if is_missing(cell) or is_missing(day) else f"{day} {cell}"
            for day, cell in zip(days.tolist(), self.cells, strict=True)
        ]

    def _since_origins(self, cells: list[str], known: Origins) -> tuple[Floats, str, Origins]:
        """Views that overlap in time share the first date. Others each count from their own."""
        members = {label: np.flatnonzero(self.labels == label) for label in {*self.labels.tolist()}}
        extra = {label: len(cells) + at for at, label in enumerate(known)}
        anchored = [
            np.append(rows, [extra[one] for one in (label, ALL_VIEWS) if one in extra]).astype(int)
            for label, rows in members.items()
        ]
        form = self.form if "%" in (self.form or "") else None
        every, is_sure = read_dates([*cells, *known.values()], anchored, form, self.place_of)
        seconds = every[: len(cells)]
        members = {
            label: rows for label, rows in members.items() if not np.isnan(seconds[rows]).all()
        }
        firsts = {label: int(rows[np.nanargmin(seconds[rows])]) for label, rows in members.items()}
        ends = [np.nanmax(seconds[rows]) for rows in members.values()]
        if ALL_VIEWS in known or (not known and seconds[[*firsts.values()]].max() <= min(ends)):
            firsts = {ALL_VIEWS: int(np.nanargmin(seconds))}
        firsts |= extra
        if len(known) == len(members) == 1:  # a file's name needn't be the model's only view's
            firsts = dict.fromkeys([*members, *known], len(cells))
        elapsed = np.full(len(cells), np.nan)
        for label, rows in members.items():
            elapsed[rows] = np.round(
                seconds[rows] - every[firsts.get(label, firsts.get(ALL_VIEWS, 0))], 5
            )
        new = {
            label: as_text(every[row]) if is_sure else cells[row]
            for label, row in firsts.items()
            if row < len(cells)
        }
        return elapsed, "h" if np.any(seconds % DAY > 0) else "d", {**new, **known}

    def filled(self, seconds: Floats, wanted: str, otherwise: str) -> list[Table]:
        """With the numbers, in the unit that is wanted if it is one of time."""
        unit = wanted if wanted != otherwise and in_seconds(wanted) else otherwise
        numbers = seconds / ({"min": 60, "h": 3600, "d": DAY}.get(unit) or in_seconds(unit) or 1)
        return [
            replace(
                table,
                columns=[part if at == place else one for at, one in enumerate(table.columns)],
                units={**table.units, column_names(table)[place]: unit},
                typed={**table.typed, place: table.texts(place)},
            )
            for table, place, part in zip(
                self.tables, self.places, np.split(numbers, self.starts[1:-1]), strict=True
            )
        ]
