"""What a summary says of named laws and of conditions."""

from collections.abc import Iterator

import numpy as np

from manyview.core.errors import listed
from manyview.fitting.blocks import Block, Grid
from manyview.fitting.findings import Findings
from manyview.model.names import quoted
from manyview.model.text import to_text

_MOST_ALIASES = 3


def relation_texts(findings: Findings) -> dict[str, str | None]:
    """What has taken each parameter's place, or None if it stays free."""
    assert findings.conditioning
    model, sketch = findings.chosen.model, findings.conditioning.sketch
    labels = {symbol: quoted(label) for symbol, label in model.labels().items()}
    spelling = labels | {f".{name}": labels[symbol] for name, symbol in sketch.symbols.items()}
    return {
        one.name: to_text(one.tree, spelling) if one.tree else None
        for one in findings.conditioning.dependences
    }


def name_blocks(findings: Findings) -> Iterator[Block]:
    if law := findings.naming.law:
        meanings = [f"{name}: {one.meaning}" for name, one in law.values.items() if one.meaning]
        known = f" (also called {', '.join(law.aliases[:_MOST_ALIASES])})" * bool(law.aliases)
        yield "\n  ".join([f"This is the {law.name} law{known}.", *meanings])


def other_name_blocks(findings: Findings) -> Iterator[Block]:
    naming, lines = findings.naming, []
    if naming.tied:
        lines.append(f"Named laws that fit about as well: {', '.join(naming.tied)}.")
    if naming.runner_up:
        law, nats, obstacle = naming.runner_up
        unit = "nats" if findings.criterion in ("tempered", "mdl", "simple") else "points"
        verdict = f"lost by {nats:.1f} {unit}" if nats > 0 else f"would win by {-nats:.1f} {unit}"
        but = f"{', and' if nats > 0 else ', but'} {obstacle}" * bool(obstacle)
        other = "other " * bool(naming.law)
        lines.append(f"The best {other}named law is {law.name}, {law.formula}. It {verdict}{but}.")
    yield from ["\n".join(lines)] * bool(lines)


def relation_blocks(findings: Findings) -> Iterator[Block]:
    if not (conditioning := findings.conditioning):
        return
    conditions, lines = (
        listed(findings.chosen.model.names.conditions),
        [f"That is {conditioning.curve}, where"],
    )
    for name, text in relation_texts(findings).items():
        if text is None:
            lines.append(f"{name} isn't explained by {conditions}, and stays free in each view")
        else:
            lines.append(
                f"{name} is the same in all views"
                if text.rstrip("'") == name
                else f"{name} = {text}"
            )
    yield (
        "\n  ".join(lines)
        if lines[1:]
        else f"The law has no parameters for {conditions} to explain."
    )
    if conditioning.has_two_levels:
        yield "Any relation passes through two conditions, so these are untested."


def left_out_blocks(findings: Findings) -> Iterator[Block]:
    if not findings.conditioning or not (misses := findings.conditioning.left_out):
        return
    rows = [
        [
            view,
            f"{one.error:.3g}",
            f"{one.share:.1%}",
            f"no prediction: {listed(one.fitted)} fitted to it" * bool(one.fitted),
        ]
        for view, one in misses.items()
    ]
    if predicted := [(one.error, one.share) for one in misses.values() if not one.fitted]:
        error, share = np.median(predicted, axis=0)
        rows.append(["(median)", f"{error:.3g}", f"{share:.1%}", ""])
    yield Grid(
        "Each view, predicted from the others", ["view", "RMS error", "of y", ""], rows, (0, 3)
    )
