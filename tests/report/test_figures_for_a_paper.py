"""Figures of two inputs, and what a user may ask of any figure."""

import numpy as np
import pandas as pd
import pytest

import manyview as package
from manyview.errors import UserError

X = np.linspace(1, 9, 12)


def lines_of(axes, style="-"):
    return [
        line for line in axes.lines if line.get_linestyle() == style and len(line.get_xdata()) > 20
    ]


def labelled(figure, label):
    return next(axes for axes in figure.axes if axes.get_ylabel() == label)


def surface(x, z):
    y = np.random.default_rng(0).normal(3 * x / (z + x), 0.02)
    return package.fit(pd.DataFrame({"x": x, "z": z, "y": y}), formula="a*x/(b*z + x)")


@pytest.fixture(scope="module")
def decays():
    random = np.random.default_rng(0)
    views = [
        pd.DataFrame({"view": name, "x": X, "y": random.normal(size * np.exp(-0.2 * X), 0.02)})
        for name, size in zip("abc", (3, 4, 5), strict=True)
    ]
    return pd.concat(views)


def test_each_level_of_a_second_input_has_its_own_curve():
    curves = lines_of(labelled(surface(np.tile(X, 3), np.repeat([1, 3, 9], 12)).plot(), "y"))
    for curve, z in zip(curves, (1, 3, 9), strict=True):
        x, y = curve.get_data()
        np.testing.assert_allclose(y, 3 * x / (z + x), rtol=0.02)


def test_a_continuous_second_input_gets_slices_and_contours():
    figure = surface(*np.random.default_rng(1).uniform(1, 9, (2, 80))).plot()
    assert len(lines_of(labelled(figure, "y"))) == 4
    assert labelled(figure, "z").get_title("left") == "Contours of y"


def test_labels_size_and_order_are_the_users(decays):
    looks = {"x_label": "Time ($)", "y_label": "Left", "size": "3.5x3", "order": ["c", "a"]}
    figure = package.fit(decays, formula="a*exp(-k*x)", **looks).plot()
    assert figure.get_size_inches().tolist() == pytest.approx([3.5, 3])
    assert r"Time (\$)" in [axes.get_xlabel() for axes in figure.axes]
    assert [text.get_text() for text in labelled(figure, "Left").get_legend().texts] == [*"cab"]


def test_a_figure_extends_with_the_forecast_and_the_rival(decays):
    result = package.fit(decays, rival="a/x", candidates=3000, threads=1)
    axes = labelled(result.plot(["b"], extend=0.5), "y")
    (x, y), (_, rivals) = (lines_of(axes, style)[0].get_data() for style in ("--", ":"))
    assert (x[0], x[-1]) == (9, 13) and axes.get_ylim()[0] < y.min()
    np.testing.assert_allclose(y, result.predict(x, "b"))
    assert rivals[0] / rivals[-1] == pytest.approx(13)


def test_an_axis_over_many_decades_is_logarithmic_unless_the_user_says_otherwise():
    x = np.geomspace(0.01, 100, 20)
    result = package.fit(pd.DataFrame({"x": x, "y": x / (1 + x)}), formula="x/(k + x)")
    scales = [
        labelled(result.plot(**own), "y").get_xscale()
        for own in ({}, {"linear": True}, {"log_x": False})
    ]
    assert scales == ["log", "linear", "linear"]


@pytest.mark.parametrize(
    ("looks", "message"),
    [({"size": "big"}, "such as 3.5x3"), ({"order": "d"}, "view 'd'"), ({"extend": -1}, "from 0")],
)
def test_a_mistake_is_named_before_the_fit(decays, looks, message):
    with pytest.raises(UserError, match=message):
        package.fit(decays, formula="a*exp(-k*x)", **looks)
