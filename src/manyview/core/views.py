"""Views: the related tables that one law should explain."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from manyview.core.names import label_key
from manyview.core.schedules import Periods

Floats = NDArray[np.float64]
Array = Any  # of marks or places

# A row may have up to two *marks* among its inputs, right after the first. With several y columns,
# a view has a row for each cell, and a mark says which y it is of. With doses or held inputs, a
# mark is the key of the row's `Schedule`. That one is named after the column of doses, if any.
OUTPUT_PLACE, OUTPUT_INPUT = 1, "which y"
SCHEDULE_INPUT = "which schedule"


@dataclass(frozen=True, eq=False)
class View:
    name: str
    X: Floats  # rows by inputs
    y: Floats
    sigma: Floats | None = None
    spread: Floats | None = None  # without sigma: each row's noise, but for an unknown factor
    trials: Floats | None = None  # of which y is the share that succeeded
    censored: Floats | None = None  # -1 where the true y is below this y, 1 where above, else 0
    replicate: Floats | None = None  # of rows that stand in for one mean's, counted from 0
    sigma_x: Floats | None = None  # the standard deviation of the first input
    position: Floats | None = None  # among all rows of the user's tables, for a covariance matrix

    def __len__(self) -> int:
        return len(self.y)

    @cached_property
    def scale(self) -> float:
        """What scores divide residuals by: max|y|, or 1 where y is all zero."""
        return float(np.abs(self.y).max()) or 1.0

    @cached_property
    def box(self) -> Floats:
        """The lowest of each input, and the highest."""
        return np.array([self.X.min(axis=0), self.X.max(axis=0)])

    @property
    def error_scale(self) -> float | Floats:
        """What makes residuals comparable between views."""
        if self.sigma is not None:
            return self.sigma
        return self.scale if self.spread is None else self.spread

    def take(self, rows: NDArray[Any] | slice, name: str | None = None) -> "View":
        columns: list[Any] = [None if column is None else column[rows] for column in _columns(self)]
        return View(self.name if name is None else name, *columns)

    def converted(self, X: Floats, convert: Callable[[Floats], Floats]) -> "View":
        """With other inputs, and with y and its noise converted alike."""
        sigma, spread = (None if one is None else convert(one) for one in (self.sigma, self.spread))
        return View(self.name, X, convert(self.y), sigma, spread, self.trials, self.censored)


BY_ROW = tuple(column.name for column in fields(View))[1:]
_columns = attrgetter(*BY_ROW)


class Marked:
    """The names of inputs, some of which may be marks."""

    inputs: tuple[str, ...]
    outputs: tuple[str, ...]

    @property
    def has_schedules(self) -> bool:
        raise NotImplementedError

    @property
    def schedule_place(self) -> int | None:
        return OUTPUT_PLACE + bool(self.outputs) if self.has_schedules else None

    def without_marks(self, inputs: Sequence[Any]) -> list[Any]:
        after = OUTPUT_PLACE + bool(self.outputs) + self.has_schedules
        return [*inputs[:OUTPUT_PLACE], *inputs[after:]]

    @property
    def given_inputs(self) -> list[str]:
        """Those that are columns of the user's."""
        return self.without_marks(self.inputs)

    def periods_of(self, view: View) -> list[View]:
        """Its rows, parted wherever its system is reset."""
        if self.schedule_place is None:
            return [view]
        keys = np.ceil(view.X[:, self.schedule_place])
        return [view.take(keys == key) for key in np.unique(keys)]

    def located(self, row: Floats, view: str) -> str:
        """A row in words, for a message."""
        pairs = zip(self.given_inputs, self.without_marks(row.tolist()), strict=False)
        values = ", ".join(f"{name} = {value:.6g}" for name, value in pairs)
        return f"at {values} in {view!r}" if values else f"in {view!r}"


def with_marks(X: Floats, output: int | None, keys: Floats | float | None) -> Floats:
    """From the inputs that a user gives. `keys` are those of the rows' schedules."""
    marks = [np.broadcast_to(mark, len(X)) for mark in (output, keys) if mark is not None]
    return np.column_stack([X[:, :OUTPUT_PLACE], *marks, X[:, OUTPUT_PLACE:]]) if marks else X


def output_of(X: Floats) -> Array:
    """Which of several y columns each row is of."""
    return X[..., OUTPUT_PLACE].astype(int)


def joined(views: Sequence[View]) -> View:
    """All their rows, as one view."""
    columns: list[Any] = [
        None if column(views[0]) is None else np.concatenate([*map(column, views)])
        for column in map(attrgetter, BY_ROW)
    ]
    return View("", *columns)


