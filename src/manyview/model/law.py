"""All that fitting, intervals and bands know of a law: its values, and their Jacobian."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from manyview.core.views import Floats, View, error_scales
from manyview.expression.formula import Formula
from manyview.expression.system import EXACT, System
from manyview.expression.tree import Node

if TYPE_CHECKING:
    from manyview.model.model import Model


class Law(Protocol):
    """X is by row and input, and a table has a value for each of `names`.

    Both may have further axes in front, which broadcast. Undefined values are NaN or infinite.
    """

    names: list[str]  # its parameters, and then its constants
    precision: float  # of its values, as a share of their size
    row_cost: float  # the time that a row takes, in nodes of a formula

    @property
    def tree(self) -> Node: ...

    def roughly(self, tolerance: float) -> "Law":
        """The same law, as soon as it can be had to this precision."""

    def at_rows(self, X: Floats, values: Floats) -> tuple[Floats, Floats]:
        """The curve and the Jacobian, where each row has values of its own.

        Both `values` and the Jacobian are by name, then any further axes, then row.
        """

    def poles(self, table: Floats, boxes: Floats, sturdy: bool = False) -> Floats:
        """For each row of values, a point in its box where the curve isn't finite, or NaN."""

    def values(self, X: Floats, table: Floats) -> Floats:
        """By row."""

    def linearised(self, X: Floats, table: Floats) -> tuple[Floats, Floats]:
        """Also its Jacobian, by name and row."""

    @property
    def linear(self) -> Any:
        """Marks the values that it is linear in, all at once. It may mark none."""

    @property
    def steep(self) -> Any:
        """Marks the values that are better moved by factors than by steps."""


def law_of(tree: Node, tolerance: float = EXACT) -> Law:
    """The tolerance is that of a system's solution."""
    if not isinstance(tree, System):
        return Formula(tree)
    from manyview.kernel.rates.solution import Solution  # here, since Numba is slow to load

    return Solution(tree, tolerance)


@dataclass(frozen=True)
class Linearised:
    """Both divided by the rows' error scales."""

    residuals: Floats
    jacobian: Floats  # rows by symbols: parameters, then constants
    scales: Floats
    starts: Any  # each view's first row


def linearise(model: "Model", views: Sequence[View]) -> Linearised:
    lengths, scales = [len(view) for view in views], error_scales(views)
    with np.errstate(all="ignore"):
        predicted, slopes = model.law.linearised(*_row_by_row(model, views))
        residuals = (np.concatenate([view.y for view in views]) - predicted.ravel()) / scales
        jacobian = slopes[:, :, 0] / scales[:, None]
    return Linearised(residuals, jacobian, scales, np.cumsum([0, *lengths[:-1]]))


def curves(model: "Model", views: Sequence[View]) -> list[Floats]:
    """The law at each view's rows."""
    ends = np.cumsum([len(view) for view in views])
    with np.errstate(all="ignore"):
        predicted = model.law.values(*_row_by_row(model, views)).ravel()
    predicted = np.broadcast_to(predicted, ends[-1])
    return [
        predicted[end - len(view) : end] for view, end in zip(views, ends.tolist(), strict=True)
    ]


def _row_by_row(model: "Model", views: Sequence[View]) -> tuple[Floats, Floats]:
    """Each row as a stack of its own, so that views may differ in length."""
    table = np.repeat(model.table(views), [len(view) for view in views], axis=0)
    return np.concatenate([view.X for view in views])[:, None], table
