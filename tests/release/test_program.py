"""A program that uses every class, function, flag and target that release 0.1.0 documents."""

import io
import json
import runpy
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from support import EXAMPLES, RELEASED, REPO

REACTION = RELEASED / "reaction.csv"
COLUMNS = ["--view", "view", "--x", "concentration", "--y", "rate", "--sigma", "sigma"]
SAVED = {"model.json", "parameters.csv", "front.csv", "fit.png", "fit.pdf", "law.tex", "law.py"}
PRESETS = ["aggregation", "demo", "quick", "reference"] + [
    f"regression_{name}" for name in ("cheap", "full", "sample", "tiny")
]
TARGETS = [
    *("all", "data", "prepare", "searches", "report", "summary", "paired", "redraw"),
    *("table1", "table2", *(f"figure{number}" for number in range(1, 8))),
    *("regression", "regression_published", "regression_comparison", "regression_prepare"),
    "data/processed/paper/galaxies/seed0.csv",
    "results/paper/runs/eggp/galaxies/size15_params2/seed0.json",
    *(f"results/paper/{name}" for name in ("metrics.csv", "best_models.json", "report.html")),
    *(f"results/paper/tables/table2.{kind}" for kind in ("csv", "md", "tex")),
    *(f"figures/paper/figure3.{kind}" for kind in ("pdf", "png")),
    *(f"results/paper/regression_{name}" for name in ("metrics.csv", "report.html")),
    *(f"results/paper/tables/regression_{name}.md" for name in ("table3", "summary", "comparison")),
    *(f"figures/paper/regression_{name}.png" for name in ("figure4", "ranks", "sizes")),
]


def test_every_flag_of_a_search(manyview, tmp_path):
    caps = ["--max-size", 9, "--max-params", 2, "--max-constants", 1]
    method = ["--engine", "native", "--operators", "+,-,*,/,exp", "--aggregation", "mean"]
    shape = ["--lowest", -99, "--highest", 99, "--increasing", "concentration"]
    allowed = ["--allow-poles", "--free-powers", "--select", "bic", "--top", 3]
    budget = ["--candidates", 2000, "--seed", 1, "--threads", 1]
    flags = [*COLUMNS, *caps, *method, *shape, *allowed, *budget]
    printed = json.loads(manyview("fit", REACTION, *flags, "--json", "--out", "found").out)
    assert len(printed["model"]["parameters"]) == 4
    assert {"model", "loss", "train_mse"} <= printed["front"][0].keys()
    assert {path.name for path in (tmp_path / "found").iterdir()} >= SAVED

    falling = ["--x", "temperature", "--y", "rate", "--decreasing", "temperature"]
    assert "rate =" in manyview("fit", REACTION, *falling, "--seconds", 0.5).out


def test_a_formula_and_predictions(manyview, tmp_path):
    formula = "Vmax*concentration/(K1 + concentration)"
    manyview("fit", EXAMPLES / "puromycin.csv", "--formula", formula, "--out", "textbook")
    model = json.loads((tmp_path / "textbook/model.json").read_text())
    assert model["constants"]["K1"] == pytest.approx(0.05797, rel=1e-3)  # as R's nls gives

    old = RELEASED / "found/model.json"
    table = pd.read_csv(io.StringIO(manyview("predict", old, REACTION).out))
    assert list(table) == ["view", "concentration", "prediction"]
    manyview("predict", old, REACTION, "--refit", *COLUMNS, "--out", "refitted")
    refitted = json.loads((tmp_path / "refitted/model.json").read_text())
    assert refitted["constants"] == json.loads(old.read_text())["constants"]
    assert manyview("--version").out.startswith("manyview ")


