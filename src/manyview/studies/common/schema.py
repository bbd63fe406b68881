"""Checks a config against its schema and its adapters, with messages that name the choices."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from functools import cache
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin, get_type_hints

from pydantic import BeforeValidator, Field, ValidationError, create_model

from manyview.engines import adapters
from manyview.errors import UserError, unknown_name
from manyview.expression.operators import OPERATORS
from manyview.studies.common.config import Config, EngineDefinition, OrNull, Section, guessed
from manyview.studies.common.scoring.scores import Scoring

Checked = TypeVar("Checked", bound=Section)

_NOT_KEYS = ("[key]", "by name", "by number", "by column")  # which pydantic puts in a path
_BOUNDS = {
    "greater_than": "it must be above {gt:g}",
    "greater_than_equal": "it has a minimum of {ge:g}",
    "less_than": "it must be below {lt:,.10g}",
    "less_than_equal": "it has a maximum of {le:,.10g}",
}


def checked_config(content: Mapping[str, Any]) -> Config:
    config = _validated(Config, content)
    engines, configs, race = config.engine_definitions, config.config_definitions, config.race
    _check_choices("datasets", "dataset", config.datasets, config.dataset_definitions)
    _check_choices("engines", "engine", config.engines, engines)
    _check_choices("configs", "config", config.configs, configs)
    _check_choices("operators", "operator", config.operators, OPERATORS)
    _check_choices("race.peers", "engine", race.peers, engines)
    _check_choices("race.ours", "engine", race.ours.values(), engines)
    _check_choices("race.configs", "config", race.configs, configs)
    _check_choices("race.law_config", "config", [race.law_config], configs)
    try:
        Scoring.of(config.scores, config.rank_by)
    except UserError as error:
        raise UserError(f"In the config: {error}") from error
    checked = {name: checked_engine(name, engine.as_written()) for name, engine in engines.items()}
    return config.model_copy(update={"engine_definitions": checked})


def checked_engine(name: str, content: Mapping[str, Any]) -> EngineDefinition:
    """With its options checked against its adapter's."""
    engine = _validated(EngineDefinition, content, ("engine_definitions", name))
    schema = _options_schema(adapters.load(engine.adapter).Options)
    options = _validated(schema, engine.options, ("engine_definitions", name, "options"))
    return engine.model_copy(update={"options": options.as_written()})


@cache
def _options_schema(options: type) -> type[Section]:
    hints = get_type_hints(options)
    declared: dict[str, Any] = {
        one.name: (_option_type(hints[one.name], one.metadata.get("minimum", 1)), None)
        for one in fields(options)
    }
    return create_model("Options", __base__=Section, **declared)


def _option_type(hint: Any, minimum: int) -> Any:
    """An adapter's whole numbers are counts."""
    if get_origin(hint) is Literal:
        return Annotated[hint, BeforeValidator(guessed)]
    if get_origin(hint) in (list, tuple, Sequence):
        return list[_option_type(get_args(hint)[0], minimum)]  # type: ignore[misc]
    if len(kinds := get_args(hint)) == 2 and kinds[1] is type(None):
        return OrNull[_option_type(kinds[0], minimum)]  # type: ignore[misc]
    if hint is int:
        return Annotated[int, Field(ge=minimum)]
    return hint if hint in (bool, float, str) else Annotated[Any, BeforeValidator(guessed)]


def _validated(schema: type[Checked], content: Any, where: tuple[str, ...] = ()) -> Checked:
    try:
        return schema.model_validate(content)
    except ValidationError as error:
        raise UserError("\n".join(_explain(one, where) for one in error.errors())) from error


def _check_choices(key: str, kind: str, chosen: Iterable[str], choices: Iterable[str]) -> None:
    for name in chosen:
        if name not in choices:
            raise UserError(f"In the config, {key}: {unknown_name(kind, name, choices)}")


def _explain(error: Mapping[str, Any], where: tuple[str, ...]) -> str:
    found, details = error["input"], error.get("ctx", {})
    match error["type"]:
        case "value_error":
            problem = str(details["error"])
        case "literal_error":
            choices = re.findall(r"[\w.-]+", details["expected"].replace(" or ", ", "))
            problem = str(unknown_name("value", found, choices))
        case "list_type":
            problem = f"{found!r} is not a list. Write it in brackets: [{found}]."
        case "model_type" | "dict_type":
            problem = f"{found!r} is not a set of keys with values."
        case "missing":
            problem = "This key is required."
        case bound if bound in _BOUNDS:
            problem = f"{found} is not allowed; {_BOUNDS[bound].format(**details)}."
        case _:
            problem = f"{found!r} is not allowed. {error['msg']}."
    path = ".".join(str(step) for step in (*where, *error["loc"]) if step not in _NOT_KEYS)
    return f"In the config{', ' if path else ''}{path}: {problem}"
