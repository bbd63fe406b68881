"""The models that tables, figures and the report show, in one file beside the metrics."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from manyview.core.files import finite_or_none, read_json, write_json
from manyview.data.splitting.splits import read_split
from manyview.engines.runs import read_run
from manyview.expression.tree import Node
from manyview.model.model import Model
from manyview.model.rewriting.shortening import simplified
from manyview.stats.selection import WORTHWHILE
from manyview.studies.common.grid import Grid, RunKey
from manyview.studies.multiview.metrics import Scored
from manyview.studies.multiview.plan import Study

FORMAT = 1

_PAIR = ["engine", "dataset"]
_SCORE_PREFIXES = ("train_", "test_")


@dataclass(frozen=True)
class Best:
    key: RunKey
    model: Model
    scores: Mapping[str, float]  # by column of metrics.csv; NaN where one isn't finite
    n_params: int  # as the scores count them
    readable: Model | None = None  # the same curves, simplified

    @property
    def shown(self) -> Node:
        return (self.readable or self.model).tree

    @classmethod
    def of_row(cls, row: Mapping[Any, Any], model: Model) -> "Best":
        """From a row of the metrics or the candidates, or from a stored entry."""
        scores = {
            column: math.nan if finite_or_none(value) is None else value
            for column, value in row.items()
            if column.startswith(_SCORE_PREFIXES)
        }
        return cls(RunKey.of(row), model, scores, int(row.get("n_params", model.n_params)))

    def to_dict(self) -> dict[str, Any]:
        entry = self.key._asdict() | {"n_params": self.n_params}
        entry |= {column: finite_or_none(value) for column, value in self.scores.items()}
        entry["model"] = self.model.to_dict()
        return entry | ({"readable": self.readable.to_dict()} if self.readable else {})

    @classmethod
    def from_dict(cls, entry: Any) -> "Best":
        readable = Model.from_dict(entry["readable"]) if "readable" in entry else None
        return replace(cls.of_row(entry, Model.from_dict(entry["model"])), readable=readable)


def best_rows(rows: pd.DataFrame, column: str, sign: int, within: Sequence[str]) -> pd.DataFrame:
    """The one with the best finite score in each group, where `sign` makes lower better.

    Of equals it is the smallest, and then the one with the fewest flags. Configs that differ only
    in a cap that the engine ignores repeat one search, which is over only some of their caps.
    """
    flags = rows["flags"] if "flags" in rows else pd.Series("", rows.index)
    ordered = rows.assign(badness=sign * rows[column], n_flags=flags.str.split().str.len())
    finite = ordered[ordered.badness.abs() < math.inf]
    best = finite.sort_values(["badness", "size", "n_flags"], kind="stable").drop_duplicates(within)
    return rows.loc[best.index.sort_values()]


def write_best_models(path: Path, study: Study, scored: Scored) -> None:
    """Every run's chosen model is kept, so that a redraw can go by any score and any seeds."""
    grid, metrics = study.grid, scored.metrics
    signs = {column: score.sign for column, (score, _, _) in study.scoring.columns().items()}
    winners = {column: best_rows(metrics, column, sign, _PAIR) for column, sign in signs.items()}
    split_of = cache(lambda dataset, seed: read_split(Path(grid.split_file(dataset, seed))))

    def readable(best: Best) -> Best:
        views = split_of(best.key.dataset, best.key.seed).train
        return replace(best, readable=simplified(best.model, views))

    chosen = {
        index: readable(Best.of_row(row, scored.models[RunKey.of(row)]))
        for index, row in metrics.to_dict("index").items()
        if RunKey.of(row) in scored.models
    }
    stand_ins = map(readable, _stand_ins(grid, scored.candidates, winners, signs))
    best_now = winners[study.scoring.column(study.config.best_model_by)].index
    content = {
        "format": FORMAT,
        "select_by": study.selection,
        "best": [chosen[index].to_dict() for index in best_now],
        "others": [one.to_dict() for index, one in chosen.items() if index not in best_now],
        "stand_ins": [one.to_dict() for one in stand_ins],
        "names": {
            dataset: read_json(Path(grid.names_file(dataset, grid.seeds[0])))
            for dataset in grid.datasets
        },
        "fronts": [one.to_dict() for one in _fronts(grid, scored)],
        "versions": scored.versions,
        "cpus": sorted(set(metrics.cpu)),
    }
    write_json(path, content)


def _stand_ins(
    grid: Grid,
    candidates: pd.DataFrame,
    winners: Mapping[str, pd.DataFrame],
    signs: Mapping[str, int],
) -> Iterator[Best]:
    """Where no run's choice has a finite score: the best that has, of all their fronts."""
    pairs, needed = pd.MultiIndex.from_frame(candidates[_PAIR]), set()
    for column, served in winners.items():
        unserved = candidates[~pairs.isin(pd.MultiIndex.from_frame(served[_PAIR]))]
        needed |= set(best_rows(unserved, column, signs[column], _PAIR).index)
    for row in candidates.loc[sorted(needed)].to_dict("records"):
        yield _from_its_run(grid, row)


def _from_its_run(grid: Grid, candidate: Mapping[Any, Any]) -> Best:
    run = read_run(Path(grid.run_file(*RunKey.of(candidate))), with_history=False)
    return Best.of_row(candidate, run.models[candidate["candidate"]].bare())


def _fronts(grid: Grid, scored: Scored) -> Iterator[Best]:
    """Each dataset's front by the paper's score, from the best run of each engine and config."""
    keys = list(RunKey._fields)
    runs = best_rows(scored.metrics, "train_mse", 1, [*_PAIR, "config"])[keys]
    pool = scored.candidates.merge(runs, on=keys)
    lowest: dict[str, float] = {}
    for row in pool.sort_values(["size", "train_mse"], kind="stable").to_dict("records"):
        if row["train_mse"] < lowest.get(row["dataset"], math.inf) * (1 - WORTHWHILE):
            lowest[row["dataset"]] = row["train_mse"]
            yield _from_its_run(grid, row)
