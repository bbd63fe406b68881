"""Takes laws from an arena's quick fits to all rows, where they are fitted as formulas are."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

from manyview.core.views import View
from manyview.estimation.fitting import Method, settle_specified
from manyview.expression.tree import varies
from manyview.inference.estimate import Estimate
from manyview.inference.nested import nested_test
from manyview.inference.population_estimate import estimate_of
from manyview.model.model import Model
from manyview.model.parameter import Scope
from manyview.search.discover.searching import native_aggregation
from manyview.search.weigh.candidates import Candidate
from manyview.search.weigh.families import Kin
from manyview.search.weigh.posterior import Hypothesis
from manyview.specifying.options import FitOptions
from manyview.specifying.specification import Specification
from manyview.stats.criteria import criteria
from manyview.stats.scores import search_loss
from manyview.stats.selection import Scored

REJECTED = 0.05  # the p at which `compare` says that views don't share a value

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Entry:
    """A law that has been fitted to all rows."""

    spec: Specification  # with its values in each view
    model: Model
    hypothesis: Hypothesis | None = None  # or else it is a rival, as the user wrote it
    candidate: Candidate | None = None  # the spelling that stands for the hypothesis
    weight: float = 0.0
    edge: float | None = None  # its error there
    edge_nats: float = 0.0  # by which that counts against it
    is_rival: bool = False

    @property
    def kin(self) -> Kin:
        assert self.hypothesis
        return self.hypothesis.kin

    @property
    def name(self) -> str | None:
        return self.candidate.law.name if self.candidate and self.candidate.law else None

    @property
    def pinned(self) -> list[str]:
        """The values that are shared because the library or the user says so."""
        return self.candidate.spec.constants if self.candidate and self.candidate.spec else []


class Finisher:
    """What an answer needs to know of one kind of search. `method` may yet learn the noise."""

    holds_out = True  # whether views have rows enough for an edge and for a test of residuals
    forecasts = True  # or else bands cover the shortlist, and the chosen law predicts alone

    def __init__(self, views: Sequence[View], method: Method, options: FitOptions) -> None:
        self.views, self.method, self.options = views, method, options

    def fitted(self, hypothesis: Hypothesis) -> Entry | None:
        """Closely enough to be compared. None if it turns out to break a limit."""
        raise NotImplementedError

    def polished(self, entry: Entry) -> Entry:
        """The chosen law."""
        return entry

    def rival(self, spec: Specification) -> Entry:
        spec = settle_specified(spec, self.views, self.method)
        return Entry(spec, spec.model(self.views), is_rival=True)

    def is_level(self, kin: Kin) -> bool:
        return not varies(kin.best.tree)

    def is_exact(self, entry: Entry) -> bool:
        return False

    def views_differ(self, entry: Entry) -> bool:
        """Whether a law for each view is likelier than this one for all."""
        return False

    def barred_score(self, best: Kin) -> float:
        """That of the best law which only the user's caps keep out."""
        return -float("inf")

    def estimate(self, spec: Specification) -> Estimate:
        model, method = spec.model(self.views), self.method.of(spec)
        return estimate_of(model, self.views, method, self.options.level)

    def scored(self, model: Model, working: Sequence[View]) -> Scored:
        model = model.without_fixed()
        loss = search_loss(model, working, native_aggregation(self.options))
        return Scored(model, loss, criteria(model, self.views, self.method.family).by_name())

    def least_shared(
        self, spec: Specification, pinned: Sequence[str] = ()
    ) -> tuple[float, str, Specification] | None:
        """The p, name and freer fit of the value whose sharing `compare` would reject most."""
        views, names = self.views, [name for name in spec.constants if name not in pinned]
        if len(views) < 2 or not names or min(map(len, views)) <= len(spec.parameters) + 1:
            return None
        simpler, tests = self.estimate(spec), []
        for name in names:
            fuller = spec.declaring([replace(spec[name], scope=Scope.OWN)])
            fuller = settle_specified(fuller, views, self.method, quickly=True)
            tests.append((nested_test(simpler, self.estimate(fuller))[3], name, fuller))
        p, name, fuller = min(tests, key=lambda test: test[0])
        return (p, name, settle_specified(fuller, views, self.method)) if p < REJECTED else None
