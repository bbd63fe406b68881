"""The one evaluator behind every published number: float64, with plain operators.

It shares no code with the compiled kernel, so that it checks our own engine like any other.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from manyview.core.views import Floats
from manyview.expression.operators import TABLE
from manyview.expression.tree import Node, Number, Symbol, row_of

UFUNCS = {name: operator.ufunc for name, operator in TABLE.items()}


def evaluate(tree: Node, values: Mapping[str, ArrayLike]) -> Floats:
    """NaN or infinity wherever the expression is undefined."""

    def value_of(node: Node) -> Any:
        if isinstance(node, Number):
            return np.float64(node.value)
        if isinstance(node, Symbol):
            return np.asarray(values[node.name], dtype=np.float64)
        return row_of(node).ufunc(*map(value_of, node.operands))

    with np.errstate(all="ignore"):
        return np.asarray(value_of(tree))
