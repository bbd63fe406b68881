"""Which expressions an island has fitted: a table of fingerprints that forgets on a clash."""

import numpy as np

from manyview.kernel.jit import Array, inner

_SLOTS = 2**16
_KEY, _SIZE, _TRIES = range(3)
_MOST_TRIES = 2  # a fit can end in a local minimum, so an expression gets a second chance


def new_seen() -> Array:
    return np.zeros((_SLOTS, _TRIES + 1), np.int64)


@inner
def note_try(seen: Array, fingerprint: np.uint64, size: int) -> bool:
    """False if the expression has had its tries, or is known in a shorter form."""
    key = np.int64(fingerprint >> np.uint64(1))
    slot = seen[key % _SLOTS]
    if slot[_KEY] != key or size < slot[_SIZE]:
        slot[_KEY], slot[_SIZE], slot[_TRIES] = key, size, 0
    if size > slot[_SIZE] or slot[_TRIES] == _MOST_TRIES:
        return False
    slot[_TRIES] += 1
    return True
