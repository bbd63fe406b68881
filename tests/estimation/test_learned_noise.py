import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import manyview
from manyview import Model, MultiViewRegressor, Result
from manyview.errors import UserError
from support import CASES

DECAY = "N*exp(-k*t)"
NOISES = {
    "constant": lambda random, curve: random.normal(curve, 3),
    "relative": lambda random, curve: curve * random.normal(1, 0.15, len(curve)),
    "mixed": lambda random, curve: random.normal(curve, np.hypot(2, 0.1 * curve)),
    "power": lambda random, curve: random.normal(curve, 0.6 * curve**0.6),
    "counts": lambda random, curve: random.poisson(curve),
}


def decays(noise, n_views, seed=0):
    random, t, view = (
        np.random.default_rng(seed),
        np.tile(np.linspace(0, 10, 16), n_views),
        np.arange(16 * n_views) // 16,
    )
    height = random.uniform(50, 150, n_views)
    curve = height[view] * np.exp(-0.3 * t)
    return pd.DataFrame({"view": view, "t": t, "y": noise(random, curve)}), height, curve


@pytest.mark.slow
@pytest.mark.parametrize("name", NOISES)
def test_the_default_finds_the_noise_and_its_intervals_hold(name):
    data, height, curve = decays(NOISES[name], 800)
    result = manyview.fit(data, formula=DECAY)
    assert name == result.estimate.family.NAME
    ends, band, new = result.intervals(), result.band(data), result.band(data, kind="prediction")
    again = NOISES[name](np.random.default_rng(1), curve)
    for low, true, high in (
        (ends.low[:, "N"], height, ends.high[:, "N"]),
        (ends.low[:, "k"], 0.3, ends.high[:, "k"]),
        (band.lower, curve, band.upper),
        (new.lower, again, new.upper),
    ):
        assert 0.93 <= np.mean((low <= true) & (true <= high)) <= 0.97


def test_constant_noise_is_left_as_plain_least_squares():
    data = decays(NOISES["constant"], 20)[0]
    auto, plain = (
        manyview.fit(data, formula=DECAY, shared="k", errors=one) for one in ("auto", "constant")
    )
    pd.testing.assert_frame_equal(auto.values(), plain.values())
    pd.testing.assert_frame_equal(auto.intervals(), plain.intervals(), rtol=0.002)
    assert "The noise is constant" in auto.summary()


def test_small_views_have_a_say_when_the_noise_goes_by_size():
    data = decays(lambda random, curve: random.normal(curve, 0.03 * np.repeat(curve[::16], 16)), 6)[
        0
    ]
    data["y"] *= 10.0**data.view
    auto, plain = (
        manyview.fit(data, formula=DECAY, shared="k", errors=one).intervals().loc["(all)", "k"]
        for one in ("auto", "constant")
    )
    assert auto.low < 0.3 < auto.high and auto.stderr < 0.7 * plain.stderr


def test_a_search_learns_the_noise_too():
    result = manyview.fit(decays(NOISES["relative"], 8)[0], candidates=8000, max_size=8)
    assert result.estimate.family.base.FOLLOWS_CURVE and result.name == "exponential-decay"


def test_photons_are_fitted_as_counts_and_stay_so_when_stored(tmp_path):
    result = manyview.fit(CASES / "photons.csv", formula="N*exp(-t/tau)+bg", shared=["tau", "bg"])
    rows = result.fitted()
    assert result.model.values("a")["bg"] == pytest.approx(0.51, abs=0.005)
    assert result.log_likelihood == pytest.approx(
        stats.poisson.logpmf(rows.counts, rows.prediction).sum()
    )
    result.save(tmp_path / "fit.json")
    pd.testing.assert_frame_equal(
        Result.load(tmp_path / "fit.json").band(rows, kind="prediction"),
        result.band(rows, kind="prediction"),
    )


def test_clumped_counts_are_negative_binomial():
    data, height, _ = decays(
        lambda random, curve: random.poisson(curve * random.gamma(10, 0.1, len(curve))), 300
    )
    result = manyview.fit(data, formula=DECAY, errors="counts")
    clumping, rows, ends = result.estimate.family.clumping, result.fitted(), result.intervals()
    assert clumping == pytest.approx(0.1, rel=0.15)
    law = stats.nbinom(1 / clumping, 1 / (1 + clumping * rows.prediction))
    assert result.log_likelihood == pytest.approx(law.logpmf(rows.y).sum())
    assert 0.92 < np.mean((ends.low[:, "N"] < height) & (height < ends.high[:, "N"])) < 0.98


def test_nitrofen_has_scipys_poisson_values(mirror):
    data = pd.read_csv(mirror / "real/nitrofen.csv").eval("c = conc / 100")
    result = manyview.fit(
        data,
        x="c",
        y="total",
        errors="counts",
        absolute_sigma=True,
        formula="exp(a + b*c + d*c**2)",
    )
    expected = [[3.4098, 0.0548], [0.3722, 0.0945], [-0.2746, 0.0335]]
    np.testing.assert_allclose(result.intervals()[["value", "stderr"]], expected, atol=1e-4)
    assert result.log_likelihood == pytest.approx(-146.482, abs=1e-3)


def test_selenium_has_the_published_values_and_tests(mirror):
    data = pd.read_csv(mirror / "real/selenium.csv")
    asked = {"view": "type", "y": "dead", "trials": "total", "formula": "1/(1 + (conc/e)**b)"}
    assert manyview.fit(data[data.conc > 0], **asked).estimate.mixture.excess > 2
    asked["absolute_sigma"] = True
    assert "no chance" in manyview.fit(data, **asked).warnings[0]
    ends = manyview.fit(data[data.conc > 0], **asked).intervals().xs("e", level="name")
    np.testing.assert_allclose(ends.value, [252.26, 378.46, 119.71, 88.81], rtol=1e-4)
    np.testing.assert_allclose(ends.stderr, [13.83, 39.37, 5.91, 8.62], rtol=2e-3)
    tests = manyview.compare(data[data.conc > 0], **asked).tests.set_index("simpler").statistic
    assert (tests["b"], tests["e"]) == pytest.approx((48.654, 123.56), abs=0.005)


