"""Views that collapse onto one curve."""

import numpy as np
import pandas as pd
import pytest

import manyview as package
from manyview import Result
from manyview.errors import UserError

pytestmark = pytest.mark.slow

QUICKLY = {"candidates": 4000, "threads": 1}
SHIFTS = np.array([1, 20, 400, 8000])
T = np.geomspace(1, 100, 30)


def relaxation(u):
    """No short formula."""
    return 5 * np.exp(-((30 * u) ** 0.5)) + np.exp(-(u**0.7) / 3) + 0.02 / (1 + u) ** 0.3


def table(curves, noise=0.02, x=T):
    random = np.random.default_rng(0)
    return pd.concat(
        pd.DataFrame({"view": f"v{place}", "t": x, "y": curve * random.normal(1, noise, len(x))})
        for place, curve in enumerate(curves)
    )


@pytest.fixture(scope="module")
def smooth():
    data = table([relaxation(T / shift) for shift in SHIFTS], 0.005)
    return package.fit(data, template="f(t/a)", reference="v1", **QUICKLY)


def test_a_smooth_curve_gives_the_shifts_against_the_reference(smooth):
    shifts = smooth.intervals().xs("a", level="name")
    np.testing.assert_allclose(shifts.value, SHIFTS / 20, rtol=0.05)
    assert (shifts.low <= SHIFTS / 20).all() and (shifts.high >= SHIFTS / 20).all()
    assert shifts.note.tolist() == ["", "fixed", "", ""]
    assert smooth.summary().startswith("y = f(t/a)\n") and "smooth curve" in smooth.summary()
    assert "c1" not in smooth.summary() and not smooth.warnings


def test_it_is_stored_drawn_and_carried_to_a_new_view(smooth, manyview, tmp_path):
    smooth.save("found")
    assert Result.load("found").summary() == smooth.summary()
    assert (tmp_path / "found/collapse.png").exists()
    table([relaxation(T / 150)], 0.005).assign(view="new").to_csv("new.csv", index=False)
    manyview("predict", "found", "new.csv", "--refit", "--out", "new")
    assert Result.load("new").model.values()["a"] == pytest.approx(150 / 20, rel=0.05)


def test_a_short_law_is_named_and_both_shifts_are_found():
    sizes, x = np.array([1, 3, 0.5]), np.geomspace(0.1, 100, 40)
    data = table(
        [b * 7.3 * (x / a) / (2.3 + x / a) for a, b in zip([1, 5, 20], sizes, strict=True)],
        0.005,
        x,
    )
    result = package.fit(data, template="b*f(t/a)", **QUICKLY)
    np.testing.assert_allclose(result.values()[["a", "b"]].T, [[1, 5, 20], sizes], rtol=0.02)
    assert result.summary().startswith("u = t/a\nf = ") and "michaelis-menten" in result.summary()


def test_views_in_any_order_are_matched_on_a_curve_that_rises_and_falls():
    def peaks(u):
        return sum(
            size * (u / at) / (1 + (u / at) ** 1.7) for size, at in [(9, 20), (4, 700), (2, 2e4)]
        )

    shifts = np.array([1, 1 / 400, 1 / 8000, 1 / 20])
    data = table([peaks(T / shift) for shift in shifts], 0.003)
    result = package.fit(data, template="f(t/a)", **QUICKLY)
    np.testing.assert_allclose(result.values().a, shifts, rtol=0.05)


def test_a_shift_may_be_a_term():
    x = np.linspace(0, 10, 30)
    data = table([3 + np.tanh(x - c) + 0.3 * np.sin(x - c) for c in (4, 6, 3)], 0.003, x)
    result = package.fit(data, template="f(t - c)", **QUICKLY)
    np.testing.assert_allclose(result.values().c, [0, 2, -1], atol=0.03)


def test_a_condition_explains_the_shifts_and_predicts_another_temperature():
    kelvins = np.array([300, 312, 325, 340, 355, 370])

    def curve(kelvin):
        return relaxation(T / np.exp(14000 * (1 / 300 - 1 / kelvin)))

    data = table(map(curve, kelvins), 0.005).assign(K=kelvins.repeat(len(T)))
    result = package.fit(data, x="t", y="y", template="f(t/a)", condition="K", **QUICKLY)
    predicted = result.predict(pd.DataFrame({"t": T, "K": 332}))
    np.testing.assert_allclose(predicted, curve(332), rtol=0.02)
    assert result.values().a_1.iloc[0] == pytest.approx(14000, rel=0.02)


@pytest.mark.parametrize(
    ("shifts", "options", "message"),
    [
        ([1, 20, 1e5], {}, "gap between 'v2' and the others"),
        ([1], {}, "two views or more"),
        ([1, 20], {"reference": "v7"}, "view 'v7'"),
        ([1, 20], {"lowest": 0}, "--lowest doesn't apply"),
    ],
)
def test_what_has_no_master_curve_is_named(shifts, options, message):
    data = table([relaxation(T / shift) for shift in shifts], 0.005)
    with pytest.raises(UserError, match=message):
        package.fit(data, template="f(t/a)", **options, **QUICKLY)
