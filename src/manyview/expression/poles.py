"""Where a formula is infinite or undefined, by interval arithmetic.

Sampling a curve misses a narrow pole. Bounds over a whole box of inputs can't. The search has a
compiled form of this, in `kernel.evaluate.intervals`.
"""

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np

from manyview.core.views import Floats
from manyview.expression.evaluate import UFUNCS
from manyview.expression.tree import Applied, Node, Number, Symbol, input_column, role, symbols

_PIECES = 8  # that a doubtful box is cut into
_MOST_BOXES = 256  # that are followed, of one box that was asked about

Interval = tuple[Any, Any]  # NaN where the formula may be undefined


def find_poles(
    tree: Node, values: Mapping[str, Any], boxes: Floats, halvings: int = 40, sturdy: bool = False
) -> Floats:
    """A point in each box where the formula isn't finite, or NaN if there surely is none.

    `boxes` is by box, low or high, and input. `values` has a number for all, or one for each.
    A `sturdy` formula mustn't be defined by luck, as a fitted power of a negative base is.
    """
    used = [input_column(name) for name in symbols(tree) if role(name) == "input"]
    columns = {name: np.broadcast_to(one, len(boxes)) for name, one in values.items()}
    found, owners = np.full(boxes[:, 0].shape, np.nan), np.arange(len(boxes))
    for axis in [*used * -(-halvings // 3), None]:
        with np.errstate(all="ignore"):
            own = {name: column[owners] for name, column in columns.items()}
            low, high = _bounds(tree, own, boxes, sturdy)
        kept = np.flatnonzero(~(np.isfinite(low) & np.isfinite(high)) | np.zeros(len(boxes), bool))
        if axis is None or not len(kept):
            break
        first, counts = np.unique(owners[kept], return_index=True, return_counts=True)[1:]
        rank = np.arange(len(kept)) - np.repeat(first, counts)
        kept = kept[rank % np.repeat(-(-counts // _MOST_BOXES), counts) == 0]
        edges = np.linspace(boxes[kept, 0, axis], boxes[kept, 1, axis], _PIECES + 1, axis=1)
        boxes, owners = (np.repeat(one[kept], _PIECES, axis=0) for one in (boxes, owners))
        boxes[:, 0, axis], boxes[:, 1, axis] = edges[:, :-1].ravel(), edges[:, 1:].ravel()
    found[owners[kept[::-1]]] = boxes[kept[::-1], 0]
    return found


def _bounds(node: Node, values: Mapping[str, Any], boxes: Floats, sturdy: bool) -> Interval:
    if isinstance(node, Number):
        return np.float64(node.value), np.float64(node.value)
    if isinstance(node, Symbol) and role(node.name) == "input":
        return boxes[:, 0, input_column(node.name)], boxes[:, 1, input_column(node.name)]
    if isinstance(node, Symbol):
        return values[node.name], values[node.name]
    parts = [_bounds(part, values, boxes, sturdy) for part in node.operands]
    if isinstance(node, Applied):
        return _sampled(node, parts)
    a, b = parts[0], parts[-1]
    if node.operator in ("add", "sub"):
        return (a[0] + b[0], a[1] + b[1]) if node.operator == "add" else (a[0] - b[1], a[1] - b[0])
    low, high = _extremes(node.operator, a, b)
    is_undefined = _is_undefined(node.operator, a, b)
    if sturdy:
        is_undefined = is_undefined | _is_lucky(node.operator, a, b, not symbols(node.operands[-1]))
    return np.where(is_undefined, np.nan, low), np.where(is_undefined, np.nan, high)


def _sampled(node: Applied, parts: Sequence[Interval]) -> Interval:
    """No rule bounds such a function, so it is tried across the box. Gamma's poles are known."""
    ends = np.array(np.broadcast_arrays(*(end for part in parts for end in part)), float)
    operands = np.linspace(ends[::2], ends[1::2], _PIECES + 1, axis=1)
    tried = node.row.ufunc(*operands)
    low, high = ends[0], ends[1]
    has_pole = node.operator == "gamma" and np.ceil(low) <= np.minimum(high, 0)
    has_pole = has_pole | (node.operator == "expi" and _has_zero((low, high)))
    return np.where(has_pole, np.nan, tried.min(axis=0)), tried.max(axis=0)


def _extremes(operator: str, a: Interval, b: Interval) -> Interval:
    """But for waves, each operator is monotonic on either side of 0."""
    function, turn = UFUNCS[operator], np.clip(0, *a)
    if operator in ("mul", "div", "pow", "min", "max"):
        tried = [function(x, y) for x in (*a, turn) for y in b]
    else:
        tried = [function(x) for x in (*a, turn)]
    if operator in ("sin", "cos"):
        cycles = [end / (2 * np.pi) + (0.25 if operator == "cos" else 0) for end in a]
        for height in (-1, 1):
            passes = np.floor(cycles[1] - height / 4) > np.floor(cycles[0] - height / 4)
            tried.append(np.where(passes, height, tried[0]))
    return reduce(np.minimum, tried), reduce(np.maximum, tried)


def _is_undefined(operator: str, a: Interval, b: Interval) -> Any:
    """Where the ends alone wouldn't show it."""
    if operator == "mul":
        return (_has_zero(a) & _overflows(b)) | (_has_zero(b) & _overflows(a))
    if operator == "div":
        return _has_zero(b)
    if operator == "pow":
        return (_has_zero(a) & (b[0] < 0)) | ((a[0] < 0) & (b[0] != b[1])) | np.isnan(a[0] + b[0])
    return a[0] <= 0 if operator in ("log", "log10") else False


def _is_lucky(operator: str, a: Interval, b: Interval, b_is_literal: bool) -> Any:
    if operator == "div":
        return _overflows(b) | (_overflows(a) & _has_zero(a))
    if operator == "pow" and not b_is_literal:
        return (a[1] == np.inf) | (a[0] < 0) | ((a[0] == 0) & (b[0] <= 0))
    return a[1] == np.inf if operator in ("pow", "log") else False


def _has_zero(a: Interval) -> Any:
    return (a[0] <= 0) & (a[1] >= 0)


def _overflows(a: Interval) -> Any:
    return np.isinf(a[0]) | np.isinf(a[1])
