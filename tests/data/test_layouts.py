"""Headers, wide tables, durations and long files."""

import gzip
import re
import tracemalloc
from datetime import timedelta

import numpy as np
import openpyxl
import pytest

from manyview.data.formats import long_files
from manyview.data.readers import read_dataset
from manyview.data.roles.columns import Columns
from manyview.data.tables import Coded, Layout
from manyview.errors import UserError
from support import CASES

BODY = "1,2\n2,4\n3,6\n"
DECAY = "--formula", "a*exp(-b*x)"


def read(tmp_path, content, asked=None, **layout):
    (tmp_path / "data.csv").write_text(content, encoding="utf-8")
    return read_dataset([tmp_path / "data.csv"], asked, Layout(**layout))


def values(ran):
    return {name: float(value) for name, value in re.findall(r"^(\w+) = (\S+) ±", ran.out, re.M)}


def test_the_cases(manyview):
    rotation = "--x", "R", "--y", "V", "--sigma", "eV", "--formula", "a*tanh(X/b)"
    ran = manyview("fit", CASES / "commented_names_then_units.csv", *rotation)
    assert values(ran) == pytest.approx({"a": 121.19, "b": 3.580}, 2e-3) and "km/s" in ran.out
    ran = manyview("fit", CASES / "elapsed_hms.csv", "--formula", "b + K/(1 + exp(-r*(Time - t0)))")
    assert [values(ran)["r"], values(ran)["t0"]] == pytest.approx([0.508, 11], 2e-3)
    assert "Time (h)" in ran.err
    for file, options in {
        "header_with_prefix.csv": ("--x", "x", "--y", "y"),
        "two_tables.csv": ("--x", "x", "--y", "y"),
        "cds_byte_by_byte.dat": ("--x", 1, "--y", 2),
    }.items():
        ran = manyview("fit", CASES / file, *options, *DECAY)
        assert values(ran) == pytest.approx({"a": 3, "b": 0.4}, 1e-3)
    refused = manyview(
        "fit", CASES / "cds_byte_by_byte.dat", "--x", "x", "--y", "y", succeeds=False
    )
    assert "--x 1 --y 2" in refused.err


def test_of_two_tables_one_must_be_chosen():
    with pytest.raises(UserError, match=r"row 2 \('Pt T'\) and row 16 .* --header 16"):
        read_dataset([CASES / "two_tables.csv"])
    for header, output, n_rows in ((2, "T", 12), (16, "y", 8)):
        dataset = read_dataset([CASES / "two_tables.csv"], layout=Layout(header))
        assert (dataset.output, len(dataset.views[0])) == (output, n_rows)


@pytest.mark.parametrize("above", ["time,level\ns,mg/L\n", "# time,level\n# s,mg/L\n"])
def test_a_row_of_units_without_brackets(tmp_path, above):
    for layout in ({}, {"header": 1}):
        dataset = read(tmp_path, above + BODY, **layout)
        assert (dataset.output, dataset.units) == ("level", {"time": "s", "level": "mg/L"})


def test_files_in_different_units_are_refused(tmp_path):
    (tmp_path / "a.csv").write_text("time,level\ns,mg\n" + BODY)
    (tmp_path / "b.ecsv").write_text("time,level\nmin,mg\n" + BODY)
    with pytest.raises(UserError, match=r"time is in s in .*a.csv, but in min"):
        read_dataset([tmp_path])


def test_two_rows_of_words_need_a_choice(tmp_path, caplog):
    content = "dose,signal\nblank,failed\n" + BODY
    with pytest.raises(UserError, match=r"row 2 \('blank,failed'\).*--header 1 or --header 2"):
        read(tmp_path, content)
    assert read(tmp_path, content, header=2).output == "failed"
    assert read(tmp_path, content, header=0).output == "column2"
    assert read(tmp_path, content, Columns(y="signal")).inputs == ("dose",)
    assert "left out row 2 ('blank,failed')" in caplog.text


def test_a_delimiter_can_be_named(tmp_path):
    content = "t~y\n" + BODY.replace(",", "~")
    with pytest.raises(UserError, match="--delimiter"):
        read(tmp_path, content)
    assert read(tmp_path, content, delimiter="~").views[0].y.tolist() == [2, 4, 6]


def test_lookalike_labels_and_totals_are_pointed_out(tmp_path, caplog):
    dataset = read(tmp_path, "view,t,y\nRun 1,1,2\nrun1.,1,2\nb,1,2\nTotal,3,6\nMean,1,2\n")
    assert (len(dataset.views), dataset.rows_left_out) == (3, 2)
    assert "'run1.' and 'Run 1' differ only" in caplog.text and "'Total,3,6'" in caplog.text
    assert len(read(tmp_path, "view,t,y\nfree,1,2\ntotal,1,2\ntotal,2,3\n").views) == 2


