"""What is done to a view's system over time: its doses, and the inputs that are held."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from manyview.errors import UserError

Floats = NDArray[np.float64]

# A row names its schedule by that schedule's key. A sample that precedes a dose of the same time,
# as a trough does, has the key less this. Keys are whole numbers.
BEFORE = 0.5


class Dose(NamedTuple):
    time: float
    amount: float
    duration: float = 0.0  # over which it runs in, or 0 for all at once
    interval: float = 0.0  # at which it has been repeated to a steady state, or 0


def in_order(doses: Iterable[Dose]) -> tuple[Dose, ...]:
    """Of time, and with one that is at a steady state first."""
    return tuple(sorted(doses, key=lambda dose: (not dose.interval, dose)))


@dataclass(frozen=True, eq=False)
class Schedule:
    """One unbroken course of a system, from its first values on.

    Only the first dose may be at a steady state, and the course then starts at its time.
    """

    doses: tuple[Dose, ...] = ()  # see `in_order`
    # A row for each change of the held inputs: its time, and their values from then on.
    inputs: Floats = field(default_factory=lambda: np.zeros((0, 1)))
    start: float | None = None  # the time of the first values, if that isn't the system's own

    @cached_property
    def is_plain(self) -> bool:
        """Whether it has nothing but doses that are given at once."""
        are_boluses = not any(dose.duration or dose.interval for dose in self.doses)
        return are_boluses and self.start is None and not len(self.inputs)

    @cached_property
    def key(self) -> float:
        """A number that stands for it in a row, whichever other views it is fitted with.

        Stored results hold keys, so the recipe can't change without a migration.
        """
        if self.is_plain:
            numbers = np.ravel([dose[:2] for dose in self.doses])
        else:
            head = [np.inf if self.start is None else self.start, len(self.doses)]
            numbers = np.concatenate([head, np.ravel(self.doses), self.inputs.ravel()])
        digest = hashlib.sha256(numbers.astype("<f8").tobytes()).digest()
        return float(int.from_bytes(digest[:6]))

    @property
    def interval(self) -> float:
        """Of the steady state that it starts from, or 0."""
        return self.doses[0].interval if self.doses else 0.0

    @property
    def first_event(self) -> float:
        """The time of the first dose or change of an input, or infinity."""
        return min([np.inf, *(dose.time for dose in self.doses[:1]), *self.inputs[1:2, 0]])

    def holding(self, times: Floats, values: Floats, subject: str) -> "Schedule":
        """With the inputs of these rows, each held until the next row.

        The first row also holds before its time. A step may stand as two rows at one time, of
        which the last holds. `subject` names the inputs in a message.
        """
        rows = np.column_stack([times, values])
        rows = rows[np.isfinite(rows).all(axis=1)]
        rows = rows[np.argsort(rows[:, 0], kind="stable")]
        for column in rows[:, 1:].T:
            moments = rows[1:, 0][np.diff(column) != 0]
            for time in moments[1:][np.diff(moments) == 0][:1]:
                raise UserError(
                    f"{subject} drives the rates, so it needs one value at a time. It has several "
                    f"at {time:.15g}. If the rows are of separate runs, make each run a view."
                )
        rows = rows[np.diff(rows[:, 0], append=np.inf) > 0]
        is_change = np.any(np.diff(rows[:, 1:], axis=0, prepend=np.nan) != 0, axis=1)
        return replace(self, inputs=rows[is_change])

    def inputs_at(self, times: Floats) -> Floats:
        """By time and input."""
        if not len(self.inputs):
            return np.full((len(times), self.inputs.shape[1] - 1), np.nan)
        latest = np.searchsorted(self.inputs[:, 0], times, "right") - 1
        return np.asarray(self.inputs[latest.clip(0), 1:])


# A view has a further period wherever its system is reset.
Periods = tuple[Schedule, ...]


def periods_by_time(periods: Sequence[Schedule], times: Floats) -> Floats | None:
    """The period that each time lies in. None if the clock restarts, so that times can't tell."""
    starts = [period.start for period in periods[1:]]
    first = periods[0].start if periods[0].start is not None else periods[0].first_event
    if starts and np.isfinite(first) and np.any(np.diff(np.array([first, *starts], float)) <= 0):
        return None
    return np.searchsorted(np.array(starts, float), times, "right").astype(float)


def keys_of(periods: Sequence[Schedule], occasions: Floats) -> Floats:
    """An *occasion* is the number of a row's period, from 0, less `BEFORE` for a trough."""
    numbers = np.ceil(occasions)
    keys = np.array([period.key for period in periods])
    return np.asarray(keys[numbers.astype(int)] - (numbers - occasions))
