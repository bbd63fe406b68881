"""Laws of several lines, special functions and Python functions."""

import math
import runpy

import numpy as np
import pandas as pd
import pytest
import sympy
from scipy import optimize, special

import manyview as package
from manyview import Model, MultiViewRegressor, Result
from manyview.errors import UserError
from manyview.expression.formula import Formula
from manyview.expression.special import SPECIAL
from manyview.expression.symbolic import to_sympy
from manyview.model.parser import parse

X = np.linspace(0.2, 6, 25)


def table(function, truths, noise=0.01, x=X):
    random = np.random.default_rng(0)
    return pd.concat(
        pd.DataFrame({"view": f"v{place}", "x": x, "y": random.normal(function(x, *own), noise)})
        for place, own in enumerate(truths)
    )


DECAYS = table(lambda x, a, k: a * np.exp(-k * x), [(3, 0.5), (5, 0.8)])


def test_definitions_give_the_fit_of_the_formula_that_they_spell_and_are_kept(tmp_path):
    lines = "z = k*x; e = exp(-z); y = a*e + 0*z"
    result, plain = (package.fit(DECAYS, formula=text) for text in (lines, "a*exp(-k*x)"))
    pd.testing.assert_frame_equal(result.values(), plain.values(), rtol=1e-6)
    assert result.summary().startswith("z = k*x\ne = exp(-z)\ny = a*e + 0*z\n")
    result.save(tmp_path)
    assert str(Model.load(tmp_path)) == lines
    assert r"z &= k \,x \\ e &=" in (tmp_path / "law.tex").read_text()
    assert "    z = k*x\n" in (tmp_path / "law.py").read_text()
    module = runpy.run_path(tmp_path / "law.py")
    curve = module["law"](X, **module["PARAMETERS"]["v1"])
    np.testing.assert_allclose(curve, result.predict(X, "v1"))


@pytest.mark.parametrize(
    "text", ["y = a*exp(-z); z = k*x", "z = k*x; a*exp(-z)", "z = k*x\nI = a*exp(-z)"]
)
def test_lines_may_come_in_any_order_and_the_last_needs_no_name(text):
    result = package.fit(DECAYS, formula=text, shared="k", fix={"a": 4})
    assert str(result.model) == "z = k*x; y = a*exp(-z)"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("z = w + x; w = 2*z; y = a*z", "z depends on z itself, through w"),
        ("z = k*x; w = 2*x; y = a*z", "Nothing uses the equation for w"),
        ("x = k*x; y = a*x", "x is an input"),
        ("z = k; y = a*z", "uses no input"),
        (
            "; ".join(["z0 = a*x", *(f"z{n + 1} = z{n}*z{n}" for n in range(40)), "y = z40"]),
            "nodes",
        ),
        ("dy/dt = -k*gamma(y)", "can't use gamma"),
        ("voigt(x, a)", "voigt takes 3 arguments"),
    ],
)
def test_a_mistake_in_a_formula_is_named(text, message):
    with pytest.raises(UserError, match=message):
        package.fit(DECAYS, x="x", y="y", formula=text)


def test_a_law_too_long_for_compiled_code_is_fitted():
    steps = [f"z{n + 1} = (z{n} + z{n})/2" for n in range(7)]
    long = table(lambda x, a, k: a * np.exp(-k * x), [(3, 0.5)], x=np.linspace(0, 5, 1600))
    result = package.fit(long, formula="; ".join(["z0 = k*x", *steps, "y = a*exp(-z7)"]))
    assert result.model.size > 512 and result.model.values() == pytest.approx(
        {"a": 3, "k": 0.5}, 0.01
    )


@pytest.mark.parametrize(
    "row", {row.name: row for row in SPECIAL.values()}.values(), ids=lambda row: row.name
)
def test_a_special_function_and_its_slopes_are_sympys(row):
    numbers = [1.3 if row.name == "acosh" else 0.6, 1.7, 0.4][: row.arity]
    tree = parse(f"{row.name}({', '.join('ABC'[: row.arity])})")
    curve, jacobian = Formula(tree).linearised(np.zeros((1, 1)), np.array(numbers))

    def exact(values):
        symbols = sympy.symbols("A B C", real=True)
        return complex(to_sympy(tree).subs(dict(zip(symbols, values, strict=False))).evalf()).real

    assert curve == pytest.approx(exact(numbers))
    np.testing.assert_allclose(jacobian[:, 0], optimize.approx_fprime(numbers, exact), rtol=1e-5)


