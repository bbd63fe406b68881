"""How many textbook laws does `manyview fit` recover at its defaults?

Each has six views of 25 rows for each input. The chosen law counts if it has no more parameters
than the true one, and SciPy can refit it to noise-free values on ranges 1.2 times as wide.
"""

import argparse
from statistics import median

import numpy as np
from command import fit
from known_laws import error_after_refit, ranges, read_table, simulate, true_model

from manyview.fitting.request import Request

VIEWS, ROWS_AN_INPUT, STRETCH, TOLERANCE = 6, 25, 1.2, 1e-5

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--table", default="textbook", help="or practice, which is for tuning")
parser.add_argument("--noise", type=float, nargs="+", default=[0.01])
parser.add_argument("--draws", type=int, nargs="+", default=[0, 1, 2])
arguments = parser.parse_args()

for noise in arguments.noise:
    verdicts, times = [], []
    for draw in arguments.draws:
        for number, row in enumerate(read_table(arguments.table)):
            random, inputs = np.random.default_rng([draw, number]), ranges(row["inputs"])
            law, n_rows = true_model(row, VIEWS, random), ROWS_AN_INPUT * len(inputs)
            operators = ",".join([*Request().operator_names, row["extra_operators"]])
            options = ["--operators", operators] if row["extra_operators"] else []
            model, seconds, _ = fit(simulate(law, inputs, n_rows, random, noise), *options)
            wider = simulate(law, inputs, 4 * n_rows, random, stretch=STRETCH)
            is_law = model.n_params <= law.n_params and error_after_refit(model, wider) < TOLERANCE
            verdicts.append(is_law)
            times.append(seconds)
            verdict = "yes" if is_law else "NO"
            print(f"{row['name']:28}{verdict:4}{seconds:5.1f} s  {model.expression}", flush=True)
    print(
        f"Recovered {sum(verdicts)} of {len(verdicts)} at {noise:.0%} noise, "
        f"in a median of {median(times):.1f} CPU s and at most {max(times):.1f}.\n"
    )
