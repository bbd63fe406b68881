"""How many digits a fitted value is printed with."""

import math
from dataclasses import dataclass

import numpy as np

from manyview.core.views import Floats
from manyview.inference.estimate import Estimate

_SHIFT = 0.25  # of the noise, by which rounding all values may move the curve
_LEAST_SHIFT = 1e-9  # of y
_DIGITS_IF_UNKNOWN, _MOST_DIGITS, _DIGITS_IF_EXACT = 4, 17, 10
_PLAIN_EXPONENTS = range(-4, 6)
_FARTHEST_SHIFT = 2  # digits, by which a number may differ from the power of ten that it shares


@dataclass(frozen=True)
class Rounded:
    value: float
    error: float
    place: int  # the power of ten of the last digit
    is_lengthened: bool  # beyond what the error warrants, to reproduce the curve

    @classmethod
    def of(cls, value: float, error: float, tolerance: float = math.inf) -> "Rounded":
        """To the second digit of the error, and on while it misses the value by `tolerance`."""
        if 0 < error < math.inf:
            usual = max(
                _exponent(float(f"{error:.1e}")) - 1, _exponent(value or error) - _DIGITS_IF_EXACT
            )
        else:
            usual = _exponent(value) - _DIGITS_IF_UNKNOWN + 1
        place = usual
        while (
            abs(round(value, -place) - value) > tolerance
            and _exponent(value) - place < _MOST_DIGITS
        ):
            place -= 1
        return cls(value, error, place, place < usual)

    def __str__(self) -> str:
        if math.isnan(self.error):
            return self.number(self.value)
        return f"{self.number(self.value)} ± {self.number(self.error)}"

    @property
    def exponent(self) -> int:
        """The power of ten that is written apart, if any."""
        exponent = _exponent(max(abs(self.value), self.error if self.error < math.inf else 0))
        is_plain = exponent in _PLAIN_EXPONENTS or (exponent > 0 and self.place <= 0)
        return 0 if is_plain else exponent

    @property
    def shares_its_power(self) -> bool:
        """With its error. It doesn't if the error is so large that the value would be all zeros."""
        return not self.exponent or self._suits(self.value)

    def _suits(self, number: float) -> bool:
        """Whether it reads well under the shared power of ten. The error may be far smaller."""
        shift = _exponent(number) - self.exponent
        return abs(shift) <= _FARTHEST_SHIFT or (shift < 0 and number == self.error)

    def digits(self, number: float, place: int | None = None) -> str:
        """Without the power of ten."""
        place = self.place if place is None else place
        scaled = round(number, -place) / 10.0**self.exponent + 0.0
        return f"{scaled:.{max(self.exponent - place, 0)}f}"

    def number(self, number: float, place: int | None = None) -> str:
        if not math.isfinite(number):
            return str(number)
        if self.exponent and not number:
            return "0"
        if self.exponent and not (self._suits(number) and self.shares_its_power):
            needed = _exponent(number) - self.place + 1 if number == self.value else 0
            return _with_own_power(number, max(needed, 2))
        digits = self.digits(number, place)
        return f"{digits}e{self.exponent}" if self.exponent else digits

    def end(self, number: float) -> str:
        """Of an interval. One of a very different size keeps two digits of its own."""
        if (
            math.isfinite(number)
            and number
            and not 1 <= _exponent(number) - self.place < _MOST_DIGITS
        ):
            return _with_own_power(number)
        return self.number(number)


def _with_own_power(number: float, n_digits: int = 2) -> str:
    """Written like the others: 990, 0.0023 or 1.2e7."""
    rounded = f"{number:.{n_digits - 1}e}"
    digits, power = rounded.split("e")
    if int(power) in _PLAIN_EXPONENTS:
        return np.format_float_positional(float(rounded), trim="-")
    return f"{digits}e{int(power)}"


def rounded_values(estimate: Estimate) -> list[list[Rounded]]:
    """By view and value."""
    tolerances = _tolerances(estimate)
    tolerances[:, estimate.free.n_params :] = tolerances[:, estimate.free.n_params :].min(axis=0)
    table = np.stack([estimate.values, estimate.covariance.errors, tolerances], axis=-1)
    return [[Rounded.of(*one) for one in row] for row in table.tolist()]


def _tolerances(estimate: Estimate) -> Floats:
    """How far each value may move, without shifting the curve by a visible part of the noise."""
    rows, covariance = estimate.problem.rows, estimate.covariance
    signals = rows.by_view(np.abs(rows.whole.y * covariance.weights)) / rows.lengths
    allowed = np.fmax(_SHIFT * covariance.deviations, _LEAST_SHIFT * signals)
    slopes = covariance.sensitivities / np.sqrt(rows.lengths)[:, None]
    with np.errstate(all="ignore"):
        return np.nan_to_num(allowed[:, None] / slopes / math.sqrt(len(estimate.names)), nan=np.inf)


def _exponent(number: float) -> int:
    return math.floor(math.log10(abs(number))) if number else 0
