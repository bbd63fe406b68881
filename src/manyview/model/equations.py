"""A system's equations as text and LaTeX, and as it is stored."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from manyview.core.schedules import Dose, Schedule, in_order
from manyview.core.views import OUTPUT_PLACE
from manyview.errors import UserError
from manyview.expression.latex import to_latex
from manyview.expression.system import System
from manyview.expression.text import to_text
from manyview.expression.tree import Node, Symbol, input_column, role, symbols
from manyview.model.names import Names, quoted
from manyview.model.parser import parse


def as_text(system: System, names: Names, labels: Mapping[str, str]) -> list[str]:
    """As `--formula` takes them."""
    spelling = {symbol: quoted(label) for symbol, label in labels.items()} | {repr(math.pi): "pi"}
    time, lines = "t" if _is_just_t(system, labels) else to_text(system.time, spelling), []
    for kind, name, tree in system.equations(names.all_outputs, labels.__getitem__):
        left = f"d{quoted(name)}/d{time}" if kind == "rate" else quoted(name)
        left += f"({system.origin:.15g})" if kind == "first" else ""
        left = f"f({left})" if kind == "scale" else left
        lines.append(f"{left} = {to_text(tree, spelling)}")
    return lines


def _is_just_t(system: System, labels: Mapping[str, str]) -> bool:
    """Unless the time's own name is needed, since dS/ddate reads badly."""
    (time,), used = (
        symbols(system.time),
        {one for part in system.operands[1:] for one in symbols(part)},
    )
    return time not in used and len(labels[time]) > 1 and "t" not in labels.values()


def latex_sides(
    system: System,
    outputs: Mapping[str, str],
    labels: Mapping[str, str],
    spelling: Mapping[str, str],
) -> list[tuple[str, Node]]:
    """Each left side, ready, and the right one. `outputs` and `spelling` have LaTeX by name."""
    states = {name: Symbol(symbol) for symbol, name in system.state_labels.items()}
    time, sides = "t" if _is_just_t(system, labels) else to_latex(system.time, spelling), []
    for kind, name, tree in system.equations(outputs, labels.__getitem__):
        left = outputs[name] if kind == "output" else to_latex(states[name], spelling)
        if kind == "scale":
            left = f"f({left})"
        if kind == "rate":
            left = rf"\frac{{\mathrm{{d}}{left}}}{{\mathrm{{d}}{time}}}"
        sides.append((f"{left}({system.origin:.15g})" if kind == "first" else left, tree))
    return sides


def to_dict(system: System) -> dict[str, Any]:
    parts = {"rates": system.rates, "first_values": system.firsts, "outputs": system.outputs}
    content = {
        "time": to_text(system.time),
        "states": [*system.states],
        **{key: [*map(to_text, nodes)] for key, nodes in parts.items()},
        "origin": system.origin,
    }
    content |= {} if system.dosed is None else {"dosed": system.dosed}
    content |= {"dose_scale": to_text(system.dose_scale[0])} if system.dose_scale else {}
    schedules = {
        view: [*map(_schedule_to_dict, periods)] for view, periods in system.schedules.items()
    }
    return content | {"held": [*system.held], "schedules": schedules}


def _schedule_to_dict(schedule: Schedule) -> dict[str, Any]:
    doses, inputs = [*map(list, schedule.doses)], schedule.inputs.tolist()
    return {"start": schedule.start, "doses": doses, "inputs": inputs}


def _schedule_from_dict(content: Any, n_held: int) -> Schedule:
    doses = in_order(Dose(*map(float, dose)) for dose in content["doses"])
    inputs = np.array(content.get("inputs", []), float).reshape(-1, 1 + n_held)
    start = None if content.get("start") is None else float(content["start"])
    numbers = np.concatenate([np.ravel(doses), inputs.ravel(), [start or 0]])
    if not np.isfinite(numbers).all() or any(min(dose[2:]) < 0 for dose in doses):
        raise ValueError(content)
    return Schedule(doses, inputs, start)


def from_dict(content: Any) -> System:
    damaged = UserError("The model's `system` is damaged. Fit it again.")
    try:
        system = _system_from_dict(content)
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise damaged from error
    n_states, dosed = len(system.states), system.dosed
    used = [input_column(name) for name in symbols(system) if role(name) == "state"]
    is_sound = (
        len(content["first_values"]) == len(content["states"]) == n_states
        and n_states > max(used, default=-1)
        and system.outputs
        and content["time"] in ("X", "X1")
        and (dosed is None or (type(dosed) is int and 0 <= dosed < n_states))
        and all(place > (system.schedule_place or 0) for place in system.held)
        and all(system.schedules.values())
        and math.isfinite(system.origin)
    )
    if not is_sound:
        raise damaged
    return system


def _system_from_dict(content: Any) -> System:
    rates, firsts, outputs = (
        [parse(text) for text in content[key]] for key in ("rates", "first_values", "outputs")
    )
    by_state = dict(zip(map(str, content["states"]), rates, strict=True))
    system = System.made_of(content["time"], by_state, firsts, outputs, float(content["origin"]))
    if "dose_scale" in content:
        system = system.with_dose_scale(parse(content["dose_scale"]))
    dosed, held = content.get("dosed"), tuple(map(int, content.get("held", ())))
    boluses = {view: [{"doses": doses}] for view, doses in content.get("doses", {}).items()}
    schedules = {
        view: tuple(_schedule_from_dict(period, len(held)) for period in periods)
        for view, periods in content.get("schedules", boluses).items()
    }
    place = OUTPUT_PLACE + (len(outputs) > 1) if held or dosed is not None else None
    return replace(system, dosed=dosed, held=held, schedule_place=place, schedules=schedules)
