import numpy as np
import pandas as pd
import pytest
from scipy import stats

from manyview import Model, MultiViewRegressor, compare
from manyview.errors import UserError
from support import EXAMPLES, RELEASED, simulated

X, Y, _ = simulated("1 + 2*x + 0.1*x**2", np.linspace(0, 5, 20), [{}], 0.3)
POLYNOMIALS = ["a + b*x", "c*(x - m)**2 + d"]


def rss(degree):
    return np.polyfit(X.x, Y, degree, full=True)[1][0]


def test_figures_are_the_textbooks():
    result = compare(
        X, Y, formula=[POLYNOMIALS[0], "a + b*x + c*x**2", "a*exp(b*x)"], errors="constant"
    )
    line, parabola = result.table.loc[[POLYNOMIALS[0], "a + b*x + c*x**2"]].itertuples()
    assert line.aicc == pytest.approx(20 * np.log(2 * np.pi * np.e * rss(1) / 20) + 6 + 24 / 16)
    assert line.bic_weight / parabola.bic_weight == pytest.approx(
        np.exp((parabola.bic - line.bic) / 2)
    )
    assert result.table.filter(like="weight").sum().tolist() == pytest.approx([1, 1, 1])
    folds = np.arange(20) % 10
    misses = [
        Y[folds == k] - np.polyval(np.polyfit(X.x[folds != k], Y[folds != k], 1), X.x[folds == k])
        for k in range(10)
    ]
    assert line.cv == pytest.approx(np.sqrt(np.mean(np.square(misses))))
    (test,) = result.tests.itertuples()  # the exponential is nested in neither
    ratio = (rss(1) - rss(2)) / (rss(2) / 17)
    assert (test.statistic, test.p) == pytest.approx((ratio, stats.f.sf(ratio, 1, 17)))
    assert not test.is_approximate and "searched for on these data" in result.summary()


def test_with_sigma_the_test_is_chi_squared():
    result = compare(X, Y, sigma=0.3, absolute_sigma=True, formula=["a*x", "a*x**b"])
    (test,) = result.tests.itertuples()
    assert test.kind == "χ²" and test.p == pytest.approx(stats.chi2.sf(test.statistic, 1))
    chi2 = result.table.chi2
    assert test.statistic == pytest.approx(chi2["a*x"] - chi2["a*x**b"])


def test_sharing_is_nested_in_not_sharing():
    data = pd.read_csv(EXAMPLES / "puromycin.csv")
    arguments = data[["concentration"]], data.rate, data["view"]
    shared = MultiViewRegressor(formula="1/(a + K1*a/X)").fit(*arguments).model_
    (across,) = compare(*arguments, law="michaelis-menten", model=shared).tests.itertuples()
    within = compare(*arguments, law="michaelis-menten").tests.set_index("simpler")
    assert across.p == pytest.approx(within.p["Km"])
    plain = compare(*arguments, law="michaelis-menten", errors="constant").tests.set_index(
        "simpler"
    )
    assert plain.p["Km"] == pytest.approx(0.2056, abs=1e-4)
    assert [*within.index] == ["Vmax", "Km", "Vmax, Km"]


def test_a_released_model_competes_and_the_best_is_saved(manyview):
    data = RELEASED / "reaction.csv", "--x", "concentration", "--y", "rate", "--sigma", "sigma"
    manyview("compare", *data, "--model", RELEASED / "found", "--law", "proportional", "--out", "o")
    table = pd.read_csv("o/comparison.csv")
    assert len(table) == 2 and table.aicc.is_monotonic_increasing
    assert Model.load("o").predict([1.0], "catalyst I") > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Name what to compare"),
        ({"formula": "a*x"}, "needs two views"),
        ({"formula": POLYNOMIALS, "fix": {"q": 1}}, "Unknown value"),
        ({"formula": POLYNOMIALS, "max_size": 9}, "doesn't apply"),
        ({"formula": POLYNOMIALS, "aggregation": "worst"}, "don't apply to compare"),
    ],
)
def test_mistakes(options, message):
    with pytest.raises(UserError, match=message):
        compare(X, Y, **options)


def test_a_law_with_a_value_for_each_row_gets_no_support():
    result = compare(X[1:20:5], Y[1:20:5], formula=["a*x", "a + b*x + c*x**2 + d*x**3"])
    assert result.table.bic_weight["a*x"] == 1 and "no test" in result.summary()


def test_a_shared_value_keeps_its_part_in_a_symmetric_law():
    law, doses = "c + (d - c)/(1 + (x/m)**h)", np.array([0, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100])
    truths = [{"c": floor, "d": 90, "m": 1, "h": 1.5} for floor in (5, 20)]
    p = compare(*simulated(law, doses, truths, 1), formula=law).tests.set_index("simpler").p
    assert p["c"] < 1e-4 < 0.05 < p["d"]
