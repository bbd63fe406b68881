"""The multi-view study's report."""

import json
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from manyview.core.files import read_json
from manyview.core.views import evenly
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
from manyview.studies.common.analysis import statistics
from manyview.studies.common.analysis.captions import figure_caption
from manyview.studies.common.analysis.page import commit, embedded, picture, render
from manyview.studies.common.analysis.ranks import critical_difference
from manyview.studies.common.grid import RunKey
from manyview.studies.multiview.best_models import Best
from manyview.studies.multiview.figures.overview import score_against_time
from manyview.studies.multiview.reproduction import check_findings, check_table2
from manyview.studies.multiview.results import Results
from manyview.studies.multiview.tables import comparison
from manyview.studies.multiview.tables.paper import TABLES

_THUMBNAIL_VIEWS = 5


def report_html(
    results: Results, fit_figures: Mapping[str, str], provenance: Mapping[str, Any]
) -> str:
    grid = results.grid

    def figure(name: str, subject: str) -> dict[str, str]:
        number = f"Figure {name[6:]}. " if name != subject or name in ("figure1", "figure2") else ""
        source = embedded(Path(grid.figures, f"{name}.png").read_bytes())
        return {
            "source": source,
            "caption": number + figure_caption(subject, results.best_model_by),
        }

    with house_style():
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
            summary=comparison.engine_summary(results),
            overviews=[figure(name, name) for name in ("figure1", "figure2")],
            tables=[build(results) for build in TABLES.values()],
            against_time=picture(score_against_time(results)),
            ranking=_ranking(results),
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
    return {"best": entry, "law": law, "fit": picture(figure, 130)}


def _ranking(results: Results) -> dict[str, Any]:
    blocks = results.metrics.groupby(["dataset", "seed", "engine"]).test_mse.median().unstack()
    ranking = statistics.rank_methods(blocks)
    if not ranking:
        return {
            "withheld": f"The rank test is withheld. It needs {statistics.FEWEST_METHODS} engines "
            f"that differ, on {statistics.FEWEST_BLOCKS} splits. This run "
            f"has {blocks.shape[1]} engines on {len(blocks.dropna())}."
        }
    labels = {engine: results.engine_label(engine) for engine in blocks}
    colors = {engine: results.color(engine) for engine in blocks}
    return {
        "withheld": "",
        "test": ranking,
        "diagram": picture(critical_difference(ranking, labels, colors)),
    }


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
            score_cell(row["train_mse"]),
            score_cell(row["test_mse"]),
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
    return packages | {"analysis": {one.name: one.version for one in metadata.distributions()}}
