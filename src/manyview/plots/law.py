"""One law with its data and residuals."""

import re
from collections.abc import Sequence

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from manyview.core.views import View
from manyview.model.latex import name_latex
from manyview.model.model import Model
from manyview.plots.fit_panel import TRAIN_POINTS, draw_fit, draw_points
from manyview.plots.formula import typeset
from manyview.plots.style import GREY, PAGE_WIDTH, add_notes, evenly, plain, view_colors

_MOST_VIEWS = 30
_LONGEST_LABEL = 28


def law_figure(model: Model, views: Sequence[View]) -> Figure:
    shown = [views[index] for index in evenly(len(views), _MOST_VIEWS)]
    colors, labels = view_colors(len(shown)), model.labels()
    # Matplotlib's mathematics can't hold every name, so the others keep our symbols.
    spelling = {
        symbol: name_latex(label)
        for symbol, label in labels.items()
        if re.fullmatch(r"[A-Za-z0-9]{1,14}'*", label)
    }
    formula = typeset(model.tree, 380, spelling)
    figure = Figure(figsize=(PAGE_WIDTH, 4.4 + formula.height / 72), layout="constrained")
    header, fits, residuals = figure.subplots(3, height_ratios=[formula.height / 72, 2.8, 1])
    header.set_axis_off()
    formula.draw(header)
    draw_fit(fits, model, shown, [], colors)
    residuals.sharex(fits)
    residuals.axhline(0, color=GREY, linewidth=0.6)
    one_input, known_errors = shown[0].X.shape[1] == 1, shown[0].sigma is not None
    for view, color in zip(shown, colors, strict=True):
        error = (view.y - model.predict(view.X, view.name)) / (
            1 if view.sigma is None else view.sigma
        )
        draw_points(residuals, view.X[:, 0] if one_input else view.y, error, color, TRAIN_POINTS)
    output, inputs = plain(model.names.output), model.names.inputs or ("X",)
    fits.set_ylabel(output if one_input else f"Predicted {output}")
    fits.tick_params(labelbottom=False)
    residuals.set_xlabel(plain(inputs[0]) if one_input else f"Observed {output}")
    residuals.set_ylabel("Residual / sigma" if known_errors else "Residual")
    if len(shown) > 1:
        figure.legend(
            [Line2D([], [], color=color, linewidth=2) for color in colors],
            [plain(_shortened(view.name)) for view in shown],
            loc="outside right center",
            fontsize=7,
            labelspacing=0.3,
        )
    notes = [f"{symbol} is {labels[symbol]}." for symbol in labels if symbol not in spelling]
    if len(shown) < len(views):
        notes.append(f"{len(shown)} of the {len(views)} views are shown.")
    add_notes(figure, notes)
    return figure


def _shortened(name: str) -> str:
    half = _LONGEST_LABEL // 2
    return name if len(name) <= _LONGEST_LABEL else f"{name[:half]}…{name[1 - half :]}"
