"""Does `manyview fit` give the same answer in other units, and with another seed?

The data are the five studied datasets, the examples, and the tables in the mirror's real/ folder.
Curves are the same if they differ nowhere by more than a thousandth of the view's largest value.
Other units must give the same verdict and curves. Another seed must give the same verdict, and the
same curves if the law is identified.
"""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from command import search
from common import DATASETS, published

from manyview.api.result import Result
from manyview.core.bundle import ROOT
from manyview.core.views import Floats, View
from manyview.data.readers import read_dataset
from manyview.data.roles.columns import Columns

X_FACTOR, Y_FACTOR, TOLERANCE = 60, 25.4, 1e-3
REAL = {
    "cefamandole.csv": Columns("Subject"),
    "chinchilla.csv": Columns(),
    "isotherms.csv": Columns("view", ["pressure"]),
    "metabolic_rate.csv": Columns(x=["BodySize"]),
    "sinapis.csv": Columns("Herbicide"),
}


def datasets() -> Iterator[tuple[str, Sequence[View]]]:
    yield from ((name, published(name)) for name in DATASETS)
    for path in sorted((ROOT / "data/raw/examples").glob("*.csv")):
        sigma = "sigma" if "sigma" in path.read_text() else None
        yield path.stem, read_dataset([path], Columns(sigma=sigma)).views
    real = Path(os.environ["MANYVIEW_DATA_MIRROR"], "real")
    for name, columns in REAL.items():
        yield Path(name).stem, read_dataset([real / name], columns).views
    galaxies = {path.stem: np.loadtxt(path) for path in sorted(real.glob("sparc/*.dat"))}
    yield (
        "sparc",
        [View(name, rows[:, :1], rows[:, 1], rows[:, 2]) for name, rows in galaxies.items()],
    )
    wide = pd.read_csv(real / "vinclozolin_wide.csv", index_col=0)
    runs = {str(name): run.dropna() for name, run in wide.items()}
    yield (
        "vinclozolin",
        [View(n, r.index.to_numpy()[:, None], r.to_numpy()) for n, r in runs.items()],
    )


def in_other_units(view: View) -> View:
    sigma = None if view.sigma is None else view.sigma * Y_FACTOR
    return View(view.name, view.X * X_FACTOR, view.y * Y_FACTOR, sigma)


def curves(result: Result, views: Sequence[View]) -> Floats:
    return np.concatenate([result.model.predict(view.X, view.name) / view.scale for view in views])


if __name__ == "__main__":
    verdicts: dict[str, list[bool]] = {"units": [], "seed": []}
    for name, views in datasets():
        (first, seconds), converted = search(views), [*map(in_other_units, views)]
        print(f"{name:20}{first.verdict:11}{seconds:5.1f} s  {first.model.expression}")
        others = (converted, search(converted)[0]), (views, search(views, random_state=1)[0])
        for (change, same), (own, other) in zip(verdicts.items(), others, strict=True):
            gap = np.abs(curves(other, own) - curves(first, views)).max()
            may_differ = change == "seed" and first.verdict != "identified"
            same.append(bool(other.verdict == first.verdict and (may_differ or gap < TOLERANCE)))
            print(
                f"  other {change:6}{'same' if same[-1] else 'NO':5}{other.verdict:11}{gap:8.1e}",
                flush=True,
            )
    for change, same in verdicts.items():
        print(f"Other {change}: the same answer on {sum(same)} of {len(same)}.")
