"""Quick fits of hundreds of laws to the same rows, in units where all columns are about 1."""

import zlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from manyview.core.sampling import some_rows
from manyview.core.views import Array, Floats, View, boxes_of, evenly, joined
from manyview.estimation.starts.effort import NO_POLES, Effort
from manyview.estimation.starts.multistart import Multistart
from manyview.estimation.starts.screener import Screener
from manyview.expression import tree as trees
from manyview.expression.algebra import ONE, is_call, operands, without_kinks
from manyview.expression.evaluate import evaluate
from manyview.expression.formula import MAX_NODES
from manyview.expression.tree import Node, Number, Symbol, call
from manyview.kernel.compile.jit import Record
from manyview.kernel.evaluate.plausible import keep_plausible, new_domain
from manyview.kernel.evaluate.program import from_tree
from manyview.kernel.evaluate.rows import empty_rows, pack
from manyview.kernel.solve.fitter import measure
from manyview.kernel.solve.separately import fit_each
from manyview.kernel.solve.work import CURRENT, Work, new_work
from manyview.model.dimensions import Dimensions, dimensions_of
from manyview.model.families.family import Family
from manyview.model.families.normal import Weighted
from manyview.model.law import law_of
from manyview.model.model import Model
from manyview.model.parameter import Parameter
from manyview.model.problem import Problem, shrunk
from manyview.model.scales import Scales
from manyview.native.frames import free_frame
from manyview.search.weigh.candidates import Candidate
from manyview.search.weigh.far_side import FarSide
from manyview.stats.pattern import any_correlation

_SCOUTS, _LENDERS, _WATCHED = 6, 3, 30  # views, the last of them beyond their rows
_STEPS, _TOLERANCE, _LAST_STEPS, _FINE = 14, 1e-3, 40, 1e-8
_POOLED_ROWS, _SCOUTED_ROWS = 256, 48  # the last for each input
_AS_GOOD = 10.0  # in χ², by which a view's own fit must beat one that is more like the others'
EXACT = 1e-13  # a variance, where y is about 1


def as_table(values: Floats) -> Floats:
    """With the spare column that compiled code needs."""
    table = np.zeros((*values.shape[:-1], values.shape[-1] + 1))
    table[..., :-1] = values
    return table


def spreads_of(working: View, family: Family) -> Floats:
    """A count is in doubt by half at least, or the tail of one law would rule out all others."""
    spreads = working.error_scale / family.unit(working) + np.zeros(len(working))
    if not family.base.is_of_counts:
        return spreads
    return np.hypot(spreads, 0.5 if working.trials is None else 0.5 / working.trials)


