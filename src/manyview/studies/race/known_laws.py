"""Simulates views from a table of laws, and judges whether a model is the law."""

import csv
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import least_squares

from manyview.core.views import Floats, View
from manyview.model.evaluate import evaluate
from manyview.model.model import Model
from manyview.model.parser import parse
from manyview.model.tree import input_names

FOLDER = Path(__file__).with_name("laws")


def read_table(name: str) -> list[dict[str, str]]:
    with (FOLDER / f"{name}.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter=";"))


@dataclass(frozen=True)
class Range:
    low: float
    high: float
    is_logarithmic: bool

    def draw(self, random: Any, count: int, stretch: float = 1) -> Floats:
        """A stretched range has the same lower end, where laws often stop being defined."""
        share = random.uniform(0, 1, count)
        high = self.low + stretch * (self.high - self.low)
        if self.is_logarithmic:
            return self.low * (high / self.low) ** share
        return self.low + (high - self.low) * share


def ranges(text: str) -> list[Range]:
    entries = [entry.split() for entry in text.split("|")]
    return [Range(float(one[-2]), float(one[-1]), one[0] == "log") for one in entries]


def true_model(row: dict[str, str], n_views: int, random: Any) -> Model:
    spans = ranges(row["parameters"]) if "parameters" in row else []
    drawn = {name: span.draw(random, n_views) for name, span in zip("ABC", spans, strict=False)}
    return Model.lettered(parse(row["law"]), {}, drawn, [f"v{one}" for one in range(n_views)])


def simulate(
    law: Model, inputs: list[Range], n_rows: int, random: Any, noise: float = 0, stretch: float = 1
) -> list[View]:
    """The noise is a share of each view's root mean square."""
    views = []
    for name in law.parameters:
        X = np.column_stack([span.draw(random, n_rows, stretch) for span in inputs])
        y = law.predict(X, name)
        views.append(View(name, X, random.normal(y, noise * np.sqrt(np.mean(y**2)))))
    return views


def error_after_refit(model: Model, views: list[View]) -> float:
    """The root mean square of SciPy's residuals, as a share of each view's."""
    names, n_constants = model.parameter_names, model.n_constants
    start = [*model.constants.values()]
    start += [model.parameters[view.name][name] for view in views for name in names]
    lengths = [len(view) for view in views]
    X, y = np.concatenate([view.X for view in views]), np.concatenate([view.y for view in views])
    inputs = dict(zip(input_names(X.shape[1]), X.T, strict=True))
    sizes = np.repeat([np.sqrt(np.mean(view.y**2)) for view in views], lengths)

    def residuals(factors: Floats) -> Floats:
        flat = factors * start
        own = np.repeat(flat[n_constants:].reshape(len(views), -1), lengths, axis=0)
        values = dict(zip(model.constants, flat, strict=False)) | dict(
            zip(names, own.T, strict=True)
        )
        misses = (evaluate(model.tree, values | inputs) - y) / sizes
        return np.nan_to_num(misses, nan=1e6, posinf=1e6, neginf=1e6)

    factors = np.ones(len(start))
    if start:
        tight = {"ftol": 1e-12, "xtol": 1e-14, "gtol": None}
        factors = least_squares(residuals, factors, x_scale="jac", max_nfev=100, **tight).x
    return float(np.sqrt(np.mean(residuals(factors) ** 2)))
