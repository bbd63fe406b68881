"""The named laws against a search's choice.

A law that has a name needn't be spelled out, so its formula is charged no more than that of the
search's choice. The fit and the fitted values then decide, and a tie goes to the name. A choice
that is a named law in disguise has the same fit with as many values, so it ties too.
"""

import math
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np

from manyview.core.views import Dataset, View
from manyview.fitting.formula_fit import Method, settle_sketch
from manyview.fitting.library.laws import NamedLaw, load_library
from manyview.fitting.limits import Limits
from manyview.fitting.request import Request
from manyview.fitting.screening import Screen
from manyview.fitting.searching import native_aggregation
from manyview.fitting.sketch import Sketch
from manyview.model.cost import cost, cost_of_values
from manyview.model.criteria import EXACT_VARIANCE, criteria
from manyview.model.dimensions import dimensions_of
from manyview.model.model import Model
from manyview.model.pattern import serial_correlation
from manyview.model.scores import training_loss
from manyview.model.selection import RIVAL_NATS, WORTHWHILE, Found, Selection, with_choice
from manyview.model.uncertainty import standard_errors
from manyview.native.sampling import in_own_order, some_rows, some_views

_FIRST_VIEWS, _FIRST_ROWS, _LATER_ROWS = 8, 400, 20_000
_SHORTLIST, _FINALISTS = 10, 5
_HOPELESS_NATS = 40.0
_TIE_NATS = 2.3  # odds of 10 to 1
_WITH_MORE_VALUES = 2  # times as close a tie is needed
_VAGUE = 0.5  # a standard error, as a share of its value
_AWKWARD_NATS = 6.0  # for sensitive values, beyond which a spelling is worse than the search's
_SAME_CURVES = 0.1  # in a criterion that the user chose


@dataclass(frozen=True)
class Entry:
    law: NamedLaw
    sketch: Sketch
    length: float
    obstacle: str = ""  # the limit that it breaks


@dataclass(frozen=True)
class Naming:
    """What the library has to say of a fit."""

    law: NamedLaw | None = None  # the chosen one
    tied: Sequence[str] = ()  # further names that fit as well
    # The best other, by how many nats it lost, and the limit that it breaks.
    runner_up: tuple[NamedLaw, float, str] | None = None


