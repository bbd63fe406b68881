"""A population as text, as rows of a table and as JSON."""

import math
from collections.abc import Iterator
from typing import Any

from manyview.core.files import finite_or_none
from manyview.core.headers import without_unit
from manyview.data.values.units import value_units
from manyview.errors import counted, listed
from manyview.fitting.findings import Findings
from manyview.inference.estimate import Estimate
from manyview.inference.population import Figure, contrasts, slopes, spread_interval
from manyview.model.population import Population, Term
from manyview.report.rounding import Rounded
from manyview.report.tables import Block, Table, text_table

COLUMNS = ["name", "what", "of", "value", "stderr", "low", "high", "p"]


def blocks(result: Findings, estimate: Estimate) -> Iterator[Block]:
    population, level = _population_of(estimate), estimate.level
    title, own = f"{100 * level:g}% interval", _own_names(estimate)
    typical = {term: one for term, one in estimate.typical_values().items() if term.name in own}
    if not population.is_random:
        rows = [[own[term.name], _for(term), *_shown(one)] for term, one in typical.items()]
        yield text_table("", ["", "shared within", "value", title], rows, (0, 1))
        return
    rows, shrinkage, has_levels = [], estimate.shrinkage, bool(population.levels)
    spreads = population.spreads
    for term, one in typical.items():
        rows.append(
            [own[term.name], *([_for(term)] if has_levels else []), *_shown(one), *[""] * 3]
        )
        if term.name in spreads:
            spread = f"{spreads.pop(term.name):.3g} ({population.links[term.name].name})"
            ends = "{:.3g} to {:.3g}".format(*spread_interval(population, term.name, level))
            rows[-1][-3:] = spread, ends, f"{shrinkage[term.name]:.0%}" if shrinkage else ""
    centres = {
        term.column: f"{without_unit(str(term.column))} = {term.centre:g}"
        for term in slopes(population, level)
    }
    caption = f"The population of {counted(len(estimate.views), 'view')}"
    caption = "The population, as it was fitted before" if population.is_refitted else caption
    caption += f", at {listed([*centres.values()])}" if centres else ""
    if rows:
        header = [
            "",
            *([""] if has_levels else []),
            "typical",
            title,
            "spread",
            title,
            "shrinkage" if shrinkage else "",
        ]
        yield text_table(caption, header, rows, (0, 1) if has_levels else (0,))
    if lines := [*_remarks(result, estimate)]:
        yield "\n".join(lines)


def _population_of(estimate: Estimate) -> Population:
    assert estimate.population
    return estimate.population


def _own_names(estimate: Estimate) -> dict[str, str]:
    """Those that aren't shared by all views, each with its unit if all views have the same."""
    labels, units, shown = estimate.model.names.symbols, value_units(estimate.model), {}
    for symbol in estimate.free.parameter_names:
        name, (unit, *others) = labels.get(symbol, symbol), {*units[symbol]}
        shown[name] = f"{name} ({unit})" if unit and not others else name
    return shown


def _for(term: Term) -> str:
    return f"{term.column} {term.level}" if term.column else ""


def _shown(figure: Figure) -> list[str]:
    number = Rounded.of(figure.value, figure.stderr)
    return [str(number), f"{number.end(figure.low)} to {number.end(figure.high)}"]


def _effect(figure: Figure) -> str:
    value, ends = _shown(figure)
    return f"{value.partition(' ± ')[0]} ({ends}; p = {figure.p:.2g})"


def _remarks(result: Findings, estimate: Estimate) -> Iterator[str]:
    population, level = _population_of(estimate), estimate.level
    for name in population.without_spread:
        alike = " by views that are alike" if name in _own_names(estimate) else ""
        text = f"The data put the spread of {name} at zero, so it is shared{alike}."
        if math.isfinite(high := spread_interval(population, name, level)[1]):
            text += f" That spread may be up to {high:.3g} ({population.links[name].name})."
        yield text
    if pairs := population.correlations:
        each = (f"{one} and {other} {r:.2f}" for (one, other), r in pairs.items())
        yield f"Correlations: {'; '.join(each)}."
    for term, base, one in contrasts(population, level, result.options.reference):
        link = population.links[term.name]
        sign, suffix = (
            ("/", "")
            if link.is_by_factors
            else ("-", "" if link.name == "normal" else f", on its {link.name} scale")
        )
        yield f"{term.name}, {term.column} {term.level} {sign} {base}: {_effect(one)}{suffix}"
    for term, one in slopes(population, level).items():
        link, column = population.links[term.name], without_unit(str(term.column))
        changed = term.name if link.name == "normal" else f"{link.name}({term.name})"
        if term.in_logs and link.is_by_factors:
            yield f"{term.name} goes as {column} to the power {_effect(one)}"
        else:
            yield f"{changed} changes by {_effect(one)} for each unit of " + (
                f"log({column})" if term.in_logs else column
            )
    for name, by_group in result.typical_derived.items():
        for group, (value, low, high) in by_group.items():
            number = (
                Rounded.of(value, min(value - low, high - value) / 2)
                if math.isfinite(value)
                else None
            )
            figures = (
                f"{number.number(value)} ({number.end(low)} to {number.end(high)})"
                if number
                else "undefined"
            )
            yield f"{name} {group}: {figures}"


