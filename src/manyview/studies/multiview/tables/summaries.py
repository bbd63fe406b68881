"""Scores and effort over all runs of an engine, of a config, or of a swept value."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from manyview.report.tables import EMPTY, Cell, Table, number_cell, text_cell
from manyview.stats.scores import GOOD_SCORE
from manyview.studies.common.analysis.statistics import (
    bootstrap,
    estimate_cell,
    share_over_units,
    splits_of,
)
from manyview.studies.common.scoring.scores import MSE, PARTS
from manyview.studies.multiview.results import Results

_FIGURES = (
    "Runs",
    "Good models",
    "Median train",
    "Median test",
    "Median CPU s",
    "Median candidates",
    "Cut by the limit",
)


class _Group(NamedTuple):
    engine: str
    settings: Sequence[Cell]
    runs: pd.DataFrame


def by_engine(results: Results) -> Table:
    groups = (_Group(engine, [], results.runs(engine)) for engine in results.grid.engines)
    return _summary(results, "All runs of each engine.", [], groups)


def by_config(results: Results) -> Table:
    groups = (
        _Group(engine, [text_cell(config)], results.runs(engine, config=config))
        for engine in results.grid.engines
        for config in results.grid.configs
    )
    return _summary(results, "The runs of each engine and config.", ["Config"], groups)


def by_sweep(results: Results) -> Table:
    settings = results.swept_settings()
    groups = (
        _Group(
            engine,
            [text_cell(swept[setting]) if setting in swept else EMPTY for setting in settings],
            results.runs(engine),
        )
        for engine, swept in results.swept_engines().items()
    )
    return _summary(results, "All runs at each swept value.", settings, groups)


def _summary(
    results: Results, subject: str, settings: Sequence[str], groups: Iterable[_Group]
) -> Table:
    """A last column names the settings that an engine ignored, since a CSV file has no notes."""
    rows = []
    for engine, cells, runs in groups:
        name = Cell(results.engine_name(engine), results.engine_label(engine))
        rows.append([name, *cells, *_figures(results, runs)])
        if results.ignored:
            rows[-1].append(text_cell(", ".join(results.ignored.get(engine, ()))))
    header = ["Engine", *settings, *_FIGURES, *(["Ignored"] if results.ignored else [])]
    alignment = ("l" * (1 + len(settings)) + "r" * len(_FIGURES)).ljust(len(header), "l")
    caption = (
        f"{subject} The score is the {results.scoring.label}. A good model "
        f"has a training MSE under {GOOD_SCORE:g} in every view. Brackets hold 95% intervals over "
        "the splits, which speak of these datasets only. eggp and PySR don't tell candidates."
    )
    notes = results.processor_notes() + results.footnotes()
    return Table(caption, [*map(text_cell, header)], rows, alignment, notes)


def _figures(results: Results, runs: pd.DataFrame) -> list[Cell]:
    scoring, medians = results.scoring, []
    for column in map(scoring.column, PARTS):
        scored = runs.dropna(subset=column)
        median = bootstrap(scored[column], np.median, splits_of(scored))
        medians.append(estimate_cell(median, ".1e" if scoring.ranked is MSE else ".3g"))
    return [
        number_cell(len(runs)),
        estimate_cell(share_over_units(runs.train_mse < GOOD_SCORE, splits_of(runs)), ".0%"),
        *medians,
        number_cell(runs.cpu_seconds.astype(float).median(), ",.1f"),
        number_cell(runs.candidates.astype(float).median()),
        number_cell((runs.status == "timeout").sum()),
    ]
