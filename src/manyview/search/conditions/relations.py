"""How one parameter's values depend on the views' conditions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import permutations

import numpy as np
from scipy.special import chdtrc, fdtrc

from manyview.core.views import Dataset, Floats, View
from manyview.expression.tree import input_names, walk
from manyview.model.parameter import UNBOUNDED, Bounds
from manyview.search.discover.screening import Screen
from manyview.search.discover.searching import search_natively
from manyview.specifying.options import FitOptions
from manyview.specifying.specification import Specification, value_node
from manyview.stats.criteria import symbols_length

# Of those that fit alike, as all do through two points, the first is taken.
_OF_ONE = (
    *("a*X", "a/X", "a*X**b", "a + b*X", "a*exp(-b/X)", "a*exp(b*X)", "a + b/X", "a + b*log(X)"),
    *(
        "a*X/(b + X)",
        "a + b*X + c*X**2",
        "a + b*X/(c + X)",
        "a + b*X**c",
        "a + b*exp(c*X)",
        "a*exp(-b/(X - c))",
    ),
)
_IN_CELSIUS = "a*exp(-b/(X + 273.15))"
_OF_TWO = (
    *("a*X1*X2", "a*X1/X2", "a*X1*exp(-b/X2)", "a + b*X1 + c*X2", "a*X1**b*X2**c"),
    *("a*X1**b*exp(-c/X2)", "a*exp(b*X1 + c*X2)"),
)
_WITHIN_ERRORS = 0.001  # the p of χ², down to which a relation fits as well as it could
_EXPLAINED, _SIGNIFICANT = 0.9, 0.05  # or else: its R², and the p of its F test against a constant
_VIEWS_FOR_A_SEARCH, _CANDIDATES = 7, 20_000
_BEYOND = 0.25  # of the range of a condition
_ORDER_NATS = 0.01


@dataclass(frozen=True)
class Relation:
    spec: Specification  # in the conditions, as X or X1, X2, ...
    is_within_errors: bool
    r2: float  # weighted
    is_significant: bool
    rests_on_one_view: bool = False

    @property
    def explains(self) -> bool:
        is_trend = self.r2 >= _EXPLAINED and self.is_significant and not self.rests_on_one_view
        return self.is_within_errors or is_trend


def usual_shapes(in_celsius: Sequence[bool]) -> list[Specification]:
    """For as many conditions as there are entries."""
    names, shapes = input_names(len(in_celsius)), [Specification(value_node("a"))]
    for name, is_celsius in zip(names, in_celsius, strict=True):
        texts = (_IN_CELSIUS, *_OF_ONE) if is_celsius else _OF_ONE
        shapes += [_shape(text, 1).with_inputs(["X"], [name]) for text in texts]
    for pair in permutations(names, 2):
        shapes += [_shape(text, 2).with_inputs(["X1", "X2"], pair) for text in _OF_TWO]
    return shapes


def shapes_through_two() -> list[list[Specification]]:
    """With a value that changes by factors if it can, and with one that changes by steps."""
    constant, power, line = (
        Specification(value_node("a")),
        _shape("a*X**b", 1),
        _shape("a + b*X", 1),
    )
    return [[constant, power, _shape("a*exp(b*X)", 1), line], [constant, line]]


@cache
def _shape(text: str, n_inputs: int) -> Specification:
    return Specification.of_formula(text, input_names(n_inputs), "y")


def best_relation(
    conditions: Floats,
    values: Floats,
    errors: Floats,
    shapes: Sequence[Specification],
    may_search: bool,
    bounds: Bounds,
) -> Relation:
    """Each view counts by its value's error. A search runs only if no shape is good enough."""
    known = errors[np.isfinite(errors)]
    errors = np.where(np.isfinite(errors), errors, 1e3 * max(known.max(initial=0), np.ptp(values)))
    points = View("", conditions, values, np.maximum(errors, 1e-9 * (np.abs(values).max() or 1)))
    screen, n_distinct = Screen([points], "mean", 0, False), len(np.unique(conditions, axis=0))
    most = min(n_distinct, 2) if n_distinct < 5 else n_distinct - 2
    tried = [screen.explored(shape) for shape in shapes if len(shape.names) <= most]
    tried[1:] = [one for one in tried[1:] if _is_sound(bounds, one[1], points)]
    ranked = [(length + _ORDER_NATS * place, one) for place, (length, one) in enumerate(tried)]
    length, spec = min(ranked, key=lambda one: one[0])
    relation = _judged(spec, points)
    if may_search and n_distinct >= _VIEWS_FOR_A_SEARCH and not relation.is_within_errors:
        for shape in _searched(points, n_distinct // 2):
            other_length, other = screen.refined(shape)
            is_shorter = other_length + symbols_length([*walk(other.tree)]) / 2 < length
            if is_shorter and _is_sound(bounds, other, points):
                return _judged(other, points)
    return relation


def _is_sound(bounds: Bounds, spec: Specification, points: View) -> bool:
    """Whether it has no pole and keeps to the bounds, also a little beyond the conditions.

    That margin stops short of 0. A pole just past the last view can bend to meet that one view,
    and would ruin the first prediction that anyone asks for.
    """
    low, high = points.X.min(axis=0), points.X.max(axis=0)
    margin = _BEYOND * (high - low)
    ends = [np.where(low >= 0, np.maximum(low - margin, low / 2), low - margin), high + margin]
    model = spec.model([points])
    if not np.isnan(model.poles(points.name, np.array([ends]))).all():
        return False
    curve = model.predict(np.vstack([points.X, *ends]))
    return bounds == UNBOUNDED or bool(np.all((bounds[0] <= curve) & (curve <= bounds[1])))


def _searched(points: View, most: int) -> Iterator[Specification]:
    options = FitOptions(
        candidates=_CANDIDATES, max_params=min(most, 4), max_constants=0, max_size=15
    )
    dataset = Dataset((points,), tuple(input_names(points.X.shape[1])), "y")
    if chosen := search_natively(dataset, options, {}, None, is_pilot=True).chosen:
        yield Specification.of_model(chosen.model).sharing_nothing()


def _judged(spec: Specification, points: View) -> Relation:
    weights = np.asarray(np.min(points.error_scale) / points.error_scale) ** 2
    curve = spec.model([points]).predict(points.X)
    flat, fitted = (
        float(np.sum(((points.y - line) / points.error_scale) ** 2))
        for line in (np.average(points.y, weights=weights), curve)
    )
    freedom, extra = len(points) - len(spec.names), max(len(spec.names) - 1, 1)
    if freedom <= 0 or not fitted:
        return Relation(spec, fitted < 1, 1.0, False)
    ratio = max(flat - fitted, 0) / extra / (fitted / freedom)
    return Relation(
        spec,
        bool(chdtrc(freedom, fitted) > _WITHIN_ERRORS),
        1 - fitted / flat if flat else 1.0,
        bool(fdtrc(extra, freedom, ratio) < _SIGNIFICANT),
        _rests_on_one_view(curve, points, weights),
    )


def _rests_on_one_view(curve: Floats, points: View, weights: Floats) -> bool:
    """Whether, without some view, the curve leaves most of the others' variance unexplained.

    With many shapes to choose from, one can nearly always bend to meet a single stray value.
    """
    for others in ~np.eye(len(points), dtype=bool):
        y, own = points.y[others], weights[others]
        flat = own @ (y - np.average(y, weights=own)) ** 2
        if own @ (y - curve[others]) ** 2 > flat / 2:
            return True
    return False
