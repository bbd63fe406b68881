"""How often do 95% intervals hold the truth at default settings, when only a few views can tell?

Usage: between_views.py [FITS [runs|spreads]].
"""

import logging
import sys

import numpy as np
import pandas as pd

import manyview

TIMES = np.linspace(0, 10, 12)
# The runs' temperatures, by how much their rates scatter, and the noise. The first was tuned on.
RUNS = [
    (np.linspace(290, 330, 6), 0.05, 0.5),
    (np.linspace(290, 330, 6), 0.0, 0.5),
    (np.array([285, 290, 300, 322, 325, 331, 335, 340]), 0.015, 1.0),
    (np.linspace(295, 325, 5), 0.1, 2.0),
]
SPREADS = [(3, 0.2, 3.0), (4, 0.2, 3.0), (3, 0.05, 3.0), (4, 0.08, 5.0), (8, 0.05, 3.0)]
BETWEEN = 313.0  # a temperature that no run has


def arrhenius(temperature):
    return 0.3 * np.exp(-4000 * (1 / temperature - 1 / 310))


def run_at(temperature, scatter, noise, random):
    rate = arrhenius(temperature) * random.lognormal(0, scatter)
    y = random.normal(100 * np.exp(-rate * TIMES), noise)
    return pd.DataFrame({"T": temperature, "t": TIMES, "y": y})


def between_runs(temperatures, scatter, noise, random):
    """The shares of the relation's curve, and of a new run's rows, that lie in their bands."""
    data = pd.concat([run_at(own, scatter, noise, random) for own in temperatures])
    result = manyview.fit(data, x="t", y="y", condition="T", formula="A*exp(-k*t)")
    if result.model.n_params:  # no relation was found, so it predicts no new run
        return np.nan, np.nan
    new = run_at(BETWEEN, scatter, noise, random)
    curve = pd.Series(100 * np.exp(-arrhenius(BETWEEN) * TIMES))
    bands = [result.band(new, kind=kind) for kind in ("confidence", "prediction")]
    return [
        target.between(band.lower, band.upper).mean()
        for target, band in zip((curve, new.y), bands, strict=True)
    ]


def spread_holds(n_views, spread, noise, random):
    """Whether the intervals of k's spread, and of its typical value, hold them."""
    view, t = np.repeat(range(n_views), len(TIMES)), np.tile(TIMES, n_views)
    A, k = ([100, 0.3] * random.lognormal(0, [0.2, spread], (n_views, 2)))[view].T
    data = pd.DataFrame({"view": view, "t": t, "y": random.normal(A * np.exp(-k * t), noise)})
    table = manyview.fit(data, formula="A*exp(-k*t)", population=True).population().loc["k"]
    return [
        table.low[what] <= true <= table.high[what]
        for what, true in (("spread", spread), ("typical", 0.3))
    ]


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    n_fits, parts = int(sys.argv[1]) if sys.argv[1:] else 500, sys.argv[2:] or ["runs", "spreads"]
    for case in RUNS if "runs" in parts else ():
        random = np.random.default_rng(0)
        held = np.array([between_runs(*case, random) for _ in range(n_fits)])
        confidence, prediction = np.nanmean(held, axis=0)
        print(
            f"{len(case[0])} runs that scatter by {case[1]:.1%}: confidence {confidence:.1%}, "
            f"prediction {prediction:.1%}; no relation in {np.isnan(held[:, 0]).mean():.0%}",
            flush=True,
        )
    for case in SPREADS if "spreads" in parts else ():
        random = np.random.default_rng(0)
        spread, typical = np.mean([spread_holds(*case, random) for _ in range(n_fits)], axis=0)
        print(
            f"{case[0]} views, a spread of {case[1]}: it {spread:.1%}, the typical k {typical:.1%}"
        )
