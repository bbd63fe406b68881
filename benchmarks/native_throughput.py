"""Candidates fitted a second against the Operon adapter, on two threads, and as the data grows.

Each native figure is the median of five rounds. A round times every case in turn, so that a
machine whose speed drifts affects both sides of a ratio.
"""

import resource
import time
from collections.abc import Sequence

import numpy as np
from common import DATASETS, published

from manyview.core.views import View
from manyview.engines.environments import engine_env
from manyview.engines.search import run_search
from manyview.kernel.jit import load_entries
from manyview.model.contract import Settings
from manyview.native.options import Options
from manyview.native.search import search

ROUNDS = range(5)


def rate(views: Sequence[View], candidates: int, threads: int = 1) -> tuple[float, float]:
    """Candidates a second of wall time, finishing included, and the share fitted to all rows."""
    started = time.perf_counter()
    result = search(views, Settings(), Options(candidates=candidates), threads)
    return result.candidates / (
        time.perf_counter() - started
    ), result.fully_fitted / result.candidates


def decays(n_views: int, n_rows: int) -> list[View]:
    random, views = np.random.default_rng(0), []
    for index in range(n_views):
        x = random.uniform(0.1, 5, n_rows)
        y = random.uniform(1, 3) * np.exp(-random.uniform(0.3, 2) * x) + 0.2
        views.append(View(str(index), x[:, None], random.normal(y, 0.02)))
    return views


load_entries()
env = engine_env("operon")
print("dataset             Operon/s  native/s  ratio  on all rows  two threads")
for dataset in DATASETS:
    # The paper's 3 optimiser iterations, which make Operon fastest.
    operon, _ = run_search(
        "operon", published(dataset), Settings(options={"generations": 2500}), env=env
    )
    theirs = (operon.candidates or 0) / operon.seconds
    rounds = [[rate(published(dataset), 250_000, threads) for threads in (1, 2)] for _ in ROUNDS]
    one, full = np.median([single for single, _ in rounds], axis=0)
    gain = np.median([double[0] / single[0] for single, double in rounds])
    print(
        f"{dataset:18}{theirs:10.0f}{one:10.0f}{one / theirs:7.1f}{full:13.1%}{gain:13.2f}",
        flush=True,
    )

print("\nviews x rows  microseconds a candidate  against 10 x 100")
shapes = [(10, 100), (100, 100), (10, 1000), (1000, 100)]
costs = np.array([[1e6 / rate(decays(*shape), 20_000)[0] for shape in shapes] for _ in ROUNDS])
for (n_views, n_rows), cost in zip(shapes, costs.T, strict=True):
    print(f"{n_views:5} x {n_rows:<5}{np.median(cost):25.0f}{np.median(cost / costs[:, 0]):18.1f}")
print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")
