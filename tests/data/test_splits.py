import numpy as np
import pytest

from manyview.core.views import View
from manyview.data.splitting.splits import corrupt_a_view, read_split, split_views, write_split
from manyview.errors import UserError


def numbered(n_rows, name="v"):
    rows = np.arange(n_rows, dtype=float)
    return View(name, np.column_stack([rows, rows / 3]), rows, rows + 0.1)


@pytest.mark.parametrize(("n_rows", "n_train"), [(2, 1), (3, 2), (5, 4), (7, 6), (243, 194)])
def test_four_fifths_train_and_the_rest_test(n_rows, n_train):
    split = split_views([numbered(n_rows)], "d", 0, 0.8)
    assert len(split.train[0]) == n_train
    assert sorted([*split.train[0].y, *split.test[0].y]) == list(range(n_rows))


def test_a_split_follows_dataset_and_seed_alone():
    def held_out(dataset, seed):
        return [list(view.y) for view in split_views([numbered(20)] * 2, dataset, seed, 0.8).test]

    assert held_out("d", 0) == [[2, 10, 18, 19], [5, 13, 18, 19]]  # stored runs rely on these
    assert held_out("d", 0) != held_out("d", 1) != held_out("e", 1)


def test_the_file_keeps_names_and_every_digit(tmp_path):
    names = ["01", "1", "NA", 'é, "x"\n']
    split = split_views([numbered(9, name) for name in names], "d", 0, 0.8)
    write_split(tmp_path / "split.csv", split)
    assert (tmp_path / "split.csv").read_text().startswith("view,split,X1,X2,y,sigma\n")
    again = read_split(tmp_path / "split.csv")
    for before, after in zip(split.train + split.test, again.train + again.test, strict=True):
        np.testing.assert_equal(vars(after), vars(before))


def test_a_single_row_cant_be_split():
    with pytest.raises(UserError, match="'v' of d has one row"):
        split_views([numbered(1)], "d", 0, 0.8)


def test_a_corrupted_view_keeps_its_values_and_leaves_the_scored_ones(tmp_path):
    clean = split_views([numbered(20, name) for name in "abc"], "d", 4, 0.8)
    write_split(tmp_path / "s.csv", corrupt_a_view(clean, 4))
    split = read_split(tmp_path / "s.csv")
    assert [view.name for view in split.train] == [view.name for view in split.test] == ["a", "c"]
    assert np.array_equal(split.test[1].y, clean.test[2].y)
    (bad,), original = split.corrupted, clean.train[1]
    assert np.array_equal(bad.X, original.X)
    assert sorted(bad.y) == list(original.y) != list(bad.y)
    with pytest.raises(UserError, match="two views"):
        corrupt_a_view(split_views([numbered(20)], "d", 0, 0.8), 0)
