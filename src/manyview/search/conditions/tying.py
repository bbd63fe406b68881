"""Explains a law's parameters by the views' conditions, so that it predicts unmeasured views.

Parameters are tied to the conditions one at a time, each time refitting the whole law. That settles
the others, which until then could make up for each other.
"""

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice, product

import numpy as np

from manyview.core.sampling import some_rows
from manyview.core.views import Dataset, Floats, View, evenly
from manyview.estimation.fitting import Method, settle_specified
from manyview.expression.tree import Node, Symbol, input_names, substitute, symbol_order
from manyview.inference.estimate import Estimate
from manyview.inference.population_estimate import estimate_of
from manyview.model.model import Model
from manyview.model.names import Names
from manyview.model.problem import POOLED
from manyview.search.conditions.conditioning import Conditioning, Contender, Dependence, Miss
from manyview.search.conditions.effects import between_runs, effects_on
from manyview.search.conditions.relations import (
    Relation,
    best_relation,
    shapes_through_two,
    through,
    usual_shapes,
)
from manyview.search.discover.proposal import Proposal
from manyview.specifying.options import FitOptions
from manyview.specifying.specification import Specification
from manyview.stats.selection import Selection

_MOST_LEFT_OUT = 12
_ROWS_FOR_LEAVING_OUT = 5000
_AFFORDABLE = 0.05  # of the variance of y, which a tie may cost
_MOST_WAYS, _SPARE_LAWS = 16, 5
_WILD = 0.02  # of y
_LISTED = 0.05  # the weight from which another relation is listed

# With what has taken each tied parameter's place, and how that was found.
_Tied = tuple[Specification, dict[str, tuple[Node, Relation]]]
_Shapes = Mapping[str, Sequence[Specification]]  # to try for each parameter

logger = logging.getLogger(__name__)


def tie_to_conditions(
    proposal: Proposal, curve: Estimate, dataset: Dataset, options: FitOptions
) -> tuple[Proposal, Estimate, Conditioning]:
    """`curve` is the chosen law's, without the conditions.

    If that runs wild between two views, the next best that doesn't takes its place.
    """
    method = replace(
        curve.method, aggregation=options.aggregation or POOLED, declared={}, unsure=()
    )
    selection = proposal.selection
    estimate, conditioning, runs_wild = _explain(curve, dataset, method)
    if not runs_wild:
        return proposal, estimate, conditioning
    others = [one for one in selection.front if one is not selection.chosen and one.model.n_params]
    for one in sorted(others, key=lambda one: one.criteria.get(options.select, one.loss))[
        :_SPARE_LAWS
    ]:
        other = Estimate(
            one.model, curve.views, replace(curve.method, declared={}, unsure=()), curve.level
        )
        if not (explained := _explain(other, dataset, method))[2]:
            logger.warning("The best law runs wild between the two views, so another was taken.")
            return Proposal(Selection.of_one(one.model)), explained[0], explained[1]
    logger.warning("Half way between the two views, the law strays from their curves.")
    return proposal, estimate, conditioning