def test_a_wide_table_with_gaps_and_repeats(tmp_path):
    dataset = read(tmp_path, "dose,10,20,20\n1,5,,7\n2,6,8,9\n", Columns(y="signal"), wide=True)
    assert {view.name: view.y.tolist() for view in dataset.views} == {"10": [5, 6], "20": [8, 7, 9]}
    assert (dataset.inputs, dataset.output, dataset.rows_left_out) == (("dose",), "signal", 1)


def test_durations(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["notes", 1])
    sheet = book.create_sheet("Plate")
    for row in [["t", "y"], [timedelta(minutes=90), 1], [timedelta(hours=26), 2]]:
        sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    dataset = read_dataset([tmp_path / "book.xlsx"], layout=Layout(sheet="plate"))
    assert (dataset.views[0].X.ravel().tolist(), dataset.units) == ([1.5, 26], {"t": "h"})
    with pytest.raises(UserError, match="Did you mean 'Plate'"):
        read_dataset([tmp_path / "book.xlsx"], layout=Layout(sheet="Plat"))
    with pytest.raises(UserError, match="hours and minutes, or minutes and seconds"):
        read(tmp_path, "t,y\n1:30,1\n2:30,2\n")


LONG = "view,t,y\n" + "".join(f"0{row % 3},{row / 7!r},{row**0.5!r}\n" for row in range(600))


@pytest.mark.parametrize(
    "content",
    [
        LONG,
        "A title\n" + LONG.replace(",", "  "),
        LONG.replace(",", ";").replace(".", ","),
        LONG + "01,,3\n02,NA,3\n\n# the end\n",
        LONG + "01,,3\n",
        LONG + "Total,1,3\n",
        LONG + LONG,
        LONG + "01,1,oops\n",
        LONG + "01,1,inf\n",
        LONG + "01,1,2,3\n",
        LONG + "01,1,True\n",
    ],
    ids=range(11),
)
def test_a_long_file_is_read_as_a_short_one_is(tmp_path, monkeypatch, content):
    def result():
        try:
            dataset = read(tmp_path, content)
        except UserError as error:
            return str(error)
        return dataset.rows_left_out, {
            one.name: np.append(one.X, one.y).tolist() for one in dataset.views
        }

    line_by_line = result()
    monkeypatch.setattr(long_files, "_FIRST_LINES", 50)
    assert result() == line_by_line


def test_a_plain_long_file_isnt_read_line_by_line(tmp_path, monkeypatch):
    monkeypatch.setattr(long_files, "_FIRST_LINES", 50)
    (tmp_path / "data.csv").write_text(LONG)
    (table,) = long_files.read_text_tables(
        long_files.TextFile.read(tmp_path / "data.csv"), Layout(labels=["view"])
    )
    assert [type(column) for column in table.columns] == [Coded, np.ndarray, np.ndarray]


@pytest.mark.slow
@pytest.mark.parametrize("piece", [b"1,2\n", b"1,"])
def test_an_oversized_archive_is_refused_before_it_is_cut_up(tmp_path, piece):
    (tmp_path / "data.csv.gz").write_bytes(gzip.compress(piece * 5_000_000, 1))
    tracemalloc.start()
    with pytest.raises(UserError, match="limit"):
        read_dataset([tmp_path / "data.csv.gz"])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 300e6


def test_a_blank_name_shifts_no_column(tmp_path):
    dataset = read(tmp_path, "day,mass,\n1,10,20\n2,20,21\n3,30,19\n", Columns(x=["day"], y="mass"))
    assert dataset.views[0].y.tolist() == [10, 20, 30]
    merged = read(tmp_path, "dose,A,,B,\n1,1,2,3,4\n2,5,6,7,8\n", wide=True)
    assert {one.name: one.y.tolist() for one in merged.views} == {
        "A": [1, 5, 2, 6],
        "B": [3, 7, 4, 8],
    }
    with pytest.raises(UserError, match="could be the input or just count"):
        read(tmp_path, ",A,B\n0,5,6\n1,7,8\n", wide=True)


def test_a_long_file_keeps_every_digit(tmp_path):
    texts = [
        "0.000000000000000037",
        "0.00000000123456789012345",
        "000000000000000000012.5",
        *map(repr, np.random.default_rng(0).random(5000).tolist()),
    ]
    content = "t,y\n" + "".join(f"{row / 2},{text}\n" for row, text in enumerate(texts))
    (view,) = read(tmp_path, content).views
    assert view.y.tolist() == [float(text) for text in texts]
