"""A law's evidence: its likelihood with all its values integrated out, by Laplace's method.

Each value is either shared by all views, or drawn for each from a population: log-normal if it
keeps one sign, and else normal. The population's centre and spread are integrated out too. The
mode comes from `optimise`, and the volume about it from the same block-arrow matrix. Laws with as
many values are handled together, so arrays are by value, law and view.
"""

import math
from collections.abc import Sequence
from itertools import groupby, product
from typing import NamedTuple, Protocol

import numpy as np

from manyview.core.views import Array, Floats, View
from manyview.estimation.optimiser import Expansion, Moves, Stopping, optimise
from manyview.estimation.random_effects import design_of_effects, penalised
from manyview.model.problem import Design
from manyview.search.weigh.bench import Bench, as_table
from manyview.search.weigh.candidates import Candidate
from manyview.stats.block_arrow import BlockArrow, from_products

# The priors on values, in natural units: factors of e, or less for a value that the curve is
# very sensitive to.
WIDTH = 2.0  # the standard deviation of a centre
SPREAD = 0.15  # the usual one between views. Its prior is an inverse χ with one degree of freedom.
FAINT = 0.1  # a value's effect as a share of y, below which its prior is as if it had that effect
NEAR = 3.0  # how far from the data's own size a scale usually lies
SHARING = 0.5  # the chance that all views share a value
RIDGE = 2.0  # nats for each way in which the values can drift without changing the curves

# These steer only the effort.
_ROUNDS = 12  # of steps toward the mode, in turn with the spreads and the noise
_TOWARD_MODE = Stopping(3, absolute=0.06)  # which is a gain of 0.03 nats
_SETTLED = 0.05  # the change of a spread's or the noise's logarithm
_LARGEST_PRODUCT = 1e30  # where y is about 1. Beyond it, a law has run off.
_MOST_IN_DOUBT = 6  # values whose sharing is tried in all combinations

Caps = tuple[int, int]  # on parameters, and on constants


class Measurer(Protocol):
    """Rows in units in which y has size 1, whatever kind of law is fitted to them."""

    views: Sequence[View]
    everyone: Array
    n_rows: int
    least_variance: float
    is_sparse: bool

    def grams(self, one: Candidate, table: Floats) -> Floats:
        """By view, the products of the slopes and the residuals. The upper triangle counts."""

    def is_defined(self, one: Candidate, table: Floats, picks: Array) -> Array:
        """In these views."""


class _Mode(NamedTuple):
    """Of the quadratic that stands in for the likelihood."""

    shift: Floats  # of the centre
    deviations: Floats  # of each view from the new centre
    shares: Floats  # how far each view's own rows settle each value, from 0 to 1
    occam: Floats  # the logarithm of the share of the prior that the rows leave


def weigh(bench: Measurer, laws: Sequence[Candidate], share: float, caps: Caps | None) -> None:
    """With caps, it also finds what they share. Rows count as this `share`."""
    for n_values, alike in groupby(sorted(laws, key=_count), _count):
        group = [*alike]
        with np.errstate(all="ignore"):
            if not n_values:
                for one in group:
                    squares = bench.grams(one, np.zeros((len(bench.views), 1))).sum()
                    one.evidence = float(
                        _misfit(
                            bench, share, squares, max(squares / bench.n_rows, bench.least_variance)
                        )
                    )
                continue
            batch = _Batch(bench, group, share)
            batch.find_modes()
            for _ in range(2 if caps and len(bench.views) > 1 else 0):
                batch.find_modes(batch.choose_sharing(caps or (0, 0)))
            batch.record(caps)


