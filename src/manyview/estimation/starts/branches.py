"""Puts all views on the same branch of a law that has several ways to give one curve.

Two exponentials can swap rates, and a sigmoid can swap its ends if its steepness changes sign. Each
such *move* is tried on all views. If the other values can make up for it, the law has that
symmetry, and all views go to one side of it.
"""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from manyview.core.views import Array, Floats
from manyview.estimation.starts.phases import Phase, find_phases
from manyview.estimation.starts.screener import Screener
from manyview.estimation.starts.waves import angles
from manyview.expression.algebra import is_call, terms_of
from manyview.expression.system import System
from manyview.expression.tree import Call, Node, Symbol, role, symbols, walk
from manyview.model.problem import Problem

_PASSES = 3  # enough to sort four alike terms
_STEPS = 40
_SAME_LOSS = 1e-5
_BOUNDED_LOSS = 0.1  # of the variance of y, which a bound may cost on the usual side
_HIGH_AND_LOW = (("top", "bottom"), ("max", "min"), ("upper", "lower"))


@dataclass(frozen=True)
class _Move:
    """By column. The first that it names tells its two sides apart."""

    swapped: tuple[tuple[int, int], ...] = ()
    negated: tuple[int, ...] = ()
    turned: Phase | None = None  # by half a cycle
    # Amplitudes that go with the swapped values. They are refitted, but may be far from each other.
    along: tuple[tuple[int, int], ...] = field(default=(), compare=False)

    @property
    def columns(self) -> list[int]:
        return (
            [*(one for pair in self.swapped for one in pair), *self.negated]
            if not self.turned
            else [self.turned.column]
        )

    def applied(self, values: Floats) -> Floats:
        moved = values.copy()
        for pair in (*self.swapped, *self.along):
            moved[:, pair] = values[:, pair[::-1]]
        moved[:, self.negated] *= -1
        if self.turned:
            moved[:, self.turned.column] += self.turned.cycle(values) / 2
        return moved

    def is_usual(self, values: Floats, other: Floats) -> Array:
        """Rising order and positive values are."""
        if self.swapped:
            return values[:, self.swapped[0][0]] <= values[:, self.swapped[0][1]]
        if self.negated:
            return values[:, self.negated[0]] >= 0
        flips = np.delete(np.sign(values) - np.sign(other), self.columns, axis=1)
        return flips[np.arange(len(flips)), (flips != 0).argmax(axis=1)] >= 0


def align(screener: Screener, values: Floats, like: Mapping[str, float] | None = None) -> None:
    """Changes `values`. The user's starts choose the side, or else the values that it should be
    `like`, or else names such as Top and Bottom."""
    starts = screener.problem.starts or like or {}
    start = np.array([starts.get(name, math.nan) for name in screener.columns])
    ends = _named_ends(screener.problem.names)
    if isinstance(system := screener.tree, System):  # a move changes its unmeasured states too
        used = {name for part in (*system.rates, *system.outputs) for name in symbols(part)}
        used |= {name for scale in system.dose_scale for name in symbols(scale)}
        if used & {*np.compress(screener.is_own, screener.columns)}:
            _follow_the_typical_view(screener, values)
        return
    phases = find_phases(screener)
    _follow_the_typical_view(screener, values)
    moves = list(dict.fromkeys(_moves(screener, phases)))
    if ends and np.isnan(start).all() and screener.is_own[[*ends]].sum() == 1:
        _share_the_named_end(screener, values, moves, ends)
    for _ in range(_PASSES):
        before = values.copy()
        moves = [move for move in moves if _settle(screener, values, move, start, ends)]
        if np.array_equal(values, before):
            break
    for phase in phases:
        wrapped, (low, high) = (
            phase.wrapped(values, start[phase.column]),
            screener.bounds[:, phase.column],
        )
        is_allowed = (low <= wrapped) & (wrapped <= high)
        values[is_allowed, phase.column] = wrapped[is_allowed]


def are_in_one_order(problem: Problem, values: Floats) -> bool:
    """Whether alike parts, such as two exponentials, come in the same order in all views."""
    if len(values) < 2 or np.sum(~problem.law.linear) < 2 or isinstance(problem.law.tree, System):
        return True
    sides = [move.is_usual(values, values) for move in _swaps(problem, set())]
    return all(side.all() or not side.any() for side in sides)


