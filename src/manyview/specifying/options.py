"""What a user can ask of a fit. Each field is a flag of `manyview fit`, and a keyword in Python."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from manyview.core.machine import usable_cores
from manyview.core.options import (
    ALWAYS,
    FORMULAS,
    NATIVE_ONLY,
    OUR_FITS,
    SEARCHES,
    Source,
    flag_of,
    option,
)
from manyview.errors import UserError, unknown_name
from manyview.expression.operators import OPERATORS, PAPER_OPERATORS, operator_names
from manyview.model.covariance.doubts import Doubts
from manyview.model.covariance.structures import CUMULATIVE, DEPENDENCES, NONE
from manyview.model.families import AUTO, choices
from manyview.model.inference import check_level
from manyview.native.options import SearchOptions
from manyview.stats.selection import CRITERIA

_SMOOTH = tuple(name for name in PAPER_OPERATORS if name != "abs")
_FURTHER = ", ".join(name for name in OPERATORS if name not in _SMOOTH)
# `manyview predict` has these options too.
HEADER_HELP = "The line with the columns' names, or 0 if there is none."
DELIMITER_HELP = "What separates the columns: a character, tab or space."
SHEET_HELP = "Read only this sheet of a workbook."
ENCODING_HELP = "Of text files that aren't UTF-8, such as cp1252."
TIME_HELP = "Where times are unclear: mm:ss, h:mm, h:mm:ss, clock, or a date's, like %d/%m/%Y."
SKIP_HELP = "Leave out this column. Repeat it for several."
LIBRARY_HELP = "Add the named laws in this file."
WIDE_HELP = "Each column beside the inputs is a view."
WHERE_HELP = "Read only the rows that meet this, such as \"t > 0 and batch == 'A'\"."
COMPUTE_HELP = "Make a column, such as T=temp+273.15. Repeat it for several."
MEASURED_HELP = "In a long table, the column that says which y a row holds."

_POOLED: tuple[Source, ...] = ("native", "formula")
_OF_RATE_SEARCHES = (
    "rates",
    "no_library",
    "skip_law",
    "field",
    "rival",
    "seconds",
    "engine",
    "top",
)
_LARGEST_FIGURE, _FURTHEST = 50, 10
_WEIGHING_SHARE = 0.3  # of a time limit

ByName = Sequence[str] | Mapping[str, Any]  # texts like NAME=V, or in Python a mapping


@dataclass(frozen=True, kw_only=True)
class Reading:
    condition: Sequence[str] = option(
        (), "Explain the parameters by this column, which is constant in each view.", ALWAYS, "COL"
    )
    unit: Sequence[str] = option(
        (), "A column's unit, such as time=h. Repeat it for each.", ALWAYS, "COL=UNIT"
    )
    header: int | None = option(None, HEADER_HELP, ALWAYS, "ROW")
    delimiter: str | None = option(None, DELIMITER_HELP, ALWAYS, "CHAR")
    sheet: str | None = option(None, SHEET_HELP, ALWAYS, "NAME")
    wide: bool = option(False, WIDE_HELP, ALWAYS)
    skip: Sequence[str] = option((), SKIP_HELP, ALWAYS, "COL")
    where: str | None = option(None, WHERE_HELP, ALWAYS, "EXPR")
    compute: ByName = option((), COMPUTE_HELP, ALWAYS, "NAME=EXPR")
    measured: str | None = option(None, MEASURED_HELP, ALWAYS, "COL")
    encoding: str | None = option(None, ENCODING_HELP, ALWAYS, "NAME")
    time_format: str | None = option(None, TIME_HELP, ALWAYS, "FORM")

    @property
    def assignments(self) -> list[str]:
        """`compute`, with each as NAME=EXPR."""
        if isinstance(self.compute, Mapping):
            return [f"`{name}`={expression}" for name, expression in self.compute.items()]
        return [self.compute] if isinstance(self.compute, str) else [*self.compute]


@dataclass(frozen=True, kw_only=True)
class Fitting:
    formula: str | Callable[..., Any] | None = option(
        None, 'Fit this law instead of searching, such as "A*X/(B + X)".', ALWAYS, "EXPR"
    )
    law: str | None = option(
        None, "Fit this named law; `manyview laws` lists them.", ALWAYS, "NAME"
    )
    library: Sequence[str] = option((), LIBRARY_HELP, ALWAYS, "FILE")
    shared: Sequence[str] = option(
        (), "All views share this value; with NAME=COL, those of each level.", FORMULAS, "NAME"
    )
    start: ByName = option((), "Take the fit that is nearest to this value.", FORMULAS, "NAME=V")
    bound: ByName = option((), "Keep a value in a range, such as k=0:inf.", FORMULAS, "NAME=LO:HI")
    fix: ByName = option((), "Hold a value; with NAME@VIEW=V, in one view.", FORMULAS, "NAME=V")
    prior: ByName = option(
        (), "What is known of a value from elsewhere.", ("formula",), "NAME=MEAN:SD"
    )
    errors: str = option(
        AUTO, f"How rows scatter about the law: {', '.join(choices())}.", OUR_FITS, "KIND"
    )
    dependence: str = option(
        AUTO, f"How errors depend on each other: {', '.join(DEPENDENCES)}.", OUR_FITS, "KIND"
    )
    absolute_sigma: bool = option(False, "Take error bars, or counts, at their word.", OUR_FITS)
    sigma_x: str | None = option(
        None, "The standard deviation of the first input.", OUR_FITS, "COL"
    )
    covariance: Any = option(None, "The covariance matrix of all y.", OUR_FITS, "FILE")
    trials: str | None = option(
        None, "y counts the successes among this many trials.", OUR_FITS, "COL"
    )
    dose: str | None = option(
        None,
        "Amounts that add to a rate law's first state, or to STATE.",
        ("formula", "native"),
        "COL[=STATE]",
    )
    limit: float | None = option(None, "A y like BLQ or n.d. lies below this.", OUR_FITS, "Y")
    robust: bool = option(False, "Give outliers little weight.", OUR_FITS)
    level: float = option(0.95, "Of intervals and bands.", ALWAYS, "P")
    aggregation: str | None = option(
        None, "Over views: worst, mean, sum, median, best or harmonic.", ALWAYS, "NAME"
    )
    random_state: int = option(0, "For the random search.", ALWAYS, "N", flag="--seed")
    threads: int | None = option(
        None, "The most to use. By default, all allowed cores.", ALWAYS, "N"
    )

    @property
    def learns_noise(self) -> bool:
        """The weights of a running sum follow its increments, so it learns no other growth."""
        return self.errors in (AUTO, "counts") and self.dependence != CUMULATIVE

    @property
    def doubts(self) -> Doubts:
        """There are none where the user asks for the textbook's errors."""
        is_plain = self.errors == "constant" or self.absolute_sigma or self.covariance is not None
        dependence = NONE if is_plain and self.dependence == AUTO else self.dependence
        is_open = not self.absolute_sigma
        return Doubts(dependence, growth=self.errors == AUTO and is_open, level=is_open)

    @property
    def needs_table(self) -> bool:
        """Whether arrays must be read as the columns of one."""
        return bool(self.dose or self.sigma_x or self.covariance is not None)

    @property
    def dose_column(self) -> str | None:
        return self.dose and self.dose.partition("=")[0].strip()

    @property
    def dosed_state(self) -> str | None:
        return (self.dose or "").partition("=")[2].strip() or None

    @property
    def n_threads(self) -> int:
        return usable_cores() if self.threads in (None, -1) else int(self.threads or 1)


