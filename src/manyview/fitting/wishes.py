"""What a user says of a formula's values: which are shared or fixed, their starts and bounds."""

import math
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from manyview.core.errors import UserError, unknown_name
from manyview.fitting.request import Request
from manyview.fitting.sketch import Sketch
from manyview.model.inference import Bounds


def with_wishes(sketch: Sketch, request: Request, others: Collection[str] = ()) -> Sketch:
    """`others` are names that may be meant for another law."""
    starts = {name: _finite(one, "--start", name) for name, one in _pairs(request.start, "--start")}
    fixed = {name: _finite(one, "--fix", name) for name, one in _pairs(request.fix, "--fix")}
    bounds = {name: _bounds(one, name) for name, one in _pairs(request.bound, "--bound")}
    shared = [request.shared] if isinstance(request.shared, str) else list(request.shared)
    for name in (*shared, *starts, *fixed, *bounds):
        if name not in (*sketch.names, *others):
            raise unknown_name("value of the formula", name, [*sketch.names, *others])
    for name in starts.keys() & fixed.keys():
        raise UserError(f"{name} is fixed, so it takes no --start.")
    # A named law's own range gives way to a fixed value, but not to a start.
    for name, value, known in [
        *((name, value, {**sketch.bounds, **bounds}) for name, value in starts.items()),
        *((name, value, bounds) for name, value in fixed.items()),
    ]:
        low, high = known.get(name, (value, value))
        if not low <= value <= high:
            raise UserError(f"{name}={value:g} lies outside its bounds, {low:g} to {high:g}.")
    return replace(
        sketch.sharing(shared),
        starts=starts,
        bounds={**sketch.bounds, **bounds},
        fixed={
            name: one for name, one in {**sketch.fixed, **fixed}.items() if name in sketch.names
        },
    )


def _pairs(given: Any, flag: str) -> list[tuple[str, Any]]:
    """From a mapping, or from texts like NAME=V."""
    if isinstance(given, Mapping):
        return list(given.items())
    pairs: dict[str, str] = {}
    for text in [given] if isinstance(given, str) else given:
        name, sign, value = (part.strip() for part in str(text).rpartition("="))
        if not sign:
            form = "NAME=LO:HI, such as k=0:inf" if flag == "--bound" else "NAME=V, such as k=0.5"
            raise UserError(f"Give {flag} as {form}, and not as {text!r}.")
        if name in pairs:
            raise UserError(f"{flag} is given twice for {name}.")
        pairs[name] = value
    return list(pairs.items())


def _number(given: Any) -> float:
    try:
        return float(given)
    except (TypeError, ValueError):
        return math.nan


def _finite(given: Any, flag: str, name: str) -> float:
    if not math.isfinite(value := _number(given)):
        raise UserError(f"{flag} needs a finite number for {name}, like 0.5, and not {given!r}.")
    return value


def _bounds(given: Any, name: str) -> Bounds:
    match given.split(":") if isinstance(given, str) else given:
        case [low, high]:
            low = -math.inf if low in (None, "") else _number(low)
            high = math.inf if high in (None, "") else _number(high)
            if low < high:
                return low, high
    raise UserError(
        f"The bounds of {name} must be a lower and a higher number, like 0:inf, and not {given!r}. "
        "To hold a value, use --fix."
    )
