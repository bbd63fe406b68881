"""Run one search, unless it finished before and Snakemake took back its output."""

import json
import sys
from pathlib import Path

from manyview.core.files import read_json
from manyview.engines.runs import write_run
from manyview.model.names import Names
from manyview.model.settings import Settings
from manyview.studies.common.journal import run_once
from manyview.studies.multiview.searching import search

adapter, origin_json, split, settings, grace, output = sys.argv[1:]
origin, chosen = json.loads(origin_json), Settings(**json.loads(settings))
names_file = Path(split).with_suffix(".names.json")  # which a simulated law has no need of
names = Names.from_dict(read_json(names_file)) if names_file.exists() else Names()
run_once(
    Path(output),
    origin,
    Path(split),
    lambda rows: search(adapter, rows, names, origin, chosen, float(grace)),
    write_run,
)
