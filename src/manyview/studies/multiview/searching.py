"""One search of a study, on as much of the training rows as its set-up may see."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from manyview.core.views import Split, View
from manyview.data.splitting.holding_out import views_in_turn, withholding
from manyview.engines.runs import Proposal, Run
from manyview.engines.search import run_search
from manyview.errors import UserError
from manyview.model.model import Model
from manyview.model.names import Names
from manyview.model.settings import Settings


def as_searched(split: Split, origin: Mapping[str, Any]) -> Split:
    """The race withholds a view from the study's own split."""
    how = origin["split"]
    return withholding(split, 1, how["seed"]) if how.get("withholds_a_view") else split


def search(
    adapter: str,
    split: Split,
    names: Names,
    origin: Mapping[str, Any],
    settings: Settings,
    grace: float,
) -> tuple[Run, str]:
    """The run and the engine's output. Its models have parameters for every training view."""
    views = as_searched(split, origin).given
    if origin["settings"].get("error_bars") is False:
        views = tuple(replace(view, sigma=None) for view in views)
    n_searched = min(origin["settings"].get("searched_views", len(views)), len(views))
    searched = [views[index] for index in views_in_turn(len(views), n_searched, settings.seed)]
    run, output = run_search(adapter, searched, settings, grace, names=names)
    return (run if n_searched == len(views) else _extended(run, views)), output


def _extended(run: Run, views: Sequence[View]) -> Run:
    """Each model is refitted to all views, and those of the front that can't be are dropped."""
    front = []
    for proposal in run.front:
        with suppress(UserError):
            front.append(Proposal(_for_all(proposal.model, views), None))
    run = replace(run, front=front, engine_loss=None, criteria={}, history=())
    try:
        return replace(run, model=run.model and _for_all(run.model, views))
    except UserError as error:
        cause = f"its model can't be refitted to all views. {error}"
        return replace(run, model=None, status="failed", cause=cause)


def _for_all(model: Model, views: Sequence[View]) -> Model:
    """One view can't tell what the views share, so each gets its own value of every number."""
    from manyview.estimation.lifting import fitted_to, lifted

    return fitted_to(lifted(model) if len(model.parameters) == 1 else model, views)
