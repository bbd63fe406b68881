"""The views as they were measured, beside the master curve that they collapse onto."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure

from manyview.expression.algebra import factors_of, is_call, operands, product
from manyview.expression.latex import to_latex
from manyview.expression.tree import Node, Symbol
from manyview.model.collapse import collapsed, master_curve, parts_of
from manyview.model.definitions import lines_of
from manyview.model.model import Model
from manyview.report.plots.formula import for_mathtext, output_spelling, spelling_of
from manyview.report.plots.law import add_legend, draw_curves, looks_of, titled
from manyview.report.plots.scene import Scene, Series, is_spread_in_logs, scale_axis
from manyview.report.plots.style import GREY, add_notes

_CURVE_POINTS = 400


def collapse_figure(scene: Scene, series: Sequence[Series]) -> Figure:
    model, looks = scene.model, looks_of(series)
    figure, body = titled(scene, 3.4)
    y = np.concatenate([own.view.y for own in series])
    if scene.is_log_y_open and y.min() > 0 and is_spread_in_logs(y, least=10):
        scene = replace(scene, log_y=True)
    grid = body.add_gridspec(2, 2, height_ratios=[3, 1], width_ratios=[2, 3])
    raw, master = body.add_subplot(grid[:, 0]), body.add_subplot(grid[0, 1])
    residuals = body.add_subplot(grid[1, 1], sharex=master)
    draw_curves(raw, replace(scene, extend=0), series, bands=(), has_legend=False)

    rows = [collapsed(model, own.view) for own in series]
    arguments, heights = (np.concatenate([row[part] for row in rows]) for part in (0, 1))
    is_log_x = scene.log_x or (scene.is_log_x_open and is_spread_in_logs(arguments))
    scale_axis(master, "x", arguments, is_log_x)
    scale_axis(master, "y", heights, scene.log_y)
    residuals.axhline(0, color=GREY, linewidth=0.6)
    for own, row, look in zip(series, rows, looks, strict=True):
        sigma = None if own.view.sigma is None else own.view.sigma / np.abs(row.slope)
        scene.draw_rows(master, row.argument, row.height, own, look, sigma)
        scene.draw_rows(residuals, row.argument, own.residuals, own, look)
    spaced = np.geomspace if is_log_x and arguments.min() > 0 else np.linspace
    along = spaced(arguments.min(), arguments.max(), _CURVE_POINTS)
    master.plot(along, master_curve(model, along), color="black", linewidth=0.9)

    raw.set_title("As measured")
    master.set_title("Collapsed")
    master.set_ylabel(_label(model, _height_of(model)))
    master.tick_params(labelbottom=False)
    residuals.set(xlabel=_label(model, parts_of(model)[0]), ylabel="Residual")
    add_legend(body, scene, series, loc="outside right upper")
    kind = "a smooth curve" if model.names.master == "smooth" else "the formula"
    add_notes(
        figure,
        [f"Black: {kind} f, fitted with the shifts. Below it: the {scene.residual_label.lower()}."],
        scene.size,
    )
    return figure


def _height_of(model: Model) -> Node:
    """Such as y/b, if the law is in proportion to f, and else f itself."""
    curve = parts_of(model)[1]
    name, factors = (
        [*model.definitions][-1],
        factors_of(lines_of(model.tree, {"f": curve})[-1].tree)[1],
    )
    others = [(-power, factor) for power, factor in factors if factor != Symbol(":f")]
    return (
        product([(1, Symbol(":y")), *others]) if len(others) < len(factors) else Symbol(f":{name}")
    )


def _label(model: Model, tree: Node) -> str:
    spelling = spelling_of(model) | {":y": output_spelling(model, model.names.output)}
    if is_call(tree, "div") and all(isinstance(part, Symbol) for part in operands(tree)):
        return f"${' / '.join(to_latex(part, spelling) for part in operands(tree))}$"
    return f"${for_mathtext(to_latex(tree, spelling))}$"
