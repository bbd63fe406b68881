import math

from manyview.engines.history import History


def noted(*pairs):
    history = History()
    for seconds, loss in pairs:
        history.note({"loss": loss}, seconds)
    return [(one["cpu_seconds"], one["loss"]) for one in history.milestones]


def test_only_improvements_are_kept():
    pairs = [(0.1, math.nan), (0.2, math.inf), (1, 5), (2, 5), (4, 6), (8, 1)]
    assert noted(*pairs) == [(1, 5), (8, 1)]


def test_a_long_search_keeps_ten_steps_a_decade_and_its_last():
    kept = noted(*((tick / 100, 1 / tick) for tick in range(1, 100_001)))
    assert kept[-1] == (1000, 1e-5)
    assert sum(10 < seconds <= 1000 for seconds, _ in kept) == 20
