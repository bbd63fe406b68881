import gzip
import hashlib
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import Lasso, LinearRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.preprocessing import scale

from manyview.core.views import Split, View
from manyview.data.published.sources import MIRROR_VARIABLE, Source, fetch
from manyview.data.readers import read_dataset
from manyview.data.splitting.splits import split_views
from manyview.errors import UserError
from manyview.regression.lars import NormalisedLassoLars
from manyview.studies.regression.sizes import model_size
from manyview.studies.regression.trials import check_method, read_trial, run_trial, write_trial
from manyview.studies.regression.worker import tuned_fit
from support import load_regression

RANDOM = np.random.default_rng(0)
X = RANDOM.normal([0, 50], [1, 20], (80, 2))
Y = RANDOM.normal(1000 + 30 * X[:, 0] - 2 * X[:, 1], 5)
SPLIT = split_views([View("all", X, Y)], "d", 0, 0.75)


def recipe(estimator="sklearn.linear_model.LinearRegression", **changes):
    plain = {"settings": {}, "grid": [{}], "folds": 5}
    return {"estimator": estimator} | plain | changes


def test_the_default_is_the_papers_protocol():
    study = load_regression()
    assert len(study.grid.runs()) == 94 * 17 * 10
    methods = study.presentation("paper")["methods"].values()
    points = [6 + 3, 6, 6, 6, 9, 450, 27, 27, 27, 64, 12, 5, 8, 1, 12, 1, 1]
    assert [method["n_points"] for method in methods] == points
    cheap = load_regression(regression={"tune": False})
    assert cheap.recipe("adaboost")["grid"] == [{"n_estimators": [1000], "learning_rate": [1]}]


@pytest.mark.parametrize(
    ("overlay", "message"),
    [
        ({"methods": ["eplx"]}, "Did you mean 'eplex'"),
        ({"datasets": ["1027_els"]}, "Did you mean '1027_ESL'"),
        ({"datasets": ["published"]}, "Unknown dataset"),
        ({"method_definitions": {"rf": {"settings": {"a": float("inf")}}}}, "must be finite"),
        ({"fold": 3}, "Did you mean 'folds'"),
        ({"method_definitions": {"rf": {"grid": [{"n_estimators": 5}]}}}, "in brackets"),
        ({"datasets": ["d"], "dataset_definitions": {"d": {"path": "no.csv"}}}, "doesn't exist"),
    ],
)
def test_mistakes_in_the_config_are_refused(overlay, message):
    with pytest.raises(UserError, match=message):
        load_regression(regression=overlay)


def test_settings_take_their_arguments_out_of_the_grid():
    settings = {"population_size": 10, "generations": 5}
    study = load_regression(regression={"method_definitions": {"afp": {"settings": settings}}})
    assert study.recipe("afp")["grid"] == [{"crossover_rate": [0.2, 0.5, 0.8]}]


def test_settings_that_yaml_reads_as_text_become_numbers():
    settings = {"alpha": "1e-4", "n": "10", "share": "1.0", "whole": 1.0, "loss": "huber"}
    study = load_regression(regression={"method_definitions": {"rf": {"settings": settings}}})
    assert repr(list(study.recipe("rf")["settings"].values())) == (
        "[0.0001, 10, 1.0, 1.0, 'huber']"
    )


@pytest.mark.slow
def test_a_trial_scores_in_the_original_units_and_survives_its_file(tmp_path):
    trial, _ = run_trial(recipe(), SPLIT, 0, 30)
    (train,), (test,) = SPLIT.train, SPLIT.test
    assert (len(train), trial.rows, trial.features, trial.size) == (60, 80, 2, 9)
    weights = np.linalg.lstsq(np.column_stack([train.X, np.ones(60)]), train.y)[0]
    residuals = test.y - test.X @ weights[:2] - weights[2]
    assert trial.errors["test_mse"] == pytest.approx(np.mean(residuals**2))
    assert trial.errors["test_mae"] == pytest.approx(np.mean(np.abs(residuals)))
    write_trial(tmp_path / "t.json", trial)
    assert read_trial(tmp_path / "t.json") == trial
    (tmp_path / "t.json").write_text(json.dumps({"format": 1, "status": "ok"}))
    with pytest.raises(UserError, match=r"t\.json is damaged"):
        read_trial(tmp_path / "t.json")


