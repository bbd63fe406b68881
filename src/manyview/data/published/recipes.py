"""Recipes: YAML files that declare how published files become one table of views.

This reads and checks a recipe, and `preparing` follows it. The Snakefile imports this without
NumPy.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from string import Formatter
from typing import Any

import yaml

from manyview.core.files import read_bytes
from manyview.data.expressions.grammar import check_condition, check_expression, split_assignment
from manyview.data.published.sources import Source
from manyview.errors import UserError, unknown_name

VIEW_COLUMN = "view"
UNKNOWN_CHECKSUM = "unknown"  # for a new recipe, whose first preparation shows the real one

_MAX_BYTES = 1_000_000
_DEFAULT_DIGITS = 12  # leaves out the last bits, in which machines' arithmetic differs
_MOST_DIGITS = 17  # of a float64

_REQUIRED_KEYS = ("title", "credit", "licence", "folder", "files", "view", "columns", "sha256")
_OPTIONAL_KEYS = ("read", "stack", "steps", "fewest_rows", "sort_by", "digits")
_READING_KEYS = ("delimiter", "encoding", "skip_lines", "starts_at", "names", "characters")
_ADDITION_KEYS = ("values", "columns")


@dataclass(frozen=True)
class Reading:
    """How a file is cut into cells. Its first row is the header, unless the names are given."""

    delimiter: str = ","
    encoding: str | None = None
    skip_lines: int = 0
    starts_at: str | None = None  # how the table's first line begins
    names: Sequence[str] = ()  # of the first columns, in a file without a header
    characters: Mapping[str, slice] = field(default_factory=dict)  # of columns of fixed width


@dataclass(frozen=True)
class Additions:
    """The columns that one file, or one group of a stack, gets before the steps."""

    values: Mapping[str, str]  # each the same in all rows
    columns: Mapping[str, str]  # each a copy of the column of another name or position


@dataclass(frozen=True)
class RawFile:
    source: Source
    additions: Additions


@dataclass(frozen=True)
class Where:
    condition: str


@dataclass(frozen=True)
class Compute:
    name: str
    expression: str


@dataclass(frozen=True)
class Placeholder:
    """A column in the template of the views' names."""

    column: str
    number_format: str  # like .2f, or empty for the cell as it was typed


@dataclass(frozen=True)
class Recipe:
    path: Path
    title: str
    credit: str
    licence: str
    files: Sequence[RawFile]
    reading: Reading
    stack: Sequence[Additions]  # a file's rows are taken once for each of these groups
    steps: Sequence[Where | Compute]
    view: Sequence[str | Placeholder]
    columns: Mapping[str, str]  # the expression for each of the prepared table's columns
    fewest_rows: int  # that a view must have
    sort_by: Sequence[str]  # among the prepared table's columns
    digits: int  # significant ones
    sha256: str  # of the prepared table's bytes

    @property
    def sources(self) -> Sequence[Source]:
        return [file.source for file in self.files]


def read_recipe(path: Path) -> Recipe:
    """The recipe, checked as far as it can be without its files."""
    text = read_bytes(path, _MAX_BYTES)
    with located_in(str(path)):
        try:
            # This loader keeps every value as text, so 0.70 stays 0.70 and NO is not False.
            content = yaml.load(text, yaml.BaseLoader)
        except yaml.YAMLError as error:
            raise UserError(f"This is not valid YAML: {error}") from error
        return _recipe(path, _section(content, _REQUIRED_KEYS, _OPTIONAL_KEYS))


