"""A search reruns if its data, settings, env or engine's revision changed, and only then."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from support import EXAMPLES, RELEASED, Project, copy_of_clone, fake_engine, load_study

EXPENSIVE = {"split", "search", "trial"}


def test_what_reruns_and_what_must_not(tmp_path):
    root = copy_of_clone(tmp_path / "clone")
    shutil.copy(fake_engine()["adapter"], root / "line.py")
    line = fake_engine(trace=str(tmp_path)) | {"adapter": "line.py", "env": "envs/eggp.yaml"}
    project = Project(root, root, engine_definitions={"line": line, "other": fake_engine()})
    project.run()
    (trace,) = tmp_path.glob("trace*.json")
    assert json.loads(trace.read_text())["rows"] == 10 + 9  # the training rows alone
    stored = (root / project.run_file).read_bytes()

    def after_editing(*files, addition="\n# edited\n"):
        before = {file: (root / file).read_text() for file in files}
        for file, text in before.items():
            (root / file).write_text(text + addition)
        planned = project.planned()
        for file, text in before.items():
            (root / file).write_text(text)
        return planned

    def after_setting(**changes):
        return Project(root, root, **(project.config | changes)).planned()

    plotting = after_editing("src/manyview/report/plots/style.py")
    assert plotting["figure"] == 4  # Figures 1 and 2, the ranks, and the fits
    assert not {"search", "metrics", "table"} & plotting.keys()
    everything = [*root.glob("src/**/*.py"), *root.glob("workflow/*/*.[sp]*"), *root.glob("envs/*")]
    commented = after_editing("line.py", *(file for file in everything if file.suffix != ".rst"))
    assert "metrics" in commented and not EXPENSIVE & commented.keys()
    for file, addition in [
        ("line.py", "\nCHANGED = True\n"),
        ("envs/eggp.yaml", "  - scipy\n"),
        ("src/manyview/studies/common/datasets.py", "\nSPLIT_REVISION += 1\n"),
        ("data/raw/examples/puromycin.csv", "treated,2,210\n"),
    ]:
        assert after_editing(file, addition=addition)["search"] == 1
    assert after_setting(time_limit=7)["search"] == 1
    assert after_setting(data_mirror="elsewhere", max_job_hours=2) == {}
    assert after_setting(grace=3) == {"report": 1, "all": 1}  # it shows the config
    added = after_setting(engines=["line", "other"])
    assert (added["check_engine"], added["search"], "split" in added) == (1, 1, False)

    (root / "figures/t/puromycin.pdf").unlink()
    assert project.planned("figures/t/puromycin.pdf") == {"figure": 1}

    shutil.rmtree(root / "results/t/engines")
    project.config["seeds"] = [0, 1]
    added = project.planned()
    assert (added["check_engine"], added["split"], added["search"]) == (1, 1, 1)
    project.run("searches")
    assert (root / project.run_file).read_bytes() == stored
    assert "search" not in project.planned()


def test_a_declared_revision_alone_decides_and_moved_files_repeat_nothing(tmp_path):
    adapter = tmp_path / "line.py"
    shutil.copy(fake_engine()["adapter"], adapter)
    adapter.write_text(adapter.read_text() + "\nREVISION = 3\n")
    shutil.copy(EXAMPLES / "puromycin.csv", tmp_path)
    shutil.copy(fake_engine()["env"], tmp_path / "env.yaml")

    def project(folder, **options):
        line = fake_engine(**options) | {
            "adapter": f"{folder}/line.py",
            "env": f"{folder}/env.yaml",
        }
        own = {"puromycin": {"path": f"{folder}/puromycin.csv"}}
        return Project(tmp_path, engine_definitions={"line": line}, dataset_definitions=own)

    project(".").run("searches")
    assert json.loads((tmp_path / Project.run_file).read_text())["revision"] == 3
    (tmp_path / "moved").mkdir()
    for name in ("line.py", "env.yaml", "puromycin.csv"):
        shutil.move(tmp_path / name, tmp_path / "moved")
    adapter, moved = tmp_path / "moved/line.py", project("moved", hold="")  # a default, spelled out
    adapter.write_text(adapter.read_text() + "REFACTORED = True\n")
    assert moved.planned("searches") == {}
    adapter.write_text(adapter.read_text() + "REVISION = 4\n")
    assert moved.planned("searches")["search"] == 1
    assert "Accepted 1 run" in moved.run("searches", "--touch")
    assert moved.planned("searches") == {}
    assert "older revision of line*" in _table1(moved)
    assert moved.manyview("run", "searches", "--rerun-older", "-n").count("rule search:") == 1
    moved.config["time_limit"] = 7
    assert "stay stale" in moved.run("searches", "--touch")
    assert moved.planned("searches")["search"] == 1


def _table1(project):
    project.run("table1")
    return (project.folder / "results/t/tables/table1.md").read_text().replace("\\", "")


@pytest.mark.parametrize("edited", ["north", "south"])
def test_files_whose_paths_end_alike_are_told_apart(tmp_path, edited):
    paths = [tmp_path / place / "raw/t.csv" for place in ("north", "south")]
    for path in paths:
        path.parent.mkdir(parents=True)
        path.write_text("x,y\n1,2\n2,3\n3,5\n")
    own = {"own": {"path": list(map(str, paths))}}
    script = (
        "from support import load_study;"
        f"data = load_study(datasets=['own'], dataset_definitions={own}).data['own'];"
        "print(len(data.checksums), data.origin(0))"
    )

    def code():
        variables = os.environ | {"PYTHONPATH": str(RELEASED.parents[1])}
        return subprocess.check_output([sys.executable, "-c", script], env=variables, text=True)

    before = code()
    (tmp_path / edited / "raw/t.csv").write_text("x,y\n1,2\n2,3\n3,6\n")
    assert before.startswith("2 ") and code() != before


def test_fetching_again_reruns_no_search(tmp_path, mirror):
    project = Project(tmp_path, datasets=["michaelis_menten"], data_mirror=str(mirror))
    project.run("figure5")
    assert (tmp_path / "figures/t/figure5.png").exists()
    shutil.rmtree(tmp_path / "data/raw")
    project.config["seeds"] = [0, 1]
    added = project.planned()
    assert (added["fetch"], added["split"], added["search"]) == (1, 1, 1)


@pytest.fixture
def finished(tmp_path):
    """A study of the user's own file, whose engine leaves a trace of each search in tmp_path."""
    (tmp_path / "first").mkdir()
    shutil.copy(EXAMPLES / "puromycin.csv", tmp_path / "first/own.csv")
    project = Project(
        tmp_path / "first",
        seeds=[0, 1],
        engine_definitions={"line": fake_engine(trace=str(tmp_path))},
        dataset_definitions={"puromycin": {"path": "own.csv"}},
    )
    project.run("table2")
    return project


