"""Tables as instruments and Prism export them."""

import json
import shutil

import numpy as np
import openpyxl
import pandas as pd
import pytest

import manyview as package
from manyview.data.formats import long_files
from manyview.data.readers import read_dataset
from manyview.data.roles.columns import Columns
from manyview.data.tables import Layout
from manyview.errors import UserError
from support import CASES

FILES = CASES / "files"
PRISM = {"wide": True, "formula": "Bottom+(Top-Bottom)/(1+10^(LogEC50-X))"}
WELLS = {"wide": True, "law": "boltzmann-sigmoid", "shared": "w", "errors": "constant"}
TWO = {"A": [[1, 5], [2, 6], [3, 7]], "B": [[1, 8], [2, 9], [3, 4]]}


def read(tmp_path, content, asked=None, **layout):
    (tmp_path / "data.csv").write_text(content, encoding="utf-8")
    return read_dataset([tmp_path / "data.csv"], asked, Layout(**layout))


def rows(dataset):
    return {one.name: np.column_stack([one.X, one.y]).tolist() for one in dataset.views}


@pytest.mark.parametrize(
    ("file", "options", "name", "expected"),
    [
        ("spectra.csv", {"wide": True}, "x0", {"dyeA": 612.0, "dyeB": 598.2, "dyeC": 620.0}),
        ("spectra.csv", {}, "x0", {"dyeA": 612.0, "dyeB": 598.2, "dyeC": 620.0}),
        ("one_spectrum.csv", {}, "x0", {"one_spectrum": 612.0}),
        ("two_row_header.csv", PRISM, "LogEC50", {"Control": -7.249, "Treated": -6.110}),
        ("one_row_header.csv", PRISM, "LogEC50", {"Control": -7.249, "Treated": -6.110}),
        ("plate.csv", {"x": "Time [s]", **WELLS}, "x50", {"A1": 15006, "A2": 17958, "A3": 20974}),
        ("wells_in_rows.csv", WELLS, "x50", {"A1": 15006, "A2": 17958, "A3": 20974}),
        ("logger.csv", {"law": "newton-cooling"}, "k", {"logger": 0.4016}),
        ("past_midnight.csv", {"law": "newton-cooling"}, "k", {"past_midnight": 0.4016}),
        (
            "two_tests.csv",
            {
                "x": "Shear Rate",
                "y": "Shear Stress",
                "law": "herschel-bulkley",
                "errors": "constant",
            },
            "n",
            {"gel 1": 0.444, "gel 2": 0.397},
        ),
        ("negative_times.xlsx", {"formula": "a*X+b"}, "a", {"negative_times": 2}),
        ("decibel.csv", {"formula": "a*X+b"}, "a", {"decibel": 2}),
    ],
)
def test_the_cases(file, options, name, expected):
    if not {"law", "formula"} & {*options}:
        options = {**options, "formula": "b + A*exp(-(X - x0)**2/(2*s**2))"}
    found = package.fit(FILES / file, **options).values()[name]
    assert found.to_dict() == pytest.approx(expected, 1e-3)


@pytest.mark.parametrize("errors", ["auto", "constant", "relative"])
@pytest.mark.parametrize("spread", ["SD", "SEM"])
def test_means_with_sd_and_n_give_the_fit_of_their_replicates(errors, spread):
    random = np.random.default_rng(0)
    x = np.repeat([1.0, 2, 4, 8, 16, 32, 64], [3, 4, 1, 5, 3, 2, 4])
    raw = pd.DataFrame({"x": x, "y": 90 * x / (20 + x) * random.normal(1, 0.1, len(x))})
    means = raw.groupby("x").y.agg(
        Mean="mean", **{spread: "std" if spread == "SD" else "sem"}, N="size"
    )
    fits = [package.fit(one, formula="V*x/(K + x)", errors=errors) for one in (raw, means)]
    ours, theirs = (one.intervals()[["value", "stderr", "low", "high"]] for one in fits)
    assert np.allclose(ours, theirs, rtol=1e-4)
    assert fits[0].log_likelihood == pytest.approx(fits[1].log_likelihood, abs=1e-4)
    assert fits[1].options.mean_sd
    with pytest.raises(UserError, match="only under normal noise"):
        package.fit(means, formula="V*x/(K + x)", robust=True)


