import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
import sympy
from sklearn import config_context
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from manyview import Model, MultiViewRegressor, scorer
from manyview.errors import UserError
from support import EXAMPLES

DATA = pd.read_csv(EXAMPLES / "simulated_reaction.csv")
X = DATA[["concentration", "temperature"]]


@pytest.mark.slow
@parametrize_with_checks([MultiViewRegressor(candidates=2000, max_size=7, threads=1)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.fixture(scope="module")
def fitted():
    return MultiViewRegressor(candidates=60_000).fit(
        X, DATA.rate, views=DATA["view"], sigma=DATA.sigma
    )


@pytest.mark.slow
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


@pytest.mark.slow
def test_cross_validation_by_view_works_or_says_how():
    formula, by_view = "A*X1*exp(-B/X2)", {"X": X, "y": DATA.rate, "cv": GroupKFold(4)}
    with config_context(enable_metadata_routing=True):
        params = {"views": DATA["view"], "groups": DATA["view"]}
        scores = [
            cross_val_score(
                MultiViewRegressor(formula=law)
                .set_fit_request(views=True)
                .set_score_request(views=True),
                params=params,
                **by_view,
            )
            for law in (formula, "A*X1 + B")
        ]
    assert scores[0].min() > 0.99 and scores[1].max() < 0.9
    with pytest.raises(UserError, match="set_score_request"):
        cross_val_score(
            MultiViewRegressor(formula=formula),
            groups=DATA["view"],
            params={"views": DATA["view"]},
            error_score="raise",
            **by_view,
        )


def test_masked_rows_are_left_out():
    x = np.ma.masked_equal([[1.0], [2], [-9], [4], [5]], -9)
    y = np.ma.masked_equal([2.0, 4, 6, -9, 10], -9)
    fitted = MultiViewRegressor(formula="a*X", threads=-1).fit(x, y)
    assert (fitted.values().a.item(), fitted.goodness().rows.iloc[0]) == (pytest.approx(2), 3)
    assert fitted.predict(x).tolist() == pytest.approx([2, 4, None, 8, 10])
    assert fitted.score(x, y) == pytest.approx(1)


def test_a_law_without_parameters_predicts_any_view():
    fitted = MultiViewRegressor(formula="K1*X").fit([[1], [2]] * 2, [2, 4] * 2, list("aabb"))
    for view in (None, "new"):
        assert [*fitted.predict([[3]], view), *fitted.model_.predict([3], view)] == pytest.approx(
            [6, 6]
        )


def test_results_come_in_the_users_names():
    path, law = EXAMPLES / "puromycin.csv", "Vmax*concentration/(Km + concentration)"
    fitted = MultiViewRegressor(
        formula=law, shared=["Km"], unit={"concentration": "ppm"}, errors="constant"
    ).fit(path)
    assert fitted.values().loc["treated"].to_dict() == pytest.approx(
        {"Vmax": 208.63, "Km": 0.05797}, 1e-4
    )
    assert "Km = 0.0580 ± 0.0059 ppm  (shared by all views; 95% interval" in repr(fitted.summary())
    axes = fitted.plot(log_x=True).axes
    assert [one.get_xscale() for one in axes[1:]] == ["log", "log"]
    assert axes[2].get_xlabel() == "concentration (ppm)"
    assert fitted.plot("treated")._repr_png_().startswith(b"\x89PNG")


def test_a_wide_y():
    y = pd.DataFrame({"cold": [1, 2, None], "warm": [3, 6, 9]})
    fitted = MultiViewRegressor(formula="a*X", wide=True).fit([[1], [2], [3]], y)
    assert fitted.values().a.to_dict() == pytest.approx({"cold": 1, "warm": 3})
    with pytest.raises(UserError, match="only to a file"):
        MultiViewRegressor(header=2).fit([[1], [2]], [1, 2])


def grouped_decays():
    t, views = np.tile(np.linspace(0, 5, 15), 4), np.repeat([1, 2, 3, 4], 15)
    return t[:, None], np.random.default_rng(0).normal(views * np.exp(-t), 0.01), views


@pytest.mark.parametrize("cv", [KFold(3, shuffle=True, random_state=0), GroupKFold(2)])
def test_a_scorer_of_ours_gets_the_views(cv):
    X, y, views = grouped_decays()
    with sklearn.config_context(enable_metadata_routing=True):
        regressor = MultiViewRegressor().set_fit_request(views=True)
        grid, scoring = {"formula": ["A*X", "A*exp(-K1*X)"]}, scorer("neg_root_mean_squared_error")
        groups = {"groups": views} if isinstance(cv, GroupKFold) else {}
        search = GridSearchCV(regressor, grid, scoring=scoring, cv=cv).fit(
            X, y, views=views, **groups
        )
    assert (
        search.best_params_ == {"formula": "A*exp(-K1*X)"} and -0.02 < search.best_score_ < -0.005
    )


WITHOUT_VIEWS = pytest.mark.parametrize(
    ("routes", "scoring"),
    [(True, "r2"), (False, "r2"), (False, None), (True, ["r2", "neg_max_error"])],
)


def unrouted_search(routes, scoring, grid, **options):
    """Its fits get the views, and its scorer doesn't."""
    X, y, views = grouped_decays()
    with sklearn.config_context(enable_metadata_routing=routes):
        regressor = MultiViewRegressor()
        if routes:
            regressor.set_fit_request(views=True)
        search = GridSearchCV(regressor, grid, scoring=scoring, refit=False, **options)
        return search.fit(X, y, views=views)


@WITHOUT_VIEWS
def test_a_scorer_that_misses_the_views_stops_a_search_that_raises(routes, scoring):
    grid = {"formula": ["K1*X", "A*exp(-K1*X)"]}
    with pytest.raises(ValueError, match=r"manyview\.scorer"):
        unrouted_search(routes, scoring, grid, error_score="raise")


@WITHOUT_VIEWS
@pytest.mark.filterwarnings("ignore:One or more of the test scores")
def test_a_scorer_that_misses_the_views_gives_no_number_and_says_why(routes, scoring):
    with pytest.warns(UserWarning, match=r"manyview\.scorer"):
        search = unrouted_search(routes, scoring, {"formula": ["A*exp(-K1*X)"]})
    scores = pd.DataFrame(search.cv_results_).filter(like="_test_").filter(like="split")
    assert scores.size and scores.isna().all(axis=None)


@pytest.mark.parametrize("scoring", [None, "r2"])
def test_a_population_that_is_scored_without_views_says_so(scoring):
    grid = {"formula": ["A*exp(-K1*X)"], "population": [True]}
    with pytest.warns(UserWarning, match="predicts without them"):
        unrouted_search(False, scoring, grid, cv=KFold(2, shuffle=True, random_state=0))


def test_a_fold_of_one_view_doesnt_silently_predict_another():
    X, y, views = (array[:30] for array in grouped_decays())
    regressor = MultiViewRegressor(formula="A*exp(-K1*X)")
    with pytest.warns(UserWarning, match="predicts without them"):
        cross_val_score(regressor, X, y, cv=KFold(2), params={"views": views})


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_population_may_predict_without_views_outside_cross_validation():
    X, y, views = grouped_decays()
    fitted = MultiViewRegressor(formula="A*exp(-K1*X)", population=True).fit(X, y, views)
    assert 1 < fitted.predict([[0]]).item() < 4
