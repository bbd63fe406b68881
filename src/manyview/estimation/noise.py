"""The one choice of noise, for formulas, rate laws and populations. See docs/statistics.md.

Families propose shapes that may suit a fit's residuals, and each is scored by its restricted
likelihood in the law's linear approximation. So none is flattered by the rows that its own weights
would make the law pass through. The best is fitted, and proposals go round again from its curve.
Constant noise stays unless that fit is clearly likelier.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from manyview.core import special
from manyview.core.views import Floats
from manyview.estimation.maximum import Fit
from manyview.expression.system import has_several_outputs
from manyview.model.families.by_column import ByColumn
from manyview.model.families.counts import Counts
from manyview.model.families.family import Family, Residuals
from manyview.model.families.growing import Mixed, Power
from manyview.model.families.normal import BySize, Constant
from manyview.model.families.relative import Relative
from manyview.model.problem import Problem
from manyview.stats.pattern import effective_share, serial_correlation_of

# In nats of log-likelihood.
A_NUMBER = 1.0  # what each learned number costs, as in AIC
CLEARLY = 2.5  # odds of 12 to 1, which constant noise gives another family one time in fifty
_COUNTS_FIRST = 3.0  # by which another family must beat counts, if every y is a whole number
_SETTLED = 0.05  # the least gain for which a shape is changed once more

_ROUNDS = 6  # of proposing and refitting; two or three are usual
_MOST_VIEWS, _MOST_ROWS = 300, 6000  # which settle a power to about 0.01
_MISFIT = 0.3  # a serial correlation from which residuals show the law's faults, and not the noise
_LEVELS_DIFFER = 0.001  # the p from which each view is allowed a scale of its own
_EXACT = 1e-9  # residuals, as a share of y, that are only rounding
_FEWEST_SPARE, _FEWEST_IF_ROBUST = 2, 15  # rows. The latter tell outliers from noise that grows.
_LEAST_MEAN = 0.25  # of counts, below which the normal approximation of the score fails
_FAR_OFF = 5.0  # a ratio of sizes


def first_family(problem: Problem) -> Family:
    """To fit with before the noise is chosen. Several y columns may be in different units."""
    family = problem.family
    if isinstance(family.base, Constant) and has_several_outputs(problem.law.tree):
        return family.around(ByColumn.by_size(problem.views))
    return family


@np.errstate(all="ignore")
def with_chosen_noise(
    fit: Fit,
    restart: Callable[[Fit], Fit] = lambda fit: fit,
) -> Fit:
    """Roughly refitted under that noise. `restart` looks for a fit's valley afresh."""
    if not isinstance(fit.problem.family.base, Constant | ByColumn | Counts):
        return fit
    sample = fit.sample(_MOST_VIEWS, _MOST_ROWS)
    chosen = _chosen(sample, restart)
    family = chosen.problem.family
    if family == fit.problem.family:
        return fit
    if sample is fit:
        return chosen
    return _mended(fit.under(family), restart)


def _chosen(start: Fit, restart: Callable[[Fit], Fit]) -> Fit:
    family = start.problem.family
    if isinstance(family.base, Counts):
        return _learned(_Scores(start), [Counts()]).fit
    is_plain = isinstance(family.base, Constant)
    plain = _Scores(start if is_plain else start.under(family.around(Constant())))
    if not plain.are_telling:
        return plain.fit

    groups: list[list[Family]] = [[Relative(), Power(), Mixed()]]
    if family.base is family and Counts().are_plausible(start.problem.rows.whole.y):
        groups.append([Counts()])
    hints, rivals = [plain.best(kinds) for kinds in groups], []
    lead = max(lead for _, lead in hints)
    # The linear approximation of a population says little, so any lead is worth a fit there.
    if lead > A_NUMBER * plain.is_exact_approximation:
        for kinds, (proposed, _) in zip(groups, hints, strict=True):
            first = _mended(plain.fit.under(family.around(proposed)), restart)
            rivals.append(_learned(_Scores(first), kinds))
    if has_several_outputs(start.problem.law.tree):
        by_size = family.around(ByColumn.by_size(start.problem.views))
        first = start if family == by_size else start.under(by_size)
        if (apart := _Scores(first)).proposals([by_size.base]):
            rivals.append(_learned(apart, [by_size.base], keeps_misfits_apart=True))

    winners = [rival for rival in rivals if rival.lead_over(plain) > CLEARLY]
    if not winners:
        return _unchanging(plain)
    winners += [rival for rival in rivals if rival.family.is_of_counts]
    best = max(
        winners, key=lambda rival: rival.evidence[-1] + _COUNTS_FIRST * rival.family.is_of_counts
    )
    return best.fit


