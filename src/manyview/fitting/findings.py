"""All that a fit or a search has found."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from manyview.core.views import Dataset, Floats
from manyview.inference.derived import Table, derive
from manyview.inference.diagnosis import diagnose
from manyview.inference.estimate import Estimate
from manyview.inference.second_minimum import second_minimum
from manyview.model.families.normal import Constant
from manyview.model.model import Model
from manyview.search.conditions.conditioning import Conditioning
from manyview.search.discover.proposal import Proposal
from manyview.specifying.declared import named_pairs
from manyview.specifying.options import FitOptions
from manyview.stats.scores import search_loss, worst_view_score
from manyview.stats.selection import Scored, Selection

logger = logging.getLogger(__name__)


@dataclass(frozen=True, repr=False, eq=False)
class Findings:
    """The plain data of a `Result`, whose docstring says what they are."""

    dataset: Dataset
    options: FitOptions
    estimate: Estimate  # of the chosen law
    selection: Selection
    proposal: Proposal  # with conditions, of the curves before their parameters were tied
    conditioning: Conditioning | None
    warnings: Sequence[str]

    @classmethod
    def of(
        cls,
        dataset: Dataset,
        options: FitOptions,
        estimate: Estimate,
        proposal: Proposal | None = None,
        conditioning: Conditioning | None = None,
    ) -> Self:
        proposal = proposal or Proposal(Selection.of_one(estimate.model))
        selection = Selection.of_one(estimate.model) if conditioning else proposal.selection
        old, loss = selection.chosen, selection.chosen.loss if selection.chosen else math.nan
        if math.isnan(loss):  # no search has scored it
            working = estimate.family.working(estimate.views, estimate.free)
            loss = search_loss(estimate.free, working, estimate.method.aggregation)
        tempered = (
            {"tempered": old.criteria.get("tempered", 0.0)}
            if old and options.select == "tempered"
            else {}
        )
        chosen = replace(
            old or Scored(estimate.model, loss),
            model=estimate.model,
            loss=loss,
            criteria=estimate.criteria.by_name() | tempered,
        )
        selection = selection.mapped(lambda one: chosen if one is old else one)
        proposal = proposal if conditioning else replace(proposal, selection=selection)
        return cls(
            dataset,
            replace(options, mean_sd=True) if dataset.is_summarised else options,
            estimate,
            selection,
            proposal,
            conditioning,
            diagnose(estimate, options.errors == "constant" and estimate.family.base == Constant()),
        )

    @cached_property
    def derivations(self) -> tuple[Table, Table]:
        """The derived values and the ratios."""
        is_view = any(view.name == self.options.reference for view in self.estimate.views)
        is_group = self.options.group and self.options.reference in self.dataset.levels_of(
            self.options.group
        )
        return derive(
            self.estimate,
            self._derived_formulas,
            self.options.reference
            if is_view and not (is_group or self.model.names.master)
            else None,
            relations={
                dependence.name: dependence.relation.tree
                for dependence in (self.conditioning.dependences if self.conditioning else ())
                if dependence.relation
            },
        )

    @property
    def _derived_formulas(self) -> dict[str, str]:
        usual = {} if self.conditioning else self.proposal.naming.derived
        return {**usual, **dict(named_pairs(self.options.derive, "--derive"))}

    @cached_property
    def typical_derived(self) -> dict[str, dict[str, list[float]]]:
        """Of a population's typical values: by name and group, the value and its interval."""
        labels, *tables = self.estimate.typical_tables()
        table = derive(self.estimate, self._derived_formulas, None, tables)[0] if labels else {}
        return {
            name: dict(zip(labels, column.tolist(), strict=True)) for name, column in table.items()
        }

    @cached_property
    def second_minimum(self) -> Floats | None:
        """Other values that fit about as well, by view, or NaN."""
        return second_minimum(self.estimate)

    @np.errstate(all="ignore")
    def with_intervals(self) -> Self:
        """Works out all that rests on profiles. Only the regressor waits until it is asked."""
        _ = self.estimate.intervals, self.derivations, self.second_minimum
        return self

    def warn(self) -> Self:
        for warning in self.warnings:
            logger.warning("%s", warning)
        return self

    @property
    def model(self) -> Model:
        return self.estimate.model

    @property
    def name(self) -> str | None:
        return self.model.names.law

    @property
    def front(self) -> list[Scored]:
        return self.selection.front

    @property
    def top(self) -> list[Scored]:
        return self.selection.top

    @property
    def rivals(self) -> list[Scored]:
        return self.selection.rivals

    @property
    def shortlist(self) -> list[Scored]:
        return self.proposal.selection.shortlist

    @property
    def own_rivals(self) -> list[Model]:
        """The user's, unless one is the chosen law."""
        others = [] if self.conditioning else self.shortlist[1:]
        return [law.model for law in others if law.is_rival]

    @property
    def none_of_these(self) -> float | None:
        """The weight of all laws that the shortlist lacks."""
        weights = [law.weight for law in self.shortlist if law.weight is not None]
        return max(1 - sum(weights), 0.0) if weights else None

    @property
    def edge(self) -> list[dict[str, Any]]:
        return [
            {"law": law.model.formula, "name": law.name, "rival": law.is_rival, "error": law.edge}
            for law in self.shortlist
            if law.edge is not None
        ]

    @property
    def verdict(self) -> str | None:
        return self.proposal.verdict.kind if self.proposal.verdict else None

    @property
    def next(self) -> list[dict[str, Any]]:
        names = self.dataset.given_inputs
        return [
            {
                "view": one.view,
                "inputs": dict(zip(names, one.inputs, strict=False)),
                "rows": one.rows,
            }
            for one in self.proposal.next
        ]

    @property
    def log_likelihood(self) -> float:
        return self.estimate.criteria.log_likelihood

    @property
    def aic(self) -> float:
        return self.estimate.criteria.aic

    @property
    def bic(self) -> float:
        return self.estimate.criteria.bic

    def scores(self, found: Scored) -> dict[str, float]:
        model, views = found.model, self.dataset.views
        score = worst_view_score(model, views, [view.scale for view in views], model.n_params)
        counts = {"size": model.size, "n_params": model.n_params, "n_constants": model.n_constants}
        return {**counts, "train_mse": score.value, "loss": found.loss, **found.criteria}
