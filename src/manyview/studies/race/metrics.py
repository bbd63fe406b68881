"""A row for each of the race's runs, and the steps of their curves."""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from manyview.core.views import Split
from manyview.data.splitting.splits import read_split
from manyview.engines.audit import counted_params, flags_in_study
from manyview.engines.contract import Support
from manyview.engines.runs import Milestone, Run, read_run
from manyview.errors import UserError
from manyview.model.model import Model
from manyview.model.settings import Settings
from manyview.report.tables import spreadsheet_safe
from manyview.studies.common.grid import RunKey
from manyview.studies.common.scoring.judge import Judge
from manyview.studies.common.view_labels import with_view_labels
from manyview.studies.multiview.searching import as_searched
from manyview.studies.race.events import LAWS, VIEWS
from manyview.studies.race.known_laws import experiment_of, holds_the_law, is_equivalent
from manyview.studies.race.plan import Heat, Race

_COLUMNS = [
    *("event", *RunKey._fields, "status", "expression", "size", "n_params", "flags", "cause"),
    *("start_up_seconds", "cpu_seconds", "fully_fitted", "cpu"),
    *("withheld_view", "unseen_mse", "law_is_chosen", "law_is_on_front", "law_is_held"),
    *("law", "noise", "rows", "test_mse"),
]
_STEP_COLUMNS = [*RunKey._fields, "cpu_seconds", "train_mse", "test_mse"]


def score_race(
    race: Race, runs: Sequence[tuple[Heat, RunKey]]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    split_at = cache(lambda path: read_split(Path(path)))
    rows, steps = [], []
    for heat, key in runs:
        run, split = read_run(Path(heat.grid.run_file(*key))), split_at(heat.split_file(key))
        support = race.field.support(key.engine)
        row = {"event": heat.name} | key._asdict() | _effort(run, heat.settings(key), support)
        labels = race.study.definitions[key.dataset].view_labels if heat.name != LAWS else {}
        if heat.name == LAWS:
            problem = race.problems[key.dataset]
            row |= {"law": problem.law.name, "noise": problem.noise, "rows": problem.rows}
            row |= recovery(run, experiment_of(problem.origin(key.seed))[0], split)
        elif heat.name == VIEWS:
            judge = Judge(as_searched(split, heat.origin(key)))
            (view,) = judge.split.unseen
            row["withheld_view"] = labels.get(view.name, view.name)
            row["unseen_mse"] = _test_mse(run, judge)
        else:
            curve = key._replace(config=heat.config_and_budget(key)[0])
            judge = Judge(split)
            steps += [(*curve, *step) for step in _steps(run, judge, support)]
            row["test_mse"] = _test_mse(run, judge)
        rows.append(row | {"cause": with_view_labels(run.cause, labels)})
    if not rows:
        raise UserError("None of the race's runs has finished yet.")
    counts = dict.fromkeys(["size", "n_params", "fully_fitted", "rows"], "Int64")
    return (
        pd.DataFrame(rows, columns=_COLUMNS).astype(counts),
        _improvements(pd.DataFrame(steps, columns=_STEP_COLUMNS).astype({"train_mse": float})),
    )


def _effort(run: Run, settings: Settings, support: Support) -> dict[str, Any]:
    row = {
        "status": run.status,
        "flags": " ".join(flags_in_study(run.flags, run.model, settings, support)),
        "start_up_seconds": run.start_up_seconds and round(run.start_up_seconds, 3),
        "cpu_seconds": round(run.cpu_seconds, 3),
        "fully_fitted": run.candidates and run.candidates - run.screened_out,
        "cpu": run.cpu,
    }
    if not (model := run.model):
        return row
    return row | {
        "expression": spreadsheet_safe(model.expression),
        "size": model.size,
        "n_params": counted_params(model, support),
    }


def recovery(run: Run, law: Model, split: Split) -> dict[str, bool]:
    is_chosen = bool(run.model and is_equivalent(run.model, law, split.test))
    is_on_front = is_chosen or any(is_equivalent(one, law, split.test) for one in _front(run))
    reported = [one.model for one in run.front] + ([run.model] if run.model else [])
    is_held = is_on_front or any(holds_the_law(one, split.test) for one in reported)
    return {"law_is_chosen": is_chosen, "law_is_on_front": is_on_front, "law_is_held": is_held}


def _front(run: Run) -> Iterator[Model]:
    """By the engine's own loss. Runners-up of the same size would be further lottery tickets."""
    pool = [(one.model, one.engine_loss) for one in run.front]
    pool += [(run.model, run.engine_loss)] if run.model else []
    lowest = math.inf
    for _, loss, index in sorted(
        (model.size, loss, index) for index, (model, loss) in enumerate(pool) if loss is not None
    ):
        if loss < lowest:
            lowest = loss
            yield pool[index][0]


def _test_mse(run: Run, judge: Judge) -> float:
    return judge.scorecard(run.model).worst_mse("test") if run.model else math.inf


def _steps(run: Run, judge: Judge, support: Support) -> Iterator[tuple[float, float, float]]:
    last: Sequence[Milestone] = [Milestone(run.cpu_seconds, run.model)] if run.model else []
    for one in [*run.history, *last]:
        scorecard = judge.scorecard(one.model, counted_params(one.model, support))
        yield round(one.cpu_seconds, 4), scorecard.worst_mse("train"), scorecard.worst_mse("test")


def _improvements(steps: pd.DataFrame) -> pd.DataFrame:
    """An engine minimises its own loss, but keeps the credit for its best training score."""
    keys = list(RunKey._fields)
    steps = steps.sort_values([*keys, "cpu_seconds"], kind="stable")
    steps = steps[steps.train_mse < math.inf]
    is_record = steps.train_mse == steps.groupby(keys).train_mse.cummin()
    return steps[is_record].drop_duplicates([*keys, "train_mse"])