@np.errstate(all="ignore")
def score_apart(
    bench: Bench, laws: Sequence[Candidate], share: float, least_nats: float
) -> tuple[float, float]:
    """Scores for views with unrelated values, each with one of these laws or all with one."""
    squares, occam = np.full((2, len(laws), len(bench.views)), np.inf)
    for at, one in enumerate(laws):
        squares[at] = np.nan_to_num(bench.grams(one, as_table(one.own))[:, -1, -1], nan=np.inf)
    counts = np.array([len(one.names) for one in laws])[:, None]
    nats = np.maximum([one.nats for one in laws], least_nats)
    variance = max(np.min(squares / (bench.lengths - counts), axis=0).mean(), bench.least_variance)
    for at, law in enumerate(laws):
        stretch = np.vstack([law.own.T, np.zeros(len(law.own))])  # to the values' logarithms
        products = np.triu(bench.grams(law, as_table(law.own))).transpose(1, 2, 0)
        products = np.nan_to_num(products * stretch * stretch[:, None]).clip(-1e30, 1e30)
        widths = WIDTH * _natural_units(
            np.sqrt(np.einsum("iiv->iv", products)[:-1] / bench.lengths)
        )
        # Each view is a problem of its own, in which the prior on the values is a random effect.
        rows = Expansion(
            squares[at, :, None], from_products(products * share / variance)[..., None]
        )
        posterior = penalised(rows, np.eye(len(widths))[..., None] * widths, 0 * widths[..., None])
        arrow = BlockArrow(posterior.factors, design_of_effects(len(widths)))
        left_open = np.sum(arrow.own_root**2, axis=(0, 1, 3))
        occam[at] = arrow.own_log_determinants[:, 0] / 2 + RIDGE * left_open + nats[at]
    heights = (
        -share * squares / variance / 2 - occam - share * bench.lengths / 2 * math.log(variance)
    )
    repeats = (len(bench.views) - 1) * nats
    return float(heights.max(axis=0).sum()), float(np.max(heights.sum(axis=1) + repeats))


def _natural_units(effects: Floats) -> Floats:
    """Of values whose own size changes y by these shares."""
    return np.asarray(np.maximum(FAINT / effects.clip(1e-3), 1) / np.sqrt(np.maximum(effects, 1)))


def _count(one: Candidate) -> int:
    return len(one.names)


def _misfit(bench: Measurer, share: float, squares: Floats, variance: Floats | float) -> Floats:
    return np.nan_to_num(
        -share / 2 * (bench.n_rows * np.log(variance) + squares / variance),
        nan=-np.inf,
        neginf=-np.inf,
    )