@pytest.mark.parametrize(
    ("formula", "function", "truth"),
    [
        (
            "a*voigt(x - c, s, g)",
            lambda x, a, c, s, g: a * special.voigt_profile(x - c, s, g),
            (9, 3, 0.4, 0.3),
        ),
        ("a*exp1(b/x)", lambda x, a, b: a * special.exp1(b / x), (2, 0.7)),
        (
            "K*lambertw(S/K*exp((S - V*x)/K))",
            lambda x, K, S, V: K * special.lambertw(S / K * np.exp((S - V * x) / K)).real,
            (2, 5, 2.5),
        ),
        ("a*besselj(0, k*x)", lambda x, a, k: a * special.j0(k * x), (2, 1.5)),
    ],
)
def test_special_functions_need_no_starts_and_are_exported(formula, function, truth, tmp_path):
    result = package.fit(table(function, [truth], 1e-4), formula=formula)
    np.testing.assert_allclose(np.abs(result.values().iloc[0]), truth, rtol=0.01)
    result.save(tmp_path)
    module = runpy.run_path(tmp_path / "law.py")
    curve = module["law"](X, **module["PARAMETERS"]["v0"])
    np.testing.assert_allclose(curve, Model.load(tmp_path).predict(X))


def test_a_value_may_still_be_called_gamma():
    assert package.fit(DECAYS, formula="a*exp(-gamma*x)").model.formula == "a*exp(-gamma*x)"


def arithmetic(x, a, k=1.0):
    return a * np.exp(-k * x)


def with_arrays(x, a, k):
    return np.where(x >= 0, a * np.exp(-k * x), 0)


def with_numbers(x, a, k):
    if k < 0:
        raise ValueError("k must be positive")
    return np.array([a * math.exp(-k * own) for own in x])


@pytest.mark.parametrize("function", [arithmetic, with_arrays, with_numbers])
def test_a_python_function_is_fitted_as_its_formula_is(function):
    ours, theirs = (
        package.fit(DECAYS, formula=law, shared="k") for law in (function, "a*exp(-k*x)")
    )
    pd.testing.assert_frame_equal(ours.intervals(), theirs.intervals(), rtol=1e-4)
    pd.testing.assert_frame_equal(ours.band([2.5], "v0"), theirs.band([2.5], "v0"), rtol=1e-4)
    assert ours.plot().axes


def test_a_function_of_arithmetic_is_stored_as_a_formula(tmp_path):
    package.fit(DECAYS, formula=arithmetic).model.save(tmp_path / "model.json")
    assert Model.load(tmp_path).formula == "a*exp(-k*x)"


def test_any_other_function_must_be_given_again(tmp_path, caplog):
    result = package.fit(DECAYS, formula=with_arrays)
    result.save(tmp_path)
    assert "not the code of with_arrays" in caplog.text
    with pytest.raises(UserError, match=r"load\(path, function=with_arrays\)"):
        Model.load(tmp_path)
    with pytest.raises(UserError, match="function of 3 arguments"):
        Model.load(tmp_path, function=lambda x, a: a * x)
    assert Result.load(tmp_path, function=with_arrays).summary() == result.summary()


def test_a_function_takes_part_in_populations_comparisons_and_the_regressor():
    random = np.random.default_rng(0)
    many = table(arithmetic, np.exp(random.normal([1, -0.7], 0.2, (12, 2))), x=X[::5])
    ours, theirs = (
        package.fit(many, formula=law, population=True) for law in (with_arrays, "a*exp(-k*x)")
    )
    assert ours.log_likelihood == pytest.approx(theirs.log_likelihood, abs=1e-3)
    assert "with_arrays" in package.compare(DECAYS, formula=[with_arrays, "a/(1 + k*x)"]).summary()
    regressor = MultiViewRegressor(formula=with_arrays).fit(DECAYS[["x"]], DECAYS.y, DECAYS.view)
    assert regressor.values().k.tolist() == pytest.approx([0.5, 0.8], rel=0.02)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: x, "takes 1 argument"),
        (lambda x, *values: x, r"takes \*values"),
        (lambda a, x: a * x, "x is an input, so it must come first"),
        (lambda x, a, b: a * x, "makes no use of b"),
        (lambda x, a: math.exp(a * x), "raised TypeError"),
        (lambda x, a: {}["key"], "raised KeyError: 'key'"),
        (lambda x, a: np.ones(3) * a, r"shape \(3,\)"),
        (lambda x, a: a * (x - x[0]), "depends on the other rows"),
    ],
)
def test_a_mistake_in_a_function_is_named(function, message):
    with pytest.raises(UserError, match=message):
        package.fit(DECAYS, formula=function)


def test_latex_has_no_units_in_the_formula():
    data = DECAYS.rename(columns={"x": "t (h)", "y": "c (mg/L)"})
    assert package.fit(data, formula="a/t").model.to_latex() == r"c = \frac{a}{t}"
