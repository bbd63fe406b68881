"""The compiled integrator against SciPy's and against closed forms."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from manyview.expression.evaluate import evaluate
from manyview.expression.operators import TABLE
from manyview.expression.system import ROUGH, System
from manyview.model.law import law_of
from manyview.model.parser import parse

# The rates, first values, values and times. The last state is the output.
SYSTEMS = {
    "saturating": (["-A*Y1/(B + Y1)"], ["C"], [5, 30, 100], np.linspace(0, 60, 20)),
    "forced": (["A*sin(B*X) - Y1"], ["C"], [2, 3, 1], np.linspace(0, 9, 40)),
    "predator and prey": (
        ["Y1*(A - B*Y2)", "Y2*(C*Y1 - D)"],
        ["E", "F"],
        [1.8, 1.4, 1.6, 3, 8, 3.4],
        np.linspace(0, 10, 150),
    ),
    "Robertson's, which is stiff": (
        ["B*Y2*Y3 - A*Y1", "A*Y1 - B*Y2*Y3 - C*Y2**2", "C*Y2**2"],
        ["1", "0", "0"],
        [1e4, 0.04, 3e7],
        np.geomspace(1e-3, 1e6, 30),
    ),
    "a chain from nothing": (
        ["-A*Y1", "A*Y1 - B*Y2", "B*Y2 - C*Y3", "C*Y3"],
        ["1e-9", "0", "0", "0"],
        [1, 2, 3],
        np.geomspace(0.01, 20, 30),
    ),
    "at rest, where only the slopes move": (["A*(B - Y1)"], ["C"], [3, 2, 2], np.arange(9.0)),
}


def system_of(rates, firsts, outputs=None):
    outputs = outputs or [f"Y{len(rates)}"]
    by_name = {f"s{at}": parse(one) for at, one in enumerate(rates)}
    return System.made_of("X", by_name, map(parse, firsts), map(parse, outputs))


def by_scipy(system, values, times):
    known = dict(zip(law_of(system).names, values, strict=True))

    def rates(time, states):
        at = known | {"X": time} | dict(zip(system.state_labels, states, strict=True))
        return [evaluate(one, at) for one in system.rates]

    first = np.array([evaluate(one, known) for one in system.firsts])
    errors = {"rtol": 1e-11, "atol": 1e-17 * first.max()}
    return solve_ivp(rates, (0, times[-1]), first, "LSODA", times, **errors).y[-1]


@pytest.mark.parametrize("name", SYSTEMS)
def test_curves_and_slopes_are_scipys(name):
    rates, firsts, values, times = SYSTEMS[name]
    system, values = system_of(rates, firsts), np.array(values, float)
    curve, slopes = law_of(system).linearised(times[:, None], values)
    true = by_scipy(system, values, times)
    assert curve == pytest.approx(true, abs=1e-7 * true.max())
    for slope, step in zip(slopes * values[:, None], 1e-5 * np.diag(values), strict=True):
        up, down = (by_scipy(system, values + sign * step, times) for sign in (1, -1))
        assert slope == pytest.approx((up - down) / 2e-5, abs=2e-4 * true.max())


@pytest.mark.parametrize("name", [one.name for one in TABLE.values() if not one.sign])
def test_every_function_has_its_value_and_slope(name):
    text = f"{name}(A*X, 0.3)" if TABLE[name].arity == 2 else f"{name}(A*X)"
    X, values = np.linspace(0.1, 0.9, 7)[:, None], np.array([0.8])
    ours = law_of(system_of([], [], [text])).linearised(X, values)
    for got, wanted in zip(ours, law_of(parse(text)).linearised(X, values), strict=True):
        assert got == pytest.approx(wanted)


def test_times_may_repeat_come_in_any_order_and_lie_before_the_first_value():
    times = np.random.default_rng(0).choice(np.linspace(-2, 5, 30), 200)
    curve = law_of(system_of(["-A*Y1"], ["B"])).values(times[:, None], np.array([0.7, 3]))
    assert curve == pytest.approx(3 * np.exp(-0.7 * times), rel=1e-7)


def test_a_state_that_runs_out_stays_empty():
    times = np.linspace(0, 40, 21)
    steady = law_of(system_of(["-A*Y1/(1e-7 + Y1)"], ["B"])).values(
        times[:, None], np.array([1, 9])
    )
    assert steady == pytest.approx(np.maximum(9 - times, 0), abs=1e-5)
    tank = law_of(system_of(["-A*sqrt(Y1)"], ["B"])).values(times[:, None], np.array([0.2, 4]))
    assert tank == pytest.approx(np.maximum(2 - 0.1 * times, 0) ** 2, abs=1e-6)


def test_a_blow_up_ends_its_own_curve_and_no_other():
    times, tables = np.array([[0], [0.5], [2], [3]]), np.array([[1.0, 1], [-1, 1], [np.nan, 1]])
    curves = law_of(system_of(["A*Y1**2"], ["B"]), ROUGH).values(times, tables)
    true = [[1, 2, np.nan, np.nan], [1, 2 / 3, 1 / 3, 1 / 4], [1, np.nan, np.nan, np.nan]]
    assert curves == pytest.approx(np.array(true), rel=1e-3, nan_ok=True)
