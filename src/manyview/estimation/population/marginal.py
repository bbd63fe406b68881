"""The marginal likelihood, in which each view's random effects are integrated out, and its score.

The integral over u is adaptive Gauss-Hermite quadrature about its conditional mode (Pinheiro and
Bates, 1995). The score is the posterior mean of the rows' score. A multiple of the score in u,
whose mean is 0, is taken from it as a control variate. That makes it exact for a linear law with
any rule, whether the spreads are large or near 0.

Arrays have the views last. *Linear* values are on the scales of their links.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from manyview.core.views import Array, Floats
from manyview.estimation.likelihood import Likelihood
from manyview.estimation.optimiser import Expansion, Moves, Stopping, optimise
from manyview.estimation.population.quadrature import Rule, rule
from manyview.estimation.random_effects import design_of_effects, penalised
from manyview.model.population import values_at
from manyview.model.problem import Design, Problem
from manyview.model.rows import BLOCK, Rows
from manyview.stats.block_arrow import BlockArrow

# Quadrature makes up for a mode that is off by a twentieth of a standard deviation.
_AT_MODE = Stopping(40, absolute=2e-3)
_LONGEST_STEP = 3.0  # of u, in standard deviations
_LEAST_NOISE = 1e-6  # of y. With less, rounding would swamp what a view tells of its centre.


@dataclass(frozen=True, eq=False)
class Hyperparameters:
    """All that the marginal likelihood is maximised over. The problem holds the noise."""

    problem: Problem
    coefficients: Floats
    root: Floats  # L, with a row and a column for each random effect

    @property
    def entries(self) -> tuple[Array, ...]:
        """Of L, that are fitted."""
        count = len(self.root)
        return np.tril_indices(count) if self.problem.is_correlated else (np.arange(count),) * 2

    @cached_property
    def vector(self) -> Floats:
        noise = self.problem.family.log_sizes(self.problem.scale)
        return np.concatenate([self.coefficients, self.root[self.entries], noise])

    def at(self, vector: Floats) -> "Hyperparameters":
        first, root = len(self.coefficients), self.root.copy()
        last = first + len(self.entries[0])
        root[self.entries] = vector[first:last]
        family, scale = self.problem.family.with_log_sizes(vector[last:])
        return Hyperparameters(self.problem.with_noise(family, scale), vector[:first], root)

    @cached_property
    def loading(self) -> Floats:
        """L, with a row for every value."""
        loading = np.zeros((len(self.problem.parameters), len(self.root)))
        loading[self.problem.random] = self.root
        return loading

    @cached_property
    def centres(self) -> Floats:
        design = self.problem.design
        centres = np.zeros((len(self.problem.parameters), len(self.problem.views)))
        np.add.at(centres, design.moved, self.coefficients[:, None] * design.weights)
        return centres

    @property
    def spreads(self) -> Floats:
        return np.asarray(np.linalg.norm(self.root, axis=1))


class Modes(NamedTuple):
    """Each view's likeliest random effects, with its likelihood as a quadratic about them."""

    effects: Floats  # u
    linear: Floats
    costs: Floats  # the deviance, and the squares of u
    factors: Floats  # as `penalised` gives them, without the axis of problems

    @property
    def of_rows(self) -> Floats:
        """The factors of the rows alone, in the linear values."""
        n_effects = len(self.effects)
        return self.factors[n_effects:, : self.factors.shape[1] - n_effects]

    def of_views(self, picks: Array) -> "Modes":
        return Modes(*(part[..., picks] for part in self))


@np.errstate(all="ignore")
def conditional_modes(
    hyper: Hyperparameters, start: Floats, views: Array | None = None, steps: int = _AT_MODE.steps
) -> Modes:
    """From these effects, in the views that `views` names, or else in all."""
    problem, n_effects = hyper.problem, len(start)
    views = np.arange(len(problem.views)) if views is None else views
    likelihood, loading = Likelihood(problem, views[:, None]), hyper.loading

    def linear_at(unknowns: Floats) -> Floats:
        return np.asarray(unknowns[n_effects:] + (loading @ unknowns[:n_effects, :, 0])[..., None])

    def objective(unknowns: Floats, fits: Array) -> Expansion:
        values, stretch = values_at(problem.links, linear_at(unknowns))
        rows = likelihood(values, fits)
        rows.factors[:-1] *= stretch[:, None]
        return penalised(rows, loading[..., None], unknowns[:n_effects])

    moves = Moves(design_of_effects(n_effects), reach=lambda *_: np.array(_LONGEST_STEP))
    unknowns = np.concatenate([start, hyper.centres[:, views]])[..., None]
    best = optimise(objective, unknowns, moves, replace(_AT_MODE, steps=steps))
    parts = best.values[:n_effects], linear_at(best.values), best.costs, best.factors
    return Modes(*(part[..., 0] for part in parts))


