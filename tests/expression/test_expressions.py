import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from matplotlib.mathtext import MathTextParser

from manyview.errors import UserError
from manyview.expression.evaluate import evaluate
from manyview.expression.latex import to_latex
from manyview.expression.symbolic import to_sympy
from manyview.expression.text import to_text
from manyview.expression.tree import size
from manyview.model.parser import parse
from support import trees

VALUES = {"X": np.array([-2.5, -1.0, 0.0, 0.3, 4.0]), "A": 1.7, "B": -0.6, "K1": 2.0}


@settings(max_examples=500)
@given(trees())
def test_printing_then_parsing_keeps_the_values(tree):
    parsed = parse(to_text(tree))
    np.testing.assert_array_equal(evaluate(parsed, VALUES), evaluate(tree, VALUES))
    assert parse(to_text(parsed)) == parsed


@pytest.mark.parametrize(
    ("text", "nodes", "value"),
    [
        ("square(X)", 2, 9),
        ("X**2", 3, 9),
        ("-X", 2, -3),
        ("-2", 1, -2),
        ("-X**2", 4, -9),
        ("(-2)**X", 3, -8),
        ("2**X**2", 5, 512),
        ("2*X^2 - 1", 7, 17),
        ("12/X/2", 5, 2),
        ("abs(1 - X)*sqrt(4)", 7, 4),
    ],
)
def test_size_and_value_by_hand(text, nodes, value):
    assert size(parse(text)) == nodes
    assert evaluate(parse(text), {"X": 3}) == value


@pytest.mark.parametrize("text", ["log(-X)", "sqrt(-X)", "1/(X - 3)", "(-X)**0.5", "exp(X*300)"])
def test_operators_are_unprotected(text):
    assert not np.isfinite(evaluate(parse(text), {"X": 3}))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("__import__('os').getcwd()", "not allowed"),
        ("X.real", "not allowed"),
        ("X[0]", "not allowed"),
        ("X < 1", "not allowed"),
        ("'text'", "not allowed"),
        ("True", "not allowed"),
        ("log(X, 2)", "not allowed"),
        ("expp(X)", "Did you mean 'exp'"),
        ("log2(X)", r"log\(x\)/log\(2\)"),
        ("2X", "Can't read"),
        ("", "Can't read"),
        ("1e999", "too large"),
        ("9" * 400, "too large"),
        ("exp(" * 150 + "X" + ")" * 150, "nested"),
        ("(" * 1000 + "X" + ")" * 1000, "nested"),
        ("-" * 9000 + "X", "nested"),
        ("X+" * 4000 + "X", "nested"),
        ("X+" * 9000 + "X", "longer"),
    ],
    ids=lambda value: value[:20],
)
def test_only_the_grammar_is_accepted(text, message):
    with pytest.raises(UserError, match=message):
        parse(text)


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("A*exp(-K1*X) + B", r"A \,e^{-K_{1} \,X} + B"),
        ("A - (B - X1)", r"A - \left(B - X_{1}\right)"),
        ("(X**A)**B", r"{\left({X}^{A}\right)}^{B}"),
        ("square(A/X)", r"{\left(\frac{A}{X}\right)}^{2}"),
        ("X*2 + -1", r"X \cdot 2 + \left(-1\right)"),
        ("exp(A/X)", r"\exp\left(\frac{A}{X}\right)"),
        ("1e-7**X", r"{\left(1 \cdot 10^{-7}\right)}^{X}"),
    ],
)
def test_latex_by_hand(text, latex):
    assert to_latex(parse(text)) == latex


@settings(max_examples=60)
@given(trees())
def test_matplotlib_can_typeset_any_tree(tree):
    assert MathTextParser("path").parse(f"${to_latex(tree)}$").width > 0


def test_sympy_agrees_on_every_operator():
    tree = parse("-A*exp(X1)/sqrt(abs(B)) + square(log(X2))**K1 - sin(X1)*cos(2.5)*tanh(B)")
    values = {"A": 1.5, "B": -2.0, "K1": 0.7, "X1": 0.4, "X2": 3.0}
    symbolic = to_sympy(tree).subs({sympy.Symbol(k, real=True): v for k, v in values.items()})
    assert float(symbolic) == pytest.approx(evaluate(tree, values), rel=1e-12)


def test_a_number_before_a_fraction_is_no_mixed_number():
    assert to_latex(parse("B*(2*(A/X))")) == r"B \cdot 2 \cdot \frac{A}{X}"
