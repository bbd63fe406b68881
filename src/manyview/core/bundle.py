"""Where the workflow's files are, whether they came with a clone or with a wheel."""

from pathlib import Path

PACKAGE = Path(__file__).parents[1]
IS_CLONE = not (PACKAGE / "bundle").exists()
ROOT = PACKAGE.parents[1] if IS_CLONE else PACKAGE / "bundle"  # the folder of the Snakefile
