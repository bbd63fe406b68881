"""The adapters that stand on our own fitting, and users' adapters of several files."""

import numpy as np
import pytest

from manyview.baselines import regressor
from manyview.core.views import View
from manyview.engines import adapters
from manyview.engines.contract import Task
from manyview.engines.search import run_search
from manyview.errors import UserError
from manyview.estimation.lifting import fitted_to, lifted
from manyview.expression.text import to_text
from manyview.model.model import Model
from manyview.model.names import Names
from manyview.model.parser import parse
from manyview.model.settings import Settings
from manyview.studies.common.checksums import adapter_digest, code_digest
from support import FAKE_ENGINE, exponential_views

TWO_INPUTS = View("v", np.ones((1, 2)), np.ones(1))


def test_a_given_formula_keeps_its_sharing_its_bounds_and_its_bands():
    options = {"formula": "a*exp(b*time) + c", "shared": ["c"], "bounds": {"c": [0.5, None]}}
    views, names = exponential_views(sigma=True), Names(("time",))
    run, output = run_search("formula", views, Settings(max_size=3, options=options), names=names)
    assert (run.status, run.flags, run.notes) == ("ok", [], []), output
    assert run.model.values("up")["c"] == 0.5
    assert set(run.model.inference.views) == {"up", "down", "low"}
    assert run.packages["numpy"] == np.__version__


def test_lifting_frees_every_number_but_whole_exponents():
    model = Model(parse("K1*exp(-1.1*X) + A*X**2"), {"K1": 5.0}, {"down": {"A": 0.1}})
    general = fitted_to(lifted(model), exponential_views())
    assert general.expression == "A*exp(B*X) + C*X**2"
    assert general.parameters["up"] == pytest.approx({"A": 0.5, "B": 0.9, "C": 0}, abs=1e-6)


@pytest.mark.parametrize(
    ("printed", "options", "ours"),
    [
        ("add(mul(X0, -0.5), inv(X1))", {}, "X1*-0.5 + X2**(-1)"),
        ("sqrt(x_1)", {"functions": {"sqrt": "sqrt(abs(a))"}}, "sqrt(abs(X2))"),
        ("Abs(v1)^2", {"input_pattern": r"v(\d+)", "first_input": 1}, "abs(X1)**2"),
    ],
)
def test_a_regressors_formula_is_read_in_its_own_spelling(printed, options, ours):
    assert (
        to_text(regressor.read_formula(printed, TWO_INPUTS, regressor.Options(**options))) == ours
    )


def test_a_name_that_is_no_input_is_refused():
    with pytest.raises(UserError, match="v1 in 2\\*v1 is no input"):
        regressor.read_formula("2*v1", TWO_INPUTS, regressor.Options())


def test_a_regressor_of_one_view_gets_parameters_for_all():
    views, options = exponential_views(), regressor.Options("support.PrintedLine")
    task = Task(views, Settings(aggregation="worst"), lambda outcome: None)
    best = regressor.search(task, options).candidates[0].model
    for view in views:
        expected = np.polyfit(view.X[:, 0], view.y, 1)
        assert list(best.parameters[view.name].values()) == pytest.approx(expected)


def adapter_with_helpers(folder, package):
    """The scripted engine, whose package is named in a file beside it."""
    (folder / "tools").mkdir(parents=True)
    (folder / "tools/names.py").write_text(f"PACKAGE = {package!r}\n")
    (folder / "helpers.py").write_text("from tools.names import PACKAGE\n")
    (folder / "late.py").write_text("")
    (folder / "unrelated.py").write_text("")
    with open(FAKE_ENGINE) as file:
        source = file.read().replace('package="numpy"', "package=helpers.PACKAGE")
    source = source.replace("import ctypes", "import ctypes, helpers")
    (folder / "mine.py").write_text(
        source.replace("import numpy as np", "import late, numpy as np")
    )
    return folder / "mine.py"


def test_an_adapter_imports_the_files_beside_it(tmp_path):
    first, second = (adapter_with_helpers(tmp_path / name, name) for name in ("numpy", "scipy"))
    assert [adapters.load(str(one)).SUPPORT.package for one in (first, second)] == [
        "numpy",
        "scipy",
    ]
    run, output = run_search(str(second), exponential_views(), Settings())
    assert run.status == "ok" and "scipy" in run.versions, output


@pytest.mark.parametrize(
    ("edited", "is_stale"),
    [("helpers.py", True), ("late.py", True), ("tools/names.py", True), ("unrelated.py", False)],
)
def test_editing_a_file_that_it_imports_changes_its_origin(tmp_path, edited, is_stale):
    before, after = (adapter_with_helpers(tmp_path / name, "numpy") for name in ("then", "now"))
    with (after.parent / edited).open("a") as file:
        file.write("LIMIT = 2\n")
    assert (adapter_digest(before) != adapter_digest(after)) == is_stale


def test_an_adapter_of_one_file_keeps_its_origin():
    file = adapters.source_file(FAKE_ENGINE)
    assert adapter_digest(file) == code_digest(file)