def _share_the_named_end(
    screener: Screener, values: Floats, moves: list[_Move], ends: tuple[int, int]
) -> None:
    """A shared Bottom mustn't stand in for the top, even if the views' tops agree better."""
    if np.mean(values[:, ends[0]] < values[:, ends[1]]) <= 0.5:
        return
    allowed = screener.each(values, steps=0).sum() + _BOUNDED_LOSS * screener.flat_losses().sum()
    for move in (_Move(), *(one for one in moves if one.negated)):
        other = move.applied(values)
        other[:, ends] = values[:, ends[::-1]]
        other = screener.problem.conformed(other)
        screener.each(other)
        is_close = screener.together(other).sum() <= allowed
        if is_close and np.all(other[:, ends[0]] >= other[:, ends[1]]):
            values[:] = other
            return


def _follow_the_typical_view(screener: Screener, values: Floats) -> None:
    """For symmetries that no move shows: a view takes what it reaches from there, if as good."""
    if len(values) > 1 and not screener.linear[screener.is_own].all():
        typical = _distance(values, np.median(values, axis=0)).sum(axis=1).argmin()
        other = np.tile(values[typical], (len(values), 1))
        allowed = screener.each(values, steps=0) * (1 + _SAME_LOSS) + screener.rounding
        is_as_good = screener.each(other) <= allowed
        values[is_as_good] = other[is_as_good]


def _settle(
    screener: Screener, values: Floats, move: _Move, start: Floats, ends: tuple[int, int] | None
) -> bool:
    """False if the move has proved to be no symmetry."""
    is_upright = not ends or np.all(values[:, ends[0]] >= values[:, ends[1]])
    is_positive = move.negated and np.all(values[:, move.negated[0]] > 0)
    if is_upright and is_positive and np.isnan(start).all():
        return True  # all would stay, so no fit need find out
    losses, held = screener.each(values, steps=0), screener.holding(move.columns)
    allowed, unbounded = losses * (1 + _SAME_LOSS) + screener.rounding, screener.unbounded()
    other, all_or_none = move.applied(values), not screener.is_own[move.columns[0]]
    is_same = unbounded.each(other, held=held, steps=_STEPS) <= allowed
    if not is_same.any() and screener.has_common:
        other, all_or_none = move.applied(values), True  # the constants must change too
        is_same[:] = unbounded.together(other, held, _STEPS).sum() <= allowed.sum()
    if not is_same.any() or (all_or_none and not is_same.all()):
        return bool(is_same.any())
    changes = is_same & ~_stays(values, other, move, start, ends, is_same)
    # A fit mustn't slip past a bound by changing sides, unless the bound leaves it no other.
    if np.any((other < screener.bounds[0]) | (other > screener.bounds[1])):
        bounded = screener.together(other) if all_or_none else screener.each(other)
        changes &= bounded <= allowed + _BOUNDED_LOSS * screener.flat_losses()
    values[:] = np.where(changes.mean() > 0.5 if all_or_none else changes[:, None], other, values)
    return True


def _stays(
    values: Floats,
    other: Floats,
    move: _Move,
    start: Floats,
    ends: tuple[int, int] | None,
    is_same: Array,
) -> Array:
    if ends and np.isnan(start).all():
        is_upright = values[:, ends[0]] >= values[:, ends[1]]
        if np.any(is_same & (is_upright != (other[:, ends[0]] >= other[:, ends[1]]))):
            return is_upright
    is_usual = move.is_usual(values, other)
    if not move.turned and not np.isnan(start[move.columns]).any():
        return is_usual == move.is_usual(start[None], start[None])
    usual = np.where(is_usual[:, None], values, other)[is_same]
    unusual = np.where(is_usual[:, None], other, values)[is_same]
    # One decision for all views, or else they could end on different sides.
    differs = ~np.isclose(usual, unusual, rtol=1e-3, atol=0)
    lead = np.nansum((_distance(unusual, start) - _distance(usual, start)) * differs)
    if not lead and move.swapped:  # as in A*(exp(-B*X) - exp(-C*X)), where A should be positive
        lead = np.trunc(np.mean((unusual < 0).sum(axis=1) - (usual < 0).sum(axis=1)) * 2)
    return is_usual if lead >= 0 else ~is_usual


