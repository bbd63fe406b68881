"""Multi-view symbolic regression as a scikit-learn estimator."""

import copy
import inspect
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from manyview.core.errors import UserError, unknown_name
from manyview.core.views import Dataset, Floats, View
from manyview.data.columns import Columns
from manyview.data.readers import read_dataset
from manyview.data.tables import Layout
from manyview.fitting import arrays, data_frames
from manyview.fitting.blocks import Summary
from manyview.fitting.findings import Findings
from manyview.fitting.fit import find_law
from manyview.fitting.predicting import Predictor
from manyview.fitting.refit import held_out_predictions, refit_law
from manyview.fitting.request import Request
from manyview.fitting.summary import summarise
from manyview.model.tree import input_names

_NEEDS_VIEWS = (
    "The law has parameters for each view, so pass views. In cross-validation, set "
    "sklearn.set_config(enable_metadata_routing=True), call set_fit_request(views=True) and "
    "set_score_request(views=True) on the regressor, and give params={'views': views}. "
    "For GroupKFold, add 'groups': views."
)


class MultiViewRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Finds one formula for all views, with its parameters fitted to each.

    A view is one of several related datasets, such as one subject or one experiment.
    Without `views`, this is ordinary symbolic regression.

    The keywords are the options of `manyview fit`, such as `formula`, `max_size` and `seconds`,
    with `random_state` for the seed.

    Attributes
    ----------
    model_ : Model
        The chosen law.
    name_ : str or None
        Its name in the library.
    ties_ : list
        The names of further laws that fit about as well.
    front_ : list
        The best law of each size, smallest first. Each entry has `model`, `loss` and
        `criteria`, a mapping with the keys "mdl", "bic" and "aic".
    top_ : list
        The distinct laws of lowest loss, as entries of the same kind.
    standard_errors_ : Uncertainty
        Of the chosen law's values, in the model's own symbols, as in `.constants["K1"]` and
        `.parameters[view]["A"]`.
    """

    def __init__(self, **options: Any) -> None:
        for name, value in vars(Request(**options)).items():
            setattr(self, name, value)

    # scikit-learn, notebooks and help() read the keywords from here.
    __init__.__signature__ = inspect.signature(Request.__init__)  # type: ignore[attr-defined]

    def fit(
        self,
        X: ArrayLike | PathLike[str],
        y: ArrayLike | None = None,
        views: ArrayLike | None = None,
        sigma: ArrayLike | None = None,
    ) -> Self:
        """Search for a law, or fit `formula` if one was given.

        Parameters
        ----------
        X : array-like of shape (rows, inputs), or a path
            The rows of all views. A DataFrame's column names appear in the law. A file or folder
            is read as by `manyview fit`, and the other arguments then name its columns.
        y : array-like of shape (rows,)
            What the law should explain. With `wide=True` it has a column for each view.
        views : array-like of shape (rows,)
            The label of each row's view. Labels are turned into text. By default all rows
            are one view.
        sigma : array-like of shape (rows,), or a number
            The standard uncertainty of each y.

        Notes
        -----
        A row that is masked in any argument is left out.

        Raises
        ------
        UserError
            If an option is invalid or doesn't apply, or no law keeps to the limits.
        """
        request, dataset = self.question(X, y, views, sigma)
        return self._keep(find_law(dataset, request), dataset)

    def question(self, X: Any, y: Any, views: Any, sigma: Any) -> tuple[Request, Dataset]:
        """The options and the data, as the rest of the package takes them."""
        settings = self.get_params()
        seed = settings.pop("random_state")
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31)
        for name in ("increasing", "decreasing", "unit", "condition"):
            if isinstance(settings[name], str):
                settings[name] = [settings[name]]
        request = Request(**settings, random_state=int(seed))
        dataset = self._dataset(X, y, views, sigma, reset=True, conditions=request.condition)
        return request, dataset

    def refit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        views: ArrayLike | None = None,
        sigma: ArrayLike | None = None,
    ) -> "MultiViewRegressor":
        """A new regressor with this law and its constants, and parameters fitted to these views.

        The arguments are as for `fit`. There is no search, and this regressor stays as it is.
        """
        check_is_fitted(self)
        dataset = self._dataset(X, y, views, sigma, reset=False)
        findings = refit_law(self.model_, dataset.views, self._findings.estimate.level)
        names = self.model_.names
        return copy.copy(self)._keep(
            findings, replace(dataset, inputs=names.inputs, output=names.output)
        )

    def predict(self, X: ArrayLike, views: ArrayLike | None = None) -> Floats:
        """The law's value at each row of X, with the parameters of that row's view.

        `views` is a label for each row, or one label for all. It can be left out if only one
        view was fitted, or the law has no parameters. For a view that wasn't fitted, call `refit`
        first. A masked row gives a masked prediction.
        """
        return self._predicted(X, views, None, None)[:, 0]

    def band(
        self,
        X: ArrayLike,
        views: ArrayLike | None = None,
        kind: str = "confidence",
        sigma: ArrayLike | None = None,
    ) -> pd.DataFrame:
        """The `prediction` at each row, with the `lower` and `upper` end of its interval.

        A "confidence" interval is for the curve. A "prediction" interval is for a new
        measurement, whose `sigma` you may give.
        """
        table = self._predicted(X, views, kind, sigma)
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(table, index, ["prediction", "lower", "upper"])

    def score(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        views: ArrayLike | None = None,
    ) -> float:
        """R² over all rows. `views` is as for `predict`, but may also name new views.

        A new view has no parameters yet. So each fifth of its rows is predicted with parameters
        that are fitted to the other four. This is what cross-validation by view needs.
        """
        check_is_fitted(self)
        X, y, sample_weight, views = arrays.without_masked(X, y, sample_weight, views)
        if views is None or not self.model_.n_params:
            return float(r2_score(y, self.predict(X, views), sample_weight=sample_weight))
        rows, y = validate_data(self, X, y, reset=False, dtype=np.float64, y_numeric=True)
        rows, predicted = rows[:, self._columns], np.empty(len(rows))
        for name, members in arrays.groups(views, len(rows)).items():
            view = View(name, rows[members], np.asarray(y, float)[members])
            is_known = name in self.model_.parameters
            predicted[members] = (
                self.model_.predict(view.X, name)
                if is_known
                else held_out_predictions(self.model_, view)
            )
        return float(r2_score(y, predicted, sample_weight=sample_weight))

    def summary(self) -> Summary:
        """What `manyview fit` prints, as text."""
        check_is_fitted(self)
        return summarise(self._findings, self._read)

    def plot(
        self, views: Sequence[str] = (), log_x: bool | None = None, log_y: bool | None = None
    ) -> Any:
        """A Matplotlib figure of the law through the data, for these views or for all.

        Of more than 40 views, it has those that fit worst. Save it with `savefig`.
        """
        from manyview.fitting.figures import fit_figures
        from manyview.plots.style import house_style

        check_is_fitted(self)
        options, names = (
            self.get_params(),
            [views] if isinstance(views, str) else [*map(str, views)],
        )
        log_x = options["log_x"] if log_x is None else log_x
        log_y = options["log_y"] if log_y is None else log_y
        with house_style():
            return fit_figures(self._findings.estimate, bool(log_x), bool(log_y), 1, names)[0]

    def plot_conditions(self) -> Any:
        """A Matplotlib figure of each parameter against each `condition`."""
        from manyview.fitting.figures import conditions_figure
        from manyview.plots.style import house_style

        check_is_fitted(self)
        if not (conditioning := self._findings.conditioning) or not conditioning.dependences:
            raise UserError("This fit has no condition, or no parameter to set against it.")
        with house_style():
            return conditions_figure(conditioning, self.model_.names)

    def values(self) -> pd.DataFrame:
        """A row for each view, and a column for each fitted value."""
        check_is_fitted(self)
        return data_frames.values_frame(self._findings.estimate)

    def intervals(self) -> pd.DataFrame:
        """By view and name: `value`, `stderr`, the interval's `low` and `high`, `unit` and `note`.

        Constants stand under the view "(all)".
        """
        check_is_fitted(self)
        return data_frames.intervals_frame(self._findings.estimate)

    def goodness(self) -> pd.DataFrame:
        """By view and for "(all)": `rows`, `dof`, `rss`, `r2`, and with sigma `chi2` and `p`."""
        check_is_fitted(self)
        return data_frames.goodness_frame(self._findings.estimate)

    def covariance(self, view: str | None = None) -> pd.DataFrame:
        """Of all fitted values, or of one view's parameters and the constants."""
        check_is_fitted(self)
        return data_frames.covariance_frame(self._findings.estimate, view and str(view))

    def _keep(self, findings: Findings, dataset: Dataset) -> Self:
        self.model_, self._findings, self._read = findings.chosen.model, findings, dataset
        self.name_, self.ties_ = self.model_.names.law, list(findings.naming.tied)
        self.front_, self.top_ = list(findings.front), list(findings.top)
        self.standard_errors_ = findings.estimate.covariance.standard_errors()
        return self

    def _predicted(self, X: Any, views: Any, kind: str | None, sigma: Any) -> Any:
        check_is_fitted(self)
        masked, model = arrays.masked_rows(X), self.model_
        rows = validate_data(
            self, X if masked is None else X.filled(1), reset=False, dtype=np.float64
        )
        rows = rows[:, self._columns]
        if views is None and model.n_params and len(model.parameters) > 1:
            raise UserError(
                f"Name one of the model's views: {', '.join(model.parameters)}. {_NEEDS_VIEWS}"
            )
        predictor, sigmas = (
            Predictor(model, kind, self._findings.estimate.level),
            arrays.as_sigma(sigma, len(rows)),
        )
        table, first = np.empty((len(rows), len(predictor.header))), next(iter(model.parameters))
        for name, members in arrays.groups(first if views is None else views, len(rows)).items():
            if name not in model.parameters and model.n_params:
                raise UserError(
                    f"{unknown_name('view', name, model.parameters)} To fit the law to a new view, "
                    "call refit. score does so by itself."
                )
            own = None if sigmas is None else sigmas[members]
            table[members] = predictor.of_view(
                rows[members], name if name in model.parameters else first, own
            )
        return (
            table
            if masked is None
            else np.ma.array(table, mask=np.broadcast_to(masked[:, None], table.shape))
        )

    def _dataset(
        self, X: Any, y: Any, views: Any, sigma: Any, reset: bool, conditions: Sequence[str] = ()
    ) -> Dataset:
        options = self.get_params()
        layout = Layout(*(options[name] for name in ("header", "delimiter", "sheet", "wide")))
        if isinstance(X, str | PathLike):
            known = () if reset else self.model_.names.inputs
            dataset = read_dataset([Path(X)], Columns(views, known, y, sigma, conditions), layout)
            if reset:
                self._columns = list(range(len(dataset.inputs)))
            validate_data(
                self, pd.DataFrame(dataset.views[0].X, columns=dataset.inputs), reset=reset
            )
            return dataset
        if reset and replace(layout, wide=False) != Layout():
            raise UserError("header, delimiter and sheet apply only to a file. Pass its path as X.")
        if isinstance(views, str) and views in getattr(X, "columns", ()):
            raise UserError(f"views takes labels, not a column's name. Pass data[{views!r}].")
        output, view_column = getattr(y, "name", None), getattr(views, "name", None)
        if layout.wide and views is None and sigma is None:
            X, y, views = arrays.stacked(X, y)
        elif layout.wide and reset:
            raise UserError(
                "With wide=True the columns of y are the views. Leave out views and sigma."
            )
        X, y, views, sigma = arrays.without_masked(X, y, views, sigma)
        X, y = validate_data(
            self, X, y, reset=reset, dtype=np.float64, y_numeric=True, ensure_min_samples=1 + reset
        )
        inputs = getattr(self, "feature_names_in_", input_names(self.n_features_in_))
        output, view_column = (
            "y" if output is None else str(output),
            view_column and str(view_column),
        )
        if reset:
            self._columns = arrays.conditions_last([*inputs], conditions)
        inputs, X = tuple(str(inputs[column]) for column in self._columns), X[:, self._columns]
        dataset = Dataset(arrays.as_views(X, y, views, sigma), inputs, output, view_column or None)
        dataset = replace(dataset, conditions=inputs[len(inputs) - len({*conditions}) :])
        return dataset.split_by_conditions() if views is None else dataset