def _learned(
    scores: "_Scores", kinds: Sequence[Family], keeps_misfits_apart: bool = False
) -> "_Scores":
    """Proposes and refits in turn, until the shape is settled.

    If it `keeps_misfits_apart`, residuals that run in a pattern propose no noise that grows.
    """
    for _ in range(_ROUNDS):
        if not scores.are_telling:
            break
        is_misfit = keeps_misfits_apart and scores.pattern > _MISFIT
        family, lead = scores.best(kinds, may_follow_curve=not is_misfit)
        if family == scores.family or (lead < _SETTLED and type(family) is type(scores.family)):
            break
        scores = _Scores(scores.fit.under(scores.fit.problem.family.around(family)))
    return scores


def _unchanging(plain: "_Scores") -> Fit:
    """Constant noise, or one that goes with each view's size."""
    fit, family = plain.fit, plain.fit.problem.family
    if family.base is not family or not plain.is_exact_approximation:
        return fit
    sizes = np.maximum.reduceat(np.abs(plain.rows.y), fit.problem.rows.starts)
    if len(sizes) < 2 or not plain.lead_of_sizes() > CLEARLY:
        return fit
    is_misfit = plain.pattern > _MISFIT and sizes.max() <= _FAR_OFF * sizes.min()
    return fit if is_misfit else fit.under(BySize())


def _mended(fit: Fit, restart: Callable[[Fit], Fit]) -> Fit:
    """Least squares may have chosen a minimum that leaves a twentieth of the rows far off."""
    y, family = fit.problem.rows.whole.y, fit.problem.family.base
    if not (family.HAS_SCALE and family.FOLLOWS_CURVE and y.min() > 0):
        return fit
    is_near = np.abs(np.log(fit.linearisation.curve / y)) < math.log(_FAR_OFF)
    return restart(fit) if np.mean(is_near) < 0.95 else fit