@dataclass(frozen=True, kw_only=True)
class Pooling:
    population: bool = option(
        False, "Each view's values are drawn from a fitted distribution.", _POOLED
    )
    group: str | None = option(
        None, "A population with typical values for each level of this.", _POOLED, "COL"
    )
    distribution: ByName = option(
        (), "A value is log or normal in the population.", ("formula",), "NAME=KIND"
    )
    correlated: bool = option(False, "Fit the population's correlations, however weak.", _POOLED)
    uncorrelated: bool = option(False, "Fit none of them, however strong.", _POOLED)


@dataclass(frozen=True, kw_only=True)
class Searching(SearchOptions):
    template: str | None = option(
        None, 'Search only for the f of a law, such as "A*exp(-k*t) + f(t)".', ALWAYS, "EXPR"
    )
    rates: bool = option(False, "Search for the rates at which the y columns change.", ("native",))
    no_library: bool = option(False, "Let no named law compete with the search.", ALWAYS)
    skip_law: Sequence[str] = option((), "Leave out this named law.", NATIVE_ONLY, "NAME")
    field: str | None = option(None, "Favour the named laws of this field.", ("native",), "NAME")
    rival: Sequence[str] = option(
        (), "Set this formula against the laws that are found.", NATIVE_ONLY, "FORMULA"
    )
    limit_at: Sequence[str] = option(
        (), "What the law must do at a place, as t=0:1 or c=inf:finite.", NATIVE_ONLY, "COL=X:Y"
    )
    engine: str = option("native", "Any but native runs in its conda env.", SEARCHES, "NAME")
    max_size: int | None = option(
        None, "Most nodes in a law. By default 20, and more for several inputs.", SEARCHES, "N"
    )
    max_params: int | None = option(
        None,
        "Most parameters, fitted to each view. By default 3, or as the data need.",
        SEARCHES,
        "N",
    )
    max_constants: int | None = option(
        None, "Most constants, shared by all views. By default 3.", SEARCHES, "N"
    )
    operators: str | Sequence[str] = option(
        _SMOOTH, f"What a law may be made of. Also available: {_FURTHER}.", SEARCHES, "LIST"
    )
    seconds: float | None = option(None, "Search for this long at most.", SEARCHES, "S")

    @property
    def bred_params(self) -> int:
        """The most that a search engine may use."""
        return 3 if self.max_params is None else self.max_params

    @property
    def operator_names(self) -> tuple[str, ...]:
        """`operators` may hold signs, and may be one string such as "+,*,exp"."""
        given = self.operators
        return operator_names(re.findall(r"[^,\s]+", given) if isinstance(given, str) else given)


