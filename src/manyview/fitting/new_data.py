"""Reads files for a saved model, finding the columns that it was fitted on."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

from manyview.data.layouts.summaries import as_replicates
from manyview.data.layouts.wide import narrowed
from manyview.data.readers import load_tables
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
from manyview.data.values.times import Origins, with_times
from manyview.data.values.units import as_meant, header_unit, same_unit, without_unit
from manyview.errors import UserError, counted, listed
from manyview.expression.tree import input_column, role, symbols
from manyview.model.model import Model


def read_for_model(
    model: Model,
    paths: Sequence[Path],
    asked: Columns,
    layout: Layout,
    with_y: bool,
    is_inverse: bool = False,
) -> tuple[list[Table], Columns, Origins]:
    """Without `with_y`, the files need no y. For an inverse, they need no first input."""
    names = replace(
        model.names, inputs=(*model.names.given_inputs,), output=model.names.all_outputs[0]
    )
    tables = load_tables(
        paths,
        replace(
            layout,
            names=[asked.y or names.output] if is_inverse else asked.x or names.inputs,
            y_is_named=not with_y or bool(asked.y),
        ),
    )
    if with_y and not is_inverse and (layout.wide or not (asked.y or asked.sigma or names.sigma)):
        tables = [*map(as_replicates, tables)]
    if layout.wide:
        own = asked.x or [name for name in names.inputs if has_column(tables[0], name)]
        tables, asked = narrowed(tables, replace(asked, x=own, y=asked.y or names.output))
    first = tables[0]

    def present(*candidates: str | None) -> str | None:
        return next((name for name in candidates if name and has_column(first, name)), None)

    views, sigma = asked.views or view_columns(model, first), asked.sigma or present(names.sigma)
    used = [input_column(name) + 1 for name in symbols(model.tree) if role(name) == "input"]
    n_inputs = len(names.inputs) or max(used, default=1)
    others = [
        name
        for name in column_names(first)
        if name not in (*views, sigma, asked.y, *level_columns(model, first))
    ]
    others = [
        name
        for name in others
        if not asked.skip or find_column(first, name) not in skipped(first, asked.skip)
    ]
    # Names count only if both the model and the files have real ones.
    by_name = first.header and not all(
        re.fullmatch(r"column\d+|X\d*", name) for name in names.inputs
    )
    known = [present(name, without_unit(name)) or name for name in names.inputs]
    if is_inverse:
        known, n_inputs = known[1:], n_inputs - 1
    inputs = list(asked.x or (known if by_name else others[:n_inputs]))
    if len(inputs) != n_inputs:
        raise UserError(f"The model needs {counted(n_inputs, 'input column')}, not {len(inputs)}.")
    dose = present(names.dose, without_unit(names.dose or ""))
    if names.dose and with_y and not is_inverse and not dose:
        raise UserError(f"{first.origin} needs the column {names.dose}, with the views' doses.")
    further = asked.further_y or [
        present(one, without_unit(one)) or one for one in names.outputs[1:]
    ]
    if with_y and not is_inverse and len(further) != len(names.outputs[1:]):
        raise UserError(f"The model explains {listed(names.all_outputs)}. Give a --y for each.")
    rest = [name for name in others if name not in inputs]
    output = asked.y or (names.output if by_name or not rest else rest[-1])
    output = present(output, without_unit(output)) or output
    columns = Columns(
        views,
        inputs,
        output if with_y else None,
        sigma,
        levels=level_columns(model, first),
        further_y=further if with_y and not is_inverse else (),
        further_sigma=asked.further_sigma if with_y else (),
        dose=None if is_inverse else dose,
    )
    theirs = dict(zip(names.inputs[is_inverse:], inputs, strict=False))
    theirs |= dict(zip(names.all_outputs, [output, *further], strict=True)) if with_y else {}
    theirs |= {names.dose: dose} if names.dose and dose else {}
    tables, origins = in_models_terms(model, tables, columns, theirs, layout.time_format)
    return tables, columns, origins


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
