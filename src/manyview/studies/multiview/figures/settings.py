"""The ranked score against a setting: the config, or a value that a set-up sweeps."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from manyview.report.plots.style import label_log_axis, plain
from manyview.studies.common.analysis.statistics import bootstrap, splits_of
from manyview.studies.multiview.figures.frame import engine_keys, finish, new_figure
from manyview.studies.multiview.results import Results
from manyview.studies.multiview.sweeps import short_name

_SPREAD = 0.5  # of the distance between two values, which the points at one value may take up
_NOTE = (
    "Medians of all runs, with 95% intervals over the splits of these datasets. "
    "A median that isn't finite is left out, and so is an interval from too few splits."
)

# The runs behind each point: by the value on the axis, and then by set-up.
_Points = Mapping[str, Mapping[str, pd.DataFrame]]


def score_by_config(results: Results) -> Figure:
    figure, engines = new_figure(results, 3.0), results.grid.engines
    points = {
        config: {engine: results.runs(engine, config=config) for engine in engines}
        for config in results.grid.configs
    }
    _draw(figure.subplots(), results, "Config", points)
    return finish(figure, results, engine_keys(results, engines), [_NOTE])


def score_by_sweep(results: Results) -> Figure:
    """A panel for each swept setting."""
    settings = results.swept_settings()
    figure = new_figure(results, 0.4 + 2.2 * len(settings))
    panels = figure.subplots(len(settings), squeeze=False)[:, 0]
    for axes, setting in zip(panels, settings, strict=True):
        points: dict[str, dict[str, pd.DataFrame]] = {}
        for engine, swept in results.swept_engines().items():
            if setting in swept:
                points.setdefault(swept[setting], {})[engine] = results.runs(engine)
        _draw(axes, results, short_name(setting), points)
    return finish(figure, results, engine_keys(results, list(results.swept_engines())), [_NOTE])


def _draw(axes: Axes, results: Results, setting: str, points: _Points) -> None:
    scoring, is_positive = results.scoring, False
    for place, by_engine in enumerate(points.values()):
        offsets = _side_by_side(len(by_engine))
        for offset, (engine, runs) in zip(offsets, by_engine.items(), strict=True):
            runs = runs.dropna(subset=scoring.column())
            median = bootstrap(runs[scoring.column()], np.median, splits_of(runs))
            if not np.isfinite(median.value):
                continue
            x, color = place + offset, results.color(engine)
            ends = [end if np.isfinite(end) else median.value for end in (median.low, median.high)]
            axes.plot([x, x], ends, color=color, linewidth=1)
            axes.plot(x, median.value, "o", color=color, markersize=4.5)
            is_positive |= median.value > 0
    axes.set_xticks(range(len(points)), [*map(plain, points)])
    axes.set(xlim=(-0.5, len(points) - 0.5), xlabel=plain(setting))
    axes.set_ylabel(plain(f"Median {scoring.described()}"), wrap=True)
    if scoring.ranked.is_size and is_positive:
        axes.set_yscale("log")
        label_log_axis(axes.yaxis)


def _side_by_side(n_points: int) -> Sequence[float]:
    return [_SPREAD * ((place + 0.5) / n_points - 0.5) for place in range(n_points)]
