"""Tables 1 and 2 of the multi-view study."""

from dataclasses import replace

import pandas as pd

from manyview.errors import counted
from manyview.model.model import Model
from manyview.report.tables import (
    EMPTY,
    Cell,
    Table,
    number_cell,
    score_cell,
    text_cell,
)
from manyview.studies.common.analysis.captions import best_models_caption
from manyview.studies.common.scoring.scores import PARTS
from manyview.studies.multiview.best_models import Best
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
    columns = [results.scoring.column(part) for part in PARTS]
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
                row += [score_cell(results.score_of(best, column)) for column in columns]
                row += [text_cell(", ".join(results.excesses(best))), _constants(best)]
            else:
                why = "no finite score" if len(results.runs(engine, dataset)) else "not run yet"
                row += [Cell(None, why), *[EMPTY] * 3, text_cell(""), text_cell("")]
            rows.append(row)
    header = {
        "dataset": "Dataset",
        "engine": "Engine",
        "expression": "Expression",
        "size": "Size",
        **dict(zip(columns, ("Train", "Test"), strict=True)),
        "over_a_cap": "Over a cap",
        "constants": "Constants",
    }
    return Table(
        caption=f"{best_models_caption(results.scoring, results.best_model_by)}. K marks a "
        "constant shared by all views; other capitals are fitted to each view. "
        "Expressions are simplified; sizes, scores and caps are those of the engine's own form.",
        header=[Cell(*names) for names in header.items()],
        rows=rows,
        alignment="llXrrrww",
        notes=results.footnotes(),
    )


def _constants(best: Best) -> Cell:
    """A reader gets those of the form that is shown, and a program those of the engine's own."""

    def listing(model: Model, style: str) -> str:
        return ", ".join(
            f"{name} = {model.constants[name]:{style}}" for name in model.constant_names
        )

    shown = listing(best.readable or best.model, ".4g").replace(
        " = ", "\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}"
    )
    return Cell(listing(best.model, ""), shown)
