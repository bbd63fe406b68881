"""The conda envs that read users' files must read them as the package does."""

import tomllib

import pytest
import yaml
from packaging.requirements import Requirement

from support import REPO


@pytest.mark.parametrize("env", ["data", "workflow"])
@pytest.mark.parametrize("library", ["openpyxl", "pandas", "pint"])
def test_an_env_allows_no_older_reader_than_the_package(env, library):
    project = tomllib.loads((REPO / "pyproject.toml").read_text())["project"]
    declared = {need.name: need.specifier for need in map(Requirement, project["dependencies"])}

    *from_conda, last = yaml.safe_load((REPO / f"envs/{env}.yaml").read_text())["dependencies"]
    (line,) = [line for line in (*from_conda, *last["pip"]) if line.split()[0] == library]
    assert set(declared[library]) <= set(Requirement(line).specifier)
