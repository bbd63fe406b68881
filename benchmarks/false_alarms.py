"""How often does `compare` reject, at the 5% level, that the views share a k which they do share?

Usage: false_alarms.py [TRIALS [WORD...]]. The last line gives the power where k does differ.
"""

import logging
import sys
from dataclasses import replace
from functools import partial

import numpy as np
from dependence import DOSE, TUNED, Case, doses, independent
from scipy.stats import f

from manyview.estimation.fitting import settle_specified
from manyview.fitting.fit import fit_dataset
from manyview.fitting.reading import read
from manyview.inference.estimate import Estimate
from manyview.inference.nested import nested_test
from manyview.specifying.options import FitOptions
from manyview.specifying.specification import Specification

N_VIEWS = 4
DEPENDENT = (
    *("independent, 24 rows", "serial, 60 rows", "serial, 25 rows", "summed, 12 fractions"),
    *("wells, 10 doses", "bars, right", "bars, a third", "bars, SEMs of 3", "tanks, 18"),
    *("fluctuating, 25 rows", "growing, 8 rows"),
)


def relative(random, t, curve):
    return {"y": curve * random.normal(1, 0.08, len(t))}


def with_outliers(random, t, curve):
    return {"y": random.normal(curve, np.where(random.random(len(t)) < 0.05, 20, 3))}


def unlike(random, t, curve):
    return {"y": random.normal(curve, 0.5 * 10 ** random.random())}


def with_other_rate(random, t, curve):
    return independent(random, t, curve * (0.3 + t) / (0.3 * random.lognormal(0, 0.15) + t))


saturation = partial(Case, DOSE, doses(8))
CASES = {
    **{name: TUNED[name] for name in DEPENDENT},
    "constant, 8 rows": saturation(independent),
    "relative": saturation(relative),
    "relative, named": saturation(relative, options={"errors": "relative"}),
    "outliers, robust": saturation(with_outliers, options={"robust": True}),
    "unlike between the views": saturation(unlike),
    "constant, where k does differ": saturation(with_other_rate),
}


def p_values(case, random):
    """Ours, and that of the plain F test. This is `compare` without its cross-validation."""
    data, settings = replace(case, n_views=N_VIEWS).data(random), case.settings()
    view, x, y, sigma = (settings.pop(name, None) for name in ("view", "x", "y", "sigma"))
    options = FitOptions.of(**settings)
    fuller = fit_dataset(read(data, options, view, x, y, sigma), options).estimate
    shared = Specification.of_model(fuller.model).sharing(["k"])
    spec = settle_specified(shared, fuller.views, fuller.method)
    simpler = Estimate(spec.model(fuller.views), fuller.views, fuller.method.of(spec), 0.95)
    before, after = (estimate.goodness["rss"][-1] for estimate in (simpler, fuller))
    spare = fuller.goodness["dof"][-1]
    plain = f.sf((before / after - 1) * spare / (N_VIEWS - 1), N_VIEWS - 1, spare)
    return nested_test(simpler, fuller).p, plain


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    trials, words = int(sys.argv[1]) if sys.argv[1:] else 1000, sys.argv[2:]
    for name, case in CASES.items():
        if words and not any(word in name for word in words):
            continue
        random = np.random.default_rng(0)
        ours, plain = np.mean(
            np.less([p_values(case, random) for _ in range(trials)], 0.05), axis=0
        )
        print(f"{name:32}{ours:.1%}; plain F test {plain:.1%}", flush=True)
