"""Bands go only where the law can, and don't depend on how it is spelt."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.optimize import brentq, minimize_scalar

import manyview
from manyview import Model
from manyview.fitting.predicting import Predictor

T = np.linspace(0, 10, 10)
FAR = pd.DataFrame({"t": np.linspace(0, 30, 31)})


def decay(seed, noise=8.0):
    return {"t": T, "y": np.random.default_rng(seed).normal(100 * np.exp(-0.5 * T), noise)}


@pytest.mark.parametrize("formula", ["A*exp(-k*t)", "dy/dt = -k*y"])
def test_a_decay_stays_above_0_and_its_band_holds_the_truth(formula):
    held, truth = [], 100 * np.exp(-0.5 * FAR.t)
    for seed in range(25):
        band = manyview.fit(decay(seed), formula=formula, errors="constant").band(FAR)
        assert band.lower.min() >= -1e-6  # which is what the integrator leaves
        held.append(truth.between(band.lower, band.upper))
    assert np.mean(held) > 0.88


def test_a_fraction_stays_between_0_and_1():
    for seed in range(10):
        y = np.random.default_rng(seed).normal(1 / (1 + np.exp(2 * (5 - T))), 0.08)
        band = manyview.fit({"t": T, "y": y}, formula="1/(1 + exp(b*(c - t)))").band(FAR)
        assert band.lower.min() >= 0 and band.upper.max() <= 1


def test_a_bound_holds_in_the_band():
    result = manyview.fit(decay(1), formula="A*exp(-k*t) + B", bound="B=0:inf")
    assert result.band(FAR).lower.min() >= 0
    assert manyview.fit(decay(1), formula="A*exp(-k*t) + B").band(FAR).lower.min() < -1


def test_it_is_the_profile_interval_of_the_curve():
    data = decay(2)
    result = manyview.fit(data, formula="A*exp(-k*t)", errors="constant")
    allowed = result.goodness().rss.iloc[-1] * (1 + stats.t.ppf(0.975, 8) ** 2 / 8)

    def excess(height):
        """Of the best curve that has this height at t = 8."""

        def squares(k):
            return np.sum((data["y"] - height * np.exp(-k * (T - 8))) ** 2)

        return minimize_scalar(squares, bounds=(0.05, 1.5)).fun - allowed

    best, lower, upper = result.band([8.0]).iloc[0]
    expected = brentq(excess, best / 50, best), brentq(excess, best, 50 * best)
    assert (lower, upper) == pytest.approx(expected, abs=0.12 * np.ptp(expected))
    assert upper - best > 1.3 * (best - lower)


def test_a_valley_that_bends_gives_the_band_of_a_spelling_without_one():
    heat = np.linspace(290, 320, 8)
    rates = np.random.default_rng(0).normal(np.exp(-6000 * (1 / heat - 1 / 305)), 0.15)
    bent, straight = (
        manyview.fit({"T": heat, "y": rates}, formula=law, errors="constant").band([280, 305, 330])
        for law in ("a*exp(-E/T)", "a*exp(-E*(1/T - 1/305))")
    )
    assert (bent - straight).abs().div(straight.upper - straight.lower, axis=0).max().max() < 0.03


def test_it_repeats_exactly_from_a_file_and_for_any_set_of_rows(tmp_path):
    result = manyview.fit(decay(3), formula="A*exp(-k*t) + B")
    result.model.save(tmp_path / "model.json")
    stored = Predictor(Model.load(tmp_path / "model.json"), "confidence", 0.95)
    assert stored.of_data(FAR[::-1], None)[::-1].tolist() == result.band(FAR).to_numpy().tolist()
    assert result.band(FAR[7:8]).to_numpy() == pytest.approx(
        result.band(FAR)[7:8].to_numpy(), 1e-12
    )


@pytest.mark.slow
def test_a_search_keeps_its_band_within_the_limits_that_were_declared():
    y = np.random.default_rng(0).normal(0.9 * T / (2 + T), 0.04)
    result = manyview.fit({"t": T, "y": y}, lowest=0, highest=1, candidates=3000)
    band = result.band(pd.DataFrame({"t": [0, 5, 100, 1e4]}))
    assert band.lower.min() >= 0 and band.upper[band.prediction <= 1].max() <= 1
