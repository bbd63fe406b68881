"""Finds or fits a law for one dataset."""

import logging
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from manyview.core.errors import UserError, counted, unknown_name
from manyview.core.views import Dataset, View
from manyview.data.units import column_units
from manyview.fitting.diagnosis import diagnose
from manyview.fitting.estimate import Estimate
from manyview.fitting.formula_fit import NO_POLES, POLE_PENALTY, Method, fit_formula
from manyview.fitting.noise import Noise
from manyview.fitting.request import Request
from manyview.fitting.reweighted_search import search_under
from manyview.fitting.searching import native_aggregation, search_elsewhere
from manyview.fitting.wishes import Wishes, read_law
from manyview.model.criteria import EXACT_VARIANCE
from manyview.model.inference import Inference
from manyview.model.model import Model
from manyview.model.names import Names
from manyview.model.scores import training_loss, worst_view_score
from manyview.model.selection import CRITERIA, Found, Selection, select
from manyview.model.tree import Node, Number, substitute
from manyview.native.search import Ending, Progress

_LARGEST_Y = 1e140  # and its inverse; beyond, squares overflow

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Findings:
    chosen: Found
    front: Sequence[Found]
    top: Sequence[Found]
    rivals: Sequence[Found]
    estimate: Estimate  # of the chosen law
    criterion: str
    criteria: Mapping[str, float]  # the chosen law's, under the noise that was asked for
    warnings: Sequence[str]
    # Of a native search.
    ended_by: Ending | None = None
    agreement: tuple[int, int] = (0, 0)


def find_law(
    dataset: Dataset, request: Request, on_progress: Callable[[Progress], None] | None = None
) -> Findings:
    if request.select not in CRITERIA:
        raise unknown_name("criterion", request.select, CRITERIA)
    request.check()
    noise, names, views = (
        Noise(request.errors, request.robust),
        _names(dataset, request),
        dataset.views,
    )
    noise.check(dataset)
    _check_data(dataset)
    if request.formula is not None:
        tree, wishes = read_law(request.formula, request, dataset.inputs, dataset.output)
        method = Method(request.aggregation or "pooled", noise, wishes, seed=request.random_state)
        model = _fitted(tree, replace(names, symbols=wishes.labels), views, method)
        return _of_formula(model, views, method, request)
    if request.source == "native":
        method = Method(native_aggregation(request), noise)
        result = search_under(method, dataset, request, names.units, on_progress)
        findings = _findings(result, names, views, method, request)
        return replace(findings, ended_by=result.ended_by, agreement=result.agreement)
    method = Method(request.aggregation or "worst")
    found = [_with_loss(model, views, method) for model in search_elsewhere(views, request)]
    selection = select(
        [one for one in found if one.loss < math.inf], views, request.select, request.top
    )
    return _findings(selection, names, views, method, request)


def refit_law(model: Model, views: Sequence[View], level: float = Request.level) -> Findings:
    """New parameters for these views, with the constants, noise and bounds as they were."""
    method = _as_before(model, views)
    findings = _of_formula(refitted(model, views), views, method, Request(level=level))
    if method.pole_penalty == NO_POLES and (poles := findings.estimate.poles):
        raise UserError(
            f"The law can't be fitted to view {next(iter(poles))!r} without being infinite or "
            "undefined between its rows. Fit a law to these data afresh."
        )
    return findings


def refitted(model: Model, views: Sequence[View]) -> Model:
    hints = list(model.parameters.values())
    return _fitted(model.tree, model.names, views, _as_before(model, views), hints)


def _as_before(model: Model, views: Sequence[View]) -> Method:
    before = model.inference or Inference()
    noise = Noise(before.errors if views[0].sigma is None else "constant", before.robust)
    noise.check(Dataset(tuple(views), model.names.inputs, model.names.output))
    sides = next(iter(model.parameters.values()), {})
    wishes = Wishes(model.names.symbols, bounds=before.bounds, fixed=model.constants, like=sides)
    return Method("pooled", noise, wishes, POLE_PENALTY if before.has_pole else NO_POLES)