def test_the_regressor_and_the_model(tmp_path):
    from manyview import Model, MultiViewRegressor

    data = pd.read_csv(REACTION)
    X, y, views = data[["concentration"]], data["rate"], data["view"]
    regressor = MultiViewRegressor(
        formula=None,
        engine="native",
        max_size=7,
        max_params=2,
        max_constants=1,
        operators=["+", "*", "/"],
        aggregation="worst",
        select="mdl",
        top=2,
        seconds=None,
        candidates=1000,
        threads=1,
        free_powers=False,
        allow_poles=False,
        lowest=-99,
        highest=99,
        increasing=["concentration"],
        decreasing=[],
        random_state=0,
    ).fit(X, y, views=views, sigma=data["sigma"])
    assert regressor.predict(X, views=views).shape == y.shape
    assert regressor.score(X, y, views=views) > 0
    assert regressor.refit(X, 2 * y, views="new", sigma=None).model_.parameters.keys() == {"new"}
    for entry in [*regressor.front_, *regressor.top_]:
        assert entry.model.size <= 7 and entry.loss > 0 and "mdl" in entry.criteria
    model, errors = regressor.model_, regressor.standard_errors_
    assert errors.constants.keys() == model.constants.keys()
    assert errors.parameters.keys() == model.parameters.keys()

    model.save(tmp_path / "model.json")
    assert Model.load(tmp_path / "model.json") == Model.from_dict(model.to_dict()) == model
    assert "X" in model.expression and model.labels()["X"] == "concentration"
    for export in (model, model.to_latex(), model.to_sympy(), model._repr_latex_()):
        assert "concentration" in str(export)
    (tmp_path / "law.py").write_text(model.to_python())
    law = runpy.run_path(str(tmp_path / "law.py"))
    curve = law["law"](X["concentration"], **law["PARAMETERS"]["catalyst I"])
    np.testing.assert_allclose(curve, model.predict(X, "catalyst I"))


def test_the_estimators_of_the_2018_study():
    from manyview.regression import AFP, EPLEX, EPLEX1M, GSGP, MRGP
    from manyview.regression.lars import NormalisedLassoLars

    X = np.random.default_rng(0).normal(size=(40, 2))
    y = X[:, 0] - X[:, 1]
    shared = {"population_size": 30, "generations": 3, "crossover_rate": 0.5, "random_state": 0}
    written = [kind(max_length=20, **shared).fit(X, y) for kind in (AFP, EPLEX, EPLEX1M)]
    others = [GSGP(initial_depth=3, **shared), MRGP(max_depth=3, alpha=1e-3, **shared)]
    assert all(one.expression_ for one in written)
    for one in written + [one.fit(X, y) for one in others]:
        assert one.size_ > 0 and np.isfinite(one.predict(X)).all()
    assert NormalisedLassoLars(alpha=1e-4).fit(X, y).score(X, y) > 0.99


def test_the_contract_of_an_adapter():
    from manyview.engines.contract import Candidate, Outcome, Settings, Support, Task
    from manyview.model.parser import parse

    support = Support("numpy", None, ("worst",), True, True, True, True, True, ("add",), True)
    assert (support.operators, support.reduced_loss) == (("add",), True)
    outcome = Outcome([Candidate(parse("a*X"), {}, {"a": [1.0]}, 0.0, {"aic": 1.0})], 1, True)
    assert (outcome.evaluated, outcome.timed_out) == (1, True)
    task = Task([], Settings(9, 2, 1, ["add"], "worst", 3, 60, {}), print)
    assert (task.settings.seed, task.settings.time_limit, task.report) == (3, 60, print)


@pytest.mark.slow
def test_every_target_can_be_planned(tmp_path):
    small = ["seeds=[0]", "configs=[size15_params2]", "stored_results=docs/reference"]
    few = "regression={datasets: [1027_ESL]}"
    snakemake = [sys.executable, "-m", "snakemake", "-n", "-q", "rules", "-s", REPO / "Snakefile"]
    command = [*snakemake, *TARGETS, "--forcerun", "figure", "--config", *small, few]
    ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr


@pytest.mark.parametrize("preset", PRESETS)
def test_every_preset_loads(manyview, preset):
    assert f"Study {preset}," in manyview("status", "--preset", preset, "--cores", 4).out


@pytest.mark.slow
def test_the_flags_of_run_and_status(manyview, tmp_path):
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)
    study = ["--configfile", "study.yaml", "--config", "engines=[mine]"]
    assert ["mine", "3", "0", "0", "0"] in [
        line.split()[:5] for line in manyview("status", *study).out.splitlines()
    ]
    assert "ridge" in manyview("status", "regression", *study).out
    for profile in ("slurm", "generic"):
        assert (REPO / "profiles" / profile / "config.yaml").exists()
    run = [sys.executable, "-m", "manyview", "run", "--rerun-failed", "--preset", "demo", "-n"]
    ended = subprocess.run([*run, *study], capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr


def test_the_command_that_sets_up_conda(tmp_path):
    command = [sys.executable, "-m", "manyview.engines.conda", tmp_path / "conda"]
    assert subprocess.run(command).returncode == 0
