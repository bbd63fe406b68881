"""Where a run file goes when another takes its place. No table reads it there."""

import os
import stat
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from pathlib import Path

from manyview.core.files import write_bytes
from manyview.studies.common.checksums import SHORT, digest

SET_ASIDE = "set_aside"

# The path of a run file below its study: runs/engine/dataset/config/seed0.json
_RUN_PATTERNS = ("*runs", "*", "*", "*", "seed*.json")


def set_aside(place: Path, content: bytes) -> None:
    """Keeps `content`, which was or might have been the run file at `place`.

    Its checksum is in its name, so it is kept once. If anything else has that name, it stays.
    """
    results = place.parents[len(_RUN_PATTERNS) - 1]
    folder = results / SET_ASIDE / place.parent.relative_to(results)
    stem = f"{place.stem}.{digest(content)[:SHORT]}"
    for attempt in count(1):
        kept = folder / (f"{stem}.json" if attempt == 1 else f"{stem}.{attempt}.json")
        if not os.path.lexists(kept):
            write_bytes(kept, content)
            return
        if _holds(kept, content):
            return


def stored_runs(results: Path, on_error: Callable[[OSError], None]) -> Iterator[tuple[Path, Path]]:
    """All that is named like a run file of a study, with its place below the study.

    Those set aside come last. `on_error` hears of each folder that can't be listed.
    """
    for folder in (results, results / SET_ASIDE):
        if os.path.lexists(folder):
            for file in _matches(folder, _RUN_PATTERNS, on_error):
                name = f"{file.name.partition('.')[0]}.json"
                yield file, file.relative_to(folder).with_name(name)


def read_regular_file(path: Path) -> bytes:
    """Refuses a folder, a device, or a pipe, which could keep a reader waiting for ever."""
    if not stat.S_ISREG(path.stat().st_mode):
        raise OSError(None, "Not a regular file", str(path))
    return path.read_bytes()


def _holds(path: Path, content: bytes) -> bool:
    try:
        return read_regular_file(path) == content
    except OSError:
        return False


def _matches(
    folder: Path, patterns: Sequence[str], on_error: Callable[[OSError], None]
) -> Iterator[Path]:
    """With a pattern for each level. `glob` would pass over unreadable folders in silence."""
    pattern, *deeper = patterns
    try:
        entries = sorted(entry for entry in folder.iterdir() if entry.match(pattern))
    except NotADirectoryError:
        return  # a stray file, such as .DS_Store
    except OSError as error:
        on_error(error)
        return
    for entry in entries:
        if deeper:
            yield from _matches(entry, deeper, on_error)
        else:
            yield entry