def add_a_row(project):
    with (project.folder / "own.csv").open("a") as data:
        data.write("treated,2,210\n")


def lower_a_cap(project):
    project.config["config_definitions"] = {"size15_params2": {"max_size": 4}}


@pytest.mark.parametrize(
    ("change", "words"),
    [(add_a_row, "the data changed"), (lower_a_cap, "max_size was 15 and is now 4")],
)
def test_without_snakemakes_notes_a_change_is_named_and_repeats_its_runs(finished, change, words):
    shutil.rmtree(finished.folder / ".snakemake")
    assert "search" not in finished.planned("table2")
    before, table = finished.runs(), (finished.folder / "results/t/tables/table2.md").read_text()
    change(finished)
    status = finished.manyview("status")
    assert ["line", "0", "0", "0", "0", "2"] in [line.split()[:6] for line in status.splitlines()]
    assert f"line puromycin size15_params2 1: {words}" in status

    finished.run(Project.run_file)
    finished.run("table2", "--config", "partial=true")
    assert list(finished.scores().seed) == [0]  # the stale one isn't mixed in
    assert f"line puromycin size15_params2 1: {words}" in finished.run("table2")
    assert list(finished.scores().seed) == [0, 1]
    assert len(list(finished.folder.parent.glob("trace*"))) == 4
    assert (finished.folder / "results/t/tables/table2.md").read_text() != table
    aside = sorted(finished.folder.glob("results/t/set_aside/runs/*/*/*/*.json"))
    assert [json.loads(file.read_bytes()) for file in aside] == list(before.values())
    assert finished.planned("table2") == {}


def test_results_copied_in_beside_other_notes_count_whatever_their_dates(finished):
    other = finished.elsewhere("second", time_limit=7, seeds=[0])
    shutil.copy(finished.folder / "own.csv", other.folder)
    other.run("table2")
    shutil.copytree(finished.folder / "results", other.folder / "results", dirs_exist_ok=True)
    for date, file in zip((1e5, 4e9), other.runs(), strict=True):
        os.utime(other.folder / file, (date, date))
    assert other.planned("table2")["search"] == 1  # the copy is of another limit
    other.config = finished.config
    assert "search" not in other.planned("table2")
    os.utime(other.folder / file)
    other.run("table2")
    assert other.runs() == finished.runs() and other.scores().equals(finished.scores())


def test_scores_that_were_copied_over_are_made_again(finished):
    scores = finished.scores()
    metrics = finished.folder / "results/t/metrics.csv"
    dates = metrics.stat().st_atime, metrics.stat().st_mtime
    metrics.write_text("".join(metrics.read_text().splitlines(keepends=True)[:2]))
    os.utime(metrics, dates)
    finished.run("table2")
    assert finished.scores().equals(scores)


def test_trials_and_the_races_runs_are_their_own_proof_too(tmp_path):
    own = {"rates": {"path": str(EXAMPLES / "puromycin.csv")}}
    regression = {"datasets": ["rates"], "methods": ["linear-regression"]}
    race = {"events": ["laws"], "peers": ["line"], "ours": {"laws": "line"}, "laws": ["yukawa"]}
    project = Project(tmp_path, regression=regression | {"dataset_definitions": own}, race=race)
    targets = ["results/t/regression_metrics.csv", "results/t/race_metrics.csv"]
    project.run(*targets)
    shutil.rmtree(tmp_path / ".snakemake")
    assert not {"trial", "race_search"} & project.planned(*targets).keys()
    project.config["regression"]["train_fraction"], race["noise"] = 0.5, 0.1
    said = project.run(*targets)
    assert "train_fraction was 0.75 and is now 0.5" in said
    assert "noise was 0.01 and is now 0.1" in said
    splits = [run["origin"]["split"] for run in project.runs().values()]
    assert (splits[0]["noise"], splits[1]["train_fraction"]) == (0.1, 0.5)


def test_a_wrong_revision_is_refused(tmp_path):
    (tmp_path / "line.py").write_text(f"{(RELEASED / 'my_adapter.py').read_text()}\nREVISION = '2'")
    line = {"adapter": str(tmp_path / "line.py"), "env": "envs/data.yaml"}
    with pytest.raises(ValueError, match="REVISION must be a whole number"):
        load_study(engines=["line"], engine_definitions={"line": line})
