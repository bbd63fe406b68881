"""Each engine against the first, on the same splits and seeds."""

from collections.abc import Mapping, Sequence

import numpy as np

from manyview.report.tables import Cell, Table, number_cell
from manyview.studies.common.analysis.statistics import (
    bootstrap,
    differences_of,
    estimate_cell,
    ratios_of,
    splits_of,
)
from manyview.studies.multiview.results import Results

_OVER_VIEWS = {"": "Worst view", "mean_": "Mean of the views", "pooled_": "All rows"}


def paired_ratios(results: Results) -> Table:
    """A score that can be negative is compared by its difference."""
    scoring, (baseline, *others) = results.scoring, results.grid.engines
    scores = {scoring.column(): _OVER_VIEWS[scoring.over_views]}
    if scoring.column() == "test_mse":
        scores["test_mean_mse"] = _OVER_VIEWS["mean_"]
    compared = ratios_of if scoring.ranked.is_size else differences_of
    runs = results.metrics.set_index(["dataset", "config", "seed"])
    by_engine = {name: runs[runs.engine == name][list(scores)] for name in results.grid.engines}
    rows = []
    for engine in others:
        gaps = compared(*by_engine[engine].align(by_engine[baseline], join="inner")).dropna()
        for (name, label), datasets in _groups(results).items():
            pairs = gaps[gaps.index.isin(datasets, level="dataset")]
            medians = (bootstrap(pairs[column], np.median, splits_of(pairs)) for column in scores)
            rows.append(
                [
                    Cell(engine, results.engine_label(engine)),
                    Cell(name, label),
                    number_cell(len(pairs)),
                    *(estimate_cell(median, ".2f") for median in medians),
                ]
            )
    columns = {"engine": "Engine", "dataset": "Dataset", "pairs": "Pairs"} | scores
    header = [Cell(*pair) for pair in columns.items()]
    return Table(_caption(results), header, rows, "llr" + "r" * len(scores), results.footnotes())


def _caption(results: Results) -> str:
    score, rows = results.scoring.ranked, results.scoring.ranked_part.capitalize()
    relation, even = ("divided by", 1) if score.is_size else ("less", 0)
    return (
        f"{rows} {score.label} {relation} that of {results.engine_label(results.grid.engines[0])} "
        f"with the same config and seed. {'Over' if score.higher_is_better else 'Under'} {even} "
        "is better. Each entry is the median, with its 95% bootstrap interval if there are six "
        "splits or more. It speaks of these datasets only."
    )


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
