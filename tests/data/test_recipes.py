import hashlib
import re
import subprocess
import sys

import pytest
import yaml

from manyview.data.published import sources
from manyview.data.published.preparing import prepare
from manyview.data.published.recipes import read_recipe
from manyview.errors import UserError
from support import REPO

RECIPES = sorted((REPO / "data/recipes").glob("*.yaml"))
PLAIN = "run,t,y\na,1,2\n"


def checksum(text):
    return hashlib.sha256(text.encode()).hexdigest()


def file_entry(name, text=PLAIN, **additions):
    url = f"https://example.org/{name}"
    return {"name": name, "url": url, "sha256": checksum(text), **additions}


@pytest.fixture(autouse=True)
def no_downloads(monkeypatch):
    monkeypatch.setattr(sources, "_download", lambda source, *_: pytest.fail(source.path))


@pytest.fixture
def declared(tmp_path):
    """Reads a small recipe with these keys changed, or left out if they are None."""

    def read(**changes):
        content = {
            "title": "A trial",
            "credit": "Made up",
            "licence": "CC0",
            "folder": "trial",
            "files": [file_entry("a.txt")],
            "view": "{run}",
            "columns": {"t": "t", "y": "y"},
            "sha256": "unknown",
            **changes,
        }
        given = {key: value for key, value in content.items() if value is not None}
        (tmp_path / "trial.yaml").write_text(yaml.safe_dump(given, sort_keys=False))
        return read_recipe(tmp_path / "trial.yaml")

    return read


@pytest.fixture
def prepared(tmp_path, declared):
    """Prepares the raw files a.txt, b.txt and so on, by a recipe that pins the expected table."""

    def run(*texts, expected="", **changes):
        (tmp_path / "raw/trial").mkdir(parents=True)
        for letter, text in zip("abc", texts, strict=False):
            (tmp_path / f"raw/trial/{letter}.txt").write_bytes(text.encode())
        changes.setdefault("files", [file_entry("a.txt", texts[0])])
        recipe = declared(sha256=checksum(expected), **changes)
        prepare(recipe, tmp_path / "raw", tmp_path / "table.csv")
        return (tmp_path / "table.csv").read_bytes().decode()

    return run


@pytest.mark.parametrize("path", RECIPES, ids=lambda path: path.stem)
def test_a_shipped_recipe_gives_its_table_byte_for_byte(path, tmp_path, mirror, monkeypatch):
    monkeypatch.setenv(sources.MIRROR_VARIABLE, str(mirror))
    prepare(read_recipe(path), tmp_path / "raw", tmp_path / "table.csv")
    expected = mirror / "beyond/tables" / f"{path.stem}.csv"
    assert (tmp_path / "table.csv").read_bytes() == expected.read_bytes()


def test_the_shipped_recipes_pin_every_address_to_a_commit():
    assert len(RECIPES) == 30
    for path in RECIPES:
        for source in read_recipe(path).sources:
            assert source.path.startswith(f"beyond/raw/{path.stem}/")
            assert re.search("/[0-9a-f]{40}/", source.url)


def test_recipes_and_expressions_are_checked_without_numpy():
    script = (
        "import pathlib, sys\n"
        "sys.modules.update(numpy=None, pandas=None, pydantic=None)\n"
        "from manyview.data.published.recipes import read_recipe\n"
        "print(read_recipe(pathlib.Path(sys.argv[1])).sources[0].path)"
    )
    command = [sys.executable, "-c", script, REPO / "data/recipes/vapour.yaml"]
    assert subprocess.check_output(command, text=True) == "beyond/raw/vapour/C2F4/Pv.txt\n"


def test_the_manuals_example_is_a_shipped_recipe():
    example = (REPO / "docs/recipes.md").read_text().split("```yaml\n")[1].split("```")[0]
    assert example == (REPO / "data/recipes/tumour_growth.yaml").read_text()


@pytest.mark.parametrize(
    ("text", "reading"),
    [
        ('\ufeff"run","t","y"\r\n"a",1,2\r\n\r\n# the end\r\n', {}),
        ("run\tt\ty\tnote\na\t1.0\t2\n", {"delimiter": "tab"}),
        ("run;t;y\na;1,0;2\n", {"delimiter": ";"}),
        (" a  1  2 Smith 1990\n", {"delimiter": "space", "names": ["run", "t", "y"]}),
        ('"an open quote\nrun,t,y\na,1,2\n', {"skip_lines": 1}),
        ("made,by\nus\nrun,t,y\na,1,2\n", {"starts_at": "run,"}),
        ("title\na 129\n", {"skip_lines": 1, "characters": {"run": "1-2", "t": "3-3", "y": "4-4"}}),
    ],
)
def test_each_way_of_reading_finds_the_same_row(prepared, text, reading):
    expected = "view,t,y\na,1,2\n"
    assert prepared(text, read=reading, expected=expected) == expected


def test_files_bring_their_own_values_and_names_of_columns(prepared):
    first, second = "t,y\n1,2\n", "t,mean\n1,3\n"
    files = [
        file_entry("a.txt", first, values={"run": "NO", "gain": 10}),
        file_entry("b.txt", second, values={"run": "0.70", "gain": 100}, columns={"y": "mean"}),
    ]
    expected = "view,t,y\nNO,1,20\n0.70,1,300\n"
    columns = {"t": "t", "y": "gain*y"}
    assert prepared(first, second, files=files, columns=columns, expected=expected) == expected


