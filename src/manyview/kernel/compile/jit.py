"""How functions are compiled and cached."""

import hashlib
import os
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import llvmlite.binding
import numba
import numpy as np
from filelock import FileLock
from platformdirs import user_cache_path

from manyview.expression import operators
from manyview.kernel.compile import linking

Record = Any  # a NumPy record, which compiled code passes as one pointer
Array = Any
Function = TypeVar("Function", bound=Callable[..., Any])

# Numba would compile a function anew for each literal argument, and this hides that it is one.
as_integer = cast(Callable[[Any], int], np.int64)

CACHE_VARIABLE = "MANYVIEW_CACHE"

_SECONDS_BETWEEN_LINES = 3
_KERNEL = Path(__file__).parents[1]
_LOCATOR = "manyview.kernel.compile.locating.FixedLocator" if linking.IS_AVAILABLE else ""
# Nothing compiled allocates, so reference counting (_nrt) is off. There is no fastmath, since
# NaN and infinity carry meaning here.
_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def new_record(layout: np.dtype[Any]) -> Record:
    return np.zeros(1, layout)[0]


def inner(function: Function) -> Function:
    """Compiled as part of its callers, which is quicker than compiling it for Python too."""
    return cast(Function, numba.extending.register_jitable(**_OPTIONS)(function))


def inline(function: Function) -> Function:
    """As `inner`, and always merged into its caller."""
    return cast(Function, numba.extending.register_jitable(forceinline=True, **_OPTIONS)(function))


def entry(example: Callable[[], tuple[Any, ...]]) -> Callable[[Function], Function]:
    """Compiled on its own for arguments like the example, and cached on disk.

    Python calls it without the interpreter's lock.
    """

    def decorate(function: Function) -> Function:
        made = _Entry(function, example)
        _entries.append(made)
        return cast(Function, made)

    return decorate


class _Entry:
    def __init__(
        self, function: Callable[..., Any], example: Callable[[], tuple[Any, ...]]
    ) -> None:
        self.example, self.name = example, f"{function.__module__}.{function.__name__}"
        self._numba_type_: Any = None  # by which compiled callers know it
        package = Path(function.__code__.co_filename).parent
        self.folder = cache_folder(_KERNEL if _KERNEL in package.parents else package) / self.name
        self._seal = self.folder.with_name(f"{self.name}.seal")
        config = numba.config
        users = config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES
        config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES = str(self.folder), _LOCATOR
        try:
            self.dispatcher = numba.njit(cache=True, nogil=True, **_OPTIONS)(function)
        finally:
            config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES = users

    def __call__(self, *arguments: Any) -> Any:
        if self._numba_type_ is None:  # or Numba would compile it behind the seal's back
            load_entries()
        return self.dispatcher(*arguments)

    def is_cached(self) -> bool:
        """Numba would unpickle and run a damaged file, so the files must match their seal."""
        return self._seal.exists() and self._seal.read_bytes() == self._checksum()

    def compile(self) -> None:
        for file in self._files():
            file.unlink()
        if linking.IS_AVAILABLE:
            # Only here, since it imports private parts that another Numba may lack.
            from manyview.kernel.compile.shortcut import helpers_left_raw

            with helpers_left_raw(self.dispatcher.py_func.__qualname__):
                self.load()
        else:
            self.load()
        self._seal.write_bytes(self._checksum())

    def _files(self) -> list[Path]:
        return sorted(self.folder.rglob("*.nb[ic]"))

    def _checksum(self) -> bytes:
        return hashlib.sha256(b"".join(file.read_bytes() for file in self._files())).digest()

    def load(self) -> None:
        self.dispatcher.compile(tuple(map(numba.typeof, self.example())))
        self.dispatcher.disable_compile()
        if linking.IS_AVAILABLE:
            self._numba_type_ = linking.link(self, self.name, self.dispatcher)
        else:
            self._numba_type_ = numba.typeof(self.dispatcher)


_entries: list[_Entry] = []
_loading = threading.Lock()


def load_entries() -> None:
    """Of many processes on a cold cache, one compiles and the others wait for it."""
    with _loading, ExitStack() as held:
        pending = [one for one in _entries if one._numba_type_ is None]
        if not all(one.is_cached() for one in pending):
            _announce_compiling()
            held.enter_context(FileLock(cache_folder(_KERNEL) / "lock"))
        shown = time.monotonic()
        for place, one in enumerate(pending):
            if one.is_cached():
                one.load()
                continue
            if time.monotonic() > shown + _SECONDS_BETWEEN_LINES:
                print(f"  compiled {place} of {len(pending)} parts", file=sys.stderr)
                shown = time.monotonic()
            one.compile()


@cache
def _announce_compiling() -> None:
    print(
        "Compiling the search engine. This happens once, and takes up to a minute.",
        file=sys.stderr,
    )


def _digest(state: object) -> str:
    return hashlib.sha256(repr(state).encode()).hexdigest()[:16]


@cache
def cache_folder(package: Path) -> Path:
    """One for each processor and state of the sources: Numba doesn't notice edits to callees."""
    tables = [Path(operators.__file__), _KERNEL.parent / "stats" / "cost.py"]  # of compiled numbers
    sources = sorted({*_KERNEL.rglob("*.py"), *package.glob("*.py"), *tables})
    processor = llvmlite.binding.get_host_cpu_name(), llvmlite.binding.get_host_cpu_features()
    versions = numba.__version__, sys.version, linking.IS_AVAILABLE
    state = [path.read_bytes() for path in sources], _LOCATOR or __file__, versions, processor
    name = f"{package.name}-{_digest(state)}"
    folder = Path(
        os.environ.get(CACHE_VARIABLE) or user_cache_path("manyview", appauthor=False), name
    )
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        # Private, since a cache in a shared place would run whatever others put there.
        return Path(_temporary_folder().name)
    return folder


@cache
def _temporary_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="manyview-")
