"""The default search on the 30 real datasets of presets/beyond.yaml, beside their accepted laws.

It takes about five CPU minutes, and scores the printed law as well as the forecast. The datasets at
even places of the preset were used to tune the search, and the others weren't. Give `tuned` or
`held` to run one half. The tables come from the mirror, or else from an earlier run of the preset.
"""

import os
import sys
from dataclasses import replace
from multiprocessing import Pool
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from command import search

from manyview.core.bundle import ROOT
from manyview.data.readers import read_dataset
from manyview.data.roles.columns import Columns
from manyview.data.splitting.holding_out import split_at_edge
from manyview.fitting.fit import fit_dataset
from manyview.model.families import family_named
from manyview.specifying.options import FitOptions
from manyview.studies.common.scoring.forecasts import Forecast, Rows

PRESET = yaml.safe_load((ROOT / "presets/beyond.yaml").read_text(encoding="utf-8"))
HALVES = {"tuned": PRESET["datasets"][::2], "held": PRESET["datasets"][1::2]}


def table_of(name):
    if mirror := os.environ.get("MANYVIEW_DATA_MIRROR"):
        return Path(mirror, f"beyond/tables/{name}.csv")
    return ROOT / f"data/processed/beyond/{name}/table.csv"


def split_of(name, fraction=0.75):
    """The training rows as a dataset, and the test rows."""
    definition = PRESET["dataset_definitions"][name]
    columns = Columns(y="y", view="view", sigma=definition.get("sigma"))
    dataset, edge = read_dataset([table_of(name)], columns), definition["edge"]
    how = fraction, edge.get("side", "high"), edge.get("scale", "linear")
    split = split_at_edge(dataset.views, dataset.inputs.index(edge["input"]), *how)
    return replace(dataset, views=tuple(split.train)), split.test


def accepted_law(name, train):
    law = PRESET["dataset_definitions"][name]["law"]
    errors = law.get("errors", "constant") if train.views[0].sigma is None else "auto"
    options = {"shared": law.get("shared", ()), "bound": law.get("bounds", {}), "errors": errors}
    return fit_dataset(train, FitOptions.of(formula=law["formula"], threads=1, **options)).model


def scores(model, rows):
    """The error, the share of rows in the 95% prediction band, and the interval score."""
    forecast = Forecast(model, rows, 0, lambda: model)
    lower, upper = forecast.band
    outside = np.maximum(lower - rows.y, 0) + np.maximum(rows.y - upper, 0)
    error = np.sqrt(np.mean((forecast.residuals / rows.unit) ** 2))
    interval_score = np.mean((upper - lower + 40 * outside) / rows.unit)
    error, interval_score = np.nan_to_num([error, interval_score], nan=np.inf)
    return error, np.mean(outside == 0), interval_score


@np.errstate(all="ignore")
def trial(name):
    (train, test), law = split_of(name), PRESET["dataset_definitions"][name]["law"]
    rows = Rows(test, train.views, {view.name: 1 for view in test}, family_of(law))
    result, seconds = search(train.views, skip_law=[law["name"]] if "name" in law else [])
    theirs, ours = scores(accepted_law(name, train), rows), scores(result.model, rows)
    return {
        "forecast": ours[0] / theirs[0],
        "law": scores(result.model.alone(), rows)[0] / theirs[0],
        "coverage": ours[1],
        "interval": ours[2] / theirs[2],
        "seconds": seconds,
        "verdict": result.verdict,
    }


def family_of(law):
    return family_named(law.get("errors", "constant"))


def summary(trials):
    """Ratios are cut to between 0.1 and 10, as in the study."""
    ratios = trials[["forecast", "law", "interval"]].fillna(np.inf)
    means = np.exp(np.log(ratios.clip(0.1, 10)).mean())
    return {
        "error ratio of the forecast": means.forecast,
        "error ratio of the law alone": means.law,
        "forecasts over 3 times as wrong": (ratios.forecast > 3).sum(),
        "laws over 3 times as wrong": (ratios.law > 3).sum(),
        "mean coverage": trials.coverage.mean(),
        "datasets under 70%": (trials.coverage < 0.7).sum(),
        "interval score, over the accepted law's": means.interval,
        "median CPU s": trials.seconds.median(),
    }


if __name__ == "__main__":
    halves = {half: HALVES[half] for half in sys.argv[1:] or HALVES}
    names = [name for half in halves.values() for name in half]
    with Pool() as pool:
        trials = pd.DataFrame(pool.map(trial, names, 1), names)
    print(trials.round(2).to_string())
    summaries = {half: summary(trials.loc[own]) for half, own in {**halves, "all": names}.items()}
    print(pd.DataFrame(summaries).round(2).to_string())
