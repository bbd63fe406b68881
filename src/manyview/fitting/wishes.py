"""What a user says of a formula's values: which are shared or fixed, their starts and bounds."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from manyview.core.errors import UserError, unknown_name
from manyview.fitting.formula import read_formula
from manyview.fitting.request import Request
from manyview.model.inference import Bounds
from manyview.model.tree import Node, role, symbols


@dataclass(frozen=True)
class Wishes:
    """By our symbols."""

    labels: Mapping[str, str] = field(default_factory=dict)  # the user's, where they differ
    starts: Mapping[str, float] = field(default_factory=dict)
    bounds: Mapping[str, Bounds] = field(default_factory=dict)
    fixed: Mapping[str, float] = field(default_factory=dict)  # they are constants of the model
    like: Mapping[str, float] = field(default_factory=dict)  # values whose branch to take


def read_law(
    formula: str, request: Request, inputs: Sequence[str], output: str
) -> tuple[Node, Wishes]:
    starts = {name: _finite(one, "--start", name) for name, one in _pairs(request.start, "--start")}
    fixed = {name: _finite(one, "--fix", name) for name, one in _pairs(request.fix, "--fix")}
    bounds = {name: _bounds(one, name) for name, one in _pairs(request.bound, "--bound")}
    shared = [request.shared] if isinstance(request.shared, str) else list(request.shared)
    tree, labels = read_formula(formula, inputs, output, [*shared, *fixed])
    ours = {labels.get(name, name): name for name in symbols(tree) if role(name) != "input"}
    for name in (*shared, *starts, *fixed, *bounds):
        if name not in ours:
            raise unknown_name("value of the formula", name, ours)
    for name in starts.keys() & fixed.keys():
        raise UserError(f"{name} is fixed, so it takes no --start.")
    for name, value in (starts | fixed).items():
        low, high = bounds.get(name, (value, value))
        if not low <= value <= high:
            raise UserError(f"{name}={value:g} lies outside its bounds, {low:g} to {high:g}.")
    return tree, Wishes(
        labels,
        {ours[name]: value for name, value in starts.items()},
        {ours[name]: ends for name, ends in bounds.items() if name not in fixed},
        {ours[name]: value for name, value in fixed.items()},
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
