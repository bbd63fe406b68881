"""How functions are compiled and cached."""

import fcntl
import hashlib
import os
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import llvmlite.binding
import numba
from numba.core import cgutils
from numba.core.typing.templates import make_concrete_template

Function = TypeVar("Function", bound=Callable[..., Any])

CACHE_VARIABLE = "MANYVIEW_CACHE"

_NATIVE = Path(__file__).parent
# Nothing compiled allocates, so reference counting (_nrt) is off. There is no fastmath, since
# NaN and infinity carry meaning here.
_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def inner(function: Function) -> Function:
    """Compiled as part of its callers, which is quicker than compiling it for Python too."""
    return cast(Function, numba.extending.register_jitable(**_OPTIONS)(function))


def inline(function: Function) -> Function:
    """As `inner`, and always merged into its caller."""
    return cast(Function, numba.extending.register_jitable(forceinline=True, **_OPTIONS)(function))


def entry(example: Callable[[], tuple[Any, ...]]) -> Callable[[Function], Function]:
    """Compiled on its own for arguments like the example, and cached on disk.

    Python may call it, without the interpreter's lock, after `load_entries`. Compiled callers
    link to it by name. Numba would copy it into each of them and optimise it again, which
    triples the time to compile.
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
        self.signature: Any = None
        self.folder = cache_folder(Path(function.__code__.co_filename).parent) / self.name
        self._seal = self.folder.with_name(f"{self.name}.seal")
        users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(self.folder)
        try:
            self.dispatcher = numba.njit(cache=True, nogil=True, **_OPTIONS)(function)
        finally:
            numba.config.CACHE_DIR = users_folder

    def __call__(self, *arguments: Any) -> Any:
        return self.dispatcher(*arguments)

    def is_cached(self) -> bool:
        """Numba would unpickle and run a damaged file, so the files must match their seal."""
        return self._seal.exists() and self._seal.read_bytes() == self._checksum()

    def compile(self) -> None:
        for file in self._files():
            file.unlink()
        self.load()
        self._seal.write_bytes(self._checksum())

    def _files(self) -> list[Path]:
        return sorted(self.folder.rglob("*.nb[ic]"))

    def _checksum(self) -> bytes:
        return hashlib.sha256(b"".join(file.read_bytes() for file in self._files())).digest()

    def load(self) -> None:
        self.dispatcher.compile(tuple(map(numba.typeof, self.example())))
        self.dispatcher.disable_compile()
        (compiled,) = self.dispatcher.overloads.values()
        self.signature = compiled.signature
        address = compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)
        llvmlite.binding.add_symbol(self.name, address)
        numba.extending.lower_builtin(self, *self.signature.args)(self.lower)

    @property
    def _numba_type_(self) -> Any:
        return numba.types.Function(make_concrete_template(self.name, self, [self.signature]))

    def lower(self, context: Any, builder: Any, signature: Any, values: Any) -> Any:
        convention, result = context.call_conv, signature.return_type
        layout = convention.get_function_type(result, signature.args)
        callee = cgutils.get_or_insert_function(builder.module, layout, self.name)
        return convention.call_function(builder, callee, result, signature.args, values)[1]


_entries: list[_Entry] = []
_loading = threading.Lock()


def load_entries() -> None:
    """Of many processes on a cold cache, one compiles and the others wait for it."""
    with _loading, ExitStack() as held:
        pending = [one for one in _entries if one.signature is None]
        if not all(one.is_cached() for one in pending):
            print(
                "Compiling the search engine. This happens once, and takes under a minute.",
                file=sys.stderr,
            )
            lock = cache_folder(_NATIVE) / "lock"
            fcntl.lockf(held.enter_context(lock.open("w")), fcntl.LOCK_EX)
        for one in pending:
            if one.is_cached():
                one.load()
            else:
                one.compile()


def _digest(state: object) -> str:
    return hashlib.sha256(repr(state).encode()).hexdigest()[:16]


@cache
def cache_folder(package: Path) -> Path:
    """One for each processor and state of the sources: Numba doesn't notice edits to callees."""
    sources = sorted({*_NATIVE.glob("*.py"), *package.glob("*.py")})
    processor = llvmlite.binding.get_host_cpu_name(), llvmlite.binding.get_host_cpu_features()
    versions = numba.__version__, sys.version
    state = [path.read_bytes() for path in sources], __file__, versions, processor
    name = f"{package.name}-{_digest(state)}"
    home_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    folder = Path(os.environ.get(CACHE_VARIABLE) or Path(home_cache, "manyview"), name)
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
