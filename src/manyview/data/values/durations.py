"""Durations and times of day, such as 26:30:00, 1:30.5 or 9:00 PM."""

import math
import re
from collections.abc import Callable, Sequence

import numpy as np

from manyview.core.views import Array, Floats
from manyview.data.values.cells import DURATION, is_missing
from manyview.errors import UserError

DAY = 86_400
MINUTES, HOURS, ELAPSED, CLOCK = "mm:ss", "h:mm", "h:mm:ss", "clock"
FORMS = (MINUTES, HOURS, ELAPSED, CLOCK)

_IN_HEADER = {
    MINUTES: r"(?<![:\w])(m+|min):(s+|sec)|[(\[]min(ute)?s?[)\]]",
    HOURS: r"\b(h+|hr):(m+|min)|[(\[](h|hr|hour)s?[)\]]",
}
_USUAL_STEP = 3  # times the longest other, for a step over midnight


def seconds_of(cell: str) -> float:
    """With the hours first. NaN if it is no duration."""
    if not (match := DURATION.fullmatch(cell)):
        return math.nan
    hours, fraction = int(match["first"]), float(f"0.{match['fraction'] or 0}")
    if match["half"]:
        hours = hours % 12 + (12 if match["half"] in "Pp" else 0)
    seconds: float = 3600 * hours + 60 * int(match["second"])
    seconds += int(match["third"]) + fraction if match["third"] else 60 * fraction
    return (-seconds if match["sign"] else seconds) + DAY * int(match["days"] or 0)


def read_durations(
    cells: Sequence[str], header: str, form: str | None, place_of: Callable[[int], str]
) -> tuple[Floats, str]:
    """Seconds, and the unit that the cells are written in."""
    seconds = np.array([*map(seconds_of, cells)])
    for row in np.flatnonzero(np.isnan(seconds)).tolist():
        if not is_missing(cells[row]):
            raise UserError(
                f"{place_of(row)}: {cells[row]!r} differs from the other cells. Write all of them "
                "as numbers, or all like 1:30:00."
            )
    is_short = np.array([cell.count(":") == 1 for cell in cells])
    stated = next((one for one, hint in _IN_HEADER.items() if re.search(hint, header, re.I)), None)
    # A spreadsheet takes a typed 25:30 for hours, and saves it as 25:30:00.
    is_padded = not np.any(seconds[~is_short] % 60 > 0)
    if is_padded and (form == MINUTES or (not form and stated == MINUTES and ":" in header)):
        return seconds / 60, "min"
    if not is_short.any():
        return seconds, "h"
    form = form or stated or _evident_form([*np.array(cells)[is_short]], seconds[~is_short])
    if form is None:
        row = int(np.argmax(is_short))
        raise UserError(
            f"{place_of(row)}: {cells[row]!r} could be hours and minutes, or minutes and seconds. "
            f"Say which, with --time-format {HOURS} or --time-format {MINUTES}."
        )
    if form != MINUTES:
        return seconds, "h"
    if is_padded and np.all(seconds[~is_short] >= DAY):
        return seconds / 60, "min"
    return np.where(is_short, seconds / 60, seconds), "min"


def _evident_form(short: list[str], long: Floats) -> str | None:
    if any(cell[-1] in "Mm" for cell in short):
        return HOURS
    has_fractions = any("." in cell or "," in cell for cell in short)
    return MINUTES if has_fractions or np.any(long < DAY) else None


def past_midnight(
    seconds: Floats, views: Sequence[Array], form: str | None, place_of: Callable[[int], str]
) -> Floats:
    """A clock goes on to 24 hours and beyond. `views` has each one's rows."""
    if form not in (None, HOURS, CLOCK) or not 0 <= np.nanmin(seconds) <= np.nanmax(seconds) < DAY:
        return seconds
    seconds = seconds.copy()
    for rows in (rows[~np.isnan(seconds[rows])] for rows in views):
        falls = np.diff(seconds[rows]) < 0
        is_clock = falls.any() and (form == CLOCK or _is_clock(seconds[rows], falls))
        if is_clock is None:
            raise UserError(
                f"{place_of(rows[1:][falls][0])}: the time falls back. If that is the next day, "
                f"give --time-format {CLOCK}. If these are durations, give --time-format {ELAPSED}."
            )
        if is_clock:
            seconds[rows[1:]] += DAY * np.cumsum(falls)
    return seconds


def _is_clock(seconds: Floats, falls: Array) -> bool | None:
    """None if it can't be told. Repeats start again early, and shuffled rows fall often."""
    steps, restarts = np.diff(seconds), seconds[1:][falls]
    goes_on = np.all(steps[falls] + DAY <= min(_USUAL_STEP * steps.max(), DAY / 2))
    is_repeated = np.all(restarts == seconds[0])
    if goes_on:
        return None if is_repeated and not seconds[0] else True
    is_shuffled = _USUAL_STEP * falls.sum() > len(falls) > 2 * _USUAL_STEP or steps.max() <= 0
    is_brief = seconds.max() < DAY / 4 or (is_repeated and seconds[0] < 3600)
    return False if is_shuffled or is_brief else None
