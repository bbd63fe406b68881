"""Steps and kinks. A sharp one has no slope to follow, so it is tried between each two rows."""

from collections.abc import Callable, Iterator

import numpy as np

from manyview.core.views import Array, Floats
from manyview.estimation.starts.screener import Screener
from manyview.expression.algebra import is_call, operands
from manyview.expression.tree import Node, Symbol, input_column, role, symbols, walk

_NEAR, _FAR = 40, 24  # gaps that are tried beside the edge, and over the whole view
_EFFORT = 1e6  # tries times rows
_SHARPENINGS = (1, 0.2, 0.02, 5, 50)
_FINALISTS = 4


def edges_of(tree: Node) -> dict[str, int]:
    """Values that are a place where the law may jump or kink, each with its input's column."""
    found = {}
    for node in walk(tree):
        if is_call(node, "min", "max", "sign", "abs", "tanh", "arctan", "erf") or _is_logistic(
            node
        ):
            for pair in map(
                operands, filter(lambda one: is_call(one, "sub", "min", "max"), walk(node))
            ):
                names = sorted(
                    (one.name for one in pair if isinstance(one, Symbol)),
                    key=lambda name: role(name) == "input",
                )
                if [role(name) == "input" for name in names] == [False, True]:
                    found[names[0]] = input_column(names[1])
    return found


def _is_logistic(node: Node) -> bool:
    parts = operands(node) if is_call(node, "add") else ()
    return any(
        is_call(one, "exp", "pow") and "input" in map(role, symbols(operands(one)[-1]))
        for one in parts
    )


def try_edges(
    screener: Screener,
    values: Floats,
    held: Array,
    score: Callable[[Floats, Array, Floats], Floats],
) -> None:
    """Moves each view's edges in `values` to the lowest `score` of rows, views and losses."""
    everyone, edges = np.arange(len(values)), edges_of(screener.tree)
    places = [screener.columns.index(name) for name in edges]
    widths = [
        at for at in np.flatnonzero(~screener.linear).tolist() if at not in places and not held[at]
    ]
    for column, axis in zip(places, edges.values(), strict=True):
        if held[column]:
            continue
        is_shared = not screener.is_own[column]
        tables = np.array(
            [
                *_moved(
                    screener,
                    values,
                    column,
                    axis,
                    [at for at in widths if is_shared or screener.is_own[at]],
                )
            ]
        )
        unmoved = held | ~screener.linear
        picks = np.resize(everyone, tables[..., 0].size)
        losses = screener.each(tables.reshape(len(picks), -1), picks, unmoved, steps=1).reshape(
            len(tables), -1
        )
        ranks = np.argsort(losses.sum(axis=1, keepdims=True) if is_shared else losses, axis=0)
        tables = np.concatenate([values[None], tables[ranks[:_FINALISTS], everyone]])
        picks = np.resize(everyone, tables[..., 0].size)
        rows = tables.reshape(len(picks), -1)
        losses = (
            screener.together(tables, held).ravel()
            if is_shared
            else screener.each(rows, picks, held)
        )
        scores = score(rows, picks, losses).reshape(len(tables), -1)
        scores[0] *= 1 - 1e-9
        values[:] = tables[
            np.argmin(scores.sum(axis=1, keepdims=True) if is_shared else scores, axis=0), everyone
        ]


def _moved(
    screener: Screener, values: Floats, column: int, axis: int, widths: list[int]
) -> Iterator[Floats]:
    rows = [view.X[:, axis] for view in screener.problem.views]
    affordable = _EFFORT / sum(map(len, rows)) / (1 + (len(_SHARPENINGS) - 1) * len(widths))
    n_near = int(min(_NEAR, max(affordable * _NEAR / (_NEAR + _FAR), 3)))
    tried = []
    for x, edge in zip(
        rows if screener.is_own[column] else [np.concatenate(rows)],
        values[:, column],
        strict=False,
    ):
        distinct = np.unique(x)
        gaps = (distinct[1:] + distinct[:-1]) / 2 if len(distinct) > 1 else distinct
        near = np.resize(np.argsort(np.abs(gaps - edge))[:n_near], n_near)
        tried.append(
            gaps[np.append(near, np.linspace(0, len(gaps) - 1, n_near * _FAR // _NEAR).astype(int))]
        )
    changes = [(0, 1.0), *((at, factor) for at in widths for factor in _SHARPENINGS[1:])]
    for places in np.unique(np.transpose(tried), axis=0):
        for at, factor in changes:
            table = values.copy()
            table[:, at] *= factor
            table[:, column] = places
            yield table
