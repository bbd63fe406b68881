"""Predicts a whole view from the others and its condition, in three ways.

Each sees only the other views, the search included. The isotherms need MANYVIEW_DATA_MIRROR.
"""

import logging
import os
from pathlib import Path

import numpy as np
import pandas as pd
from common import published

from manyview import MultiViewRegressor

ROUGHNESS = [15, 30.6, 60, 126, 252, 507]  # r/k of Nikuradse's pipes


def by_condition(known, wanted):
    fitted = MultiViewRegressor(condition="c", threads=1).fit(known[["x", "c"]], known.y)
    # A parameter that stays free is taken from the nearest view.
    nearest = known.c.iloc[np.abs(np.log(known.c / wanted.c.iloc[0])).argmin()]
    note = f"{fitted.model_.n_params} free: {fitted.model_}"
    return fitted.predict(wanted[["x", "c"]], f"{nearest:.15g}"), note


def as_an_input(known, wanted):
    fitted = MultiViewRegressor(threads=1).fit(known[["x", "c"]], known.y)
    return fitted.predict(wanted[["x", "c"]]), str(fitted.model_)


def by_interpolation(known, wanted):
    """Straight lines along x within two neighbouring views, and along log(c) between or beyond."""
    conditions = np.sort(known.c.unique())
    upper = np.clip(np.searchsorted(conditions, wanted.c.iloc[0]), 1, len(conditions) - 1)
    ends = conditions[upper - 1 : upper + 1]
    curves = [known[known.c == one].groupby("x").y.mean() for one in ends]
    low, high = (np.interp(wanted.x, curve.index, curve) for curve in curves)
    share = np.log(wanted.c.iloc[0] / ends[0]) / np.log(ends[1] / ends[0])
    return low + share * (high - low), ""


def errors(data, condition):
    known, wanted, row = data[data.c != condition], data[data.c == condition], {}
    for way in (by_condition, as_an_input, by_interpolation):
        predicted, note = way(known, wanted)
        row[way.__name__] = 100 * np.sqrt(
            np.mean((predicted - wanted.y) ** 2) / np.mean(wanted.y**2)
        )
        print(f"{condition:8} {way.__name__:18}{row[way.__name__]:7.2f}%  {note}", flush=True)
    return row


logging.disable(logging.WARNING)
isotherms = pd.read_csv(Path(os.environ["MANYVIEW_DATA_MIRROR"], "real/isotherms.csv"))
errors(isotherms.rename(columns={"pressure": "x", "T": "c", "loading": "y"}), 323.15)
pipes = pd.concat(
    pd.DataFrame({"x": view.X[:, 0], "c": roughness, "y": view.y})
    for view, roughness in zip(published("nikuradse"), ROUGHNESS, strict=True)
)
table = pd.DataFrame([errors(pipes, roughness) for roughness in ROUGHNESS], ROUGHNESS)
print(
    "RMS error, as a percentage of the view's RMS",
    table.round(2),
    table.median().round(2),
    sep="\n",
)