@dataclass(frozen=True, kw_only=True)
class Reporting:
    derive: ByName = option((), "Also report this, such as half=log(2)/k.", ALWAYS, "NAME=EXPR")
    reference: str | None = option(
        None, "Report each view's values as ratios to this one's.", ALWAYS, "LABEL"
    )


@dataclass(frozen=True, kw_only=True)
class Plotting:
    overlay: bool = option(False, "Plot all views in one panel.", ALWAYS)
    mean_sd: bool = option(False, "Plot replicates as their mean ± SD.", ALWAYS)
    log_x: bool | None = option(None, "Plot the inputs on a logarithmic axis.", ALWAYS)
    log_y: bool | None = option(None, "Plot y on a logarithmic axis.", ALWAYS)
    linear: bool = option(False, "Plot on linear axes, also over many decades.", ALWAYS)
    x_label: str | None = option(None, "Of the horizontal axis.", ALWAYS, "TEXT")
    y_label: str | None = option(None, "Of the vertical axis.", ALWAYS, "TEXT")
    size: str | Sequence[float] | None = option(None, "Of the figure, in inches.", ALWAYS, "WxH")
    order: Sequence[str] = option(
        (), "Plot this view next. Repeat it for several.", ALWAYS, "LABEL"
    )
    extend: float = option(
        0.0, "Plot beyond the data, by this share of their range.", ALWAYS, "SHARE"
    )

    @property
    def inches(self) -> tuple[float, float] | None:
        if self.size is None:
            return None
        with suppress(TypeError, ValueError):
            parts = (
                re.split("[x\N{MULTIPLICATION SIGN},]", self.size.lower())
                if isinstance(self.size, str)
                else self.size
            )
            width, height = map(float, parts)
            if 2 <= width <= _LARGEST_FIGURE and 2 <= height <= _LARGEST_FIGURE:
                return width, height
        raise UserError(
            f"--size takes a width and a height from 2 to {_LARGEST_FIGURE} inches, such as 3.5x3, "
            f"and not {self.size!r}."
        )

    def check_looks(self) -> None:
        _ = self.inches
        if not 0 <= self.extend <= _FURTHEST:
            raise UserError(f"--extend takes a share from 0 to {_FURTHEST}, not {self.extend}.")


OF_ONE_FIGURE = ("linear", "x_label", "y_label", "size", "order", "extend")


