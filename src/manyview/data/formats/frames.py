"""A DataFrame as a table, so that it is read by the same rules as a file."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from manyview.core.headers import without_unit
from manyview.core.views import Floats
from manyview.data.tables import FRAME, Table, check_length
from manyview.errors import UserError

ONLY_VIEW = "all"


def frame_table(data: Any, views: Sequence[str]) -> Table:
    """Rows count from 0, as for `iloc`. A named index is a column too."""
    try:
        frame = data if isinstance(data, pd.DataFrame) else pd.DataFrame(dict(data))
    except (TypeError, ValueError) as error:
        raise UserError("The data must be a DataFrame, a mapping of columns, or a path.") from error
    if levels := [name for name in frame.index.names if name is not None and name not in frame]:
        frame = frame.reset_index(levels)
    check_length(len(frame), FRAME)
    header, columns, units = [*map(str, frame.columns)], list[list[str] | Floats](), {}
    labels = {name.casefold() for name in views or ["view"]}
    for name, (_, column) in zip(header, frame.items(), strict=True):
        if column.dtype.kind == "m":
            column, units[name] = column / pd.Timedelta(hours=1), "h"
        is_numbers = (
            column.dtype.kind in "iuf"
            and not {name.casefold(), without_unit(name).casefold()} & labels
        )
        columns.append(column.to_numpy(float, na_value=np.nan) if is_numbers else labels_in(column))
    return Table(FRAME, ONLY_VIEW, header, range(len(frame)), columns, None, units)


def labels_in(column: Any) -> list[str]:
    """As they would stand in a file, where a gap doesn't turn subject 1 into 1.0."""
    if (
        isinstance(column, pd.Series | np.ndarray)
        and column.dtype.kind in "iu"
        and column.ndim == 1
    ):
        codes, distinct = pd.factorize(column)  # a gap has the code -1
        return [*map([*map(str, distinct.tolist()), ""].__getitem__, codes.tolist())]
    return [
        ""
        if pd.isna(one)
        else str(one).removesuffix(".0" if isinstance(one, float) else "").strip()
        for one in column
    ]
