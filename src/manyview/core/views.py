"""Views: the related tables that one law should explain."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class View:
    name: str
    X: Floats  # rows by inputs
    y: Floats
    sigma: Floats | None = None

    def __len__(self) -> int:
        return len(self.y)

    @property
    def scale(self) -> float:
        """What scores divide residuals by: max|y|, or 1 where y is all zero."""
        return float(np.max(np.abs(self.y))) or 1.0

    @property
    def error_scale(self) -> float | Floats:
        """What makes residuals comparable between views."""
        return self.scale if self.sigma is None else self.sigma

    def take(self, rows: NDArray[Any]) -> "View":
        sigma = None if self.sigma is None else self.sigma[rows]
        return View(self.name, self.X[rows], self.y[rows], sigma)


@dataclass(frozen=True)
class Dataset:
    """Views, with the names that their columns have in the user's files."""

    views: tuple[View, ...]
    inputs: tuple[str, ...]
    output: str
    view_column: str | None = None
    sigma_column: str | None = None


@dataclass(frozen=True)
class Split:
    """The same views twice: their training rows and their test rows."""

    train: tuple[View, ...]
    test: tuple[View, ...]
    corrupted: tuple[View, ...] = ()  # further views, which engines get and scores leave out

    @cached_property
    def whole(self) -> list[View]:
        """Without the uncertainties, which scores don't use."""
        return [
            View(train.name, np.concatenate([train.X, test.X]), np.concatenate([train.y, test.y]))
            for train, test in zip(self.train, self.test, strict=True)
        ]

    @cached_property
    def scales(self) -> list[float]:
        return [view.scale for view in self.whole]
