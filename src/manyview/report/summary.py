"""A result as blocks of text: the answer, a few closing lines, and the details."""

import math
from collections.abc import Iterator, Sequence

from manyview.core.headers import without_unit
from manyview.core.views import Dataset
from manyview.errors import counted, listed
from manyview.expression.system import System
from manyview.fitting.findings import Findings
from manyview.inference.estimate import Estimate
from manyview.report import explanations, population, shortlist
from manyview.report.frames import ALL_VIEWS
from manyview.report.noise import noise_lines
from manyview.report.tables import Block, Table, text_table
from manyview.report.values import Values
from manyview.specifying.declared import named_pairs
from manyview.stats.selection import Scored

_FEW_VIEWS, _MOST_VIEWS, _MOST_NAMED = 6, 30, 8
_CRITERIA = {"tempered": "Δ length", "mdl": "MDL", "bic": "BIC", "aic": "AIC"}
_GOODNESS = {
    "rows": ("rows", "d"),
    "dof": ("dof", "d"),
    "rss": ("RSS", ".4g"),
    "r2": ("R²", ".4f"),
    "chi2": ("χ²", ".4g"),
    "p": ("p", ".2g"),
}


def blocks_of(result: Findings, verbose: bool) -> list[Block]:
    warnings = "\n".join(f"Warning: {warning}" for warning in result.warnings)
    blocks = [
        *answer(result, verbose),
        warnings,
        *closing(result, verbose),
        what_was_read(result.dataset),
    ]
    return [*filter(None, blocks)]


def what_was_read(dataset: Dataset) -> str:
    views, n_rows = dataset.views, sum(map(len, dataset.views))

    def column(name: str) -> str:
        unit = dataset.units.get(name)
        return f"{name} ({unit})" if unit and without_unit(name) == name else name

    inputs = [one for one in dataset.without_conditions().given_inputs if one not in dataset.held]
    outputs = listed([*map(column, dataset.outputs or [dataset.output])])
    rows = counted(n_rows, "measurement" if dataset.outputs else "row")
    roles = f"{outputs} against {', '.join(map(column, inputs))}"
    lines = [f"{counted(len(views), 'view')}, {rows}: {roles}"]
    if dataset.conditions:
        lines[0] += f", at each {listed([*map(column, dataset.conditions)])}"
    if dataset.held:
        lines[0] += f", with {listed([*map(column, dataset.held)])} held from row to row"
    if dataset.dose_column:
        lines[0] += f", after {_doses_of(dataset, column(dataset.dose_column))}"
    if dataset.sigma_column:
        lines[0] += f", with errors from {dataset.sigma_column}"
    if dataset.sigma_x_column:
        lines[0] += (
            f", with errors in {without_unit(dataset.inputs[0])} from {dataset.sigma_x_column}"
        )
    if dataset.covariance is not None:
        lines[0] += ", with a covariance matrix"
    if dataset.trials_column:
        lines[0] += f", as a share of {dataset.trials_column}"
    if dataset.is_summarised:
        lines[0] += ", from means with their SD and N"
    if dataset.origins:
        lines[0] += ", with dates counted from " + dataset.origins.get("", "each view's first")
    left_out = [
        *([counted(dataset.rows_left_out, "row")] if dataset.rows_left_out else []),
        *(f"the column {name}" for name in dataset.unused),
        *dataset.left_out,
    ]
    if left_out[_MOST_NAMED:]:
        left_out[_MOST_NAMED:] = [f"{len(left_out) - _MOST_NAMED:,} more"]
    if left_out:
        lines[0] += f". Left out: {listed(left_out)}."
    if len(views) > 1 or dataset.view_column:
        named = [f"{view.name} ({len(view):,})" for view in views[:_MOST_NAMED]]
        if len(views) > _MOST_NAMED:
            named.append(f"{len(views) - _MOST_NAMED:,} more")
        source = f", from the column {dataset.view_column}" if dataset.view_column else ""
        lines.append(f"Views{source}: {listed(named)}")
    return "\n".join(lines)


def _doses_of(dataset: Dataset, column: str) -> str:
    periods = [period for own in dataset.schedules.values() for period in own]
    doses = [dose for period in periods for dose in period.doses]
    counts = {
        "infused": sum(dose.duration > 0 for dose in doses),
        "at steady state": sum(dose.interval > 0 for dose in doses),
    }
    details = [f"{count:,} {kind}" for kind, count in counts.items() if count]
    details += [f"in {len(periods):,} periods"] if len(periods) > len(dataset.schedules) else []
    shown = f" ({', '.join(details)})" if details else ""
    return f"{counted(len(doses), 'dose')} from {column}{shown}"