def table_rows(estimate: Estimate, reference: str | None) -> list[list[Any]]:
    """Under `COLUMNS`."""
    population, level, nan = _population_of(estimate), estimate.level, math.nan
    rows: list[list[Any]] = [
        [term.name, "typical", _for(term), *one] for term, one in estimate.typical_values().items()
    ]
    if not population.is_random:
        return rows
    spreads = population.spreads | dict.fromkeys(population.without_spread, 0.0)
    errors = [*population.spread_errors, *[nan] * len(population.without_spread)]
    for (name, spread), error in zip(spreads.items(), errors, strict=True):
        rows.append(
            [
                name,
                "spread",
                population.links[name].name,
                spread,
                error,
                *spread_interval(population, name, level),
                nan,
            ]
        )
    rows += [
        [name, "shrinkage", "", share, *[nan] * 4] for name, share in estimate.shrinkage.items()
    ]
    rows += [
        [one, "correlation", other, r, *[nan] * 4]
        for (one, other), r in population.correlations.items()
    ]
    for term, base, one in contrasts(population, level, reference):
        kind = "ratio" if population.links[term.name].is_by_factors else "difference"
        rows.append([term.name, kind, f"{_for(term)} against {base}", *one])
    for term, one in slopes(population, level).items():
        rows.append(
            [term.name, "slope", f"log({term.column})" if term.in_logs else term.column, *one]
        )
    return rows


def for_a_paper(rows: list[list[Any]], level: float) -> Table:
    cells = []
    for name, what, of, *numbers in rows:
        figure = Figure(*numbers)
        value, ends = _shown(figure)
        p = "" if math.isnan(figure.p) else f"{figure.p:.2g}"
        cells.append([name, what, of, value, "" if math.isnan(figure.low) else ends, p])
    return text_table(
        "",
        ["", "", "", "Value ± standard error", f"{100 * level:g}% interval", "p"],
        cells,
        (0, 1, 2),
    )


def as_json(estimate: Estimate, reference: str | None) -> dict[str, Any]:
    """With groups, `typical` is the first one's."""

    def plain(figure: Figure, key: str = "value") -> dict[str, Any]:
        numbers = {
            key: figure.value,
            "stderr": figure.stderr,
            "low": figure.low,
            "high": figure.high,
        }
        numbers |= {} if math.isnan(figure.p) else {"p": figure.p}
        return {name: finite_or_none(one) for name, one in numbers.items()}

    population, level, content = _population_of(estimate), estimate.level, dict[str, Any]()
    shrinkage, spreads = estimate.shrinkage, population.spreads
    for term, one in estimate.typical_values().items():
        own = {
            "spread": spreads.get(term.name, 0.0),
            "scale": population.links[term.name].name,
            "shrinkage": shrinkage.get(term.name),
        }
        entry = content.setdefault(term.name, plain(one, "typical") | own)
        if term.level is not None:
            entry.setdefault("groups", {})[term.level] = plain(one, "typical")
    for term, base, one in contrasts(population, level, reference):
        kind = "ratio" if population.links[term.name].is_by_factors else "difference"
        content[term.name]["groups"][term.level][kind] = plain(one) | {"against": base}
    for term, one in slopes(population, level).items():
        content[term.name].setdefault("conditions", {})[term.column] = plain(one) | {
            "centre": term.centre,
            "in_logs": term.in_logs,
        }
    for pair, r in population.correlations.items():
        for name, other in (pair, pair[::-1]):
            content[name].setdefault("correlations", {})[other] = r
    return content
