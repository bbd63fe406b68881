"""`manyview.compare`."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from manyview.api.comparison import Comparison
from manyview.errors import UserError
from manyview.fitting.compare.weighing import compare_laws
from manyview.fitting.reading import read
from manyview.model.model import Model
from manyview.specifying.options import FitOptions


def compare(
    X: Any,
    y: Any = None,
    views: Any = None,
    sigma: Any = None,
    *,
    x: str | Sequence[str] = (),
    view: str | None = None,
    formula: Any = (),
    law: str | Sequence[str] = (),
    model: Model | str | PathLike[str] | Sequence[Model | str | PathLike[str]] = (),
    **options: Any,
) -> Comparison:
    """Fit formulas, named laws and saved models to the same data, and weigh them.

    The data and the options are as for `manyview.fit`, or as for `MultiViewRegressor`. Given a
    single law, it tests which of its parameters the views can share.
    """
    formulas, laws, models = (
        [one] if isinstance(one, str | PathLike | Model) or callable(one) else list(one)
        for one in (formula, law, model)
    )
    labelled = [
        (f"model {number}", one) if isinstance(one, Model) else (str(one), Model.load(Path(one)))
        for number, one in enumerate(models, start=1)
    ]
    chosen = FitOptions.of(**options, law="")  # so that what only a search takes is refused
    if y is None or isinstance(y, str) or (isinstance(y, list | tuple) and isinstance(y[0], str)):
        dataset = read(
            X, chosen, view or views, x, y, sigma, [*map(str, formulas)], [*map(str, laws)]
        )
    elif chosen.needs_table:
        from manyview.data.formats import arrays  # here, since scikit-learn is slow to load

        table, names = arrays.as_frame(X, y, views, sigma)
        taken = chosen.sigma_x, chosen.dose_column, *chosen.condition, *chosen.level_columns
        inputs = [name for name in names.x if name not in taken]
        parts = names.view, inputs, names.outputs, names.sigmas
        dataset = read(table, chosen, *parts, [*map(str, formulas)], [*map(str, laws)])
    else:
        from manyview.data.formats import arrays

        if chosen.where or chosen.compute or chosen.measured:
            raise UserError(
                "where, compute and measured need a DataFrame or a path, and y by name."
            )
        X, levels = arrays.without_levels(X, views, chosen.level_columns, is_needed=True)
        dataset = arrays.as_dataset(
            X, y, views, sigma, chosen.condition, chosen.wide, trials=chosen.trials
        )
        dataset = replace(dataset, levels=levels)
    compared = compare_laws(
        dataset,
        chosen,
        [own if callable(own) else str(own) for own in formulas],
        [*map(str, laws)],
        labelled,
    )
    return Comparison(compared, bool(chosen.log_x), bool(chosen.log_y))
