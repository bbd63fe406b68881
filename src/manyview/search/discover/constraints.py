"""What a search may choose, for laws that come from elsewhere than its own breeding."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from manyview.core.sampling import some_views
from manyview.core.views import Dataset, View, boxes_of
from manyview.expression.algebra import is_call, operands, without_kinks
from manyview.expression.tree import (
    Call,
    Node,
    Number,
    call,
    input_names,
    operators_in,
    size,
    symbol_order,
    varies,
    walk,
)
from manyview.kernel.evaluate.plausible import is_plausible, new_domain
from manyview.kernel.evaluate.program import from_tree
from manyview.model.dimensions import dimensions_of
from manyview.model.model import Model
from manyview.model.parameter import UNBOUNDED
from manyview.model.problem import shrunk
from manyview.model.scales import Scales
from manyview.search.discover.limits import limits_of
from manyview.search.discover.searching import declared_powers, native_settings, trends_of
from manyview.search.weigh.far_side import REACH, paths
from manyview.specifying.options import FitOptions
from manyview.specifying.specification import Specification

_VIEWS_FAR_OUT, _ROUNDING = 24, 1e-9


class Constraints:
    def __init__(
        self,
        dataset: Dataset,
        options: FitOptions,
        units: Mapping[str, str],
        is_pooled: bool = False,
    ) -> None:
        settings, self.options = native_settings(dataset, options, True, is_pooled), options
        self.max_size, self.max_params = settings.max_size, settings.max_params
        self.max_constants, self.n_inputs = settings.max_constants or 0, len(dataset.inputs)
        self.operators = (
            {*settings.operators, "neg"} if "sub" in settings.operators else {*settings.operators}
        )
        self.powers, (rising, falling) = (
            declared_powers(dataset, units),
            trends_of(dataset, options),
        )
        self.trends = [(one in rising) - (one in falling) for one in input_names(self.n_inputs)]
        self.limits = limits_of(dataset, options.limit_at)
        self.has_one_view = len(dataset.views) == 1
        self.max_values = self.max_params + self.max_constants
        if options.max_params is None and options.weighs_laws and not self.has_one_view:
            # No default should make views share what they don't.
            spare = math.inf if is_pooled else min(map(len, dataset.views)) - 2
            self.max_params = max(self.max_params, int(min(self.max_values, spare)))

    def adapted(self, spec: Specification) -> Specification:
        """The same curves, spelled so as to keep within the limits if that can be done."""
        if self.has_one_view:  # where a constant is as good as a parameter
            spec = spec.sharing(spec.parameters[self.max_params :])
        return replace(spec, tree=self.respelled(spec.tree))

    def respelled(self, tree: Node) -> Node:
        is_shorter = "square" in self.operators and (
            "pow" not in self.operators or size(tree) > self.max_size
        )
        return _with_squares(tree) if is_shorter else tree

    def broken_by_formula(self, tree: Node, is_named: bool) -> str:
        """What it needs beyond them, whatever its values are, or nothing."""
        n_values = len(symbol_order(tree))
        if n_values > self.max_values:
            return f"needs --max-params {n_values - self.max_constants}"
        if size(tree) > self.max_size:
            return f"needs --max-size {size(tree)}"
        if lacking := self.lacking(tree):
            return f"needs {', '.join(lacking)} among the --operators"
        is_tower = any(is_call(one, "pow") and varies(operands(one)[1]) for one in walk(tree))
        return (
            "needs --free-powers" if is_tower and not (is_named or self.options.free_powers) else ""
        )

    def lacking(self, tree: Node) -> list[str]:
        return sorted(operators_in(tree) - self.operators)

    def broken_by(self, model: Model, views: Sequence[View]) -> str:
        """What the law needs beyond them, or nothing."""
        for flag, count, cap in (
            ("--max-params", model.n_params, self.max_params),
            ("--max-constants", model.n_constants, self.max_constants),
            ("--max-size", model.size, self.max_size),
        ):
            if count > cap:
                return f"needs {flag} {count}"
        if self.has_one_view and model.n_params + model.n_constants >= len(views[0]):
            return "needs more rows"
        if lacking := self.lacking(model.tree):
            return f"needs {', '.join(lacking)} among the --operators"
        return self.broken_by_curves(model, views)

    @property
    def limits_far(self) -> bool:
        """Whether any holds beyond the rows, where the genetic search doesn't look."""
        return bool(self.limits) or (self.options.bounds != UNBOUNDED and self.options.weighs_laws)

    @property
    def limits_curves(self) -> bool:
        is_bounded = self.options.bounds != UNBOUNDED
        return self.powers is not None or any(self.trends) or is_bounded or self.limits_far

    def broken_by_curves(self, model: Model, views: Sequence[View]) -> str:
        if self.powers is not None and not dimensions_of(model, self.n_inputs).holds_in(
            self.powers
        ):
            return "doesn't hold in these units"
        if not self.has_the_shape(model, views):
            return "breaks a bound or a trend, or has a pole"
        return self.broken_far_out(model, views)

    @np.errstate(all="ignore")
    def broken_far_out(self, model: Model, views: Sequence[View]) -> str:
        if not self.limits_far:
            return ""
        views, (lowest, highest) = some_views(views, _VIEWS_FAR_OUT), self.options.bounds
        for limit, view in product(self.limits, views):
            if not limit.is_met_by(model.curve(limit.approach(view), view.name), view.scale):
                return f"breaks --limit-at {limit.text}"
        scales = Scales.of(views)
        for view in views if self.options.bounds != UNBOUNDED else ():
            X = paths(view, scales, -REACH, 1 + REACH).reshape(-1, self.n_inputs)
            curve, slack = model.curve(X, view.name), _ROUNDING * view.scale
            if np.any((curve < lowest - slack) | (curve > highest + slack)):
                return "breaks a bound beyond the rows"
        return ""

    def has_the_shape(self, model: Model, views: Sequence[View]) -> bool:
        options = self.options
        if not any(self.trends) and options.lowest is None and options.highest is None:
            if options.allow_poles:
                return True
            return bool(
                np.isnan(model.law.poles(model.table(views), shrunk(boxes_of(views)))).all()
            )
        tree = without_kinks(model.tree)
        domain = new_domain(views, size(tree), self.trends, options.bounds, options.allow_poles)
        return is_plausible(from_tree(tree), model.table(views), domain)


def _with_squares(node: Node) -> Node:
    if not isinstance(node, Call):
        return node
    parts = [_with_squares(part) for part in node.operands]
    is_square = node.operator == "pow" and parts[1] == Number(2.0)
    return call("square", parts[0]) if is_square else call(node.operator, *parts)
