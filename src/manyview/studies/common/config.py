"""A study's config, with a type for each key. A test keeps it in step with the schema."""

from collections.abc import Mapping
from dataclasses import MISSING, dataclass, field, fields, is_dataclass
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

Part = TypeVar("Part")

DEFAULT_MEMORY_MB = 2000


@dataclass(frozen=True)
class Caps:
    max_size: int
    max_params: int
    max_constants: int | Literal["engine's own"] | None = "engine's own"


@dataclass(frozen=True, kw_only=True)
class Contestant:
    """What an engine's set-up and a regression method have in common."""

    env: str | None = None
    label: str | None = None
    color: str | None = None
    memory_mb: int = DEFAULT_MEMORY_MB
    expected_seconds: float | None = None
    from_paper: bool = False


@dataclass(frozen=True, kw_only=True)
class EngineDefinition(Contestant):
    adapter: str
    aggregation: str | None = None
    max_constants: int | None = None
    options: dict[str, Any] = field(default_factory=dict)  # for the adapter's Options


@dataclass(frozen=True, kw_only=True)
class MethodDefinition(Contestant):
    """`settings`, `untuned` and `grid` hold the estimator's own arguments."""

    estimator: str
    settings: dict[str, Any] = field(default_factory=dict)
    untuned: dict[str, Any] = field(default_factory=dict)
    grid: list[dict[str, list[Any]]] | None = None


@dataclass(frozen=True, kw_only=True)
class TableDefinition:
    path: str | list[str] | None = None
    view: str | None = None
    x: str | list[str] | None = None
    y: str | None = None


@dataclass(frozen=True, kw_only=True)
class DatasetDefinition(TableDefinition):
    sigma: str | None = None
    source: str | None = None
    corrupt_a_view: bool | None = None
    label: str | None = None
    x_label: str | None = None
    y_label: str | None = None
    view_labels: dict[str, str] = field(default_factory=dict)
    shown_views: int | None = None
    figure: int | None = None


@dataclass(frozen=True)
class RegressionConfig:
    methods: list[str]
    datasets: list[str]
    tune: bool
    folds: int
    train_fraction: float
    time_limit: float
    dataset_definitions: dict[str, TableDefinition]
    method_definitions: dict[str, MethodDefinition]


@dataclass(frozen=True)
class RaceConfig:
    peers: list[str]
    ours: dict[str, str]  # the set-up that stands for manyview, by event
    seconds: float
    configs: list[str]
    budgets: list[float]
    with_study: bool
    laws: list[str] | None
    law_config: str
    law_seeds: list[int]
    noise: float


@dataclass(frozen=True)
class Config:
    name: str
    datasets: list[str]
    engines: list[str]
    configs: list[str]
    seeds: list[int]
    time_limit: float
    grace: float
    max_job_hours: float
    operators: list[str]
    train_fraction: float
    best_model_by: Literal["train", "test"]
    data_mirror: str | None
    stored_results: str | None
    partial: bool
    skip_unavailable: bool
    default_study: Literal["multiview", "regression"]
    config_definitions: dict[str, Caps]
    engine_definitions: dict[str, EngineDefinition]
    dataset_definitions: dict[str, DatasetDefinition]
    regression: RegressionConfig
    race: RaceConfig


def typed(kind: type[Part], content: Mapping[str, Any]) -> Part:
    """From content that the schema has accepted."""
    hints = get_type_hints(kind)
    return kind(**{name: _typed_value(hints[name], value) for name, value in content.items()})


def _typed_value(hint: Any, value: Any) -> Any:
    if get_origin(hint) is dict:
        return {name: _typed_value(get_args(hint)[1], item) for name, item in value.items()}
    return typed(hint, value) if isinstance(hint, type) and is_dataclass(hint) else value


def as_written(part: Any) -> Any:
    """The reverse of `typed`, without the keys that are at their defaults."""
    if isinstance(part, dict):
        return {name: as_written(value) for name, value in part.items()}
    if not is_dataclass(part):
        return part
    return {
        one.name: as_written(value)
        for one in fields(part)
        if (value := getattr(part, one.name))
        != (one.default if one.default_factory is MISSING else one.default_factory())
    }


def listed(value: str | list[str] | None) -> list[str]:
    return [value] if isinstance(value, str) else value or []
