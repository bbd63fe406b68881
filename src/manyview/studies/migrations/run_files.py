"""Gives the run files of releases 0.1.0 and 0.2.0 the origin that they didn't record.

They hold their settings, and 0.2.0's the revision. The rest is inferred: the env from the engine's
check, and the data from the split beside the run and from the loss that its model has on today's
rows. A file is rewritten only once all of it is found to be today's, so a passing mistake in the
config spoils nothing.
"""

import ast
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from manyview.core.bundle import ROOT
from manyview.core.files import read_json, write_json
from manyview.engines import adapters
from manyview.engines.records import FIRST_REVISION
from manyview.errors import UserError
from manyview.model.settings import Settings
from manyview.studies.common.checksums import SHORT, digest, file_digest
from manyview.studies.common.grid import RunKey
from manyview.studies.common.origins import Origin, changes
from manyview.studies.common.plan import Plan
from manyview.studies.multiview.plan import deciding_settings

if TYPE_CHECKING:
    from manyview.core.views import Split

EVIDENCE_FILE = "before_upgrade.json"


@dataclass
class Migration:
    """Of one study in one working folder."""

    name: str
    folder: Path = Path()
    _records: dict[Path, dict[str, Any]] = field(default_factory=dict)
    _proven: set[Path] = field(default_factory=set)

    def record_of(self, plan: Plan, key: RunKey, path: Path) -> dict[str, Any]:
        """The fields that the file lacks. A part that isn't today's, and is unknown, is None."""
        if path not in self._records:
            run, today = read_json(path), plan.origin(key)
            origin = today | self._program(plan, key, run, today)
            origin["settings"] = _settings(plan, key, run, today["settings"])
            if not self._had_todays_rows(plan, key, path, today):
                origin["data"] = None
            # 0.1.0 had no revisions. Its runs count, and are marked if their engine has moved on.
            accepted = {}
            if "revision" not in run and "revision" in today["engine"]:
                accepted["engine"] = origin["engine"] | {"revision": today["engine"]["revision"]}
            self._records[path] = {"origin": origin, "accepted": accepted}
            if not changes(origin | accepted, today):
                self._proven.add(path)
        return self._records[path]

    def content_of(self, path: Path) -> dict[str, Any] | None:
        """The file in today's form, if it needed the migration and was found current."""
        if path not in self._proven or (run := read_json(path)).get("origin"):
            return None
        return {**run, **self._records[path]}

    def save(self) -> None:
        """Call it before any job, since jobs replace the evidence."""
        stored = self._results / EVIDENCE_FILE
        if not stored.exists() and (self._records or self._checks()):
            write_json(stored, self._evidence)
        for path in sorted(self._proven):
            if content := self.content_of(path):
                write_json(path, content)

    @property
    def _results(self) -> Path:
        return self.folder / "results" / self.name

    @cached_property
    def _evidence(self) -> Any:
        if (stored := self._results / EVIDENCE_FILE).exists():
            return read_json(stored)
        splits = self.folder.glob(f"data/processed/{self.name}/*/seed*.csv")
        return {
            "format": 1,
            "checks": self._checks(),
            "splits": {self._within(file): digest(file.read_bytes()) for file in splits},
        }

    def _checks(self) -> dict[str, str]:
        """Each holds a text with checksums of the env, and of an adapter without a revision."""
        checks = {file: read_json(file) for file in self._results.glob("*engines/*.json")}
        return {self._within(file): one["code"] for file, one in checks.items() if "code" in one}

    def _within(self, file: Path) -> str:
        return file.relative_to(self.folder).as_posix()

    def _program(self, plan: Plan, key: RunKey, run: Any, today: Origin) -> dict[str, Any]:
        check: str | None = self._evidence["checks"].get(plan.check_file(key.engine))
        env, engine = plan.env(key.engine), dict(today["engine"])
        # 0.1.0's checksums followed even comments, and its bundled envs had the same engines.
        is_bundled = env.parent == (ROOT / "envs").resolve() and "revision" not in run
        same_env = not check or is_bundled or any(one in check for one in _env_checksums(env))
        if "adapter" in engine:
            engine["adapter"] = Path(run.get("settings", {}).get("adapter", "")).stem
        if "revision" in engine:
            engine["revision"] = run.get("revision", FIRST_REVISION)
        elif check and not any(one in check for one in _code_checksums(_adapter(plan, key))):
            engine["code"] = None
        return {"env": today["env"] if same_env else None, "engine": engine}

    def _had_todays_rows(self, plan: Plan, key: RunKey, path: Path, today: Origin) -> bool:
        try:
            from manyview.data.splitting.splits import split_text

            split = plan.fresh_split(key)
        except ModuleNotFoundError as error:
            raise UserError(
                f"{path} is from an earlier release, and checking it against the data takes "
                f"{error.name}. Start the study once with `manyview run`, or install manyview here."
            ) from error
        then = self._evidence["splits"].get(plan.split_file(key))
        # Simulated rows differ in their last digit between processors, so the loss alone decides.
        if then and "law" not in today["data"] and then != digest(split_text(split).encode()):
            return False
        if plan.grid.target == "regression":
            return _trial_fits(path, split)
        return _search_fits(path, split, _adapter(plan, key), today)


