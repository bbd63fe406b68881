"""Every figure of the study, by what it shows."""

from matplotlib.figure import Figure

from manyview.studies.multiview.figures.best_fits import best_fits
from manyview.studies.multiview.figures.beyond_the_edge import beyond_the_edge
from manyview.studies.multiview.figures.overview import score_distributions, trade_off
from manyview.studies.multiview.figures.ranks import rank_diagram
from manyview.studies.multiview.figures.settings import score_by_config, score_by_sweep
from manyview.studies.multiview.results import Results

OVERVIEWS = {
    "figure1": score_distributions,
    "figure2": trade_off,
    "ranks": rank_diagram,
    "by_config": score_by_config,
    "by_sweep": score_by_sweep,
}


def figure_of(results: Results, subject: str) -> Figure:
    """`subject` names an overview, or a dataset."""
    if subject in OVERVIEWS:
        return OVERVIEWS[subject](results)
    draw = beyond_the_edge if results.datasets[subject].split == "edge" else best_fits
    return draw(results, subject)