def _explain(
    estimate: Estimate, dataset: Dataset, method: Method
) -> tuple[Estimate, Conditioning, bool]:
    """The last is whether the law runs wild between its only two conditions."""
    curve, views, inputs = estimate.model, dataset.views, input_names(len(dataset.inputs))
    spec = Specification.of_model(replace(curve, parameters=estimate.free.parameters))
    spec = spec.with_inputs(input_names(len(curve.names.inputs)), inputs)
    units = [f"{name} {dataset.units.get(name, '')}" for name in dataset.conditions]
    shapes = usual_shapes([bool(re.search(r"°C|℃|degC|[Cc]elsius", one)) for one in units])
    tier = _Tier(method, inputs[-len(dataset.conditions) :], shapes)
    tied, relations = tier.tie(spec, views, may_search=True)
    law = tied.model(views, replace(Names.of(dataset), law=curve.names.law))
    errors = dict(zip(estimate.names, estimate.covariance.errors.T.tolist(), strict=True))
    parts = {name: _part_of(law, tied, tree) for name, (tree, _) in relations.items()}
    dependences = [
        Dependence(name, spec.values[name].tolist(), errors[spec.symbols[name]], parts.get(name))
        for name in spec.parameters
    ]
    dependences = [
        replace(one, shortlist=_contenders(relations[one.name][1], dataset.conditions))
        if one.relation
        else replace(
            one,
            effects=effects_on(
                np.array(one.values),
                np.array(one.errors),
                tier.conditions_of(views),
                dataset.conditions,
                estimate.level,
            ),
        )
        for one in dependences
    ]
    between = dict(
        filter(None, (between_runs(own, tier.conditions_of(views)) for own in dependences))
    )
    sample = some_rows(views, _ROWS_FOR_LEAVING_OUT)
    levels = _levels(tier.conditions_of(views))
    pinned = {*np.flatnonzero(estimate.problem.is_pinned.any(axis=1)).tolist()}
    left_out: dict[str, Miss] = {}
    for level in evenly(len(levels), _MOST_LEFT_OUT) if len(levels) > 2 else []:
        if pinned.isdisjoint(levels[level]):  # or else the others would lack their reference
            left_out |= tier.errors_without(spec, sample, levels[level])
    runs_wild = len(levels) == 2 and len(tier.inputs) == 1 and _excursion(tied, views) > _WILD
    return (
        estimate_of(law, views, replace(method.of(tied), between=between), estimate.level),
        Conditioning(curve, dependences, left_out),
        runs_wild,
    )


def _contenders(relation: Relation, conditions: Sequence[str]) -> list[Contender]:
    points = [View("", np.ones((1, len(conditions))), np.ones(1))]
    return [
        Contender(spec.model(points, Names(tuple(conditions))).formula, weight)
        for place, (spec, weight) in enumerate(relation.shortlist)
        if not place or weight >= _LISTED
    ]


def _part_of(law: Model, spec: Specification, tree: Node) -> Model:
    tree = substitute(tree, {f".{name}": Symbol(symbol) for name, symbol in spec.symbols.items()})
    return Model(
        tree, {symbol: law.constants[symbol] for symbol in symbol_order(tree)}, {"": {}}, law.names
    )


def _as_if_measured(errors: Floats, values: Floats) -> Floats:
    """A value that is fixed in its view counts as the best known of the others."""
    is_fixed = errors == 0
    if is_fixed.all() or not is_fixed.any():
        return errors
    shares = errors[~is_fixed] / np.abs(values[~is_fixed])
    return np.where(
        is_fixed, np.where(values, np.abs(values) * shares.min(), errors[~is_fixed].min()), errors
    )


def _levels(conditions: Floats) -> list[list[int]]:
    """The views at each distinct set of conditions."""
    places = np.unique(conditions, axis=0, return_inverse=True)[1].ravel()
    return [np.flatnonzero(places == place).tolist() for place in range(places.max() + 1)]


