"""What the files of searches and trials have in common. The Snakefile imports this."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args

from manyview.core.files import NewerFormatError, check_format, read_json
from manyview.errors import UserError

FORMAT = 1
FIRST_REVISION = 1  # also of the files from before revisions were recorded

Status = Literal["ok", "timeout", "failed"]
Record = TypeVar("Record")

_UNRECORDED = {
    "cause": "",
    "cpu_seconds": 0.0,
    "peak_memory_mb": 0.0,
    "versions": {},
    "packages": {},
    "cpu": "",
    "revision": FIRST_REVISION,
    "origin": {},
    "accepted": {},
}


class DamagedRecordError(UserError):
    """The file is there, but holds no run."""


def read_record(path: Path, defaults: Mapping[str, Any], build: Callable[[Any], Record]) -> Record:
    """Missing fields take `defaults`. Whatever is wrong with the file, the error names it."""
    advice = "Running the study repeats that search."
    try:
        stored = read_json(path)
    except UserError as error:
        raise DamagedRecordError(f"{error} {advice}") from error
    try:
        check_format(stored, "run file", FORMAT)
        return build(_filled(stored, {**_UNRECORDED, **defaults}))
    except NewerFormatError as error:
        raise NewerFormatError(f"{path}: {error}") from error
    except (ValueError, KeyError, TypeError) as error:
        problem = f"It has no {error}." if isinstance(error, KeyError) else error
        raise DamagedRecordError(f"{path} is damaged. {problem} {advice}") from error


def has_result(content: Mapping[str, Any]) -> bool:
    """Whether a search gave a model, or a trial its errors."""
    return bool(content.get("model") or (content.get("errors") and content["status"] == "ok"))


def _filled(stored: dict[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    content = {**defaults, **stored}
    for name in ("seconds", "cpu_seconds", "peak_memory_mb"):
        content[name] = float(content[name])
    for name, default in defaults.items():
        if default is not None and not isinstance(content[name], type(default)):
            raise TypeError(f"Its {name} can't be {content[name]!r}.")
    if content["status"] not in get_args(Status):
        raise ValueError(f"Its status can't be {content['status']!r}.")
    if content["status"] == "ok" and not has_result(stored):
        raise ValueError("It has no result.")
    return content
