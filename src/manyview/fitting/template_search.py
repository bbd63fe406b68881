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

from manyview.core.errors import UserError
from manyview.core.views import Dataset, View
from manyview.fitting.formula_fit import Method, settle_sketch
from manyview.fitting.library.laws import load_library
from manyview.fitting.limits import Limits
from manyview.fitting.request import Request
from manyview.fitting.screening import Screen
from manyview.fitting.searched import Searched, Searcher
from manyview.fitting.searching import native_aggregation, search_natively
from manyview.fitting.sketch import Sketch, value_node
from manyview.fitting.wishes import with_wishes
from manyview.model import tree as trees
from manyview.model.algebra import factors_of, operands
from manyview.model.criteria import EXACT_VARIANCE, symbols_length
from manyview.model.evaluate import evaluate
from manyview.model.scores import training_loss
from manyview.model.selection import Found, select
from manyview.model.tree import Node, Symbol
from manyview.native.finishing import shortenings
from manyview.native.sampling import in_own_order, some_rows, some_views

_HOLE = "f()"
_CALL = re.compile(r"(?<![\w`])f\s*\(((?:[^()]|\([^()]*\))*)\)")
_VIEWS, _ROWS = 12, 1200  # that shapes are tried on
_ROUNDS, _CANDIDATES = 3, 75_000
_POLISHED, _FINALISTS = 6, 12
_WEAKEST_ROW = 1e-6  # its say in f, as a share of the strongest's


@dataclass(frozen=True)
class Template:
    sketch: Sketch  # with f as a value
    columns: Sequence[int]  # the inputs of f

    @classmethod
    def read(cls, text: str, dataset: Dataset, request: Request) -> "Template":
        if len(calls := _CALL.findall(text)) != 1:
            raise UserError(
                'A template needs one unknown part, f(...), as in "A*exp(-k*t) + f(t)".'
            )
        marked = _CALL.sub(lambda _: f"(`{_HOLE}`*({calls[0].replace(',', '*')}))", text)
        sketch = Sketch.of_formula(marked, dataset.inputs, dataset.output)
        hole = next(one for one in trees.walk(sketch.tree) if value_node(_HOLE) in operands(one))
        inputs = [getattr(one, "name", "") for _, one in factors_of(operands(hole)[1])[1]]
        if len(inputs) != calls[0].count(",") + 1 or {*map(trees.role, inputs)} != {"input"}:
            raise UserError(f"f takes inputs, from {', '.join(dataset.inputs)}, not {calls[0]!r}.")
        sketch = replace(sketch, tree=_replaced(sketch.tree, hole, value_node(_HOLE)))
        return cls(with_wishes(sketch, request), [*dict.fromkeys(map(trees.input_column, inputs))])

    @property
    def known(self) -> list[str]:
        return [name for name in self.sketch.names if name != _HOLE]


@dataclass(frozen=True)
class _Filling:
    hole: Node
    sketch: Sketch  # the whole law
    length: float

    @property
    def description(self) -> float:
        return self.length + symbols_length([*trees.walk(self.sketch.tree)])


@dataclass(frozen=True)
class TemplateSearcher(Searcher):
    template: Template

    def search(self, dataset: Dataset, request: Request, is_pilot: bool = False) -> Searched:
        return _Search(self, dataset, request).run()


