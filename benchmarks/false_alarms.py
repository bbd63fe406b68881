"""How often does `compare` reject, at the 5% level, that the views share a Km which they do share?

Usage: false_alarms.py [TRIALS]. The last lines give the power where Km does differ.
"""

import logging
import sys

import numpy as np
import pandas as pd
from scipy.stats import f

from manyview.estimation.fitting import settle_specified
from manyview.fitting.fit import fit_dataset
from manyview.fitting.reading import read
from manyview.inference.estimate import Estimate
from manyview.inference.nested import nested_test
from manyview.specifying.options import FitOptions
from manyview.specifying.specification import Specification

N_VIEWS, X = 5, np.geomspace(0.5, 64, 8)
VIEW = np.repeat(range(N_VIEWS), len(X))
NOISES = {
    "constant": lambda random, curve: random.normal(curve, 3),
    "relative": lambda random, curve: curve * random.normal(1, 0.08, len(curve)),
    "outliers": lambda random, curve: random.normal(
        curve, np.where(random.random(len(curve)) < 0.05, 20, 3)
    ),
    "unlike": lambda random, curve: random.normal(curve, 0.5 * 1.8**VIEW),
}
CASES = [
    ("constant", {}),
    ("relative", {}),
    ("relative", {"errors": "relative"}),
    ("constant", {"robust": True}),
    ("outliers", {"robust": True}),
    ("unlike", {}),
    ("unlike", {"errors": "constant"}),
]


def p_values(noise, options, random, spread=0.0):
    """Ours, and that of the plain F test. This is `compare` without its cross-validation."""
    x, km = np.tile(X, N_VIEWS), 4 * np.exp(np.linspace(-spread, spread, N_VIEWS))
    curve = random.uniform(70, 130, N_VIEWS)[VIEW] * x / (km[VIEW] + x)
    data = pd.DataFrame({"view": VIEW, "x": x, "y": NOISES[noise](random, curve)})
    options = FitOptions(formula="V*x/(Km + x)", **options)
    fuller = fit_dataset(read(data, options, None, (), None, None), options).estimate
    spec = settle_specified(
        Specification.of_model(fuller.model).sharing(["Km"]), fuller.views, fuller.method
    )
    simpler = Estimate(spec.model(fuller.views), fuller.views, fuller.method.of(spec), 0.95)
    squares, spare = [one.goodness["rss"][-1] for one in (simpler, fuller)], len(x) - 2 * N_VIEWS
    plain = f.sf((squares[0] / squares[1] - 1) * spare / (N_VIEWS - 1), N_VIEWS - 1, spare)
    return nested_test(simpler, fuller)[-1], plain


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    trials = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    for (noise, options), spread in [*((case, 0) for case in CASES), (CASES[0], 0.2)]:
        random = np.random.default_rng(0)
        ours, plain = np.mean(
            np.less([p_values(noise, options, random, spread) for _ in range(trials)], 0.05), axis=0
        )
        print(
            f"{noise} noise, {options}, spread {spread}: {ours:.1%}; plain F test {plain:.1%}",
            flush=True,
        )
