"""Frequencies worth starting from, since a fit finds one only from close by."""

from collections.abc import Sequence

import numpy as np

from manyview.core.views import Floats, View

_PEAKS = 3
_POINTS_A_PEAK = 4
_MOST_FREQUENCIES = 2000
_WORK = 4_000_000  # rows times frequencies times inputs


def strong_frequencies(views: Sequence[View]) -> Floats:
    """By view (the last is all together), input and rank.

    After the peaks come the mean and half the gap of the two strongest, which two waves have when
    they are the product of two others.
    """
    n_inputs, n_rows = views[0].X.shape[1], sum(map(len, views))
    most = min(_MOST_FREQUENCIES, max(_WORK // (n_rows * n_inputs), 100))
    found = np.ones((len(views) + 1, n_inputs, _PEAKS + 2))
    for column in range(n_inputs):
        series = [(view.X[:, column], view.y) for view in views]
        if not (span := max(np.ptp(x) for x, _ in series)):
            continue
        # Evenly spaced points can't tell a frequency from its aliases above half their rate.
        cycles = max(len(np.unique(x)) * (0.5 if _is_even(x) else 1.0) for x, _ in series)
        grid = (
            np.arange(2, min(cycles * _POINTS_A_PEAK, most) + 3) * 2 * np.pi / _POINTS_A_PEAK / span
        )
        powers = [_explained(x, y, grid) for x, y in series]
        for row, power in enumerate([*powers, np.sum(powers, axis=0)]):
            padded = np.pad(power, 1)
            is_peak = (power >= padded[:-2]) & (power > padded[2:])
            peaks = grid[np.argsort(-power * is_peak, kind="stable")[:_PEAKS]]
            found[row, column] = *peaks, (peaks[0] + peaks[1]) / 2, abs(peaks[0] - peaks[1]) / 2
        # A slow wave that all views share may ride on fast ones that differ between them.
        found[-1, column, _PEAKS:] = np.median(found[:-1, column, _PEAKS:], axis=0)
    return found


def _is_even(x: Floats) -> bool:
    gaps = np.diff(np.unique(x))
    return bool(len(gaps) < 2 or gaps.min() > 0.5 * np.median(gaps))


def _explained(x: Floats, y: Floats, frequencies: Floats) -> Floats:
    """The share of what a straight line leaves of y that a wave of each frequency explains."""
    line = np.linalg.qr(np.column_stack([np.ones_like(x), x - x.mean()]))[0]
    angles = np.outer(frequencies, x)
    sines, cosines, rest = (
        one - one @ line @ line.T for one in (np.sin(angles), np.cos(angles), y)
    )
    ss, cc, sc = np.sum(sines**2, 1), np.sum(cosines**2, 1), np.sum(sines * cosines, 1)
    sy, cy = sines @ rest, cosines @ rest
    determinant = ss * cc - sc**2 + 1e-6 * len(x) ** 2
    return (cc * sy**2 - 2 * sc * sy * cy + ss * cy**2) / determinant / (rest @ rest + 1e-300)
