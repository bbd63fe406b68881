"""Errors that depend on each other. The simulations are a quick benchmarks/dependence.py."""

import json
import logging
import runpy

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.optimize import curve_fit

import manyview
from manyview import Result
from manyview.errors import UserError
from support import EXAMPLES, REPO

BENCHMARK = runpy.run_path(str(REPO / "benchmarks/dependence.py"))
CASES = BENCHMARK["CASES"]


@pytest.fixture(autouse=True)
def without_warnings(caplog):
    caplog.set_level(logging.ERROR)


def simulated(name, n_fits):
    random = np.random.default_rng(1)
    held, widths, _ = zip(
        *(BENCHMARK["experiment"](CASES[name], random) for _ in range(n_fits)), strict=True
    )
    return np.mean(held), np.median(widths)


def one_fit(name, seed=0, **options):
    data = CASES[name].data(np.random.default_rng(seed))
    return data, manyview.fit(data, **CASES[name].settings() | options)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        *("serial, 60 rows", "summed, 12 fractions", "wells, 10 doses", "bars, a third"),
        *("bars, SEMs of 3", "tanks, 18", "fluctuating, 25 rows", "growing, 8 rows"),
    ],
)
def test_intervals_and_bands_hold_the_truth(name):
    """80 fits leave a doubt of 3 points. Plain least squares holds 34 to 83% of these."""
    assert simulated(name, 80)[0] > 0.87


@pytest.mark.parametrize(("name", "most"), [("24 rows", 1.1), ("8 rows", 1.5)])
def test_independent_rows_get_hardly_wider_intervals(name, most):
    assert 1 <= simulated(f"independent, {name}", 30)[1] <= most


@pytest.mark.parametrize(
    ("name", "kind", "words"),
    [
        ("serial, 60 rows", "serial", "The residuals are correlated along t"),
        ("summed, 20 uneven", "cumulative", "The errors add up along t"),
        ("wells, 10 doses", "replicates", "Rows with the same inputs share an error"),
        ("bars, a third", "none", "times as much as their error bars say"),
        ("independent, 24 rows", "none", "The rows look independent"),
    ],
)
def test_the_output_says_what_was_found_and_a_saved_result_keeps_it(name, kind, words, tmp_path):
    data, result = one_fit(name)
    assert result.estimate.dependence == kind and words in result.summary()
    result.save(tmp_path / "result.json")
    again = Result.load(tmp_path / "result.json")
    pd.testing.assert_frame_equal(again.intervals(), result.intervals())
    pd.testing.assert_frame_equal(again.band(data), result.band(data))


def test_the_command_names_it_and_constant_errors_are_the_textbooks(manyview):
    data = CASES["serial, 60 rows"].data(np.random.default_rng(0))
    data[["t", "y"]].to_csv("rise.csv", index=False)
    asked = "fit", "rise.csv", "--formula", "A*(1 - exp(-k*t))"
    assert json.loads(manyview(*asked, "--json").out)["noise"]["dependence"] == "serial"
    plain = manyview(*asked, "--errors", "constant", "--json")
    assert json.loads(plain.out)["noise"]["dependence"] == "none"
    assert "run in a pattern" in json.loads(plain.out)["warnings"][0]
    assert "Did you mean" in manyview(*asked, "--dependence", "seriall", succeeds=False).err


@pytest.mark.parametrize("name", ["serial, 4 views", "wells, 3 views of duplicates"])
def test_neither_the_order_of_rows_nor_their_units_change_the_errors(name):
    data, result = one_fit(name)
    other = data.sample(frac=1, random_state=0).assign(t=60 * data.t, y=1e-6 * data.y)
    theirs, ours = (
        fit.intervals().eval("stderr / value")
        for fit in (manyview.fit(other, **CASES[name].settings()), result)
    )
    assert theirs.to_numpy() == pytest.approx(ours.to_numpy(), rel=1e-3)


@pytest.mark.parametrize("errors", ["constant", "log"])
def test_a_named_serial_dependence_is_generalised_least_squares(errors):
    data, result = one_fit("serial, 60 rows", 1, dependence="serial", errors=errors)
    structure, t = result.estimate.problem.structure, data.t.to_numpy()
    steps = np.abs(np.subtract.outer(t, t)) / np.diff(t).mean()
    shape = np.eye(len(t)) + structure.ratio * np.exp(-steps / structure.shape)
    scaled = np.log if errors == "log" else np.asarray

    def curve(t, A, k):
        return scaled(A * -np.expm1(-k * t))

    values, _ = curve_fit(curve, t, scaled(data.y), [100, 0.3], shape, xtol=1e-13, ftol=1e-13)
    assert [*result.model.values().values()] == pytest.approx(values, rel=1e-6)
    misses = scaled(data.y.to_numpy()) - curve(t, *values)
    variance = misses @ np.linalg.solve(shape, misses) / len(t)
    height = stats.multivariate_normal.logpdf(misses, cov=variance * shape)
    height -= np.log(data.y).sum() if errors == "log" else 0
    assert result.log_likelihood == pytest.approx(height)


def test_a_named_running_sum_is_a_fit_of_its_increments(tmp_path):
    data, result = one_fit("fresh: summed, 30 fractions", dependence="cumulative")

    def increments(t, A, k):
        return np.diff(A * t / (k + t), prepend=0)

    t, values = data.t.to_numpy(), [100, 0.3]
    for _ in range(5):
        sigma = increments(t, *values)
        values, covariance = curve_fit(increments, t, np.diff(data.y, prepend=0), values, sigma)
    ours, errors = result.intervals(), np.sqrt(np.diag(covariance))
    assert np.all(np.abs(ours.value - values) < errors / 4)
    assert ours.stderr.to_numpy() == pytest.approx(errors, rel=0.2)
    result.save(tmp_path / "result.json")
    pd.testing.assert_frame_equal(Result.load(tmp_path / "result.json").intervals(), ours)


def test_a_dependence_that_the_rows_cant_have_is_refused():
    with pytest.raises(UserError, match="needs views that have rows with the same inputs"):
        one_fit("independent, 24 rows", dependence="replicates")


def test_duplicates_that_only_rise_are_no_running_sum():
    result = manyview.fit(EXAMPLES / "puromycin.csv", law="michaelis-menten")
    assert result.estimate.dependence == "none" and result.estimate.inflation.usual < 1.3


@pytest.mark.slow
def test_a_true_sharing_is_seldom_rejected_under_serial_noise():
    """The plain F test rejects it in two of three such studies."""
    case, random, p_values = CASES["serial, 4 views"], np.random.default_rng(2), []
    for _ in range(25):
        tests = manyview.compare(case.data(random), **case.settings()).tests
        p_values.append(tests.set_index("simpler").p["k"])
    assert np.mean(np.less(p_values, 0.05)) <= 0.16 and 0.3 < np.mean(p_values) < 0.7


def test_a_value_that_a_population_shares_gets_wider_errors_too():
    options = {"population": True, "dependence": "none"}
    plain, averaged = (
        one_fit("fresh: serial, 6 uneven views", **asked)[1].population().stderr["k", "typical"]
        for asked in (options, options | {"dependence": "auto"})
    )
    own = one_fit("fresh: serial, 6 uneven views")[1].intervals().stderr["(all)", "k"]
    assert averaged > 1.4 * plain and averaged == pytest.approx(own, rel=0.3)
