"""The race's rules: what each engine is given, and how its results are judged."""

import math
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from manyview.core.views import Split, View
from manyview.data.splitting.splits import split_views
from manyview.errors import UserError
from manyview.model.model import Model
from manyview.model.parser import parse
from manyview.studies.common.grid import RunKey
from manyview.studies.common.scoring.judge import Judge
from manyview.studies.multiview.searching import as_searched
from manyview.studies.race import tables
from manyview.studies.race.known_laws import experiment_of, is_equivalent
from manyview.studies.race.metrics import recovery
from manyview.studies.race.plan import Race
from manyview.studies.race.results import load_results
from support import REPO, exponential_views, load_study

TEXTBOOK = Race(load_study()).problems


def textbook_experiment(name):
    return experiment_of(TEXTBOOK[name].origin(0))


def test_every_entrant_gets_the_same_rows_operators_caps_and_time():
    for name, heat in Race(load_study(seeds=[3])).events.items():
        for key in heat.grid.runs():
            first = key._replace(engine=heat.grid.engines[0])
            own, other = heat.settings(key), heat.settings(first)
            assert heat.split_file(key) == heat.split_file(first)
            assert (own.operators, own.max_size) == (other.operators, other.max_size)
            assert own.time_limit == (other.time_limit if name == "budgets" else 60)
            assert own.max_params == other.max_params or name == "laws"


def test_an_engine_without_constants_gets_parameters_for_a_laws_numbers():
    laws = Race(load_study()).events["laws"]
    eggp, pysr = (
        laws.settings(RunKey(one, "beat", "known_laws", 0)) for one in ("eggp_best", "pysr_best")
    )
    assert (eggp.max_params, pysr.max_params, pysr.max_constants) == (5, 3, 2)
    assert eggp.operators[-2:] == ["sin", "cos"]


def test_only_engines_that_dont_report_progress_run_at_shorter_budgets():
    budgets = Race(load_study(race={"budgets": [1.5, 4]})).events["budgets"]
    assert budgets.grid.engines == ["eggp_best", "eggp"]
    assert {budgets.settings(key).time_limit for key in budgets.grid.runs()} == {1.5, 4}


@pytest.mark.parametrize(
    ("race", "message"),
    [
        ({"peers": ["eggp_bets"]}, "race.peers: .*eggp_best"),
        ({"ours": {"laws": "nativ"}}, "race.ours: .*native"),
        ({"laws": ["arhenius"]}, "race.laws: .*arrhenius"),
        ({"seconds": 0}, "race.seconds: .*above 0"),
    ],
)
def test_mistakes_in_the_config_are_named(race, message):
    with pytest.raises(UserError, match=message):
        Race(load_study(race=race))


def test_seeds_withhold_each_view_in_turn():
    split = split_views(exponential_views(), "d", 0, 0.8)
    races = [
        as_searched(split, {"split": {"withholds_a_view": True, "seed": seed}}) for seed in range(3)
    ]
    assert sorted(len(race.unseen[0]) for race in races) == [14, 25, 40]
    for race in races:
        assert [*race.given] == [view for view in split.train if view.name != race.unseen[0].name]


def unseen_view_score(model, view):
    known = tuple(replace(view, name=name) for name in model.parameters)
    split = Split(known, tuple(one.take(np.arange(0)) for one in known), unseen=(view,))
    return Judge(split).scorecard(model).worst_mse("test")


def test_an_unseen_view_gets_new_parameters_and_the_old_constants():
    x = np.linspace(0.1, 3, 12)
    unseen = View("new", x[:, None], 7 * np.exp(-0.5 * x))

    def score(rate):
        model = Model(parse("A*exp(K1*X)"), {"K1": rate}, {"a": {"A": 1.0}, "b": {"A": 2.0}})
        return unseen_view_score(model, unseen)

    assert score(-0.5) < 1e-15 < 1e-3 < score(-1.0)


