"""Put the 2018 authors' runs into the form of ours."""

import sys
from pathlib import Path

from manyview.data.published.sources import RAW_DATA, read_manifest
from manyview.studies.common.analysis.metrics import write_metrics
from manyview.studies.common.grid import PUBLISHED
from manyview.studies.regression.metrics import published_metrics

manifest, output = sys.argv[1:]
sources = read_manifest(Path(manifest))
write_metrics(Path(output), published_metrics(RAW_DATA / sources[PUBLISHED][0].path, sources))
