"""The 2025 paper's findings, each as a quantity and the range that it must lie in."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from manyview.stats.scores import GOOD_SCORE

SET_UPS = ("operon", "operon_increased", "pysr", "physo", "eggp")

_MUCH = 3  # times, for "much faster"
_CLEARLY = 1.5  # times, for "clearly worse"


@dataclass(frozen=True)
class Measure:
    of_runs: Callable[[Any], float]  # from a set-up's runs, as a record array
    style: str


@dataclass(frozen=True)
class Quantity:
    of_measures: Callable[..., float]  # from each set-up's measure
    name: str
    style: str


@dataclass(frozen=True)
class Finding:
    text: str
    engines: Sequence[str]
    measure: Measure
    quantity: Quantity
    above: float = -math.inf
    below: float = math.inf

    @property
    def is_about_time(self) -> bool:
        return self.measure is _SECONDS


_SECONDS = Measure(lambda runs: np.mean(runs["seconds"][runs["status"] != "failed"]), "{:.3g} s")
_GOOD = Measure(lambda runs: np.mean(runs["train_mse"] < GOOD_SCORE), "{:.0%}")
_PARAMETERS = Measure(lambda runs: np.nanmean(runs["n_params"]), "{:.1f}")
_GAP = Measure(
    lambda runs: np.median(runs["test_mse"]) / np.median(runs["train_mse"]), "{:.2f} times"
)

_RATIO = Quantity(lambda first, second: second / first, "ratio", "{:.3g}")
_ITSELF = Quantity(lambda only: only, "ratio", "{:.2f}")
_LEAD = Quantity(lambda first, *rest: first - max(rest), "lead", "{:+.0%}")
_SURPLUS = Quantity(_LEAD.of_measures, "lead", "{:+.1f}")
_LAG = Quantity(lambda first, *rest: min(rest) - first, "lag", "{:+.0%}")


def findings(usable: Sequence[str]) -> list[Finding]:
    """The most and the fewest are among the usable set-ups."""

    def among(engine: str) -> list[str]:
        """It and the others, which must include one that isn't Operon."""
        rivals = [other for other in usable if other != engine]
        is_operon_alone = all(one.startswith("operon") for one in rivals)
        return [engine, *rivals, "eggp"] if is_operon_alone else [engine, *rivals]

    increased = among("operon_increased")
    return [
        *(
            Finding(f"(a) {fast} is much faster than {slow}", [fast, slow], _SECONDS, _RATIO, _MUCH)
            for fast, slow in [("operon", "eggp"), ("eggp", "pysr"), ("eggp", "physo")]
        ),
        Finding(
            "(a) pysr and physo take about as long",
            ["pysr", "physo"],
            _SECONDS,
            _RATIO,
            1 / _MUCH,
            _MUCH,
        ),
        Finding("(b) operon gives the fewest good models", among("operon"), _GOOD, _LAG, 0),
        Finding("(b) operon_increased gives the most", increased, _GOOD, _LEAD, 0),
        Finding(
            "(b) operon_increased uses more parameters than the capped engines",
            [one for one in increased if one != "operon"],
            _PARAMETERS,
            _SURPLUS,
            0,
        ),
        Finding("(c) eggp gives more good models than physo", ["eggp", "physo"], _GOOD, _LEAD, 0),
        Finding("(c) pysr gives fewer than both", ["pysr", "eggp", "physo"], _GOOD, _LAG, 0),
        *(
            Finding(
                f"(d) {engine}'s median test score is clearly worse than its training score",
                [engine],
                _GAP,
                _ITSELF,
                _CLEARLY,
            )
            for engine in SET_UPS
            if engine != "operon_increased"
        ),
        Finding(
            "(d) operon_increased's is not", ["operon_increased"], _GAP, _ITSELF, below=_CLEARLY
        ),
    ]