def _distance(values: Floats, start: Floats) -> Floats:
    return np.abs(values - start) / (np.abs(values) + np.abs(start) + 1e-300)


def _named_ends(labels: list[str]) -> tuple[int, int] | None:
    """The columns of two values whose names say which is the larger."""
    folded = [label.casefold() for label in labels]
    for elimination in sorted({"ke", "kel", "k"} & {*folded}) if "ka" in folded else ():
        return folded.index("ka"), folded.index(elimination)
    for column, label in enumerate(folded):
        if re.fullmatch("[krtτλ].*fast", label) and label.replace("fast", "slow") in folded:
            fast_and_slow = column, folded.index(label.replace("fast", "slow"))
            return fast_and_slow[::-1] if label[0] in "tτ" else fast_and_slow  # times, or rates
    for high, low in _HIGH_AND_LOW:
        for column, label in enumerate(folded):
            if high in label and re.sub(high, low, label) in folded:
                return column, folded.index(re.sub(high, low, label))
    return None


def _moves(screener: Screener, cycles: list[Phase]) -> Iterator[_Move]:
    phases = [one.column for one in cycles]
    column_of = {name: column for column, name in enumerate(screener.columns)}
    nonlinear = np.flatnonzero(~screener.linear).tolist()
    for angle in angles(screener.tree):
        added = [column_of[name] for name in _plain_terms(angle) if column_of[name] in phases]
        inside = {column_of[name] for name in symbols(angle) if name in column_of}
        if (frequencies := sorted(inside - set(phases))) and added:
            yield _Move(negated=(frequencies[0], *added))
    yield from (_Move(negated=(column,)) for column in nonlinear if column not in phases)
    yield from (_Move(turned=phase) for phase in cycles)
    yield from _swaps(screener.problem, {*phases})


def _swaps(problem: Problem, phases: set[int]) -> Iterator[_Move]:
    column_of = {name: column for column, name in enumerate(problem.law.names)}
    nonlinear = np.flatnonzero(~problem.law.linear).tolist()
    places = {column_of[name] for name in _offsets(problem.law.tree)} - phases
    for renaming in _alike_parts(problem.law.tree):
        pairs = {tuple(sorted((column_of[one], column_of[other]))) for one, other in renaming}
        # Peaks are ordered by their centres, not their widths.
        ordered = sorted(pairs, key=lambda pair: (pair[0] not in places, pair))
        swapped = tuple((one, other) for one, other in ordered if one in nonlinear)
        if swapped and all(problem.is_own[one] == problem.is_own[other] for one, other in pairs):
            yield _Move(swapped, along=tuple((a, b) for a, b in ordered if a not in nonlinear))


def _alike_parts(tree: Node) -> Iterator[set[tuple[str, str]]]:
    """For each two parts that differ only in their values' names, those names."""
    for one, other in combinations([node for node in walk(tree) if isinstance(node, Call)], 2):
        pairs = list(zip(walk(one), walk(other), strict=False))
        if all(_kind(a) == _kind(b) for a, b in pairs) and "input" in map(role, symbols(one)):
            named = [(a, b) for a, b in pairs if isinstance(a, Symbol) and isinstance(b, Symbol)]
            renaming = {(a.name, b.name) for a, b in named if a != b}
            if len({name for pair in renaming for name in pair}) == 2 * len(renaming):
                yield renaming


def _kind(node: Node) -> object:
    if isinstance(node, Symbol) and role(node.name) != "input":
        return "value"
    return node.operator if isinstance(node, Call) else node


def _plain_terms(node: Node) -> list[str]:
    terms = [term.name for _, term in terms_of(node) if isinstance(term, Symbol)]
    return [name for name in terms if role(name) != "input"]


def _offsets(tree: Node) -> set[str]:
    return {name for one in walk(tree) if is_call(one, "add", "sub") for name in _plain_terms(one)}
