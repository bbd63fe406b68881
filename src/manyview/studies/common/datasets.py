"""Where each dataset's rows come from, and how they are split."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from manyview.data.formats.folders import table_files
from manyview.data.published.recipes import VIEW_COLUMN, read_recipe
from manyview.data.published.sources import RAW_DATA, Source
from manyview.errors import UserError
from manyview.studies.common.checksums import digest, file_digest
from manyview.studies.common.config import ByColumn, Edge, TableDefinition

if TYPE_CHECKING:
    from manyview.core.views import Split

# Raise it when files that were read before would give other splits. That repeats all searches.
SPLIT_REVISION = 1

_COLUMN_KEYS = ("view", "x", "y", "sigma", "where")
_MOST_LISTED_FILES = 50


@dataclass(frozen=True)
class Data:
    name: str  # as in the manifest; it also decides the splits
    manifest: Path  # or its recipe
    sources: Sequence[Source]  # none for a user's own data
    own_files: Sequence[Path]
    columns: Mapping[str, Any]  # those that the config names
    splitting: Mapping[str, Any]
    table_sha256: str | None = None  # of what its recipe makes of the sources

    @classmethod
    def of(
        cls,
        name: str,
        definition: TableDefinition,
        manifest: Path,
        sources: Sequence[Source],
        splitting: Mapping[str, Any],
        root: Path,
    ) -> "Data":
        """A `path` in the definition takes the place of a recipe, and either of the manifest."""
        written = definition.as_written()
        columns = {key: written[key] for key in _COLUMN_KEYS if written.get(key)}
        if written.get("corrupt_a_view"):
            splitting = {**splitting, "corrupt_a_view": True}
        if definition.path:
            files = table_files([locate(path, root) for path in definition.path])
            return cls(name, manifest, [], files, columns, splitting)
        if written.get("recipe"):
            recipe_file = locate(written["recipe"], root)
            recipe = read_recipe(recipe_file)
            columns = {"view": VIEW_COLUMN} | columns
            return cls(name, recipe_file, recipe.sources, [], columns, splitting, recipe.sha256)
        if not sources:
            raise UserError(f"In the config, dataset_definitions.{name} needs a path or a recipe.")
        return cls(name, manifest, sources, [], columns, splitting)

    def origin(self, seed: int) -> dict[str, Any]:
        """What makes a split: a change here repeats it, and its searches."""
        return {
            "data": {"name": self.name, "sha256": self._checksum, "columns": self.columns},
            "split": {**self.splitting, "seed": seed},
        }

    def fresh_split(self, seed: int) -> "Split":
        from manyview.studies.common.splitting import files_of, split_data

        origin = self.origin(seed)
        return split_data(files_of(origin, self.manifest, self.own_files), origin)[0]

    @property
    def checksums(self) -> dict[str, str]:
        pinned = {source.path: source.sha256 for source in self.sources}
        return pinned | {self._shown(file): file_digest(file) for file in self.own_files}

    @cached_property
    def _checksum(self) -> str:
        """A recipe counts by the table that it gives, as if that were the user's own file."""
        if self.table_sha256:
            return digest(json.dumps([("", self.table_sha256)]).encode())
        content = [(source.path, source.sha256) for source in self.sources]
        content += zip(self._view_names(), map(file_digest, self.own_files), strict=True)
        return digest(json.dumps(content).encode())

    def _view_names(self) -> list[str]:
        """As much of each file's path as can end up in a view's name."""
        if "view" in self.columns:
            return [""] * len(self.own_files)
        stems = [Path(file.name.removesuffix(".gz")).stem for file in self.own_files]
        uses = Counter(stems)
        files = zip(stems, self.own_files, strict=True)
        return [stem if uses[stem] == 1 else str(file) for stem, file in files]

    def _shown(self, file: Path) -> str:
        raw_data = self.manifest.parent
        return str(file.relative_to(raw_data) if file.is_relative_to(raw_data) else file)

    def listed_checksums(self) -> dict[str, str]:
        """For a reader, so many files share one."""
        files = self.checksums
        if len(files) <= _MOST_LISTED_FILES:
            return files
        return {f"{self.name}, {len(files):,} files": digest(repr(files).encode())}


def splitting_of(
    train_fraction: float, kind: str | ByColumn = "random", edge: Edge | None = None
) -> dict[str, Any]:
    """All that decides a split but its seed, and nothing that doesn't."""
    if isinstance(kind, ByColumn):
        return {"revision": SPLIT_REVISION, "kind": "column", **kind.model_dump()}
    splitting: dict[str, Any] = {"revision": SPLIT_REVISION, "train_fraction": train_fraction}
    if kind != "random":
        splitting["kind"] = kind
    if edge and kind == "edge":
        splitting |= edge.model_dump()
    if edge and kind == "blocks":
        splitting["input"] = edge.input
    return splitting


def manifest_file(root: Path, study: str) -> Path:
    return root / RAW_DATA / f"{study}_sources.csv"


def locate(path: str, root: Path) -> Path:
    """Relative to the working folder or else, like the examples, to the workflow's."""
    given = Path(path).expanduser()
    return root / given if not given.exists() and (root / given).exists() else given
