import sys
from datetime import timedelta

import openpyxl
import pytest

from manyview.data import tables
from manyview.data.readers import read_dataset
from manyview.data.roles import grouping
from manyview.data.roles.columns import Columns
from manyview.errors import UserError

CLEAN = "t,y\n0.5,1200.5\n1.25,-3\n2,0.001\n"
ROWS = [[0.5, 1200.5], [1.25, -3], [2, 0.001]]


def read(tmp_path, content, **columns):
    path = tmp_path / "da ta:é.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_dataset([path], Columns(**columns))


def rows(view):
    return [[*x, y] for x, y in zip(view.X.tolist(), view.y.tolist(), strict=True)]


SAVED_AS = {
    "clean": CLEAN,
    "semicolons": "t;y\n0,5;1200,5\n1,25;-3\n2;0,001\n",
    "grouped": "t;y\n0,5;1.200,5\n1,25;-3\n2;0,001\n",
    "quoted": '"t","y"\n"0.5","1,200.5"\n"1.25","-3"\n"2","1E-3"\n',
    "quoted decimal commas": 't,y\n"0,5","1200,5"\n"1,25",-3\n2,"0,001"\n',
    "tabs": CLEAN.replace(",", "\t"),
    "tabs and decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
    "spaces and decimal commas": CLEAN.replace(",", " ").replace(".", ","),
    "padded": CLEAN.replace(",", " ,  "),
    "whitespace": "# run 3\n# t y\n  0.5   1200.5\n1.25 -3 # odd\n# gap\n2\t1.0D-3\n",
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows": ("Mesures à 25 °C\n" + CLEAN).replace("\n", "\r\n"),
    "notes": CLEAN + "\nOperator,A. N. Other\nLamp:,2\n",
    "a last remark": CLEAN + "End of data\n",
    "joined index": ",t,y\n0,0.5,1200.5\n1,1.25,-3\n0,2,0.001\n",
    "counted rows": "Point No.,t,y\n1,0.5,1200.5\n2,1.25,-3\n3,2,0.001\n",
    "old mac": CLEAN.replace("\n", "\r"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n,\n\n"),
    "title": "Experiment 7, March 2024\nTemperature,25\n\n" + CLEAN,
    "padded title": "My data,\n,\n" + CLEAN,
    "pandas index": ",t,y\n0,0.5,1200.5\n1,1.25,-3\n5,2,0.001\n",
    "index saved twice": "Unnamed: 0,t,y\n0,0.5,1200.5\n1,1.25,-3\n2,2,0.001\n",
    "R row names": '"t" "y"\n"1" 0.5 1200.5\n"2" 1.25 -3\n"3" 2 0.001\n',
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "empty first column": "".join(f",{line}\n" for line in CLEAN.split()),
    "minus sign": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "joined files": CLEAN.replace("2,0", "t,y\n2,0"),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_files_as_people_save_them(tmp_path, form):
    dataset = read(tmp_path, SAVED_AS[form])
    assert (dataset.inputs, dataset.output) == (("t",), "y")
    assert [(view.name, rows(view)) for view in dataset.views] == [("da ta:é", ROWS)]


@pytest.mark.parametrize("above", ["", "A title\n", "# a remark of many words\n"])
def test_no_header(tmp_path, above):
    dataset = read(tmp_path, above + CLEAN.partition("\n")[2])
    assert (dataset.inputs, rows(dataset.views[0])) == (("column1",), ROWS)


def test_a_number_can_name_a_column(tmp_path):
    dataset = read(tmp_path, CLEAN.replace("y", "450"), y="450")
    assert (dataset.inputs, dataset.output, rows(dataset.views[0])) == (("t",), "450", ROWS)


@pytest.mark.parametrize(
    ("encoding", "name"), [("cp1251", "время"), ("cp932", "時間"), ("cp1252", "durée")]
)
def test_an_encoding_is_named_and_never_guessed(tmp_path, encoding, name):
    with pytest.raises(UserError, match=r"not text in UTF-8.*--encoding"):
        read(tmp_path, CLEAN.replace("t,", f"{name},").encode(encoding))
    assert read_dataset([tmp_path], layout=tables.Layout(encoding=encoding)).inputs == (name,)
    with pytest.raises(UserError, match="doesn't know 'klingon'"):
        read_dataset([tmp_path], layout=tables.Layout(encoding="klingon"))


def test_a_row_of_units_joins_the_header(tmp_path):
    assert read(tmp_path, CLEAN.replace("y\n", "y\n(s),[m]\n")).output == "y [m]"


def test_a_folder_matches_columns_by_name_and_sorts_by_number(tmp_path):
    (tmp_path / "data_10.csv").write_text("Y,T\n1200.5,0.5\n-3,1.25\n0.001,2\n")
    (tmp_path / "data_2.csv").write_text(CLEAN)
    (tmp_path / "data_3.tsv").write_text(CLEAN.partition("\n")[2].replace(",", "\t"))
    for other in ("._data_2.csv", "README.txt", "plot.png"):
        (tmp_path / other).write_text("not data")
    views = read_dataset([tmp_path]).views
    assert [view.name for view in views] == ["data_2", "data_3", "data_10"]
    assert all(rows(view) == ROWS for view in views)


def test_files_of_one_name_stay_apart(tmp_path):
    paths = [tmp_path / run / "data.csv" for run in "ab"]
    for path in paths:
        path.parent.mkdir()
        path.write_text(CLEAN)
    assert len(read_dataset(paths).views) == 2


@pytest.mark.parametrize("position", [0, 2])
def test_view_labels_stay_as_typed(tmp_path, position):
    labels = ["#1", "01", "1", "1.0", "NA", "µ"]
    lines = [["N", "lambda"], *(["1", "2"] for _ in labels)]
    for line, label in zip(lines, ["run", *labels], strict=True):
        line.insert(position, label)
    dataset = read(tmp_path, "\n".join(map(",".join, lines)), view="RUN")
    assert sorted(view.name for view in dataset.views) == labels


def test_workbooks_by_sheet_or_by_column(tmp_path):
    book = openpyxl.Workbook()
    for name in ("cold", "01"):
        sheet = book.create_sheet(name)
        for row in [["A title"], [], [None, "t", "y"], *([None, *row] for row in ROWS)]:
            sheet.append(row)
    book.create_sheet("Notes").append(["measured in spring"])
    book.save(tmp_path / "sheets.xlsx")
    views = read_dataset([tmp_path / "sheets.xlsx"]).views
    assert {view.name: rows(view) for view in views} == {"cold": ROWS, "01": ROWS}

    book = openpyxl.Workbook()
    for row in [["view", "t", "y"], ["01", 1, 2], [1, 3, 4]]:
        book.active.append(row)
    book.save(tmp_path / "column.xlsx")
    assert [view.name for view in read_dataset([tmp_path / "column.xlsx"]).views] == ["01", "1"]

    (tmp_path / "fake.xlsx").write_text(CLEAN)
    with pytest.raises(UserError, match="not a readable"):
        read_dataset([tmp_path / "fake.xlsx"])


def workbook(path, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)
    return path


def test_a_negative_duration_in_a_workbook(tmp_path):
    times = [[timedelta(hours=hours), 1] for hours in (-1.5, -0.25, 26)]
    (view,) = read_dataset([workbook(tmp_path / "times.xlsx", [["t (h)", "y"], *times])]).views
    assert view.X.ravel().tolist() == [-1.5, -0.25, 26]


def test_a_formulas_error_in_a_workbook_is_no_gap(tmp_path):
    path = workbook(tmp_path / "error.xlsx", [["t", "y"], [1, 2], [2, "#DIV/0!"], [3, 4]])
    with pytest.raises(UserError, match="'#DIV/0!' is not a number"):
        read_dataset([path])


def test_a_reader_that_fails_to_load_isnt_blamed_on_the_workbook(tmp_path, monkeypatch):
    path = workbook(tmp_path / "sound.xlsx", [["t", "y"], *ROWS])
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    with pytest.raises(ImportError, match="openpyxl"):
        read_dataset([path])


def test_rows_with_gaps_are_counted(tmp_path, caplog):
    dataset = read(tmp_path, CLEAN.replace("y\n", "y\n7,\n") + "NA,3\n8\n")
    assert rows(dataset.views[0]) == ROWS
    assert "left out 3 rows with a missing value (the first is row 2)" in caplog.text


def test_remarks_beside_a_view_column_are_left_out(tmp_path, caplog):
    dataset = read(tmp_path, "view,t,y,note\na,1,2,fine\na,2,3,\na,3,4,\n")
    assert (dataset.output, "'note'" in caplog.text) == ("y", True)


@pytest.mark.parametrize(
    ("content", "columns", "message"),
    [
        (CLEAN + "3,oops\n", {}, r"da ta:é.csv, row 5, column 'y': 'oops' is not a number"),
        ("t,y\n1,oops\n2,3\n3,4\n", {}, "row 2, column 'y'"),
        ("t,y\n1 s,2 m\n2,3\n3,4\n", {}, "row 2"),
        (CLEAN + "3,-inf\n", {}, "row 5, column 'y': '-inf' is infinite"),
        (CLEAN + "3,1e999\n", {}, "is infinite"),
        ("t,y,e\n1,2,1\n2,3,0\n", {"sigma": "e"}, "row 3, column 'e': '0' can't be an unc"),
        ("run,t,y\na,1,2\nb,1,3\n", {}, "--view"),
        ("t,y\n0,5,1,5\n1,5,2,5\n", {}, "decimal commas"),
        (CLEAN + "1,2,3\n", {}, r"row 5 \('1,2,3'\): 3 cells"),
        ("t\ty\n1\t1,200\n2\t2,400\n", {}, "'1,200' could have a decimal mark"),
        ("t;y\n0,5;1\n1.5;2\n", {}, "'1.5' is not a number with ','"),
        ("t y z\n1 2 3\n4 5\n6 7 8\n", {}, r"row 3 \('4 5'\): 2 cells"),
        ("t\ty\n1  2\n" + "3\t4\n" * 9, {}, "row 2, column 't'"),
        ("view,t,y\na,1,2\n,2,3\n,3,4\n", {}, "Fill the labels down"),
        ("t,t,y\n1,2,3\n", {}, "2 columns named 't'"),
        ("time,y\n1,2\n", {"x": ["tiem"]}, "Did you mean 'time'"),
        (CLEAN, {"x": ["t"], "y": "t"}, "two parts"),
        ("y\n1\n2\n", {}, "needs a column for x"),
        ("t,y\n", {}, "no rows of numbers"),
        ("", {}, "no rows of numbers"),
        (b"\x89PNG\0\0\x81", {}, "not text in UTF-8"),
        (b"1,2\n3,4\0\n", {}, "not a text table"),
        (",t,y\n1,1,2\n1,2,3\n2,1,2\n2,2,4\n", {}, "--view 1, --x 1 or --skip 1"),
        (CLEAN + "\n3,oops\n", {}, "'oops' is not a number"),
    ],
)
def test_faults_are_named(tmp_path, content, columns, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, content, **columns)


def test_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "MAX_ROWS", 10)
    with pytest.raises(UserError, match="more rows than the limit"):
        read(tmp_path, "1,2\n" * 1000)
    monkeypatch.setattr(grouping, "MAX_VIEWS", 2)
    with pytest.raises(UserError, match="more views than the limit"):
        read(tmp_path, "view,t,y\na,1,2\nb,1,2\nc,1,2\n")
