"""Starts the workflow as another process, and gets an engine's conda env from it.

Conda and its envs are shared by all working folders.
"""

import importlib.util
import os
import site
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version
from platformdirs import user_cache_path

from manyview.core.bundle import IS_CLONE, ROOT
from manyview.core.files import read_json, write_json
from manyview.engines import adapters
from manyview.engines.conda import ensure_conda
from manyview.engines.delegation import Env
from manyview.errors import UserError, unknown_name

_HOME = ROOT if IS_CLONE else user_cache_path("manyview")
_ENVS_VARIABLE = "SNAKEMAKE_CONDA_PREFIX"
_WORKFLOW_ENV = ROOT / "envs/workflow.yaml"


@dataclass(frozen=True)
class SetUp:
    adapter: str
    options: Mapping[str, Any]
    time_limit: float


def set_up(engine: str) -> SetUp:
    """As config.yaml has it."""
    config = yaml.safe_load((ROOT / "config.yaml").read_bytes())
    engines = {
        name: definition
        for name, definition in config["engine_definitions"].items()
        if definition["adapter"] in adapters.built_in()  # and not a baseline
    }
    if engine not in engines:
        raise unknown_name("engine", engine, engines)
    definition = engines[engine]
    return SetUp(definition["adapter"], definition.get("options", {}), config["time_limit"])


def supported_snakemake() -> SpecifierSet:
    """The releases that the workflow's own env asks for."""
    *_, from_pip = yaml.safe_load(_WORKFLOW_ENV.read_bytes())["dependencies"]
    requirements = [Requirement(line) for line in from_pip["pip"]]
    return next(need.specifier for need in requirements if need.name == "snakemake")


def workflow_python() -> str:
    """This Python if its Snakemake is supported, or else one in a conda env made on first use.

    An unsupported Snakemake is hidden from the processes that this one starts from now on.
    """
    snakemake = importlib.util.find_spec("snakemake")
    if snakemake and snakemake.origin:
        if _has_supported_snakemake():
            return sys.executable
        _hide_packages(Path(snakemake.origin).parents[1])
    return _python_of_workflow_env()


def _has_supported_snakemake() -> bool:
    try:
        version = Version(metadata.version("snakemake"))
    except (metadata.PackageNotFoundError, InvalidVersion):
        return False
    return supported_snakemake().contains(version, prereleases=True)


def _hide_packages(folder: Path) -> None:
    """Any Python looks in PYTHONPATH and the user's site folder before its own packages."""
    folder = folder.resolve()
    if folder == Path(site.getusersitepackages()).resolve():
        os.environ["PYTHONNOUSERSITE"] = "1"
    if search_path := os.environ.get("PYTHONPATH"):
        entries = search_path.split(os.pathsep)
        others = [entry for entry in entries if Path(entry).resolve() != folder]
        os.environ["PYTHONPATH"] = os.pathsep.join(others)


def _python_of_workflow_env() -> str:
    wanted = _WORKFLOW_ENV.read_text()
    folder = _HOME / ".snakemake/workflow"
    made_from = folder / "made_from.yaml"  # written last
    with FileLock(folder.with_suffix(".lock")):
        if not made_from.exists() or made_from.read_text() != wanted:
            conda = ensure_conda(_HOME / ".conda")
            print(f"Installing Snakemake in {folder} (once).", file=sys.stderr)
            # A copy, since conda writes beside the file and a wheel's folder may be read-only.
            (copy := folder.with_suffix(".yaml")).write_text(wanted)
            command = [conda, "env", "create", "--yes", "--quiet", "-p", folder, "-f", copy]
            ended = subprocess.run([*map(str, command)], capture_output=True, text=True)
            if ended.returncode:
                raise UserError(f"Can't install Snakemake: {ended.stderr.strip()}")
            made_from.write_text(wanted)
    return str(folder / "bin/python")


def snakemake_command(arguments: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """The command and its environment."""
    conda = ensure_conda(_HOME / ".conda")
    python = workflow_python()  # first, since it may change the environment
    variables = os.environ | {_ENVS_VARIABLE: str(_envs_folder())}
    variables["PATH"] = os.pathsep.join([variables.get("PATH", os.defpath), str(conda.parent)])
    ours = ["--snakefile", str(ROOT / "Snakefile"), "--use-conda"]
    return [python, "-m", "snakemake", *ours, *arguments], variables


def engine_env(engine: str) -> Env:
    """Build the engine's conda env if need be, and check once that the engine starts in it."""
    wanted = (ROOT / "envs" / f"{Path(set_up(engine).adapter).stem}.yaml").read_text()
    remembered = _envs_folder().with_name("engines") / f"{engine}.json"
    check = read_json(remembered) if remembered.exists() else {}
    if check.get("made_from") != wanted or not Path(check["env"]["python"]).exists():
        check = _check_in_conda(engine) | {"made_from": wanted}
        write_json(remembered, check)
    return Env(**check["env"])


def _check_in_conda(engine: str) -> Any:
    check = f"results/paper/engines/{engine}.json"
    command, variables = snakemake_command([check, "--cores=1", "--config", f"engines=[{engine}]"])
    with tempfile.TemporaryDirectory(prefix="manyview-") as folder:
        ended = subprocess.run(command, env=variables, cwd=folder, capture_output=True, text=True)
        if ended.returncode:
            log = Path(folder, f"results/paper/logs/check/{engine}.log")
            cause = log.read_text() if log.exists() else ended.stderr
            raise UserError(cause.strip().removeprefix("Error: "))
        return read_json(Path(folder, check))


def _envs_folder() -> Path:
    return Path(os.environ.get(_ENVS_VARIABLE) or _HOME / ".snakemake/conda")
