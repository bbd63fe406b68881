"""How fast is a rate law fitted to six views, beside lmfit around SciPy's solve_ivp?

lmfit starts within 20% of the true values, and solves to 1e-8 with LSODA. manyview gets no starts,
and also gives standard errors. Both have constant noise. Then come more views and more rows.
It needs `pip install lmfit`.
"""

import logging
import time
import tracemalloc

import lmfit
import numpy as np
import pandas as pd
from scipy.integrate import solve_ivp

from manyview.fitting.fit import fit_dataset
from manyview.fitting.reading import read
from manyview.specifying.options import FitOptions

# The formula, its rates for SciPy, its shared values, its first values and its last time.
LAWS = {
    "Michaelis-Menten": (
        "dS/dt = -V*S/(K + S)",
        lambda _, y, V, K: [-V * y[0] / (K + y[0])],
        {"V": 5, "K": 30},
        {"S": 80},
        60,
    ),
    "two steps": (
        "dA/dt = -k1*A; dB/dt = k1*A - k2*B",
        lambda _, y, k1, k2: [-k1 * y[0], k1 * y[0] - k2 * y[1]],
        {"k1": 0.3, "k2": 0.1},
        {"A": 10, "B": 2},
        30,
    ),
    "predator and prey": (
        "dH/dt = H*(r - a*L); dL/dt = L*(b*H - m)",
        lambda _, y, r, a, b, m: [y[0] * (r - a * y[1]), y[1] * (b * y[0] - m)],
        {"r": 0.55, "a": 0.028, "b": 0.024, "m": 0.8},
        {"H": 30, "L": 8},
        15,
    ),
}


def solved(rates, first, values, t):
    return solve_ivp(rates, (0, t[-1]), first, "LSODA", t, args=(*values,), rtol=1e-8, atol=1e-10).y


def simulated(law, n_views, n_rows):
    _, rates, values, firsts, end = law
    random, t = np.random.default_rng(0), np.linspace(0, end, n_rows)
    starts = [*firsts.values()] * np.exp(random.uniform(-0.5, 0.5, (n_views, len(firsts))))
    clean = np.array([solved(rates, one, values.values(), t) for one in starts])
    return t, starts, random.normal(clean, 0.02 * clean.mean())


def ours(law, t, y):
    table = pd.DataFrame(np.vstack(y.mT), columns=[*law[3]])
    table = table.assign(t=np.tile(t, len(y)), view=np.repeat(range(len(y)), len(t)))
    options = FitOptions(formula=law[0], shared=[*law[2]], errors="constant")
    findings = fit_dataset(read(table, options, "view", "t", [*law[3]], None), options)
    return findings.estimate.goodness["rss"][-1]


def theirs(law, t, starts, y):
    random, known = np.random.default_rng(1), lmfit.Parameters()
    firsts = [[f"y{view}_{at}" for at in range(len(one))] for view, one in enumerate(starts)]
    for name, value in (*law[2].items(), *zip(np.ravel(firsts), starts.ravel(), strict=True)):
        known.add(str(name), value * random.uniform(0.8, 1.2))

    def misses(at):
        shared = [at[name].value for name in law[2]]
        return (
            np.array([solved(law[1], [at[one].value for one in own], shared, t) for own in firsts])
            - y
        )

    return lmfit.minimize(misses, known).chisqr


def timed(function, *arguments):
    started = time.process_time()
    return function(*arguments), time.process_time() - started


logging.disable(logging.WARNING)
for name, law in LAWS.items():
    t, starts, y = simulated(law, 6, 20)
    ours(law, t, y)
    (rss, seconds), (other, slow) = timed(ours, law, t, y), timed(theirs, law, t, starts, y)
    print(
        f"{name}: {seconds:.3f} s, {slow / seconds:.1f} times as fast, RSS {rss:.5g}, {other:.5g}"
    )
for n_views, n_rows in ((100, 20), (1000, 20), (10_000, 20), (6, 2000), (6, 20_000)):
    t, _, y = simulated(law := LAWS["Michaelis-Menten"], min(n_views, 200), n_rows)
    y = np.resize(y, (n_views, *y.shape[1:]))
    seconds = timed(ours, law, t, y)[1]
    tracemalloc.start()
    ours(law, t, y)
    megabytes = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    print(f"{n_views:,} views of {n_rows:,} rows: {seconds:.2f} s, {megabytes:.0f} MB")
