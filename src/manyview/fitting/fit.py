"""Finds or fits a law for one dataset."""

import logging
import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from manyview.core.errors import UserError, counted, unknown_name
from manyview.core.views import Dataset
from manyview.data.units import column_units
from manyview.fitting.conditions import Conditioning, check_conditions, explain
from manyview.fitting.findings import Findings, of_fit, of_search, with_loss
from manyview.fitting.formula_fit import Method, fit_sketch
from manyview.fitting.library.contest import Naming
from manyview.fitting.library.laws import find_named, load_library
from manyview.fitting.noise import Noise
from manyview.fitting.request import Request
from manyview.fitting.reweighted_search import search_under
from manyview.fitting.searched import Searched, Searcher
from manyview.fitting.searching import native_aggregation, search_elsewhere
from manyview.fitting.sketch import Sketch, Wishes
from manyview.fitting.template_search import Template, TemplateSearcher
from manyview.fitting.wishes import with_wishes
from manyview.model.names import Names
from manyview.model.selection import CRITERIA, select
from manyview.native.search import Progress

_SPARE_LAWS = 5
_LARGEST_Y = 1e140  # and its inverse; beyond, squares overflow

logger = logging.getLogger(__name__)


def find_law(
    dataset: Dataset, request: Request, on_progress: Callable[[Progress], None] | None = None
) -> Findings:
    noise, names = prepare(dataset, request)
    if not dataset.conditions:
        return _find_curve(dataset, request, noise, names, on_progress).warned()
    curves = dataset.without_conditions()
    own = replace(names, inputs=curves.inputs, conditions=())
    curve = _find_curve(curves, request, noise, own, on_progress)
    method = Method(request.aggregation or "pooled", noise)
    curve, conditioning = _explained(curve, replace(dataset, units=names.units), method, request)
    sketch, names = conditioning.sketch, replace(names, law=curve.chosen.model.names.law)
    method = replace(method, wishes=sketch.wishes)
    findings = of_fit(sketch.model(dataset.views, names), dataset.views, method, request)
    return replace(findings, naming=curve.naming, conditioning=conditioning, curve=curve).warned()


def _explained(
    curve: Findings, dataset: Dataset, method: Method, request: Request
) -> tuple[Findings, Conditioning]:
    """If the chosen law runs wild between two views, the next best that doesn't takes its place."""
    first, views = explain(curve.estimate, dataset, method), curve.estimate.views
    if not first.runs_wild:
        return curve, first
    others = [one for one in curve.front if one is not curve.chosen and one.model.n_params]
    for one in sorted(others, key=lambda one: one.criteria.get(request.select, one.loss))[
        :_SPARE_LAWS
    ]:
        wishes = Wishes(one.model.names.symbols)
        other = of_fit(one.model, views, replace(curve.estimate.method, wishes=wishes), request)
        if not (conditioning := explain(other.estimate, dataset, method)).runs_wild:
            logger.warning("The best law runs wild between the two views, so another was taken.")
            return other, conditioning
    logger.warning("Half way between the two views, the law strays from their curves.")
    return curve, first


def prepare(dataset: Dataset, request: Request) -> tuple[Noise, Names]:
    """Checks the request and the data."""
    if request.select not in CRITERIA:
        raise unknown_name("criterion", request.select, CRITERIA)
    request.check()
    noise, columns = Noise(request.errors, request.robust), (*dataset.inputs, dataset.output)
    noise.check(dataset)
    if dataset.conditions:
        check_conditions(dataset)
    _check_data(dataset)
    units = column_units(columns, request.unit, dataset.units)
    if request.unit and (bare := [one for one in columns if one not in units]):
        logger.warning(
            "Units count only once every column has one. Still without: %s.", ", ".join(bare)
        )
    roles = dataset.inputs, dataset.output, dataset.view_column, dataset.sigma_column
    return noise, Names(*roles, {}, units, dataset.conditions)


def _find_curve(
    dataset: Dataset,
    request: Request,
    noise: Noise,
    names: Names,
    on_progress: Callable[[Progress], None] | None,
) -> Findings:
    views = dataset.views
    if request.source == "formula":
        law = (
            None if request.law is None else find_named(request.law, load_library(request.library))
        )
        given = (
            law.for_columns(dataset.inputs)
            if law
            else Sketch.of_formula(request.formula or "", dataset.inputs, dataset.output)
        )
        sketch = with_wishes(given, request)
        method = Method(
            request.aggregation or "pooled", noise, sketch.wishes, seed=request.random_state
        )
        model = fit_sketch(sketch, views, method).model(
            views, replace(names, law=law.name if law else None)
        )
        return replace(of_fit(model, views, method, request), naming=Naming(law))
    if request.source == "engine":
        method = Method(request.aggregation or "worst")
        found = [with_loss(model, views, method) for model in search_elsewhere(views, request)]
        selection = select(
            [one for one in found if one.loss < math.inf], views, request.select, request.top
        )
        return of_search(Searched(selection), names, views, method, request)
    method, searcher = (
        Method(native_aggregation(request), noise),
        Searcher(names.units, on_progress),
    )
    if request.template is not None:
        searcher = TemplateSearcher(
            names.units, None, Template.read(request.template, dataset, request)
        )
    return of_search(
        search_under(method, searcher, dataset, request), names, views, method, request
    )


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
