"""Draws docs/images/gallery.png: the law of `manyview fit` beside the paper's best.

Both are fitted to the training rows of seed 0, and nothing is chosen by test rows.
"""

import pandas as pd
from common import DATASETS, published
from matplotlib.figure import Figure

from manyview.core.bundle import ROOT
from manyview.core.views import Dataset, evenly
from manyview.data.splitting.splits import split_views
from manyview.errors import counted
from manyview.fitting.fit import fit_dataset
from manyview.report.plots.fit_panel import draw_fit
from manyview.report.plots.formula import typeset
from manyview.report.plots.style import (
    GREY,
    PAGE_WIDTH,
    house_style,
    save_figure,
    view_colors,
)
from manyview.specifying.options import FitOptions
from manyview.studies.common.scoring.judge import Judge
from manyview.studies.loading import load_studies
from manyview.studies.multiview.reproduction import TABLE2

SHOWN_VIEWS = 6

papers_best = pd.read_csv(TABLE2).sort_values("worst_view_reduced_mse").groupby("dataset").first()
definitions = load_studies().multiview.config.dataset_definitions
with house_style():
    figure = Figure(figsize=(PAGE_WIDTH, 3 * len(DATASETS)), layout="constrained")
    cells = figure.subplots(2 * len(DATASETS), 2, height_ratios=[1, 1.7] * len(DATASETS))
    for row, name in enumerate(DATASETS):
        split, definition = split_views(published(name), name, 0, 0.8), definitions[name]
        requests = {
            "manyview fit": FitOptions(),
            f"the paper's ({papers_best.engine[name]})": FitOptions(
                formula=papers_best.expression[name], aggregation="worst"
            ),
        }
        for column, (who, options) in enumerate(requests.items()):
            model = fit_dataset(Dataset(split.train, ("X",), "y"), options).model
            scorecard = Judge(split).scorecard(model)
            scores = ", ".join(
                f"{part} {scorecard.worst_mse(part):.1e}" for part in scorecard.by_part
            )
            counts = f"size {model.size}, {counted(model.n_params, 'parameter')}"
            print(f"{name}, {who}: {model.expression}; {counts}; {scores}", flush=True)
            header, axes = cells[2 * row : 2 * row + 2, column]
            header.set_axis_off()
            header.set_title(f"{definition.label}: {who}")
            typeset(model.tree, 215).draw(header)
            shown = evenly(len(split.train), definition.shown_views or SHOWN_VIEWS)
            train, test = ([part[i] for i in shown] for part in (split.train, split.test))
            draw_fit(axes, model, train, test, view_colors(len(shown)))
            axes.set_title(f"{counts}; {scores}", loc="center", size=8, weight="normal", color=GREY)
            axes.set(xlabel=definition.x_label, ylabel=definition.y_label)
    save_figure(ROOT / "docs/images/gallery.png", figure)
