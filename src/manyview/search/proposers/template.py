"""Proposes the unknown part f of a law that is partly known.

Known laws are tried as f first. Given the best law so far, each row then tells what f should have
been there, and how much that matters. The genetic search on those targets proposes further shapes.
Each shape is fitted within the whole law, to the real data.
"""

import math
import re
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from manyview.core.views import Array, Dataset, Floats, View
from manyview.errors import UserError
from manyview.expression import tree as trees
from manyview.expression.algebra import factors_of, operands
from manyview.expression.evaluate import evaluate
from manyview.expression.formula import check_compilable
from manyview.expression.tree import Node, Symbol
from manyview.native.finish.finishing import shortenings
from manyview.search.discover.searching import search_natively
from manyview.search.proposers.known import known_laws, level
from manyview.search.proposers.neighbours import neighbours
from manyview.search.weigh.candidates import Candidate, lettered
from manyview.search.weigh.contest import Contest
from manyview.search.weigh.prior import learnt_prior
from manyview.search.weigh.shapes import n_slots
from manyview.specifying.declared import as_declared, check_priors
from manyview.specifying.options import FitOptions
from manyview.specifying.specification import Specification, value_node

_HOLE = "f()"
_CALL = re.compile(r"(?<![\w`])f\s*\(((?:[^()]|\([^()]*\))*)\)")
_ROUNDS, _CANDIDATES = 3, 75_000
_WEAKEST_ROW = 1e-6  # its say in f, as a share of the strongest's


@dataclass(eq=False)
class Filling(Candidate):
    """The whole law. Its prior is that of f alone."""

    hole: Node = field(default_factory=lambda: Symbol("A"))  # in f's own inputs and letters
    letters: Mapping[str, str] = field(default_factory=dict)  # in the whole law, for each of those
    n_own_inputs: int = 1

    @property
    def needs_own_units(self) -> bool:
        return True

    @property
    def kept_own(self) -> Array:
        return ~np.isin(self.names, [*self.letters.values()]) & ~self.pinned

    def prior_nats(self, n_inputs: int) -> float:
        """The template may have the amplitude that f would otherwise need."""
        typical = self.typical if len(self.values) else {}
        signs = {own: typical[whole] for own, whole in self.letters.items() if whole in typical}
        forms = self.hole, trees.call("mul", Symbol("Z"), self.hole)
        nats = min(learnt_prior().nats(form, self.n_own_inputs, signs) for form in forms)
        return min(nats, self.dearest)


@dataclass(frozen=True)
class Template:
    spec: Specification  # with f as a value
    columns: Sequence[int]  # the inputs of f

    @classmethod
    def read(cls, text: str, dataset: Dataset, options: FitOptions) -> "Template":
        if len(calls := _CALL.findall(text)) != 1:
            raise UserError(
                'A template needs one unknown part, f(...), as in "A*exp(-k*t) + f(t)".'
            )
        marked = _CALL.sub(lambda _: f"(`{_HOLE}`*({calls[0].replace(',', '*')}))", text)
        spec = Specification.of_formula(marked, dataset.inputs, dataset.output)
        hole = next(one for one in trees.walk(spec.tree) if value_node(_HOLE) in operands(one))
        inputs = [getattr(one, "name", "") for _, one in factors_of(operands(hole)[1])[1]]
        if len(inputs) != calls[0].count(",") + 1 or {*map(trees.role, inputs)} != {"input"}:
            raise UserError(f"f takes inputs, from {', '.join(dataset.inputs)}, not {calls[0]!r}.")
        spec = replace(spec, tree=trees.replace_part(spec.tree, hole, value_node(_HOLE)))
        check_compilable(spec.tree, "A template")
        spec = as_declared(spec, options)
        check_priors(spec, dataset, options, options.asks_for_population)
        return cls(spec, [*dict.fromkeys(map(trees.input_column, inputs))])

    @property
    def known(self) -> list[str]:
        return [name for name in self.spec.names if name != _HOLE]

    def filled(
        self, hole: Candidate, known: Mapping[str, Floats], inputs: Sequence[str]
    ) -> Filling:
        """With that law as f. `known` has values to start the template's own from."""
        filling = self._with(hole.tree, hole.known, known, inputs)
        for shorter in shortenings(hole.tree) if _has_a_spare_value(filling) else ():
            other = self._with(shorter, {}, known, inputs)
            if other.key[0] == filling.key[0] and len(other.names) < len(filling.names):
                return self.filled(
                    replace(lettered(shorter, {}), is_usual=hole.is_usual), known, inputs
                )
        return replace(filling, is_usual=hole.is_usual)

    def _with(
        self,
        hole: Node,
        own: Mapping[str, Floats],
        known: Mapping[str, Floats],
        inputs: Sequence[str],
    ) -> Filling:
        letters = trees.symbol_order(hole)
        part = Specification(trees.substitute(hole, {name: value_node(name) for name in letters}))
        renamed = part.numbered("c", self.known)
        names = dict(zip(part.names, renamed.names, strict=True))
        ours = [inputs[column] for column in self.columns]
        spec = self.spec.with_part(_HOLE, renamed.with_inputs(trees.input_names(len(ours)), ours))
        free = spec.sharing_nothing()
        starts = {**known, **{names[name]: own[name] for name in letters if name in own}}
        return Filling(
            free.free_tree,
            spec=spec,
            known={free.symbols[name]: column for name, column in starts.items()},
            is_raw=True,
            hole=hole,
            letters={name: free.symbols[names[name]] for name in letters},
            n_own_inputs=len(ours),
        )


