"""The laws that a formula, the library or a search puts forward, and how they were arrived at."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from manyview.model.model import Model
from manyview.model.names import Names
from manyview.specifying.library.laws import NamedLaw
from manyview.specifying.specification import Specification
from manyview.stats.selection import Scored, Selection

SURE = 0.85  # the weight from which a law is identified


@dataclass(frozen=True)
class NamedScore:
    """How a named law did against the chosen one."""

    name: str
    formula: str
    lost_by: float  # the logarithm of the odds against it
    obstacle: str = ""  # the constraint that it breaks


@dataclass(frozen=True)
class Naming:
    """What the library has to say of a fit."""

    name: str | None = None  # of the chosen law
    aliases: Sequence[str] = ()
    meanings: Mapping[str, str] = field(default_factory=dict)  # of its values
    tied: Sequence[str] = ()  # further names that fit as well
    runner_up: NamedScore | None = None
    derived: Mapping[str, str] = field(default_factory=dict)
    scores: Sequence[NamedScore] = ()
    is_claimed: bool = True  # or else the law only has that form, among others that the data allow

    @classmethod
    def of(cls, law: NamedLaw) -> "Naming":
        meanings = {name: one.meaning for name, one in law.values.items() if one.meaning}
        return cls(law.name, law.aliases, meanings, derived=law.derived)


@dataclass(frozen=True)
class Verdict:
    kind: Literal["identified", "ambiguous", "no_law"]
    reason: str = ""  # why there is no law
    misfit: float | None = None  # the root mean square of the law's residuals, as a share of y's
    noise: float | None = None  # likewise, of the part of them that no smooth curve explains


@dataclass(frozen=True)
class Measurement:
    """One that would help to tell the laws of a shortlist apart."""

    view: str
    inputs: Sequence[float]
    rows: int


@dataclass(frozen=True)
class Proposal:
    selection: Selection
    naming: Naming = field(default_factory=Naming)
    spec: Specification | None = None  # of the chosen law, if its values have names
    # Of a native search.
    ended_by: str | None = None
    agreement: tuple[int, int] = (0, 0)  # the independent searches that found the law, and all
    verdict: Verdict | None = None
    next: Sequence[Measurement] = ()
    outsiders: Sequence[Model] = ()  # further laws that are worth weighing

    def in_names(self, names: Names) -> "Proposal":
        """With those of the user's columns."""

        def named(one: Scored) -> Scored:
            is_claimed = one is self.selection.chosen and self.naming.is_claimed
            law = self.naming.name if is_claimed else None
            own = replace(names.of_law(one.model.names), law=law)
            return replace(one, model=replace(one.model, names=own))

        return replace(self, selection=self.selection.mapped(named))
