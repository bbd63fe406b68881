from math import log, pi

import numpy as np
import pytest

from manyview import Model
from manyview.core.views import View
from manyview.model.families.normal import Constant, Known
from manyview.model.parser import parse
from manyview.stats.criteria import criteria
from manyview.stats.scores import training_loss
from manyview.stats.selection import Scored, select

X = np.array([[1.0], [2.0]])


def test_criteria_by_hand():
    views = [
        View(name, X, np.array(y), np.full(2, 0.5)) for name, y in [("a", [4, 5.5]), ("b", [1, 1])]
    ]
    model = Model(parse("A*X + K1"), {"K1": 1}, {"a": {"A": 2.5}, "b": {"A": 0}})
    surprise = 2 / 2 + 4 * log(0.5 * (2 * pi) ** 0.5)  # χ² is 1 + 1 + 0 + 0
    # Fisher information: 20 for each A and 16 for K1. The A of 0 is below its resolution.
    values = (log(20) / 2 + log(2.5) - log(3) / 2) + (log(16) / 2 - log(3) / 2)
    assert criteria(model, views, Known()).by_name() == pytest.approx(
        {
            "aic": 2 * surprise + 6,
            "bic": 2 * surprise + 3 * log(4),
            "mdl": surprise + 5 * log(5) + values,
        }
    )


def test_without_sigma_the_noise_is_estimated():
    model, view = Model(parse("X"), {}, {"a": {}}), View("a", X, np.array([2.0, 1.0]))
    assert criteria(model, [view], Constant()).aic == pytest.approx(2 * (log(2 * pi) + 1) + 2)


def test_simple_gives_up_a_little_loss_that_description_length_would_keep():
    x = np.linspace(1, 2, 4000)
    view = View("v", x[:, None], x + 0.03 * x**2 + 0.2 * np.cos(900 * x))
    found = [
        Scored(model, training_loss(model, [view], "worst", reduced=True))
        for model in (
            Model(parse(text), {}, {"v": {}}) for text in ["1", "1.02*X", "X + 0.03*square(X)"]
        )
    ]
    chosen = {
        name: select(found, [view], Constant(), name, 0).chosen.model.size
        for name in ("mdl", "simple")
    }
    assert chosen == {"mdl": 6, "simple": 3}
