"""Finds or fits a law for one dataset."""

import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from manyview.core.errors import UserError, counted, unknown_name
from manyview.core.views import Dataset, View
from manyview.data.units import column_units
from manyview.fitting.formula import read_formula
from manyview.fitting.multistart import fit_formula
from manyview.fitting.request import Request
from manyview.fitting.searching import native_aggregation, search_elsewhere, search_natively
from manyview.model.criteria import EXACT_VARIANCE
from manyview.model.model import Model
from manyview.model.names import Names
from manyview.model.scores import training_loss
from manyview.model.selection import CRITERIA, Found, Selection, select
from manyview.model.uncertainty import Uncertainty, standard_errors
from manyview.native.search import Ending, Progress

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Findings:
    chosen: Found
    front: Sequence[Found]
    top: Sequence[Found]
    rivals: Sequence[Found]
    uncertainty: Uncertainty
    constants_by: str | None  # the aggregation that they minimise; None if they were given
    # Of a native search.
    ended_by: Ending | None = None
    agreement: tuple[int, int] = (0, 0)


def find_law(
    dataset: Dataset, request: Request, on_progress: Callable[[Progress], None] | None = None
) -> Findings:
    if request.select not in CRITERIA:
        raise unknown_name("criterion", request.select, CRITERIA)
    request.check()
    views, units = dataset.views, column_units((*dataset.inputs, dataset.output), request.unit)
    names = Names(
        dataset.inputs, dataset.output, dataset.view_column, dataset.sigma_column, {}, units
    )
    _warn_of_flat_data(dataset)
    if request.unit and (
        bare := [one for one in (*names.inputs, names.output) if one not in units]
    ):
        logger.warning(
            "Units count only once every column has one. Still without: %s.", ", ".join(bare)
        )
    if request.source == "native":
        result = search_natively(dataset, request, units, on_progress)
        findings = _findings(result, names, views, native_aggregation(request))
        return replace(findings, ended_by=result.ended_by, agreement=result.agreement)
    aggregation = request.aggregation or ("worst" if request.formula is None else "pooled")
    if request.formula is not None:
        tree, typed = read_formula(request.formula, dataset.inputs, dataset.output)
        models = [fit_formula(tree, views, aggregation, request.random_state)]
        names = replace(names, symbols=typed)
    else:
        models = search_elsewhere(views, request)
    return _findings(_selection(models, views, request, aggregation), names, views, aggregation)


def refit_law(model: Model, views: Sequence[View]) -> Findings:
    """New parameters for these views, with the constants as they are."""
    hints = list(model.parameters.values())
    refitted = fit_formula(model.tree, views, constants=model.constants, hints=hints)
    selection = _selection([refitted], views, Request(), "worst")
    return _findings(selection, model.names, views, "worst", fixed_constants=True)


def _selection(
    models: Sequence[Model], views: Sequence[View], request: Request, aggregation: str
) -> Selection:
    over_views = "worst" if aggregation == "pooled" else aggregation
    losses = [training_loss(model, views, over_views, reduced=True) for model in models]
    # Rounding decides among exact laws, so they tie and the smallest wins.
    found = [
        Found(model, max(loss, EXACT_VARIANCE))
        for model, loss in zip(models, losses, strict=True)
        if loss < math.inf
    ]
    return select(found, views, request.select, request.top)


def _findings(
    selection: Selection,
    names: Names,
    views: Sequence[View],
    aggregation: str,
    fixed_constants: bool = False,
) -> Findings:
    if not selection.chosen:
        raise UserError("No model was found that is defined on all views and keeps to the limits.")
    groups = [selection.chosen], selection.front, selection.top, selection.rivals
    named = {
        id(one): replace(one, model=replace(one.model, names=names))
        for group in groups
        for one in group
    }
    (chosen,), front, top, rivals = ([named[id(one)] for one in group] for group in groups)
    model, pooled = chosen.model, aggregation == "pooled"
    uncertainty = standard_errors(model, views, pooled, fixed_constants)
    for symbols, n_views in uncertainty.entangled.items():
        labels = " and ".join(model.labels()[symbol] for symbol in symbols)
        problem = "can't be told apart" if len(symbols) > 1 else "is not settled by the data"
        logger.warning("%s %s in %d of %s.", labels, problem, n_views, counted(len(views), "view"))
    constants_by = None if fixed_constants else aggregation
    return Findings(chosen, front, top, rivals, uncertainty, constants_by)


def _warn_of_flat_data(dataset: Dataset) -> None:
    if flat := [view.name for view in dataset.views if len(view) > 1 and np.ptp(view.y) == 0]:
        logger.warning(
            "%s is constant in %s, such as %r.", dataset.output, counted(len(flat), "view"), flat[0]
        )
    spans = np.ptp(np.concatenate([view.X for view in dataset.views]), axis=0)
    for name in np.array(dataset.inputs)[spans == 0]:
        logger.warning("%s never varies, so no law can show its effect.", name)
