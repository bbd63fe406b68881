"""How well does --template find the shifts of a master curve, and do their intervals hold?

Five views of 30 rows have 2% noise, and each overlaps the next by a third. The shifts are about
evenly spaced, and the views come in a random order. Errors are against the first view in the row.
"""

import argparse
import logging
import time
from multiprocessing import Pool

import numpy as np
import pandas as pd

import manyview
from manyview.errors import UserError

CURVES = {  # of u from 1 to about 3,000,000
    "two relaxations": lambda u: (
        30 * np.exp(-((u / 30) ** 0.6)) + 3 / (1 + (u / 3e3) ** 0.5) ** 1.5
    ),
    "creep": lambda u: 1 + 0.5 * u**0.3 / (1 + (u / 500) ** 0.15) + (u / 2e4) ** 0.9,
    "shear thinning": lambda u: 900 * (1 + (u / 5) ** 1.3) ** -0.5,
    "loss peaks": lambda u: sum(size * (u / at) / (1 + (u / at) ** 1.7) for size, at in PEAKS),
}
PEAKS = (10, 20), (4, 700), (2, 2e4), (1, 4e5)
T = np.geomspace(1, 100, 30)

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--trials", type=int, default=25, help="of each curve")
parser.add_argument("--vertical", action="store_true", help="shift y too, by b")
parser.add_argument("--seed", type=int, default=0)
arguments = parser.parse_args()


def trial(name, number):
    logging.disable(logging.WARNING)
    random = np.random.default_rng([arguments.seed, number])
    steps = np.log(100) * 2 / 3 * random.uniform(0.9, 1.1, 4)
    shifts = np.exp(-np.cumsum([0, *steps]))
    sizes = np.exp([0, *random.normal(0, 0.2 * arguments.vertical, 4)])
    labels = random.permutation([*"pqrst"])
    views = [
        pd.DataFrame({"view": label, "t": T, "y": b * CURVES[name](T / a)})
        for label, a, b in zip(labels, shifts, sizes, strict=True)
    ]
    data = pd.concat(views)
    data["y"] *= random.normal(1, 0.02, len(data))
    template, started = "b*f(t/a)" if arguments.vertical else "f(t/a)", time.process_time()
    try:
        result = manyview.fit(data, template=template, reference=labels[0], threads=1)
    except UserError:
        return {"curve": name, "refused": 1}
    found = result.intervals().xs("a", level="name").loc[labels[1:]]
    errors = np.abs(np.log(found.value / shifts[1:]))
    return {
        "curve": name,
        "refused": 0,
        "within 5%": np.mean(errors < 0.05),
        "median error": errors.median(),
        "covered": np.mean((found.low <= shifts[1:]) & (shifts[1:] <= found.high)),
        "has a formula": result.model.names.master == "formula",
        "CPU s": time.process_time() - started,
    }


if __name__ == "__main__":
    with Pool() as pool:
        jobs = [(name, number) for name in CURVES for number in range(arguments.trials)]
        trials = pd.DataFrame(pool.starmap(trial, jobs, 1)).set_index("curve").astype(float)
    means = trials.groupby("curve", sort=False).mean()
    means.loc["all"] = trials.mean()
    print(means.round(3).to_string())
