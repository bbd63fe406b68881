import numpy as np
import pytest
from scipy.optimize import curve_fit
from scipy.stats import linregress

from manyview.core.views import Dataset, View
from manyview.data.readers import read_dataset
from manyview.errors import UserError
from manyview.expression.evaluate import evaluate
from manyview.expression.text import to_text
from manyview.fitting.fit import fit_dataset
from manyview.model.parser import parse
from manyview.specifying.formula import read_formula
from manyview.specifying.options import FitOptions
from support import EXAMPLES


@pytest.mark.parametrize(
    ("text", "inputs", "expression", "names"),
    [
        ("Vmax*conc/(Km + conc)", ["conc"], "A*X/(B + X)", {"A": "Vmax", "B": "Km"}),
        ("y = N*exp(-lambda*t)", ["t"], "A*exp(-B*X)", {"A": "N", "B": "lambda"}),
        ("T = A*t", ["t"], "A*X", {}),
        ("exp(-t/T)*1e-3", ["t"], "exp(-X/A)*0.001", {"A": "T"}),
        ("A*Time (days)^K2", ["Time (days)"], "A*X**K1", {"K1": "K2"}),
        ("`temp_%`*B + `[S]`", ["[S]", "temp_%"], "X2*A + X1", {"A": "B"}),
        ("A*X + E", ["A"], "A*X + B", {"B": "E"}),
        ("A*B", ["A"], "X*A", {"A": "B"}),
        ("a*x + 0*pi", ["time"], "A*X + 0*3.141592653589793", {"A": "a"}),
        ("A*TIME*X2", ["time", "dose"], "A*X1*X2", {}),
    ],
)
def test_users_names_become_our_symbols(text, inputs, expression, names):
    tree, typed = read_formula(text, inputs, "signal")
    assert (to_text(tree), typed) == (expression, names)


@pytest.mark.parametrize(("text", "message"), [("X*X2", "uses X2"), ("2 k*X", "'2 k\\*X'")])
def test_messages_use_the_users_names(text, message):
    with pytest.raises(UserError, match=message):
        read_formula(text, ["t"], "y")


def fit(views, formula):
    plain = {"errors": "constant"} if views[0].sigma is None else {"absolute_sigma": True}
    options = FitOptions(formula=formula, **plain)
    result = fit_dataset(Dataset(tuple(views), ("x",), "y"), options)
    return result.model, result.estimate.standard_errors()


CLASSICS = [
    ("puromycin", "A*X/(B + X)", lambda x, a, b: a * x / (b + x), [200, 0.1]),
    (
        "orange",
        "A/(1 + exp((B - X)/C))",
        lambda x, a, b, c: a / (1 + np.exp((b - x) / c)),
        [200, 700, 350],
    ),
    (
        "theoph",
        "A*(exp(-B*X) - exp(-C*X))",
        lambda x, a, b, c: a * (np.exp(-b * x) - np.exp(-c * x)),
        [10, 0.1, 2],
    ),
]


@pytest.mark.parametrize("with_sigma", [False, True])
@pytest.mark.parametrize(
    ("name", "formula", "law", "start"), CLASSICS, ids=[one[0] for one in CLASSICS]
)
def test_estimates_and_errors_agree_with_scipy(name, formula, law, start, with_sigma):
    views = read_dataset([EXAMPLES / f"{name}.csv"]).views
    if with_sigma:
        views = [View(view.name, view.X, view.y, 0.1 * view.y + 0.5) for view in views]
    model, errors = fit(views, formula)
    for view in views:
        exact = {"ftol": 1e-14, "xtol": 1e-14, "absolute_sigma": with_sigma}
        values, covariance = curve_fit(law, view.X[:, 0], view.y, start, view.sigma, **exact)
        assert [*model.parameters[view.name].values()] == pytest.approx(values, rel=1e-4)
        assert [*errors.parameters[view.name].values()] == pytest.approx(
            np.diag(covariance) ** 0.5, rel=1e-3
        )


@pytest.mark.parametrize("with_sigma", [False, True])
def test_a_shared_constant_agrees_with_scipy(with_sigma):
    views = read_dataset([EXAMPLES / "puromycin.csv"]).views
    views = [View(v.name, v.X, v.y, np.sqrt(v.y) if with_sigma else None) for v in views]
    second = np.repeat([0, 1], [len(view) for view in views])
    values, covariance = curve_fit(
        lambda x, k, a, b: np.where(second, b, a) * x / (k + x),
        np.concatenate([view.X[:, 0] for view in views]),
        np.concatenate([view.y for view in views]),
        [0.1, 200, 200],
        np.concatenate([view.sigma for view in views]) if with_sigma else None,
        absolute_sigma=with_sigma,
    )
    model, errors = fit(views, "A*X/(K1 + X)")
    for ours, theirs, tolerance in [
        (model, values, 1e-4),
        (errors, np.diag(covariance) ** 0.5, 1e-3),
    ]:
        flat = [ours.constants["K1"], *(ours.parameters[view.name]["A"] for view in views)]
        assert flat == pytest.approx(theirs, rel=tolerance)


@pytest.mark.parametrize(
    ("formula", "x", "truths"),
    [
        ("A*exp(-X/B)", np.linspace(0, 5e-9, 30), [[3e23, 1e-9], [7e22, 2.5e-9]]),
        (
            "A*exp(-square((X - B)/C)) + D",
            np.linspace(650, 662, 80),
            [[5, 656.3, 0.4, 1], [2, 653, 0.7, 3]],
        ),
        ("A*sin(B*X + C)", np.linspace(0, 10, 90), [[2, 3.1, 0.5], [0.3, 7.7, 2]]),
        ("A*exp(-B/(8.314*X))", np.linspace(280, 340, 12), [[1e10, 6e4], [4e7, 4.5e4]]),
    ],
)
def test_no_starting_values_are_needed(formula, x, truths):
    curves = [evaluate(parse(formula), dict(zip("ABCD", row, strict=False), X=x)) for row in truths]
    views = [View(str(index), x[:, None], y) for index, y in enumerate(curves)]
    model, _ = fit(views, formula)
    for view in views:
        assert model.predict(x, view.name) == pytest.approx(view.y, abs=1e-7 * view.scale)


@pytest.mark.parametrize("formula", ["A*X + B", "K1*X + A"])
@pytest.mark.parametrize(("start", "step"), [(2460000.5, 0.01), (1.7e9, 60), (6e4, 0.01)])
def test_a_line_through_dates_keeps_its_slope(formula, start, step):
    x, y = start + step * np.arange(5), np.array([2.1, 3.9, 6.2, 7.9, 10.1])
    expected = linregress(x - start, y)
    model, errors = fit([View("v", x[:, None], y)], formula)
    slope = formula.partition("*")[0]
    assert model.values("v")[slope] == pytest.approx(expected.slope, rel=1e-6)
    assert {**errors.constants, **errors.parameters["v"]}[slope] == pytest.approx(
        expected.stderr, rel=1e-4
    )


@pytest.mark.parametrize(("text", "warned"), [("A*e^(-k*t)", True), ("t*(1 - e^2)", False)])
def test_e_as_a_base_is_pointed_out(caplog, text, warned):
    read_formula(text, ["t"], "y")
    assert ("write exp" in caplog.text) == warned
