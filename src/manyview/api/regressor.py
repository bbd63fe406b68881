"""Multi-view symbolic regression as a scikit-learn estimator."""

import copy
import inspect
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from manyview.api.result import Result
from manyview.api.scoring import HOW_TO_ROUTE
from manyview.core.views import Dataset, Floats, View
from manyview.data.formats import arrays
from manyview.errors import UserError, listed
from manyview.expression.tree import input_names
from manyview.fitting.findings import Findings
from manyview.fitting.fit import fit_dataset
from manyview.fitting.predicting import NEW_VIEW, Predictor
from manyview.fitting.reading import mentioned_in, read
from manyview.fitting.refit import held_out_predictions, refit_law
from manyview.inference.forecast import forecast
from manyview.report.frames import band_frame
from manyview.report.tables import Summary
from manyview.specifying.options import FitOptions

_OF_FILES = (
    "header",
    "delimiter",
    "sheet",
    "encoding",
    "skip",
    "time_format",
    "where",
    "compute",
    "measured",
)
_VIEWS_LEFT_OUT = (
    "The regressor was fitted with views, but predicts without them. So these predictions, and any "
    f"score of them, don't use the parameters of each row's own view. {HOW_TO_ROUTE}"
)


class MultiViewRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Finds one formula for all views, with its parameters fitted to each.

    A view is one of several related datasets, such as one subject or one experiment.
    Without `views`, this is ordinary symbolic regression.

    The keywords are the options of `manyview fit`, such as `formula`, `max_size` and `seconds`,
    with `random_state` for the seed.

    Attributes
    ----------
    result_ : Result
        All that the fit found, as `manyview.fit` returns it.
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
        Of the chosen law's values, by symbol as `Model.constants` and `Model.parameters` are.
        `intervals()` has them by your names.
    """

    _columns: list[int]  # of X, in the order of the law's inputs
    _is_clone = False
    _expects_views = False

    def __init__(self, **options: Any) -> None:
        for name, value in vars(FitOptions(**options)).items():
            setattr(self, name, value)

    # scikit-learn, notebooks and help() read the keywords from here.
    __init__.__signature__ = inspect.signature(FitOptions.__init__)  # type: ignore[attr-defined]

    def __sklearn_clone__(self) -> Self:
        """Cross-validation fits and scores clones, so a clone looks out for missing views."""
        clone: Self = super().__sklearn_clone__()
        clone._is_clone = True
        return clone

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
            What the law should explain. With `wide=True` it has a column for each view. With
            `rates=True` or a formula of several equations, a DataFrame has one for each y.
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
        self._expects_views = self._is_clone and np.ndim(views) > 0  # type: ignore[arg-type]
        given = FitOptions.differing(self.get_params())
        if not isinstance(seed := given.pop("random_state", 0), int | np.integer):
            seed = check_random_state(seed).randint(2**31)
        options = FitOptions.of(**given, random_state=int(seed))
        return self._keep(
            fit_dataset(self._dataset(X, y, views, sigma, options, reset=True), options)
        )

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
        options, names = self.result_.options, self.model_.names
        is_wide = options.wide and views is None and sigma is None
        dataset = self._dataset(X, y, views, sigma, replace(options, wide=is_wide), reset=False)
        dataset = replace(dataset, inputs=names.inputs, output=names.output)
        refitted = copy.copy(self)
        refitted._expects_views = False
        return refitted._keep(refit_law(self.model_, dataset, options))

    def predict(
        self, X: ArrayLike, views: ArrayLike | None = None, law_only: bool = False
    ) -> Floats:
        """The prediction at each row of X, with the parameters of that row's view.

        After a search it is the forecast of the best laws, unless you ask for the `law_only`.

        `views` is a label for each row, or one label for all. It can be left out if only one
        view was fitted, or the law has no parameters. For a view that wasn't fitted, call `refit`
        first. A masked row gives a masked prediction.
        """
        table = self._predicted(X, views, None, None, law_only)
        # A population, or a fold with only one view, can predict without views. A scorer that
        # left them out would then judge another curve than the rows' own.
        if views is None and self._expects_views and self.model_.n_params:
            warnings.warn(_VIEWS_LEFT_OUT, UserWarning, stacklevel=2)
        return table if self.model_.names.outputs else table[:, 0]

    def band(
        self,
        X: ArrayLike,
        views: ArrayLike | None = None,
        kind: str = "confidence",
        sigma: ArrayLike | None = None,
        law_only: bool = False,
    ) -> pd.DataFrame:
        """The `prediction` at each row, with the `lower` and `upper` end of its interval.

        A "confidence" interval is for the curve. A "prediction" interval is for a new
        measurement, whose `sigma` you may give.
        """
        table = self._predicted(X, views, kind, sigma, law_only)
        return band_frame(table, X, self.model_.names.outputs)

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

        Several y columns give the mean of their R². With those or with doses, no view may be new.
        """
        X, y, sample_weight, views = arrays.without_masked(X, y, sample_weight, views)
        y, predicted = self.held_out(X, y, views)
        if not (self.model_.names.outputs or self.model_.names.has_schedules):
            return float(r2_score(y, predicted, sample_weight=sample_weight))
        scores, weights = (
            [],
            np.ones(len(y)) if sample_weight is None else np.asarray(sample_weight),
        )
        for own, curve in zip(
            np.atleast_2d(np.asarray(y, float).T), np.atleast_2d(predicted.T), strict=True
        ):
            rows = ~np.isnan(own)
            scores.append(r2_score(own[rows], curve[rows], sample_weight=weights[rows]))
        return float(np.mean(scores))

    def held_out(self, X: Any, y: Any, views: Any) -> tuple[Any, Floats]:
        """y on the law's scale, and the predictions that `score` judges."""
        model, trials = self._fitted().model, self.result_.options.trials
        y = np.asarray(y, float) / np.asarray(X[trials], float) if trials else y
        if views is None or not model.n_params or model.names.outputs or model.names.has_schedules:
            return y, self.predict(X, views)
        X, levels = arrays.without_levels(X, views, self.result_.options.level_columns)
        if model.population:
            known = {
                column: {**one, **levels.get(column, {})}
                for column, one in model.population.levels.items()
            }
            model = replace(model, population=replace(model.population, levels=known))
        rows, y = validate_data(self, X, y, reset=False, dtype=np.float64, y_numeric=True)
        rows, predicted = rows[:, self._columns], np.empty(len(rows))
        for name, members in arrays.groups(views, len(rows)).items():
            counts = np.asarray(X[trials], float)[members] if trials else None
            view = View(name, rows[members], np.asarray(y, float)[members], trials=counts)
            is_known = name in model.parameters
            predicted[members] = (
                forecast(model, view.X, name) if is_known else held_out_predictions(model, view)
            )
        return y, predicted

    def summary(self, verbose: bool = False) -> Summary:
        """As `Result.summary`, and so for the methods below."""
        return self._fitted().summary(verbose)

    def plot(
        self,
        views: Sequence[str] = (),
        log_x: bool | None = None,
        log_y: bool | None = None,
        **looks: Any,
    ) -> Any:
        return self._fitted().plot(views, log_x, log_y, **looks)

    def plot_collapse(self) -> Any:
        return self._fitted().plot_collapse()

    def plot_conditions(self) -> Any:
        return self._fitted().plot_conditions()

    def values(self) -> pd.DataFrame:
        return self._fitted().values()

    def intervals(self) -> pd.DataFrame:
        return self._fitted().intervals()

    def derived(self) -> pd.DataFrame:
        return self._fitted().derived()

    def ratios(self) -> pd.DataFrame:
        return self._fitted().ratios()

    def inverse(self, y: Any, view: Any = None, interval: str | None = None) -> pd.DataFrame:
        return self._fitted().inverse(y, view, interval)

    def population_table(self) -> pd.DataFrame:
        """As `Result.population`. The shorter name is the option's."""
        return self._fitted().population()

    def goodness(self) -> pd.DataFrame:
        return self._fitted().goodness()

    @property
    def covariance(self) -> Callable[..., pd.DataFrame]:
        """`covariance(view=None)` gives that of the fitted values, as a `Result` does.

        The keyword of this name is the covariance matrix of y, which `get_params` has.
        """
        return lambda view=None: self._fitted().covariance(view)

    @covariance.setter
    def covariance(self, matrix: Any) -> None:
        self.__dict__["covariance"] = matrix

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {**super().get_params(deep), "covariance": vars(self)["covariance"]}

    def _fitted(self) -> Result:
        check_is_fitted(self)
        return self.result_

    def _keep(self, findings: Findings) -> Self:
        result = Result.showing(findings)
        self.result_, self.model_, self.name_ = result.warn(), result.model, result.name
        self.front_, self.top_, self.ties_ = (
            result.front,
            result.top,
            list(result.proposal.naming.tied),
        )
        self.standard_errors_ = result.estimate.standard_errors()
        return self

    def _predicted(self, X: Any, views: Any, kind: str | None, sigma: Any, law_only: bool) -> Any:
        model, columns = self._fitted().model, self.result_.options.level_columns
        model = model.alone() if law_only else model
        if (
            views is None
            and model.population
            and columns
            and {*columns} <= {*getattr(X, "columns", ())}
        ):
            views = NEW_VIEW + " " + X[columns].astype(str).agg(", ".join, axis=1)
        if model.names.has_schedules:
            return Predictor(model, kind, self.result_.estimate.level).of_data(X, views, sigma)
        X, levels = arrays.without_levels(X, views, columns)
        predictor, masked = (
            Predictor(model, kind, self.result_.estimate.level, levels),
            arrays.masked_rows(X),
        )
        rows = validate_data(
            self, X if masked is None else X.filled(1), reset=False, dtype=np.float64
        )
        if (
            views is None
            and model.n_params
            and len(model.parameters) > 1
            and not predictor.takes_new_views
        ):
            raise UserError(
                f"Name one of the model's views: {', '.join(model.parameters)}. {HOW_TO_ROUTE}"
            )
        table = predictor.of_rows(rows[:, self._columns], views, sigma)
        return (
            table
            if masked is None
            else np.ma.array(table, mask=np.broadcast_to(masked[:, None], table.shape))
        )

    def _dataset(
        self, X: Any, y: Any, views: Any, sigma: Any, options: FitOptions, reset: bool
    ) -> Dataset:
        shape = np.asarray(y).shape
        has_several = len(shape) == 2 and shape[1] > 1 and not options.wide
        known = () if reset else self.model_.names.given_inputs
        if reset:
            has_rates = (mentioned := mentioned_in(options)) and mentioned.time
            is_driven = bool(has_rates and arrays.changes_within_a_view(X, views))
        else:
            is_driven = bool(self.model_.names.held)
        if not reset:  # that matrix was of the rows that were fitted
            options = replace(options, covariance=None)
        if not isinstance(X, str | PathLike) and (
            options.needs_table or is_driven or (has_several and (options.rates or options.formula))
        ):
            X, names = arrays.as_frame(X, y, views, sigma)
            taken = (
                options.dose_column,
                options.trials,
                options.sigma_x,
                *options.condition,
                *options.level_columns,
            )
            known = known or [name for name in names.x if name not in taken]
            views, y, sigma = names.view, names.outputs, names.sigmas
        if isinstance(X, str | PathLike) or (isinstance(y, list) and y and isinstance(y[0], str)):
            dataset = read(
                X, options if reset else replace(options, condition=()), views, known, y, sigma
            )
            given = pd.DataFrame(dataset.views[0].X, columns=dataset.inputs)[dataset.given_inputs]
            validate_data(self, given, reset=reset)
            self._columns = list(range(given.shape[1])) if reset else self._columns
            return dataset
        if reset and (
            idle := [*options.differing({one: getattr(options, one) for one in _OF_FILES})]
        ):
            raise UserError(f"{listed(idle)} can apply only to a file. Pass its path as X.")

        def validate(X: Any, y: Any, **checks: Any) -> Any:
            return validate_data(self, X, y, reset=reset, ensure_min_samples=1 + reset, **checks)

        X, levels = arrays.without_levels(X, views, options.level_columns, is_needed=reset)
        dataset = arrays.as_dataset(
            X,
            y,
            views,
            sigma,
            options.condition if reset else (),
            options.wide,
            validate,
            options.trials,
        )
        dataset = replace(dataset, levels=levels)
        if reset:
            given = getattr(self, "feature_names_in_", input_names(self.n_features_in_))
            self._columns = arrays.conditions_last([*given], options.condition, options.trials)
            return dataset
        order = np.argsort(np.argsort(self._columns))
        return replace(
            dataset, views=tuple(replace(one, X=one.X[:, order]) for one in dataset.views)
        )
