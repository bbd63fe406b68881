"""eggp, through the function under its scikit-learn wrapper."""

import csv
import io
import math
import re
import time
from dataclasses import dataclass
from itertools import groupby

from manyview.engines.contract import Candidate, Outcome, Support, Task, best_first
from manyview.expression.tree import Node, input_names
from manyview.model.parser import parse

REVISION = 1
SUPPORT = Support(
    package="eggp",
    version="1.0.16",
    aggregations=("worst",),
    parameter_cap=True,
    constants=False,
    constant_cap=False,
    uncertainties=False,
    seed=False,
    restarts=3,
)

_STOPS_EARLY_BY = 5  # seconds before its max_time

_NUMBER = r"-?(?:\d+(?:\.\d+)?(?:e-?\d+)?|Infinity|NaN)"
_PRINTED_LEAF = re.compile(rf"x\d+|{_NUMBER}")
_NUMPY_LEAF = re.compile(rf"t\[(\d+)\]|x\[:, (\d+)\]|({_NUMBER})")


@dataclass(frozen=True)
class Options:
    generations: int = 100
    population_size: int = 100
    optimizer_iterations: int = 50
    optimizer_repeats: int = 3


def start() -> None:
    import eggp

    eggp.version()  # starts the Haskell runtime


def search(task: Task, options: Options) -> Outcome:
    import eggp
    import numpy as np

    started, settings = time.monotonic(), task.settings
    n_inputs = task.views[0].X.shape[1]
    header = ",".join([*(f"x{column}" for column in range(n_inputs)), "y"])
    # Relative paths, because eggp splits them at spaces and colons.
    paths = [f"view{index}.csv" for index in range(len(task.views))]
    for path, view in zip(paths, task.views, strict=True):
        table = np.column_stack([view.X, view.y])
        np.savetxt(path, table, delimiter=",", header=header, comments="")
    limit = math.ceil(settings.time_limit)
    printed = eggp.eggp_run(
        dataset=" ".join(paths),
        gen=options.generations,
        nPop=options.population_size,
        maxSize=settings.max_size,
        nTournament=3,
        pc=0.9,
        pm=0.3,
        nonterminals=",".join("power" if name == "pow" else name for name in settings.operators),
        loss="MSE",
        optIter=options.optimizer_iterations,
        optRepeat=options.optimizer_repeats,
        nParams=settings.max_params,
        split=1,
        max_time=limit + _STOPS_EARLY_BY,
        simplify=0,
        trace=0,
        generational=0,
        dumpTo="",
        loadFrom="",
        varnames="",
        useFracBayes=0,
    )
    return Outcome(read_front(printed, n_inputs), timed_out=time.monotonic() - started >= limit)


def read_front(printed: str, n_inputs: int) -> list[Candidate]:
    """eggp prints a row for each model and view.

    A model's loss is the largest `loss_train` of its views. The column `maxloss` won't do: it is
    a stored fitness, which now and then belongs to another formula or to other values.
    """
    candidates = []
    for _, group in groupby(csv.DictReader(io.StringIO(printed)), key=lambda row: row["id"]):
        rows = list(group)
        if re.search("NaN|Infinity", rows[0]["Numpy"]):
            continue  # a rewrite folded an undefined value into the formula
        losses = [row["loss_train"] for row in rows]
        if "NA" in losses:
            continue  # the formula is undefined or overflows on some view
        thetas = [[float(value) for value in row["theta"].split(";") if value] for row in rows]
        parameters = {f"t{index}": values for index, values in enumerate(zip(*thetas, strict=True))}
        tree = _translate(rows[0]["Expression"], rows[0]["Numpy"], n_inputs)
        candidates.append(Candidate(tree, {}, parameters, max(map(float, losses))))
    return best_first(candidates)


def _translate(expression: str, numpy_form: str, n_inputs: int) -> Node:
    """Only `expression` brackets powers rightly; only `numpy_form` marks the parameters."""
    inputs = input_names(n_inputs)
    leaves = [
        f"t{parameter}" if parameter else inputs[int(column)] if column else f"({literal})"
        for parameter, column, literal in _NUMPY_LEAF.findall(numpy_form)
    ]
    # Version 2 rewrites divisions as Recip. An operand that needs brackets has its own.
    between = [text.replace("Recip(", "(1/") for text in _PRINTED_LEAF.split(expression)]
    return parse(
        "".join(text.lower() + leaf for text, leaf in zip(between, [*leaves, ""], strict=True))
    )
