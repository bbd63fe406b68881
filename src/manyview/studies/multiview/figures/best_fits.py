"""Figures 3 to 7: each engine's best model on one dataset."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from manyview.core.views import Split, evenly
from manyview.model.latex import scientific
from manyview.plots.fit_panel import TEST_POINTS, TRAIN_POINTS, draw_fit
from manyview.plots.formula import typeset
from manyview.plots.style import (
    FONT_SIZE,
    GREY,
    PAGE_WIDTH,
    add_notes,
    plain,
    view_colors,
)
from manyview.studies.common.config import DatasetDefinition, listed
from manyview.studies.multiview.best_models import Best
from manyview.studies.multiview.results import Results

_PLOT_HEIGHT = 1.65  # inches
_ROW_TEXT_HEIGHT = 0.75
_FORMULA_WIDTH = 205  # points
_MOST_VIEWS = 8


def best_fits(results: Results, dataset: str) -> Figure:
    engines, definition = results.grid.engines, results.datasets[dataset]
    bests = {one: results.best[one, dataset] for one in engines if (one, dataset) in results.best}
    formulas = {engine: typeset(best.shown, _FORMULA_WIDTH) for engine, best in bests.items()}
    n_columns = min(2, len(engines))
    rows = [engines[first : first + n_columns] for first in range(0, len(engines), n_columns)]
    heights = []
    for row in rows:
        tallest = max((formulas[engine].height for engine in row if engine in bests), default=8)
        heights += [tallest / 72, _PLOT_HEIGHT]
    size = (PAGE_WIDTH * n_columns / 2, sum(heights) + _ROW_TEXT_HEIGHT * len(rows) + 0.6)
    figure = Figure(figsize=size, layout="constrained")
    cells = figure.add_gridspec(len(heights), n_columns, height_ratios=heights)
    figure.suptitle(
        plain(results.dataset_label(dataset)), fontweight="bold", fontsize=FONT_SIZE + 2
    )

    names, shown = [], []
    for position, engine in enumerate(engines):
        line, column = divmod(position, n_columns)
        header = figure.add_subplot(cells[2 * line, column])
        header.set_axis_off()
        header.set_title(plain(results.engine_label(engine)), color=results.color(engine))
        if engine not in bests:
            cause = _usual_cause(results, engine, dataset)
            _explain_gap(figure.add_subplot(cells[2 * line + 1, column]), cause)
            continue
        best = bests[engine]
        split = results.split(best.key)
        names = [view.name for view in split.train]
        shown = evenly(len(names), definition.shown_views or _MOST_VIEWS)
        formulas[engine].draw(header)
        facts = _size_note(best, results.excesses(best))
        header.set_title(facts, loc="right", fontsize=FONT_SIZE, fontweight="normal", color=GREY)
        _draw_panel(figure.add_subplot(cells[2 * line + 1, column]), best, split, shown, definition)

    labels = [results.view_label(dataset, names[index]) for index in shown]
    if labels:
        _add_legend(figure, labels, n_columns)
    hidden = len(shown) < len(names)
    notes = [f"{len(shown)} of the {len(names)} views are shown; scores cover all."] * hidden
    notes += ["Laws are simplified, and sizes are of the engine's own form."] * bool(bests)
    add_notes(figure, notes + results.footnotes())
    return figure


def _size_note(best: Best, excesses: Sequence[str]) -> str:
    if not excesses:
        return f"size {best.model.size}"
    gap = "\n" if len(excesses) > 1 else " "  # one line would reach the engine's name
    return f"over a cap:{gap}{', '.join(excesses)}"


def _usual_cause(results: Results, engine: str, dataset: str) -> str:
    causes = results.runs(engine, dataset).cause.mode()
    return "not run yet" if causes.empty else results.with_view_labels(dataset, str(causes[0]))


def _explain_gap(axes: Axes, usual_cause: str) -> None:
    axes.set_axis_off()
    lines = ["No model with a finite score", *textwrap.wrap(usual_cause, 45, max_lines=4)]
    axes.text(0.5, 0.6, plain("\n".join(lines)), ha="center", va="center", color=GREY)


def _draw_panel(
    axes: Axes, best: Best, split: Split, shown: Sequence[int], definition: DatasetDefinition
) -> None:
    train, test = [split.train[index] for index in shown], [split.test[index] for index in shown]
    draw_fit(axes, best.model, train, test, view_colors(len(shown)))
    axes.set_title(
        f"train ${scientific(best.train)}$     test ${scientific(best.test)}$",
        loc="center",
        fontsize=FONT_SIZE,
        fontweight="normal",
        math_fontfamily="dejavusans",
        color=GREY,
    )
    x_label = plain(definition.x_label or next(iter(listed(definition.x)), "X"))
    y_label = plain(definition.y_label or definition.y or "y")
    if train[0].X.shape[1] > 1:
        x_label, y_label = f"Observed {y_label}", f"Predicted {y_label}"
    axes.set(xlabel=x_label, ylabel=y_label)


def _add_legend(figure: Figure, labels: Sequence[str], n_panel_columns: int) -> None:
    handles = [Line2D([], [], color=color, linewidth=2) for color in view_colors(len(labels))]
    looks: list[Any] = [TRAIN_POINTS, TEST_POINTS]
    handles += [Line2D([], [], color=GREY, linestyle="", **look) for look in looks]
    texts = [*map(plain, labels), "training rows", "test rows"]
    fitting = max(1, 55 * n_panel_columns // (max(map(len, texts)) + 7))
    n_lines = math.ceil(len(texts) / fitting)
    figure.legend(handles, texts, loc="outside lower center", ncols=math.ceil(len(texts) / n_lines))
