"""The posterior over covariance structures, given a fit's residuals. See docs/statistics.md.

A test would choose independence whenever it lacks power, which is just when the intervals are most
wrong. So no structure is chosen. Each gets a weight from its restricted likelihood in the law's
linear approximation, and errors and tests are averaged over them.

The first *component* is always the structure that the fit assumed.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

import numpy as np

from manyview.core import special
from manyview.core.views import Array, Floats, evenly
from manyview.estimation.covariance import prior
from manyview.estimation.covariance.prior import Cell
from manyview.estimation.maximum import Fit
from manyview.expression.system import has_several_outputs
from manyview.expression.tree import Node
from manyview.model.covariance.doubts import Doubts
from manyview.model.covariance.series import Axis, Series, all_series
from manyview.model.covariance.structures import NONE, Setting, Structure, markov_of
from manyview.model.problem import Design
from manyview.model.rows import Rows
from manyview.stats.block_arrow import BlockArrow, reduced

_EXACT = 1e3  # times the law's precision: residuals that show only how it was computed
_NEGLIGIBLE = 1e-3  # a weight
_AS_GIVEN = 0.05  # the weight below which error bars are said to be too small
_FEWEST_SPARE = 2  # rows, from which residuals have a shape

# These steer only the effort.
_SAMPLE_VIEWS, _SAMPLE_ROWS = 12, 400  # on which hopeless structures drop out
_MOST_SAMPLE_ROWS, _STRETCH = 6000, 50  # the latter in neighbouring rows
_HOPELESS, _MOST_KEPT = 8.0, 8  # nats behind the best there, and structures
_CELLS_AT_A_TIME = 100_000  # structures times rows
_COARSE = 0.4  # a weight from which a cell is split, since the posterior is narrower than the grid


@dataclass(frozen=True, eq=False)
class Errors:
    """The rows that show the noise, near a fit."""

    tree: Node
    rows: Rows
    curve: Floats
    deviations: Floats  # of each y, as the family has it
    columns: Floats  # the Jacobian and then the residuals, over those deviations
    design: Design
    places: Array  # of these rows, among all
    series: Mapping[Axis, Series]

    def setting(self, axis: Axis) -> Setting:
        series = self.series.get(axis) or Series.along(axis, self.rows, self.tree)
        return Setting(series, self.curve[series.order], self.deviations[series.order])

    def sample(self) -> "Errors | None":
        """Some views, and of long ones evenly spaced stretches. None if that would save little."""
        lengths = self.rows.lengths
        count = max(_SAMPLE_VIEWS, math.ceil(_SAMPLE_ROWS / lengths.mean()))
        picks = np.array(evenly(len(lengths), count))
        stride = math.ceil(lengths[picks].sum() / _MOST_SAMPLE_ROWS)
        ranks = np.arange(len(self.curve)) - self.rows.by_row(self.rows.starts)
        is_kept = np.empty(len(ranks), bool)
        is_kept[next(iter(self.series.values())).order] = ranks // _STRETCH % stride == 0
        is_kept &= self.rows.by_row(np.isin(np.arange(len(lengths)), picks))
        if is_kept.mean() >= 0.5:
            return None
        return Errors(
            self.tree,
            Rows(self.rows.whole.take(is_kept), self.rows.by_view(is_kept * 1)[picks]),
            self.curve[is_kept],
            self.deviations[is_kept],
            self.columns[:, is_kept],
            self.design._replace(weights=self.design.weights[:, picks]),
            self.places[is_kept],
            {axis: series.of_rows(is_kept) for axis, series in self.series.items()},
        )

    def whitened(self, structures: Sequence[Structure]) -> tuple[Floats, Floats]:
        """The factors of generalised least squares under each, and its log-determinant."""
        n_columns, n_rows = self.columns.shape
        sizes = np.maximum(np.abs(self.columns).max(axis=1), np.finfo(float).tiny)[:, None]
        factors, log_determinants, size = [], [], max(_CELLS_AT_A_TIME // n_rows, 1)
        for axis, alike in groupby(structures, lambda structure: structure.axis):
            setting, group = self.setting(axis), [*alike]
            columns = self.columns[:, setting.series.order] / sizes  # so that no square overflows
            for some in (group[first : first + size] for first in range(0, len(group), size)):
                factor = markov_of(some, setting).factorised()
                whitened = factor.whitened(np.tile(columns, len(some)))
                factors.append(reduced(whitened.reshape(n_columns, -1, n_rows), self.rows))
                log_determinants.append(2 * np.log(factor.deviations).reshape(-1, n_rows).sum(1))
        return np.concatenate(factors, 2) * sizes[..., None, None], np.concatenate(log_determinants)


def identified(factors: Floats, design: Design) -> tuple[Design, Array, Array]:
    """Without the unknowns that the first component can't tell from others.

    Rounding would otherwise leave them a volume that differs by chance between components. It also
    gives marks of the movable values, and of the coefficients that are kept.
    """
    own, shared = BlockArrow(factors[:, :, :1], design).firm
    movable = np.ones((len(factors) - 1, 1, factors.shape[-1]), bool)
    movable[design.own] = own
    is_kept = shared[:, 0]
    return Design(design.own, design.moved[is_kept], design.weights[is_kept]), movable, is_kept


@dataclass(frozen=True, eq=False)
class Mixture:
    """Arrays are by component, and then by view."""

    errors: Errors
    cells: Sequence[Cell]
    factors: Floats  # as `Errors.whitened` gives them
    scores: Floats  # the logarithms of the posterior odds
    variances: Floats  # of the noise, in units of the family's
    freedom: Floats  # of those. It is infinite where error bars are taken at their word.
    gains: Floats  # in log-likelihood over the first, were each fitted with its likeliest noise

    @property
    def structures(self) -> list[Structure]:
        return [cell.structure for cell in self.cells]

    @cached_property
    def weights(self) -> Floats:
        return np.asarray(special.softmax(self.scores))

    @property
    def dependence(self) -> str:
        """The likeliest kind, if the errors more likely depend on each other than not."""
        kinds = np.array([structure.dependence for structure in self.structures])
        shares = {kind: self.weights[kinds == kind].sum() for kind in kinds.tolist()}
        return NONE if shares.pop(NONE, 0) > 0.5 else max(shares, key=shares.__getitem__)

    @property
    def excess(self) -> float:
        """The factor by which the noise most likely exceeds what error bars or counts give."""
        if np.isfinite(self.freedom[0, 0]) or self.weights[0] > _AS_GIVEN:
            return 1.0
        return float(np.exp(self.weights @ np.log(self.variances[:, 0]) / 2))

    @property
    def likeliest(self) -> Structure:
        """By its restricted likelihood alone."""
        odds = np.log([cell.odds for cell in self.cells])
        return self.structures[int(np.argmax(self.scores - odds))]

    @property
    def gain(self) -> float:
        """In log-likelihood, from the likeliest component, less 1 for each number that it adds."""
        prices = [0, *(structure.n_learned for structure in self.structures[1:])]
        return float(np.nanmax(self.gains - prices))

    def standardised(self, factors: Floats) -> Floats:
        """Each component's, in units of its own noise."""
        return np.asarray(factors / np.sqrt(self.variances))

    def of_components(self, picks: Array) -> "Mixture":
        cells, factors = [self.cells[pick] for pick in picks], self.factors[:, :, picks]
        parts = self.scores[picks], self.variances[picks], self.freedom[picks], self.gains[picks]
        return Mixture(self.errors, cells, factors, *parts)


