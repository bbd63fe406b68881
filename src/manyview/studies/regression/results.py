"""A regression study's trials, as medians and ranks, with the names and colours to show."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from manyview.studies.common.analysis import statistics
from manyview.studies.common.analysis.metrics import older_revision_notes
from manyview.studies.common.config import MethodDefinition
from manyview.studies.common.grid import PUBLISHED, Grid
from manyview.studies.regression.metrics import read_metrics

GP_COLOR, ML_COLOR = "#AA3377", "#4477AA"

_OURS = "manyview.regression."
_OTHER_COLOR = "#228833"
_GP_ESTIMATORS = {_OURS + name for name in ("AFP", "EPLEX", "EPLEX1M", "GSGP", "MRGP")}


class Method(MethodDefinition, frozen=True):
    """With the grid that was searched."""

    folds: int
    n_points: int
    revision: int


@dataclass(frozen=True)
class Results:
    grid: Grid
    metrics: pd.DataFrame
    methods: Mapping[str, Method]

    @property
    def is_published(self) -> bool:
        return self.grid.name == PUBLISHED

    def is_ours(self, method: str) -> bool:
        """Whether our implementation ran in the place of the authors' program."""
        return self.methods[method].estimator in _GP_ESTIMATORS and not self.is_published

    def name(self, method: str) -> str:
        """For programs."""
        return f"{method} (ours)" if self.is_ours(method) else method

    def label(self, method: str) -> str:
        definition = self.methods[method]
        marks = (" (ours)" if self.is_ours(method) else "") + ("" if definition.from_paper else "*")
        return f"{definition.label or method}{marks}"

    def color(self, method: str) -> str:
        definition = self.methods[method]
        family = GP_COLOR if definition.estimator in _GP_ESTIMATORS else ML_COLOR
        return definition.color or (family if definition.from_paper else _OTHER_COLOR)

    def medians(self, column: str) -> pd.DataFrame:
        """Over the trials, with a dataset in each row and a method in each column."""
        medians = self.metrics.groupby(["dataset", "method"])[column].median().unstack()
        return medians[[method for method in self.grid.engines if method in medians]]

    def ranks(self, column: str) -> pd.DataFrame:
        """Within each dataset that all methods have a trial on."""
        return self.medians(column).dropna().rank(axis=1)

    def seconds_for_a_point(self) -> pd.DataFrame:
        """Of the trials that finished."""
        finished = self.metrics.assign(
            seconds=self.metrics.seconds.where(self.metrics.status == "ok")
        )
        seconds = replace(self, metrics=finished).medians("seconds")
        return seconds / [self.methods[method].n_points for method in seconds]

    def time_notes(self) -> list[str]:
        single = [self.label(one) for one in self.order if not self.methods[one].folds]
        is_mixed = 0 < len(single) < len(self.order) and not self.is_published
        return (
            [f"A time covers all folds, but only one fit for {', '.join(single)}."]
            if is_mixed
            else []
        )

    @cached_property
    def order(self) -> list[str]:
        """By mean test rank."""
        return list(self.ranks("test_mse").mean().sort_values(kind="stable").index)

    @cached_property
    def ranking(self) -> statistics.Ranking | None:
        return statistics.rank_methods(self.medians("test_mse"))

    def why_withheld(self) -> str:
        n_datasets, n_methods = self.ranks("test_mse").shape
        return (
            f"The rank test is withheld. It needs {statistics.FEWEST_METHODS} methods that differ, "
            f"on {statistics.FEWEST_DATASETS} datasets. This run has {n_methods} on {n_datasets}."
        )

    def footnotes(self) -> list[str]:
        """What every table and figure of this study has to say."""
        n_trials = len(self.grid.runs())
        n_missing = n_trials - len(self.metrics)
        notes = {
            "From the runs that the 2018 authors published.": self.is_published,
            "(ours): our implementation of the published method.": any(
                map(self.is_ours, self.methods)
            ),
            "* Not from the 2018 paper.": not all(one.from_paper for one in self.methods.values()),
            "No grid search.": self.grid.configs == ["untuned"],
            f"Unfinished study: {n_missing:,} of {n_trials:,} trials are missing.": n_missing,
            f"{len(self.order)} of the methods are ranked, on the datasets that all have "
            f"reached: {len(self.ranks('test_mse'))} of {len(self.grid.datasets)}.": (
                len(self.order) < len(self.methods)
                or len(self.ranks("test_mse")) < len(self.grid.datasets)
            ),
        }
        revisions = {name: one.revision for name, one in self.methods.items()}
        labels = {name: self.label(name) for name in self.methods}
        older = older_revision_notes(self.metrics, "method", revisions, labels)
        return [note for note, applies in notes.items() if applies] + older


def load_results(presentation: Mapping[str, Any], metrics_file: Path) -> Results:
    grid = Grid(**presentation["grid"])
    methods = {name: Method(**one) for name, one in presentation["methods"].items()}
    return Results(grid, read_metrics(metrics_file), methods)
