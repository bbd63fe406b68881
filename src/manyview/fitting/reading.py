"""A user's data, read and checked for a fit."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress, product
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from manyview.core.views import Dataset, joined
from manyview.data.covariance import with_covariance
from manyview.data.readers import dataset_of, read_dataset
from manyview.data.roles.columns import Columns, Mentioned, names_matching
from manyview.data.roles.labels import warn_of_lookalikes
from manyview.data.tables import Layout
from manyview.data.values.units import column_units
from manyview.errors import UserError, counted, listed, unknown_name
from manyview.model.families import family_for
from manyview.model.families.family import Family
from manyview.search.conditions.conditioning import check_conditions
from manyview.specifying.equations import Equations
from manyview.specifying.library.laws import every_law, find_named
from manyview.specifying.options import ByName, FitOptions

_LARGEST = 1e140  # and its inverse; beyond, squares overflow

logger = logging.getLogger(__name__)


def read(
    data: Any,
    options: FitOptions,
    view: Any,
    x: Any,
    y: Any,
    sigma: Any,
    formulas: Sequence[str] = (),
    laws: Sequence[str] = (),
) -> Dataset:
    """`data` is a DataFrame or paths, and the others name its columns, as laws may too."""
    inputs, views, outputs, sigmas = map(_as_list, (x, view, y, sigma))
    if any(np.ndim(one) or isinstance(one, float) for one in (*views, *outputs, *sigmas, *inputs)):
        raise UserError(
            "x, y, view and sigma take the names of columns. For arrays, use MultiViewRegressor."
        )
    columns = Columns(
        [*map(str, views)],
        [*map(str, inputs)],
        None,
        None,
        options.condition,
        options.trials,
        options.limit,
        [*map(str, options.skip)],
        options.level_columns,
        dose=options.dose_column,
        mentioned=mentioned_in(options, formulas, laws),
        where=options.where,
        compute=options.assignments,
        measured=options.measured,
        sigma_x=options.sigma_x,
        keeps_positions=options.covariance is not None,
    ).with_outputs([*map(str, outputs)], [*map(str, sigmas)])
    layout = Layout(
        options.header,
        options.delimiter,
        options.sheet,
        options.wide,
        options.encoding,
        options.time_format,
    )
    paths = data if isinstance(data, list | tuple) else [data]
    if paths and all(isinstance(one, str | PathLike) for one in paths):
        dataset = read_dataset([*map(Path, paths)], columns, layout)
    else:
        dataset = _of_frame(data, columns, layout)
    return dataset if options.covariance is None else with_covariance(dataset, options.covariance)


def _of_frame(data: Any, columns: Columns, layout: Layout) -> Dataset:
    from manyview.data.formats.frames import frame_table  # here, since pandas is slow to load

    if replace(layout, wide=False, time_format=None) != Layout():
        raise UserError("header, delimiter, sheet and encoding apply only to a file.")
    labels = [*(columns.views or ["view"]), *columns.levels, *filter(None, [columns.measured])]
    return dataset_of([frame_table(data, labels)], columns, layout)


def mentioned_in(
    options: FitOptions, formulas: Sequence[str] = (), laws: Sequence[str] = ()
) -> Mentioned | None:
    """What the laws say of the columns' parts. None unless one is a system."""
    texts = [text for text in (*formulas, options.formula) if isinstance(text, str)]
    systems = [Equations.of(one) for one in texts if "=" in one]
    if found := [one.mentioned for one in systems if one.are_several]:
        words = [word for one in found for word in one.words]
        drivers = [word for one in found for word in one.drivers or ()]
        return replace(found[0], words=words, drivers=drivers)
    names = [*filter(None, (*laws, options.law))]
    library = every_law(options.library) if names else []
    has_rates = options.rates or any(find_named(name, library).has_rates for name in names)
    return (
        Mentioned("t", is_search=options.rates and options.source != "formula")
        if has_rates
        else None
    )


def _as_list(names: Any) -> list[Any]:
    if isinstance(names, Sequence) and not isinstance(names, str):
        return list(names)
    return [] if names is None else [names]


