"""Quick fits of many laws to the same rows, and which of their values the views can share."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from manyview.core.views import View
from manyview.fitting.branches import align
from manyview.fitting.formula_fit import NO_POLES, Method
from manyview.fitting.multistart import Exploration
from manyview.fitting.sketch import Sketch
from manyview.fitting.solver import Solver
from manyview.model.cost import NATS_A_SYMBOL
from manyview.model.criteria import misfit
from manyview.model.scores import AGGREGATE
from manyview.native.problem import EXACT_LOSS

_STEPS = 60

Scored = tuple[float, Sketch]  # its length, without that of the formula


class Screen:
    """`views` may have weights, and are fitted by plain least squares."""

    def __init__(
        self, views: Sequence[View], aggregation: str, seed: int, allow_poles: bool
    ) -> None:
        self.views, self.aggregation = views, aggregation
        self.random, self.allow_poles = np.random.default_rng(seed), allow_poles
        self.lengths = np.array([len(view) for view in views])
        self.floor = EXACT_LOSS if views[0].sigma is None else 1.0
        self.floor *= len(views) if aggregation == "sum" else 1

    def length(self, loss: float, n_params: int, n_constants: int, share: float = 1) -> float:
        """In nats: the misfit on a `share` of the rows, and the fitted values."""
        n_rows = self.lengths.sum()
        for_values = n_params * np.log(self.lengths).sum() / 2 + n_constants * math.log(n_rows) / 2
        for_misfit = share * n_rows / 2 * misfit(loss, self.floor)
        return float(for_misfit + for_values + NATS_A_SYMBOL * (n_params + n_constants))

    def explored(self, sketch: Sketch, hints: Sketch | None = None) -> Scored:
        """From a few starts, with every value free in each view. `hints` are of other views."""
        free = replace(sketch, shared=frozenset())
        objective = Method("mean", wishes=free.wishes).objective(free.free_tree, self.views, None)
        penalty = 1 if self.allow_poles else NO_POLES
        search = Exploration(free.free_tree, objective, {}, penalty, self.random, is_quick=True)
        if hints:
            rows = np.column_stack([hints.values[name] for name in free.parameters])
            values = search.run(np.pad(rows, [(0, 0), (0, 1)]))
        elif free.values:
            values = search.run(search.solver.table(free.free_model(self.views)), is_own=True)
        else:
            values = search.run(np.zeros((0, len(free.parameters) + 1)))
        length, fitted = self._scored(free, search.solver, values)
        return length, replace(fitted, shared=sketch.shared)

    def refined(self, sketch: Sketch, is_aligned: bool = True) -> Scored:
        """From its own values."""
        tree, wishes = sketch.free_tree, sketch.wishes
        solver = Solver(tree, Method("mean", wishes=wishes).objective(tree, self.views, None))
        values = solver.table(sketch.free_model(self.views))
        solver.each(values)
        if np.isfinite(solver.together(values, steps=_STEPS)).all() and not is_aligned:
            align(solver, values, wishes.starts, wishes.labels)
        return self._scored(sketch, solver, values)

    def sharings(
        self, sketch: Sketch, most_params: int, kept: Collection[str] = ()
    ) -> list[Scored]:
        """Shares one value after another, while that helps or the cap demands it."""
        free = self.refined(replace(sketch, shared=frozenset()), is_aligned=False)
        path = [self.refined(free[1].sharing(sketch.shared)) if sketch.constants else free]
        while len(self.views) > 1 and path[-1][0] < math.inf:
            length, law = path[-1]
            tries = [
                self.refined(law.sharing([name])) for name in law.parameters if name not in kept
            ]
            best = min(tries, key=lambda one: one[0], default=None)
            if not best or (best[0] > length and len(law.parameters) <= most_params):
                break
            path.append(best)
        return [one for one in path if one[0] < math.inf]

    def _scored(self, sketch: Sketch, solver: Solver, values: np.ndarray) -> Scored:
        squares = solver.each(values, steps=0) / solver.weights**2
        is_sound = np.isfinite(squares).all() and np.isfinite(values).all()
        if not is_sound or not (
            self.allow_poles or solver.poles.are_absent(values, squares >= 0).all()
        ):
            return math.inf, sketch
        losses = np.maximum(squares / np.maximum(self.lengths - solver.n_params, 1), 1e-300)
        loss, n_constants = AGGREGATE[self.aggregation](losses), solver.n_symbols - solver.n_params
        names = sketch.parameters + sketch.constants
        fitted = {
            name: values[:, solver.columns.index(sketch.symbols[name])].copy() for name in names
        }
        return self.length(loss, solver.n_params, n_constants), replace(sketch, values=fitted)