def test_a_starred_value_is_left_out_and_one_line_says_what_was_read(manyview):
    ran = manyview("fit", FILES / "starred.csv", "--wide", "--formula", PRISM["formula"])
    assert "2 views, 65 rows: y against logM. Left out: 1 row." in ran.err and "'140.*'" in ran.err
    ran = manyview("fit", FILES / "plate.csv", "--wide", "--skip", "A2", "--formula", "a*X")
    (line,) = [one for one in ran.err.splitlines() if one.startswith("2 views, 80 rows")]
    assert all(part in line for part in ("Cycle Nr.", "Temp.", "A2", "End Time"))


@pytest.mark.parametrize(
    ("content", "is_wide"),
    [
        ("A,,B,\nx,y,x,y\n1,5,1,8\n2,6,2,9\n3,7,3,4\n", False),
        ("A,,,B,\nx,y,,x,y\n1,5,,1,8\n2,6,,2,9\n3,7,,3,4\n", True),
        ("x,y,x,y\ns,m,s,m\nA,A,B,B\n1,5,1,8\n2,6,2,9\n3,7,3,4\n", True),
        ("x,A,x,B\n1,5,1,8\n2,6,2,9\n3,7,3,4\n", True),
        ("x,A,x.1,B\n1,5,1,8\n2,6,2,9\n3,7,3,4\n", False),
        ("t_A,c_A,t_B,c_B\n1,5,1,8\n2,6,2,9\n3,7,3,4\n", True),
        ("A X,A Y,B X,B Y\n1,5,1,8\n2,6,2,9\n3,7,3,4\n", True),
        (",A,B\nnm,Abs,Abs\n1,5,8\n2,6,9\n3,7,4\n", True),
        ("x,A,,B,\n,Y1,Y2,Y1,Y2\n1,5,,8,\n2,6,,9,\n3,,7,,4\n", True),
        ("x,A Mean,A SD,B Mean,B SD\n1,5,1,8,1\n2,6,1,9,1\n3,7,1,4,1\n", True),
        ("well,1,2,3\nA,5,6,7\nB,8,9,4\n", True),
        ("Cycle,Time,T° 600,A,B\n1,1,37,5,8\n2,2,37,6,9\n3,3,37,7,4\n", True),
        ("A\nx,y\n1,5\n2,6\n3,7\n\nB\nx,y\n1,8\n2,9\n3,4\n", False),
        ("Sample:,A\nx,y\n1,5\n2,6\n3,7\nDone\nSample:,B\nx,y\n1,8\n2,9\n3,4\nDone\n", False),
        ("x,y\nA,\n1,5\n2,6\n3,7\nB,\n1,8\n2,9\n3,4\n", False),
        ("# A\n1 5\n2 6\n3 7\n\n# B\n1 8\n2 9\n3 4\n", False),
    ],
)
def test_two_samples_however_they_are_arranged(tmp_path, content, is_wide):
    assert rows(read(tmp_path, content, wide=is_wide)) == TWO


def test_samples_without_names_stay_apart(tmp_path):
    beside = read(tmp_path, "x,y,x,y\n1,5,1,8\n2,6,2,9\n3,7,,\n")
    assert rows(beside) == {"sample 1": TWO["A"], "sample 2": TWO["B"][:2]}
    below = read(tmp_path, "x,y\n1,5\n2,6\n3,7\nx,y\n1,8\n2,9\n3,4\n")
    assert rows(below) == {"table 1": TWO["A"], "table 2": TWO["B"]}
    titled = "Mon\nview,x,y\na,1,5\na,2,6\n\nTue\nview,x,y\na,1,8\na,2,9\n"
    assert [*rows(read(tmp_path, titled))] == ["Mon, a", "Tue, a"]


def test_a_slip_before_the_next_table_is_no_title(tmp_path):
    with pytest.raises(UserError, match="'oops' is not a number"):
        read(tmp_path, "A\nx,y\n1,5\n2,6\n3,oops\nB\nx,y\n1,8\n2,9\n3,4\n")


