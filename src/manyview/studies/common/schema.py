"""Checks a config against the schema, with messages that name the valid choices."""

import copy
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, get_type_hints

import yaml
from jsonschema import Draft202012Validator, ValidationError

from manyview.core.errors import UserError, unknown_name
from manyview.engines import adapters
from manyview.model.operators import OPERATORS
from manyview.studies.common.config import Config, typed

_JSON_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", type(None): "null"}
_FREE_FORM = ("settings", "grid", "untuned")  # an estimator's own arguments


def checked_config(config: Mapping[str, Any], schema_file: Path) -> Config:
    """Values get their proper types, since Snakemake reads the insides of `--config` as text."""
    schema = yaml.safe_load(schema_file.read_text(encoding="utf-8"))
    checked: dict[str, Any] = _check(copy.deepcopy(dict(config)), schema)
    for kind in ("dataset", "engine", "config"):
        _check_choices(f"{kind}s", kind, checked[f"{kind}s"], checked[f"{kind}_definitions"])
    _check_choices("operators", "operator", checked["operators"], OPERATORS)
    race = checked["race"]
    for key, kind, chosen in (
        ("peers", "engine", race["peers"]),
        ("ours", "engine", race["ours"].values()),
        ("configs", "config", race["configs"]),
        ("law_config", "config", [race["law_config"]]),
    ):
        _check_choices(f"race.{key}", kind, chosen, checked[f"{kind}_definitions"])
    for name, engine in checked["engine_definitions"].items():
        options = options_schema(adapters.load(engine["adapter"]).Options)
        where = ("engine_definitions", name, "options")
        engine["options"] = _check(engine.get("options", {}), options, where)
    for method in checked["regression"]["method_definitions"].values():
        method |= {key: _guessed(method[key]) for key in _FREE_FORM if key in method}
    return typed(Config, checked)


def options_schema(options: type) -> dict[str, Any]:
    hints = get_type_hints(options)
    properties = {
        one.name: _schema_of(hints[one.name]) | dict(one.metadata) for one in fields(options)
    }
    return {"type": "object", "additionalProperties": False, "properties": properties}


def _schema_of(hint: Any) -> dict[str, Any]:
    if get_origin(hint) is Literal:
        return {"enum": list(get_args(hint)), "type": _JSON_TYPES[type(get_args(hint)[0])]}
    kinds = get_args(hint) or (hint,)
    if get_origin(hint) in (list, tuple, Sequence):
        return {"type": "array", "items": _schema_of(kinds[0])}
    if not all(kind in _JSON_TYPES for kind in kinds):
        return {}
    return {"type": [_JSON_TYPES[kind] for kind in kinds]} | (
        {"minimum": 1} if int in kinds else {}
    )


def _check(value: Any, schema: Mapping[str, Any], where: tuple[str, ...] = ()) -> Any:
    value = _typed(value, schema)
    errors = Draft202012Validator(schema).iter_errors(value)
    if messages := [_explain(error, where) for error in errors]:
        raise UserError("\n".join(messages))
    return value


def _check_choices(key: str, kind: str, chosen: Iterable[str], choices: Iterable[str]) -> None:
    for name in chosen:
        if name not in choices:
            raise UserError(f"In the config, {key}: {unknown_name(kind, name, choices)}")


def _typed(value: Any, schema: Any) -> Any:
    if not isinstance(schema, Mapping):
        return value
    if isinstance(value, Mapping):
        others = schema.get("additionalProperties")
        return {
            str(key): _typed(item, schema.get("properties", {}).get(key, others))
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [_typed(item, schema.get("items")) for item in value]
    kinds = schema.get("type", ["string"])
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)  # NaN would pass every bound
    if isinstance(value, str) and "string" not in kinds:
        return _scalar(value)
    if isinstance(value, float) and value.is_integer():
        return int(value)  # 60 and 60.0 are one setting
    return str(value) if type(value) is int and "string" in kinds else value


def _guessed(value: Any) -> Any:
    """Text that reads as a number becomes one: YAML takes 1e-4 for text."""
    if isinstance(value, Mapping):
        return {key: _guessed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_guessed(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        raise UserError(f"In the config, a method's setting is {value}. It must be finite.")
    if not isinstance(value, str) or value == "none":  # a word that estimators use
        return value
    read = _scalar(value)
    return float(value) if type(read) is int and "." in value else read


def _scalar(text: str) -> Any:
    try:
        return _typed(float(text), {"type": "number"})
    except ValueError:
        return {"true": True, "false": False, "null": None, "none": None}.get(text.lower(), text)


def _explain(error: ValidationError, where: tuple[str, ...]) -> str:
    path = ".".join(map(str, (*where, *error.absolute_path)))
    schema: Any = error.schema
    found: Any = error.instance
    problem = f"{error.message}."
    if error.validator == "additionalProperties":
        known = schema["properties"]
        problem = " ".join(
            str(unknown_name("key", key, known)) for key in found if key not in known
        )
    elif error.validator == "enum":
        problem = str(unknown_name("value", found, map(str, schema["enum"])))
    elif error.validator == "exclusiveMinimum":
        problem = f"{found} is not allowed; it must be above {schema['exclusiveMinimum']}."
    elif error.validator == "type" and schema["type"] == "array":
        problem = f"{found!r} is not a list. Write it in brackets: [{found}]."
    return f"In the config{', ' if path else ''}{path}: {problem}"
