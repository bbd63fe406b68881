import pickle

import numpy as np
import pandas as pd
import pytest
import sympy
from sklearn import config_context
from sklearn.base import clone
from sklearn.model_selection import KFold, cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from manyview import Model, MultiViewRegressor
from manyview.core.errors import UserError
from support import EXAMPLES

DATA = pd.read_csv(EXAMPLES / "simulated_reaction.csv")
X = DATA[["concentration", "temperature"]]


@parametrize_with_checks([MultiViewRegressor(candidates=2000, max_size=7, threads=1)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.fixture(scope="module")
def fitted():
    return MultiViewRegressor(candidates=60_000).fit(
        X, DATA.rate, views=DATA["view"], sigma=DATA.sigma
    )


def test_the_simulated_law_is_found_in_the_users_names(fitted):
    model, grid = (
        fitted.model_,
        pd.DataFrame({"temperature": [0.7, 2.9], "concentration": [2, 0.3]}),
    )
    assert model.expression == "A*X1*exp(-B/X2)"
    truth = 9 * grid.concentration * np.exp(-2 / grid.temperature)
    assert model.predict(grid, "catalyst II") == pytest.approx(truth, rel=0.04)
    assert str(model).startswith("rate = ")
    assert sympy.Symbol("temperature", real=True) in model.to_sympy().free_symbols
    assert model._repr_latex_().startswith(r"$\displaystyle \text{rate} = ")


def test_pickling_cloning_and_saving(fitted, tmp_path):
    again = pickle.loads(pickle.dumps(fitted))
    np.testing.assert_array_equal(again.predict(X, DATA["view"]), fitted.predict(X, DATA["view"]))
    assert clone(fitted).get_params() == fitted.get_params()
    fitted.model_.save(tmp_path / "model.json")
    assert Model.load(tmp_path / "model.json") == fitted.model_


def test_new_views_need_a_refit(fitted):
    y = 7 * X.concentration * np.exp(-1.5 / X.temperature)
    with pytest.raises(UserError, match="Unknown view"):
        fitted.predict(X, "new")
    with pytest.raises(UserError, match="Name one of the model's views"):
        fitted.predict(X)
    assert fitted.refit(X, y, "new").score(X, y) == pytest.approx(1)
    assert "new" not in fitted.model_.parameters


def test_views_are_routed_through_cross_validation():
    with config_context(enable_metadata_routing=True):
        regressor = MultiViewRegressor(formula="A*X1*exp(-B/X2)")
        regressor.set_fit_request(views=True).set_score_request(views=True)
        folds = KFold(3, shuffle=True, random_state=0)
        assert (
            cross_val_score(regressor, X, DATA.rate, params={"views": DATA["view"]}, cv=folds).min()
            > 0.99
        )


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ({"views": [1, 2]}, "2 view labels"),
        ({"views": [None] * 120}, "missing"),
        ({"sigma": 0}, "above 0"),
    ],
)
def test_bad_metadata_is_refused(extra, message):
    with pytest.raises(UserError, match=message):
        MultiViewRegressor().fit(X, DATA.rate, **extra)


def test_a_columns_name_is_not_taken_for_a_view_label():
    with pytest.raises(UserError, match="not a column's name"):
        MultiViewRegressor().fit(X, DATA.rate, views="temperature")
