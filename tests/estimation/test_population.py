"""A population's fit, against closed forms and against sums over a grid."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import manyview
from manyview.errors import UserError
from support import decays, figures_of, summed_on_a_grid


def fit(data, **options):
    usual = {"x": "t", "y": "y", "formula": "N*exp(-k*t)", "population": True}
    return manyview.fit(data, **usual | options)


def on_a_grid(data, result, log_density, shift=(0, 0, 0, 0)):
    """`shift` moves the logarithms of the typical values and of the spreads."""
    fitted = [figures_of(result, what)[name] for what in ("typical", "spread") for name in "Nk"]
    N, k, of_N, of_k = fitted * np.exp(shift)

    def log_densities(rows, u, v):
        return log_density(rows, N * np.exp(of_N * u - k * np.exp(of_k * v) * rows["t"]))

    return summed_on_a_grid(data, "view", log_densities, count=81)


def test_a_balanced_study_gives_the_analysis_of_variance():
    random = np.random.default_rng(0)
    y = random.normal(random.normal(10, 2, (9, 1)), 1.5, (9, 4))
    data = pd.DataFrame({"view": np.repeat(range(9), 4), "t": [0, 1, 2, 3] * 9, "y": y.ravel()})
    result = fit(data, formula="m + 0*t", errors="constant", distribution={"m": "normal"})
    means, within = y.mean(axis=1), y.var(axis=1, ddof=1).mean()
    between = means.var() - within / 4
    exact = stats.multivariate_normal([y.mean()] * 4, between + within * np.eye(4))
    assert result.log_likelihood == pytest.approx(exact.logpdf(y).sum(), abs=1e-3)
    assert figures_of(result, "spread")["m"] == pytest.approx(between**0.5, rel=0.01)
    ends = [figures_of(result, "typical", end)["m"] for end in ("low", "high")]
    assert ends == pytest.approx(stats.ttest_1samp(means, 0).confidence_interval(), abs=0.02)
    kept = between / means.var()
    assert [*result.values().m] == pytest.approx(y.mean() + kept * (means - y.mean()), abs=0.01)
    assert figures_of(result, "shrinkage")["m"] == pytest.approx(1 - kept**0.5, abs=0.005)


def clumped(rows, curve, level, family):
    return stats.nbinom.logpmf(rows["y"], 1 / family.clumping, 1 / (1 + family.clumping * curve))


NOISES = {  # how rows are drawn, the options, and a row's log density
    "constant": (
        lambda random, curve: random.normal(curve, 4),
        {},
        lambda rows, curve, level, _: stats.norm.logpdf(rows["y"], curve, level),
    ),
    "relative": (
        lambda random, curve: curve * random.normal(1, 0.12, len(curve)),
        {},
        lambda rows, curve, level, _: stats.norm.logpdf(rows["y"], curve, level * curve),
    ),
    "log": (
        lambda random, curve: curve * random.lognormal(0, 0.15, len(curve)),
        {"errors": "log"},
        lambda rows, curve, level, _: stats.lognorm.logpdf(rows["y"], level, scale=curve),
    ),
    "sigma": (
        lambda random, curve: random.normal(curve, 4),
        {"sigma": "s"},
        lambda rows, curve, *_: stats.norm.logpdf(rows["y"], curve, 4),
    ),
    "robust": (
        lambda random, curve: curve + 4 * random.standard_t(3, len(curve)),
        {"robust": True, "errors": "constant"},
        lambda rows, curve, level, _: stats.t.logpdf(rows["y"], 2, curve, level),
    ),
    "poisson": (
        lambda random, curve: random.poisson(curve),
        {},
        lambda rows, curve, *_: stats.poisson.logpmf(rows["y"], curve),
    ),
    "clumped": (
        lambda random, curve: random.poisson(curve * random.gamma(20, 1 / 20, len(curve))),
        {"errors": "counts"},
        clumped,
    ),
    "trials": (
        lambda random, curve: random.binomial(60, curve / (30 + curve)),
        {"trials": "n", "formula": "1/(1 + 30/N*exp(k*t))"},
        lambda rows, curve, *_: stats.binom.logpmf(rows["y"], 60, curve / (30 + curve)),
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("kind", NOISES)
def test_the_likelihood_is_exact_and_at_its_maximum(kind):
    noise, options, density = NOISES[kind]
    data = decays(24, 5, noise=noise).assign(s=4, n=60)
    result = fit(data, **options)

    def log_density(rows, curve):
        return density(rows, curve, result.model.population.noise, result.estimate.family)

    height = on_a_grid(data, result, log_density)
    # A view with outliers can have several modes, and the quadrature is about one.
    assert result.log_likelihood == pytest.approx(height, abs=0.3 if kind == "robust" else 0.1)
    for shift in np.array([[0.04, 0, 0, 0], [0, -0.04, 0, 0], [0, 0, 0.15, -0.15]]):
        assert on_a_grid(data, result, log_density, shift) < height


def test_a_row_beyond_a_limit_counts_as_its_chance():
    data = decays(24, 5, noise=lambda random, curve: random.normal(curve, 4))
    result = fit(data.assign(y=np.where(data.y < 15, "<15", data.y.astype(str))), errors="constant")

    def log_density(rows, curve):
        noise = stats.norm(curve, result.model.population.noise)
        return np.where(rows["y"] < 15, noise.logcdf(15), noise.logpdf(rows["y"]))

    assert result.log_likelihood == pytest.approx(on_a_grid(data, result, log_density), abs=0.1)


@pytest.mark.parametrize("seed", range(3))
def test_views_of_one_row_are_pooled_unasked(seed, caplog):
    caplog.set_level("INFO")
    result = manyview.fit(decays(200, 1, seed=seed), x="t", y="y", formula="N*exp(-k*t)")
    assert "pooled as a population" in caplog.text
    assert [*figures_of(result, "typical")] == pytest.approx([100, 0.3], rel=0.15)
    assert result.estimate.family.NAME == "constant"
    assert not result.warnings
    assert 0.5 < result.goodness().r2["(all)"] <= 1


def test_exact_data_give_the_mean_and_error_of_the_logarithms():
    data = decays(noise=lambda _, curve: curve)
    rates = [-np.polyfit(rows.t, np.log(rows.y), 1)[0] for _, rows in data.groupby("view")]
    typical, result = stats.gmean(rates), fit(data)
    assert figures_of(result, "typical")["k"] == pytest.approx(typical, rel=1e-3)
    error = typical * stats.sem(np.log(rates))
    assert figures_of(result, "typical", "stderr")["k"] == pytest.approx(error, rel=0.05)


def test_many_views_show_no_bias_and_no_false_correlation():
    result = fit(decays(5000, 3), errors="constant")
    errors = figures_of(result, "typical", "stderr")
    assert np.all(np.abs(figures_of(result, "typical") - [100, 0.3]) < 3 * errors)
    assert [*figures_of(result, "spread")] == pytest.approx([0.3, 0.2], abs=0.01)
    assert not result.model.population.correlations


def test_units_signs_and_the_order_of_rows_change_nothing():
    data = decays()
    other = fit(data.assign(y=-1e12 * data.y, t=1e-9 * data.t).sample(frac=1, random_state=0))
    for what, factors in {"typical": [-1e12, 1e9], "spread": 1}.items():
        expected = figures_of(fit(data), what) * factors
        assert [*figures_of(other, what)] == pytest.approx([*expected], rel=0.005)


def test_a_spread_of_zero_is_said_to_be_shared():
    data = decays(spreads=(0.3, 0), seed=2)
    result = fit(data)
    assert "The data put the spread of k at zero, so it is shared." in result.summary()
    assert result.log_likelihood == pytest.approx(fit(data, shared=["k"]).log_likelihood, abs=0.01)


def test_a_value_of_both_signs_is_normal_and_correlations_are_found():
    random, t = np.random.default_rng(0), np.tile([-1, 0, 1, 2], 60)
    a, b = random.multivariate_normal([0.3, 0], [[1, 0.8], [0.8, 1]], 60).repeat(4, axis=0).T
    y = random.normal(a + 5 * np.exp(0.3 * b) * t, 0.2)
    result = fit(pd.DataFrame({"view": np.arange(240) // 4, "t": t, "y": y}), formula="a + b*t")
    assert dict(figures_of(result, "spread", "of")) == {"a": "normal", "b": "log"}
    assert figures_of(result, "correlation")["a"] == pytest.approx(
        np.corrcoef(a, b)[0, 1], abs=0.03
    )


def test_groups_and_conditions_explain_the_values():
    data = decays(60, spreads=(0.1, 0.1), noise=lambda _, curve: curve)
    data["w"] = np.random.default_rng(1).uniform(40, 120, 60).repeat(4)
    curve = data.y * (data.w / 70) ** 0.75 * np.where(data.arm == "b", 2, 1)
    data["y"] = np.random.default_rng(2).normal(curve, 2)
    result = fit(data, group="arm", condition=["w"], reference="b")
    for what, truths in {"ratio": [0.5, 1], "slope": [0.75, 0]}.items():
        misses = np.abs(figures_of(result, what) - truths)
        assert np.all(misses < 3 * figures_of(result, what, "stderr"))
        assert [*(figures_of(result, what, "p") < 0.01)] == [True, False]
    assert [*figures_of(result, "spread")] == pytest.approx([0.1, 0.1], abs=0.03)


def test_a_value_shared_within_levels_is_that_of_each_level_alone():
    data = decays(8, 8, spreads=(0.3, 0))
    options = {"population": False, "errors": "constant"}
    values = fit(data, shared=["k=arm"], **options).values()
    for _, rows in data.groupby("arm"):
        alone = fit(rows, shared=["k"], **options).values()
        assert values.loc[alone.index, alone.columns].to_numpy() == pytest.approx(alone, rel=1e-4)


@pytest.mark.parametrize("shared", [[], ["B"]])
def test_a_value_that_ends_on_its_bound_is_held_there(shared):
    data = decays(n_rows=6, noise=lambda random, curve: random.normal(curve - 4, 2))
    result = fit(data, formula="N*exp(-k*t) + B", bound={"B": (0, None)}, shared=shared)
    assert "B ends on its bound" in result.warnings[0]
    assert result.log_likelihood == pytest.approx(fit(data).log_likelihood, abs=0.01)


def test_the_ways_to_ask_for_a_distribution():
    result = fit(decays(), distribution={"N": "Log-normal", "k": "normal"})
    assert dict(figures_of(result, "spread", "of")) == {"N": "log", "k": "normal"}
    assert figures_of(fit(decays(), bound={"k": (0.05, 1)}), "spread", "of")["k"] == "logit"


def changed(column, rows, value):
    data = decays().assign(w=np.arange(160) // 4 + 50.0)
    data.loc[rows, column] = value
    return data


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (decays(), {"formula": "A*B*exp(-k*t)"}, "A and B can't be told apart"),
        (decays(n_rows=1).assign(t=2), {}, "N.* k .*can't be told apart"),
        (decays(2), {}, "at least 3 views"),
        (decays(), {"shared": ["N", "k"]}, "all are shared"),
        (changed("arm", range(4), "c"), {"group": "arm"}, "group 'c' of arm has only 1 view"),
        (changed("arm", 0, "b"), {"group": "arm"}, "arm must be the same.*'s0'"),
        (changed("arm", range(4), None), {"group": "arm"}, "'s0' has no arm"),
        (changed("w", 0, 70), {"condition": ["w"]}, "w runs from 50 to 70 in 's0'"),
        (changed("view", 0, "S0"), {}, "'S0' and 's0' differ only in case"),
        (decays(), {"distribution": {"k": "gamma"}}, "distribution of k 'gamma'"),
        (decays(), {"distribution": {"k": "normal"}, "bound": {"k": (0, 1)}}, "normal k can't"),
    ],
)
def test_what_cannot_be_fitted_is_named(data, options, message):
    with pytest.raises(UserError, match=message):
        fit(data, **options)


def test_a_mistyped_group_gets_a_warning(caplog):
    fit(changed("arm", range(8), "A"), group="arm")
    assert "'A' and 'a' differ only in case" in caplog.text