def prepared(dataset: Dataset, options: FitOptions) -> tuple[Dataset, Family]:
    """With all its units, and with its noise. Refuses what can't be fitted."""
    options.check()
    for name in {*map(str, options.order)} - {*(views := [view.name for view in dataset.views])}:
        raise unknown_name("view", name, views)
    if (
        (dataset.outputs or dataset.dose_column)
        and options.source != "formula"
        and not options.rates
    ):
        choice = (
            f" Or choose one of {listed(dataset.outputs)} with --y." if options.measured else ""
        )
        raise UserError(
            f"Several --y need --rates, or a --formula with an equation for each.{choice}"
        )
    family = family_for(dataset, options.errors, options.robust)
    if options.source == "engine" and (
        dataset.trials_column or dataset.views[0].censored is not None
    ):
        raise UserError(f"The engine {options.engine} can't take trials, or rows beyond a limit.")
    if options.absolute_sigma and family.base.HAS_SCALE and options.errors != "counts":
        raise UserError(
            "--absolute-sigma takes the noise as it is given, so it needs --sigma, --covariance, "
            "--trials or --errors counts."
        )
    if dataset.covariance is not None and (options.robust or options.aggregation):
        raise UserError("--covariance doesn't go with --robust or --aggregation.")
    if options.reference is not None and options.reference not in (
        views := [
            *(dataset.levels_of(options.group) if options.group else ()),
            *(view.name for view in dataset.views),
        ]
    ):
        raise unknown_name("reference view", options.reference, views)
    for column, view in product(dataset.levels, dataset.views):
        if view.name not in dataset.levels[column]:
            raise UserError(f"View {view.name!r} has no {column}.")
    names = {view.name for view in dataset.views}
    levels = {
        column: {view: one for view, one in known.items() if view in names}
        for column, known in dataset.levels.items()
    }
    dataset = replace(dataset, levels=levels)
    for column in levels:
        warn_of_lookalikes(dataset.levels_of(column), f"levels of {column}")
    if dataset.is_summarised and (options.robust or options.errors in ("log", "counts")):
        raise UserError(
            "Means with their SDs can stand for replicates only under normal noise. Leave out "
            "--robust and --errors, or fit the replicates themselves."
        )
    if dataset.conditions:
        check_conditions(dataset)
    _check_sizes(dataset)
    columns = [
        *dataset.given_inputs,
        *filter(None, [dataset.dose_column]),
        *(dataset.outputs or [dataset.output]),
    ]
    units = column_units(columns, _declared_units(dataset, columns, options.unit), dataset.units)
    if options.unit and (bare := [one for one in columns if one not in units]):
        logger.warning(
            "Units count only once every column has one. Still without: %s.", ", ".join(bare)
        )
    return replace(dataset, units=units), family


def _declared_units(dataset: Dataset, columns: Sequence[str], declared: ByName) -> list[str]:
    """Each as COL=UNIT, with the column's own name for whichever spelling of it was typed."""
    if isinstance(declared, Mapping):
        declared = [f"{name}={unit}" for name, unit in declared.items()]
    spelled = []
    for text in declared:
        name, sign, unit = text.rpartition("=")
        meant = [columns[place] for place in names_matching(columns, name.strip())]
        if not meant and name.isdecimal():
            meant = [*dataset.header[int(name) - 1 : int(name)]]
        spelled.append(f"{meant[0]}={unit}" if sign and len(meant) == 1 else text)
    return spelled


def _check_sizes(dataset: Dataset) -> None:
    whole, lengths = joined(dataset.views), np.array([*map(len, dataset.views)])
    starts = np.cumsum(lengths) - lengths
    sizes = np.maximum.reduceat(np.abs(whole.y), starts)
    for view in compress(
        dataset.views, (sizes > 0) & ((sizes <= 1 / _LARGEST) | (sizes >= _LARGEST))
    ):
        raise UserError(
            f"{dataset.output} is about {view.scale:.0e} in view {view.name!r}, and its "
            "squares can't be held in float64. Give it in another unit."
        )
    lost = [
        view.name for view in dataset.views if view.censored is not None and view.censored.all()
    ]
    if lost:
        logger.warning(
            "Every row is beyond a limit in %s, such as %r.", counted(len(lost), "view"), lost[0]
        )
    is_flat = np.maximum.reduceat(whole.y, starts) == np.minimum.reduceat(whole.y, starts)
    alike = compress(dataset.views, is_flat & (lengths > 1))
    if flat := [view.name for view in alike if view.censored is None or not view.censored.all()]:
        logger.warning(
            "%s is constant in %s, such as %r.", dataset.output, counted(len(flat), "view"), flat[0]
        )
    for name, size in zip(dataset.inputs, np.abs(whole.X).max(axis=0), strict=True):
        if size and not 1 / _LARGEST < size < _LARGEST:
            raise UserError(
                f"{name} is about {size:.0e}, and its squares can't be held in float64. "
                "Give it in another unit."
            )
    spans = np.ptp(whole.X, axis=0)
    for name in {*np.array(dataset.inputs)[spans == 0].tolist()} & {*dataset.given_inputs}:
        logger.warning("%s never varies, so no law can show its effect.", name)
