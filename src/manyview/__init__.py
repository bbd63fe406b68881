"""Multi-view symbolic regression: one formula for several related datasets."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from manyview.fitting.compare.command import compare
    from manyview.fitting.fit import fit
    from manyview.fitting.result import Result
    from manyview.model.model import Model
    from manyview.regressor import MultiViewRegressor
    from manyview.scoring import scorer
    from manyview.studies.multiview.stored import load_study

__version__ = "0.3.0"
__all__ = ["Model", "MultiViewRegressor", "Result", "compare", "fit", "load_study", "scorer"]

# Lazy, because an engine's env holds only NumPy and that engine.
_HOMES = {
    "Model": "manyview.model.model",
    "MultiViewRegressor": "manyview.regressor",
    "Result": "manyview.fitting.result",
    "scorer": "manyview.scoring",
    "load_study": "manyview.studies.multiview.stored",
    "fit": "manyview.fitting.fit",
    "compare": "manyview.fitting.compare.command",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'manyview' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
