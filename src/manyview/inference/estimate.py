"""A fitted law with its data: how well its values are known, and how well it fits."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from manyview.core import special
from manyview.core.views import Array, Floats, View, boxes_of, output_of
from manyview.estimation.covariance.mixture import Mixture, mixture_of
from manyview.estimation.dispersion import NOISE_DIFFERS, Dispersions, dispersions_of
from manyview.estimation.fitting import Method
from manyview.estimation.maximum import Fit
from manyview.estimation.population.stored import problem_of
from manyview.expression.system import has_several_outputs
from manyview.inference.covariance import Covariance, Given, Uncertainty, root_of
from manyview.inference.draws import anchors_of
from manyview.inference.earlier import Earlier
from manyview.inference.inflation import Inflation
from manyview.inference.population import Figure
from manyview.inference.profile import profile_intervals, wald_intervals
from manyview.inference.sharing import allowing_for_sharing
from manyview.model.covariance.structures import NONE
from manyview.model.families.normal import Known
from manyview.model.families.scattered import Scattered
from manyview.model.families.student import OUTLIER_WEIGHT, Student
from manyview.model.inference import Inference, Scatter
from manyview.model.model import Model
from manyview.model.population import Link, Population, Term
from manyview.model.problem import Design, Problem
from manyview.stats.criteria import Criteria, description_length

_KNOWN = 1e9  # degrees of freedom that a stored population has for infinitely many


class Estimate:
    """Tables have a row for each view, and a column for each of `names`.

    All follows from the model and the rows, so a stored result gives what the fit gave.
    """

    cautions: Sequence[str] = ()  # that only the fit itself knows of

    @np.errstate(all="ignore")
    def __init__(
        self,
        model: Model,
        views: Sequence[View],
        method: Method,
        level: float,
        earlier: Earlier | None = None,
    ) -> None:
        """With an `earlier` fit, the coefficients are that one's, and only own values are new."""
        self.views, self.method, self.family, self.level = views, method, method.family, level
        self.earlier, self.population = earlier, model.population
        self.fixed = {symbol: model.constants[symbol] for symbol in method.fixed}
        problem = problem_of(model, views, method)
        self.names, self._symbols = problem.law.names, model.symbols
        # The law with numbers in place of its fixed values, and its views in the data's order.
        constants = {name: value for name, value in model.constants.items() if name in self.names}
        parameters = {view.name: model.parameters[view.name] for view in views}
        self.free = Model(problem.law.tree, constants, parameters)
        self.values = problem.table(self.free)

        self.fit = self._fit(problem)
        self.problem, self.curve = self.fit.problem, self.fit.linearisation.curve
        self.terms = self.fit.terms
        self.weights = np.abs(self.terms.weight) + np.zeros(len(self.curve))
        self.dispersions = self._dispersions()
        self.mixture = self._mixture()
        self.inflation = (
            Inflation.of(self.mixture, self.fit.linearisation.prior) if self.mixture else None
        )
        self.covariance = self._covariance()
        self.covariance.roots *= ~problem.is_pinned[:, None]
        self.on_bound = (self.values == problem.bounds[0]) | (self.values == problem.bounds[1])
        places = zip(views, problem.law.poles(self.values, problem.boxes), strict=True)
        self.poles = {view.name: place for view, place in places if not math.isnan(place[0])}
        self.model = replace(model, inference=self._inference(model))
        if not self.population and any(term.column for term in problem.terms):
            self.population = self._levels()
            self.model = replace(self.model, population=self.population)

    def _fit(self, problem: Problem) -> Fit:
        return Fit.at(problem, self.values)

    @property
    def judged(self) -> Fit:
        """The fit whose likelihood and residuals count."""
        return self.fit

    @property
    def holds_coefficients(self) -> bool:
        return bool(self.earlier or (self.population and self.population.is_refitted))

    @property
    def n_coefficients(self) -> int:
        """That these rows were fitted for."""
        return 0 if self.holds_coefficients else len(self.problem.terms)

    def _dispersions(self) -> Dispersions:
        own = dispersions_of(self.problem, self.terms, self.n_coefficients)
        if self.earlier and self.family.base.HAS_SCALE and not self.family.is_robust:
            own = self.earlier.joined_with(own, self.problem.scale * self._usual_spreads)
        return replace(own, factors=own.factors * self.method.doubts.factor)

    def _mixture(self) -> Mixture | None:
        design = self.judged.linearisation.design
        if self.holds_coefficients:
            design = Design(design.own, design.moved[:0], design.weights[:0])
        return mixture_of(self.judged, self.method.doubts, self.dispersions.is_pooled, design)

    @property
    def belies_its_likelihood(self) -> bool:
        """Whether the errors are clearly more dependent, or larger, than the fit assumed."""
        if not self.mixture or self.problem.structure:
            return False
        return self.dependence != NONE or self.mixture.excess > 1

    @property
    def dependence(self) -> str:
        """How the errors most likely depend on each other."""
        if self.method.doubts.is_named:
            return self.method.doubts.dependence
        return self.mixture.dependence if self.mixture else NONE

    def _covariance(self) -> Covariance:
        known, population = None, self.population
        if population and self.holds_coefficients:
            pairs = zip(population.terms, np.array(population.coefficients), strict=True)
            stretch = [population.links[term.name].value(linear)[1] for term, linear in pairs]
            known = Given(root_of(population.covariance) * stretch, np.array(population.freedom))
        elif self.earlier:
            constants = [name for name in self._symbols if name not in self.free.parameter_names]
            places = [constants.index(self.names[place]) for place in self.problem.design.moved]
            root = np.reshape(self.earlier.root, (len(constants),) * 2)[:, places]
            known = Given(root, self.earlier.freedom if self.earlier.noise else math.inf)
        problem, rows = self.problem, self.problem.rows
        distrust = self.family.distrust(rows.whole, self.curve, problem.scale) + np.zeros(
            len(self.curve)
        )
        factors = self.dispersions.factors * rows.by_view(distrust) / rows.lengths
        dispersions = replace(self.dispersions, factors=factors)
        linear = self.fit.linearisation
        return Covariance(
            linear, self.weights, dispersions, problem.view_weights, known, self.inflation
        )

    @cached_property
    def _usual_spreads(self) -> Floats:
        return np.array([*map(self.family.usual_spread, self.views)])

    @cached_property
    def curves(self) -> list[Floats]:
        return self.problem.rows.split(self.curve)

    @cached_property
    def _residuals(self) -> Floats:
        return self.family.residuals(self._rows, self.curve)

    @property
    def _rows(self) -> View:
        """With any errors in x carried over to y."""
        return self.fit.unwhitened.linearisation.rows.whole

    @cached_property
    def residuals(self) -> list[Floats]:
        """By view, in units of the spread."""
        return self.problem.rows.split(self._residuals)

    @cached_property
    def outliers(self) -> list[Array]:
        return [weights < OUTLIER_WEIGHT for weights in self.family.weights(self.views, self.free)]

    @property
    def is_profiled(self) -> bool:
        """Constants that minimise the worst view's loss, or the like, have no profile."""
        return self.problem.is_likelihood

    @cached_property
    def intervals(self) -> Floats:
        """By view, value and end."""
        if self.is_profiled:
            ends = profile_intervals(self.fit, self.covariance, self.level, self.holds_coefficients)
            unsure = np.isin(self.names, self.method.unsure)
            return allowing_for_sharing(ends, self.fit, self.covariance, unsure, self.level)
        return wald_intervals(self.fit, self.covariance, self.level)

    def standard_errors(self) -> Uncertainty:
        n_params, table = self.free.n_params, self.covariance.errors.tolist()
        return Uncertainty(
            dict(zip(self.names[n_params:], table[0][n_params:], strict=True)),
            {
                view.name: dict(zip(self.names[:n_params], row, strict=False))
                for view, row in zip(self.views, table, strict=True)
            },
        )

    def typical_values(self) -> dict[Term, Figure]:
        """Of all views, or of those of a level."""
        design, figures = self.problem.design, {}
        for term, place, weights in zip(
            self.problem.terms, design.moved, design.weights, strict=True
        ):
            if weights.any():
                at = int(np.argmax(weights)), place
                numbers = self.values[at], self.covariance.errors[at], *self.intervals[at]
                figures[term] = Figure(*map(float, numbers))
        return figures

    @property
    def shrinkage(self) -> dict[str, float]:
        return {}

    def typical_tables(self) -> tuple[list[str], Floats, Floats, Floats]:
        """Only a population has typical values that others can be derived from."""
        return [], self.values[:0], self.values[:0], self.values[:0]

    @cached_property
    def criteria(self) -> Criteria:
        n_values = int(self.problem.n_own.sum()) + self.n_coefficients
        n_values += self.family.has_scale + self.family.n_learned
        n_values += self.problem.structure.n_learned if self.problem.structure else 0
        log_likelihood, n_rows = self.judged.log_likelihood, len(self.curve)
        if log_likelihood == -math.inf:
            return Criteria(log_likelihood, n_values, n_rows, math.inf)
        design = self.problem.design
        effects = (self.covariance.sensitivities * self.values) ** 2
        shared = np.sum(effects[:, design.moved].T * design.weights, axis=1)[: self.n_coefficients]
        length = description_length(self.free, np.append(effects[:, design.own], shared))
        return Criteria(log_likelihood, n_values, n_rows, length - log_likelihood)

    @cached_property
    def noise_level(self) -> float | None:
        """The standard deviation of a row in units of its spread, over all views, as R's sigma."""
        if not self.family.base.HAS_SCALE:
            return None
        if self.family.base is not self.family or self.earlier:
            shares = self.problem.rows.lengths / len(self.curve)
            level = float(np.hypot.reduce(self.scatter * np.sqrt(shares)))
            return level if math.isfinite(level) else None
        spare, scale = self.goodness["dof"][-1], self.problem.scale
        whitened = self.family.residuals(self.fit.linearisation.rows.whole, self.curve)
        squares = float(np.sum((whitened / scale) ** 2))
        return scale * math.sqrt(squares / spare) if spare > 0 else None

    @cached_property
    def scatter(self) -> Floats:
        """By view, the standard deviation of a row that is no outlier, in units of its spread."""
        if isinstance(self.family, Student):
            return self.family.scatter(self.views, self.free)
        growth = self.inflation.noise if self.inflation else 1.0
        return np.asarray(self.problem.scale * np.sqrt(self.dispersions.factors) * growth)

    @property
    def noise_differs(self) -> bool:
        return self.dispersions.chance_of_one_noise < NOISE_DIFFERS

    @cached_property
    @np.errstate(all="ignore")
    def goodness(self) -> dict[str, Any]:
        """`rows`, `dof`, `rss`, `r2`, and with sigma `chi2` and `p`, for each view and then all.

        Under relative and log errors, RSS and R² are of those residuals. With error bars, R² is
        weighted by them. It is about the mean of each view and y column.
        """
        rows, dof = self.problem.rows, self._spare_rows()
        sums = rows.by_view(self._squares(rows.by_row(np.arange(len(self.views)))))
        rss, left, total, chi2 = np.column_stack([sums, sums.sum(axis=1)])
        figures = {
            "rows": np.append(rows.lengths, len(self.curve)),
            "dof": dof,
            "rss": rss,
            "r2": np.where(total > 0, 1 - left / total, np.nan),
        }
        if not self.family.base.HAS_SCALE:
            figures |= {"chi2": chi2, "p": np.where(dof > 0, special.chdtrc(dof, chi2), np.nan)}
        return figures

    def _spare_rows(self) -> Any:
        """In each view, and in all."""
        own = self.problem.rows.lengths - self.problem.n_own
        return np.append(
            own - self.n_coefficients * (len(own) == 1), own.sum() - self.n_coefficients
        )

    def _squares(self, groups: Array) -> Floats:
        """By row: for RSS, of what the law and a mean leave for R², and for χ²."""
        family, rows = self.family.base, self._rows
        y, spread = np.log(rows.y) if family.IN_LOGS else rows.y, np.ones(len(rows))
        misses = self._residuals
        if family.WEIGHS_GOODNESS:
            spread *= family.row_spread(rows, self.curve)
        elif not family.IN_LOGS:
            misses = misses * family.row_spread(rows, self.curve)
        if has_several_outputs(self.free.tree):
            groups = groups * (output_of(rows.X).max() + 1) + output_of(rows.X)
        say = (spread.min() / spread) ** 2
        means = np.bincount(groups, y * say)[groups] / np.bincount(groups, say)[groups]
        plain = misses if family.HAS_SCALE else self.problem.rows.whole.y - self.curve
        bars = Known() if isinstance(family, Scattered) and rows.sigma is not None else self.family
        standardised = bars.residuals(self.fit.linearisation.rows.whole, self.curve)
        return np.array([plain, misses, (y - means) / spread, standardised]) ** 2

    def _inference(self, model: Model) -> Inference:
        roots = np.zeros((*self.covariance.roots.shape[:2], len(model.symbols)))
        roots[..., [*map(model.symbols.index, self.names)]] = self.covariance.roots
        noise, freedom = self.scatter * self._usual_spreads, self.dispersions.freedom
        is_known = np.isfinite(noise) & (freedom > 0) & np.isfinite(roots).all(axis=(1, 2))
        if roots.shape[1] > roots.shape[2]:
            roots = np.asarray(np.linalg.qr(roots, mode="r"))
        excess = self.scatter if self.views[0].sigma is not None else np.ones(len(noise))
        parts = [part.tolist() for part in (noise, freedom, roots, boxes_of(self.views), excess)]
        scatters = {
            view.name: Scatter(*own)
            for view, known, *own in zip(self.views, is_known, *parts, strict=True)
            if known
        }
        base = self.family.base
        return Inference(
            errors=base.NAME if base.has_own_spreads else "constant",  # a view's noise has its size
            robust=self.family.is_robust,
            bounds=self.method.bounds,
            has_pole=bool(self.poles),
            views=scatters,
            fixed=[*self.fixed],
            learned=vars(base),
            doubts=self.method.doubts,
            structure=self.method.structure,
            between=self.method.between,
            limits=self.method.limits,
            unsure=self.method.unsure,
            priors={
                symbol: own.priors for symbol, own in self.method.declared.items() if own.priors
            },
            anchors=anchors_of(self.problem.rows.whole.X).tolist(),
        )

    def _levels(self) -> Population:
        """What a model must store to give new views the values of their levels."""
        problem, design, root = self.problem, self.problem.design, self.covariance.coefficient_root
        own = [problem.names[place] for place in design.own]
        freedom = np.nan_to_num(self.covariance.coefficient_freedom, nan=1).clip(max=_KNOWN)
        return Population(
            links=dict.fromkeys(problem.names, Link()),
            terms=problem.terms,
            coefficients=self.values[design.weights.argmax(axis=1), design.moved].tolist(),
            covariance=(root.T @ root).tolist(),
            freedom=freedom.tolist(),
            drawn=own,
            root=np.eye(len(own)).tolist(),
            spread_errors=[0.0] * len(own),
            noise=self.noise_level or 1.0,
            log_likelihood=self.criteria.log_likelihood,
            n_values=self.criteria.n_values,
            is_random=False,
            levels=problem.factors.levels,
        )
