"""Which laws are fitted to all rows, and which of those a user is shown."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from manyview.core.views import View
from manyview.expression.system import System
from manyview.model.law import curves
from manyview.model.model import Model
from manyview.search.answer.finishing import Entry, Finisher
from manyview.search.weigh.families import Kin
from manyview.search.weigh.posterior import Hypothesis, posterior

LONGEST = 10
_MATTERS = 0.01  # the weight from which a law is listed
_MATTERS_AGAIN = 0.05  # and that from which it is listed again, with another sharing
_SAME_CURVES, _SAME_SOLUTIONS = 1e-7, 1e-5  # of y
_SPARES = 30  # families that may turn out to break a limit


def finalists(families: Sequence[Kin], finisher: Finisher, room: int) -> list[Entry]:
    """The likeliest laws by weight, and the named ones that a user would look for.

    A family that can't be fitted within the user's limits leaves the posterior. One that only
    repeats the curves of a likelier law adds its weight to that one's.
    """
    families, fitted = [*families], dict[tuple[Kin, bytes], Entry | None]()
    entries: list[Entry] = []
    for _ in range(_SPARES):
        barred = finisher.barred_score(families[0]) if families else -np.inf
        ranked, entries = posterior(families, barred), []
        named = _yardsticks(ranked, sum(map(len, finisher.views))) if room > 1 else []
        failed: list[Kin] = []
        for hypothesis in ranked:
            if len(entries) + len(failed) >= room and hypothesis not in named:
                continue
            is_listed = any(entry.kin is hypothesis.kin for entry in entries)
            if is_listed and hypothesis.weight < _MATTERS_AGAIN:
                continue
            if (key := (hypothesis.kin, hypothesis.is_shared.tobytes())) not in fitted:
                fitted[key] = finisher.fitted(hypothesis)
            if entry := fitted[key]:
                entry = replace(entry, hypothesis=hypothesis, weight=hypothesis.weight)
                entries = joined_by(entries, entry, finisher.views)
            elif not is_listed:
                failed.append(hypothesis.kin)
        if not failed:
            break
        families = [kin for kin in families if kin not in failed]
    return sorted(entries, key=lambda entry: -entry.weight)


def joined_by(entries: Sequence[Entry], new: Entry, views: Sequence[View]) -> list[Entry]:
    """With the new one at the end, or merged into an entry that has the same curves."""
    twin = next((entry for entry in entries if _repeats(new.model, entry.model, views)), None)
    if not twin:
        return [*entries, new]
    both = replace(twin, weight=twin.weight + new.weight, is_rival=twin.is_rival or new.is_rival)
    return [both if entry is twin else entry for entry in entries]


def _repeats(model: Model, other: Model, views: Sequence[View]) -> bool:
    """As where a value has ended on its bound, and left a simpler law of the list."""
    if model.tree == other.tree:
        return True
    ours, theirs = (np.concatenate(curves(law, views)) for law in (model, other))
    share = _SAME_SOLUTIONS if isinstance(model.tree, System) else _SAME_CURVES
    return bool(np.abs(theirs - ours).max() <= share * np.abs(ours).max())


def _yardsticks(ranked: Sequence[Hypothesis], n_rows: int) -> list[Hypothesis]:
    """Two named laws: the likeliest, and the one that least squares and the AIC would choose."""

    def half_aic(hypothesis: Hypothesis) -> float:
        law = hypothesis.kin.best
        misfit = n_rows / 2 * np.log(law.squares.sum() + 1e-300)
        return float(misfit + len(law.squares) * len(law.names))

    named = [hypothesis for hypothesis in ranked if hypothesis.kin.best.law]
    if not named:
        return []
    return [max(named, key=lambda hypothesis: hypothesis.weight), min(named, key=half_aic)]


def shortlist(entries: Sequence[Entry], n_rows: int) -> list[Entry]:
    """The first law, others of some weight, the nearest named laws, and the user's rivals."""
    named = _yardsticks([entry.hypothesis for entry in entries if entry.hypothesis], n_rows)
    wanted = [entries[0], *(entry for entry in entries if entry.hypothesis in named)]
    wanted += [entry for entry in entries if entry.weight >= _MATTERS]
    kept = [*dict.fromkeys(wanted)][:LONGEST]
    return [entry for entry in entries if entry in kept or entry.is_rival]
