import os
import signal
import threading

import numpy as np
import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from manyview.core.aggregations import AGGREGATIONS
from manyview.core.views import View
from manyview.data.readers import read_dataset
from manyview.errors import UserError
from manyview.estimation.fitting import fit_formula
from manyview.expression.evaluate import evaluate
from manyview.expression.operators import OPERATORS
from manyview.expression.tree import Call, walk
from manyview.kernel.compile import jit
from manyview.kernel.compile.jit import new_record
from manyview.kernel.evaluate.program import from_tree
from manyview.kernel.evaluate.tokens import NUMBER
from manyview.model.law import linearise
from manyview.model.model import Model
from manyview.model.parser import parse
from manyview.model.settings import Settings
from manyview.native.evolution.tidy import NOTES, fingerprint, is_tidy
from manyview.native.finish.caution import reliable
from manyview.native.options import Options
from manyview.native.policy import Policy
from manyview.native.search import search
from manyview.native.units import Units
from manyview.stats.scores import search_loss, training_loss
from manyview.stats.selection import Scored
from support import EXAMPLES, exponential_views, trees

THEOPH = read_dataset([EXAMPLES / "theoph.csv"]).views[:5]


def find(views, candidates=20_000, threads=1, on_progress=None, **choices):
    options = {name: choices.pop(name) for name in vars(Options()) if name in choices}
    return search(
        views, Settings(**choices), Options(candidates=candidates, **options), threads, on_progress
    )


def simulate(law, x, values, noise=0.0):
    random = np.random.default_rng(0)
    return [
        View(str(index), x.reshape(len(x), -1), law(x, *row) * random.normal(1, noise, len(x)))
        for index, row in enumerate(values)
    ]


@pytest.mark.slow
@settings(max_examples=25)
@given(
    st.integers(1, 25),
    st.integers(0, 4),
    st.integers(0, 3),
    st.sets(st.sampled_from(OPERATORS), min_size=1).map(sorted),
    st.sampled_from(AGGREGATIONS),
    st.sampled_from([(1, 1), (1e-9, 1e23)]),
)
def test_every_model_keeps_the_caps_and_scores_as_printed(
    max_size, max_params, max_constants, operators, aggregation, scales
):
    views = [View(view.name, view.X * scales[0], view.y * scales[1]) for view in THEOPH]
    caps = {"max_size": max_size, "max_params": max_params, "max_constants": max_constants}
    result = find(views, 2000, operators=operators, aggregation=aggregation, **caps)
    assert result.front
    for found in result.front + result.top:
        model = Model.from_dict(found.model.to_dict())
        assert model.size <= max_size
        assert model.n_params <= max_params
        assert model.n_constants <= max_constants
        assert {node.operator for node in walk(model.tree) if isinstance(node, Call)} <= {
            *operators
        }
        assert training_loss(model, views, aggregation, True) == pytest.approx(found.loss, rel=1e-6)


def test_front_and_top_are_ordered_clean_and_free_of_poles():
    result = find(THEOPH, top=7)
    assert np.all(np.diff([one.model.size for one in result.front]) > 0)
    assert np.all(np.diff([one.loss for one in result.front]) < 0)
    assert np.all(np.diff([one.loss for one in result.top]) > 0)
    assert (len(result.top), result.top[0], result.front[-1]) == (7, result.chosen, result.chosen)
    for model in (one.model for one in result.front + result.top):
        assert not any(idle in model.expression for idle in ("abs(X)", "log(exp(", "exp(log("))
        jacobian = linearise(model, THEOPH).jacobian[:, : model.n_params]
        if model.n_params:  # older releases of NumPy refuse a matrix without columns
            unit_columns = jacobian / np.linalg.norm(jacobian, axis=0)
            assert np.linalg.matrix_rank(unit_columns) == model.n_params
        for view in THEOPH:
            assert np.isnan(model.poles(view.name, view.box[None])).all()


@pytest.mark.slow
def test_a_seed_gives_one_result_on_any_number_of_threads():
    assert find(THEOPH, seed=1) == find(THEOPH, seed=1, threads=3) != find(THEOPH, seed=2)


@pytest.mark.slow
def test_a_head_start_gives_a_good_model_sooner_and_the_same_one_in_the_end(monkeypatch):
    def run():
        steps = []
        result = find(THEOPH, 40_000, on_progress=lambda now: steps.append(now))
        return result.chosen, min(now.loss for now in steps if now.candidates <= 6000)

    chosen, early_loss = run()
    monkeypatch.setattr("manyview.native.options.FOR_LOSS", Policy(head_start=0))
    chosen_abreast, early_loss_abreast = run()
    assert chosen == chosen_abreast and early_loss < early_loss_abreast / 1.5


def test_an_exact_law_comes_out_at_its_smallest():
    model = find(exponential_views(), select="mdl").chosen.model
    assert model.expression == "A*exp(B*X)"
    assert training_loss(model, exponential_views(), "worst") < 1e-20


