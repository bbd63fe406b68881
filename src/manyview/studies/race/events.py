"""The race's events, and where their files are."""

from dataclasses import dataclass, replace

from manyview.studies.common.grid import Grid, RunKey

ANYTIME, VIEWS, LAWS = "anytime", "views", "laws"
BUDGETS = "budgets"  # shorter runs, for the curves of engines that don't report their progress
PAPER = "paper"  # the study's own runs, for the curves of the paper's set-ups


@dataclass(frozen=True)
class Event:
    name: str
    grid: Grid

    def split_file(self, key: RunKey) -> str:
        """All but the known laws have the study's rows."""
        grid = self.grid if self.name == LAWS else replace(self.grid, prefix="")
        return grid.split_file(key.dataset, key.seed)

    def config_and_budget(self, key: RunKey) -> tuple[str, float | None]:
        if self.name != BUDGETS:
            return key.config, None
        config, _, budget = key.config.rpartition("-for-")
        return config, float(budget.removesuffix("s"))


def at_budget(config: str, seconds: float) -> str:
    return f"{config}-for-{seconds:g}s"
