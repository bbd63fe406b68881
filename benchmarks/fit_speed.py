"""How long do everyday jobs take through the Python interface, beside SciPy's and lmfit's?

Usage: fit_speed.py [JOB...]. It needs `pip install lmfit`. Each figure is a median of CPU times on
one thread, on data that are drawn afresh for each round. The peers start near the truth and give
no intervals, and manyview gets no start.
"""

import logging
import sys
import time
from collections.abc import Callable
from statistics import median

import lmfit
import numpy as np
import pandas as pd
from scipy.optimize import brentq, curve_fit
from threadpoolctl import threadpool_limits

import manyview

SIGMOID = "bottom + (top - bottom)/(1 + (EC50/x)**h)"
ORAL_DOSE = "dgut/dt = -ka*gut; dbody/dt = ka*gut - ke*body; y = body/V; gut_0 = 300; body_0 = 0"


def seconds_of(job: Callable[[], object]) -> float:
    started = time.process_time()
    job()
    return time.process_time() - started


def decays(n_views, n_rows, random, rates=(0.2, 0.6)):
    t, view = np.tile(np.linspace(0, 10, n_rows), n_views), np.repeat(range(n_views), n_rows)
    A, k, B = random.uniform([1, rates[0], 0], [5, rates[1], 1], (n_views, 3))[view].T
    return pd.DataFrame({"view": view, "t": t, "y": random.normal(A * np.exp(-k * t) + B, 0.05)})


def unknowns(random):
    """96 unknowns read off a standard curve, with intervals, over brentq without."""

    def curve(x, bottom=0.1, top=2.0, EC50=30.0, h=1.2):
        return bottom + (top - bottom) / (1 + (EC50 / x) ** h)

    x = np.repeat(np.geomspace(1, 1000, 8), 2)
    result = manyview.fit({"x": x, "y": random.normal(curve(x), 0.03)}, formula=SIGMOID)
    wells, values = random.uniform(0.3, 1.8, 96), result.model.values()
    ours = seconds_of(lambda: result.inverse(wells, interval="prediction"))
    theirs = seconds_of(
        lambda: [brentq(lambda x, y=y: curve(x, **values) - y, 1e-3, 1e6) for y in wells]
    )
    return ours, theirs


def new_view(random):
    """One unknown for a new view of a rate-law population, with its interval."""
    t, view = np.tile([0.5, 1, 2, 4, 8, 12, 24], 12), np.repeat(range(12), 7)
    ka, ke, V = (np.array([1.5, 0.1, 35]) * random.lognormal(0, 0.2, (12, 3)))[view].T
    y = random.normal(300 * ka / (V * (ka - ke)) * (np.exp(-ke * t) - np.exp(-ka * t)), 0.3)
    data = pd.DataFrame({"view": view, "t": t + 0.0, "y": y})
    result = manyview.fit(data, formula=ORAL_DOSE, population=True, errors="constant")
    return seconds_of(lambda: result.inverse(2.0, interval="prediction")), None


def small_fits(random):
    """A loop of 20 small fits with intervals, over curve_fit without."""
    tables = [decays(1, 20, random)[["t", "y"]] for _ in range(20)]

    def curve(t, A, k, B):
        return A * np.exp(-k * t) + B

    ours = seconds_of(
        lambda: [manyview.fit(table, formula="A*exp(-k*t) + B").intervals() for table in tables]
    )
    arrays = [table.to_numpy().T.copy() for table in tables]
    theirs = seconds_of(lambda: [curve_fit(curve, t, y, [3, 0.4, 0.5]) for t, y in arrays])
    return ours, theirs


def compare(random):
    """`compare` of one law on 40 rows."""
    data = decays(4, 10, random)
    return seconds_of(lambda: manyview.compare(data, formula="A*exp(-k*t) + B")), None


def many_views(random):
    """100 views that share a rate, over lmfit's global fit."""
    data = decays(100, 20, random, rates=(0.4, 0.4))
    t, y, view = data.t.to_numpy(), data.y.to_numpy(), data["view"].to_numpy()

    def misses(parameters):
        values = parameters.__array__()
        return values[1::2][view] * np.exp(-values[0] * t) + values[2::2][view] - y

    starts = enumerate(np.append(0.5, np.tile([3, 0.5], 100)))
    parameters = lmfit.create_params(**{f"p{place}": value for place, value in starts})
    regressor = manyview.MultiViewRegressor(formula="A*exp(-k*t) + B", shared=["k"])
    ours = seconds_of(lambda: regressor.fit(data[["t"]], y, view))
    return ours, seconds_of(lambda: lmfit.minimize(misses, parameters))


def other_fits(n_views, n_rows, **options):
    def job(random):
        data = decays(n_views, n_rows, random)
        data["day"] = data["view"] % 2
        data = data if "k=day" in options.get("shared", ()) else data.drop(columns="day")
        return seconds_of(
            lambda: manyview.fit(data, x="t", y="y", formula="A*exp(-k*t) + B", **options)
        ), None

    job.__doc__ = f"{n_views:,} views of {n_rows:,} rows with intervals, {options or 'defaults'}."
    return job


JOBS = {
    "unknowns": (unknowns, 3),
    "new_view": (new_view, 1),
    "small_fits": (small_fits, 3),
    "compare": (compare, 3),
    "many_views": (many_views, 5),
    "own": (other_fits(1000, 20), 3),
    "shared": (other_fits(30, 20, shared=["k"]), 3),
    "long": (other_fits(4, 50_000), 1),
    "levels": (other_fits(30, 20, shared=["k=day"]), 3),
    "robust": (other_fits(6, 30, robust=True), 3),
    "relative": (other_fits(6, 30, errors="relative"), 3),
}

if __name__ == "__main__":
    logging.disable(logging.WARNING)
    threadpool_limits(1)
    manyview.fit(decays(100, 20, np.random.default_rng(0)), formula="A*exp(-k*t)")  # loads all
    for name in sys.argv[1:] or JOBS:
        job, n_rounds = JOBS[name]
        rounds = [job(np.random.default_rng([1, seed])) for seed in range(n_rounds)]
        line = f"{job.__doc__} {median(ours for ours, _ in rounds):.3g} s"
        if rounds[0][1]:
            ratio = median(ours / theirs for ours, theirs in rounds)
            line += (
                f", {ratio:.3g} times as long" if ratio > 1 else f", {1 / ratio:.3g} times faster"
            )
        print(line, flush=True)
