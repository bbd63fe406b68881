"""Finds the laws of most weight: known forms and a search's, and then the best ones' neighbours."""

import math
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from manyview.errors import UserError
from manyview.expression import tree as trees
from manyview.model.model import Model
from manyview.search.discover.constraints import Constraints
from manyview.search.weigh.bench import EXACT, Bench
from manyview.search.weigh.candidates import Candidate, lettered
from manyview.search.weigh.evidence import weigh
from manyview.search.weigh.families import Kin, families
from manyview.search.weigh.neighbours import neighbours
from manyview.search.weigh.prior import learnt_prior
from manyview.stats.cost import NATS_A_NEST
from manyview.stats.pattern import effective_share

_ROUNDS, _PARENTS, _CHILDREN = 3, 5, 110
_WEIGHED, _CLOSELY_WEIGHED = 70, 30  # of each round's laws
_WORTH_BREEDING = 10.0  # nats behind the best
_HOPELESS = 40.0
_FINALISTS, _NAMED = 20, 14
_NATS_FOR_UNITS = 2.0  # against a law that holds only in the data's own units
_NATS_FOR_A_CASE = 3.0  # beyond those of the law that it is a special case of
_NATS_A_VALUE = 3.0  # in one view of many inputs, where a law's constants are mostly among those
_DEAREST_NAME = 8.0  # nats, which is about what a law costs that the corpus has once
_FAVOUR = 3.0  # nats for a law of the user's field or files


