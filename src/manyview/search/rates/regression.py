"""Linear regression on many sets of columns at once, with the views as a population."""

from typing import NamedTuple

import numpy as np

from manyview.core.views import Array, Floats
from manyview.search.rates.responses import Responses
from manyview.search.weigh.evidence import SPREAD, WIDTH

RIDGE = 1e-10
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
    """`variance` is about that of the noise. Arrays are by set, view and column."""
    count, n_views = columns.shape[1], len(responses.grams)
    grams = np.moveaxis(responses.grams[:, columns[..., None], columns[:, None]], 0, 1) / variance
    pulls = np.moveaxis(responses.grams[:, columns, -1], 0, 1) / variance
    leads = responses.starts[np.searchsorted(responses.starts, columns, "right") - 1]
    is_lead, eye = columns == leads, np.eye(count)

    def sizes_at(centres: Floats) -> Floats:
        """A term's own value moves the curve in proportion to the term's coefficient."""
        of_leads = np.take_along_axis(centres, np.arange(count) - (columns - leads), axis=1)
        return np.asarray(
            np.abs(of_leads) * responses.lengths[columns] / responses.lengths[leads] + 1e-30
        )

    plain = grams * is_lead[:, None, None] * is_lead[:, None, :, None] + 1e-6 * ridge(grams) / RIDGE
    sizes = sizes_at(
        np.median(np.linalg.solve(plain, (pulls * is_lead[:, None])[..., None])[..., 0], axis=1)
    )
    ahead = 2 * SPREAD * sizes * (n_views > 1)
    for _ in range(_ROUNDS if n_views > 1 else 2):
        spreads, inner = ahead, eye + grams * ahead[:, None, None] ** 2
        solved = np.linalg.solve(inner, np.concatenate([grams, pulls[..., None]], axis=3))
        precision, pull, whole = solved[..., :-1], solved[..., -1], solved[..., :-1].sum(axis=1)
        outer = whole + ridge(whole) + np.where(is_lead, 0, 4 / sizes**2)[:, None] * eye
        centres = np.linalg.solve(outer, pull.sum(axis=1)[..., None])[..., 0]
        strays = spreads[:, None] ** 2 * (pull - np.einsum("fvij,fj->fvi", precision, centres))
        sizes = sizes_at(centres)
        settled = (np.einsum("fvii->fi", precision) * spreads**2 * (1 - 1 / n_views)).clip(0)
        ahead = np.sqrt((np.sum(strays**2, axis=1) + (SPREAD * sizes) ** 2) / (settled + 1))
        ahead = np.where(is_lead, ahead, np.minimum(ahead, sizes / 2)) * (n_views > 1)
    total = responses.grams[:, -1, -1].sum()
    explained = np.sum(pull * (pulls * spreads[:, None] ** 2 + centres[:, None]), axis=(1, 2))
    widths = np.where(is_lead, WIDTH * sizes + _FAINT * variance**0.5, sizes)
    volumes = (
        np.linalg.slogdet(inner)[1].sum(axis=1)
        + np.linalg.slogdet(eye + whole * widths[:, None] ** 2)[1]
    )
    unusual = np.log(np.maximum(spreads / (2 * SPREAD * sizes), 1)).clip(max=5).sum(axis=1)
    return Regressions(
        volumes / 2 + unusual,
        np.maximum(total - explained * variance, 1e-12 * total + 1e-300) / responses.n_rows,
        spreads,
        (centres[:, None] + strays) / responses.lengths[columns][:, None],
    )


def ridge(matrices: Floats) -> Floats:
    diagonal = np.einsum("...ii->...i", matrices)
    return np.asarray((RIDGE * np.abs(diagonal) + 1e-100)[..., None] * np.eye(matrices.shape[-1]))
