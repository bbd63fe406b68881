"""Views and settings in the form that compiled code takes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from manyview.core.errors import UserError, unknown_name
from manyview.core.views import View
from manyview.kernel.jit import Record, new_record
from manyview.kernel.plausible import Domain, new_domain
from manyview.kernel.rows import Rows, pack
from manyview.kernel.tokens import KIND_OF, is_binary
from manyview.model import tree as trees
from manyview.model.contract import AGGREGATIONS, Settings
from manyview.model.operators import OPERATORS
from manyview.model.selection import CRITERIA
from manyview.native.options import DEFAULT_CONSTANTS, Options
from manyview.native.rules import RULES
from manyview.native.units import Units

MAX_SIZE = 100
MAX_CAP = 12  # on parameters, and on constants


@dataclass(frozen=True)
class Problem:
    views: Sequence[View]  # in `units`
    units: Units
    rows: Rows
    trends: list[int]
    settings: Settings
    options: Options

    @classmethod
    def of(
        cls, views: Sequence[View], settings: Settings, options: Options, units: Units
    ) -> "Problem":
        check_settings(settings)
        _check_options(options)
        inputs = trees.input_names(views[0].X.shape[1])
        for name in (*options.increasing, *options.decreasing):
            if name not in inputs:
                raise unknown_name("input", name, inputs)
        trends = [(name in options.increasing) - (name in options.decreasing) for name in inputs]
        views = [units.shrink(view) for view in views]
        return cls(views, units, pack(views), trends, settings, options)

    @property
    def inputs(self) -> list[str]:
        return trees.input_names(len(self.trends))

    def domain(self) -> Domain:
        unit, (lowest, highest) = 10.0**self.units.output, self.options.bounds
        bounds, size = (lowest / unit, highest / unit), self.settings.max_size
        return new_domain(self.views, size, self.trends, bounds, self.options.allow_poles)

    def rules(self, stream: int) -> Record:
        """Each `stream` has random numbers of its own."""
        settings, options, rules = self.settings, self.options, new_record(RULES)
        kinds = sorted({KIND_OF[name] for name in settings.operators})
        binary = [kind for kind in kinds if is_binary(kind)]
        unary = [kind for kind in kinds if not is_binary(kind)]
        seeds = np.random.SeedSequence([settings.seed, stream])
        fields = {
            "random": seeds.generate_state(1, np.uint64)[0],
            "max_size": settings.max_size,
            # With as many parameters as a view has rows, any formula would fit it.
            "max_params": min(settings.max_params, min(map(len, self.views)) - 1),
            "max_constants": DEFAULT_CONSTANTS
            if settings.max_constants is None
            else settings.max_constants,
            "n_inputs": len(self.trends),
            "aggregation": AGGREGATIONS.index(settings.aggregation or "worst"),
            "allowed": sum(1 << kind for kind in kinds),
            "n_binary": len(binary),
            "n_unary": len(unary),
            "free_powers": options.free_powers,
        }
        for name, value in fields.items():
            rules[name] = value
        rules["binary"][: len(binary)], rules["unary"][: len(unary)] = binary, unary
        return rules


def _check_range(name: str, value: object, low: int, high: int) -> None:
    if not isinstance(value, int | np.integer) or not low <= value <= high:
        raise UserError(f"{name} must be a whole number from {low} to {high:,}, not {value!r}.")


def check_settings(settings: Settings) -> None:
    _check_range("max_size", settings.max_size, 1, MAX_SIZE)
    _check_range("max_params", settings.max_params, 0, MAX_CAP)
    _check_range("max_constants", settings.max_constants or 0, 0, MAX_CAP)
    _check_range("seed", settings.seed, 0, 2**32 - 1)
    if not settings.time_limit > 0:
        raise UserError(f"The time limit must be above 0 seconds, not {settings.time_limit}.")
    if not settings.operators:
        raise UserError(f"Name some operators, from: {', '.join(OPERATORS)}.")
    for name in settings.operators:
        if name not in OPERATORS:
            raise unknown_name("operator", name, OPERATORS)
    if settings.aggregation not in (None, *AGGREGATIONS):
        raise unknown_name("aggregation", settings.aggregation, AGGREGATIONS)


def _check_options(options: Options) -> None:
    _check_range("candidates", 1 if options.candidates is None else options.candidates, 1, 10**15)
    _check_range("islands", options.islands, 1, 256)
    _check_range("top", options.top, 0, 1000)
    if options.select not in CRITERIA:
        raise unknown_name("criterion", options.select, CRITERIA)
    if both := set(options.increasing) & set(options.decreasing):
        raise UserError(f"The law can't both increase and decrease with {min(both)}.")
    low, high = options.bounds
    if not low < high:
        raise UserError("The lowest output must be below the highest.")
