"""The engines' ranks over the datasets."""

from matplotlib.figure import Figure

from manyview.errors import counted
from manyview.report.plots.style import GREY
from manyview.studies.common.analysis.ranks import critical_difference
from manyview.studies.common.analysis.statistics import (
    FEWEST_DATASETS,
    FEWEST_METHODS,
    Ranking,
    rank_methods,
)
from manyview.studies.multiview.figures.frame import finish, new_figure
from manyview.studies.multiview.results import Results


def ranking_of(results: Results) -> tuple[Ranking | None, str]:
    """The test, if it can be made, and what it does and doesn't say.

    Its blocks are datasets. Seeds and configs only repeat a dataset, and add no evidence on others.
    """
    scoring = results.scoring
    runs = results.metrics.groupby(["dataset", "engine"])
    medians = scoring.ranked.sign * runs[scoring.column()].median().unstack()
    ranking = rank_methods(medians)
    if not ranking:
        return None, (
            f"The rank test is withheld. It needs {FEWEST_METHODS} engines that differ, on "
            f"{FEWEST_DATASETS} datasets. This run has {counted(medians.shape[1], 'engine')} on "
            f"{len(medians.dropna())}."
        )
    return ranking, (
        f"Ranks on {ranking.n_blocks} datasets, by each one's median {scoring.described()}. "
        "The tests ask whether the engines would differ on other datasets of this kind. "
        f"Friedman's χ² = {ranking.chi_squared:.1f}, p = {ranking.p_value:.2g}. "
        "Bars join engines that Nemenyi's test can't tell apart at 5%."
    )


def rank_diagram(results: Results) -> Figure:
    ranking, explanation = ranking_of(results)
    if not ranking:
        figure = new_figure(results, 0.8)
        figure.text(0.5, 0.5, explanation, ha="center", va="center", color=GREY, wrap=True)
        return figure
    engines = ranking.mean_ranks.index
    labels = {engine: results.engine_label(engine) for engine in engines}
    colors = {engine: results.color(engine) for engine in engines}
    figure = critical_difference(ranking, labels, colors)
    figure.set_figwidth(results.style.width)
    return finish(figure, results, [], [explanation])
