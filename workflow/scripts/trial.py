"""Run one regression trial, unless it finished before and Snakemake removed its output."""

import json
import sys
from pathlib import Path

from manyview.data.splits import read_split
from manyview.studies.common.journal import run_once
from manyview.studies.regression.trials import run_trial, write_trial

recipe, code, split, seed, limit, output = sys.argv[1:]
rows, seconds = read_split(Path(split)), float(limit)
run_once(
    Path(output),
    [code, Path(split).read_text(encoding="utf-8")],
    lambda: run_trial(json.loads(recipe), rows, int(seed), seconds),
    write_trial,
)
