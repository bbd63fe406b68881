"""Does a default `manyview fit` name each law of the library, and leave made-up laws unnamed?

A law has six views of 25 rows for each input, from its typical ranges, with 1% noise. Operators
beyond the default are passed if it needs them, and so is a larger size.
"""

import argparse
import logging

import numpy as np
import pandas as pd

from manyview import MultiViewRegressor, compare
from manyview.core.views import View
from manyview.expression import tree as trees
from manyview.expression.evaluate import evaluate
from manyview.model.parser import parse
from manyview.specifying.library.laws import load_library
from manyview.specifying.options import FitOptions
from manyview.stats.selection import RIVAL_NATS

VIEWS, ROWS_AN_INPUT, NOISE = 6, 25, 0.01
# Made-up laws join two of these.
PIECES = [
    "X",
    "X**2",
    "sqrt(X)",
    "1/X",
    "log(1 + {}*X)",
    "exp(-{}*X/3)",
    "1/({} + X)",
    "exp(-{}/X)",
]
PIECES += ["1/({} + X**2)", "exp(-(X - 3*{})**2)", "sqrt({} + X**2)", "X/({} + X**3)"]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--made-up", type=int, default=60)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--only", nargs="*", help="some of the library's laws")
arguments = parser.parse_args()


def simulate(law, random):
    views, n_rows = [], ROWS_AN_INPUT * len(law.inputs)
    for view in range(VIEWS):
        columns = [
            np.exp(random.uniform(*np.log(one.typical), n_rows))
            if one.log
            else random.uniform(*one.typical, n_rows)
            for one in law.inputs.values()
        ]
        values = {f".{name}": random.uniform(*one.typical) for name, one in law.values.items()}
        inputs = dict(zip(trees.input_names(len(columns)), columns, strict=True))
        views.append(
            noisy(view, np.column_stack(columns), evaluate(law.spec.tree, values | inputs), random)
        )
    return views


def noisy(view, X, y, random):
    return View(str(view), X, random.normal(y, NOISE * np.sqrt(np.mean(y**2))))


def stacked(views):
    X = pd.DataFrame(np.concatenate([view.X for view in views])).add_prefix("x")
    labels = np.repeat([view.name for view in views], [len(view) for view in views])
    return X, np.concatenate([view.y for view in views]), labels


def fit(views, **options):
    return MultiViewRegressor(threads=1, **options).fit(*stacked(views))


def holds_the_curves(name, formula, random):
    """Whether the name is right after all: the law fits this made-up one's noise-free curve."""
    x = np.linspace(0.3, 8, 60)
    y = evaluate(parse(formula), {"X": x} | dict(zip("ABC", random.uniform(1, 2, 3), strict=True)))
    return MultiViewRegressor(law=name).fit(x[:, None], y).goodness().r2.iloc[0] > 1 - 1e-10


logging.disable(logging.WARNING)
verdicts = []
for number, law in enumerate(load_library()):
    if arguments.only is not None and law.name not in arguments.only:
        continue
    views = simulate(law, np.random.default_rng([arguments.seed, number]))
    used = {node.operator for node in trees.walk(law.spec.tree) if isinstance(node, trees.Call)}
    operators = sorted({*FitOptions().operator_names, *used} - {"neg"})
    size = trees.size(law.spec.tree)
    fitted = fit(views, operators=operators, max_size=size if size > 20 else None)
    forms = [one.name for one in fitted.result_.shortlist]
    is_listed = law.name in (*forms, *fitted.ties_)
    verdicts.append("named" if fitted.name_ == law.name else "listed" if is_listed else "MISSED")
    print(f"{law.name:28}{verdicts[-1]:8}{fitted.name_ or fitted.model_}", flush=True)
print(f"{pd.Series(verdicts).value_counts().to_dict()}\n")

n_wrong, n_avoidable, gaps = 0, 0, []
for number in range(arguments.made_up):
    random = np.random.default_rng([arguments.seed, 1000 + number])
    one, other = random.choice(PIECES, 2, replace=False)
    formula = random.choice(["A*({}) + B*({})", "A*({})*({})"]).format(
        one.format("C"), other.format("C")
    )
    views, truths = [], []
    for view in range(VIEWS):
        x, values = (
            random.uniform(0.3, 8, ROWS_AN_INPUT),
            dict(zip("ABC", random.uniform(1, 2, 3), strict=True)),
        )
        truths.append(evaluate(parse(formula), values | {"X": x}))
        views.append(noisy(view, x[:, None], truths[-1], random))
    name = (fitted := fit(views)).name_
    is_wrong = name is not None and not holds_the_curves(name, formula, random)
    n_wrong += is_wrong
    if is_wrong:
        X, y, labels = stacked(views)
        misses = fitted.predict(X, labels).reshape(VIEWS, -1) - truths
        gaps.append(np.sqrt(np.mean(misses**2 / np.mean(np.square(truths), axis=1)[:, None])))
        weighed = compare(X, y, labels, formula=formula, model=fitted.model_).table["bic"]
        n_avoidable += weighed["model 1"] - weighed[formula] > 2 * RIVAL_NATS
    print(f"{formula:56}{'WRONG' * is_wrong:7}{name or ''}", flush=True)
print(f"{n_wrong} of {arguments.made_up} made-up laws got a wrong name.")
print(f"In {n_avoidable} of these, the true law has a clearly lower BIC than the named one.")
print(f"The named curves lie within {max(gaps, default=0):.2%} of the true ones.")
