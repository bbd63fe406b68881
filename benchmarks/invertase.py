"""Draws docs/images/invertase.png: what `--rates` finds in Michaelis and Menten's data of 1913.

Beside it stand the law with product inhibition and the 2025 paper's formulas. All are fitted to all
rows, under one noise, and get their evidence as a search gives it.
"""

import logging
from dataclasses import replace

import numpy as np
import pandas as pd
from common import published

from manyview import Result
from manyview.core.bundle import ROOT
from manyview.core.views import Dataset
from manyview.expression.system import System
from manyview.fitting.fit import fit_dataset
from manyview.report.plots.rivals import rivals_figure
from manyview.report.plots.style import house_style, save_figure
from manyview.search.rates.laws import RateBench
from manyview.search.weigh.candidates import Candidate
from manyview.search.weigh.evidence import weigh
from manyview.specifying.options import FitOptions
from manyview.specifying.specification import Specification
from manyview.studies.multiview.reproduction import TABLE2

SUCROSE = (333, 166.7, 83, 41.6, 20.8)  # mM, at the start of each run
INHIBITED = "dy/dt = V*(1 - y)/(K + S0*(1 - y) + c*S0*y); y_0 = 0"

logging.disable(logging.WARNING)
views = [
    replace(view, name=f"{first:g} mM", X=np.column_stack([view.X, 0 * view.y + first]))
    for view, first in zip(published("michaelis_menten"), SUCROSE, strict=True)
]
with_sucrose = Dataset(tuple(views), ("t", "S0"), "y", conditions=("S0",))
data = with_sucrose.without_conditions()
search = fit_dataset(data, FitOptions(rates=True))
print(Result.showing(search).summary(verbose=True), "\n")

shared = {"shared": ["V", "K", "c"], "errors": "constant"}
fits = {
    "--rates": fit_dataset(
        data,
        FitOptions(
            formula=str(search.model),
            errors="constant",
            shared=[search.model.labels()[one] for one in search.model.constant_names],
        ),
    ),
    "product inhibition": fit_dataset(
        replace(with_sucrose, conditions=()), FitOptions(formula=INHIBITED, **shared)
    ),
}
for row in pd.read_csv(TABLE2).query("dataset == 'michaelis_menten'").itertuples():
    fits[row.engine] = fit_dataset(data, FitOptions(formula=row.expression, errors="constant"))

bench = RateBench([replace(one, sigma=np.ones(len(one))) for one in views], knows_noise=False)
laws = {}
for name, fit in fits.items():
    spec = Specification.of_model(fit.model)
    if not isinstance(tree := spec.tree, System):
        spec = replace(spec, tree=System.made_of("X", {}, [], [tree]))
    free = spec.sharing_nothing()
    values = np.column_stack([spec.values[one] for one in free.parameters])
    marks = np.isin(free.parameters, spec.constants)
    laws[name] = Candidate(
        free.free_tree, values=values, is_shared=marks, is_bent=marks & False, is_raw=True
    )
weigh(bench, [*laws.values()], 1.0, None)
best = max(one.evidence for one in laws.values())
for name, fit in fits.items():
    rms = np.sqrt(fit.estimate.goodness["rss"][-1] / bench.n_rows)
    figures = f"{fit.estimate.criteria.n_values - 1} | {rms:.3f} | {laws[name].evidence - best:.1f}"
    print(f"| {name} | `{fit.model}` | {figures} |")
print(Result.showing(fits["product inhibition"]).summary())

drawn = {
    f"{name}: {fits[name].model}": fits[name] for name in ("--rates", "product inhibition", "eggp")
}
with house_style():
    models, residuals = (
        [get(one) for one in drawn.values()]
        for get in (lambda one: one.model, lambda one: one.estimate.residuals)
    )
    figure = rivals_figure(dict(zip(drawn, models, strict=True)), views, residuals, True, False)
    save_figure(ROOT / "docs/images/invertase.png", figure)