def stacked(views: Sequence[View]) -> View:
    """As `joined`, but each row keeps the `error_scale` that it had in its view."""
    whole = joined(views)
    if whole.sigma is not None or whole.spread is not None:
        return whole
    lengths = np.array([*map(len, views)])
    sizes = np.maximum.reduceat(np.abs(whole.y), lengths.cumsum() - lengths)
    return replace(whole, spread=np.where(sizes > 0, sizes, 1.0).repeat(lengths))


def boxes_of(views: Sequence[View]) -> Floats:
    """Each view's `box`."""
    X, starts = np.concatenate([view.X for view in views]), np.cumsum([0, *map(len, views)])[:-1]
    return np.stack([np.minimum.reduceat(X, starts), np.maximum.reduceat(X, starts)], axis=1)


def evenly(n_views: int, n_shown: int) -> list[int]:
    return [round(index) for index in np.linspace(0, n_views - 1, min(n_views, n_shown))]


def error_scales(views: Sequence[View]) -> Floats:
    """Of all rows, one view after another."""
    return for_each_row([view.error_scale for view in views], [*map(len, views)])


def for_each_row(by_view: Sequence[Any], lengths: Sequence[int]) -> Floats:
    """From a number for each view, or an array of its rows' own."""
    if all(isinstance(one, float) for one in by_view):
        return np.repeat(by_view, lengths)
    return np.concatenate([np.full(*pair) for pair in zip(lengths, by_view, strict=True)])


@dataclass(frozen=True)
class Dataset(Marked):
    """Views, with the names that their columns have in the user's files."""

    views: tuple[View, ...]
    inputs: tuple[str, ...]
    output: str
    view_column: str | None = None
    sigma_column: str | None = None
    units: Mapping[str, str] = field(default_factory=dict)  # that the files give apart from names
    unused: tuple[str, ...] = ()  # columns
    rows_left_out: int = 0
    conditions: tuple[str, ...] = ()  # the last inputs
    trials_column: str | None = None
    view_columns: tuple[str, ...] = ()  # if there are several, which `view_column` joins
    origins: Mapping[str, str] = field(default_factory=dict)  # of dates, by view or under ""
    left_out: tuple[str, ...] = ()  # beside rows and columns, in words
    is_summarised: bool = False  # whether rows stand in for replicates of a known mean and SD
    levels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # by column and view
    outputs: tuple[str, ...] = ()  # if there are several, which `output` joins
    dose_column: str | None = None
    held: tuple[str, ...] = ()  # the inputs that drive a rate law, and may change within a view
    schedules: Mapping[str, Periods] = field(default_factory=dict)  # by view
    dosed: str | None = None  # the state that the table's doses go to, by name or number
    starts_empty: bool = False  # whether the table says that nothing was dosed before its rows
    sigma_x_column: str | None = None
    covariance: Floats | None = None  # of all y, by the rows' `position`
    n_positions: int = 0  # with those of the rows that have an empty cell
    header: tuple[str, ...] = ()  # all of the table's columns, so that options can name them

    @property
    def has_schedules(self) -> bool:
        return bool(self.dose_column or self.held)

    def levels_of(self, column: str) -> list[str]:
        return sorted({*self.levels[column].values()}, key=label_key)

    def split_by_conditions(self) -> "Dataset":
        """If nothing names the views, each distinct set of conditions is one."""
        if not self.conditions or self.view_column or len(self.views) > 1:
            return self
        (rows,) = self.views
        levels, places = np.unique(rows.X[:, -len(self.conditions) :], axis=0, return_inverse=True)
        views = tuple(
            replace(
                rows.take(places.ravel() == place), name=", ".join(f"{one:.15g}" for one in level)
            )
            for place, level in enumerate(levels)
        )
        return replace(self, views=views)

    def without_conditions(self) -> "Dataset":
        if not self.conditions:
            return self
        n_inputs = len(self.inputs) - len(self.conditions)
        views = tuple(replace(view, X=view.X[:, :n_inputs]) for view in self.views)
        return replace(self, views=views, inputs=self.inputs[:n_inputs], conditions=())


@dataclass(frozen=True)
class Split:
    """The rows that a search sees, and those that test what it finds."""

    train: tuple[View, ...]
    test: tuple[View, ...]  # further rows of the same views, of which some may have none
    corrupted: tuple[View, ...] = ()  # further views, which engines get and scores leave out
    unseen: tuple[View, ...] = ()  # further views, which only scores get

    @property
    def given(self) -> tuple[View, ...]:
        """What an engine gets."""
        return self.train + self.corrupted

    @cached_property
    def whole(self) -> list[View]:
        """Every view that is scored, with all its rows. The unseen ones come last."""
        pairs = zip(self.train, self.test, strict=True)
        seen = [replace(joined([train, test]), name=train.name) for train, test in pairs]
        return [*seen, *self.unseen]
