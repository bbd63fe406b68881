"""Training and test rows, and the file that holds them."""

import csv
import hashlib
import io
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from manyview.core.files import write_text
from manyview.core.views import Split, View
from manyview.errors import UserError
from manyview.expression.tree import input_names

_PARTS = ("train", "test", "corrupted", "unseen")  # in the order of the fields of a Split


def shuffled_rows(n_rows: int, *key: object) -> list[int]:
    """An order that depends on the key alone. NumPy doesn't promise that across versions."""
    return sorted(range(n_rows), key=lambda row: hashlib.sha256(repr((key, row)).encode()).digest())


def split_views(views: Sequence[View], dataset: str, seed: int, train_fraction: float) -> Split:
    train, test = [], []
    for index, view in enumerate(views):
        if len(view) < 2:
            raise UserError(
                f"View {view.name!r} of {dataset} has one row. "
                "A split needs one to train on and one to test on."
            )
        n_train = min(max(round(train_fraction * len(view)), 1), len(view) - 1)
        order = shuffled_rows(len(view), dataset, seed, index)
        train.append(view.take(np.sort(order[:n_train])))
        test.append(view.take(np.sort(order[n_train:])))
    return Split(tuple(train), tuple(test))


def corrupt_a_view(split: Split, seed: int) -> Split:
    """Shuffle one view's training y, so that it keeps its scale and follows no law."""
    if len(split.train) < 2:
        raise UserError("corrupt_a_view needs a dataset with two views or more.")
    train, test, index = list(split.train), list(split.test), seed % len(split.train)
    view = train.pop(index)
    del test[index]
    shuffled = replace(view.take(np.array(shuffled_rows(len(view), "corrupt", seed))), X=view.X)
    return Split(tuple(train), tuple(test), (shuffled,), split.unseen)


def write_split(path: Path, split: Split) -> None:
    write_text(path, split_text(split))


def split_text(split: Split) -> str:
    first = split.train[0]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    sigma = [] if first.sigma is None else ["sigma"]
    writer.writerow(["view", "split", *input_names(first.X.shape[1]), "y", *sigma])
    pairs = zip(split.train, split.test, strict=True)
    parts = [part for pair in pairs for part in zip(("train", "test"), pair, strict=True)]
    parts += [("corrupted", view) for view in split.corrupted]
    parts += [("unseen", view) for view in split.unseen]
    for part, view in parts:
        columns = [view.X, view.y] + ([] if view.sigma is None else [view.sigma])
        writer.writerows([view.name, part, *row] for row in np.column_stack(columns).tolist())
    return text.getvalue()


def read_split(path: Path) -> Split:
    try:
        with path.open(encoding="utf-8", newline="") as file:
            header, *rows = csv.reader(file)
        parts: dict[str, dict[str, list[list[str]]]] = {part: {} for part in _PARTS}
        for view, part, *numbers in rows:
            parts[part].setdefault(view, []).append(numbers)
        if parts["test"].keys() - parts["train"].keys():
            raise ValueError("its training and test rows have different views")
        parts["test"] = {view: parts["test"].get(view, []) for view in parts["train"]}
        y = header.index("y") - 2

        def views(part: str) -> tuple[View, ...]:
            tables = {
                name: np.array(cells, dtype=float).reshape(len(cells), len(header) - 2)
                for name, cells in parts[part].items()
            }
            return tuple(
                View(name, table[:, :y], table[:, y], table[:, -1] if "sigma" in header else None)
                for name, table in tables.items()
            )

        return Split(*map(views, parts))
    except (OSError, ValueError, KeyError, IndexError) as error:
        raise UserError(f"Can't read the split {path}: {error}.") from error