def answer(result: Findings, verbose: bool) -> Iterator[Block]:
    """The law and its values. Its warnings belong right after."""
    yield "\n".join(
        [
            str(result.model).replace("; ", "\n")
            if isinstance(result.model.tree, System) or result.model.names.definitions
            else str(result.model),
            *explanations.name_lines(result, verbose),
            *explanations.master_lines(result),
            *shortlist.closeness_lines(result),
            *shortlist.verdict_lines(result),
        ]
    )
    yield from explanations.relation_blocks(result)
    values, most_views = Values(result.estimate), None if verbose else _MOST_VIEWS
    if result.estimate.population:
        yield from population.blocks(result, result.estimate)
        most_views = most_views and (
            _FEW_VIEWS if result.estimate.population.is_random else most_views
        )
    derived, ratios = result.derivations
    asked = {name for name, _ in named_pairs(result.options.derive, "--derive")}
    if (
        not verbose and len(result.dataset.views) > _FEW_VIEWS
    ):  # or the library's would take a screen
        derived = {name: column for name, column in derived.items() if name in asked}
    yield from values.blocks(most_views, verbose)
    yield from values.derived_blocks(derived, "", most_views)
    yield from values.derived_blocks(
        ratios,
        f"As a multiple of {result.options.reference}'s",
        most_views,
        result.options.reference,
    )
    if result.second_minimum is not None:
        yield from values.other_minimum(result.second_minimum, None if verbose else _FEW_VIEWS // 2)


def closing(result: Findings, verbose: bool, n_top: int = 0) -> Iterator[Block]:
    """How well it fits and how sure the search is, and if `verbose` all the rest."""
    estimate, selection = result.estimate, result.proposal.selection
    lines = [
        *noise_lines(estimate),
        _fit_line(estimate),
        *(() if verbose else shortlist.brief_lines(result)),
        *explanations.other_name_lines(result),
    ]
    rivals = [] if selection.shortlist else selection.rivals
    if rivals and not verbose:
        others = counted(len(rivals), "other law")
        lines.append(f"The data can hardly tell it from {others}, which --verbose lists.")
    yield "\n".join(lines)
    yield from shortlist.blocks(result, verbose)
    yield from explanations.left_out_blocks(result, verbose)
    if verbose:
        yield _goodness(estimate)
        yield "\n".join(
            [*_method(estimate), f"Size {result.model.size}, MDL {estimate.criteria.mdl:.1f}."]
        )
        if rivals:
            yield _models("The data can hardly tell it from", rivals, result)
        if len(selection.front) > 1:
            yield _models("The best law of each size", selection.front, result)
    if n_top:
        yield _models("The laws of lowest loss", selection.top[:n_top], result)


def _fit_line(estimate: Estimate) -> str:
    overall = {name: column[-1] for name, column in estimate.goodness.items()}
    figures = [f"R² {overall['r2']:.4f}"] if math.isfinite(overall["r2"]) else []
    if "chi2" in overall and overall["dof"] > 0:
        figures.append(f"χ² {overall['chi2']:.4g} on {overall['dof']} dof (p {overall['p']:.2g})")
    criteria = estimate.criteria
    figures += [
        f"log-likelihood {criteria.log_likelihood:.1f}",
        f"AIC {criteria.aic:.1f}",
        f"BIC {criteria.bic:.1f}",
    ]
    return f"Fit: {', '.join(figures)}."


def _goodness(estimate: Estimate) -> Table:
    columns = [
        ["" if math.isnan(one) else format(one, _GOODNESS[name][1]) for one in column]
        for name, column in estimate.goodness.items()
    ]
    rows = [*zip([*(view.name for view in estimate.views), ALL_VIEWS], *columns, strict=True)]
    family = estimate.family.base
    title = (
        f"Goodness of fit, from {family.RESIDUAL}s"
        if family.NAME in ("relative", "log")
        else "Goodness of fit"
    )
    return text_table(
        title,
        ["view", *(_GOODNESS[name][0] for name in estimate.goodness)],
        rows if len(rows) > 2 else rows[1:],
    )


def _method(estimate: Estimate) -> Iterator[str]:
    aggregation = estimate.method.aggregation
    if estimate.population and estimate.population.is_random:
        yield "Fitted by maximum marginal likelihood, with intervals from its curvature."
        return
    if not estimate.n_coefficients or len(estimate.views) == 1:
        return
    if aggregation != "pooled":
        yield f"Shared constants are fitted for the {aggregation} of the views' losses."
    else:
        yield "Shared constants are fitted to all rows together."
        if estimate.views[0].sigma is None:
            yield (
                "Errors take the noise to be the same in all views."
                if estimate.dispersions.is_pooled
                else "The views differ in noise, and the errors allow for that."
            )
    if not estimate.is_profiled:
        yield "With that aggregation, intervals come from the standard errors alone."


def _models(title: str, models: Sequence[Scored], result: Findings) -> Table:
    criterion = result.options.select if result.options.select in _CRITERIA else "mdl"
    rows = [
        [
            ">" if one is result.proposal.selection.chosen else "",
            str(one.model.size),
            f"{one.loss:.2e}",
            f"{one.criteria.get(criterion, 0):.1f}",
            one.model.formula,
        ]
        for one in models
    ]
    return text_table(title, ["", "size", "loss", _CRITERIA[criterion], "law"], rows, words=(0, 4))
