"""Runs made in several folders come together as one study."""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from itertools import islice

import pytest

from manyview.studies.common.plan import own_runs
from manyview.studies.common.set_aside import set_aside
from support import Project, fake_engine, load_study


@pytest.fixture
def home(tmp_path):
    (tmp_path / "home").mkdir()
    return Project(tmp_path / "home", seeds=[0, 1, 2])


def test_shares_cover_a_study_once_and_each_engine_evenly():
    shares = [own_runs(load_study(share=f"{number}/3")) for number in (1, 2, 3)]
    assert sorted(key for share in shares for key in share) == sorted(load_study().grid.runs())
    assert [sum(key.engine == "pysr" for key in share) for share in shares] == [67, 67, 66]


def test_three_shares_merged_give_the_metrics_of_one_run(home, env_of):
    small = {
        "physo": {"options": {"epochs": 1, "batch_size": 20}},
        "native": {"options": {"candidates": 2000}},
    }
    home.config |= {"engines": ["operon", "physo", "native"], "engine_definitions": small}
    for engine in home.config["engines"]:
        env_of(engine)
    whole = home.elsewhere("whole")
    shares = [home.elsewhere(f"share{number}", share=f"{number}/3") for number in (1, 2, 3)]
    for share in shares:
        share.manyview("run")
        assert len(share.runs()) == 3 and not (share.folder / "results/t/tables").exists()
    whole.manyview("run", "searches")
    said = home.manyview("merge", *(str(share.folder) for share in shares))
    assert said.count("3 taken") == 3
    for project in (home, whole):
        assert "rule search" not in project.run("table2")
    assert len(home.scores()) == 9 and home.scores().equals(whole.scores())


def stored(project):
    """The content of every run file, set aside or not."""
    return {file.read_bytes() for file in project.folder.glob("results/t/**/seed*.json")}


def test_a_merge_says_what_it_took_and_what_conflicts_and_loses_nothing(home):
    other = home.elsewhere("other", seeds=list(range(7)))
    other.run("searches")
    home.config["seeds"] = list(range(6))
    runs = other.runs()
    files = list(runs)

    def put(project, seed, **changed):
        (file := project.folder / files[seed]).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(runs[files[seed]] | changed))

    def of_another_cap(seed):
        origin = runs[files[seed]]["origin"]
        return origin | {"settings": origin["settings"] | {"max_size": 9}}

    put(home, 1, seconds=99)
    put(home, 2, model=runs[files[0]]["model"])
    put(home, 3, origin=of_another_cap(3))
    put(home, 4, status="failed", cause="crashed", model=None)
    put(other, 5, origin=of_another_cap(5))
    here, there = stored(home), stored(other)

    lines = [line.strip() for line in home.manyview("merge", "../other").splitlines()]
    assert lines[:-1] == [
        "../other: 7 runs",
        "1 taken",
        "2 taken in place of a stale, failed or damaged run",
        "1 already here",
        "1 kept, though not among this config's runs",
        "1 in conflict, and set aside",
        f"../other/{files[2]}: the run here has the same origin but another result, and stays",
        "1 stale, failed or damaged, and set aside",
        f"../other/{files[5]}: max_size was 9 and is now 15",
    ]
    assert stored(home) == here | there and stored(other) == there
    merged = home.runs()
    assert [merged.get(file) == runs[file] for file in files] == [1, 0, 0, 1, 1, 0, 1]
    assert (home.folder / "results/t/logs/search/line/puromycin/size15_params2/seed0.log").exists()
    assert home.planned("searches")["search"] == 1

    assert "taken" not in home.manyview("merge", "../other") and home.runs() == merged
    home.config["config_definitions"] = {"size15_params2": {"max_size": 9}}
    home.manyview("merge", ".")  # those that were set aside come back
    assert home.planned("searches")["search"] == 4 and stored(home) == here | there


