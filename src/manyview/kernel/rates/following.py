"""Follows a system from its first values to the rows that are asked for."""

from typing import Any

import numpy as np

from manyview.expression.system import System
from manyview.expression.tree import Symbol
from manyview.kernel.compile.jit import Array, as_integer, entry, inner
from manyview.kernel.rates.advancing import Rows, advance, report
from manyview.kernel.rates.code import Code, compiled, evaluate_parts
from manyview.kernel.rates.course import Course, course_of, hold_inputs
from manyview.kernel.rates.jumps import TIME
from manyview.kernel.rates.steady_state import settle
from manyview.kernel.rates.steps import HERE, SPARE, Work, new_work


def _example() -> tuple[Any, ...]:
    system = System.made_of("X", {"y": Symbol("A")}, [Symbol("A")], [Symbol("Y1")])
    table = np.zeros((1, 1))
    rows = Rows(table, np.zeros(1, np.int64), table)
    return compiled(system, 1), new_work(1, 1, 1.0, 0), course_of(system, 1), rows, table


@inner
def _has_same_values(course: Course, X: Array, tables: Array, one: int, other: int) -> bool:
    for column in course.steady:
        if X[one, column] != X[other, column]:
            return False
    length = len(X) // len(tables)
    first, second = one // length, other // length
    for column in range(tables.shape[1] if first != second else 0):
        if tables[first, column] != tables[second, column]:
            return False
    return True


@inner
def _key_of(course: Course, X: Array, row: int) -> float:
    """Of the schedule that the row follows."""
    if course.schedule_place:
        return float(np.ceil(X[row, course.schedule_place]))
    return float(course.keys[0])


@inner
def _comes_after(course: Course, X: Array, row: int, other: int) -> bool:
    """By schedule, then by time, and at a dose's time with the samples before it first."""
    key, other_key = _key_of(course, X, row), _key_of(course, X, other)
    if key != other_key:
        return key > other_key
    if X[row, 0] != X[other, 0]:
        return bool(X[row, 0] > X[other, 0])
    return bool(X[row, course.schedule_place] > X[other, course.schedule_place])


@inner
def _sort(course: Course, rows: Rows, start: int, end: int) -> None:
    """Shell's sort, since compiled code can't allocate."""
    X, order, gap = rows.X, rows.order, 0
    for at in range(start + 1, end):
        gap = end - start if _comes_after(course, X, order[at - 1], order[at]) else gap
    while gap > 1:
        gap = (gap * 5 + 6) // 11
        for at in range(start + gap, end):
            row, place = order[at], at
            while place - gap >= start and _comes_after(course, X, order[place - gap], row):
                order[place], place = order[place - gap], place - gap
            order[place] = row


@inner
def _start(code: Code, work: Work, course: Course, rows: Rows, at: int, jump: int) -> None:
    """Puts the first values HERE, under the inputs of that row and that jump."""
    n_states, width = code.n_states, work.width
    for column in range(1, rows.X.shape[1]):
        code.registers[n_states + column] = rows.X[rows.order[at], column]
    code.registers[n_states] = course.jumps[jump, TIME]
    hold_inputs(code, course, jump)
    points = work.points
    evaluate_parts(code, n_states, n_states, width, points[SPARE], points[HERE], width > 1)
    work.peaks[:], work.slope_peaks[:], work.inflow[:] = 0.0, 0.0, 0.0


@inner
def _follow(code: Code, work: Work, course: Course, rows: Rows, start: int, end: int) -> None:
    """To sorted rows of one schedule. Those before its first values are reached backwards."""
    X, order = rows.X, rows.order
    key = _key_of(course, X, order[start])
    schedule = int(np.searchsorted(course.keys, key))
    if schedule == len(course.keys) or course.keys[schedule] != key:
        return
    jump, last_jump = course.edges[2 * schedule + 1], course.edges[2 * schedule + 2]
    origin, middle = course.jumps[jump, TIME], start
    while middle < end and X[order[middle], 0] < origin:
        middle += 1
    if middle > start:
        _start(code, work, course, rows, start, jump)
        earliest = X[order[start], 0]
        advance(code, work, course, rows, middle - 1, start - 1, jump, jump, origin, earliest)
    if middle < end:
        _start(code, work, course, rows, middle, jump)
        if not course.intervals[schedule] or settle(code, work, course, rows, schedule):
            latest = X[order[end - 1], 0]
            advance(code, work, course, rows, middle, end, jump, last_jump, origin, latest)


@entry(_example)
def solve(code: Code, work: Work, course: Course, rows: Rows, tables: Array) -> None:
    """`tables` has the values of each equal run of rows. A row that isn't reached stays as it is.

    Neighbouring rows with the same values, steady inputs and schedule are served by one solution.
    """
    X, order, start = rows.X, rows.order, 0
    while start < len(X):
        end = start + 1
        while end < len(X) and _has_same_values(course, X, tables, start, end):
            end += 1
        run = start * len(tables) // len(X)
        for column in range(tables.shape[1]):
            code.registers[code.first_value + column] = tables[run, column]
        if not code.n_states:
            for at in range(start, end):
                report(code, work, course, rows, at, as_integer(HERE))
            start = end
        _sort(course, rows, start, end)
        while start < end:
            after, key = start + 1, _key_of(course, X, order[start])
            while after < end and _key_of(course, X, order[after]) == key:
                after += 1
            _follow(code, work, course, rows, start, after)
            start = after
