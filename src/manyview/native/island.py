"""One island's search loop: breed a candidate, race it, fit it fully, and keep it if it wins."""

import math
from typing import NamedTuple

import numpy as np

from manyview.core.views import View
from manyview.kernel.fitter import fit, keep_better, measure, sharpen
from manyview.kernel.jit import Array, Record, entry, inner, new_record
from manyview.kernel.losses import WORST, aggregate, stand_in_power
from manyview.kernel.normal_equations import is_redundant
from manyview.kernel.plausible import Domain, is_plausible, new_domain
from manyview.kernel.program import PROGRAM, assemble
from manyview.kernel.randomness import uniform
from manyview.kernel.rounding import is_coarse
from manyview.kernel.rows import Rows, pack
from manyview.kernel.work import LOSS, SCRATCH, Work, new_work
from manyview.native.archive import Archive, cell_of, cells_a_size, choose, new_archive, put
from manyview.native.race import Race, draw_race, new_race
from manyview.native.rules import RULES
from manyview.native.seen import new_seen, note_try
from manyview.native.starts import borrow, random_value, try_starts
from manyview.native.tidy import NOTES, fingerprint, is_tidy
from manyview.native.variation import DONOR, DRAFT, FRESH, finish, grow, mutate, start_draft

# Entries of `Island.counts`.
BRED, RACED, FULLY_FITTED, KEPT = range(4)

_BREEDS_A_CANDIDATE = 30  # bounds an epoch once a small space has been searched through

# Chances for each candidate.
_RANDOM_TREE = 0.03
_RESTART = 0.04  # of ignoring its parent's values

_STARTS = 3
_RACE_STEPS = 12
_FULL_STEPS = 20
_TOLERANCE, _RACE_TOLERANCE = 1e-3, 1e-2
_STEERING_STEPS, _STEERING_POWER = 6, 16.0
_FAR_BEHIND = 3  # times the rival's loss, for a view
_FEW_VIEWS = 0.25
_RACE_MARGIN = 0.75  # a fit to the race's own rows flatters, so it must win clearly
_LAG = 5.0  # how far behind the front a kept model may be
_STEERING_GAIN = 1.5  # what steering constants to the worst view can be hoped to gain
_GAIN = 1 - 1e-4  # what counts as beating a rival


class Island(NamedTuple):
    rules: Record
    draft: Record
    program: Record
    rival: Record  # a second program
    notes: Record
    archive: Archive
    race: Race
    work: Work
    domain: Domain
    values: Array
    other_values: Array
    seen: Array
    counts: Array


def new_island(rules: Record, domain: Domain) -> Island:
    n_views, n_symbols = len(domain.corners), rules["max_params"] + rules["max_constants"]
    return Island(
        rules,
        new_record(DRAFT),
        new_record(PROGRAM),
        new_record(PROGRAM),
        new_record(NOTES),
        new_archive(rules, n_views),
        new_race(n_views, rules["n_inputs"], n_symbols),
        new_work(n_views, n_symbols, rules["max_size"]),
        domain,
        np.zeros((n_views, n_symbols + 1)),
        np.zeros((n_views, n_symbols + 1)),
        new_seen(),
        np.zeros(KEPT + 1, np.int64),
    )


def _example() -> tuple[Island, Rows, int, Array]:
    views = [View("", np.zeros((1, 1)), np.zeros(1))]
    island = new_island(new_record(RULES), new_domain(views, 1))
    return island, pack(views), 1, np.zeros(1, np.int64)


