"""A refit is no surer than the constants that it holds, and knows the earlier noise."""

import numpy as np
import pandas as pd
import pytest

import manyview
from manyview.core.views import Dataset, View
from manyview.fitting.refit import refit_law
from manyview.inference.bands import band
from manyview.specifying.options import FitOptions

X = np.arange(1.0, 6)


def earlier_fit(random, sigma=None):
    rows = pd.DataFrame({"view": np.repeat([1, 2, 3], 5), "x": np.tile(X, 3)})
    rows["y"] = rows["view"] + 2 * rows.x + random.normal(size=15)
    rows["s"] = 1.0
    noise = {"sigma": sigma, "absolute_sigma": True} if sigma else {"errors": "constant"}
    return manyview.fit(rows, x="x", y="y", formula="A + K1*x", **noise)


def refit(fit, x, y, sigma=None):
    view = View("new", np.array(x)[:, None], np.array(y), sigma)
    return manyview.Result.showing(
        refit_law(fit.model, Dataset((view,), ("x",), "y"), FitOptions())
    )


def test_the_errors_of_a_line_are_those_of_the_textbook(tmp_path):
    fit = earlier_fit(np.random.default_rng(0), "s")
    new = refit(fit, [9.0, 11.0], [20, 25.0], np.ones(2))
    of_slope = 1 / (3 * np.sum((X - 3) ** 2))
    new.save(tmp_path / "new.json")
    for one in (new, manyview.Result.load(tmp_path / "new.json")):
        assert one.estimate.covariance.errors[0, 0] ** 2 == pytest.approx(1 / 2 + 100 * of_slope)
        low, high = band(one.model, np.array([[30.0]]), "new", "confidence", 0.95)
        assert (high - low) / 2 == pytest.approx(1.959964 * (1 / 2 + 400 * of_slope) ** 0.5)


@pytest.mark.slow
@pytest.mark.parametrize(("rows", "noise"), [(1, 1), (3, 1), (12, 5)])
def test_bands_far_from_the_new_rows_hold_the_truth(rows, noise):
    random, held = np.random.default_rng(1), []
    for _ in range(120):
        x = np.linspace(1, 2, rows)
        new = refit(earlier_fit(random), x, 7 + 2 * x + random.normal(0, noise, rows))
        low, high = band(new.model, np.array([[1.5], [20]]), "new", "confidence", 0.95)
        held.append((low < [10, 47]) & (high > [10, 47]))
    assert np.all((np.mean(held, axis=0) > 0.89) & (np.mean(held, axis=0) < 1))


def test_a_few_rows_that_happen_to_fit_dont_hide_the_noise():
    fit = earlier_fit(np.random.default_rng(0))
    x = np.array([1.0, 2, 3])
    new = refit(fit, x, 7 + fit.model.constants["K1"] * x + [0.1, -0.1, 0])
    assert new.estimate.noise_level == pytest.approx(fit.estimate.noise_level, 0.1)
