import numpy as np
import pytest

from manyview.core.views import View
from manyview.estimation.fitting import Method
from manyview.inference.estimate import Estimate
from manyview.model.families.normal import Known
from manyview.model.model import Model
from manyview.model.parser import parse


def standard_errors(model, views):
    return Estimate(model, views, Method(family=Known()), 0.95).standard_errors()


@pytest.mark.parametrize("nearness", [1e-3, 1e-8, 1e-11])
def test_a_nearly_singular_view_leaves_a_constants_error_right(nearness):
    """Whatever the nearness, A and B span a line, so K1 has the error of a parabola's curvature."""
    x = np.linspace(0, 2, 20)
    views = [View("v", x[:, None], x, np.ones(20))]
    law = parse(f"A + B*(1 + {nearness}*X) + K1*square(X)")
    errors = standard_errors(Model(law, {"K1": 1}, {"v": {"A": 1, "B": 1}}), views)
    design = np.vander(x, 3)
    assert errors.constants["K1"] == pytest.approx(
        np.linalg.inv(design.T @ design)[0, 0] ** 0.5, 1e-3
    )


@pytest.mark.filterwarnings("error")
def test_a_value_that_does_next_to_nothing_has_no_finite_error_and_raises_no_warning():
    x = np.linspace(0, 2, 20)
    model = Model(parse("A*X + B*exp(-715 - X)"), {}, {"v": {"A": 1, "B": 1}})
    errors = standard_errors(model, [View("v", x[:, None], x, np.ones(20))]).parameters["v"]
    assert np.isfinite(errors["A"]) and errors["B"] == np.inf
