"""Which view each row belongs to."""

import logging
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from manyview.core.views import Array
from manyview.data.roles.columns import find_column
from manyview.data.tables import Coded, Table
from manyview.errors import UserError, listed

JOINT = ", "  # between the parts of a label

logger = logging.getLogger(__name__)


def labels_of(table: Table, columns: Sequence[str]) -> list[str]:
    """A view for each combination of these columns. A row that lacks one has the label ""."""
    if not columns:
        return Coded(np.zeros(len(table.numbers), np.uint8), [table.name])
    parts = [table.texts(find_column(table, name)) for name in columns]
    if table.is_titled:
        parts.insert(0, [table.name] * len(table.numbers))
    if len(parts) == 1:
        return parts[0]
    rows = [*zip(*parts, strict=True)]
    joined = {row: JOINT.join(row) if all(row) else "" for row in {*rows}}
    owners: dict[str, tuple[str, ...]] = {}
    for row, label in joined.items():
        if label and owners.setdefault(label, row) != row:
            raise UserError(
                f"{table.origin}: two combinations of {listed(columns)} read as {label!r}. "
                "Rename one."
            )
    return [*map(joined.__getitem__, rows)]


def coded(labels: Sequence[str]) -> tuple[Array, list[str]]:
    """Each row's place among the distinct labels, of which "" is the first."""
    texts = labels.distinct if isinstance(labels, Coded) else labels
    code_of = {label: code for code, label in enumerate(dict.fromkeys(["", *texts]))}
    codes = np.fromiter(
        map(code_of.__getitem__, texts), np.min_scalar_type(len(code_of)), len(texts)
    )
    return codes[labels.codes] if isinstance(labels, Coded) else codes, [*code_of]


def lookalikes(labels: Iterable[str]) -> list[list[str]]:
    alike: dict[str, list[str]] = {}
    for label in labels:
        alike.setdefault("".join(label.casefold().split()).rstrip("."), []).append(label)
    return [group for group in alike.values() if len(group) > 1]


def warn_of_lookalikes(labels: Iterable[str], taken_as: str = "views") -> None:
    """They aren't merged, since Aa and AA may well be two genotypes."""
    for group in lookalikes(labels):
        logger.warning(
            "The labels %s differ only in case, spacing or a final period, and are taken as "
            "separate %s. If they are one, spell them alike.",
            listed([*map(repr, group)]),
            taken_as,
        )


def levels_in(pairs: Iterable[tuple[str, str]], column: str) -> dict[str, str]:
    """Each view's level, from each row's view and cell."""
    levels: dict[str, str] = {}
    for view, level in dict.fromkeys(pairs):
        if view and level and levels.setdefault(view, level) != level:
            raise UserError(
                f"{column} must be the same throughout a view, but {view!r} has both "
                f"{levels[view]!r} and {level!r}. To split the view, give {column} as a --view too."
            )
    return levels


def levels_of(
    tables: Sequence[Table], views: Sequence[str], columns: Sequence[str]
) -> dict[str, dict[str, str]]:
    return {
        column: levels_in(
            chain(
                *(
                    zip(labels_of(one, views), one.texts(find_column(one, column)), strict=True)
                    for one in tables
                )
            ),
            column,
        )
        for column in columns
    }
