"""The arena for formulas: quick fits of each law, and closer looks at those that may matter."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from manyview.errors import UserError
from manyview.expression import tree as trees
from manyview.search.discover.constraints import Constraints
from manyview.search.loop import Budget
from manyview.search.weigh.bench import EXACT, Bench
from manyview.search.weigh.candidates import Candidate
from manyview.search.weigh.evidence import weigh
from manyview.search.weigh.families import Kin, families
from manyview.stats.cost import NATS_A_NEST
from manyview.stats.pattern import effective_share

# These steer only the effort.
_WEIGHED, _CLOSELY_WEIGHED = 70, 30  # of each round's laws
_HOPELESS = 40.0
_FINALISTS, _NAMED = 20, 14

# The prior, beside that on a law's form.
_NATS_FOR_UNITS = 2.0  # against a law that holds only in the data's own units
_NATS_A_VALUE = 3.0  # in one view of many inputs, where a law's constants are mostly among those
DEAREST_NAME = 8.0  # nats, which is about what a law costs that the corpus has once
FAVOUR = 3.0  # nats for a rival, or for a law of the user's field or files


class Contest:
    def __init__(self, bench: Bench, constraints: Constraints, budget: Budget) -> None:
        self.bench, self.constraints, self.budget = bench, constraints, budget
        self.n_inputs, self.share = len(bench.inputs), 1.0
        self.fitted: list[Candidate] = []
        self.weighed: list[Candidate] = []
        self._seen: set[object] = set()
        self._retried: set[object] = set()
        self._noise = 0.0

    @np.errstate(all="ignore")
    def enter(self, laws: Sequence[Candidate]) -> None:
        adopted = [law for law in laws if law.found and self._adopt(law)]
        fresh = [*self._explored(law for law in laws if not law.found)]
        if not self.weighed:
            self.temper([*adopted, *fresh])
        yardsticks = [law for law in fresh if law.is_named or not trees.varies(law.tree)]
        self._weigh(fresh, [*adopted, *yardsticks])

    def is_worth_trying(self, law: Candidate) -> bool:
        """A special case of another law gets a second try, since it may have lacked a start."""
        is_special = law.dearest < math.inf and law.key not in self._retried
        return (law.key not in self._seen or is_special) and not self._obstacle(law)

    def finalists_for(self, other: Bench, count: int = _FINALISTS) -> list[Candidate]:
        """The best laws, with values to start from on other rows or weights."""
        ranked = self.families(with_obstacles=True)
        named = [kin for kin in ranked if kin.named]
        levels = [kin for kin in ranked if not trees.varies(kin.best.tree)]
        kept = [*dict.fromkeys([*ranked[:count], *named[: count // 2], *levels])]
        places = {view.name: place for place, view in enumerate(self.bench.views)}
        rows = np.array([places.get(view.name, -1) for view in other.views])
        origins = self.bench.frame.origins
        has_moved = origins.any() and not np.array_equal(origins, other.frame.origins)
        found = [law for kin in ranked[: 2 * count] for law in kin.members if law.found]
        finalists = [replace(law, evidence=-math.inf) for law in found]
        others = [law for kin in kept for law in (kin.best, kin.members[0], *kin.named)]
        for law in dict.fromkeys([*others, *(law for law in self.weighed if law.is_rival)]):
            if law.found or (has_moved and not law.is_raw):
                continue
            factors = {} if law.is_raw else self.bench.factors(law, law.values)
            known = {}
            for name, column in zip(law.names, law.values.T, strict=True):
                raw = column * factors.get(name, 1.0)
                known[name] = np.append(raw, np.median(raw))[rows]
            finalists.append(replace(law, known=known, is_raw=True, evidence=-math.inf))
        return finalists

    def is_exact(self, one: Candidate) -> bool:
        return one.variance < 10 * EXACT

    def _adopt(self, law: Candidate) -> bool:
        """With the values that it was found with. False if the bench can't hold them."""
        bench, model = self.bench, law.found
        assert model
        in_order = [name for name in trees.symbols(model.tree) if name in model.symbols]
        by_view = {
            name: [*map(model.values_by_symbol(name).get, in_order)] for name in model.parameters
        }
        usual = np.median([*by_view.values()], axis=0)  # for views that the search didn't see
        table = np.array([by_view.get(view.name, usual) for view in bench.views], float)
        law.known, law.is_raw = dict(zip(law.names, table.T, strict=True)), True
        bench.place(law)
        law.values = np.reshape([law.known[name] for name in law.names], (-1, len(table))).T
        if not np.isfinite(law.values).all():
            return False
        bench.own_fits(law)
        self._seen.add(law.key)
        self.fitted.append(law)
        return True

    def _obstacle(self, one: Candidate) -> str:
        if one.is_rival:
            return ""
        one.tree = self.constraints.respelled(one.tree)
        return self.constraints.broken_by_formula(one.tree, is_named=one.spec is not None)

    def _explored(self, candidates: Iterable[Candidate]) -> Iterable[Candidate]:
        for one in candidates:
            one.obstacle = self._obstacle(one)
            if (one.obstacle and not one.law) or (self.budget.is_spent and self.fitted):
                continue
            self._seen.add(one.key)
            self._retried |= {one.key} if one.dearest < math.inf else set()
            self.bench.place(one)
            self.bench.explore(one)
            one.is_shared = np.zeros(len(one.names), bool)
            if np.isfinite(one.squares).all():
                self.fitted.append(one)
                yield one

    def temper(self, laws: Sequence[Candidate]) -> None:
        """Rows count for less if the best law leaves residuals that are correlated."""
        if laws and not self.bench.is_sparse:
            spare = [(one, self.bench.n_rows - len(one.names) * len(one.squares)) for one in laws]
            self._noise = min(
                (one.squares.sum() / rows for one, rows in spare if rows >= self.bench.n_rows / 4),
                default=1,
            )
            best = max(laws, key=self._rough)
            self.share = effective_share(self.bench.serial_correlation(best))

    def _rough(self, one: Candidate) -> float:
        """As if each value were priced by BIC, and half were shared."""
        bench = self.bench
        spare = max(bench.n_rows - len(one.names) * len(one.squares), 1)
        variance = max(one.squares.sum() / spare, bench.least_variance)
        if spare < bench.n_rows / 4:  # it nearly passes through the rows, whatever they are
            variance = max(variance, self._noise)
        a_value = math.log(bench.n_rows) / 2 + len(bench.views) * 0.7
        return -self.share * bench.n_rows / 2 * math.log(variance) - a_value * len(one.names)

    def _weigh(self, laws: Sequence[Candidate], in_any_case: Sequence[Candidate] = ()) -> None:
        for one in dict.fromkeys([*laws, *in_any_case]):
            self._price(one)
        if not self.bench.is_sparse:
            laws = sorted(laws, key=lambda one: one.nats - self._rough(one))[:_WEIGHED]
        laws = [*dict.fromkeys([*laws, *in_any_case])]
        weigh(self.bench, laws, self.share, None)
        laws = sorted((one for one in laws if one.evidence > -math.inf), key=lambda one: -one.score)
        named = [one for one in laws if one.law and not one.obstacle][:_NAMED]
        bar = max((one.score for one in self.weighed), default=-math.inf) - _HOPELESS
        laws = [
            one
            for rank, one in enumerate(laws)
            if (rank < _CLOSELY_WEIGHED and one.score > bar)
            or one.found
            or one.is_favoured
            or (one.law and (one.score > laws[0].score - _HOPELESS or one in named))
            or not trees.varies(one.tree)
        ]
        weigh(
            self.bench,
            laws,
            self.share,
            (self.constraints.max_params, self.constraints.max_constants),
        )
        for one in laws:
            if one.evidence > -math.inf and self._keeps_to_limits(one):
                self._price(one)
                one.wildness = self.bench.wildness(one)
                self.weighed.append(one)

    def families(self, with_obstacles: bool = False) -> list[Kin]:
        """The best first, and by default without those that break a limit."""
        laws = (one for one in self.weighed if with_obstacles or not one.obstacle)
        return families(
            laws, np.array([self.bench.n_rows]) if self.bench.is_sparse else self.bench.lengths
        )

    def _keeps_to_limits(self, one: Candidate) -> bool:
        """To the user's units, bounds and trends. A named law stays in any case, as an outsider."""
        if not (self.constraints.limits_far if one.found else self.constraints.limits_curves):
            return True
        try:
            obstacle = self.constraints.broken_by_curves(
                self.bench.model(one), self.bench.originals
            )
        except UserError:
            return False
        one.obstacle = one.obstacle or obstacle
        return one.is_named or not obstacle

    def nats_for_values(self, one: Candidate) -> float:
        return (
            _NATS_A_VALUE * len(one.names)
            if len(self.bench.views) == 1 and self.n_inputs > 2
            else 0
        )

    def _price(self, one: Candidate) -> None:
        if one.fixed_nats is not None:
            one.nats = one.fixed_nats
            return
        nats = one.prior_nats(self.n_inputs)
        nats += _NATS_FOR_UNITS * one.is_raw + NATS_A_NEST * one.n_nests
        nats += self.nats_for_values(one)
        one.nats = min(nats, DEAREST_NAME) - FAVOUR * one.is_favoured if one.is_named else nats
