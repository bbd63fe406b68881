"""A saved model's predictions for new rows."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from manyview.core.headers import without_unit
from manyview.core.views import Floats
from manyview.data.events.timeline import timeline_of
from manyview.data.expressions.computing import with_cells
from manyview.data.roles.columns import Columns, find_column, has_column, read_numbers
from manyview.data.roles.labels import labels_of, levels_in
from manyview.data.tables import Table
from manyview.data.values.notations import with_ratios
from manyview.errors import UserError, counted, listed, unknown_name
from manyview.expression.system import System
from manyview.fitting.new_data import (
    check_new_labels,
    for_views_by,
    in_models_terms,
    level_columns,
    view_columns,
    with_schedule_columns,
)
from manyview.inference.forecast import forecast
from manyview.model.driving import check_compartment
from manyview.model.model import Model
from manyview.model.population import Levels

logger = logging.getLogger(__name__)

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

    def with_timeline(
        self, tables: Sequence[Table], columns: Columns
    ) -> tuple["Predictor", Sequence[Table], Sequence[Floats | None]]:
        """With the tables' doses, if they have the column. Otherwise the views keep their own.

        The tables come back without gaps in held inputs, and with the occasions of their rows.
        """
        if (dose := self.model.names.dose) and not columns.dose:
            origin = tables[0].origin
            logger.info("%s has no column %s, so each view has its fitted doses.", origin, dose)
        if not columns.has_timeline:
            return self, tables, [None] * len(tables)
        timeline = timeline_of(tables, columns)
        if not columns.dose:
            return self, timeline.tables, [None] * len(tables)
        if isinstance(self.model.tree, System):
            check_compartment(self.model.tree, timeline.dosed)
        schedules, fitted = timeline.schedules, self.model.parameters
        if len(schedules) == len(fitted) == 1 and not columns.views:
            schedules = dict(zip(fitted, schedules.values(), strict=True))
        predictor = replace(self, model=self.model.with_schedules(schedules))
        return predictor, timeline.tables, timeline.occasions

    def of_data(self, data: Any, views: Any, sigma: Any = None) -> Floats:
        """For a DataFrame, which may hold its own views and sigmas, or for an array of inputs."""
        if hasattr(data, "keys") and not hasattr(data, "dtype"):
            return self._of_frame(data, views, sigma)
        X, count = np.asarray(data, float), len(self.model.names.given_inputs)
        is_flat = X.ndim < 2 and X.size % count == 0
        X = X.reshape(-1, count) if is_flat else X
        if X.ndim != 2 or X.shape[1] != count:
            wanted = f"{counted(count, 'input column')} ({listed(self.model.names.given_inputs)})"
            raise UserError(f"The model needs {wanted}, but the array has the shape {X.shape}.")
        return self._of_labelled(X, views, sigma)

    def _of_frame(self, data: Any, views: Any, sigma: Any) -> Floats:
        from manyview.data.formats.frames import frame_table, labels_in  # pandas is slow to load

        model, names = self.model, self.model.names
        grouping = [*model.population.levels] if model.population else []
        table = frame_table(data, [*(names.view_columns or ["view"]), *grouping])
        table, by = with_ratios(table, None), view_columns(model, table)
        theirs = {
            name: name if has_column(table, name) else without_unit(name)
            for name in names.given_inputs
        }
        dose = names.dose if names.dose and has_column(table, names.dose) else None
        columns = Columns(by, [*theirs.values()], dose=dose)
        if isinstance(views, str) and views in model.parameters:
            table, columns = replace(table, name=views), replace(columns, view=None)
        elif isinstance(views, str) and has_column(table, views):
            views = (
                table.texts(find_column(table, views))
                if views not in data
                else labels_in(data[views])
            )
        elif views is None and by:
            model, views = for_views_by(model, by), labels_of(table, by)
        (table,), _ = in_models_terms(self.model, [table], columns, theirs)
        if sigma is None and self.interval == "prediction" and has_column(table, names.sigma or ""):
            sigma = names.sigma
        owners = self._owners(views, len(table.numbers))
        columns = replace(columns, view=NEW_VIEW, sigma=sigma if isinstance(sigma, str) else None)
        table = with_cells(table, NEW_VIEW, owners)
        levels = {
            column: levels_in(
                zip(owners, table.texts(find_column(table, column)), strict=True), column
            )
            for column in level_columns(self.model, table)
        }
        predictor = replace(self, model=model, levels={**self.levels, **levels})
        columns = with_schedule_columns(names, table, columns, theirs)
        predictor, (table,), (occasions,) = predictor.with_timeline([table], columns)
        if columns.sigma:
            sigma = read_numbers(table, [columns.sigma])[:, 0]
        return predictor._of_labelled(read_numbers(table, columns.x), views, sigma, occasions)

    def _owners(self, views: Any, n_rows: int) -> list[str]:
        """Each row's view, from a label for each or for all."""
        from manyview.data.formats.frames import labels_in

        if views is None:
            views = (
                NEW_VIEW if self.takes_new_views else next(iter(self.model.parameters), NEW_VIEW)
            )
        labels = labels_in(views) if np.ndim(views) else labels_in([views]) * n_rows
        if len(labels) != n_rows:
            raise UserError(f"There are {n_rows} rows, but {len(labels)} view labels.")
        return labels

    def _of_labelled(
        self, X: Floats, views: Any, sigma: Any, occasions: Floats | None = None
    ) -> Floats:
        """A row with an empty label gets NaN."""
        if views is None:
            return self.of_rows(X, None, sigma, occasions)
        labels = np.array(self._owners(views, len(X)))
        result, has_view = np.full((len(X), len(self.header)), np.nan), labels != ""
        own = np.asarray(sigma)[has_view] if np.ndim(sigma) else sigma
        moments = None if occasions is None else occasions[has_view]
        result[has_view] = self.of_rows(X[has_view], labels[has_view], own, moments)
        return result

    def of_rows(self, X: Floats, views: Any, sigma: Any, occasions: Floats | None = None) -> Floats:
        """`views` is a label for each row, or one for all."""
        from manyview.data.formats.arrays import (
            as_sigma,
            groups,
        )  # here, since scikit-learn is slow to load

        model, sigmas = self.model, as_sigma(sigma, len(X), may_have_gaps=True)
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
            moments = None if occasions is None else occasions[members]
            view = name if is_known or model.names.dose else first
            table[members] = self.of_view(X[members], view, own, moments)
        return table

    def of_view(
        self, X: Floats, view: str, sigma: Floats | None = None, occasions: Floats | None = None
    ) -> Floats:
        """The columns of `header`."""
        model, by_output = self.model.marked(X, view, occasions)
        driven = replace(self, model=model)
        return np.hstack([driven._of_output(rows, view, sigma) for rows in by_output])

    def _of_output(self, X: Floats, view: str, sigma: Floats | None) -> Floats:
        own = {column: known[view] for column, known in self.levels.items() if view in known}
        if self.is_new(view):
            from manyview.inference.bands import over_all
            from manyview.inference.population import new_view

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
        predicted = forecast(self.model, X, view)
        if not self.interval:
            return predicted[:, None]
        from manyview.inference.bands import band  # here, since a plain prediction needs no SciPy

        return np.column_stack(
            [
                predicted,
                *band(self.model, X, self.model.view_named(view), self.interval, self.level, sigma),
            ]
        )

    def beyond(self, X: Floats, view: str) -> Floats:
        """How far each row lies outside its view's fitted inputs, as a share of their range.

        The range of all views counts for a new view, and for an input that is constant in this one.
        """
        scatters = self.model.inference.views if self.model.inference else {}
        if self._whole_box is None or not len(X):
            return np.zeros(len(X))
        own = np.array(scatters[view].box) if view in scatters else self._whole_box
        box = np.where(own[1] > own[0], own, self._whole_box)
        low, high = box[:, self.model.names.without_marks([*range(box.shape[1])])]
        outside = np.maximum(X - high, low - X).clip(0)
        with np.errstate(all="ignore"):
            shares = np.where(outside > 0, outside / (high - low), 0)
        return np.asarray(shares.max(axis=1))

    @cached_property
    def _whole_box(self) -> Floats | None:
        scatters = self.model.inference.views.values() if self.model.inference else ()
        boxes = np.array([scatter.box for scatter in scatters])
        return np.array([boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)]) if boxes.size else None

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
