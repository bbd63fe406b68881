"""Looks for a system's best fit from many starts, with rough solutions.

Most random values send a solution astray, so only the best of many draws are followed. If those
don't agree, further starts match the rates to the slopes of the data, or fit the early rows first.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from manyview.core.views import OUTPUT_PLACE, Array, Floats, View, evenly
from manyview.expression.system import System
from manyview.expression.tree import Node, Symbol, input_names, substitute, symbol_order
from manyview.fitting.solve.multistart import Exploration
from manyview.fitting.solve.solver import STEPS, Objective, Solver
from manyview.fitting.solve.starts import Starts
from manyview.fitting.solve.system_starts import SystemStarts, outputs_of
from manyview.stats.pattern import serial_correlation

_SCOUTS = 6
_DRAWS, _FOLLOWED, _FINALISTS = 24, 4, 2  # in the first round. Later ones have more.
_FIRST_STEPS, _SETTLED, _SAME_LOSS = 6, 1e-4, 5e-3
_ROUNDS, _ROUNDS_IF_AGREED = 7, 3
_EARLY = (0.12, 0.25, 0.5)  # shares of the time
_PATTERN = 0.1
_SLOPES = 60  # of each state in each view


def exploration_of(
    tree: Node,
    objective: Objective,
    given: Mapping[str, float],
    pole_penalty: float,
    random: np.random.Generator,
) -> Exploration:
    kind = SystemExploration if isinstance(tree, System) else Exploration
    return kind(tree, objective, given, pole_penalty, random)


class SystemExploration(Exploration):
    tree: System
    starts: SystemStarts

    def _new_starts(self) -> Starts:
        return SystemStarts(self.tree, self.solver.views, self.random)

    @cached_property
    def rough(self) -> Solver:
        return Solver(self.tree, replace(self.objective, is_rough=True))

    def run(self, hints: Floats, is_own: bool = False) -> Floats:
        count, picks = len(self.everyone), evenly(len(self.everyone), _SCOUTS)
        if count == len(picks):
            return self._search(hints[None] if is_own else self._from_rows(hints))
        scouts = SystemExploration(
            self.tree,
            self.objective.of_views(picks),
            self.given,
            self.pole_penalty,
            self.random,
            self.is_quick,
        )
        found = scouts.run(hints[picks] if is_own else hints, is_own)
        values = found[np.searchsorted(picks, self.everyone)]
        if is_own:
            values[:, : self.solver.n_params] = hints[:, : self.solver.n_params]
        return self._mended(values, found)

    def minima(self, count: int, steps: int = STEPS) -> Floats:
        tables = self._promising(6 * count, max(count // 3, 1))
        self._descend(self.rough, steps, tables)
        return tables

    def _search(self, hinted: Floats) -> Floats:
        best, lowest, hits = self._tables(1)[0], np.array([np.inf]), np.zeros(1)
        for done in range((2 if self.is_quick else _ROUNDS) if self.solver.n_symbols else 0):
            effort = 1 if self.is_quick else 2 ** min(done, 3)
            tables = self._promising(_DRAWS * effort, _FOLLOWED * effort)
            if done == 1:
                tables = np.concatenate([self._matched_to_slopes(), tables])
            if done and self.tree.states:
                fit_early_rows(
                    self.tree, self.objective, partial(self._descend, tables=tables[::2])
                )
            tables = np.concatenate([hinted[: 0 if done else None], tables])
            tables, _ = self._best_of(tables, _FIRST_STEPS * (1 + bool(done)), _FINALISTS * effort)
            tables, losses = self._best_of(tables, STEPS, _FINALISTS * effort)
            hits = hits * (losses[0] > lowest * (1 - _SAME_LOSS))
            best = np.where((losses[0] < lowest * (1 - _SAME_LOSS / 10))[:, None], tables[0], best)
            lowest = np.minimum(lowest, losses[0])
            hits = hits + np.sum((losses <= lowest * (1 + _SAME_LOSS)) & (losses < np.inf), axis=0)
            if len(best) > 1 and np.isfinite(best).all() and (done or hits.min() < 2):
                best = self._mended(best, best)
                lowest = self._by_unit(self.rough.each(best, steps=0))
            if hits.min() >= 2 and (done + 1 >= _ROUNDS_IF_AGREED or self._looks_right(best)):
                break
        return best

    def _looks_right(self, values: Floats) -> bool:
        losses, solver = self.rough.each(values, steps=0), self.rough
        return bool(np.all(losses < 100 * solver.rounding)) or (
            losses.sum() < solver.flat_losses().sum() / 10
            and serial_correlation(solver.model(values), solver.views, 0) < _PATTERN
        )

    def _by_unit(self, losses: Floats) -> Floats:
        """Views that share nothing are judged one by one."""
        losses = np.maximum(losses, 100 * self.rough.rounding)
        is_joint = self.solver.n_symbols > self.solver.n_params
        return losses.sum(axis=-1, keepdims=True) if is_joint else losses

    def _descend(self, solver: Solver, steps: int, tables: Floats) -> Floats:
        if solver.n_symbols > solver.n_params:
            return solver.together(tables, self.held, steps, _SETTLED)
        picks = np.resize(self.everyone, tables[..., 0].size)
        rows = tables.reshape(len(picks), -1).copy()
        losses = solver.each(rows, picks, self.held, steps, _SETTLED)
        tables[:] = rows.reshape(tables.shape)
        return losses.reshape(tables.shape[:2])

    def _best_of(self, tables: Floats, steps: int, count: int) -> tuple[Floats, Floats]:
        """Of fits that tie, those with fewer negative values come first."""
        losses = self._by_unit(self._descend(self.rough, steps, tables))
        signs = np.sum(tables < 0, axis=2)
        signs = signs if losses.shape == signs.shape else signs.mean(axis=1, keepdims=True)
        ranks = np.argsort(losses * (1 + _SAME_LOSS / 5 * signs), axis=0, kind="stable")[:count]
        return tables[ranks, self.everyone], np.take_along_axis(losses, ranks, axis=0)

    def _promising(self, n_drawn: int, count: int) -> Floats:
        """If the views share values, two of them thin the draws out first."""
        tables, picks = self._tables(n_drawn), evenly(len(self.everyone), 2)
        if self.solver.n_symbols > self.solver.n_params and len(picks) < len(self.everyone):
            rows = tables[:, picks].reshape(n_drawn * len(picks), -1)
            losses = self.rough.each(rows, np.tile(picks, n_drawn), steps=0)
            tables = tables[np.argsort(losses.reshape(n_drawn, -1).sum(axis=1))[: count * 3 // 2]]
        return self._best_of(tables, 0, count)[0]

    def _tables(self, count: int) -> Floats:
        picks = self.random.integers(len(self.everyone), size=count)
        return self._from_rows(self._draw(picks, self.given))

    def _from_rows(self, rows: Floats) -> Floats:
        """Each row for all views, but for the first values that each shows."""
        tables = np.repeat(rows[:, None], len(self.everyone), axis=1)
        for name, own in self.starts.first_values(self.everyone).items():
            if (column := self.solver.columns.index(name)) < self.solver.n_params:
                tables[:, :, column] = self.given.get(name, own)
        return tables

    def _mended(self, values: Floats, lenders: Floats) -> Floats:
        """Each view also tries the others' values, and draws of its own."""
        count, n_params = len(self.everyone), self.solver.n_params
        if n_params:
            drawn = self._draw(np.resize(self.everyone, _FOLLOWED * count), self.given)
            tables = np.concatenate(
                [values[None], self._from_rows(lenders), drawn.reshape(_FOLLOWED, count, -1)]
            )
            tables[..., n_params:] = values[:, n_params:]
            for steps, kept in ((0, _FOLLOWED), (_FIRST_STEPS, _FINALISTS), (STEPS, 1)):
                rows, picks = (
                    tables.reshape(-1, values.shape[1]),
                    np.resize(self.everyone, tables[..., 0].size),
                )
                losses = self.rough.each(rows, picks, self.held, steps, _SETTLED).reshape(-1, count)
                losses[0] *= 1 - _SAME_LOSS
                ranks = np.argsort(losses, axis=0, kind="stable")[:kept]
                tables = rows.reshape(tables.shape)[ranks, self.everyone]
            values = tables[0]
        self.rough.together(values, self.held, STEPS, _SETTLED)
        return values

    def _matched_to_slopes(self) -> Floats:
        """If every state is measured, the rates can be fitted as plain formulas of the states."""
        system, measured = self.tree, self.starts.measured
        views = (
            [_slopes(system, view, measured) for view in self.solver.views] if system.states else []
        )
        if not views or not all(views):
            return np.zeros((0, len(self.everyone), len(self.held)))
        slopes = [one for one in views if one]
        ours = input_names(slopes[0].X.shape[1])
        places = {name: ours[place + bool(place)] for name, place in self.starts.inputs.items()}
        places |= dict(zip(system.state_labels, ours[-len(system.states) :], strict=True))
        rates = [
            substitute(one, {old: Symbol(new) for old, new in places.items()})
            for one in system.rates
        ]
        objective = Objective(slopes, np.ones(len(slopes)), bounds=self.objective.bounds)
        plain = System.made_of(ours[0], {}, [], rates)
        search = SystemExploration(plain, objective, {}, self.pole_penalty, self.random)
        found, tables = (
            search._best_of(search._promising(_DRAWS, _FOLLOWED), STEPS, 1)[0],
            self._tables(2),
        )
        for column, name in enumerate(search.solver.columns):
            if name not in self.given:
                tables[:, :, self.solver.columns.index(name)] = found[0, :, column]
        return tables


def fit_early_rows(
    tree: Node, objective: Objective, descend: Callable[[Solver, int], object]
) -> None:
    """A wave or a chaotic course has one minimum over a short time, and many over a long one."""
    for share in _EARLY:
        views = [_early(view, share, len(symbol_order(tree)) + 1) for view in objective.views]
        descend(Solver(tree, replace(objective, views=views, is_rough=True)), _FIRST_STEPS)


def _early(view: View, share: float, fewest: int) -> View:
    times = np.sort(view.X[:, 0])
    return view.take(
        view.X[:, 0] <= times[min(max(int(share * len(times)), fewest), len(times) - 1)]
    )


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
