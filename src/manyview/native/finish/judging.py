"""Chooses among all that the search has found, on ever more rows."""

import math
from collections.abc import Sequence
from dataclasses import replace

from manyview.core.sampling import some_rows
from manyview.core.views import Floats, View
from manyview.model.families.family import Family
from manyview.model.model import Model
from manyview.model.rewriting.natural import in_natural_form, in_reading_order
from manyview.model.settings import Settings
from manyview.native.campaign import Campaign
from manyview.native.finish.caution import reliable
from manyview.native.finish.finishing import Contender, Finisher
from manyview.native.finish.refitting import Refitter
from manyview.native.finish.snapping import snapped
from manyview.native.options import Options
from manyview.stats.scores import search_loss
from manyview.stats.selection import EXACT_LOSS, Scored, Selection, select

_ROWS_FOR_CONTENDERS = 20_000
_ROWS_FOR_FORMS = 500
_FRONT_ON_ALL_ROWS = 4  # on either side of the chosen law, when rows are many
# What a law that takes an input for a pure number must gain, to be worth its tie to the units.
_DECISIVE_LOSS, _DECISIVE_NATS = 0.5, 10.0
_UNCONFIRMED_NATS = 15.0
_OUTSIDERS, _NEARLY = 16, 1.1


class Judge:
    def __init__(
        self,
        views: Sequence[View],
        settings: Settings,
        options: Options,
        base_powers: Floats | None,
        family: Family,
    ) -> None:
        self.views, self.settings, self.options = views, settings, options
        self.base_powers, self.family, self.policy = base_powers, family, options.policy
        self.sample = some_rows(views, _ROWS_FOR_CONTENDERS)
        self.refitter = Refitter(self.sample, settings, options)
        self.agreement: dict[str, tuple[int, int]] = {}  # by expression
        self.outsiders: list[
            Model
        ] = []  # good laws that depend on the units, which may not have joined

    def verdict(self, campaigns: Sequence[Campaign], pursued: Sequence[Model]) -> Selection:
        """The first campaign leads, and the others' laws must earn their place beside it."""
        leader, *others = campaigns
        found = self._refined(Finisher(leader).contenders())
        best = min(found, key=self.refitter.merit, default=None)
        bar = math.inf if self.base_powers is not None or not best else best.loss * _DECISIVE_LOSS
        is_open = bool(
            self.policy.charges_cost
            and best
            and best.loss >= EXACT_LOSS
            and len(self.views) == 1 < self.views[0].X.shape[1]
        )
        bar = max(bar, best.loss * _NEARLY) if is_open and best else bar
        challengers = [one for other in others for one in Finisher(other).contenders(bar)]
        challengers += [Contender(model, True, (0, 0)) for model in pursued]
        challenges = self._refined(challengers)
        found += [one for one in challenges if self._may_join(one, best)]
        if is_open:
            ranked = sorted(challenges, key=self.refitter.merit)
            self.outsiders = [self._presented(one).model for one in ranked[:_OUTSIDERS]]
        found = [self._presented(one) for one in _without_padding(found)]
        if self.options.is_cautious:
            found = reliable(found, self.sample, self.settings.aggregation or "worst")
        selection = self._select(self._doubted(found) if self.policy.charges_cost else found)
        if selection.chosen and sum(map(len, self.sample)) < sum(map(len, self.views)):
            return self._on_all_rows(selection, selection.chosen)
        return selection

    def _select(self, found: Sequence[Scored]) -> Selection:
        finite = [one for one in found if one.loss < math.inf]
        return select(finite, self.sample, self.family, self.options.select, self.options.top)

    def _doubted(self, found: list[Scored]) -> list[Scored]:
        """Charges a law that only one search found, if it is longer than the best that several did.

        Countless long formulas come about as close, so one search's pick among them is just luck.
        """
        confirmed = [one for one in found if self.agreement[one.model.expression][0] > 1]
        if not confirmed:
            return found
        enough = min(confirmed, key=self.refitter.merit).cost or 0
        return [
            replace(one, cost=one.cost + _UNCONFIRMED_NATS)
            if one.cost and one.cost > enough and one not in confirmed
            else one
            for one in found
        ]

    def _refined(self, contenders: Sequence[Contender]) -> list[Scored]:
        refined = []
        for contender in contenders:
            if found := self.refitter.refit(contender.model):
                if contender.is_shortlisted and self.policy.may_respell:
                    found = snapped(found, self.refitter, self.base_powers)
                self.agreement.setdefault(found.model.expression, contender.agreement)
                refined.append(found)
        return refined

    def _may_join(self, one: Scored, best: Scored | None) -> bool:
        if not best or self.base_powers is not None or one.loss < EXACT_LOSS:
            return True
        gain = self.refitter.merit(best) - self.refitter.merit(one)
        return one.loss < best.loss * _DECISIVE_LOSS and gain > _DECISIVE_NATS

    def _presented(self, found: Scored) -> Scored:
        """As it will be printed, with the loss that the independent evaluator gives that."""
        model, settings = found.model, self.settings
        operators, few_rows = settings.operators, some_rows(self.sample, _ROWS_FOR_FORMS)
        if self.policy.may_respell:
            signed = [*operators, *(["neg"] if "sub" in operators else [])]
            model = in_natural_form(model, few_rows, signed, settings.max_size)
            model = _within_the_parameter_cap(model, settings.max_params)
        else:  # where its size is a result, which mustn't grow
            model = in_natural_form(
                in_reading_order(model, few_rows, operators), few_rows, operators, model.size
            )
        self.agreement.setdefault(model.expression, self.agreement[found.model.expression])
        return replace(
            found, model=model, loss=search_loss(model, self.sample, settings.aggregation)
        )

    def _on_all_rows(self, selection: Selection, chosen: Scored) -> Selection:
        place = selection.front.index(chosen)
        front = selection.front[max(place - _FRONT_ON_ALL_ROWS, 0) : place + _FRONT_ON_ALL_ROWS + 1]
        top = selection.top if self.policy.polishes_all else []
        finalists = {one.model.expression: one for one in [*front, *selection.rivals, *top]}
        refitter = Refitter(self.views, self.settings, self.options)
        refitted = [found for one in finalists.values() if (found := refitter.refit(one.model))]
        return select(refitted, self.views, self.family, self.options.select, self.options.top)


def _without_padding(found: Sequence[Scored]) -> Sequence[Scored]:
    """Beside an exact law, others that fit as well could only fit the rounding."""
    exact = [one for one in found if one.loss < EXACT_LOSS and one.cost is not None]
    if not exact:
        return found
    shortest = min(exact, key=lambda one: one.cost or 0)
    return [one for one in found if one is shortest or one.loss >= EXACT_LOSS]


def _within_the_parameter_cap(model: Model, max_params: int) -> Model:
    """The values of a single view were all searched as parameters. The last become constants."""
    if len(model.parameters) > 1:
        return model
    (view,) = model.parameters
    values = model.values_by_symbol(view)
    own = (model.parameter_names + model.constant_names)[:max_params]
    shared = {name: value for name, value in values.items() if name not in own}
    return Model.lettered(model.tree, shared, {name: [values[name]] for name in own}, [view])
