"""Tables 1 and 2 of the multi-view study."""

from dataclasses import replace

import pandas as pd

from manyview.errors import counted
from manyview.report.tables import (
    EMPTY,
    Cell,
    Table,
    number_cell,
    score_cell,
    text_cell,
)
from manyview.studies.multiview.results import Results

_DAGGER = "\N{DAGGER}"


def mean_times(results: Results) -> Table:
    grid, statuses = results.grid, results.metrics.status
    notes = []
    if timeouts := int((statuses == "timeout").sum()):
        notes.append(f"{_DAGGER} Includes runs stopped at the time limit ({timeouts} in all).")
    if failures := int((statuses == "failed").sum()):
        notes.append(f"Left out: {counted(failures, 'failed run')}.")
    return Table(
        caption="Mean search time in seconds, over all configs and seeds.",
        header=[
            Cell("dataset", "Dataset"),
            *(Cell(engine, results.engine_label(engine)) for engine in grid.engines),
        ],
        rows=[
            [
                Cell(dataset, results.dataset_label(dataset)),
                *(_mean_time(results.runs(engine, dataset)) for engine in grid.engines),
            ]
            for dataset in grid.datasets
        ],
        alignment="l" + "r" * len(grid.engines),
        notes=notes + results.processor_notes() + results.footnotes(),
    )


def _mean_time(runs: pd.DataFrame) -> Cell:
    seconds = runs.seconds[runs.status != "failed"].astype(float).mean()
    cell = number_cell(round(float(seconds), 3), ",.2f" if seconds < 1 else ",.1f")
    return replace(cell, shown=_DAGGER + cell.shown) if (runs.status == "timeout").any() else cell


def best_expressions(results: Results) -> Table:
    rows = []
    for dataset in results.grid.datasets:
        for index, engine in enumerate(results.grid.engines):
            row = [
                Cell(dataset, "" if index else results.dataset_label(dataset)),
                Cell(engine, results.engine_label(engine)),
            ]
            if best := results.best.get((engine, dataset)):
                own_form = results.formula(dataset, best.model.tree).value
                law = replace(results.formula(dataset, best.shown), value=own_form)
                row += [law, number_cell(best.model.size)]
                row += [score_cell(best.train), score_cell(best.test)]
                row += [text_cell(", ".join(results.excesses(best)))]
            else:
                row += [
                    Cell(
                        None,
                        "no finite score" if len(results.runs(engine, dataset)) else "not run yet",
                    ),
                    *[EMPTY] * 3,
                    text_cell(""),
                ]
            rows.append(row)
    names = ("dataset", "engine", "expression", "size", "train_mse", "test_mse", "over_a_cap")
    return Table(
        caption=f"Each engine's model with the lowest {results.best_model_by} score. K marks a "
        "constant shared by all views; other capitals are fitted to each view. "
        "Expressions are simplified; sizes, scores and caps are those of the engine's own form.",
        header=[
            Cell(name, name.removesuffix("_mse").replace("_", " ").capitalize()) for name in names
        ],
        rows=rows,
        alignment="llXrrrl",
        notes=results.footnotes(),
    )


TABLES = {"table1": mean_times, "table2": best_expressions}
