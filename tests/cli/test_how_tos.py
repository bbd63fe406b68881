"""The how-to pages work as written, and print what they show."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from support import REPO


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        "dose_response",
        "shortlist",
        "library",
        "compare",
        "conditions",
        "templates",
        "master_curves",
        "formulas",
        "figures",
        "output",
        "noise",
        "derived",
        "population",
        "rates",
        "tasks",
    ],
)
def test_a_page(manyview, name):
    for folder in ("data/raw/how_to", "data/raw/examples"):
        shutil.copytree(REPO / folder, folder)
    page = (REPO / f"docs/{name}.md").read_text(encoding="utf-8").replace("\\\n", "")
    for file, content in re.findall(r"`(\w+\.\w+)`:\n\n```(?:csv|yaml)\n(.*?)```", page, re.DOTALL):
        Path(file).write_text(content)
    commands = re.findall(r"^manyview (.*)", "".join(blocks(page, "sh")), re.MULTILINE)
    runs = [manyview(*shlex.split(command)) for command in commands]
    printed = " ".join(" ".join(f"{ran.err} {ran.out}" for ran in runs).split())
    shown = "".join(blocks(page, "text")).splitlines()
    assert any(line.strip(". ") for line in shown)
    for line in shown:
        parts = [re.escape(" ".join(part.split())) for part in line.split("...")]
        assert re.search(".*".join(parts), printed), line
    exec(blocks(page, "python")[0], {})


def blocks(page, kind):
    return re.findall(rf"```{kind}\n(.*?)```", page, re.DOTALL)
