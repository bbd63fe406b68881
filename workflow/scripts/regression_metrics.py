"""Collect the regression study's trials."""

import json
import sys
from pathlib import Path

from manyview.analysis.metrics import write_metrics
from manyview.regression.analysis.metrics import our_metrics
from manyview.study.grid import Grid
from manyview.study.progress import require_a_result

grid_json, output = sys.argv[1:]
grid = Grid(**json.loads(grid_json))
metrics = our_metrics(grid)
require_a_result(grid)
write_metrics(Path(output), metrics)
