"""Is a default search as sure as the data are?

Each law has six views, and noise that is a share of each view's root mean square. A law counts as
the true one if it has no more parameters, and SciPy can refit it to noise-free values on ranges 1.2
times as wide. Bands are judged at fresh inputs within each view's range.
"""

import argparse
from dataclasses import replace
from itertools import chain
from multiprocessing import get_context

import numpy as np
from command import search
from common import is_true_law, law_table

from manyview.core.views import View
from manyview.inference.bands import band
from manyview.studies.race.known_laws import experiment
from manyview.studies.race.law_table import ranges

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--table", default="fresh", help="or textbook, practice or long, for tuning")
parser.add_argument("--rows", type=int, default=10, help="in a view, for each input")
parser.add_argument("--noise", type=float, default=0.05)
parser.add_argument("--draw", type=int, default=0)
parser.add_argument("--next", action="store_true", help="also measure where it advises")
arguments = parser.parse_args()


def true_entries(result, law, clean):
    """Longer laws that contain the true one pass its test too. Only the first of them counts."""
    true = next((one for one in result.shortlist if is_true_law(one.model, law, clean)), None)
    return [one is true for one in result.shortlist]


@np.errstate(divide="ignore")
def coverage_and_width(result, law, split):
    """The width is beside that of the true formula's band."""
    own, holds, widths = search(split.train, formula=law.expression)[0].model, [], []
    for view, clean in zip(split.train, split.test, strict=True):
        inside = clean.take(np.all((view.box[0] <= clean.X) & (view.box[1] >= clean.X), axis=1))
        low, high = band(result.model, inside.X, view.name, "confidence", 0.95)
        least, most = band(own, inside.X, view.name, "confidence", 0.95)
        holds += [*((low <= inside.y) & (inside.y <= high))]
        widths += [*((high - low) / (most - least))]
    return np.mean(holds), np.nanmedian(widths)


def weight_after(places, row, law, split, random):
    """The true law's, with a new row at each place, which is a view's name and inputs."""
    views = []
    for view in split.train:
        X = np.reshape([x for name, x in places if name == view.name], (-1, view.X.shape[1]))
        size = np.sqrt(np.mean(law.predict(view.X, view.name) ** 2))
        y = law.predict(X, view.name) + random.normal(0, arguments.noise * size, len(X))
        new = View(view.name, X, y).take(np.isfinite(y))
        views.append(replace(view, X=np.vstack([view.X, new.X]), y=np.append(view.y, new.y)))
    result = search(views, row)[0]
    return np.dot(true_entries(result, law, split.test), [one.weight for one in result.shortlist])


def advice_pays(result, row, law, split):
    random = np.random.default_rng(0)
    advised = [
        (one["view"], [*one["inputs"].values()]) for one in result.next for _ in range(one["rows"])
    ]
    anywhere = [
        (
            split.train[at % len(split.train)].name,
            [span.draw(random, 1)[0] for span in ranges(row["inputs"])],
        )
        for at in range(len(advised))
    ]
    ours, theirs = (weight_after(one, row, law, split, random) for one in (advised, anywhere))
    return ours > theirs


def trial(number, row):
    """Its figures, each listed law's weight and truth, and whether the advice paid."""
    law, split = experiment(row, [arguments.draw, number], arguments.noise, arguments.rows)
    result, seconds = search(split.train, row)
    is_true = true_entries(result, law, split.test)
    weights = [(one.weight, right) for one, right in zip(result.shortlist, is_true, strict=True)]
    covered, width = coverage_and_width(result, law, split)
    verdicts = result.verdict == "identified", result.verdict == "no_law"
    advice = []
    if arguments.next and result.verdict == "ambiguous" and any(is_true) and result.next:
        advice.append(advice_pays(result, row, law, split))
    place = is_true.index(True) + 1 if any(is_true) else "-"
    print(
        f"{number:3} {row['name'][:24]:25}{place:>2} {result.verdict:11}"
        f"{result.shortlist[0].weight:4.0%}{covered:5.0%}{width:5.1f}{seconds:5.1f} s  "
        f"{result.model.expression}",
        flush=True,
    )
    return [any(is_true), is_true[0], *verdicts, covered, width, seconds], weights, advice


with get_context("fork").Pool() as pool:
    cases, weights, advice = zip(
        *pool.starmap(trial, enumerate(law_table(arguments.table)), 1), strict=True
    )
weights, advice = [*chain(*weights)], [*chain(*advice)]

listed, chosen, sure, refused, covered, width, seconds = np.transpose(cases)
print(
    f"Of {len(cases)} laws, {listed.sum():.0f} are on the shortlist, and {chosen.sum():.0f} chosen."
)
print(
    f"{sure.sum():.0f} are identified, {sure @ chosen:.0f} rightly. {refused.sum():.0f} get no_law."
)
print(
    f"Bands hold {covered.mean():.1%}, at a median {np.median(width):.2f} times the true formula's."
)
weight, right = np.transpose(weights)
for low, high in ((0.02, 0.1), (0.1, 0.3), (0.3, 0.6), (0.6, 0.85), (0.85, 1.01)):
    if (near := (low <= weight) & (weight < high)).any():
        print(
            f"{near.sum():3} laws of mean weight {weight[near].mean():.0%} "
            f"are right in {right[near].mean():.0%}."
        )
if advice:
    print(f"Measuring as advised beats as many random rows in {sum(advice)} of {len(advice)}.")
print(f"A search takes a median {np.median(seconds):.1f} CPU s.")
