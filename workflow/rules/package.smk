# Finds manyview's Python package, which the rules stand on, and makes it importable.

import importlib.util
import runpy
from pathlib import Path


def package_folder():
    """A clone has it under src/, and a wheel carries the workflow inside it.

    A workflow that is imported by its address comes without it, and takes the installed one.
    """
    root = Path(str(workflow.current_basedir.get_path_or_uri(secret_free=True))).parents[1]
    for folder in (root / "src/manyview", root.parent):
        if (folder / "launch.py").exists():
            return folder
    wanted = Path(workflow.source_path("../../src/manyview/__init__.py")).read_text()
    installed = importlib.util.find_spec("manyview")
    if not installed or Path(installed.origin).read_text().strip() != wanted.strip():
        sys.exit(
            "Error: This workflow was imported by its address, so it needs the same version of "
            "manyview installed beside Snakemake. Install that, or import a clone by its path."
        )
    return Path(installed.origin).parent


LAUNCHER = package_folder() / "launch.py"
runpy.run_path(str(LAUNCHER))["expose_package"]()
