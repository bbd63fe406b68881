"""Write the study's HTML report."""

import json
import sys
from pathlib import Path

from manyview.core.files import write_text
from manyview.studies.multiview.report import report_html
from manyview.studies.multiview.results import load_results

presentation, figures, provenance, metrics, best, output = sys.argv[1:]
results = load_results(json.loads(presentation), Path(metrics), Path(best))
write_text(Path(output), report_html(results, json.loads(figures), json.loads(provenance)))
