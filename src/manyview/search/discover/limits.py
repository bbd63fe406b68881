"""What a user says that a law must do at some place, such as at 0 or at infinity."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from manyview.core.headers import without_unit
from manyview.core.views import Dataset, Floats, View
from manyview.errors import UserError, unknown_name
from manyview.expression.tree import input_names

FINITE = "finite"
# Distances from the place, in units of the input's range. Each is the square of the one before,
# so that a logarithm doubles its step, while any power shrinks it.
_APPROACH = 10.0 ** -(2.0 ** np.arange(8))
_SHRINKS = 0.6  # the most that a step may be of the one before, in a sequence that converges
_EXACTLY = 1e-7  # of the view's largest y


@dataclass(frozen=True)
class Limit:
    column: int
    place: float
    height: float | None  # or None, if any finite one will do
    text: str  # as the user gave it

    @classmethod
    def read(cls, text: str, dataset: Dataset) -> "Limit":
        name, _, rest = (part.strip() for part in text.rpartition("="))
        place, _, height = (part.strip() for part in rest.partition(":"))
        try:
            numbers = float(place), None if height.casefold() == FINITE else float(height)
        except ValueError:
            numbers = math.nan, None
        if not name or math.isnan(numbers[0]) or not math.isfinite(numbers[1] or 0):
            raise UserError(
                f"Give --limit-at as COL=X:Y, such as t=0:1 or c=inf:finite, and not as {text!r}."
            )
        inputs = dataset.inputs
        for names in (inputs, [*map(without_unit, inputs)], input_names(len(inputs))):
            if name in names:
                return cls(names.index(name), *numbers, text)
        raise unknown_name("input", name, inputs)

    def approach(self, view: View) -> Floats:
        """Rows that come ever nearer to the place from the view's side, and then reach it."""
        low, high = view.box[:, self.column]
        span, middle = high - low or abs(high) or 1.0, (low + high) / 2
        X = np.tile(np.median(view.X, axis=0), (len(_APPROACH) + 1, 1))
        if math.isinf(self.place):
            X[:-1, self.column] = middle + np.sign(self.place) * span / _APPROACH
        else:
            X[:-1, self.column] = self.place + math.copysign(span, middle - self.place) * _APPROACH
        X[-1, self.column] = self.place
        return X

    def is_met_by(self, curve: Floats, size: float) -> bool:
        """`curve` is the law at the rows of `approach`, and `size` is that of the view's y."""
        defined = curve[: np.append(np.isnan(curve), True).argmax()]  # before any inf / inf
        if np.isinf(curve).any() or (len(defined) < 3 and np.isnan(curve[-1])):
            return False
        if np.isfinite(curve[-1]):
            height, doubt = curve[-1], 0.0
        else:
            before, doubt = np.abs(np.diff(defined[-3:]))
            if doubt > max(_SHRINKS * before, _EXACTLY * size):
                return False
            height = defined[-1]
        return self.height is None or bool(abs(height - self.height) <= _EXACTLY * size + doubt)


def limits_of(dataset: Dataset, texts: Sequence[str]) -> list[Limit]:
    return [Limit.read(text, dataset) for text in texts]


def places_with_heights(limits: Sequence[Limit], view: View) -> Floats | None:
    """The rows at which the true curve is known."""
    rows = [
        limit.approach(view)[-1]
        for limit in limits
        if limit.height is not None and math.isfinite(limit.place)
    ]
    return np.array(rows) if rows else None
