"""Replaces several files of a folder together: all of them, or none."""

import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from manyview.core.files import PARTIAL, remove_leftovers
from manyview.errors import UserError

_STOPS = ("SIGINT", "SIGTERM", "SIGHUP")  # Windows lacks the last

Move = tuple[Path, Path]  # from, to


@contextmanager
def replacing_together(folder: Path, earlier: Sequence[str]) -> Iterator[Path]:
    """Yield an empty folder, whose files then take the place of those named `earlier`.

    Any other file in `folder` stays, unless a new one has its name. After an error, all is as it
    was. All old files leave before a new one arrives, so not even a killed process mixes them.
    """
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=PARTIAL, dir=folder) as staging:
            yield Path(staging)
            with _stops_postponed():
                _swap(folder, earlier, Path(staging))
                # The old files are among these, and so is what a killed process left.
                remove_leftovers(path for path in folder.iterdir() if path.is_dir())
    except OSError as error:
        raise UserError(
            f"Can't write the results in {folder}: {error.strerror or error}."
        ) from error


def _swap(folder: Path, earlier: Sequence[str], staging: Path) -> None:
    """Move the old files to a hidden folder and the new ones in, or else undo each move."""
    new = sorted(os.listdir(staging))
    for name in new:
        if (folder / name).is_dir():
            raise UserError(f"Can't write the results in {folder}, where {name} is a folder.")
    old = [name for name in dict.fromkeys([*earlier, *new]) if (folder / name).is_file()]

    backup = Path(tempfile.mkdtemp(prefix=PARTIAL, dir=folder))
    moves = [(folder / name, backup / name) for name in old]
    moves += [(staging / name, folder / name) for name in new]
    done: list[Move] = []
    try:
        for source, target in moves:
            os.replace(source, target)
            done.append((source, target))
    except BaseException:
        _undo(done, backup)
        raise


def _undo(done: Sequence[Move], backup: Path) -> None:
    """The backup is removed only once all its files are back."""
    try:
        for source, target in reversed(done):
            os.replace(target, source)
    except OSError as error:
        raise UserError(
            f"Can't write the results in {backup.parent}: {error.strerror or error}. "
            f"The earlier files that are missing there are in {backup}, until the next save."
        ) from error
    shutil.rmtree(backup)


@contextmanager
def _stops_postponed() -> Iterator[None]:
    """Ctrl-C and the like take effect after the block. Only the main thread can arrange that."""
    received: list[int] = []
    handlers = {}
    if threading.current_thread() is threading.main_thread():
        for stop in signal.Signals:
            # A handler that wasn't set from Python reads as None, and couldn't be put back.
            if stop.name in _STOPS and signal.getsignal(stop) is not None:
                handlers[stop] = signal.signal(stop, lambda number, _: received.append(number))
    try:
        yield
    finally:
        for stop, handler in handlers.items():
            signal.signal(stop, handler)
        for number in received:
            signal.raise_signal(number)