class _Search:
    def __init__(self, searcher: TemplateSearcher, dataset: Dataset, request: Request) -> None:
        self.template, self.dataset, self.request = searcher.template, dataset, request
        self.views = [in_own_order(view) for view in dataset.views]
        self.method = Method(native_aggregation(request))
        sample = some_rows(some_views(self.views, _VIEWS), _ROWS)
        self.screen = Screen(
            sample, self.method.aggregation, request.random_state, request.allow_poles
        )
        self.inputs = trees.input_names(len(dataset.inputs))
        self.deadline = time.monotonic() + (request.seconds or math.inf)
        self.fillings: list[_Filling] = []
        # The caps on values are f's, while one on the size is the whole law's.
        known, self.limits = self.template.sketch, Limits(dataset, request, searcher.units)
        self.operators, self.room = self.limits.operators.copy(), self.limits.max_size
        self.limits.operators |= {*self.limits.lacking(known.tree)}
        self.limits.max_params = min(
            request.max_params + len(known.parameters) - 1, min(map(len, self.views)) - 1
        )
        self.limits.max_constants += len(known.names) - len(known.parameters)
        if request.max_size is None:
            self.limits.max_size += trees.size(known.tree) - 1
        else:
            self.room -= trees.size(known.tree) - 1
        if self.room < 1:
            raise UserError(
                f"The template has {trees.size(known.tree)} nodes, more than --max-size."
            )

    def run(self) -> Searched:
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
            if not self._obstacle(one.sketch, self.screen.views)
        ]
        sketches = {
            id(found.model): (found, sketch)
            for found, sketch in map(self._on_all_rows, allowed[:_FINALISTS])
            if found.loss < math.inf and not self._obstacle(sketch, self.views)
        }
        selection = select(
            [one for one, _ in sketches.values()], self.views, self.request.select, self.request.top
        )
        return Searched(
            selection, sketch=sketches[id(selection.chosen.model)][1] if selection.chosen else None
        )

    def _obstacle(self, sketch: Sketch, views: Sequence[View]) -> str:
        return self.limits.broken_by(sketch.model(views), views)

    def _best(self, count: int) -> list[_Filling]:
        """Without second spellings of one law."""
        ranked = sorted(self.fillings, key=lambda one: one.description)
        return [*{round(one.length, 2): one for one in ranked[::-1]}.values()][::-1][:count]

    def _first_shapes(self) -> Iterator[Sketch]:
        own = [self.inputs[column] for column in self.template.columns]
        yield Sketch(value_node("a"))
        for name in own:
            yield Sketch(trees.call("mul", value_node("a"), Symbol(name)))
        for law in [] if self.request.no_library else load_library(self.request.library):
            for order in permutations(own, len(law.inputs)):
                yield replace(law.sketch, bounds={}).with_inputs(
                    trees.input_names(len(order)), order
                )

    def _try_all(self, shapes: Iterator[Sketch]) -> None:
        tried: list[_Filling] = []
        for shape in shapes:
            if time.monotonic() > self.deadline and (tried or self.fillings):
                break
            used = {
                node.operator for node in trees.walk(shape.tree) if isinstance(node, trees.Call)
            }
            if not used <= self.operators or trees.size(shape.tree) > self.room + 2:
                continue
            part, known = shape.numbered("c", self.template.known), self.template.sketch
            if best := self._best(1):
                values = best[0].sketch.values
                known = replace(
                    known, values={one: values[one] for one in self.template.known if one in values}
                )
            length, sketch = self.screen.explored(known.with_part(_HOLE, part))
            tried += [_Filling(part.tree, sketch, length)] * (length < math.inf)
        for one in sorted(tried, key=lambda one: one.description)[:_POLISHED]:
            self.fillings += self._polished(one)

    def _polished(self, filling: _Filling) -> Iterator[_Filling]:
        """Pruned, as of an amplitude that the template has already, and then with values shared."""
        template = self.template
        filling = replace(filling, sketch=replace(filling.sketch, shared=frozenset()))
        while shorter := next(
            (one for one in self._shorter(filling) if one.description < filling.description), None
        ):
            filling = shorter
        sketch = filling.sketch.sharing(template.sketch.shared)
        for length, shared in self.screen.sharings(sketch, self.limits.max_params, template.known):
            yield _Filling(filling.hole, shared, length)

    def _shorter(self, filling: _Filling) -> Iterator[_Filling]:
        for hole in shortenings(filling.hole):
            tree = trees.substitute(self.template.sketch.tree, {f".{_HOLE}": hole})
            length, sketch = self.screen.refined(replace(filling.sketch, tree=tree))
            yield _Filling(hole, sketch, length)

    def _proposals(self, best: _Filling, rounds_left: int) -> tuple[list[Sketch], bool]:
        request, columns = self.request, self.template.columns
        targets = tuple(
            self._targets(best, row, view) for row, view in enumerate(self.screen.views)
        )
        inner = Request(
            operators=request.operators,
            max_size=min(self.room + 2, 100),
            max_params=request.max_params + 1,  # for an amplitude that the template may have
            max_constants=request.max_constants,
            candidates=max((request.candidates or _CANDIDATES) // _ROUNDS, 1),
            seconds=request.seconds
            and max((self.deadline - time.monotonic()) / rounds_left / 2, 0.01),
            random_state=(request.random_state + rounds_left) % 2**32,
            threads=request.threads,
            free_powers=request.free_powers,
            allow_poles=request.allow_poles,
        )
        dataset = Dataset(targets, tuple(self.dataset.inputs[one] for one in columns), "f")
        result = search_natively(dataset, inner, {}, None, is_pilot=True)
        ours = [self.inputs[column] for column in columns]
        found = {one.model.expression: one.model for one in (*result.front, *result.rivals)}
        shapes = [
            Sketch.of_model(model).with_inputs(trees.input_names(len(ours)), ours)
            for model in found.values()
        ]
        return shapes, result.ended_by == "interrupt"

    def _targets(self, best: _Filling, row: int, view: View) -> View:
        """Newton's step for f at each row, weighted by how much the law changes with f there."""
        values = {f".{name}": one[row] for name, one in best.sketch.values.items()}
        values |= {f".{name}": one for name, one in best.sketch.fixed.items()}
        values |= dict(zip(self.inputs, view.X.T, strict=True))
        f = evaluate(best.hole, values) + np.zeros(len(view))
        step = 1e-5 * (np.abs(f) + 1e-3 * (np.abs(f).max() or 1))
        below, curve, above = (
            evaluate(self.template.sketch.tree, values | {f".{_HOLE}": f + shift})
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

    def _on_all_rows(self, filling: _Filling) -> tuple[Found, Sketch]:
        sketch, known = filling.sketch, self.template.known
        own = [name for name in sketch.names if name not in known]
        in_order = Sketch(filling.hole).numbered("c", known).names
        sketch = sketch.renamed(dict(zip(own, in_order, strict=True)))
        if len(self.views) > len(self.screen.views):
            fitted = {name: sketch.values[name][0] for name in sketch.constants}
            whole = Screen(some_rows(self.views, _ROWS), self.method.aggregation, 0, True)
            held = whole.explored(
                replace(sketch, values={}, fixed={**sketch.fixed, **fitted}), sketch
            )[1]
            constants = {name: np.full(len(self.views), one) for name, one in fitted.items()}
            sketch = replace(sketch, values={**held.values, **constants})
        sketch = settle_sketch(sketch, self.views, self.method)
        loss = training_loss(
            sketch.free_model(self.views), self.views, self.method.aggregation, reduced=True
        )
        return Found(sketch.model(self.views), max(loss, EXACT_VARIANCE)), sketch


def _replaced(tree: Node, old: Node, new: Node) -> Node:
    if tree == old:
        return new
    parts = tuple(_replaced(part, old, new) for part in operands(tree))
    return replace(tree, operands=parts) if isinstance(tree, trees.Call) else tree
