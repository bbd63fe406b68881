"""Laws side by side on the same rows, or one law with more and more of its values shared."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, permutations
from typing import Any

import numpy as np

from manyview.core.headers import without_unit
from manyview.core.views import Dataset, View
from manyview.errors import UserError, listed
from manyview.estimation.fitting import Method, fit_specified, settle_specified, with_learned_noise
from manyview.estimation.origin import Origin
from manyview.expression.tree import input_column, input_names, role, symbols
from manyview.fitting.compare import pooled
from manyview.fitting.compare.nesting import nesting
from manyview.fitting.compare.validation import held_out_error
from manyview.fitting.fit import check_levels, method_for
from manyview.fitting.reading import prepared
from manyview.inference.estimate import Estimate
from manyview.inference.nested import Test, nested_test
from manyview.inference.population_estimate import Pooler, estimate_of
from manyview.model.model import Model
from manyview.model.names import Names
from manyview.specifying.declared import as_declared, check_priors
from manyview.specifying.equations import specified
from manyview.specifying.functions import name_of, of_function
from manyview.specifying.library.laws import every_law, find_named
from manyview.specifying.options import OF_ONE_FIGURE, FitOptions
from manyview.specifying.pooling import by_levels, is_population
from manyview.specifying.specification import Specification

NATS = {"aicc": 0.5, "bic": 0.5, "mdl": 1.0}  # in a unit of each criterion
_ALL_SETS_UP_TO = 4  # parameters; beyond, they are shared singly, in pairs and all together
_VIEWS_FOR_NESTING = 6  # of a population, which may have thousands
_NEAR_ANOTHER = 0.25  # of the way between two values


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

    @cached_property
    def allows_for_errors(self) -> bool:
        """Whether even the best law leaves errors that belie the likelihood of independent rows."""
        best = min(self.contenders, key=lambda law: (law.criteria["aicc"], law.criteria["bic"]))
        return best.estimate.belies_its_likelihood and not len(best.estimate.problem.random)

    def criteria_of(self, law: Contender) -> dict[str, float]:
        """If so, each law gets the likelihood of the covariance structure that suits it best."""
        if not self.allows_for_errors or not law.estimate.mixture:
            return law.criteria
        gain = law.estimate.mixture.gain
        return {name: figure - gain / NATS[name] for name, figure in law.criteria.items()}


@np.errstate(all="ignore")  # see `fit_dataset`
def compare_laws(
    dataset: Dataset,
    options: FitOptions,
    formulas: Sequence[str | Callable[..., Any]],
    laws: Sequence[str],
    models: Sequence[tuple[str, Model]],
) -> Compared:
    """Each is fitted afresh, under the same noise. Models come with a label."""
    if not (formulas or laws or models):
        raise UserError("Name what to compare, with --formula, --law or --model.")
    if options.derive or options.reference is not None or options.overlay or options.mean_sd:
        raise UserError("derive, reference, overlay and mean_sd apply to one fit, not to compare.")
    if looks := options.changed(OF_ONE_FIGURE):
        raise UserError(f"{min(looks)} applies to the figure of one fit, not to compare.")
    if options.aggregation or options.template:
        raise UserError(
            "aggregation and template don't apply to compare. Fit with them, and give the result "
            "as a model."
        )
    dataset, family = prepared(dataset, options)
    method = method_for(options, family).knowing(dataset)
    library = every_law(options.library) if laws else []
    named = [find_named(name, library) for name in laws]
    labels = [own if isinstance(own, str) else name_of(own) for own in formulas]
    labels = [
        f"{label} ({place})" if callable(own) and labels.count(label) > 1 else label
        for place, (label, own) in enumerate(zip(labels, formulas, strict=True), 1)
    ]
    given = [
        Candidate(label, _of_formula(own, dataset, options.dosed_state))
        for label, own in zip(labels, formulas, strict=True)
    ]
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
    is_pooled = is_population(dataset, options, n_params)
    for law in declared:
        check_priors(law.spec, dataset, options, is_pooled)
    if is_pooled:
        return _of_populations(declared, Pooler(dataset, options, method))
    check_levels(dataset, options)
    declared = [replace(law, spec=by_levels(law.spec, dataset, options)) for law in declared]
    judge = _Judge(dataset.views, method, Names.of(dataset), options.level)
    if len(given) > 1:
        contenders = judge.under_one_noise(declared)
        return Compared(dataset, contenders, judge.nested_tests(contenders), is_sharing=False)
    (law,) = declared
    if options.shared_within:
        return Compared(dataset, *judge.levels(law), is_sharing=False)
    free = replace(law, spec=law.spec.sharing_nothing().sharing(given[0].spec.constants))
    asked = {*law.spec.constants} - {*free.spec.constants}
    return Compared(dataset, *judge.sharings(free, asked), is_sharing=True)


def _of_populations(laws: Sequence[Candidate], pooler: Pooler) -> Compared:
    if len(laws) == 1:
        fits, tests = pooled.fit_simpler_forms(laws[0].spec, laws[0].name, pooler)
    else:
        fits, tests = (
            pooled.fit_rivals([(law.label, law.spec, law.name) for law in laws], pooler),
            [],
        )
    contenders = [
        Contender(
            label,
            Specification.of_model(estimate.model),
            estimate,
            estimate.criteria.n_values,
            float(estimate.goodness["rss"][-1]),
            _figures(estimate),
            math.nan,
        )
        for label, estimate in fits.items()
    ]
    for simpler, fuller in permutations(contenders, 2) if len(laws) > 1 else ():
        if simpler.n_values < fuller.n_values:
            unshared = fuller.spec.sharing_nothing()
            is_idle = nesting(simpler.estimate, unshared, pooler.method, _VIEWS_FOR_NESTING)
            tests += [] if is_idle is None else [_test(simpler, fuller, is_idle)]
    return Compared(pooler.dataset, contenders, tests, is_sharing=False)


def _figures(estimate: Estimate) -> dict[str, float]:
    criteria = estimate.criteria
    return {"aicc": criteria.aicc, "bic": criteria.bic, "mdl": criteria.mdl}


def _test(simpler: Contender, fuller: Contender, is_approximate: bool = False) -> Test:
    outcome = nested_test(simpler.estimate, fuller.estimate)
    return Test(simpler.label, fuller.label, *outcome, is_approximate)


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


def _of_formula(
    text: str | Callable[..., Any], dataset: Dataset, dosed: str | None
) -> Specification:
    """It may use the conditions too."""
    if callable(text):
        return _in_all_inputs(of_function(text, dataset.without_conditions()), dataset)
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

    def under_one_noise(self, laws: Sequence[Candidate]) -> list[Contender]:
        """That which the best of them shows. Later fits have it too."""
        laws = [replace(law, spec=Origin(law.spec, self.views).near) for law in laws]
        fits = [self.fitted(law) for law in laws]
        best, before = min(fits, key=lambda fit: fit.criteria["aicc"]), self.method
        self.method = with_learned_noise(best.estimate.free, self.views, before.of(best.spec))[1]
        if (self.method.family, self.method.structure) == (before.family, before.structure):
            return fits
        return [
            self.fitted(replace(law, spec=fit.spec)) for law, fit in zip(laws, fits, strict=True)
        ]

    def fitted(self, law: Candidate, is_special_case: bool = False) -> Contender:
        """A special case of a fitted law starts from that, and keeps to its branch."""
        effort = replace(self.method.effort, is_quick=is_special_case)
        try:
            spec = fit_specified(law.spec, self.views, replace(self.method, effort=effort))
            if is_special_case and _has_changed_parts(law.spec, spec):
                spec = settle_specified(law.spec, self.views, self.method)
        except UserError as error:
            raise UserError(f"{law.label}: {error}") from error
        model = spec.model(self.views, replace(self.names, law=law.name))
        estimate = estimate_of(model, self.views, self.method.of(spec), self.level)
        n_values, figures = estimate.problem.n_fitted, _figures(estimate)
        if n_values >= self.n_rows:  # it would pass through any rows
            figures = dict.fromkeys(figures, math.inf)
        squares = float(estimate.goodness.get("chi2", estimate.goodness["rss"])[-1])
        held_out = held_out_error(estimate.fit)
        return Contender(law.label, spec, estimate, n_values, squares, figures, held_out)

    def sharings(self, law: Candidate, asked: set[str]) -> tuple[list[Contender], list[Test]]:
        """Each set of shared values against none."""
        if len(self.views) < 2 or not law.spec.parameters:
            raise UserError(
                "A single law is tested for what its views can share, which needs two views and "
                "a parameter. Name a second law."
            )
        (free,) = self.under_one_noise([replace(law, label="nothing")])
        shared = [
            self.fitted(replace(law, label=", ".join(names), spec=free.spec.sharing(names)), True)
            for names in _sets(free.spec.parameters, asked)
        ]
        return [free, *shared], [_test(simpler, free) for simpler in shared]

    def levels(self, law: Candidate) -> tuple[list[Contender], list[Test]]:
        """Each value that differs by level, against one value for all levels."""
        (whole,) = self.under_one_noise([replace(law, label=pooled.AS_ASKED)])
        simpler = [
            self.fitted(
                replace(law, label=f"{name} not by {by}", spec=whole.spec.sharing([name])), True
            )
            for name in whole.spec.parameters
            if (by := whole.spec[name].by)
        ]
        tests = [_test(fit, whole) for fit in simpler if fit.n_values < whole.n_values]
        return [whole, *simpler], tests

    def nested_tests(self, contenders: Sequence[Contender]) -> list[Test]:
        tests = []
        for simpler, fuller in permutations(contenders, 2):
            if simpler.n_values < fuller.n_values < self.n_rows:
                is_idle = nesting(simpler.estimate, fuller.spec, self.method, len(self.views))
                tests += [] if is_idle is None else [_test(simpler, fuller, is_idle)]
        return tests


def _has_changed_parts(before: Specification, after: Specification) -> bool:
    """Whether a shared value has taken another's place, on the other branch of a symmetric law."""
    usual = {name: np.median(values) for name, values in before.values.items()}
    return any(
        abs(after.values[name][0] - other) < _NEAR_ANOTHER * abs(usual[name] - other)
        for name in after.constants
        for other in usual.values()
    )


def _sets(names: Sequence[str], asked: set[str]) -> Iterator[tuple[str, ...]]:
    for count in range(1, len(names) + 1):
        is_listed = len(names) <= _ALL_SETS_UP_TO or count in (1, 2, len(names))
        yield from (one for one in combinations(names, count) if is_listed or {*one} == asked)
