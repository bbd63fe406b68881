"""Which files in a folder of results are ours.

A name alone doesn't tell, since a user may have a `population.csv` or a `tests.csv` too. So a file
is ours only if the folder holds a saved fit or comparison of the kind that writes it.
"""

import os
from pathlib import Path

from manyview.core.files import read_bytes, read_json
from manyview.errors import UserError
from manyview.fitting import stored

_OF_EVERY_FIT = (
    *("report.html", "model.json", "fit.png", "fit.pdf", "law.tex", "values.tex", "law.py"),
    *("parameters.csv", "goodness.csv", "covariance.csv", "front.csv", stored.FILE),
)
_OF_A_POPULATION = ("population.csv", "population.tex")
_VIEWS_FIGURE = "views.png"
_CONDITIONS_FIGURE = "conditions.png"
_COLLAPSE_FIGURE = "collapse.png"

FIT_FILES = (*_OF_EVERY_FIT, *_OF_A_POPULATION, _VIEWS_FIGURE, _CONDITIONS_FIGURE, _COLLAPSE_FIGURE)
COMPARISON_FILES = (
    *("report.html", "model.json", "comparison.png", "comparison.pdf"),
    *("tests.csv", "comparison.csv"),
)

_LARGEST_COMPARISON = 10_000_000  # bytes


def earlier_files(folder: Path) -> list[str]:
    """The names that the fit or comparison in this folder was saved under, if there is one.

    The file that tells comes after the others, so that it is the last to be moved away.
    """
    names = _files_of_fit(folder / stored.FILE)
    if _is_comparison(folder / "comparison.csv"):
        names += COMPARISON_FILES
    return names


def _files_of_fit(path: Path) -> list[str]:
    if not os.path.isfile(path):
        return []
    try:
        content = read_json(path)
        has_population = bool(content.get("population"))
        is_overlaid = content["result"]["options"].get("overlay")
        is_master = bool(content.get("names", {}).get("master"))
        conditioning = content["result"]["conditioning"]
        has_dependences = bool(conditioning and conditioning["dependences"])
    except (UserError, LookupError, TypeError, AttributeError):  # another program's result.json
        return []

    names: list[str] = []
    if has_population:
        names += _OF_A_POPULATION
    if has_population and not is_overlaid:
        names.append(_VIEWS_FIGURE)
    if has_dependences:
        names.append(_CONDITIONS_FIGURE)
    if is_master:
        names.append(_COLLAPSE_FIGURE)
    return [*names, *_OF_EVERY_FIT]


def _is_comparison(path: Path) -> bool:
    """By a column in its header."""
    if not os.path.isfile(path):
        return False
    try:
        return b",aicc_weight," in read_bytes(path, _LARGEST_COMPARISON).partition(b"\n")[0]
    except UserError:  # we can't read it, or it is far too large to be ours
        return False
