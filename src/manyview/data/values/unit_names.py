"""The spellings of units that can be read only one way. Anything else is a label."""

import re
import unicodedata
from functools import cache

_PREFIXES = ("", *"fpnumckMGT")
_PREFIXED = "m g s L l mol M Pa Hz J W V A N K Ω eV Bq Gy Sv Da bar cal S F C T H Wh"
# Alone they are as often a sample, a quantity or another unit.
_UNSURE = {
    "S",
    "F",
    "C",
    "T",
    "H",
    "TA",
    "TC",
    "TS",
    "TN",
    "TM",
    "MS",
    "MM",
    "MC",
    "GC",
    "pH",
    "fl",
    "cM",
}
_SYMBOLS = {
    **{prefix + base: prefix + base for prefix in _PREFIXES for base in _PREFIXED.split()},
    **{name: name for name in ("h", "d", "dL", "dl", "dm", "hPa", "ha", "atm", "psi", "mmHg", "Å")},
    **{
        name: name
        for name in ("rad", "rpm", "cP", "pc", "kpc", "Mpc", "ft", "lb", "ppm", "Gyr", "Myr")
    },
    **{
        "%": "percent",
        "°": "degree",
        "°C": "degC",
        "°F": "degF",
        "°K": "K",
        "ppb": "ppb",
        "1": "1",
    },
}
_WORDS = {
    "second": "sec second",
    "ms": "msec millisecond",
    "minute": "min minute",
    "hour": "hr hour",
    "day": "day",
    "week": "wk week",
    "month": "month",
    "year": "yr year",
    "degC": "degc celsius",
    "degF": "degf fahrenheit",
    "degree": "deg degree",
    "meter": "meter metre",
    "liter": "liter litre",
    **{
        word: word
        for word in ("gram", "kelvin", "volt", "ohm", "watt", "joule", "torr", "inch", "percent")
    },
}
_BY_WORD = {
    word + end: name
    for name, words in _WORDS.items()
    for word in words.split()
    for end in ("", "s")
}
_FACTOR = re.compile(r"(?P<name>[^\W\d]+|°[CFK]?|%|1)(?:(?:\*\*|\^)?(?P<power>-?\d(?:\.\d+)?))?")
_TIMES = re.compile(r"\s*(?:(?<!\*)\*(?!\*)|[·⋅\u00d7])\s*|\s+")
_RUN_TOGETHER = ("mK", "ms", "mN", "mV", "mS")  # in W/mK or ms-1, the m may be a metre


@cache
def in_pint(text: str, takes_words: bool = False) -> str | None:
    """As Pint reads it rightly, or None. With `takes_words`, Pint's own long names count too."""
    text = (
        unicodedata.normalize("NFKC", text.replace("º", "°"))
        .replace("\u2212", "-")
        .replace("μ", "u")
    )
    above, *below = (part.strip() for part in re.sub(r"° (?=[CFK]\b)", "°", text).split("/"))
    factors = []
    for sign, part in [(1, above or "1"), *((-1, one) for one in below)]:
        is_bracketed = part[:1] + part[-1:] == "()"
        pieces = _TIMES.split(part[1:-1] if is_bracketed else part)
        if sign < 0 and len(pieces) > 1 and not is_bracketed:  # mol/L·s
            return None
        for match in map(_FACTOR.fullmatch, pieces):
            if not match or not (name := _name(match["name"], takes_words, text != match["name"])):
                return None
            power = sign * float(match["power"] or 1)
            if match["name"] in _RUN_TOGETHER and power < 0 and (match["name"] == "mK" or sign > 0):
                return None
            factors.append(name if power == 1 else f"{name}**{power:g}")
    return "*".join(factors) if text else None


def _name(typed: str, takes_words: bool, is_part: bool) -> str | None:
    if typed in _SYMBOLS and (typed not in _UNSURE or (is_part and typed in ("S", "T"))):
        return _SYMBOLS[typed]
    is_long = takes_words and re.fullmatch(r"[a-z_]{4,}", typed)
    return _BY_WORD.get(typed.casefold()) or (typed if is_long else None)
