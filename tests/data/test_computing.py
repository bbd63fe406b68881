import math
import re
from dataclasses import replace

import numpy as np
import pytest

from manyview.data.expressions.computing import NoRowsError, rows_where, with_column
from manyview.data.expressions.grammar import check_condition, check_expression, split_assignment
from manyview.data.readers import dataset_of, load_tables
from manyview.data.roles.columns import Columns, column_names, read_numbers
from manyview.data.tables import Layout, Table
from manyview.errors import UserError
from manyview.expression.operators import FUNCTIONS, TABLE
from support import EXAMPLES

NAN = math.nan


def table_of(columns, delimiter=","):
    """As if its header were in line 1 of a file."""
    n_rows = len(next(iter(columns.values())))
    lines = range(2, 2 + n_rows)
    return Table("a.csv", "a", list(columns), lines, list(columns.values()), delimiter)


@pytest.fixture
def table():
    return table_of(
        {
            "Time (h)": ["0", "1.0", "2", "", "4"],
            "dose": ["control", "5", "10", "5", "NA"],
            "note": ["", "lost", "none", "a=b^2", ""],
            "yield": np.array([3.0, 4.0, NAN, 6.0, -7.0]),
            "made.on": ["2020-01", "2020-11", "2021-03", "2021", ""],
        }
    )


@pytest.mark.parametrize(
    ("condition", "lines"),
    [
        ("time > 0", [3, 4, 6]),
        ("`Time (h)` >= 2", [4, 6]),
        ("`1` >= 2", [4, 6]),
        ("0 < time <= 2", [3, 4]),
        ("time = 1", [3]),
        ("time == '1.0'", [3]),
        ("time % 2 == 0", [2, 4, 6]),
        ("time^2 == 2**time", [4, 6]),
        ("time in [0, 4]", [2, 6]),
        ("yield in (-7, 3)", [2, 6]),
        ("dose in ['control', 10]", [2, 4]),
        ("dose not in [5, 10]", [2, 6]),
        ("note == 'a=b^2'", [5]),
        ('"none" == note', [4]),
        ("contains(note, 'o')", [3, 4]),
        ("part(made.on, '-', 1) == 2021", [4, 5]),
        ("time < 1 or yield > 5 and note != ''", [2, 5]),
        ("dose != 'control' and dose > 5", [4]),
        ("dose == 'control' or dose > 5", [2, 4]),
        ("time > 9 and dose > 1 or time == 0", [2]),
    ],
)
def test_a_condition_keeps_the_rows_where_it_is_true(table, condition, lines):
    assert rows_where(table, condition).numbers == lines


@pytest.mark.parametrize(
    ("condition", "lines"),
    [
        ("present(time) and present(yield)", [2, 3, 6]),
        ("not present(dose)", [6]),
        ("not time > 1", [2, 3]),
        ("time > 1 or yield > 5", [4, 5, 6]),
        ("not (time > 1 and yield < 0)", [2, 3, 5]),
        ("time != 1", [2, 4, 5, 6]),
        ("note != 'lost'", [2, 4, 5, 6]),
        ("yield == ''", [4]),
        ("dose == dose", [2, 3, 4, 5]),
        ("1/time > 0", [3, 4, 6]),
    ],
)
def test_an_empty_cell_is_neither_above_nor_below_and_equals_no_value(table, condition, lines):
    assert rows_where(table, condition).numbers == lines


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("1 + 2*time^2", [1, 3, 9, NAN, 33]),
        ("-time**2", [0, -1, -4, NAN, -16]),
        ("time^0", [1, 1, 1, NAN, 1]),
        ("yield % 4", [3, 0, NAN, 2, 1]),
        ("max(time, yield)", [3, 4, NAN, NAN, 4]),
        ("10*(time > 1)", [0, 0, 10, NAN, 10]),
        ("part(made.on, '-', 2) + 1", [2, 12, 4, NAN, NAN]),
        ("cos(pi) + 1e-1 + .4 + 007", [6.5] * 5),
    ],
)
def test_a_computed_column_has_the_values_worked_by_hand(table, expression, expected):
    computed = with_column(table, "new", expression)
    assert column_names(computed) == [*column_names(table), "new"]
    np.testing.assert_allclose(read_numbers(computed, ["new"])[:, 0], expected)


@pytest.mark.parametrize("spelling", [name for name in FUNCTIONS if hasattr(math, name)])
def test_functions_agree_with_the_standard_library(spelling):
    computed = with_column(table_of({"x": ["0.3"]}), "y", f"{spelling}(x)")
    assert computed.columns[1][0] == pytest.approx(getattr(math, spelling)(0.3))


@pytest.mark.parametrize("spelling", FUNCTIONS)
def test_every_function_of_the_operator_table_passes_a_gap_on(spelling):
    operands = ", ".join(["x"] * TABLE[FUNCTIONS[spelling]].arity)
    computed = with_column(table_of({"x": ["0.3", ""]}), "y", f"{spelling}({operands})")
    assert np.isnan(computed.columns[1]).tolist() == [False, True]


def test_an_undefined_result_is_left_empty_with_a_warning(table, caplog):
    assert with_column(table, "new", "time + yield").texts(5) == ["3", "5", "", "", "-3"]
    assert not caplog.text
    assert with_column(table, "new", "4/time").texts(5) == ["", "4", "2", "", "1"]
    assert "new is undefined or infinite in 1 row" in caplog.text
    assert "the first is row 2" in caplog.text


def test_only_the_exact_name_replaces_a_column_and_its_unit():
    table = replace(table_of({"t": ["60", "120"], "y": ["1", "2"]}), units={"t": "s", "y": "m"})
    replaced = with_column(table, "t", "t/60")
    assert (replaced.header, replaced.texts(0)) == (["t", "y"], ["1", "2"])
    assert replaced.units == {"y": "m"}
    assert with_column(table, "T", "t/60").header == ["t", "y", "T"]
    assert table.texts(0) == ["60", "120"]


