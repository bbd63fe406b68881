"""What only a few views can tell. The simulations are a quick benchmarks/between_views.py."""

import runpy

import numpy as np
import pandas as pd
import pytest

import manyview
from manyview import Result
from support import REPO

BENCHMARK = runpy.run_path(str(REPO / "benchmarks/between_views.py"))


@pytest.mark.slow
def test_bands_between_conditions_hold_when_runs_scatter():
    """Without the scatter between runs they hold a third."""
    random = np.random.default_rng(1)
    held = [BENCHMARK["between_runs"](*BENCHMARK["RUNS"][0], random) for _ in range(12)]
    assert np.mean(held, axis=0).min() > 0.8


def test_the_scatter_between_runs_is_shown_apart_from_the_noise_and_is_stored(tmp_path):
    random = np.random.default_rng(0)
    data = pd.concat([BENCHMARK["run_at"](T, 0.05, 0.5, random) for T in range(290, 331, 8)])
    result = manyview.fit(data, x="t", y="y", condition="T", formula="A*exp(-k*t)")
    assert "Runs scatter about their relations by" in result.summary()
    assert result.estimate.noise_level == pytest.approx(0.5, rel=0.25)
    result.save(tmp_path / "result.json")
    pd.testing.assert_frame_equal(Result.load(tmp_path).intervals(), result.intervals())


def test_a_spread_from_three_views_has_an_interval_even_if_it_is_put_at_zero():
    random = np.random.default_rng(0)
    held = [BENCHMARK["spread_holds"](3, 0.05, 3.0, random)[0] for _ in range(30)]
    assert np.mean(held) >= 0.9
