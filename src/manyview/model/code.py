"""A model as a standalone NumPy module."""

import builtins
import keyword
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from unicodedata import normalize

from manyview.expression.operators import TABLE
from manyview.expression.system import System, has_rates, with_empty_states
from manyview.expression.text import to_text
from manyview.expression.tree import (
    Applied,
    Node,
    Number,
    Symbol,
    input_column,
    input_names,
    role,
    substitute,
    symbols,
    walk,
)
from manyview.model.definitions import Line, part_symbol
from manyview.model.names import Names
from manyview.model.solver_source import doses_source, solver_source

_RESERVED = {
    "np",
    "math",
    "special",
    "function",
    "law",
    "PARAMETERS",
    *keyword.kwlist,
    *dir(builtins),
}
_OF_SYSTEMS = (
    "DOSES",
    "doses",
    "rates",
    "states",
    "solved",
    "solve_ivp",
    "least_squares",
    "FEEDS_BACK",
)


def to_python(
    equations: Sequence[Line],
    names: Names,
    constants: Mapping[str, float],
    parameters: Mapping[str, Mapping[str, float]],
) -> str:
    """Users' text appears only as cleaned identifiers and as string literals."""
    *definitions, (_, tree) = equations
    parts = {part_symbol(name or ""): name or "" for name, _ in definitions}
    used = [*{name: None for _, own in equations for name in symbols(own) if name not in parts}]
    nodes = [node for _, own in equations for node in walk(own)]
    rows = TABLE | {node.operator: node.row for node in nodes if isinstance(node, Applied)}
    function = next((name for name, row in rows.items() if row.function), None)
    columns = [input_column(name) + 1 for name in used if role(name) == "input"]
    inputs = input_names(len(names.inputs) or max(columns, default=1))
    fitted = [name for name in used if role(name) == "parameter"]
    shared = [name for name in used if role(name) == "constant"]
    labels, taken = names.labels([*inputs, *fitted, *shared]) | parts, _RESERVED
    if isinstance(tree, System):
        labels, taken = labels | tree.state_labels, {*_RESERVED, *_OF_SYSTEMS}
    code = dict(zip(labels, _identifiers(labels.values(), taken), strict=True))
    code |= {name: code[inputs[input_column(name)]] for name in used if role(name) == "input"}
    held = [code[inputs[place]] for place in tree.held] if isinstance(tree, System) else []
    inputs = names.without_marks(inputs)
    arguments = [code[name] for name in (*inputs, *fitted)]

    def spelled(node: Node) -> str:
        calls = {
            name: "function" if row.function else row.in_python() for name, row in rows.items()
        }
        return to_text(node, code | calls)

    if isinstance(tree, System):
        body = _of_system(tree, spelled, arguments[0], held)
    else:
        body = [
            *(f"    {name} = np.asarray({name}, dtype=float)" for name in arguments),
            *(
                f"    {code[part]} = {spelled(line.tree)}"
                for part, line in zip(parts, definitions, strict=True)
            ),
            f"    return {spelled(tree)}"
            + ("" if columns else f" + np.zeros_like({arguments[0]})"),
        ]
    doses = tree.schedules if isinstance(tree, System) and tree.dosed is not None else {}
    is_steady = any(period.interval for periods in doses.values() for period in periods)
    with_doses = ", doses=DOSES[view]" if doses else ""
    lines = [
        f'"""A law found with manyview. Call law(inputs..., **PARAMETERS[view]{with_doses})."""',
        "",
        *(["import math", ""] if "(math." in "".join(body) else []),
        "import numpy as np",
        *(["from scipy import special"] if "special." in "".join(body) else []),
        *(["from scipy.integrate import solve_ivp"] if has_rates(tree) else []),
        *(["from scipy.optimize import least_squares"] if is_steady else []),
        "",
        *(f"{code[name]} = np.float64({constants[name]!r})" for name in shared),
        *([f"function = None  # put your own {function!a} here"] if function else []),
        "PARAMETERS = {",
        *(
            f"    {view!r}: { {code[name]: values[name] for name in fitted}!r},"
            for view, values in parameters.items()
        ),
        "}",
        *(doses_source(doses) if doses else []),
        *([_feeding_back(tree)] if isinstance(tree, System) and is_steady else []),
        "",
        "",
        *([solver_source(is_steady), ""] if has_rates(tree) else []),
        f"def law({', '.join([*arguments, *(['doses'] if doses else [])])}):",
        f"    # {names.output!a} from {', '.join(ascii(labels[name]) for name in inputs)}",
        *body,
    ]
    return "\n".join(lines) + "\n"


def _feeding_back(system: System) -> str:
    marks = f"FEEDS_BACK = {system.feeding_back!r}"
    return f"{marks}  # a state that is in no rate only piles up, and has no steady state"


def _of_system(
    system: System, spelled: Callable[[Node], str], time: str, held: Sequence[str]
) -> list[str]:
    """A column for each output, if there are several."""
    states = ", ".join(spelled(Symbol(one)) for one in system.state_labels)
    lines = [f"    {time} = np.atleast_1d(np.asarray({time}, dtype=float))"]
    lines += [f"    {name} = np.asarray({name}, dtype=float)" for name in held]
    if system.states:
        rates = ", ".join(spelled(with_empty_states(one)) for one in system.rates)
        at_origin = {name: Number(system.origin) for name in symbols(system.time)}
        firsts = ", ".join(spelled(substitute(one, at_origin)) for one in system.firsts)
        arguments = [
            f"rates, {' '.join(['lambda', ', '.join(held)]).strip()}: [{firsts}]",
            f"{system.origin!r}, {time}, [{', '.join(held)}]",
            *([] if system.dosed is None else [f"{system.dosed}, doses"]),
            *(f"lambda {', '.join([time, *held])}: {spelled(one)}" for one in system.dose_scale),
        ]
        lines += [
            "",
            f"    def rates({', '.join([time, 'states', *held])}):",
            f"        [{states}] = states",
            f"        return [{rates}]",
            "",
            f"    [{states}] = solved({', '.join(arguments)})",
        ]
    outputs = [f"{spelled(with_empty_states(one))} + 0*{time}" for one in system.outputs]
    result = f"np.column_stack([{', '.join(outputs)}])" if outputs[1:] else outputs[0]
    return [*lines, f"    return {result}"]


def _identifiers(labels: Iterable[str], reserved: set[str]) -> list[str]:
    taken: list[str] = []
    for label in labels:
        # Python reads names in this normal form, in which µ and μ are one letter.
        letters = (one if f"x{one}".isidentifier() else "_" for one in normalize("NFKC", label))
        name = re.sub("_+", "_", "".join(letters)).strip("_")
        name = name if name.isidentifier() else f"x{name}"
        while name in reserved or name in taken:
            name += "_"
        taken.append(name)
    return taken
