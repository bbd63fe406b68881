"""Random starting values at which each part of a formula matters within the data.

The formula is walked from the top with the size that each part should have. A factor gets the value
that gives its product that size at some row. A term gets the size of the terms beside it, or
cancels them at some row, as the centre of a peak does. So no unit or offset of the data matters.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from enum import Enum
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from manyview.core.views import Array, Floats
from manyview.estimation.starts.waves import find_waves
from manyview.expression.algebra import factors_of, is_call, operands, product, terms_of
from manyview.expression.evaluate import evaluate
from manyview.expression.tree import (
    Applied,
    Node,
    Number,
    Symbol,
    call,
    input_column,
    role,
    symbols,
)
from manyview.model.problem import Problem

# All numbers here steer only the effort. They were set on NIST's problems and the tests' hard fits.
# Starts for all views together: these, times a factor for each value that isn't linear.
_FIRST_STARTS, _MORE_FOR_A_VALUE, _MOST_STARTS = 16, 3, 4000
_FEWEST_A_VIEW, _FEWEST_TABLES = 4, 12
_IF_IN_DOUBT = 8  # times as many, for a view whose best fit is rare or leaves a pattern
_USUAL_WORK, _MOST_WORK = 3e6, 4e7  # starts times rows times nodes; the most is a second or two
_BATCH = 64  # starts times views of a first round, and of a whole quick search
# The formula is evaluated at four places in a view: two rows, and the ends of its inputs.
_CENTRE, _SOMEWHERE, _LOW_END, _HIGH_END = range(4)
_AT_FOCUS = 0.4  # the chance that the centre is the row that is explained worst
_NEGATIVE = 0.25
_SHARP = 0.25  # the chance of a factor that makes a feature far narrower than the data
_BY_CHANGE = 0.3  # the chance that a product's change over the view has the size, not its value
# The chances that a term cancels the others within the data, and beyond its ends.
_CANCELS = 0.6, 0.15
_CANCELS_IN_DIVISOR = 0.1, 0.35
_DEGREES = {"sqrt": 0.5, "square": 2.0, "abs": 1.0, "neg": 1.0}


class Stage(Enum):
    OWN = "the values of views that share nothing"
    COMMON = "whole tables"
    OWN_AGAIN = "each view's own values, once good ones are known for some views"


class Budget(NamedTuple):
    """In starts for each view, or in whole tables."""

    first: int  # in the first round
    enough: float  # if the best fit is confirmed and looks right
    if_confirmed: float  # but looks wrong
    most: float
    confirmations: int  # how often the best fit must turn up
    draws: int = 1  # for each start, of which the most promising is taken
    work: float = _MOST_WORK
    fewest: int = 2 * _FEWEST_A_VIEW  # whatever the work


class Starts:
    # Whether a fit takes so long that views are sampled, and never fitted alone for a start.
    IS_COSTLY: ClassVar[bool] = False

    def __init__(self, problem: Problem, random: np.random.Generator) -> None:
        self.problem, self.tree, self.random = problem, problem.law.tree, random
        rows = problem.rows
        self.X, self.y, self.lengths, self.first = (
            rows.whole.X,
            rows.whole.y,
            rows.lengths,
            rows.starts,
        )
        self.ends = [end.reduceat(self.X, self.first) for end in (np.minimum, np.maximum)]
        names = symbols(self.tree)
        self.inputs = {name: input_column(name) for name in names if role(name) == "input"}
        self.focus, self.waves = self.first.copy(), list[Any]()
        self._symbols: dict[int, tuple[Node, frozenset[str]]] = {}

    @classmethod
    def of(cls, problem: Problem, given: Collection[str], random: np.random.Generator) -> Self:
        starts = cls(problem, random)
        if not cls.IS_COSTLY:
            waves = find_waves(problem.law.tree, problem.views)
            starts.waves = [wave for wave in waves if wave.symbol not in given]
        return starts

    def budget(self, stage: Stage, n_nonlinear: int, is_quick: bool) -> Budget:
        """For so many varied values that the law isn't linear in."""
        wanted = min(_FIRST_STARTS * _MORE_FOR_A_VALUE**n_nonlinear, _MOST_STARTS)
        affordable = _USUAL_WORK / (len(self.y) * self.problem.law.row_cost)
        if stage is Stage.COMMON:
            count = 1 if is_quick else int(min(max(wanted / 4, _FEWEST_TABLES), affordable + 1))
            return Budget(count, count, count, count if is_quick else 2 * count, 2)
        if not n_nonlinear and self.problem.family.is_linear:
            return Budget(0, 0, 0, 0, 0)
        wanted, batch = wanted / len(self.lengths), _BATCH / len(self.lengths)
        if is_quick:
            count = math.ceil(max(min(wanted, batch), 2))
            return Budget(count, count, count, count, 2)
        enough = max(min(wanted, affordable), _FEWEST_A_VIEW)
        most = _IF_IN_DOUBT * max(wanted, 2 * _FEWEST_A_VIEW)
        return Budget(math.ceil(min(batch, enough)), enough, most, most, 3)

    def adapted(self, tables: Floats, views: Array) -> Floats:
        """Values that were meant for other views, changed by what these views plainly show."""
        return tables

    def easier_problems(self) -> Sequence[Problem]:
        """With the same values and fewer minima, each a step toward the real one."""
        return ()

    def stand_in(self) -> Problem | None:
        """Another law of other rows, some of whose values mean the same as ours."""
        return None

    def looks_wrong(self, residuals: Floats, rounding: Floats) -> Array:
        """Marks the views whose fit explains less than half, or whose neighbouring residuals agree.

        Noise has a serial correlation below 2 / √rows in 39 of 40 views.
        """
        rows = self.problem.rows
        products = np.append(residuals[1:] * residuals[:-1], 0)
        products[self.first[1:] - 1] = 0
        squares, agreement = rows.by_view(np.array([residuals**2, products]))
        y = self.y / rows.whole.error_scale
        variation = rows.by_view(y**2) - rows.by_view(y) ** 2 / self.lengths
        is_noise = agreement < 2 * squares / np.sqrt(self.lengths)
        return ~((is_noise & (squares < variation / 2)) | (squares < 1e6 * rounding))

    def look_at(self, residuals: Floats, views: Array) -> None:
        """Aims the next starts for these views at what their best fit so far leaves."""
        residuals = np.nan_to_num(residuals)
        sizes = np.abs(residuals)
        largest = np.repeat(np.maximum.reduceat(sizes, self.first), self.lengths)
        self.focus = np.maximum.reduceat(np.arange(len(sizes)) * (sizes == largest), self.first)
        for wave in self.waves:
            for view in views:
                wave.look_at(view, residuals[self.first[view] :][: self.lengths[view]])

    def draw(self, picks: Array, known: Mapping[str, Any]) -> dict[str, Any]:
        """A value of each symbol for each of these views."""
        self.count = len(picks)
        rows = self.first[picks] + self.random.integers(self.lengths[picks], size=(2, self.count))
        rows[_CENTRE] = np.where(self._chance(_AT_FOCUS), self.focus[picks], rows[_CENTRE])
        places = np.stack([*self.X[rows], *(end[picks] for end in self.ends)])
        self.values = {name: places[:, :, column] for name, column in self.inputs.items()}
        self.values |= known
        self.tuned = {wave.symbol: wave.draw(picks, self.random) for wave in self.waves}
        with np.errstate(all="ignore"):
            self._visit(self.tree, self.y[rows[_SOMEWHERE]])
        return self.values

    def _chance(self, probability: float) -> Array:
        return self.random.random(self.count) < probability

    def _spread(self, low: float, high: float) -> Floats:
        return np.exp(self.random.uniform(low, high, self.count))

    def _at(self, node: Node) -> Floats:
        return np.broadcast_to(evaluate(node, self.values), (4, self.count))

    def _is_open(self, node: Node) -> bool:
        return not self.values.keys() >= self._symbols_in(node)

    def _varies(self, node: Node) -> bool:
        return not self._symbols_in(node).isdisjoint(self.inputs)

    def _symbols_in(self, node: Node) -> frozenset[str]:
        if id(node) not in self._symbols:  # the node is kept too, so that its id stays its own
            self._symbols[id(node)] = node, frozenset(symbols(node))
        return self._symbols[id(node)][1]

    def _visit(self, node: Node, size: Any, divides: bool = False, centre: Any = 0.0) -> None:
        if not self._is_open(node):
            return
        size = np.where(np.isfinite(size) & (size != 0), np.abs(size), 1.0)
        parts = operands(node)
        if isinstance(node, Symbol):
            drawn = size * self._spread(-1.2, 1.2) * np.where(self._chance(_NEGATIVE), -1, 1)
            tuned = self.tuned.get(node.name, np.nan)
            self.values[node.name] = np.where(np.isnan(tuned), drawn, tuned)
        elif is_call(node, "add", "sub"):
            self._visit_sum(node, size, divides, centre)
        elif is_call(node, "mul", "div"):
            self._visit_product(node, size, divides)
        elif is_call(node, "pow"):
            self._visit(parts[1], 1.5)
            whole = isinstance(parts[1], Number) and parts[1].value in (2, 3, 4)
            self._visit(
                parts[0], size ** (1 / self._at(parts[1])[_SOMEWHERE]), divides or not whole
            )
        elif is_call(node, *_DEGREES):
            degree = next(_DEGREES[name] for name in _DEGREES if is_call(node, name))
            self._visit(parts[0], size ** (1 / degree), divides or degree < 1)
        elif is_call(node, "min", "max"):  # the two should cross within the data
            self._visit_sum(call("sub", *parts), size, False, 0.0, crosses=True)
        elif isinstance(node, Applied) and len(parts) > 1:
            self._visit_arguments(node, size)
        elif is_call(node, "exp"):
            logarithm = np.log(size)
            reach = np.where(self._chance(0.5), np.maximum(np.abs(logarithm), 1), 1)
            self._visit(parts[0], reach, centre=logarithm)
        else:
            self._visit(parts[0], 1.0, divides=is_call(node, "log", "log10"))

    def _visit_arguments(self, node: Applied, size: Any) -> None:
        """Of a function that can't be looked into: each has the size of 1, of y, or of an input."""
        for part in sorted(node.operands, key=lambda part: not self._varies(part)):
            inputs = [
                self._at(own)
                for own in node.operands
                if not self._is_open(own) and self._varies(own)
            ]
            sizes = [size, *[np.ones(self.count)] * 2]
            for places in inputs:
                span = np.abs(places[_HIGH_END] - places[_LOW_END]) / self._spread(0, 3)
                sizes += [places[_CENTRE], 1 / places[_CENTRE], span, 1 / span]
            picks = self.random.integers(len(sizes), size=self.count)
            drawn = np.array(np.broadcast_arrays(*sizes))[picks, np.arange(self.count)]
            if isinstance(part, Symbol) and self._is_open(part) and node.row.function:
                sign = np.where(self._chance(_NEGATIVE / 2), -1, 1)
                self.values[part.name] = sign * np.where(drawn == 0, 1, drawn)
            self._visit(part, drawn)

    def _visit_sum(
        self, node: Node, size: Any, divides: bool, centre: Any, crosses: bool = False
    ) -> None:
        terms = sorted(
            terms_of(node), key=lambda one: (self._is_open(one[1]), not self._varies(one[1]))
        )
        so_far = np.zeros((4, self.count))
        for place, (sign, term) in enumerate(terms):
            is_offset = isinstance(term, Symbol) and self._is_open(term)
            self._visit(term, so_far[_SOMEWHERE] if place else size)
            if is_offset and isinstance(term, Symbol) and place and self._varies(terms[0][1]):
                cancelling = sign * (
                    centre - (so_far[_CENTRE] if crosses else self._crossing(so_far, divides))
                )
                drawn = self.values[term.name]
                self.values[term.name] = np.where(np.isfinite(cancelling), cancelling, drawn)
            so_far = so_far + sign * self._at(term)

    def _crossing(self, terms: Floats, divides: bool) -> Floats:
        """The terms' value at a row or beyond an end, or NaN where nothing should cancel them."""
        within, beyond = _CANCELS_IN_DIVISOR if divides else _CANCELS
        low, high, chance = terms[_LOW_END], terms[_HIGH_END], self.random.random(self.count)
        past = (high - low) * self._spread(-4, 2)
        outside = np.where(self._chance(0.5), high + past, low - past)
        return np.select(
            [chance < within, chance < within + beyond], [terms[_CENTRE], outside], np.nan
        )

    def _visit_product(self, node: Node, size: Any, divides: bool) -> None:
        """One factor carries the size: a plain value if there is one."""
        factors = factors_of(node)[1]
        carrier = min(
            (one for one in factors if self._is_open(one[1])), key=lambda one: self._varies(one[1])
        )
        factors.remove(carrier)
        for power, factor in factors:
            self._visit(factor, 1.0, divides or power < 0)
        others = self._at(product(factors))
        measure = others[_SOMEWHERE]
        if not self._varies(carrier[1]) and self._varies(node):
            change = np.abs(others[_HIGH_END] - others[_LOW_END]) / self._spread(0, 2.5)
            measure = np.where(self._chance(_BY_CHANGE), change, measure)
            measure = measure / np.where(self._chance(_SHARP), self._spread(0, 5), 1)
        self._visit(carrier[1], np.abs(size / measure) ** carrier[0], divides or carrier[0] < 0)