@entry(_example)
def evolve(island: Island, rows: Rows, quota: int, stop: Array) -> None:
    """One epoch of `quota` candidates."""
    rules, archive, program, counts = island.rules, island.archive, island.program, island.counts
    _new_race(island, rows)
    goal = counts[RACED] + quota
    for _ in range(quota * _BREEDS_A_CANDIDATE):
        if counts[RACED] == goal or stop[0]:
            break
        counts[BRED] += 1
        parent, donor = choose(archive, rules), choose(archive, rules)
        if parent < 0 or donor < 0 or uniform(rules) < _RANDOM_TREE:
            parent = donor = 0
            grow(island.draft, rules)
        else:
            start_draft(island.draft, archive.tokens[parent], parent // cells_a_size(archive))
            mutate(island.draft, rules, archive.tokens[donor], donor // cells_a_size(archive))
        if not _is_worth_fitting(island.draft, program, island.notes, rules, island.seen):
            continue
        counts[RACED] += 1
        cell = cell_of(program, archive)
        parents = archive.values[parent], archive.values[donor]
        if _wins_race(island, cell, parents):
            counts[FULLY_FITTED] += 1
            counts[KEPT] += _fit_fully(island, rows, cell, parents)


@inner
def _new_race(island: Island, rows: Rows) -> None:
    """On the views that the island's best model finds hardest."""
    archive, best = island.archive, 0
    for cell in range(len(archive.loss)):
        archive.bar[cell] = math.nan
        best = cell if archive.loss[cell] < archive.loss[best] else best
    losses = island.work.by_view[LOSS]
    for view in range(len(losses)):
        losses[view] = 0.0
    if best and island.rules.aggregation == WORST:
        assemble(island.rival, archive.tokens[best], best // cells_a_size(archive))
        measure(island.rival, rows, archive.values[best], island.work, False, False)
    draw_race(island.race, rows, losses, island.rules)


@inner
def _is_worth_fitting(
    draft: Record, program: Record, notes: Record, rules: Record, seen: Array
) -> bool:
    """Tidy, and neither tried twice already nor known in a shorter form."""
    if draft.length > rules.max_size:
        return False
    finish(draft, rules)
    assemble(program, draft.tokens[:], draft.length)
    key = fingerprint(program, notes)
    is_clean = is_tidy(program, notes, rules.allowed, rules.free_powers)
    return is_clean and note_try(seen, key, program.length)


@inner
def _inherited(
    draft: Record, program: Record, parents: tuple[Array, Array], view: int, column: int
) -> float:
    """NaN for a fresh symbol with no neutral value."""
    origin = draft.origin[column]
    if origin >= FRESH:
        return draft.neutral[origin]
    values = parents[1] if origin >= DONOR else parents[0]
    return values[view if column < program.n_params else 0, origin % DONOR]


@inner
def _wins_race(island: Island, cell: int, parents: tuple[Array, Array]) -> bool:
    rules, program, race, work = island.rules, island.program, island.race, island.work
    bar = _bar(island, cell)
    loose, restart = 0, uniform(rules) < _RESTART
    for column in range(program.n_symbols):
        loose |= (restart or island.draft.origin[column] >= FRESH) << column
        drawn = random_value(race.rows, rules)
        for place in range(len(race.views)):
            value = _inherited(island.draft, program, parents, race.views[place], column)
            race.values[place, column] = drawn if restart or math.isnan(value) else value
    if loose:
        try_starts(
            program,
            race.rows,
            race.values,
            race.other_values,
            work,
            rules,
            loose,
            _STARTS,
        )
    power = stand_in_power(rules.aggregation)
    return (
        fit(
            program,
            race.rows,
            race.values,
            work,
            _RACE_STEPS,
            _RACE_TOLERANCE,
            power,
            rules.aggregation,
            bar,
        )
        < bar
    )


@inner
def _bar(island: Island, cell: int) -> float:
    """What the cell's holder scores in the race, without having been fitted to those rows alone."""
    archive, race, work, rules = island.archive, island.race, island.work, island.rules
    size = cell // cells_a_size(archive)
    if archive.loss[cell] == math.inf:
        return archive.front[size] * _LAG
    if math.isnan(archive.bar[cell]):
        assemble(island.rival, archive.tokens[cell], size)
        for place in range(len(race.views)):
            for column in range(island.rival.n_symbols):
                race.values[place, column] = archive.values[cell, race.views[place], column]
        measure(island.rival, race.rows, race.values, work, False, False)
        losses, scratch = work.by_view[LOSS], work.by_view[SCRATCH]
        archive.bar[cell] = aggregate(rules.aggregation, losses, len(race.views), scratch)
    return min(archive.bar[cell] * _RACE_MARGIN, archive.front[size] * _LAG)


@inner
def _fit_fully(island: Island, rows: Rows, cell: int, parents: tuple[Array, Array]) -> bool:
    rules, program, work, archive = island.rules, island.program, island.work, island.archive
    values, aggregation = island.values, rules.aggregation
    rival = min(archive.loss[cell] * _GAIN, archive.front[program.length] * _LAG)
    steers = aggregation == WORST and program.n_symbols > program.n_params
    close = rival * (_STEERING_GAIN if steers else 1.0)
    _spread_from_race(island, rows, parents)
    power = stand_in_power(aggregation)
    loss = fit(program, rows, values, work, _FULL_STEPS, _TOLERANCE, power, aggregation, close)
    if not loss < math.inf or (loss > close and not _has_straggler(work, len(values), close)):
        return False
    if len(values) > 1 and program.n_params:
        loss = borrow(program, rows, values, island.other_values, work, rules)
    if not loss < close or is_redundant(program, rows, values, work):
        return False
    if steers:
        loss = sharpen(program, rows, values, work, _STEERING_STEPS, _TOLERANCE, _STEERING_POWER)
    if not loss < rival or not is_plausible(program, values, island.domain):
        return False
    if is_coarse(program, rows, values, work):
        return False
    put(archive, cell, island.draft.tokens, values, loss)
    return True


@inner
def _has_straggler(work: Work, n_views: int, rival: float) -> bool:
    """Whether only a few views fall short, perhaps by being stuck in a local minimum."""
    behind = 0
    for view in range(n_views):
        behind += work.by_view[LOSS, view] > _FAR_BEHIND * rival
    return 0 < behind <= _FEW_VIEWS * n_views


@inner
def _spread_from_race(island: Island, rows: Rows, parents: tuple[Array, Array]) -> None:
    """Start each view from its inherited values or from a raced view's, whichever fit it best."""
    program, race, values, other = island.program, island.race, island.values, island.other_values
    for view in range(len(values)):
        for column in range(program.n_symbols):
            value = _inherited(island.draft, program, parents, view, column)
            inherits = column < program.n_params and not math.isnan(value)
            values[view, column] = value if inherits else race.values[0, column]
    for place in range(len(race.views)):
        for column in range(program.n_symbols):
            values[race.views[place], column] = race.values[place, column]
    if len(race.views) == len(values) or not program.n_params:
        return
    measure(program, rows, values, island.work, False, False)
    for place in range(0, len(race.views), 2):
        for view in range(len(values)):
            for column in range(program.n_symbols):
                other[view, column] = race.values[place, column]
        keep_better(program, rows, values, other, island.work)
