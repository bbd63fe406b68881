"""An engine's colour, which is the same in all of a study's figures."""

from collections.abc import Mapping
from itertools import cycle

from manyview.studies.common.config import Contestant

# From Paul Tol's colour-blind safe schemes.
_SPARE_COLORS = (
    *("#332288", "#CC6677", "#117733", "#DDAA33", "#66AADD", "#882255"),
    *("#44AA99", "#999933", "#AA4499", "#EE7733", "#225555", "#BBBBBB"),
)


def engine_colors(definitions: Mapping[str, Contestant]) -> dict[str, str]:
    """Those without one of their own take the spare colours in turn."""
    spare = cycle(_SPARE_COLORS)
    return {name: definition.color or next(spare) for name, definition in definitions.items()}
