import math

import numpy as np
import pytest
from hypothesis import given, settings

from manyview import Model
from manyview.core.views import Split, View
from manyview.errors import UserError
from manyview.model.parser import parse
from manyview.stats import scores
from manyview.studies.common.scoring.judge import Judge
from support import trees

STORED = {
    "format": 1,
    "expression": "A*exp(-K1*X) + B",
    "constants": {"K1": 0.31},
    "parameters": {"pipe 1": {"A": 1.2, "B": 0.4}, "pipe 2": {"A": 2.0, "B": 0.1}},
}


def view(name, x, y):
    return View(name, np.array(x, float)[:, None], np.array(y, float))


def test_a_stored_model_opens_evaluates_and_saves(tmp_path):
    model = Model.from_dict(STORED)
    assert model.predict([2], "pipe 2") == pytest.approx([2 * math.exp(-0.62) + 0.1])
    assert (model.size, model.n_params, model.n_constants) == (9, 2, 1)
    model.save(tmp_path / "model.json")
    assert Model.load(tmp_path / "model.json").to_dict() == STORED | {"format": 5}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 6}, "Upgrade"),
        ({"format": None}, "no format number"),
        ({"constants": {}}, "constant K1"),
        ({"constants": {"K1": math.nan}}, "finite"),
        ({"constants": {"K1": "0.3"}}, "finite"),
        ({"parameters": {"pipe 1": {"A": 1}}}, "parameter B of view 'pipe 1'"),
        ({"parameters": {"a": {"A": 1, "B": 1, "K1": 3}}}, "'K1' has a value, but no such part"),
        ({"parameters": []}, "needs an expression"),
        ({"expression": "open('f')"}, "Unknown function"),
    ],
)
def test_a_faulty_model_is_refused(change, message):
    with pytest.raises(UserError, match=message):
        Model.from_dict(STORED | change)


def test_predict_takes_a_number_and_refuses_surplus_columns():
    model = Model.from_dict(STORED)
    assert model.predict(0, "pipe 1") == pytest.approx([1.6])
    with pytest.raises(UserError, match="1 input column"):
        model.predict([[1, 2, 3]], "pipe 1")


def test_symbols_are_lettered_in_order_of_appearance_skipping_k_and_x():
    names = [f"t{index}" for index in reversed(range(25))]
    model = Model.lettered(
        parse("c9*X + c1 + " + " + ".join(names) + " + t24"),
        {"c1": 1, "c9": 9, "unused": 0},
        {name: [index] for index, name in enumerate(names)},
        ["v"],
    )
    assert model.constants == {"K1": 9, "K2": 1}
    assert model.parameter_names == [*"ABCDEFGHIJLMNOPQRSTUVWYZ", "AA"]
    assert list(model.parameters["v"].values()) == list(range(25))


def test_scores_by_hand():
    model = Model(parse("A*X + K1"), {"K1": 1}, {"a": {"A": 1}, "b": {"A": 2}})
    split = Split(
        train=(view("a", [1, 2, 3], [2, 4, 2]), view("b", [1, 2], [3, 6])),
        test=(view("a", [4], [-10]), view("b", [3, 4], [8, 7])),
    )
    # a: residuals 0, 1, -2 on a scale of 10, which is a test row's. b: 0, 1 on a scale of 8.
    scorecard = Judge(split).scorecard(model)
    assert scorecard.worst_mse("train") == pytest.approx(max(5 / 100 / 2, 1 / 64 / 1))
    assert scorecard.worst_mse("test") == pytest.approx(max(225 / 100 / 1, 5 / 64 / 2))
    assert scores.training_loss(model, split.train, "pooled") == pytest.approx(6 / 5)
    assert scores.training_loss(model, split.train, "harmonic") == pytest.approx(2 / (3 / 5 + 2))


def test_undefined_scores_are_infinite_with_their_cause():
    split = Split((view("a", [1, 2], [1, 2]),), (view("a", [-1], [1]),))
    crowded = Model(parse("A*X + B"), {}, {"a": {"A": 1, "B": 0}})
    scorecard = Judge(split).scorecard(crowded)
    assert (scorecard.worst_mse("train"), scorecard.worst_mse("test")) == (math.inf, 1)
    assert scorecard.causes() == ["train: 2 rows for 2 parameters in a"]
    scorecard = Judge(split).scorecard(Model(parse("sqrt(X)"), {}, {"a": {}}))
    assert scorecard.worst_mse("test") == math.inf
    assert scorecard.causes() == ["test: a prediction is not finite in a"]


@pytest.mark.parametrize(
    ("text", "where"),
    [
        ("1/(X - 1.2345678)", 1.2345678),
        ("1/square(X - 2.1)", 2.1),
        ("log(abs(X - 0.7))", 0.7),
        ("abs(X - 1.1)**(-0.5)", 1.1),
        ("1/cos(X)", math.pi / 2),
        ("sqrt(X - 1)", 0),
        ("sqrt(X)", None),
        ("X**0.5 + (X - 1)**2", None),
        ("1/(X*X - 2*X + 1.01)", None),
        ("1/(1 + exp(900*X))", None),
    ],
)
def test_poles_are_located(text, where):
    point = Model(parse(text), {}, {"v": {}}).poles("v", np.array([[[0.0], [3.0]]]))[0]
    assert np.isnan(point).all() if where is None else point == pytest.approx([where], abs=1e-6)


@settings(max_examples=200)
@given(trees(names=("X1", "X2")))
def test_no_undefined_point_escapes_the_interval_check(tree):
    model, grid = Model(tree, {}, {"v": {}}), np.mgrid[-1:2:13j, 0.5:2:7j].reshape(2, -1).T
    found = model.poles("v", np.array([[grid.min(axis=0), grid.max(axis=0)]]))
    assert np.isfinite(found).all() or np.isfinite(model.predict(grid, "v")).all()
