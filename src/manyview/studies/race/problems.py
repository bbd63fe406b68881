"""The known laws that a race sets: each at every noise level and row count."""

import zlib
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

from manyview.errors import UserError, counted, unknown_name
from manyview.expression.operators import OPERATORS
from manyview.expression.tree import Call, size, walk
from manyview.studies.common.config import Config
from manyview.studies.common.datasets import locate
from manyview.studies.race.events import CONDITIONS
from manyview.studies.race.law_table import ROWS_AN_INPUT, Law, checked_laws

# Raise it when a law's row would give other data. That repeats the searches for known laws.
SIMULATION_REVISION = 1

_USUAL = (0.01, ROWS_AN_INPUT)  # noise and rows that a problem's name leaves out


@dataclass(frozen=True)
class Problem:
    law: Law
    stream: int  # of random numbers, beside the seed
    noise: float
    rows: int  # of a view, for each input

    def origin(self, seed: int) -> dict[str, Any]:
        """What makes its rows: a change here repeats its searches."""
        drawn = {"seed": seed, "stream": self.stream, "noise": self.noise, "rows": self.rows}
        return {"data": self.law.row, "split": {"revision": SIMULATION_REVISION, **drawn}}


def plan_problems(config: Config, root: Path) -> dict[str, Problem]:
    """By the names of their folders."""
    race = config.race
    if race.law_table:
        table = checked_laws(locate(race.law_table, root))
        # By name, so that a new row leaves the others' data alone.
        streams = {name: zlib.crc32(name.encode()) for name in table}
    else:
        table = checked_laws()
        streams = {name: place for place, name in enumerate(table)}
    conditions, problems = list(product(race.noise, race.rows)), {}
    for name in race.laws or table:
        if name not in table:
            raise UserError(f"In the config, race.laws: {unknown_name('law', name, table)}")
        law = _within_reach(table[name], config) if race.law_table else table[name]
        for noise, rows in conditions:
            is_plain = len(conditions) == 1 or (noise, rows) == _USUAL
            folder = name if is_plain else f"{name}{CONDITIONS}{noise!r}.rows{rows}"
            problems[folder] = Problem(law, streams[name], noise, rows)
    return problems


def _within_reach(law: Law, config: Config) -> Law:
    """Engines get the operators that the law needs, and their caps must admit it."""
    caps = config.config_definitions[config.race.law_config]
    excesses = {
        f"{counted(len(law.parameters), 'parameter')}, and max_params is {caps.max_params}": (
            len(law.parameters) > caps.max_params
        ),
        f"{size(law.tree)} nodes, and max_size is {caps.max_size}": size(law.tree) > caps.max_size,
    }
    for excess, applies in excesses.items():
        if applies:
            raise UserError(
                f"{law.place}: No engine could find this law. It has {excess} in "
                f"config_definitions.{config.race.law_config}."
            )
    used = [node.operator for node in walk(law.tree) if isinstance(node, Call)]
    needed = [name for name in used if name in OPERATORS]
    return replace(law, extra_operators=list(dict.fromkeys([*law.extra_operators, *needed])))
