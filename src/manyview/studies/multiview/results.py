"""A study's scores and best models, with the names and colours to show them in."""

import re
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from manyview.core.files import check_format, read_json
from manyview.core.views import Split
from manyview.data.splits import read_split
from manyview.data.units import without_unit
from manyview.errors import UserError, counted
from manyview.expression.tree import Node, symbols
from manyview.model.names import Names
from manyview.report.tables import Cell, formula_cell
from manyview.studies.common.analysis.metrics import older_revision_notes
from manyview.studies.common.config import DatasetDefinition, EngineDefinition
from manyview.studies.common.grid import Grid, RunKey
from manyview.studies.multiview.best_models import FORMAT, Best

# From Paul Tol's colour-blind safe schemes, for engines whose definition has no colour.
_SPARE_COLORS = ("#332288", "#88CCEE", "#117733", "#999933", "#882255", "#44AA99", "#AA4499")


@dataclass(frozen=True)
class Results:
    grid: Grid
    metrics: pd.DataFrame
    best: Mapping[tuple[str, str], Best]  # by engine and dataset
    stand_ins: Mapping[tuple[str, str], Best]  # from the fronts, where `best` has none
    names: Mapping[str, Names]  # of each dataset's columns
    fronts: Mapping[str, Sequence[Best]]  # by dataset
    versions: Mapping[str, Mapping[str, str]]
    cpus: Sequence[str]
    best_model_by: str
    time_limit: float
    altered: Sequence[str]  # engines that don't search as in the default config
    revisions: Mapping[str, int]  # today's, by engine
    engines: Mapping[str, EngineDefinition]
    datasets: Mapping[str, DatasetDefinition]

    def engine_label(self, engine: str) -> str:
        definition = self.engines[engine]
        return (definition.label or engine) + ("" if definition.from_paper else "*")

    def dataset_label(self, dataset: str) -> str:
        return self.datasets[dataset].label or dataset

    def color(self, engine: str) -> str:
        return engine_color(engine, self.engines[engine])

    def runs(self, engine: str, dataset: str | None = None) -> pd.DataFrame:
        rows = self.metrics[self.metrics.engine == engine]
        return rows if dataset is None else rows[rows.dataset == dataset]

    @property
    def processors(self) -> list[str]:
        return [name for name in self.cpus if name]

    def processor_notes(self) -> list[str]:
        """What every table and figure of times has to say."""
        if len(self.processors) < 2:
            return []
        return [f"These times don't compare: they are from {'; '.join(self.processors)}."]

    def view_label(self, dataset: str, view: str) -> str:
        return self.datasets[dataset].view_labels.get(view, view)

    def columns(self, dataset: str) -> Names:
        return self.names.get(dataset, Names())

    def input_names(self, dataset: str) -> tuple[str, ...]:
        """For formulas: without units, or signs that would read as operators."""
        columns, given = self.columns(dataset).inputs, self.datasets[dataset].input_names
        if given and columns and len(given) != len(columns):
            raise UserError(
                f"In the config, dataset_definitions.{dataset}.input_names needs a name for each "
                f"of {', '.join(columns)}."
            )
        for wanted in (given or [*map(without_unit, columns)], columns):
            names = tuple(re.sub(r"[^\w ]+", "_", name).strip("_ ") for name in wanted)
            if all(names) and len(set(names)) == len(names):
                return names
        return ()

    def labels(self, dataset: str, tree: Node) -> dict[str, str]:
        """What each symbol of a law is shown as."""
        return Names(self.input_names(dataset), output="").labels(symbols(tree))

    def formula(self, dataset: str, tree: Node) -> Cell:
        return formula_cell(tree, self.labels(dataset, tree))

    def excesses(self, best: Best) -> list[str]:
        """What the model has more of than its config allows."""
        runs = self.runs(best.key.engine, best.key.dataset)
        flags = runs["flags"][
            (runs.config == best.key.config) & (runs.seed == best.key.seed)
        ].item()
        amounts = {
            "over_size": counted(best.model.size, "node"),
            "over_params": counted(best.model.n_params, "parameter"),
            "over_constants": counted(best.model.n_constants, "constant"),
        }
        return [amount for flag, amount in amounts.items() if flag in flags.split()]

    def split(self, key: RunKey) -> Split:
        return read_split(Path(self.grid.split_file(key.dataset, key.seed)))

    @property
    def n_missing(self) -> int:
        return len(self.grid.runs()) - len(self.metrics)

    def footnotes(self) -> list[str]:
        """What every table and figure of this study has to say."""
        added = not all(definition.from_paper for definition in self.engines.values())
        missing = (
            f"Unfinished study: {self.n_missing:,} of {len(self.grid.runs()):,} runs are missing."
        )
        applying = {"* Not from the 2025 paper.": added, missing: self.n_missing}
        notes = [note for note, applies in applying.items() if applies]
        labels = {engine: self.engine_label(engine) for engine in self.engines}
        return notes + older_revision_notes(self.metrics, "engine", self.revisions, labels)


def engine_color(engine: str, definition: EngineDefinition) -> str:
    return definition.color or _SPARE_COLORS[zlib.crc32(engine.encode()) % len(_SPARE_COLORS)]


def _by_engine_and_dataset(entries: Sequence[Any], grid: Grid) -> dict[tuple[str, str], Best]:
    best = {
        (one.key.engine, one.key.dataset): one
        for one in map(Best.from_dict, entries)
        if one.key.engine in grid.engines and one.key.dataset in grid.datasets
    }
    for key in (one.key for one in best.values()):
        if key.config not in grid.configs or key.seed not in grid.seeds:
            raise UserError(
                f"The stored results keep only the best model of {key.engine} on {key.dataset}. "
                f"It is from {key.config} and seed {key.seed}, which this config leaves out. "
                "Ask for all of their configs and seeds, or start from their run files."
            )
    return best


def load_results(presentation: Mapping[str, Any], metrics_file: Path, best_file: Path) -> Results:
    text = dict.fromkeys(
        ["engine", "dataset", "config", "expression", "flags", "cause", "notes", "cpu"], str
    )
    gaps = {column: [""] for column in ("size", "n_params", "n_constants", "candidates")}
    metrics = pd.read_csv(metrics_file, dtype=text, keep_default_na=False, na_values=gaps)
    grid = Grid(**presentation["grid"])
    # Stored results may be of a larger study.
    metrics = metrics[pd.MultiIndex.from_frame(metrics[list(RunKey._fields)]).isin(grid.runs())]
    if metrics.empty:
        raise UserError(f"{metrics_file} has none of the runs that this config asks for.")
    stored = read_json(best_file)
    check_format(stored, "file of best models", FORMAT)
    fronts: dict[str, list[Best]] = {}
    for one in map(Best.from_dict, stored["fronts"]):
        fronts.setdefault(one.key.dataset, []).append(one)
    restored = {
        "grid": grid,
        "engines": {name: EngineDefinition(**one) for name, one in presentation["engines"].items()},
        "datasets": {
            name: DatasetDefinition(**one) for name, one in presentation["datasets"].items()
        },
    }
    return Results(
        **{**presentation, **restored},
        metrics=metrics,
        best=_by_engine_and_dataset(stored["best"], grid),
        stand_ins=_by_engine_and_dataset(stored.get("stand_ins", []), grid),
        names={name: Names.from_dict(one) for name, one in stored.get("names", {}).items()},
        fronts=fronts,
        versions=stored["versions"],
        cpus=sorted(set(metrics.cpu)) if "cpu" in metrics else stored["cpus"],
    )
