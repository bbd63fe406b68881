"""Write the regression study's HTML report."""

import json
import sys
from pathlib import Path

from manyview.core.files import write_text
from manyview.studies.regression.report import report_html
from manyview.studies.regression.results import load_results

presentation, provenance, metrics, output = sys.argv[1:]
results = load_results(json.loads(presentation), Path(metrics))
write_text(Path(output), report_html(results, json.loads(provenance)))
