"""Relative, log and robust errors, in formulas and in searches."""

import numpy as np
import pytest
from scipy import optimize, stats

from manyview import MultiViewRegressor
from manyview.errors import UserError
from support import simulated

RANDOM = np.random.default_rng(0)
X, CURVE, _ = simulated("3*x**0.75", np.geomspace(1e-3, 1e4, 80), [{}])
Y = CURVE * RANDOM.lognormal(0, 0.3, 80)


def slope(fitted):
    return np.polyfit(np.log(X.x), np.log(fitted.predict(X)), 1)[0]


def test_log_errors_are_a_line_through_the_logarithms():
    fitted = MultiViewRegressor(formula="a*x**b", errors="log", dependence="none").fit(X, Y)
    line, exponent = stats.linregress(np.log(X.x), np.log(Y)), fitted.intervals().loc["all", "b"]
    assert [exponent.value, exponent.stderr] == pytest.approx([line.slope, line.stderr])
    assert exponent.high == pytest.approx(line.slope + stats.t.ppf(0.975, 78) * line.stderr, 1e-4)
    assert fitted.goodness().r2.iloc[0] == pytest.approx(line.rvalue**2)
    noise = np.log(Y / fitted.predict(X)).std()
    likelihood = stats.lognorm.logpdf(Y, noise, scale=fitted.predict(X)).sum()
    assert fitted.front_[0].criteria["aic"] == pytest.approx(6 - 2 * likelihood)
    assert fitted.band(X, kind="prediction").lower.min() > 0
    assert slope(fitted.refit(X, 5 * Y)) == pytest.approx(line.slope)


@pytest.mark.parametrize("sign", [1, -1])
def test_relative_errors_maximise_the_normal_likelihood(sign):
    def surprise(values):
        curve = values[0] * X.x ** values[1]
        return -stats.norm.logpdf(Y, curve, np.exp(values[2]) * curve).sum()

    theirs = optimize.minimize(surprise, [3, 0.75, -1], method="Nelder-Mead", tol=1e-11)
    fitted = MultiViewRegressor(formula="a*x**b", errors="relative").fit(X, sign * Y)
    np.testing.assert_allclose(fitted.values().iloc[0] * [sign, 1], theirs.x[:2], 1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("errors", ["relative", "log"])
def test_a_search_over_decades_finds_the_power_law(errors):
    fitted = MultiViewRegressor(errors=errors, candidates=15_000, no_library=True).fit(X, Y)
    assert fitted.model_.expression == "A*X**B"
    given = MultiViewRegressor(formula="a*x**b", errors=errors).fit(X, Y)
    np.testing.assert_allclose(fitted.predict(X, law_only=True), given.predict(X), 1e-5)


def test_growing_residuals_name_the_option(caplog):
    MultiViewRegressor(formula="a*x**b", errors="log").fit(X, Y)
    MultiViewRegressor(formula="a*x**b", errors="constant").fit(X, RANDOM.normal(CURVE, 1))
    MultiViewRegressor(formula="a*x**b").fit(X, Y)
    assert not caplog.text
    MultiViewRegressor(formula="a*x**b", errors="constant").fit(X, Y)
    assert "Leave out --errors constant" in caplog.text


@pytest.mark.slow
@pytest.mark.parametrize("how", [{"formula": "a*exp(-k*x)"}, {"candidates": 20_000}])
@pytest.mark.parametrize("sigma", [None, 0.03])
def test_outliers_dont_move_a_robust_fit(caplog, how, sigma):
    truths = [{"a": 3, "k": 0.5}, {"a": 5, "k": 0.2}, {"a": 2, "k": 1}]
    x = np.linspace(0, 8, 30)
    X, y, views = simulated("a*exp(-k*x)", x, truths, 0.03)
    y[[3, 17, 29, 40, 41, 60, 75]] += [4, 90, -3, 5, 6, -2, 3]
    fitted = MultiViewRegressor(robust=True, **how).fit(X, y, views, sigma)
    assert fitted.model_.size <= 7
    assert np.abs(fitted.predict(X, views) - simulated("a*exp(-k*x)", x, truths)[1]).max() < 0.1
    assert "little weight to 7 rows" in caplog.text


@pytest.mark.parametrize(
    ("errors", "y", "sigma", "message"),
    [
        ("log", [1, -2, 3], None, "0 or less, which 1 row has"),
        ("relative", [0, 0, 3], None, "of 0, which 2 rows have"),
        ("log", [1, 2, 3], 1, "Keep one"),
    ],
)
def test_noise_that_cant_be_is_refused(errors, y, sigma, message):
    with pytest.raises(UserError, match=message):
        MultiViewRegressor(formula="a*X", errors=errors).fit([[1], [2], [3]], y, sigma=sigma)


def test_a_tail_of_zeros_doesnt_make_outliers_of_the_rest(caplog):
    x = np.array([[0], [0.5], [1], [2], [4], [8], [24], [48], [72], [96], [120], [144]])
    y = [98.1, 86.8, 74.3, 57.9, 29.6, 7.7, 0.1, 0, 0, 0, 0, 0]
    rate = MultiViewRegressor(formula="A*exp(-k*X)", robust=True).fit(x, y).intervals().iloc[1]
    assert rate.low < 0.3 < rate.high and "little weight" not in caplog.text


def test_a_row_that_relative_errors_cant_explain_is_named(caplog):
    fitted = MultiViewRegressor(formula="V*X/(Km + X)", errors="relative")
    fitted.fit([[0], [1], [2], [4], [8]], [0.2, 3.5, 5.1, 6.9, 8.1])
    assert "wrong sign at X = 0" in caplog.text and np.isfinite(fitted.goodness().rss).all()
