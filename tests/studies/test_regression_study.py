import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import yaml

from manyview.report.tables import to_csv
from manyview.studies.common.grid import Grid
from manyview.studies.regression.comparison import against_published
from manyview.studies.regression.results import Method, Results
from manyview.studies.regression.tables import summary
from support import REPO, Project, load_regression

TINY = yaml.safe_load((REPO / "presets/regression_tiny.yaml").read_text())
OUTPUTS = [
    *(f"results/{{}}/tables/regression_table{n}.{kind}" for n in "123" for kind in ("md", "tex")),
    *(f"figures/{{}}/regression_figure{n}.{kind}" for n in "1234" for kind in ("pdf", "png")),
    "figures/{}/regression_ranks.pdf",
    "results/{}/regression_report.html",
]


@pytest.mark.slow
def test_the_published_runs_give_the_papers_statistics(tmp_path, mirror):
    Project(tmp_path, data_mirror=str(mirror)).run("regression_published")
    assert all((tmp_path / path.format("published")).exists() for path in OUTPUTS)
    tables = tmp_path / "results/published/tables"
    assert "504.41" in (tables / "regression_table2.md").read_text()
    ours = pd.read_csv(tables / "regression_table2.csv", index_col=0)
    assert list(ours.index) == list(ours.columns)
    lines = (mirror / "published/friedman_r1.txt").read_text().splitlines()
    pairs = [line.split() for line in lines if " - " in line]
    assert len(pairs) == 105
    for first, _, second, p in pairs:
        assert ours.at[first, second] == pytest.approx(float(p), abs=0.005)
    ranks = pd.read_csv(tables / "regression_summary.csv", index_col=0).test_rank.round(2)
    first = {"eplex-1m": 3.83, "xgboost": 4.31, "gradboost": 5.04, "mlp": 5.78}
    assert list(ranks.items())[:4] == list(first.items())
    assert list(ranks.items())[-1] == ("gsgp", 12.45)


def test_the_tiny_preset_runs_every_method_in_its_env(tmp_path, conda_lock):
    def manyview(*arguments):
        command = [sys.executable, "-m", "manyview", *arguments, "--preset", "regression_tiny"]
        ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert ended.returncode == 0, ended.stdout + ended.stderr
        return ended.stdout + ended.stderr

    conda_lock(manyview, "run", "--conda-create-envs-only")
    assert "regression_report.html" in manyview("run", "regression")
    name = "regression_tiny"
    assert all((tmp_path / path.format(name)).exists() for path in OUTPUTS)
    assert (tmp_path / f"figures/{name}/regression_sizes.png").exists()
    metrics = pd.read_csv(tmp_path / f"results/{name}/regression_metrics.csv")
    assert len(metrics) == 17 and (metrics.status == "ok").all() and (metrics["size"] > 0).all()
    assert np.isfinite(metrics.test_mse).all()
    report = (tmp_path / f"results/{name}/regression_report.html").read_text()
    assert "EPLEX (ours)" in report and "withheld" in report and "pyoperon 0.6.2" in report
    assert "sgd-regression" in manyview("status")


@pytest.mark.slow
def test_what_the_regression_target_runs_and_reruns(tmp_path):
    own = TINY["regression"] | {"methods": ["linear-regression"]}
    project = Project(tmp_path, regression=own)
    assert "trial" not in project.planned()
    project.run("results/t/regression_metrics.csv")
    own |= {"time_limit": 5, "folds": 3}
    assert not {"trial", "search"} & project.planned("regression").keys()
    project.config["seeds"] = [0, 1]
    assert project.planned("regression")["trial"] == 1
    own["method_definitions"] = {"linear-regression": {"grid": [{"fit_intercept": [False]}]}}
    assert project.planned("regression")["trial"] == 2


def study_of(test_mse):
    """From each dataset's and method's errors in its trials."""
    rows = [
        {"dataset": dataset, "method": method, "seed": seed, "test_mse": value}
        | {"train_mse": 1, "cause": ""}
        for (dataset, method), values in test_mse.items()
        for seed, value in enumerate(values)
    ]
    methods = load_regression().presentation("t")["methods"]
    metrics = pd.DataFrame(rows).assign(size=1, seconds=54, status="ok")
    grid = Grid(
        "t",
        [*metrics.method.unique()],
        [*metrics.dataset.unique()],
        ["tuned"],
        [*metrics.seed.unique()],
    )
    return Results(grid, metrics, {name: Method(**methods[name]) for name in grid.engines})


def test_sizes_are_readable():
    results = study_of({("a", "gsgp"): [1], ("a", "rf"): [2]})
    results.metrics["size"] = np.where(results.metrics.method == "rf", 1234567, 1.07546e21)
    assert {row[3].shown for row in summary(results).rows} == {"1,234,567", "about 10²¹"}


def test_ranks_are_of_medians_with_ties_averaged_and_failures_last():
    results = study_of(
        {
            ("a", "afp"): [1, 2, np.inf],
            ("a", "rf"): [2, 2, 2],
            ("b", "afp"): [1, np.inf, np.inf],
            ("b", "rf"): [9, 9, 9],
        }
    )
    assert to_csv(summary(results)).splitlines()[1:] == [
        "rf,1.5,1.25,1.0,2.0,0",
        "afp (ours),1.5,1.75,1.0,9.0,0",
    ]
    published = results.metrics.assign(test_mse=np.where(results.metrics.method == "rf", 4, 3))
    afp, rf = ([cell.value for cell in row] for row in against_published(results, published).rows)
    assert afp[4:7] == [1, "b (inf)", ""]
    assert rf[4:8] == [1, "b (2.25)", "a (0.5)", "1.38"]  # two datasets give no interval


def test_the_rank_correlation_has_an_interval_and_the_authors_own_as_a_yardstick():
    errors = {"afp": 1, "rf": 2, "mlp": 3}
    results = study_of({(name, one): [error] for name in "abcdef" for one, error in errors.items()})
    swapped = results.metrics.replace({"method": {"rf": "mlp", "mlp": "rf"}})
    published = pd.concat([swapped.assign(seed=seed) for seed in range(2)], ignore_index=True)
    caption = against_published(results, published).caption
    assert "mean ranks is 0.50 (0.50 to 0.50)" in caption
    assert "Between 1 trial of the authors' and their others, it is 1.00" in caption


@pytest.mark.filterwarnings("error")
def test_a_resample_that_ties_all_methods_counts_as_no_agreement():
    tied = {(name, method): [1] for name in "abcdef" for method in ("afp", "rf")}
    results = study_of(tied | {("f", "rf"): [2]})
    caption = against_published(results, results.metrics).caption
    assert "mean ranks is 1.00 (0.00 to 1.00)" in caption