class _Batch:
    """*Linear* values are on the scales of their links: logarithms, or shares of a usual size."""

    def __init__(self, bench: Measurer, laws: Sequence[Candidate], share: float) -> None:
        self.bench, self.laws, self.share = bench, laws, share
        values = np.moveaxis(np.array([law.values for law in laws]), -1, 0)
        self.n_values, n_laws, self.n_views = values.shape
        self.everyone, everything = np.arange(n_laws), np.ones(self.n_values, bool)
        self.design = design_of_effects(
            self.n_values, Design.of(~everything, everything, self.n_views)
        )

        self.signs = np.where(np.sum(np.sign(values), axis=2, keepdims=True) < 0, -1, 1)
        self.in_logs = np.all(values * self.signs > 0, axis=2, keepdims=True)
        self.sizes = np.sqrt(np.mean(values**2, axis=2, keepdims=True)).clip(1e-100)
        linear = np.where(self.in_logs, np.log(np.abs(values)), values / self.sizes)
        self.centres = linear.mean(axis=2, keepdims=True)
        self.is_shared = np.transpose([law.is_shared for law in laws])[..., None] | (
            self.n_views == 1
        )
        self.linear = np.where(self.is_shared, self.centres, linear)

        self.squares, self.factors = self._measured(self.everyone, self.linear)
        self.units = self._units(self.everyone)
        self.spreads = np.maximum(self.linear.std(axis=2, keepdims=True), 2 * SPREAD * self.units)
        # With sparse views, most of what one curve leaves is still the views' differences.
        variance = self.squares.sum(axis=1) / bench.n_rows / (4 if bench.is_sparse else 1)
        self.variance = np.maximum(variance, bench.least_variance)

    def _values(self, picks: Array, linear: Floats) -> Floats:
        by_factors = self.signs[:, picks] * np.exp(linear)
        return np.where(self.in_logs[:, picks], by_factors, linear * self.sizes[:, picks])

    def _measured(self, picks: Array, linear: Floats) -> Expansion:
        """The sums of squares of these laws, in the linear values."""
        values, size = self._values(picks, linear), self.n_values + 1
        tables = as_table(np.moveaxis(values, 0, -1))
        products = np.empty((len(picks), self.n_views, size, size))
        for place, pick in enumerate(picks.tolist()):
            products[place] = self.bench.grams(self.laws[pick], tables[place])
        stretch = np.ones((size, *linear.shape[1:]))
        stretch[:-1] = np.where(self.in_logs[:, picks], values, self.sizes[:, picks])
        products = np.triu(products).transpose(2, 3, 0, 1) * stretch * stretch[:, None]
        is_sound = (np.abs(products) < _LARGEST_PRODUCT).all(axis=(0, 1))
        factors = from_products(np.ascontiguousarray(np.where(is_sound, products, 0)))
        return Expansion(np.where(is_sound, products[-1, -1], np.inf), factors)

    def _units(self, picks: Array) -> Floats:
        squares = np.sum(self.factors[:-1, :, picks] ** 2, axis=(1, 3))
        return _natural_units(np.sqrt(squares / self.bench.n_rows))[..., None]

    def _posterior(
        self, picks: Array, rows: Expansion, spreads: Floats, effects: Floats
    ) -> Expansion:
        """Minus twice its logarithm, in the random effects and the centres.

        The prior on a centre lies wherever that is, so it adds a width and no cost. Each view
        carries an equal part of it.
        """
        count, weight = self.n_values, self.share / self.variance[picks, None]
        identity = np.eye(count)[..., None]
        factors = np.zeros((count + 1, 2 * count + 1, *rows.costs.shape))
        factors[:, : count + 1] = rows.factors * np.sqrt(weight)
        widths = WIDTH * self.units[:, picks] * math.sqrt(self.n_views)
        factors[:-1, count + 1 :] = identity[..., None] / widths
        return penalised(
            Expansion(rows.costs * weight, factors), identity * spreads[..., 0], effects
        )

    def _mode(self, picks: Array, is_shared: Array) -> _Mode:
        spreads, factors = np.where(is_shared, 0, self.spreads[:, picks]), self.factors[:, :, picks]
        strays = self.linear[:, picks] - self.centres[:, picks]
        factors[-1] += np.einsum("crbv,cbv->rbv", factors[:-1], strays)
        rows = Expansion(self.squares[picks], factors)
        arrow = BlockArrow(self._posterior(picks, rows, spreads, 0 * strays).factors, self.design)
        effects, shift = np.split(arrow.solution()[0], 2)
        widths = WIDTH * self.units[:, picks, 0]
        left_open = np.sum((arrow.shared_root / widths) ** 2, axis=(0, 1)).clip(0, self.n_values)
        return _Mode(
            shift[..., :1],
            effects * spreads,
            (1 - np.sum(arrow.own_root**2, axis=0)).clip(0, 1),
            -arrow.log_determinant / 2 - np.log(widths).sum(axis=0) - RIDGE * left_open,
        )

    def find_modes(self, picks: Array | None = None) -> None:
        """The likeliest values, in turn with the spreads and the noise."""
        picks = self.everyone if picks is None else picks
        for _ in range(_ROUNDS):
            if not len(picks := picks[np.isfinite(self.squares[picks]).all(axis=1)]):
                break
            gain = self._descend(picks)
            change = self._update_scales(picks)
            picks = picks[(gain > _TOWARD_MODE.absolute) | (change > _SETTLED)]

    def _descend(self, picks: Array) -> Floats:
        """A few steps, of a factor of e at most. By how much they lower the cost."""
        count, spreads = self.n_values, np.where(self.is_shared, 0, self.spreads)[:, picks]
        centres = np.broadcast_to(self.centres[:, picks], (count, len(picks), self.n_views))
        effects = np.where(spreads > 0, (self.linear[:, picks] - centres) / spreads, 0)
        start, reach = (
            np.concatenate([effects, centres]),
            np.concatenate([1 / spreads, 1 + 0 * spreads]),
        )
        known = [Expansion(self.squares[picks], self.factors[:, :, picks])]  # at the start
        before = self._posterior(picks, known[0], spreads, effects).costs.sum(axis=1)

        def objective(unknowns: Floats, some: Array) -> Expansion:
            linear = unknowns[count:] + spreads[:, some] * unknowns[:count]
            rows = known.pop() if known else self._measured(picks[some], linear)
            return self._posterior(picks[some], rows, spreads[:, some], unknowns[:count])

        moves = Moves(self.design, reach=lambda _, some: reach[:, some])
        best = optimise(objective, start, moves, _TOWARD_MODE)
        factors = best.factors[count:, : count + 1] * np.sqrt(
            self.variance[picks, None] / self.share
        )
        self.centres[:, picks] = best.values[count:, :, :1]
        self.linear[:, picks] = best.values[count:] + spreads * best.values[:count]
        self.factors[:, :, picks], self.squares[picks] = factors, np.sum(factors[-1] ** 2, axis=0)
        return before - best.cost

    def _update_scales(self, picks: Array) -> Floats:
        """By MacKay's (1992) fixed point. The largest change of a logarithm."""
        self.units[:, picks] = self._units(picks)
        is_shared, before = self.is_shared[:, picks], self.spreads[:, picks]
        shares = self._mode(picks, is_shared).shares
        settled = shares.sum(axis=2, keepdims=True) * (1 - 1 / self.n_views)
        strays = np.sum(
            (self.linear[:, picks] - self.centres[:, picks]) ** 2, axis=2, keepdims=True
        )
        spreads = np.sqrt((strays + (SPREAD * self.units[:, picks]) ** 2) / (settled + 1))
        spreads = np.where(is_shared, before, spreads)

        n_rows = self.share * self.bench.n_rows
        spare = np.maximum(n_rows - settled.sum(axis=(0, 2)) - self.n_values, min(1, n_rows / 10))
        variance = self.share * self.squares[picks].sum(axis=1) / spare
        variance = np.maximum(variance, self.bench.least_variance)
        of_spreads = np.abs(np.log(spreads / before)).max(axis=(0, 2))
        change = np.maximum(of_spreads, np.abs(np.log(variance / self.variance[picks])))
        self.spreads[:, picks], self.variance[picks] = spreads, variance
        return np.asarray(change)

    def _without_misfit(self, is_shared: Array, mode: _Mode, deviations: Floats) -> Floats:
        """All other parts of each law's evidence. A spread is integrated out by Laplace too."""
        usual = SPREAD * self.units / self.spreads
        of_rows = np.sum(mode.shares**2, axis=2, keepdims=True) * (1 - 1 / self.n_views)
        sharpness = 2 * of_rows + 2 * usual**2
        of_spread = np.log(2 * usual) - usual**2 / 2 - np.log(sharpness) / 2 + math.log(1 - SHARING)
        strays = np.sum((deviations / self.spreads) ** 2, axis=2, keepdims=True)
        parts = np.where(is_shared, math.log(SHARING) * (self.n_views > 1), of_spread - strays / 2)
        return np.asarray(mode.occam + parts.sum(axis=(0, 2)))

    def _ways(self) -> tuple[Array, Floats, Floats]:
        """For each way of sharing: what is shared, about what evidence, and the linear values."""
        shares = self._mode(self.everyone, np.zeros_like(self.is_shared)).shares.mean(axis=2)
        ranks = np.argsort(np.argsort(shares, axis=0), axis=0).clip(max=_MOST_IN_DOUBT)
        pinned, ways = np.transpose([law.pinned for law in self.laws]), []
        kept_own = np.transpose([law.kept_own for law in self.laws])
        ranks[pinned | kept_own] = _MOST_IN_DOUBT
        is_in_doubt = np.any(ranks == np.arange(_MOST_IN_DOUBT)[:, None, None], axis=1)
        for marks in product([False, True], repeat=min(self.n_values, _MOST_IN_DOUBT)):
            is_shared = (np.array([*marks, False])[ranks.clip(max=len(marks))] | pinned)[..., None]
            mode = self._mode(self.everyone, is_shared)
            step = self.centres + mode.shift + mode.deviations - self.linear
            moves = np.einsum("crbv,cbv->rbv", self.factors[:-1], step)
            gain = np.sum(moves * (self.factors[-1] - moves / 2), axis=(0, 2))
            evidence = self._without_misfit(is_shared, mode, mode.deviations)
            evidence += gain * self.share / self.variance
            is_repeat = (np.array(marks)[:, None] & ~is_in_doubt[: len(marks)]).any(axis=0)
            is_barred = is_repeat | np.isnan(evidence)
            ways.append((is_shared, np.where(is_barred, -np.inf, evidence), self.linear + step))
        is_shared, evidences, linear = map(np.array, zip(*ways, strict=True))
        return is_shared, evidences, linear

    def _allowed(self, ways: Array, evidences: Floats, caps: Caps) -> Floats:
        """Only of the ways that break the caps least."""
        n_params = np.sum(~ways, axis=(1, 3))
        n_constants = self.n_values - n_params
        excess = np.maximum(n_params - caps[0], 0) + np.maximum(n_constants - caps[1], 0)
        return np.where(excess == excess.min(axis=0), evidences, -np.inf)

    def choose_sharing(self, caps: Caps) -> Array:
        """The laws whose sharing has changed."""
        ways, evidences, linear = self._ways()
        best = self._allowed(ways, evidences, caps).argmax(axis=0)
        is_shared, aim = (part[best, :, self.everyone].swapaxes(0, 1) for part in (ways, linear))
        picks = np.flatnonzero((is_shared != self.is_shared).any(axis=(0, 2)))
        self.is_shared = is_shared
        # A long step may overshoot, so it is cut to a factor of e, and then made to share.
        step = np.nan_to_num(aim - self.linear)[:, picks]
        ahead = self.linear[:, picks] + step / np.maximum(np.abs(step).max(axis=0), 1)
        self.centres[:, picks] = ahead.mean(axis=2, keepdims=True)
        self.linear[:, picks] = np.where(is_shared[:, picks], self.centres[:, picks], ahead)
        self.squares[picks], self.factors[:, :, picks] = self._measured(
            picks, self.linear[:, picks]
        )
        return picks

    def _shortfall(self, linear: Floats) -> Floats:
        """Of the likelihood at these values, below what the quadratic promises for them."""
        moves = np.einsum("crbv,cbv->rbv", self.factors[:-1], linear - self.linear)
        promised = np.sum((self.factors[-1] - moves) ** 2, axis=(0, 2))
        found = self._measured(self.everyone, linear).costs.sum(axis=1)
        return np.asarray(np.maximum(found - promised, 0) * self.share / self.variance / 2)

    def _remoteness(self) -> Floats:
        """A scale that lies far outside the data is less likely than the prior about it allows."""
        is_scale = np.transpose([law.is_bent & (not law.is_raw) for law in self.laws])
        beyond = np.maximum(np.abs(self.centres[..., 0]) - NEAR, 0) / WIDTH
        costs = np.minimum(beyond**2 / 2, NEAR)
        return np.asarray(np.sum(costs, axis=0, where=is_scale & self.in_logs[..., 0]))

    def record(self, caps: Caps | None) -> None:
        """Writes each law's evidence and values into it."""
        mode = self._mode(self.everyone, self.is_shared)
        evidence = _misfit(self.bench, self.share, self.squares.sum(axis=1), self.variance)
        evidence += self._without_misfit(self.is_shared, mode, self.linear - self.centres)
        evidence -= self._remoteness()
        uncapped = [(0.0, 0)] * len(self.laws)
        ways, chances = self.is_shared[None], np.ones((1, len(self.laws)))
        if caps and self.n_views > 1:
            ways, evidences, linear = self._ways()
            is_ours = (ways == self.is_shared).all(axis=(1, 3))
            ours = np.where(is_ours, evidences, -np.inf).max(axis=0)
            others = np.nan_to_num(self._allowed(ways, evidences, caps) - ours, nan=0, neginf=-99)
            odds = np.exp(others.clip(max=0))
            evidence += np.log(np.maximum(odds.sum(axis=0), 1))
            chances = odds / np.maximum(odds.sum(axis=0), 1)
            best = evidences.argmax(axis=0)
            n_params = np.sum(~ways, axis=(1, 3))[best, self.everyone]
            shortfall = self._shortfall(linear[best, :, self.everyone].swapaxes(0, 1))
            gains = np.fmax(evidences.max(axis=0) - ours - shortfall, 0)
            uncapped = [*zip(gains.tolist(), n_params.tolist(), strict=True)]

        tables = as_table(np.moveaxis(self._values(self.everyone, self.linear), 0, -1))
        for place, (law, table) in enumerate(zip(self.laws, tables, strict=True)):
            is_defined = self.bench.is_defined(law, table, self.bench.everyone).all()
            if not (evidence[place] < np.inf and is_defined):
                law.evidence = -math.inf
                continue
            law.evidence, law.variance = float(evidence[place]), float(self.variance[place])
            law.values, law.is_shared = table[:, :-1], self.is_shared[:, place, 0]
            law.sharings = _likeliest_two(law.is_shared, ways[:, :, place, 0], chances[:, place])
            law.uncapped = uncapped[place]


def _likeliest_two(chosen: Array, ways: Array, chances: Floats) -> list[tuple[Array, float]]:
    """The chosen way of sharing, and the best other one, with their chances."""
    is_other = (ways != chosen).any(axis=1)
    second = np.argmax(chances * is_other)
    others = [(ways[second], float(chances[second]))] if is_other[second] else []
    return [(chosen, float(chances.max()) or 1.0), *others]