def test_groups_of_columns_are_stacked_without_their_gaps(prepared):
    stack = [
        {"values": {"run": "left"}, "columns": {"t": 1, "y": 2}},
        {"values": {"run": "right"}, "columns": {"t": 3, "y": 4}},
    ]
    expected = "view,t,y\nleft,1,2\nright,3,4\nright,7,8\n"
    assert prepared("X,Y,X,Y\n1,2,3,4\n5,,7,8\n", stack=stack, expected=expected) == expected


def test_steps_follow_each_other_and_output_columns_do_not(prepared):
    expected = "view,t,y\n2.0 mg,8,0.333\n"
    table = prepared(
        "run,t,y\n2,1,1\n2,2,1\n",
        steps=[{"compute": "t = t + 1"}, {"where": "t > 2"}],
        view="{run:.1f} mg",
        columns={"t": "2^t", "y": "y/t"},
        digits=3,
        expected=expected,
    )
    assert table == expected


def test_only_complete_rows_count_towards_a_views_size(prepared):
    text = "run,t,y\na,1,1\na,2,NA\nb,1,1\n,1,1\n,2,1\nb,2,1\n"
    expected = "view,t,y\nrun b,1,1\nrun b,2,1\n"
    assert prepared(text, view="run {run}", fewest_rows=2, expected=expected) == expected


def test_rows_are_sorted_by_value_and_ties_keep_their_order(prepared):
    text = "run,t,y\nm10,1,1\nm2,10,1\nm2,9,5\nm2,9,4\n"
    expected = "view,t,y\nm2,9,5\nm2,9,4\nm2,10,1\nm10,1,1\n"
    assert prepared(text, sort_by=["view", "t"], expected=expected) == expected


def test_another_table_than_the_pinned_one_is_not_written(prepared, tmp_path):
    actual = checksum("view,t,y\na,1,2\n")
    with pytest.raises(UserError, match=f"1 row in 1 view, with the SHA-256 {actual}"):
        prepared(PLAIN, expected="another table")
    assert not (tmp_path / "table.csv").exists()


@pytest.mark.parametrize(
    ("text", "changes", "message"),
    [
        (
            "title\nrun,t,y\na,0,1\na,1,oops\n",
            {"read": {"skip_lines": 1}, "steps": [{"where": "t > 0"}]},
            "a.txt, row 4, column 'y': 'oops' is text",
        ),
        ("run,t,y\na,1,2,3\n", {}, "row 2 ('a,1,2,3') has 4 cells for 3 columns"),
        ("run t y\na 1\n", {"read": {"delimiter": "space"}}, "has 2 cells for 3 columns"),
        (PLAIN, {"read": {"starts_at": "time"}}, "no line that begins with 'time'"),
        (PLAIN, {"read": {"skip_lines": 9}}, "has no rows"),
        (PLAIN, {"view": "{runs}"}, "Did you mean 'run'?"),
        (PLAIN, {"fewest_rows": 2}, "No view has 2 complete rows"),
    ],
)
def test_a_file_that_does_not_fit_its_recipe_is_explained(prepared, text, changes, message):
    with pytest.raises(UserError, match=rf"trial\.yaml: .*{re.escape(message)}"):
        prepared(text, **changes)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"license": "MIT"}, "Unknown key 'license'. Did you mean 'licence'? Valid choices: title"),
        ({"credit": None}, "The key 'credit' is missing"),
        ({"read": {"skip": 1}}, "read: Unknown key 'skip'. Did you mean 'skip_lines'?"),
        ({"read": {"characters": {"t": "9-5"}}}, "like 5-9"),
        ({"read": {"characters": {"t": "1-5"}, "names": ["t"]}}, "no delimiter or names"),
        ({"files": []}, "files must be a list"),
        ({"files": ["a.txt"]}, "file 1: This must be a mapping"),
        ({"files": [file_entry("a.txt")] * 2}, "file 2: An earlier file is called 'a.txt'"),
        ({"files": [file_entry("../a.txt")]}, "name must be a path below"),
        ({"folder": "/trial"}, "folder must be a path below"),
        ({"stack": [{"value": {}}]}, "group 1 of the stack: Unknown key 'value'"),
        ({"steps": [{"where": "t >"}]}, "step 1: Can't read the expression 't >'"),
        ({"steps": [{"where": "t > 0", "compute": "u = t"}]}, "either where or compute"),
        ({"steps": [{"compute": "t + 1"}]}, "NAME = EXPRESSION"),
        ({"view": {"run": ""}}, "put it in quotes"),
        ({"view": "{run"}, "Can't read the view"),
        ({"view": "{run:d}"}, "Can't read the view"),
        ({"columns": {"y": "lg(y)"}}, "column y: Can't read the expression"),
        ({"columns": {"view": "run"}}, "and not 'view'"),
        ({"sort_by": ["run"]}, "Valid choices: view, t, y"),
        ({"fewest_rows": 0}, "a whole number from 1"),
        ({"digits": 18}, "at most 17"),
        ({"sha256": "abc"}, "64 hexadecimal digits"),
    ],
)
def test_a_faulty_recipe_is_refused_when_it_is_read(declared, changes, message):
    with pytest.raises(UserError, match=rf"trial\.yaml: .*{re.escape(message)}"):
        declared(**changes)


def test_a_file_that_is_no_yaml_is_refused(tmp_path):
    (tmp_path / "trial.yaml").write_text("title: [")
    with pytest.raises(UserError, match="not valid YAML"):
        read_recipe(tmp_path / "trial.yaml")