class Contest:
    def __init__(self, dataset: Dataset, request: Request, units: Mapping[str, str]) -> None:
        self.views, self.request = [in_own_order(view) for view in dataset.views], request
        self.limits, self.n_inputs = Limits(dataset, request, units), len(dataset.inputs)
        self.laws = [
            one for one in load_library(request.library) if len(one.inputs) == self.n_inputs
        ]
        self.screen = self._screen_of(some_rows(self.views, _LATER_ROWS))
        self.entries: list[Entry] = []

    def _screen_of(self, views: Sequence[View]) -> Screen:
        request = self.request
        return Screen(views, native_aggregation(request), request.random_state, request.allow_poles)

    def screen_library(self, deadline: float = math.inf) -> bool:
        """All laws on a few rows, then the best on many. False if the time ran out."""
        few = self._screen_of(some_rows(some_views(self.views, _FIRST_VIEWS), _FIRST_ROWS))
        tried = []
        for law in self.laws:
            for order in permutations(range(self.n_inputs)) if time.monotonic() < deadline else ():
                length, sketch = few.explored(law.in_order(order))
                tried.append(Entry(law, sketch, length))
        # As if half of the values could be shared at no cost.
        a_value = few.length(1, 1, 0) - few.length(1, 0, 1)
        tried = [
            replace(one, length=one.length - a_value * len(one.sketch.names) / 2) for one in tried
        ]
        entries = [entry for one in _best(tried, _SHORTLIST) for entry in self._entries(few, one)]
        if sum(few.lengths) < sum(self.screen.lengths):
            finalists = {id(one.law): one for one in _best(entries, 2 * _FINALISTS)[::-1]}
            entries = []
            for one in _best([*finalists.values()], _FINALISTS):
                blank = replace(one.sketch, values={}, shared=one.law.sketch.shared)
                if not entries or time.monotonic() < deadline:
                    sketch = self.screen.explored(blank, hints=one.sketch)[1]
                    entries += self._entries(self.screen, replace(one, sketch=sketch))
        self.entries = entries
        return time.monotonic() < deadline

    def _entries(self, screen: Screen, entry: Entry) -> Iterator[Entry]:
        """Its best sharing within the limits, and its best of all if that breaks one."""
        best_of_kind: dict[bool, Entry] = {}
        for length, sketch in sorted(
            screen.sharings(entry.sketch, self.limits.max_params), key=lambda one: one[0]
        ):
            sketch = self.limits.adapted(sketch)
            obstacle = self.limits.broken_by(sketch.model(screen.views), screen.views)
            if False not in best_of_kind:
                best_of_kind.setdefault(bool(obstacle), Entry(entry.law, sketch, length, obstacle))
        return iter(best_of_kind.values())

    def verdict(self, selection: Selection) -> tuple[Selection, Naming, Sketch | None]:
        """The sketch is the chosen law's, if that has a name."""
        if not self.entries or not selection.chosen:
            return selection, Naming(), None
        theirs, entries = (
            selection.chosen.model,
            [self._vetted(one, selection.chosen.model) for one in self.entries],
        )
        ranked = sorted(
            zip(self._deficits(selection), entries, strict=True), key=lambda one: one[0]
        )
        allowed = [one for one in ranked if not one[1].obstacle]
        margin = _TIE_NATS if self.request.select == "tempered" else _SAME_CURVES
        n_values = theirs.n_params + theirs.n_constants
        winners = [
            (gap, one)
            for gap, one in allowed
            if gap <= allowed[0][0] + margin
            and gap <= margin / (1 if len(one.sketch.names) <= n_values else _WITH_MORE_VALUES)
        ]
        if not winners:
            deficit, entry = self._foremost(ranked, margin)
            tied = {one.law.name: 0 for gap, one in allowed if gap < RIVAL_NATS}
            return selection, Naming(None, [*tied], (entry.law, deficit, entry.obstacle)), None
        deficit, entry = min(winners, key=self._precedence)
        found = self._on_all_rows(entry, selection.chosen, deficit)
        if self.limits.broken_by(found.model, self.views):
            self.entries = [one for one in self.entries if one.sketch is not entry.sketch]
            return self.verdict(selection)
        tied = {one.law.name: 0 for gap, one in allowed if gap < deficit + RIVAL_NATS}
        gap, other = self._foremost(ranked, margin)
        better = (
            (other.law, gap - deficit, other.obstacle)
            if other.obstacle and gap < deficit - margin
            else None
        )
        naming = Naming(entry.law, [name for name in tied if name != entry.law.name], better)
        return with_choice(selection, found, self.request.select), naming, entry.sketch

    def _vetted(self, entry: Entry, theirs: Model) -> Entry:
        """A sigmoid's foot can mimic a power law, but then its top and middle mean nothing."""
        model, views = entry.sketch.model(self.screen.views), self.screen.views
        if entry.obstacle or math.isclose(
            self._loss(model), self._loss(theirs), rel_tol=WORTHWHILE
        ):
            return entry
        errors = standard_errors(model, views)
        for name in entry.sketch.bounds.keys() & {*entry.sketch.names}:
            symbol = entry.sketch.symbols[name]
            own = [{**errors.constants, **errors.parameters[view.name]}[symbol] for view in views]
            if np.mean(np.array(own) > _VAGUE * np.abs(entry.sketch.values[name])) > 0.5:
                return replace(entry, obstacle="has values that these data don't settle")
        return entry

    def _foremost(
        self, ranked: Sequence[tuple[float, Entry]], margin: float
    ) -> tuple[float, Entry]:
        return min((one for one in ranked if one[0] <= ranked[0][0] + margin), key=self._precedence)

    def _precedence(self, ranked: tuple[float, Entry]) -> tuple[int, bool, int, float]:
        """Fewer values, then a law that holds in any units, and then the library's order."""
        deficit, entry = ranked
        needs_units = dimensions_of(
            entry.sketch.model(self.screen.views), self.n_inputs
        ).assumed_pure
        return len(entry.sketch.names), bool(needs_units), self.laws.index(entry.law), deficit

    def _deficits(self, selection: Selection) -> list[float]:
        """By how much each entry is worse than the search's choice."""
        assert selection.chosen
        screen, criterion, theirs = self.screen, self.request.select, selection.chosen.model
        models = [entry.sketch.model(screen.views) for entry in self.entries]
        if criterion == "loss":
            return [
                _SAME_CURVES / WORTHWHILE * math.log(self._loss(one) / self._loss(theirs))
                for one in models
            ]
        if criterion != "tempered":
            name = "mdl" if criterion == "simple" else criterion
            bar = criteria(theirs, screen.views)[name]
            return [criteria(one, screen.views)[name] - bar for one in models]
        correlation = serial_correlation(min([theirs, *models], key=self._loss), screen.views)
        share = (1 - correlation) / (1 + correlation)

        def parts(model: Model) -> tuple[float, float, float]:
            """Its fit and values; its formula; how sensitive its values are."""
            counts = model.n_params, model.n_constants
            for_values = screen.length(1, *counts, share=0)
            whole, of_values = cost(model, screen.views), cost_of_values(model, screen.views)
            return (
                screen.length(self._loss(model), *counts, share),
                whole - of_values,
                of_values - for_values,
            )

        fit, formula, sensitivity = parts(theirs)
        fits, formulas, sensitivities = np.transpose([*map(parts, models)])
        # Two names for the same curves are both charged the shorter spelling.
        formulas = np.where(np.abs(fits[:, None] - fits) < _SAME_CURVES, formulas, np.inf).min(
            axis=1
        )
        awkwardness = np.maximum(sensitivities - sensitivity - _AWKWARD_NATS, 0)
        return (fits - fit + np.minimum(formulas - formula, 0) + awkwardness).tolist()

    def _loss(self, model: Model, views: Sequence[View] | None = None) -> float:
        loss = training_loss(
            model, views or self.screen.views, self.screen.aggregation, reduced=True
        )
        return max(loss, EXACT_VARIANCE)

    def _on_all_rows(self, entry: Entry, rival: Found, deficit: float) -> Found:
        model = settle_sketch(entry.sketch, self.views, Method(self.screen.aggregation)).model(
            self.views
        )
        figures = criteria(model, self.views)
        if "tempered" in rival.criteria:
            figures["tempered"] = rival.criteria["tempered"] + deficit
        return Found(model, self._loss(model, self.views), figures)


def _best(entries: Sequence[Entry], count: int) -> list[Entry]:
    """With those that tie with the last, since one family of curves may have several names."""
    ranked = sorted((one for one in entries if one.length < math.inf), key=lambda one: one.length)
    if not ranked:
        return []
    bar = min(ranked[:count][-1].length + 0.01, ranked[0].length + _HOPELESS_NATS)
    return [one for one in ranked if one.length <= bar]
