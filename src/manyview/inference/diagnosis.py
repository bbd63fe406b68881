"""What a user should know before trusting a fit."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from manyview.core.views import Array, Floats
from manyview.errors import counted, listed
from manyview.estimation.starts.edges import edges_of
from manyview.inference.estimate import Estimate
from manyview.model.collapse import smooth_symbols
from manyview.model.covariance.structures import NONE
from manyview.stats.pattern import runs_of_ties, serial_correlation_of

_PATTERN = 0.1  # a serial correlation beyond what chance explains
_GROWTH_BY_CHANCE = 3.0  # standard errors of a rank correlation
_CLEAR_GROWTH = 2.5  # of the residuals' size, from the lowest third of y to the highest
_CLEARLY_WORSE = 1.1
_ROUNDING = 1e-8  # of y
_MOST_NAMED = 3  # views


def diagnose(estimate: Estimate, is_plain_least_squares: bool) -> list[str]:
    return [
        *estimate.cautions,
        *_of_values(estimate),
        *_of_poles(estimate),
        *_of_the_family(estimate),
        *_of_residuals(estimate, is_plain_least_squares),
    ]


def _where(count: int, estimate: Estimate) -> str:
    return f" in {count} of {len(estimate.views):,} views" if len(estimate.views) > 1 else ""


def _in_which(views: Iterable[int], estimate: Estimate) -> str:
    names = [repr(estimate.views[view].name) for view in views]
    are_few = len(names) <= _MOST_NAMED and len(names) < len(estimate.views)
    return _where(len(names), estimate) + (f" ({listed(names)})" if are_few else "")


def _of_values(estimate: Estimate) -> Iterator[str]:
    labels, n_params = estimate.model.labels(), estimate.free.n_params
    groups = defaultdict(list)
    for view in estimate.covariance.in_doubt(estimate.values):
        for group in estimate.covariance.entangled(view, estimate.values[view], estimate.names):
            # The place of a jump has no slope, but the rows beside it settle it all the same.
            is_jump = len(group) == 1 and group[0] in edges_of(estimate.free.tree)
            if not is_jump and not smooth_symbols(estimate.model).issuperset(group):
                groups[group].append(view)
    for group, views in groups.items():
        names, where = [labels[name] for name in group], _in_which(views, estimate)
        remedy = f"--fix {names[-1]}=V"
        own = [labels[name] for name in group if name in estimate.names[:n_params]]
        if own and len(views) < len(estimate.views):
            remedy += f", or let the other views settle it with --shared {own[-1]}"
        problem = "can't be told apart" if len(group) > 1 else "is not settled by the data"
        yield f"{listed(names)} {problem}{where}. In a formula, hold {names[-1]} with {remedy}."
    for column, on_bound in enumerate(estimate.on_bound.T):
        if on_bound.any():
            where = _in_which(np.flatnonzero(on_bound), estimate) if column < n_params else ""
            yield (
                f"{labels[estimate.names[column]]} ends on its bound{where}. "
                "Go by its interval, since its standard error ignores the bound."
            )
    if (is_exact := np.isnan(estimate.dispersions.factors)).any():
        where = _in_which(np.flatnonzero(is_exact), estimate)
        yield f"Errors are unknown{where}: no row is left to judge the noise by."


def _of_poles(estimate: Estimate) -> Iterator[str]:
    for view, place in list(estimate.poles.items())[:1]:
        where = _where(len(estimate.poles), estimate)
        yield (
            f"The law is infinite or undefined between the rows{where}, "
            f"as {estimate.model.names.located(place, view)}."
        )


def _of_the_family(estimate: Estimate) -> Iterator[str]:
    family, rows = estimate.family.base, estimate.problem.rows
    marks, message = family.cautions(rows.whole, estimate.curve) or (np.False_, "")
    if marks.any():
        row = int(np.argmax(marks))
        view = estimate.views[int(np.searchsorted(rows.starts, row, "right")) - 1]
        yield message.format(place=estimate.model.names.located(rows.whole.X[row], view.name))
    if estimate.family.is_robust and (count := sum(map(np.count_nonzero, estimate.outliers))):
        yield f"--robust gave little weight to {counted(count, 'row')} far from the curve."


def _of_residuals(estimate: Estimate, is_plain_least_squares: bool) -> Iterator[str]:
    rows, output = estimate.problem.rows, estimate.model.names.output
    smallest = np.maximum.reduceat(np.abs(rows.whole.y), rows.starts).min() or 1.0
    if np.abs(rows.whole.y - estimate.curve).max() < _ROUNDING * smallest:
        return
    if is_plain_least_squares and (growth := _growth(estimate)):
        yield (
            f"The residuals grow with {output}: they are {growth:.0f} times as large where it "
            "is high as where it is low, so these intervals are wrong. Leave out --errors constant."
        )
    if _is_no_better_than_flat(estimate):
        yield "The law fits worse than each view's mean would. Check the formula and its columns."
    if estimate.method.doubts.dependence != NONE or estimate.problem.matrix is not None:
        return
    if serial_correlation_of(estimate.terms.residual, rows, estimate.free.tree) > _PATTERN:
        yield (
            "The residuals run in a pattern, so these intervals for independent rows are too "
            "narrow. Give --dependence serial, or leave out the options for the noise."
        )


def _is_no_better_than_flat(estimate: Estimate) -> bool:
    """In a population a view may have one row, which is its own mean. So it takes that of all."""
    rows, weights = estimate.problem.rows, estimate.weights / estimate.weights.max()
    y = estimate.curve + estimate.terms.residual / estimate.terms.weight
    starts = np.zeros(1, int) if len(estimate.problem.random) else rows.starts
    means = np.add.reduceat(weights**2 * y, starts) / np.add.reduceat(weights**2, starts)
    flat = (y - np.repeat(means, np.diff(starts, append=len(y)))) * estimate.weights
    return bool(np.sum(estimate.terms.residual**2) > _CLEARLY_WORSE * (flat @ flat) > 0)


def _growth(estimate: Estimate) -> float:
    """By how much residuals grow with the curve within views, or 0 if that isn't clear."""
    rows = estimate.problem.rows
    heights = _ranks(np.abs(estimate.curve), rows.lengths)
    sizes = np.abs(estimate.terms.residual)
    usual = rows.by_view(sizes) / rows.lengths
    sizes /= rows.by_row(np.where(usual > 0, usual, 1))
    low, high = sizes[heights < 1 / 3], sizes[heights > 2 / 3]
    if not low.any() or not len(high):
        return 0
    growth = float(high.mean() / low.mean())
    if not growth > _CLEAR_GROWTH:
        return 0
    correlation = np.corrcoef(heights, _ranks(sizes, np.array([len(sizes)])))[0, 1]
    return growth if correlation * np.sqrt(len(sizes)) > _GROWTH_BY_CHANCE else 0


def _ranks(values: Floats, lengths: Array) -> Floats:
    """From 0 to 1 within each view. Ties share theirs."""
    owners, ranks = np.repeat(range(len(lengths)), lengths), np.empty(len(values))
    order, first = runs_of_ties(values, owners)
    counts = np.diff(first, append=len(values))
    ranks[order] = np.repeat(first + counts / 2, counts)
    return (ranks - (np.cumsum(lengths) - lengths)[owners]) / np.repeat(lengths, lengths)
