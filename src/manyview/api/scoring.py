"""scikit-learn's metrics for a regressor whose predictions need each row's view."""

from typing import Any

from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.metrics import get_scorer
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import MetadataRequest

HOW_TO_ROUTE = (
    "In cross-validation, set sklearn.set_config(enable_metadata_routing=True), call "
    "set_fit_request(views=True) and set_score_request(views=True) on the regressor, and give "
    "params={'views': views}. For another metric than R², give "
    "scoring=manyview.scorer('neg_mean_squared_error'). For GroupKFold, add 'groups': views."
)


def scorer(name: str) -> "_Scorer":
    """scikit-learn's scorer of that name, such as "neg_mean_squared_error", that gets `views`.

    It judges the same predictions as `MultiViewRegressor.score`, so it takes new views too.
    """
    return _Scorer(get_scorer(name))


class _Scorer:
    def __init__(self, named: Any) -> None:
        self.named = named

    def __call__(self, estimator: Any, X: Any, y: Any, views: Any = None) -> float:
        estimator = getattr(estimator, "best_estimator_", estimator)
        if isinstance(estimator, Pipeline):
            X, estimator = estimator[:-1].transform(X) if len(estimator) > 1 else X, estimator[-1]
        y, predicted = estimator.held_out(X, y, views)
        return float(self.named(_Echo(), predicted, y))

    def get_metadata_routing(self) -> Any:
        request = MetadataRequest(owner="manyview.scorer")
        request.score.add_request(param="views", alias=True)
        return request


class _Echo(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    def predict(self, predicted: Any) -> Any:
        return predicted
