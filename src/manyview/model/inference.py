"""What a model remembers of its fit, so that it can give bands and be refitted alike."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from manyview.core.files import finite_or_none
from manyview.errors import UserError
from manyview.model.covariance.doubts import Doubts
from manyview.model.covariance.series import Axis
from manyview.model.covariance.structures import DEPENDENCES, Structure
from manyview.model.discrepancy import Discrepancy, n_terms
from manyview.model.parameter import UNBOUNDED, Bounds, Prior
from manyview.model.scales import Scales

_ALWAYS_STORED = "errors", "robust", "bounds", "has_pole", "views", "fixed", "learned"


@dataclass(frozen=True)
class Scatter:
    """Of one view."""

    noise: float  # the standard deviation of a row, in units of its family's spread
    freedom: float  # of that estimate; infinite if sigma was given
    root: Sequence[Sequence[float]]  # R, where RᵀR is the covariance of parameters and constants
    box: Sequence[Sequence[float]] = ()  # the lowest of each input, and the highest
    excess: float = 1.0  # by which the noise exceeds any error bars
    discrepancy: Discrepancy | None = None  # if the law is part of a forecast

    def to_dict(self) -> dict[str, Any]:
        content = vars(self) | {"freedom": finite_or_none(self.freedom)}
        if self.excess == 1:
            del content["excess"]
        if missed := content.pop("discrepancy"):
            content["discrepancy"] = vars(missed)
        return content

    @classmethod
    def from_dict(cls, content: Any, n_values: int) -> "Scatter":
        box = [[*map(float, corner)] for corner in content.get("box", ())]
        missed = Discrepancy.from_dict(content["discrepancy"]) if "discrepancy" in content else None
        if missed and len(missed.shift) != n_values + n_terms(len(box[0])):
            raise ValueError
        return cls(
            float(content["noise"]),
            _number(content["freedom"], math.inf),
            [[float(row[column]) for column in range(n_values)] for row in content["root"]],
            box,
            float(content.get("excess", 1)),
            missed,
        )


# For a constant that differs between runs: its standard deviation, and that widened for its doubt.
Between = Mapping[str, tuple[float, float]]


@dataclass(frozen=True)
class Inference:
    errors: str = "constant"
    robust: bool = False
    bounds: Mapping[str, Bounds] = field(default_factory=dict)
    has_pole: bool = False  # within the rows that were fitted
    views: Mapping[str, Scatter] = field(default_factory=dict)  # those with rows to spare
    fixed: Sequence[str] = ()  # the constants that weren't fitted
    learned: Mapping[str, Any] = field(default_factory=dict)  # of the errors, such as a power
    doubts: Doubts = field(default_factory=Doubts)
    structure: Structure | None = None  # if the values were fitted under one
    between: Between = field(default_factory=dict)
    anchors: Sequence[Sequence[float]] = ()  # the inputs of a few fitted rows, for bands
    limits: Bounds = UNBOUNDED  # that the user has set on y
    scales: Scales | None = None  # of the inputs, if the law is part of a forecast
    unsure: Sequence[str] = ()  # the constants that a search chose to share
    priors: Mapping[str, Sequence[Prior]] = field(default_factory=dict)  # by symbol

    def to_dict(self) -> dict[str, Any]:
        """Without those of the later keys that say nothing."""
        content = {key: getattr(self, key) for key in _ALWAYS_STORED}
        content["bounds"] = {
            name: [*map(finite_or_none, ends)] for name, ends in self.bounds.items()
        }
        content["views"] = {name: scatter.to_dict() for name, scatter in self.views.items()}
        later = {
            "doubts": self.doubts != Doubts() and vars(self.doubts),
            "structure": self.structure and self.structure._asdict(),
            "between": self.between,
            "anchors": self.anchors,
            "limits": self.limits != UNBOUNDED and [*map(finite_or_none, self.limits)],
            "scales": self.scales and self.scales.zeros,
            "unsure": self.unsure,
            "priors": {name: [*map(list, priors)] for name, priors in self.priors.items()},
        }
        return content | {key: part for key, part in later.items() if part}

    @classmethod
    def from_dict(cls, content: Any, n_values: int) -> "Inference":
        try:
            bounds = {
                name: (_number(low, -math.inf), _number(high, math.inf))
                for name, (low, high) in content["bounds"].items()
            }
            views = {
                name: Scatter.from_dict(stored, n_values)
                for name, stored in content["views"].items()
            }
            learned = {
                name: tuple(map(float, one)) if isinstance(one, list | tuple) else float(one)
                for name, one in content.get("learned", {}).items()
            }
            errors = str(content["errors"])
            robust, has_pole = bool(content["robust"]), bool(content["has_pole"])
            fixed = [*map(str, content["fixed"])]
            low, high = content.get("limits", (None, None))
            zeros = content.get("scales")
            return cls(
                *(errors, robust, bounds, has_pole, views, fixed, learned),
                doubts=Doubts(**content.get("doubts", {})),
                structure=_structure(content.get("structure")),
                between={
                    symbol: (float(spread), float(widened))
                    for symbol, (spread, widened) in content.get("between", {}).items()
                },
                anchors=[[*map(float, row)] for row in content.get("anchors", ())],
                limits=(_number(low, -math.inf), _number(high, math.inf)),
                scales=Scales([zero and float(zero) for zero in zeros]) if zeros else None,
                unsure=[*map(str, content.get("unsure", ()))],
                priors={
                    name: [Prior(float(mean), float(sd), view) for mean, sd, view in priors]
                    for name, priors in content.get("priors", {}).items()
                },
            )
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise UserError(
                "The model's `inference` is damaged. Remove it, or fit again."
            ) from error


def check_level(level: float) -> None:
    if not 0 < level < 1:
        raise UserError(f"The level must lie between 0 and 1, like 0.95, not at {level}.")


def _structure(stored: Any) -> Structure | None:
    if stored is None:
        return None
    if stored["kind"] not in DEPENDENCES:
        raise ValueError
    place, by_rank = stored["axis"]
    axis = Axis(int(place), bool(by_rank))
    return Structure(stored["kind"], float(stored["ratio"]), float(stored["shape"]), axis)


def _number(stored: Any, if_null: float) -> float:
    return if_null if stored is None else float(stored)
