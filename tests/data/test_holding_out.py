import numpy as np
import pytest

from manyview.core.views import View
from manyview.data.splitting.holding_out import split_at_edge, split_by_views, split_in_blocks
from manyview.data.splitting.splits import read_split, write_split
from manyview.errors import UserError
from support import load_study


def view(x, name="v"):
    return View(name, np.array(x, float)[:, None], np.arange(len(x), dtype=float))


def inputs(views):
    return [one.X[:, 0].tolist() for one in views]


@pytest.mark.parametrize(
    ("x", "side", "scale", "held_out"),
    [
        ([4, 0, 1, 3, 2], "high", "linear", [4]),  # 3 lies on the edge
        ([0.1, 0.4, 0.5], "high", "linear", [0.5]),  # and so does 0.4, but for rounding
        ([0, 0.5, 1, 4], "low", "linear", [0, 0.5]),
        ([1, 10, 999, 1001, 10_000], "high", "log", [1001, 10_000]),
        ([0, 2, 7.9, 8.1, 16], "high", "log", [8.1, 16]),  # 0 stands at 1
    ],
)
def test_the_edge_is_a_share_of_the_range(x, side, scale, held_out):
    split = split_at_edge([view(x)], 0, 0.75, side, scale)
    assert inputs(split.test) == [held_out]
    assert inputs(split.train) == [[value for value in x if value not in held_out]]


def test_each_view_has_its_own_edge():
    split = split_at_edge([view(range(9)), view(range(0, 90, 10), "w")], 0, 0.75, "high", "linear")
    assert inputs(split.test) == [[7, 8], [70, 80]]


@pytest.mark.parametrize(
    ("x", "message"), [([2, 2], "no training rows or no test rows"), ([-1, 2], "a log scale")]
)
def test_an_edge_that_cant_be_drawn_is_refused(x, message):
    with pytest.raises(UserError, match=message):
        split_at_edge([view([1, 2], "sound"), view(x)], 0, 0.75, "high", "log")


def test_seeds_take_the_blocks_in_turn_and_keep_replicates_together():
    replicated = view([7, 6, 5, 4, 3, 2, 1, 0] * 2)
    blocks = [inputs(split_in_blocks([replicated], 0, 0.75, seed).test)[0] for seed in range(5)]
    assert blocks == [[low + 1, low] * 2 for low in (0, 2, 4, 6, 0)]


def test_seeds_take_whole_views_in_turn_and_the_file_keeps_them(tmp_path):
    views = [view(range(4), name) for name in "abcdefgh"]
    unseen = []
    for seed in range(4):
        write_split(tmp_path / "split.csv", split_by_views(views, 0.75, seed))
        split = read_split(tmp_path / "split.csv")
        assert [*map(len, split.train)] == [4] * 6 and not any(map(len, split.test))
        unseen += [one.name for one in split.unseen]
    assert sorted(unseen) == [*"abcdefgh"]


ROWS = """view,set,t (s),T,y
a,train,1,5,10
a,Test,2,6,20
a,train,3,7,30
b,test,1,5,11
b,test,2,6,21
c,train,-1,5,12
c,train,2,9,22
"""


def split_of(tmp_path, rows=ROWS, **definition):
    (tmp_path / "d.csv").write_text(rows)
    definitions = {"d": {"path": str(tmp_path / "d.csv"), **definition}}
    return load_study(datasets=["d"], dataset_definitions=definitions).data["d"].fresh_split(0)


def test_a_column_marks_test_rows_and_is_no_input(tmp_path):
    split = split_of(tmp_path, split={"column": "set"}, where="`t (s)` > 0")
    assert [one.X.tolist() for one in split.train] == [[[1, 5], [3, 7]], [[2, 9]]]
    assert [one.y.tolist() for one in split.test] == [[20], []]
    assert [(one.name, len(one)) for one in split.unseen] == [("b", 2)]


def test_a_column_of_other_marks_needs_those_of_the_test_rows(tmp_path):
    rows = "t,y,fold\n1,10,1\n2,20,2\n3,30,3\n"
    with pytest.raises(UserError, match="row 2: fold is '1', and not train or test"):
        split_of(tmp_path, rows, split={"column": "fold"})
    split = split_of(tmp_path, rows, split={"column": "fold", "test": [1, 3]})
    assert split.test[0].y.tolist() == [10, 30]


def test_the_edge_of_several_inputs_must_be_named(tmp_path):
    own = {"split": "edge", "x": ["t (s)", "T"]}
    with pytest.raises(UserError, match=r"edge.input: t \(s\), T"):
        split_of(tmp_path, **own)
    with pytest.raises(UserError, match=r"Unknown edge\.input 'time'"):
        split_of(tmp_path, **own, edge={"input": "time"})
    split = split_of(tmp_path, **own, edge={"input": "T", "side": "low"})
    assert [one.y.tolist() for one in split.test] == [[10], [11], [12]]
