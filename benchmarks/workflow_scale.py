"""Planning the default study, aggregating 10,000 run files, and the overhead of one search."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict, replace
from pathlib import Path

from manyview import launch
from manyview.core.bundle import ROOT
from manyview.engines.environments import snakemake_command
from manyview.studies.loading import load_studies


def measured(
    command: list[str], variables: dict[str, str] | None = None
) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak MB."""
    started = time.perf_counter()
    process = subprocess.Popen(
        command, env=variables, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def workflow(*arguments: str) -> tuple[float, float, float]:
    return measured(*snakemake_command([*arguments, "--cores=1"]))


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    print(f"Planning the default study: {workflow('--dry-run')[0]:.1f} s")

    # Real run files of our engine, which has the longest fronts, copied over a large grid.
    small = {"native": {"options": {"candidates": 20_000}}}
    one_seed = {"engines": ["native"], "configs": ["size30_params4"], "seeds": [0]}
    Path("seed.json").write_text(json.dumps(one_seed | {"engine_definitions": small}))
    workflow("searches", "--configfile", "seed.json")
    source = load_studies(one_seed).multiview.grid
    grid = replace(
        load_studies().multiview.grid, name="large", engines=list("abcde"), seeds=list(range(100))
    )
    for key in grid.runs():
        for original, copy in [
            (source.run_file("native", key.dataset, "size30_params4", 0), grid.run_file(*key)),
            (source.split_file(key.dataset, 0), grid.split_file(key.dataset, key.seed)),
        ]:
            Path(copy).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(original, copy)
    script = [launch.__file__, str(ROOT / "workflow/scripts/metrics.py")]
    seconds, _, memory = measured(
        [sys.executable, *script, json.dumps(asdict(grid)), "train", "m.csv", "b.json"]
    )
    print(f"Aggregating {len(grid.runs()):,} run files: {seconds:.1f} s, {memory:.0f} MB")

    # The difference between 20 searches and 5, less the searches' own time.
    costs = []
    for configs in (
        ["size15_params2"],
        [*source.configs, "size15_params2", "size15_params4", "size30_params2"],
    ):
        name = f"name=overhead{len(configs)}"
        selection = ["--config", name, "engines=[operon]", "seeds=[0]", f"configs={configs}"]
        cpu = workflow("searches", *selection)[1]
        runs = [
            json.loads(path.read_text())
            for path in Path().glob(f"results/overhead{len(configs)}/runs/*/*/*/seed*")
        ]
        costs.append((len(runs), cpu - sum(run["cpu_seconds"] for run in runs)))
    (few, less), (many, more) = costs
    print(f"Overhead: {(more - less) / (many - few):.2f} CPU s a search")
