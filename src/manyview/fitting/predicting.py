"""A saved model's predictions, as the rows of a table."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from manyview.core.views import Dataset, Floats
from manyview.data.roles.columns import Columns, column_names, find_column, has_column, read_numbers
from manyview.data.roles.labels import labels_of, levels_in
from manyview.data.roles.stacking import doses_in
from manyview.data.tables import Table
from manyview.data.values.units import without_unit
from manyview.errors import UserError, counted, listed, unknown_name
from manyview.fitting.new_data import (
    check_new_labels,
    for_views_by,
    in_models_terms,
    level_columns,
    view_columns,
)
from manyview.model.model import Model
from manyview.model.population import Levels

logger = logging.getLogger(__name__)

Rows = list[list[object]]
NEW_VIEW = "(new)"


def header_for(outputs: Sequence[str], has_interval: bool) -> list[str]:
    words = ["prediction", "lower", "upper"] if has_interval else ["prediction"]
    return [f"{word}_{name}" for name in outputs for word in words] or words


@dataclass(frozen=True)
class Predictor:
    model: Model
    interval: str | None
    level: float
    levels: Levels = field(default_factory=dict)  # of the new views of a population

    @property
    def takes_new_views(self) -> bool:
        return bool(self.model.population and self.model.population.is_random)

    def is_new(self, view: str) -> bool:
        return self.takes_new_views and view not in self.model.parameters

    @property
    def header(self) -> list[str]:
        return header_for(self.model.names.outputs, bool(self.interval))

    def with_doses(self, tables: Sequence[Table], columns: Columns) -> "Predictor":
        """Those in the tables, if they have the column. Otherwise the views keep their own."""
        if not columns.dose:
            return self
        doses = doses_in(tables, columns)
        is_only = len(doses) == len(self.model.parameters) == 1 and not columns.views
        doses = dict(zip(self.model.parameters, doses.values(), strict=True)) if is_only else doses
        return replace(self, model=self.model.with_doses(doses))

    def by_view(self, dataset: Dataset) -> Rows:
        """With y, if the dataset has it."""
        has_y, views = bool(dataset.output), dataset.views
        known = self.known_as([view.name for view in views], bool(dataset.view_column))
        results = [self.of_view(view.X, known[view.name], view.sigma) for view in views]
        _warn_if_undefined(np.concatenate(results))
        rows: Rows = [["view", *dataset.inputs, *([dataset.output] if has_y else []), *self.header]]
        for view, result in zip(views, results, strict=True):
            table = np.column_stack([view.X, view.y, result] if has_y else [view.X, result])
            rows += [[view.name, *row] for row in table.tolist()]
        return rows

    def appended(self, tables: Sequence[Table], columns: Columns) -> Rows:
        """Every row and cell as it was. One that lacks an input or its view gets no prediction."""
        names = column_names(tables[0])
        own = unlike(names, self.header)
        has_index = all(table.index for table in tables)
        by_file = len(tables) > 1 and not columns.views
        labels = [np.array(labels_of(table, columns.views)) for table in tables]
        known = self.known_as(set(np.concatenate(labels).tolist()) - {""}, bool(columns.views))
        rows: Rows = [[*([""] if has_index else []), *(["view"] if by_file else []), *names, *own]]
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
            cells = [[table.name] * len(X), *cells] if by_file else cells
            cells = [table.index, *cells] if has_index and table.index else cells
            for *row, whole, added in zip(*cells, is_whole, result.tolist(), strict=True):
                rows.append([*row, *(added if whole else [""] * len(own))])
        return rows

    def of_data(self, data: Any, views: Any, sigma: Any = None) -> Floats:
        """For a DataFrame, which may hold its own views and sigmas, or for an array of inputs."""
        from manyview.data.formats.frames import (
            frame_table,
            labels_in,
        )  # here, since pandas is slow to load

        model, names, levels = self.model, self.model.names, self.levels
        if hasattr(data, "keys") and not hasattr(data, "dtype"):
            table = frame_table(
                data,
                [
                    *(names.view_columns or ["view"]),
                    *(self.model.population.levels if self.model.population else ()),
                ],
            )
            by = view_columns(self.model, table)
            theirs = {
                name: name if has_column(table, name) else without_unit(name)
                for name in names.given_inputs
            }
            dose = names.dose if names.dose and has_column(table, names.dose) else None
            columns = Columns(by, [*theirs.values()], dose=dose)
            if isinstance(views, str) and views in self.model.parameters:
                table, columns = replace(table, name=views), replace(columns, view=None)
            (table,), _ = in_models_terms(self.model, [table], columns, theirs)
            X = read_numbers(table, columns.x)
            if (
                isinstance(views, str)
                and views not in self.model.parameters
                and has_column(table, views)
            ):
                views = labels_in(data[views])
            elif views is None and by:
                model, views = for_views_by(model, by), labels_of(table, by)
            if dose:
                label = NEW_VIEW if self.takes_new_views else next(iter(model.parameters))
                owners = (
                    labels_in(views)
                    if np.ndim(views)
                    else [label if views is None else str(views)] * len(X)
                )
                labelled = replace(
                    table, header=[*column_names(table), NEW_VIEW], columns=[*table.columns, owners]
                )
                model = model.with_doses(doses_in([labelled], replace(columns, view=NEW_VIEW)))
            for column in level_columns(self.model, table):
                owners = labels_in(views) if np.ndim(views) else [str(views)] * len(X)
                levels = {
                    **levels,
                    column: levels_in(
                        zip(owners, table.texts(find_column(table, column)), strict=False), column
                    ),
                }
            if isinstance(sigma, str) or (
                sigma is None
                and self.interval == "prediction"
                and has_column(table, names.sigma or "")
            ):
                sigma = read_numbers(table, [sigma or str(names.sigma)])[:, 0]
        else:
            X = (
                np.asarray(data, float).reshape(-1, len(names.given_inputs))
                if np.ndim(data) < 2
                else np.asarray(data, float)
            )
        predictor = replace(self, model=model, levels=levels)
        if views is None:
            return predictor.of_rows(X, None, sigma)
        labels = np.array(labels_in(views if np.ndim(views) else [views] * len(X)))
        if len(labels) != len(X):
            raise UserError(f"There are {len(X)} rows, but {len(labels)} view labels.")
        result, has_view = np.full((len(X), len(self.header)), np.nan), labels != ""
        own = np.asarray(sigma)[has_view] if np.ndim(sigma) else sigma
        result[has_view] = predictor.of_rows(X[has_view], labels[has_view], own)
        return result

    def of_rows(self, X: Floats, views: Any, sigma: Any) -> Floats:
        """`views` is a label for each row, or one for all."""
        from manyview.data.formats.arrays import (
            as_sigma,
            groups,
        )  # here, since scikit-learn is slow to load

        model, sigmas = self.model, as_sigma(sigma, len(X))
        if self.takes_new_views:
            views = NEW_VIEW if views is None else views
            check_new_labels(model, map(str, np.unique(np.asarray(views, str))))
        elif views is None and model.n_params and len(model.parameters) > 1:
            raise UserError(f"Name one of the model's views: {', '.join(model.parameters)}.")
        table, first = np.empty((len(X), len(self.header))), next(iter(model.parameters), "")
        for name, members in groups(first if views is None else views, len(X)).items():
            is_known = name in model.parameters or self.takes_new_views
            if not is_known and model.n_params:
                problem = unknown_name("view", name, model.parameters)
                raise UserError(f"{problem} To fit the law to a new view, call refit.")
            own = None if sigmas is None else sigmas[members]
            table[members] = self.of_view(
                X[members], name if is_known or model.names.dose else first, own
            )
        return table

    def of_view(self, X: Floats, view: str, sigma: Floats | None = None) -> Floats:
        """The columns of `header`."""
        return np.hstack([self._of_output(one, view, sigma) for one in self.model.marked(X, view)])

    def _of_output(self, X: Floats, view: str, sigma: Floats | None) -> Floats:
        own = {column: known[view] for column, known in self.levels.items() if view in known}
        if self.is_new(view):
            from manyview.stats.bands import over_all
            from manyview.stats.population import new_view

            laws = [(1.0, self.model), *(self.model.alternatives if self.interval else ())]
            tables = np.array(
                [new_view(law, X, own, self.interval, self.level, sigma) for _, law in laws]
            )
            if len(laws) > 1:
                tables[0, :, 1:] = np.transpose(
                    over_all(tables, [odds for odds, _ in laws], self.level)
                )
            return np.asarray(tables[0])
        for column, fitted in self.model.population.levels.items() if self.model.population else ():
            if view in fitted and own.get(column, fitted[view]) != fitted[view]:
                raise UserError(
                    f"View {view!r} was fitted with {column} {fitted[view]!r}, not "
                    f"{own[column]!r}. If it is another view, give it another label."
                )
        predicted = self.model.curve(X, view)
        if not self.interval:
            return predicted[:, None]
        from manyview.stats.bands import band  # here, since a plain prediction needs no SciPy

        return np.column_stack(
            [
                predicted,
                *band(self.model, X, self.model.view_named(view), self.interval, self.level, sigma),
            ]
        )

    def known_as(self, labels: Iterable[str], by_column: bool) -> dict[str, str]:
        """A file's name needn't match a model's only view. A law without parameters suits any."""
        fitted, labels = self.model.parameters, sorted(labels)
        if self.takes_new_views:
            check_new_labels(self.model, labels)
            if new := [label for label in labels if label not in fitted]:
                logger.info(
                    "New to the population: %s, such as %r. A new view gets the typical curve. To "
                    "use its own rows, add --refit.",
                    counted(len(new), "view"),
                    new[0],
                )
            return {label: label for label in labels}
        takes_any = not self.model.n_params or (len(fitted) == len(labels) == 1 and not by_column)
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
        if self.model.names.dose and not self.model.n_params and by_column:
            return {label: label for label in labels}  # each has doses of its own
        return {label: label if label in fitted else next(iter(fitted), label) for label in labels}

    @staticmethod
    def _cells(table: Table, names: list[str], first: str) -> list[list[str]]:
        if table.width != len(names):
            raise UserError(f"{table.origin} has other columns than {first}. Append to each alone.")
        is_alike = column_names(table) == names
        places = range(len(names)) if is_alike else [find_column(table, name) for name in names]
        return [table.texts(place) for place in places]


def unlike(taken: Sequence[str], names: Sequence[str]) -> list[str]:
    """Names for new columns, as `prediction_new` beside an earlier `prediction`."""
    while any(name in taken for name in names):
        names = [f"{name}_new" if name in taken else name for name in names]
    return list(names)


def _warn_if_undefined(results: Floats) -> None:
    if undefined := int(np.sum(~np.isfinite(results[:, 0]))):
        logger.warning("The law is undefined at %s.", counted(undefined, "row"))
