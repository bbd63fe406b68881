"""The multi-view study's report."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from manyview.core.files import read_json
from manyview.core.views import evenly
from manyview.engines.packages import installed_packages
from manyview.model.parser import parse
from manyview.report.plots.fit_panel import draw_fit
from manyview.report.plots.style import house_style, view_colors
from manyview.report.tables import (
    EMPTY,
    Cell,
    Table,
    number_cell,
    score_cell,
    text_cell,
)
from manyview.studies.common.analysis.captions import figure_caption
from manyview.studies.common.analysis.page import commit, embedded, picture, render
from manyview.studies.common.grid import RunKey
from manyview.studies.common.scoring.scores import PARTS
from manyview.studies.multiview.best_models import Best
from manyview.studies.multiview.figures.overview import score_against_time
from manyview.studies.multiview.figures.ranks import ranking_of
from manyview.studies.multiview.reproduction import check_findings, check_table2, is_of_the_paper
from manyview.studies.multiview.results import Results
from manyview.studies.multiview.tables import comparison
from manyview.studies.multiview.tables.catalogue import TABLES

_THUMBNAIL_VIEWS = 5


def report_html(
    results: Results,
    fit_figures: Mapping[str, str],
    further: tuple[Sequence[str], Sequence[str]],
    provenance: Mapping[str, Any],
) -> str:
    """`further` names the tables and the figures that the study has beside the paper's."""
    further_tables, further_figures = further
    ranking, of_ranks = ranking_of(results)

    def figure(name: str, subject: str) -> dict[str, str]:
        number = f"Figure {name[6:]}. " if re.fullmatch(r"figure\d+", name) else ""
        caption = figure_caption(subject, results.scoring, results.best_model_by)
        source = embedded(Path(results.grid.figures, f"{name}.png").read_bytes())
        return {"source": source, "caption": number + caption}

    with house_style(results.style.font, results.style.font_size):
        datasets = [
            {
                "name": dataset,
                "label": results.dataset_label(dataset),
                "figure": figure(name, dataset),
                "front": [
                    _front_entry(results, entry) for entry in results.fronts.get(dataset, [])
                ],
            }
            for name, dataset in fit_figures.items()
        ]
        return render(
            "multiview.html.jinja",
            results=results,
            summaries=[TABLES[name](results) for name in ("summary", *further_tables)],
            overviews=[
                figure(name, name)
                for name in ("figure1", "figure2", *further_figures)
                if ranking or name != "ranks"
            ],
            tables=[TABLES[name](results) for name in ("table1", "table2")],
            against_time=picture(score_against_time(results)),
            of_ranks=of_ranks,
            is_of_the_paper=is_of_the_paper(results),
            findings=comparison.checks_table("The paper's findings.", check_findings(results)),
            table2=comparison.checks_table(
                "Best models, refitted on all rows. Up to twice the paper's score agrees.",
                check_table2(results),
            ),
            singularities=comparison.singularities(results),
            datasets=datasets,
            trouble=_trouble(results),
            runs=_all_runs(results),
            config=json.dumps(provenance["config"], indent=1, ensure_ascii=False),
            checksums=provenance["checksums"],
            packages=_packages(results),
            commit=commit(),
        )


def _front_entry(results: Results, entry: Best) -> dict[str, Any]:
    split = results.split(entry.key)
    shown = evenly(len(split.train), _THUMBNAIL_VIEWS)
    figure = Figure(figsize=(2.4, 1.3))
    axes = figure.add_axes((0.01, 0.02, 0.98, 0.96), xticks=[], yticks=[])
    train, test = [split.train[i] for i in shown], [split.test[i] for i in shown]
    draw_fit(axes, entry.model, train, test, view_colors(len(shown)))
    law = results.formula(entry.key.dataset, entry.model.tree)
    scores = [results.score_of(entry, f"{part}_mse") for part in PARTS]
    return {"best": entry, "law": law, "scores": scores, "fit": picture(figure, 130)}


def _trouble(results: Results) -> Table:
    metrics = results.metrics
    doubtful = metrics["flags"].str.contains("loss_mismatch")
    rows = [
        [
            text_cell(str(key)),
            text_cell(row["status"]),
            text_cell(row["cause"] or row["flags"]),
            text_cell(results.grid.log_file(*key)),
        ]
        for row in metrics[(metrics.cause != "") | doubtful].to_dict("records")
        for key in [RunKey.of(row)]
    ]
    flagged = (
        metrics.assign(flag=metrics["flags"].str.split())
        .explode("flag")
        .groupby(["engine", "flag"])
        .size()
    )
    notes = [f"{engine}: {count} flagged {flag}." for (engine, flag), count in flagged.items()]
    noted = metrics[metrics.notes != ""].drop_duplicates(["engine", "notes"])
    notes += [f"{row.engine} {row.notes}." for row in noted.itertuples()]
    caption = f"{len(rows)} of {len(metrics)} runs failed, score infinity or have a loss_mismatch."
    return Table(caption, [*map(text_cell, ("Run", "Status", "Cause", "Log"))], rows, "llXX", notes)


def _all_runs(results: Results) -> Table:
    words, counts = (
        ["engine", "dataset", "config", "status"],
        ["seed", "size", "n_params", "n_constants"],
    )
    rows = [
        [
            *(text_cell(row[name]) for name in words),
            *(number_cell(row[name], ".0f") for name in counts),
            *(score_cell(row[results.scoring.column(part)]) for part in PARTS),
            number_cell(row["cpu_seconds"], ",.1f"),
            number_cell(row["candidates"]),
            text_cell(row["flags"]),
            _expression(results, row["dataset"], row["expression"]),
        ]
        for row in results.metrics.to_dict("records")
    ]
    header = [
        *words,
        "seed",
        "size",
        "params",
        "constants",
        "train",
        "test",
        "CPU s",
        "candidates",
        "flags",
        "expression",
    ]
    return Table(
        "Select a heading to sort.", [*map(text_cell, header)], rows, "llll" + "r" * 8 + "ll"
    )


def _expression(results: Results, dataset: str, text: str) -> Cell:
    return text_cell(results.formula(dataset, parse(text)).shown) if text else EMPTY


def _packages(results: Results) -> dict[str, Mapping[str, str]]:
    """As the runs recorded them, and the rest of each env as its check found it."""
    packages: dict[str, Mapping[str, str]] = {}
    for engine, versions in results.versions.items():
        check = Path(results.grid.check_file(engine))
        packages[engine] = (read_json(check)["packages"] if check.exists() else {}) | dict(versions)
    return packages | {"analysis": installed_packages()}
