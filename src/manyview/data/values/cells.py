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
        or bool(_NUMBER.fullmatch(cell.translate(_SIGNS)))
    )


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
    if not looks_numeric(cell) or is_duration(cell):
        return None
    text = cell.translate(_SIGNS).replace(" ", "").replace("'", "").lower()
    if "inf" not in text and not _WRITTEN[decimal_mark].fullmatch(text):
        return None
    grouping = "," if decimal_mark == "." else "."
    return float(text.replace(grouping, "").replace(decimal_mark, ".").replace("d", "e"))


def evident_decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark in the first number that can be read only one way."""
    for cell in cells:
        if ("," in cell or "." in cell) and not could_be_thousands(cell):
            readable = [mark for mark in ".," if to_number(cell, mark) is not None]
            if len(readable) == 1:
                return readable[0]
    return None


def could_be_thousands(cell: str) -> bool:
    return _MAYBE_THOUSANDS.fullmatch(cell.translate(_SIGNS)) is not None
