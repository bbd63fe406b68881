"""The CPU time that the native engine needs to reach eggp's final training score.

It is set against eggp's whole run, though eggp may have reached that score earlier.
"""

from statistics import median

from common import DATASETS, published, timed_search

from manyview.data.splits import split_views
from manyview.engines.environments import engine_env
from manyview.engines.search import run_search
from manyview.model.contract import Settings
from manyview.model.scores import train_score
from manyview.native.options import Options

SEEDS = 3

env, speed_ups = engine_env("eggp"), []
print("dataset            eggp score  eggp CPU s  native CPU s  speed-up")
for dataset in DATASETS:
    split = split_views(published(dataset), dataset, seed=0, train_fraction=0.8)
    eggp, _ = run_search("eggp", split.train, Settings(), env=env)
    assert eggp.model
    goal, times = train_score(eggp.model, split).value, []
    for seed in range(SEEDS):
        result, seconds = timed_search(
            split.train, Settings(seed=seed), Options(candidates=None, cautious=False), 30, goal
        )
        reached = result.chosen and train_score(result.chosen.model, split).value <= goal
        times.append(seconds if reached else float("inf"))
    speed_ups.append(eggp.cpu_seconds / median(times))
    print(
        f"{dataset:19}{goal:10.2e}{eggp.cpu_seconds:12.1f}{median(times):14.2f}{speed_ups[-1]:10.0f}",
        flush=True,
    )
print(f"Median speed-up: {median(speed_ups):.0f}")
