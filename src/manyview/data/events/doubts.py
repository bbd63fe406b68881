"""Warnings of schedules that are allowed, but are seldom what a table's maker meant."""

import logging
from collections.abc import Mapping, Sequence

import numpy as np

from manyview.core.schedules import Periods
from manyview.core.views import Dataset
from manyview.data.roles.columns import Columns, find_column, has_column, to_numbers
from manyview.data.roles.labels import labels_of
from manyview.data.tables import Table
from manyview.errors import UserError, counted

logger = logging.getLogger(__name__)


def check_schedules(dataset: Dataset, tables: Sequence[Table], columns: Columns) -> None:
    periods = [period for own in dataset.schedules.values() for period in own]
    n_lost = sum(_n_lost_events(table.not_chosen, dataset, columns) for table in tables)
    if n_lost and columns.dose and not any(period.doses for period in periods):
        raise UserError(f'--where leaves no dose. To keep them, add "or {columns.dose} > 0" to it.')
    if n_lost:
        logger.warning(
            "--where left out %s with a dose or a change of an input, which the rows that remain "
            "would have felt. To leave out only samples, keep such rows in the condition.",
            counted(n_lost, "row"),
        )
    _warn_of_doubled_doses(dataset.schedules)
    _warn_of_samples_before_a_steady_state(dataset.schedules)


def _n_lost_events(rows: Table | None, dataset: Dataset, columns: Columns) -> int:
    """Among rows that weren't chosen: the events that precede a sample of their view."""
    needed = [columns.x[0], *columns.views, *dataset.held, *filter(None, [columns.dose])]
    if rows is None or not all(has_column(rows, name) for name in needed):
        return 0
    numbers = {name: to_numbers(rows.columns[find_column(rows, name)], ".") for name in needed}
    times, labels = numbers[columns.x[0]], np.array(labels_of(rows, columns.views))
    is_lost = np.nan_to_num(numbers[columns.dose]) != 0 if columns.dose else np.isinf(times)
    is_felt = np.zeros(len(times), bool)
    for view in dataset.views:
        own, schedule = labels == view.name, dataset.schedules[view.name][0]
        is_felt[own] = times[own] < view.X[:, 0].max()
        for name, held in zip(dataset.held, schedule.inputs_at(times[own]).T, strict=True):
            is_lost[own] |= np.abs(numbers[name][own] - held) > 0
    return int(np.sum(is_lost & is_felt))


def _warn_of_doubled_doses(schedules: Mapping[str, Periods]) -> None:
    """A dose that was filled down to a view's replicates would count once for each."""

    def is_doubled(periods: Periods) -> bool:
        moments = [[(dose.time, dose.duration) for dose in period.doses] for period in periods]
        return any(len({*own}) < len(own) for own in moments)

    if views := [view for view, periods in schedules.items() if is_doubled(periods)]:
        logger.warning(
            "Doses at one time add up, as they do in %s, such as %r. Give each dose in one row.",
            counted(len(views), "view"),
            views[0],
        )


def _warn_of_samples_before_a_steady_state(schedules: Mapping[str, Periods]) -> None:
    views = [
        view
        for view, periods in schedules.items()
        if periods[1:] and not periods[0].doses and periods[1].interval
    ]
    if views:
        logger.warning(
            "Rows above the first dose of a steady state have had no dose at all, as in %s, such "
            "as %r. If one is a trough, give the steady state one interval earlier.",
            counted(len(views), "view"),
            views[0],
        )
