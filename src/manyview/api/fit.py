"""`manyview.fit`."""

from collections.abc import Sequence
from typing import Any

from manyview.api.result import Result
from manyview.fitting.fit import fit_dataset
from manyview.fitting.reading import read
from manyview.specifying.options import FitOptions


def fit(
    data: Any,
    *,
    x: str | Sequence[str] = (),
    y: str | Sequence[str] | None = None,
    view: str | Sequence[str] | None = None,
    sigma: str | Sequence[str] | None = None,
    **options: Any,
) -> Result:
    """Find the law behind `data`, or fit a known one, as `manyview fit` does.

    Parameters
    ----------
    data : DataFrame, path, or list of paths
        A row with an empty cell in a column that is used is left out, with a warning.
    x, y : str
        The columns of the inputs, and of what to explain. Either may be a list. By default y is the
        last column, and x the others.
    view : str
        The column that names each row's view, or a list of columns whose combinations do.
    sigma : str
        The column of the uncertainty of y.
    options
        Those of `manyview fit`, such as `formula="A*x/(B + x)"` or `law="hill"`.

    Raises
    ------
    UserError
        If an option is invalid or doesn't apply, or no law keeps to the limits.
    """
    chosen = FitOptions.of(**options)
    findings = fit_dataset(read(data, chosen, view, x, y, sigma), chosen)
    return Result.showing(findings).with_intervals().warn()
