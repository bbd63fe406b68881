"""Figures 3 to 7: each engine's best model on one dataset."""

import textwrap
from collections.abc import Mapping
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from manyview.core.names import label_key
from manyview.errors import counted
from manyview.expression.latex import scientific
from manyview.report.plots.fit_panel import TEST_POINTS, TRAIN_POINTS, draw_fit
from manyview.report.plots.formula import typeset
from manyview.report.plots.style import GREY, plain, view_colors
from manyview.report.tables import latex_names
from manyview.studies.common.scoring.scores import PARTS
from manyview.studies.common.scoring.unseen_views import with_unseen_views
from manyview.studies.multiview.best_models import Best
from manyview.studies.multiview.figures.frame import finish, is_narrow, new_figure
from manyview.studies.multiview.results import STAND_IN, Results

_PLOT_HEIGHT = 1.65  # inches
_ROW_TEXT_HEIGHT = 0.75
_AXIS_WIDTH = 54  # points, which a panel's formula can't use
_MOST_VIEWS = 8


def best_fits(results: Results, dataset: str) -> Figure:
    engines, bests = results.grid.engines, results.shown_models(dataset)
    n_columns = min(1 if is_narrow(results) else 2, len(engines))
    room = 72 * results.style.width / n_columns - _AXIS_WIDTH
    formulas = {
        engine: typeset(best.shown, room, latex_names(results.labels(dataset, best.shown)))
        for engine, best in bests.items()
    }
    rows = [engines[first : first + n_columns] for first in range(0, len(engines), n_columns)]
    heights = []
    for row in rows:
        tallest = max((formulas[engine].height for engine in row if engine in bests), default=8)
        heights += [tallest / 72, _PLOT_HEIGHT]
    figure = new_figure(results, sum(heights) + _ROW_TEXT_HEIGHT * len(rows) + 0.3)
    cells = figure.add_gridspec(len(heights), n_columns, height_ratios=heights)
    figure.suptitle(plain(results.dataset_label(dataset)), fontweight="bold")

    colors = _colors_of_shown_views(results, dataset)
    for position, engine in enumerate(engines):
        line, column = divmod(position, n_columns)
        header = figure.add_subplot(cells[2 * line, column])
        header.set_axis_off()
        header.set_title(plain(results.engine_label(engine)), color=results.color(engine))
        panel = figure.add_subplot(cells[2 * line + 1, column])
        if engine not in bests:
            _explain_gap(panel, results.runs(engine, dataset))
            continue
        best = bests[engine]
        formulas[engine].draw(header)
        is_stand_in = (engine, dataset) in results.stand_ins
        facts = f"size {best.model.size} {STAND_IN}" if is_stand_in else _size_note(results, best)
        header.set_title(facts, loc="right", size="medium", fontweight="normal", color=GREY)
        _draw_panel(panel, results, best, colors)

    split = results.split_of(dataset, results.grid.seeds[0])
    notes = results.notes_on_shown(dataset, len(colors), len(split.whole))
    if not bests:
        return finish(figure, results, [], [])
    if split.unseen:
        notes.append("A view that the search never saw is fitted to its filled points.")
    notes.append("Laws are simplified, and sizes are of the engine's own form.")
    return finish(figure, results, _keys(results, dataset, colors), notes)


def _colors_of_shown_views(results: Results, dataset: str) -> dict[str, Any]:
    """By name, so that a view has one colour whichever split a panel's model is from."""
    views = results.split_of(dataset, results.grid.seeds[0]).whole
    views = sorted(views, key=lambda view: label_key(view.name))
    shown = results.shown_views(dataset, views, _MOST_VIEWS)
    return dict(zip((views[place].name for place in shown), view_colors(len(shown)), strict=True))


def _size_note(results: Results, best: Best) -> str:
    if not (excesses := results.excesses(best)):
        return f"size {best.model.size}"
    gap = "\n" if len(excesses) > 1 else " "  # one line would reach the engine's name
    return f"over a cap:{gap}{', '.join(excesses)}"


def _explain_gap(axes: Axes, runs: pd.DataFrame) -> None:
    axes.set_axis_off()
    lines = ["Not run yet"]
    if len(runs):
        usual_cause = textwrap.wrap(str(runs.cause.mode()[0]), 45, max_lines=4)
        lines = [f"No model with a finite score in {counted(len(runs), 'run')}", *usual_cause]
    axes.text(0.5, 0.6, plain("\n".join(lines)), ha="center", va="center", color=GREY)


def _draw_panel(axes: Axes, results: Results, best: Best, colors: Mapping[str, Any]) -> None:
    dataset = best.key.dataset
    model, split = with_unseen_views(best.model, results.split(best.key))
    shown = [place for place, view in enumerate(split.train) if view.name in colors]
    train, test = [split.train[place] for place in shown], [split.test[place] for place in shown]
    if train:
        log_axes = results.has_log_x(dataset), results.datasets[dataset].log_y
        draw_fit(axes, model, train, test, [colors[view.name] for view in train], *log_axes)
    scores = [
        f"{part} ${scientific(results.score_of(best, results.scoring.column(part)))}$"
        for part in PARTS
    ]
    look = {"size": "medium", "fontweight": "normal", "math_fontfamily": "dejavusans"}
    axes.set_title("     ".join(scores), loc="center", color=GREY, fontdict=look)
    definition, columns = results.datasets[dataset], results.columns(dataset)
    x_label = plain(definition.x_label or next(iter(columns.inputs), "X"))
    y_label = plain(definition.y_label or columns.output)
    if split.train[0].X.shape[1] > 1:
        x_label, y_label = f"Observed {y_label}", f"Predicted {y_label}"
    axes.set(xlabel=x_label, ylabel=y_label)


def _keys(results: Results, dataset: str, colors: Mapping[str, Any]) -> list[tuple[str, Any]]:
    looks: dict[str, Any] = {"training rows": TRAIN_POINTS, "test rows": TEST_POINTS}
    return [
        *(
            (results.view_label(dataset, view), Line2D([], [], color=color, linewidth=2))
            for view, color in colors.items()
        ),
        *(
            (label, Line2D([], [], color=GREY, linestyle="", **look))
            for label, look in looks.items()
        ),
    ]
