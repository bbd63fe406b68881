"""Collect the regression study's trials."""

import json
import sys
from pathlib import Path

from manyview.studies.common.grid import Grid
from manyview.studies.common.metrics import write_metrics
from manyview.studies.common.progress import require_a_result
from manyview.studies.regression.metrics import our_metrics

grid_json, output = sys.argv[1:]
grid = Grid(**json.loads(grid_json))
metrics = our_metrics(grid)
require_a_result(grid)
write_metrics(Path(output), metrics)
