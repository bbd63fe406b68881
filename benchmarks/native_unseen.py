"""Median test scores of a finished study, and on how many datasets native has the lowest.

python benchmarks/native_unseen.py results/quick/metrics.csv
"""

import sys

import pandas as pd

for config, runs in pd.read_csv(sys.argv[1]).groupby("config"):
    medians = runs.pivot_table("test_mse", "dataset", "engine", aggfunc="median", sort=False)
    peers = medians.drop(columns="native")
    wins = medians["native"] < peers.min(axis=1)
    print(f"{config}, {runs.seed.nunique()} seeds, in units of 1e-3")
    print((medians * 1e3).to_string(float_format="{:.3g}".format))
    print(f"Lower than {', '.join(peers)} on {wins.sum()} of {len(wins)}.\n")