def test_an_unseen_view_is_scored_on_rows_that_werent_fitted():
    unseen = View("new", np.arange(4.0)[:, None], np.array([1.0, -1, 2, 0]))
    line = Model(parse("A*X + B"), {}, {"a": {"A": 1.0, "B": 0.0}})
    assert unseen_view_score(line, unseen) > 0.1  # two rows would fit exactly


@pytest.mark.parametrize("name", TEXTBOOK)
def test_each_textbook_law_is_itself_even_with_its_values_off(name):
    law, split = textbook_experiment(name)
    off = {
        view: {one: 1.002 * value for one, value in values.items()}
        for view, values in law.parameters.items()
    }
    assert is_equivalent(replace(law, parameters=off), law, split.test)


@pytest.mark.parametrize(
    ("form", "values", "verdict"),
    [
        ("X/(A + B*X)", lambda a, b: [1 / a, 1 / (a * b)], True),
        ("A*X/(B*X + C)", lambda a, b: [3 * a, 3 / b, 3], True),  # a redundant parameter
        ("exp(A - log(B + 1/X))", lambda a, b: [math.log(a), 1 / b], True),
        ("A*X/(1 + X/B) + C*X", lambda a, b: [a, b, 1e-3], False),  # the law and a spare term
        ("A*(1 - exp(-X/B))", lambda a, b: [a * b, b], False),
    ],
)
def test_a_law_counts_in_any_equivalent_form_and_no_other(form, values, verdict):
    law, split = textbook_experiment("beverton-holt")
    assert law.expression == "A*X/(1 + X/B)"
    by_view = {
        view: dict(zip("ABC", values(*truth.values()), strict=False))
        for view, truth in law.parameters.items()
    }
    assert is_equivalent(Model(parse(form), {}, by_view), law, split.test) == verdict


def test_a_model_whose_refit_overflows_is_not_the_law():
    law, split = textbook_experiment("beverton-holt")
    steep = Model(parse("X**A"), {}, {view: {"A": 300.0} for view in law.parameters})
    assert not is_equivalent(steep, law, split.test)


@pytest.mark.parametrize(
    ("by_loss", "chosen", "on_front", "held"),
    [
        (["law", "other"], True, True, True),
        (["spare", "law"], False, True, True),
        (["other", "law"], False, False, True),  # a runner-up of the same size
        (["spare", "other"], False, False, True),
        (["other"], False, False, False),
    ],
)
def test_each_count_of_a_law_is_more_lenient_than_the_last(by_loss, chosen, on_front, held):
    law, split = textbook_experiment("beverton-holt")
    with_c = {view: values | {"C": 1e-3} for view, values in law.parameters.items()}
    models = {
        "law": law,
        "spare": Model(parse("A*X/(1 + X/B) + C*X"), {}, with_c),
        "other": replace(law, tree=parse("A*X/(1 + B/X)")),
    }
    front = [SimpleNamespace(model=models[one], engine_loss=n) for n, one in enumerate(by_loss)]
    run = SimpleNamespace(front=front, **vars(front[0]))
    expected = {"law_is_chosen": chosen, "law_is_on_front": on_front, "law_is_held": held}
    assert recovery(run, law, split) == expected


def results_of(tmp_path, curves):
    """From each engine's steps, as (seconds, score) for each seed."""
    race = {"peers": ["eggp_best"], "with_study": False}
    plan = Race(load_study(datasets=["orange"], seeds=[0, 1, 2], race=race)).presentation()
    runs, steps = [], []
    for engine, seeds in curves.items():
        for seed, pairs in enumerate(seeds):
            key = RunKey(engine, "orange", "size15_params2", seed)._asdict()
            runs.append(key | {"event": "anytime", "cpu": "one"})
            steps += [key | {"cpu_seconds": t, "train_mse": s, "test_mse": s} for t, s in pairs]
    pd.DataFrame(runs).to_csv(tmp_path / "runs.csv")
    pd.DataFrame(steps).to_csv(tmp_path / "steps.csv")
    return load_results(plan, tmp_path / "runs.csv", tmp_path / "steps.csv")


