"""Errors in x, a full covariance matrix and an intrinsic scatter, against SciPy and ODRPACK."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.optimize import curve_fit, least_squares, minimize
from sklearn.base import clone

import manyview
from manyview import MultiViewRegressor, Result
from manyview.errors import UserError

DECAY = "A*exp(-k*t)"
# Pearson's points with York's weights, the usual test of a line with errors in both coordinates.
PEARSON = pd.DataFrame(
    {
        "x": [0, 0.9, 1.8, 2.6, 3.3, 4.4, 5.2, 6.1, 6.5, 7.4],
        "y": [5.9, 5.4, 4.4, 4.6, 3.5, 3.7, 2.8, 2.8, 2.4, 1.5],
        "sx": np.power([1000, 1000, 500, 800, 200, 80, 60, 20, 1.8, 1], -0.5),
        "sy": np.power([1, 1.8, 4, 8, 20, 20, 70, 70, 100, 500], -0.5),
    }
)
LINE = {"formula": "a + b*x", "sigma": "sy", "sigma_x": "sx"}


def test_pearsons_line_has_odrpacks_values_and_errors(tmp_path):
    result = manyview.fit(PEARSON, absolute_sigma=True, **LINE)
    expected = [[5.47991, 0.29497], [-0.48053, 0.05799]]
    np.testing.assert_allclose(result.intervals()[["value", "stderr"]], expected, atol=1e-5)
    assert result.goodness().chi2.iloc[-1] == pytest.approx(11.86635, abs=1e-5)
    result.save(tmp_path / "result.json")
    pd.testing.assert_frame_equal(Result.load(tmp_path).intervals(), result.intervals())
    regressor = MultiViewRegressor(formula="a + b*x", sigma_x="sx", absolute_sigma=True)
    regressor.fit(PEARSON[["x", "sx"]], PEARSON.y, sigma=PEARSON.sy)
    assert regressor.predict(PEARSON[["x"]]) == pytest.approx(result.predict(PEARSON))


@pytest.mark.parametrize("formula", [DECAY, "dy/dt = -k*y; y_0 = A"])
def test_a_curve_with_errors_in_x_is_that_of_fitting_each_true_input_too(formula):
    random, view = np.random.default_rng(0), np.repeat([0, 1], 12)
    t = np.tile(np.linspace(1, 8, 12), 2)
    data = pd.DataFrame({"view": view, "t": random.normal(t, 0.25), "st": 0.25, "s": 1.0})
    data["y"] = random.normal(np.array([80, 120])[view] * np.exp(-0.4 * t))

    def misses(unknowns):
        true = unknowns[3:]
        curve = unknowns[:2][view] * np.exp(-unknowns[2] * true)
        return np.append(data.y - curve, (data.t - true) / 0.25)

    best = least_squares(misses, [80, 120, 0.4, *t], "3-point", xtol=1e-14, ftol=1e-14)
    errors = np.sqrt(np.diag(np.linalg.inv(best.jac.T @ best.jac)))
    asked = {"y": "y", "sigma": "s", "sigma_x": "st", "shared": "k", "absolute_sigma": True}
    ours = manyview.fit(data, formula=formula, **asked).intervals().sort_index(level="name")
    assert ours.value.to_numpy() == pytest.approx(best.x[:3], rel=1e-4)
    assert ours.stderr.to_numpy() == pytest.approx(errors[:3], rel=1e-3)


def test_errors_in_x_alone_undo_the_flattening_of_a_slope():
    random = np.random.default_rng(1)
    true = random.normal(0, 1, 600)
    data = {"x": random.normal(true, 0.5), "y": random.normal(1 + 2 * true, 0.7), "sx": [0.5] * 600}
    result = manyview.fit(data, y="y", formula="a + b*x", sigma_x="sx")
    slope = result.intervals().xs("b", level="name").iloc[0]
    assert slope.low < 2 < slope.high and np.polyfit(data["x"], data["y"], 1)[0] < 1.7
    assert result.estimate.family.scatter == pytest.approx(0.7, rel=0.15)


def linked_views():
    """Two views whose rows alternate, with a common error of scale and one between neighbours."""
    view, t = np.tile([0, 1], 10), np.linspace(0, 9, 20)
    curve = np.array([80, 120])[view] * np.exp(-0.3 * t)
    matrix = np.eye(20) + 0.05**2 * np.outer(curve, curve) + 2 * np.exp(-np.abs(t - t[:, None]))
    y = np.random.default_rng(2).multivariate_normal(curve, matrix)
    return pd.DataFrame({"view": view, "t": t, "y": y}), matrix


def test_a_full_matrix_that_links_views_gives_scipys_fit(tmp_path):
    data, matrix = linked_views()

    def curve(t, first, second, k):
        return np.where(data["view"], second, first) * np.exp(-k * t)

    exactly = {"absolute_sigma": True, "xtol": 1e-13, "ftol": 1e-13}
    values, covariance = curve_fit(curve, data.t, data.y, [80, 120, 0.3], matrix, **exactly)
    result = manyview.fit(data, formula=DECAY, shared="k", covariance=matrix, absolute_sigma=True)
    ours = result.intervals().sort_index(level="name")
    assert ours.value.to_numpy() == pytest.approx(values, rel=1e-6)
    np.testing.assert_allclose(result.covariance(), covariance, rtol=1e-4)
    assert (ours.high - ours.low).to_numpy() == pytest.approx(3.92 * ours.stderr, rel=0.01)
    misses = data.y - curve(data.t, *values)
    assert result.log_likelihood == pytest.approx(
        stats.multivariate_normal.logpdf(misses, cov=matrix)
    )
    assert result.goodness().chi2.iloc[-1] == pytest.approx(
        misses @ np.linalg.solve(matrix, misses)
    )
    result.save(tmp_path / "result.json")
    pd.testing.assert_frame_equal(Result.load(tmp_path).intervals(), result.intervals())

    compared = manyview.compare(data, formula=DECAY, covariance=matrix, absolute_sigma=True)
    chi2, tests = compared.table.chi2, compared.tests.set_index("simpler")
    assert tests.statistic["k"] == pytest.approx(chi2["k"] - chi2["nothing"])
    regressor = clone(MultiViewRegressor(formula=DECAY, shared="k", covariance=matrix))
    regressor.fit(data[["t"]], data.y, data["view"])
    assert regressor.model_.values("0")["k"] == pytest.approx(values[2], rel=1e-6)
    assert regressor.covariance().shape == (3, 3)


def test_a_matrix_that_is_too_small_is_scaled_up():
    data, matrix = linked_views()
    right, small = (
        manyview.fit(data, formula=DECAY, covariance=matrix / share).intervals().stderr
        for share in (1, 25)
    )
    assert small.to_numpy() == pytest.approx(right.to_numpy(), rel=0.3)


@pytest.mark.parametrize(
    "save",
    [
        lambda matrix: np.savetxt("matrix.txt", matrix) or "matrix.txt",
        lambda matrix: np.save("matrix.npy", matrix) or "matrix.npy",
        lambda matrix: pd.DataFrame(matrix).to_csv("matrix.csv") or "matrix.csv",
        lambda matrix: pd.DataFrame(matrix).to_csv("matrix.csv", index=False) or "matrix.csv",
        lambda matrix: pd.DataFrame(matrix).to_excel("matrix.xlsx") or "matrix.xlsx",
        lambda matrix: (
            pd.DataFrame(matrix)
            .add_prefix("bin ")
            .add_prefix("bin ", axis=0)
            .to_csv("m.csv", sep=";", decimal=",")
            or "m.csv"
        ),
    ],
)
def test_the_matrix_is_read_as_people_save_it_and_follows_a_gap(manyview, save):
    data, matrix = linked_views()
    data.assign(y=data.y.mask(data.index == 3)).to_csv("rows.csv", index=False)
    asked = "fit", "rows.csv", "--formula", DECAY, "--covariance", save(matrix), "--json"
    kept = np.delete(np.arange(20), 3)
    expected = MultiViewRegressor(formula=DECAY, covariance=matrix[np.ix_(kept, kept)])
    expected.fit(data.loc[kept, ["t"]], data.y[kept], data["view"][kept])
    found = json.loads(manyview(*asked).out)["log_likelihood"]
    assert found == pytest.approx(expected.result_.log_likelihood)


def with_entry(matrix, row, column, value, mirrored=False):
    matrix[row, column] = value
    matrix[column, row] = value if mirrored else matrix[column, row]
    return matrix


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda matrix: matrix[1:, 1:], "is 19 by 19, but 20 rows are fitted"),
        (lambda matrix: np.diag(matrix), "is 20, but 20 rows"),
        (lambda matrix: with_entry(matrix, 4, 4, -1), "row 5 the variance -1"),
        (lambda matrix: with_entry(matrix, 1, 2, 0), "isn't symmetric: row 2, column 3"),
        (lambda matrix: with_entry(matrix, 1, 2, np.nan), "no number in row 2, column 3"),
        (lambda matrix: with_entry(matrix, 6, 7, 500, True), "isn't positive definite.*row 8"),
        (lambda matrix: np.ones((20, 20)), "isn't positive definite"),
    ],
)
def test_a_faulty_matrix_is_named(spoil, message):
    data, matrix = linked_views()
    with pytest.raises(UserError, match=message):
        manyview.fit(data, formula=DECAY, covariance=spoil(matrix))


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (PEARSON.assign(sx=-PEARSON.sx), LINE, "column 'sx': -0.03.* can't be an uncertainty"),
        (PEARSON.assign(sy=-PEARSON.sy), LINE, "column 'sy'.* can't be an uncertainty"),
        (PEARSON, LINE | {"robust": True}, "--sigma-x needs normal noise"),
        (PEARSON, {"formula": "a*x", "x": "x", "y": "y", "errors": "scatter"}, "needs --sigma"),
        (PEARSON, {"formula": "a*x", "x": "x", "y": "y", "absolute_sigma": True}, "needs --sigma"),
        (PEARSON, LINE | {"covariance": np.eye(10)}, "both give the noise"),
    ],
)
def test_what_cant_be_is_refused(data, options, message):
    with pytest.raises(UserError, match=message):
        manyview.fit(data, **options)


def scattered_line():
    random, x = np.random.default_rng(3), np.linspace(0, 10, 60)
    bars = np.geomspace(0.05, 3, 60)[random.permutation(60)]
    return pd.DataFrame({"x": x, "y": random.normal(1 + 2 * x, np.hypot(bars, 0.8)), "s": bars})


@pytest.mark.parametrize("errors", ["scatter", "auto"])
def test_an_intrinsic_scatter_is_that_of_maximum_likelihood(errors, tmp_path):
    data = scattered_line()

    def surprise(unknowns):
        a, b, scatter = unknowns
        return -stats.norm.logpdf(data.y, a + b * data.x, np.hypot(data.s, scatter)).sum()

    best = minimize(surprise, [1, 2, 1], method="Nelder-Mead", tol=1e-10)
    result = manyview.fit(data, formula="a + b*x", sigma="s", errors=errors)
    ours = [*result.model.values().values(), result.estimate.family.scatter]
    assert ours == pytest.approx(best.x, rel=1e-4)
    assert result.aic == pytest.approx(2 * best.fun + 6) and "further scatter" in result.summary()
    result.save(tmp_path / "result.json")
    band = Result.load(tmp_path).band([5.0], kind="prediction", sigma=0.01)
    assert (band.upper - band.lower)[0] / 4 == pytest.approx(best.x[2], rel=0.15)


def test_with_error_bars_r2_is_weighted():
    data = scattered_line()
    result = manyview.fit(data, formula="a + b*x", sigma="s", absolute_sigma=True)
    weights, misses = data.s**-2, data.y - result.predict(data)
    about_the_mean = weights @ (data.y - np.average(data.y, weights=weights)) ** 2
    goodness = result.goodness().iloc[-1]
    assert goodness.r2 == pytest.approx(1 - weights @ misses**2 / about_the_mean)
    assert (goodness.rss, goodness.chi2) == pytest.approx((misses @ misses, weights @ misses**2))


def test_an_empty_first_cell_of_a_matrix_is_not_taken_for_a_corner_between_labels(tmp_path):
    (tmp_path / "matrix.csv").write_text("nan,0.5,0.25\n0.5,1,0.5\n0.25,0.5,1\n")
    data = pd.DataFrame({"x": [1, 2, 3], "y": [2.1, 3.9, 6.2]})
    with pytest.raises(UserError, match="no number in row 1, column 1"):
        manyview.fit(data, formula="a*x", covariance=tmp_path / "matrix.csv")
