"""A folder of results holds the files of one fit or comparison, beside the user's own."""

import os
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import pytest

import manyview as package
from manyview import Model, Result
from manyview.core.folders import replacing_together
from manyview.errors import UserError
from manyview.report.plots import style
from manyview.report.saved_files import COMPARISON_FILES, FIT_FILES, earlier_files
from support import EXAMPLES, REPO, decays

PUROMYCIN = EXAMPLES / "puromycin.csv"
SATURATION = "A*X/(K1 + X)"
OF_A_PLAIN_FIT = {*FIT_FILES} - {"population.csv", "population.tex", "views.png", "conditions.png"}
OF_A_PLAIN_FIT -= {"collapse.png"}
RELEASED_POPULATION = REPO / "tests/release/stored_0.3.0/population"

OLD = {"a": b"old", "b": b"old", "mine": b"mine"}
NEW = {"b": b"new", "c": b"new", "mine": b"mine"}


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in Path(folder).iterdir()}


@pytest.fixture
def folder(tmp_path):
    for name, content in OLD.items():
        (tmp_path / name).write_bytes(content)
    return tmp_path


def replace_files(folder):
    with replacing_together(folder, ["a", "b"]) as staging:
        (staging / "b").write_bytes(b"new")
        (staging / "c").write_bytes(b"new")


def before_each_move(monkeypatch, act):
    """`act` takes the number of the move. Replacing the files takes four."""
    numbers, move = count(), os.replace

    def watched(source, target):
        act(next(numbers))
        move(source, target)

    monkeypatch.setattr(os, "replace", watched)


def test_old_and_new_files_never_stand_together(folder, monkeypatch):
    seen = []
    before_each_move(monkeypatch, lambda _: seen.append({*contents(folder).values()}))
    replace_files(folder)
    assert len(seen) == 4 and not any({b"old", b"new"} <= held for held in seen)
    assert contents(folder) == NEW


@pytest.mark.parametrize("failing", range(4))
def test_a_move_that_fails_undoes_the_others(folder, monkeypatch, failing):
    def fail(number):
        if number == failing:
            raise PermissionError(13, "In use")

    before_each_move(monkeypatch, fail)
    with pytest.raises(UserError, match="In use"):
        replace_files(folder)
    assert contents(folder) == OLD


def test_files_that_cant_be_put_back_are_kept(folder, monkeypatch):
    def fail(number):
        if number >= 2:
            raise OSError(5, "Input/output error")

    before_each_move(monkeypatch, fail)
    with pytest.raises(UserError, match="earlier files") as raised:
        replace_files(folder)
    (backup,) = folder.glob(".partial-*")
    assert str(backup) in str(raised.value)
    assert contents(backup) == {"a": b"old", "b": b"old"}


def test_an_interrupt_waits_for_the_last_move(folder, monkeypatch):
    before_each_move(monkeypatch, lambda _: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        replace_files(folder)
    assert contents(folder) == NEW


def test_a_thread_can_save(folder):
    with ThreadPoolExecutor() as pool:
        pool.submit(replace_files, folder).result()
    assert contents(folder) == NEW


def test_a_users_folder_is_never_replaced(folder):
    (folder / "c").mkdir()
    with pytest.raises(UserError, match="c is a folder"):
        replace_files(folder)
    assert contents(folder) == OLD | {"c": False}


@pytest.mark.parametrize("content", ["not JSON", "[1]", '{"result": 3}', '{"result": {}}'])
def test_another_programs_files_arent_taken_for_ours(tmp_path, content):
    for name in ("result.json", "comparison.csv"):
        (tmp_path / name).write_text(content)
    assert earlier_files(tmp_path) == []


def test_fit_and_compare_replace_each_others_files(manyview):
    shutil.copytree(RELEASED_POPULATION, "o")
    for name in ("views.png", "population.csv"):
        Path("o", name).write_text("of the population")
    mine = {"notes.txt": b"mine", "conditions.png": b"mine"}
    for name, content in mine.items():
        Path("o", name).write_bytes(content)

    manyview("compare", PUROMYCIN, "--formula", SATURATION, "--formula", "A*X", "--out", "o")
    assert contents("o").keys() == {*COMPARISON_FILES, *mine}

    manyview("fit", PUROMYCIN, "--formula", "A*X", "--out", "o")
    assert contents("o").keys() == {*OF_A_PLAIN_FIT, *mine}
    assert mine.items() <= contents("o").items()
    assert Model.load("o").expression == Result.load("o").model.expression == "A*X"

    refused = manyview(
        "compare",
        "o/parameters.csv",
        "--x",
        "rows",
        "--y",
        "A",
        "--law",
        "linear",
        "--out",
        "o",
        succeeds=False,
    )
    assert "which is read" in refused.err


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "figure"),
    [({"population": True}, "views.png"), ({"condition": "T"}, "conditions.png")],
)
def test_a_refit_removes_the_figures_of_an_earlier_fit(manyview, options, figure):
    data = decays(n_views=6, n_rows=8)
    data["T"] = data["view"].str[1:].astype(float) + 1
    package.fit(data, x="t", y="y", formula="N*exp(-k*t)", **options).save("o")
    assert figure in contents("o")
    assert {*earlier_files(Path("o"))} == contents("o").keys()

    Path("o/tests.csv").write_text("mine")
    package.fit(PUROMYCIN, formula=SATURATION).model.save("law.json")
    manyview("predict", "law.json", PUROMYCIN, "--refit", "--out", "o")
    assert contents("o").keys() == {*OF_A_PLAIN_FIT, "tests.csv"}


@pytest.mark.slow
def test_the_save_methods_replace_all_or_nothing(tmp_path, monkeypatch):
    result = package.fit(PUROMYCIN, formula="A*X")
    comparison = package.compare(PUROMYCIN, formula=[SATURATION, "A*X + B"])

    def full_disk(*_):
        raise OSError(28, "No space left on device")

    result.save(tmp_path)
    for saved, names in ((comparison, COMPARISON_FILES), (result, OF_A_PLAIN_FIT)):
        before = contents(tmp_path)
        with monkeypatch.context() as patched:
            patched.setattr(style, "save_figure", full_disk)
            with pytest.raises(UserError, match="No space"):
                saved.save(tmp_path)
        assert contents(tmp_path) == before
        saved.save(tmp_path)
        assert contents(tmp_path).keys() == {*names}
