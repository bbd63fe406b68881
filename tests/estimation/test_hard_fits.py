import numpy as np
import pandas as pd
import pytest

import manyview
from manyview import Model
from manyview.errors import UserError
from support import CASES

ORAL = "DOSE*ka/(V*(ka - CL/V))*(exp(-CL/V*TIME) - exp(-ka*TIME))"


@pytest.mark.parametrize(
    ("name", "rate"), [("years", 0.4175), ("epoch_ms", 1.374e-9), ("spreadsheet_days", 0.1187)]
)
def test_an_exponential_far_from_0_is_given_about_an_origin(name, rate):
    data = pd.read_csv(CASES / f"{name}.csv")
    result = manyview.fit(data, law="exponential-growth", errors="constant")
    assert result.model.values()["r"] == pytest.approx(rate, rel=5e-4)
    assert f" - {data.iloc[0, 0]:.0f})" in str(result.model)
    predicted = Model.from_dict(result.model.to_dict()).predict(data.iloc[:, 0])
    np.testing.assert_allclose(predicted, data.iloc[:, 1], rtol=0.15)


@pytest.mark.parametrize(
    "formula",
    ["a*exp(b*x)", "a*2**(x/b)", "c + a/exp(-b*x)", "a*(1 + b)**x", "c/(1 + a*exp(-b*x))"],
)
@pytest.mark.parametrize("first", [400, 50_000])
def test_the_users_own_form_stays_if_it_can_hold_the_values(formula, first):
    x = np.arange(20.0)
    y = 900 / (1 + 50 * np.exp(-0.3 * x)) if formula.startswith("c/") else 3 * np.exp(0.3 * x)
    result = manyview.fit({"x": first + x, "y": y}, formula=formula)
    assert (str(first) in str(result.model)) == (first > 400)
    np.testing.assert_allclose(result.predict(first + x), y, rtol=1e-6)


def test_an_input_too_large_for_its_squares_is_refused():
    with pytest.raises(UserError, match=r"x is about 3e\+160"):
        manyview.fit({"x": [1e160, 2e160, 3e160], "y": [1, 2, 3.1]}, formula="a*x")


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("formula", ["c + a/(1+exp(-(x-b)/w))", "c + a*sign(x - b)"])
def test_a_sharp_step_is_found_on_any_seed(seed, formula):
    result = manyview.fit(CASES / "step.csv", formula=formula, random_state=seed)
    assert 136 <= result.model.values()["b"] <= 137 and result.goodness().rss.iloc[0] <= 29.75


@pytest.mark.parametrize("formula", ["a + b*min(N, j)", "a - b*max(-N, -j)"])
@pytest.mark.parametrize("small", [1500, 0])
def test_a_plateau(monkeypatch, formula, small):
    monkeypatch.setattr("manyview.estimation.starts.screener._SMALL_TABLE", small)
    model = manyview.fit(CASES / "plateau.csv", view="variety", formula=formula).model
    assert [model.values(view)["j"] for view in model.parameters] == pytest.approx(
        [68.24, 110.51, 52.52], abs=0.01
    )
    exported = {}
    exec(model.to_python(), exported)
    assert exported["law"](80, **exported["PARAMETERS"]["v1"]) == model.predict([80], "v1")
    assert Model.from_dict(model.to_dict()) == model and ", " in model.to_latex()
    assert float(
        model.to_sympy().subs(
            {
                one: (model.values("v1") | {"N": 80})[str(one)]
                for one in model.to_sympy().free_symbols
            }
        )
    ) == pytest.approx(model.predict([80], "v1")[0])


@pytest.mark.parametrize("start", [{"V": 35, "CL": 5, "ka": 1.2}, {"V": 4, "CL": 5, "ka": 0.1}])
def test_mirrored_rates_are_both_shown_and_the_start_chooses(start):
    asked = {"view": "ID", "x": ["TIME", "DOSE"], "y": "DV", "errors": "log", "shared": [*start]}
    result = manyview.fit(CASES / "sparse_pk_filled.csv", formula=ORAL, start=start, **asked)
    ours = result.model.values()
    assert ours["V"] == pytest.approx(start["V"], rel=0.25)
    assert f"V = {ours['CL'] / ours['ka']:.3g}" in result.summary().partition("A second minimum")[2]


def test_swapped_names_are_no_second_minimum():
    t = np.linspace(0, 20, 40)
    y = np.random.default_rng(0).normal(5 * np.exp(-t) + 2 * np.exp(-0.1 * t), 0.02)
    assert (
        manyview.fit({"t": t, "y": y}, formula="a*exp(-b*t) + c*exp(-d*t)").second_minimum is None
    )
