"""Reads files for a saved model, finding the columns that it was fitted on."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

from manyview.core.headers import header_unit, without_unit
from manyview.data.events.format import with_event_columns
from manyview.data.layouts.long import as_measured, widened
from manyview.data.layouts.summaries import as_replicates
from manyview.data.layouts.wide import narrowed
from manyview.data.readers import as_chosen, as_in_file, load_tables, options_given
from manyview.data.roles.columns import (
    Columns,
    column_names,
    find_column,
    has_column,
    skipped,
    units_of,
)
from manyview.data.roles.labels import lookalikes
from manyview.data.tables import Layout, Table
from manyview.data.values.notations import with_uncertainties
from manyview.data.values.times import Origins, with_times
from manyview.data.values.units import as_meant, same_unit
from manyview.errors import UserError, advising_beyond, counted, listed
from manyview.expression.tree import input_column, role, symbols
from manyview.model.model import Model
from manyview.model.names import Names


def load_for_model(
    model: Model,
    paths: Sequence[Path],
    asked: Columns,
    layout: Layout,
    with_y: bool,
    is_inverse: bool,
) -> list[Table]:
    """The files' tables as they were typed, with the rows and the columns that the user means."""
    names = model.names
    wanted = [asked.y or names.all_outputs[0]] if is_inverse else asked.x or names.given_inputs
    layout = replace(
        layout, names=as_in_file(wanted, asked), y_is_named=not with_y or bool(asked.y)
    )
    with advising_beyond(options_given(asked, layout)):
        return as_chosen(load_tables(paths, layout), replace(asked, dose=names.dose), layout)


def read_for_model(
    model: Model,
    tables: Sequence[Table],
    asked: Columns,
    layout: Layout,
    with_y: bool,
    is_inverse: bool = False,
) -> tuple[list[Table], Columns, Origins]:
    """Without `with_y`, the tables need no y. For an inverse, they need no first input."""
    names, is_refit = model.names, with_y and not is_inverse
    with advising_beyond(options_given(asked, layout)):
        tables, asked = _with_a_column_for_each(names, tables, asked, layout, is_refit)
        first = tables[0]
        columns = replace(
            asked,
            view=asked.views or view_columns(model, first),
            sigma=asked.sigma or _own_name(first, names.sigma),
            levels=level_columns(model, first),
            dose=None if is_inverse else _dose_column(names, first, is_needed=is_refit),
        )
        columns = replace(columns, x=_inputs(model, first, columns, is_inverse))
        outputs = _outputs(names, first, columns, is_refit) if with_y else []
        columns = columns.with_outputs(outputs, columns.sigmas[: len(outputs) or 1])
        theirs = dict(zip(names.given_inputs[is_inverse:], columns.x, strict=False))
        theirs |= dict(zip(names.all_outputs, outputs, strict=False))
        theirs |= {names.dose: columns.dose} if names.dose and columns.dose else {}
        if not is_inverse:
            columns = with_schedule_columns(names, first, columns, theirs)
        if with_y:
            tables, columns = with_uncertainties(tables, columns)
        tables, origins = in_models_terms(model, tables, columns, theirs, layout.time_format)
    return tables, columns, origins


def with_schedule_columns(
    names: Names, table: Table, columns: Columns, theirs: Mapping[str, str]
) -> Columns:
    """With the table's columns of events, and with the inputs that the model holds."""
    found = with_event_columns(table, columns)
    return replace(
        columns,
        events=found.events,
        is_event_table=found.is_event_table,
        drivers=[theirs[name] for name in names.held],
        holds_all=True,
    )


def _with_a_column_for_each(
    names: Names, tables: Sequence[Table], asked: Columns, layout: Layout, is_refit: bool
) -> tuple[Sequence[Table], Columns]:
    """From means with their SDs, from a column for each view, or from a long table."""
    if is_refit and (layout.wide or not (asked.y or asked.sigma or names.sigma)):
        tables = [*map(as_replicates, tables)]
    if layout.wide:
        own = asked.x or [name for name in names.given_inputs if has_column(tables[0], name)]
        return narrowed(tables, replace(asked, x=own, y=asked.y or names.all_outputs[0]))
    if asked.measured and is_refit:
        values = [name for name in asked.outputs if has_column(tables[0], name)]
        things = [name for name in asked.outputs if name not in values] or names.all_outputs
        parts = replace(
            asked,
            view=asked.views
            or [name for name in names.view_columns if has_column(tables[0], name)],
            x=asked.x or [name for name in names.given_inputs if has_column(tables[0], name)],
            dose=_own_name(tables[0], names.dose),
        )
        sigmas = asked.sigmas or [*filter(None, [_own_name(tables[0], names.sigma)])]
        tables, found = widened(tables, parts.with_outputs([*values, *things], sigmas))
        return tables, replace(found, view=asked.view, x=asked.x)
    if asked.measured:
        return tables, as_measured(tables[0], asked)
    return tables, asked