def predicted_modes(hyper: Hyperparameters, near: Modes) -> Modes:
    """Where the quadratics of a point close by put them, without a look at the law."""
    loading, at_centres = hyper.loading, np.zeros((len(hyper.root), len(near.costs), 1))

    def moved_to(linear: Floats, effects: Floats) -> Floats:
        factors = near.of_rows.copy()
        factors[-1] += np.einsum("prv,pv->rv", factors[:-1], near.linear - linear)
        rows = Expansion(np.zeros(at_centres.shape[1:]), factors[..., None])
        return penalised(rows, loading[..., None], effects).factors

    arrow = BlockArrow(moved_to(hyper.centres, at_centres), design_of_effects(len(at_centres)))
    effects = arrow.solution()[0][: len(at_centres)]
    linear = hyper.centres + loading @ effects[..., 0]
    return Modes(effects[..., 0], linear, near.costs, moved_to(linear, effects)[..., 0])


def _modes_near(hyper: Hyperparameters, near: Modes | None) -> Modes:
    at_centres = np.zeros((len(hyper.root), len(hyper.problem.views)))
    if near is None:
        return conditional_modes(hyper, at_centres)
    modes = conditional_modes(hyper, predicted_modes(hyper, near).effects)
    if len(lost := np.flatnonzero(~(modes.costs < np.inf))):
        for ours, theirs in zip(
            modes, conditional_modes(hyper, at_centres[:, lost], lost), strict=True
        ):
            ours[..., lost] = theirs
    return modes


@dataclass(frozen=True, eq=False)
class Marginal:
    """The marginal likelihood at some hyperparameters."""

    hyper: Hyperparameters
    modes: Modes
    arrow: BlockArrow  # of the effects, with the centres as its border
    fineness: int  # of the rule
    log_likelihood: float
    centre_scores: Floats  # by value and view
    scores: Floats  # of the hyperparameters' vector, by entry and view
    noise_information: Floats  # if the values were known

    @property
    def problem(self) -> Problem:
        return self.hyper.problem

    @cached_property
    def gradient(self) -> Floats:
        return np.asarray(self.scores.sum(axis=1))

    @cached_property
    def values(self) -> Floats:
        """By view and value, at the modes."""
        with np.errstate(over="ignore"):
            return values_at(self.problem.links, self.modes.linear)[0].T

    @cached_property
    def precision(self) -> Floats:
        """What each view tells of its centre, by value, value and view."""
        left = self.arrow.left_of_coefficients[:, :, 0]
        return np.asarray(np.einsum("irv,jrv->ijv", left, left))

    @cached_property
    def used(self) -> Floats:
        """By view, how many rows its effects use up. A shrunken one uses only a part of a row."""
        return np.asarray(len(self.hyper.root) - np.sum(self.arrow.own_root[:, :, 0] ** 2, (0, 1)))

    @cached_property
    def information(self) -> Floats:
        """Fisher's for a linear law, with the curvature that a spread keeps at 0."""
        problem, root, design = self.problem, self.hyper.root, self.problem.design
        of_centres = self.precision[design.moved][:, design.moved]
        of_terms = np.einsum("sv,tv,stv->st", design.weights, design.weights, of_centres)

        rows, columns = self.hyper.entries
        between = self.precision[problem.random][:, problem.random]
        mixed = np.einsum("ijv,jk->ikv", between, root)
        inner, crossed = np.einsum("ji,jkv->ikv", root, mixed), mixed[rows][:, columns]
        of_root = np.einsum("ijv,ijv->ij", between[rows][:, rows], inner[columns][:, columns])
        of_root += np.einsum("ijv,jiv->ij", crossed, crossed)
        pulls = self.centre_scores[problem.random]
        shrinking = np.einsum("iiv->i", between) - np.sum(pulls**2, axis=1)
        of_root += np.diag(np.maximum(shrinking, 0)[rows])

        first, last = len(of_terms), len(of_terms) + len(rows)
        spare = max(1 - self.used.sum() / len(problem.rows.whole), 0.1)
        of_noise = spare * self.noise_information + np.diag(np.abs(self.gradient[last:]))
        whole = np.zeros((len(self.gradient),) * 2)
        whole[:first, :first], whole[first:last, first:last] = of_terms, of_root
        whole[last:, last:] = of_noise
        return whole


def least_scale(problem: Problem) -> float:
    """Of the noise, which a view whose y is small sets."""
    if problem.family.base.has_own_spreads:
        return _LEAST_NOISE
    largest = np.maximum.reduceat(np.abs(problem.rows.whole.y), problem.rows.starts)
    return _LEAST_NOISE * float(largest[largest > 0].min(initial=problem.rows.whole.scale))


