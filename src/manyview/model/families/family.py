"""How rows scatter about a law: the one likelihood of every fit. See docs/statistics.md.

A row's standard deviation is `scale * spread(curve)`. The *spread* is the family's own shape, such
as a power of the curve, and the *scale* is one number that is estimated for all rows.

The optimiser knows a family only by its `terms`. What else is here reports on a fit, or gives a
search the weights under which plain least squares stands in for the family.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np

from manyview.core.views import Floats, View, stacked
from manyview.model.law import curves
from manyview.model.model import Model
from manyview.model.parameter import UNBOUNDED, Bounds

# Of residuals as a share of y. Below it, only rounding decides between laws, so they tie.
EXACT_VARIANCE = 1e-26
LOG_ROOT_2PI = math.log(2 * math.pi) / 2
_NUDGE = 1e-6  # of the curve, for a finite difference that keeps about ten digits


class Terms(NamedTuple):
    """What each row adds to a fit, as in a generalised linear model.

    The score of the curve is `residual * weight`, and its Fisher information is `weight ** 2`.
    """

    deviance: Floats  # -2 log(density / density if the curve passed through the row)
    residual: Floats  # the working residual
    weight: Any
    squares: Any  # of the standardised residuals. Other tails than the normal's weigh them.

    @property
    def scale_score(self) -> Any:
        """The log-density's derivative in the logarithm of the standard deviation."""
        return self.squares - 1


class Standardised(NamedTuple):
    """Residuals in standard deviations, and how they move with the curve."""

    z: Floats
    fall: Any  # -dz/dcurve, if the standard deviation stayed as it is
    log_ratio: Any = 0.0  # log(spread at the curve / spread at y)
    growth: Any = 0.0  # dlog(spread)/dcurve


class Residuals(NamedTuple):
    """What a fit leaves, from which a family learns its shape."""

    rows: View
    curve: Floats
    spare: Floats  # the share of each row that the fit hasn't used up: 1 - leverage


