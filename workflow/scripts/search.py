"""Run one search, unless it finished before and Snakemake removed its output."""

import json
import sys
from pathlib import Path

from manyview.data.splits import read_split
from manyview.engines.runs import write_run
from manyview.engines.search import run_search
from manyview.model.contract import Settings
from manyview.studies.common.journal import run_once

adapter, code, split, settings, grace, output = sys.argv[1:]
rows, seconds = read_split(Path(split)), float(grace)
run_once(
    Path(output),
    [code, settings, Path(split).read_text(encoding="utf-8")],
    lambda: run_search(
        adapter, rows.train + rows.corrupted, Settings(**json.loads(settings)), seconds
    ),
    write_run,
)
