"""Checksums, which tell Snakemake of changes that it can't see."""

import ast
import hashlib
import json
from functools import cache
from pathlib import Path

import yaml

from manyview.core.bundle import PACKAGE
from manyview.core.errors import UserError

SHORT = 12


def package_files(*patterns: str) -> list[Path]:
    return [path for pattern in patterns for path in _matching(pattern)]


def source_digests(*files: Path) -> list[str]:
    """For cheap rules. With names, so that Snakemake's reason for a rerun shows the file."""
    return [f"{file.name} {file_digest(file)[:SHORT]}" for file in files]


@cache
def env_digest(file: Path) -> str:
    """Of what a conda env file asks for, whatever its name, comments and layout."""
    try:
        content = {**yaml.safe_load(file.read_bytes()), "name": None}
    except (yaml.YAMLError, TypeError) as error:
        raise UserError(f"{file} is not a conda env file: {error}") from error
    return digest(json.dumps(content, sort_keys=True, default=str).encode())[:SHORT]


def code_digest(*files: Path) -> str:
    """Of Python files, whatever their comments, docstrings and layout."""
    modules = [_WithoutDocstrings().visit(ast.parse(file.read_bytes())) for file in files]
    return digest("\n".join(map(ast.unparse, modules)).encode())[:SHORT]


@cache
def file_digest(file: Path) -> str:
    return digest(file.read_bytes())


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


class _WithoutDocstrings(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.Expr | None:
        return None if isinstance(node.value, ast.Constant) else node


@cache
def _matching(pattern: str) -> list[Path]:
    files = sorted(PACKAGE.glob(pattern))
    assert files, f"no source file matches {pattern}"
    return files
