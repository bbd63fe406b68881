"""What each row of a table says of doses, resets and measurements."""

import logging
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from manyview.core.headers import header_unit
from manyview.core.views import Array, Floats
from manyview.data.layouts.summaries import replicate_numbers
from manyview.data.roles.columns import Columns, column_names, find_column, is_empty, read_numbers
from manyview.data.tables import Table, check_length
from manyview.data.values.units import in_seconds, same_unit
from manyview.errors import UserError

logger = logging.getLogger(__name__)

# The values of EVID. The fifth kind of row is a reset and then a dose.
_SAMPLE, _DOSE, _OTHER, _RESET, _RESET_AND_DOSE = range(5)


@dataclass(frozen=True)
class Events:
    """By row."""

    amounts: Floats
    durations: Floats  # of infusions, or 0
    intervals: Floats  # between repeats
    repeats: Floats  # further doses
    is_steady: Array
    resets: Array  # whether the system starts anew, before any dose of the row
    is_event: Array  # whether the row is there for more than a measurement
    can_be_measured: Array

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        names = [field.name for field in fields(cls)]
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))


def events_in(table: Table, columns: Columns) -> Events:
    """An empty cell counts as 0. A row that the format gives no meaning is refused."""
    cells = _Cells(table, columns)
    amounts, kinds = cells.of_doses(), cells["EVID"]
    is_dose = amounts != 0
    cells.refuse("EVID", ~np.isin(kinds, range(5)), "isn't honoured. It may be from 0 to 4.")
    if "EVID" in columns.events:
        says_dose = np.isin(kinds, (_DOSE, _RESET_AND_DOSE))
        cells.refuse("EVID", is_dose & ~says_dose, f"says that its {columns.dose} is no dose.")
        if columns.mentioned and columns.mentioned.time and not columns.dose:
            cells.refuse("EVID", says_dose, "is a dose, but of what amount? Name it with --dose.")
    if not columns.dose:
        needs_doses = "can be honoured only by a rate law with --dose."
        cells.refuse("EVID", (kinds >= _RESET), needs_doses)
        for kind in ("SS", "ADDL", "RATE", "DUR", "TINF"):
            cells.refuse(kind, cells[kind] != 0, needs_doses)
    repeats, steady, intervals = _repeats(cells, is_dose)
    return Events(
        amounts,
        _durations(cells, amounts),
        intervals,
        repeats,
        steady,
        (kinds >= _RESET) | steady,
        is_dose | (kinds != _SAMPLE),
        (kinds == _SAMPLE) & (cells["MDV"] == 0),
    )


def dosed_compartment(table: Table, columns: Columns, events: Events) -> set[str]:
    """The CMT of its doses, as typed. It is empty if the table doesn't say."""
    if "CMT" not in columns.events:
        return set()
    texts = table.texts(find_column(table, columns.events["CMT"]))
    named = {texts[row].removesuffix(".0") for row in np.flatnonzero(events.amounts)}
    return named - {"", ".", "0", "nan", "NA"}


