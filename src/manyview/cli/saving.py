"""What `--out` writes."""

import os
import shlex
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from manyview.cli.terminal import say
from manyview.errors import UserError
from manyview.fitting.findings import Findings
from manyview.report.exports import write_all
from manyview.report.saved_files import COMPARISON_FILES, FIT_FILES, earlier_files

if TYPE_CHECKING:
    from manyview.api.comparison import Comparison


def check_folder(folder: Path, inputs: Sequence[Path], files: Sequence[str] = FIT_FILES) -> None:
    """Before the search, so that no time is lost to a bad path. No input may be replaced."""
    targets = [folder / name for name in (*files, *earlier_files(folder))]
    if clash := {path.resolve() for path in inputs} & {
        path.resolve() for path in (folder, *targets)
    }:
        raise UserError(
            f"--out would write into {min(clash)}, which is read. Choose another folder."
        )
    existing = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not existing.is_dir():
        raise UserError(f"--out needs a folder, and {existing} is a file.")
    if not os.access(existing, os.W_OK) or any((folder / name).is_dir() for name in files):
        raise UserError(f"Can't write the results in {folder}.")


def save_result(folder: Path, result: Findings) -> None:
    names = write_all(result, folder, _command())
    _say_saved(folder, names)


def save_comparison(folder: Path, comparison: "Comparison") -> None:
    comparison.save(folder, _command())
    _say_saved(folder, COMPARISON_FILES)


def _command() -> str:
    return shlex.join(["manyview", *sys.argv[1:]])


def _say_saved(folder: Path, names: Iterable[str]) -> None:
    """The page comes first, since it is the one to open."""
    ordered = sorted(names, key=lambda name: (name != "report.html", name))
    say(f"Saved in {folder}: {', '.join(ordered)}")
