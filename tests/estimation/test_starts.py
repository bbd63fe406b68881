"""A formula needs no starting values, and honours what the user does say of its values."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import least_squares

from manyview import MultiViewRegressor
from manyview.errors import UserError
from support import CASES, simulated

SIGMOID = "Bottom + (Top - Bottom)/(1 + (x/EC50)**h)"
DOSES = np.array([0, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100])
NIST = """Bennett5 BoxBOD Chwirut1 Chwirut2 DanWood ENSO Eckerle4 Gauss1 Gauss2 Gauss3 Hahn1 Kirby2
Lanczos1 Lanczos2 Lanczos3 MGH09 MGH10 MGH17 Misra1a Misra1b Misra1c Misra1d Nelson Rat42 Rat43
Roszman1 Thurber"""


def fit(formula, *data, **options):
    return MultiViewRegressor(formula=formula, **options).fit(*data)


@pytest.mark.slow
@pytest.mark.parametrize("name", NIST.split())
def test_nists_certified_values(mirror, name):
    formula = pd.read_csv(mirror / "nist/_problems.csv", index_col=0).formula[name]
    certified = pd.read_csv(mirror / "nist/_certified.csv", index_col=[0, 1]).loc[name]
    for start in ({}, certified.start1.to_dict(), certified.start2.to_dict()):
        fitted = fit(formula, mirror / f"nist/{name}.csv", start=start, errors="constant")
        values, errors = (
            fitted.values().iloc[0],
            [*fitted.standard_errors_.parameters[name].values()],
        )
        table = pd.DataFrame({"value": values, "standard_error": errors})
        # Without a start, ENSO's two cycles may come in either order.
        ours = table.loc[certified.index] if start else table.sort_values("value")
        theirs = certified if start else certified.sort_values("value")
        np.testing.assert_allclose(ours.value, theirs.value, 1e-5)
        # Lanczos1's residuals are 1e-13, of which float64 holds barely three digits.
        tolerance = 3e-3 if name == "Lanczos1" else 1e-3
        np.testing.assert_allclose(ours.standard_error, theirs.standard_error, tolerance)


def test_the_cases_agree_with_scipy_from_a_good_start():
    sine = fit("a*sin(w*x + p)", CASES / "sine_many_cycles.csv").values().iloc[0]
    assert (sine.w, sine.a) == (pytest.approx(36.3106, abs=1e-4), pytest.approx(0.999, abs=1e-3))
    years = fit("a + b*(c - x)**z", CASES / "singularity_years.csv").values().iloc[0]
    assert (years.c, years.z) == pytest.approx((2021.26, -0.9719), rel=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize(
    "x", [np.linspace(0, 10, 300).round(4), np.random.default_rng(0).uniform(0, 10, 150)]
)
def test_every_sine_gets_its_lowest_frequency_and_one_spelling(x):
    truths = [{"a": 1, "w": w, "p": w % 6 - 3} for w in np.arange(1.2, 92, 4)]
    found = fit("a*sin(w*x + p)", *simulated("a*sin(w*x + p)", x, truths, 0.02)).values()
    np.testing.assert_allclose(found, pd.DataFrame(truths), atol=0.03)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("formula", "x", "truth"),
    [
        (
            "a*sin(2*pi*x/T + p) + c",
            2459000 + np.arange(150) ** 0.9,
            {"a": 1, "T": 2.7, "p": 1, "c": 9},
        ),
        ("K/(1 + exp(b - r*x))", 1.7e9 + np.arange(40) * 250, {"K": 2, "b": 1700005, "r": 1e-3}),
        ("a*exp(-k*x) + c", np.arange(1950.0, 2020), {"a": 3e40, "k": 0.047, "c": 1}),
        ("V*x/(K + x)", np.geomspace(1e-10, 1e-6, 9), {"V": 1e-120, "K": 2e-8}),
        ("exp(a - b/(x + c))", np.linspace(290, 400, 20), {"a": 200, "b": 3800, "c": -45}),
    ],
)
def test_far_inputs_and_any_size_of_y(formula, x, truth):
    X, y, _ = simulated(formula, x, [truth])
    np.testing.assert_allclose(fit(formula, X, y).predict(X), y, rtol=1e-7)


def test_a_y_whose_square_overflows_is_refused():
    with pytest.raises(UserError, match="another unit"):
        fit("a*X", [[1], [2]], [1e200, 2e200])


@pytest.mark.slow
@pytest.mark.parametrize("shared", [[], ["h"], ["Top"], ["Bottom"], ["Top", "Bottom"]])
@pytest.mark.parametrize("slope", [1.3, -1.3])
def test_top_stays_above_bottom(shared, slope):
    truths = [
        {"Bottom": 5, "Top": 90, "EC50": ec50, "h": slope} for ec50 in np.geomspace(0.4, 8, 9)
    ]
    for seed in range(3):
        data = simulated(SIGMOID, DOSES, truths, 2, seed)
        values = fit(SIGMOID, *data, shared=shared, random_state=seed).values()
        assert (values.Top > values.Bottom).all() and (values.h * slope > 0).all()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("formula", "truth"),
    [
        ("a*exp(-p*x) + b*exp(-q*x)", {"a": 2, "p": 0.2, "b": 5, "q": 2}),
        ("a*exp(-kfast*x) + b*exp(-kslow*x)", {"a": 5, "kfast": 2, "b": 2, "kslow": 0.2}),
        ("a*(exp(-p*x) - exp(-q*x))", {"a": 5, "p": 0.2, "q": 2}),
        ("a*(exp(-q*x) - exp(-p*x))/(p - q)", {"a": 5, "q": 0.2, "p": 2}),
        ("4*ka/(V*(ka - ke))*(exp(-ke*x) - exp(-ka*x))", {"ka": 2, "V": 0.5, "ke": 0.1}),
        ("a*sin(2*pi*(x - t0)/P)", {"a": 1, "t0": 5.5, "P": 3}),
        ("c + a/(1 + exp(-k*(x - m)))", {"c": 1, "a": -3, "k": 2, "m": 4}),
        (
            "a*exp(-((x - m)/s)**2) + b*exp(-((x - n)/t)**2)",
            {"a": 2, "m": 3, "s": 1, "b": 3, "n": 7, "t": 0.6},
        ),
    ],
)
def test_all_views_take_one_branch(formula, truth):
    found = fit(formula, *simulated(formula, np.linspace(0, 10, 60), [truth] * 10, 0.005)).values()
    np.testing.assert_allclose(found, pd.DataFrame([truth] * 10), rtol=0.05)


def test_a_start_or_a_bound_chooses_the_branch_and_a_refit_keeps_it():
    formula = "a*exp(-p*x) + b*exp(-q*x)"
    X, y, views = simulated(
        formula, np.linspace(0, 10, 30), [{"a": 5, "p": 2, "b": 2, "q": 0.2}] * 3
    )
    for options in ({"start": {"p": 3}}, {"bound": {"p": (1, None)}}):
        fitted = fit(formula, X, y, views, **options)
        np.testing.assert_allclose(fitted.values().p, 2)
        np.testing.assert_allclose(fitted.refit(X, 2 * y, "new").values().p, 2)


def test_a_start_keeps_its_own_peak_and_is_told_of_a_better_one(caplog):
    peak = "a*exp(-((x - m)/s)**2)"
    X, y, _ = simulated(
        f"{peak} + 3*exp(-(x - 15)**2)", np.linspace(0, 20, 200), [{"a": 1, "m": 4, "s": 1}]
    )
    assert fit(peak, X, y).values().m.item() == pytest.approx(15)
    assert fit(peak, X, y, start={"m": 4.3, "s": 2}).values().m.item() == pytest.approx(4)
    assert "nearest to --start" in caplog.text


@pytest.mark.parametrize("shared", [[], ["Bottom"], ["h"]])
def test_bounds_agree_with_scipy_and_are_flagged(caplog, shared):
    X, y, _ = simulated(SIGMOID, DOSES, [{"Bottom": -4, "Top": 90, "EC50": 3, "h": 1}], 1)
    x = X.x.to_numpy()
    theirs = least_squares(
        lambda v: v[0] + (v[1] - v[0]) / (1 + (x / v[2]) ** v[3]) - y,
        [1, 90, 3, 1],
        bounds=([0, -np.inf, 0, 0], np.inf),
        **dict.fromkeys(["ftol", "xtol", "gtol"], 1e-14),
    )
    fitted = fit(
        SIGMOID,
        pd.concat([X, X]),
        [*y, *y],
        [0] * 9 + [1] * 9,
        bound=["Bottom=0:inf"],
        shared=shared,
    )
    ours = fitted.values()[["Bottom", "Top", "EC50", "h"]]
    np.testing.assert_allclose(ours, [theirs.x] * 2, 1e-6, 1e-9)
    bottom = fitted.intervals().xs("Bottom", level="name")
    assert (
        (bottom.low == 0).all()
        and (bottom.high > 0).all()
        and (bottom.note == "on its bound").all()
    )
    assert "Bottom ends on its bound" in caplog.text and "(on bound)" in fitted.summary()


def test_a_fixed_value_is_as_good_as_a_number():
    data = simulated(SIGMOID, DOSES, [{"Bottom": 0, "Top": 90, "EC50": 3, "h": 1}] * 2, 2)
    fixed, typed = fit(SIGMOID, *data, fix={"h": 1}), fit(SIGMOID.replace("**h", "**1"), *data)
    pd.testing.assert_frame_equal(fixed.intervals().drop("(all)"), typed.intervals())
    pd.testing.assert_frame_equal(fixed.goodness(), typed.goodness())
    assert "h = 1  (fixed)" in fixed.summary()
    nothing_free = fit("a*x", *data, fix={"a": 2})
    assert nothing_free.predict(data[0]) == pytest.approx(2 * data[0].x)


def test_a_refit_puts_no_pole_between_the_rows():
    law, x = "a/(x + b)", np.linspace(0, 10, 12)
    fitted = fit(law, *simulated(law, x, [{"a": 5, "b": 2}], 0.01)[:2])
    X, y, _ = simulated(law, x, [{"a": 0.2, "b": -0.4}], 0.01)
    y[0] = -0.1
    assert not -10 < fitted.refit(X, y + 0.3, "new").values().b.item() < 0


def test_a_formula_may_have_a_pole_that_the_data_demand(caplog):
    X, y, _ = simulated("a/(x + b)", np.linspace(0, 10, 12), [{"a": 1, "b": -4.2}], 0.001)
    assert fit("a/(x + b)", X, y).values().b.item() == pytest.approx(-4.2, abs=0.01)
    assert float(caplog.text.partition("the rows, as at x = ")[2].split()[0]) == pytest.approx(
        4.2, 1e-3
    )


def test_a_symmetry_that_is_no_swap_of_names_is_settled_alike():
    law = "4*k1/(V*k1 - CL)*(exp(-CL/V*x) - exp(-k1*x))"
    truths = [{"k1": rate, "V": 0.5, "CL": 0.05} for rate in np.linspace(1, 2, 8)]
    found = fit(law, *simulated(law, np.linspace(0, 24, 40), truths, 0.02)).values()
    assert len({*(found.k1 > found.CL / found.V)}) == 1
