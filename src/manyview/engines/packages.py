"""What is installed in the env that this process runs in."""

import sys
from importlib import metadata
from pathlib import Path


def installed_packages() -> dict[str, str]:
    """The version of each Python package, and of each conda package if this is a conda env."""
    packages = {}
    for record in Path(sys.prefix, "conda-meta").glob("*-*-*.json"):
        name, version, _build = record.stem.rsplit("-", 2)
        packages[name] = version
    for distribution in metadata.distributions():
        packages.setdefault(str(distribution.name).lower(), distribution.version)
    return dict(sorted(packages.items()))
