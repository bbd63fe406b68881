"""`--rates`."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.integrate import solve_ivp

import manyview

pytestmark = pytest.mark.slow


def simulated(rates, views, end, noise=0.02, rows=30, seed=0):
    """Each view has its first state, and then its values."""
    random, t, tables = np.random.default_rng(seed), np.linspace(0, end, rows), []
    for at, (first, *values) in enumerate(views):
        clean = solve_ivp(
            lambda _, y, own=values: rates(*y, *own), (0, end), first, t_eval=t, rtol=1e-10
        ).y.T
        y = random.normal(clean, noise * np.abs(clean).mean(axis=0))
        tables.append(pd.DataFrame(y, columns=[*"uvw"[: len(first)]]).assign(t=t, view=at))
    return pd.concat(tables, ignore_index=True)


PROGRESS = simulated(
    lambda u: [-5 * u / (30 + u)], [([one],) for one in (15, 40, 90, 200)], 60, 0.01, seed=1
)
CYCLES = simulated(
    lambda u, v, r: [r * u - 0.1 * u * v, 0.05 * u * v - 1.2 * v],
    [([40, 5], 1.0), ([20, 12], 1.5), ([30, 25], 0.7)],
    10,
    rows=50,
)


def test_it_finds_the_law_in_the_derivative_and_what_the_views_share():
    found = manyview.fit(PROGRESS, y="u", rates=True, no_library=True)
    assert str(found.model) == "du/dt = -k1*u/(c1 + u)"
    assert found.model.parameter_names == ["A"]
    assert [*map(found.model.values("0").get, ["k1", "c1"])] == pytest.approx([5, 30], rel=0.05)
    assert sum(one.weight for one in found.shortlist) < 1
    assert manyview.fit(PROGRESS, y="u", rates=True).name == "substrate-depletion"


def test_units_and_the_order_of_rows_change_nothing():
    other = PROGRESS.assign(u=1e-6 * PROGRESS.u, t=3600 * PROGRESS.t).sample(frac=1, random_state=0)
    found = manyview.fit(other, y="u", rates=True, no_library=True)
    assert str(found.model) == "du/dt = -k1*u/(c1 + u)"
    assert found.model.values("0")["c1"] == pytest.approx(30e-6, rel=0.05)


def test_two_states_with_gaps(manyview):
    rows = CYCLES.copy()
    rows.loc[::7, "u"] = np.nan
    rows.to_csv("cycles.csv", index=False)
    ran = manyview(
        "fit",
        "cycles.csv",
        "--y",
        "u",
        "--y",
        "v",
        "--rates",
        "--no-library",
        "--json",
        "--out",
        "law",
    )
    printed = json.loads(ran.out)
    assert printed["verdict"] != "no_law"
    assert printed["model"]["system"]["rates"] == ["A*Y1 - K1*Y1*Y2", "K2*Y1*Y2 - K3*Y2"]
    assert (
        "prediction_v" in manyview("predict", "law", "cycles.csv", "--interval", "confidence").out
    )


def test_a_named_law_takes_the_columns_in_any_order():
    found = manyview.fit(CYCLES, y=["v", "u"], rates=True)
    assert found.shortlist[0].name == "predator-prey"
    assert found.model.values("1")["u_0"] == pytest.approx(20, rel=0.05)


def test_what_one_state_loses_and_another_gains_has_one_value():
    rows = simulated(
        lambda u, v: [-0.02 * u * v, 0.02 * u * v - 0.3 * v], [([90, 2],), ([60, 5],)], 10
    )
    found = manyview.fit(rows, y=["u", "v"], rates=True, no_library=True)
    assert str(found.model) == "du/dt = -k1*u*v; dv/dt = k1*u*v - k2*v"


def test_exact_rows_give_the_exact_law():
    rows = simulated(lambda u, r: [r * u - 0.01 * u**2], [([3], 0.8), ([10], 1.1)], 10, 0)
    found = manyview.fit(rows, y="u", rates=True, no_library=True)
    assert (str(found.model), found.verdict) == ("du/dt = k1*u - k2*u**2", "identified")


def test_few_rows_leave_it_open_and_the_bands_cover_the_others():
    rows = simulated(lambda u: [0.6 * u - 0.01 * u**2], [([3],)], 6, 0.05, 9)
    found = manyview.fit(rows, y="u", rates=True)
    assert found.verdict == "ambiguous"
    assert found.next and found.model.alternatives
    band = found.band(pd.DataFrame({"t": [10.0]})).iloc[0]
    assert band.lower < 60 / (1 + 19 * np.exp(-6)) < band.upper


@pytest.mark.parametrize(
    "u", [np.random.default_rng(0).normal(5, 1, 60), 2 + np.sin(np.arange(60) / 3)]
)
def test_noise_and_a_wave_of_one_state_have_no_rate_law(u):
    assert manyview.fit(pd.DataFrame({"t": range(60), "u": u}), rates=True).verdict == "no_law"


def test_many_views_as_a_population():
    speeds = np.exp(np.random.default_rng(1).normal(-1, 0.3, 25))
    rows = simulated(
        lambda u, k: [-k * u], [([4 + at % 5], k) for at, k in enumerate(speeds)], 8, rows=10
    )
    found = manyview.fit(rows, y="u", rates=True, population=True)
    assert found.shortlist[0].name == "first-order-rate"
    assert found.model.population.spreads["k"] == pytest.approx(np.log(speeds).std(), rel=0.1)


@pytest.mark.slow
def test_an_interrupt_keeps_the_best_rate_law_so_far(monkeypatch):
    def interrupted(_):
        raise KeyboardInterrupt
        yield

    monkeypatch.setattr("manyview.search.rates.contest.RateContest.later_rounds", interrupted)
    t = np.linspace(0, 8, 25)
    y = np.random.default_rng(0).normal(5 * np.exp(-0.5 * t), 0.02)
    result = manyview.fit(pd.DataFrame({"t": t, "y": y}), rates=True)
    assert result.proposal.ended_by == "interrupt"
    np.testing.assert_allclose(result.predict(t), y, atol=0.08)
