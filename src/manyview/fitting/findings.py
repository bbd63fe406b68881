"""All that a fit or a search has found."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from manyview.core.errors import UserError
from manyview.core.views import View
from manyview.fitting.conditions import Conditioning
from manyview.fitting.diagnosis import diagnose
from manyview.fitting.estimate import Estimate
from manyview.fitting.formula_fit import Method
from manyview.fitting.library.contest import Naming
from manyview.fitting.request import Request
from manyview.fitting.searched import Searched
from manyview.model.criteria import EXACT_VARIANCE
from manyview.model.model import Model
from manyview.model.names import Names
from manyview.model.scores import training_loss, worst_view_score
from manyview.model.selection import Found
from manyview.native.search import Ending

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
    warnings: Sequence[str] = ()
    naming: Naming = field(default_factory=Naming)
    # Of a native search.
    ended_by: Ending | None = None
    agreement: tuple[int, int] = (0, 0)
    # With conditions.
    conditioning: Conditioning | None = None
    curve: "Findings | None" = None  # before the parameters were tied to them

    def warned(self) -> "Findings":
        for warning in (warnings := diagnose(self.estimate)):
            logger.warning("%s", warning)
        return replace(self, warnings=warnings)

    def scores(self, found: Found) -> dict[str, float]:
        model, views = found.model, self.estimate.views
        score = worst_view_score(model, views, [view.scale for view in views], model.n_params)
        counts = {"size": model.size, "n_params": model.n_params, "n_constants": model.n_constants}
        return {**counts, "train_mse": score.value, "loss": found.loss, **found.criteria}


def of_fit(model: Model, views: Sequence[View], method: Method, request: Request) -> Findings:
    estimate = Estimate(model, views, method, request.level)
    criteria, loss = estimate.criteria(), with_loss(estimate.free, estimate.working, method).loss
    found = Found(
        estimate.model, loss, criteria | ({"tempered": 0.0} if request.select == "tempered" else {})
    )
    return Findings(found, [found], [found][: request.top], [], estimate, request.select, criteria)


def of_search(
    searched: Searched, names: Names, views: Sequence[View], method: Method, request: Request
) -> Findings:
    selection, law = searched.selection, searched.naming.law
    if not selection.chosen:
        raise UserError("No model was found that is defined on all views and keeps to the limits.")

    def named(model: Model, name: str | None = None) -> Model:
        return replace(model, names=replace(names, symbols=model.names.symbols, law=name))

    method = replace(method, wishes=searched.sketch.wishes) if searched.sketch else method
    estimate = Estimate(
        named(selection.chosen.model, law.name if law else None), views, method, request.level
    )
    chosen = replace(selection.chosen, model=estimate.model)
    front, top, rivals = (
        [
            chosen if one is selection.chosen else replace(one, model=named(one.model))
            for one in group
        ]
        for group in (selection.front, selection.top, selection.rivals)
    )
    findings = Findings(chosen, front, top, rivals, estimate, request.select, estimate.criteria())
    return replace(
        findings, naming=searched.naming, ended_by=searched.ended_by, agreement=searched.agreement
    )


def with_loss(model: Model, views: Sequence[View], method: Method) -> Found:
    over_views = "worst" if method.aggregation == "pooled" else method.aggregation
    # Rounding decides among exact laws, so they tie and the smallest wins.
    return Found(model, max(training_loss(model, views, over_views, reduced=True), EXACT_VARIANCE))
