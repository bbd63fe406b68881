"""A column's name, and the unit that may stand in brackets after it."""

import re

_WITH_UNIT = re.compile(r"(?P<name>.*?\S)\s*(?:\((?P<round>.+)\)|\[(?P<square>.+)\])")
_FUNCTION = re.compile(r"-?(log|ln|lg|exp|sqrt|sin|cos|tan)(_?(10|2|e))?", re.I)


def _with_unit(column: str) -> re.Match[str] | None:
    match = _WITH_UNIT.fullmatch(column)
    return None if not match or _FUNCTION.fullmatch(match["name"]) else match


def without_unit(column: str) -> str:
    """`time` for `time (h)`, but `log(T)` for itself."""
    return match["name"] if (match := _with_unit(column)) else column


def header_unit(column: str) -> str | None:
    """What stands in its brackets, which may be only a label."""
    return (match := _with_unit(column)) and (match["round"] or match["square"]).strip()
