import numpy as np
import pandas as pd
import pytest

from manyview import Model, MultiViewRegressor
from support import simulated

X = np.linspace(0.2, 10, 40)


def search(template, *data, **options):
    return MultiViewRegressor(template=template, candidates=24_000, **options).fit(*data)


@pytest.mark.slow
@pytest.mark.parametrize("no_library", [False, True])
def test_an_amplitude_isnt_found_twice(no_library):
    data = simulated("v*x/(2 + x)", X, [{"v": v} for v in (3, 5, 9)], 0.02)
    fitted = search("Vmax*f(x)", *data, no_library=no_library)
    assert (fitted.model_.n_params, fitted.model_.n_constants) == (1, 1)
    np.testing.assert_allclose(fitted.values().Vmax, [3, 5, 9], rtol=0.01)


@pytest.mark.slow
def test_a_wave_beside_a_decay_with_shared_and_fixed_values(tmp_path):
    truths = [{"a": a, "b": b} for a, b in [(4, 0.3), (6, 0.5), (9, 0.2)]]
    data = simulated("a*exp(-0.6*x) + 1 + b*sin(3*x)", X, truths, 0.01)
    options = {"shared": ["k"], "fix": {"base": 1}, "operators": "+,-,*,/,sin"}
    fitted = search("A*exp(-k*x) + base + f(x)", *data, **options)
    assert str(fitted.model_).startswith("y = A*exp(-k*x) + base + ") and fitted.model_.size <= 16
    np.testing.assert_allclose(
        fitted.values()[["A", "k", "base"]], [[a, 0.6, 1] for a in (4, 6, 9)], 0.01
    )
    fitted.model_.save(tmp_path / "model.json")
    assert Model.load(tmp_path).predict([2.0], "0") == pytest.approx(
        fitted.predict(pd.DataFrame({"x": [2.0]}), 0, law_only=True)
    )


@pytest.mark.slow
def test_f_sees_only_its_own_input_under_log_errors_and_many_views():
    random = np.random.default_rng(0)
    data = pd.DataFrame(random.uniform(1, 4, (14 * 15, 2)), columns=["t", "p (bar)"])
    views, heights = np.repeat(range(14), 15), random.uniform(1, 9, 14)
    y = heights[views] * np.exp(-data.t * np.sqrt(data["p (bar)"]) * 0.7)
    fitted = search(
        "A*exp(-t*f(p (bar)))", data, y * random.lognormal(0, 0.02, len(y)), views, errors="log"
    )
    np.testing.assert_allclose(fitted.predict(data, views), y, rtol=0.03)
    assert fitted.model_.expression.count("X1") == 1 and fitted.model_.n_params == 1


def test_a_bound_and_a_cap_hold():
    data = simulated("a*exp(-0.5*x) + 0.05*x**2", X, [{"a": 4}, {"a": 7}], 0.01)
    fitted = search("A*exp(-k*x) + f(x)", *data, bound={"k": (0.8, 5)}, max_size=11)
    assert fitted.values().k.min() >= 0.8 and fitted.model_.size <= 11