@dataclass(frozen=True)
class Family:
    """By default normal. A subclass needs only a `NAME` and a `spread`."""

    NAME: ClassVar[str] = ""  # for --errors, which takes every family that has one
    IS_CHOICE: ClassVar[bool] = True  # or else only the data or `auto` bring it
    N_LEARNED: ClassVar[int] = 0  # how many of its fields are learned from the data
    RESIDUAL: ClassVar[str] = "residual"  # what figures and tables call one
    HAS_SCALE: ClassVar[bool] = True  # or else the spread is the standard deviation itself
    FOLLOWS_CURVE: ClassVar[bool] = True  # whether the spread depends on it
    IN_LOGS: ClassVar[bool] = False  # whether it is log y that is fitted
    # What a spare row tells of the scale, in degrees of freedom of normal noise.
    FREEDOM_OF_A_ROW: ClassVar[float] = 1.0
    WEIGHS_GOODNESS: ClassVar[bool] = False  # whether RSS and R² are of residuals over spreads
    MEANS: ClassVar[Bounds] = UNBOUNDED  # the range that a curve can have
    REFUSED: ClassVar[str] = ""  # what `refuses` marks, as in "can't weigh a y of ..."

    def spread(self, curve: Floats) -> Any:
        """Of rows whose true values are `curve`. It must be above 0 at any y that is taken."""
        raise NotImplementedError

    def refuses(self, y: Floats) -> Any:
        """Marks the rows that can't come from this family."""
        return np.zeros(len(y), bool)

    def described(self, scale: float) -> str:
        """It follows "The noise"."""
        return f"is {self.NAME}"

    # The likelihood. `rows` are those of any number of views, and `curve` may be a stack.

    def terms(self, rows: View, curve: Floats, scale: float) -> Terms:
        """Where the spread follows the curve, a row also informs by how far it scatters."""
        z, fall, log_ratio, growth = self.standardised(rows, curve, scale)
        squares = z * z
        if self.has_fixed_weights:
            return Terms(squares, z, fall, squares)
        score = z * fall + (squares - 1) * growth
        weight = np.hypot(fall, math.sqrt(2) * growth)
        return Terms(squares + 2 * log_ratio, score / weight, weight, squares)

    def terms_of_mean(self, rows: View, curve: Floats, scale: float) -> Terms:
        """Without what a normal row tells of the curve by how far it scatters."""
        terms = self.terms(rows, curve, scale)
        if self.has_fixed_weights or not self.HAS_SCALE or self.base is not self:
            return terms
        z, fall, *_ = self.standardised(rows, curve, scale)
        return terms._replace(residual=z, weight=fall)

    def standardised(self, rows: View, curve: Floats, scale: float) -> Standardised:
        if not self.FOLLOWS_CURVE:
            fall = 1 / (scale * self.row_spread(rows, rows.y))
            return Standardised((rows.y - curve) * fall, fall)
        # Where a law is 0 whatever its values, a spread of 0 would rule out any row but a 0.
        at_y, at_curve = self.spread_at(rows.X, rows.y), self.spread_at(rows.X, curve)
        has_spread = at_curve != 0
        spread = np.where(has_spread, at_curve, at_y)
        fall = 1 / (scale * spread)
        growth = np.where(has_spread, self.growth(rows.X, curve), 0)
        return Standardised((rows.y - curve) * fall, fall, np.log(spread / at_y), growth)

    def growth(self, X: Floats, curve: Floats) -> Any:
        """The derivative of the spread's logarithm."""
        ratio = self.spread_at(X, curve * (1 + _NUDGE)) / self.spread_at(X, curve)
        return np.nan_to_num(np.log(ratio) / (_NUDGE * curve))

    def saturated(self, rows: View, scale: float) -> Floats:
        """Each row's log-density if the curve passed through it."""
        return -np.log(scale * self.row_spread(rows, rows.y)) - np.full(len(rows), LOG_ROOT_2PI)

    def likeliest_scale(self, rows: View, curve: Floats) -> float:
        if not self.has_scale:
            return 1.0
        unit = self.unit(rows)  # so that no square overflows
        z = self.standardised(rows, curve, unit).z
        return unit * math.sqrt(max(float(np.mean(z * z)), EXACT_VARIANCE))

    def scale_for_fitting(self, rows: View, curve: Floats, n_fitted: int) -> float:
        """That at which a law's values are fitted."""
        return self.likeliest_scale(rows, curve)

    @np.errstate(all="ignore")
    def log_likelihood_of(self, rows: View, curve: Floats) -> float:
        """At the likeliest scale, with all constants, as R gives it."""
        scale = self.likeliest_scale(rows, curve)
        deviance = float(np.sum(self.terms(rows, curve, scale).deviance))
        if self.has_scale and self.has_fixed_weights:  # so that exact laws tie
            deviance = max(deviance, len(rows))
        whole = float(np.sum(self.saturated(rows, scale))) - deviance / 2
        return whole if math.isfinite(whole) else -math.inf

    def log_likelihood(self, views: Sequence[View], lines: Sequence[Floats]) -> float:
        """Of these views, given each one's curve."""
        return self.log_likelihood_of(stacked(views), np.concatenate(lines))

    @property
    def has_scale(self) -> bool:
        return self.base.HAS_SCALE

    @property
    def has_fixed_weights(self) -> bool:
        """Whether its deviance is a sum of squares, whose minimum is the same at any scale."""
        return not self.FOLLOWS_CURVE or self.IN_LOGS

    @property
    def is_linear(self) -> bool:
        """Whether its residuals are linear in the curve."""
        return self.has_fixed_weights and not self.IN_LOGS

    # Its shape.

    @property
    def n_learned(self) -> int:
        return self.N_LEARNED

    def shapes(self, residuals: Residuals) -> Sequence["Family"]:
        """Families of its kind that may suit these residuals, for the choice of noise."""
        return [self]

    def log_sizes(self, scale: float) -> list[float]:
        """Its scale and shape, as logarithms of standard deviations, which a population fits."""
        return [math.log(scale)] if self.HAS_SCALE else []

    def with_log_sizes(self, sizes: Floats) -> tuple["Family", float]:
        """The reverse, with the scale."""
        return self, math.exp(sizes[0]) if self.HAS_SCALE else 1.0

    def shares(self, rows: View, curve: Floats) -> list[Any]:
        """The derivatives of each row's log standard deviation in the `log_sizes`."""
        return [1.0] if self.HAS_SCALE else []

    # The uncertainty of a fit.

    def own_dispersions(self, rows: View, terms: Terms, starts: Any, freedom: Floats) -> Floats:
        """By view, the factor by which the covariance exceeds the inverse information.

        It is Pearson's χ² for each degree of freedom. A view's rows begin at its entry in
        `starts`, and leave it so many degrees of `freedom`.
        """
        return np.asarray(np.add.reduceat(terms.squares, starts) / freedom)

    def shows_noise(self, rows: View, curve: Floats) -> Any:
        """Marks the rows whose working residuals are roughly normal."""
        return True if rows.censored is None else rows.censored == 0

    def distrust(self, rows: View, curve: Floats, scale: float) -> Any:
        """By row, the information over that part of it which comes from the row's mean.

        The rest comes from its scatter, and is real only if the noise is exactly normal. Noise that
        grows with the curve is mostly skewed, so a covariance doesn't count on it.
        """
        if self.has_fixed_weights or not self.has_scale:
            return 1.0
        _, fall, _, growth = self.base.standardised(rows, curve, scale)
        return 1 + 2 * (growth / fall) ** 2

    def common_dispersion(
        self, n_fitted: Floats, views: Sequence[View]
    ) -> tuple[float, float] | None:
        """With its degrees of freedom, unless each view's residuals must give their own."""
        if self.has_scale:
            return None
        spare = sum(map(len, views)) - float(n_fitted.sum())
        return 1.0, max(spare, 1) if self.n_learned else math.inf

    def cautions(self, rows: View, curve: Floats) -> tuple[Any, str] | None:
        """Marks rows that a curve can't explain, with a message that has a {place} for one."""
        return None

    def interval(self, curve: Floats, reach: Floats) -> tuple[Floats, Floats]:
        """Its ends, where `reach` is so many standard deviations."""
        return curve - reach, curve + reach

    def new_row(self, curve: Floats, deviation: Floats, reach: Floats) -> tuple[Floats, Floats]:
        """The ends of a prediction interval that reaches so many standard deviations."""
        return self.interval(curve, reach * deviation)

    def drawn(self, curve: Floats, deviation: Any, random: np.random.Generator) -> Floats:
        """New rows, with these standard deviations."""
        return self.interval(curve, deviation * random.normal(size=curve.shape))[1]

    def spread_at(self, X: Floats, curve: Floats) -> Any:
        """Of new rows."""
        return self.spread(curve)

    def of_bar(self, bar: Any) -> Any:
        """The standard deviation of a new row that has this error bar."""
        return bar

    def usual_spread(self, view: View) -> float:
        """What multiplies `spread_at` in this view, if its rows bring spreads of their own."""
        return 1.0

    def row_spread(self, view: View, curve: Floats) -> Any:
        """Of measured rows. It is above 0 however poor the curve is."""
        return self.spread(view.y if self.IN_LOGS else usable(curve, view))

    def residuals(self, view: View, curve: Floats) -> Floats:
        """In units of the spread."""
        with np.errstate(all="ignore"):
            return (view.y - curve) / self.row_spread(view, curve)

    def described_for(self, scale: float, columns: Sequence[str]) -> str:
        return self.described(scale)

    # Families that wrap another.

    @property
    def base(self) -> "Family":
        """The family of ordinary rows, which are neither outliers nor censored."""
        return self

    def around(self, core: "Family") -> "Family":
        """With another `base`."""
        return core

    @property
    def is_robust(self) -> bool:
        return False

    @property
    def is_of_counts(self) -> bool:
        return self.FOLLOWS_CURVE and not self.HAS_SCALE

    # Weights for least squares, with which starts are screened and laws are searched for.

    @property
    def has_own_spreads(self) -> bool:
        """Whether its rows differ in spread within a view."""
        return self.FOLLOWS_CURVE or self.n_learned > 0

    def unit(self, view: View) -> float:
        """The size of the view's y in units of the spread, where that differs between views."""
        return 1.0

    def pilot(self, view: View) -> Floats:
        """What stands in for the curve before there is one."""
        return view.y

    def weights(self, views: Sequence[View], model: Model | None) -> list[Any]:
        """Further ones, from 0 to 1, for each view's rows."""
        return [np.ones(len(view)) for view in views]

    def weighted(self, views: Sequence[View], model: Model | None) -> Sequence[View]:
        """With each row's error scale, from the model's curves or else from the data alone."""
        if not self.has_own_spreads:
            return views
        lines = curves(model, views) if model else [*map(self.base.pilot, views)]
        return [
            with_error_scale(view, self.unit(view) * self.row_spread(view, curve) / np.sqrt(weight))
            for view, curve, weight in zip(views, lines, self.weights(views, model), strict=True)
        ]

    def working(self, views: Sequence[View], model: Model) -> Sequence[View]:
        """Views in which plain weighted least squares has, at this model, our residuals.

        For logarithms, y becomes curve · (1 + log(y / curve)).
        """
        weighted = self.weighted(views, model)
        if not self.base.IN_LOGS:
            return weighted
        sizes = map(usable, curves(model, views), views)
        return [
            replace(
                view, y=size * (1 + np.log(view.y / size)), spread=view.error_scale * size / view.y
            )
            for view, size in zip(weighted, sizes, strict=True)
        ]


