"""What a search is asked, and that in the form that compiled code takes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from manyview.core.aggregations import AGGREGATIONS
from manyview.core.views import Floats, View
from manyview.errors import UserError, unknown_name
from manyview.expression import tree as trees
from manyview.expression.operators import OPERATORS
from manyview.kernel.compile.jit import Record, new_record
from manyview.kernel.evaluate.plausible import Domain, new_domain
from manyview.kernel.evaluate.rows import Rows, pack
from manyview.kernel.evaluate.tokens import KIND_OF, is_binary
from manyview.model.settings import Settings
from manyview.native.evolution.rules import RULES
from manyview.native.frames import Frame
from manyview.native.options import DEFAULT_CONSTANTS, Options
from manyview.native.policy import Policy
from manyview.stats.criteria import misfit, noise_floor
from manyview.stats.periodogram import strong_frequencies
from manyview.stats.selection import CRITERIA, EXACT_LOSS

MAX_SIZE = 100
MAX_CAP = 12  # on parameters, and on constants


@dataclass(frozen=True)
class Problem:
    frame: Frame
    settings: Settings
    options: Options

    @property
    def views(self) -> Sequence[View]:
        return self.frame.views

    @property
    def inputs(self) -> list[str]:
        return trees.input_names(self.views[0].X.shape[1])

    @property
    def policy(self) -> Policy:
        return self.options.policy

    @cached_property
    def rows(self) -> Rows:
        return pack(self.views)

    @cached_property
    def frequencies(self) -> Floats:
        if {"sin", "cos"} & set(self.settings.operators):
            return strong_frequencies(self.views)
        return np.zeros((0, 0, 0))

    @cached_property
    def noise_floor(self) -> float:
        return noise_floor(self.views, self.settings.aggregation, EXACT_LOSS)

    @cached_property
    def _n_rows(self) -> int:
        return sum(map(len, self.views))

    def merit(self, loss: Floats, cost: Floats) -> Floats:
        """What models are ranked by; lower is better. For a law, its description length."""
        if not self.policy.charges_cost:
            return loss
        return self._n_rows / 2 * misfit(loss, self.noise_floor) + cost

    def domain(self) -> Domain:
        options, unit = self.options, self.frame.y_unit
        trends = [(one in options.increasing) - (one in options.decreasing) for one in self.inputs]
        bounds = options.bounds[0] / unit, options.bounds[1] / unit
        return new_domain(self.views, self.settings.max_size, trends, bounds, options.allow_poles)

    @property
    def caps(self) -> tuple[int, int]:
        """On parameters and on constants. In one view they are alike, so a law has one kind."""
        n_params, n_constants = self.settings.max_params, self.settings.max_constants
        n_constants = DEFAULT_CONSTANTS if n_constants is None else n_constants
        if len(self.views) == 1 and self.policy.charges_cost:
            n_params, n_constants = n_params + n_constants, 0
        # With as many parameters as a view has rows, any formula would fit it.
        return min(n_params, min(map(len, self.views)) - 1), n_constants

    def rules(self, *stream: int) -> Record:
        """Each `stream` has random numbers of its own."""
        settings, rules = self.settings, new_record(RULES)
        kinds = sorted({KIND_OF[name] for name in settings.operators})
        binary = [kind for kind in kinds if is_binary(kind)]
        unary = [kind for kind in kinds if not is_binary(kind)]
        seeds = np.random.SeedSequence([settings.seed, *stream])
        fields = vars(self.policy) | {
            "random": seeds.generate_state(1, np.uint64)[0],
            "max_size": settings.max_size,
            "max_size_now": settings.max_size,
            "max_params": self.caps[0],
            "max_constants": self.caps[1],
            "n_inputs": len(self.inputs),
            "aggregation": AGGREGATIONS.index(settings.aggregation or "worst"),
            "allowed": sum(1 << kind for kind in kinds),
            "n_binary": len(binary),
            "n_unary": len(unary),
            "free_powers": self.options.free_powers,
            "has_dimensions": self.frame.dimensions is not None,
            "max_cost": math.inf,
            "nats_a_parameter": sum(math.log(len(one)) / 2 for one in self.views),
            "nats_a_constant": math.log(self._n_rows) / 2,
        }
        for name in fields.keys() & set(RULES.names or ()):
            rules[name] = fields[name]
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


def check_options(options: Options, n_inputs: int) -> None:
    inputs = trees.input_names(n_inputs)
    for name in (*options.increasing, *options.decreasing):
        if name not in inputs:
            raise unknown_name("input", name, inputs)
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
