"""Dates, with or without their times of day."""

import re
from collections.abc import Callable, Sequence
from datetime import datetime

import numpy as np

from manyview.core.views import Array, Floats
from manyview.data.values.cells import DATE, is_missing
from manyview.data.values.durations import DAY, seconds_of
from manyview.errors import UserError

_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ][\d:.]+ ?(Z|[-+][\d:]+)?)?")
_EPOCH = datetime(1970, 1, 1)
_ORDERS = {
    "month first": ("%Y %m %d", "%m %d %Y", "%m %d %y"),
    "day first": ("%Y %m %d", "%d %m %Y", "%d %m %y"),
}
_WORDED = ("%d %b %Y", "%d %b %y", "%d %B %Y", "%b %d %Y", "%B %d %Y")


def read_dates(
    cells: Sequence[str], views: Sequence[Array], form: str | None, place_of: Callable[[int], str]
) -> tuple[Floats, bool]:
    """Seconds since 1970, and whether it is known which number is the day.

    `views` has each one's rows. Where 03/05 and 03/06 are minutes apart in one order and a month
    in the other, the rows settle it.
    """
    import pandas as pd  # here, since it is slow to load

    stated = np.array([not is_missing(cell) for cell in cells])
    is_iso = np.array([bool(_ISO.fullmatch(cell)) for cell in cells])
    texts, seconds = np.array(cells, object), np.full(len(cells), np.nan)
    for rows, pattern in ((is_iso, "ISO8601"), (stated & ~is_iso, form)):
        if pattern and rows.any():
            try:
                read = pd.to_datetime(texts[rows], format=pattern, utc=True, errors="coerce")
            except (ValueError, re.error) as error:
                raise UserError(f"--time-format can't be {pattern!r}: {error}.") from error
            seconds[rows] = (read - pd.Timestamp(0, tz="UTC")).total_seconds()
    readings = [seconds]
    if not form and (others := stated & ~is_iso).any():
        readings = [seconds.copy() for _ in _ORDERS]
        for reading, order in zip(readings, _ORDERS, strict=True):
            reading[others] = _in_order(texts[others].tolist(), order)
    whole = [one for one in readings if not np.isnan(one[stated]).any()]
    if not whole:
        row = max(int(np.argmax(np.isnan(one) & stated)) for one in readings)
        raise UserError(
            f"{place_of(row)}: {cells[row]!r} is not a date like the others. Correct it, or give "
            "their form as --time-format, such as '%d/%m/%Y %H:%M'."
        )
    if np.array_equal(whole[0], whole[-1], equal_nan=True):
        return whole[0], True
    gaps = [
        np.concatenate([np.diff(np.sort(one[rows[stated[rows]]])) for rows in views])
        for one in whole
    ]
    if np.allclose(gaps[0], gaps[1], rtol=0, atol=1e-3):
        return whole[0], False
    longest = [one.max() for one in gaps]
    if min(longest) > DAY / 2 or max(longest) < DAY:
        row = int(np.argmax((whole[0] != whole[1]) & stated))
        raise UserError(
            f"{place_of(row)}: {cells[row]!r} could have the day or the month first. Give the "
            "dates' form as --time-format, such as '%d/%m/%Y' or '%m/%d/%y %H:%M'."
        )
    return whole[int(np.argmin(longest))], True


def _in_order(cells: list[str], order: str) -> list[float]:
    parts = [match.groups() if (match := DATE.fullmatch(cell)) else ("", None) for cell in cells]
    days = {day: _midnight(day, order) for day in {day for day, _ in parts}}
    return [days[day] + (seconds_of(clock) if clock else 0) for day, clock in parts]


def _midnight(day: str, order: str) -> float:
    forms = (*_ORDERS["day first" if "." in day else order], *_WORDED)
    for form in forms:
        try:
            return (datetime.strptime(re.sub(r"\W+", " ", day), form) - _EPOCH).total_seconds()
        except ValueError:
            continue
    return np.nan


def as_text(seconds: float) -> str:
    return str(np.datetime64(round(seconds * 1e6), "us").item()).removesuffix(" 00:00:00")
