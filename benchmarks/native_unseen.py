"""Median test scores of a finished study, and on how many datasets native has the lowest.

    python benchmarks/native_unseen.py results/quick/metrics.csv

With --afresh, native's searches are made again, on the same splits and with today's code.
"""

import argparse

import pandas as pd
from common import published

from manyview.data.splitting.splits import split_views
from manyview.model.settings import Settings
from manyview.native.options import Options
from manyview.native.search import search
from manyview.studies.common.scoring.judge import Judge
from manyview.studies.loading import load_studies

TIE = 1e-3  # two fits of one law differ by less

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("metrics")
parser.add_argument("--afresh", action="store_true")
arguments = parser.parse_args()
metrics, study = pd.read_csv(arguments.metrics), load_studies().multiview.config
native = study.engine_definitions["native"]

for row, run in metrics[(metrics.engine == "native") & arguments.afresh].iterrows():
    split = split_views(published(run.dataset), run.dataset, run.seed, study.train_fraction)
    caps = study.config_definitions[run.config]
    settings = Settings(caps.max_size, caps.max_params, native.max_constants, seed=run.seed)
    chosen = search(split.train, settings, Options(**native.options)).chosen
    assert chosen
    metrics.loc[row, "test_mse"] = Judge(split).scorecard(chosen.model).worst_mse("test")

for config, runs in metrics.groupby("config"):
    medians = runs.pivot_table("test_mse", "dataset", "engine", aggfunc="median", sort=False)
    peers = medians.drop(columns="native")
    ratios = medians["native"] / peers.min(axis=1)
    ties = (ratios - 1).abs() < TIE
    wins = (ratios < 1) & ~ties
    print(f"{config}, {runs.seed.nunique()} seeds, in units of 1e-3")
    print((medians * 1e3).to_string(float_format="{:.3g}".format))
    print(f"Lower than {', '.join(peers)} on {wins.sum()} of {len(wins)}; tied on {ties.sum()}.\n")
