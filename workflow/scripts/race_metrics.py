"""Score every run of the race."""

import json
import sys
from pathlib import Path

from manyview.studies.common.grid import Grid
from manyview.studies.common.metrics import write_metrics
from manyview.studies.race.metrics import score_race

presentation, metrics_file, steps_file = sys.argv[1:]
plan = json.loads(presentation)
grids = {event: Grid(**grid) for event, grid in plan["grids"].items()}
metrics, steps = score_race(grids, plan["race"]["noise"])
write_metrics(Path(metrics_file), metrics)
write_metrics(Path(steps_file), steps)
