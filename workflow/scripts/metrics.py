"""Score every current run, and pick the best models."""

import json
import sys
from pathlib import Path

from manyview.studies.common.analysis.metrics import write_metrics
from manyview.studies.common.receipts import write_receipt
from manyview.studies.loading import plan_studies
from manyview.studies.multiview.best_models import write_best_models
from manyview.studies.multiview.metrics import score_study
from manyview.studies.standing import fingerprint, for_tables, require_a_result

config, metrics_file, candidates_file, views_file, best_file = sys.argv[1:]
study = plan_studies(json.loads(config)).multiview
states = for_tables(study)
scored = score_study(study, [state.key for state in states])
require_a_result(study, states)
write_best_models(Path(best_file), study, scored)
write_metrics(Path(candidates_file), scored.candidates)
write_metrics(Path(views_file), scored.view_scores)
write_metrics(Path(metrics_file), scored.metrics)
write_receipt(Path(metrics_file), fingerprint(states))