def test_a_wrong_folder_stops_a_merge_before_it_changes_anything(home):
    good, misnamed = home.elsewhere("good", seeds=[0]), home.elsewhere("misnamed")
    good.run("searches")
    shutil.copytree(good.folder / "results/t", misnamed.folder / "results/quick")
    for folder, words in [("../misnamed", "For quick, add"), ("../none", "no folder ../none")]:
        assert words in home.manyview("merge", "../good", folder, succeeds=False)
    assert not home.runs()


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("finished"), seeds=[0, 1, 2])
    project.run("searches")
    return project


@pytest.fixture
def other(home, finished):
    """A folder beside `home`, with all three runs."""
    project = home.elsewhere("other")
    shutil.copytree(finished.folder / "results", project.folder / "results")
    return project


RUNS = "results/t/runs/line/puromycin/size15_params2"
LOGS = "results/t/logs/search/line/puromycin/size15_params2"


def make_unreadable(path):
    path.write_text("{}")
    path.chmod(0)


OBSTACLES = {
    "dangling link": lambda path: path.symlink_to("unmounted"),
    "loop of links": lambda path: path.symlink_to(path.name),
    "folder": lambda path: path.mkdir(),
    "pipe": os.mkfifo,
    "unreadable file": make_unreadable,
}


def obstruct(path, obstacle):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    OBSTACLES[obstacle](path)


def merge_as_a_user(home, *folders, succeeds):
    """What the merge prints. Root first gives up its right to read and write everything."""
    command = [sys.executable, "-m", "manyview", "merge", *folders, "--configfile", "study.yaml"]
    if os.getuid() == 0:
        if not shutil.which("setpriv"):
            pytest.skip("as root, needs util-linux's setpriv")
        rights = "-dac_override,-dac_read_search"
        command = ["setpriv", f"--bounding-set={rights}", f"--inh-caps={rights}", *command]
    home.arguments()
    ended = subprocess.run(command, cwd=home.folder, capture_output=True, text=True, timeout=30)
    said = ended.stdout + ended.stderr
    assert "Traceback" not in said
    assert (ended.returncode == 0) == succeeds, said
    return said


@pytest.mark.parametrize("obstacle", OBSTACLES)
def test_what_cant_be_read_there_is_named_and_the_rest_is_merged(home, other, obstacle):
    obstruct(other.folder / RUNS / "seed1.json", obstacle)
    said = merge_as_a_user(home, "../other", succeeds=False)
    assert f"../other/{RUNS}/seed1.json: " in said
    assert "1 not merged" in said
    assert list(home.runs()) == [f"{RUNS}/seed0.json", f"{RUNS}/seed2.json"]


@pytest.mark.parametrize("obstacle", OBSTACLES)
def test_an_obstacle_here_stays_and_their_run_waits_aside(home, other, obstacle):
    place = home.folder / RUNS / "seed1.json"
    obstruct(place, obstacle)
    before = place.lstat()
    said = merge_as_a_user(home, "../other", succeeds=False)
    assert f" {RUNS}/seed1.json: " in said
    assert "2 taken" in said
    assert (place.lstat().st_ino, place.lstat().st_mode) == (before.st_ino, before.st_mode)

    place.rename(home.folder / "out_of_the_way")
    merge_as_a_user(home, ".", succeeds=True)
    assert home.runs() == other.runs()


def test_folders_that_cant_be_listed_are_named_and_later_ones_are_merged(home, other, finished):
    (other.folder / RUNS).chmod(0)
    obstruct(other.folder / "results/t/runs/operon", "dangling link")
    obstruct(other.folder / "results/t/set_aside", "dangling link")
    (other.folder / "results/t/runs/.DS_Store").touch()
    said = merge_as_a_user(home, "../other", str(finished.folder), succeeds=False)
    (other.folder / RUNS).chmod(0o755)
    for name in (RUNS, "results/t/runs/operon", "results/t/set_aside"):
        assert f"../other/{name}: " in said
    assert ".DS_Store" not in said
    assert home.runs() == finished.runs()


