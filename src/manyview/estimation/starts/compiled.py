"""The search's compiled fitter, for tables that are large enough to repay compiling it."""

import numpy as np

from manyview.core.aggregations import AGGREGATIONS
from manyview.core.views import Array, Floats, View
from manyview.expression import tree as trees
from manyview.expression.algebra import without_kinks
from manyview.expression.tree import Symbol, call, size
from manyview.kernel.evaluate.plausible import keep_plausible, new_domain
from manyview.kernel.evaluate.program import from_tree
from manyview.kernel.evaluate.rows import empty_rows
from manyview.kernel.solve.least_squares import LEAST_SQUARES, Fitter
from manyview.kernel.solve.separately import fit_each
from manyview.kernel.solve.work import new_work
from manyview.model.problem import Problem

_STEERING = 200, 1e-9  # steps and tolerance, as when the search finishes its own laws


class Compiled:
    """Does the work of a `Screener`.

    The kernel tells own values from common ones by their symbols, and wants a spare column. So the
    law is lettered afresh here, and tables are converted on the way in and out.
    """

    def __init__(self, problem: Problem) -> None:
        names, tree = np.array(problem.law.names, str), without_kinks(problem.law.tree)
        letters = trees.canonical_names(tree, {*names[~problem.is_own]}, {*names[problem.is_own]})
        tree = trees.substitute(tree, {old: Symbol(new) for old, new in letters.items()})
        ours = [letters[name] for name in problem.law.names]
        self._order = [*map(ours.index, trees.symbol_order(tree))]

        solved = call("log", tree) if problem.family.IN_LOGS else tree
        self._program, self._plain_program = from_tree(solved), from_tree(tree)
        views = _prepared(problem)
        self._fitter = Fitter(views, size(solved), len(names))
        self._room = empty_rows(1, np.diff(self._fitter.rows.first).max(), views[0].X.shape[1])
        self._work = new_work(1, len(names), size(solved))._replace(
            limits=np.zeros((2, 1, len(names) + 1))
        )
        self._domain = new_domain(views[:1], size(tree))  # each call brings its boxes

    def each(
        self,
        values: Floats,
        picks: Array,
        limits: Floats,
        steps: int,
        tolerance: float,
        precise: bool,
    ) -> Floats:
        table, losses = self._theirs(values), np.empty(len(values))
        fit_each(
            self._program,
            self._fitter.rows,
            table,
            self._work._replace(precise=precise),
            self._room,
            np.ascontiguousarray(picks, np.int64),
            self._theirs(limits),
            losses,
            steps,
            tolerance,
        )
        values[:, self._order] = table[:, :-1]
        return losses

    def together(
        self, tables: Floats, limits: Floats, steps: int, tolerance: float, precise: bool
    ) -> Floats:
        fitter, losses = self._fitter, np.empty(tables.shape[:2])
        for place, table in enumerate(map(self._theirs, tables)):
            own_limits = self._theirs(limits[:, place])
            fitter.work = fitter.work._replace(limits=own_limits, precise=precise)
            losses[place] = fitter.refine(self._program, table, steps, tolerance, LEAST_SQUARES)
            tables[place][:, self._order] = table[:, :-1]
        return losses

    def steer(self, values: Floats, limits: Floats, aggregation: str) -> None:
        table, fitter = self._theirs(values), self._fitter
        fitter.work = fitter.work._replace(limits=self._theirs(limits), precise=False)
        fitter.minimise(self._program, table, AGGREGATIONS.index(aggregation), *_STEERING)
        values[:, self._order] = table[:, :-1]

    def without_poles(self, values: Floats, boxes: Floats, among: Array) -> Array:
        marked, domain = np.array(among, bool), self._domain._replace(corners=boxes)
        keep_plausible(self._plain_program, self._theirs(values), domain, marked)
        return marked

    def _theirs(self, values: Floats) -> Floats:
        table = np.zeros((*values.shape[:-1], values.shape[-1] + 1))
        table[..., :-1] = values[..., self._order]
        return table


def _prepared(problem: Problem) -> list[View]:
    """The kernel divides a view's loss by its degrees of freedom, which these sigmas undo."""
    rows, whole = problem.rows, problem.rows.whole
    freedom = np.maximum(rows.lengths - problem.is_own.sum(), 1)
    y, sigma = whole.y, whole.error_scale / rows.by_row(np.sqrt(freedom))
    if problem.family.IN_LOGS:
        y, sigma = np.log(y), sigma / y
    return [View("", *parts) for parts in zip(*map(rows.split, (whole.X, y, sigma)), strict=True)]
