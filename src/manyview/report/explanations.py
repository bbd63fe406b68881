"""What a summary says of named laws and of conditions."""

from collections.abc import Iterator, Sequence

import numpy as np

from manyview.errors import listed
from manyview.fitting.findings import Findings
from manyview.model.covariance.structures import SERIAL
from manyview.report.shortlist import percent
from manyview.report.tables import Block, text_table
from manyview.search.conditions.conditioning import Contender, conditions_of
from manyview.search.discover.proposal import SURE

_MOST_ALIASES, _MOST_TIED = 3, 4


def name_lines(result: Findings, verbose: bool) -> Iterator[str]:
    if (naming := result.proposal.naming).name and result.verdict != "no_law":
        known = (
            f" (also called {', '.join(naming.aliases[:_MOST_ALIASES])})" if naming.aliases else ""
        )
        claim = "This is" if result.verdict in (None, "identified") else "It has the form of"
        yield f"{claim} the {naming.name} law{known if verbose else ''}."
        meanings = [f"{name}: {meaning}" for name, meaning in naming.meanings.items()]
        if meanings and (naming.is_claimed or verbose):
            yield "  " + ("\n  " if verbose else "; ").join(meanings)


def other_name_lines(result: Findings) -> Iterator[str]:
    """Those that the shortlist doesn't show."""
    naming, listed_names = result.proposal.naming, {one.name for one in result.shortlist}
    tied = [name for name in naming.tied if name not in listed_names]
    if (other := naming.runner_up) and other.lost_by <= 0 and other.obstacle:
        yield f"The {other.name} law, {other.formula}, would win, but {other.obstacle}."
    elif tied:
        if tied[_MOST_TIED + 1 :]:
            tied[_MOST_TIED:] = [f"{len(tied) - _MOST_TIED} more"]
        yield f"Further named laws that fit about as well: {listed(tied)}."
    elif other and not other.obstacle and not naming.name and other.name not in listed_names:
        yield f"The best named law is {other.name}, but it has little weight."


def master_lines(result: Findings) -> Iterator[str]:
    """How closely the views collapse, with the rows weighted as in the fit, and onto what."""
    estimate, kind = result.estimate, result.model.names.master
    if not kind:
        return
    y = estimate.problem.rows.whole.y
    misses, size = (np.hypot.reduce(own * estimate.weights) for own in (y - estimate.curve, y))
    line = f"The views collapse onto one curve to within {100 * misses / size:.2g}%"
    if estimate.dependence == SERIAL:
        line += ", but their misses run in a pattern, so the collapse may be only approximate"
    yield f"{line}."
    if kind == "smooth":
        yield (
            "No short formula is singled out, so f is a smooth curve. It holds only over the range "
            "that the views span together."
        )
    elif result.shortlist and result.shortlist[0].name:
        yield f"f is the {result.shortlist[0].name} law."


def relation_blocks(result: Findings) -> Iterator[Block]:
    if not (conditioning := result.conditioning):
        return
    conditions, lines = listed(result.dataset.conditions), []
    is_tested = len(np.unique(conditions_of(result.dataset), axis=0)) > 2
    for one in conditioning.dependences:
        if one.relation is None:
            is_partly = any(effect.p < 1 - result.estimate.level for effect in one.effects)
            verb = "is only partly explained" if is_partly else "isn't explained"
            lines.append(f"{one.name} {verb} by {conditions}, and stays free in each view")
            lines += [
                f"  for each unit of {effect.condition} it changes by {effect.slope:.3g} "
                f"({effect.low:.3g} to "
                f"{effect.high:.3g}; p = {effect.p:.2g}), which is {effect.share:.0%} of "
                "its variance"
                for effect in one.effects
            ]
        elif one.relation.formula.rstrip("'") == one.name:
            lines.append(f"{one.name} is the same in all views")
        else:
            lines.append(f"{one.name} = {one.relation.formula}")
            lines += [f"  {_sureness(one.shortlist)}"] if one.shortlist and is_tested else []
    if lines:
        yield "\n  ".join([f"That is {conditioning.curve}, where", *lines])
    else:
        yield f"The law has no parameters for {conditions} to explain."
    if not is_tested:
        yield "Any relation passes through two conditions, so these are untested."


def _sureness(shortlist: Sequence[Contender]) -> str:
    first, *others = shortlist
    verdict = "identified" if first.weight >= SURE else "ambiguous"
    rivals = [f"{other.formula} has {percent(other.weight)}" for other in others]
    return "; ".join([f"{verdict}, with {percent(first.weight)} of the weight", *rivals])


def left_out_blocks(result: Findings, verbose: bool) -> Iterator[Block]:
    if not result.conditioning or not (misses := result.conditioning.left_out):
        return
    rows = [
        [
            view,
            f"{one.error:.3g}",
            f"{one.share:.1%}",
            f"no prediction: {listed(one.fitted)} fitted to it" if one.fitted else "",
        ]
        for view, one in misses.items()
    ]
    if predicted := [(one.error, one.share) for one in misses.values() if not one.fitted]:
        error, share = np.median(predicted, axis=0)
        rows.append(["(median)", f"{error:.3g}", f"{share:.1%}", ""])
        if not verbose:
            yield f"Each view, predicted from the others, is missed by a median {share:.1%} of y."
    if verbose:
        yield text_table(
            "Each view, predicted from the others", ["view", "RMS error", "of y", ""], rows, (0, 3)
        )
