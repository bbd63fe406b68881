"""Calls `manyview fit` on simulated or real views, as a user would."""

import contextlib
import io
import json
import logging
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from manyview.api.result import Result
from manyview.cli.app import main
from manyview.core.views import Dataset, View
from manyview.expression.tree import input_names
from manyview.fitting.fit import fit_dataset
from manyview.model.model import Model
from manyview.native.search import load_entries
from manyview.specifying.options import FitOptions
from manyview.studies.race.law_table import Row, extra_operators


def write_views(views: Sequence[View], path: Path) -> list[str]:
    """Returns the arguments that read the file."""
    inputs = input_names(views[0].X.shape[1])
    columns = {"view": np.repeat([view.name for view in views], [len(view) for view in views])}
    columns |= dict(zip(inputs, np.concatenate([view.X for view in views]).T, strict=True))
    columns["y"] = np.concatenate([view.y for view in views])
    if has_sigma := views[0].sigma is not None:
        columns["sigma"] = np.concatenate([view.sigma for view in views])
    pd.DataFrame(columns).to_csv(path, index=False)
    return [str(path), "--view", "view", "--y", "y", *["--sigma", "sigma"] * has_sigma]


def search(views: Sequence[View], row: Row | None = None, **options: Any) -> tuple[Result, float]:
    """As `manyview.fit` on one thread, with the operators that a row of laws needs. Also CPU s."""
    load_entries()
    logging.disable(logging.WARNING)
    if row and extra_operators(row):
        options["operators"] = [*FitOptions().operator_names, *extra_operators(row)]
    dataset = Dataset(tuple(views), tuple(input_names(views[0].X.shape[1])), "y")
    started = time.process_time()
    result = fit_dataset(dataset, FitOptions.of(threads=1, **options))
    return result, time.process_time() - started


def fit(views: Sequence[View], *options: object) -> tuple[Model, float, dict[str, Any]]:
    """The law, the CPU seconds without Python's start-up, and all that --json prints."""
    load_entries()
    logging.disable(logging.WARNING)
    printed, own_arguments = io.StringIO(), sys.argv
    with tempfile.TemporaryDirectory() as folder:
        data = write_views(views, Path(folder, "data.csv"))
        sys.argv = [
            "manyview",
            "fit",
            *data,
            "--json",
            "--no-library",
            "--threads",
            "1",
            *map(str, options),
        ]
        started = time.process_time()
        with (
            contextlib.redirect_stdout(printed),
            contextlib.redirect_stderr(io.StringIO()) as messages,
            contextlib.suppress(SystemExit),
        ):
            main()
        seconds, sys.argv = time.process_time() - started, own_arguments
    assert printed.getvalue(), messages.getvalue()
    content = json.loads(printed.getvalue())
    return Model.from_dict(content["model"]), seconds, content
