"""A search counts an input that lies far from 0, such as a year, from its first row.

That number must not pass for a constant of the law. Where the other values can make up for any
origin, it becomes a round one. Where the curves depend on it, it becomes a fitted value.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from manyview.core.views import Floats, View
from manyview.estimation.fitting import Method, settle_specified
from manyview.expression.tree import Number, replace_part, walk
from manyview.model.families.normal import as_weighted
from manyview.model.law import curves
from manyview.specifying.specification import Specification, value_node

_SAME_CURVES = 1e-6  # of y


def with_plain_origins(
    spec: Specification, origins: Floats, views: Sequence[View]
) -> Specification:
    for column in np.flatnonzero(origins):
        first = Number(abs(float(origins[column])))
        if first not in walk(spec.tree):
            continue
        span = np.ptp(np.concatenate([view.X[:, column] for view in views]))
        step = 10 ** math.floor(math.log10(span))
        round_one = Number(float(f"{math.floor(first.value / step) * step:.15g}"))
        name = f"origin{column}"
        free = replace(
            spec,
            tree=replace_part(spec.tree, first, value_node(name)),
            values={**spec.values, name: np.full(len(views), first.value)},
        )
        spec = _about(spec, first, round_one, step, views) or free.sharing([name])
    return spec


def _about(
    spec: Specification, first: Number, origin: Number, step: float, views: Sequence[View]
) -> Specification | None:
    """The same curves about another origin, if the law can give them about any."""
    lines = curves(spec.free_model(views), views)
    exact = [View(view.name, view.X, line) for view, line in zip(views, lines, strict=True)]
    method, moved = Method(family=as_weighted(exact)), spec
    for number in (Number(origin.value - step / 2), origin):
        moved = replace(spec, tree=replace_part(spec.tree, first, number))
        moved = settle_specified(moved, exact, method)
        for view, line in zip(exact, curves(moved.free_model(views), views), strict=True):
            if not np.abs(line - view.y).max() <= _SAME_CURVES * view.scale:
                return None
    return moved
