"""From the search's raw winners to models fit to print: pruned, polished and in real units."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from manyview.core.errors import UserError
from manyview.kernel.fitter import fit
from manyview.kernel.jit import Array, new_record
from manyview.kernel.least_squares import Fitter
from manyview.kernel.losses import PARAMETERS_ONLY
from manyview.kernel.normal_equations import is_redundant
from manyview.kernel.plausible import is_plausible
from manyview.kernel.program import from_tree, symbol_order, to_tree
from manyview.kernel.rounding import is_coarse
from manyview.model.model import Model
from manyview.model.selection import WORTHWHILE, Found
from manyview.model.tidying import in_reading_order, with_plus_signs
from manyview.model.tree import Call, Node, role, size
from manyview.native.archive import Archive, niche
from manyview.native.problem import Problem
from manyview.native.tidy import NOTES, fingerprint, is_tidy

_FINE = 1e-9
_ROWS_FOR_REFITS = 20_000
_ROWS_FOR_POLISH = 2_000_000  # rows times steps


@dataclass(frozen=True)
class Fitted:
    tree: Node
    values: Array
    loss: float


class Finisher:
    def __init__(self, problem: Problem) -> None:
        self.problem, self.rules, self.domain = problem, problem.rules(stream=0), problem.domain()
        self.aggregation = int(self.rules["aggregation"])
        n_symbols = self.rules["max_params"] + self.rules["max_constants"]
        self.fitter = Fitter(problem.views, problem.settings.max_size, n_symbols)
        self.rows, self.work = self.fitter.rows, self.fitter.work

    def contenders(self, hall: Archive) -> list[Found]:
        """The best few models, and each one that no smaller or more frugal one beats."""
        max_size, n_top = self.problem.settings.max_size, self.problem.options.top
        best = np.full((max_size + 1, self.rules["max_params"] + 1), math.inf)
        found: list[Found] = []
        for cell in np.argsort(hall.loss, kind="stable")[: np.isfinite(hall.loss).sum()].tolist():
            if len(found) >= 2 * n_top and best[niche(hall, cell)] <= hall.loss[cell]:
                continue
            one = self.report(self.polish(self._pruned(self._from_cell(hall, cell))))
            if one and one.model.size <= max_size:
                found.append(one)
                beaten = best[one.model.size :, one.model.n_params :]
                np.minimum(beaten, one.loss, out=beaten)
        return found

    def best(self, hall: Archive) -> Found | None:
        cell = int(np.argmin(hall.loss))
        return self.report(self._from_cell(hall, cell)) if hall.loss[cell] < math.inf else None

    def _from_cell(self, hall: Archive, cell: int) -> Fitted:
        tree = to_tree(hall.tokens[cell, : niche(hall, cell)[0]], self.problem.inputs)
        return Fitted(tree, hall.values[cell].copy(), hall.loss[cell])

    def refit(
        self, tree: Node, values: Array, steps: int, tolerance: float, rival: float = math.inf
    ) -> Fitted:
        loss = self.fitter.minimise(
            from_tree(tree), values, self.aggregation, steps, tolerance, rival
        )
        return Fitted(tree, values, loss)

    def polish(self, fitted: Fitted) -> Fitted:
        steps = min(60, max(2, _ROWS_FOR_POLISH // len(self.rows.y) // 10))
        polished = self.refit(fitted.tree, fitted.values.copy(), steps, _FINE)
        return polished if polished.loss < fitted.loss and self._is_sound(polished) else fitted

    def _is_sound(self, fitted: Fitted) -> bool:
        program, rules, notes = from_tree(fitted.tree), self.rules, new_record(NOTES)
        fingerprint(program, notes)
        return (
            is_tidy(program, notes, rules["allowed"], rules["free_powers"])
            and is_plausible(program, fitted.values, self.domain)
            and not is_redundant(program, self.rows, fitted.values, self.work)
            and not is_coarse(program, self.rows, fitted.values, self.work)
        )

    def _pruned(self, fitted: Fitted) -> Fitted:
        """Drop operators, with their other operands, for as long as the loss hardly rises."""
        allowed = fitted.loss * (1 + WORTHWHILE)
        steps = 8 if len(self.rows.y) <= _ROWS_FOR_REFITS else 0
        while True:
            columns = symbol_order(fitted.tree)
            for tree in _shortenings(fitted.tree):
                values = np.zeros_like(fitted.values)
                kept = [columns.index(name) for name in symbol_order(tree)]
                values[:, : len(kept)] = fitted.values[:, kept]
                shorter = self._with_best_constants(tree, values, steps, allowed)
                if shorter.loss <= allowed and self._is_sound(shorter):
                    fitted = shorter
                    break
            else:
                return fitted

    def _with_best_constants(self, tree: Node, values: Array, steps: int, rival: float) -> Fitted:
        as_it_is = fit(
            from_tree(tree),
            self.rows,
            values,
            self.work,
            0,
            1.0,
            PARAMETERS_ONLY,
            self.aggregation,
            rival,
        )
        if as_it_is <= rival or not steps:
            return Fitted(tree, values, as_it_is)
        return self.refit(tree, values, steps, 1e-4, rival)

    def report(self, fitted: Fitted) -> Found | None:
        """None if its values can't be held in the data's own units."""
        columns = dict(zip(symbol_order(fitted.tree), fitted.values.T, strict=False))
        tree, operators = fitted.tree, self.problem.settings.operators
        if "add" in operators and "sub" in operators:
            negative = [name for name, column in columns.items() if (column < 0).all()]
            tree, negated = with_plus_signs(tree, negative)
            columns |= {name: -columns[name] for name in negated}
        parameters = {name: column for name, column in columns.items() if role(name) == "parameter"}
        constants = {
            name: column[0] for name, column in columns.items() if role(name) == "constant"
        }
        views = [view.name for view in self.problem.views]
        try:
            model = Model.lettered(
                in_reading_order(tree, operators),
                constants,
                parameters,
                views,
            )
            return Found(self.problem.units.restore(model), float(fitted.loss))
        except UserError:
            return None


def _shortenings(tree: Node) -> Iterator[Node]:
    if not isinstance(tree, Call):
        return
    yield from sorted(tree.operands, key=size)
    for place, operand in enumerate(tree.operands):
        for shorter in _shortenings(operand):
            yield Call(
                tree.operator, (*tree.operands[:place], shorter, *tree.operands[place + 1 :])
            )
