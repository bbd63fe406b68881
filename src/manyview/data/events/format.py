"""The columns of an event table, as NONMEM and nlmixr2 define them, in any letter case."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from manyview.core.headers import without_unit
from manyview.data.roles.columns import Columns, column_names, find_column, skipped
from manyview.data.tables import Table, distinct_cells, only_rows
from manyview.data.values.cells import is_date, is_missing, looks_numeric
from manyview.errors import UserError

HONOURED = ("EVID", "MDV", "ADDL", "II", "SS", "RATE", "DUR", "TINF", "CMT", "C")

_WHICH_Y = "If it says what was measured, give it as --measured."
# These change nothing while they have one value.
_REFUSED_IF_SEVERAL = {
    "CMT": f"{_WHICH_Y} If all doses go to one state and there is one y, add --skip {{}}.",
    "DVID": _WHICH_Y,
    "YTYPE": _WHICH_Y,
    "PCMT": _WHICH_Y,
    "ADM": "Doses can go to one state only. Choose their rows with --where.",
    "DATE": "Count the time across days with --compute, and add --skip {}.",
}
# And these while they are empty or 0.
_REFUSED_IF_USED = {
    "CENS": "Write a y beyond a limit as <0.25 or >100, and add --skip {}.",
    "LIMIT": "If it needn't count, add --skip {}.",
    "CONT": "Write each event in one row, and add --skip {}.",
    "L2": "Errors are taken to be independent. If that will do, add --skip {}.",
    "TAU": "If it is the interval between doses, call it II. If not, add --skip {}.",
}


def _by_kind(table: Table, taken: set[int]) -> dict[str, str]:
    names = enumerate(column_names(table))
    return {without_unit(name).upper(): name for place, name in names if place not in taken}


def with_event_columns(table: Table, asked: Columns) -> Columns:
    """Finds the format's columns among those that have no other part. Refuses what isn't honoured.

    A table has events if it has EVID or MDV, or doses. Under a rate law, AMT holds the doses. A
    table in the format itself also gives ID, TIME and DV their usual parts.
    """
    found = _by_kind(table, _taken(table, asked))
    has_rates = bool(asked.mentioned and asked.mentioned.time)
    dose = asked.dose or (found.get("AMT") if has_rates else None)
    if not (dose or found.keys() & {"EVID", "MDV"}):
        return asked
    _refuse_others(table, found)
    events = {kind: found[kind] for kind in HONOURED if kind in found}
    if "C" in events and _stated(table, events["C"]) - {"0"}:  # it is a concentration, then
        del events["C"]
    if asked.measured_cmt:
        events["CMT"] = asked.measured_cmt
    is_amt = dose and without_unit(column_names(table)[find_column(table, dose)]).upper() == "AMT"
    asked = replace(asked, dose=dose, events=events)
    if not (is_amt or events.keys() - {"C"} or "DV" in _by_kind(table, set())):
        return asked
    asked = replace(
        asked,
        view=asked.views or found.get("ID"),
        default_x=[found["TIME"]] if "TIME" in found else [],
        default_y=[found["DV"]] if "DV" in found else [],
        is_event_table=True,
    )
    if asked.mentioned:
        return asked
    return replace(asked, x=asked.x or asked.default_x, y=asked.y or found.get("DV"))


def _taken(table: Table, asked: Columns) -> set[int]:
    """The columns that an option names, or that a formula uses as inputs."""
    parts = [*asked.views, *asked.x, *asked.outputs, *asked.sigmas, *asked.conditions]
    parts += [*asked.levels, *filter(None, (*asked.beside_y, asked.measured_cmt))]
    mentioned = asked.mentioned
    words = {*mentioned.words} - {*mentioned.subjects} if mentioned else set()
    used = {
        place
        for place, name in enumerate(column_names(table))
        if {name, without_unit(name)} & words
    }
    return {find_column(table, name) for name in parts} | skipped(table, asked.skip) | used


def _stated(table: Table, name: str) -> set[str]:
    """Its distinct cells, without gaps."""
    cells = table.columns[find_column(table, name)]
    if not isinstance(cells, list):
        return {f"{value:.15g}" for value in np.unique(cells[~np.isnan(cells)])}
    distinct = {cell for cell in {*cells} if not is_missing(cell)}
    return {
        f"{float(cell):.15g}" if cell.replace(".", "", 1).isdecimal() else cell for cell in distinct
    }


def _refuse_others(table: Table, found: Mapping[str, str]) -> None:
    for kind, name in found.items():
        if kind not in _REFUSED_IF_SEVERAL and kind not in _REFUSED_IF_USED:
            continue
        values = _stated(table, name) - ({"0"} if kind != "DATE" else set())
        if kind == "DATE" and any(map(is_date, values)) and _has_clock(table, found):
            continue
        if len(values) > (kind in _REFUSED_IF_SEVERAL):
            advice = (_REFUSED_IF_SEVERAL | _REFUSED_IF_USED)[kind].format(name)
            state = "has several values" if kind in _REFUSED_IF_SEVERAL else "is in use"
            raise UserError(
                f"{table.origin}: the column {name} {state}, and manyview can't honour that. "
                + advice
            )


def _has_clock(table: Table, found: Mapping[str, str]) -> bool:
    """Times of day are read together with the dates beside them."""
    return "TIME" in found and any(":" in cell for cell in _stated(table, found["TIME"]))


def without_comments(table: Table, has_doses: bool) -> Table:
    """In an event table, a row that starts with C or # is a comment, as is one with C under C."""
    found = _by_kind(table, set())
    if not (has_doses or found.keys() & {"EVID", "MDV", "AMT"}):
        return table
    own = {column_names(table).index(found["C"])} if "C" in found else set()
    is_comment = np.zeros(len(table.numbers), bool)
    for place in {0} | own:
        if not isinstance(cells := table.columns[place], list):
            continue
        distinct = distinct_cells(cells)
        comments = {cell for cell in distinct if cell[:1] in ("C", "c", "#")}
        others = [cell for cell in distinct if cell not in comments and not is_missing(cell)]
        # Among words, as in the labels "control" and "treated", a C is just a letter.
        if comments and (others or place in own) and all(map(looks_numeric, others)):
            is_comment |= np.fromiter(map(comments.__contains__, cells), bool, len(cells))
    return only_rows(table, np.flatnonzero(~is_comment)) if is_comment.any() else table
