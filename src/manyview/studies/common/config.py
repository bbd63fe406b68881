"""A study's config: the one schema, which checks each key and converts it to its type.

Conversion is needed since Snakemake reads the insides of `--config` as text, and YAML 1e-4 too.
"""

import math
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Discriminator,
    Field,
    Tag,
    model_validator,
)

from manyview.data.expressions.grammar import check_condition
from manyview.errors import UserError, unknown_name
from manyview.studies.common.grid import PUBLISHED

Item = TypeVar("Item")

_YEAR = 31_536_000  # seconds


def guessed(value: Any) -> Any:
    """For settings without a declared type: text that reads as a number or a truth becomes one."""
    if isinstance(value, Mapping):
        return {key: guessed(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(guessed, value))
    if isinstance(value, float) and not math.isfinite(value):
        raise UserError(f"A setting is {value}. It must be finite.")
    if not isinstance(value, str) or value == "none":  # a word that estimators use
        return value
    if not re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?", value):
        return {"true": True, "false": False, "null": None, "none": None}.get(value.lower(), value)
    return int(number) if (number := float(value)).is_integer() and "." not in value else number


def _distinct(items: list[Item]) -> list[Item]:
    if len(set(items)) < len(items):
        raise UserError(f"{items} has non-unique elements.")
    return items


def _not_published(name: str) -> str:
    if name == PUBLISHED:
        raise UserError(f"The name {PUBLISHED} is that of the 2018 authors' runs.")
    return name


def _condition(text: str) -> str:
    check_condition(text)
    return text


def _within_shares(share: str) -> str:
    number, count = map(int, share.split("/"))
    if number > count:
        raise UserError(f"There is no share {number} of {count}.")
    return share


OrNull = Annotated[
    Item | None,
    BeforeValidator(lambda value: None if str(value).lower() in ("null", "none") else value),
]
Selection = Annotated[list[Item], Field(min_length=1), AfterValidator(_distinct)]
OneOrMore = Annotated[
    Selection[Item], BeforeValidator(lambda value: value if isinstance(value, list) else [value])
]
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$")]
OwnName = Annotated[Name, AfterValidator(_not_published)]
Seed = Annotated[int, Field(ge=0, lt=2**31)]
Seconds = Annotated[float, Field(gt=0, le=_YEAR)]
Fraction = Annotated[float, Field(gt=0, lt=1)]
Count = Annotated[int, Field(ge=1)]
MaxConstants = OrNull[Annotated[int, Field(ge=0, le=12)]]
Share = Annotated[str, Field(pattern=r"^[1-9]\d*/[1-9]\d*$"), AfterValidator(_within_shares)]
Arguments = Annotated[dict[str, Any], BeforeValidator(guessed)]
Values = Annotated[list[Any], BeforeValidator(guessed), Field(min_length=1)]
Aggregation = Literal["worst", "mean", "sum", "median", "best", "harmonic", "pooled"]


class Section(BaseModel, frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True):
    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, content: Any) -> Any:
        known = cls.model_fields
        if isinstance(content, Mapping) and (unknown := [k for k in content if k not in known]):
            raise UserError(" ".join(str(unknown_name("key", key, known)) for key in unknown))
        return content

    def as_written(self) -> dict[str, Any]:
        return self.model_dump(exclude_unset=True)


class Caps(Section, frozen=True):
    max_size: int = Field(ge=3, le=100)
    max_params: int = Field(ge=1, le=12)
    max_constants: MaxConstants = None  # unless it is written, the set-up's holds


class Contestant(Section, frozen=True):
    """What an engine's set-up and a regression method have in common."""

    env: str | None = None
    label: str | None = None
    color: Annotated[str, Field(pattern="^#[0-9A-Fa-f]{6}$")] | None = None
    memory_mb: Count = 2000
    expected_seconds: Annotated[float, Field(gt=0)] | None = None
    from_paper: bool = False


class EngineDefinition(Contestant, frozen=True):
    adapter: str
    aggregation: Aggregation | None = None
    max_constants: MaxConstants = None
    options: dict[str, Any] = {}  # for the adapter's Options
    time_limit: OrNull[Seconds] = None  # in place of the study's
    max_seeds: OrNull[Count] = None  # it runs only on the first of the study's seeds
    searched_views: OrNull[Count] = None  # its models are then refitted to the others
    error_bars: bool = True  # whether it gets the dataset's sigma
    sweep: dict[str, Values] = {}  # by setting


class MethodDefinition(Contestant, frozen=True):
    """`settings`, `untuned` and `grid` hold the estimator's own arguments."""

    estimator: str = Field(pattern=r"^\w+(\.\w+)+$")
    settings: Arguments = {}
    untuned: Arguments = {}
    grid: Annotated[list[dict[str, Values]], Field(min_length=1)] | None = None


