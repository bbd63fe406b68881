"""Linear regression on many sets of columns at once, with the views as a population."""

from typing import NamedTuple

import numpy as np

from manyview.core.views import Array, Floats
from manyview.estimation.optimiser import Expansion
from manyview.estimation.random_effects import design_of_effects, penalised
from manyview.model.problem import Design
from manyview.search.rates.responses import Responses
from manyview.search.weigh.evidence import SPREAD, WIDTH
from manyview.stats.block_arrow import BlockArrow, from_products

_RIDGE = 1e-10  # of a column's squared length, since two terms may give the same column
_FIRST_RIDGE = 1e-6  # likewise, for each view alone
_FAINT = 10.0  # times the noise: the least width of a coefficient's prior
_ROUNDS = 3


class Regressions(NamedTuple):
    """By set."""

    occam: Floats  # nats, for the share of the prior that the rows rule out
    variances: Floats  # of what is left
    spreads: Floats  # between views, by column
    coefficients: Floats  # by view and column, in the data's own units


@np.errstate(all="ignore")
def regressions(responses: Responses, columns: Array, variance: float) -> Regressions:
    """`variance` is about that of the noise. Arrays are by column, set and view."""
    count, n_views = columns.shape[1], len(responses.grams)
    chosen = np.pad(columns, [(0, 0), (0, 1)], constant_values=-1).T
    products = responses.grams.T[chosen[:, None], chosen] / variance
    factors, columns = from_products(products), columns.T
    leads = responses.starts[np.searchsorted(responses.starts, columns, "right") - 1]
    is_lead = columns == leads

    def sizes_at(centres: Floats) -> Floats:
        """A term's own value moves the curve in proportion to the term's coefficient."""
        of_leads = np.take_along_axis(
            centres, np.arange(count)[:, None] - (columns - leads), axis=0
        )
        return np.abs(of_leads) * responses.lengths[columns] / responses.lengths[leads] + 1e-30

    own, damping = Design.of_own(np.ones(count, bool)), np.full((count, 1, 1), _FIRST_RIDGE)
    alone = BlockArrow(factors, own, damping, is_lead[..., None]).solution()[0]
    sizes = sizes_at(np.median(alone, axis=2))
    ahead = 2 * SPREAD * sizes * (n_views > 1)
    for _ in range(_ROUNDS if n_views > 1 else 2):
        spreads = ahead
        arrow = _as_population(factors, spreads, np.where(is_lead, np.inf, sizes / 2))
        step, explained, _ = arrow.solution()
        strays, centres = step[:count] * spreads[..., None], step[count:, :, 0]
        sizes = sizes_at(centres)
        # MacKay's fixed point, as in `evidence`.
        settled = np.sum(1 - np.sum(arrow.own_root**2, axis=0), axis=2).clip(0) * (1 - 1 / n_views)
        ahead = np.sqrt((np.sum(strays**2, axis=2) + (SPREAD * sizes) ** 2) / (settled + 1))
        ahead = np.where(is_lead, ahead, np.minimum(ahead, sizes / 2)) * (n_views > 1)

    widths = np.where(is_lead, WIDTH * sizes + _FAINT * variance**0.5, sizes)
    volumes = _as_population(factors, spreads, widths).log_determinant / 2 + np.log(widths).sum(0)
    unusual = np.log(np.maximum(spreads / (2 * SPREAD * sizes), 1)).clip(max=5).sum(axis=0)
    total = responses.grams[:, -1, -1].sum()
    coefficients = (centres[..., None] + strays) / responses.lengths[columns][..., None]
    return Regressions(
        volumes + unusual,
        np.maximum(total - explained * variance, 1e-12 * total + 1e-300) / responses.n_rows,
        spreads.T,
        np.moveaxis(coefficients, 0, -1),
    )


def _as_population(factors: Floats, spreads: Floats, widths: Floats) -> BlockArrow:
    """In which the views' coefficients have these spreads, and their centres a prior about 0."""
    count, (_, _, n_sets, n_views) = len(spreads), factors.shape
    identity, everything = np.eye(count)[..., None], np.ones(count, bool)
    priors = np.zeros((count + 1, count, n_sets, n_views))
    priors[:-1] = (identity / widths / np.sqrt(n_views))[..., None]
    rows = Expansion(
        np.zeros((n_sets, n_views)), np.concatenate([factors[:, :count], priors], axis=1)
    )
    posterior = penalised(rows, identity * spreads, np.zeros((count, n_sets, n_views)))
    design = design_of_effects(count, Design.of(~everything, everything, n_views))
    damping = np.repeat([0, _RIDGE], count)[:, None, None]
    return BlockArrow(posterior.factors, design, damping)


@np.errstate(all="ignore")
def gains_of_terms(
    responses: Responses, ours: list[int], spreads: Floats, variance: float
) -> tuple[Floats, Floats]:
    """The χ² that each term would explain beside these columns: if shared, and if each view's own.

    These are score tests, so nothing is refitted.
    """
    theirs, count, n_views = np.append(responses.starts, -1), len(ours), len(responses.grams)
    every = np.append(ours, theirs).astype(int)
    grams = responses.grams.T
    factors = from_products(grams[ours][:, every] / variance)[:, :, None]
    # What lies outside the span of our columns isn't touched by them.
    inside = factors[count:, :, 0]
    squares = grams[theirs, theirs] / variance - np.sum(inside**2, axis=1)
    scores = grams[theirs, -1] / variance - np.sum(inside * inside[-1], axis=1)

    loading = np.eye(len(every) - 1, count)[..., None] * spreads[:, None]
    posterior = penalised(
        Expansion(np.zeros((1, n_views)), factors), loading, np.zeros((count, 1, n_views))
    )
    border = Design.of(np.zeros(0, bool), np.ones(len(every) - 1, bool), n_views)
    arrow = BlockArrow(posterior.factors, design_of_effects(count, border))
    left = np.concatenate([arrow.left_of_coefficients, arrow.left_of_residuals[None]])
    own_squares = squares + np.sum(left[count:, :, 0] ** 2, axis=1)

    # The centres are the own unknowns of all views together.
    together = left.reshape(len(every), -1, 1, 1)
    centres = Design(
        np.arange(count), np.arange(count, len(every) - 1), np.ones((len(theirs) - 1, 1))
    )
    arrow = BlockArrow(together, centres, np.full((len(every) - 1, 1, 1), _RIDGE))
    last = np.concatenate([arrow.left_of_coefficients, arrow.left_of_residuals[None]])
    last = last[:, : together.shape[1], 0, 0].reshape(len(theirs), -1, n_views)
    scores += np.sum(left[count:, :, 0] * last[-1], axis=1)
    shared_squares = squares.sum(axis=1) + np.sum(last**2, axis=(1, 2))
    least = _RIDGE / variance
    shared = scores.sum(axis=1) ** 2 / np.maximum(shared_squares, least)
    return shared[:-1], np.sum(scores**2 / np.maximum(own_squares, least), axis=1)[:-1]
