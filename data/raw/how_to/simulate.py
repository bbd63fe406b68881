"""Writes the simulated data of the manual's how-to pages, beside this file."""

from pathlib import Path

import numpy as np
import pandas as pd

HERE = Path(__file__).parent


def plate() -> pd.DataFrame:
    """Three compounds in triplicate, with one top and one bottom."""
    random, dose = np.random.default_rng(0), np.repeat([0, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30], 3)
    truths = {"compound A": (0.12, 1.0), "compound B": (0.9, 1.6), "compound C": (4.0, 1.0)}
    signals = {
        name: random.normal(8 + 92 / (1 + (dose / ec50) ** slope), 4).round(1)
        for name, (ec50, slope) in truths.items()
    }
    return pd.DataFrame({"dose (µM)": dose} | signals)


if __name__ == "__main__":
    plate().to_csv(HERE / "plate.csv", index=False)