@pytest.mark.parametrize("noise", [0.01, 0.05])
def test_a_stored_race_is_narrowed_to_the_runs_that_are_asked_for(noise):
    laws = {"law_table": "benchmarks/laws/fresh.csv", "laws": ["van_laar", "deal-grove"]}
    plan = Race(load_study(seeds=[0, 1], race=laws | {"noise": [noise]})).presentation()
    files = (REPO / "reference" / f"race_{name}.csv" for name in ("metrics", "curves"))
    results = load_results(plan, *files)
    assert results.recovery("native_law", noise, 25, "law_is_chosen")[1] == 2
    assert len(results.runs("laws", "native_law")) == 2
    assert set(results.runs("anytime", "native_loss").seed) == {0, 1}
    assert not any("missing" in note for note in results.footnotes("anytime", "laws"))


def lead(results):
    return results.lead("eggp_best", "orange", "size15_params2", "train_mse")


def test_the_lead_counts_from_when_the_peer_first_came_close_to_its_final_median(tmp_path):
    peer = [[(1, 9), (10, 2.05), (50, 2)], [(20, 1)], []]  # a median of 2.05 from 20 s on
    ours = [[(0.1, 2.1)], [(0.05, 3), (0.4, 0.1)], [(5, 0.1)]]
    results = results_of(tmp_path, {"eggp_best": peer, "native_loss": ours})
    assert lead(results) == pytest.approx(20 / 0.4)
    assert [cell.shown for cell in tables.speed(results).rows[0]] == [
        "Training",
        "eggp",
        "50",
        "50",
    ]


def test_a_score_that_ours_never_reaches_is_a_loss_and_not_a_gap(tmp_path):
    results = results_of(tmp_path, {"eggp_best": [[(9, 1)]] * 3, "native_loss": [[(1, 2)]] * 3})
    assert lead(results) == 0
    assert tables.speed(results).rows[0][-1].shown == "never"


@pytest.mark.parametrize(("last", "expected"), [(1, 10 / 4), (2, 0)])
def test_a_lucky_dip_counts_for_the_peer_and_not_for_ours(tmp_path, last, expected):
    peer = [(10, 1), (20, 5), (50, 1)]
    ours = [(0.1, 1), (2, 5), (4, last)]
    results = results_of(tmp_path, {"eggp_best": [peer] * 3, "native_loss": [ours] * 3})
    assert results.lead("eggp_best", "orange", "size15_params2", "test_mse") == expected


def test_the_final_scores_are_the_median_of_each_seeds_last(tmp_path):
    peer = [[(1, 0.001), (2, 0.004)], [(3, 0.002)], [(1, 0.009)]]
    results = results_of(tmp_path, {"eggp_best": peer})
    rows = [[cell.shown for cell in row] for row in tables.final_scores(results).rows]
    assert rows[2:] == [
        ["Test", "eggp", "4"],
        ["Test", "native", "\N{EN DASH}"],
        ["Answer", "eggp", "\N{EN DASH}"],  # as from the files of earlier releases
        ["Answer", "native", "\N{EN DASH}"],
    ]


def test_an_answer_is_scored_apart_from_the_curve_and_a_missing_one_counts(tmp_path):
    results = results_of(tmp_path, {"eggp_best": [[(1, 0.001)]] * 3})
    assert tables.final_scores(results).rows[4][-1].shown == "\N{EN DASH}"  # as in earlier files
    results.metrics["test_mse"] = [0.002, 0.007, math.inf]
    assert [cell.shown for cell in tables.final_scores(results).rows[4]] == ["Answer", "eggp", "7"]


def test_a_table_says_unfinished_only_of_its_own_runs(tmp_path):
    results = results_of(tmp_path, {"eggp_best": [[(9, 1)]] * 3, "native_loss": [[(1, 2)]] * 3})
    assert results.footnotes("anytime") == []
    assert results.footnotes("anytime", "views") == ["Unfinished: 6 of 12 runs are missing."]