@dataclass(frozen=True)
class _Scale:
    """What is known of the size of the noise."""

    is_known: bool  # as with error bars or counts
    may_be_larger: bool
    is_pooled: bool  # or else each view has its own


@np.errstate(all="ignore")
def mixture_of(
    fit: Fit,
    doubts: Doubts,
    is_pooled: bool = True,
    design: Design | None = None,
    refinements: int = 2,
) -> Mixture | None:
    """None if there is nothing to average over. `design` has the unknowns that were fitted."""
    family = fit.problem.family
    is_known = not family.has_scale and not family.n_learned
    scale = _Scale(is_known, is_known and doubts.level, is_pooled or is_known)
    if doubts.dependence == NONE and not doubts.growth and not scale.may_be_larger:
        return None
    if not (errors := errors_of(fit, design)):
        return None
    cells = _cells(fit, errors, doubts)
    if len(cells) == 1 and not scale.may_be_larger:
        return None

    if (sample := errors.sample()) and (first := _weighed(sample, cells, scale)):
        cells = _hopeful(first)
    mixture = _weighed(errors, cells, scale)
    for _ in range(refinements):
        if not mixture or not (finer := _refined(mixture)):
            break
        mixture = _weighed(errors, finer, scale)
    if not mixture:
        return None
    return mixture.of_components(np.union1d(0, np.flatnonzero(mixture.weights > _NEGLIGIBLE)))


