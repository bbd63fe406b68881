"""A mean, an SD and an N in place of replicates, as Prism keeps them."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from manyview.core.headers import without_unit
from manyview.core.views import Array, Floats, View
from manyview.data.roles.columns import column_names, read_numbers
from manyview.data.tables import Table, check_length, taken
from manyview.errors import UserError

_SPELLINGS = {
    "mean": "mean|avg|average",
    "sd": r"s\.?d\.?|std?\.? ?dev\.?|std",
    "sem": r"s\.?e\.?m?\.?|std?\.? ?err\.?",
    "cv": "% ?cv|cv ?%",
    "n": "n|count",
}
STATISTIC = "|".join(_SPELLINGS.values())


def statistic(name: str) -> str | None:
    bare = without_unit(name)
    return next((kind for kind, form in _SPELLINGS.items() if re.fullmatch(form, bare, re.I)), None)


def are_summaries(names: Sequence[str]) -> bool:
    kinds = {*map(statistic, names)}
    return "mean" in kinds and bool(kinds & {"sd", "sem", "cv"})


def as_replicates(table: Table) -> Table:
    """N rows with just that mean and SD, which give a normal likelihood all that the real ones do.

    Without an N, the means stand alone.
    """
    names = column_names(table)
    if not are_summaries(names):
        return table
    named = {kind: name for name in reversed(names) if (kind := statistic(name))}
    _check_computed(table, named)
    kept = [place for place, name in enumerate(names) if not statistic(name)]
    mean, output = read_numbers(table, [named["mean"]])[:, 0], names.index(named["mean"])
    rows, remark = np.arange(len(mean)), "the spreads, which come without an N"
    if "n" in named:
        rows, mean = _spread_out(table, named, mean)
    columns = [taken(table.columns[place], rows) for place in kept]
    typed = {kept.index(place): texts for place, texts in table.typed.items() if place in kept}
    return replace(
        table,
        header=[names[place] for place in (*kept, output)],
        numbers=np.array(table.numbers)[rows].tolist(),
        columns=[*columns, mean],
        left_out=table.left_out if "n" in named else (*table.left_out, remark),
        is_summarised="n" in named,
        typed={place: [texts[row] for row in rows] for place, texts in typed.items()},
    )


def _check_computed(table: Table, named: dict[str, str]) -> None:
    """An SD is of the mean as it was typed, and fits no other function of that."""
    mean, spread = named["mean"], next(named[kind] for kind in ("sd", "sem", "cv") if kind in named)
    for name, sources in table.sources.items() if "n" in named else ():
        is_stale = spread not in table.sources if name == mean else mean in sources
        if is_stale and statistic(name) not in ("sd", "sem", "cv"):
            raise UserError(
                f"{table.origin}: {name} is computed from a mean, and {spread} no longer fits it. "
                f"Compute both under their own names, {mean} and {spread}, or give --y {name} to "
                "fit the means alone."
            )


def replicate_numbers(table: Table) -> Floats:
    """Each stand-in's place among those of one typed row, from 0."""
    return places_in_runs(np.diff(table.numbers, prepend=np.nan) != 0)


def places_in_runs(is_first: Array) -> Floats:
    """How many rows each lies after the latest that is marked as a first."""
    rows = np.arange(len(is_first))
    return np.asarray(rows - np.maximum.accumulate(rows * is_first), float)


def as_typed(view: View) -> tuple[Array, Floats, Floats, Array]:
    """The reverse of `as_replicates`: each typed row's first stand-in, and its mean, SD and N.

    They are rounded to 13 digits, which takes off what making the stand-ins has added.
    """
    firsts = np.arange(len(view)) if view.replicate is None else np.flatnonzero(view.replicate == 0)
    counts = np.diff(firsts, append=len(view))
    means = np.add.reduceat(view.y, firsts) / counts
    squares = np.add.reduceat((view.y - np.repeat(means, counts)) ** 2, firsts)
    deviations = np.sqrt(squares / np.where(counts > 1, counts - 1, np.nan))
    sizes = np.maximum.reduceat(np.abs(view.y), firsts).clip(1e-300)
    digits = (12 - np.floor(np.log10(sizes))).astype(int).tolist()
    means, deviations = (
        np.array([*map(round, one.tolist(), digits)]) for one in (means, deviations)
    )
    return firsts, means, deviations, counts


def _spread_out(table: Table, named: dict[str, str], mean: Floats) -> tuple[Array, Floats]:
    kind = next(one for one in ("sd", "sem", "cv") if one in named)
    spread, n = read_numbers(table, [named[kind], named["n"]]).T
    n = np.where(np.isnan(mean), 1, n)
    for row in np.flatnonzero(~((n >= 1) & (n == np.rint(n)) & ((spread >= 0) | (n == 1))))[:1]:
        raise UserError(
            f"{table.origin}, row {table.numbers[row]}: a mean needs a whole {named['n']} from 1 "
            f"up, and above 1 a {named[kind]} from 0 up."
        )
    check_length(int(n.sum()), table.origin)
    factor = {"sd": 1, "sem": np.sqrt(n), "cv": np.abs(mean) / 100}[kind]
    deviation = np.where(n > 1, spread * factor, 0)
    rows = np.repeat(np.arange(len(n)), n.astype(int))
    steps = np.arange(len(rows)) - (np.cumsum(n) - (n + 1) / 2)[rows]
    return rows, mean[rows] + steps * (deviation / np.sqrt(n * (n + 1) / 12))[rows]
