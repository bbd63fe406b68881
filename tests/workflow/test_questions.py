"""Studies that ask other questions than the paper's: other splits, baselines and sweeps."""

import json

import numpy as np
import pandas as pd
import pytest
import yaml

import manyview
from support import REPO, Project, fake_engine


def saturation(folder):
    """Three views of V*t/(2 + t), with error bars."""
    random, t = np.random.default_rng(0), np.arange(13.0)
    views = [
        pd.DataFrame(
            {"view": f"V{top}", "t": t, "s": 0.02, "y": random.normal(top * t / (2 + t), 0.02)}
        )
        for top in (1, 2, 3)
    ]
    pd.concat(views).to_csv(folder / "d.csv", index=False)
    law = {"formula": "V*t/(Km + t)", "shared": ["Km"]}
    return {"d": {"path": "d.csv", "sigma": "s", "where": "t > 0", "law": law}}


def test_an_error_bar_study_at_the_edge_with_baselines_and_a_sweep(tmp_path):
    project = Project(
        tmp_path,
        datasets=["d"],
        dataset_definitions=saturation(tmp_path),
        engines=["line", "accepted", "root", "of_one"],
        engine_definitions={
            "line": fake_engine(trace=str(tmp_path))
            | {"sweep": {"aggregation": ["worst", "mean"]}},
            "root": {"adapter": "formula", "options": {"formula": "a*sqrt(t)"}},
            "of_one": {"adapter": "formula", "searched_views": 1},
        },
        split="edge",
        train_fraction=0.75,
        scores=["chi2", "coverage"],
        rank_by="test_chi2",
    )
    project.run()
    assert [trace["rows"] for trace in project.traces()] == [27, 27]
    study = manyview.load_study(tmp_path / "results/t")
    metrics = study.metrics.set_index("engine")
    assert metrics.aggregation.dropna().to_dict() == {
        "line-aggregation_worst": "worst",
        "line-aggregation_mean": "mean",
    }
    assert metrics.test_chi2["accepted"] < 3 < 30 < metrics.test_chi2["root"]
    assert metrics.loc[["accepted", "of_one"], "n_params"].tolist() == [1, 2]
    of_one = study.model("of_one", "d", "size15_params2", 0)
    assert list(of_one.parameters["V3"].values()) == pytest.approx([3, 2], rel=0.05)
    by_view = study.view_scores.query("engine == 'accepted'")
    assert (by_view.test_chi2.max(), *by_view.test_rows) == (metrics.test_chi2["accepted"], 3, 3, 3)

    by_sweep = pd.read_csv(tmp_path / "results/t/tables/by_sweep.csv")
    assert by_sweep.Ignored.tolist() == ["sigma", "aggregation, sigma"]
    ratios = pd.read_csv(tmp_path / "results/t/tables/ratios.csv", index_col="engine")
    assert ratios.error_ratio[["accepted", "root"]].tolist() == pytest.approx([1, 10])
    assert {"d", "ranks", "by_sweep"} < {one.stem for one in tmp_path.glob("figures/t/*.pdf")}

    project.config |= {"scores": ["r2"], "rank_by": "test_r2", "select_by": "bic"}
    assert "search" not in project.planned()
    project.run("summary", "paired", "figure1", "figure2")
    assert "R² of the worst view" in (tmp_path / "results/t/tables/summary.md").read_text()

    project.config["dataset_definitions"]["d"]["law"]["shared"] = []
    assert project.planned()["search"] == 2  # those that fit the accepted law


def test_whole_views_are_held_out_and_refitted(tmp_path):
    project = Project(
        tmp_path, datasets=["d"], dataset_definitions=saturation(tmp_path), engines=["accepted"]
    )
    project.config |= {"split": "views", "seeds": [0, 1, 2], "scores": ["chi2"]}
    project.run()
    tested = manyview.load_study(tmp_path / "results/t").view_scores.query("test_rows > 0")
    assert sorted(tested.view) == ["V1", "V2", "V3"] and not tested.train_rows.any()
    assert tested.test_chi2.between(0.1, 3).all()
    for run, view in zip(project.runs().values(), tested.view, strict=True):
        assert view not in run["model"]["parameters"]


def test_an_edge_that_leaves_a_view_no_rows_is_refused_before_anything_runs(tmp_path):
    definitions = saturation(tmp_path)
    definitions["d"]["where"] = "t == 3 or view != 'V2'"
    project = Project(tmp_path, datasets=["puromycin", "d"], dataset_definitions=definitions)
    project.config["split"] = "edge"
    output = project.run(succeeds=False)
    assert "Can't split d: Every row of view 'V2' is at 3" in output and "Traceback" not in output
    assert not (tmp_path / "results").exists()


def test_missing_scores_are_made_again_though_the_tables_exist(tmp_path):
    project = Project(tmp_path)
    project.run("table2")
    scores = project.scores()
    (tmp_path / "results/t/metrics.csv").unlink()
    project.run("table2")
    assert project.scores().equals(scores)


def test_a_killed_scoring_job_leaves_the_old_scores(tmp_path):
    project = Project(tmp_path)
    project.run("table2")
    old = (tmp_path / "results/t/metrics.csv").read_bytes()
    (tmp_path / "fatal.py").write_text(
        "import os\ndef score(y, predicted, sigma):\n    os.kill(os.getpid(), 9)\n"
    )
    project.config["scores"] = ["fatal.py"]
    project.run("table2", succeeds=False)
    assert (tmp_path / "results/t/metrics.csv").read_bytes() == old
    (tmp_path / "fatal.py").write_text("def score(y, predicted, sigma):\n    return 7\n")
    project.run("table2")
    assert project.scores().test_fatal.tolist() == [7]


def test_beyond_goes_from_raw_files_to_its_table(tmp_path, mirror):
    preset = yaml.safe_load((REPO / "presets/beyond.yaml").read_text(encoding="utf-8"))
    datasets = ["emulsion", "perovskite"]
    few = {"datasets": datasets, "engines": ["accepted"], "data_mirror": str(mirror)}
    Project(tmp_path, **preset | few).run("ratios", "figures/beyond/emulsion.png")
    stored = manyview.load_study(REPO / "reference/beyond").metrics.query("engine == 'accepted'")
    fresh = manyview.load_study(tmp_path / "results/beyond").metrics
    for name, run in zip(datasets, fresh.itertuples(), strict=True):
        table = tmp_path / f"data/processed/beyond/{name}/table.csv"
        assert table.read_bytes() == (mirror / f"beyond/tables/{name}.csv").read_bytes()
        (error,) = stored.test_pooled_error[stored.dataset == name]
        assert run.test_pooled_error == pytest.approx(error, rel=1e-4)


def test_gplearn_joins_a_study_through_the_regressors_adapter(tmp_path, conda_lock):
    preset = yaml.safe_load((REPO / "presets/gplearn.yaml").read_text())
    project = Project(tmp_path, **preset | {"engines": ["gplearn"], "datasets": ["puromycin"]})
    project.config["seeds"] = [0]
    project.config["engine_definitions"]["gplearn"]["options"]["arguments"]["generations"] = 2
    conda_lock(project.manyview, "run", "searches")
    (run,) = project.runs().values()
    assert (run["status"], list(run["model"]["parameters"])) == ("ok", ["treated", "untreated"])
    assert "loss_mismatch" not in run["flags"]
    assert {"gplearn", "scikit-learn", "libzlib"} < set(run["packages"]), json.dumps(
        run["packages"]
    )
