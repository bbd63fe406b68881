"""The function that a standalone module needs to solve a rate law with SciPy, as text."""

from collections.abc import Iterator, Mapping

from manyview.core.schedules import Periods

SOLVED = '''def solved(rates, first, origin, times, inputs=(), dosed=0, doses=(), scale=None):
    """By state and time. A dose at one of the times is already in it.

    Each of `inputs` is held from one of the times to the next. A dose is its time and amount, and
    may go on with the duration of its infusion and the interval of its steady state. A first dose
    without an amount only says when the states have their first values.
    """
    doses = [(*dose, 0, 0)[:4] for dose in doses]
    if doses and doses[0][1] is None:
        origin = doses.pop(0)[0]
    order = np.argsort(times, kind="stable")
    table = np.column_stack(np.broadcast_arrays(times, *inputs))[order]
    changes = table[1:, 0][np.any(np.diff(table[:, 1:], axis=0) != 0, axis=1)]
    found = np.full((len(first(*table[0, 1:])), times.size), np.nan)

    def held(time):
        return table[max(np.searchsorted(table[:, 0], time, "right") - 1, 0), 1:]

    def leg(state, start, end, values, inflow, rows):
        found[:, rows] = state[:, None]
        if end == start:
            return state
        push = inflow * (np.arange(len(state)) == dosed)

        def slopes(time, state):
            return rates(time, state, *values) + push

        reach = np.abs([state, slopes(start, state) * (end - start)]).max() or 1.0
        errors = {"rtol": 1e-10, "atol": 1e-14 * reach}
        solution = solve_ivp(slopes, (start, end), state, "LSODA", dense_output=True, **errors)
        if not solution.success:
            raise RuntimeError(solution.message)
        if rows.any():
            found[:, rows] = solution.sol(times[rows])
        return solution.y[:, -1]

    def follow(state, doses, last, is_cycle):
        jumps = [time + part for time, _, duration, _ in doses for part in (0, duration)]
        edges = [time for time in np.unique([origin, *jumps, *changes]) if origin <= time <= last]
        for start, end in zip(edges, [*edges[1:], np.inf]):
            values, state, inflow = held(origin if is_cycle else start), state.copy(), 0.0
            factor = scale(start, *values) if scale else 1.0
            for time, amount, duration, _ in doses:
                state[dosed] += factor * amount if time == start and not duration else 0
                inflow += factor * amount / duration if time <= start < time + duration else 0
            rows = (start <= times) & (times < end) & (not is_cycle)
            state = leg(state, start, min(end, last), values, inflow, rows)
        return state

    state = np.array(first(*held(origin)), dtype=float)
    if times.min() < origin:
        leg(state, origin, times.min(), held(origin), 0.0, times < origin)
    if doses and doses[0][3]:
        time, amount, duration, interval = doses[0]
        backs = range(1, int(np.ceil(duration / interval)))
        earlier = [(time - back * interval, amount, duration, 0) for back in backs]
        cycle, doses, initial = [*earlier, doses[0]], [*earlier, *doses], state

        def miss(trial):
            after = follow(trial, cycle, origin + interval, True)
            return np.where(FEEDS_BACK, after, initial) - trial

        guess = miss(state) + state
        state = least_squares(miss, guess, diff_step=1e-5, xtol=1e-12, gtol=None).x
    follow(state, doses, max(times.max(), origin), False)
    return found
'''

_STEADY_STATE = slice(
    SOLVED.index("    if doses and doses[0][3]:"), SOLVED.index("    follow(state")
)


def solver_source(has_steady_state: bool) -> str:
    if has_steady_state:
        return SOLVED
    return SOLVED[: _STEADY_STATE.start] + SOLVED[_STEADY_STATE.stop :]


def doses_source(schedules: Mapping[str, Periods]) -> Iterator[str]:
    """A view with several periods has an entry for each, under its label and a number from 1."""
    yield "DOSES = {"
    for view, periods in schedules.items():
        for number, period in enumerate(periods, start=1):
            reset = [] if period.start is None else [(period.start, None)]
            doses = [tuple(dose) if any(dose[2:]) else dose[:2] for dose in period.doses]
            key = (view, number) if periods[1:] else view
            yield f"    {key!r}: {(*reset, *doses)!r},"
    yield "}"
