"""Numbers that follow from a law's values, such as a half-life, and their ratios between views.

An end of an interval is sought on the surface that passes through the ends of all the values'
profile intervals, tilted by their correlations. So it is the profile's own for a function of one
value, and the delta method's for a linear law. A feature of the whole curve goes by the draws.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from manyview.core.views import Floats, joined
from manyview.errors import UserError
from manyview.expression.evaluate import evaluate
from manyview.expression.tree import Call, Node, applied_in, input_names, row_of, symbols
from manyview.inference.bands import draws_of
from manyview.inference.estimate import Estimate
from manyview.inference.features import Curves
from manyview.inference.quantiles import quantile
from manyview.specifying.formula import FEATURES, read_derived

Table = dict[str, Floats]  # by name; by view, the value and the two ends

_ROUNDS, _STEP = 6, 1e-4
_OPEN, _AS_GOOD_AS_OPEN = 1e8, 1e3  # times a value's other reach


def derive(
    estimate: Estimate,
    given: Mapping[str, str],
    reference: str | None,
    tables: Sequence[Floats] = (),
    relations: Mapping[str, Node] = {},
) -> tuple[Table, Table]:
    """The derived values, and the ratios of those and the parameters to a reference view's.

    `tables` are values, intervals and roots to take in place of the views'. `relations` have
    taken the place of values, and are in the model's symbols. Each view has them at its conditions.
    """
    labels, views = estimate.model.labels(), [view.name for view in estimate.views]
    relations = {name: tree for name, tree in relations.items() if name not in labels.values()}
    trees = read_derived(
        given, [*(labels[symbol] for symbol in estimate.model.symbols), *relations]
    )
    inputs = np.array([view.X[0] for view in estimate.views])
    fixed = {"pi": np.pi, "inf": np.inf} | {
        labels[symbol]: value for symbol, value in estimate.fixed.items()
    }

    grids = _grids(estimate, trees, len(tables[0]) if tables else None)
    inputs = inputs[: len(grids)] if tables and grids is not None else inputs

    def of(name: str, values: Floats, at: Floats = inputs, grid: Floats | None = grids) -> Floats:
        known: dict[str, Any] = fixed | dict(
            zip(map(labels.__getitem__, estimate.names), values.T, strict=True)
        )
        by_symbol = estimate.fixed | dict(zip(estimate.names, values.T, strict=True))
        by_symbol |= dict(zip(input_names(inputs.shape[1]), at.T, strict=True))
        known |= {value: evaluate(tree, by_symbol) for value, tree in relations.items()}
        curves = None if grid is None else Curves(estimate.problem.law, values, at, grid)
        for one in _needed_for(name, trees):
            known[one] = _evaluated(trees[one], known, curves)
        return np.asarray(known[name] + np.zeros(len(values)))

    if not trees and reference is None:
        return {}, {}
    values, ends, roots = tables or (estimate.values, estimate.intervals, estimate.covariance.roots)
    derived = {
        name: _over_draws(partial(of, name), estimate)
        if _is_of_the_curve(name, trees) and not tables
        else _with_interval(partial(of, name), values, ends, roots)
        for name in trees
    }
    if reference is None:
        return derived, {}
    # Each view's parameters and the constants, and then the reference's parameters.
    base, n_params, n_values = views.index(reference), estimate.free.n_params, len(estimate.names)
    values, ends = (
        np.concatenate(
            [one, np.repeat(one[base : base + 1, :n_params], len(views), axis=0)], axis=1
        )
        for one in (values, ends)
    )
    n_own, n_rows = estimate.covariance.n_own, roots.shape[1]
    roots = np.pad(roots, [(0, 0), (0, n_own), (0, n_params)])
    roots[:, n_rows:, n_values:] = roots[base, :n_own, :n_params]
    roots[:, n_own:n_rows, n_values:] = roots[base, n_own:n_rows, :n_params]
    theirs, ratios = [*range(n_values, n_values + n_params), *range(n_params, n_values)], {}

    def ratio(name: str, at: Floats) -> Floats:
        as_base = [base] * len(views)
        grid = None if grids is None else grids[as_base]
        return of(name, at[:, :n_values]) / of(name, at[:, theirs], inputs[as_base], grid)

    for name in [*(labels[symbol] for symbol in estimate.names[:n_params]), *relations, *trees]:
        ratios[name] = _with_interval(
            partial(ratio, name),
            values,
            ends,
            roots,
        )
        ratios[name][base] = 1
    return derived, ratios


def _needed_for(name: str, trees: Mapping[str, Node]) -> list[str]:
    """The derived values that it rests on, and then itself."""
    if name not in trees:
        return []
    earlier = [own for used in symbols(trees[name]) for own in _needed_for(used, trees)]
    return [*dict.fromkeys([*earlier, name])]


def _is_of_the_curve(name: str, trees: Mapping[str, Node]) -> bool:
    return any(FEATURES.keys() & applied_in(trees[own]) for own in _needed_for(name, trees))


@np.errstate(all="ignore")
def _over_draws(function: Callable[[Floats], Floats], estimate: Estimate) -> Floats:
    """Its range over the curves that span the confidence band, so that it agrees with that band.

    The draws reach a little too far, and are taken back as they are for the band.
    """
    model, best, errors = estimate.model, estimate.values, estimate.covariance.errors
    assert model.inference
    places, value = [*map(model.symbols.index, estimate.names)], function(best)
    steps = _STEP * np.nan_to_num(errors, posinf=0) * np.eye(best.shape[1])[:, None]
    changes = np.array([function(best + step) - function(best - step) for step in steps])
    gradients = np.nan_to_num(changes.T / (2 * _STEP * errors))

    drawn, shares = [own[None] for own in best], np.full(len(best), np.nan)
    for row, view in enumerate(estimate.views):
        if scatter := model.inference.views.get(view.name):
            reach, root = float(quantile(estimate.level, scatter.freedom)), np.array(scatter.root)
            draws = draws_of(model, view.name, view.X, model.table([view])[0, :-1], root, reach)
            drawn[row] = np.vstack([best[row], draws.values[:, places]])
            linear = np.max(draws.steps[:, places] @ gradients[row], initial=0)
            side = reach * np.linalg.norm(root[:, places] @ gradients[row])
            shares[row] = min(np.nan_to_num(side / linear, nan=1), 1)
    count = max(map(len, drawn))
    tables = np.stack([np.resize(own, (count, best.shape[1])) for own in drawn], axis=1)
    found = np.array([*map(function, tables)])
    ends = value + shares * (np.array([found.min(axis=0), found.max(axis=0)]) - value)
    return np.column_stack([value, *ends])


def _grids(estimate: Estimate, trees: Mapping[str, Node], n_typical: int | None) -> Floats | None:
    """None if nothing is asked of the curves. Typical curves span the range of all views."""
    if not (asked := {*FEATURES} & {name for tree in trees.values() for name in applied_in(tree)}):
        return None
    if estimate.model.names.outputs:
        raise UserError(f"--derive with {min(asked)}() needs a law with one y column.")
    if n_typical is None:
        return Curves.grid_of(estimate.views)
    return Curves.grid_of([joined(estimate.views)]).repeat(n_typical, axis=0)


@np.errstate(all="ignore")
def _evaluated(tree: Node, known: Mapping[str, Any], curves: Curves | None) -> Any:
    if curves is None or not isinstance(tree, Call):
        return evaluate(tree, known)
    parts = [_evaluated(part, known, curves) + np.zeros(len(curves.grid)) for part in tree.operands]
    function = getattr(curves, tree.operator) if tree.operator in FEATURES else row_of(tree).ufunc
    return function(*parts)


@np.errstate(all="ignore")
def _with_interval(
    function: Callable[[Floats], Floats], values: Floats, ends: Floats, roots: Floats
) -> Floats:
    down, up = values - ends[..., 0], ends[..., 1] - values
    finite = np.fmax(
        np.abs(values), np.fmin(np.nan_to_num(down, posinf=0), np.nan_to_num(up, posinf=0))
    )
    is_open, is_unknown = np.isinf([down, up]), np.isnan(down)
    down, up = (
        np.clip(np.nan_to_num(one), 1e-12 * finite + 1e-300, _OPEN * finite + 1e-300)
        for one in (down, up)
    )
    skew = np.log(up / down) + 1e-9
    lengths = np.hypot.reduce(roots, axis=1, keepdims=True)
    directions = np.nan_to_num(roots / lengths)
    correlations = np.where(np.eye(values.shape[1], dtype=bool), 1, directions.mT @ directions)

    def at(z: Floats) -> Floats:
        """-1 and 1 are the ends of each value's interval."""
        return function(values + up * np.expm1(skew * z) / np.expm1(skew))

    def slopes(z: Floats) -> Floats:
        return np.nan_to_num(
            np.column_stack([at(z + step) - at(z - step) for step in _STEP * np.eye(z.shape[1])]),
            posinf=0,
            neginf=0,
        )

    value, found = function(values), []
    is_used = slopes(np.zeros(values.shape)) != 0
    for sign in (-1, 1):
        z, end, went_open = np.zeros(values.shape), value.copy(), np.zeros(len(value), bool)
        for turn in range(_ROUNDS):
            slope = slopes(z * (1 - 2 * _STEP))
            slope /= np.abs(slope).max(axis=1, keepdims=True)
            pull = np.einsum("vij,vj->vi", correlations, slope)
            aim = np.nan_to_num(
                sign * pull / np.sqrt(np.sum(slope * pull, axis=1, keepdims=True))
            ).clip(-1, 1)
            z = (z + aim) / 2 if 0 < turn < _ROUNDS - 1 else aim
            end = sign * np.fmax(sign * end, sign * at(z))
            went_open |= np.any(
                is_used & np.where(z > 0, is_open[1], is_open[0]) & (np.abs(z) > 0.5), axis=1
            )
        end = np.where(went_open & (np.abs(end) < np.abs(value) / _AS_GOOD_AS_OPEN), 0, end)
        found.append(
            np.where(
                went_open & (np.abs(end) > _AS_GOOD_AS_OPEN * np.abs(value)), sign * np.inf, end
            )
        )
    low, high = _across_poles(at, value, found[0], found[1], values.shape[1])
    is_void = np.any(is_used & is_unknown, axis=1) | ~np.isfinite(value)
    return np.column_stack([value, np.where(is_void, np.nan, low), np.where(is_void, np.nan, high)])


def _across_poles(
    at: Callable[[Floats], Floats], value: Floats, low: Floats, high: Floats, n_values: int
) -> tuple[Floats, Floats]:
    """The half-life of a rate whose interval holds 0 has no end on that side."""
    for axis in np.eye(n_values):
        for side in (-1, 1):
            path = np.array(
                [
                    at(np.tile(side * share * axis, (len(value), 1)))
                    for share in np.linspace(0, 1, 17)
                ]
            )
            steps = np.sign(np.diff(path, axis=0))
            leaps = (path[1:] * path[:-1] < 0) & (steps == -steps[0]) & (steps[0] == np.sign(value))
            flips = leaps.any(axis=0) | np.isinf(path).any(axis=0)
            low, high = (
                np.where(flips & (value < 0), -np.inf, low),
                np.where(flips & (value > 0), np.inf, high),
            )
    return low, high
