"""Fits a given formula from many starts, so that it needs no starting values."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from manyview.core.errors import UserError, counted, unknown_name
from manyview.core.views import View
from manyview.kernel.jit import Array
from manyview.kernel.least_squares import LEAST_SQUARES, Fitter, to_model
from manyview.kernel.losses import PARAMETERS_ONLY, SUM
from manyview.kernel.program import from_tree, symbol_order
from manyview.model.contract import AGGREGATIONS
from manyview.model.model import Model
from manyview.model.tree import Node, role, size

_ROW_VISITS = 3e8  # the effort, as rows times nodes times steps
_STEPS, _LAST_STEPS = 40, 500
_FINE = 1e-14


def fit_formula(
    tree: Node,
    views: Sequence[View],
    aggregation: str = "pooled",
    seed: int = 0,
    constants: Mapping[str, float] | None = None,
    hints: Sequence[Mapping[str, float]] = (),
) -> Model:
    """Given `constants` stay as they are. `hints` are parameters worth starting from."""
    columns = symbol_order(tree)
    names = [name for name in columns if role(name) == "parameter"]
    for view in views:
        if len(view) < len(names):
            raise UserError(
                f"View {view.name!r} has {counted(len(view), 'row')}, "
                f"too few for {counted(len(names), 'parameter')}."
            )
    search = _MultiStart(tree, views, aggregation, seed)
    values = np.ones((len(views), len(columns) + 1))
    if constants is not None:
        values[:, len(names) : -1] = [constants[name] for name in columns[len(names) :]]
    values = search.run(
        values, [[hint[name] for name in names] for hint in hints], constants is None
    )
    losses = search.refine(values.copy(), 0)
    if not np.isfinite(losses).all():
        raise UserError(
            f"The formula is undefined on view {views[int(np.argmax(losses))].name!r} for all "
            "values tried. Look for a division by zero, or the log or root of a negative number."
        )
    return to_model(tree, values, views)


class _MultiStart:
    def __init__(self, tree: Node, views: Sequence[View], aggregation: str, seed: int) -> None:
        self.tree, self.program = tree, from_tree(tree)
        self.n_params, self.n_symbols = self.program["n_params"], self.program["n_symbols"]
        self.random = np.random.default_rng(seed)
        weighted = views
        if aggregation == "pooled":
            # Undo the kernel's division by each view's scale and degrees of freedom.
            common = max(view.scale for view in views)
            weighted = [
                replace(
                    view,
                    sigma=(np.full(len(view), common) if view.sigma is None else view.sigma)
                    / math.sqrt(max(len(view) - self.n_params, 1)),
                )
                for view in views
            ]
        if aggregation not in ("pooled", *AGGREGATIONS):
            raise unknown_name("aggregation", aggregation, AGGREGATIONS)
        self.aggregation = SUM if aggregation == "pooled" else AGGREGATIONS.index(aggregation)
        self.fitter = Fitter(weighted, size(tree), self.n_symbols)
        self.rows = self.fitter.rows
        self.X = np.concatenate([view.X for view in views])
        self.y_scales = np.array([view.scale for view in views])
        self.lengths = np.array([len(view) for view in views])
        self.rounds = int(np.clip(_ROW_VISITS / (len(self.rows.y) * size(tree) * _STEPS), 20, 600))

    def run(self, values: Array, hints: Sequence[Sequence[float]], with_constants: bool) -> Array:
        with_constants &= self.n_symbols > self.n_params
        if with_constants:
            values = self._best_constants(values)
        losses = self.refine(values, _STEPS)
        for start in [*hints[: self.rounds], *[None] * self.rounds]:
            other = values.copy()
            other[:, : self.n_params] = (
                self._draw(values, self.n_params) if start is None else start
            )
            self._keep_better(values, losses, other, 1 - 1e-9)
        # Where mirror solutions fit alike, as A and -A may, all views take the same one.
        preferred = np.argmax((values[:, : self.n_params] > 0).sum(axis=1))
        self._keep_better(values, losses, np.tile(values[preferred], (len(values), 1)), 1 + 1e-6)
        if with_constants:
            self.refine(values, _LAST_STEPS, LEAST_SQUARES, _FINE)
        is_least_squares = with_constants and self.aggregation == SUM
        if with_constants and not is_least_squares:
            self.fitter.minimise(self.program, values, self.aggregation, 200, 1e-9)
        self.refine(values, _LAST_STEPS, tolerance=_FINE)
        self.fitter.polish(
            self.program, values, LEAST_SQUARES if is_least_squares else PARAMETERS_ONLY
        )
        return values

    def refine(
        self, values: Array, steps: int, power: float = PARAMETERS_ONLY, tolerance: float = 1e-8
    ) -> Array:
        """Each view's loss afterwards."""
        return self.fitter.refine(self.program, values, steps, tolerance, power)

    def _keep_better(self, values: Array, losses: Array, other: Array, margin: float) -> None:
        # The fitter gives up if any view is undefined, so those start from what they have.
        undefined = np.isinf(self.refine(other, 0))
        other[undefined] = values[undefined]
        other_losses = self.refine(other, _STEPS)
        better = other_losses < losses * margin
        values[better], losses[better] = other[better], other_losses[better]

    def _best_constants(self, values: Array) -> Array:
        best, lowest = values.copy(), self.refine(values, _STEPS, power=1.0).sum()
        best[:] = values
        for _ in range(self.rounds):
            values[:, : self.n_symbols] = self._draw(best, self.n_symbols)
            values[:, self.n_params :] = values[0, self.n_params :]
            self.refine(values, 5)
            if (loss := self.refine(values, _STEPS, power=1.0).sum()) < lowest:
                best, lowest = values.copy(), loss
        return best

    def _draw(self, best: Array, n_columns: int) -> Array:
        """Starts on the scales that the data suggest, mixed with some of the best so far."""
        random, n_views = self.random, len(best)
        drawn = np.empty((n_views, n_columns))
        keep = random.choice([0, 0.5])
        for column in range(n_columns):
            rows = np.cumsum(self.lengths) - 1 - random.integers(self.lengths)
            x = self.X[rows, random.integers(self.X.shape[1])]
            span = np.abs(x - x.mean() if random.random() < 0.3 and n_views > 1 else x)
            span = span * random.choice([1, 1, 0.1, 0.01])
            x_power = random.choice([0, 1, -1, 2, -2], p=[0.46, 0.22, 0.22, 0.05, 0.05])
            y_power = random.choice([0, 1, -1], p=[0.67, 0.3, 0.03])
            factor = random.lognormal(0, 0.8) * random.choice([1, 1, 1, -1])
            scaled = np.where(span > 0, span, 1) ** x_power * self.y_scales**y_power * factor
            kind = random.random()
            if kind < keep:
                drawn[:, column] = best[random.permutation(n_views), column]
            else:
                drawn[:, column] = x if kind > 0.87 else scaled  # x itself suits a peak's position
        return drawn
