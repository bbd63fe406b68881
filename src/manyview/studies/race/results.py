"""The race's scores, as median curves and the times at which they reach a goal."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from manyview.studies.common.analysis.colors import engine_colors
from manyview.studies.common.config import EngineDefinition, RaceConfig
from manyview.studies.common.grid import Grid, RunKey
from manyview.studies.race.events import ANYTIME, BUDGETS, CONDITIONS, LAWS, PAPER

# A goal is reached within this factor, so that a late, trifling gain doesn't make a peer look slow.
CLOSE_ENOUGH = 1.05
TIMED = (ANYTIME, BUDGETS, PAPER)  # the events behind the curves
# The columns that say whether a run recovered its law.
COUNTS = {
    "law_is_on_front": "On its front",
    "law_is_chosen": "Its first choice",
    "law_is_held": "With spare terms",
}


@dataclass(frozen=True)
class Results:
    grids: Mapping[str, Grid]  # by event
    race: RaceConfig
    engines: Mapping[str, EngineDefinition]
    datasets: Mapping[str, str]  # their labels
    metrics: pd.DataFrame
    steps: pd.DataFrame

    def is_papers(self, engine: str) -> bool:
        return engine in self.grids[PAPER].engines

    def label(self, engine: str) -> str:
        label = self.engines[engine].label or engine
        return f"{label}, paper" if self.is_papers(engine) else label

    def color(self, engine: str) -> str:
        return engine_colors(self.engines)[engine]

    def runs(self, event: str, engine: str) -> pd.DataFrame:
        return self.metrics[(self.metrics.event == event) & (self.metrics.engine == engine)]

    def timed_runs(self, engine: str) -> pd.DataFrame:
        return self.runs(PAPER if self.is_papers(engine) else ANYTIME, engine)

    @property
    def timed_peers(self) -> list[str]:
        engines = [*self.grids[ANYTIME].engines, *self.grids[PAPER].engines]
        return [one for one in engines if one != self.race.ours[ANYTIME]]

    @property
    def timed_engines(self) -> list[str]:
        return [*self.timed_peers, self.race.ours[ANYTIME]]

    @property
    def problems(self) -> list[tuple[str, str]]:
        """The dataset and config of each."""
        grid = self.grids[ANYTIME]
        return [(dataset, config) for config in grid.configs for dataset in grid.datasets]

    def problem_label(self, dataset: str, config: str) -> str:
        label = self.datasets[dataset]
        return f"{label}, {config}" if len(self.race.configs) > 1 else label

    def recovery(self, engine: str, noise: float, rows: int, count: str) -> tuple[int, int]:
        """In how many runs the law was found, by that column of the metrics, and of how many."""
        runs = self.runs(LAWS, engine)
        verdicts = runs[count][np.isclose(runs.noise, noise, atol=0) & (runs.rows == rows)]
        return int(verdicts.sum()), len(verdicts)

    def curve(self, engine: str, dataset: str, config: str, score: str) -> pd.Series:
        """The median over the seeds, from each time on. A seed without a model scores infinity."""
        chosen = "engine == @engine and dataset == @dataset and config == @config"
        steps, seeds = self.steps.query(chosen), self.timed_runs(engine).query(chosen).seed
        by_seed = steps.pivot_table(score, "cpu_seconds", "seed", aggfunc="last")
        filled = by_seed.reindex(columns=seeds).ffill().fillna(math.inf).astype(float)
        if filled.empty:
            return pd.Series(dtype=float)
        return pd.Series(np.median(filled, axis=1), filled.index)

    def answer(self, engine: str, dataset: str, config: str) -> float:
        """The median test score of the models that the engine itself chose in the end."""
        runs = self.timed_runs(engine).query("dataset == @dataset and config == @config")
        return float(runs.test_mse.median())

    def lead(self, peer: str, dataset: str, config: str, score: str) -> float:
        """How many times sooner ours reaches the peer's final score: 0 if never, NaN if unknown."""
        theirs = self.curve(peer, dataset, config, score)
        ours = self.curve(self.race.ours[ANYTIME], dataset, config, score)
        if theirs.empty or ours.empty or theirs.iloc[-1] == math.inf:
            return math.nan
        goal = theirs.iloc[-1] * CLOSE_ENOUGH
        # A test score can dip by luck. Only the peer gets the credit for that.
        worst_to_come = ours[::-1].cummax()
        return _first_time(theirs, goal) / _first_time(worst_to_come, goal)

    def footnotes(self, *events: str) -> list[str]:
        runs = self.metrics[self.metrics.event.isin(events)]
        n_runs = sum(len(self.grids[event].runs()) for event in events)
        n_missing = n_runs - len(runs)
        cpus = sorted(set(runs.cpu.dropna()))
        notes = {
            f"Unfinished: {n_missing:,} of {n_runs:,} runs are missing.": n_missing,
            f"The runs are from different processors: {'; '.join(cpus)}.": len(cpus) > 1,
        }
        return [note for note, applies in notes.items() if applies]


def percent(share: float) -> str:
    return f"{100 * share:g}%"


def _first_time(curve: pd.Series, goal: float) -> float:
    return float(min(curve.index[curve <= goal], default=math.inf))


def _asked_for(runs: pd.DataFrame, grids: Mapping[str, Grid], race: RaceConfig) -> pd.DataFrame:
    """Stored results may be of a larger race, which names its laws' folders differently."""

    def without_conditions(event: str, key: RunKey) -> tuple[str, RunKey]:
        return event, key._replace(dataset=key.dataset.partition(CONDITIONS)[0])

    asked = {without_conditions(event, key) for event in grids for key in grids[event].runs()}
    stored = (without_conditions(row["event"], RunKey.of(row)) for row in runs.to_dict("records"))
    is_at_conditions = runs.noise.isin(race.noise) & runs.rows.isin(race.rows)
    return runs[
        np.array([one in asked for one in stored]) & (is_at_conditions | (runs.event != LAWS))
    ]


def load_results(presentation: Mapping[str, Any], metrics: Path, steps: Path) -> Results:
    def read(path: Path) -> pd.DataFrame:
        names = dict.fromkeys(["engine", "dataset", "config", "flags", "cause", "cpu"], str)
        return pd.read_csv(path, dtype=names, keep_default_na=False, na_values=[""])

    race = RaceConfig(**presentation["race"])
    # Files of earlier releases lack these.
    unnamed = {"noise": race.noise[0], "rows": race.rows[0], "test_mse": math.nan}
    runs = read(metrics)
    runs = runs.assign(**{name: value for name, value in unnamed.items() if name not in runs})
    grids = {event: Grid(**grid) for event, grid in presentation["grids"].items()}
    return Results(
        grids,
        race,
        {name: EngineDefinition(**one) for name, one in presentation["engines"].items()},
        presentation["datasets"],
        _asked_for(runs, grids, race),
        read(steps),
    )