class Bench:
    """`views` are the family's working views. If `is_sparse`, none is fitted alone."""

    def __init__(
        self,
        views: Sequence[View],
        family: Family,
        may_shift: bool,
        allow_poles: bool,
        is_sparse: bool,
    ) -> None:
        self.originals, self.is_sparse = views, is_sparse
        spreads = [spreads_of(one, family) for one in views]
        signal = np.concatenate([view.y for view in views]) / np.concatenate(spreads)
        largest = float(np.abs(signal).max()) or 1.0
        size = largest * float(np.sqrt(np.mean((signal / largest) ** 2))) or 1.0
        self.log_weights = -float(
            np.log(np.concatenate(spreads) * size).sum()
        )  # which evidence omits
        self.knows_noise = not family.base.HAS_SCALE
        self.least_variance = EXACT if family.base.HAS_SCALE else max(size**-2, EXACT)
        weighted = [
            View(one.name, one.X, one.y, spread * size)
            for one, spread in zip(views, spreads, strict=True)
        ]
        self.frame = free_frame(weighted, may_shift)
        self.views, self.inputs = self.frame.views, trees.input_names(views[0].X.shape[1])
        self.lengths, self.everyone = np.array([*map(len, views)]), np.arange(len(views))
        self.n_rows = int(self.lengths.sum())
        pooled = joined(self.views)
        self._scouts = np.array(evenly(len(views), _SCOUTS))
        thinned = [
            some_rows([self.views[at]], _SCOUTED_ROWS * len(self.inputs))[0] for at in self._scouts
        ]
        # After the views come all as one, for where none has enough rows.
        self._fitted = [*self.views, some_rows([pooled], _POOLED_ROWS)[0]]
        scouted = self._fitted[-1:] if is_sparse else thinned
        self._scouted = Problem.of(law_of(ONE), (), Weighted(), scouted)  # for any law
        self._rows, self._each = pack(self.views), pack(self._fitted)
        self._room = empty_rows(1, np.diff(self._each.first).max(), len(self.inputs))
        self._works: dict[int, tuple[Work, Work]] = {}
        self._domain = new_domain(self.views[:1], MAX_NODES, allow_poles=allow_poles)
        self._boxes = shrunk(boxes_of(self._fitted))
        self._watched = np.array(evenly(len(views), _WATCHED))
        watched = scouted if is_sparse else [self.views[at] for at in self._watched]
        self._far_side = FarSide(watched, Scales.of(self.views))
        self._allow_poles, self._programs = allow_poles, dict[Candidate, Record]()

    def place(self, one: Candidate) -> None:
        """Settles its units: the data's own if it depends on them."""
        has_literal = any(
            isinstance(part, Number) and part != ONE
            for node in trees.walk(one.tree)
            if is_call(node, "add", "sub")
            for part in operands(node)
        )
        is_pinned = one.needs_own_units or (one.spec is not None and self.frame.origins.any())
        ones = np.full((1, len(one.names)), 1.37)
        is_raw = bool(has_literal or is_pinned or self._dimensions(one, ones).assumed_pure)
        if one.known and is_raw != one.is_raw:
            self._convert_known(one, is_raw)
        one.is_raw = is_raw
        program = self.program(one)
        linear = int(program["linear"][program["length"] - 1])
        one.is_bent = np.array([not linear >> at & 1 for at in range(len(one.names))], bool)

    def _convert_known(self, one: Candidate, is_raw: bool) -> None:
        """A law that depends on the units can't tell those of its values, but `known` does."""
        table = np.column_stack(
            [one.known.get(name, 1.37 + 0 * self.everyone) for name in one.names]
        )
        if is_raw:
            one.known = {name: column * one.factors[name] for name, column in one.known.items()}
        else:
            factors = self.factors(one, table)
            one.known = {name: column / factors[name] for name, column in one.known.items()}

    def factors(self, one: Candidate, values: Floats) -> dict[str, Floats]:
        """That take its values from the bench's units to the data's."""
        powers = self._dimensions(one, values).powers
        return {name: np.prod(self.frame.scales**rows, axis=1) for name, rows in powers.items()}

    def _dimensions(self, one: Candidate, values: Floats) -> Dimensions:
        model = Model.of_table(one.tree, np.nan_to_num(values), self.views[: len(values)])
        return dimensions_of(model, len(self.inputs))

    def model(self, one: Candidate) -> Model:
        """In the data's own units, with nothing shared."""
        model = Model.of_table(one.tree, one.values, self.views)
        return model if one.is_raw else self.frame.restore(model)

    def _tree(self, one: Candidate) -> Node:
        tree = without_kinks(one.tree)
        if not one.is_raw:
            return tree
        *scales, y_scale = self.frame.scales.tolist()
        inputs = {
            name: call("add", scaled, Number(origin)) if origin else scaled
            for name, scale, origin in zip(
                self.inputs, scales, self.frame.origins.tolist(), strict=True
            )
            if (scaled := call("mul", Number(scale), Symbol(name)))
        }
        return call("div", trees.substitute(tree, inputs), Number(y_scale))

    def program(self, one: Candidate) -> Record:
        if one not in self._programs:
            self._programs[one] = from_tree(self._tree(one))
        return self._programs[one]

    def _work(self, n_values: int) -> tuple[Work, Work]:
        """For one view, and for all."""
        if n_values not in self._works:
            single = new_work(1, n_values, MAX_NODES)._replace(
                limits=np.zeros((2, 1, n_values + 1))
            )
            self._works[n_values] = single, new_work(len(self.views), n_values, MAX_NODES)
        return self._works[n_values]

    def grams(self, one: Candidate, table: Floats) -> Floats:
        """For each view, the upper triangle of the products of the slopes and the residuals."""
        work = self._work(len(one.names))[1]
        measure(self.program(one), self._rows, table, work, False, True)
        return work.grams[CURRENT, :-1]

    def is_defined(self, one: Candidate, table: Floats, picks: Array) -> Array:
        """For each row of values, whether it has no pole in the view that `picks` names."""
        marked = np.isfinite(table).all(axis=1)
        if not self._allow_poles:
            keep_plausible(
                self.program(one), table, self._domain._replace(corners=self._boxes[picks]), marked
            )
        return marked

    def _fit(
        self,
        one: Candidate,
        table: Floats,
        picks: Array,
        steps: int,
        tolerance: float = _TOLERANCE,
        held: Array | None = None,
    ) -> Floats:
        """Each row of values in place. Its sum of squares, or infinity."""
        n_values, losses = len(one.names), np.empty(len(picks))
        limits = np.repeat(one.bounds[:, None], len(picks), axis=1)
        np.clip(table, *limits, out=table)
        if held is not None:
            limits[:, :, :-1][:, :, held] = table[:, :-1][:, held]
        work, program = self._work(n_values)[0], self.program(one)
        fit_each(
            program, self._each, table, work, self._room, picks, limits, losses, steps, tolerance
        )
        squares = losses * np.maximum(self._each.count[picks] - n_values, 1)
        return np.where(self.is_defined(one, table, picks) & (squares < np.inf), squares, np.inf)

    @np.errstate(all="ignore")
    def explore(self, one: Candidate) -> None:
        """Finds each view's own best fit, and values that are as alike as the rows allow."""
        found, n_views = self._best_of_starts(one), len(self.views)
        if self.is_sparse:
            one.squares = self._fit(one, found, np.array([n_views]), _LAST_STEPS, _FINE)
            one.values = found[:, :-1].repeat(n_views, axis=0)
            return
        own, squares = np.full((n_views, found.shape[1]), np.nan), np.full(n_views, np.inf)
        own[self._scouts], squares[self._scouts] = found, self._fit(one, found, self._scouts, 0)
        # Views that start from one lender end on the same branch, so that their values compare.
        lenders = own[np.argsort(squares / self.lengths)[:_LENDERS]]
        if one.known.keys() >= {*one.names}:  # and so do a parent's
            inherited = as_table(
                np.reshape([one.known[name] for name in one.names], (-1, n_views)).T
            )
            tables = np.array([inherited, *(np.tile(row, (n_views, 1)) for row in lenders)])
        else:
            tables = np.repeat(lenders[:, None], n_views, axis=1)
        picks = np.tile(self.everyone, len(tables))
        lent = self._fit(one, tables.reshape(len(picks), -1), picks, _STEPS).reshape(-1, n_views)
        wins = lent.min(axis=0) < squares
        own[wins] = tables[lent.argmin(axis=0), self.everyone][wins]
        one.squares, one.own = self._fit(one, own, self.everyone, _LAST_STEPS, _FINE), own[:, :-1]
        if np.isfinite(one.squares).all():
            one.values = self._alike(one, tables, lent)[:, :-1]

    def _alike(self, one: Candidate, tables: Floats, squares: Floats) -> Floats:
        """From the table that fits and agrees best, and as near to its middle as is as good."""
        spare = np.maximum(self.lengths - len(one.names), 1)
        variance = max(float(np.median(one.squares / spare)), self.least_variance)
        bar, negatives = one.squares + _AS_GOOD * variance, np.sum(tables < 0, axis=1)
        discord = 3 * np.minimum(negatives, len(bar) - negatives) + 0.1 * negatives
        best = np.argmin(np.minimum(squares, bar).sum(axis=1) / variance + discord.sum(axis=1))
        table = np.where((squares[best] <= bar)[:, None], tables[best], as_table(one.own))
        if len(table) == 1 or not (is_bent := one.is_bent).any():
            return table
        central, columns = table.copy(), np.flatnonzero(is_bent)
        central[:, columns] = np.sort(table, axis=0)[(len(table) - 1) // 2, columns]
        is_as_good = self._fit(one, central, self.everyone, 2, held=is_bent) <= bar
        return np.where(is_as_good[:, None], central, table)

    def wildness(self, law: Candidate) -> float:
        """The share of the ways out of the data on which it runs wild."""
        far, values = self._far_side, law.values[self._watched]
        values = np.median(values, axis=0)[None] if self.is_sparse else values
        known = dict(zip(law.names, values[far.owners].T[..., None], strict=True))
        known |= dict(zip(self.inputs, np.moveaxis(far.X, -1, 0), strict=True))
        return far.wildness(evaluate(self._tree(law), known) + np.zeros(far.X.shape[:2]))

    def serial_correlation(self, one: Candidate) -> float:
        """Of the residuals that each view's own fit leaves."""
        table = as_table(one.values)
        if np.isinf(self._fit(one, table, self.everyone, _STEPS)).any():
            return 0.0
        return any_correlation(Model.of_table(self._tree(one), table, self.views), self.views)

    def own_fits(self, one: Candidate) -> None:
        """From the values that it has."""
        table = as_table(one.values)
        if self.is_sparse:
            one.squares = self._fit(
                one, np.median(table, axis=0)[None], np.array([len(table)]), _LAST_STEPS, _FINE
            )
        else:
            one.squares = self._fit(one, table, self.everyone, _LAST_STEPS, _FINE)
            one.own = table[:, :-1]

    def _best_of_starts(self, law: Candidate) -> Floats:
        """For each scout, or if views are sparse for all rows as one."""
        tree, limits = self._tree(law), law.bounds.T.tolist()
        parameters = [
            Parameter(name, bounds=(*ends,)) for name, ends in zip(law.names, limits, strict=False)
        ]
        problem = replace(self._scouted, law=law_of(tree), parameters=parameters)
        known = np.full((len(problem.views), len(law.names)), np.nan)
        for place, name in enumerate(law.names):
            if name in law.known:
                column = law.known[name]
                known[:, place] = np.median(column) if self.is_sparse else column[self._scouts]
        effort = Effort(
            is_quick=True,
            steps=_STEPS,
            seed=zlib.crc32(repr(law.tree).encode()),
            pole_penalty=1 if self._allow_poles else NO_POLES,
        )
        return as_table(Multistart(Screener(problem, compiles=True), effort).run(known))
