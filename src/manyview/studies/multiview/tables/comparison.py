"""The best models' poles, and our results beside the paper's."""

from collections.abc import Iterable

import numpy as np

from manyview.expression.tree import input_names
from manyview.report.tables import Table, text_cell
from manyview.studies.multiview.reproduction import Check, check_findings, check_table2
from manyview.studies.multiview.results import Results


def singularities(results: Results) -> Table:
    rows = []
    for (engine, dataset), best in results.best.items():
        split = results.split(best.key)
        views = split.whole[: len(split.train)]
        points = {view.name: best.model.poles(view.name, view.box[None])[0] for view in views}
        if found := [(name, point) for name, point in points.items() if not np.isnan(point).any()]:
            view, point = found[0]
            names = results.input_names(dataset) or input_names(len(point))
            place = ", ".join(
                f"{name} = {value:.4g}" for name, value in zip(names, point, strict=True)
            )
            rows.append(
                [
                    text_cell(results.dataset_label(dataset)),
                    text_cell(results.engine_label(engine)),
                    results.formula(dataset, best.shown),
                    text_cell(f"{len(found)} of {len(views)}"),
                    text_cell(f"{results.view_label(dataset, view)}, at {place}"),
                ]
            )
    caption = (
        f"{len(rows)} of the {len(results.best)} best models have a pole or an undefined point "
        "within a view's data range, test rows included."
    )
    return Table(
        caption,
        [*map(text_cell, ("Dataset", "Engine", "Expression", "Views", "For example"))],
        rows,
        "llXrl",
    )


def reproduction(results: Results) -> Table:
    caption = (
        "The paper's findings, with 95% intervals over the seeds of these datasets, and its best "
        "models. Ours agrees if, refitted on all rows, it scores at most twice the paper's."
    )
    return checks_table(caption, [*check_findings(results), *check_table2(results)])


def checks_table(caption: str, checks: Iterable[Check]) -> Table:
    rows = [[*map(text_cell, (one.finding, one.verdict, one.evidence))] for one in checks]
    return Table(caption, [*map(text_cell, ("The paper", "This run", "Evidence"))], rows, "XlX")
