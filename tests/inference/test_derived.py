import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from manyview import fit
from manyview.errors import UserError
from support import EXAMPLES

PUROMYCIN = EXAMPLES / "puromycin.csv"


@pytest.mark.parametrize(
    ("derived", "respelled"),
    [
        ("log(2)/Km", "Vmax*X/(log(2)/d + X)"),
        ("Vmax/Km", "d*Km*X/(Km + X)"),
        ("Vmax*0.2/(Km + 0.2)", "d*(Km + 0.2)/0.2*X/(Km + X)"),
    ],
)
def test_an_interval_is_the_profile_of_the_law_spelled_in_that_value(derived, respelled):
    ours = (
        fit(PUROMYCIN, law="michaelis-menten", derive={"d": derived}, errors="constant")
        .derived()
        .xs("d", level="name")
    )
    theirs = fit(PUROMYCIN, formula=respelled, errors="constant").intervals().xs("d", level="name")
    misses = (ours - theirs[[*ours]]).abs().max(axis=1) / (theirs.high - theirs.low)
    assert misses.max() < 0.05


@pytest.mark.slow
def test_a_potency_ratio_is_the_profile_of_a_law_that_holds_it(mirror):
    data = pd.read_csv(mirror / "real/sinapis.csv")
    asked = {"y": "DryMatter", "errors": "constant"}
    result = fit(
        data,
        view="Herbicide",
        law="log-logistic",
        shared=["Top", "Bottom"],
        reference="Bentazone",
        **asked,
    )
    data["g"] = (data.Herbicide == "Glyphosate") * 1.0
    formula = "Bottom + (Top - Bottom)/(1 + (Dose/(e*(1 + (ratio - 1)*g)))**(h + dh*g))"
    theirs = (
        fit(
            data,
            x=["Dose", "g"],
            formula=formula,
            start={"e": 30, "ratio": 2, "h": 4, "dh": -1},
            **asked,
        )
        .intervals()
        .loc["all", "ratio"]
    )
    ours = result.ratios().loc["Glyphosate", "EC50"]
    assert ours.value == pytest.approx(66.93 / 28.64, rel=1e-3)
    assert (ours.low, ours.high) == pytest.approx((theirs.low, theirs.high), rel=0.02)


def test_the_half_life_of_a_rate_that_may_be_0_has_no_upper_end():
    result = fit(
        {"t": range(6), "y": [10, 9.5, 10.3, 9.4, 9.9, 9.6]},
        formula="a*exp(-k*t)",
        derive="half=log(2)/k",
    )
    half, rate = result.derived().iloc[0], result.intervals().loc["all", "k"]
    assert rate.low < 0 < rate.value and half.high == np.inf
    assert half.low == pytest.approx(np.log(2) / rate.high, rel=1e-3)


def test_they_reach_the_text_json_and_latex(manyview):
    asked = (
        "fit",
        PUROMYCIN,
        "--law",
        "michaelis-menten",
        "--derive",
        "twice=2*Km",
        "--reference",
        "untreated",
    )
    printed = json.loads(manyview(*asked, "--json", "--out", "o").out)
    km = printed["model"]["parameters"]
    assert (
        printed["derived"].keys() == {"efficiency", "twice"}
        and printed["derived"]["twice"]["treated"]["value"] == 2 * km["treated"]["B"]
    )
    assert printed["ratios"]["Km"]["treated"]["value"] == km["treated"]["B"] / km["untreated"]["B"]
    assert printed["ratios"]["Km"]["untreated"] == {"value": 1, "low": 1, "high": 1}
    assert (
        "twice" in manyview(*asked).out
        and r"\text{twice}\text{, ratio}" in Path("o/values.tex").read_text()
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"derive": "d=2*Kn"}, "--derive d: Unknown value 'Kn'"),
        ({"derive": "Km=2*Vmax"}, "new name"),
        ({"derive": "2*Km"}, "NAME=EXPR"),
        ({"reference": "untreted"}, "mean 'untreated'"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(UserError, match=message):
        fit(PUROMYCIN, law="michaelis-menten", **options)


def test_an_unknown_is_read_off_a_line_with_fiellers_interval():
    x = np.arange(1.0, 9)
    y = np.random.default_rng(0).normal(2 + 3 * x, 1)
    found = (
        fit({"x": x, "y": y}, formula="a + b*x", errors="constant")
        .inverse(15, interval="prediction")
        .iloc[0]
    )
    line = stats.linregress(x, y)
    spread = np.sum((y - line.intercept - line.slope * x) ** 2) / 6 * stats.t.ppf(0.975, 6) ** 2
    gap = np.poly1d([line.slope, line.intercept - 15]) ** 2 - spread * (
        9 / 8 + np.poly1d([1, -x.mean()]) ** 2 / np.sum((x - x.mean()) ** 2)
    )
    assert found.prediction == pytest.approx((15 - line.intercept) / line.slope)
    assert [found.lower, found.upper] == pytest.approx(sorted(gap.roots))


def test_no_solution_or_two_are_said_for_that_row(manyview):
    x = np.linspace(0, 10, 21)
    pd.DataFrame({"x": x, "y": 9 - (x - 3) ** 2}).to_csv("peak.csv", index=False)
    manyview("fit", "peak.csv", "--formula", "a - (x - b)**2", "--out", "o")
    Path("ask.csv").write_text("id,y\na,8\nb,10\nc,-16\nd,\ne,-91\n")
    ran = manyview("predict", "o", "ask.csv", "--inverse", "--append")
    rows = pd.read_csv(io.StringIO(ran.out), index_col="id")
    assert rows.note["a"] == "two solutions: 2, 4" and rows.note["b"].startswith("no solution")
    np.testing.assert_allclose(rows.prediction, [np.nan, np.nan, 8, np.nan, 13])
    Path("ask.csv").write_text("view,y\npeak,<0.25\npeak,-16\n")
    assert "beyond a limit" in manyview("predict", "o", "ask.csv", "--inverse").out
    assert "outside" in rows.note["e"] and "3 rows" in ran.err