def _own_name(table: Table, ours: str | None) -> str | None:
    """How to ask the table for a column of the model's, which it may have without the unit."""
    spellings = (ours, without_unit(ours)) if ours else ()
    return next((name for name in spellings if has_column(table, name)), None)


def _dose_column(names: Names, table: Table, is_needed: bool) -> str | None:
    dose = _own_name(table, names.dose)
    if names.dose and is_needed and not dose:
        raise UserError(f"{table.origin} needs the column {names.dose}, with the views' doses.")
    return dose


def _goes_by_name(names: Names, table: Table) -> bool:
    """Names count only if both the model and the table have real ones."""
    are_made_up = all(re.fullmatch(r"column\d+|X\d*", name) for name in names.given_inputs)
    return bool(table.header) and not are_made_up


def _unassigned(table: Table, columns: Columns) -> list[str]:
    taken = (*columns.views, columns.sigma, columns.y, *columns.levels, *columns.x)
    unwanted = skipped(table, columns.skip)
    names = enumerate(column_names(table))
    return [name for place, name in names if name not in taken and place not in unwanted]


def _inputs(model: Model, table: Table, columns: Columns, is_inverse: bool) -> list[str]:
    ours = model.names.given_inputs
    used = [input_column(name) + 1 for name in symbols(model.tree) if role(name) == "input"]
    count = (len(ours) or max(used, default=1)) - is_inverse
    if columns.x:
        inputs = [*columns.x]
    elif _goes_by_name(model.names, table):
        inputs = [_own_name(table, name) or name for name in ours[is_inverse:]]
    else:
        inputs = _unassigned(table, columns)[:count]
    if len(inputs) != count:
        raise UserError(f"The model needs {counted(count, 'input column')}, not {len(inputs)}.")
    return inputs


def _outputs(names: Names, table: Table, columns: Columns, needs_all: bool) -> list[str]:
    rest, ours = _unassigned(table, columns), names.all_outputs
    first = columns.y or (ours[0] if _goes_by_name(names, table) or not rest else rest[-1])
    further = (columns.further_y or ours[1:]) if needs_all else []
    if needs_all and len(further) != len(ours[1:]):
        raise UserError(f"The model explains {listed(ours)}. Give a --y for each.")
    return [_own_name(table, name) or name for name in (first, *further)]


def view_columns(model: Model, table: Table) -> Sequence[str]:
    """The model's own, or else the one that has whole labels, as our tables do."""
    for names in (model.names.view_columns, [model.names.view or "view"], ["view"]):
        if names and all(has_column(table, name) for name in names):
            return names
    return level_columns(model, table) if model.population and model.population.is_random else ()


def for_views_by(model: Model, columns: Sequence[str]) -> Model:
    """Without its own views if the rows name only their groups, or diet 1 would be chick 1."""
    own = {*model.names.view_columns} or {model.names.view or "view"}
    levels = model.population.levels if model.population and model.population.is_random else {}
    is_by_level = columns and {*columns} <= {*levels} and {*columns} != own
    return replace(model, parameters={}) if is_by_level else model


def level_columns(model: Model, table: Table) -> list[str]:
    """Those of a population's groups that the table has."""
    return [
        name
        for name in (model.population.levels if model.population else ())
        if has_column(table, name)
    ]


def check_new_labels(model: Model, labels: Iterable[str]) -> None:
    """A slip must not pass for a new member of a population."""
    for alike in lookalikes(dict.fromkeys([*model.parameters, *labels])):
        if alike[0] in model.parameters and alike[-1] not in model.parameters:
            raise UserError(
                f"The model has no view {alike[-1]!r}. Did you mean {alike[0]!r}? If it is a new "
                "view, give it a label that differs more."
            )


def in_models_terms(
    model: Model,
    tables: Sequence[Table],
    columns: Columns,
    theirs: Mapping[str, str],
    time_format: str | None = None,
) -> tuple[list[Table], Origins]:
    """With times as the model counts them. `theirs` has the tables' names for its columns."""
    units = {ours: model.names.units.get(ours) or header_unit(ours) or "" for ours in theirs}
    by_theirs = {theirs[ours]: unit for ours, unit in units.items()}
    tables, origins = with_times(tables, columns, time_format, by_theirs, model.names.origins)
    if origins and not model.names.origins:
        raise UserError(f"{tables[0].origin} has dates, but the model wasn't fitted to dates.")
    for table, (ours, fitted) in product(tables, units.items()):
        name = column_names(table)[find_column(table, theirs[ours])]
        given = units_of(table, [name]).get(name) or (name != ours and header_unit(name))
        if fitted and given and not same_unit(as_meant(ours, fitted), as_meant(name, given)):
            raise UserError(
                f"The model has {without_unit(ours)} in {fitted}, but {table.origin} has it in "
                f"{given}. Convert the column."
            )
    return tables, origins
