"""A search's settings as compiled code reads them, with its source of random numbers."""

import numpy as np

from manyview.kernel.tokens import KINDS

RULES = np.dtype(
    [
        ("random", "u8"),
        ("max_size", "i8"),
        ("max_params", "i8"),
        ("max_constants", "i8"),
        ("n_inputs", "i8"),
        ("aggregation", "i8"),
        ("allowed", "i8"),  # a bit for each operator
        ("n_binary", "i8"),
        ("n_unary", "i8"),
        ("binary", "i8", KINDS),
        ("unary", "i8", KINDS),
        ("free_powers", "i8"),
    ]
)
