"""Write one table, in the formats of the output files."""

import json
import sys
from pathlib import Path

from manyview.report.tables import write_table
from manyview.studies.multiview.results import load_results
from manyview.studies.multiview.tables.catalogue import TABLES

name, presentation, metrics, best, *outputs = sys.argv[1:]
table = TABLES[name](load_results(json.loads(presentation), Path(metrics), Path(best)))
for output in outputs:
    write_table(Path(output), table)
