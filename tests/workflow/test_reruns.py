"""A search reruns if its data, settings, env or engine's revision changed, and only then."""

import json
import os
import shutil
import subprocess
import sys
import time

import pytest
import yaml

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

    plotting = after_editing("src/manyview/plots/style.py")
    assert plotting["figure"] == 3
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
    moved.run("searches", "--touch")
    assert moved.planned("searches") == {}
    assert "older revision of line*" in _table1(moved)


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
        "print(len(data.checksums), data.code)"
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
def released(tmp_path):
    """A study that release 0.1.0 finished. Git keeps no times, so they are put in order."""
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)
    for age, pattern in [(300, "*.*"), (200, "data/**/*.csv"), (100, "results/**/*.*")]:
        for path in tmp_path.glob(pattern):
            os.utime(path, (time.time() - age,) * 2)
    return Project(tmp_path, **yaml.safe_load((RELEASED / "study.yaml").read_text()))


def test_an_upgrade_repeats_no_search_and_names_older_revisions(released):
    root = released.root = copy_of_clone(released.folder / "upgraded")
    with (root / "src/manyview/engines/adapters/eggp.py").open("a") as adapter:
        adapter.write("\nREVISION += 1\n")
    assert not EXPENSIVE & released.planned("all", "regression").keys()
    output = released.run("table2", "results/old/regression_metrics.csv")
    assert "older revision of their engine, and kept:" in output and "3 runs of eggp" in output
    assert "older revision of" in (released.folder / "results/old/tables/table2.md").read_text()
    for path in RELEASED.glob("results/old/*runs/*/*/*/*.json"):
        assert (released.folder / path.relative_to(RELEASED)).read_bytes() == path.read_bytes()

    released.config["seeds"] = [0, 1]
    assert released.planned("searches")["search"] == 9
    released.config |= {"seeds": [0], "time_limit": 31}
    assert released.planned("searches")["search"] == 9


def test_what_changed_along_with_an_upgrade_still_reruns(released):
    with (released.folder / "my_env.yaml").open("a") as env:
        env.write("  - scipy\n")
    released.config["engine_definitions"]["eggp"]["options"]["generations"] = 4
    released.config["regression"]["method_definitions"]["ridge"]["grid"] = [{"alpha": [2]}]
    planned = released.planned("searches", "regression")
    assert (planned["search"], planned["trial"], "split" in planned) == (3 + 3, 1, False)


def test_data_edited_along_with_an_upgrade_is_split_again(released):
    with (released.folder / "reaction.csv").open("a") as data:
        data.write("catalyst I,1,1,1,1\n")
    planned = released.planned("searches", "regression")
    assert (planned["split"], planned["search"], planned["trial"]) == (2, 3, 4)


def test_older_runs_are_repeated_on_request(released):
    adapter = released.folder / "my_adapter.py"
    released.planned("searches")
    adapter.write_text(adapter.read_text() + "\nREVISION = 2\n")
    released.config["engines"] = ["mine"]
    released.run("searches", "--touch")
    command = [sys.executable, "-m", "manyview", "run", "searches", "--rerun-older", "-n"]
    plan = subprocess.check_output([*command, "--configfile=study.yaml"], cwd=released.folder)
    assert plan.count(b"Forced execution") == 3


def test_a_wrong_revision_is_refused(tmp_path):
    (tmp_path / "line.py").write_text(f"{(RELEASED / 'my_adapter.py').read_text()}\nREVISION = '2'")
    line = {"adapter": str(tmp_path / "line.py"), "env": "envs/data.yaml"}
    with pytest.raises(ValueError, match="REVISION must be a whole number"):
        load_study(engines=["line"], engine_definitions={"line": line})
