"""What a fit or a search gives a Python program."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from manyview.core.views import Floats
from manyview.errors import UserError, unknown_name
from manyview.fitting import stored
from manyview.fitting.findings import Findings
from manyview.fitting.inverse import Inverter
from manyview.fitting.predicting import NEW_VIEW, Predictor
from manyview.report import exports, frames, pages, population, summary
from manyview.report.tables import Summary
from manyview.specifying.options import OF_ONE_FIGURE

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, repr=False, eq=False)
class Result(Findings):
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
        the `name` of its form, or None. Your rivals follow them.
    none_of_these : float or None
        The weight of all other laws. With the shortlist's weights it sums to 1.
    edge : list
        For each listed law and rival: its `law`, `name`, whether it is a `rival`, and its `error`
        on the last quarter of the range if fitted without that, as a share of y.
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

    @classmethod
    def showing(cls, findings: Findings) -> Self:
        return cls(**{field.name: getattr(findings, field.name) for field in fields(findings)})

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
        if not self.estimate.population:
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

    def predict(self, data: Any, view: Any = None, law_only: bool = False) -> Floats:
        """The prediction at each row of a DataFrame, or of an array of inputs.

        After a search it is the forecast of the best laws, unless you ask for the `law_only`.

        `view` is one label for all rows, or a label for each. By default it is the DataFrame's
        view column. A row with an empty cell gives NaN. Several y columns each get a column.
        """
        table = self._predictor(None, law_only).of_data(data, view)
        return table if self.model.names.outputs else table[:, 0]

    def band(
        self,
        data: Any,
        view: Any = None,
        kind: str = "confidence",
        sigma: Any = None,
        law_only: bool = False,
    ) -> "DataFrame":
        """The `prediction` at each row, with the `lower` and `upper` end of its interval.

        A "confidence" interval is for the curve. A "prediction" interval is for a new
        measurement, whose `sigma` you may give.
        """
        return frames.band_frame(
            self._predictor(kind, law_only).of_data(data, view, sigma),
            data,
            self.model.names.outputs,
        )

    def inverse(
        self,
        y: Any,
        view: Any = None,
        interval: str | None = None,
        others: Any = (),
        law_only: bool = False,
    ) -> "DataFrame":
        """The first input at which the law gives each y, as `prediction`, with a `note`.

        `interval` is "prediction" for one new measurement, or "confidence" for an exact y.
        `others` are the values of any further inputs.
        """
        inverter = Inverter(self._predictor(interval, law_only))
        y = np.atleast_1d(np.asarray(y, float))
        views = [*map(self._view_named, np.broadcast_to(np.asarray(view, object), y.shape))]
        rows = inverter.of_rows(y, np.tile(np.ravel(others) * 1.0, (len(y), 1)), views)
        return frames.inverse_frame(rows, inverter.header)

    def _predictor(self, interval: str | None, law_only: bool) -> Predictor:
        model = self.model.alone() if law_only else self.model
        return Predictor(model, interval, self.estimate.level)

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
        **others: Any,
    ) -> Any:
        """A Matplotlib figure of the law through the data, for these views or for all.

        Of more than 40 views, it has those that fit worst. Save it with `savefig`. Given `ax`,
        it draws the data, curves and bands there, and returns those Axes. A population is drawn
        as its band and a predictive check, unless you name views.

        The `others` are `linear`, `x_label`, `y_label`, `size`, `order` and `extend`, as for a fit.
        """
        from manyview.report import figures  # here, since Matplotlib is slow to load

        names = [str(views)] if isinstance(views, str | int) else [*map(str, views)]
        given: dict[str, Any] = {
            "log_x": log_x,
            "log_y": log_y,
            "overlay": overlay,
            "mean_sd": mean_sd,
            **others,
        }
        for name in others.keys() - {*OF_ONE_FIGURE}:
            raise unknown_name("option of a figure", name, OF_ONE_FIGURE)
        looks = replace(
            self.options, **{name: one for name, one in given.items() if one is not None}
        )
        if ax is None and not names and figures.shows_population(self.estimate, looks):
            return figures.population_figure(self.estimate, looks)
        if ax is None:
            return figures.fit_figures(self.estimate, looks, 1, names, self.own_rivals)[0]
        return figures.draw_on(ax, self.estimate, looks, names, self.own_rivals)

    def plot_collapse(self) -> Any:
        """A Matplotlib figure of the views on their master curve."""
        from manyview.report import figures

        if not self.model.names.master:
            raise UserError('This fit has no master curve. Ask for one with template="b*f(t/a)".')
        return figures.master_figure(self.estimate, self.options)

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
            stored.write(Path(path), self)
            self.model.say_what_is_not_stored()
        else:
            exports.write_all(self, Path(path), "manyview.fit")

    @classmethod
    def load(cls, path: str | PathLike[str], function: stored.Code = None) -> Self:
        """Read what `save` or `manyview fit --out` wrote.

        A file holds no code, so give again a Python `function` that is no plain formula.
        """
        return cls.showing(stored.read(Path(path), function))
