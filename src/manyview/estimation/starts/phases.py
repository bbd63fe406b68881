"""Values that only shift an angle, like the p of sin(w*x + p) or the t0 of sin(w*(x - t0))."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from manyview.core.views import Floats
from manyview.estimation.starts.screener import Screener
from manyview.estimation.starts.waves import angles
from manyview.expression.algebra import factors_of, is_call, terms_of
from manyview.expression.evaluate import evaluate
from manyview.expression.tree import Node, Symbol, input_column, role, symbols, walk


@dataclass(frozen=True, eq=False)
class Phase:
    screener: Screener
    column: int
    angle: Node
    is_epoch: bool  # a place on an input's axis, and not an angle itself

    def cycle(self, values: Floats) -> Floats:
        """The change in it that turns the angle once."""
        step = np.abs(values[:, self.column]) + 1
        moved = values.copy()
        moved[:, self.column] += step
        with np.errstate(all="ignore"):
            turn = self._angle_in_the_middle(moved) - self._angle_in_the_middle(values)
            return np.nan_to_num(2 * np.pi * step / turn, posinf=0, neginf=0)

    def wrapped(self, values: Floats, start: float) -> Floats:
        """Nearest to the start, or else to 0, or for an epoch to the middle of the data."""
        own, cycle = values[:, self.column], self.cycle(values)
        with np.errstate(all="ignore"):
            turns = (own - np.nan_to_num(start)) / cycle
        if self.is_epoch and np.isnan(start):
            turns = self._angle_in_the_middle(values) / (2 * np.pi)
        return own - cycle * np.rint(np.nan_to_num(turns, posinf=0, neginf=0))

    def _angle_in_the_middle(self, values: Floats) -> Floats:
        middle = self.screener.problem.boxes.mean(axis=(0, 1))
        inputs = {
            one: middle[input_column(one)] for one in symbols(self.angle) if role(one) == "input"
        }
        known = dict(zip(self.screener.columns, values.T, strict=False))
        return evaluate(self.angle, known | inputs) + np.zeros(len(values))


def find_phases(screener: Screener) -> list[Phase]:
    uses = [node.name for node in walk(screener.tree) if isinstance(node, Symbol)]
    return [
        Phase(screener, screener.columns.index(name), angle, is_epoch)
        for angle in angles(screener.tree)
        for name, is_epoch in _shifts(angle, False)
        if uses.count(name) == 1
    ]


def _shifts(node: Node, is_scaled: bool) -> Iterator[tuple[str, bool]]:
    for _, term in terms_of(node):
        if isinstance(term, Symbol) and role(term.name) != "input":
            yield term.name, is_scaled
        varying = [one for one in factors_of(term)[1] if "input" in map(role, symbols(one[1]))]
        if len(varying) == 1 and varying[0][0] > 0 and is_call(varying[0][1], "add", "sub"):
            yield from _shifts(varying[0][1], True)