def test_runs_wait_aside_if_their_folder_here_is_a_dangling_link(home, other):
    obstruct(home.folder / "results/t/runs/line", "dangling link")
    assert "3 set aside, since" in merge_as_a_user(home, "../other", succeeds=False)
    assert stored(home) == stored(other)


def test_a_log_that_cant_be_copied_is_named_and_its_run_is_taken(home, other):
    obstruct(other.folder / LOGS / "seed0.log", "unreadable file")
    obstruct(home.folder / LOGS / "seed1.log", "folder")
    said = merge_as_a_user(home, "../other", succeeds=True)
    assert f"{LOGS}/seed0.log" in said and f"{LOGS}/seed1.log" in said
    assert home.runs() == other.runs()


def test_links_to_files_are_read_and_never_written_through(home, other, tmp_path):
    theirs, ours = tmp_path / "theirs.json", tmp_path / "ours.json"
    (other.folder / RUNS / "seed0.json").rename(theirs)
    (other.folder / RUNS / "seed0.json").symlink_to(theirs)
    ours.write_text("damaged")
    (home.folder / RUNS).mkdir(parents=True)
    (home.folder / RUNS / "seed0.json").symlink_to(ours)
    merge_as_a_user(home, "../other", succeeds=True)
    assert home.runs() == other.runs()
    assert ours.read_text() == "damaged"


@pytest.mark.parametrize("obstacle", ["folder", "dangling link", "unreadable file"])
def test_a_run_is_set_aside_though_its_name_there_is_taken(tmp_path, obstacle):
    place = tmp_path / RUNS / "seed0.json"
    set_aside(place, b"a run")
    (kept,) = tmp_path.glob("results/t/set_aside/**/*.json")
    obstruct(kept, obstacle)
    set_aside(place, b"a run")
    set_aside(place, b"a run")
    (beside,) = set(kept.parent.iterdir()) - {kept}
    assert beside.read_bytes() == b"a run"


def test_a_study_killed_twenty_times_moved_and_merged_ends_like_an_undisturbed_one(home):
    engines = {"line": fake_engine(), "broken": fake_engine("raise")}
    home.config |= {"engines": [*engines], "engine_definitions": engines, "seeds": list(range(8))}
    home.run("table2")
    sites, chance = [home.elsewhere("a"), home.elsewhere("b")], random.Random(0)
    for turn in range(20):
        site, other = chance.sample(sites, 2)
        # Now and then with a wrong cap, whose runs must never count.
        wrong = ["--config", "time_limit=7"] if turn % 6 == 5 else []
        workflow = subprocess.Popen(
            [*site.command("table2"), *wrong],
            cwd=site.folder,
            start_new_session=True,
            stderr=subprocess.PIPE,
        )
        launches = (line for line in workflow.stderr if b"Execute" in line)
        list(islice(launches, chance.randint(2, 8)))
        time.sleep(chance.uniform(0, 0.5))
        if workflow.poll() is None:
            os.killpg(workflow.pid, chance.choice([signal.SIGKILL, signal.SIGINT, signal.SIGHUP]))
        workflow.communicate(timeout=120)
        shutil.rmtree(site.folder / ".snakemake/locks", ignore_errors=True)
        if turn % 4 == 1:
            moved = site.elsewhere(f"moved{turn}")
            shutil.copytree(site.folder / "results", moved.folder / "results")
            sites = [moved, other]
        if turn % 4 == 3:
            site.manyview("merge", str(other.folder))
    last, other = sites
    last.manyview("merge", str(other.folder))
    last.run("table2")
    assert last.scores().equals(home.scores())
    for kind in ("csv", "md", "tex"):
        table = f"results/t/tables/table2.{kind}"
        assert (last.folder / table).read_bytes() == (home.folder / table).read_bytes()
    assert not list(last.folder.glob("results/**/.*partial*"))
