"""How often do 95% intervals hold the truth at default settings, if errors depend on each other?

Usage: dependence.py [FITS [WORD...]], for the cases whose names have one of the words. The odds of
the prior were set on the `TUNED` cases, and the `FRESH` ones were written afterwards. Each line has
the coverage of each value, that of the confidence band, and the median width over that of plain
least squares.
"""

import logging
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd

import manyview

RISE, DECAY, DOSE = "A*(1 - exp(-k*t))", "A*exp(-k*t)", "A*t/(k + t)"
CURVES = {
    RISE: lambda t, A, k: A * -np.expm1(-k * t),
    DECAY: lambda t, A, k: A * np.exp(-k * t),
    DOSE: lambda t, A, k: A * t / (k + t),
}
LOGISTIC = "dy/dt = k*y*(1 - y/A)"


@dataclass(frozen=True)
class Case:
    """`rows` draws the columns of one view, from a generator, the inputs and the true curve."""

    formula: str
    inputs: Callable
    rows: Callable
    n_views: int = 1
    truth: dict = field(default_factory=lambda: {"A": 100.0, "k": 0.3})
    options: dict = field(default_factory=dict)

    def curve(self, t, A):
        if self.formula == LOGISTIC:
            return logistic(self.truth["k"] * t, A)
        return CURVES[self.formula](t, A, self.truth["k"])

    def data(self, random):
        """The views differ in their amplitudes."""
        views = []
        for view in range(self.n_views):
            t, A = self.inputs(random), self.truth["A"] * (1 + view / (2 * self.n_views))
            curve = self.curve(t, A)
            columns = {"view": view, "t": t, "A": A, "curve": curve}
            views.append(pd.DataFrame(columns | self.rows(random, t, curve)))
        return pd.concat(views, ignore_index=True)

    def settings(self):
        return {"x": "t", "y": "y", "view": "view", "formula": self.formula, **self.options}


def logistic(age, A):
    return A / (1 + 19 * np.exp(-age))


def even(count, end=12.0, repeats=1):
    return lambda random: np.linspace(end / count, end, count).repeat(repeats)


def uneven(count, end=12.0):
    return lambda random: np.sort(random.uniform(0, end, count))


def doses(count, repeats=1):
    return lambda random: np.geomspace(0.03, 10, count).repeat(repeats)


def independent(random, t, curve, size=3.0):
    return {"y": random.normal(curve, size)}


def serial(random, t, curve, correlation, in_time=False):
    """AR(1) from row to row, or with that correlation over the mean gap."""
    steps = np.diff(t) / np.diff(t).mean() if in_time else np.ones(len(t) - 1)
    errors = [random.normal()]
    for carry in correlation**steps:
        errors.append(carry * errors[-1] + np.sqrt(1 - carry**2) * random.normal())
    return {"y": curve + 3 * np.array(errors)}


def summed(random, t, curve, share=0.1, size=0.0):
    fractions = np.diff(curve, prepend=0)
    return {"y": np.cumsum(random.normal(fractions, np.hypot(share * fractions, size)))}


def in_wells(random, t, curve, shared=4.0, own=2.0):
    distinct, places = np.unique(t, return_inverse=True)
    return {"y": random.normal(curve + random.normal(0, shared, len(distinct))[places], own)}


def with_bars(random, t, curve, understated=3.0, scatter=0.0):
    bars = random.uniform(0.5, 2, len(t))
    return {"y": random.normal(curve, np.hypot(understated * bars, scatter)), "s": bars}


def with_sems(random, t, curve, count=3):
    wells = random.normal(curve[:, None], 5, (len(t), count))
    return {"y": wells.mean(axis=1), "s": wells.std(axis=1, ddof=1) / np.sqrt(count)}


def in_tanks(random, t, curve, correlation=0.1, count=20):
    size = 1 / correlation - 1 if correlation else 1e9
    return {"y": random.binomial(count, random.beta(size * curve, size * (1 - curve))), "n": count}