@np.errstate(all="ignore")
def marginal_at(
    hyper: Hyperparameters, near: Modes | None, fineness: int, are_modes: bool = False
) -> Marginal:
    """`near` are the modes at a point close by, or if `are_modes`, at this one."""
    problem, n_effects, n_values = hyper.problem, len(hyper.root), len(hyper.problem.parameters)
    modes = near if near and are_modes else _modes_near(hyper, near)
    border = Design.of(np.zeros(0, bool), np.ones(n_values, bool), len(problem.views))
    arrow = BlockArrow(modes.factors[:, :, None], design_of_effects(n_effects, border))
    root, response = arrow.own_root[:, :, 0], arrow.response[:, :, 0]
    quadrature = rule(n_effects, fineness)

    size = max(BLOCK // len(quadrature.nodes), 1)
    blocks = [
        _integrated(
            hyper,
            rows,
            quadrature,
            *(part[..., views] for part in (hyper.centres, modes.effects, root, response)),
        )
        for views, rows in problem.rows.all_blocks(size)
    ]
    heights, of_centres, of_root, of_noise = (
        np.concatenate([block[place] for block in blocks], axis=-1) for place in range(4)
    )
    heights += problem.rows.by_view(problem.family.saturated(problem.rows.whole, problem.scale))
    heights -= arrow.own_log_determinants[0] / 2
    if problem.family.base.HAS_SCALE:  # as if each row missed by its rounding too
        rounding = problem.rows.lengths * (least_scale(problem) / problem.scale) ** 2
        heights -= rounding / 2
        of_noise[-1] += rounding

    (rows, columns), design = hyper.entries, problem.design
    of_terms = design.weights * of_centres[design.moved]
    scores = np.concatenate([of_terms, of_root[problem.random[rows], columns], of_noise])
    whole = float(heights.sum())
    is_defined = np.isfinite(whole + scores.sum() + modes.costs.sum())
    noise_information = np.sum([block[-1] for block in blocks], axis=0)
    whole = whole if is_defined else -np.inf
    return Marginal(hyper, modes, arrow, fineness, whole, of_centres, scores, noise_information)


def _integrated(
    hyper: Hyperparameters,
    rows: Rows,
    quadrature: Rule,
    centres: Floats,
    modes: Floats,
    root: Floats,
    response: Floats,
) -> tuple[Floats, Floats, Floats, Floats, Floats]:
    """By view: the log of the weighted sum over the nodes, and the scores of the centres, of L and
    of the noise. Then the information on the noise. Arrays have an axis for nodes before the last.
    """
    problem, family, loading = hyper.problem, hyper.problem.family, hyper.loading
    u = modes[:, None] + np.einsum("ki,ijv->jkv", quadrature.nodes, root)
    values, stretch = values_at(
        problem.links, centres[:, None] + np.einsum("pm,mkv->pkv", loading, u)
    )
    curves, jacobian = problem.law.at_rows(rows.whole.X, rows.by_row(values))
    terms = family.terms(rows.whole, curves, problem.scale)
    shares = family.shares(rows.whole, curves)
    jacobian *= terms.residual * terms.weight
    of_values = rows.by_view(jacobian) * stretch
    of_noise = np.empty((len(shares), *u.shape[1:]))
    for place, share in enumerate(shares):
        of_noise[place] = rows.by_view(terms.scale_score * share)

    costs = rows.by_view(terms.deviance) + (u * u).sum(axis=0)
    heights = quadrature.log_weights[:, None] - costs / 2
    is_sound = np.isfinite(heights + of_values.sum(axis=0) + of_noise.sum(axis=0))
    if not is_sound.all():
        heights = np.where(is_sound, heights, -np.inf)
        of_values, of_noise = np.where(is_sound, of_values, 0), np.where(is_sound, of_noise, 0)
    highest = heights.max(axis=0)
    weights = np.exp(heights - highest)
    total = weights.sum(axis=0)
    weights /= total

    of_effects = np.einsum("pm,pkv->mkv", loading, of_values) - u
    steadied = (of_values + np.einsum("mpv,mkv->pkv", response, of_effects)) * weights
    at_a_node = np.empty((len(shares), curves.shape[-1]))
    for place, share in enumerate(shares):
        at_a_node[place] = share[0] if np.ndim(share) == 2 else share
    return (
        highest + np.log(total),
        steadied.sum(axis=1),
        np.einsum("pkv,mkv->pmv", steadied, u) + response.swapaxes(0, 1),
        np.einsum("kv,nkv->nv", weights, of_noise),
        2 * at_a_node @ at_a_node.T,
    )
