"""Fits, saves and predicts with an installed manyview, in one process and without pytest."""

import io
import os
import platform
import sys
import tempfile
from contextlib import redirect_stdout

import numpy as np
import pandas as pd

from manyview import Model, MultiViewRegressor
from manyview.cli.app import app


def manyview(*arguments):
    with redirect_stdout(io.StringIO()) as printed:
        app(arguments, standalone_mode=False)
    return printed.getvalue()


os.chdir(tempfile.mkdtemp())
time = np.tile(np.linspace(0.1, 4, 20), 2)
views = np.repeat(["kühl", "warm"], 20)
level = np.repeat([2, 5], 20) * np.exp(-np.repeat([0.5, 1.2], 20) * time)
pd.DataFrame({"view": views, "time": time, "level": level}).to_csv("decay.csv", index=False)

manyview("fit", "decay.csv", "--candidates=20000", "--out", "my results")
predicted = pd.read_csv(io.StringIO(manyview("predict", "my results", "decay.csv")))
np.testing.assert_allclose(predicted.prediction, level, rtol=1e-8)
assert os.path.getsize("my results/fit.pdf") > 1000

regressor = MultiViewRegressor(formula="A*exp(-B*X)").fit(time[:, None], level, views=views)
np.testing.assert_allclose([*regressor.model_.parameters["warm"].values()], [5, 1.2])

found = Model.load("my results/model.json")
print(f"{platform.system()} {platform.machine()}, Python {sys.version.split()[0]}: {found}")
