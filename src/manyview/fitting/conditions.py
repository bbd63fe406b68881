"""Explains a law's parameters by the views' conditions, so that it predicts unmeasured views.

Parameters are tied to the conditions one at a time, each time refitting the whole law. That settles
the others, which until then could make up for each other.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice, product

import numpy as np

from manyview.core.errors import UserError
from manyview.core.views import Dataset, Floats, View, evenly
from manyview.fitting.estimate import Estimate
from manyview.fitting.formula_fit import Method, settle_sketch
from manyview.fitting.relations import Relation, best_relation, shapes_through_two, usual_shapes
from manyview.fitting.sketch import Sketch
from manyview.model.evaluate import evaluate
from manyview.model.model import Model
from manyview.model.tree import Node, Symbol, input_names
from manyview.native.sampling import some_rows

_MOST_LEFT_OUT = 12
_ROWS_FOR_LEAVING_OUT = 5000
_AFFORDABLE = 0.05  # of the variance of y, which a tie may cost
_MOST_WAYS = 16
_WILD = 0.02  # of y

_Tied = tuple[Sketch, dict[str, Node]]  # with what has taken each tied parameter's place
_Shapes = Mapping[str, Sequence[Sketch]]  # to try for each parameter


@dataclass(frozen=True)
class Dependence:
    name: str
    values: Floats  # in each view, as fitted before any was tied
    errors: Floats
    tree: Node | None  # in the final law's inputs and values; None if it stays free


@dataclass(frozen=True)
class Miss:
    """On a view that was left out, with any others at its conditions."""

    error: float  # the root mean square
    share: float  # of that of its y
    fitted: Sequence[str]  # the parameters that stayed free, so that it is no prediction


@dataclass(frozen=True)
class Conditioning:
    curve: Model  # the law before
    sketch: Sketch  # and after
    conditions: Floats  # of each view
    dependences: Sequence[Dependence]
    left_out: Mapping[str, Miss]
    runs_wild: bool  # between its only two conditions

    @property
    def has_two_levels(self) -> bool:
        return len(_levels(self.conditions)) == 2

    def relation_at(self, dependence: Dependence, conditions: Floats) -> Floats:
        assert dependence.tree
        names = input_names(len(self.curve.names.inputs) + conditions.shape[1])
        values = {f".{name}": one[0] for name, one in self.sketch.values.items()}
        values |= dict(zip(names[-conditions.shape[1] :], conditions.T, strict=True))
        return evaluate(dependence.tree, values) + np.zeros(len(conditions))


def check_conditions(dataset: Dataset) -> None:
    first = len(dataset.inputs) - len(dataset.conditions)
    if not first:
        raise UserError("The curve needs an input that is no condition.")
    for column, name in enumerate(dataset.conditions, start=first):
        for view in dataset.views:
            if np.ptp(values := view.X[:, column]):
                raise UserError(
                    f"A condition must be constant within each view, but {name} runs from "
                    f"{values.min():.15g} to {values.max():.15g} in {view.name!r}. Give it as an "
                    "input (--x), or name the views (--view)."
                )
        if len({view.X[0, column] for view in dataset.views}) < 2:
            raise UserError(
                f"{name} is the same in all views, so it can't explain how they differ."
            )


def explain(estimate: Estimate, dataset: Dataset, method: Method) -> Conditioning:
    """`estimate` is of the curve, without the conditions."""
    curve, views, inputs = estimate.model, dataset.views, input_names(len(dataset.inputs))
    sketch = Sketch.of_model(replace(curve, parameters=estimate.free.parameters))
    sketch = sketch.with_inputs(input_names(len(curve.names.inputs)), inputs)
    units = [f"{name} {dataset.units.get(name, '')}" for name in dataset.conditions]
    shapes = usual_shapes([bool(re.search(r"°C|℃|degC|[Cc]elsius", one)) for one in units])
    tier = _Tier(method, inputs[-len(dataset.conditions) :], shapes)
    tied, relations = tier.tie(sketch, views, may_search=True)
    errors = dict(zip(estimate.names, estimate.covariance.errors.T, strict=True))
    dependences = [
        Dependence(name, sketch.values[name], errors[sketch.symbols[name]], relations.get(name))
        for name in sketch.parameters
    ]
    sample = some_rows(views, _ROWS_FOR_LEAVING_OUT)
    levels = _levels(tier.conditions_of(views))
    left_out: dict[str, Miss] = {}
    for level in evenly(len(levels), _MOST_LEFT_OUT) if len(levels) > 2 else []:
        left_out |= tier.errors_without(sketch, sample, levels[level])
    has_two = len(levels) == 2 and len(tier.inputs) == 1
    runs_wild = has_two and _excursion(tied, views) > _WILD
    return Conditioning(curve, tied, tier.conditions_of(views), dependences, left_out, runs_wild)


def _levels(conditions: Floats) -> list[list[int]]:
    """The views at each distinct set of conditions."""
    places = np.unique(conditions, axis=0, return_inverse=True)[1].ravel()
    return [np.flatnonzero(places == place).tolist() for place in range(places.max() + 1)]


class _Tier:
    def __init__(self, method: Method, inputs: Sequence[str], shapes: list[Sketch]) -> None:
        self.method, self.inputs, self.shapes = method, inputs, shapes

    def conditions_of(self, views: Sequence[View]) -> Floats:
        return np.array([view.X[0, -len(self.inputs) :] for view in views])

    def tie(self, sketch: Sketch, views: Sequence[View], may_search: bool) -> _Tied:
        if len(_levels(self.conditions_of(views))) > 2 or len(self.inputs) > 1:
            return self._tie_all(
                sketch, views, dict.fromkeys(sketch.parameters, self.shapes), may_search
            )
        # Any relation passes through two views, but values that offset each other may not between.
        ways = islice(product(shapes_through_two(), repeat=len(sketch.parameters)), _MOST_WAYS)
        tries = [
            self._tie_all(sketch, views, dict(zip(sketch.parameters, way, strict=True)), False)
            for way in ways
        ]
        return min(
            tries, key=lambda one: (len(one[0].parameters), round(_excursion(one[0], views), 3))
        )

    def _tie_all(
        self, sketch: Sketch, views: Sequence[View], shapes: _Shapes, may_search: bool
    ) -> _Tied:
        sketch, relations = settle_sketch(sketch, views, self.method), {}
        while sketch.parameters:
            before = self._estimate(sketch, views)
            for name, relation in self._explained(sketch, before, shapes, may_search):
                part = self._as_part(relation.sketch, name, sketch, len(views))
                tied = settle_sketch(sketch.with_part(name, part), views, self.method)
                if self._is_affordable(tied, before):
                    sketch, relations[name] = tied, part.tree
                    if all(relation.sketch.tree != one.tree for one in self.shapes):
                        self.shapes.append(replace(relation.sketch, values={}))
                    break
            else:
                break
        return sketch, relations

    def errors_without(
        self, sketch: Sketch, views: Sequence[View], picks: Sequence[int]
    ) -> dict[str, Miss]:
        """The relations are chosen afresh. Only what stays free is fitted to a view itself."""
        others, misses = [one for one in range(len(views)) if one not in picks], {}
        tied, _ = self.tie(sketch.of_views(others), [views[one] for one in others], False)
        fixed = {**tied.fixed, **{name: float(tied.values[name][0]) for name in tied.constants}}
        for pick in picks:
            own, view = (
                replace(tied, values=sketch.of_views([pick]).values, fixed=fixed),
                views[pick],
            )
            curve = settle_sketch(own, [view], self.method).model([view]).predict(view.X)
            error, size = (float(np.sqrt(np.mean(one**2))) for one in (view.y - curve, view.y))
            misses[view.name] = Miss(error, error / (size or 1), tied.parameters)
        return misses

    def _estimate(self, sketch: Sketch, views: Sequence[View]) -> Estimate:
        return Estimate(
            sketch.model(views), views, replace(self.method, wishes=sketch.wishes), 0.95
        )

    def _explained(
        self, sketch: Sketch, estimate: Estimate, shapes: _Shapes, may_search: bool
    ) -> list[tuple[str, Relation]]:
        """The surest and simplest first."""
        covariance, conditions = estimate.covariance, self.conditions_of(estimate.views)
        # What the constants leave open moves all views alike, so it doesn't count here.
        errors = covariance.slack_alone * np.sqrt(covariance.variances)[:, None]
        errors = np.where(covariance.loose, np.inf, errors)
        found = {
            name: best_relation(
                conditions,
                sketch.values[name],
                errors[:, column],
                shapes[name],
                may_search,
                sketch.bounds.get(name),
            )
            for column, name in enumerate(sketch.parameters)
        }
        return sorted(
            ((name, one) for name, one in found.items() if one.explains),
            key=lambda one: (not one[1].is_within_errors, len(one[1].sketch.names), -one[1].r2),
        )

    def _as_part(self, relation: Sketch, name: str, law: Sketch, n_views: int) -> Sketch:
        if isinstance(relation.tree, Symbol) and relation.names:
            part = relation.renamed({relation.names[0]: name})
        else:
            part = relation.numbered(f"{name}_", law.names)
        values = {one: np.repeat(value, n_views) for one, value in part.values.items()}
        part = replace(part, values=values).sharing(part.names)
        return part.with_inputs(input_names(len(self.inputs)), self.inputs)

    def _is_affordable(self, tied: Sketch, before: Estimate) -> bool:
        """Errors are a linear guess, which a vague parameter can belie."""
        rise = spread = 0.0
        model = tied.model(before.views)
        for view, residuals in zip(before.views, before.residuals, strict=True):
            after = before.noise.residuals(view, model.predict(view.X, view.name))
            flat = before.noise.residuals(view, np.full(len(view), view.y.mean()))
            rise += float(after @ after - residuals @ residuals)
            spread += float(flat @ flat)
        return bool(rise <= _AFFORDABLE * spread)


def _excursion(sketch: Sketch, views: Sequence[View]) -> float:
    """How far the curve half way between two views' conditions strays from between theirs."""
    model, (one, *_, other) = sketch.model(views), sorted(views, key=lambda view: view.X[0, -1])
    X = np.concatenate([one.X, other.X])
    first, middle, last = (
        model.predict(np.column_stack([X[:, :-1], np.full(len(X), condition)]), one.name)
        for condition in np.linspace(one.X[0, -1], other.X[0, -1], 3)
    )
    quarter = (last - first) / 4  # it should keep clear of both
    ends = np.sort([first + quarter, last - quarter], axis=0)
    outside = (middle - np.clip(middle, *ends)) / max(one.scale, other.scale)
    return float(np.nan_to_num(np.sqrt(np.mean(outside**2)), nan=np.inf))
