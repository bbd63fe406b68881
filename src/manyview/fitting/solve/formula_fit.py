"""Fits a given formula: finds its best values, settles the weights, and picks one branch."""

import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from manyview.core.sampling import in_own_order, some_rows
from manyview.core.views import Floats, View, error_scales
from manyview.errors import UserError, counted, unknown_name
from manyview.expression.system import System, has_rates
from manyview.expression.tree import Node, role, symbol_order
from manyview.fitting.solve.branches import align
from manyview.fitting.solve.multistart import Exploration
from manyview.fitting.solve.solver import Objective, Solver, is_small
from manyview.fitting.solve.specification import Specification
from manyview.fitting.solve.system_search import exploration_of
from manyview.model.law import curves, linearise
from manyview.model.model import Model
from manyview.model.parameter import UNBOUNDED, Bounds, Parameter, Scope
from manyview.model.settings import AGGREGATIONS
from manyview.stats.covariance import is_singular
from manyview.stats.earlier import Earlier
from manyview.stats.families.family import Family
from manyview.stats.families.normal import Constant

POLE_PENALTY = 10.0  # a fit with a pole between its rows must be this much closer to be taken
NO_POLES = 1e100
_ROWS_A_VIEW, _ROWS_IN_ALL, _FEWEST_ROWS = 1000, 200_000, 200  # that starts are tried on
_REWEIGHTINGS, _FEW_REWEIGHTINGS, _SETTLED = 60, 6, 1e-6
_NEARLY_SETTLED, _STEPS_A_ROUND = 1e-2, 3
_CLEARLY_BETTER = 1.2  # times the loss

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Method:
    """How a law's values are fitted."""

    aggregation: str = "pooled"  # which weighs all rows alike
    family: Family = field(default_factory=Constant)
    declared: Mapping[str, Parameter] = field(default_factory=dict)  # by symbol
    pole_penalty: float = POLE_PENALTY
    seed: int = 0
    branch_like: Mapping[str, float] = field(default_factory=dict)  # values whose side to take
    always_compiled: bool = False  # where a search has the kernel loaded anyway
    may_compile: bool = True  # an outside engine's env has no compiler
    learns_noise: bool = False  # whether `family` is only where to start
    widening: float = 1.0  # of all variances, where the data hint at another family
    earlier: Earlier | None = None  # the fit whose constants a refit holds

    def of(self, spec: Specification) -> "Method":
        return replace(self, declared=spec.by_symbol)

    def objective(self, tree: Node, views: Sequence[View], model: Model | None) -> Objective:
        """With the weights that follow from the model's curves."""
        roles = [role(name) for name in symbol_order(tree)]
        weights = np.ones(len(views))
        if "constant" in roles and self.aggregation == "pooled":
            units = np.array([self.family.unit(view) for view in views])
            weights = units / units.max()
        elif "constant" in roles:
            weights /= np.sqrt([max(len(view) - roles.count("parameter"), 1) for view in views])
        is_compiled = self.always_compiled or not self.is_least_squares or not is_small(views)
        weighted = self.family.weighted(views, model)
        misfit = self.family.misfit(views, model) if model and self.is_least_squares else None
        return Objective(
            weighted,
            weights,
            self.family.base.IN_LOGS,
            self.bounds,
            is_compiled and self.may_compile and not misfit,
            misfit,
        )

    @property
    def is_least_squares(self) -> bool:
        return self.aggregation in ("pooled", "mean", "sum")

    @property
    def bounds(self) -> dict[str, Bounds]:
        return {symbol: one.bounds for symbol, one in self._fitted() if one.bounds != UNBOUNDED}

    @property
    def fixed(self) -> list[str]:
        return [symbol for symbol, one in self.declared.items() if one.scope is Scope.FIXED]

    @property
    def starts(self) -> dict[str, float]:
        return {symbol: one.start for symbol, one in self._fitted() if one.start is not None}

    def align(self, solver: Solver, values: Floats) -> None:
        labels = {symbol: one.name for symbol, one in self._fitted()}
        align(solver, values, self.starts or self.branch_like, labels)

    def _fitted(self) -> list[tuple[str, Parameter]]:
        return [pair for pair in self.declared.items() if pair[1].scope is not Scope.FIXED]


def fit_formula(
    tree: Node,
    views: Sequence[View],
    method: Method | None = None,
    hints: Model | Sequence[Mapping[str, float]] = (),
) -> Model:
    """`hints` are parameters worth starting from, or an earlier fit to these views."""
    method = method or Method()
    _check(tree, views, method)
    views, family = [in_own_order(view) for view in views], method.family
    objective = method.objective(tree, views, None)
    model = _best_fit(tree, replace(objective, in_logs=False), method, hints)
    if family.base.FOLLOWS_CURVE and all(view.y.min() > 0 for view in views):
        # Over many decades, only logarithms tell a curve that is far too low which way to go.
        model = _best_fit(
            tree, replace(objective, in_logs=True), method, model, not family.base.IN_LOGS
        )
    if family.is_robust:
        model = settled(model, views, method)
        model = _best_fit(tree, method.objective(tree, views, model), method, model)
    return settled(model, views, method) if family.FOLLOWS_CURVE else model


def fit_specified(spec: Specification, views: Sequence[View], method: Method) -> Specification:
    """Its own values, if it has any for these views, are among the starts."""
    known = spec.free_model(views) if spec.values else ()
    return spec.with_values(fit_formula(spec.free_tree, views, method.of(spec), known))


def settle_specified(
    spec: Specification, views: Sequence[View], method: Method, quickly: bool = False
) -> Specification:
    return spec.with_values(settled(spec.free_model(views), views, method.of(spec), quickly))


