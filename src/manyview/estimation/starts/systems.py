"""Random starting values at which each part of a system matters within the data.

Most random values send a solution astray, so only the best of many draws are followed. If those
don't agree, further starts match the rates to the slopes of the data, or fit the early rows first.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from manyview.core.views import OUTPUT_PLACE, Array, Floats, View, evenly, output_of
from manyview.estimation.starts.formulas import Budget, Stage, Starts
from manyview.expression.system import ROUGH, System
from manyview.expression.tree import Number, Symbol, input_names, substitute, symbol_order
from manyview.model.law import law_of
from manyview.model.problem import Problem

# These steer only the effort, and were set on ODEBench's systems.
_FOLLOWED, _DRAWS = 4, 6  # starts of a first round, and draws for each
_IF_CONFIRMED, _MOST = 28, 156  # starts for six views: three rounds that double, and seven
_EARLY = (0.12, 0.25, 0.5)  # shares of the time
_SLOPES = 60  # of each state in each view
_ALL_POSITIVE = 0.75  # the chance, since whoever writes a rate law spells out its signs
_FASTEST, _SLOWEST = -4.0, 0.3  # logarithms of a state's time to change, as a share of the whole


def outputs_of(system: System, X: Floats) -> Array:
    return output_of(X) if len(system.outputs) > 1 else np.zeros(len(X), int)


class SystemStarts(Starts):
    """A measured state has the size of its rows. Others have that of a dose or of a first value."""

    IS_COSTLY = True

    def __init__(self, problem: Problem, random: np.random.Generator) -> None:
        super().__init__(problem, random)
        system, views = problem.law.tree, problem.views
        assert isinstance(system, System)
        self.system, count = system, len(system.outputs)
        # Each view's rows of each output, from the earliest. It borrows those that it lacks.
        keys = np.repeat(range(len(views)), self.lengths) * count + outputs_of(system, self.X)
        self.order = np.lexsort([self.X[:, 0], keys])
        counts = np.bincount(keys, minlength=len(views) * count)
        firsts = (np.cumsum(counts) - counts).reshape(-1, count)
        counts = counts.reshape(-1, count)
        lenders = np.where(counts, np.arange(len(views))[:, None], counts.argmax(axis=0))
        self.firsts, self.counts = firsts[lenders, range(count)], counts[lenders, range(count)]
        self.measured = {system.shown(place): place for place in range(count)}
        periods = [period for own in system.schedules.values() for period in own]
        amounts = [abs(dose.amount) for period in periods for dose in period.doses]
        self.dose = float(np.mean(amounts)) if amounts else None

    def budget(self, stage: Stage, n_nonlinear: int, is_quick: bool) -> Budget:
        share = min(6 / len(self.lengths), 1)
        is_brief = stage is Stage.OWN_AGAIN and not self.problem.is_own.all()
        most = _FOLLOWED if is_brief else 2 * _FOLLOWED if is_quick else _MOST * share
        draws = 2 if stage is Stage.OWN_AGAIN else _DRAWS
        if_confirmed = min(_IF_CONFIRMED * share, most)
        return Budget(_FOLLOWED, _FOLLOWED, if_confirmed, most, 2, draws, np.inf)

    def adapted(self, tables: Floats, views: Array) -> Floats:
        for name, shown in self.first_values(views).items():
            place = self.problem.law.names.index(name)
            if self.problem.is_own[place]:
                tables[..., place] = shown
        return tables

    def easier_problems(self) -> Sequence[Problem]:
        return _on_early_rows(self.problem) if self.system.states else ()

    def stand_in(self) -> Problem | None:
        """If every state is measured, the rates can be fitted as plain formulas of the states."""
        system, problem = self.system, self.problem
        slopes = [_slopes(system, view, self.measured) for view in problem.views if system.states]
        views = [view for view in slopes if view]
        if len(views) < len(problem.views):
            return None
        ours = input_names(views[0].X.shape[1])
        places = {name: ours[place + bool(place)] for name, place in self.inputs.items()}
        places |= dict(zip(system.state_labels, ours[-len(system.states) :], strict=True))
        inputs = {old: Symbol(new) for old, new in places.items()}
        rates = [substitute(rate, inputs) for rate in system.rates]
        law = law_of(System.made_of(ours[0], {}, [], rates), ROUGH)
        declared = dict(zip(problem.law.names, problem.parameters, strict=True))
        parameters = [declared[name] for name in law.names]
        return Problem.of(law, parameters, problem.family, views) if parameters else None

    def looks_wrong(self, residuals: Floats, rounding: Floats) -> Array:
        """Each y column is a series of its own."""
        return super().looks_wrong(residuals[self.order], rounding / 1e4)

    def first_values(self, picks: Array) -> dict[str, Floats]:
        """Those that the earliest rows show."""
        return {
            first.name: self.y[self.order[self.firsts[picks, self.measured[state]]]]
            for state, first in enumerate(self.system.firsts)
            if state in self.measured
            and isinstance(first, Symbol)
            and first.name not in self.inputs
        }

    def draw(self, picks: Array, known: Mapping[str, Any]) -> dict[str, Any]:
        system, self.count, self.tuned = self.system, len(picks), {}
        shares = self.random.random((4, self.count, 1))
        rows = self.firsts[picks] + (shares * self.counts[picks]).astype(int)
        rows = self.order[rows.clip(max=len(self.y) - 1)]
        y, X = self.y[rows], self.X[rows[..., 0]]
        self.values = {name: X[:, :, column] for name, column in self.inputs.items()}
        self.values |= (given := self.first_values(picks) | dict(known))
        sizes = self._state_sizes(y)
        self.values |= sizes
        whole = np.abs(np.array(self.ends)[:, picks, 0] - system.origin).max(axis=0)
        pace = self._spread(_FASTEST / 2, _SLOWEST)
        with np.errstate(all="ignore"):
            for place, output in enumerate(system.outputs):
                self._visit(output, np.abs(y[..., place]).max(axis=0))
            for rate, first, size in zip(system.rates, system.firsts, sizes.values(), strict=True):
                largest = np.abs(size).max(axis=0)
                self._visit(rate, largest / (whole * pace * self._spread(_FASTEST / 2, 0)))
                self._visit(first, largest * np.where(self._chance(0.3), 0.01, 1))
            for scale in system.dose_scale:
                size = [*sizes.values()][system.dosed or 0]
                self._visit(scale, np.abs(size).max(axis=0) / (self.dose or 1))
        is_positive = self._chance(_ALL_POSITIVE)
        return {
            name: np.where(is_positive & (name not in given), np.abs(one), one)
            for name in symbol_order(system)
            for one in [self.values[name]]
        }

    def _state_sizes(self, y: Floats) -> dict[str, Floats]:
        sizes = {}
        for state, symbol in enumerate(self.system.state_labels):
            first, usual = self.system.firsts[state], np.abs(y).max(axis=(0, 2))
            if state in self.measured:
                sizes[symbol] = y[..., self.measured[state]]
                continue
            if isinstance(first, Number) and first.value:
                usual = np.full(self.count, first.value)
            elif self.dose and state == self.system.dosed:
                usual = np.full(self.count, self.dose)
            else:
                usual = np.where(self._chance(0.5), usual, self.dose or usual) * self._spread(-1, 1)
            sizes[symbol] = usual * self.random.uniform(0.2, 1, (4, self.count))
        return sizes


def _on_early_rows(problem: Problem) -> list[Problem]:
    """A wave or a chaotic course has one minimum over a short time, and many over a long one."""
    rows, problems = problem.rows, []
    times = rows.split(rows.whole.X[:, 0])
    for share in _EARLY:
        counts = np.maximum((share * rows.lengths).astype(int), len(problem.parameters) + 1)
        pairs = zip(times, np.minimum(counts, rows.lengths - 1), strict=True)
        ends = np.array([np.sort(own)[count] for own, count in pairs])
        is_early = rows.whole.X[:, 0] <= rows.by_row(ends)
        early = replace(rows, whole=rows.whole.take(is_early), lengths=rows.by_view(is_early * 1))
        problems.append(replace(problem, rows=early))
    return problems


def _slopes(system: System, view: View, measured: Mapping[int | None, int]) -> View | None:
    """Its inputs are the time, the state that a row is of, the view's others, and all states."""
    from manyview.stats.smoothing import smoothed  # here, since SciPy's splines are slow to load

    outputs, distinct = outputs_of(system, view.X), np.unique(view.X[:, 0])
    marks: Sequence[Array] = [outputs == measured.get(at, -1) for at in range(len(system.states))]
    if len(distinct) < 3 or not all(one.any() for one in marks):
        return None
    edges = distinct[evenly(len(distinct), _SLOPES)]
    lines = [smoothed(view.X[one, 0], view.y[one]).curve for one in marks]
    times = (edges[1:] + edges[:-1]) / 2
    slopes = np.array([np.diff(line(edges)) / np.diff(edges) for line in lines])
    in_time = view.X[np.argsort(view.X[:, 0], kind="stable")]
    others = in_time[np.searchsorted(in_time[:, 0], times, "right") - 1, 1:]
    X = np.column_stack([times, others, *(one(times) for one in lines)])
    rows = np.vstack([np.insert(X, OUTPUT_PLACE, at, axis=1) for at in range(len(lines))])
    sizes = np.abs(slopes).max(axis=1) + 1e-100
    return View(view.name, rows, slopes.ravel(), np.repeat(sizes, len(times)))
