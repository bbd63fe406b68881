"""A Python function at 100 views with a shared value, beside lmfit's global fit of the same.

lmfit gets good starts and one call for all rows, and gives standard errors. manyview gets none,
and gives profile intervals too. The second function hides its formula from manyview.
"""

import time

import lmfit
import numpy as np
import pandas as pd

import manyview

N_VIEWS, T = 100, np.linspace(0, 10, 20)


def arithmetic(t, A, k, B):
    return A * np.exp(-k * t) + B


def opaque(t, A, k, B):
    return np.where(t >= 0, A * np.exp(-k * t), A) + B


def with_lmfit(function, data):
    parameters = lmfit.create_params(k=0.4)
    for view in range(N_VIEWS):
        parameters.add_many((f"A{view}", 5.0), (f"B{view}", 1.0))
    t, y, views = (data[name].to_numpy() for name in ("t", "y", "view"))

    def residuals(values):
        A, B = (np.array([values[f"{name}{v}"].value for v in range(N_VIEWS)]) for name in "AB")
        return function(t, A[views], values["k"].value, B[views]) - y

    return lmfit.minimize(residuals, parameters).params["k"].value


def with_manyview(function, data):
    return manyview.fit(data, formula=function, shared="k", errors="constant").model.values("0")[
        "k"
    ]


def timed(fitter, *arguments):
    seconds = []
    for _ in range(4):
        started = time.process_time()
        k = fitter(*arguments)
        seconds.append(time.process_time() - started)
    return k, min(seconds)


random = np.random.default_rng(0)
sizes, floors = random.uniform([3, 0.5], [8, 1.5], (N_VIEWS, 2)).T[..., None]
y = random.normal(arithmetic(T, sizes, 0.5, floors), 0.05).ravel()
data = pd.DataFrame({"view": np.repeat(range(N_VIEWS), len(T)), "t": np.tile(T, N_VIEWS), "y": y})
for function in (arithmetic, opaque):
    (k, ours), (other, theirs) = (timed(own, function, data) for own in (with_manyview, with_lmfit))
    assert np.isclose(k, other, rtol=1e-5)
    print(f"{function.__name__}: {ours:.3f} s, lmfit {theirs:.3f} s, ratio {theirs / ours:.1f}")