@pytest.mark.slow
@pytest.mark.parametrize("select", ["mdl", "bic"])
def test_criteria_pass_over_models_that_fit_the_noise(select):
    views = simulate(lambda x, a: a * x / (2 + x), np.linspace(0.2, 9, 40), [[1], [2], [4]], 0.01)
    views = [View(view.name, view.X, view.y, 0.01 * view.y) for view in views]
    result = find(views, select=select, aggregation="sum", max_params=3)
    assert result.chosen.model.n_params == 1
    assert result.chosen.criteria[select] == min(one.criteria[select] for one in result.front)
    assert select == "bic" or result.chosen.model.size <= 7 < result.front[-1].model.size


def test_a_constant_is_shared_over_several_inputs():
    X = np.random.default_rng(0).uniform(1, 3, (40, 3))
    views = simulate(lambda X, a: a * X[:, 2] ** 1.7 / X[:, 0], X, [[1], [-2], [5]])
    model = find(views, 40_000, max_params=1).chosen.model
    assert model.expression == "A*X3**K1/X1"
    assert model.constants["K1"] == pytest.approx(1.7)


def test_uncertainties_discount_a_wild_point():
    x = np.arange(1.0, 11)
    view = View("v", x[:, None], np.where(x == 5, 500, 2 * x), np.where(x == 5, 1e6, 0.1))
    assert find([view], 2000, max_size=3).chosen.model.predict([5], "v") == pytest.approx(10)


def test_the_median_ignores_a_corrupt_view_and_the_worst_doesnt():
    x = np.linspace(1, 3, 20)
    views = simulate(lambda x, a, b: a * x**b, x, [[1, 2.5], [2, 2.5], [3, 2.5], [3, -2]])
    errors = {
        name: training_loss(
            find(views, max_size=5, max_params=1, aggregation=name).chosen.model,
            views[:3],
            "worst",
            True,
        )
        for name in ("median", "worst")
    }
    assert errors["median"] < 1e-8 < 1e-3 < errors["worst"]


def test_a_pole_between_points_needs_permission():
    views = simulate(lambda x, a: a / (x - 2.5), np.arange(6.0), [[1], [2]])
    assert find(views, max_size=5, allow_poles=True).chosen.loss < 1e-20
    assert find(views, max_size=5).chosen.loss > 1e-3


@pytest.mark.slow
@pytest.mark.parametrize("sign", [1, -1])
def test_bounds_and_monotonicity_hold_between_the_points(sign):
    x, fine = np.linspace(0, 6, 12), np.linspace(0, 6, 5001)
    views = simulate(lambda x, a: sign * (1 - np.exp(-a * x) * np.cos(x)), x, [[0.5], [0.8]])
    trend = {"increasing" if sign > 0 else "decreasing": ("X",)}
    result = find(views, lowest=min(0, sign), highest=max(0, sign), **trend)
    assert result.chosen.loss < 0.02
    assert (sign * find(views).chosen.model.predict(fine, "0")).max() > 1.05
    for found in result.front + result.top:
        for view in views:
            curve = sign * found.model.predict(fine, view.name)
            assert -1e-12 <= curve.min() <= curve.max() <= 1 + 1e-12
            assert np.diff(curve).min() >= -1e-12


@pytest.mark.slow
@pytest.mark.parametrize(("x_unit", "y_unit"), [(1, 1), (1e-9, 1e23), (3e12, 2e-30), (500, 0.03)])
def test_any_scale_does_as_well(x_unit, y_unit):
    x = np.linspace(0.1, 5, 30) * x_unit
    law = lambda x, a, b: y_unit * a * x / x_unit * np.exp(-b * x / x_unit)  # noqa: E731
    views = simulate(law, x, [[1, 0.5], [3, 1.0], [2, 2.0]])
    model = find(views, 60_000).chosen.model
    assert training_loss(model, views, "worst", reduced=True) < 1e-18


@pytest.mark.parametrize("ending", ["time", "interrupt"])
def test_an_early_end_keeps_the_best_so_far(ending):
    seen = []

    def watch(progress):
        seen.append((progress.loss, progress.best().loss))
        if ending == "interrupt" and len(seen) == 2:
            threading.Thread(target=os.kill, args=(os.getpid(), signal.SIGINT)).start()

    limit = 1 if ending == "time" else 600
    result = find(THEOPH, None, on_progress=watch, time_limit=limit, cautious=False)
    assert result.ended_by == ending
    assert result.chosen.loss <= seen[-1][0] * 1.01
    assert seen[-1][0] == seen[-1][1]


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"operators": ["sqr"]}, "Did you mean 'sqrt'"),
        ({"aggregation": "max"}, "Valid choices: worst"),
        ({"max_size": 0}, "max_size"),
        ({"increasing": ("X2",)}, "Unknown input"),
        ({"lowest": 1, "highest": 0}, "below the highest"),
    ],
)
def test_bad_settings_are_refused(choices, message):
    with pytest.raises(UserError, match=message):
        find(THEOPH, **choices)