@dataclass(frozen=True)
class Wrapper(Family):
    """Changes what is assumed of some rows, and leaves the spread to its `core`."""

    core: Family

    @property
    def base(self) -> Family:
        return self.core

    def around(self, core: Family) -> Family:
        return replace(self, core=core)

    @property
    def has_fixed_weights(self) -> bool:
        return False

    @property
    def n_learned(self) -> int:
        return self.core.n_learned

    def row_spread(self, view: View, curve: Floats) -> Any:
        return self.core.row_spread(view, curve)

    def usual_spread(self, view: View) -> float:
        return self.core.usual_spread(view)

    def log_sizes(self, scale: float) -> list[float]:
        own = [] if self.core.HAS_SCALE or not self.has_scale else [math.log(scale)]
        return [*self.core.log_sizes(scale), *own]

    def with_log_sizes(self, sizes: Floats) -> tuple[Family, float]:
        core, scale = self.core.with_log_sizes(sizes)
        is_ours = self.has_scale and not self.core.HAS_SCALE
        return self.around(core), math.exp(sizes[-1]) if is_ours else scale

    def shares(self, rows: View, curve: Floats) -> list[Any]:
        own = [] if self.core.HAS_SCALE or not self.has_scale else [1.0]
        return [*self.core.shares(rows, curve), *own]


def with_error_scale(view: View, scale: Floats) -> View:
    return replace(view, spread=scale) if view.sigma is None else replace(view, sigma=scale)


def usable(curve: Floats, view: View) -> Floats:
    """The data stand in where the curve hasn't their sign, or is under a millionth of them."""
    with np.errstate(all="ignore"):
        return np.where(np.isfinite(curve) & (curve / view.y > 1e-6), curve, view.y)