def test_successes_among_trials():
    data = pd.read_csv(CASES / "dead_of_total.csv")
    asked = {"trials": "total", "formula": "1/(1+(e/conc)**b)", "absolute_sigma": True}
    result = manyview.fit(data, view="type", y="dead", **asked)
    ends = result.intervals().xs("e", level="name")
    np.testing.assert_allclose(ends[["value", "stderr"]], [[232, 19], [428, 38]], atol=0.5)
    assert result.log_likelihood == pytest.approx(
        stats.binom.logpmf(data.dead, data.total, result.predict(data)).sum()
    )
    regressor = MultiViewRegressor(**asked).fit(data[["total", "conc"]], data.dead, data.type)
    np.testing.assert_allclose(
        regressor.predict(data[["total", "conc"]], data.type), result.predict(data)
    )


@pytest.mark.parametrize(
    ("mark", "errors"), [("<10", "constant"), ("BLQ", "log"), ("n.d.", "log"), ("< 10.0", "log")]
)
def test_rows_below_a_limit_give_the_tobit_fit(mark, errors):
    data, to = decays(NOISES["relative"], 1)[0], np.log if errors == "log" else np.asarray
    is_low, y = data.y < 10, data.y.clip(lower=10)

    def surprise(values):
        law = stats.norm(to(values[0] * np.exp(-values[1] * data.t)), np.exp(values[2]))
        return -np.where(
            is_low, law.logcdf(to(y)), law.logpdf(to(y)) - (np.log(y) if errors == "log" else 0)
        ).sum()

    best = optimize.minimize(
        surprise, [100, 0.3, 0], method="Nelder-Mead", tol=1e-10, options={"maxfev": 5000}
    )
    result = manyview.fit(
        data.assign(y=data.y.astype(object).mask(is_low, mark)),
        formula=DECAY,
        errors=errors,
        limit=10,
    )
    assert is_low.sum() > 2 and f"Beyond a limit: {is_low.sum()} rows" in result.summary()
    np.testing.assert_allclose(result.values().iloc[0], best.x[:2], rtol=1e-4)
    assert result.log_likelihood == pytest.approx(-best.fun, abs=1e-5)


@pytest.mark.parametrize(
    ("cell", "options", "message"),
    [
        ("-1", {"errors": "counts"}, "first -1 at t = 1"),
        ("2.5", {"errors": "counts"}, "first 2.5 at t = 1"),
        ("11", {"trials": "n"}, "row 3: 11 of 10 trials"),
        ("BLQ", {}, "row 3, column 'y': 'BLQ'.*--limit"),
        ("<1", {"robust": True}, "--robust"),
        ("3", {"trials": "n", "errors": "log"}, "both give the noise"),
        ("3", {"errors": "power"}, "Unknown kind of errors"),
    ],
)
def test_bad_input_is_named(tmp_path, cell, options, message):
    (tmp_path / "t.csv").write_text(f"t,n,y\n0,10,9\n1,10,{cell}\n2,10,3\n3,10,1\n")
    with pytest.raises(UserError, match=message):
        manyview.fit(tmp_path / "t.csv", x="t", y="y", formula=DECAY, **options)


def test_a_model_keeps_the_noise_that_was_learned():
    result = manyview.fit(decays(NOISES["mixed"], 30)[0], formula=DECAY)
    stored = Model.from_dict(result.model.to_dict()).inference
    assert (stored.errors, stored.learned) == ("mixed", vars(result.estimate.family))


def test_a_shared_km_under_relative_errors_gets_an_f_test():
    test = (
        manyview.compare(
            CASES / "shared_km.csv", formula="Vm*x/(Km+x)", errors="relative", dependence="none"
        )
        .tests.set_index("simpler")
        .loc["Km"]
    )
    assert test.kind == "F" and test.p == pytest.approx(0.07, abs=0.005)


def test_means_of_unlike_noise_get_welchs_test():
    random = np.random.default_rng(0)
    groups = [
        random.normal(10 + shift, size, count)
        for shift, size, count in ((0, 0.3, 12), (0.5, 1, 7), (1, 4, 9))
    ]
    data = pd.concat(
        pd.DataFrame({"view": at, "x": 1.0, "y": one}) for at, one in enumerate(groups)
    )
    (test,) = manyview.compare(data, formula="A*x", errors="constant").tests.itertuples()
    # From stats.f_oneway(*groups, equal_var=False), which the lowest SciPy allowed lacks.
    assert test.p == pytest.approx(0.362406, rel=5e-3)


def test_a_condition_that_explains_a_part_is_reported_with_its_test():
    random = np.random.default_rng(0)
    weight = np.arange(40, 80.0)
    height = 2 * weight + random.normal(0, 25, 40)
    t, view = np.tile(np.arange(6.0), 40), np.arange(240) // 6
    y = random.normal(height[view] * np.exp(-0.3 * t), 0.01)
    result = manyview.fit(
        pd.DataFrame({"view": view, "w": weight[view], "t": t, "y": y}),
        formula=DECAY,
        shared="k",
        condition="w",
    )
    (effect,), line = result.conditioning.dependences[0].effects, stats.linregress(weight, height)
    assert (effect.slope, effect.p, effect.share) == pytest.approx(
        (line.slope, line.pvalue, line.rvalue**2), rel=0.01
    )
    assert "N is only partly explained by w" in result.summary()