def test_text_is_copied_as_it_was_typed(table):
    assert with_column(table, "group", "dose").texts(5) == table.texts(1)
    assert with_column(table, "site", "'north'").texts(5) == ["north"] * 5


def test_names_are_taken_as_they_are_spelled():
    table = table_of({"\u00b5": ["2"], "pi": ["3"], "in": ["5"], "log": ["1"], "index": ["7"]})
    assert with_column(table, "y", "\u00b5*pi*`in`*index + log(log)").texts(5) == ["210"]


def test_columns_without_a_header_go_by_their_places():
    table = replace(table_of({"a": ["1", "2"], "b": ["3", "4"]}), header=None)
    computed = with_column(table, "sum", "column1 + `2`")
    assert (computed.header, computed.texts(2)) == (["column1", "column2", "sum"], ["4", "6"])


def test_a_decimal_comma_is_told_from_the_whole_table():
    table = table_of({"x": ["1,500", "2,250"], "y": ["0,5", "1"]}, delimiter=";")
    assert with_column(table, "z", "2*x + y").texts(2) == ["3.5", "5.5"]


def test_everything_that_belongs_to_a_row_stays_with_it():
    table = table_of({"t": np.array([0.0, 30.0, 60.0]), "y": ["1", "2", "oops"]})
    table = replace(table, index=["a", "b", "c"], typed={0: ["0:00", "0:30", "1:00"]})
    kept = rows_where(table, "t > 0")
    assert (kept.index, kept.texts(0), kept.rows_left_out) == (["b", "c"], ["0:30", "1:00"], 1)
    assert rows_where(kept, "t == '1:00'").numbers == [4]
    with pytest.raises(UserError, match=r"a\.csv, row 4, column 'y': 'oops'"):
        read_numbers(kept, ["y"])


@pytest.mark.parametrize("n_rows", [10, 30_000])
def test_a_users_file_becomes_views_after_both(tmp_path, n_rows):
    path = tmp_path / "runs.csv"
    path.write_text("view,t,y\n" + "".join(f"{'ab'[t % 2]},{t},{2 * t}\n" for t in range(n_rows)))
    (table,) = load_tables([path], Layout(labels=["view"]))
    table = with_column(rows_where(table, "view == 'b' and t < 6"), "y", "y + 1")
    (view,) = dataset_of([table], Columns(), Layout()).views
    assert (view.name, view.X[:, 0].tolist(), view.y.tolist()) == ("b", [1, 3, 5], [3, 7, 11])


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("yeild > 0", "a.csv: Unknown column 'yeild'. Did you mean 'yield'?"),
        ("note == lost", "Text goes between quotes"),
        ("time > -1 or typo > 0", "Unknown column 'typo'"),
        ("dose > 5", "a.csv, row 2, column 'dose': 'control' is text, where a number is needed"),
        ("time > 1 and made.on > 0", "row 4, column 'made.on': '2021-03' is text"),
        ("time", "'time' is not a condition"),
    ],
)
def test_a_condition_that_does_not_fit_the_table_is_explained(table, condition, message):
    with pytest.raises(UserError, match=re.escape(message)):
        rows_where(table, condition)


def test_leaving_no_row_is_refused(table):
    with pytest.raises(NoRowsError, match=r"a\.csv has no row where time > 9"):
        rows_where(table, "time > 9")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "Use names of columns"),
        ("t >", "Use names of columns"),
        ("Seen Examples > 1", "between backticks"),
        ("dose (mg) > 1", "between backticks"),
        ("'Seen Examples' > 1", "between backticks"),
        ("'Seen Examples' == 1", "between backticks"),
        ("t > 0 & y > 0", "Write 'and' for &"),
        ("kind == 'a", "A quote is not closed"),
        ("t == 1 or 2", "'or' takes conditions"),
        ("t in 1", "After 'in' comes a list"),
        ("sqr(t)", "Did you mean 'sqrt'?"),
        ("min(t)", "min takes 2 arguments"),
        ("contains(note, 1)", "contains takes a column and a text"),
        ("part(date, '-', 0)", "a place from 1"),
        ("t[0]", "Use names of columns"),
        ("open('a.csv')", "Unknown function 'open'"),
        ("1e999", "too large"),
        pytest.param("(" * 300 + "t" + ")" * 300, "nested more than", id="brackets"),
        pytest.param("-" * 5000 + "t", "nested more than", id="signs"),
        pytest.param("t" * 10_001, "longer than", id="length"),
    ],
)
def test_a_faulty_expression_is_refused_without_a_table(text, message):
    with pytest.raises(UserError, match=re.escape(message)):
        check_expression(text)


def test_a_number_is_no_condition():
    with pytest.raises(UserError, match="not a condition"):
        check_condition("t + 1")


def test_an_assignment_is_split_at_its_first_equals_sign():
    assert split_assignment("late=t >= 5") == ("late", "t >= 5")
    assert split_assignment(" T (K) = C + 273.15") == ("T (K)", "C + 273.15")
    assert split_assignment("`a=b` = 1") == ("a=b", "1")
    for text in ("t + 1", "t == 1", "t >= 1", " = 1"):
        with pytest.raises(UserError, match="NAME = EXPRESSION"):
            split_assignment(text)


def test_the_rows_that_where_leaves_out_are_counted(manyview):
    ran = manyview("fit", EXAMPLES / "orange.csv", "--where", "age < 1500", "--formula", "a*age")
    assert "30 rows: circumference against age. Left out: 5 rows." in ran.err
