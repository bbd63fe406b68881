"""The files that hold a fit's results."""

from pathlib import Path

from manyview.core.files import write_csv, write_text
from manyview.core.views import Dataset
from manyview.fitting.data_frames import (
    ALL_VIEWS,
    goodness_frame,
    intervals_frame,
)
from manyview.fitting.estimate import Estimate
from manyview.fitting.figures import conditions_figure, fit_figures
from manyview.fitting.findings import Findings
from manyview.fitting.latex_table import values_table
from manyview.fitting.page import fit_page
from manyview.fitting.request import Request
from manyview.plots import style

_MOST_PAGES = 5


def write_all(
    findings: Findings, dataset: Dataset, request: Request, folder: Path, command: str
) -> None:
    model, estimate = findings.chosen.model, findings.estimate
    model.save(folder / "model.json")
    front = [{"law": str(one.model)} | findings.scores(one) for one in findings.front]
    goodness = goodness_frame(estimate).reset_index()
    write_csv(folder / "front.csv", [front[0], *(row.values() for row in front)])
    write_csv(folder / "parameters.csv", _parameter_rows(estimate))
    write_csv(folder / "goodness.csv", [goodness.columns, *goodness.itertuples(index=False)])
    write_csv(folder / "covariance.csv", _covariance_rows(estimate))
    law = f"% Needs \\usepackage{{amsmath}}.\n\\[ {model.to_latex()} \\]\n"
    write_text(folder / "law.tex", law)
    write_text(folder / "values.tex", values_table(estimate))
    write_text(folder / "law.py", model.to_python())
    with style.house_style():
        figures = fit_figures(estimate, request.log_x, request.log_y, _MOST_PAGES)
        style.save_figure(folder / "fit.png", figures[0])
        if findings.conditioning and findings.conditioning.dependences:
            figures.append(conditions_figure(findings.conditioning, model.names))
            style.save_figure(folder / "conditions.png", figures[-1])
        style.save_pages(folder / "fit.pdf", figures)
    pictures = [path.read_bytes() for path in sorted(folder.glob("*.png"), reverse=True)]
    write_text(folder / "report.html", fit_page(findings, dataset, pictures, command))


def _parameter_rows(estimate: Estimate) -> list[list[object]]:
    """A row for each view, with the shared constants repeated in each."""
    model, figures = estimate.model, intervals_frame(estimate).to_dict("index")
    labels = model.labels()
    names = [
        (labels[name], name in model.constants)
        for name in model.parameter_names + model.constant_names
    ]
    columns = [(*name, part) for name in names for part in ("value", "stderr")]
    columns += [(*name, part) for name in names for part in ("low", "high")]
    header: list[object] = [
        name if part == "value" else f"{name}_{part}" for name, _, part in columns
    ]
    return [["view", "rows", *header]] + [
        [view.name, len(view)]
        + [
            figures[ALL_VIEWS if shared else view.name, name][part]
            for name, shared, part in columns
        ]
        for view in estimate.views
    ]


def _covariance_rows(estimate: Estimate) -> list[list[object]]:
    """For each view, the matrix of its parameters and the constants."""
    labels = [estimate.model.labels()[name] for name in estimate.names]
    return [["view", "name", *labels]] + [
        [view.name, label, *row]
        for index, view in enumerate(estimate.views)
        for label, row in zip(labels, estimate.covariance.of_view(index).tolist(), strict=True)
    ]
