"""A whole search for the unknown part of a template."""

from collections.abc import Sequence
from dataclasses import replace

from manyview.core.sampling import in_own_order
from manyview.core.views import Dataset, View
from manyview.errors import UserError
from manyview.estimation.fitting import Method
from manyview.expression import tree as trees
from manyview.model.families.family import Family
from manyview.model.problem import POOLED
from manyview.search.answer.answering import answer
from manyview.search.answer.of_formulas import FormulaFinisher
from manyview.search.answer.shortlist import finalists
from manyview.search.discover.constraints import Constraints
from manyview.search.discover.limits import places_with_heights
from manyview.search.discover.proposal import Proposal
from manyview.search.entering import Entrants, noise_of_best
from manyview.search.formulas import NONE_KEEPS_TO_LIMITS
from manyview.search.loop import search
from manyview.search.proposers import neighbours
from manyview.search.proposers.template import Filler, Filling, Template
from manyview.specifying.options import FitOptions
from manyview.specifying.specification import Specification
from manyview.stats.selection import MOST_RIVALS, RIVAL_NATS, select, with_choice

_FOR_A_CRITERION = 20  # laws, among which the user's --select chooses


def for_template(
    dataset: Dataset, options: FitOptions, family: Family, rivals: Sequence[Specification]
) -> tuple[Proposal, Method]:
    """Also how the chosen law's values were fitted."""
    template = Template.read(options.template or "", dataset, options)
    views, entrants = [*map(in_own_order, dataset.views)], Entrants(dataset, options, rivals)
    room = _make_room(entrants.constraints, template, options, min(map(len, views)))
    aggregation = options.aggregation or POOLED
    method = Method.asked_for(options, family, aggregation=aggregation, matrix=dataset.covariance)

    working = family.weighted(views, None)
    contest, effort = entrants.first(working, family), entrants.effort
    filler = Filler(template, contest, options, room)
    proposers = (
        filler.known(effort),
        [[*entrants.as_candidates(contest)]],
        filler.searched(),
        neighbours.of_the_best(contest, effort, filler.children_of),
    )
    search(contest, proposers, entrants.budget)
    working, method = noise_of_best(contest, views, method) or (working, method)
    contest = entrants.final(contest, working, method.family, has_new_noise=True)

    finisher = FormulaFinisher(contest, views, method, options)
    if not options.weighs_laws:
        return _by_criterion(finisher, working)
    exact_at = places_with_heights(entrants.constraints.limits, views[0])
    if not (answered := answer(contest.families(), finisher, entrants.budget, rivals, exact_at)):
        raise UserError(NONE_KEEPS_TO_LIMITS)
    listed = answered.proposal.selection.shortlist
    near = [law for law in listed[1:] if law.criteria["tempered"] < RIVAL_NATS][:MOST_RIVALS]
    selection = replace(
        with_choice(listed[1:], listed[0], options.top), rivals=near, shortlist=listed
    )
    return replace(answered.proposal, selection=selection), answered.method


def _make_room(
    constraints: Constraints, template: Template, options: FitOptions, fewest_rows: int
) -> int:
    """The caps on values are f's, while one on the size is the whole law's. It gives f's size."""
    known, room = template.spec, constraints.max_size
    n_nodes = trees.size(known.tree) - 1
    constraints.operators |= {*constraints.lacking(known.tree)}
    constraints.max_params = min(options.bred_params + len(known.parameters) - 1, fewest_rows - 1)
    constraints.max_constants += len(known.names) - len(known.parameters)
    constraints.max_values = constraints.max_params + constraints.max_constants
    if options.max_size is None:
        constraints.max_size += n_nodes
        return room
    if room <= n_nodes:
        raise UserError(f"The template has {n_nodes + 1} nodes, more than --max-size.")
    return room - n_nodes


def _by_criterion(finisher: FormulaFinisher, working: Sequence[View]) -> tuple[Proposal, Method]:
    options, views = finisher.options, finisher.views
    laws = [kin for kin in finisher.contest.families() if isinstance(kin.best, Filling)]
    entries = [*map(finisher.refitted, finalists(laws, finisher, _FOR_A_CRITERION))]
    scored = [replace(finisher.scored(own.model, working), model=own.model) for own in entries]
    selection = select(scored, views, finisher.method.family, options.select, options.top)
    if not selection.chosen:
        raise UserError(NONE_KEEPS_TO_LIMITS)
    spec = next(entry.spec for entry in entries if entry.model is selection.model)
    return Proposal(selection, spec=spec), finisher.method.of(spec)