def settled(model: Model, views: Sequence[View], method: Method, quickly: bool = False) -> Model:
    """From where it is, to where its weights and its curves agree."""
    start, n_rounds = model.table(views), _FEW_REWEIGHTINGS if quickly else _REWEIGHTINGS
    solver, values = Solver(model.tree, method.objective(model.tree, views, model)), start.copy()
    for _ in range(n_rounds if method.family.FOLLOWS_CURVE else 0):
        solver.together(values, steps=_STEPS_A_ROUND, tolerance=1e-13)
        before, model = model, solver.model(values)
        moves = np.concatenate(curves(model, views)) - np.concatenate(curves(before, views))
        if np.all(
            np.abs(moves) <= (_NEARLY_SETTLED if quickly else _SETTLED) * error_scales(solver.views)
        ):
            break
        solver = Solver(model.tree, method.objective(model.tree, views, model))
    return solver.model(_finished(solver, start, method, values))


def _check(tree: Node, views: Sequence[View], method: Method) -> None:
    if method.aggregation not in ("pooled", *AGGREGATIONS):
        raise unknown_name("aggregation", method.aggregation, AGGREGATIONS)
    if isinstance(tree, System) and not method.is_least_squares:
        raise UserError("Rate laws and several y columns take no --aggregation. Leave it out.")
    n_params = [role(name) for name in symbol_order(tree)].count("parameter")
    for view in views:
        if len(view) < n_params:
            raise UserError(
                f"View {view.name!r} has {counted(len(view), 'row')}, "
                f"too few for {counted(n_params, 'parameter')}. Check its label, or let it borrow "
                "from the other views with --population."
            )


def _best_fit(
    tree: Node,
    objective: Objective,
    method: Method,
    known: Model | Sequence[Mapping[str, float]],
    is_optional: bool = False,
) -> Model:
    """`known` is an earlier fit to these views, or hints."""
    views, starts = objective.views, method.starts
    share = min(max(_ROWS_IN_ALL // len(views), _FEWEST_ROWS), _ROWS_A_VIEW)
    sample = replace(objective, views=[some_rows([view], share)[0] for view in views])
    random = np.random.default_rng(method.seed)
    free = exploration_of(tree, sample, {}, method.pole_penalty, random)
    if isinstance(known, Model):
        values = free.run(free.solver.table(known), is_own=True)
    else:
        columns = free.solver.columns
        table = [[*(hint.get(name, 1) for name in columns), 0] for hint in known]
        values = free.run(np.reshape(table, (len(table), len(columns) + 1)).astype(float))
    if starts:
        values = _from_starts(free, values, starts)
    losses = free.solver.each(values, steps=0)
    if not np.isfinite(losses).all():
        if is_optional and isinstance(known, Model):
            return known
        if has_rates(tree):
            raise UserError(
                f"The system can't be integrated over view {views[int(np.argmax(losses))].name!r} "
                "for any values tried: its solution blows up, or a rate is undefined. Check the "
                "signs and first values, and look for a division by zero or the log of 0 or less."
            )
        in_logs = ", and for a law that is not above 0" if objective.in_logs else ""
        raise UserError(
            f"The formula is undefined on view {views[int(np.argmax(losses))].name!r} for all "
            "values tried. Look for a division by zero, or the log or root of a negative number"
            f"{in_logs}."
        )
    values = _finished(free.solver, values, replace(method, aggregation="pooled"))
    method.align(free.solver, values)
    is_whole = all(len(view) <= share for view in views)
    solver = free.solver if is_whole else Solver(tree, objective)
    return solver.model(_finished(solver, values, method))


def _from_starts(free: Exploration, found: Floats, starts: Mapping[str, float]) -> Floats:
    """The fit nearest to the user's starts, unless that has run astray."""
    solver = free.solver
    held = exploration_of(free.tree, free.objective, starts, free.pole_penalty, free.random)
    near = held.run(found[:0])
    unbeaten = np.full(len(near), np.inf)
    ours, theirs = (
        free.score(one, free.everyone, solver.finish(one), unbeaten, with_aliases=False)
        for one in (found.copy(), near)
    )
    is_worse = theirs > ours * (1 + 1e-6)
    if not np.isfinite(near).all() or not np.isfinite(theirs).all():
        is_astray = is_worse
    else:
        linear = linearise(solver.model(near), solver.views)
        is_flat = [is_singular(one) for one in np.split(linear.jacobian, linear.starts[1:])]
        has_pole = ~solver.without_poles(near, is_worse)
        is_astray = is_worse & (np.array(is_flat) | has_pole)
    if solver.n_symbols > solver.n_params:
        is_astray[:] = is_astray.any() and theirs.sum() > ours.sum()
    if is_astray.any():
        logger.warning(
            "--start led to no proper fit in %s, so manyview found its own.",
            counted(int(is_astray.sum()), "view"),
        )
    elif (ratio := theirs.sum() / ours.sum()) > _CLEARLY_BETTER:
        logger.warning(
            "This is the fit nearest to --start. Without it, the misfit is %.3g times lower.",
            ratio,
        )
    return np.where(is_astray[:, None], found, near)


def _finished(
    solver: Solver, values: Floats, method: Method, ahead: Floats | None = None
) -> Floats:
    """The last steps mustn't lead into a pole that the starts avoided."""
    finished = values.copy() if ahead is None else ahead
    before = solver.each(values, steps=0)
    aggregation = None if method.is_least_squares else method.aggregation
    after = solver.finish(finished, aggregation)
    was_sound = solver.without_poles(values, before < math.inf)
    spoilt = was_sound & ~solver.without_poles(finished, was_sound)
    spoilt &= after > before / method.pole_penalty
    if solver.n_symbols > solver.n_params:
        spoilt[:] = spoilt.any()
    return np.where(spoilt[:, None], values, finished)
