"""Turns the options of a fit into a search: by our own engine, or by another in its conda env."""

import logging
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, replace

from threadpoolctl import threadpool_limits

from manyview.core.views import Dataset, Floats, View
from manyview.data.values.units import powers_of
from manyview.engines.platforms import require_posix
from manyview.errors import UserError, counted, unknown_name
from manyview.expression.tree import input_names
from manyview.model.families.normal import as_given
from manyview.model.model import Model
from manyview.model.settings import Settings
from manyview.native.options import DEFAULT_CONSTANTS, Options, SearchOptions
from manyview.native.problem import check_settings
from manyview.native.search import Progress, SearchResult, search
from manyview.specifying.options import FitOptions

# With no budget given, the search ends at the first of these. The time is only a safeguard: a
# search that it cuts short doesn't repeat.
# Of one input, the known laws and their neighbours leave the genetic search less to find.
_CANDIDATES_FOR_ONE_INPUT, _CANDIDATES_FOR_SEVERAL = 60_000, 150_000
_DEFAULT_SECONDS = 60.0
# A law spells out its scales and amplitudes, so it needs more room than a mere curve.
_LAW_SIZE, _SIZE_AN_INPUT, _LARGEST_LAW = 20, 3, 30
_LAW_CONSTANTS = 3

logger = logging.getLogger(__name__)


def native_aggregation(options: FitOptions) -> str:
    return options.aggregation or "mean"


def default_candidates(dataset: Dataset) -> int:
    return _CANDIDATES_FOR_ONE_INPUT if len(dataset.inputs) == 1 else _CANDIDATES_FOR_SEVERAL


def search_natively(
    dataset: Dataset,
    options: FitOptions,
    units: Mapping[str, str],
    on_progress: Callable[[Progress], None] | None,
    is_pilot: bool = False,
) -> SearchResult:
    increasing, decreasing = trends_of(dataset, options)
    settings, unbudgeted = native_settings(dataset, options, is_pilot), _is_unbudgeted(options)
    shared = {one.name: getattr(options, one.name) for one in fields(SearchOptions)}
    own = replace(
        Options(**shared),
        candidates=default_candidates(dataset) if unbudgeted else options.candidates,
        cautious=False,
        increasing=increasing,
        decreasing=decreasing,
    )
    with threadpool_limits(1):  # NumPy's own threads would only spin on matrices this small
        result = search(
            dataset.views,
            replace(settings, aggregation=native_aggregation(options)),
            own,
            options.n_threads,
            on_progress,
            declared_powers(dataset, units),
            stops_early=options.candidates is None,
            family=as_given(dataset.views),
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


def native_settings(
    dataset: Dataset, options: FitOptions, quietly: bool, is_pooled: bool = False
) -> Settings:
    seconds = _DEFAULT_SECONDS if _is_unbudgeted(options) else math.inf
    size = min(_LAW_SIZE + _SIZE_AN_INPUT * (len(dataset.inputs) - 1), _LARGEST_LAW)
    defaults = Settings(max_size=size, max_constants=_LAW_CONSTANTS, time_limit=seconds)
    return (
        _asked(options, defaults)
        if is_pooled
        else _settings(dataset.views, options, defaults, quietly)
    )


def declared_powers(dataset: Dataset, units: Mapping[str, str]) -> Floats | None:
    columns = (*dataset.inputs, dataset.output)
    return powers_of(columns, units)


def _is_unbudgeted(options: FitOptions) -> bool:
    return options.seconds is None and options.candidates is None


def trends_of(dataset: Dataset, options: FitOptions) -> list[tuple[str, ...]]:
    """The inputs that the law must rise with, and those that it must fall with."""
    by_name = dict(zip(dataset.inputs, input_names(len(dataset.inputs)), strict=True))
    by_name = {symbol: symbol for symbol in by_name.values()} | by_name
    for name in (*options.increasing, *options.decreasing):
        if name not in by_name:
            raise unknown_name("input", name, dataset.inputs)
    return [
        tuple(by_name[name] for name in one) for one in (options.increasing, options.decreasing)
    ]


def search_elsewhere(views: Sequence[View], options: FitOptions) -> list[Model]:
    require_posix(f"The engine {options.engine}")
    from manyview.engines.environments import engine_env, set_up
    from manyview.engines.search import run_search

    chosen = set_up(options.engine)
    defaults = Settings(
        max_constants=DEFAULT_CONSTANTS, time_limit=chosen.time_limit, options=chosen.options
    )
    settings = _settings(views, options, defaults)
    logger.info(
        "Starting %s. The first time, building its conda env takes minutes.", options.engine
    )
    env = engine_env(options.engine)
    run, _ = run_search(chosen.adapter, views, settings, env=env)
    for note in run.notes:
        logger.warning("%s %s.", options.engine, note)
    if not run.model:
        raise UserError(f"{options.engine} found no model: {run.cause}")
    if run.flags:
        logger.warning("%s's best model is flagged: %s.", options.engine, ", ".join(run.flags))
    return [run.model, *(other.model for other in run.front)]


def _settings(
    views: Sequence[View], options: FitOptions, defaults: Settings, quietly: bool = False
) -> Settings:
    smallest = min(views, key=len)
    if len(smallest) < 2:
        raise UserError(f"View {smallest.name!r} has only 1 row, and a search needs 2 or more.")
    settings = _asked(options, defaults)
    if len(smallest) <= options.bred_params and not quietly:
        logger.warning(
            "View %r has only %d rows, so laws get at most %s.",
            smallest.name,
            len(smallest),
            counted(len(smallest) - 1, "parameter"),
        )
    return replace(settings, max_params=min(options.bred_params, len(smallest) - 1))


def _asked(options: FitOptions, defaults: Settings) -> Settings:
    settings = Settings(
        defaults.max_size if options.max_size is None else options.max_size,
        options.bred_params,
        defaults.max_constants if options.max_constants is None else options.max_constants,
        options.operator_names,
        options.aggregation,
        options.random_state,
        defaults.time_limit if options.seconds is None else options.seconds,
        defaults.options,
    )
    check_settings(settings)
    return settings
