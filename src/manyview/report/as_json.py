"""A result as `manyview fit --json` prints it."""

import math
from collections.abc import Sequence
from typing import Any

from manyview.core.files import finite_or_none
from manyview.fitting.findings import Findings
from manyview.inference.estimate import Estimate
from manyview.report import population
from manyview.search.discover.proposal import NamedScore
from manyview.stats.selection import Scored


def as_json(result: Findings, n_top: int) -> dict[str, Any]:
    def entries(models: Sequence[Scored]) -> list[dict[str, Any]]:
        return [
            {"model": one.model.alone().to_dict()} | _numbers(result.scores(one)) for one in models
        ]

    estimate, proposal, naming = result.estimate, result.proposal, result.proposal.naming
    columns = [column.tolist() for column in estimate.goodness.values()]
    *goodness, overall = (
        _numbers(dict(zip(estimate.goodness, row, strict=True)))
        for row in zip(*columns, strict=True)
    )
    content: dict[str, Any] = {
        "model": result.model.to_dict(),
        "name": result.name,
        "front": entries(result.front),
        "rivals": entries(result.rivals),
        "intervals": _intervals(estimate),
        "goodness": {
            "all": overall,
            "views": {view.name: one for view, one in zip(estimate.views, goodness, strict=True)},
        },
        "noise": {
            "family": estimate.family.base.NAME or "sigma",
            "robust": estimate.family.is_robust,
            "dependence": estimate.dependence,
            "level": finite_or_none(estimate.noise_level),
            **vars(estimate.family.base),
        },
        "log_likelihood": finite_or_none(result.log_likelihood),
        "warnings": result.warnings,
    }
    if proposal.verdict:
        listed = zip(entries(result.shortlist), result.shortlist, strict=True)
        content |= {
            "verdict": result.verdict,
            "shortlist": [
                entry | {"weight": one.weight, "name": one.name} for entry, one in listed
            ],
            "none_of_these": result.none_of_these,
            "edge": [law | {"error": finite_or_none(law["error"])} for law in result.edge],
            "closeness": {"law": proposal.verdict.misfit, "noise": proposal.verdict.noise},
            "next": result.next,
        }
    views = [view.name for view in estimate.views]
    for key, table in zip(("derived", "ratios"), result.derivations, strict=True):
        if table:
            content[key] = {
                name: {
                    view: _numbers(dict(zip(("value", "low", "high"), row, strict=True)))
                    for view, row in zip(views, column.tolist(), strict=True)
                }
                for name, column in table.items()
            }
    for name, by_group in result.typical_derived.items():
        content["derived"][name] |= {
            group: _numbers(dict(zip(("value", "low", "high"), row, strict=True)))
            for group, row in by_group.items()
        }
    if estimate.population:
        content["population" if estimate.population.is_random else "shared"] = population.as_json(
            estimate, result.options.reference
        )
    if result.second_minimum is not None:
        labels = [result.model.labels()[name] for name in estimate.names]
        rows = zip(views, result.second_minimum.tolist(), strict=True)
        content["second_minimum"] = {
            view: dict(zip(labels, row, strict=True))
            for view, row in rows
            if not math.isnan(row[0])
        }
    if (other := naming.runner_up) or naming.tied:
        runner_up, scores = other and _named_score(other), [*map(_named_score, naming.scores)]
        content["library"] = {"tied": naming.tied, "runner_up": runner_up, "scores": scores}
    if conditioning := result.conditioning:
        content["conditions"] = {
            "curve": conditioning.curve.to_dict(),
            "relations": {
                one.name: one.relation and one.relation.formula for one in conditioning.dependences
            },
            "shortlists": {
                own.name: [*map(vars, own.shortlist)]
                for own in conditioning.dependences
                if own.shortlist
            },
            "effects": {
                one.name: {
                    effect.condition: _numbers(
                        {key: value for key, value in vars(effect).items() if key != "condition"}
                    )
                    for effect in one.effects
                }
                for one in conditioning.dependences
                if one.effects
            },
            "left_out": {
                view: None if one.fitted else finite_or_none(one.error)
                for view, one in conditioning.left_out.items()
            },
        }
    elif proposal.ended_by:
        agreeing, searches = proposal.agreement
        content["search"] = {"ended_by": proposal.ended_by, "agreeing": agreeing, "of": searches}
    return content | ({"top": entries(result.top[:n_top])} if n_top else {})


def _named_score(one: NamedScore) -> dict[str, Any]:
    return {
        "name": one.name,
        "lost_by": finite_or_none(one.lost_by),
        "obstacle": one.obstacle or None,
    }


def _numbers(figures: dict[str, Any]) -> dict[str, Any]:
    return {
        name: one if isinstance(one, int) else finite_or_none(one) for name, one in figures.items()
    }


def _intervals(estimate: Estimate) -> dict[str, Any]:
    by_view = [
        {name: [*map(finite_or_none, ends)] for name, ends in zip(estimate.names, row, strict=True)}
        for row in estimate.intervals.tolist()
    ]
    model, fixed = estimate.model, {name: [one, one] for name, one in estimate.fixed.items()}
    return {
        "constants": {name: (by_view[0] | fixed)[name] for name in model.constant_names},
        "parameters": {
            view.name: {name: ends[name] for name in model.parameter_names}
            for view, ends in zip(estimate.views, by_view, strict=True)
        },
    }