def _has_a_spare_value(law: Candidate) -> bool:
    """As where both the template and f have an amplitude."""
    return n_slots(law.key[0]) < len(law.names)


class Filler:
    """The proposers for a template. f may have these operators, and so many nodes."""

    def __init__(
        self, template: Template, contest: Contest, options: FitOptions, room: int
    ) -> None:
        self.template, self.contest, self.options, self.room = template, contest, options, room
        self.n_inputs = len(template.columns)

    def known(self, effort: float) -> Iterator[list[Candidate]]:
        """A constant and lines first, whose fits give starts for the template's own values."""
        names = trees.input_names(self.n_inputs)
        lines = [Candidate(trees.call("mul", Symbol("A"), Symbol(name))) for name in names]
        yield [level(), *self._fillings([level(), *lines], self._best())]
        known = known_laws(self.options, self.n_inputs, effort, of_chances=False)
        yield self._fillings(known, self._best())

    def searched(self) -> Iterator[list[Candidate]]:
        options, budget = self.options, self.contest.budget
        for rounds_left in range(_ROUNDS, 0, -1):
            if not (best := self._best()):
                return
            seconds = max((budget.deadline - time.monotonic()) / rounds_left / 2, 0.01)
            inner = FitOptions(
                operators=options.operators,
                max_size=min(self.room + 2, 100),
                max_params=options.bred_params + 1,  # for an amplitude that the template may have
                max_constants=options.max_constants,
                candidates=max((options.candidates or _CANDIDATES) // _ROUNDS, 1),
                seconds=seconds if math.isfinite(seconds) else None,
                random_state=(options.random_state + rounds_left) % 2**32,
                threads=options.threads,
                free_powers=options.free_powers,
                allow_poles=options.allow_poles,
            )
            views = self.contest.bench.originals
            targets = tuple(self._targets(best, row, view) for row, view in enumerate(views))
            dataset = Dataset(targets, tuple(trees.input_names(self.n_inputs)), "f")
            found = search_natively(dataset, inner, {}, None, is_pilot=True)
            budget.is_interrupted |= found.ended_by == "interrupt"
            holes = [
                lettered(model.tree, dict(zip(model.symbols, model.table(views).T, strict=False)))
                for model in (law.model for law in (*found.front, *found.rivals))
            ]
            yield self._fillings(holes, best)

    def children_of(self, parent: Candidate) -> list[Candidate]:
        if not isinstance(parent, Filling):
            return []
        hole = lettered(parent.hole, {})
        places = [parent.names.index(parent.letters[name]) for name in hole.names]
        hole.values, hole.is_raw = parent.values[:, places], True
        return self._fillings(neighbours(hole, self.n_inputs, {}), parent)

    def _best(self) -> Filling | None:
        leaders = (kin.best for kin in self.contest.families())
        return next((law for law in leaders if isinstance(law, Filling)), None)

    def _fillings(self, holes: Iterable[Candidate], like: Filling | None) -> list[Candidate]:
        template, n_views = self.template, len(self.contest.bench.views)
        free = [name for name in template.known if name not in template.spec.fixed]
        starts = {name: template.spec[name].start for name in free}
        known = {name: np.full(n_views, at) for name, at in starts.items() if at is not None}
        if like:
            known = {name: column for name, column in self._values(like).items() if name in free}
        allowed = {*self.options.operator_names, "neg"}
        fillings = (
            template.filled(hole, known, self.contest.bench.inputs)
            for hole in holes
            if trees.operators_in(self.contest.constraints.respelled(hole.tree)) <= allowed
        )
        return [*{law.tree: law for law in fillings}.values()]

    def _values(self, law: Filling) -> dict[str, Floats]:
        """By the user's names."""
        assert law.spec
        return dict(law.spec.sharing_nothing().with_table(law.values).values)

    def _targets(self, best: Filling, row: int, view: View) -> View:
        """Newton's step for f at each row, weighted by how much the law changes with f there."""
        template, X = self.template, view.X[:, list(self.template.columns)]
        of_f = {own: best.values[row, best.names.index(to)] for own, to in best.letters.items()}
        of_f |= dict(zip(trees.input_names(self.n_inputs), X.T, strict=True))
        f = evaluate(best.hole, of_f) + np.zeros(len(view))
        values = {f".{name}": column[row] for name, column in self._values(best).items()}
        values |= {f".{name}": value for name, value in template.spec.fixed.items()}
        values |= dict(zip(self.contest.bench.inputs, view.X.T, strict=True))
        step = 1e-5 * (np.abs(f) + 1e-3 * (np.abs(f).max() or 1))
        below, curve, above = (
            evaluate(template.spec.tree, values | {f".{_HOLE}": f + shift})
            for shift in (-step, 0, step)
        )
        with np.errstate(all="ignore"):
            slopes = np.nan_to_num((above - below) / (2 * step), posinf=0, neginf=0)
        weakest = _WEAKEST_ROW * (np.abs(slopes).max() or 1)
        slopes = np.where(np.abs(slopes) < weakest, weakest, slopes)
        return View(
            view.name, X, f + (view.y - curve) / slopes, None, view.error_scale / np.abs(slopes)
        )
