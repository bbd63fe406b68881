"""A saved model's predictions, as the rows of a table."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from manyview.core.errors import UserError, counted, listed, unknown_name
from manyview.core.views import Dataset, Floats
from manyview.data.columns import Columns, column_names, find_column, read_numbers
from manyview.data.grouping import labels_of
from manyview.data.tables import Table
from manyview.model.model import Model

logger = logging.getLogger(__name__)

Rows = list[list[object]]


@dataclass(frozen=True)
class Predictor:
    model: Model
    interval: str | None
    level: float

    @property
    def header(self) -> list[str]:
        return ["prediction", *["lower", "upper"] * bool(self.interval)]

    def by_view(self, dataset: Dataset) -> Rows:
        """With y, if the dataset has it."""
        has_y, views = bool(dataset.output), dataset.views
        known = self._known_as([view.name for view in views], dataset.view_column)
        results = [self.of_view(view.X, known[view.name], view.sigma) for view in views]
        _warn_if_undefined(np.concatenate(results))
        rows: Rows = [["view", *dataset.inputs, *[dataset.output] * has_y, *self.header]]
        for view, result in zip(views, results, strict=True):
            table = np.column_stack([view.X, *[view.y] * has_y, result])
            rows += [[view.name, *row] for row in table.tolist()]
        return rows

    def appended(self, tables: Sequence[Table], columns: Columns) -> Rows:
        """Every row and cell as it was. One that lacks an input or its view gets no prediction."""
        names = column_names(tables[0])
        own = [name + "_new" * (name in names) for name in self.header]
        by_file = len(tables) > 1 and not columns.view
        labels = [np.array(labels_of(table, columns.view)) for table in tables]
        known = self._known_as(set(np.concatenate(labels).tolist()) - {""}, columns.view)
        rows: Rows = [[*["view"] * by_file, *names, *own]]
        for table, views in zip(tables, labels, strict=True):
            cells = self._cells(table, names, tables[0].origin)
            values = read_numbers(
                table, [*columns.x, *filter(None, [columns.sigma])], columns.sigma
            )
            X, sigma = values[:, : len(columns.x)], values[:, -1]
            is_whole = ~np.isnan(X).any(axis=1) & (views != "")
            result = np.full((len(X), len(own)), np.nan)
            for view in set(views[is_whole].tolist()):
                mine = is_whole & (views == view)
                result[mine] = self.of_view(
                    X[mine], known[view], sigma[mine] if columns.sigma else None
                )
            _warn_if_undefined(result[is_whole])
            if not is_whole.all():
                gaps = counted(int(np.sum(~is_whole)), "row")
                logger.warning("%s: no prediction for %s with a missing value.", table.origin, gaps)
            for *row, whole, added in zip(*cells, is_whole, result.tolist(), strict=True):
                rows.append([*[table.name] * by_file, *row, *(added if whole else [""] * len(own))])
        return rows

    def of_view(self, X: Floats, view: str, sigma: Floats | None = None) -> Floats:
        """The columns of `header`."""
        predicted = self.model.predict(X, view)
        if not self.interval:
            return predicted[:, None]
        from manyview.model.bands import band  # here, since a plain prediction needs no SciPy

        return np.column_stack(
            [predicted, *band(self.model, X, view, self.interval, self.level, sigma)]
        )

    def _known_as(self, labels: Iterable[str], column: str | None) -> dict[str, str]:
        """A file's name needn't match a model's only view. A law without parameters suits any."""
        fitted, labels = self.model.parameters, sorted(labels)
        takes_any = not self.model.n_params or (len(fitted) == len(labels) == 1 and not column)
        for label in labels:
            if (
                label not in fitted
                and not takes_any
                and (conditions := self.model.names.conditions)
            ):
                free = [self.model.labels()[name] for name in self.model.parameter_names]
                raise UserError(
                    f"{listed(conditions)} didn't explain {listed(free)}, so the model can't "
                    f"predict the new view {label!r}. Measure a few rows and add --refit, or fit "
                    f"a formula or a named law with --shared {free[0]}."
                )
            if label not in fitted and not takes_any:
                problem = unknown_name("view", label, fitted)
                raise UserError(f"{problem} To fit the law to a new view, add --refit.")
        return {label: label if label in fitted else next(iter(fitted), label) for label in labels}

    @staticmethod
    def _cells(table: Table, names: list[str], first: str) -> list[list[str]]:
        if table.width != len(names):
            raise UserError(f"{table.origin} has other columns than {first}. Append to each alone.")
        is_alike = column_names(table) == names
        places = range(len(names)) if is_alike else [find_column(table, name) for name in names]
        return [table.texts(place) for place in places]


def _warn_if_undefined(results: Floats) -> None:
    if undefined := int(np.sum(~np.isfinite(results[:, 0]))):
        logger.warning("The law is undefined at %s.", counted(undefined, "row"))
