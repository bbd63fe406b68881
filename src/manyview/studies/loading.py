"""From a config to the plans of both studies and the race."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from manyview.core.bundle import ROOT
from manyview.studies.common.plan import Plan
from manyview.studies.common.schema import checked_config
from manyview.studies.multiview.plan import Study
from manyview.studies.race.plan import Race
from manyview.studies.regression.plan import RegressionStudy


class Studies(NamedTuple):
    multiview: Study
    regression: RegressionStudy
    race: Race

    @property
    def plans(self) -> list[Plan]:
        return [self.multiview, self.regression, *self.race.events.values()]

    def targeted(self, arguments: Sequence[str]) -> list[Plan]:
        """The study that Snakemake would run with these arguments, or the race's events."""
        if "race" in arguments:
            return [heat for heat in self.race.events.values() if heat.grid.runs()]
        if "regression" in arguments or self.multiview.config.default_study == "regression":
            return [self.regression]
        return [self.multiview]

    def envs(self, arguments: Sequence[str]) -> list[Path]:
        """Those of the engines that are targeted."""
        plans = self.targeted(arguments)
        return sorted({plan.env(engine) for plan in plans for engine in plan.grid.engines})


def plan_studies(content: Mapping[str, Any], root: Path = ROOT) -> Studies:
    config = checked_config(content)
    study = Study(config, root)
    return Studies(study, RegressionStudy(config, root), Race(study))


def load_studies(*overlays: Mapping[str, Any]) -> Studies:
    """The default config with overlays, merged as Snakemake does."""
    from snakemake.utils import update_config  # jobs' envs have no Snakemake

    content: dict[str, Any] = {}
    defaults = [
        yaml.safe_load((ROOT / f"{one}.yaml").read_bytes())
        for one in ("config", "regression", "race")
    ]
    for overlay in [*defaults, *overlays]:
        update_config(content, overlay)
    return plan_studies(content)
