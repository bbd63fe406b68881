"""With the shortcuts off, nothing of ours depends on Numba's private parts."""

import os
import subprocess
import sys

import pytest

from manyview.kernel.compile import jit, linking

# As with a release of Numba that has moved them. Numba's own imports still work.
WITHOUT_PRIVATE_PARTS = """
import builtins

plain_import = builtins.__import__

def guarded_import(name, globals=None, locals=None, fromlist=(), level=0):
    is_ours = (globals or {}).get("__name__", "").startswith("manyview")
    if is_ours and name.startswith("numba.") and name != "numba.extending":
        raise ImportError(name)
    return plain_import(name, globals, locals, fromlist, level)

builtins.__import__ = guarded_import
"""


def run_plainly(script, **variables):
    variables = os.environ | variables | {linking.PLAIN_VARIABLE: "1"}
    subprocess.run(
        [sys.executable, "-c", WITHOUT_PRIVATE_PARTS + script], env=variables, check=True
    )


def test_the_engines_import():
    run_plainly("import manyview.native.search, manyview.kernel.rates.solution")


@pytest.mark.slow
def test_an_entry_compiles(tmp_path):
    script = """
from manyview.kernel.compile import jit
from manyview.kernel.evaluate import program

jit.load_entries()
assert program.assemble.dispatcher.stats.cache_misses
"""
    run_plainly(script, **{jit.CACHE_VARIABLE: str(tmp_path)})
