"""Checksums that come out the same on every machine and Python. Jobs import this."""

import ast
import hashlib
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from manyview.core.bundle import PACKAGE

SHORT = 12


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


@cache
def file_digest(file: Path) -> str:
    return digest(file.read_bytes())


@cache
def code_digest(file: Path) -> str:
    """Of a Python file, whatever its comments, docstrings and layout."""
    return digest(ascii(_meaning(ast.parse(file.read_bytes()))).encode())[:SHORT]


@cache
def adapter_digest(adapter: Path) -> str:
    """As `code_digest`, and of all that it imports from beside itself, directly or not."""
    files = _reached_from(adapter, lambda file: _neighbours_of(file, adapter.parent))
    if len(files) == 1:
        return code_digest(adapter)
    return digest("".join(map(code_digest, sorted(files))).encode())[:SHORT]


def _reached_from(start: Path, imported_by: Callable[[Path], set[Path]]) -> set[Path]:
    found, waiting = {start}, [start]
    while waiting:
        new = imported_by(waiting.pop()) - found
        found |= new
        waiting += new
    return found


def _neighbours_of(file: Path, folder: Path) -> set[Path]:
    """The modules in `folder` that the file imports. A package counts with all its files."""
    names = set()
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            names |= {imported.name for imported in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names.add(node.module)
    neighbours = set()
    for name in {name.partition(".")[0] for name in names} - {"manyview"}:
        neighbours |= {*folder.glob(f"{name}.py"), *folder.glob(f"{name}/**/*.py")}
    return neighbours


def _meaning(syntax: Any) -> Any:
    """Without empty fields, which each Python release adds to."""
    if isinstance(syntax, list):
        return [_meaning(one) for one in syntax if not _is_prose(one)]
    if not isinstance(syntax, ast.AST):
        return syntax
    parts = [(name, _meaning(value)) for name, value in ast.iter_fields(syntax)]
    return [type(syntax).__name__, *(part for part in parts if part[1] not in (None, []))]


def _is_prose(syntax: Any) -> bool:
    match syntax:
        case ast.Expr(value=ast.Constant()):
            return True
    return False


@cache
def program_digest(script: Path, env: Path) -> str:
    """Of a script, its env, all that it imports from this package, and the data beside that."""
    found = _reached_from(script, _imported_by)
    for folder in {file.parent for file in found - {script}}:
        found |= {*folder.glob("*.csv"), *folder.glob("templates/*")}
    return digest("".join(sorted(map(file_digest, {*found, env}))).encode())[:SHORT]


@cache
def _imported_by(file: Path) -> set[Path]:
    return {*_package_modules(ast.parse(file.read_bytes()))}


def _is_for_type_checkers(syntax: Any) -> bool:
    match syntax:
        case ast.If(test=ast.Name(id="TYPE_CHECKING"), orelse=[]):
            return True
    return False


def _package_modules(module: ast.Module) -> Iterator[Path]:
    """Without those that only type checkers import, since they never run."""
    statements = [node for node in module.body if not _is_for_type_checkers(node)]
    for node in (inner for statement in statements for inner in ast.walk(statement)):
        if isinstance(node, ast.ImportFrom) and str(node.module).startswith("manyview"):
            home = PACKAGE.joinpath(*str(node.module).split(".")[1:])
            for imported in node.names:
                places = [home / imported.name, home / imported.name / "__init__", home]
                files = [place.with_suffix(".py") for place in [*places, home / "__init__"]]
                yield next(file for file in files if file.exists())
