"""Laws side by side on the same rows, or one law with more and more of its values shared."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, permutations

import numpy as np

from manyview.core.sampling import in_own_order
from manyview.core.views import Dataset, View
from manyview.data.values.units import without_unit
from manyview.errors import UserError, listed
from manyview.expression.system import System
from manyview.expression.tree import input_column, input_names, role, symbols
from manyview.fitting.compare import pooled
from manyview.fitting.infer.estimate import Estimate
from manyview.fitting.infer.nested import Test, nested_test
from manyview.fitting.library.laws import every_law, find_named
from manyview.fitting.options import FitOptions
from manyview.fitting.population.fit import chooser_for, is_population
from manyview.fitting.reading import prepared
from manyview.fitting.solve.declared import as_declared
from manyview.fitting.solve.equations import specified
from manyview.fitting.solve.formula_fit import Method, fit_specified, settle_specified
from manyview.fitting.solve.noise import with_learned_noise
from manyview.fitting.solve.origin import Origin
from manyview.fitting.solve.specification import Specification
from manyview.model.law import curves
from manyview.model.model import Model
from manyview.model.names import Names
from manyview.stats.families.student import MEDIAN_OF_NORMAL

_FOLDS = 10
_ALL_SETS_UP_TO = 4  # parameters; beyond, they are shared singly, in pairs and all together
_PROBE_ROWS, _VIEWS_FOR_NESTING = 60, 6
_NEAR_ANOTHER = 0.25  # of the way between two values
_SAME_CURVES = 1e-6  # as a share of their size


@dataclass(frozen=True)
class Candidate:
    label: str
    spec: Specification
    name: str | None = None  # in the library


@dataclass(frozen=True)
class Contender:
    label: str
    spec: Specification
    estimate: Estimate
    n_values: int
    squares: float  # the RSS, or χ² with sigma
    criteria: dict[str, float]
    held_out: float  # the RMS of residuals in cross-validation


@dataclass(frozen=True)
class Compared:
    dataset: Dataset
    contenders: Sequence[Contender]
    tests: Sequence[Test]
    is_sharing: bool  # whether they are one law, with more or fewer values shared


@np.errstate(all="ignore")  # see `fit_dataset`
def compare_laws(
    dataset: Dataset,
    options: FitOptions,
    formulas: Sequence[str],
    laws: Sequence[str],
    models: Sequence[tuple[str, Model]],
) -> Compared:
    """Each is fitted afresh, by least squares under the same noise. Models come with a label."""
    if not (formulas or laws or models):
        raise UserError("Name what to compare, with --formula, --law or --model.")
    if options.derive or options.reference is not None or options.overlay or options.mean_sd:
        raise UserError("derive, reference, overlay and mean_sd apply to one fit, not to compare.")
    if options.aggregation or options.template:
        raise UserError(
            "aggregation and template don't apply to compare. Fit with them, and give the result "
            "as a model."
        )
    dataset, family = prepared(dataset, options)
    judge = _Judge(
        dataset.views,
        Method("pooled", family, seed=options.random_state, learns_noise=options.learns_noise),
        Names.of(dataset),
        options.level,
    )
    library = every_law(options.library) if laws else []
    named = [find_named(name, library) for name in laws]
    given = [Candidate(text, _of_formula(text, dataset, options.dosed_state)) for text in formulas]
    given += [
        Candidate(
            law.name,
            _in_all_inputs(
                law.for_dataset(dataset.without_conditions(), options.dosed_state), dataset
            ),
            law.name,
        )
        for law in named
    ]
    given += [
        Candidate(label, _of_saved(model, label, dataset), model.names.law)
        for label, model in models
    ]
    given = [*{one.label: one for one in given}.values()]
    everyones = [name for one in given for name in one.spec.names]
    declared = [replace(one, spec=as_declared(one.spec, options, everyones)) for one in given]
    n_params = max(len({*one.spec.parameters} - {*options.shared_within}) for one in declared)
    if (is_random := is_population(dataset, options, n_params)) or options.shared_within:
        return _pooled(declared, dataset, options, judge, is_random)
    if len(given) == 1:
        # Dozens of hard fits repay compiling.
        judge.method = replace(
            judge.method, always_compiled=len(given[0].spec.names) >= _ALL_SETS_UP_TO
        )
        free = replace(
            declared[0], spec=declared[0].spec.sharing_nothing().sharing(given[0].spec.constants)
        )
        contenders, tests = judge.sharings(
            free, {*declared[0].spec.constants} - {*free.spec.constants}
        )
        return Compared(dataset, contenders, tests, is_sharing=True)
    contenders = judge.under_one_noise(declared)
    pairs = [
        pair
        for pair in permutations(contenders, 2)
        if pair[0].n_values < pair[1].n_values < judge.n_rows
    ]
    tests = [test for pair in pairs if (test := judge.test_if_nested(*pair))]
    return Compared(dataset, contenders, tests, is_sharing=False)


def _pooled(
    laws: Sequence[Candidate],
    dataset: Dataset,
    options: FitOptions,
    judge: "_Judge",
    is_random: bool,
) -> Compared:
    if len(laws) == 1:
        chooser = chooser_for(laws[0].spec, dataset, options, judge.method, is_random)
        fits, tests = pooled.fit_simpler_forms(
            chooser, replace(judge.names, law=laws[0].name), options.level
        )
    else:
        fits, tests = (
            pooled.fit_rivals(
                [(one.label, one.spec, one.name) for one in laws],
                dataset,
                options,
                judge.method,
                is_random,
            ),
            [],
        )
    contenders = {
        label: Contender(
            label,
            Specification.of_model(one.model),
            one,
            one.criteria.n_values,
            float(one.goodness["rss"][-1]),
            {"aicc": one.criteria.aicc, "bic": one.criteria.bic, "mdl": one.criteria.mdl},
            math.nan,
        )
        for label, one in fits.items()
    }
    for simpler, fuller in permutations(fits, 2) if len(laws) > 1 else ():
        is_idle = None
        if contenders[simpler].n_values < contenders[fuller].n_values:
            unshared = replace(contenders[fuller], spec=contenders[fuller].spec.sharing_nothing())
            is_idle = judge.nesting(contenders[simpler], unshared, _VIEWS_FOR_NESTING)
        if is_idle is not None:
            spreads = [
                len({*one.population.drawn, *one.population.without_spread})
                for one in (fits[simpler], fits[fuller])
            ]
            tests.append(
                pooled.likelihood_test(
                    simpler, fuller, fits[simpler], fits[fuller], spreads[1] - spreads[0], is_idle
                )
            )
    return Compared(dataset, [*contenders.values()], tests, is_sharing=False)


def _of_saved(model: Model, label: str, dataset: Dataset) -> Specification:
    """Its inputs are found by name, or else in order."""
    if (len(model.names.outputs), bool(model.names.dose)) != (
        len(dataset.outputs),
        bool(dataset.dose_column),
    ):
        raise UserError(f"{label} needs the same --y columns and --dose as it was fitted with.")
    if model.names.held != dataset.held:
        held = listed(model.names.held) or "no input"
        raise UserError(f"{label} was fitted with {held} changing in time, and these data differ.")
    spec, ours = (
        Specification.of_model(model.with_schedules(dataset.schedules)),
        input_names(len(dataset.inputs)),
    )
    used = [name for name in symbols(model.tree) if role(name) == "input"]
    found = [_place_of(name, dataset.inputs) for name in model.names.inputs]
    places = [one for one in found if one is not None]
    if not found or len({*places}) < len(found):
        places = list(range(len(dataset.inputs) - len(dataset.conditions)))
    if len(found) not in (0, len(places)) or any(input_column(one) >= len(places) for one in used):
        raise UserError(
            f"{label} takes {listed(model.names.inputs) or 'other inputs'}, but the data have "
            f"{listed(dataset.inputs)}. Name its columns with --x and --condition."
        )
    spec = spec.with_inputs(used, [ours[places[input_column(name)]] for name in used])
    order = [*model.parameters]
    if all(view.name in order for view in dataset.views):
        return spec.of_views([order.index(view.name) for view in dataset.views])
    return spec.of_views([0] * len(dataset.views))


def _place_of(name: str, columns: Sequence[str]) -> int | None:
    """Letter case counts first, since T and t may both be there."""
    for form in (without_unit, lambda text: without_unit(text).casefold()):
        if form(name) in (forms := [*map(form, columns)]):
            return forms.index(form(name))
    return None


def _of_formula(text: str, dataset: Dataset, dosed: str | None) -> Specification:
    """It may use the conditions too."""
    names = [re.escape(without_unit(name)) for name in dataset.conditions]
    has_them = any(re.search(rf"(?<!\w){name}(?!\w)", text) for name in names)
    spec = specified(text, dataset if has_them else dataset.without_conditions(), dosed)
    return _in_all_inputs(spec, dataset)


def _in_all_inputs(spec: Specification, dataset: Dataset) -> Specification:
    return spec.with_inputs(["X"], input_names(len(dataset.inputs)))


class _Judge:
    def __init__(self, views: Sequence[View], method: Method, names: Names, level: float) -> None:
        self.views, self.method, self.names, self.level = views, method, names, level
        self.n_rows = sum(map(len, views))

    def under_one_noise(self, candidates: Sequence[Candidate]) -> list[Contender]:
        """That which the best of them shows. Later fits have it too."""
        candidates = [replace(one, spec=Origin(one.spec, self.views).near) for one in candidates]
        fits = [self.fitted(one, is_held_out=False) for one in candidates]
        best, before = min(fits, key=lambda one: one.criteria["aicc"]), self.method.family
        self.method = with_learned_noise(best.estimate.free, self.views, self.method.of(best.spec))[
            1
        ]
        if self.method.family == before:
            return [replace(one, held_out=self._held_out(one.spec)) for one in fits]
        return [
            self.fitted(replace(one, spec=fit.spec))
            for one, fit in zip(candidates, fits, strict=True)
        ]

    def fitted(
        self, candidate: Candidate, keeps_parts: bool = False, is_held_out: bool = True
    ) -> Contender:
        try:
            spec = fit_specified(candidate.spec, self.views, self.method)
            if keeps_parts and _has_changed_parts(candidate.spec, spec):
                spec = settle_specified(candidate.spec, self.views, self.method)
        except UserError as error:
            raise UserError(f"{candidate.label}: {error}") from error
        model = spec.model(self.views, replace(self.names, law=candidate.name))
        estimate = Estimate(model, self.views, self.method.of(spec), self.level)
        n_values, own = (
            len(spec.parameters) * len(self.views) + len(spec.constants),
            estimate.criteria,
        )
        figures = {"aicc": own.aicc, "bic": own.bic, "mdl": own.mdl}
        if n_values >= self.n_rows:  # it would pass through any rows
            figures = dict.fromkeys(figures, math.inf)
        squares = float(estimate.goodness.get("chi2", estimate.goodness["rss"])[-1])
        return Contender(
            candidate.label,
            spec,
            estimate,
            n_values,
            squares,
            figures,
            self._held_out(spec) if is_held_out else math.nan,
        )

    def sharings(self, candidate: Candidate, asked: set[str]) -> tuple[list[Contender], list[Test]]:
        """Each set of shared values against none."""
        if len(self.views) < 2 or not candidate.spec.parameters:
            raise UserError(
                "A single law is tested for what its views can share, which needs two views and "
                "a parameter. Name a second law."
            )
        (free,) = self.under_one_noise([replace(candidate, label="nothing")])
        shared = [
            self.fitted(
                replace(candidate, label=", ".join(names), spec=free.spec.sharing(names)),
                keeps_parts=True,
            )
            for names in _sets(free.spec.parameters, asked)
        ]
        return [free, *shared], [self._test(one, free, False) for one in shared]

    def test_if_nested(self, simpler: Contender, fuller: Contender) -> Test | None:
        is_idle = self.nesting(simpler, fuller, len(self.views))
        return None if is_idle is None else self._test(simpler, fuller, is_idle)

    def nesting(self, simpler: Contender, fuller: Contender, n_views: int) -> bool | None:
        """None unless the fuller law can give the other's curves, between the rows too.

        Otherwise, whether it has idle values there.
        """
        random, probes = np.random.default_rng(0), []
        picks = sorted(np.argsort([-len(view) for view in self.views], kind="stable")[:n_views])
        fuller = replace(fuller, spec=fuller.spec.of_views(picks))
        for view in map(self.views.__getitem__, picks):
            ends = view.X[random.integers(len(view), size=(2, _PROBE_ROWS))]
            X = ends[0] + random.random((_PROBE_ROWS, 1)) * (ends[1] - ends[0])
            if isinstance(fuller.spec.tree, System):  # a row stays of its y column
                X[:, 1:] = ends[0, :, 1:]
            y = simpler.estimate.model.curve(X, view.name)
            probes.append(View(view.name, X[np.isfinite(y)], y[np.isfinite(y)]))
        try:
            unstarted = (
                replace(fuller.spec[name], start=None)
                for name in fuller.spec.parameters + fuller.spec.constants
            )
            imitation = fit_specified(fuller.spec.declaring(unstarted), probes, Method())
        except UserError:
            return None
        model = imitation.model(probes)
        for probe, curve in zip(probes, curves(model, probes), strict=True):
            if np.abs(curve - probe.y).max() > _SAME_CURVES * probe.scale:
                return None
        there = Estimate(model, probes, Method().of(imitation), self.level)
        conditioning = np.max(there.covariance.slack * there.covariance.pull)
        is_idle = there.covariance.loose.any() or there.on_bound.any() or conditioning > 1e5
        return bool(is_idle) or _has_idle_value(there)

    def _test(self, simpler: Contender, fuller: Contender, is_approximate: bool) -> Test:
        return Test(
            simpler.label,
            fuller.label,
            *nested_test(simpler.estimate, fuller.estimate),
            is_approximate,
        )

    def _held_out(self, spec: Specification) -> float:
        """Rows are dealt out to the folds in order of their inputs, so each spans the curves."""
        views = [in_own_order(view) for view in self.views]
        folds = np.split(np.arange(self.n_rows) % _FOLDS, np.cumsum([*map(len, views)])[:-1])
        residuals = []
        for fold in range(min(_FOLDS, self.n_rows)):
            train = [view.take(own != fold) for view, own in zip(views, folds, strict=True)]
            if min(map(len, train)) < max(len(spec.parameters), 1):
                return math.nan
            model = settle_specified(spec, train, self.method, quickly=True).model(train)
            for view, own in zip(views, folds, strict=True):
                test = view.take(own == fold)
                residuals += self.method.family.residuals(
                    test, model.curve(test.X, view.name)
                ).tolist()
        if self.method.family.is_robust:
            return float(np.median(np.abs(residuals))) / MEDIAN_OF_NORMAL
        return float(np.sqrt(np.mean(np.square(residuals))))


def _has_changed_parts(before: Specification, after: Specification) -> bool:
    """Whether a shared value has taken another's place, on the other branch of a symmetric law."""
    usual = {name: np.median(values) for name, values in before.values.items()}
    return any(
        abs(after.values[name][0] - other) < _NEAR_ANOTHER * abs(usual[name] - other)
        for name in after.constants
        for other in usual.values()
    )


def _has_idle_value(estimate: Estimate) -> bool:
    """As the rate of a term whose amplitude is 0."""
    effects = estimate.covariance.pull * np.maximum(np.abs(estimate.values), 1e-300)
    is_nonzero = np.abs(estimate.values) > _SAME_CURVES * np.abs(estimate.values).max(
        axis=1, keepdims=True
    )
    return bool(np.any(is_nonzero & (effects < 1e-5 * effects.max(axis=1, keepdims=True))))


def _sets(names: Sequence[str], asked: set[str]) -> Iterator[tuple[str, ...]]:
    for count in range(1, len(names) + 1):
        is_listed = len(names) <= _ALL_SETS_UP_TO or count in (1, 2, len(names))
        yield from (one for one in combinations(names, count) if is_listed or {*one} == asked)
