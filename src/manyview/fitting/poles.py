"""Whether a formula is infinite or undefined between a view's rows."""

from collections.abc import Sequence

import numpy as np

from manyview.core.views import Floats, View
from manyview.kernel.jit import Array
from manyview.kernel.least_squares import to_table
from manyview.kernel.plausible import keep_plausible, new_domain
from manyview.kernel.program import from_tree
from manyview.kernel.singularities import singular_point
from manyview.model.model import Model
from manyview.model.tree import Node, size

_EDGE = 1e-6  # of an input's range. A pole at its very end, as at a dose of 0, isn't inside.


class Poles:
    def __init__(self, tree: Node, views: Sequence[View]) -> None:
        self.views, self.program, self.domain = (
            views,
            from_tree(tree),
            new_domain(views, size(tree)),
        )
        corners = self.domain.corners
        corners += _EDGE * (corners[:, ::-1] - corners)

    def are_absent(self, values: Floats, among: Array, picks: Array = slice(None)) -> Array:
        """Which rows `among` a table surely have none, in the views that `picks` names."""
        marked = np.array(among, bool)
        domain = self.domain._replace(corners=self.domain.corners[picks])
        keep_plausible(self.program, values, domain, marked)
        return marked

    def places(self, model: Model) -> dict[str, Floats]:
        """Of one in each view that has any."""
        is_sound = self.are_absent(to_table(model, self.views), np.ones(len(self.views)))
        places = {
            view.name: singular_point(model, view.name, *corners)
            for view, corners, skip in zip(self.views, self.domain.corners, is_sound, strict=True)
            if not skip
        }
        return {name: place for name, place in places.items() if place is not None}
