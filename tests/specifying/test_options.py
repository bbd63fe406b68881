"""One declaration gives an option to the command line and the regressor."""

import inspect
import subprocess
import sys
from dataclasses import fields

import pytest

from manyview import MultiViewRegressor
from manyview.core.options import flag_of
from manyview.errors import UserError
from manyview.specifying.options import FitOptions
from support import EXAMPLES, REPO

PUROMYCIN = EXAMPLES / "puromycin.csv"


def test_every_option_is_a_flag_a_keyword_and_in_the_manual(manyview):
    shown, manual = manyview("fit", "--help").out, (REPO / "docs/fit.md").read_text()
    keywords = inspect.signature(MultiViewRegressor).parameters
    for declared in fields(FitOptions):
        assert flag_of(declared) in shown
        assert f"`{flag_of(declared)}" in manual, "add a row to docs/fit.md"
        assert keywords[declared.name].default == declared.default


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--formula", "A*X", "--engine", "eggp"], "--engine doesn't apply to a formula"),
        (["--formula", "A*X", "--allow-poles", "--max-size", 9], "--allow-poles and --max-size"),
        (["--engine", "eggp", "--free-powers"], "--free-powers doesn't apply to the engine eggp"),
    ],
)
def test_an_option_that_doesnt_apply_is_refused(manyview, arguments, message):
    assert message in manyview("fit", PUROMYCIN, *arguments, succeeds=False).err


def test_the_regressor_refuses_them_too():
    with pytest.raises(UserError, match="--lowest doesn't apply"):
        MultiViewRegressor(formula="A*X", lowest=0).fit([[1], [2]], [1, 2])
    with pytest.raises(TypeError, match="max_sise"):
        MultiViewRegressor(max_sise=3)


@pytest.mark.slow
def test_a_plain_fit_loads_no_workflow_and_nothing_that_windows_lacks(tmp_path):
    script = (
        "import os, signal, sys; del signal.SIGHUP, os.EX_TEMPFAIL;"
        "sys.modules.update(dict.fromkeys(['snakemake', 'manyview.studies', 'psutil']));"
        "from manyview.cli.app import main; main()"
    )
    arguments = ["fit", PUROMYCIN, "--candidates=500", "--out", tmp_path]
    subprocess.run([sys.executable, "-c", script, *arguments], check=True, capture_output=True)
    assert (tmp_path / "fit.png").exists()
