"""A system as instructions on registers, and their values and slopes at one point.

The registers hold the states, the inputs, the values, the numbers, and each instruction's result.
"""

import math
from typing import NamedTuple

import numpy as np

from manyview.expression.system import System, with_empty_states
from manyview.expression.tree import Call, Node, Number, input_column, role, symbol_order, walk
from manyview.kernel.compile.jit import Array, inline, inner
from manyview.kernel.evaluate.functions import value_and_slope
from manyview.kernel.evaluate.tokens import (
    ABS,
    ADD,
    COS,
    DIV,
    EXP,
    KIND_OF,
    KINDS,
    LOG,
    MUL,
    NEG,
    POW,
    SIN,
    SQRT,
    SQUARE,
    SUB,
)

_MIN, _MAX, _SIGN, _CUBE = range(KINDS, KINDS + 4)
_KINDS = KIND_OF | {"min": _MIN, "max": _MAX, "sign": _SIGN}


class Code(NamedTuple):
    instructions: Array  # each one's kind, and the registers of its two operands
    parts: Array  # for each of the system's equations: first and last instruction, and result
    registers: Array
    partials: Array  # of each instruction, in its operands
    slopes: Array  # by part and register
    n_states: int
    first_value: int
    first_result: int


def compiled(system: System, n_inputs: int) -> Code:
    parts = [*map(with_empty_states, system.operands[1:])]
    names, n_states = symbol_order(system), len(system.states)
    numbers = [
        *dict.fromkeys(one for part in parts for one in walk(part) if isinstance(one, Number))
    ]
    first_value = n_states + n_inputs
    first_result = first_value + len(names) + len(numbers)
    instructions: list[tuple[int, int, int]] = []

    def register_of(node: Node) -> int:
        if isinstance(node, Number):
            return first_value + len(names) + numbers.index(node)
        if isinstance(node, Call):
            kind, places = _KINDS[node.operator], [*map(register_of, node.operands)]
            if kind == POW and node.operands[1] in (Number(2), Number(3)):
                kind = SQUARE if node.operands[1] == Number(2) else _CUBE
            instructions.append((kind, places[0], places[-1]))
            return first_result + len(instructions) - 1
        if role(node.name) in ("state", "input"):
            return input_column(node.name) + (n_states if role(node.name) == "input" else 0)
        return first_value + names.index(node.name)

    spans = []
    for part in parts:
        start, result = len(instructions), register_of(part)
        spans.append((start, len(instructions), result))
    registers = np.zeros(first_result + len(instructions))
    registers[first_value + len(names) : first_result] = [one.value for one in numbers]
    return Code(
        np.array(instructions, np.uint32).reshape(-1, 3),
        np.array(spans, np.int64),
        registers,
        np.zeros((len(instructions), 2)),
        np.zeros((len(parts), len(registers))),
        n_states,
        first_value,
        first_result,
    )


@inline
def value_of(code: Code, part: int, with_slopes: bool) -> float:
    """Its slopes in all registers go to `code.slopes[part]`."""
    instructions, registers, partials = code.instructions, code.registers, code.partials
    start, end, result = code.parts[part, 0], code.parts[part, 1], code.parts[part, 2]
    for at in range(start, end):
        kind = instructions[at, 0]
        a, b = registers[instructions[at, 1]], registers[instructions[at, 2]]
        if kind == MUL:
            value, in_a, in_b = a * b, b, a
        elif kind <= SUB:
            in_a, in_b = 1.0, 1.0 if kind == ADD else -1.0
            value = a + in_b * b
        elif kind == DIV:
            value, in_a = a / b, 1 / b
            in_b = -value * in_a
        else:
            value, in_a, in_b = _rarer(kind, a, b)
        registers[code.first_result + at], partials[at, 0], partials[at, 1] = value, in_a, in_b
    if with_slopes:
        slopes = code.slopes
        for at in range(code.first_result):
            slopes[part, at] = 0.0
        for at in range(start, end):
            slopes[part, code.first_result + at] = 0.0
        slopes[part, result] = 1.0
        for at in range(end - 1, start - 1, -1):
            above = slopes[part, code.first_result + at]
            slopes[part, instructions[at, 1]] += above * partials[at, 0]
            slopes[part, instructions[at, 2]] += above * partials[at, 1]
    return float(registers[result])


@inner
def _rarer(kind: int, a: float, b: float) -> tuple[float, float, float]:
    """A slope like that of a root at 0 counts as 0."""
    in_b = 0.0
    if kind == NEG:
        return -a, -1.0, 0.0
    if kind == SQUARE:
        return a * a, 2 * a, 0.0
    if kind == _CUBE:
        return a * a * a, 3 * a * a, 0.0
    if _MIN <= kind <= _MAX:
        return (b, 0.0, 1.0) if (b < a if kind == _MIN else b > a) else (a, 1.0, 0.0)
    if kind == POW:
        value = math.pow(a, b)
        in_a = b * value / a if a != 0 else 1.0 if b == 1 else 0.0
        in_b = value * math.log(abs(a)) if a != 0 else 0.0
    elif kind == EXP:
        value = in_a = math.exp(a)
    elif kind == LOG:
        value, in_a = math.log(a), 1 / a
    elif kind == SQRT:
        value = math.sqrt(a)
        in_a = 0.5 / value if a != 0 else 0.0
    elif kind == SIN:
        value, in_a = math.sin(a), math.cos(a)
    elif kind == COS:
        value, in_a = math.cos(a), -math.sin(a)
    elif kind == ABS:
        value, in_a = abs(a), math.copysign(1.0, a)
    elif kind == _SIGN:
        value, in_a = 1.0 if a > 0 else -1.0 if a < 0 else 0.0, 0.0
    else:
        value, in_a = value_and_slope(kind, a)
    return value, in_a, in_b


@inner
def evaluate_parts(
    code: Code, first: int, count: int, width: int, point: Array, out: Array, with_slopes: bool
) -> None:
    """`point` and `out` hold `width` numbers for each state and part: itself, then its slopes."""
    for state in range(code.n_states):
        code.registers[state] = point[state * width]
    for place in range(count):
        part, row = first + place, place * width
        out[row] = value_of(code, part, with_slopes)
        for value in range(1, width):
            out[row + value] = code.slopes[part, code.first_value + value - 1]
        for state in range(code.n_states if width > 1 else 0):
            slope = code.slopes[part, state]
            if slope != 0:
                for value in range(1, width):
                    out[row + value] += slope * point[state * width + value]