def _adapter(plan: Plan, key: RunKey) -> str:
    return plan.config.engine_definitions[key.engine].adapter


def _settings(plan: Plan, key: RunKey, run: Any, today: Mapping[str, Any]) -> Any:
    """Today's if they are equal, since those releases wrote 60 for 60.0."""
    if plan.grid.target == "regression":
        then = run.get("recipe", {}) | {"seed": key.seed}
    else:
        known = Settings.__dataclass_fields__
        stored = {name: value for name, value in run.get("settings", {}).items() if name in known}
        then = json.loads(json.dumps(deciding_settings(Settings(**stored), _adapter(plan, key))))
    if not isinstance(then, dict):
        return None
    return {
        name: today[name] if today.get(name, ...) == value else value
        for name, value in then.items()
    }


def _search_fits(path: Path, split: "Split", adapter: str, today: Origin) -> bool:
    from manyview.engines.audit import reproduces_loss
    from manyview.engines.runs import Proposal, read_run
    from manyview.studies.multiview.searching import as_searched

    run, support = (
        read_run(path, with_front=False, with_history=False),
        adapters.load(adapter).SUPPORT,
    )
    views = as_searched(split, today).given
    if run.model is None:
        return True
    if {*run.model.parameters} != {view.name for view in views}:
        return False
    if not support.uncertainties:
        views = tuple(replace(view, sigma=None) for view in views)
    aggregation = str(run.settings.get("aggregation") or support.aggregations[0])
    try:
        proposal = Proposal(run.model, run.engine_loss)
        agrees = reproduces_loss(proposal, views, aggregation, support.reduced_loss)
    except UserError:  # it has other inputs
        return False
    return agrees or "loss_mismatch" in run.flags


def _trial_fits(path: Path, split: "Split") -> bool:
    from manyview.studies.regression.trials import read_trial

    trial = read_trial(path)
    return (trial.rows, trial.features) == (sum(map(len, split.whole)), split.whole[0].X.shape[1])


def _env_checksums(env: Path) -> tuple[str, str]:
    """As 0.1.0 and 0.2.0 took them."""
    content = {**yaml.safe_load(env.read_bytes()), "name": None}
    meaning = json.dumps(content, sort_keys=True, default=str)
    return file_digest(env)[:SHORT], digest(meaning.encode())[:SHORT]


def _code_checksums(adapter: str) -> tuple[str, str]:
    """As 0.1.0 and 0.2.0 took them."""
    file = adapters.source_file(adapter)
    meaning = ast.unparse(_WithoutDocstrings().visit(ast.parse(file.read_bytes())))
    return file_digest(file)[:SHORT], digest(meaning.encode())[:SHORT]


class _WithoutDocstrings(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.Expr | None:
        return None if isinstance(node.value, ast.Constant) else node