def scores(found: Found, findings: Findings) -> dict[str, float]:
    model, views = found.model, findings.estimate.views
    score = worst_view_score(model, views, [view.scale for view in views], model.n_params)
    counts = {"size": model.size, "n_params": model.n_params, "n_constants": model.n_constants}
    return {**counts, "train_mse": score.value, "loss": found.loss, **found.criteria}


def _names(dataset: Dataset, request: Request) -> Names:
    columns = (*dataset.inputs, dataset.output)
    units = column_units(columns, request.unit, dataset.units)
    if request.unit and (bare := [one for one in columns if one not in units]):
        logger.warning(
            "Units count only once every column has one. Still without: %s.", ", ".join(bare)
        )
    return Names(
        dataset.inputs, dataset.output, dataset.view_column, dataset.sigma_column, {}, units
    )


def _fitted(
    tree: Node,
    names: Names,
    views: Sequence[View],
    method: Method,
    hints: Sequence[Mapping[str, float]] = (),
) -> Model:
    fixed = method.wishes.fixed
    free = substitute(tree, {name: Number(value) for name, value in fixed.items()})
    fitted = fit_formula(free, views, method, hints)
    return Model(tree, {**fitted.constants, **fixed}, fitted.parameters, names)


def _of_formula(model: Model, views: Sequence[View], method: Method, request: Request) -> Findings:
    estimate = Estimate(model, views, method, request.level)
    criteria = estimate.criteria()
    loss = _with_loss(estimate.free, estimate.working, method).loss
    found = Found(
        estimate.model,
        loss,
        criteria | {"tempered": 0.0} if request.select == "tempered" else criteria,
    )
    top = [found][: request.top]
    return Findings(found, [found], top, [], estimate, request.select, criteria, _warned(estimate))


def _with_loss(model: Model, views: Sequence[View], method: Method) -> Found:
    over_views = "worst" if method.aggregation == "pooled" else method.aggregation
    # Rounding decides among exact laws, so they tie and the smallest wins.
    return Found(model, max(training_loss(model, views, over_views, reduced=True), EXACT_VARIANCE))


def _findings(
    selection: Selection, names: Names, views: Sequence[View], method: Method, request: Request
) -> Findings:
    if not selection.chosen:
        raise UserError("No model was found that is defined on all views and keeps to the limits.")
    estimate = Estimate(replace(selection.chosen.model, names=names), views, method, request.level)
    groups = selection.front, selection.top, selection.rivals
    named = {
        id(one): replace(one, model=replace(one.model, names=names))
        for group in groups
        for one in group
    }
    chosen = named[id(selection.chosen)] = replace(selection.chosen, model=estimate.model)
    front, top, rivals = ([named[id(one)] for one in group] for group in groups)
    criteria, warnings = estimate.criteria(), _warned(estimate)
    return Findings(chosen, front, top, rivals, estimate, request.select, criteria, warnings)


def _warned(estimate: Estimate) -> list[str]:
    for warning in (warnings := diagnose(estimate)):
        logger.warning("%s", warning)
    return warnings


def _check_data(dataset: Dataset) -> None:
    for view in dataset.views:
        if not 1 / _LARGEST_Y < view.scale < _LARGEST_Y:
            raise UserError(
                f"{dataset.output} is about {view.scale:.0e} in view {view.name!r}, and its "
                "squares can't be held in float64. Give it in another unit."
            )
    if flat := [view.name for view in dataset.views if len(view) > 1 and np.ptp(view.y) == 0]:
        logger.warning(
            "%s is constant in %s, such as %r.", dataset.output, counted(len(flat), "view"), flat[0]
        )
    spans = np.ptp(np.concatenate([view.X for view in dataset.views]), axis=0)
    for name in np.array(dataset.inputs)[spans == 0]:
        logger.warning("%s never varies, so no law can show its effect.", name)
