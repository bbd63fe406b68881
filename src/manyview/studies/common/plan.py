"""What the 2025 study, the 2018 study and each event of the race say of their runs."""

from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from manyview.studies.common.config import Config
from manyview.studies.common.grid import Grid, RunKey
from manyview.studies.common.origins import Origin
from manyview.studies.common.resources import Demand

if TYPE_CHECKING:
    from manyview.core.views import Split


class Plan(Protocol):
    @property
    def config(self) -> Config: ...

    @property
    def grid(self) -> Grid: ...

    @property
    def revisions(self) -> dict[str, int]:
        """Today's, by engine."""

    def origin(self, key: RunKey) -> Origin:
        """What the run would be made from today."""

    def env(self, engine: str, /) -> Path: ...

    def demand(self, engine: str, /) -> Demand: ...

    def check_file(self, engine: str, /) -> str: ...

    def split_file(self, key: RunKey) -> str: ...

    def fresh_split(self, key: RunKey) -> "Split":
        """What the split file would hold today. It takes the scientific libraries."""


def own_runs(plan: Plan) -> list[RunKey]:
    """This folder's share. Each engine's runs are dealt out in turn, to even out the work."""
    number, count = map(int, (plan.config.share or "1/1").split("/"))
    return [
        key
        for engine in plan.grid.engines
        for key in plan.grid.runs_of(engine)[number - 1 :: count]
    ]
