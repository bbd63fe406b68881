"""Quick fits of many laws to the same rows, and which of their values the views can share."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from manyview.core.views import View
from manyview.estimation.fitting import Method
from manyview.estimation.starts.branches import align
from manyview.estimation.starts.effort import NO_POLES, Effort
from manyview.estimation.starts.multistart import Multistart
from manyview.estimation.starts.screener import Screener, least_squares
from manyview.model.families.normal import Weighted
from manyview.specifying.specification import Specification
from manyview.stats.cost import NATS_A_SYMBOL
from manyview.stats.criteria import misfit, noise_floor
from manyview.stats.scores import AGGREGATE
from manyview.stats.selection import EXACT_LOSS

_STEPS = 60
_METHOD = Method("mean", Weighted())

Screened = tuple[float, Specification]  # its length, without that of the formula


class Screen:
    """`views` may have weights, and are fitted by plain least squares."""

    def __init__(
        self, views: Sequence[View], aggregation: str, seed: int, allow_poles: bool
    ) -> None:
        self.views, self.aggregation = views, aggregation
        self.random, self.allow_poles = np.random.default_rng(seed), allow_poles
        self.lengths = np.array([len(view) for view in views])
        self.floor = noise_floor(views, aggregation, EXACT_LOSS)

    def length(self, loss: float, n_params: int, n_constants: int, share: float = 1) -> float:
        """In nats: the misfit on a `share` of the rows, and the fitted values."""
        n_rows = self.lengths.sum()
        for_values = n_params * np.log(self.lengths).sum() / 2 + n_constants * math.log(n_rows) / 2
        for_misfit = share * n_rows / 2 * misfit(loss, self.floor)
        return float(for_misfit + for_values + NATS_A_SYMBOL * (n_params + n_constants))

    def explored(self, spec: Specification, hints: Specification | None = None) -> Screened:
        """From a few starts, with every value free in each view. `hints` are of other views."""
        free = spec.sharing_nothing()
        screener = self._screener(free)
        effort = Effort(is_quick=True, pole_penalty=1 if self.allow_poles else NO_POLES)
        search = Multistart(screener, effort, None, self.random)
        if hints:
            rows = np.column_stack([hints.values[name] for name in screener.problem.names])
            values = search.run(hints=rows)
        else:
            values = search.run(free.table(len(self.views)) if free.values else None)
        length, fitted = self._scored(free, screener, values)
        return length, fitted.sharing(spec.constants)

    def refined(self, spec: Specification, is_aligned: bool = True) -> Screened:
        """From its own values."""
        screener, values = self._screener(spec), spec.table(len(self.views))
        screener.each(values)
        if np.isfinite(screener.together(values, steps=_STEPS)).all() and not is_aligned:
            align(screener, values)
        return self._scored(spec, screener, values)

    def _screener(self, spec: Specification) -> Screener:
        problem = _METHOD.of(spec).problem(spec.free_tree, self.views)
        return Screener(least_squares(problem), compiles=True)

    def sharings(
        self, spec: Specification, most_params: int, kept: Collection[str] = ()
    ) -> list[Screened]:
        """Shares one value after another, while that helps or the cap demands it."""
        free = self.refined(spec.sharing_nothing(), is_aligned=False)
        path = [self.refined(free[1].sharing(spec.constants)) if spec.constants else free]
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

    def _scored(self, spec: Specification, screener: Screener, values: np.ndarray) -> Screened:
        losses, n_params = screener.each(values, steps=0), len(spec.parameters)
        if not np.isfinite(losses).all() or not np.isfinite(values).all():
            return math.inf, spec
        if not self.allow_poles and not screener.without_poles(values, losses >= 0).all():
            return math.inf, spec
        if not spec.constants:  # otherwise the aggregation has weighed them so
            losses /= np.maximum(self.lengths - n_params, 1)
        loss = AGGREGATE[self.aggregation](np.maximum(losses, 1e-300))
        return self.length(loss, n_params, len(spec.constants)), spec.with_table(values.copy())