@pytest.mark.slow
def test_test_rows_change_nothing_but_the_test_errors():
    ridge = recipe("sklearn.linear_model.Ridge", grid=[{"alpha": [100, 0.1, 1e4]}])
    (test,) = SPLIT.test
    wild = Split(SPLIT.train, (replace(test, X=test.X * 1e3, y=test.y * -50),))
    first, second = (run_trial(ridge, split, 0, 30)[0] for split in (SPLIT, wild))
    assert first.chosen == second.chosen == {"alpha": 0.1}
    assert first.errors["train_mse"] == second.errors["train_mse"]
    assert second.errors["test_mse"] > 1e6


def test_each_fold_is_scaled_by_its_own_rows():
    fits = []

    class Spy(LinearRegression):
        def fit(self, X, y):
            fits.append((len(y), *X.mean(axis=0), y.mean(), *X.std(axis=0), y.std()))
            return super().fit(X, y)

    tuned_fit(Spy(), recipe(grid=[{"fit_intercept": [True, False]}]), X, Y, 0)
    expected = [(n, 0, 0, 0, 1, 1, 1) for n in [64] * 10 + [80]]
    np.testing.assert_allclose(fits, expected, atol=1e-9)


@pytest.mark.slow
def test_a_crash_and_an_overrun_are_results():
    failed, _ = run_trial(recipe(settings={"fit_intercept": "often"}), SPLIT, 0, 30)
    assert failed.status == "failed" and "fit_intercept" in failed.cause
    slow = recipe("sklearn.ensemble.RandomForestRegressor", settings={"n_estimators": 10**6})
    late, _ = run_trial(slow, SPLIT, 0, 1)
    assert (late.status, late.errors["test_mse"]) == ("timeout", None)


def test_the_check_names_a_mistyped_setting():
    with pytest.raises(UserError, match="Did you mean 'fit_intercept'"):
        check_method(recipe(grid=[{"fit_intercep": [True]}]))


def test_lasso_alpha_is_that_of_unit_length_features():
    features, y = scale(X), scale(Y)
    unit = features / np.linalg.norm(features, axis=0)
    expected = Lasso(0.03, tol=1e-12).fit(unit, y).predict(unit)
    fitted = NormalisedLassoLars(0.03).fit(features, y)
    np.testing.assert_allclose(fitted.predict(features), expected, atol=1e-8)


def test_sizes():
    assert model_size(GradientBoostingRegressor(n_estimators=7, max_depth=1).fit(X, Y)) == 21
    assert model_size(KNeighborsRegressor().fit(X, Y)) is None


def test_a_recompressed_copy_is_read_and_a_cut_one_refused(tmp_path, monkeypatch):
    monkeypatch.setenv(MIRROR_VARIABLE, str(tmp_path))
    table = b"a\tb\ttarget\n1\t2\t3\n4\t5\t6\n"
    content = gzip.compress(table)
    source = Source("d.tsv.gz", "0" * 64, "unused", (2, 2), (hashlib.sha256(table).hexdigest(),))
    (tmp_path / source.path).write_bytes(content)
    (view,) = read_dataset([fetch(source, tmp_path / "raw")]).views
    assert (view.name, list(view.y)) == ("d", [3, 6])
    (tmp_path / source.path).write_bytes(content[:-9])
    with pytest.raises(UserError, match="not the published file"):
        fetch(source, tmp_path / "other")
    with pytest.raises(UserError, match=r"Can't read .*d\.tsv\.gz"):
        read_dataset([tmp_path / source.path])


def test_the_local_pmlb_files_are_read_as_pandas_reads_them(mirror):
    files = sorted(mirror.glob("pmlb/*.tsv.gz"))
    assert files
    for file in files:
        (view,), table = read_dataset([file]).views, pd.read_csv(file, sep="\t")
        np.testing.assert_allclose(np.column_stack([view.X, view.y]), table, atol=1e-15)