class _Scores:
    """What one fit's residuals say of other families.

    Outliers count as far as a robust fit weighs them. Censored rows don't count, and nor do those
    at which the law and y are both 0 whatever the values.
    """

    def __init__(self, fit: Fit) -> None:
        self.fit, self.linear = fit, fit.linearisation
        problem, linear = fit.problem, fit.linearisation
        self.family, self.rows = problem.family.base, problem.rows.whole
        self.misses = self.rows.y - linear.curve
        self.is_informative = (self.rows.y != 0) | (self.misses != 0) | linear.jacobian.any(axis=0)
        self.say = self.is_informative * 1.0
        if self.rows.censored is not None:
            self.say *= self.rows.censored == 0
        if problem.family.is_robust:
            self.say *= np.concatenate(problem.family.weights(problem.views, fit.model))
        # Random effects and the rows that weigh little are only roughly allowed for.
        self.is_exact_approximation = linear.prior is None
        self.spare = self.say * (1 - linear.leverages(self._weights(self.family)))
        self.freedom = problem.rows.by_view(self.spare)
        self.spare_rows = float(self.freedom.sum())

    @cached_property
    def are_telling(self) -> bool:
        is_robust = self.fit.problem.family.is_robust
        spare = self.spare_rows - is_robust * np.sum(self.spare[self.rows.y == 0])
        largest = np.max(np.abs(self.misses) / self.fit.problem.rows.whole.error_scale)
        least = _EXACT if self.is_exact_approximation else 1e4 * _EXACT
        fewest = _FEWEST_IF_ROBUST if is_robust else _FEWEST_SPARE
        return bool(spare > fewest - 1e-6 and least < largest < np.inf)

    @cached_property
    def pattern(self) -> float:
        """The serial correlation of its residuals."""
        problem = self.fit.problem
        residuals = problem.family.terms(self.rows, self.linear.curve, problem.scale).residual
        return serial_correlation_of(residuals, problem.rows, problem.law.tree)

    @cached_property
    def _curve(self) -> Floats:
        """Least squares had the wrong weights, so its curve isn't trusted where it is near 0."""
        curve, rows = self.linear.curve, self.fit.problem.rows
        if self.family != Constant():
            return curve
        unit = self.rows.scale
        variances = rows.by_view(self.say * (self.misses / unit) ** 2) / np.fmax(self.freedom, 1)
        errors = unit * np.sqrt(rows.by_row(variances) * (self.say - self.spare))
        return np.where(self.is_informative, np.copysign(np.hypot(curve, errors), self.rows.y), 0)

    def proposals(self, kinds: Sequence[Family]) -> list[Family]:
        """The fit's own kind proposes shapes near its own."""
        rows = self.rows
        if self.fit.problem.family.is_robust or rows.censored is not None:
            rows = replace(rows, y=self._curve + self.misses * np.sqrt(self.say))
        residuals = Residuals(rows, self._curve, self.spare)
        starts = [self.family if type(kind) is type(self.family) else kind for kind in kinds]
        return [family for start in starts for family in start.shapes(residuals)]

    def best(self, kinds: Sequence[Family], may_follow_curve: bool = True) -> tuple[Family, float]:
        """Of these kinds' proposals, with its lead over the fit's own family."""
        families = [
            family
            for family in self.proposals(kinds)
            if may_follow_curve or not family.FOLLOWS_CURVE
        ]
        if not families:
            return self.family, 0.0
        own, *others = self._restricted([self.family, *families])[-1] - [
            _price(family) for family in (self.family, *families)
        ]
        return families[int(np.argmax(others))], float(max(others) - own)

    def lead_over(self, plain: "_Scores") -> float:
        """The smaller of its leads with one scale for all views, and with one for each."""
        lead = float(np.min(self.evidence - plain.evidence))
        if not self.family.FOLLOWS_CURVE or isinstance(self.family, ByColumn) or not lead > CLEARLY:
            return lead
        pattern = min(self.pattern, plain.pattern)
        return lead * effective_share(pattern) if pattern < _MISFIT else 0.0

    def lead_of_sizes(self) -> float:
        """Of a noise in proportion to each view's size, over one noise for all."""
        sized, constant = self._restricted([BySize(), Constant()])[0]
        return float(sized - constant)

    @cached_property
    def evidence(self) -> Floats:
        """The fit's own likelihood, less the price of its family and what fitted values flatter.

        Like `_restricted`, it is given for one scale and for a scale in each view.
        """
        if not self.is_exact_approximation:  # a population's values are integrated out already
            return np.full(2, self.fit.log_likelihood - _price(self.family))
        problem, curve = self.fit.problem, self.linear.curve
        rows, curve = self.rows.take(self.is_informative), curve[self.is_informative]
        likelihood = problem.family.log_likelihood_of(rows, curve)
        deviations = self._deviations(self.family)
        squares, count = float(self.say @ (self.misses / deviations) ** 2), self.say.sum()
        misfit = count * (np.log(squares / count) + 1) if self.family.HAS_SCALE else squares
        as_if_normal = -float(self.say @ np.log(deviations)) - misfit / 2
        flattery = as_if_normal - self._restricted([self.family])[:, 0]
        evidence = likelihood - flattery - _price(self.family)
        return np.where(evidence < np.inf, evidence, -np.inf)

    def _deviations(self, family: Family) -> Floats:
        """Of each row, but for the scale."""
        curve = self.linear.curve if family == self.family else self._curve
        curve = np.maximum(curve, _LEAST_MEAN) if family.is_of_counts else curve
        spreads = family.row_spread(self.rows, curve) + np.zeros(len(curve))
        return np.where(self.say > 0, spreads, spreads.max())

    def _weights(self, family: Family) -> Floats:
        return np.asarray(np.sqrt(self.say) / self._deviations(family) / self.fit.problem.scale)

    def _restricted(self, families: Sequence[Family]) -> Floats:
        """Each one's restricted log-likelihood (Patterson and Thompson, 1971), but for a constant.

        The first row is with one scale for all views. The second allows each its own, if they
        clearly differ. The prior on the values is flat in the curve, so it is the same for any fit.
        """
        deviations = np.array([*map(self._deviations, families), np.ones(len(self.say))])
        has_scale = np.array([*(family.HAS_SCALE for family in families), False])
        z = np.sqrt(self.say) * self.misses / deviations
        largest = np.abs(z).max(axis=1)
        scales = largest * np.sqrt(np.sum((z / largest[:, None]) ** 2, axis=1) / self.spare_rows)
        deviations *= np.where(has_scale, scales, 1)[:, None]
        weights = np.sqrt(self.say) / deviations
        arrow = self.linear.arrow(weights, self.misses * weights, damping=1e-16)

        by_view, volumes = arrow.squares, arrow.log_determinant
        squares = by_view.sum(axis=1)
        count = self.spare_rows if self.is_exact_approximation else self.say.sum()
        misfits = np.where(has_scale, count * (np.log(squares / count) + 1), squares)
        scores = -np.log(deviations) @ self.say - (volumes - volumes[-1] + misfits) / 2
        gains = (
            has_scale * self.is_exact_approximation * _gain_from_own_scales(by_view, self.freedom)
        )
        both = np.array([scores, scores + gains / 2])
        return np.where(np.isfinite(both) & np.isfinite(weights).all(axis=1), both, -np.inf)[:, :-1]


def _price(family: Family) -> float:
    return A_NUMBER * (family.n_learned + family.HAS_SCALE)


def _gain_from_own_scales(squares: Floats, freedom: Floats) -> Floats:
    """Bartlett's statistic beyond what chance gives, so that unlike views don't pass for growth."""
    squares, freedom = squares[:, freedom > 0.5], freedom[freedom > 0.5]
    if len(freedom) < 2:
        return np.zeros(len(squares))
    variances = np.maximum(squares, 1e-12 * squares.max(axis=1, keepdims=True)) / freedom
    pooled = squares.sum(axis=1, keepdims=True) / freedom.sum()
    by_chance = special.chdtri(len(freedom) - 1, _LEVELS_DIFFER) * (1 + np.mean(1 / freedom) / 3)
    return np.asarray(np.maximum(np.log(pooled / variances) @ freedom - by_chance, 0))
