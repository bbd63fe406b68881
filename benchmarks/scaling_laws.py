"""SLDBench's scaling laws of language models (Lin et al. 2026), by its own protocol.

One formula is found for a task, and fitted to each group alone, with a cap on a group's values.
The score is the printed law's R² over all test rows, averaged over the targets and cut at -1.
The tables are in the mirror's scaling/ folder. The last two tasks lack the official rows.
"""

import argparse
import os
from multiprocessing import Pool
from pathlib import Path

import numpy as np
import pandas as pd
from command import search

from manyview.core.views import View

MOST_VALUES = {
    "parallel": 4,
    "vocab": 7,
    "sft": 4,
    "domain_mix": 7,
    "moe": 6,
    "d_constrain": 7,
    "lr_bsz_v1": 7,
    "u_shape": 6,
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seeds", type=int, default=5)
parser.add_argument("--seconds", type=float, help="for a target; by default the search ends itself")
arguments = parser.parse_args()


def table_of(task):
    """Also its inputs and its targets."""
    table = pd.read_csv(Path(os.environ["MANYVIEW_DATA_MIRROR"], f"scaling/{task}.csv"))
    columns, n_targets = [*table.columns[2:]], 5 if task == "domain_mix" else 1
    return table, columns[:-n_targets], columns[-n_targets:]


def r_squared(task, target, seed):
    table, inputs, _ = table_of(task)
    train, test = (
        [
            View(str(name), rows[inputs].to_numpy(float), rows[target].to_numpy(float))
            for name, rows in table[table.split == part].groupby("group")
        ]
        for part in ("train", "test")
    )
    caps = {"max_params": MOST_VALUES[task], "max_constants": 0}
    model = search(train, seconds=arguments.seconds, random_state=seed, **caps)[0].model
    y = np.concatenate([view.y for view in test])
    score = 1 - np.mean((y - model.stacked_curves(test)) ** 2) / y.var()
    print(f"{task:12}{target:25}{score:7.3f}  {model.expression}", flush=True)
    return np.nan_to_num(score, nan=-np.inf)


if __name__ == "__main__":
    jobs = [
        (task, target, seed)
        for seed in range(arguments.seeds)
        for task in MOST_VALUES
        for target in table_of(task)[2]
    ]
    runs = pd.DataFrame(jobs, columns=["task", "target", "seed"])
    with Pool() as pool:
        runs["score"] = pool.starmap(r_squared, jobs, 1)
    by_task = runs.groupby(["task", "seed"], sort=False).score.mean().clip(-1).unstack()
    print(by_task.assign(mean=by_task.mean(axis=1)).round(3).to_string())
    print(f"The six official tasks: {by_task[:6].to_numpy().mean():.3f}")
