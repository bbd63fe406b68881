"""Finds or fits a law for one dataset."""

import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from manyview.core.errors import UserError, counted, unknown_name
from manyview.core.views import Dataset, View
from manyview.engines.platforms import require_posix
from manyview.fitting.formula import read_formula
from manyview.fitting.multistart import fit_formula
from manyview.fitting.request import Request
from manyview.model.contract import Settings
from manyview.model.model import Model
from manyview.model.names import Names
from manyview.model.scores import training_loss
from manyview.model.selection import CRITERIA, Found, select
from manyview.model.tree import input_names
from manyview.model.uncertainty import Uncertainty, standard_errors
from manyview.native.options import Options, SearchOptions
from manyview.native.problem import check_settings
from manyview.native.search import Progress, search

# With no budget given, the search ends at the first of these.
_DEFAULT_CANDIDATES = 300_000
_DEFAULT_SECONDS = 14.0

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Findings:
    chosen: Found
    front: Sequence[Found]
    top: Sequence[Found]
    uncertainty: Uncertainty
    constants_by: str | None  # the aggregation that they minimise; None if they were given


def find_law(
    dataset: Dataset, request: Request, on_progress: Callable[[Progress], None] | None = None
) -> Findings:
    if request.select not in CRITERIA:
        raise unknown_name("criterion", request.select, CRITERIA)
    request.check()
    views = dataset.views
    names = Names(dataset.inputs, dataset.output, dataset.view_column, dataset.sigma_column)
    _warn_of_flat_data(dataset)
    aggregation = request.aggregation or ("worst" if request.formula is None else "pooled")
    if request.formula is not None:
        tree, typed = read_formula(request.formula, dataset.inputs, dataset.output)
        models = [fit_formula(tree, views, aggregation, request.random_state)]
        names = replace(names, symbols=typed)
    elif request.engine == "native":
        models = _search_natively(dataset, request, on_progress)
    else:
        models = _search_elsewhere(views, request)
    named = [replace(model, names=names) for model in models]
    return _findings(named, views, request, aggregation)


def refit_law(model: Model, views: Sequence[View]) -> Findings:
    """New parameters for these views, with the constants as they are."""
    hints = list(model.parameters.values())
    refitted = fit_formula(model.tree, views, constants=model.constants, hints=hints)
    return _findings([replace(refitted, names=model.names)], views, Request(), "worst", True)


def _findings(
    models: Sequence[Model],
    views: Sequence[View],
    request: Request,
    aggregation: str,
    fixed_constants: bool = False,
) -> Findings:
    pooled = aggregation == "pooled"
    found = [
        Found(model, training_loss(model, views, "worst" if pooled else aggregation, reduced=True))
        for model in models
    ]
    # Rounding decides among exact laws, so they tie and the smallest wins.
    finite = [replace(one, loss=max(one.loss, 1e-26)) for one in found if one.loss < math.inf]
    selection = select(finite, views, request.select, request.top)
    if not selection.chosen:
        raise UserError("No model was found that is defined on all views and keeps to the limits.")
    model = selection.chosen.model
    uncertainty = standard_errors(model, views, pooled, fixed_constants)
    for symbols, n_views in uncertainty.entangled.items():
        labels = " and ".join(model.labels()[symbol] for symbol in symbols)
        problem = "can't be told apart" if len(symbols) > 1 else "is not settled by the data"
        logger.warning("%s %s in %d of %s.", labels, problem, n_views, counted(len(views), "view"))
    constants_by = None if fixed_constants else aggregation
    return Findings(selection.chosen, selection.front, selection.top, uncertainty, constants_by)


def _settings(views: Sequence[View], request: Request, time_limit: float) -> Settings:
    smallest = min(views, key=len)
    if len(smallest) < 2:
        raise UserError(f"View {smallest.name!r} has only 1 row, and a search needs 2 or more.")
    settings = Settings(
        request.max_size,
        request.max_params,
        request.max_constants,
        request.operator_names,
        request.aggregation,
        request.random_state,
        time_limit if request.seconds is None else request.seconds,
    )
    check_settings(settings)
    if len(smallest) <= request.max_params:
        logger.warning(
            "View %r has only %d rows, so laws get at most %s.",
            smallest.name,
            len(smallest),
            counted(len(smallest) - 1, "parameter"),
        )
    return replace(settings, max_params=min(request.max_params, len(smallest) - 1))


def _search_natively(
    dataset: Dataset, request: Request, on_progress: Callable[[Progress], None] | None
) -> list[Model]:
    by_name = dict(zip(dataset.inputs, input_names(len(dataset.inputs)), strict=True))
    by_name = {symbol: symbol for symbol in by_name.values()} | by_name
    for name in (*request.increasing, *request.decreasing):
        if name not in by_name:
            raise unknown_name("input", name, dataset.inputs)
    unbudgeted = request.seconds is None and request.candidates is None
    settings = _settings(dataset.views, request, _DEFAULT_SECONDS if unbudgeted else math.inf)
    shared = {one.name: getattr(request, one.name) for one in fields(SearchOptions)}
    options = replace(
        Options(**shared),
        candidates=_DEFAULT_CANDIDATES if unbudgeted else request.candidates,
        top=max(request.top, Options.top),
        increasing=tuple(by_name[name] for name in request.increasing),
        decreasing=tuple(by_name[name] for name in request.decreasing),
    )
    result = search(dataset.views, settings, options, request.n_threads, on_progress)
    if result.ended_by == "interrupt":
        logger.warning(
            "Interrupted after %s; this is the best so far.",
            counted(result.candidates, "candidate"),
        )
    elif result.ended_by == "time" and unbudgeted:
        logger.warning(
            "Stopped at the default of %g s, after %s. A longer search (--seconds) may do better.",
            _DEFAULT_SECONDS,
            counted(result.candidates, "candidate"),
        )
    return [one.model for one in (*result.front, *result.top)]


def _search_elsewhere(views: Sequence[View], request: Request) -> list[Model]:
    require_posix(f"The engine {request.engine}")
    from manyview.engines.environments import engine_env, set_up
    from manyview.engines.search import run_search

    chosen = set_up(request.engine)
    settings = replace(_settings(views, request, chosen.time_limit), options=chosen.options)
    logger.info(
        "Starting %s. The first time, building its conda env takes minutes.", request.engine
    )
    env = engine_env(request.engine)
    run, _ = run_search(chosen.adapter, views, settings, env=env)
    for note in run.notes:
        logger.warning("%s %s.", request.engine, note)
    if not run.model:
        raise UserError(f"{request.engine} found no model: {run.cause}")
    if run.flags:
        logger.warning("%s's best model is flagged: %s.", request.engine, ", ".join(run.flags))
    return [run.model, *(other.model for other in run.front)]


def _warn_of_flat_data(dataset: Dataset) -> None:
    if flat := [view.name for view in dataset.views if len(view) > 1 and np.ptp(view.y) == 0]:
        logger.warning(
            "%s is constant in %s, such as %r.", dataset.output, counted(len(flat), "view"), flat[0]
        )
    spans = np.ptp(np.concatenate([view.X for view in dataset.views]), axis=0)
    for name in np.array(dataset.inputs)[spans == 0]:
        logger.warning("%s never varies, so no law can show its effect.", name)
