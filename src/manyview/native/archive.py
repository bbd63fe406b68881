"""The best model found in each niche of size, parameter count and shape."""

import math
from typing import NamedTuple

import numpy as np

from manyview.kernel.jit import Array, Record, inline, inner
from manyview.kernel.randomness import below, uniform
from manyview.kernel.tokens import EXP, LOG, POW

_EXPONENTIAL, _POWER, _ODD = 1, 2, 4  # the bits of a shape
SHAPES = 8

_TOURNAMENT = 4
_MOST_DRAWS = 200  # of cells, many of which are empty
_GREED = 0.1  # the chance that a tournament is on loss alone, whatever the size


class Archive(NamedTuple):
    loss: Array  # infinite for an empty cell
    tokens: Array
    values: Array
    bar: Array  # the cell's loss in the current race; NaN until it is needed
    front: Array  # for each size, the lowest loss at that size or less


def new_archive(rules: Record, n_views: int) -> Archive:
    n_sizes, n_symbols = rules["max_size"] + 1, rules["max_params"] + rules["max_constants"]
    n_cells = n_sizes * (rules["max_params"] + 1) * SHAPES
    return Archive(
        np.full(n_cells, np.inf),
        np.zeros((n_cells, n_sizes), np.int32),
        np.zeros((n_cells, n_views, n_symbols + 1)),
        np.full(n_cells, np.nan),
        np.full(n_sizes, np.inf),
    )


@inline
def cells_a_size(archive: Archive) -> int:
    return len(archive.loss) // len(archive.front)


@inline
def cell_of(program: Record, archive: Archive) -> int:
    """Cells go by size, then by the number of parameters, then by shape."""
    return program.length * cells_a_size(archive) + program.n_params * SHAPES + _shape(program)


@inline
def _shape(program: Record) -> int:
    """Tells families of curves apart, so that an early winner can't oust the others."""
    has_exponential = has_power = False
    for node in range(program.length):
        if program.varies[node]:
            has_exponential |= program.kind[node] == EXP
            has_power |= program.kind[node] in (POW, LOG)
    # A coin toss that stays the same for a model, and flips with a constant more or less.
    n_constants = program.n_symbols - program.n_params
    is_odd = (program.kind[program.length - 1] + n_constants) % 2
    return _EXPONENTIAL * has_exponential + _POWER * has_power + _ODD * is_odd


@inner
def put(archive: Archive, cell: int, tokens: Array, values: Array, loss: float) -> None:
    size = cell // cells_a_size(archive)
    archive.loss[cell], archive.bar[cell] = loss, math.nan
    for node in range(size):
        archive.tokens[cell, node] = tokens[node]
    copy_values(values, archive.values[cell])
    for larger in range(size, len(archive.front)):
        archive.front[larger] = min(archive.front[larger], loss)


@inner
def copy_values(source: Array, target: Array) -> None:
    for view in range(len(target)):
        for column in range(target.shape[1]):
            target[view, column] = source[view, column]


@inner
def choose(archive: Archive, rules: Record) -> int:
    """A filled cell, or -1. Cells near the front, and near its low end, are favoured."""
    chosen, lowest, entrants = -1, math.inf, 0
    greed = uniform(rules) < _GREED
    for _ in range(_MOST_DRAWS):
        cell = below(rules, len(archive.loss))
        if archive.loss[cell] == math.inf:
            continue
        lag = archive.loss[cell] / (1.0 if greed else archive.front[cell // cells_a_size(archive)])
        if lag < lowest:
            chosen, lowest = cell, lag
        entrants += 1
        if entrants == _TOURNAMENT:
            break
    return chosen


def absorb(hall: Archive, finders: Array, archive: Archive, island: int) -> None:
    """`finders` holds each cell's island. Ties go to the lowest, so that timing can't matter."""
    better = (archive.loss < hall.loss) | ((archive.loss == hall.loss) & (island < finders))
    finders[better] = island
    for target, source in [
        (hall.loss, archive.loss),
        (hall.tokens, archive.tokens),
        (hall.values, archive.values),
    ]:
        target[better] = source[better]
    np.minimum(hall.front, archive.front, out=hall.front)


def clear(archive: Archive) -> None:
    archive.loss[:] = archive.front[:] = np.inf


def niche(archive: Archive, cell: int) -> tuple[int, int]:
    """The size and the number of parameters of the cell's models."""
    size, rest = divmod(cell, cells_a_size(archive))
    return size, rest // SHAPES