class _Tier:
    def __init__(self, method: Method, inputs: Sequence[str], shapes: list[Specification]) -> None:
        self.method, self.inputs, self.shapes = method, inputs, shapes

    def conditions_of(self, views: Sequence[View]) -> Floats:
        return np.array([view.X[0, -len(self.inputs) :] for view in views])

    def tie(self, spec: Specification, views: Sequence[View], may_search: bool) -> _Tied:
        if len(_levels(self.conditions_of(views))) > 2 or len(self.inputs) > 1:
            return self._tie_all(
                spec, views, dict.fromkeys(spec.parameters, self.shapes), may_search
            )
        # Any relation passes through two views, but values that offset each other may not between.
        ways = islice(product(shapes_through_two(), repeat=len(spec.parameters)), _MOST_WAYS)
        tries = [
            self._tie_all(spec, views, dict(zip(spec.parameters, way, strict=True)), False)
            for way in ways
        ]
        return min(
            tries, key=lambda one: (len(one[0].parameters), round(_excursion(one[0], views), 3))
        )

    def _tie_all(
        self, spec: Specification, views: Sequence[View], shapes: _Shapes, may_search: bool
    ) -> _Tied:
        spec, relations = settle_specified(spec, views, self.method), {}
        while spec.parameters:
            before = self._estimate(spec, views)
            for name, relation in self._explained(spec, before, shapes, may_search):
                part = self._as_part(relation.spec, name, spec, len(views))
                for pin in (prior for prior in spec[name].priors if not prior.deviation):
                    row = next(view.X[0] for view in views if view.name == pin.view)
                    part = through(part, row, pin.mean).numbered(f"{name}_", spec.names)
                tied = settle_specified(spec.with_part(name, part), views, self.method)
                if self._is_affordable(tied, before):
                    spec, relations[name] = tied, (part.tree, relation)
                    if all(relation.spec.tree != one.tree for one in self.shapes):
                        self.shapes.append(replace(relation.spec, values={}))
                    break
            else:
                break
        return spec, relations

    def errors_without(
        self, spec: Specification, views: Sequence[View], picks: Sequence[int]
    ) -> dict[str, Miss]:
        """The relations are chosen afresh. Only what stays free is fitted to a view itself."""
        others, misses = [one for one in range(len(views)) if one not in picks], {}
        tied, _ = self.tie(spec.of_views(others), [views[one] for one in others], False)
        for pick in picks:
            own, view = (
                replace(tied.fixing_constants(), values=spec.of_views([pick]).values),
                views[pick],
            )
            curve = settle_specified(own, [view], self.method).model([view]).predict(view.X)
            error, size = (float(np.sqrt(np.mean(one**2))) for one in (view.y - curve, view.y))
            misses[view.name] = Miss(error, error / (size or 1), tied.parameters)
        return misses

    def _estimate(self, spec: Specification, views: Sequence[View]) -> Estimate:
        return Estimate(spec.model(views), views, self.method.of(spec), 0.95)

    def _explained(
        self, spec: Specification, estimate: Estimate, shapes: _Shapes, may_search: bool
    ) -> list[tuple[str, Relation]]:
        """The surest and simplest first."""
        covariance, conditions = estimate.covariance, self.conditions_of(estimate.views)
        errors = covariance.errors_given_coefficients
        found = {
            name: best_relation(
                conditions,
                spec.values[name],
                _as_if_measured(errors[:, column], spec.values[name]),
                shapes[name],
                may_search,
                spec[name].bounds,
            )
            for column, name in enumerate(spec.parameters)
        }
        return sorted(
            ((name, one) for name, one in found.items() if one.explains),
            key=lambda one: (not one[1].is_within_errors, len(one[1].spec.names), -one[1].r2),
        )

    def _as_part(
        self, relation: Specification, name: str, law: Specification, n_views: int
    ) -> Specification:
        if isinstance(relation.tree, Symbol) and relation.names:
            part = relation.renamed({relation.names[0]: name})
        else:
            part = relation.numbered(f"{name}_", law.names)
        values = {one: np.repeat(value, n_views) for one, value in part.values.items()}
        part = replace(part, values=values).sharing(part.names)
        return part.with_inputs(input_names(len(self.inputs)), self.inputs)

    def _is_affordable(self, tied: Specification, before: Estimate) -> bool:
        """Errors are a linear guess, which a vague parameter can belie."""
        rise = spread = 0.0
        model = tied.model(before.views)
        for view, residuals in zip(before.views, before.residuals, strict=True):
            after = before.family.residuals(view, model.curve(view.X, view.name))
            flat = before.family.residuals(view, np.full(len(view), view.y.mean()))
            rise += float(after @ after - residuals @ residuals)
            spread += float(flat @ flat)
        return bool(rise <= _AFFORDABLE * spread)


def _excursion(spec: Specification, views: Sequence[View]) -> float:
    """How far the curve half way between two views' conditions strays from between theirs."""
    model, (one, *_, other) = spec.model(views), sorted(views, key=lambda view: view.X[0, -1])
    X = np.concatenate([one.X, other.X])
    first, middle, last = (
        model.curve(np.column_stack([X[:, :-1], np.full(len(X), condition)]), one.name)
        for condition in np.linspace(one.X[0, -1], other.X[0, -1], 3)
    )
    quarter = (last - first) / 4  # it should keep clear of both
    ends = np.sort([first + quarter, last - quarter], axis=0)
    outside = (middle - np.clip(middle, *ends)) / max(one.scale, other.scale)
    return float(np.nan_to_num(np.sqrt(np.mean(outside**2)), nan=np.inf))
