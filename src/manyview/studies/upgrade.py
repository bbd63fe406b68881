"""Keeps the searches and trials that release 0.1.0 finished.

That release told Snakemake the checksums of its source files, so any upgrade would repeat a
study. Here its notes in .snakemake/metadata are put in today's terms. A result whose data,
settings or env have changed since is left to rerun.
"""

import ast
import base64
import json
import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from manyview.core.files import write_text
from manyview.engines import adapters
from manyview.model.contract import Settings
from manyview.studies.common.checksums import SHORT, digest, file_digest
from manyview.studies.common.datasets import Data
from manyview.studies.multiview.plan import Study
from manyview.studies.regression.plan import RegressionStudy

_METADATA = Path(".snakemake/metadata")
_RELEASED_ENVS = {
    "envs/eggp.yaml": "469bbfebc801",
    "envs/native.yaml": "abab657dc78a",
    "envs/operon.yaml": "de2862894e4c",
    "envs/physo.yaml": "aa1de159d345",
    "envs/pysr.yaml": "5f992ae8ad7b",
    "envs/regression.yaml": "4d22f60b669a",
}

# Today's params of a job from its old ones, or None if it has to run again.
Translation = Callable[[list[Any]], Sequence[Any] | None]


def adopt_released_results(study: Study, regression: RegressionStudy) -> None:
    searches, trials = partial(_search_params, study), partial(_trial_params, regression)
    for plan, translate in ((study, searches), (regression, trials)):
        grid = plan.grid
        for dataset in grid.datasets:
            for seed in grid.seeds:
                split = grid.split_file(dataset, seed)
                _rewrite(split, partial(_split_params, plan.data[grid.prefix + dataset], split))
        if Path(grid.runs_folder).exists():
            for key in grid.runs():
                _rewrite(grid.run_file(*key), partial(translate, key.engine))


def is_released_engine(study: Study, engine: str, code: str) -> bool:
    """Whether `code` is what 0.1.0 recorded of this very engine and env."""
    checksums, adapter = _source_checksums(code), study.adapter(engine)
    if adapter in adapters.built_in():
        same = f"adapters/{adapter}.py" in checksums
    else:
        same = file_digest(adapters.source_file(adapter))[:SHORT] in checksums.values()
    return same and _has_env(checksums, study.engine_env(engine))


def is_released_method(study: RegressionStudy, method: str, code: str) -> bool:
    checksums = _source_checksums(code)
    recipe = digest(repr(study.recipe(method)).encode())[:SHORT]
    return checksums.get("recipe") == recipe and _has_env(checksums, study.env(method))


def _search_params(study: Study, engine: str, old: list[Any]) -> Sequence[Any] | None:
    if not any(is_released_engine(study, engine, one) for one in old):
        return None
    settings = next(json.loads(one) for one in old if '"max_size"' in one)
    return [study.engine_code(engine), study.deciding_settings(engine, Settings(**settings))]


def _trial_params(study: RegressionStudy, method: str, old: list[Any]) -> Sequence[Any] | None:
    same = any(is_released_method(study, method, one) for one in old)
    return [study.code(method)] if same else None


def _split_params(data: Data, split: str, old: list[Any]) -> Sequence[Any] | None:
    # Files whose paths ended alike shared one checksum, so only its age shows an edit to one.
    named = {_old_name(file): file for file in data.own_files}
    unseen = [file for file in data.own_files if file not in named.values()]
    checksums = {source.path: source.sha256 for source in data.sources}
    checksums |= {name: file_digest(file) for name, file in named.items()}
    wanted = [data.name, json.dumps(data.split_settings), digest(repr(checksums).encode())[:SHORT]]
    edited = any(file.stat().st_mtime > os.path.getmtime(split) for file in unseen)
    return None if edited or not all(one in old for one in wanted) else [data.code]


def _rewrite(output: str, translate: Translation) -> None:
    path = _METADATA / base64.urlsafe_b64encode(output.encode()).decode()
    try:
        text = path.read_text(encoding="utf-8")
        record = json.loads(text)
    except (OSError, ValueError):
        return
    old = [ast.literal_eval(one) for one in record.get("params") or []]
    is_released = any(".py" in name for one in old for name in _source_checksums(one))
    if is_released and Path(output).exists() and (params := translate(old)):
        write_text(path, json.dumps(record | {"params": sorted(map(repr, params)), "code": None}))


def _source_checksums(param: Any) -> dict[str, Any]:
    """A rule had them as a mapping, or as its JSON."""
    is_json = isinstance(param, str) and param.startswith("{")
    found = json.loads(param) if is_json else param
    return found if isinstance(found, dict) else {}


def _has_env(checksums: dict[str, Any], env: Path) -> bool:
    known = (file_digest(env)[:SHORT], _RELEASED_ENVS.get(_old_name(env)))
    return any(checksum in known for checksum in checksums.values())


def _old_name(file: Path) -> str:
    return "/".join(file.parts[-2:])
