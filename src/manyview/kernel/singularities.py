"""Where a model has a pole or is undefined, for figures and reports."""

import math

import numpy as np
from numpy.typing import NDArray

from manyview.core.views import Floats
from manyview.kernel.intervals import new_nodes, value_bounds
from manyview.kernel.jit import Array, Record, entry, load_entries, new_record
from manyview.kernel.program import PROGRAM, from_tree
from manyview.model.model import Model
from manyview.model.tree import Number, substitute

_HALVINGS = 40  # for each input
_MAX_BOXES = 2048


def singular_point(model: Model, view: str, low: Floats, high: Floats) -> Floats | None:
    """A point between the corners `low` and `high` where the model isn't finite, or None."""
    lows, highs = low[None, :], high[None, :]
    for step in range(_HALVINGS * len(low)):
        suspect = suspect_boxes(model, view, lows, highs)
        if not suspect.any():
            return None
        kept = np.flatnonzero(suspect)
        kept = kept[:: math.ceil(len(kept) / _MAX_BOXES)]
        lows, highs = np.repeat(lows[kept], 2, axis=0), np.repeat(highs[kept], 2, axis=0)
        axis = step % len(low)
        highs[::2, axis] = lows[1::2, axis] = (lows[::2, axis] + highs[::2, axis]) / 2
    return np.asarray(lows[0])


def suspect_boxes(model: Model, view: str, lows: Floats, highs: Floats) -> NDArray[np.bool_]:
    """False for each box that is certainly free of poles and undefined points."""
    load_entries()
    numbers = {name: Number(value) for name, value in model.values(view).items()}
    boxes = np.ascontiguousarray(np.stack([lows, highs], axis=1), dtype=np.float64)
    suspect = np.zeros(len(boxes), np.bool_)
    _mark(from_tree(substitute(model.tree, numbers)), boxes, new_nodes(model.size), suspect)
    return suspect


@entry(lambda: (new_record(PROGRAM), np.zeros((1, 2, 1)), new_nodes(1), np.zeros(1, np.bool_)))
def _mark(program: Record, boxes: Array, nodes: Array, suspect: Array) -> None:
    no_values = nodes[0]
    for box in range(len(boxes)):
        low, high = value_bounds(program, no_values, boxes[box], nodes, False)
        suspect[box] = not (math.isfinite(low) and math.isfinite(high))
