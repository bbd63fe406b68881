import random
from itertools import count

import pytest
import sympy
from hypothesis import given

from manyview.expression.text import to_text
from manyview.expression.tree import Symbol, call, role, symbols
from manyview.model.model import Model
from manyview.model.parser import parse
from manyview.model.rewriting.like_terms import n_merged_params
from support import trees


def fitted(tree, value=1.0):
    constants = {name: value for name in symbols(tree) if role(name) == "constant"}
    parameters = {name: [value] for name in symbols(tree) if role(name) == "parameter"}
    return Model.lettered(tree, constants, parameters, ["view"])


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("A*X + B*X + C", 2),
        ("A + B*X + C*X - D*X + E - (F*X - G)", 2),
        ("A*X*(B*X) - square(C*X)", 1),
        ("A*X/(B*X)", 1),
        ("log(A - B)*X + exp(exp(exp(exp(exp(exp(C))))))*X", 1),
        ("A*(B*X + C)", 2),
        ("A*X*(B*X + C)", 3),  # SymPy doesn't multiply this out
        ("A*exp(B*X + C)*exp(D*X)", 2),
        ("A*(B*X)**C", 2),
        ("sqrt(A*X - B*X) + sqrt(C*X - D*X) + sqrt(E*X)", 1),
        ("abs(A*X) - abs(abs(B*X))", 1),
        ("A*abs(exp(B*X))*exp(C*X)", 2),
        ("log(A*X) + log(B*X)", 2),
        ("A*X1 + B*X2 + C*X1", 2),
        ("A*sin(X) + B*sin(X) + sin(C*X)", 2),
    ],
)
def test_like_terms_count_once(formula, expected):
    assert n_merged_params(fitted(parse(formula))) == expected


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("K1*X + K2", 0),
        ("K1*X + A + B", 1),
        ("K1*A*X + B*X + exp(K2*X)", 1),
        ("A*X**1.5 + B*X*sqrt(X) + 0.3*X + 2", 1),
        ("A*X + B*X + exp((A + B)*X)", 1),
        ("A*X + square(A)*exp(X) + exp(A)", 1),
    ],
)
def test_constants_literals_and_repeats_add_nothing(formula, expected):
    assert n_merged_params(fitted(parse(formula))) == expected


@pytest.mark.parametrize("value", [0.0, 1.0, -1.0, 0.5, 1e300])
def test_the_fitted_values_dont_matter(value):
    assert n_merged_params(fitted(parse("A*X - B*X + (C*X)**D + E"), value)) == 4


@pytest.mark.parametrize(
    "formula",
    [
        "(A + B)/(X - X)",
        "square(" * 90 + "(X + X)" + ")" * 90 + "*A*B",
        "exp(1e300 + A + B + X)",
        "(X + X)**1e99*A*B",
        "A*B*X" + " + X" * 60 + " + (" + " + ".join(["X"] * 60) + ")",
    ],
)
def test_nothing_is_merged_in_what_is_undefined_or_huge(formula):
    assert n_merged_params(fitted(parse(formula))) == 2


@given(trees(leaves=20))
def test_any_model_has_a_count_up_to_its_own(tree):
    model = fitted(tree)
    assert 0 <= n_merged_params(model) <= model.n_params


def operon_like_tree(generator, names, depth):
    """Every leaf has a number of its own. Signs would make SymPy's count depend on the values."""
    if depth == 0 or generator.random() < 0.2:
        number = Symbol(next(names))
        return generator.choice([number, call("mul", number, Symbol("X"))])
    name = generator.choice(["add", "add", "mul", "div", "exp", "square", "sqrt"])
    arity = 2 if name in ("add", "mul", "div") else 1
    return call(name, *(operon_like_tree(generator, names, depth - 1) for _ in range(arity)))


@pytest.mark.parametrize("seed", range(100))
def test_the_count_is_that_of_sympy_reading_the_fitted_formula(seed):
    generator = random.Random(seed)
    model = fitted(operon_like_tree(generator, (f"c{index}" for index in count()), depth=4))
    values = {name: str(generator.uniform(0.2, 0.9)) for name in model.parameter_names}
    formula = sympy.sympify(to_text(model.tree, values), {"square": lambda base: base**2})
    assert n_merged_params(model) == min(len(formula.atoms(sympy.Float)), model.n_params)
