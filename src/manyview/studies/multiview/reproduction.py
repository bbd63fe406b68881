"""Our results beside the 2025 paper's findings."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from manyview.core.views import View
from manyview.kernel.least_squares import refit_parameters
from manyview.model.model import Model
from manyview.model.scores import GOOD_SCORE, worst_view_score
from manyview.studies.multiview.results import Results

AGREES, DIFFERS, UNTESTABLE = "agrees", "differs", "not testable"

TABLE2 = Path(__file__).with_name("table2_refit.csv")
SET_UPS = ("operon", "operon_increased", "pysr", "physo", "eggp")

_PAPER_LIMIT = 1800
_PAPER_RUNS = 40  # behind each entry of its Table 2
_FEWEST_RUNS = 10
_MOST_CUT = 0.2  # the share of runs that a shorter limit may have stopped
_MUCH = 3  # times, for "much faster"
_CLEARLY = 1.5  # times, for "clearly worse"
_NEAR = 2  # times a Table 2 score


@dataclass(frozen=True)
class Check:
    finding: str
    verdict: str
    evidence: str


class _Evidence:
    """The runs on the paper's datasets, and whether each set-up can stand for the paper's."""

    def __init__(self, results: Results) -> None:
        self.results = results
        self.runs = results.metrics[results.metrics.dataset.isin(pd.read_csv(TABLE2).dataset)]

    def of(self, engine: str) -> pd.DataFrame:
        return self.runs[self.runs.engine == engine]

    def obstacle(self, engine: str) -> str:
        runs = self.of(engine)
        if runs.empty:
            return f"{engine} didn't run on the paper's datasets"
        if engine in self.results.altered:
            return f"{engine} ran with other settings"
        cut = (runs.status == "timeout").mean()
        if self.results.time_limit < _PAPER_LIMIT and cut > _MOST_CUT:
            return f"the shorter limit cut {cut:.0%} of {engine}'s runs"
        return f"{engine} has fewer than {_FEWEST_RUNS} runs" if len(runs) < _FEWEST_RUNS else ""

    def check(
        self,
        finding: str,
        engines: Sequence[str],
        measure: Callable[[Any], float],
        style: str,
        holds: Callable[..., Any],
    ) -> Check:
        values = {one: measure(self.of(one)) for one in engines if not self.of(one).empty}
        figures = ", ".join(f"{engine} {style.format(value)}" for engine, value in values.items())
        if obstacles := [why for why in map(self.obstacle, engines) if why]:
            return Check(finding, UNTESTABLE, "; ".join(filter(None, [figures, *obstacles])))
        return Check(finding, AGREES if holds(*values.values()) else DIFFERS, figures)


def _seconds(runs: Any) -> float:
    return float(runs.seconds[runs.status != "failed"].mean())


def _good(runs: Any) -> float:
    return float((runs.train_mse < GOOD_SCORE).mean())


def _gap(runs: Any) -> float:
    return float(runs.test_mse.median()) / max(float(runs.train_mse.median()), 1e-300)


def check_findings(results: Results) -> list[Check]:
    evidence = _Evidence(results)
    check, time, share = evidence.check, (_seconds, "{:.3g} s"), (_good, "{:.0%}")
    usable = [engine for engine in SET_UPS if not evidence.obstacle(engine)]

    def among(engine: str) -> list[str]:
        """It and the other usable set-ups, which must include one that isn't Operon."""
        rivals = [other for other in usable if other != engine]
        return [engine, *rivals, *["eggp"] * all(one.startswith("operon") for one in rivals)]

    return [
        *(
            check(
                f"(a) {fast} is much faster than {slow}",
                [fast, slow],
                *time,
                lambda a, b: a * _MUCH < b,
            )
            for fast, slow in [("operon", "eggp"), ("eggp", "pysr"), ("eggp", "physo")]
        ),
        check(
            "(a) pysr and physo take about as long",
            ["pysr", "physo"],
            *time,
            lambda a, b: 1 / _MUCH < a / b < _MUCH,
        ),
        check(
            "(b) operon gives the fewest good models",
            among("operon"),
            *share,
            lambda a, *b: a < min(b),
        ),
        check(
            "(b) operon_increased gives the most",
            among("operon_increased"),
            *share,
            lambda a, *b: a > max(b),
        ),
        check(
            "(b) operon_increased uses more parameters than the capped engines",
            [one for one in among("operon_increased") if one != "operon"],
            lambda runs: float(runs.n_params.mean()),
            "{:.1f}",
            lambda a, *b: a > max(b),
        ),
        check(
            "(c) eggp gives more good models than physo",
            ["eggp", "physo"],
            *share,
            lambda a, b: a > b,
        ),
        check(
            "(c) pysr gives fewer than both",
            ["pysr", "eggp", "physo"],
            *share,
            lambda a, *b: a < min(b),
        ),
        *(
            check(
                f"(d) {engine}'s median test score is clearly worse than its training score",
                [engine],
                _gap,
                "{:.2f} times",
                lambda ratio: ratio > _CLEARLY,
            )
            for engine in SET_UPS
            if engine != "operon_increased"
        ),
        check(
            "(d) operon_increased's is not",
            ["operon_increased"],
            _gap,
            "{:.2f} times",
            lambda ratio: ratio <= _CLEARLY,
        ),
    ]


def check_table2(results: Results) -> Iterator[Check]:
    """The paper's model is the best of 40 runs, so fewer runs can't refute it."""
    evidence = _Evidence(results)
    for row in pd.read_csv(TABLE2).itertuples():
        if row.dataset not in results.grid.datasets or row.engine not in results.grid.engines:
            continue
        finding, theirs = f"Table 2: {row.engine} on {row.dataset}", row.worst_view_reduced_mse
        best = results.best.get((row.engine, row.dataset))
        ours = _refitted_score(best.model, results.split(best.key).whole) if best else math.inf
        n_runs = len(results.runs(row.engine, row.dataset))
        figures = f"ours {ours:.2e} from {n_runs} runs, the paper's {theirs:.2e}"
        if ours <= _NEAR * theirs and row.engine not in results.altered:
            yield Check(finding, AGREES, figures)
        elif obstacle := evidence.obstacle(row.engine) or f"fewer than {_PAPER_RUNS} runs" * (
            n_runs < _PAPER_RUNS
        ):
            yield Check(finding, UNTESTABLE, f"{figures}; {obstacle}")
        else:
            yield Check(finding, DIFFERS, figures)


def _refitted_score(model: Model, views: Sequence[View]) -> float:
    """With each view's parameters refitted from where they are, and the constants kept."""
    refitted = refit_parameters(model, views)
    return worst_view_score(refitted, views, [view.scale for view in views], model.n_params).value
