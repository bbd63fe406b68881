"""Which study a command's arguments name."""

import os
import sys
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from manyview.core.bundle import PACKAGE, ROOT
from manyview.errors import UserError, unknown_name

if TYPE_CHECKING:
    from manyview.studies.loading import Studies

PASS_ON = {"allow_extra_args": True, "ignore_unknown_options": True}

Preset = Annotated[
    str | None,
    Option(metavar="NAME", help="A bundled study, such as demo or quick. By default, the paper's."),
]
ConfigFile = Annotated[Path | None, Option(metavar="FILE", help="Your own overlay on the config.")]


def load(preset: str | None, configfile: Path | None, arguments: list[str]) -> "Studies":
    """As Snakemake would. That takes Snakemake, so the command starts again where that is."""
    _move_to_the_workflows_python()
    from snakemake.cli import parse_config
    from snakemake.common.configfile import load_configfile
    from snakemake_interface_common.exceptions import WorkflowError

    from manyview.studies.loading import load_studies

    after = arguments[arguments.index("--config") + 1 :] if "--config" in arguments else []
    try:
        overlays = [load_configfile(path) for path in overlay_files(preset, configfile)]
        overlays.append(parse_config(list(takewhile(lambda word: not word.startswith("-"), after))))
    except (WorkflowError, ValueError) as error:
        raise UserError(str(error)) from error
    return load_studies(*overlays)


def overlay_files(preset: str | None, configfile: Path | None) -> list[Path]:
    presets = {path.stem: path for path in sorted((ROOT / "presets").glob("*.yaml"))}
    if preset is not None and preset not in presets:
        raise unknown_name("preset", preset, presets)
    if configfile and not configfile.is_file():
        raise UserError(f"The config file {configfile} doesn't exist.")
    return [path for path in (presets.get(preset or ""), configfile) if path]


def _move_to_the_workflows_python() -> None:
    from manyview.engines.environments import workflow_python

    if (python := workflow_python()) != sys.executable:
        command = [python, "-Ps", PACKAGE / "launch.py", PACKAGE / "__main__.py", *sys.argv[1:]]
        os.execv(python, [*map(str, command)])
