"""Run one search, unless it finished before and Snakemake removed its output."""

import json
import sys
from pathlib import Path

from manyview.data.splits import read_split, without_a_view
from manyview.engines.runs import write_run
from manyview.engines.search import run_search
from manyview.model.contract import Settings
from manyview.studies.common.journal import run_once

adapter, code, split, settings, grace, output, *withholding = sys.argv[1:]
rows, seconds = read_split(Path(split)), float(grace)
chosen = Settings(**json.loads(settings))
views = rows.train + rows.corrupted
if withholding:
    views = without_a_view(rows, chosen.seed)
run_once(
    Path(output),
    [code, settings, Path(split).read_text(encoding="utf-8")],
    lambda: run_search(adapter, views, chosen, seconds),
    write_run,
)
