"""Student's quantile, which is the normal one for infinitely many degrees of freedom."""

import numpy as np
from numpy.typing import ArrayLike

from manyview.core import special
from manyview.core.views import Floats


def quantile(level: float, freedom: ArrayLike) -> Floats:
    """How many standard errors an interval reaches to either side."""
    tail = (1 + level) / 2
    distinct, places = np.unique(freedom, return_inverse=True)  # since SciPy's is slow
    reach = np.where(np.isinf(distinct), special.ndtri(tail), special.stdtrit(distinct, tail))
    return np.asarray(reach[places].reshape(np.shape(freedom)))
