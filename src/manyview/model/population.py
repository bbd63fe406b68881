"""The distribution that a law's values are drawn from, and what moves its centre."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

import numpy as np

from manyview.core.files import finite_or_none
from manyview.core.views import Floats
from manyview.errors import UserError, unknown_name

Levels = Mapping[str, Mapping[str, str]]  # by column and view


class Link(NamedTuple):
    """Maps a value's range onto all numbers, where its centre is linear and its spread normal."""

    low: float = -math.inf
    high: float = math.inf

    @property
    def name(self) -> str:
        return ("normal", "log", "logit")[math.isfinite(self.low) + math.isfinite(self.high)]

    @property
    def is_by_factors(self) -> bool:
        return self.name == "log" and 0 in self

    def value(self, linear: Any) -> tuple[Any, Any]:
        """The inverse link, and its derivative."""
        if self.name == "normal":
            return linear, np.ones_like(linear)
        if self.name == "logit":
            share, width = (1 + np.tanh(linear / 2)) / 2, self.high - self.low
            return self.low + width * share, width * share * (1 - share)
        size = np.exp(linear)
        return (self.low + size, size) if math.isfinite(self.low) else (self.high - size, -size)

    def linear(self, value: Any) -> Any:
        if self.name == "normal":
            return value
        above, below = (
            np.log(np.maximum(one, 1e-300)) for one in (value - self.low, self.high - value)
        )
        return above - below if self.name == "logit" else np.minimum(above, below)


@dataclass(frozen=True)
class Term:
    """One coefficient of a value's centre: for all views, for a level, or along a condition."""

    name: str  # of the value
    column: str | None = None
    level: str | None = None
    centre: float | None = None  # of the condition
    in_logs: bool = False  # then the value goes as a power of the condition

    def at(self, cells: Any) -> Any:
        """Its weight for these levels or conditions."""
        if self.centre is None:
            return np.equal(cells, str(self.level)) * 1.0
        return np.log(cells / self.centre) if self.in_logs else cells - self.centre


@dataclass(frozen=True)
class Population:
    """Values go by the user's names, and all numbers are on the scales of their links."""

    links: Mapping[str, Link]
    terms: Sequence[Term]
    coefficients: Sequence[float]
    covariance: Sequence[Sequence[float]]  # of those
    freedom: Sequence[float]  # of each one's error
    drawn: Sequence[str]
    root: Sequence[Sequence[float]]  # L, where LLᵀ is the covariance of those between views
    spread_errors: Sequence[float]
    noise: float  # in units of its family's spread
    log_likelihood: float
    n_values: int
    is_random: bool = True  # or else each view's `drawn` values are fitted freely
    group: str | None = None
    levels: Levels = field(default_factory=dict)
    without_spread: Sequence[str] = ()  # values whose spread the data put at zero
    # For each of those, the standard error of one view's value, below which a spread can hide.
    resolutions: Mapping[str, float] = field(default_factory=dict)
    is_refitted: bool = False  # then the model's views aren't those that it was fitted to

    @property
    def spreads(self) -> dict[str, float]:
        return {name: math.hypot(*row) for name, row in zip(self.drawn, self.root, strict=True)}

    @property
    def correlations(self) -> dict[tuple[str, str], float]:
        """Those that were fitted."""
        spreads, rows = self.spreads, dict(zip(self.drawn, self.root, strict=True))
        return {
            (one, other): float(product / spreads[one] / spreads[other])
            for at, one in enumerate(self.drawn)
            for other in self.drawn[at + 1 :]
            if (product := np.dot(rows[one], rows[other]))
        }

    def check_level(self, column: str, level: str | None) -> str:
        known = [*dict.fromkeys(self.levels[column].values())]
        if level is None:
            raise UserError(f"A new view needs its {column}, as a column of that name.")
        if level not in known:
            raise unknown_name(column, level, known)
        return level

    def to_dict(self) -> dict[str, Any]:
        content = {key: part for key, part in asdict(self).items() if key != "links"}
        if not self.resolutions:
            del content["resolutions"]
        return content | {
            "scales": {name: [*map(finite_or_none, link)] for name, link in self.links.items()},
            "spread_errors": [*map(finite_or_none, self.spread_errors)],
        }

    @classmethod
    def from_dict(cls, content: Any, names: Sequence[str]) -> "Population":
        """`names` are the law's fitted values."""
        try:
            links = {
                name: Link(
                    -math.inf if low is None else float(low),
                    math.inf if high is None else float(high),
                )
                for name, (low, high) in content["scales"].items()
            }
            terms = [Term(**one) for one in content["terms"]]
            n_terms, n_drawn = len(terms), len(content["drawn"])
            shapes = {"coefficients": [n_terms], "freedom": [n_terms], "covariance": [n_terms] * 2}
            shapes |= {
                "root": [n_drawn] * 2,
                "spread_errors": [n_drawn],
                "noise": [],
                "log_likelihood": [],
            }
            numbers = {
                key: np.array(content[key], float).reshape(shape).tolist()
                for key, shape in shapes.items()
            }
            if {*links} != {*names} or not {*content["drawn"], *(one.name for one in terms)} <= {
                *names
            }:
                raise ValueError
            others: dict[str, Any] = {key: part for key, part in content.items() if key != "scales"}
            others |= {**numbers, "links": links, "terms": terms}
            others["resolutions"] = {
                name: float(error) for name, error in content.get("resolutions", {}).items()
            }
            return cls(**others)
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise UserError("The model's `population` is damaged. Fit again.") from error


def design_of(terms: Sequence[Term], cells: Mapping[str, Any], count: int) -> Floats:
    """By view or row, and term. `cells` has each column's levels or conditions."""
    with np.errstate(all="ignore"):
        weights = [
            np.ones(count) * (one.at(cells[one.column]) if one.column else 1) for one in terms
        ]
    return np.reshape(weights, (len(terms), count)).T


def owners_of(terms: Sequence[Term], names: Sequence[str]) -> Floats:
    """By term and value: 1 where the term is that value's."""
    return np.eye(len(names))[[names.index(one.name) for one in terms]]


def values_at(links: Sequence[Link], linear: Floats) -> tuple[Floats, Floats]:
    """The values and their derivatives, where the first axis has an entry for each link."""
    values, slopes = np.empty(linear.shape), np.empty(linear.shape)
    for place, link in enumerate(links):
        values[place], slopes[place] = link.value(linear[place])
    return values, slopes


def linear_at(links: Sequence[Link], values: Floats) -> Floats:
    """The reverse of `values_at`."""
    return np.array([link.linear(row) for link, row in zip(links, values, strict=True)])
