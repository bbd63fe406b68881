"""A set-up with a `sweep` stands for one set-up for each combination of the swept values."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

from manyview.errors import UserError, unknown_name
from manyview.studies.common.config import EngineDefinition
from manyview.studies.common.schema import checked_engine

_SWEEPABLE = ("aggregation", "max_constants", "time_limit", "searched_views", "error_bars")


@dataclass(frozen=True)
class SetUp:
    definition: EngineDefinition  # without a sweep
    base: str  # the name that the config has it under
    swept: Mapping[str, Any]  # its own value of each swept setting


def set_ups_of(name: str, definition: EngineDefinition) -> dict[str, SetUp]:
    """By their names, such as mine-aggregation_worst-candidates_1000."""
    if not definition.sweep:
        return {name: SetUp(definition, name, {})}
    for key in definition.sweep:
        if key not in _SWEEPABLE and not key.startswith("options."):
            problem = unknown_name("setting", key, [*_SWEEPABLE, "options.NAME"])
            raise UserError(f"In the config, engine_definitions.{name}.sweep: {problem}")
    set_ups = {}
    for values in product(*definition.sweep.values()):
        swept = dict(zip(definition.sweep, values, strict=True))
        own_name = _name_with(name, swept)
        if own_name in set_ups:
            raise UserError(f"In the config, the sweep of {name} gives {own_name} twice.")
        set_ups[own_name] = SetUp(_definition_with(name, definition, swept), name, swept)
    return set_ups


def shown(value: Any) -> str:
    """A swept value, as the config spells it."""
    return value if isinstance(value, str) else json.dumps(value)


def short_name(key: str) -> str:
    return key.rpartition(".")[2]


def _name_with(name: str, swept: Mapping[str, Any]) -> str:
    settings = [f"{short_name(key)}_{shown(value)}" for key, value in swept.items()]
    return re.sub(r"[^A-Za-z0-9_.-]+", "_", "-".join([name, *settings]))


def _definition_with(
    name: str, definition: EngineDefinition, swept: Mapping[str, Any]
) -> EngineDefinition:
    """It has no colour of its own, since figures must tell it from the rest of its sweep."""
    content: dict[str, Any] = definition.as_written() | {"sweep": {}, "color": None}
    for key, value in swept.items():
        *sections, setting = key.split(".")
        section = content
        for step in sections:
            section = section.setdefault(step, {})
        section[setting] = value
    settings = ", ".join(f"{short_name(key)} {shown(value)}" for key, value in swept.items())
    content["label"] = f"{definition.label or name} ({settings})"
    return checked_engine(name, content)