def fluctuating(random, t, curve, share=0.3, rate=0.6):
    """Over each gap, the rate is off by this share."""
    age = np.cumsum(np.diff(t, prepend=0) * rate * random.normal(1, share, len(t)))
    return {"y": random.normal(logistic(age, curve[-1] / logistic(rate * t[-1], 1)), 1)}


def growing(random, t, curve, power=1.0):
    return {"y": random.normal(curve, 15 * (curve / 100) ** power)}


SHARED, BARS, TANKS = {"shared": "k"}, {"sigma": "s"}, {"trials": "n"}
CHANCES, LOW_CHANCES = {"A": 0.8, "k": 0.2}, {"A": 0.6, "k": 0.15}
GROWTH = {"A": 100.0, "k": 0.6}
TUNED = {
    "independent, 24 rows": Case(RISE, even(24), independent),
    "independent, 8 rows": Case(RISE, even(8), independent),
    "independent, 24 rows of a decay": Case(DECAY, even(24), independent),
    "independent, 8 rows of a decay": Case(DECAY, even(8), independent),
    "independent, 24 precise rows": Case(RISE, even(24), partial(independent, size=0.2)),
    "independent, 8 precise rows": Case(RISE, even(8), partial(independent, size=0.2)),
    "independent, 8 doses in triplicate": Case(DOSE, doses(8, 3), independent),
    "independent, 4 uneven views of 12": Case(DECAY, uneven(12), independent, 4, options=SHARED),
    "independent, 24 rows of a rate law": Case(LOGISTIC, even(24, 15), independent, truth=GROWTH),
    "serial, 60 rows": Case(RISE, even(60), partial(serial, correlation=0.8)),
    "serial, weaker": Case(RISE, even(60), partial(serial, correlation=0.4)),
    "serial, 25 rows": Case(DECAY, even(25), partial(serial, correlation=0.7)),
    "serial, uneven in time": Case(
        RISE, uneven(40), partial(serial, correlation=0.8, in_time=True)
    ),
    "serial, uneven by row": Case(RISE, uneven(40), partial(serial, correlation=0.7)),
    "serial, 4 views": Case(RISE, even(20), partial(serial, correlation=0.6), 4, options=SHARED),
    "summed, 12 fractions": Case(RISE, even(12), summed),
    "summed, 20 uneven": Case(RISE, uneven(20), summed),
    "summed, constant errors": Case(RISE, even(12, 8), partial(summed, share=0, size=0.7)),
    "summed, 3 views": Case(RISE, even(10), partial(summed, share=0.05), 3, options=SHARED),
    "wells, 10 doses": Case(DOSE, doses(10, 3), in_wells),
    "wells, weaker": Case(DOSE, doses(10, 3), partial(in_wells, shared=1.5)),
    "wells, 3 views of duplicates": Case(DOSE, doses(7, 2), in_wells, 3, options=SHARED),
    "bars, right": Case(DECAY, even(15), partial(with_bars, understated=1), options=BARS),
    "bars, a third": Case(DECAY, even(15), with_bars, options=BARS),
    "bars, two thirds": Case(DECAY, uneven(15), partial(with_bars, understated=1.5), options=BARS),
    "bars, and a scatter": Case(
        DECAY, even(15), partial(with_bars, understated=1, scatter=2), 3, options=BARS | SHARED
    ),
    "bars, SEMs of 3": Case(DECAY, even(15), with_sems, options=BARS),
    "bars, SEMs of 5": Case(RISE, uneven(10), partial(with_sems, count=5), options=BARS),
    "tanks, 18": Case(DECAY, even(6, 10, 3), in_tanks, truth=CHANCES, options=TANKS),
    "tanks, alike": Case(
        DECAY, even(6, 10, 3), partial(in_tanks, correlation=0), truth=CHANCES, options=TANKS
    ),
    "tanks, weaker": Case(
        DECAY, uneven(12, 10), partial(in_tanks, correlation=0.04), truth=CHANCES, options=TANKS
    ),
    "fluctuating, 25 rows": Case(LOGISTIC, even(25, 15), fluctuating, truth=GROWTH),
    "fluctuating, weaker and uneven": Case(
        LOGISTIC, uneven(20, 15), partial(fluctuating, share=0.1), truth=GROWTH
    ),
    "fluctuating, 40 rows, 3 views": Case(
        LOGISTIC, even(40, 15), partial(fluctuating, share=0.2), 3, GROWTH, SHARED
    ),
    "growing, 8 rows": Case(DECAY, lambda random: np.linspace(0, 10, 8), growing),
    "growing, 8 rows as a root": Case(RISE, uneven(8), partial(growing, power=0.5)),
}
FRESH = {
    "independent, 24 doses": Case(DOSE, doses(24), independent),
    "independent, 8 uneven rows": Case(RISE, uneven(8), partial(independent, size=5)),
    "independent, 6 views of 8": Case(RISE, even(8), independent, 6),
    "serial, 200 rows": Case(DECAY, even(200), partial(serial, correlation=0.9)),
    "serial, 100 rows, weak": Case(DOSE, even(100, 3), partial(serial, correlation=0.25)),
    "serial, 6 uneven views": Case(
        DECAY, uneven(15), partial(serial, correlation=0.7, in_time=True), 6, options=SHARED
    ),
    "summed, 30 fractions": Case(DOSE, even(30, 2), partial(summed, share=0.2)),
    "summed, 4 uneven views": Case(RISE, uneven(9), summed, 4),
    "wells, 6 doses of 6": Case(DOSE, doses(6, 6), partial(in_wells, shared=2)),
    "wells, 16 times in duplicate": Case(DECAY, even(16, 10, 2), partial(in_wells, shared=3)),
    "bars, half, 4 views": Case(
        RISE, uneven(8), partial(with_bars, understated=2), 4, options=BARS
    ),
    "bars, SEMs of 4, 3 views": Case(
        DOSE, doses(9), partial(with_sems, count=4), 3, options=BARS | SHARED
    ),
    "tanks, 3 views of 50": Case(
        DECAY, even(8, 10), partial(in_tanks, correlation=0.03, count=50), 3, LOW_CHANCES, TANKS
    ),
    "fluctuating, 2 uneven views": Case(
        LOGISTIC, uneven(30, 14), partial(fluctuating, share=0.25), 2, GROWTH
    ),
    "growing, 8 uneven rows": Case(DECAY, uneven(8, 8), partial(growing, power=0.8)),
}
CASES = TUNED | {f"fresh: {name}": case for name, case in FRESH.items()}


def experiment(case, random):
    """Whether the intervals and the band hold, the ratio of widths, and what was found."""
    data = case.data(random)
    result = manyview.fit(data, **case.settings())
    ends, band = result.intervals(), result.band(data)
    truths = {"A": data.groupby("view").A.first().to_numpy(), "k": case.truth["k"]}
    held = [
        np.mean(((own := ends.xs(name, level="name")).low <= true) & (true <= own.high))
        for name, true in truths.items()
    ]
    held.append(data.curve.between(band.lower, band.upper).mean())
    inflation = result.estimate.inflation
    return held, inflation.usual if inflation else 1.0, result.estimate.dependence


def main(n_fits, words):
    for name, case in CASES.items():
        if words and not any(word in name for word in words):
            continue
        random = np.random.default_rng(0)
        held, widths, found = zip(*(experiment(case, random) for _ in range(n_fits)), strict=True)
        figures = " ".join(f"{share:.1%}" for share in np.mean(held, axis=0))
        kinds = ", ".join(f"{kind} {n / n_fits:.0%}" for kind, n in Counter(found).most_common(2))
        print(f"{name:44}{figures}; width {np.median(widths):.2f}; {kinds}", flush=True)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 500, sys.argv[2:])
