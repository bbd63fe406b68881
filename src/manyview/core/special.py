"""SciPy's special functions, loaded on first use, since the native engine's env has no SciPy."""

from importlib import import_module
from typing import Any


def __getattr__(name: str) -> Any:
    if name.startswith("_"):
        raise AttributeError(name)
    return getattr(import_module("scipy.special"), name)
