"""Warns of a column that has no part, though its name or cells say it could change the answer."""

import logging
import re
from collections.abc import Sequence

import numpy as np

from manyview.core.headers import without_unit
from manyview.data.layouts.summaries import are_summaries, statistic
from manyview.data.roles.columns import Columns, column_names, find_column, to_numbers
from manyview.data.roles.labels import labels_of
from manyview.data.tables import Table, distinct_cells
from manyview.data.values.cells import is_missing

_UNCERTAINTY = r"(.*[ _.])?(s\.?d\.?|s\.?e\.?m?\.?|std|st\.? ?dev|sigma|err|error|unc\w*)([ _.].*)?"
_WEIGHT = r"w|wgt|weights"
_FLAG = (
    r"(.*[ _.])?(flag(ged)?|exclu\w+|outlier|ignore|omit|(in)?valid|include|keep|use|bad|qc|"
    r"cens\w*|blo?q|bql)([ _.].*)?"
)
_DOSE = r"amt|amount|dose"
_VIEW = r"(.*[ _.])?(id|subject|patient|animal|run|experiment)"

logger = logging.getLogger(__name__)


def warn_of_left_out(tables: Sequence[Table], columns: Columns, unused: Sequence[str]) -> None:
    """Not of one that the user has skipped."""
    table, names = tables[0], column_names(tables[0])
    for name in unused:
        if name in columns.skip or names.count(name) > 1:
            continue
        if advice := _advice(table, columns, name):
            logger.warning(
                "%s: left out the column %r, which could change the answer. %s To leave it out "
                "without this warning, give it as --skip.",
                table.origin,
                name,
                advice,
            )


def _advice(table: Table, columns: Columns, name: str) -> str | None:
    def looks_like(pattern: str) -> bool:
        return re.fullmatch(pattern, without_unit(name), re.I) is not None

    mentioned, place = columns.mentioned, find_column(table, name)
    has_rates = bool(mentioned and mentioned.time)
    if looks_like(_DOSE) and (has_rates or columns.events) and not columns.dose:
        return "If it holds doses, give it as --dose, with a rate law."
    if statistic(name) == "n" and are_summaries(column_names(table)):
        return "Without --y and --sigma, each mean counts as its N replicates."
    if looks_like(_UNCERTAINTY) and not columns.sigma and _varies(table, place):
        return "If it is the uncertainty of y, give it as --sigma."
    if looks_like(_WEIGHT) and not columns.sigma and _varies(table, place):
        return f'If it weighs the rows, add --compute "s=1/sqrt({name})" --sigma s.'
    if looks_like(_FLAG) and _varies(table, place):
        return "If it marks rows that shouldn't count, choose the others with --where."
    if looks_like(_VIEW) and not columns.views and _varies(table, place):
        return "If it names the views, give it as --view."
    if mentioned and mentioned.is_search and _changes_within_a_view(table, columns, place):
        return "If it is a state, add it as a --y. If it drives the states, add it as an --x."
    return None


def _varies(table: Table, place: int) -> bool:
    cells = table.columns[place]
    if isinstance(cells, list):
        return len({"" if is_missing(cell) else cell for cell in distinct_cells(cells)}) > 1
    return len(np.unique(cells)) > 1


def _changes_within_a_view(table: Table, columns: Columns, place: int) -> bool:
    values = to_numbers(table.columns[place], ".")
    pairs = zip(labels_of(table, columns.views), values.tolist(), strict=True)
    stated = {(label, value) for label, value in pairs if not np.isnan(value)}
    return len(stated) > len({label for label, _ in stated})
