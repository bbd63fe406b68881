"""How labels sort. The Snakefile imports this."""

import math
import re

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)


def natural_key(name: str) -> tuple[list[str | tuple[int, str]], str]:
    """data_2 before data_10."""
    parts = re.split(r"([0-9]+)", name.casefold())
    digits = [part.lstrip("0") for part in parts]
    return [(len(digits[i]), digits[i]) if i % 2 else part for i, part in enumerate(parts)], name


def label_key(label: str) -> tuple[float, tuple[list[str | tuple[int, str]], str]]:
    """Labels that are numbers come first, by size, so -5 and 0.25 stand before 0.5."""
    is_number = _NUMBER.fullmatch(label)
    return (float(label), ([], label)) if is_number else (math.inf, natural_key(label))
