"""All that a fit or a search has found."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from manyview.core.views import Dataset, Floats
from manyview.errors import UserError
from manyview.fitting import stored
from manyview.fitting.conditions.conditioning import Conditioning
from manyview.fitting.discover.proposal import Proposal
from manyview.fitting.infer.derived import Table, derive
from manyview.fitting.infer.diagnosis import diagnose
from manyview.fitting.infer.estimate import Estimate
from manyview.fitting.infer.second_minimum import second_minimum
from manyview.fitting.inverse import Inverter
from manyview.fitting.options import FitOptions
from manyview.fitting.population.estimate import PooledEstimate
from manyview.fitting.predicting import NEW_VIEW, Predictor
from manyview.fitting.solve.declared import named_pairs
from manyview.model.model import Model
from manyview.report import exports, frames, pages, population, summary
from manyview.report.tables import Summary
from manyview.stats.families.normal import Constant
from manyview.stats.scores import search_loss, worst_view_score
from manyview.stats.selection import Scored, Selection

if TYPE_CHECKING:
    from pandas import DataFrame

logger = logging.getLogger(__name__)


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    """What `manyview.fit` returns. A notebook shows it by itself.

    Attributes
    ----------
    model : Model
        The law, with its fitted values.
    name : str or None
        Its name in the library. After a search, only if the data make that law likely.
    verdict : str or None
        After a search: "identified", "ambiguous" or "no_law".
    shortlist : list
        Up to ten laws that the data allow, the chosen first. Each entry has `model`, `weight` and
        the `name` of its form, or None.
    next : list
        The measurements that would best tell those apart: each a `view`, its `inputs` and `rows`.
    log_likelihood, aic, bic : float
        As R gives them: with all constants, and with an estimated noise level among the values.
    warnings : list
        What to know before trusting the fit.
    front, top, rivals : list
        After a search: the best law of each size, those of lowest loss, and those that the data
        can hardly tell from the chosen. Each entry has `model`, `loss` and `criteria`.
    """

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
            loss = search_loss(estimate.free, estimate.working, estimate.method.aggregation)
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
            self.options.reference if is_view and not is_group else None,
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
        if not isinstance(self.estimate, PooledEstimate):
            return {}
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

    def summary(self, verbose: bool = False) -> Summary:
        """What `manyview fit` prints, as text."""
        return Summary.of(summary.blocks_of(self, verbose))

    def __repr__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return pages.fragment(summary.blocks_of(self, verbose=False))

    def values(self) -> "DataFrame":
        """A row for each view, and a column for each fitted value."""
        return frames.values_frame(self.estimate)

    def intervals(self) -> "DataFrame":
        """By view and name: `value`, `stderr`, the interval's `low` and `high`, `unit` and `note`.

        Constants stand under the view "(all)".
        """
        return frames.intervals_frame(self.estimate)

    def derived(self) -> "DataFrame":
        """By view and name: the `value`, `low` and `high` of what `derive` and the library ask."""
        return frames.estimates_frame(self.derivations[0], self.estimate)

    def ratios(self) -> "DataFrame":
        """Likewise, each parameter and derived value as a multiple of the `reference` view's."""
        if self.options.reference is None:
            raise UserError("Ratios need a view to refer to. Give its label as reference.")
        return frames.estimates_frame(self.derivations[1], self.estimate)

    def population(self) -> "DataFrame":
        """By `name` and `what`: typical values, spreads, shrinkage, correlations and effects.

        `of` says which group, condition or other value a row is of.
        """
        if not isinstance(self.estimate, PooledEstimate):
            raise UserError("This fit has no population. Fit with population=True.")
        return frames.frame_of(
            population.table_rows(self.estimate, self.options.reference), population.COLUMNS
        )

    def goodness(self) -> "DataFrame":
        """By view and for "(all)": `rows`, `dof`, `rss`, `r2`, and with sigma `chi2` and `p`."""
        return frames.goodness_frame(self.estimate)

    def covariance(self, view: str | None = None) -> "DataFrame":
        """Of all fitted values, or of one view's parameters and the constants."""
        return frames.covariance_frame(self.estimate, None if view is None else str(view))

    def fitted(self) -> "DataFrame":
        """The rows that were fitted, each with its `prediction` and `residual`."""
        return frames.fitted_frame(self.estimate)

    def predict(self, data: Any, view: Any = None) -> Floats:
        """The law's value at each row of a DataFrame, or of an array of inputs.

        `view` is one label for all rows, or a label for each. By default it is the DataFrame's
        view column. A row with an empty cell gives NaN. Several y columns each get a column.
        """
        table = Predictor(self.model, None, self.estimate.level).of_data(data, view)
        return table if self.model.names.outputs else table[:, 0]

    def band(
        self, data: Any, view: Any = None, kind: str = "confidence", sigma: Any = None
    ) -> "DataFrame":
        """The `prediction` at each row, with the `lower` and `upper` end of its interval.

        A "confidence" interval is for the curve. A "prediction" interval is for a new
        measurement, whose `sigma` you may give.
        """
        return frames.band_frame(
            Predictor(self.model, kind, self.estimate.level).of_data(data, view, sigma),
            data,
            self.model.names.outputs,
        )

    def inverse(
        self, y: Any, view: Any = None, interval: str | None = None, others: Any = ()
    ) -> "DataFrame":
        """The first input at which the law gives each y, as `prediction`, with a `note`.

        `interval` is "prediction" for one new measurement, or "confidence" for an exact y.
        `others` are the values of any further inputs.
        """
        inverter, y = (
            Inverter(Predictor(self.model, interval, self.estimate.level)),
            np.atleast_1d(np.asarray(y, float)),
        )
        labels = np.broadcast_to(np.asarray(view, object), y.shape)
        rows = [
            inverter.of_view(
                y[[at]], np.array([others], float).reshape(1, -1), self._view_named(label)
            )[0]
            for at, label in enumerate(labels)
        ]
        return frames.inverse_frame(rows, inverter.header)

    def _view_named(self, label: Any) -> str:
        """A population takes new views too."""
        is_open = self.model.population and self.model.population.is_random
        return NEW_VIEW if is_open and label is None else self.model.view_named(label)

    def plot(
        self,
        views: Sequence[str] = (),
        log_x: bool | None = None,
        log_y: bool | None = None,
        ax: Any = None,
        overlay: bool | None = None,
        mean_sd: bool | None = None,
    ) -> Any:
        """A Matplotlib figure of the law through the data, for these views or for all.

        Of more than 40 views, it has those that fit worst. Save it with `savefig`. Given `ax`,
        it draws the data, curves and bands there, and returns those Axes. A population is drawn
        as its band and a predictive check, unless you name views.
        """
        from manyview.report import figures  # here, since Matplotlib is slow to load

        names = [str(views)] if isinstance(views, str | int) else [*map(str, views)]
        given: dict[str, Any] = {
            "log_x": log_x,
            "log_y": log_y,
            "overlay": overlay,
            "mean_sd": mean_sd,
        }
        looks = replace(
            self.options, **{name: one for name, one in given.items() if one is not None}
        )
        if ax is None and not names and figures.shows_population(self.estimate, looks):
            return figures.population_figure(self.estimate, looks)
        if ax is None:
            return figures.fit_figures(self.estimate, looks, 1, names)[0]
        return figures.draw_on(ax, self.estimate, looks, names)

    def plot_conditions(self) -> Any:
        """A Matplotlib figure of each parameter against each `condition`."""
        from manyview.report import figures

        if not self.conditioning or not self.conditioning.dependences:
            raise UserError("This fit has no condition, or no parameter to set against it.")
        return figures.conditions_figure(self.conditioning, self.dataset)

    def save(self, path: str | PathLike[str]) -> None:
        """To one file if `path` ends in .json, and else to a folder with all that `--out` writes.

        The file holds the rows that were fitted. `manyview predict` and `Model.load` read it too.
        """
        if Path(path).suffix.lower() == ".json":
            stored.write(Path(path), vars(self))
        else:
            exports.write_all(self, Path(path), "manyview.fit")

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read what `save` or `manyview fit --out` wrote."""
        return cls(**stored.read(Path(path)))
