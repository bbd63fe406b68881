"""Small simulated tables on which a fit is easily wrong without showing it."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import least_squares
from scipy.stats import t as student

import manyview
from manyview.errors import UserError
from manyview.report.rounding import Rounded

CASES = Path(__file__).with_name("cases")
DECAY = {"x": "t", "formula": "A*exp(-k*t)"}


def test_a_profile_follows_a_valley_beside_which_the_law_is_undefined():
    p, x, y = pd.read_csv(CASES / "near_a_root.csv").to_numpy().T
    law = "a*(1 + sqrt(x/(g1 + g2*p + g3*p**2)))"
    result = manyview.fit(CASES / "near_a_root.csv", formula=law, errors="constant")
    g2 = result.intervals().xs("g2", level="name").iloc[0]
    assert (g2.low, g2.high) == pytest.approx((630.6, 882.3), abs=0.1)

    def least_loss(held):
        """With the denominator at the outer two p as values, so that it stays positive."""
        outer = np.array([p.min(), p.max()])

        def misses(values):
            g1, g3 = np.linalg.solve(np.c_[[1, 1], outer**2], np.exp(values[1:]) - held * outer)
            return values[0] * (1 + np.sqrt(x / np.abs(g1 + held * p + g3 * p**2))) - y

        best = result.model.values()
        start = [10, *np.log(best["g1"] + best["g2"] * outer + best["g3"] * outer**2)]
        return 2 * least_squares(misses, start).cost

    spare = len(y) - 4
    rise = (least_loss(g2.low) / least_loss(g2.value) - 1) * spare
    assert rise == pytest.approx(student.ppf(0.975, spare) ** 2, rel=0.01)


@pytest.mark.parametrize("scale", [1, 1e-8, 1e-14, 1e-22])
def test_large_measurements_dont_pass_for_counts(scale):
    rows = pd.read_csv(CASES / "large_y.csv")
    rows["S"] = [float(f"{scale * value:.4g}") for value in rows.S]
    spreads = manyview.fit(rows, population=True, **DECAY).population().xs("spread", level="what")
    assert [*spreads.value] == pytest.approx([0.078, 0.153], abs=1e-3)


@pytest.mark.parametrize(
    ("case", "options", "message"),
    [
        ("constant_y", {}, "S is the same in every row"),
        ("two_arms", {"shared": "k", "distribution": "k=normal"}, "k doesn't differ"),
        ("two_arms", {"shared": "k", "correlated": True}, "only A does"),
    ],
)
def test_a_population_refuses_what_it_cant_honour(case, options, message):
    with pytest.raises(UserError, match=message):
        manyview.fit(CASES / f"{case}.csv", population=True, **DECAY, **options)


def test_a_mapping_shares_a_value_within_levels():
    values = manyview.fit(CASES / "two_arms.csv", shared={"k": "arm"}, **DECAY).values()
    assert sorted({*values.k.round(4)}) == pytest.approx([0.2689, 0.3166], abs=2e-4)


@pytest.mark.slow
def test_a_value_that_a_condition_explains_can_be_derived_from():
    options = {"y": "S", "condition": "T", "derive": "half=log(2)/k", "reference": "v0"}
    result = manyview.fit(CASES / "by_temperature.csv", **DECAY, **options)
    curve = result.predict({"t": [0, 1], "T": [20, 20]}, "v2")
    half = result.derived().xs("half", level="name")
    assert half.value["v2"] == pytest.approx(np.log(2) / np.log(curve[0] / curve[1]))
    assert ((half.low < half.value) & (half.value < half.high)).all()
    assert result.ratios().value["v2", "half"] == pytest.approx(half.value["v2"] / half.value["v0"])


@pytest.mark.slow
def test_no_relation_bends_to_meet_one_view():
    law = "S = A*exp(-k*t); P = A*(1-exp(-k*t))"
    result = manyview.fit(CASES / "near_pole.csv", y=["S", "P"], condition="T", formula=law)
    relations = {one.name: bool(one.relation) for one in result.conditioning.dependences}
    assert relations == {"A": False, "k": True}


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("errors", ["auto", "relative"])
def test_three_exponentials_raise_no_warning_and_no_swap_is_a_second_minimum(mirror, errors):
    law = "A*exp(-k1*t) + B*exp(-k2*t) + C*exp(-k3*t)"
    result = manyview.fit(mirror / "beyond/tables/remifentanil.csv", formula=law, errors=errors)
    assert not re.search(r"\b0\.000\d*e|\d{5}\.\d*e\d", str(result.summary(verbose=True)))
    others = np.full((22, 6), np.nan) if result.second_minimum is None else result.second_minimum
    sizes = [np.sort(np.abs(table), axis=1) for table in (others, result.estimate.values)]
    assert not np.isclose(*sizes, rtol=0.01).all(axis=1).any()


@pytest.mark.parametrize(
    ("value", "error", "end", "texts"),
    [
        (1.06e5, 2.5e9, 990.0, ["110000 ± 2.5e9", "990"]),
        (2.146e299, np.inf, 4.58e303, ["2.146e299 ± inf", "4.6e303"]),
        (2.022e22, 7.9e20, 1.813e22, ["2.022e22 ± 0.079e22", "1.813e22"]),
    ],
)
def test_a_number_far_from_its_neighbours_gets_a_power_of_its_own(value, error, end, texts):
    number = Rounded.of(value, error, tolerance=value / 10)
    assert [str(number), number.end(end)] == texts
