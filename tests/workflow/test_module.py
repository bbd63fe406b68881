"""The workflow among other workflows: as a module, in a container and in the catalogue."""

import os
import re
import subprocess
import sys

import pytest
import yaml

from support import REPO, Project, copy_of_clone, load_study

IMPORTER = """
module manyview:
    snakefile: {source}
    config: {config!r}
    {further}

use rule * from manyview as manyview_*

rule count:
    default_target: True
    input: "results/t/metrics.csv"
    output: "lines.txt"
    shell: "wc -l <{{input}} >{{output}}; echo $PATH >>{{output}}"

onsuccess:
    manyview.onsuccess()
"""


def imported(folder, source, *arguments, further=""):
    text = IMPORTER.format(source=source, config=Project(folder).config, further=further)
    (folder / "Snakefile").write_text(text)
    command = [sys.executable, "-m", "snakemake", "--cores=2", *arguments]
    variables = os.environ | {"PATH": f"/their/bin:{os.environ['PATH']}"}
    ended = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
    return ended.returncode, ended.stdout + ended.stderr


@pytest.mark.parametrize("snakefile", ["Snakefile", "workflow/Snakefile"])
def test_another_workflow_imports_it_and_keeps_its_own_shell(tmp_path, snakefile):
    code, output = imported(tmp_path, repr(str(REPO / snakefile)))
    assert code == 0, output
    n_lines, search_path = (tmp_path / "lines.txt").read_text().split("\n")[:2]
    assert int(n_lines) == 2 and search_path.startswith("/their/bin:")
    assert "Scores:  results/t/metrics.csv" in output


def test_a_prefix_is_refused(tmp_path):
    code, output = imported(tmp_path, repr(str(REPO / "Snakefile")), further='prefix: "sub"')
    assert code and "takes no prefix" in output


def test_imported_by_its_address_it_needs_the_same_version_installed(tmp_path):
    root = copy_of_clone(tmp_path / "published")

    def dry_run():
        git = ["git", "-C", root, "-c", "user.name=test", "-c", "user.email=test@example.org"]
        for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Release"]):
            subprocess.run([*git, *arguments], check=True)
        commit = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
        source = f"gitfile({str(root)!r}, path='workflow/Snakefile', commit={commit!r})"
        return imported(tmp_path, source, "--dry-run")

    code, output = dry_run()
    assert code == 0 and "manyview_search" in output, output
    with (root / "src/manyview/__init__.py").open("a") as file:
        file.write('__version__ = "99"\n')
    code, output = dry_run()
    assert code and "same version of manyview" in output


@pytest.mark.parametrize(
    ("target", "envs"),
    [("all", {"eggp", "native"}), ("regression", {"regression", "operon"})],
)
def test_a_container_gets_the_envs_of_the_target(tmp_path, target, envs, conda_lock):
    project = Project(tmp_path, engines=["eggp", "native"], seeds=[0])
    project.config["regression"] = {"datasets": ["192_vineyard"]}
    output = project.manyview("run", target, "--containerize")
    assert set(re.findall(r"^COPY .*/(\w+)\.yaml /", output, re.M)) == {"analysis", "data", *envs}


def test_it_has_what_the_catalogue_looks_for():
    usage = yaml.safe_load((REPO / ".snakemake-workflow-catalog.yml").read_text())["usage"]
    assert usage["software-stack-deployment"]["conda"]
    assert (REPO / "config/README.md").is_file() and any(REPO.glob("workflow/rules/*.smk"))
    assert {"snakemake", "workflow"} <= set(
        re.findall(r"\w+", (REPO / "README.md").read_text().lower())
    )
    assert load_study(**yaml.safe_load((REPO / "config/config.yaml").read_text())).grid.runs()