class _Cells:
    """The numbers in the format's columns, by their names there."""

    def __init__(self, table: Table, columns: Columns) -> None:
        self.table, self.columns = table, columns
        kinds = columns.events.keys() - {"C", "CMT"}
        self._read = {kind: self._numbers(columns.events[kind]) for kind in kinds}
        for kind in kinds & {"II", "DUR", "TINF", "RATE"}:
            if self._read[kind].any():
                self._read[kind] *= self._to_times_unit(kind)

    def __getitem__(self, kind: str) -> Floats:
        return self._read[kind] if kind in self._read else np.zeros(len(self.table.numbers))

    def of_doses(self) -> Floats:
        """A row that stands in for a mean's further replicates doesn't repeat its dose."""
        if not self.columns.dose:
            return np.zeros(len(self.table.numbers))
        amounts = self._numbers(self.columns.dose)
        if self.table.is_summarised:
            return np.where(replicate_numbers(self.table) == 0, amounts, 0)
        return amounts

    def _numbers(self, name: str) -> Floats:
        if is_empty(self.table, name):
            return np.zeros(len(self.table.numbers))
        return np.nan_to_num(read_numbers(self.table, [name])[:, 0])

    def _unit(self, name: str) -> str:
        own = column_names(self.table)[find_column(self.table, name)]
        return self.table.units.get(own) or header_unit(own) or ""

    def _to_times_unit(self, kind: str) -> float:
        """The factor for a column with a unit of its own, such as TINF (min) beside TIME (h)."""
        name, time, table = self.columns.events[kind], self.columns.x[0], self.table
        if time in table.sources and name not in table.sources:
            logger.warning("%s is computed, and %s is taken to be in its new unit.", time, name)
        unit, clock = self._unit(name), self._unit(time)
        if not unit or not clock:
            return 1.0
        amount, _, span = unit.rpartition("/") if kind == "RATE" else ("", "", unit)
        doses = self._unit(self.columns.dose) if self.columns.dose else ""
        ours, theirs = in_seconds(span), in_seconds(clock)
        if not ours or not theirs or (amount and doses and not same_unit(amount, doses)):
            raise UserError(
                f"{table.origin}: {name} is in {unit}, which can't be matched to the times in "
                f"{clock} and the doses. Convert it with --compute."
            )
        return theirs / ours if kind == "RATE" else ours / theirs

    def refuse(self, kind: str, is_faulty: Array, fault: str, may_be_other: bool = True) -> None:
        for row in np.flatnonzero(is_faulty)[:1]:
            name = self.columns.events[kind]
            hint = f" If {name} means something else, add --skip {name}." * may_be_other
            raise UserError(
                f"{self.table.origin}, row {self.table.numbers[row]}: {name} = "
                f"{self[kind][row]:.15g} {fault}{hint}"
            )


def _repeats(cells: _Cells, is_dose: Array) -> tuple[Floats, Array, Floats]:
    """How many further doses each row stands for, whether at a steady state, and how far apart."""
    repeats, steady, intervals = cells["ADDL"], cells["SS"], cells["II"]
    is_count = (repeats >= 0) & (repeats == np.rint(repeats))
    cells.refuse("ADDL", ~is_count, "is no count of further doses.")
    cells.refuse("SS", ~np.isin(steady, (0, 1)), "isn't honoured. It may be 0 or 1.")
    is_endless = ~is_dose & (cells["RATE"] > 0) & (steady != 0)
    as_repeats = "is for an endless infusion here. Write that as repeats, with AMT = RATE * II."
    cells.refuse("SS", is_endless, as_repeats, may_be_other=False)
    for kind in ("ADDL", "SS"):
        is_asked = cells[kind] != 0
        cells.refuse(kind, is_asked & ~is_dose, "stands in a row without a dose.")
        cells.refuse(kind, is_asked & ~(intervals > 0), "needs an interval II above 0.")
    check_length(int(repeats.sum()), f"{cells.table.origin}, with its further doses,")
    return repeats, steady == 1, intervals


def _durations(cells: _Cells, amounts: Floats) -> Floats:
    """From the RATE, or as DUR or TINF gives them."""
    durations = np.zeros(len(amounts))
    for kind in ("DUR", "TINF", "RATE"):
        given = cells[kind]
        if kind == "RATE":  # -2 says that the duration is given elsewhere
            given = np.where((given == -2) & (durations > 0), 0, given)
        cells.refuse(kind, given < 0, "asks for a fitted rate or duration, which isn't honoured.")
        cells.refuse(kind, (given > 0) & (amounts == 0), "stands in a row without a dose.")
        own = np.abs(amounts) / np.where(given > 0, given, np.inf) if kind == "RATE" else given
        # A rate is usually rounded, so it needn't match a duration to the last digit.
        differs = (own > 0) & (durations > 0) & ~np.isclose(own, durations, rtol=0.01)
        cells.refuse(kind, differs, "contradicts the row's duration.")
        durations = np.where(durations > 0, durations, own)
    return durations