@dataclass(frozen=True, kw_only=True)
class FitOptions(Searching, Plotting, Reporting, Pooling, Reading, Fitting):
    @classmethod
    def of(cls, **given: Any) -> Self:
        """Those that a user has spelled out. One text may stand for a list of one."""
        known = {one.name: one for one in fields(cls)}
        for name, value in given.items():
            if name not in known:
                raise unknown_name("option", name, known)
            if isinstance(value, str) and known[name].type == Sequence[str]:
                given[name] = [value]
        if isinstance(by_value := given.get("shared"), Mapping):
            given["shared"] = [
                name if column is None else f"{name}={column}" for name, column in by_value.items()
            ]
        for name in ("reference", "trials", "sigma_x", "group", "dose", "measured"):
            if given.get(name) is not None:
                given[name] = str(given[name])
        options = cls(**{name: value for name, value in given.items() if value is not None})
        options.check([name for name, value in given.items() if value is not None])
        return options

    @classmethod
    def differing(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        """Those that aren't at their defaults."""
        return {
            name: value for name, value in values.items() if not _is_same(value, getattr(cls, name))
        }

    def changed(self, names: Collection[str]) -> list[str]:
        """Those of these options that aren't at their defaults."""
        return [*self.differing({name: getattr(self, name) for name in names})]

    @property
    def shared_within(self) -> dict[str, str]:
        """The column for each value that views share within its levels."""
        parts = (one.partition("=") for one in self.shared)
        return {name.strip(): column.strip() for name, sign, column in parts if sign}

    @property
    def level_columns(self) -> list[str]:
        return [*dict.fromkeys(filter(None, [self.group, *self.shared_within.values()]))]

    @property
    def asks_for_population(self) -> bool:
        return bool(
            self.population
            or self.group
            or self.distribution
            or self.correlated
            or self.uncorrelated
        )

    @property
    def weighs_laws(self) -> bool:
        """Whether evidence chooses the law, and not a criterion that the user has named."""
        return (
            self.source in NATIVE_ONLY
            and self.select == "tempered"
            and self.aggregation in (None, "mean", "sum")
        )

    @property
    def weighing_seconds(self) -> float | None:
        """What a time limit leaves for the laws that meet the search's."""
        is_needed = self.source == "native" and (self.weighs_laws or not self.no_library)
        return min(_WEIGHING_SHARE * self.seconds, 15) if self.seconds and is_needed else None

    def for_the_search(self) -> Self:
        return replace(self, seconds=self.seconds and self.seconds - (self.weighing_seconds or 0))

    @property
    def source(self) -> Source:
        if self.formula is not None or self.law is not None:
            return "formula"
        if self.template is not None:
            return "template"
        return "native" if self.engine == "native" else "engine"

    def check(self, given: Collection[str] = ()) -> None:
        """Refuses what would otherwise be dropped quietly, as any idle option that was `given`."""
        if self.select not in CRITERIA:
            raise unknown_name("criterion", self.select, CRITERIA)
        if self.threads is not None and self.threads < 1 and self.threads != -1:
            raise UserError(f"threads must be 1 or more, or -1 for all cores, not {self.threads}.")
        check_level(self.level)
        self.check_looks()
        if self.dependence not in DEPENDENCES:
            raise unknown_name("dependence", self.dependence, DEPENDENCES)
        if self.covariance is not None and (self.doubts.is_named or self.errors != AUTO):
            raise UserError(
                "--covariance gives the whole noise. Leave out --dependence and --errors."
            )
        if self.limit is not None and not np.isfinite(self.limit):
            raise UserError(f"--limit needs a finite number, not {self.limit}.")
        if not 0 <= self.random_state < 2**32:
            raise UserError(f"The seed must be from 0 to {2**32 - 1}, not {self.random_state}.")
        if self.top < 0:
            raise UserError(f"top must be 0 or more, not {self.top}.")
        if sum(one is not None for one in (self.formula, self.law, self.template)) > 1:
            raise UserError(
                "Give one of --formula, --law and --template. To weigh several, use compare."
            )
        names = [one.partition("=")[0].strip() for one in self.shared]
        for name in self.shared_within:
            if names.count(name) > 1 or not self.shared_within[name] or self.source == "template":
                raise UserError(
                    f"Give --shared {name}=COL once, with a column, and for a given law."
                )
        if self.aggregation and (self.asks_for_population or self.shared_within):
            raise UserError("--aggregation doesn't go with a population or with --shared NAME=COL.")
        if self.dose and self.source == "native" and not self.rates:
            raise UserError("--dose adds to a state, so it needs --rates, or a given rate law.")
        if (self.rival or self.limit_at) and self.source in NATIVE_ONLY and not self.weighs_laws:
            raise UserError(
                "--rival and --limit-at need a search that chooses by evidence. Leave out --select "
                "and --aggregation."
            )
        if self.correlated and self.uncorrelated:
            raise UserError("Give --correlated or --uncorrelated, not both.")
        if self.field is not None and self.no_library:
            raise UserError("--field favours named laws, and --no-library leaves them out.")
        if self.template is not None and self.engine != "native":
            raise UserError("--template needs the native engine.")
        if (
            self.library
            and self.law is None
            and (self.no_library or self.source in ("formula", "engine"))
        ):
            raise UserError(
                "--library is for --law and for the native search, without --no-library."
            )
        given = {*given, *self.differing(vars(self))}
        of_formulas = {one.name for one in fields(Searching)} - {*_OF_RATE_SEARCHES} | {
            "aggregation"
        }
        if self.rates and self.source == "native" and (others := sorted(given & of_formulas)):
            raise UserError(
                f"--{others[0].replace('_', '-')} doesn't apply to --rates. Leave it out."
            )
        idle = [
            flag_of(one)
            for one in fields(self)
            if one.name in given and self.source not in one.metadata["applies_to"]
        ]
        if idle:
            user = "a formula" if self.source == "formula" else f"the engine {self.engine}"
            user = "a search, only to a given law" if self.source == "native" else user
            verb, them = ("doesn't", "it") if len(idle) == 1 else ("don't", "them")
            raise UserError(f"{' and '.join(idle)} {verb} apply to {user}. Leave {them} out.")


def _is_same(value: Any, default: Any) -> bool:
    if default is None:
        return value is None
    return bool((tuple(value) if isinstance(value, list | dict | np.ndarray) else value) == default)
