"""Laws that take the height which the user has set at some place, whatever their values are."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from manyview.core.views import View
from manyview.expression import tree as trees
from manyview.expression.tree import Node, Number, call
from manyview.model.law import law_of
from manyview.search.discover.limits import Limit
from manyview.search.proposers.neighbours import tidied
from manyview.search.weigh.candidates import Candidate, lettered


def pinned(laws: Sequence[Candidate], limits: Sequence[Limit], view: View) -> list[Candidate]:
    """From each law: those with the height in place of a value, or added to the whole."""
    limits = [limit for limit in limits if limit.height is not None]
    variants: dict[Node, Candidate] = {}
    for law in laws if limits else ():
        forms = [law.tree]
        for limit in limits:
            forms = [new for tree in forms for new in _meeting(tree, limit, view)]
        nats = law.prior_nats(view.X.shape[1])
        for tree in (tree for tree in forms if tree != law.tree):
            variant = replace(lettered(tree, {}), is_usual=law.is_usual, dearest=nats)
            variants.setdefault(variant.tree, variant)
    return [*variants.values()]


def _meeting(tree: Node, limit: Limit, view: View) -> Iterator[Node]:
    if _always_meets(tree, limit, view):
        yield tree
        return
    if not limit.height:  # 0 is met by dropping a part, which neighbours do
        return
    height = Number(limit.height)
    forms = [tidied(trees.substitute(tree, {name: height})) for name in trees.symbol_order(tree)]
    for form in (*forms, call("add", height, tree)):
        if trees.varies(form) and _always_meets(form, limit, view):
            yield form


@np.errstate(all="ignore")
def _always_meets(tree: Node, limit: Limit, view: View) -> bool:
    """Tried at arbitrary positive values."""
    law = law_of(lettered(tree, {}).tree)
    values, X = np.sqrt(np.arange(2, len(law.names) + 2)), limit.approach(view)
    return limit.is_met_by(law.values(X, values) + np.zeros(len(X)), view.scale)
