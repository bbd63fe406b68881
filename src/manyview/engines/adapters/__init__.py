"""One module for each engine; see `manyview.engines.contract`."""

import importlib.util
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, cast

from manyview.core.bundle import PACKAGE
from manyview.engines.contract import Adapter, Support
from manyview.engines.records import FIRST_REVISION
from manyview.errors import UserError, unknown_name

_ENGINES = Path(__file__).parent
_BASELINES = PACKAGE / "baselines"  # which stand on layers above this one


def built_in() -> list[str]:
    """The search engines."""
    return sorted(_files_in(_ENGINES))


def baselines() -> list[str]:
    return sorted(_files_in(_BASELINES))


@cache
def _files_in(folder: Path) -> dict[str, Path]:
    return {path.stem: path for path in folder.glob("[!_]*.py")}


def source_file(adapter: str) -> Path:
    """`adapter` is a built-in name, or the path of a user's own Python file."""
    if adapter.endswith(".py"):
        if not Path(adapter).is_file():
            raise UserError(f"The adapter file {adapter} doesn't exist.")
        return Path(adapter).resolve()
    ours = _files_in(_ENGINES) | _files_in(_BASELINES)
    if adapter not in ours:
        raise unknown_name("adapter", adapter, sorted(ours))
    return ours[adapter]


def load(adapter: str) -> Adapter:
    return _load_file(source_file(adapter))


def support(adapter: str, options: Mapping[str, Any]) -> Support:
    """What the engine can honour with these options."""
    loaded = load(adapter)
    support_with = getattr(loaded, "support_with", None)
    return support_with(loaded.Options(**options)) if support_with else loaded.SUPPORT


def env_name(adapter: str) -> str:
    """Of its default file in envs/."""
    return getattr(load(adapter), "ENV", Path(adapter).stem)


def revision(adapter: str) -> int:
    """An adapter raises its REVISION whenever the same task would give another result."""
    declared = getattr(load(adapter), "REVISION", FIRST_REVISION)
    if type(declared) is not int or declared < FIRST_REVISION:
        raise UserError(f"In {adapter}, REVISION must be a whole number from 1, not {declared!r}.")
    return declared


@cache
def _load_file(path: Path) -> Adapter:
    spec = importlib.util.spec_from_file_location(f"manyview_adapter_{path.stem}", path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    with _neighbours_for_now(path.parent):
        spec.loader.exec_module(module)
    return cast(Adapter, module)


def expose_neighbours(adapter: str) -> None:
    """Lets a user's adapter import the files beside it, though never in place of a library."""
    folder = source_file(adapter).parent
    if folder not in (_ENGINES, _BASELINES):
        sys.path.append(str(folder))


@contextmanager
def _neighbours_for_now(folder: Path) -> Iterator[None]:
    """The workflow loads many adapters in one process, and two may each have a helpers.py."""
    if folder in (_ENGINES, _BASELINES) or str(folder) in sys.path:
        yield
        return
    known = set(sys.modules)
    sys.path.append(str(folder))
    try:
        yield
    finally:
        sys.path.remove(str(folder))
        for name in set(sys.modules) - known:
            package = folder / name.partition(".")[0]
            file = Path(getattr(sys.modules[name], "__file__", None) or package)
            if file == package.with_suffix(".py") or (
                package.is_dir() and file.is_relative_to(package)
            ):
                del sys.modules[name]