def test_views_in_different_units_are_refused(tmp_path):
    with pytest.raises(UserError, match=r"different units.*--skip"):
        read(tmp_path, "t,a (mW),b (MW)\n1,2,3\n2,3,4\n", wide=True)
    for name, unit in (("a", "mW"), ("b", "MW")):
        (tmp_path / f"{name}.txt").write_text(f"t,P ({unit})\n1,2\n2,3\n")
    for asked in (Columns(), Columns(y="P")):
        with pytest.raises(UserError, match="MW"):
            read_dataset([tmp_path / "a.txt", tmp_path / "b.txt"], asked)


@pytest.mark.slow
def test_several_view_columns_make_a_view_of_each_combination(manyview):
    file, roles = CASES / "two_days.csv", ("--x", "dose", "--y", "signal", "--law", "log-logistic")
    ran = manyview(
        "fit", file, "--view", "compound", "--view", "day", *roles, "--json", "--out", "fit"
    )
    assert "6 views" in ran.err and json.loads(ran.out)
    predicted = manyview("predict", "fit", file).out
    with open("predicted.csv", "w") as again:
        again.write(predicted)
    assert manyview("predict", "fit", "predicted.csv").out == predicted
    frame = pd.read_csv(file)
    assert np.corrcoef(package.Result.load("fit").predict(frame), frame.signal)[0, 1] > 0.99


@pytest.mark.parametrize(
    "twice", [("--errors", "log"), ("--formula", "a*X"), ("--seed", 1), ("--unit", "x=m")]
)
def test_an_option_given_twice_is_an_error(manyview, twice):
    formula = () if twice[0] == "--formula" else ("--formula", "a*X")
    ran = manyview(
        "fit",
        FILES / "genotypes.csv",
        "--x",
        "x",
        "--skip",
        "note",
        *formula,
        *twice,
        *twice,
        succeeds=False,
    )
    assert f"{twice[0]} is given twice" in ran.err


def test_no_file_of_a_folder_is_passed_over(tmp_path):
    shutil.copy(FILES / "old.xls", tmp_path)
    book = openpyxl.Workbook()
    for row in [["view", "t", "y"], [2, "1:00:00", 2]]:
        book.active.append(row)
    book.save(tmp_path / "macros.xlsm")
    (tmp_path / "run.spc").write_text("?")
    dataset = read_dataset([tmp_path])
    assert rows(dataset) == {"1": [[0.5, 1.5], [26, 3]], "2": [[1, 2]]}
    assert dataset.left_out == ("the folder's run.spc",)
    (tmp_path / "more.ods").write_text("?")
    with pytest.raises(UserError, match=r"more.ods. Save it as"):
        read_dataset([tmp_path])


@pytest.mark.parametrize("view", ["run (id)", "RUN", "1"])
def test_labels_of_a_long_file_stay_as_typed(tmp_path, monkeypatch, view):
    monkeypatch.setattr(long_files, "_FIRST_LINES", 50)
    lines = "".join(f"{label},{row},1\n" for label in ("1.1", "1.10") for row in range(300))
    assert [*rows(read(tmp_path, "run (id),t,y\n" + lines, Columns(view)))] == ["1.1", "1.10"]


@pytest.mark.slow
def test_appended_output_keeps_its_cells_and_reads_back(manyview, tmp_path):
    labels = ["+/+", "-/-", "=1+1", "-drug", "mW", "MW"]
    lines = [
        f"{at},{label},{x}.0,-{x}e0,-"
        for at, (label, x) in enumerate((a, b) for a in labels for b in (1, 2))
    ]
    (tmp_path / "0.csv").write_text("\n".join([",view,x,y,note", *lines]))
    manyview("fit", "0.csv", "--formula", "a*x", "--skip", "note", "--out", "fit")
    for step in range(3):
        out = manyview("predict", "fit", f"{step}.csv", "--append").out
        (tmp_path / f"{step + 1}.csv").write_text(out)
        safe = [one.replace(",=", ",'=").replace(",-drug", ",'-drug") for one in lines]
        assert [",".join(one.split(",")[:5]) for one in out.splitlines()[1:]] == safe
    assert out.splitlines()[0].endswith("prediction,prediction_new,prediction_new_new")


def test_a_named_control_under_merged_names_is_no_header(tmp_path):
    table = "dose,A,,B,\nDMSO,90,91,92,93\n1,70,71,72,73\n2,50,51,52,53\n3,30,31,32,33\n"
    with pytest.raises(UserError, match=r"'DMSO' is not a number\..* write 0"):
        read(tmp_path, table, wide=True)