def errors_of(fit: Fit, design: Design | None = None) -> Errors | None:
    """None if the law is as good as exact."""
    linear, problem = fit.unwhitened.linearisation, fit.problem
    rows = linear.rows
    terms = problem.family.terms_of_mean(rows.whole, linear.curve, problem.scale)
    weights = np.abs(terms.weight) + np.zeros(len(linear.curve))
    columns = np.vstack([linear.jacobian * terms.weight, terms.residual]) * np.sign(terms.weight)
    columns[~np.isfinite(columns)] = 0

    misses = np.abs(rows.whole.y - linear.curve)
    sizes = rows.by_row(np.maximum.reduceat(np.abs(rows.whole.y), rows.starts))
    is_inexact = misses > _EXACT * problem.law.precision * sizes
    is_kept = rows.by_row(rows.by_view(is_inexact) > 0) & columns.any(axis=0)
    is_kept &= problem.family.shows_noise(rows.whole, linear.curve) & (weights > 0)
    if not is_kept.any() or not np.isfinite(weights).all():
        return None
    # A view keeps one row in any case, which says nothing.
    is_blank = np.zeros(len(is_kept), bool)
    is_blank[rows.starts[rows.by_view(is_kept) == 0]] = True
    columns[:, is_blank], weights[is_blank] = 0, np.median(weights[is_kept])
    is_kept |= is_blank
    kept = Rows(rows.whole.take(is_kept), rows.by_view(is_kept * 1))
    parts = linear.curve[is_kept], 1 / weights[is_kept], columns[:, is_kept]
    tree = problem.law.tree
    series = {series.axis: series for series in all_series(kept, tree)}
    return Errors(tree, kept, *parts, design or linear.design, np.flatnonzero(is_kept), series)


def _cells(fit: Fit, errors: Errors, doubts: Doubts) -> list[Cell]:
    problem, family = fit.problem, fit.problem.family.base
    if problem.rows.whitening and not problem.structure:  # the user's matrix says it all
        return [Cell(Structure(), 1.0)]
    if has_several_outputs(errors.tree):  # each of which has a noise of its own
        doubts = replace(doubts, growth=False)
    has_bars, every_series = errors.rows.whole.sigma is not None, [*errors.series.values()]
    setting = errors.setting(every_series[0].axis)
    others = [
        *prior.independent_cells(doubts, setting, has_bars, family.FOLLOWS_CURVE),
        *prior.dependent_cells(doubts, setting, every_series, errors.rows.whole.y),
    ]
    # A structure or a family that was learned from these rows is only one among the others.
    fitted, odds = problem.structure or Structure(axis=setting.series.axis), 1.0
    if doubts.is_named and others:
        odds = np.finfo(float).tiny
    elif doubts.growth and family.FOLLOWS_CURVE and family.HAS_SCALE and others:
        odds = others[0].odds
    others.sort(key=lambda cell: cell.structure.axis != fitted.axis)
    return [Cell(fitted, odds), *others]


