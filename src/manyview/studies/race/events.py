"""The race's events, and what each one makes."""

from typing import Final

ANYTIME: Final = "anytime"
VIEWS: Final = "views"
LAWS: Final = "laws"
BUDGETS = "budgets"  # shorter runs, for the curves of engines that don't report their progress
PAPER = "paper"  # the study's own runs, for the curves of the paper's set-ups

CONDITIONS = ".noise"  # in the name of a law's folder, where its noise and rows begin

# Those that a config names, with their tables and their figures.
TABLES_OF = {ANYTIME: ["speed", "scores", "effort"], VIEWS: ["views"], LAWS: ["laws"]}
FIGURES_OF = {ANYTIME: ["anytime"], VIEWS: [], LAWS: ["recovery"]}


def at_budget(config: str, seconds: float) -> str:
    return f"{config}-for-{seconds:g}s"
