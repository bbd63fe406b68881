"""Looks for an exact sum among terms with whole powers, near those that a fit has come to.

Orthogonal least squares takes more terms than it needs. Once the right ones are all among them
the residual vanishes, and so do the others' coefficients.
"""

from collections.abc import Sequence

import numpy as np

from manyview.core.views import Floats
from manyview.native.pursuit.sample import EXACT

_MOST_PICKS = 20
_ROWS_A_PICK = 3
_NEW = 1e-14  # the least share of a column's square that the picked ones must leave


def exact_terms(
    wanted: Floats, logs: Floats, steps: Floats, seeds: Sequence[tuple[Floats, Floats]]
) -> list[tuple[int, Floats]] | None:
    """A seed is a column and its powers. A term is a seed's number, and powers of its own."""
    n_picks = min(_MOST_PICKS, len(wanted) // _ROWS_A_PICK)
    strides = np.exp(steps @ logs.T)
    room = (len(seeds) + n_picks) * len(steps)
    columns, powers = np.empty((room, len(wanted))), np.empty((room, logs.shape[1]))
    left, origins = np.empty(room), np.empty(room, int)
    basis, residual, n_columns = np.zeros((0, len(wanted))), wanted, 0

    def add_neighbours(origin: int, own: Floats) -> None:
        nonlocal n_columns
        new = slice(n_columns, n_columns + len(steps))
        block = strides * (seeds[origin][0] * np.exp(logs @ own))
        columns[new] = block = block / np.linalg.norm(block, axis=1, keepdims=True)
        powers[new], origins[new] = own + steps, origin
        left[new] = 1 - np.sum((block @ basis.T) ** 2, axis=1)
        n_columns = new.stop

    for origin, (_, own) in enumerate(seeds):
        add_neighbours(origin, own)
    picked = []
    for number in range(n_picks):
        gains = (columns[:n_columns] @ residual) ** 2 / left[:n_columns]
        gains = np.where(left[:n_columns] > _NEW, gains, 0)
        best = number * len(steps) if number < len(seeds) else int(np.argmax(gains))
        if not gains[best] > 0:
            continue
        direction = columns[best]
        for _ in range(2):  # once leaves too much rounding
            direction = direction - direction @ basis.T @ basis
        direction = direction / np.linalg.norm(direction)
        basis, residual = (
            np.vstack([basis, direction]),
            residual - (residual @ direction) * direction,
        )
        left[:n_columns] -= (columns[:n_columns] @ direction) ** 2
        picked.append((int(origins[best]), powers[best]))
        if np.mean(residual**2) < EXACT:
            return picked
        if number >= len(seeds):
            add_neighbours(*picked[-1])
    return None
