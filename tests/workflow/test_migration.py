"""The runs of both releases count, with or without anything that lay beside them."""

import json
import shutil

import pytest
import yaml

from manyview.engines.adapters import native
from support import RELEASED, Project, copy_of_clone

SEARCHES = {"search", "trial", "race_search"}
FOLDERS = {"0.1.0": RELEASED, "0.2.0": RELEASED.with_name("stored_0.2.0")}


def left_by(release, tmp_path):
    shutil.copytree(FOLDERS[release], folder := tmp_path / "old")
    project = Project(folder, **yaml.safe_load((folder / "study.yaml").read_text()))
    project.targets = ["searches", "results/old/regression_metrics.csv"]
    project.release = release
    return project


@pytest.fixture(params=FOLDERS)
def released(request, tmp_path):
    """As if the native engine hadn't changed since 0.2.0, which alone would repeat its runs."""
    project = left_by(request.param, tmp_path)
    for path in project.folder.glob("results/old/*runs/native/*/*/*.json"):
        run = json.loads(path.read_text())
        if "revision" in run and "regression_runs" not in path.parts:
            path.write_text(json.dumps(run | {"revision": native.REVISION}))
    return project


def test_the_native_engines_new_revision_repeats_only_its_runs_unless_they_are_accepted(tmp_path):
    released = left_by("0.2.0", tmp_path)
    before, planned = released.runs(), released.planned(*released.targets)
    assert {rule: planned[rule] for rule in SEARCHES & planned.keys()} == {"search": 3}
    released.run("searches", "--touch")
    assert not SEARCHES & released.planned(*released.targets).keys()
    assert "and kept: 3 runs of native" in released.run("table2")
    assert all(before[path].items() <= run.items() for path, run in released.runs().items())


def without(project, *folders):
    for folder in folders:
        shutil.rmtree(project.folder / folder, ignore_errors=True)


def edit_a_cell(project):
    """So slightly that no loss shows it."""
    data = project.folder / "reaction.csv"
    *lines, last = data.read_text().splitlines()
    cells = last.split(",")
    cells[3] = repr(float(cells[3]) * 1.0001)
    data.write_text("\n".join([*lines, ",".join(cells), ""]))


def test_an_upgrade_repeats_no_search_and_keeps_every_field(released):
    before = released.runs()
    assert not SEARCHES & released.planned("all", "regression").keys()
    assert released.runs() == before  # a dry run writes none
    output = released.run("table2", "results/old/regression_metrics.csv")
    for path, run in released.runs().items():
        assert before[path].items() <= run.items()
        assert run.get("origin") or "race" in path
    table = (released.folder / "results/old/tables/table2.md").read_text()
    is_older = released.release == "0.1.0"  # than the native engine's second revision
    assert ("older revision" in table, "and kept: 3 runs of native" in output) == (is_older,) * 2

    without(released, ".snakemake", "data", "results/old/engines")
    released.config["seeds"] = [0, 1]
    assert released.planned("searches")["search"] == 9
    released.config |= {"seeds": [0], "time_limit": 31}
    assert released.planned("searches")["search"] == 9


def test_bare_run_files_count_unless_their_models_dont_fit_the_data(released):
    without(released, ".snakemake", "data", "results/old/engines", "results/old/regression_engines")
    assert not SEARCHES & released.planned(*released.targets).keys()
    with (released.folder / "reaction.csv").open("a") as data:
        data.write("catalyst I,1,1,100,1\n" * 10)
    planned = released.planned(*released.targets)
    assert (planned["search"], planned["trial"]) == (3, 4)


def test_what_changed_along_with_an_upgrade_still_reruns(released):
    without(released, ".snakemake")
    with (released.folder / "my_env.yaml").open("a") as env:
        env.write("  - scipy\n")
    released.config["engine_definitions"]["eggp"]["options"]["generations"] = 4
    released.config["regression"]["method_definitions"]["ridge"]["grid"] = [{"alpha": [2]}]
    planned = released.planned(*released.targets)
    assert (planned["search"], planned["trial"]) == (3 + 3, 1)
    status = released.manyview("status")
    assert "options.generations was 3 and is now 4" in status and "the env changed" in status


def test_an_edit_shows_after_the_splits_are_replaced_and_can_be_undone(released):
    without(released, ".snakemake")
    original = (released.folder / "reaction.csv").read_bytes()
    edit_a_cell(released)
    released.run("data")
    planned = released.planned(*released.targets)
    assert (planned["search"], planned["trial"]) == (3, 4)
    (released.folder / "reaction.csv").write_bytes(original)
    assert not SEARCHES & released.planned(*released.targets).keys()


def test_only_runs_that_recorded_their_revision_are_repeated_for_a_new_one(released):
    root = released.root = copy_of_clone(released.folder / "upgraded")
    with (root / "src/manyview/engines/adapters/eggp.py").open("a") as adapter:
        adapter.write("\nREVISION += 1\n")
    expected = {"0.1.0": None, "0.2.0": 3}[released.release]
    assert released.planned("searches").get("search") == expected


def test_a_released_folder_is_merged_into_a_new_one(released):
    new, before = released.elsewhere("new"), released.runs()
    for name in ("reaction.csv", "my_adapter.py", "my_env.yaml"):
        shutil.copy(released.folder / name, new.folder)
    assert f"{len(before)} taken\n" in new.manyview("merge", "../old")
    assert released.runs() == before
    assert all(run["origin"] for run in new.runs().values())
    assert not SEARCHES & new.planned(*released.targets).keys()
