import os
import subprocess
import sys

import pytest

from manyview.kernel import jit, linking

pytestmark = pytest.mark.slow


def test_many_processes_on_a_cold_cache_compile_once(tmp_path):
    """With the engine's first entry alone, since all of them take half a minute."""
    script = (
        "from manyview.kernel import jit, program; jit.load_entries();"
        "print(len(program.assemble.dispatcher.stats.cache_misses))"
    )
    variables = os.environ | {jit.CACHE_VARIABLE: str(tmp_path)}
    options = {"env": variables, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    processes = [subprocess.Popen([sys.executable, "-c", script], **options) for _ in range(4)]
    printed = [process.communicate() for process in processes]
    assert sorted(output.strip() for output, _ in printed) == ["0", "0", "0", "1"]
    assert any("happens once" in message for _, message in printed)

    for damage in (lambda whole: whole[:50], lambda whole: whole[:-999] + bytes(999)):
        for file in tmp_path.rglob("*.nbc"):
            file.write_bytes(damage(file.read_bytes()))
        rebuilt = subprocess.run([sys.executable, "-c", script], **options)
        assert (rebuilt.stdout, "Traceback" in rebuilt.stderr) == ("1\n", False)
    assert subprocess.run([sys.executable, "-c", script], **options).stdout == "0\n"

    (tmp_path / "file").touch()
    variables[jit.CACHE_VARIABLE] = str(tmp_path / "file/unwritable")
    assert subprocess.run([sys.executable, "-c", script], **options).stdout == "1\n"


def test_a_numba_that_cant_link_compiles_the_plain_way(tmp_path):
    script = """
import numpy as np
from manyview.kernel import jit, linking, program
from manyview.kernel.tokens import EXP, INPUT

linking.link = None
tokens, layout = np.array([INPUT, EXP], np.int32), program.PROGRAM

@jit.entry(lambda: (jit.new_record(layout), tokens))
def length(record, tokens):
    program.assemble(record, tokens, len(tokens))
    return record.length

jit.load_entries()
print(length(jit.new_record(layout), tokens))
"""
    (tmp_path / "caller.py").write_text(script)
    variables = os.environ | {jit.CACHE_VARIABLE: str(tmp_path), linking.PLAIN_VARIABLE: "1"}
    for _ in ("cold", "cached"):
        command = [sys.executable, tmp_path / "caller.py"]
        assert subprocess.check_output(command, env=variables, text=True) == "2\n"