def _weighed(errors: Errors, cells: Sequence[Cell], scale: _Scale) -> Mixture | None:
    """None without enough spare rows."""
    factors, log_determinants = errors.whitened([cell.structure for cell in cells])
    design, movable, _ = identified(factors, errors.design)
    arrow = BlockArrow(factors, design, None, movable)
    lengths = errors.rows.by_view(errors.columns.any(axis=0) * 1)
    spare = np.maximum(lengths - movable[design.own, 0].sum(axis=0), 0)
    if spare.sum() - len(design.moved) < _FEWEST_SPARE:
        return None
    spare = spare * (1 - len(design.moved) / spare.sum())

    squares, freedom = arrow.squares, np.broadcast_to(spare, arrow.squares.shape)
    is_telling = (spare > 0) & (squares[0] > 0)
    total = squares.sum(axis=1, keepdims=True) + 0 * squares
    if scale.is_pooled:
        misfits = spare.sum() * np.log(total[:, 0])
        is_telling[:] = False
    else:
        misfits = np.log(squares[:, is_telling]) @ spare[is_telling]
    variances = np.where(is_telling, squares / spare, total / spare.sum())
    freedom = np.where(is_telling, freedom, spare.sum())

    odds = np.log([cell.odds for cell in cells])
    base = odds - (log_determinants + arrow.log_determinant) / 2
    heights = -(log_determinants + np.log(variances) @ lengths) / 2
    mixture = Mixture(
        errors, cells, factors, base - misfits / 2, variances, freedom, heights - heights[0]
    )
    if scale.is_known:
        mixture = _with_known_scale(mixture, base, total[:, 0], scale.may_be_larger)
    scores = np.nan_to_num(mixture.scores, nan=-np.inf, posinf=-np.inf, neginf=-np.inf)
    return replace(mixture, scores=scores) if np.isfinite(scores[0]) else None


def _with_known_scale(free: Mixture, base: Floats, squares: Floats, may_be_larger: bool) -> Mixture:
    """The variance is 1 as given, or else above 1 with the Pareto density 1 / (2 variance^1.5).

    The fit's own structure then comes twice: first with the noise as given.
    """
    as_given = replace(
        free,
        scores=base - squares / 2,
        variances=np.ones(free.variances.shape),
        freedom=np.full(free.freedom.shape, np.inf),
    )
    if not may_be_larger:
        return as_given
    shape = (free.freedom[0, 0] + 1) / 2
    above_1 = np.log(special.gammainc(shape, squares / 2))
    integral = special.gammaln(shape) - shape * np.log(squares / 2) + above_1 - math.log(2)
    scores = base + integral + math.log(prior.UNDERSTATED)
    n_rows = len(free.errors.curve)
    variance = max(squares[0] / n_rows, 1)
    of_scale = (squares[0] - squares[0] / variance - n_rows * math.log(variance)) / 2
    variances = np.maximum(free.variances, 1)
    both = replace(free, scores=scores, variances=variances, gains=free.gains + of_scale)
    both = both.of_components(np.append(0, np.arange(len(scores))))
    both.scores[0], both.variances[0], both.freedom[0] = as_given.scores[0], 1, np.inf
    both.gains[0] = 0
    return both


def _hopeful(sample: Mixture) -> list[Cell]:
    """The fit's own, and those that may yet win on all views."""
    leaders = np.argsort(-sample.scores, kind="stable")[:_MOST_KEPT]
    kept = leaders[sample.scores[leaders] > sample.scores.max() - _HOPELESS]
    return [*dict.fromkeys(sample.cells[place] for place in np.union1d(0, kept))]


def _refined(mixture: Mixture) -> list[Cell]:
    """With the leading cell split, and without the negligible ones. Empty if that is needless."""
    top, weights = int(np.argmax(mixture.weights)), mixture.weights
    if weights[top] < _COARSE or mixture.cells[top].ratio_width == 1:
        return []
    kept = np.union1d(0, np.flatnonzero(weights > _NEGLIGIBLE))
    cells = dict.fromkeys(mixture.cells[place] for place in kept)
    return [
        part for cell in cells for part in (cell.split() if cell == mixture.cells[top] else [cell])
    ]
