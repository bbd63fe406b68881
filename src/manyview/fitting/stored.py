"""A result as one JSON file: its model, with the rest under the key `result`.

Errors, intervals and goodness follow from the model and the rows, and are worked out on reading.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from manyview.core.files import check_format, finite_or_none, read_json, write_json
from manyview.core.views import BY_ROW, Dataset, View
from manyview.data.layouts.summaries import places_in_runs
from manyview.errors import UserError
from manyview.estimation.fitting import Method
from manyview.expression.system import System
from manyview.fitting.findings import Findings
from manyview.inference.earlier import Earlier
from manyview.inference.population_estimate import estimate_of
from manyview.model.covariance.doubts import Doubts
from manyview.model.families import family_named, suited_to
from manyview.model.inference import Inference
from manyview.model.model import Model
from manyview.search.conditions.conditioning import (
    Conditioning,
    Contender,
    Dependence,
    Effect,
    Miss,
)
from manyview.search.discover.proposal import Measurement, NamedScore, Naming, Proposal, Verdict
from manyview.specifying.options import FitOptions, Plotting
from manyview.stats.selection import Scored, Selection

Code = Callable[..., Any] | None  # of a law that is a Python function

FORMAT = 2
FILE = "result.json"
_UNDEFINED = (
    -1.0
)  # stands for an infinite error on the edge, since null means that there is no edge

_SHOWN_OPTIONS = ("level", "select", "top", "errors", "derive", "reference", *vars(Plotting()))

# Of a dataset. Its schedules stand in the model, and the rest only served to set up the law.
_IN_THE_MODEL = ("held", "schedules", "doses", "dosed", "starts_empty", "header", "n_positions")


def write(path: Path, findings: Findings) -> None:
    estimate, proposal, conditioning = findings.estimate, findings.proposal, findings.conditioning
    content = {
        "format": FORMAT,
        "data": _dataset_to_dict(findings.dataset),
        "options": {name: getattr(findings.options, name) for name in _SHOWN_OPTIONS},
        "errors": estimate.family.base.NAME,
        "earlier": estimate.earlier,
        "aggregation": estimate.method.aggregation,
        "selection": _numbered(findings.selection),
        "curves": _numbered(proposal.selection) if conditioning else None,
        "naming": asdict(proposal.naming),
        "ended_by": proposal.ended_by,
        "agreement": proposal.agreement,
        "verdict": proposal.verdict,
        "next": proposal.next,
        "conditioning": conditioning,
        "warnings": findings.warnings,
    }
    write_json(path, estimate.model.to_dict() | {"result": _plain(content)})


def read(path: Path, function: Code = None) -> Findings:
    path = path / FILE if path.is_dir() else path
    content = read_json(path)
    try:
        model = Model.from_dict(content, function)
        if "result" not in content:
            raise UserError("It holds only a model, which Model.load reads.")
        check_format(content["result"], "result", FORMAT)
        return Findings(**_parts(model, content["result"], function))
    except UserError as error:
        raise UserError(f"{path}: {error}") from error
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise UserError(
            f"{path}: its `result` is damaged. Model.load still reads the law."
        ) from error


def _plain(thing: Any) -> Any:
    """An infinite or unknown number becomes null."""
    if isinstance(thing, Model):
        return thing.alone().to_dict()
    if isinstance(thing, np.ndarray) and np.isfinite(thing).all():
        return thing.tolist()
    if hasattr(thing, "__dataclass_fields__"):
        thing = {one.name: getattr(thing, one.name) for one in fields(thing)}
    if isinstance(thing, Mapping):
        return {key: _plain(value) for key, value in thing.items()}
    if isinstance(thing, list | tuple | np.ndarray):
        return [*map(_plain, thing)]
    thing = thing.item() if isinstance(thing, np.generic) else thing
    return finite_or_none(thing) if isinstance(thing, float) else thing


def _numbered(selection: Selection) -> dict[str, Any]:
    """Each law once, the chosen first, and the groups as places among them."""
    place = {id(one): at for at, one in enumerate(selection.everything)}
    groups = {
        name: [place[id(one)] for one in getattr(selection, name)]
        for name in ("front", "top", "rivals", "shortlist")
    }
    laws = [
        replace(law, edge=_UNDEFINED) if law.edge == math.inf else law
        for law in selection.everything
    ]
    return {"laws": laws, **groups}


def _parts(model: Model, content: dict[str, Any], function: Code) -> dict[str, Any]:
    dataset, known = _dataset(content["data"], model), model.inference or Inference()
    options = FitOptions(
        **{name: own for name, own in content["options"].items() if name in _SHOWN_OPTIONS}
    )
    options = replace(options, group=model.population.group if model.population else None)
    family = suited_to(
        dataset, family_named(content["errors"] or "constant", known.learned), known.robust
    )
    earlier = Earlier(**content["earlier"]) if content.get("earlier") else None
    declared = earlier.declared(model) if earlier else model.declared
    method = Method(content["aggregation"], family, declared, doubts=known.doubts)
    method = replace(method, structure=known.structure, between=known.between, unsure=known.unsure)
    method = replace(method, matrix=dataset.covariance)
    if content["format"] == 1:
        method = replace(method, doubts=Doubts(factor=float(content["widening"])))
    estimate = estimate_of(model, dataset.views, method, options.level, earlier)
    if known.views:  # worked out again, its last digits would depend on the processor
        estimate.model = model
    selection, naming = _selection(content["selection"], function), Naming(**content["naming"])
    other = naming.runner_up
    naming = replace(
        naming, runner_up=other and _named_score(other), scores=[*map(_named_score, naming.scores)]
    )
    curves = _selection(content["curves"], function) if content["curves"] else selection
    return {
        "dataset": dataset,
        "options": options,
        "estimate": estimate,
        "selection": selection,
        "proposal": Proposal(
            curves,
            naming,
            None,
            content["ended_by"],
            tuple(content["agreement"]),
            Verdict(**content["verdict"]) if content.get("verdict") else None,
            [Measurement(**one) for one in content.get("next", ())],
        ),
        "conditioning": content["conditioning"]
        and _conditioning(content["conditioning"], function),
        "warnings": content["warnings"],
    }


def _named_score(content: Any) -> NamedScore:
    return NamedScore(**content | {"lost_by": _number(content["lost_by"])})


def _dataset_to_dict(dataset: Dataset) -> dict[str, Any]:
    return {name: part for name, part in vars(dataset).items() if name not in _IN_THE_MODEL}


def _dataset(content: dict[str, Any], model: Model) -> Dataset:
    parts: dict[str, Any] = {
        name: tuple(part) if isinstance(part, list) else part
        for name, part in content.items()
        if name not in _IN_THE_MODEL
    }
    views = tuple(_view(view, parts.get("is_summarised", False)) for view in content["views"])
    if parts.get("covariance"):
        parts["covariance"] = np.array(parts["covariance"], float)
    known = model.tree.schedules if isinstance(model.tree, System) else {}
    schedules = {view.name: known[view.name] for view in views if view.name in known}
    return replace(Dataset(**parts), views=views, held=model.names.held, schedules=schedules)


def _view(content: dict[str, Any], is_summarised: bool) -> View:
    parts: list[Any] = [content.get(name) and np.array(content[name], float) for name in BY_ROW]
    view = View(content["name"], *parts)
    if not is_summarised or view.replicate is not None:
        return view
    # A file without the count has the stand-ins for one mean as a run of equal inputs.
    is_first = np.any(np.diff(view.X, axis=0, prepend=np.nan) != 0, axis=1)
    return replace(view, replicate=places_in_runs(is_first))


def _selection(content: dict[str, Any], function: Code) -> Selection:
    laws = [
        Scored(
            Model.from_dict(one["model"], function),
            _number(one["loss"]),
            {name: _number(value) for name, value in one["criteria"].items()},
            one["cost"],
            one.get("weight"),
            one.get("name"),
            math.inf if one.get("edge") == _UNDEFINED else one.get("edge"),
            one.get("is_rival", False),
        )
        for one in content["laws"]
    ]
    return Selection(
        laws[0],
        *([laws[at] for at in content[name]] for name in ("front", "top", "rivals")),
        shortlist=[laws[at] for at in content.get("shortlist", ())],
    )


def _conditioning(content: dict[str, Any], function: Code) -> Conditioning:
    dependences = [
        Dependence(
            one["name"],
            one["values"],
            [*map(_number, one["errors"])],
            one["relation"] and Model.from_dict(one["relation"]),
            [Effect(**effect) for effect in one["effects"]],
            [Contender(**contender) for contender in one.get("shortlist", ())],
        )
        for one in content["dependences"]
    ]
    misses = {
        view: Miss(_number(one["error"]), _number(one["share"]), one["fitted"])
        for view, one in content["left_out"].items()
    }
    return Conditioning(Model.from_dict(content["curve"], function), dependences, misses)


def _number(stored: float | None) -> float:
    return math.inf if stored is None else float(stored)
