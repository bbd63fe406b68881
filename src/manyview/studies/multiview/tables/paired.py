"""Each engine against the first, on the same splits and seeds."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from manyview.report.tables import Cell, Table, number_cell
from manyview.studies.common.analysis.statistics import bootstrap, estimate_cell, splits_of
from manyview.studies.multiview.results import Results

_SCORES = {"test_mse": "Worst view", "test_mean_mse": "Mean of the views"}


def paired_ratios(results: Results) -> Table:
    baseline, *others = results.grid.engines
    runs = results.metrics.set_index(["dataset", "config", "seed"])
    by_engine = {name: runs[runs.engine == name][list(_SCORES)] for name in results.grid.engines}
    rows = []
    for engine in others:
        ratios = _ratios(*by_engine[engine].align(by_engine[baseline], join="inner"))
        for (name, label), datasets in _groups(results).items():
            pairs = ratios[ratios.index.isin(datasets, level="dataset")]
            medians = (bootstrap(pairs[one], np.median, splits_of(pairs)) for one in _SCORES)
            rows.append(
                [
                    Cell(engine, results.engine_label(engine)),
                    Cell(name, label),
                    number_cell(len(pairs)),
                    *(estimate_cell(median, ".2f") for median in medians),
                ]
            )
    columns = {"engine": "Engine", "dataset": "Dataset", "pairs": "Pairs"} | _SCORES
    caption = (
        f"Test scores divided by those of {results.engine_label(baseline)} with the same config "
        "and seed: the median, with its 95% bootstrap interval. Under 1 is better."
    )
    header = [Cell(*pair) for pair in columns.items()]
    return Table(caption, header, rows, "llrrr", results.footnotes())


def _ratios(scores: pd.DataFrame, baseline: pd.DataFrame) -> pd.DataFrame:
    """Two infinite scores tie, as do two of 0."""
    return (scores / baseline).mask(scores == baseline, 1.0)


def _groups(results: Results) -> Mapping[tuple[str, str], Sequence[str]]:
    """Each dataset, then the clean ones together, and likewise the corrupted ones."""
    groups: dict[tuple[str, str], Sequence[str]] = {}
    for kind in ("clean", "corrupted"):
        names = [
            name
            for name, definition in results.datasets.items()
            if bool(definition.corrupt_a_view) == (kind == "corrupted")
        ]
        groups |= {(name, results.dataset_label(name)): [name] for name in names}
        if len(names) > 1:
            groups[f"all {kind}", f"All {kind}"] = names
    return groups
