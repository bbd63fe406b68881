"""Score every run, and pick the best models."""

import json
import sys
from pathlib import Path

from manyview.studies.common.grid import Grid
from manyview.studies.common.metrics import write_metrics
from manyview.studies.common.progress import require_a_result
from manyview.studies.multiview.best_models import write_best_models
from manyview.studies.multiview.metrics import score_study

grid_json, best_by, metrics_file, best_file = sys.argv[1:]
grid = Grid(**json.loads(grid_json))
scored = score_study(grid)
require_a_result(grid)
write_metrics(Path(metrics_file), scored.metrics)
write_best_models(Path(best_file), grid, scored, best_by)
