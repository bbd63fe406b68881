"""Our median test errors beside those that the 2018 authors published."""

import pandas as pd

from manyview.core.errors import UserError
from manyview.studies.common.tables import Table, number_cell, text_cell
from manyview.studies.regression.results import Results
from manyview.studies.regression.tables import headings, method_cell

MARGIN = 1.5


def against_published(results: Results, published: pd.DataFrame) -> Table:
    theirs = published.groupby(["dataset", "method"]).test_mse.median().unstack()
    ours, theirs = results.medians("test_mse").align(theirs, join="inner")
    ours, theirs = ours.dropna().align(theirs, join="inner")
    if ours.empty:
        raise UserError("This study has no dataset and method in common with the published runs.")
    our_ranks, their_ranks = (medians.rank(axis=1).mean() for medians in (ours, theirs))
    ratios = ours / theirs
    rows = [
        [
            method_cell(results, method),
            number_cell(our_ranks[method], ".1f"),
            number_cell(their_ranks[method], ".1f"),
            number_cell(ratios[method].median(), ".2f"),
            number_cell((ratios[method] <= MARGIN).sum()),
            text_cell(_listed(ratios[method][ratios[method] > MARGIN])),
            text_cell(_listed(ratios[method][ratios[method] < 1 / MARGIN])),
        ]
        for method in their_ranks.sort_values().index
    ]
    header = headings(
        method="Method",
        rank="Rank here",
        published_rank="Published rank",
        ratio="Median ratio",
        within=f"At most {MARGIN}",
        worse=f"Above {MARGIN}",
        better=f"Below 1/{MARGIN}",
    )
    caption = (
        f"Mean test ranks, and our median test MSE divided by the published one, on {len(ours)} "
        "datasets."
    )
    if min(our_ranks.nunique(), their_ranks.nunique()) > 1:
        correlation = our_ranks.corr(their_ranks, method="spearman")
        caption += f" Spearman's correlation of the mean ranks is {correlation:.2f}."
    return Table(caption, header, rows, "lrrrrXX", results.footnotes())


def _listed(ratios: pd.Series) -> str:
    return ", ".join(f"{dataset} ({ratio:.3g})" for dataset, ratio in ratios.items())
