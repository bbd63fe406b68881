"""What the options say of how views are related: levels, groups, conditions and distributions."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from manyview.core.views import Dataset, Floats, View, joined
from manyview.data.roles.labels import lookalikes
from manyview.errors import UserError, counted, listed, unknown_name
from manyview.expression.algebra import is_call, operands, terms_of
from manyview.expression.tree import Number, walk
from manyview.fitting.options import FitOptions
from manyview.fitting.solve.declared import named_pairs
from manyview.fitting.solve.specification import Specification, value_node
from manyview.model.parameter import UNBOUNDED
from manyview.model.population import Levels, Term, design_of

DISTRIBUTIONS = ("log", "normal")
_FEWEST_VIEWS, _MANY_VIEWS = 3, 10


def is_too_sparse(views: Sequence[View], n_params: int) -> bool:
    """Whether most views leave no row to judge a fit of their own by."""
    lengths = np.array(
        [len(one) if one.censored is None else np.sum(one.censored == 0) for one in views]
    )
    enough = _FEWEST_VIEWS if lengths.min() < n_params else _MANY_VIEWS
    return len(views) >= enough and bool(np.mean(lengths <= n_params) > 0.5)


@dataclass(frozen=True)
class Structure:
    terms: Sequence[Term]
    drawn: Sequence[str]
    is_random: bool = True
    group: str | None = None
    distributions: Mapping[str, str] = field(default_factory=dict)  # those that are settled
    is_correlated: bool | None = None  # None leaves it to the data

    @classmethod
    def of(
        cls, spec: Specification, dataset: Dataset, options: FitOptions, is_random: bool
    ) -> "Structure":
        within = {
            name: column
            for name, column in options.shared_within.items()
            if name in spec.parameters
        }
        drawn = [name for name in spec.parameters if name not in within]
        terms = [Term(name) for name in spec.constants]
        terms += [
            one for name, column in within.items() for one in _by_level(name, column, dataset)
        ]
        if not is_random:
            if dataset.conditions:
                raise UserError("--shared NAME=COL goes with --condition only under --population.")
            return cls(terms, drawn, is_random=False)
        given = _asked_distributions(options)
        for name in sorted(given.keys() & {*spec.names} - {*drawn}):
            raise UserError(
                f"{name} doesn't differ from view to view, so it has no distribution. Leave out "
                "--distribution for it, or don't share it."
            )
        if options.correlated and len(drawn) == 1 and options.source == "formula":
            raise UserError(
                f"--correlated needs two values that differ by view, and only {drawn[0]} does."
            )
        unbounded = [name for name in spec.names if spec[name].bounds == UNBOUNDED]
        given = {name: "normal" for name in unbounded if _is_a_logarithm(name, spec)} | given
        for name in drawn:
            terms += _by_level(name, options.group, dataset) if options.group else [Term(name)]
            terms += _along_conditions(name, dataset)
        is_correlated = False if options.uncorrelated else options.correlated or None
        structure = cls(terms, drawn, True, options.group, given, is_correlated)
        structure.check(dataset)
        return structure

    def check(self, dataset: Dataset) -> None:
        labels = [view.name for view in dataset.views]
        for alike in lookalikes(labels):
            raise UserError(
                f"The labels {listed([*map(repr, alike)])} differ only in case, spacing or a final "
                "period. Spell them alike if they are one view, and further apart if they aren't."
            )
        if not self.drawn:
            raise UserError(
                "A population needs a value that differs between views, and all are shared."
            )
        if not np.ptp(joined(dataset.views).y):
            raise UserError(
                f"{dataset.output} is the same in every row, so there is no population to fit."
            )
        for level, count in (
            Counter(dataset.levels[self.group].values()).items() if self.group else ()
        ):
            if count < 2:
                raise UserError(
                    f"The group {level!r} of {self.group} has only 1 view. "
                    "Leave it out, or join it to another."
                )
        own = [one for one in self.terms if one.name == self.drawn[0]]
        if len(labels) < max(_FEWEST_VIEWS, len(own) + 2):
            raise UserError(
                f"This population needs at least {max(_FEWEST_VIEWS, len(own) + 2)} views, and "
                f"the data have {counted(len(labels), 'view')}."
            )
        design = design_for(own, dataset.views, dataset.conditions, dataset.levels)
        if np.linalg.matrix_rank(design / np.abs(design).max(axis=0)) < len(own):
            columns = [*dict.fromkeys(one.column for one in own if one.column)]
            raise UserError(f"The effects of {listed(columns)} can't be told apart in these views.")


def _asked_distributions(options: FitOptions) -> dict[str, str]:
    bounded, asked = dict(named_pairs(options.bound, "--bound")), {}
    for name, text in named_pairs(options.distribution, "--distribution"):
        asked[name] = re.sub("^log.?normal$", "log", str(text).casefold())
        if asked[name] not in DISTRIBUTIONS:
            raise unknown_name(f"distribution of {name}", text, DISTRIBUTIONS)
        if asked[name] == "normal" and name in bounded:
            raise UserError(f"A normal {name} can't keep to a bound. Leave out one of the two.")
    return asked


def design_for(
    terms: Sequence[Term], views: Sequence[View], conditions: Sequence[str], levels: Levels
) -> Floats:
    cells: dict[str, Any] = {
        column: np.array([known[view.name] for view in views]) for column, known in levels.items()
    }
    for at, name in enumerate(conditions, start=-len(conditions)):
        cells[name] = np.array([view.X[0, at] for view in views])
    return design_of(terms, cells, len(views))


def _by_level(name: str, column: str, dataset: Dataset) -> list[Term]:
    if column in dataset.conditions:
        raise UserError(f"{column} can't both have levels and be a condition.")
    return [Term(name, column, level) for level in dataset.levels_of(column)]


def _along_conditions(name: str, dataset: Dataset) -> list[Term]:
    """As a power of one that is measured from a true zero, such as a weight."""
    terms = []
    for at, column in enumerate(dataset.conditions, start=-len(dataset.conditions)):
        cells = np.array([view.X[0, at] for view in dataset.views])
        has_zero = cells.min() > 0 and not re.search(
            "°|℃|^pH$", f"{column}{dataset.units.get(column, '')}"
        )
        terms.append(
            Term(name, column, centre=float(f"{np.median(cells):.3g}"), in_logs=bool(has_zero))
        )
    return terms


def _is_a_logarithm(name: str, spec: Specification) -> bool:
    """It stands only as a term of an exponent, as the lk of exp(lk) does."""
    nodes, node = [*walk(spec.tree)], value_node(name)
    exponents = [
        operands(one)[-1]
        for one in nodes
        if is_call(one, "exp") or (is_call(one, "pow") and isinstance(operands(one)[0], Number))
    ]
    return sum(term == node for one in exponents for _, term in terms_of(one)) == nodes.count(node)
