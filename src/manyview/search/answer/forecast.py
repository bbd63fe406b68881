"""Gives the chosen law the other laws that its bands and its forecast rest on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from manyview.core.views import Floats, View
from manyview.estimation.discrepancy import with_discrepancy
from manyview.estimation.maximum import Fit
from manyview.model.inference import Inference
from manyview.model.model import Model
from manyview.model.names import Names
from manyview.model.scales import Scales
from manyview.search.answer.design import next_measurements
from manyview.search.answer.finishing import Entry, Finisher
from manyview.search.discover.proposal import Proposal

IN_BANDS = 0.003  # the least weight of a law that they cover
_IF_WILD = 0.2  # the factor on the share of a law that runs wild on every way out of the data


def with_forecast(
    chosen: Model, entries: Sequence[Entry], finisher: Finisher, exact_at: Floats | None
) -> tuple[Model, float | None]:
    """Also the share of the chosen law's residuals that is noise. That law is the first entry.

    If it is more likely true than not, it keeps its weight as an exact law. The rest goes to all
    finalists, each with what it misses. Their evidence would trust the best one far too much beyond
    the rows. So they are weighted by the inverse of their error on the held-out edge, and less if
    they run wild.
    """
    assert chosen.inference
    views, scales, noise_share = finisher.views, Scales.of(finisher.views), None
    edges = np.array([entry.edge or 1.0 for entry in entries])
    wildness = np.array([entry.candidate.wildness if entry.candidate else 0.0 for entry in entries])
    shares = np.nan_to_num(edges.min() / edges, nan=1.0) * _IF_WILD**wildness
    laws: list[tuple[float, Model]] = []
    for entry, share in zip(entries, (shares / shares.sum()).tolist(), strict=True):
        if share < IN_BANDS and entry is not entries[0]:
            continue
        spec, method = entry.spec, replace(finisher.method.of(entry.spec), structure=None)
        fit = Fit.at(method.problem(spec.free_tree, views), spec.table(len(views)))
        if inexact := with_discrepancy(fit, scales, exact_at=exact_at):
            scatters = {view.name: own for view, own in zip(views, inexact.views, strict=True)}
            known = replace(chosen.inference, bounds=method.bounds, views=scatters, scales=scales)
            laws.append((share, _with_inference(entry, views, known)))
            noise_share = inexact.noise_share if entry is entries[0] else noise_share
    weight = entries[0].weight if entries[0].weight > 0.5 else IN_BANDS
    total = sum(share for share, _ in laws)
    alternatives = [((1 - weight) / weight * share / total, law) for share, law in laws if share]
    return replace(chosen, alternatives=alternatives), noise_share


def _with_inference(entry: Entry, views: Sequence[View], known: Inference) -> Model:
    """With numbers in place of any fixed values."""
    model = entry.spec.free_model(views)
    labels = {key: name for key, name in entry.model.names.symbols.items() if key in model.symbols}
    known = replace(known, fixed=(), unsure=(), structure=None)
    return replace(model, names=Names(symbols=labels), inference=known)


def with_shortlist_in_bands(proposal: Proposal, views: Sequence[View]) -> Proposal:
    """And with advice on what to measure next. A model that has a forecast keeps that."""
    listed = [
        law
        for law in proposal.selection.shortlist
        if (law.weight or 0) >= IN_BANDS and law.model.inference
    ]
    if len(listed) < 2 or listed[0] is not proposal.selection.chosen:
        return proposal
    chosen, weights = listed[0], [law.weight or 0 for law in listed]
    others = [((law.weight or 0) / weights[0], law.model) for law in listed[1:]]
    model = replace(chosen.model, alternatives=chosen.model.alternatives or others)
    covered = replace(chosen, model=model)
    is_open = proposal.verdict and proposal.verdict.kind != "no_law"
    return replace(
        proposal,
        selection=proposal.selection.mapped(lambda law: covered if law is chosen else law),
        next=next_measurements([law.model for law in listed], weights, views) if is_open else (),
    )