def tidiness(text, free_powers=True):
    jit.load_entries()
    program, notes = from_tree(parse(text)), new_record(NOTES)
    return fingerprint(program, notes), is_tidy(program, notes, 2**NUMBER - 1, int(free_powers))


@pytest.mark.parametrize(
    "text",
    [
        "K1 - (K1 - B) + X",
        "X*A/X",
        "A*X*K1",
        "log(exp(X))",
        "exp(A)*X",
        "1*X",
        "X + (A + X)",
        "X - X",
        "exp(X)**A",
        "log(X**A)",
        "(X**A)**X",
    ],
)
def test_untidy_expressions_are_skipped(text):
    assert not tidiness(text)[1]


@pytest.mark.parametrize(
    "text", ["A*X/(A + X)", "K1*X + A*exp(K1/X)", "1 - A**X", "X*square(A) + A"]
)
def test_repeated_symbols_are_tidy(text):
    assert tidiness(text)[1]


@pytest.mark.parametrize(
    ("text", "plain"), [("A**X", False), ("exp(exp(X**A))", False), ("exp(A*X**B)", True)]
)
def test_towers_need_free_powers(text, plain):
    assert (tidiness(text)[1], tidiness(text, free_powers=False)[1]) == (True, plain)


def test_no_model_leans_on_an_overflow():
    x = np.array([5.0, 20, 60, 150, 400, 1050, 1400])
    views = simulate(lambda x, a: 1 - np.exp(-a * x) * (x < 709), x, [[0.001], [0.002]])
    for found in find(views).front:
        for node in walk(found.model.tree):
            if isinstance(node, Call) and node.operator in ("pow", "log"):
                assert np.isfinite(
                    evaluate(node.operands[0], found.model.values_by_symbol("0") | {"X": x})
                ).all()


def test_equal_expressions_share_a_fingerprint():
    same = {
        tidiness(text)[0]
        for text in ["exp(A*(X + B))", "exp(A*X + B*A)", "exp((X + 1)*A - A + A*B)"]
    }
    assert len(same) == 1
    assert tidiness("exp(A*X + B)")[0] not in same


def test_inputs_can_be_kept_out_of_exponents():
    assert "exp(" in find(exponential_views(), free_powers=False).chosen.model.expression


VALUES = {"X": np.array([0.3, 1.1, 2.0]), "A": 1.7, "B": 0.6, "K1": 1.2}


@settings(max_examples=300, suppress_health_check=[HealthCheck.filter_too_much])
@given(trees(numbers=(1,)))
def test_converting_units_keeps_the_curve(tree):
    assume(
        all(
            np.all((abs(v) > 1e-4) & (abs(v) < 1e4))
            for v in (evaluate(n, VALUES) for n in walk(tree))
        )
    )
    model = Model.lettered(tree, {"K1": 1.2}, {"A": [1.7], "B": [0.6]}, ["v"])
    restored = Units((-9,), 23).restore(model)
    np.testing.assert_allclose(
        restored.predict(VALUES["X"] * 1e-9, "v"), model.predict(VALUES["X"], "v") * 1e23, rtol=1e-6
    )


def test_units_move_into_the_values_where_they_can():
    model = Model(parse("A*X/(B + X)"), {}, {"v": {"A": 2, "B": 3}})
    restored = Units((-9,), 23).restore(model)
    assert restored.tree == model.tree
    assert restored.parameters["v"] == pytest.approx({"A": 2e23, "B": 3e-9}, rel=1e-15, abs=0)


def test_a_law_that_is_wild_where_only_other_views_have_rows_is_refused():
    x, noise = np.linspace(0.1, 3, 30), np.random.default_rng(0).normal(0, 0.05, 30)
    views = [View(name, x[n:, None], (1 + x + noise)[n:]) for name, n in [("all", 0), ("part", 4)]]
    tame, wild = (
        fit_formula(parse(law), views) for law in ("A + B*X + C*X**2", "A + B*X + C/X**30")
    )
    found = [Scored(wild, 1.0), Scored(tame, 1.2)]
    assert reliable(found, views, "worst") == found[1:]
    assert reliable([found[0], Scored(tame, 2.0)], views, "worst")[0] == found[0]


@pytest.mark.parametrize(("n_rows", "keeps_the_longer"), [(6, False), (300, True)])
def test_a_longer_law_must_gain_more_the_fewer_rows_there_are(n_rows, keeps_the_longer):
    x, random = np.linspace(1, 3, n_rows), np.random.default_rng(0)
    views = [View(f"v{a}", x[:, None], random.normal(a + x + 0.04 * x**2, 0.02)) for a in (1, 2, 3)]
    laws = (fit_formula(parse(law), views) for law in ("A + B*X + 0.04*X**2", "A + B*X"))
    longer, plain = (Scored(law, search_loss(law, views, "worst")) for law in laws)
    assert longer.loss < plain.loss
    assert (longer in reliable([longer, plain], views, "worst")) == keeps_the_longer
