"""Multi-view symbolic regression as a scikit-learn estimator."""

import copy
import inspect
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import check_array, check_consistent_length, check_random_state
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from manyview.core.errors import UserError
from manyview.core.views import Dataset, Floats, View
from manyview.data.folders import natural_key
from manyview.fitting.fit import Findings, find_law, refit_law
from manyview.fitting.request import Request
from manyview.model.tree import input_names

_ONLY_VIEW = "all"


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
    front_ : list
        The best law of each size, smallest first. Each entry has `model`, `loss` and
        `criteria`, a mapping with the keys "mdl", "bic" and "aic".
    top_ : list
        The distinct laws of lowest loss, as entries of the same kind.
    standard_errors_ : Uncertainty
        Of the chosen law's values, as in `.constants["K1"]` and `.parameters[view]["A"]`.
    """

    def __init__(self, **options: Any) -> None:
        for name, value in vars(Request(**options)).items():
            setattr(self, name, value)

    # scikit-learn, notebooks and help() read the keywords from here.
    __init__.__signature__ = inspect.signature(Request.__init__)  # type: ignore[attr-defined]

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        views: ArrayLike | None = None,
        sigma: ArrayLike | None = None,
    ) -> Self:
        """Search for a law, or fit `formula` if one was given.

        Parameters
        ----------
        X : array-like of shape (rows, inputs)
            The rows of all views. A DataFrame's column names appear in the law.
        y : array-like of shape (rows,)
            What the law should explain.
        views : array-like of shape (rows,)
            The label of each row's view. Labels are turned into text. By default all rows
            are one view.
        sigma : array-like of shape (rows,), or a number
            The standard uncertainty of each y.

        Raises
        ------
        UserError
            If an option is invalid or doesn't apply, or no law keeps to the limits.
        """
        output = getattr(y, "name", None)
        grouped = self._views(X, y, views, sigma, reset=True)
        inputs = getattr(self, "feature_names_in_", input_names(self.n_features_in_))
        settings = self.get_params()
        seed = settings.pop("random_state")
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31)
        for name in ("increasing", "decreasing"):
            if isinstance(settings[name], str):
                settings[name] = [settings[name]]
        dataset = Dataset(grouped, tuple(inputs), "y" if output is None else str(output))
        return self._keep(find_law(dataset, Request(**settings, random_state=int(seed))))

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
        findings = refit_law(self.model_, self._views(X, y, views, sigma, reset=False))
        return copy.copy(self)._keep(findings)

    def predict(self, X: ArrayLike, views: ArrayLike | None = None) -> Floats:
        """The law's value at each row of X, with the parameters of that row's view.

        `views` is a label for each row, or one label for all. It can be left out if only one
        view was fitted. For a view that wasn't fitted, call `refit` first.
        """
        check_is_fitted(self)
        rows = validate_data(self, X, reset=False, dtype=np.float64)
        if views is None:
            return self.model_.predict(rows)
        predicted = np.empty(len(rows))
        for name, members in _groups(views, len(rows)).items():
            predicted[members] = self.model_.predict(rows[members], name)
        return predicted

    def score(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        views: ArrayLike | None = None,
    ) -> float:
        """R² over all rows. `views` is as for `predict`."""
        return float(r2_score(y, self.predict(X, views), sample_weight=sample_weight))

    def _keep(self, findings: Findings) -> Self:
        self.model_ = findings.chosen.model
        self.front_, self.top_ = list(findings.front), list(findings.top)
        self.standard_errors_ = findings.uncertainty
        return self

    def _views(self, X: Any, y: Any, views: Any, sigma: Any, reset: bool) -> tuple[View, ...]:
        if isinstance(views, str) and views in getattr(X, "columns", ()):
            raise UserError(f"views takes labels, not a column's name. Pass data[{views!r}].")
        X, y = validate_data(
            self, X, y, reset=reset, dtype=np.float64, y_numeric=True, ensure_min_samples=1 + reset
        )
        y = y.astype(np.float64)
        if sigma is not None:
            sigma = np.full(len(y), sigma) if np.ndim(sigma) == 0 else sigma
            sigma = column_or_1d(
                check_array(sigma, ensure_2d=False, dtype=np.float64, input_name="sigma")
            )
            check_consistent_length(y, sigma)
            if (sigma <= 0).any():
                raise UserError(f"sigma must be above 0, and isn't in row {np.argmax(sigma <= 0)}.")
        everything = View("", X, y, sigma)
        groups = _groups(_ONLY_VIEW if views is None else views, len(y))
        return tuple(replace(everything.take(rows), name=name) for name, rows in groups.items())


def _groups(views: Any, n_rows: int) -> dict[str, Any]:
    """Each view's row numbers."""
    labels = pd.Series(
        [views] * n_rows if np.ndim(views) == 0 else column_or_1d(np.asarray(views, dtype=object))
    )
    if len(labels) != n_rows:
        raise UserError(f"There are {n_rows} rows, but {len(labels)} view labels.")
    if labels.isna().any():
        raise UserError(f"The view of row {labels.isna().argmax()} is missing.")
    members = labels.groupby(labels.map(str)).indices
    return {name: members[name] for name in sorted(members, key=natural_key)}
