"""Formula fits against lmfit and SciPy's curve_fit, for success and for CPU time.

It needs `pip install lmfit`, and NIST's problems in MANYVIEW_DATA_MIRROR. The peers get starting
values, run at their defaults, and evaluate all rows in one NumPy call. All give standard errors.
"""

import contextlib
import logging
import os
import time
import warnings
from functools import partial
from pathlib import Path
from statistics import median

import lmfit
import numpy as np
import pandas as pd
from scipy.optimize import curve_fit
from threadpoolctl import threadpool_limits

from manyview import MultiViewRegressor
from manyview.expression.evaluate import evaluate
from manyview.model.parser import parse

NIST = Path(os.environ["MANYVIEW_DATA_MIRROR"], "nist")
LAW, ROWS, NOISE = "A*exp(-k*t) + B", 20, 0.05
ROUNDS = {1: 15, 100: 5}


def timed(fit, *arguments):
    started = time.process_time()
    return fit(*arguments), time.process_time() - started


def by_lmfit(curve, y, start):
    given = lmfit.create_params(**{f"p{place}": value for place, value in enumerate(start)})
    fitted = lmfit.minimize(lambda values: curve(np.array(values)) - y, given).params
    return np.array(fitted), np.array([one.stderr for one in fitted.values()], float)


def by_curve_fit(curve, y, start):
    values, covariance = curve_fit(lambda _, *values: curve(np.array(values)), None, y, start)
    return values, np.sqrt(np.diag(covariance))


def nist_verdicts(problem, certified):
    data = pd.read_csv(NIST / f"{problem.problem}.csv")
    X, y, names = data.drop(columns="y"), data.y.to_numpy(), list(certified.name)
    tree, inputs = parse(problem.formula), {name: X[name].to_numpy() for name in X} | {"pi": np.pi}

    def curve(values):
        return evaluate(tree, inputs | dict(zip(names, values, strict=True)))

    def ours(start):
        given = {} if start is None else dict(zip(names, start, strict=True))
        fitted = MultiViewRegressor(formula=problem.formula, start=given, errors="constant").fit(
            X, y
        )
        errors = {
            fitted.model_.labels()[one]: error
            for one, error in fitted.standard_errors_.parameters["all"].items()
        }
        return fitted.values()[names].to_numpy()[0], np.array([errors[name] for name in names])

    peers = {"lmfit": partial(by_lmfit, curve, y), "curve_fit": partial(by_curve_fit, curve, y)}
    starts = {"start 1": certified.start1, "start 2": certified.start2}
    for tool, fit in ({"manyview": ours} | peers).items():
        unaided = None if tool == "manyview" else np.ones(len(names))  # as the peers do
        for label, start in ({"no start": unaided} | starts).items():
            verdict = {"values": False, "errors": False, "seconds": np.nan}
            with contextlib.suppress(RuntimeError, ValueError):
                (values, errors), seconds = timed(fit, None if start is None else np.array(start))
                # Alike terms may come in any order, and a squared width with either sign.
                order, wanted = np.argsort(np.abs(values)), certified.sort_values("value", key=abs)
                is_right = np.allclose(np.abs(values[order]), wanted.value.abs(), 1e-5, 0)
                has_errors = is_right and np.allclose(errors[order], wanted.standard_error, 1e-3, 0)
                verdict = {"values": is_right, "errors": has_errors, "seconds": seconds}
            yield {"tool": tool, "start": label, "problem": problem.problem, **verdict}


def many_views(n_views, seed):
    random, t = np.random.default_rng(seed), np.tile(np.linspace(0, 10, ROWS), n_views)
    views = np.repeat(np.arange(n_views), ROWS)

    def curve(values):
        return values[1::2][views] * np.exp(-values[0] * t) + values[2::2][views]

    y = random.normal(curve(np.append(0.4, random.uniform([1, 0], [5, 1], (n_views, 2)))), NOISE)
    start = np.append(0.5, np.tile([3, 0.5], n_views))
    ours = MultiViewRegressor(formula=LAW, shared=["k"])  # which also learns the noise
    seconds = {"manyview": timed(ours.fit, pd.DataFrame({"t": t}), y, views)[1]}
    rates = {"manyview": ours.model_.constants["K1"]}
    seconds["its intervals"] = timed(ours.intervals)[1]
    for tool, fit in {"lmfit": by_lmfit, "curve_fit": by_curve_fit}.items():
        (values, _), seconds[tool] = timed(fit, curve, y, start)
        rates[tool] = values[0]
    return seconds, np.allclose([*rates.values()], rates["manyview"], 1e-5)


logging.disable(logging.WARNING)
warnings.simplefilter("ignore")
threadpool_limits(1)
many_views(1, 0)  # so that all is loaded

all_certified = pd.read_csv(NIST / "_certified.csv")
verdicts = pd.DataFrame(
    verdict
    for problem in pd.read_csv(NIST / "_problems.csv").itertuples()
    for verdict in nist_verdicts(problem, all_certified[all_certified.problem == problem.problem])
)
print("Of 27 NIST problems: values right to 5 digits, errors to 3 too, and the median seconds")
print(
    verdicts.groupby(["tool", "start"]).agg({"values": "sum", "errors": "sum", "seconds": "median"})
)
print(verdicts.query("tool == 'manyview' and not errors").to_string(header=False))

for n_views, n_rounds in ROUNDS.items():
    rounds, agreements = zip(*(many_views(n_views, seed) for seed in range(n_rounds)), strict=True)
    times = ", ".join(f"{tool} {median(one[tool] for one in rounds):.3g} s" for tool in rounds[0])
    ratio = median(one["lmfit"] / one["manyview"] for one in rounds)
    agree = "all agree" if all(agreements) else "THEY DIFFER"
    print(f"{n_views} views: {times}. lmfit takes {ratio:.3g} times as long; {agree}.", flush=True)
