"""The record of one search, and its file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from manyview.core.files import finite_or_none, write_json
from manyview.engines.records import FIRST_REVISION, FORMAT, Status, read_record
from manyview.model.model import Model

_UNRECORDED: dict[str, Any] = {
    "model": None,
    "engine_loss": None,
    "front": [],
    "candidates": None,
    "criteria": {},
    "flags": [],
    "notes": [],
    "settings": {},
    "history": [],
    "start_up_seconds": None,
    "screened_out": 0,
}


@dataclass(frozen=True)
class Proposal:
    model: Model
    engine_loss: float | None
    criteria: Mapping[str, float | None] = field(default_factory=dict)


@dataclass(frozen=True)
class Milestone:
    cpu_seconds: float
    model: Model  # the engine's best from then on


@dataclass(frozen=True)
class Run:
    status: Status
    cause: str  # why it failed or has no model
    model: Model | None
    engine_loss: float | None
    front: Sequence[Proposal]  # the engine's other candidates
    seconds: float  # the search alone, without the engine's import
    cpu_seconds: float
    peak_memory_mb: float
    candidates: int | None
    criteria: Mapping[str, float | None] = field(default_factory=dict)
    flags: Sequence[str] = ()  # reasons to distrust the model
    notes: Sequence[str] = ()  # settings that the engine couldn't honour
    settings: Mapping[str, Any] = field(default_factory=dict)
    versions: Mapping[str, str] = field(default_factory=dict)
    cpu: str = ""
    revision: int = FIRST_REVISION  # of its engine
    history: Sequence[Milestone] = ()
    start_up_seconds: float | None = None  # CPU time to import and compile, before the clock starts
    screened_out: int = 0  # of the candidates, those that were never fitted to all rows
    origin: Mapping[str, Any] = field(default_factory=dict)  # in a study: what it was made from
    accepted: Mapping[str, Any] = field(
        default_factory=dict
    )  # a later env or engine, for which too
    packages: Mapping[str, str] = field(default_factory=dict)  # the versions of all in its env

    @property
    def models(self) -> dict[int, Model]:
        """By their numbers: 0 for the engine's choice, and from 1 for the rest of its front."""
        others = {number: one.model for number, one in enumerate(self.front, start=1)}
        return {0: self.model, **others} if self.model else others


def write_run(path: Path, run: Run) -> None:
    content = {"format": FORMAT} | {one.name: getattr(run, one.name) for one in fields(run)}
    content["model"] = run.model and run.model.to_dict()
    content["engine_loss"] = finite_or_none(run.engine_loss)
    content["front"] = [
        {
            "model": one.model.to_dict(),
            "engine_loss": finite_or_none(one.engine_loss),
            "criteria": one.criteria,
        }
        for one in run.front
    ]
    content["history"] = [
        {"cpu_seconds": one.cpu_seconds, "model": one.model.to_dict()} for one in run.history
    ]
    write_json(path, content)


def read_run(path: Path, with_front: bool = True, with_history: bool = True) -> Run:
    def build(content: Any) -> Run:
        stored = {one.name: content[one.name] for one in fields(Run)}
        stored["model"] = stored["model"] and Model.from_dict(stored["model"])
        stored["front"] = [
            Proposal(Model.from_dict(one["model"]), one.get("engine_loss"), one.get("criteria", {}))
            for one in (stored["front"] if with_front else [])
        ]
        stored["history"] = [
            Milestone(float(one["cpu_seconds"]), Model.from_dict(one["model"]))
            for one in (stored["history"] if with_history else [])
        ]
        return Run(**stored)

    return read_record(path, _UNRECORDED, build)
