"""The files that hold a fit's results."""

from pathlib import Path

import numpy as np

from manyview.core.files import write_csv, write_text
from manyview.core.folders import replacing_together
from manyview.fitting import stored
from manyview.fitting.findings import Findings
from manyview.inference.estimate import Estimate
from manyview.report import population, summary
from manyview.report.frames import ALL_VIEWS
from manyview.report.pages import page
from manyview.report.saved_files import earlier_files
from manyview.report.tables import write_table
from manyview.report.values import Values

_MOST_PAGES = 5


def write_all(result: Findings, folder: Path, command: str) -> list[str]:
    """Save a fit in place of whatever was saved in the folder. Returns the files' names."""
    with replacing_together(folder, earlier_files(folder)) as staging:
        _write_files(result, staging, command)
        return sorted(path.name for path in staging.iterdir())


def _write_files(result: Findings, folder: Path, command: str) -> None:
    model, estimate = result.model, result.estimate
    model.save(folder / "model.json")
    stored.write(folder / stored.FILE, result)
    front = [{"law": str(one.model)} | result.scores(one) for one in result.front]
    write_csv(folder / "front.csv", [front[0], *(row.values() for row in front)])
    write_csv(folder / "parameters.csv", _parameter_rows(estimate))
    views, goodness = [*(view.name for view in estimate.views), ALL_VIEWS], estimate.goodness
    write_csv(
        folder / "goodness.csv",
        [
            ["view", *goodness],
            *zip(views, *(one.tolist() for one in goodness.values()), strict=True),
        ],
    )
    write_csv(folder / "covariance.csv", _covariance_rows(estimate))
    if estimate.population:
        rows = population.table_rows(estimate, result.options.reference)
        write_csv(folder / "population.csv", [population.COLUMNS, *rows])
        write_table(folder / "population.tex", population.for_a_paper(rows, estimate.level))
    law = f"% Needs \\usepackage{{amsmath}}.\n\\[ {model.to_latex()} \\]\n"
    write_text(folder / "law.tex", law)
    write_table(folder / "values.tex", Values(estimate).for_a_paper(*result.derivations))
    write_text(folder / "law.py", model.to_python())
    sections = {"Results": summary.answer(result, True), "Details": summary.closing(result, True)}
    html = page(
        str(model),
        result.warnings,
        _write_figures(result, folder),
        sections,
        result.dataset,
        command,
    )
    write_text(folder / "report.html", html)


def _write_figures(result: Findings, folder: Path) -> list[bytes]:
    """Returns the pictures for the page."""
    from manyview.report import figures  # Matplotlib is slow to load
    from manyview.report.plots import style

    pages = figures.fit_figures(result.estimate, result.options, _MOST_PAGES, (), result.own_rivals)
    pictures = {folder / "fit.png": pages[0]}
    if figures.shows_population(result.estimate, result.options):
        pages.insert(0, figures.population_figure(result.estimate, result.options))
        pictures = {folder / "fit.png": pages[0], folder / "views.png": pages[1]}
    if result.model.names.master:
        pages.append(figures.master_figure(result.estimate, result.options))
        pictures = {folder / "collapse.png": pages[-1], **pictures}
    if result.conditioning and result.conditioning.dependences:
        pages.append(figures.conditions_figure(result.conditioning, result.dataset))
        pictures[folder / "conditions.png"] = pages[-1]
    with style.house_style():
        for path, figure in pictures.items():
            style.save_figure(path, figure)
        style.save_pages(folder / "fit.pdf", pages)
    return [path.read_bytes() for path in pictures]


def _parameter_rows(estimate: Estimate) -> list[list[object]]:
    """A row for each view, with the shared constants repeated in each."""
    names, labels = estimate.model.symbols, estimate.model.labels()
    table = np.dstack([estimate.values, estimate.covariance.errors, estimate.intervals]).tolist()
    columns = [(name, part) for parts in ((0, 1), (2, 3)) for name in names for part in parts]
    endings = "", "_stderr", "_low", "_high"
    rows: list[list[object]] = [
        ["view", "rows", *(labels[name] + endings[part] for name, part in columns)]
    ]
    for view, own in zip(estimate.views, table, strict=True):
        figures = dict(zip(estimate.names, own, strict=True)) | {
            name: [one, 0.0, one, one] for name, one in estimate.fixed.items()
        }
        rows.append([view.name, len(view), *(figures[name][part] for name, part in columns)])
    return rows


def _covariance_rows(estimate: Estimate) -> list[list[object]]:
    """For each view, the matrix of its parameters and the constants."""
    labels = [estimate.model.labels()[name] for name in estimate.names]
    return [["view", "name", *labels]] + [
        [view.name, label, *row]
        for index, view in enumerate(estimate.views)
        for label, row in zip(labels, estimate.covariance.of_view(index).tolist(), strict=True)
    ]