class TableDefinition(Section, frozen=True):
    path: OneOrMore[str] = []
    view: str | None = None
    x: OneOrMore[str] = []
    y: str | None = None


class ByColumn(Section, frozen=True):
    column: str
    test: OneOrMore[str] = []  # the cells of test rows, if they don't say train and test


def _kind_of_split(split: Any) -> str:
    return "by column" if isinstance(split, Mapping | ByColumn) else "by name"


SplitKind = Annotated[
    Annotated[Literal["random", "edge", "blocks", "views"], Tag("by name")]
    | Annotated[ByColumn, Tag("by column")],
    Discriminator(_kind_of_split),
]


ShownViews = Annotated[
    Annotated[Count, Tag("by number")] | Annotated[Selection[str], Tag("by name")],
    Discriminator(lambda shown: "by name" if isinstance(shown, list) else "by number"),
]


class Edge(Section, frozen=True):
    input: str | None = None  # by default the only one
    side: Literal["high", "low"] = "high"
    scale: Literal["linear", "log"] = "linear"


class AcceptedLaw(Section, frozen=True):
    formula: str
    name: str | None = None  # in the library, where the engine `fit` may then not use it
    shared: list[str] = []
    bounds: dict[str, tuple[OrNull[float], OrNull[float]]] = {}
    errors: Literal["constant", "relative", "log"] = "constant"


class DatasetDefinition(TableDefinition, frozen=True):
    sigma: str | None = None
    where: Annotated[str, AfterValidator(_condition)] | None = None
    recipe: str | None = None
    split: SplitKind | None = None  # in place of the study's
    edge: Edge = Edge()
    law: AcceptedLaw | None = None
    source: Name | None = None
    corrupt_a_view: bool = False
    label: str | None = None
    x_label: str | None = None
    y_label: str | None = None
    input_names: OneOrMore[str] = []
    view_labels: dict[str, str] = {}
    shown_views: ShownViews | None = None
    log_x: bool | None = None  # by default as the scale of its edge
    log_y: bool = False
    figure: Annotated[int, Field(ge=3)] | None = None

    @property
    def has_a_split_for_each_seed(self) -> bool:
        return self.split in ("random", "blocks", "views") or self.corrupt_a_view

    @property
    def has_relative_errors(self) -> bool:
        return self.law is not None and self.law.errors != "constant"


class FigureStyle(Section, frozen=True):
    width: float = Field(default=7.2, ge=2.5, le=20)  # inches
    font: OrNull[str] = None
    font_size: float = Field(default=8, ge=4, le=24)  # points
    footnotes: bool = True


class RegressionConfig(Section, frozen=True):
    methods: Selection[Name]
    datasets: Selection[Name]
    tune: bool
    folds: int = Field(ge=2)
    train_fraction: Fraction
    time_limit: Seconds
    dataset_definitions: dict[OwnName, TableDefinition]
    method_definitions: dict[Name, MethodDefinition]


RaceEvent = Literal["anytime", "views", "laws"]


class RaceConfig(Section, frozen=True):
    events: Selection[RaceEvent]
    peers: Selection[Name]
    ours: dict[RaceEvent, Name]  # the set-up that stands for manyview
    seconds: Seconds
    configs: Selection[Name]
    budgets: Annotated[list[Seconds], AfterValidator(_distinct)]
    with_study: bool
    law_table: OrNull[str]
    laws: OrNull[Selection[str]]
    law_config: Name
    law_seeds: Selection[Seed]
    noise: OneOrMore[Annotated[float, Field(ge=0, le=1)]]
    rows: OneOrMore[Annotated[int, Field(ge=2, le=100_000)]]


class Config(Section, frozen=True):
    name: OwnName
    datasets: Selection[Name]
    engines: Selection[Name]
    configs: Selection[Name]
    seeds: Selection[Seed]
    time_limit: Seconds
    grace: float = Field(ge=0, le=_YEAR)
    max_job_hours: float = Field(gt=0, le=_YEAR / 3600)
    operators: Selection[Name]
    train_fraction: Fraction
    split: SplitKind
    scores: OneOrMore[str]
    rank_by: str
    select_by: Literal["engine", "loss", "aic", "bic", "mdl"]
    figures: FigureStyle
    best_model_by: Literal["train", "test"]
    data_mirror: OrNull[str]
    stored_results: OrNull[str]
    partial: bool
    share: OrNull[Share] = None
    skip_unavailable: bool
    default_study: Literal["multiview", "regression"]
    config_definitions: dict[Name, Caps]
    engine_definitions: dict[Name, EngineDefinition]
    dataset_definitions: dict[Name, DatasetDefinition]
    regression: RegressionConfig
    race: RaceConfig
