"""Score every run, and pick the best models."""

import json
import sys
from pathlib import Path

from manyview.analysis.best_models import write_best_models
from manyview.analysis.metrics import score_study, write_metrics
from manyview.study.grid import Grid
from manyview.study.progress import require_a_result

grid_json, best_by, metrics_file, best_file = sys.argv[1:]
grid = Grid(**json.loads(grid_json))
scored = score_study(grid)
require_a_result(grid)
write_metrics(Path(metrics_file), scored.metrics)
write_best_models(Path(best_file), grid, scored, best_by)