class Contest:
    def __init__(self, bench: Bench, constraints: Constraints, deadline: float = math.inf) -> None:
        self.bench, self.constraints, self.deadline = bench, constraints, deadline
        self.n_inputs, self.share = len(bench.inputs), 1.0
        self.fitted: list[Candidate] = []
        self.weighed: list[Candidate] = []
        self._seen: set[object] = set()
        self._retried: set[object] = set()
        self._noise = 0.0

    @np.errstate(all="ignore")
    def open(self, found: Sequence[Model], known: Sequence[Candidate]) -> None:
        searched = [one for model in found if (one := self._of_model(model))]
        first = [*self._explored(known)]
        self._temper([*searched, *first])
        self._weigh(
            first, [*searched, *(one for one in first if one.law or not trees.varies(one.tree))]
        )

    @np.errstate(all="ignore")
    def breed(self, effort: float) -> None:
        bred: set[Candidate] = set()
        n_rounds = math.ceil(effort * _ROUNDS)
        for done in range(2 * n_rounds):
            ranked = self.families()
            if done >= n_rounds and ranked and bred & {*ranked[0].members}:  # it pays no longer
                break
            parents = [
                kin
                for kin in ranked[: 2 * _PARENTS]
                if kin.score > ranked[0].score - _WORTH_BREEDING or kin in ranked[:2]
                if not bred & {*kin.members}
            ][:_PARENTS]
            if not parents or time.monotonic() > self.deadline:
                break
            bred |= {kin.best for kin in parents}
            children = self._children(parents, ranked[0].evidence)
            self._weigh([*self._explored(children[: math.ceil(effort * _CHILDREN)])])

    def rerun(self, first: "Contest", count: int = _FINALISTS) -> None:
        """With the best laws of a contest on other rows or weights."""
        ranked = first.families(with_obstacles=True)
        named = [kin for kin in ranked if kin.named]
        others = [kin for kin in ranked if not trees.varies(kin.best.tree)]
        kept = [*dict.fromkeys([*ranked[:count], *named[: count // 2], *others])]
        places = {view.name: at for at, view in enumerate(first.bench.views)}
        rows, known = np.array([places.get(view.name, -1) for view in self.bench.views]), []
        for one in dict.fromkeys(
            one for kin in kept for one in (kin.best, kin.members[0], *kin.named)
        ):
            if one.found or (
                first.bench.frame.origins.any()
                and not one.is_raw
                and not np.array_equal(first.bench.frame.origins, self.bench.frame.origins)
            ):
                continue
            factors = (
                dict.fromkeys(one.names, 1.0)
                if one.is_raw
                else first.bench.factors(one, one.values)
            )
            columns = {
                name: column * factors[name]
                for name, column in zip(one.names, one.values.T, strict=True)
            }
            values = {
                name: np.append(column, np.median(column))[rows] for name, column in columns.items()
            }
            known.append(replace(one, known=values, is_raw=True, evidence=-math.inf))
        self.open(
            [one.found for kin in ranked[: 2 * count] for one in kin.members if one.found], known
        )

    def is_exact(self, one: Candidate) -> bool:
        return one.variance < 10 * EXACT

    def _of_model(self, model: Model) -> Candidate | None:
        bench = self.bench
        by_view = {
            name: [*map(model.values_by_symbol(name).get, model.symbols)]
            for name in model.parameters
        }
        usual = np.median([*by_view.values()], axis=0)  # for views that the search didn't see
        table = np.array([by_view.get(view.name, usual) for view in bench.views], float)
        one = lettered(model.tree, dict(zip(model.symbols, table.T, strict=False)))
        one.is_raw = True
        bench.place(one)
        one.values = np.reshape([one.known[name] for name in one.names], (-1, len(bench.views))).T
        if not np.isfinite(one.values).all():
            return None
        in_order = [name for name in trees.symbols(model.tree) if name in model.symbols]
        one.is_shared, one.found = np.isin(in_order, model.constant_names), model
        bench.own_fits(one)
        self._seen.add(one.key)
        self.fitted.append(one)
        return one

    def _children(self, parents: Sequence[Kin], best: float) -> list[Candidate]:
        """Those that the prior and their parent's evidence make the most promising."""
        hopes: dict[object, tuple[float, Candidate]] = {}
        for kin in parents:
            parent = kin.best
            factors = {} if parent.is_raw else self.bench.factors(parent, parent.values)
            for child in neighbours(parent, self.n_inputs, factors):
                # A simpler law gets a second try, since it may have failed for want of a start.
                is_special = len(child.names) < len(parent.names) and child.known.keys() >= {
                    *child.names
                }
                child.dearest = (
                    kin.nats - self._for_values(parent) + _NATS_FOR_A_CASE
                    if is_special
                    else math.inf
                )
                is_new = child.key not in self._seen or (
                    is_special and child.key not in self._retried
                )
                if is_new and not self._obstacle(child):
                    typical = {name: float(np.median(one)) for name, one in child.known.items()}
                    nats = min(
                        learnt_prior().nats(child.tree, self.n_inputs, typical), child.dearest
                    )
                    hope = (
                        max(parent.evidence - best, -_WORTH_BREEDING) - nats - 2 * len(child.names)
                    )
                    if hope > hopes.get(child.key, (-math.inf,))[0]:
                        hopes[child.key] = hope, child
        return [child for _, child in sorted(hopes.values(), key=lambda one: -one[0])]

    def _obstacle(self, one: Candidate) -> str:
        one.tree = self.constraints.respelled(one.tree)
        return self.constraints.broken_by_formula(one.tree, is_named=one.law is not None)

    def _explored(self, candidates: Iterable[Candidate]) -> Iterable[Candidate]:
        for one in candidates:
            one.obstacle = self._obstacle(one)
            if (one.obstacle and not one.law) or time.monotonic() > self.deadline:
                continue
            self._seen.add(one.key)
            self._retried |= {one.key} if one.dearest < math.inf else set()
            self.bench.place(one)
            self.bench.explore(one)
            one.is_shared = np.zeros(len(one.names), bool)
            if np.isfinite(one.squares).all():
                self.fitted.append(one)
                yield one

    def _temper(self, laws: Sequence[Candidate]) -> None:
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
            if one.evidence > -math.inf and (one.found or self._keeps_to_limits(one)):
                self._price(one)
                self.weighed.append(one)

    def families(self, with_obstacles: bool = False) -> list[Kin]:
        """The best first, and by default without those that break a limit."""
        laws = (one for one in self.weighed if with_obstacles or not one.obstacle)
        return families(
            laws, np.array([self.bench.n_rows]) if self.bench.is_sparse else self.bench.lengths
        )

    def _keeps_to_limits(self, one: Candidate) -> bool:
        """To the user's units, bounds and trends. A named law stays in any case, as an outsider."""
        if not self.constraints.limits_curves:
            return True
        try:
            obstacle = self.constraints.broken_by_curves(
                self.bench.model(one), self.bench.originals
            )
        except UserError:
            return False
        one.obstacle = one.obstacle or obstacle
        return bool(one.law) or not obstacle

    def _for_values(self, one: Candidate) -> float:
        return (
            _NATS_A_VALUE * len(one.names)
            if len(self.bench.views) == 1 and self.n_inputs > 2
            else 0
        )

    def _price(self, one: Candidate) -> None:
        nats = min(learnt_prior().nats(one.tree, self.n_inputs, one.typical), one.dearest)
        nats += _NATS_FOR_UNITS * one.is_raw + NATS_A_NEST * one.n_nests
        nats += self._for_values(one)
        one.nats = min(nats, _DEAREST_NAME) - _FAVOUR * one.is_favoured if one.law else nats
