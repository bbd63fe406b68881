"""Predicting from a population, comparing its forms, saving it and drawing it."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from manyview import Model, MultiViewRegressor, Result, compare, fit
from manyview.errors import UserError
from support import decays, figures_of

LAW = "N*exp(-k*t)"


@pytest.fixture(scope="module")
def grouped():
    """Views are named 1, 2, ..., as the arms are."""
    data = decays(200, 3)
    data = data.assign(view=np.arange(600) // 3 + 1, arm=data.arm.map({"a": 1, "b": 2}))
    return fit(data, x="t", y="y", formula=LAW, group="arm", errors="constant")


@pytest.fixture
def predict(manyview, grouped):
    def run(text, *options, succeeds=True):
        grouped.model.save(Path("model.json"))
        Path("new.csv").write_text(text)
        ran = manyview("predict", "model.json", "new.csv", *options, succeeds=succeeds)
        return (pd.read_csv(io.StringIO(ran.out)) if succeeds else None), ran.err

    return run


def test_a_new_view_gets_the_typical_curve_and_the_band_of_the_population(grouped, predict):
    N, spread = figures_of(grouped, "typical")["N"].iloc[0], figures_of(grouped, "spread")["N"]
    for text in ("view,arm,t\nnew,1,0\n", "arm,t\n1,0\n"):  # arm 1 isn't view 1
        row = predict(text, "--interval", "confidence")[0].iloc[0]
        assert row.prediction == pytest.approx(N)
        assert np.log([row.lower / N, row.upper / N]) == pytest.approx(
            [-1.96 * spread, 1.96 * spread], rel=0.06
        )
    assert grouped.predict(pd.DataFrame({"arm": [1], "t": [0]})) == pytest.approx([N])


def test_a_new_views_band_holds_new_rows_in_any_order(grouped):
    rows = decays(600, 1, seed=1).assign(arm=1, view="new")
    band = grouped.band(rows, kind="prediction")
    assert ((band.lower < rows.y) & (rows.y < band.upper)).mean() == pytest.approx(0.95, abs=0.025)
    assert grouped.band(rows[4::-1], kind="prediction").sort_index().equals(band[:5])


def test_rows_narrow_a_new_views_band(predict):
    rows, widths = ["new,1,3,50\n", "new,1,2,66\n", "new,1,4,38\n"], []
    for count, options in ((1, []), (1, ["--refit"]), (3, ["--refit"])):
        text = "view,arm,t,y\n" + "".join(rows[:count])
        table, said = predict(text, "--interval", "confidence", *options)
        widths.append(table.upper[0] - table.lower[0])
    assert widths[0] > 5 * widths[1] > 5 * 1.4 * widths[2]
    assert table.prediction[0] == pytest.approx(50, abs=1)
    assert "as it was fitted before" in said
    assert "shrinkage" not in said


def test_the_inverse_for_a_new_view_meets_its_band(predict):
    row = predict("view,arm,y\nnew,1,30\n", "--inverse", "--interval", "confidence")[0].iloc[0]
    text = f"view,arm,t\nnew,1,{row.lower}\nnew,1,{row.prediction}\nnew,1,{row.upper}\n"
    band = predict(text, "--interval", "confidence")[0]
    assert [band.lower[0], band.prediction[1], band.upper[2]] == pytest.approx([30] * 3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("view,t\nnew,1\n", "A new view needs its arm"),
        ("view,arm,t\nnew,3,1\n", "Unknown arm '3'"),
        ("view,arm,t\n1,2,1\n", "View '1' was fitted with arm '1', not '2'"),
        ("view,arm,t\n1.,1,1\n", "Did you mean '1'?"),
    ],
)
def test_a_slip_is_not_taken_for_a_new_view(predict, text, message):
    assert message in predict(text, succeeds=False)[1]


def test_a_saved_result_comes_back_whole(grouped, tmp_path):
    grouped.save(tmp_path / "result.json")
    loaded, new = Result.load(tmp_path / "result.json"), pd.DataFrame({"arm": [2], "t": [3]})
    assert loaded.summary() == grouped.summary()
    assert loaded.band(new).equals(grouped.band(new))
    content = grouped.model.to_dict()
    content["population"]["root"] = [[1]]
    with pytest.raises(UserError, match="damaged"):
        Model.from_dict(content)


@pytest.mark.slow
def test_json_and_saved_files(manyview):
    decays().to_csv("data.csv", index=False)
    options = "--x", "t", "--y", "y", "--formula", LAW, "--population", "--json", "--out", "o"
    rate = json.loads(manyview("fit", "data.csv", *options).out)["population"]["k"]
    assert rate["low"] < 0.3 < rate["high"]
    assert (rate["scale"], rate["spread"]) == ("log", pytest.approx(0.2, abs=0.05))
    assert rate["stderr"] == pytest.approx((rate["high"] - rate["low"]) / 4, rel=0.05)
    table = pd.read_csv("o/population.csv", index_col=["name", "what"])
    assert table.value["k", "typical"] == pytest.approx(rate["typical"])
    assert Path("o/views.png").exists()


def test_the_figure_has_a_band_and_a_check_for_each_group(grouped):
    panels = {axes.get_title("left"): axes for axes in grouped.plot().axes}
    assert {"arm 1", "arm 2", "arm 2: predictive check"} <= {*panels}
    x, y = panels["arm 1"].collections[0].get_paths()[0].vertices.T
    band = grouped.band(pd.DataFrame({"arm": [1], "t": [x.min()]})).iloc[0]
    ends = [y[x == x.min()].min(), y[x == x.min()].max()]
    assert ends == pytest.approx([band.lower, band.upper], rel=0.08)


def test_the_regressor_takes_groups_as_a_column():
    data = decays()
    X, direct = data[["t", "arm"]], fit(data, x="t", y="y", formula=LAW, group="arm")
    regressor = MultiViewRegressor(formula=LAW, group="arm").fit(X, data.y, data.view)
    assert regressor.predict(X, data.view) == pytest.approx(direct.predict(data))
    assert regressor.predict(X) == pytest.approx(direct.predict(X))
    unseen = regressor.score(X, data.y, views="new " + data.view)
    assert regressor.score(X, data.y) < unseen < regressor.score(X, data.y, views=data.view)
    refitted = regressor.refit(X[:4], data.y[:4], ["new"] * 4)
    assert refitted.predict(X[:4], "new") == pytest.approx(direct.predict(data[:4]), rel=0.01)


def levels(spread, seed):
    """Twelve views of four rows, and `compare`'s p-values for a level with an arm or a slope."""
    random = np.random.default_rng(seed)
    y, w = random.normal(random.normal(10, spread, (12, 1)), 1, (12, 4)), random.normal(size=12)
    view = np.arange(48) // 4
    X = pd.DataFrame({"t": np.arange(48) % 4, "arm": view % 2, "w": w[view]})

    def p_values(*columns, **options):
        told = {"formula": "m + 0*t", "errors": "constant", "distribution": {"m": "normal"}}
        tests = compare(
            X[["t", *columns]], y.ravel(), view, population=True, **told, **options
        ).tests
        return dict(zip(tests.simpler, tests.p, strict=True))

    return y, w, p_values


