"""What an adapter is given and what it returns.

An adapter is a module with the members of `Adapter`. The Snakefile imports it to check the
config, so it imports NumPy and its engine only inside its functions. It may also have:

- `REVISION`, a number to raise when its results change. That repeats its searches.
- `warm_up(task, options)`, which compiles for this task before the clock starts.
- `support_with(options)`, which gives the `Support` of those options, if they change it.
- `ENV`, the name of its default file in envs/, if that isn't the adapter's own name.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Protocol

from manyview.expression.operators import COMMON_OPERATORS
from manyview.expression.tree import Node
from manyview.model.settings import Settings

if TYPE_CHECKING:
    from manyview.core.views import View
    from manyview.model.model import Model


@dataclass(frozen=True)
class Support:
    """What an engine can honour."""

    package: str
    version: str | None  # the only release that the adapter accepts; None for any
    aggregations: tuple[str, ...]  # the first is the default; "pooled" weighs all rows alike
    parameter_cap: bool
    constants: bool
    constant_cap: bool
    uncertainties: bool
    seed: bool
    operators: tuple[str, ...] = COMMON_OPERATORS
    reduced_loss: bool = False  # see `scores.training_loss`
    restarts: int = 0  # further tries after a crash, for an engine that crashes by chance
    platforms: tuple[str, ...] | None = None  # those it has a build for, like "Linux x86_64"
    progress: bool = False  # it reports each new best model while it searches
    searches: bool = True  # or else it fits a given formula, which no cap or operator concerns
    takes_limits: bool = True  # or else it has its own caps and operators, and ignores the study's
    merges_terms: bool = False  # its parameters are counted after like terms are merged


@dataclass(frozen=True)
class Candidate:
    """A model in the engine's own symbols, except that inputs are X or X1, X2, ..."""

    tree: Node
    constants: Mapping[str, float]
    parameters: Mapping[str, Sequence[float]]  # a value for each view
    loss: float  # the engine's own figure for `scores.training_loss`, which we must reproduce
    criteria: Mapping[str, float] = field(default_factory=dict)  # such as AIC, if it has them
    model: "Model | None" = None  # if it is one of ours already, which may have its own bands

    @classmethod
    def of(cls, model: "Model", loss: float, criteria: Mapping[str, float] = {}) -> "Candidate":
        parameters = {
            name: [values[name] for values in model.parameters.values()]
            for name in model.parameter_names
        }
        return cls(model.tree, model.constants, parameters, loss, criteria, model)


@dataclass(frozen=True)
class Outcome:
    candidates: Sequence[Candidate]  # the engine's choice first, then the rest of its front
    evaluated: int | None = None  # how many candidates it fitted, if it tells
    timed_out: bool = False
    notes: Sequence[str] = ()  # what it had to do otherwise than asked
    screened_out: int = 0  # of the evaluated, those that it dropped after a fit to a few rows


@dataclass(frozen=True)
class Task:
    views: Sequence["View"]  # training rows only
    settings: Settings
    # Takes the best so far, which is kept if the engine later crashes or has to be killed.
    report: Callable[[Outcome], None]
    inputs: Sequence[str] = ()  # the names of the data's columns, if they have any
    output: str = "y"


class Adapter(Protocol):
    SUPPORT: Support
    Options: type  # a frozen dataclass of the engine's own settings, with defaults

    def start(self) -> None:
        """Import the engine, downloading or compiling whatever it needs once."""

    def search(self, task: Task, options: Any) -> Outcome:
        """Search on one thread, within the time limit. The working folder is scratch space."""


def negotiate(settings: Settings, support: Support, has_sigma: bool) -> tuple[Settings, list[str]]:
    """The settings that the engine will really run with, and a note on each that it can't."""
    notes = list(ignored_settings(settings, support, has_sigma).values())
    if not support.seed:
        notes.append("takes no seed, so its runs don't repeat")
    aggregation = settings.aggregation
    if aggregation not in support.aggregations:
        aggregation = support.aggregations[0]
    operators = tuple(name for name in settings.operators if name in support.operators)
    return replace(settings, aggregation=aggregation, operators=operators), notes


def ignored_settings(settings: Settings, support: Support, has_sigma: bool) -> dict[str, str]:
    """By the setting's name, in words that follow the engine's name."""
    notes = {}
    if settings.aggregation not in (None, *support.aggregations):
        instead = support.aggregations[0]
        notes["aggregation"] = f"can't aggregate by {settings.aggregation}; it uses {instead}"
    if support.searches:
        notes |= _ignored_limits(settings, support)
    if has_sigma and not support.uncertainties:
        notes["sigma"] = "ignores the uncertainties"
    return notes


def _ignored_limits(settings: Settings, support: Support) -> dict[str, str]:
    if not support.takes_limits:
        return {"config": "has its own caps and operators"}
    notes = {}
    if lacking := [name for name in settings.operators if name not in support.operators]:
        notes["operators"] = f"lacks the operators {', '.join(lacking)}"
    if not support.parameter_cap:
        notes["max_params"] = "can't cap the number of parameters"
    if settings.max_constants and not support.constants:
        notes["max_constants"] = "has no shared constants"
    if settings.max_constants is not None and support.constants and not support.constant_cap:
        notes["max_constants"] = "can't cap the number of constants"
    return notes


def exceeded_caps(
    size: int, n_params: int, n_constants: int, settings: Settings, support: Support
) -> list[str]:
    """The flag of each cap that a model with these counts is over."""
    is_over = {
        "over_size": size > settings.max_size,
        "over_params": n_params > settings.max_params,
        "over_constants": settings.max_constants is not None
        and n_constants > settings.max_constants,
    }
    return [flag for flag, applies in is_over.items() if applies and support.searches]


def best_first(candidates: Sequence[Candidate]) -> list[Candidate]:
    """By the engine's own loss, with NaN last."""
    return sorted(candidates, key=lambda one: (one.loss != one.loss, one.loss))
