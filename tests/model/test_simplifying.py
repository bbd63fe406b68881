import numpy as np
import pytest
from hypothesis import given

from manyview.core.views import View
from manyview.model.model import Model
from manyview.model.parser import parse
from manyview.model.rewriting.shortening import simplified
from support import trees

X = np.linspace(0.5, 3, 7)
VIEWS = [View(name, X[:, None], X) for name in "ab"]
VALUES = {"A": [1.3, 0.4], "B": [0.7, 2.1], "C": [0.2, 0.9]}


def fitted(tree):
    return Model.lettered(tree, {"K1": 1.7, "K2": 0.6}, VALUES, ["a", "b"])


@pytest.mark.parametrize(
    ("found", "shown"),
    [
        ("A*X + (B + C*X)", "A + B*X"),
        ("abs(abs(X - A))/abs(B)", "A*abs(X - B)"),
        ("log(exp(X*X - A - 1))", "square(X) - A"),
        ("X**(exp(1*A**X)**(K1/B))", "X**exp(A*B**X)"),
        ("(square(sqrt(A)) - B*X)*X*X*X", "X**3*(A - B*X)"),
        ("sqrt(K1*K2)*X + A", "A + K1*X"),
        ("A + X + A + X", "A + 2*X"),
        ("A*K1*X + exp(A*X)", "exp(A*X) + K1*A*X"),  # a tie between two places is no clutter
    ],
)
def test_what_does_nothing_goes(found, shown):
    assert simplified(fitted(parse(found)), VIEWS).expression == shown


@pytest.mark.parametrize(
    ("found", "plain"),
    [
        ("square((X + A - B + B)*C - B)", "square((X + A)*C - B)"),
        ("exp(A*(X - K1 + K1 + B)) + K1", "exp(A*(X + B)) + K1"),
        ("X + A - A", "X"),
        ("X - X", "0"),
        ("A*B*X - X*B*A + A**X + B", "A**X + B"),
        ("exp(A + X) - exp(X + A) + A*X", "A*X"),
        ("(A + B)*X - B*X + exp(A*X) + B", "A*X + exp(A*X) + B"),
        ("A*(B + 2*A - A - 2*B - B*X)", "A*(A - B - B*X)"),
        ("A + -1*A*X", "A - A*X"),
        ("A*X/A + exp(A*X)", "X + exp(A*X)"),
        ("(A + X)*exp(A*X)/(X + A)", "exp(A*X)"),
        ("A + (A - X)*exp(X)/(X - A)", "A - exp(X)"),
        ("X**3/square(X) + A", "X + A"),
        ("A*X/sqrt(X)", "A*sqrt(X)"),
        ("A*sqrt(X)/X", "A/sqrt(X)"),
        ("X**(A - A)*B + X", "B + X"),
        ("exp(A*X + X)/exp(A*X) + A", "exp(X) + A"),
    ],
)
def test_what_cancels_goes_even_if_its_value_occurs_elsewhere(found, plain):
    shown, expected = (simplified(fitted(parse(text)), VIEWS) for text in (found, plain))
    assert shown.expression == expected.expression
    assert shown.size <= fitted(parse(plain)).size


@pytest.mark.parametrize(
    ("found", "shown"),
    [
        ("X*X**A", "X**A"),
        ("sqrt(X**A)", "X**A"),
        ("square(square(square(A + X)))", "(A + X)**8"),
        ("square(X - A)**B", "square(X - A)**B"),  # the square hides a sign
        ("abs(A**X)", "A**X"),
        ("abs(X)", "abs(X)"),  # although no row has a negative input
        ("A*(B + C*X)", "A + B*X"),
        ("A*(K1 + K2*X)", "A*(K1 + K2*X)"),  # constants can't take up a parameter
        ("abs(A*X) + abs(B*X)", "A*abs(X)"),
        ("A*abs(K1*(X - B)) + K1", "K1 + A*abs(X - B)"),
        ("log(A*exp(B*X))", "A + B*X"),
        ("K1 + A + K2 + exp(A*X)", "A + K1 + exp(A*X)"),
    ],
)
def test_a_value_or_function_that_another_makes_idle_goes(found, shown):
    assert simplified(fitted(parse(found)), VIEWS).expression == shown


@given(trees(numbers=(-2, 0.5, 1, 2)))
def test_the_curves_stay_and_nothing_grows(tree):
    model = fitted(tree)
    shown = simplified(model, VIEWS)
    assert shown.size <= model.size and shown.n_params <= model.n_params
    for view in "ab":
        curve = model.predict(X, view)
        if np.isfinite(curve).all():
            scale = max(np.abs(model.predict(X, one)).max() for one in "ab")
            assert shown.predict(X, view) == pytest.approx(curve, abs=1e-8 * np.nan_to_num(scale))
