import re
import shutil
import subprocess
import sys
from collections import Counter

import pandas as pd
import pytest

from manyview.engines.environments import snakemake_command
from support import EXAMPLES, REPO, Project, fake_engine

RUN = Project.run_file


def test_the_default_study_plans_200_searches_for_each_set_up(tmp_path):
    command = [sys.executable, "-m", "snakemake", "-n", "-s", REPO / "Snakefile"]
    plan = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    searches = Counter(re.findall(r"output: results/paper/runs/(\w+)/", plan))
    assert searches == dict.fromkeys(
        ["operon", "operon_increased", "pysr", "physo", "eggp", "native"], 200
    )
    assert len(set(re.findall(r"figures/paper/figure[1-7]\.(?:pdf|png)", plan))) == 14


def test_the_snakefile_needs_no_scientific_library(tmp_path):
    # Blocked only after Snakemake's own start, since its Slurm plugin imports pandas.
    blocked = "import sys; sys.modules.update(numpy=None, pandas=None, scipy=None, numba=None)"
    start = f"from snakemake.cli import main; {blocked}; main()"
    command = [sys.executable, "-c", start, "-s", REPO / "Snakefile", "--list-rules"]
    listed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "figure7" in listed.stdout, listed.stderr


def test_real_engines_in_their_conda_envs(tmp_path, conda_lock):
    small = {
        "eggp": {"options": {"generations": 5, "population_size": 30}},
        "physo": {"options": {"epochs": 1, "batch_size": 40}},
    }
    project = Project(tmp_path, engines=["operon", "eggp", "physo"], engine_definitions=small)

    def run(*arguments):
        command, variables = snakemake_command(project.arguments(*arguments))
        ended = subprocess.run(command, env=variables, cwd=tmp_path, capture_output=True, text=True)
        assert ended.returncode == 0, ended.stderr
        return ended.stderr

    conda_lock(run, "--conda-create-envs-only")
    assert "figures/t/" in run()
    metrics = pd.read_csv(tmp_path / "results/t/metrics.csv", keep_default_na=False)
    assert list(metrics.status) == ["ok"] * 3
    assert (metrics.train_mse < 0.1).all()
    assert not metrics["flags"].str.contains("loss_mismatch").any()
    assert "pyoperon 0.6.2" in (tmp_path / "results/t/report.html").read_text()
    figures = {path.stem for path in tmp_path.glob("figures/t/*")}
    assert figures == {"figure1", "figure2", "ranks", "puromycin"}
    assert len([*tmp_path.glob("figures/t/*")]) == 2 * len(figures)
    assert len([*tmp_path.glob("*/t/tables/*")]) == 6
    assert project.planned() == {}  # not even without --use-conda


def test_a_faulty_engine_costs_only_its_own_runs(tmp_path):
    shutil.copy(EXAMPLES / "simulated_reaction.csv", tmp_path / "my data (é).csv")
    engines = {name: fake_engine(name) for name in ("fit", "segfault", "hang")}
    own = {"own": {"path": "my data (é).csv", "sigma": "sigma", "label": "5% $x_ & {y}"}}
    config = {"engine_definitions": engines, "dataset_definitions": own}
    Project(tmp_path, engines=[*engines], datasets=["own"], time_limit=4, grace=0, **config).run()
    metrics = pd.read_csv(tmp_path / "results/t/metrics.csv")
    assert list(metrics.status) == ["ok", "failed", "timeout"]
    assert list(metrics.train_mse == float("inf")) == [False, True, True]
    assert (tmp_path / "figures/t/own.pdf").exists()


def test_an_engine_that_cant_start_stops_before_its_searches(tmp_path, monkeypatch):
    monkeypatch.setenv("SCRIPTED_ENGINE_BROKEN", "1")
    output = Project(tmp_path, engines=["line", "eggp", "physo"]).run(RUN, succeeds=False)
    assert "no licence server" in output
    assert "--config 'engines=[eggp, physo]'" in output
    assert not (tmp_path / RUN).exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["--config", "engines=[egp]"], "Did you mean 'eggp'"), (["figure3"], "shows supernovae")],
)
def test_mistakes_end_without_a_traceback(tmp_path, arguments, message):
    output = Project(tmp_path).run(*arguments, succeeds=False)
    assert message in output
    assert "Traceback" not in output


def test_an_experiment_by_config_alone_and_redrawing_it_elsewhere(tmp_path):
    bad = {"bad": {"source": "orange", "corrupt_a_view": True}}
    lines = {"line": fake_engine(trace=str(tmp_path)), "other": fake_engine()}
    study = {"datasets": ["bad"], "dataset_definitions": bad, "engines": list(lines)}
    project = Project(tmp_path, engine_definitions=lines, **study)
    project.run("paired", "table2")
    assert project.traces()[0]["rows"] == 5 * 6  # the engine gets the corrupted view too
    assert "other,bad,1,1.00,1.00" in (tmp_path / "results/t/tables/paired.csv").read_text()

    (tmp_path / "elsewhere").mkdir()
    copy = Project(tmp_path / "elsewhere", **project.config)
    assert "no stored_results" in copy.run("redraw", succeeds=False)
    copy.config["stored_results"] = str(tmp_path / "results/t")
    copy.run("redraw")
    assert len(project.traces()) == 1 and (copy.folder / "figures/t/redrawn/bad.png").exists()
    assert (copy.folder / "results/t/redrawn/table2.md").read_text() == (
        tmp_path / "results/t/tables/table2.md"
    ).read_text()
