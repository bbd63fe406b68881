"""Turns a request into a search: by our own engine, or by another in its conda env."""

import logging
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, replace

from threadpoolctl import threadpool_limits

from manyview.core.errors import UserError, counted, unknown_name
from manyview.core.views import Dataset, Floats, View
from manyview.data.units import base_powers
from manyview.engines.platforms import require_posix
from manyview.fitting.request import Request
from manyview.model.contract import Settings
from manyview.model.model import Model
from manyview.model.tree import input_names
from manyview.native.options import DEFAULT_CONSTANTS, Options, SearchOptions
from manyview.native.problem import check_settings
from manyview.native.search import Progress, Result, search

# With no budget given, the search ends at the first of these. The time is only a safeguard: a
# search that it cuts short doesn't repeat.
_DEFAULT_CANDIDATES = 150_000
_DEFAULT_SECONDS = 60.0
# A law spells out its scales and amplitudes, so it needs more room than a mere curve.
_LAW_SIZE, _SIZE_AN_INPUT, _LARGEST_LAW = 20, 3, 30
_LAW_CONSTANTS = 3

logger = logging.getLogger(__name__)


def native_aggregation(request: Request) -> str:
    return request.aggregation or ("mean" if request.seeks_law else "worst")


def search_natively(
    dataset: Dataset,
    request: Request,
    units: Mapping[str, str],
    on_progress: Callable[[Progress], None] | None,
    is_pilot: bool = False,
) -> Result:
    increasing, decreasing = trends_of(dataset, request)
    settings, unbudgeted = native_settings(dataset, request, is_pilot), _is_unbudgeted(request)
    shared = {one.name: getattr(request, one.name) for one in fields(SearchOptions)}
    options = replace(
        Options(**shared),
        candidates=_DEFAULT_CANDIDATES if unbudgeted else request.candidates,
        cautious=False,
        increasing=increasing,
        decreasing=decreasing,
    )
    with threadpool_limits(1):  # NumPy's own threads would only spin on matrices this small
        result = search(
            dataset.views,
            replace(settings, aggregation=native_aggregation(request)),
            options,
            request.n_threads,
            on_progress,
            declared_powers(dataset, units),
            stops_early=request.candidates is None,
        )
    effort = counted(result.candidates, "candidate")
    if result.ended_by == "interrupt":
        logger.warning("Interrupted after %s; this is the best so far.", effort)
    elif result.ended_by == "time" and not is_pilot:
        logger.warning(
            "Cut short at the time limit, after %s. A longer search (--seconds) may do better.",
            effort,
        )
    return result


def native_settings(dataset: Dataset, request: Request, quietly: bool) -> Settings:
    seconds = _DEFAULT_SECONDS if _is_unbudgeted(request) else math.inf
    defaults = Settings(max_constants=DEFAULT_CONSTANTS, time_limit=seconds)
    if request.seeks_law:
        size = min(_LAW_SIZE + _SIZE_AN_INPUT * (len(dataset.inputs) - 1), _LARGEST_LAW)
        defaults = replace(defaults, max_size=size, max_constants=_LAW_CONSTANTS)
    return _settings(dataset.views, request, defaults, quietly)


def declared_powers(dataset: Dataset, units: Mapping[str, str]) -> Floats | None:
    columns = (*dataset.inputs, dataset.output)
    return base_powers([units[one] for one in columns]) if {*columns} <= units.keys() else None


def _is_unbudgeted(request: Request) -> bool:
    return request.seconds is None and request.candidates is None


def trends_of(dataset: Dataset, request: Request) -> list[tuple[str, ...]]:
    """The inputs that the law must rise with, and those that it must fall with."""
    by_name = dict(zip(dataset.inputs, input_names(len(dataset.inputs)), strict=True))
    by_name = {symbol: symbol for symbol in by_name.values()} | by_name
    for name in (*request.increasing, *request.decreasing):
        if name not in by_name:
            raise unknown_name("input", name, dataset.inputs)
    return [
        tuple(by_name[name] for name in one) for one in (request.increasing, request.decreasing)
    ]


def search_elsewhere(views: Sequence[View], request: Request) -> list[Model]:
    require_posix(f"The engine {request.engine}")
    from manyview.engines.environments import engine_env, set_up
    from manyview.engines.search import run_search

    chosen = set_up(request.engine)
    defaults = Settings(
        max_constants=DEFAULT_CONSTANTS, time_limit=chosen.time_limit, options=chosen.options
    )
    settings = _settings(views, request, defaults)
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


def _settings(
    views: Sequence[View], request: Request, defaults: Settings, quietly: bool = False
) -> Settings:
    smallest = min(views, key=len)
    if len(smallest) < 2:
        raise UserError(f"View {smallest.name!r} has only 1 row, and a search needs 2 or more.")
    settings = Settings(
        defaults.max_size if request.max_size is None else request.max_size,
        request.max_params,
        defaults.max_constants if request.max_constants is None else request.max_constants,
        request.operator_names,
        request.aggregation,
        request.random_state,
        defaults.time_limit if request.seconds is None else request.seconds,
        defaults.options,
    )
    check_settings(settings)
    if len(smallest) <= request.max_params and not quietly:
        logger.warning(
            "View %r has only %d rows, so laws get at most %s.",
            smallest.name,
            len(smallest),
            counted(len(smallest) - 1, "parameter"),
        )
    return replace(settings, max_params=min(request.max_params, len(smallest) - 1))
