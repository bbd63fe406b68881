"""`manyview.compare`."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from manyview.fitting.comparison import compare_laws
from manyview.fitting.comparison_report import Comparison
from manyview.fitting.regressor import MultiViewRegressor
from manyview.model.model import Model


def compare(
    X: Any,
    y: Any = None,
    views: Any = None,
    sigma: Any = None,
    *,
    formula: str | Sequence[str] = (),
    law: str | Sequence[str] = (),
    model: Model | str | PathLike[str] | Sequence[Model | str | PathLike[str]] = (),
    **options: Any,
) -> Comparison:
    """Fit formulas, named laws and saved models to the same data, and weigh them.

    The data and the options are as for `MultiViewRegressor`. Given a single law, it tests which of
    its parameters the views can share.
    """
    formulas, laws, models = (
        [one] if isinstance(one, str | PathLike | Model) else list(one)
        for one in (formula, law, model)
    )
    labelled = [
        (f"model {number}", one) if isinstance(one, Model) else (str(one), Model.load(Path(one)))
        for number, one in enumerate(models, start=1)
    ]
    request, dataset = MultiViewRegressor(**options).question(X, y, views, sigma)
    compared = compare_laws(dataset, request, [*map(str, formulas)], [*map(str, laws)], labelled)
    return Comparison(compared, request.log_x, request.log_y)
