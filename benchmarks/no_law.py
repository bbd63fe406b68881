"""Does a default search claim a law where there is none?

Six views hold pure noise, or each follows a textbook law of its own, with 5% noise. Those laws'
inputs and values are scaled to the same ranges. As a check of the reverse, all views follow one
law, with noise whose neighbours are correlated by 0.8.
"""

import argparse
from collections import Counter

import numpy as np
from command import search
from common import law_table

from manyview.core.views import View
from manyview.studies.race.known_laws import experiment

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--trials", type=int, default=20)
parser.add_argument("--seed", type=int, default=0)
arguments = parser.parse_args()
laws = [row for row in law_table("textbook") if "|" not in row["inputs"]]


def pure_noise(random, n_rows):
    levels = random.uniform(1, 10, 6) * random.integers(2)
    return [
        View(f"v{at}", random.uniform(1, 10, (n_rows, 1)), random.normal(level, 1, n_rows))
        for at, level in enumerate(levels)
    ]


def unrelated_laws(random, n_rows):
    picks = random.choice(len(laws), 6, replace=False)
    views = [
        experiment(laws[pick], [random.integers(10**6)], 0.05, n_rows)[1].train[0] for pick in picks
    ]
    return [
        View(f"v{at}", 10 * view.X / view.X.max(), view.y / view.scale)
        for at, view in enumerate(views)
    ]


def serial_noise(random, n_rows):
    row, views, n_rows = laws[random.integers(len(laws))], [], 3 * n_rows
    correlations = 0.8 ** np.abs(np.arange(n_rows)[:, None] - np.arange(n_rows))
    for view in experiment(row, [random.integers(10**6)], 0, n_rows)[1].train:
        view = view.take(np.argsort(view.X[:, 0]))
        noise = random.multivariate_normal(np.zeros(n_rows), correlations)
        views.append(View(view.name, view.X, view.y + 0.03 * np.sqrt(np.mean(view.y**2)) * noise))
    return views


for simulate in (pure_noise, unrelated_laws, serial_noise):
    verdicts = Counter(
        search(simulate(np.random.default_rng([arguments.seed, trial]), (10, 25)[trial % 2]))[
            0
        ].verdict
        for trial in range(arguments.trials)
    )
    print(f"{simulate.__name__}: {dict(verdicts)}", flush=True)
