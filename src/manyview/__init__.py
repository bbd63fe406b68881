"""Multi-view symbolic regression: one formula for several related datasets."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from manyview.fitting.compare import compare
    from manyview.fitting.regressor import MultiViewRegressor
    from manyview.model.model import Model

__version__ = "0.2.0"
__all__ = ["Model", "MultiViewRegressor", "compare"]

# Lazy, because an engine's env holds only NumPy and that engine.
_HOMES = {
    "Model": "manyview.model.model",
    "MultiViewRegressor": "manyview.fitting.regressor",
    "compare": "manyview.fitting.compare",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'manyview' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
