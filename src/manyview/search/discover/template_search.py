"""Searches for the unknown part f of a law that is partly known.

Given the best law so far, each row tells what f should have been there, and how much that matters.
An ordinary search on those targets proposes shapes for f. Each is then fitted within the whole law,
to the real data, and the best gives the next targets.
"""

import math
import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np

from manyview.core.sampling import in_own_order, some_rows, some_views
from manyview.core.views import Dataset, View
from manyview.errors import UserError
from manyview.estimation.fitting import Method, settle_specified
from manyview.expression import tree as trees
from manyview.expression.algebra import factors_of, operands
from manyview.expression.evaluate import evaluate
from manyview.expression.tree import Node, Symbol
from manyview.model.families.normal import as_given
from manyview.native.finish.finishing import shortenings
from manyview.search.discover.constraints import Constraints
from manyview.search.discover.proposal import Proposal
from manyview.search.discover.screening import Screen
from manyview.search.discover.searcher import Searcher
from manyview.search.discover.searching import native_aggregation, search_natively
from manyview.specifying.declared import as_declared
from manyview.specifying.library.laws import load_library
from manyview.specifying.options import FitOptions
from manyview.specifying.specification import Specification, value_node
from manyview.stats.criteria import symbols_length
from manyview.stats.scores import search_loss
from manyview.stats.selection import Scored, select

_HOLE = "f()"
_CALL = re.compile(r"(?<![\w`])f\s*\(((?:[^()]|\([^()]*\))*)\)")
_VIEWS, _ROWS = 12, 1200  # that shapes are tried on
_ROUNDS, _CANDIDATES = 3, 75_000
_POLISHED, _FINALISTS = 6, 12
_WEAKEST_ROW = 1e-6  # its say in f, as a share of the strongest's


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
        return cls(as_declared(spec, options), [*dict.fromkeys(map(trees.input_column, inputs))])

    @property
    def known(self) -> list[str]:
        return [name for name in self.spec.names if name != _HOLE]


@dataclass(frozen=True)
class _Filling:
    hole: Node
    spec: Specification  # the whole law
    length: float

    @property
    def description(self) -> float:
        return self.length + symbols_length([*trees.walk(self.spec.tree)])


@dataclass(frozen=True)
class TemplateSearcher(Searcher):
    template: Template

    def search(self, dataset: Dataset, options: FitOptions, is_pilot: bool = False) -> Proposal:
        return _Search(self, dataset, options).run()


