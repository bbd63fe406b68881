"""A law's evidence: its likelihood with all its values integrated out, by Laplace's method.

Each value is either shared by all views, or drawn for each from a population: log-normal if it
keeps one sign, and else normal. The population's centre and spread are integrated out too. Laws
with as many values are handled together, so arrays are by law, view and value.
"""

import math
from collections.abc import Sequence
from itertools import groupby, product
from typing import NamedTuple, Protocol

import numpy as np

from manyview.core.views import Array, Floats, View
from manyview.search.weigh.bench import Bench, as_table
from manyview.search.weigh.candidates import Candidate

# The priors on values, in natural units: factors of e, or less for a value that the curve is
# very sensitive to.
WIDTH = 2.0  # the standard deviation of a centre
SPREAD = 0.15  # the usual one between views. Its prior is an inverse χ with one degree of freedom.
FAINT = 0.1  # a value's effect as a share of y, below which its prior is as if it had that effect
NEAR = 3.0  # how far from the data's own size a scale usually lies
SHARING = 0.5  # the chance that all views share a value
RIDGE = 2.0  # nats for each way in which the values can drift without changing the curves

_STEPS, _SETTLED = 25, 0.03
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
            batch.climb()
            for _ in range(2 if caps and len(bench.views) > 1 else 0):
                batch.climb(batch.choose_sharing(caps or (0, 0)))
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
    for at, one in enumerate(laws):
        grams = (
            np.triu(bench.grams(one, as_table(one.own))[:, :-1, :-1])
            * one.own[:, None]
            * one.own[..., None]
        )
        effects = np.sqrt(np.einsum("vii->vi", grams) / bench.lengths[:, None])
        widths = WIDTH * _natural_units(effects)
        scaled = np.nan_to_num(
            (grams + np.triu(grams, 1).mT) * widths[:, None] * widths[..., None]
        ).clip(-1e30, 1e30)
        heights = 1 + np.linalg.eigvalsh(scaled * share / variance).clip(0)
        occam[at] = np.sum(np.log(heights) / 2 + RIDGE / heights, axis=1) + nats[at]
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
    def __init__(self, bench: Measurer, laws: Sequence[Candidate], share: float) -> None:
        self.bench, self.laws, self.share = bench, laws, share
        values, self.everyone = np.array([one.values for one in laws]), np.arange(len(laws))
        _, self.n_views, self.n_values = values.shape
        self.signs = np.where(np.sum(np.sign(values), axis=1, keepdims=True) < 0, -1, 1)
        self.in_logs = np.all(values * self.signs > 0, axis=1, keepdims=True)
        self.sizes = np.sqrt(np.mean(values**2, axis=1, keepdims=True)).clip(1e-100)
        self.places = np.where(self.in_logs, np.log(np.abs(values)), values / self.sizes)
        self.centres = self.places.mean(axis=1, keepdims=True)
        self.is_shared = np.array([one.is_shared for one in laws])[:, None] | (self.n_views == 1)
        self.places = np.where(self.is_shared, self.centres, self.places)
        self.curvature, self.slope, self.squares = self._measured(self.everyone, self.places)
        self.units = self._units(self.everyone)
        self.spreads = np.maximum(self.places.std(axis=1, keepdims=True), 2 * SPREAD * self.units)
        self.variance = np.maximum(self.squares.sum(axis=1) / bench.n_rows, bench.least_variance)
        if bench.is_sparse:  # the views' differences are still among the residuals
            self.variance = np.maximum(self.variance / 4, bench.least_variance)
        self.gains = np.zeros(len(laws))  # from the other ways of sharing

    def _values(self, picks: Array, places: Floats) -> Floats:
        return np.where(
            self.in_logs[picks], self.signs[picks] * np.exp(places), places * self.sizes[picks]
        )

    def _measured(self, picks: Array, places: Floats) -> tuple[Floats, Floats, Floats]:
        values, size = self._values(picks, places), self.n_values + 1
        tables, grams = as_table(values), np.empty((*values.shape[:2], size, size))
        for at, pick in enumerate(picks.tolist()):
            grams[at] = self.bench.grams(self.laws[pick], tables[at])
        tables[..., :-1], tables[..., -1] = (
            np.where(self.in_logs[picks], values, self.sizes[picks]),
            1,
        )
        grams = np.triu(grams) * tables[..., None] * tables[..., None, :]
        grams += np.triu(grams, 1).mT
        is_sound = (np.abs(grams) < 1e30).all(axis=(2, 3))
        grams[~is_sound] = 0
        return (
            grams[..., :-1, :-1],
            grams[..., :-1, -1],
            np.where(is_sound, grams[..., -1, -1], np.inf),
        )

    def _units(self, picks: Array) -> Floats:
        effects = np.sqrt(np.einsum("fvii->fi", self.curvature[picks]) / self.bench.n_rows)[:, None]
        return _natural_units(effects)

    def _mode(self, picks: Array, is_shared: Array) -> _Mode:
        scale = (self.share / self.variance[picks])[:, None, None]
        curvature, eye = self.curvature[picks] * scale[..., None], np.eye(self.n_values)
        variances = np.where(is_shared, 0, self.spreads[picks] ** 2)
        aim = self.slope[picks] * scale + _times(
            curvature, self.places[picks] - self.centres[picks]
        )
        inner = eye + curvature * variances[..., None, :] * (1 + 1e-14 * eye)
        solved = _solved(inner, np.concatenate([curvature, aim[..., None]], axis=-1))
        precision, pull, widths = solved[..., :-1], solved[..., -1], WIDTH * self.units[picks]
        outer = eye + precision.sum(axis=1) * widths * widths.mT * (1 + 1e-14 * eye)
        left = _solved(outer, np.broadcast_to(eye, outer.shape))
        shift = _times(left, pull.sum(axis=1) * widths[:, 0])[:, None] * widths
        occam = np.linalg.slogdet(inner)[1].sum(axis=1) + np.linalg.slogdet(outer)[1]
        return _Mode(
            shift,
            variances * (pull - _times(precision, shift)),
            (variances * np.einsum("fvii->fvi", precision)).clip(0, 1),
            -occam / 2 - RIDGE * np.einsum("fii->f", left).clip(0, self.n_values),
        )

    def climb(self, picks: Array | None = None) -> None:
        """Gauss-Newton steps to the likeliest values, in turn with the spreads and the noise."""
        picks = self.everyone if picks is None else picks
        reach, own_reach = np.ones(len(self.laws)), np.ones(self.squares.shape)
        for _ in range(_STEPS):
            if not len(picks := picks[np.isfinite(self.squares[picks]).all(axis=1)]):
                break
            mode = self._mode(picks, self.is_shared[picks])
            places, centres, is_shared = (
                self.places[picks],
                self.centres[picks],
                self.is_shared[picks],
            )
            own = mode.deviations - (places - centres)
            whole = np.abs(mode.shift).max(axis=(1, 2))
            length = (reach[picks] / np.maximum(whole, 1))[:, None, None]
            own *= (own_reach[picks] / np.maximum(np.abs(own).max(axis=2) * length[..., 0], 1))[
                ..., None
            ]
            shift = np.nan_to_num(mode.shift * length)
            ahead = places + shift + np.nan_to_num(own * length)
            curvature, slope, squares = self._measured(picks, ahead)
            before = self._costs(picks, self.squares[picks], places - centres).sum(axis=1)
            moved, stayed = (
                self._costs(picks, one, at - centres - shift)
                for one, at in ((squares, ahead), (self.squares[picks], places))
            )
            moves = (moved <= stayed) | is_shared.any(axis=2)
            gain = before - np.where(moves, moved, stayed).sum(axis=1)
            helps = gain > -1e-6
            own_reach[picks] = np.where(
                moved <= stayed + 0.1, np.minimum(2 * own_reach[picks], 1), own_reach[picks] / 3
            )
            own_reach[picks[is_shared.any(axis=(1, 2))]] = 1
            reach[picks] = np.where(helps, np.minimum(2 * reach[picks], 1), reach[picks] / 4)
            laws, views = np.nonzero(moves & helps[:, None])
            for ours, theirs in (
                (self.places, ahead),
                (self.curvature, curvature),
                (self.slope, slope),
                (self.squares, squares),
            ):
                ours[picks[laws], views] = theirs[laws, views]
            self.centres[picks[helps]] += shift[helps]
            change = self._update_scales(picks, mode)
            picks = picks[((np.abs(gain) > _SETTLED) | (change > 0.05)) & (reach[picks] > 1e-3)]

    def _costs(self, picks: Array, squares: Floats, deviations: Floats) -> Floats:
        """Of each view, in nats."""
        strays = np.where(self.is_shared[picks], 0, deviations / self.spreads[picks])
        return (
            np.asarray(
                self.share * squares / self.variance[picks, None] + np.sum(strays**2, axis=2)
            )
            / 2
        )

    def _update_scales(self, picks: Array, mode: _Mode) -> Floats:
        """By MacKay's fixed point. The largest change of a logarithm."""
        self.units[picks] = self._units(picks)
        settled = mode.shares.sum(axis=1, keepdims=True) * (1 - 1 / self.n_views)
        strays = np.sum((self.places[picks] - self.centres[picks]) ** 2, axis=1, keepdims=True)
        spreads = np.sqrt((strays + (SPREAD * self.units[picks]) ** 2) / (settled + 1))
        spreads = np.where(self.is_shared[picks], self.spreads[picks], spreads)
        n_rows = self.share * self.bench.n_rows
        spare = np.maximum(n_rows - settled.sum(axis=(1, 2)) - self.n_values, min(1, n_rows / 10))
        variance = np.maximum(
            self.share * self.squares[picks].sum(axis=1) / spare, self.bench.least_variance
        )
        change = np.maximum(
            np.abs(np.log(spreads / self.spreads[picks])).max(axis=(1, 2)),
            np.abs(np.log(variance / self.variance[picks])),
        )
        self.spreads[picks], self.variance[picks] = spreads, variance
        return np.asarray(change)

    def _height(self, picks: Array, is_shared: Array, mode: _Mode, deviations: Floats) -> Floats:
        """All of the evidence but the misfit."""
        usual = SPREAD * self.units[picks] / self.spreads[picks]
        sharpness = (
            2 * np.sum(mode.shares**2, axis=1, keepdims=True) * (1 - 1 / self.n_views)
            + 2 * usual**2
        )
        of_spread = np.log(2 * usual) - usual**2 / 2 - np.log(sharpness) / 2 + math.log(1 - SHARING)
        strays = np.sum((deviations / self.spreads[picks]) ** 2, axis=1, keepdims=True)
        parts = np.where(is_shared, math.log(SHARING) * (self.n_views > 1), of_spread - strays / 2)
        return np.asarray(mode.occam + parts.sum(axis=(1, 2)))

    def _ways(self) -> tuple[Array, Floats, Floats]:
        """By way of sharing and law: what is shared, about what evidence, and the places."""
        picks, ways = self.everyone, []
        shares = self._mode(picks, np.zeros_like(self.is_shared)).shares.mean(axis=1)
        ranks = np.argsort(np.argsort(shares, axis=1), axis=1).clip(max=_MOST_IN_DOUBT)
        pinned = np.array([one.pinned for one in self.laws])
        for marks in product([False, True], repeat=min(self.n_values, _MOST_IN_DOUBT)):
            is_shared = np.array([*marks, False])[ranks][:, None]
            mode = self._mode(picks, is_shared)
            step = self.centres + mode.shift + mode.deviations - self.places
            gain = np.sum(step * (self.slope - _times(self.curvature, step) / 2), axis=(1, 2))
            height = (
                self._height(picks, is_shared, mode, mode.deviations)
                + gain * self.share / self.variance
            )
            height = np.where(
                (pinned & ~is_shared[:, 0]).any(axis=1) | np.isnan(height), -np.inf, height
            )
            ways.append((is_shared, height, self.places + step))
        is_shared, heights, places = map(np.array, zip(*ways, strict=True))
        return is_shared, heights, places

    def _allowed(self, ways: Array, heights: Floats, caps: Caps) -> Floats:
        n_params = np.sum(~ways, axis=(2, 3))
        excess = np.maximum(n_params - caps[0], 0) + np.maximum(
            self.n_values - n_params - caps[1], 0
        )
        return np.where(excess == excess.min(axis=0), heights, -np.inf)

    def choose_sharing(self, caps: Caps) -> Array:
        """The laws whose sharing has changed."""
        ways, heights, places = self._ways()
        best = self._allowed(ways, heights, caps).argmax(axis=0), self.everyone
        picks = np.flatnonzero((ways[best] != self.is_shared).any(axis=(1, 2)))
        self.is_shared = ways[best]
        # A long step may overshoot, so it is cut to a factor of e, and then made to share.
        step = np.nan_to_num(places[best] - self.places)[picks]
        ahead = self.places[picks] + step / np.maximum(np.abs(step).max(axis=2, keepdims=True), 1)
        self.centres[picks] = ahead.mean(axis=1, keepdims=True)
        self.places[picks] = np.where(self.is_shared[picks], self.centres[picks], ahead)
        self.curvature[picks], self.slope[picks], self.squares[picks] = self._measured(
            picks, self.places[picks]
        )
        return picks

    def _remoteness(self) -> Floats:
        """A scale that lies far outside the data is less likely than the prior about it allows."""
        counts = (
            np.array([one.is_bent & (not one.is_raw) for one in self.laws]) & self.in_logs[:, 0]
        )
        beyond = np.maximum(np.abs(self.centres[:, 0]) - NEAR, 0) / WIDTH
        return np.asarray(np.sum(np.minimum(beyond**2 / 2, NEAR), axis=1, where=counts))

    def record(self, caps: Caps | None) -> None:
        picks, squares = self.everyone, self.squares.sum(axis=1)
        mode = self._mode(picks, self.is_shared)
        evidence = _misfit(self.bench, self.share, squares, self.variance)
        evidence += self._height(picks, self.is_shared, mode, self.places - self.centres)
        evidence -= self._remoteness()
        uncapped = [(0.0, 0)] * len(picks)
        ways, chances = self.is_shared[None], np.ones((1, len(picks)))
        if caps and self.n_views > 1:
            ways, heights, *_ = self._ways()
            ours = np.where((ways == self.is_shared).all(axis=(2, 3)), heights, -np.inf).max(axis=0)
            others = np.nan_to_num(self._allowed(ways, heights, caps) - ours, nan=0, neginf=-99)
            odds = np.exp(others.clip(max=0))
            evidence += np.log(np.maximum(odds.sum(axis=0), 1))
            chances = odds / np.maximum(odds.sum(axis=0), 1)
            n_params = np.sum(~ways, axis=(2, 3))[heights.argmax(axis=0), picks]
            uncapped = [*zip((heights.max(axis=0) - ours).tolist(), n_params.tolist(), strict=True)]
        tables = as_table(self._values(picks, self.places))
        for at, one in enumerate(self.laws):
            is_sound = (
                evidence[at] < np.inf
                and self.bench.is_defined(one, tables[at], self.bench.everyone).all()
            )
            one.evidence = float(evidence[at]) if is_sound else -math.inf
            if is_sound:
                one.values, one.is_shared = tables[at, :, :-1], self.is_shared[at, 0]
                is_other = (ways[:, at, 0] != one.is_shared).any(axis=1)
                second = np.argmax(chances[:, at] * is_other)
                one.sharings = [(one.is_shared, float(chances[:, at].max()) or 1.0)]
                one.sharings += (
                    [(ways[second, at, 0], float(chances[second, at]))] if is_other[second] else []
                )
                one.uncapped, one.variance = uncapped[at], float(self.variance[at])


def _times(matrices: Floats, vectors: Floats) -> Floats:
    return np.asarray((matrices @ vectors[..., None])[..., 0])


def _solved(matrices: Floats, right: Floats) -> Floats:
    matrices = np.nan_to_num(matrices, posinf=0, neginf=0)
    try:
        return np.asarray(np.linalg.solve(matrices, right))
    except np.linalg.LinAlgError:  # rounding has made one of them singular
        return np.asarray(np.linalg.pinv(matrices) @ right)
