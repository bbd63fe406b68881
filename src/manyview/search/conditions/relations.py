"""How one parameter's values depend on the views' conditions."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice, permutations

import numpy as np
from scipy.special import chdtrc, fdtrc

from manyview.core.views import Dataset, Floats, View
from manyview.errors import UserError
from manyview.expression.algebra import Part, factors_of, product, terms_of, total
from manyview.expression.tree import (
    Call,
    Node,
    Number,
    Symbol,
    call,
    input_names,
    substitute,
    varies,
)
from manyview.model.families.normal import Known
from manyview.model.parameter import UNBOUNDED, Bounds
from manyview.search.answer.of_formulas import specified
from manyview.search.discover.constraints import Constraints
from manyview.search.loop import Budget, search
from manyview.search.proposers import neighbours
from manyview.search.proposers.known import known_laws
from manyview.search.weigh.bench import Bench
from manyview.search.weigh.candidates import Candidate
from manyview.search.weigh.contest import Contest
from manyview.search.weigh.families import Kin
from manyview.search.weigh.posterior import posterior
from manyview.specifying.options import FitOptions
from manyview.specifying.specification import Specification, value_node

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
_VIEWS_FOR_A_SEARCH, _EFFORT = 7, 0.5
_NATS_A_VALUE = 3.0  # against a usual shape, which is about what the grammar of laws charges
_FEW = 5  # distinct conditions, below which a relation has at most two values
_CONTENDERS = 6  # the most relations that are looked at closely
_BEYOND = 0.25  # of the range of a condition


@dataclass(frozen=True)
class Relation:
    spec: Specification  # in the conditions, as X or X1, X2, ...
    is_within_errors: bool
    r2: float  # weighted
    is_significant: bool
    rests_on_one_view: bool = False
    shortlist: Sequence[tuple[Specification, float]] = ()  # with their weights, this one first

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


def through(relation: Specification, row: Floats, value: float) -> Specification:
    """With this value at the inputs of that row, in place of its amplitude or its offset."""
    inputs = dict(zip(input_names(len(row)), map(Number, row.tolist()), strict=True))

    def without_a_value(parts: Sequence[Part]) -> list[Part] | None:
        is_plain = [isinstance(part, Symbol) and not varies(part) for _, part in parts]
        rest = [part for part, plain in zip(parts, is_plain, strict=True) if not plain]
        return rest if len(rest) == len(parts) - 1 else None

    def relative(factor: Node) -> Node:
        there = substitute(factor, inputs)
        match factor, there:
            case Call("exp", (here,)), Call(_, (other,)):
                return call("exp", total([*terms_of(here), *terms_of(other, -1)]))
            case Call("pow", (base, power)), Call(_, (other, _)) if not varies(power):
                return call("pow", call("div", base, other), power)
        return call("div", factor, there)

    if not varies(relation.tree):
        return Specification(Number(value))
    if value and (factors := without_a_value(factors_of(relation.tree)[1])):
        amplitude = [] if value == 1 else [(1, Number(value))]
        return replace(
            relation,
            tree=product([*amplitude, *((power, relative(own)) for power, own in factors)]),
        )
    terms = without_a_value(terms_of(relation.tree)) or terms_of(relation.tree)
    there = [(-sign, substitute(term, inputs)) for sign, term in terms]
    return replace(relation, tree=total([*([(1, Number(value))] if value else []), *terms, *there]))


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
    n_distinct = len(np.unique(conditions, axis=0))
    most = min(n_distinct, 2) if n_distinct < _FEW else n_distinct - 2
    usual = [shape for shape in shapes if len(shape.names) <= most]
    contest = _contest(points, most_values=min(n_distinct // 2, 4))
    search(contest, [[[*map(_candidate, usual, range(len(usual)))]]], contest.budget)
    relation = _likeliest(contest, bounds, n_distinct)
    if may_search and n_distinct >= _VIEWS_FOR_A_SEARCH and not relation.is_within_errors:
        others = known_laws(contest.constraints.options, contest.n_inputs, _EFFORT, False)
        search(contest, [[others], neighbours.of_the_best(contest, _EFFORT)], contest.budget)
        return _likeliest(contest, bounds, n_distinct)
    return relation


def _contest(points: View, most_values: int) -> Contest:
    """The cap is for shapes beyond the usual ones."""
    options = FitOptions(max_params=most_values, max_constants=0, max_size=15, no_library=True)
    dataset = Dataset((points,), tuple(input_names(points.X.shape[1])), "y")
    bench = Bench([points], Known(), may_shift=False, allow_poles=False, is_sparse=False)
    return Contest(bench, Constraints(dataset, options, {}), Budget())


def _candidate(shape: Specification, place: int) -> Candidate:
    """Usual shapes compete as a user's rivals do, and their prior counts only their values."""
    rival = Candidate(shape.free_tree, spec=shape, is_usual=True, is_favoured=True, is_rival=True)
    return replace(rival, place=place, fixed_nats=_NATS_A_VALUE * len(shape.names))


def _likeliest(contest: Contest, bounds: Bounds, n_distinct: int) -> Relation:
    """Of those that are sound. Through two conditions, any with two values passes exactly."""
    points, families = contest.bench.originals[0], contest.families()
    if n_distinct == 2:
        exact = [kin for kin in families if len(kin.best.names) == 2]
        exact.sort(key=lambda kin: kin.best.place)
        sound = dict(_sound(contest, [kin for kin in families if kin not in exact], bounds))
        sound |= dict(islice(_sound(contest, exact, bounds), 1))
    else:
        sound = dict(islice(_sound(contest, families, bounds), _CONTENDERS))
    if n_distinct < _FEW:  # a constant may then win only by taking its misfit for noise
        sound = {
            kin: spec for kin, spec in sound.items() if _judged(spec, points).explains
        } or sound
    ranked = posterior([*sound])
    shortlist = [(sound[hypothesis.kin], hypothesis.weight) for hypothesis in ranked]
    return replace(_judged(shortlist[0][0], points), shortlist=shortlist)


def _sound(
    contest: Contest, families: Sequence[Kin], bounds: Bounds
) -> Iterator[tuple[Kin, Specification]]:
    """A constant always is."""
    for kin in families:
        with suppress(UserError):  # as where a value can't be held in the data's own units
            spec = specified(contest, kin.best, kin.best.is_shared).sharing_nothing()
            if not varies(kin.best.tree) or _is_sound(bounds, spec, contest.bench.originals[0]):
                yield kin, spec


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
