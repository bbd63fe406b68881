import json
from pathlib import Path

import numpy as np
import pytest

from manyview.core.views import View
from manyview.engines.adapters import _pysr, eggp, pysr2
from manyview.model.model import Model
from manyview.stats.scores import training_loss

# The output of real PySR 1.5.9 on simulated views.
RECORDING = json.loads(Path(__file__).with_name("pysr_recorded.json").read_text())
X, Y, VIEW = (np.array(RECORDING[key]) for key in ("X", "y", "view"))
VIEWS = [View(str(index), X[index == VIEW], Y[index == VIEW]) for index in range(3)]


def as_model(candidate, views):
    return Model.lettered(candidate.tree, candidate.constants, candidate.parameters, views)


@pytest.mark.parametrize("entry", RECORDING["hall_of_fame"], ids=lambda entry: entry["complexity"])
def test_pysr_equations_predict_what_pysr_predicted(entry):
    candidate = _pysr.translate(entry["equation"], np.transpose(entry["parameters"]), 0, 2)
    model = as_model(candidate, "012")
    ours = np.concatenate([model.predict(view.X, view.name) for view in VIEWS])
    np.testing.assert_allclose(ours, entry["predictions"], rtol=1e-12)
    assert model.size == entry["complexity"]
    assert training_loss(model, VIEWS, "pooled") == pytest.approx(entry["loss"])


@pytest.mark.parametrize(
    ("equation", "expected"),
    [("-1.5 ^ x0", 2.25), ("x0 - -1.5e-1", 2.15), ("p2 - 1.0", 6.0), ("x0 ^ -1.0", 0.5)],
)
def test_pysr_signs_and_unused_parameters(equation, expected):
    model = as_model(_pysr.translate(equation, [[99.0], [7.0]], 0, 1), ["v"])
    assert model.predict([2.0], "v") == pytest.approx([expected])


def test_a_templates_arguments_are_the_inputs_and_then_the_parameters():
    printed = "f = (#1 - #9) + (#11 * (-1.5 ^ #2)); p1 = [NaN, Inf]; p2 = [4.0, -1.0e-2]"
    candidate = _pysr.translate(*pysr2.Template().read(printed, None, 9), 0, 9)
    model, row = as_model(candidate, "pq"), np.arange(1.0, 10)[None]
    assert model.n_params == 1
    assert [model.predict(row, view)[0] for view in "pq"] == pytest.approx([1, -8.0225])


def test_eggp_powers_literals_and_repeated_parameters():
    printed = """id,view,Expression,Numpy,theta,loss_train
0,0,(((x0 ^ 3.0) ^ -2.0e-1) - (-2.0 * Square(3.0))),"(x[:, 0] ** t[0] ** t[1] - (-2.0 * np.square(t[0])))",3.0;-2.0e-1,0.5
0,1,ignored,ignored,1.0;2.0,0.5
1,0,x0,"x[:, 0]",,NaN
1,1,x0,"x[:, 0]",,NaN
"""  # noqa: E501
    best, other = eggp.read_front(printed, n_inputs=1)
    model = as_model(best, ["p", "q"])
    assert model.expression == "(X**A)**B - -2*square(A)"
    assert model.parameters == {"p": {"A": 3, "B": -0.2}, "q": {"A": 1, "B": 2}}
    assert as_model(other, ["p", "q"]).expression == "X"


def test_eggp_reciprocals_keep_their_operand_and_their_place():
    printed = """id,view,Expression,Numpy,theta,loss_train
0,0,((x0 / Recip((x0 + 3.0))) - (Recip(Recip(-4.0)) ^ x0)),"((x[:, 0] / np.reciprocal((x[:, 0] + t[0]))) - np.reciprocal(np.reciprocal(-4.0)) ** x[:, 0])",3.0,0.5
"""  # noqa: E501
    (candidate,) = eggp.read_front(printed, n_inputs=1)
    assert as_model(candidate, "p").predict([2.0], "p") == pytest.approx([2 * 5 - 16])


def test_eggp_losses_are_those_of_the_printed_formula():
    """The first model is from eggp 2.2.2, whose `maxloss` was another expression's."""
    printed = """id,view,Expression,Numpy,theta,loss_train,maxloss
4,0,(0.93 * ((x0 * 1.27) - x1)),"(t[0] * ((x[:, 0] * t[1]) - x[:, 1]))",0.93;1.27,0.160,0.160
4,1,ignored,ignored,5.8e-2;-24.9,0.206,0.160
5,0,x0,"x[:, 0]",,0.18,NA
5,1,x0,"x[:, 0]",,0.17,NA
"""
    assert [candidate.loss for candidate in eggp.read_front(printed, n_inputs=2)] == [0.18, 0.206]


@pytest.mark.parametrize("losses", [("NA", 0.5), (0.5, "NA")])
def test_eggp_models_without_a_loss_on_some_view_are_dropped(losses):
    printed = f"""id,view,Expression,Numpy,theta,loss_train,maxloss
0,0,Log(x0),"np.log(x[:, 0])",,{losses[0]},0.5
0,1,Log(x0),"np.log(x[:, 0])",,{losses[1]},0.5
1,0,x0,"x[:, 0]",,2.0,2.0
1,1,x0,"x[:, 0]",,1.0,2.0
"""
    assert [candidate.loss for candidate in eggp.read_front(printed, n_inputs=1)] == [2.0]
