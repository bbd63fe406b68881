"""From a config to the plans of both studies."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from snakemake.utils import update_config

from manyview.core.bundle import ROOT
from manyview.studies.common.schema import checked_config
from manyview.studies.multiview.plan import Study
from manyview.studies.regression.plan import RegressionStudy


class Studies(NamedTuple):
    multiview: Study
    regression: RegressionStudy


def plan_studies(content: Mapping[str, Any], root: Path) -> Studies:
    config = checked_config(content, root / "workflow/schemas/config.schema.yaml")
    return Studies(Study(config, root), RegressionStudy(config, root))


def load_studies(*overlays: Mapping[str, Any]) -> Studies:
    """The default config with overlays, merged as Snakemake does."""
    content: dict[str, Any] = {}
    defaults = [
        yaml.safe_load((ROOT / f"{one}.yaml").read_bytes())
        for one in ("config", "regression", "race")
    ]
    for overlay in [*defaults, *overlays]:
        update_config(content, overlay)
    return plan_studies(content, ROOT)
