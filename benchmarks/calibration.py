"""Sets the two numbers that turn a search's scores into weights.

`calibration.py simulate` searches simulations of the laws that may be tuned on, which takes half a
CPU hour. It keeps each search's scores, and which of them were of the true law, in
calibration.json.xz. Without `simulate`, it only fits the numbers to that file, by maximum
likelihood. They belong in src/manyview/search/weigh/posterior.py.
"""

import json
import lzma
import sys
from multiprocessing import Pool
from pathlib import Path
from unittest.mock import patch

import numpy as np
from command import search
from common import is_true_law, law_table
from scipy.optimize import minimize

from manyview.search import formulas
from manyview.search.weigh.posterior import CALIBRATION, Calibration, family_weights, reweighed
from manyview.studies.race.known_laws import experiment

STORED = Path(__file__).with_name("calibration.json.xz")
TABLES = "textbook", "practice", "long"
DESIGNS = (0.05, 10), (0.01, 25)  # the noise, and the rows in a view
KEPT = 40  # families of a search. The others have next to no weight.


def simulate(row, key, noise, n_rows):
    """Each family's score and prior. Then for each finalist: its family, the chance of its sharing,
    the nats that the edge counts against it, and whether it is the true law."""
    law, split = experiment(row, key, noise, n_rows)
    answer, seen = formulas.answer, {}

    def watched(families, finisher, *others):
        seen.update(answer=answer(families, finisher, *others))
        seen.update(laws=[kin for kin in families if not finisher.is_level(kin)][:KEPT])
        return seen["answer"]

    with patch.object(formulas, "answer", watched):
        search(split.train, row)
    laws = seen["laws"]
    entries = [entry for entry in seen["answer"].entries if entry.kin in laws]
    # Longer laws that contain the true one pass its test too. Only the first of them counts.
    true = next((entry for entry in entries if is_true_law(entry.model, law, split.test)), None)
    return {
        "scores": [round(kin.score - laws[0].score, 2) for kin in laws],
        "nats": [round(kin.nats, 2) for kin in laws],
        "finalists": [
            [
                laws.index(entry.kin),
                round(entry.hypothesis.chance, 3),
                round(entry.edge_nats, 2),
                entry is true,
            ]
            for entry in entries
        ],
    }


def weights_and_truths(case, calibration):
    scores, nats = np.array([case["scores"], case["nats"]])
    weights = family_weights(scores, nats, calibration=calibration)
    places, chances, edge_nats, is_true = map(np.array, zip(*case["finalists"], strict=True))
    return reweighed(weights[places] * chances, edge_nats, calibration), is_true


def surprise(numbers, cases):
    """Each finalist is true or not. One in a thousand is taken to be mislabelled."""
    pairs = [weights_and_truths(case, Calibration(*numbers)) for case in cases]
    weights, is_true = map(np.concatenate, zip(*pairs, strict=True))
    return -np.log(1e-3 + np.where(is_true, weights, 1 - weights)).sum()


def show(cases, calibration):
    pairs = [weights_and_truths(case, calibration) for case in cases]
    weights, is_true = map(np.concatenate, zip(*pairs, strict=True))
    for low, high in ((0.02, 0.1), (0.1, 0.3), (0.3, 0.6), (0.6, 0.85), (0.85, 1.01)):
        near = (low <= weights) & (weights < high)
        shares = f"{weights[near].mean():.0%} are true in {is_true[near].mean():.0%}"
        print(f"{near.sum():4} laws of mean weight {shares}.")


if __name__ == "__main__":
    if sys.argv[1:] == ["simulate"]:
        rows = [row for table in TABLES for row in law_table(table)]
        jobs = [
            (row, [7, number], *design) for number, row in enumerate(rows) for design in DESIGNS
        ]
        with Pool() as pool:
            STORED.write_bytes(lzma.compress(json.dumps(pool.starmap(simulate, jobs, 1)).encode()))
    cases = json.loads(lzma.decompress(STORED.read_bytes()))
    best = Calibration(*minimize(surprise, CALIBRATION, cases, "Nelder-Mead").x.round(2).tolist())
    print(f"On {len(cases)} searches: {best}")
    show(cases, best)