@contextmanager
def located_in(place: str) -> Iterator[None]:
    """Begin the message of any mistake with the place where it was made."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{place}: {error}") from error


def _recipe(path: Path, content: Mapping[str, Any]) -> Recipe:
    folder = _relative_path(content["folder"], "folder")
    columns = _output_columns(content["columns"])
    is_pinned = content["sha256"] != UNKNOWN_CHECKSUM
    return Recipe(
        path=path,
        title=_text(content["title"], "title"),
        credit=_text(content["credit"], "credit"),
        licence=_text(content["licence"], "licence"),
        files=_files(content["files"], folder),
        reading=_reading(content.get("read", {})),
        stack=_stack(content.get("stack", [{}])),
        steps=_steps(content["steps"]) if "steps" in content else [],
        view=_template(_text(content["view"], "view")),
        columns=columns,
        fewest_rows=_whole_number(content.get("fewest_rows", 1), "fewest_rows", least=1),
        sort_by=_sort_columns(content["sort_by"], columns) if "sort_by" in content else [],
        digits=_digits(content.get("digits", _DEFAULT_DIGITS)),
        sha256=_checksum(content["sha256"]) if is_pinned else UNKNOWN_CHECKSUM,
    )


def _files(entries: Any, folder: PurePosixPath) -> list[RawFile]:
    files: dict[str, RawFile] = {}
    for number, entry in enumerate(_list(entries, "files"), start=1):
        with located_in(f"file {number}"):
            entry = _section(entry, ("name", "url", "sha256"), _ADDITION_KEYS)
            path = str(folder / _relative_path(entry["name"], "name"))
            if path in files:
                raise UserError(f"An earlier file is called {entry['name']!r} too.")
            source = Source(path, _checksum(entry["sha256"]), _text(entry["url"], "url"))
            files[path] = RawFile(source, _additions(entry))
    return list(files.values())


def _stack(entries: Any) -> list[Additions]:
    groups = []
    for number, entry in enumerate(_list(entries, "stack"), start=1):
        with located_in(f"group {number} of the stack"):
            groups.append(_additions(_section(entry, optional=_ADDITION_KEYS)))
    return groups


def _additions(entry: Mapping[str, Any]) -> Additions:
    return Additions(
        values=_named_texts(entry.get("values", {}), "values"),
        columns=_named_texts(entry.get("columns", {}), "columns"),
    )


def _reading(entry: Any) -> Reading:
    with located_in("read"):
        entry = _section(entry, optional=_READING_KEYS)
        if "characters" in entry and entry.keys() & {"delimiter", "names"}:
            raise UserError("characters cuts and names the columns, so give no delimiter or names.")
        names = _list(entry["names"], "names") if "names" in entry else []
        spans = _named_texts(entry.get("characters", {}), "characters")
        return Reading(
            delimiter=_text(entry.get("delimiter", ","), "delimiter"),
            encoding=_optional_text(entry, "encoding"),
            skip_lines=_whole_number(entry.get("skip_lines", 0), "skip_lines", least=0),
            starts_at=_optional_text(entry, "starts_at"),
            names=[_text(name, "Each of the names") for name in names],
            characters={name: _span(span) for name, span in spans.items()},
        )


def _span(text: str) -> slice:
    """From characters that are counted from 1, with both ends included."""
    match = re.fullmatch(r"([0-9]+)-([0-9]+)", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise UserError(f"characters are given like 5-9, counted from 1, and not as {text!r}.")
    return slice(int(match[1]) - 1, int(match[2]))


def _steps(entries: Any) -> list[Where | Compute]:
    steps = []
    for number, entry in enumerate(_list(entries, "steps"), start=1):
        with located_in(f"step {number}"):
            steps.append(_step(_section(entry, optional=("where", "compute"))))
    return steps


def _step(entry: Mapping[str, Any]) -> Where | Compute:
    if len(entry) != 1:
        raise UserError("A step is either where or compute. Begin each with its own dash.")
    if "compute" in entry:
        return Compute(*split_assignment(_text(entry["compute"], "compute")))
    condition = _text(entry["where"], "where")
    check_condition(condition)
    return Where(condition)


def _template(text: str) -> list[str | Placeholder]:
    pieces: list[str | Placeholder] = []
    try:
        for literal, column, number_format, _ in Formatter().parse(text):
            pieces.append(literal)
            if column is not None:
                format(0.0, number_format or "")  # to refuse a format that no number has
                pieces.append(Placeholder(_text(column, "column"), number_format or ""))
    except ValueError as error:
        raise UserError(
            f"Can't read the view {text!r}. Put columns in braces, as in "
            '"mouse {ID}" or "{dose:.2f} mg".'
        ) from error
    return pieces


def _output_columns(entry: Any) -> dict[str, str]:
    columns = _named_texts(entry, "columns")
    if not columns or VIEW_COLUMN in columns:
        raise UserError(f"columns must name the inputs and y, and not {VIEW_COLUMN!r}.")
    for name, expression in columns.items():
        with located_in(f"column {name}"):
            check_expression(expression)
    return columns


def _sort_columns(entries: Any, columns: Mapping[str, str]) -> list[str]:
    valid = [VIEW_COLUMN, *columns]
    names = _list(entries, "sort_by")
    for name in names:
        if name not in valid:
            raise unknown_name("column to sort by", name, valid)
    return names


def _digits(value: Any) -> int:
    digits = _whole_number(value, "digits", least=1)
    if digits > _MOST_DIGITS:
        raise UserError(f"digits must be at most {_MOST_DIGITS}, and not {digits}.")
    return digits


def _section(
    entry: Any, required: Sequence[str] = (), optional: Sequence[str] = ()
) -> Mapping[str, Any]:
    """A mapping with all of the required keys, and no others than the optional ones."""
    valid = [*required, *optional]
    if not isinstance(entry, dict):
        raise UserError(f"This must be a mapping, with keys among: {', '.join(valid)}.")
    for key in entry:
        if key not in valid:
            raise unknown_name("key", key, valid)
    for key in required:
        if key not in entry:
            raise UserError(f"The key {key!r} is missing.")
    return entry


def _list(value: Any, key: str) -> list[Any]:
    if not isinstance(value, list) or not value:
        raise UserError(f"{key} must be a list of one or more entries.")
    return value


def _named_texts(value: Any, key: str) -> dict[str, str]:
    if not isinstance(value, dict):
        raise UserError(f"{key} must be a mapping, with an entry like 'name: ...' for each column.")
    return {name: _text(text, f"{name} in {key}") for name, text in value.items()}


def _text(value: Any, key: str) -> str:
    if not isinstance(value, str) or not value:
        raise UserError(f"{key} must be text. If it begins with a bracket, put it in quotes.")
    return value


def _optional_text(entry: Mapping[str, Any], key: str) -> str | None:
    return _text(entry[key], key) if key in entry else None


def _whole_number(value: Any, key: str, least: int) -> int:
    if not str(value).isdecimal() or int(value) < least:
        raise UserError(f"{key} must be a whole number from {least}, and not {value!r}.")
    return int(value)


def _checksum(value: Any) -> str:
    if not re.fullmatch(r"[0-9a-fA-F]{64}", str(value)):
        raise UserError(f"sha256 must be 64 hexadecimal digits, and not {value!r}.")
    return str(value).lower()


def _relative_path(value: Any, key: str) -> PurePosixPath:
    """Files are written there, so it must not lead out of the folder of raw data."""
    path = PurePosixPath(_text(value, key))
    if path.is_absolute() or ".." in path.parts or not path.parts:
        raise UserError(f"{key} must be a path below the folder of raw data, and not {value!r}.")
    return path
