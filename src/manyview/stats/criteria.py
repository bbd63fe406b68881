"""Information criteria, which weigh a model's fit against what it spends on it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from manyview.core.views import Floats, View
from manyview.expression.tree import Call, Node, Number, walk
from manyview.model.families.family import EXACT_VARIANCE, Family
from manyview.model.law import curves, linearise
from manyview.model.model import Model

_LARGEST_COUNTED_LITERAL = 1000  # larger ones convert units


@dataclass(frozen=True)
class Criteria:
    """As in R, an estimated noise level counts among the values."""

    log_likelihood: float
    n_values: int
    n_rows: int
    mdl: float  # the description length, in nats

    @property
    def aic(self) -> float:
        return 2 * self.n_values - 2 * self.log_likelihood

    @property
    def aicc(self) -> float:
        spare = self.n_rows - self.n_values - 1
        return self.aic + 2 * self.n_values * (self.n_values + 1) / spare if spare > 0 else math.inf

    @property
    def bic(self) -> float:
        return self.n_values * math.log(self.n_rows) - 2 * self.log_likelihood

    def by_name(self) -> dict[str, float]:
        return {"mdl": self.mdl, "bic": self.bic, "aic": self.aic}


def criteria(model: Model, views: Sequence[View], family: Family) -> Criteria:
    """Of a model that is taken as it is, such as an engine's."""
    n_values = model.n_params * len(views) + model.n_constants
    n_values += family.has_scale + family.n_learned
    n_rows = sum(map(len, views))
    with np.errstate(all="ignore"):
        log_likelihood = family.log_likelihood(views, curves(model, views))
        if not math.isfinite(log_likelihood):
            return Criteria(-math.inf, n_values, n_rows, math.inf)
        length = description_length(model, _information(model, views, family))
    return Criteria(log_likelihood, n_values, n_rows, length - log_likelihood)


def description_length(model: Model, information: Floats) -> float:
    """What it takes to write down a formula, and its values to the precision that they are known.

    `information` is that on the logarithm of each value. A value below its own resolution costs
    nothing, and earns nothing.
    """
    return structure_length(model) + float(np.sum(np.log(np.maximum(information / 3, 1))) / 2)


def misfit(loss: Any, noise_floor: float) -> Any:
    """Minus twice a row's normal log-likelihood, but for a constant, from a mean square alone.

    The noise is estimated as the loss itself, though not as less than the floor.
    """
    return np.log(np.maximum(loss, noise_floor)) + np.minimum(loss, noise_floor) / noise_floor


def noise_floor(views: Sequence[View], aggregation: str | None, exact: float) -> float:
    """A loss below this is no better: sigma is the least noise there is, or else rounding."""
    return (exact if views[0].sigma is None else 1.0) * (len(views) if aggregation == "sum" else 1)


def _information(model: Model, views: Sequence[View], family: Family) -> Floats:
    linear, lengths = linearise(model, family.working(views, model)), [*map(len, views)]
    units = np.array([*map(family.unit, views)])
    weights = np.repeat(units / units.max(), lengths)
    variance = (
        max(np.mean((linear.residuals * weights) ** 2), EXACT_VARIANCE)
        if family.base.HAS_SCALE
        else 1
    )
    effects = (
        linear.jacobian * weights[:, None] * np.repeat(model.table(views)[:, :-1], lengths, axis=0)
    )
    own, shared = np.hsplit(np.add.reduceat(effects**2, linear.starts), [model.n_params])
    return np.append(own, shared.sum(axis=0)) / variance


def structure_length(model: Model) -> float:
    nodes = list(walk(model.tree))
    literals = [abs(node.value) for node in nodes if isinstance(node, Number)]
    whole = [
        value for value in literals if value.is_integer() and 1 < value <= _LARGEST_COUNTED_LITERAL
    ]
    return symbols_length(nodes) + sum(map(math.log, whole))


def symbols_length(nodes: Sequence[Node]) -> float:
    alphabet = {node.operator if isinstance(node, Call) else node for node in nodes}
    return len(nodes) * math.log(len(alphabet))
