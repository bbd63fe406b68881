"""Numbers and gaps as people type them."""

import re
import unicodedata
from collections.abc import Iterable

MISSING = frozenset(["", "na", "n/a", "#n/a", "nan", "null", "none", "-", "--", "?", "."])

# Typographic minus signs become "-"; the spaces and apostrophes that group digits are marked.
_SIGNS = str.maketrans("\u2212\u2013\u00a0\u202f\u2009\u2019", "--   '")
_NUMBER = re.compile(
    r"[-+]?(inf(inity)?|"
    r"(\d[\d.,]*|[.,]\d+|\d{1,3}([ ']\d{3})+([.,]\d+)?)([ed][-+]?\d+)?)",
    re.IGNORECASE | re.ASCII,
)
_PLAIN_NUMBER = re.compile(r"[-+]?\d+(\.\d*)?([eE][-+]?\d+)?", re.ASCII)
BEYOND = re.compile(r"([<≤>≥])=?\s*([-+]?[\d.,].*)")
BELOW = re.compile(r"(<|below)?\s*(blo?q|bql|bdl|blo?d|n\.?\s?d\.?|l?lo[qd]|not detected)", re.I)
DURATION = re.compile(
    r"((?P<days>-?\d+) days?,? \+?)?(?P<sign>[-\u2212])?(?P<first>\d+):(?P<second>[0-5]\d)"
    r"(:(?P<third>[0-5]\d))?([.,](?P<fraction>\d+))?(\s?(?P<half>[AaPp])[Mm])?"
)
DATE = re.compile(
    r"(\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|\d\d?[- ][A-Za-z]{3,9}[- ]\d{2,4}|[A-Za-z]{3,9} \d\d?,? \d{4})"
    r"(?:[T ,]+(\d\d?:\d\d.*))?"
)
# With a leading 0 in a part, as in 2020/01, or after a year, a slash parts a date. And the point
# in 1/1.000 may group thousands.
_FRACTION = re.compile(
    r"(-?(?:0|(?!(?:19|20)\d\d\b)[1-9]\d*)(?:\.\d+)?) ?/ ?(?!\d+\.\d{3}$)([1-9]\d*(?:\.\d+)?)",
    re.ASCII,
)
_PLUS_MINUS = re.compile(r"(.+?)\s*(?:±|\+/-|\+-)\s*(.+)")
_COMMON_POWER = re.compile(r"\((.+)\)\s*([eE][-+]?\d+)")
_CONCISE = re.compile(r"([-+]?\d+(?:([.,])(\d+))?)\s?\((\d+(?:[.,]\d+)?)\)([eE][-+]?\d+)?")
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_WRITTEN = {
    mark: re.compile(rf"[-+]?(\d*|[1-9]\d{{0,2}}(\{group}\d{{3}})+)(\{mark}\d*)?([ed].*)?", re.I)
    for mark, group in (".,", ",.")
}


def normalised(text: str) -> str:
    """Text that looks the same should be the same."""
    return text if text.isascii() else unicodedata.normalize("NFC", text).replace("\xa0", " ")


def unescaped(cell: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from running a text."""
    return cell[1:] if cell[:1] == "'" and cell.lstrip("'")[:1] in ("=", "@", "+", "-") else cell


def is_missing(cell: str) -> bool:
    return cell.casefold() in MISSING


def looks_numeric(cell: str) -> bool:
    return (
        is_plain_number(cell)
        or is_duration(cell)
        or _is_number(cell)
        or is_fraction(cell.replace(":", "/"))
        or bool(with_uncertainty(cell))
    )


def _is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell.translate(_SIGNS)) is not None


def is_fraction(cell: str) -> bool:
    return _FRACTION.fullmatch(cell) is not None


def with_uncertainty(cell: str) -> tuple[str, str] | None:
    """The value and its uncertainty, from 5.4±1.1, (5.4±1.1)e-3 or 3.873(35).

    Whole digits in brackets count in the value's last places, so the last is 3.873±0.035.
    """
    if "±" not in cell and "(" not in cell and "+" not in cell[1:]:
        return None
    if concise := _CONCISE.fullmatch(cell.translate(_SIGNS)):
        value, mark, decimals, digits, power = concise.groups("")
        if decimals and digits.isdecimal():
            digits = digits.rjust(len(decimals) + 1, "0")
            digits = digits[: -len(decimals)] + mark + digits[-len(decimals) :]
        return value + power, digits + power
    inner, power = found.groups() if (found := _COMMON_POWER.fullmatch(cell)) else (cell, "")
    if (parts := _PLUS_MINUS.fullmatch(inner)) and all(map(_is_number, parts.groups())):
        return parts[1] + power, parts[2] + power
    return None


def is_measurement(cell: str) -> bool:
    """A number, an excluded one, or a mark that it lies beyond a limit."""
    return (
        looks_numeric(cell)
        or is_starred(cell)
        or bool(BEYOND.fullmatch(cell) or BELOW.fullmatch(cell))
    )


def is_plain_number(cell: str) -> bool:
    return _PLAIN_NUMBER.fullmatch(cell) is not None


def is_duration(cell: str) -> bool:
    return DURATION.fullmatch(cell) is not None


def is_date(cell: str) -> bool:
    return DATE.fullmatch(cell) is not None


def is_starred(cell: str) -> bool:
    """Prism's mark on a value that is excluded."""
    return cell.endswith("*") and looks_numeric(cell[:-1].rstrip())


def to_number(cell: str, decimal_mark: str) -> float | None:
    """None if the cell is not a number written with that decimal mark."""
    if not _is_number(cell):
        if fraction := _FRACTION.fullmatch(cell):
            return float(fraction[1]) / float(fraction[2])
        pair = with_uncertainty(cell)
        return to_number(pair[0], decimal_mark) if pair else None
    text = cell.translate(_SIGNS).replace(" ", "").replace("'", "").lower()
    if "inf" not in text and not _WRITTEN[decimal_mark].fullmatch(text):
        return None
    grouping = "," if decimal_mark == "." else "."
    return float(text.replace(grouping, "").replace(decimal_mark, ".").replace("d", "e"))


def evident_decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark in the first number that can be read only one way."""
    for cell in (part for whole in cells for part in with_uncertainty(whole) or [whole]):
        if ("," in cell or "." in cell) and not could_be_thousands(cell):
            readable = [mark for mark in ".," if to_number(cell, mark) is not None]
            if len(readable) == 1:
                return readable[0]
    return None


def could_be_thousands(cell: str) -> bool:
    return _MAYBE_THOUSANDS.fullmatch(cell.translate(_SIGNS)) is not None
