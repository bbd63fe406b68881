"""What the study's figures have in common: their size, legend and small print."""

import math
from collections.abc import Sequence
from typing import Any

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from manyview.report.plots.style import add_notes, plain
from manyview.studies.multiview.results import Results

_NARROW = 5  # inches; a journal's single column is below this
_CHARACTERS_AN_INCH = 122  # at a font size of 1 point
_HANDLE_WIDTH = 7  # characters


def new_figure(results: Results, height: float) -> Figure:
    return Figure(figsize=(results.style.width, height), layout="constrained")


def is_narrow(results: Results) -> bool:
    """Whether panels that stand side by side on a page must be stacked."""
    return results.style.width < _NARROW


def engine_keys(results: Results, engines: Sequence[str]) -> list[tuple[str, Any]]:
    return [
        (results.engine_label(engine), Line2D([], [], color=results.color(engine), linewidth=3))
        for engine in engines
    ]


def finish(
    figure: Figure, results: Results, keys: Sequence[tuple[str, Any]], notes: Sequence[str]
) -> Figure:
    """Adds a legend of these labels and handles, and below it these notes and the study's."""
    if keys:
        labels, handles = zip(*keys, strict=True)
        room = figure.get_figwidth() * _CHARACTERS_AN_INCH / results.style.font_size
        fitting = max(1, int(room // (max(map(len, labels)) + _HANDLE_WIDTH)))
        n_lines = math.ceil(len(labels) / fitting)
        figure.set_figheight(figure.get_figheight() + n_lines * results.style.font_size / 50)
        n_columns = math.ceil(len(labels) / n_lines)
        figure.legend(handles, [*map(plain, labels)], loc="outside lower center", ncols=n_columns)
    if results.style.footnotes:
        add_notes(figure, [*notes, *results.footnotes()])
    return figure
