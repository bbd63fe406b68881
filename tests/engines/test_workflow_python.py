"""Which Python runs the workflow."""

import os
import re
import subprocess
import sys
import tomllib

import pytest
import snakemake
from packaging.requirements import Requirement

from manyview.engines import environments
from support import REPO


@pytest.fixture
def own_python(tmp_path, monkeypatch):
    """Of a workflow env that counts as built."""
    folder = tmp_path / ".snakemake/workflow"
    folder.mkdir(parents=True)
    (folder / "made_from.yaml").write_text((REPO / "envs/workflow.yaml").read_text())
    monkeypatch.setattr(environments, "_HOME", tmp_path)
    monkeypatch.setattr(environments, "ensure_conda", lambda folder: folder / "conda")
    monkeypatch.setattr(os, "environ", os.environ.copy())
    return str(folder / "bin/python")


@pytest.fixture
def install_snakemake(tmp_path, monkeypatch):
    """Puts a stand-in for a release ahead of the real one, and returns its folder."""

    def install(version):
        folder = tmp_path / "packages"
        (folder / "snakemake").mkdir(parents=True)
        (folder / "snakemake/__init__.py").write_text(f"__version__ = {version!r}")
        record = folder / f"snakemake-{version}.dist-info"
        record.mkdir()
        (record / "METADATA").write_text(f"Name: snakemake\nVersion: {version}\n")
        monkeypatch.syspath_prepend(folder)
        monkeypatch.delitem(sys.modules, "snakemake")
        return folder

    return install


@pytest.mark.parametrize("version", ["7.32.4", "9.3.0", "9.26.9", "10.0.0", "unknown"])
def test_an_unsupported_snakemake_gives_way_to_our_env(own_python, install_snakemake, version):
    install_snakemake(version)
    assert environments.workflow_python() == own_python


@pytest.mark.parametrize("version", ["9.27.0", "9.100.1", "9.28.0.dev3"])
def test_a_supported_snakemake_is_used(own_python, install_snakemake, version):
    install_snakemake(version)
    assert environments.workflow_python() == sys.executable


def test_an_old_snakemake_on_the_pythonpath_doesnt_follow_us(own_python, install_snakemake):
    """A cluster's `module load snakemake` may put it there."""
    os.environ["PYTHONPATH"] = os.pathsep.join([str(install_snakemake("7.32.4")), "mine"])
    _, variables = environments.snakemake_command([])
    probe = [sys.executable, "-c", "import snakemake; print(snakemake.__version__)"]
    assert subprocess.check_output(probe, env=variables, text=True).strip() == snakemake.__version__
    assert variables["PYTHONPATH"] == "mine"


def test_an_old_snakemake_in_the_user_site_doesnt_follow_us(
    own_python, install_snakemake, monkeypatch
):
    os.environ.pop("PYTHONNOUSERSITE", None)
    monkeypatch.setattr("site.USER_SITE", str(install_snakemake("7.32.4")))
    _, variables = environments.snakemake_command([])
    assert variables["PYTHONNOUSERSITE"] == "1"


def test_the_package_and_the_snakefile_ask_for_the_snakemake_of_our_env():
    """Neither can read it from there."""
    supported = environments.supported_snakemake()
    extras = tomllib.loads((REPO / "pyproject.toml").read_text())["project"][
        "optional-dependencies"
    ]
    declared = {need.name: need.specifier for need in map(Requirement, extras["workflow"])}
    (oldest,) = re.findall(r'min_version\("(.+)"\)', (REPO / "workflow/rules/main.smk").read_text())
    assert declared["snakemake"] == supported
    assert f">={oldest}" in map(str, supported)
