"""A table for each event of the race, and one of the effort."""

import math
from itertools import product

import numpy as np
import pandas as pd

from manyview.report.tables import EMPTY, Cell, Table, number_cell
from manyview.studies.common.analysis.statistics import (
    bootstrap,
    estimate_cell,
    share_with_interval,
    splits_of,
)
from manyview.studies.race.events import ANYTIME, LAWS, VIEWS
from manyview.studies.race.results import CLOSE_ENOUGH, COUNTS, TIMED, Results, percent

_SCORES = {"train_mse": "training", "test_mse": "test"}


def speed(results: Results) -> Table:
    rows = []
    for score, name in _SCORES.items():
        for peer in results.timed_peers:
            leads = pd.Series([results.lead(peer, *one, score) for one in results.problems])
            cells = [*map(_lead_cell, leads), _lead_cell(_median(leads))]
            rows.append([Cell(name, name.capitalize()), Cell(peer, results.label(peer)), *cells])
    return Table(
        caption="How many times sooner, in CPU time, "
        f"{results.label(results.race.ours[ANYTIME])} reaches a peer's final median score than "
        f"that peer does, both within {CLOSE_ENOUGH - 1:.0%}.",
        header=[
            Cell("score", "Score"),
            Cell("peer", "Peer"),
            *_problem_headings(results),
            Cell("median", "Median"),
        ],
        rows=rows,
        alignment="ll" + "r" * (len(results.problems) + 1),
        notes=[
            f"It must stay there until the end, at {results.race.seconds:g} s. Never: it doesn't, "
            "which counts as 0 in the median. A dash: the peer has no finite score.",
            *results.footnotes(*TIMED),
        ],
    )


def final_scores(results: Results) -> Table:
    rows = []
    for score, name in _SCORES.items():
        for engine in results.timed_engines:
            curves = (results.curve(engine, *one, score) for one in results.problems)
            cells = [EMPTY if one.empty else _score_cell(one.iloc[-1]) for one in curves]
            rows.append(
                [Cell(name, name.capitalize()), Cell(engine, results.label(engine)), *cells]
            )
    for engine in results.timed_engines:
        cells = [_score_cell(results.answer(engine, *one)) for one in results.problems]
        rows.append([Cell("answer", "Answer"), Cell(engine, results.label(engine)), *cells])
    return Table(
        caption="Where the anytime curves end, and the test score of each engine's own answer, in "
        "units of 0.001: the median over the seeds.",
        header=[Cell("score", "Score"), Cell("engine", "Engine"), *_problem_headings(results)],
        rows=rows,
        alignment="ll" + "r" * len(results.problems),
        notes=results.footnotes(*TIMED),
    )


def _problem_headings(results: Results) -> list[Cell]:
    return [Cell(" ".join(one), results.problem_label(*one)) for one in results.problems]


def _score_cell(score: float) -> Cell:
    return EMPTY if math.isnan(score) else Cell(score, f"{1000 * score:.3g}")


def _median(values: pd.Series) -> float:
    known = values.dropna()
    return float(np.median(known)) if len(known) else math.nan


def _lead_cell(lead: float) -> Cell:
    return Cell(0, "never") if lead == 0 else number_cell(lead, ",.0f" if lead >= 10 else ".2g")


def unseen_views(results: Results) -> Table:
    keys, rows = ["dataset", "config", "seed"], []
    ours = results.runs(VIEWS, results.race.ours[VIEWS]).set_index(keys).unseen_mse
    for engine in results.grids[VIEWS].engines:
        runs = results.runs(VIEWS, engine)
        medians = [
            _median(runs.unseen_mse[(runs.dataset == dataset) & (runs.config == config)])
            for dataset, config in results.problems
        ]
        ratios = (runs.set_index(keys).unseen_mse / ours).dropna()
        against = [
            estimate_cell(bootstrap(ratios, np.median, splits_of(ratios.to_frame())), ".2f"),
            Cell(int((ratios < 1).sum()), f"{(ratios < 1).sum()} of {len(ratios)}"),
        ]
        rows.append(
            [
                Cell(engine, results.label(engine)),
                *map(_score_cell, medians),
                *([EMPTY, EMPTY] if engine == results.race.ours[VIEWS] else against),
            ]
        )
    label = results.label(results.race.ours[VIEWS])
    return Table(
        caption="The error on a view that the search never saw, in units of 0.001: the median "
        f"over the withheld views. The ratio to {label} is paired by view, with a 95% interval.",
        header=[
            Cell("engine", "Engine"),
            *_problem_headings(results),
            Cell("ratio", "Median ratio"),
            Cell("wins", f"Better than {label}"),
        ],
        rows=rows,
        alignment="l" + "r" * (len(results.problems) + 2),
        notes=results.footnotes(VIEWS),
    )


def known_laws(results: Results) -> Table:
    race, rows = results.race, []
    is_varied = len(race.noise) * len(race.rows) > 1
    for n_rows, noise, engine in product(race.rows, race.noise, results.grids[LAWS].engines):
        condition = [number_cell(n_rows), Cell(noise, percent(noise))] if is_varied else []
        counts = [results.recovery(engine, noise, n_rows, column) for column in COUNTS]
        row = [*condition, Cell(engine, results.label(engine)), number_cell(counts[0][1])]
        for found, total in counts:
            row += [number_cell(found), estimate_cell(share_with_interval(found, total), ".0%")]
        rows.append(row)
    varied = {"rows": "Rows for each input", "noise": "Noise"} if is_varied else {}
    setting = "" if is_varied else f"at {percent(race.noise[0])} noise and "
    columns = varied | {
        "engine": "Engine",
        "runs": "Runs",
        "on_front": "On its front",
        "on_front_share": "Share",
        "chosen": "Its first choice",
        "chosen_share": "Share",
        "held": "With spare terms",
        "held_share": "Share",
    }
    return Table(
        caption=f"{'Known' if race.law_table else 'Textbook'} laws recovered in any equivalent "
        f"form, {setting}in {race.seconds:g} s each, with 95% intervals.",
        header=[Cell(*pair) for pair in columns.items()],
        rows=rows,
        alignment="r" * len(varied) + "lrrrrrrr",
        notes=results.footnotes(LAWS),
    )


def effort(results: Results) -> Table:
    rows = []
    for engine in results.timed_engines:
        runs = results.timed_runs(engine)
        rows.append(
            [
                Cell(engine, results.label(engine)),
                number_cell(_median(runs.start_up_seconds), ".1f"),
                number_cell(_median(runs.cpu_seconds), ",.1f"),
                number_cell(_median(runs.fully_fitted / runs.cpu_seconds)),
                number_cell(int(runs["flags"].fillna("").str.contains("over_").sum())),
                number_cell(int(runs.expression.isna().sum())),
                number_cell(len(runs)),
            ]
        )
    columns = {
        "engine": "Engine",
        "start_up_seconds": "Start-up (CPU s)",
        "cpu_seconds": "Search (CPU s)",
        "fits_a_second": "Fits a second",
        "over_a_cap": "Over a cap",
        "no_model": "No model",
        "runs": "Runs",
    }
    return Table(
        caption="Medians over the timed runs. Start-up is the import and compilation in each "
        "process, and is off the clock. A fit is one candidate fitted to all rows of all views.",
        header=[Cell(*pair) for pair in columns.items()],
        rows=rows,
        alignment="lrrrrrr",
        notes=["A dash: the engine doesn't tell.", *results.footnotes(*TIMED)],
    )


TABLES = {
    "speed": speed,
    "scores": final_scores,
    "views": unseen_views,
    "laws": known_laws,
    "effort": effort,
}
