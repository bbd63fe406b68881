"""An estimate's figures as DataFrames, in the user's names."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from manyview.core.errors import unknown_name
from manyview.data.units import value_units
from manyview.fitting.estimate import Estimate
from manyview.fitting.noise import usable

ALL_VIEWS = "(all)"


def values_frame(estimate: Estimate) -> pd.DataFrame:
    """A row for each view, with the constants repeated in each."""
    model, views = estimate.model, [view.name for view in estimate.views]
    names = model.parameter_names + model.constant_names
    table = [[model.values(view)[name] for name in names] for view in views]
    return pd.DataFrame(table, pd.Index(views, name="view"), [*map(model.labels().get, names)])


def intervals_frame(estimate: Estimate) -> pd.DataFrame:
    """A row for each constant, and then for each parameter of each view."""
    model, labels = estimate.model, estimate.model.labels()
    units, positions = value_units(model), {name: at for at, name in enumerate(model.parameters)}
    places = [(ALL_VIEWS, 0, name) for name in model.constant_names] + [
        (view.name, row, name)
        for row, view in enumerate(estimate.views)
        for name in model.parameter_names
    ]
    rows: list[list[Any]] = []
    for view, row, name in places:
        if name in estimate.fixed:
            numbers, note = [estimate.fixed[name], 0.0, *[estimate.fixed[name]] * 2], "fixed"
        else:
            at = row, estimate.names.index(name)
            numbers = [estimate.values[at], estimate.covariance.errors[at], *estimate.intervals[at]]
            note = "on its bound" if estimate.on_bound[at] else ""
        rows.append([view, labels[name], *numbers, units[name][positions.get(view, 0)], note])
    columns = ["view", "name", "value", "stderr", "low", "high", "unit", "note"]
    return pd.DataFrame(rows, columns=columns).set_index(["view", "name"])


def covariance_frame(estimate: Estimate, view: str | None = None) -> pd.DataFrame:
    """Of one view's parameters and the constants, or of all values."""
    labels, views = estimate.model.labels(), [one.name for one in estimate.views]
    if view is not None:
        if view not in views:
            raise unknown_name("view", view, views)
        names = pd.Index([labels[name] for name in estimate.names], name="name")
        return pd.DataFrame(estimate.covariance.of_view(views.index(view)), names, names)
    places = [(one, labels[name]) for one in views for name in estimate.free.parameter_names]
    places += [(ALL_VIEWS, labels[name]) for name in estimate.free.constant_names]
    index = pd.MultiIndex.from_tuples(places, names=["view", "name"])
    return pd.DataFrame(estimate.covariance.of_all(), index, index)


def goodness_frame(estimate: Estimate) -> pd.DataFrame:
    """A row for each view, and a last one for all.

    With relative or log errors, RSS and R² are of those residuals. R² is about each view's mean.
    """
    errors, free = estimate.noise.errors, estimate.free
    rows: list[list[Any]] = []
    for view, curve, residuals in zip(
        estimate.views, estimate.curves, estimate.residuals, strict=True
    ):
        y = np.log(view.y) if errors == "log" else view.y
        sizes = usable(curve, view)
        weights = (np.abs(sizes).min() / sizes) ** 2 if errors == "relative" else np.ones(len(y))
        about_mean = y - np.average(y, weights=weights)
        about_mean = about_mean / sizes if errors == "relative" else about_mean
        misses = residuals if view.sigma is None else view.y - curve
        freedom = len(view) - free.n_params - free.n_constants * (len(estimate.views) == 1)
        rows.append(
            [len(view), freedom, misses @ misses, about_mean @ about_mean, residuals @ residuals]
        )
    total = np.sum(rows, axis=0)
    total[1] -= free.n_constants * (len(rows) > 1)
    index = pd.Index([*(view.name for view in estimate.views), ALL_VIEWS], name="view")
    frame = pd.DataFrame([*rows, total], index, ["rows", "dof", "rss", "r2", "chi2"])
    frame["r2"] = (1 - frame["rss"] / frame["r2"]).where(frame["r2"] > 0)
    frame["p"] = np.where(frame["dof"] > 0, chdtrc(frame["dof"], frame["chi2"]), np.nan)
    frame = frame.astype({"rows": int, "dof": int})
    return frame.drop(columns=["chi2", "p"] if estimate.views[0].sigma is None else [])
