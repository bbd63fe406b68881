"""Views: the related tables that one law should explain."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from manyview.core.names import natural_key

Floats = NDArray[np.float64]
Array = Any  # of marks or places
Doses = tuple[tuple[float, float], ...]  # of one view: each one's time and amount, in order

# With several y columns, a view has a row for each cell, and this input says which y it is of.
# With doses, the next input is the `doses_key` of the view's.
OUTPUT_PLACE, OUTPUT_INPUT = 1, "which y"


@dataclass(frozen=True, eq=False)
class View:
    name: str
    X: Floats  # rows by inputs
    y: Floats
    sigma: Floats | None = None
    spread: Floats | None = None  # without sigma: each row's noise, but for an unknown factor
    trials: Floats | None = None  # of which y is the share that succeeded
    censored: Floats | None = None  # -1 where the true y is below this y, 1 where above, else 0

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

    def take(self, rows: NDArray[Any], name: str | None = None) -> "View":
        others = (self.sigma, self.spread, self.trials, self.censored)
        return View(
            self.name if name is None else name,
            self.X[rows],
            self.y[rows],
            *(None if one is None else one[rows] for one in others),
        )

    def converted(self, X: Floats, convert: Callable[[Floats], Floats]) -> "View":
        """With other inputs, and with y and its noise converted alike."""
        sigma, spread = (None if one is None else convert(one) for one in (self.sigma, self.spread))
        return View(self.name, X, convert(self.y), sigma, spread, self.trials, self.censored)


def doses_key(doses: Doses) -> float:
    """A number that stands for them in a row, whichever other views it is fitted with."""
    return float(int.from_bytes(hashlib.sha256(np.array(doses, "<f8").tobytes()).digest()[:6]))


def with_marks(X: Floats, output: int | None, doses: Doses | None) -> Floats:
    """From the inputs that a user gives."""
    marks = [*([] if output is None else [output]), *([] if doses is None else [doses_key(doses)])]
    return np.insert(X, [OUTPUT_PLACE] * len(marks), marks, axis=1) if marks else X


def output_of(X: Floats) -> Array:
    """Which of several y columns each row is of."""
    return X[..., OUTPUT_PLACE].astype(int)


def without_marks(inputs: Sequence[Any], outputs: Sequence[str], dose: str | None) -> list[Any]:
    return [*inputs[:OUTPUT_PLACE], *inputs[OUTPUT_PLACE + bool(outputs) + bool(dose) :]]


def joined(views: Sequence[View]) -> View:
    """All their rows, as one view."""
    parts = [
        [getattr(view, name) for view in views]
        for name in ("X", "y", "sigma", "spread", "trials", "censored")
    ]
    X, y, *others = parts
    return View(
        "",
        np.concatenate(X),
        np.concatenate(y),
        *(None if one[0] is None else np.concatenate(one) for one in others),
    )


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
class Dataset:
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
    doses: Mapping[str, Doses] = field(default_factory=dict)  # by view

    @property
    def given_inputs(self) -> list[str]:
        """Without those that mark a row's y column and doses."""
        return without_marks(self.inputs, self.outputs, self.dose_column)

    def levels_of(self, column: str) -> list[str]:
        return sorted({*self.levels[column].values()}, key=natural_key)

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