def test_a_spread_is_tested_on_its_boundary():
    y, _, p_values = levels(0.6, seed=0)
    within = y.var(axis=1, ddof=1).mean()
    ratio = 48 * np.log(y.var()) - 36 * np.log(within) - 12 * np.log(4 * y.mean(axis=1).var())
    assert p_values()["no spread in m"] == pytest.approx(stats.chi2.sf(ratio, 1) / 2, rel=0.02)
    y, _, p_values = levels(0, seed=2)
    assert stats.f_oneway(*y).statistic < 1
    assert p_values()["no spread in m"] == 1


def test_groups_and_conditions_are_tested_against_the_views_not_the_rows():
    y, w, p_values = levels(2, seed=0)
    means = y.mean(axis=1)
    by_arm, by_w = stats.ttest_ind(means[::2], means[1::2]), stats.linregress(w, means)
    assert p_values("arm", group="arm")["m not by arm"] == pytest.approx(by_arm.pvalue, abs=0.005)
    assert p_values("w", condition=["w"])["m not by w"] == pytest.approx(by_w.pvalue, abs=0.005)


def test_rival_laws_are_weighed_by_their_marginal_likelihoods():
    data = decays()
    table = compare(
        data[["t"]], data.y, data.view, formula=["a/(1 + b*t)", LAW], population=True
    ).table
    alone = fit(data, x="t", y="y", formula=LAW, population=True)
    assert table.index[0] == LAW
    assert table.log_likelihood[LAW] == pytest.approx(alone.log_likelihood)
