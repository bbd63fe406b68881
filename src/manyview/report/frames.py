"""An estimate's figures as DataFrames, in the user's names."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np

from manyview.core.views import OUTPUT_INPUT, Floats, View
from manyview.data.layouts.summaries import as_typed
from manyview.data.values.units import value_units
from manyview.errors import unknown_name
from manyview.fitting.predicting import header_for
from manyview.inference.estimate import Estimate

if TYPE_CHECKING:
    from pandas import DataFrame

ALL_VIEWS = "(all)"


def values_frame(estimate: Estimate) -> "DataFrame":
    """A row for each view, with the constants repeated in each."""
    model, views = estimate.model, [view.name for view in estimate.views]
    names = model.parameter_names + model.constant_names
    table = [[model.values_by_symbol(view)[name] for name in names] for view in views]
    return _pandas().DataFrame(
        table, _pandas().Index(views, name="view"), [*map(model.labels().get, names)]
    )


def intervals_frame(estimate: Estimate) -> "DataFrame":
    """A row for each constant, and then for each parameter of each view."""
    model, labels = estimate.model, estimate.model.labels()
    units, positions = value_units(model), {name: at for at, name in enumerate(model.parameters)}
    places = [(ALL_VIEWS, 0, name) for name in model.constant_names] + [
        (view.name, row, name)
        for row, view in enumerate(estimate.views)
        for name in model.parameter_names
    ]
    rows: list[list[Any]] = []
    for view, row, name in places:
        if name in estimate.fixed:
            numbers, note = [estimate.fixed[name], 0.0, *[estimate.fixed[name]] * 2], "fixed"
        else:
            at = row, estimate.names.index(name)
            numbers = [estimate.values[at], estimate.covariance.errors[at], *estimate.intervals[at]]
            note = "on its bound" if estimate.on_bound[at] else ""
            note = "fixed" if estimate.problem.is_pinned[at] else note
        rows.append([view, labels[name], *numbers, units[name][positions.get(view, 0)], note])
    columns = ["view", "name", "value", "stderr", "low", "high", "unit", "note"]
    return _pandas().DataFrame(rows, columns=columns).set_index(["view", "name"])


def covariance_frame(estimate: Estimate, view: str | None = None) -> "DataFrame":
    """Of one view's parameters and the constants, or of all values."""
    labels, views = estimate.model.labels(), [one.name for one in estimate.views]
    if view is not None:
        if view not in views:
            raise unknown_name("view", view, views)
        names = _pandas().Index([labels[name] for name in estimate.names], name="name")
        return _pandas().DataFrame(estimate.covariance.of_view(views.index(view)), names, names)
    places = [(one, labels[name]) for one in views for name in estimate.free.parameter_names]
    places += [(ALL_VIEWS, labels[name]) for name in estimate.free.constant_names]
    index = _pandas().MultiIndex.from_tuples(places, names=["view", "name"])
    return _pandas().DataFrame(estimate.covariance.of_all(estimate.free.n_params), index, index)


def goodness_frame(estimate: Estimate) -> "DataFrame":
    index = _pandas().Index([*(view.name for view in estimate.views), ALL_VIEWS], name="view")
    return _pandas().DataFrame(estimate.goodness, index)


def fitted_frame(estimate: Estimate) -> "DataFrame":
    """A mean with its SD and N is one row, as it was typed."""
    names, views = estimate.model.names, estimate.views
    parts = [*map(_fitted_rows, views, estimate.curves, estimate.residuals)]
    spread = ["SD", "N"] if views[0].replicate is not None else []
    header = [*names.inputs, names.output, *spread, "prediction", "residual"]
    frame = _pandas().DataFrame(np.vstack(parts), columns=header)
    if names.outputs:
        frame[OUTPUT_INPUT] = np.take(names.outputs, frame[OUTPUT_INPUT].to_numpy(int))
        frame = frame.rename(columns={OUTPUT_INPUT: "column", names.output: "value"})
    if names.schedule_place is not None:
        frame = frame.drop(columns=names.inputs[names.schedule_place])
    column = names.view if names.view and names.view not in frame else "view"
    frame.insert(0, column, np.repeat([view.name for view in views], [*map(len, parts)]))
    return frame


def _fitted_rows(view: View, curve: Floats, residuals: Floats) -> Floats:
    if view.replicate is None:
        return np.column_stack([view.X, view.y, curve, residuals])
    firsts, means, deviations, counts = as_typed(view)
    misses = np.add.reduceat(residuals, firsts) / counts
    return np.column_stack([view.X[firsts], means, deviations, counts, curve[firsts], misses])


def estimates_frame(table: Mapping[str, Floats], estimate: Estimate) -> "DataFrame":
    rows = [
        [view.name, name, *column[at]]
        for at, view in enumerate(estimate.views)
        for name, column in table.items()
    ]
    return (
        _pandas()
        .DataFrame(rows, columns=["view", "name", "value", "low", "high"])
        .set_index(["view", "name"])
    )


def frame_of(rows: list[list[Any]], columns: list[str]) -> "DataFrame":
    return _pandas().DataFrame(rows, columns=columns).set_index(columns[:2])


def inverse_frame(rows: list[list[object]], header: list[str]) -> "DataFrame":
    numbers = [[np.nan if cell == "" else cell for cell in row[:-1]] for row in rows]
    return _pandas().DataFrame(numbers, columns=header[:-1]).assign(note=[row[-1] for row in rows])


def band_frame(table: Floats, rows: Any, outputs: Sequence[str]) -> "DataFrame":
    index = rows.index if isinstance(rows, _pandas().DataFrame) else None
    return _pandas().DataFrame(table, index, header_for(outputs, True))


def _pandas() -> Any:
    """It takes longer to load than a small fit, and the command line has no need of it."""
    return import_module("pandas")