class _Search:
    def __init__(self, searcher: TemplateSearcher, dataset: Dataset, options: FitOptions) -> None:
        self.template, self.dataset, self.options = searcher.template, dataset, options
        self.views = [in_own_order(view) for view in dataset.views]
        self.method = Method(native_aggregation(options))
        sample = some_rows(some_views(self.views, _VIEWS), _ROWS)
        self.screen = Screen(
            sample, self.method.aggregation, options.random_state, options.allow_poles
        )
        self.inputs = trees.input_names(len(dataset.inputs))
        self.deadline = time.monotonic() + (options.seconds or math.inf)
        self.fillings: list[_Filling] = []
        # The caps on values are f's, while one on the size is the whole law's.
        known, self.constraints = self.template.spec, Constraints(dataset, options, searcher.units)
        self.operators, self.room = self.constraints.operators.copy(), self.constraints.max_size
        self.constraints.operators |= {*self.constraints.lacking(known.tree)}
        self.constraints.max_params = min(
            options.bred_params + len(known.parameters) - 1, min(map(len, self.views)) - 1
        )
        self.constraints.max_constants += len(known.names) - len(known.parameters)
        if options.max_size is None:
            self.constraints.max_size += trees.size(known.tree) - 1
        else:
            self.room -= trees.size(known.tree) - 1
        if self.room < 1:
            raise UserError(
                f"The template has {trees.size(known.tree)} nodes, more than --max-size."
            )

    def run(self) -> Proposal:
        self._try_all(self._first_shapes())
        for rounds_left in range(_ROUNDS, 0, -1):
            if not self.fillings or time.monotonic() > self.deadline:
                break
            before = self._best(1)[0]
            shapes, is_interrupted = self._proposals(before, rounds_left)
            self._try_all(iter(shapes))
            if is_interrupted:
                break
        allowed = [
            one
            for one in self._best(len(self.fillings))
            if not self._obstacle(one.spec, self.screen.views)
        ]
        specs = {
            id(found.model): (found, spec)
            for found, spec in map(self._on_all_rows, allowed[:_FINALISTS])
            if found.loss < math.inf and not self._obstacle(spec, self.views)
        }
        selection = select(
            [one for one, _ in specs.values()],
            self.views,
            as_given(self.views),
            self.options.select,
            self.options.top,
        )
        return Proposal(
            selection, spec=specs[id(selection.chosen.model)][1] if selection.chosen else None
        )

    def _obstacle(self, spec: Specification, views: Sequence[View]) -> str:
        return self.constraints.broken_by(spec.model(views), views)

    def _best(self, count: int) -> list[_Filling]:
        """Without second spellings of one law."""
        ranked = sorted(self.fillings, key=lambda one: one.description)
        return [*{round(one.length, 2): one for one in ranked[::-1]}.values()][::-1][:count]

    def _first_shapes(self) -> Iterator[Specification]:
        own = [self.inputs[column] for column in self.template.columns]
        yield Specification(value_node("a"))
        for name in own:
            yield Specification(trees.call("mul", value_node("a"), Symbol(name)))
        for law in [] if self.options.no_library else load_library(self.options.library):
            for order in permutations(own, len(law.inputs)):
                yield (
                    Specification(law.spec.tree)
                    .sharing(law.spec.constants)
                    .with_inputs(trees.input_names(len(order)), order)
                )

    def _try_all(self, shapes: Iterator[Specification]) -> None:
        tried: list[_Filling] = []
        for shape in shapes:
            if time.monotonic() > self.deadline and (tried or self.fillings):
                break
            used = trees.operators_in(shape.tree)
            if not used <= self.operators or trees.size(shape.tree) > self.room + 2:
                continue
            part, known = shape.numbered("c", self.template.known), self.template.spec
            if best := self._best(1):
                values = best[0].spec.values
                known = replace(
                    known, values={one: values[one] for one in self.template.known if one in values}
                )
            length, spec = self.screen.explored(known.with_part(_HOLE, part))
            if length < math.inf:
                tried.append(_Filling(part.tree, spec, length))
        for one in sorted(tried, key=lambda one: one.description)[:_POLISHED]:
            self.fillings += self._polished(one)

    def _polished(self, filling: _Filling) -> Iterator[_Filling]:
        """Pruned, as of an amplitude that the template has already, and then with values shared."""
        template = self.template
        filling = replace(filling, spec=filling.spec.sharing_nothing())
        while shorter := next(
            (one for one in self._shorter(filling) if one.description < filling.description), None
        ):
            filling = shorter
        spec = filling.spec.sharing(template.spec.constants)
        for length, shared in self.screen.sharings(
            spec, self.constraints.max_params, template.known
        ):
            yield _Filling(filling.hole, shared, length)

    def _shorter(self, filling: _Filling) -> Iterator[_Filling]:
        for hole in shortenings(filling.hole):
            tree = trees.substitute(self.template.spec.tree, {f".{_HOLE}": hole})
            length, spec = self.screen.refined(replace(filling.spec, tree=tree))
            yield _Filling(hole, spec, length)

    def _proposals(self, best: _Filling, rounds_left: int) -> tuple[list[Specification], bool]:
        options, columns = self.options, self.template.columns
        targets = tuple(
            self._targets(best, row, view) for row, view in enumerate(self.screen.views)
        )
        inner = FitOptions(
            operators=options.operators,
            max_size=min(self.room + 2, 100),
            max_params=options.bred_params + 1,  # for an amplitude that the template may have
            max_constants=options.max_constants,
            candidates=max((options.candidates or _CANDIDATES) // _ROUNDS, 1),
            seconds=options.seconds
            and max((self.deadline - time.monotonic()) / rounds_left / 2, 0.01),
            random_state=(options.random_state + rounds_left) % 2**32,
            threads=options.threads,
            free_powers=options.free_powers,
            allow_poles=options.allow_poles,
        )
        dataset = Dataset(targets, tuple(self.dataset.inputs[one] for one in columns), "f")
        result = search_natively(dataset, inner, {}, None, is_pilot=True)
        ours = [self.inputs[column] for column in columns]
        found = {one.model.expression: one.model for one in (*result.front, *result.rivals)}
        shapes = [
            Specification.of_model(model).with_inputs(trees.input_names(len(ours)), ours)
            for model in found.values()
        ]
        return shapes, result.ended_by == "interrupt"

    def _targets(self, best: _Filling, row: int, view: View) -> View:
        """Newton's step for f at each row, weighted by how much the law changes with f there."""
        values = {f".{name}": one[row] for name, one in best.spec.values.items()}
        values |= {f".{name}": one for name, one in best.spec.fixed.items()}
        values |= dict(zip(self.inputs, view.X.T, strict=True))
        f = evaluate(best.hole, values) + np.zeros(len(view))
        step = 1e-5 * (np.abs(f) + 1e-3 * (np.abs(f).max() or 1))
        below, curve, above = (
            evaluate(self.template.spec.tree, values | {f".{_HOLE}": f + shift})
            for shift in (-step, 0, step)
        )
        with np.errstate(all="ignore"):
            slopes = np.nan_to_num((above - below) / (2 * step), posinf=0, neginf=0)
        weakest = _WEAKEST_ROW * (np.abs(slopes).max() or 1)
        slopes = np.where(np.abs(slopes) < weakest, weakest, slopes)
        X = view.X[:, list(self.template.columns)]
        return View(
            view.name, X, f + (view.y - curve) / slopes, None, view.error_scale / np.abs(slopes)
        )

    def _on_all_rows(self, filling: _Filling) -> tuple[Scored, Specification]:
        spec, known = filling.spec, self.template.known
        own = [name for name in spec.names if name not in known]
        in_order = Specification(filling.hole).numbered("c", known).names
        spec = spec.renamed(dict(zip(own, in_order, strict=True)))
        if len(self.views) > len(self.screen.views):
            whole = Screen(some_rows(self.views, _ROWS), self.method.aggregation, 0, True)
            held = whole.explored(replace(spec.fixing_constants(), values={}), spec)[1]
            constants = {
                name: np.full(len(self.views), spec.values[name][0]) for name in spec.constants
            }
            spec = replace(spec, values={**held.values, **constants})
        spec = settle_specified(spec, self.views, self.method)
        loss = search_loss(spec.free_model(self.views), self.views, self.method.aggregation)
        return Scored(spec.model(self.views), loss), spec
