"""Checks on what an engine returns, before anything is built on it."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from manyview.core.views import View
from manyview.engines.contract import Support, exceeded_caps
from manyview.engines.runs import Proposal
from manyview.model.model import Model
from manyview.model.parser import parse
from manyview.model.rewriting.like_terms import n_merged_params
from manyview.model.settings import Settings
from manyview.stats.scores import training_loss

# On the root of the loss. Operon and PySR compute in float32, Operon with approximate functions.
_RELATIVE_TOLERANCE = 0.01
_TOLERANCE_OF_SCALE = 1e-4


def admit(
    candidates: Sequence[Mapping[str, Any]], views: Sequence[View]
) -> tuple[list[Proposal], list[str]]:
    """The candidates that are usable models, and why each other one isn't."""
    proposals, rejections = [], []
    for candidate in candidates:
        try:
            model = _model_of(candidate, views)
            model.predict(views[0].X, views[0].name)
        except ValueError as error:
            rejections.append(str(error))
        else:
            proposals.append(Proposal(model, candidate["loss"], candidate["criteria"]))
    return proposals, rejections


def _model_of(candidate: Mapping[str, Any], views: Sequence[View]) -> Model:
    if candidate.get("model"):
        return Model.from_dict(candidate["model"])
    return Model.lettered(
        parse(candidate["expression"]),
        candidate["constants"],
        candidate["parameters"],
        [view.name for view in views],
    )


def reproduces_loss(
    proposal: Proposal, views: Sequence[View], aggregation: str, reduced: bool
) -> bool:
    """Whether our evaluation agrees with the engine's; if not, the translation is suspect."""
    ours = training_loss(proposal.model, views, aggregation, reduced)
    theirs = proposal.engine_loss
    if theirs is None or not 0 <= theirs < math.inf:
        return False  # an overflow or a NaN is no figure to agree with
    scale = max(
        view.scale / np.min(view.error_scale if reduced or view.sigma is not None else 1)
        for view in views
    )
    return math.isclose(
        math.sqrt(ours),
        math.sqrt(theirs),
        rel_tol=_RELATIVE_TOLERANCE,
        abs_tol=_TOLERANCE_OF_SCALE * scale,
    )


def flags(
    proposal: Proposal, views: Sequence[View], settings: Settings, support: Support
) -> list[str]:
    """With every parameter counted, since an engine's env may lack the SymPy that merges them."""
    model = proposal.model
    is_sound = reproduces_loss(proposal, views, str(settings.aggregation), support.reduced_loss)
    counts = model.size, model.n_params, model.n_constants
    return ([] if is_sound else ["loss_mismatch"]) + exceeded_caps(*counts, settings, support)


def flags_in_study(
    stored: Sequence[str], model: Model | None, settings: Settings, support: Support
) -> list[str]:
    """A run's flags, for the model that the study takes from it and for one config's caps."""
    kept = [flag for flag in stored if flag == "loss_mismatch"]
    if model is None:
        return kept
    counts = model.size, counted_params(model, support), model.n_constants
    return kept + exceeded_caps(*counts, settings, support)


def counted_params(model: Model, support: Support) -> int:
    """The number of parameters that scores and caps go by.

    An engine that gives every leaf a weight of its own counts after like terms are merged.
    """
    return n_merged_params(model) if support.merges_terms else model.n_params
