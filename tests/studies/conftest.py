import math
from pathlib import Path

import numpy as np
import pytest

from manyview.core.files import write_json
from manyview.core.views import Split, View
from manyview.data.splitting.splits import write_split
from manyview.engines.runs import Proposal, Run, write_run
from manyview.model.model import Model
from manyview.model.names import Names
from manyview.model.parser import parse
from manyview.studies.common.analysis.metrics import write_metrics
from manyview.studies.multiview.best_models import write_best_models
from manyview.studies.multiview.metrics import score_study
from manyview.studies.multiview.presentation import presentation
from manyview.studies.multiview.results import load_results
from support import fake_engine, load_study

AWKWARD = r"=50% $a_{b} & #c | <i> \end"


@pytest.fixture
def make_results(tmp_path, monkeypatch):
    """A study on y = 0 but for one training row of 1, from expressions by engine and seed."""
    monkeypatch.chdir(tmp_path)

    def make(expressions, column="X", view_label=AWKWARD, **overlay):
        study = load_study(
            name="t",
            engines=list(expressions),
            datasets=["orange"],
            configs=["size15_params2"],
            seeds=list(range(len(next(iter(expressions.values()))))),
            engine_definitions={name: fake_engine() for name in expressions},
            dataset_definitions={
                "orange": {
                    "label": AWKWARD,
                    "x_label": AWKWARD,
                    "view_labels": {AWKWARD: view_label},
                }
            },
            **overlay,
        )
        grid, x = study.grid, np.arange(1.0, 6)[:, None]
        split = Split((View(AWKWARD, x[:4], np.eye(4)[0]),), (View(AWKWARD, x[4:], np.zeros(1)),))
        for key in grid.runs():
            write_split(Path(grid.split_file(key.dataset, key.seed)), split)
            write_json(Path(grid.names_file(key.dataset, key.seed)), Names((column,)).to_dict())
            text = expressions[key.engine][key.seed]
            # The models of its front follow the run's own, after bars.
            model, *others = (
                one and Model(parse(one), {}, {AWKWARD: {}}) for one in (text or "").split("|")
            )
            model, front = model or None, [Proposal(one, None) for one in others]
            status = "ok" if model else "failed"
            seconds = 1.0 + key.seed
            run = Run(
                status, "" if model else "crashed", model, math.nan, front, seconds, 1, 50, 10
            )
            write_run(Path(grid.run_file(*key)), run)
        scored = score_study(study, grid.runs())
        write_metrics(Path("metrics.csv"), scored.metrics)
        write_metrics(Path("candidates.csv"), scored.candidates)
        write_metrics(Path("view_scores.csv"), scored.view_scores)
        write_best_models(Path("best_models.json"), study, scored)
        return load_results(presentation(study), Path("metrics.csv"), Path("best_models.json"))

    return make
