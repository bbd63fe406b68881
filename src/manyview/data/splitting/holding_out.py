"""Splits that hold out a region of the inputs, rows that the user marked, or whole views."""

import math
from collections.abc import Sequence

import numpy as np

from manyview.core.views import Array, Floats, Split, View
from manyview.data.splitting.splits import shuffled_rows
from manyview.errors import UserError

_ROUNDING = 1e-9  # of a view's range: a row this near the edge is on it, and so a training row


def split_at_edge(
    views: Sequence[View], column: int, train_fraction: float, side: str, scale: str
) -> Split:
    """Each view's test rows lie beyond `train_fraction` of its own range, towards `side`."""
    marks = []
    for view in views:
        places = _on_scale(view, column, scale) * (1 if side == "high" else -1)
        if not np.ptp(places):
            raise UserError(_one_value(view, column))
        share_of_range = (places - places.min()) / np.ptp(places)
        marks.append(share_of_range > min(train_fraction + _ROUNDING, 1 - _ROUNDING))
    return split_by_marks(views, marks)


def _on_scale(view: View, column: int, scale: str) -> Floats:
    """On a log scale, 0 stands at half the least positive value."""
    values = view.X[:, column]
    if scale == "linear" or not values.any():
        return values
    if values.min() < 0:
        raise UserError(f"View {view.name!r} has {values.min():g}, which a log scale can't place.")
    return np.asarray(np.log(values.clip(min=values[values > 0].min() / 2)))


def split_in_blocks(views: Sequence[View], column: int, train_fraction: float, seed: int) -> Split:
    """Each view's test rows are one stretch of the input's values, so replicates stay together.

    Seeds take the blocks in turn, from the lowest. Together the blocks hold every row once.
    """
    marks = []
    for view in views:
        values, places = np.unique(view.X[:, column], return_inverse=True)
        if len(values) < 2:
            raise UserError(_one_value(view, column))
        n_blocks = min(max(round(1 / (1 - train_fraction)), 2), len(values))
        block_of_row = places * n_blocks // len(values)
        marks.append(block_of_row == seed % n_blocks)
    return split_by_marks(views, marks)


def _one_value(view: View, column: int) -> str:
    return (
        f"Every row of view {view.name!r} is at {view.X[0, column]:g}, so the split would leave "
        "it no training rows or no test rows. Leave that view out with `where`, or name another "
        "input in `edge`."
    )


def split_by_marks(views: Sequence[View], are_test_rows: Sequence[Array]) -> Split:
    """A view that has only test rows is unseen."""
    train, test, unseen = [], [], []
    for view, is_test in zip(views, are_test_rows, strict=True):
        if is_test.all():
            unseen.append(view)
        else:
            train.append(view.take(np.flatnonzero(~is_test)))
            test.append(view.take(np.flatnonzero(is_test)))
    if not train:
        raise UserError("The split leaves no training rows.")
    if not unseen and not any(map(len, test)):
        raise UserError("The split leaves no test rows.")
    return Split(tuple(train), tuple(test), unseen=_refittable(unseen))


def split_by_views(views: Sequence[View], train_fraction: float, seed: int) -> Split:
    """Whole views are unseen, and the others are searched with all their rows."""
    n_unseen = len(views) - math.floor(train_fraction * len(views) + 0.5)
    n_unseen = max(min(n_unseen, len(views) - 1), 1)
    whole = Split(tuple(views), tuple(map(_without_rows, views)))
    return withholding(whole, n_unseen, seed)


def withholding(split: Split, n_unseen: int, seed: int) -> Split:
    """So many views are unseen, with all their rows. The others keep only their training rows."""
    if len(split.train) < 2:
        raise UserError("Withholding a view needs a dataset with two views or more.")
    withheld = views_in_turn(len(split.train), n_unseen, seed)
    train = tuple(view for index, view in enumerate(split.train) if index not in withheld)
    unseen = _refittable([split.whole[index] for index in withheld])
    return Split(train, tuple(map(_without_rows, train)), split.corrupted, unseen)


def views_in_turn(n_views: int, n_taken: int, seed: int) -> list[int]:
    """Seeds take the views in turn, in an order that has nothing to do with that of the files."""
    order = shuffled_rows(n_views, "withheld")
    turns = range(seed * n_taken, (seed + 1) * n_taken)
    return sorted({order[turn % n_views] for turn in turns})


def _without_rows(view: View) -> View:
    return view.take(np.arange(0))


def _refittable(unseen: Sequence[View]) -> tuple[View, ...]:
    for view in unseen:
        if len(view) < 2:
            raise UserError(
                f"View {view.name!r} is held out whole, and has one row. It needs one to fit its "
                "parameters to and one to test on."
            )
    return tuple(unseen)
