"""Write the study's HTML report."""

import json
import sys
from pathlib import Path

from manyview.core.files import write_text
from manyview.studies.multiview.report import report_html
from manyview.studies.multiview.results import load_results

presentation, figures, further, provenance, metrics, best, output = sys.argv[1:]
results = load_results(json.loads(presentation), Path(metrics), Path(best))
page = report_html(results, json.loads(figures), json.loads(further), json.loads(provenance))
write_text(Path(output), page)
