"""All runs at once: Figures 1 and 2, and score against time."""

from itertools import cycle

import numpy as np
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from manyview.report.plots.style import (
    GREY,
    MARKERS,
    PAGE_WIDTH,
    add_notes,
    label_log_axis,
    plain,
)
from manyview.stats.scores import GOOD_SCORE
from manyview.studies.multiview.results import Results

CLIP = 5e-2
TRADE_OFF_LIMIT = 0.025

_LOWEST_SHOWN = 1e-6


def score_distributions(results: Results) -> Figure:
    figure = Figure(figsize=(PAGE_WIDTH, 3.2), layout="constrained")
    panels = figure.subplots(1, 2, sharex=True, sharey=True)
    all_scores = results.metrics[["train_mse", "test_mse"]].to_numpy(dtype=float)
    lowest = max(_LOWEST_SHOWN, all_scores.min(initial=GOOD_SCORE / 5) / 1.5)
    titles = {"train_mse": "Training rows", "test_mse": "Test rows"}
    for axes, (column, title) in zip(panels, titles.items(), strict=True):
        axes.set(xscale="log")
        for engine in results.grid.engines:
            scores = results.runs(engine)[column].to_numpy(dtype=float)
            if not len(scores):
                continue
            sns.ecdfplot(np.clip(scores, lowest, CLIP), color=results.color(engine), ax=axes)
            if (median := np.median(scores)) < CLIP:
                at = max(median, lowest)
                axes.axvline(at, color=results.color(engine), linestyle="--", linewidth=0.9)
        axes.set_title(title)
        axes.set(xlim=(lowest, CLIP * 1.1), ylim=(0, 1.02))
    panels[0].axvspan(lowest, GOOD_SCORE, color="#F0F0F0", zorder=0)
    panels[0].text(0.02, 0.98, "good models", transform=panels[0].transAxes, va="top", color=GREY)
    panels[0].set(xlabel="Reduced MSE of the worst view", ylabel="Share of runs at or below")
    panels[1].set(xlabel="MSE of the worst view")
    add_engine_legend(figure, results)
    note = (
        f"Scores above {CLIP:g}, infinite ones included, are drawn at {CLIP:g}. Dashed lines are "
        "medians, left out where they lie above that."
    )
    add_notes(figure, [note, *results.footnotes()])
    return figure


def trade_off(results: Results) -> Figure:
    figure = Figure(figsize=(PAGE_WIDTH, 3.6), layout="constrained")
    axes = figure.subplots()
    markers = dict(zip(results.grid.datasets, cycle(MARKERS)))
    left_out, lowest = [], TRADE_OFF_LIMIT / 10
    for engine in results.grid.engines:
        absent = []
        for dataset, marker in markers.items():
            runs = results.runs(engine, dataset)
            median = np.median(runs.test_mse) if len(runs) else np.inf
            if median > TRADE_OFF_LIMIT:
                absent.append(results.dataset_label(dataset))
                continue
            median = max(median, _LOWEST_SHOWN)
            lowest = min(lowest, median)
            axes.plot(
                runs["size"].mean(),
                median,
                marker,
                color=results.color(engine),
                ms=7,
                alpha=0.8,
                mec="white",
                mew=0.5,
                clip_on=False,
            )
        if absent:
            left_out.append(f"{results.engine_label(engine)} on {', '.join(absent)}")
    axes.set(yscale="log", ylim=(lowest / 1.5, TRADE_OFF_LIMIT))
    axes.set(xlabel="Mean size (nodes)", ylabel="Median test MSE of the worst view")
    axes.grid(which="both", color="#EEEEEE", linewidth=0.5)
    axes.set_axisbelow(True)
    label_log_axis(axes.yaxis)
    shapes = [Line2D([], [], color=GREY, linestyle="", marker=one) for one in markers.values()]
    labels = [plain(results.dataset_label(dataset)) for dataset in markers]
    figure.legend(shapes, labels, loc="outside right upper")
    add_engine_legend(figure, results)
    note = f"Left out, with no median at or under {TRADE_OFF_LIMIT:g}: {'; '.join(left_out)}."
    add_notes(figure, [note, *results.footnotes()] if left_out else results.footnotes())
    return figure


def score_against_time(results: Results) -> Figure:
    figure = Figure(figsize=(PAGE_WIDTH, 3.2), layout="constrained")
    axes = figure.subplots()
    for engine in results.metrics.engine.unique():
        runs, color = results.runs(engine), results.color(engine)
        seconds, scores = runs.cpu_seconds.clip(lower=1e-3), runs.test_mse.clip(_LOWEST_SHOWN, 1)
        axes.plot(seconds, scores, ".", color=color, alpha=0.4, markeredgewidth=0, markersize=7)
        axes.plot(seconds.median(), scores.median(), "D", color=color, ms=9, mec="white", zorder=3)
    axes.set(xscale="log", yscale="log", xlabel="CPU time (s)", ylabel="Test MSE of the worst view")
    add_engine_legend(figure, results)
    clipped = "Scores above 1, infinite ones included, are drawn at 1."
    add_notes(figure, [clipped, *results.processor_notes(), *results.footnotes()])
    return figure


def add_engine_legend(figure: Figure, results: Results) -> None:
    engines = results.grid.engines
    figure.legend(
        [Line2D([], [], color=results.color(engine), linewidth=3) for engine in engines],
        [plain(results.engine_label(engine)) for engine in engines],
        loc="outside lower center",
        ncols=min(len(engines), 6),
    )


OVERVIEWS = {"figure1": score_distributions, "figure2": trade_off}
