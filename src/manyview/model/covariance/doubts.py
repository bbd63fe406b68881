"""What standard errors allow for, beyond the family that was fitted."""

from dataclasses import dataclass

from manyview.model.covariance.structures import AUTO, NONE


@dataclass(frozen=True)
class Doubts:
    """By default there are none, and the errors are the textbook's."""

    dependence: str = NONE  # as --dependence names it
    growth: bool = False  # whether the noise may grow otherwise than its family says
    level: bool = False  # whether error bars or counts may understate it
    factor: float = 1.0  # on all variances. Results of format 1 have this in place of the others.

    @property
    def is_named(self) -> bool:
        """Whether the user has said how the errors depend on each other."""
        return self.dependence not in (AUTO, NONE)
