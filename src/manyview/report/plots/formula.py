"""Typesets a formula so that it fits a given width."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.mathtext import MathTextParser

from manyview.core.headers import without_unit
from manyview.expression.latex import latex_terms, name_latex
from manyview.expression.system import System
from manyview.expression.tree import Node
from manyview.model.definitions import part_symbol
from manyview.model.equations import latex_sides
from manyview.model.model import Model

_FONT_SIZE = 10.5
_SMALL_FONT_SIZE = 8  # still easier to read than a broken line
_LINE_GAP = 3  # points


@dataclass(frozen=True)
class Formula:
    lines: list[str]
    font_size: float

    @property
    def height(self) -> float:
        """In points."""
        return sum(_measure(line, self.font_size)[1] + _LINE_GAP for line in self.lines)

    def draw(self, axes: Axes) -> None:
        """Centred in the axes."""
        top = self.height / 2
        for line in self.lines:
            axes.annotate(
                line,
                (0.5, 0.5),
                (0, top),
                xycoords="axes fraction",
                textcoords="offset points",
                ha="center",
                va="top",
                fontsize=self.font_size,
            ).set_in_layout(False)
            top -= _measure(line, self.font_size)[1] + _LINE_GAP


def spelling_of(model: Model) -> dict[str, str]:
    """Matplotlib's mathematics can't hold every name, so the others keep our symbols."""
    spelled = {symbol: _in_mathtext(label) for symbol, label in model.labels().items()}
    for place, name in enumerate(model.names.definitions, 1):
        spelled[part_symbol(name)] = _in_mathtext(name) or f"z_{{{place}}}"
    return {symbol: latex for symbol, latex in spelled.items() if latex}


def output_spelling(model: Model, name: str) -> str:
    return _in_mathtext(name) or f"y_{{{model.names.all_outputs.index(name) + 1}}}"


def spelling_notes(model: Model) -> list[str]:
    """Of the names that a formula had to show as symbols."""
    spelling = spelling_of(model)
    notes = [f"{one} is {label}." for one, label in model.labels().items() if one not in spelling]
    outputs = model.names.all_outputs if isinstance(model.tree, System) else ()
    return notes + [
        f"y{at} is {one}." for at, one in enumerate(outputs, 1) if not _in_mathtext(one)
    ]


def _in_mathtext(label: str) -> str:
    bare = without_unit(label)
    return name_latex(bare) if re.fullmatch(r"[A-Za-z0-9_]{1,14}'*", bare) else ""


def typeset_law(model: Model, width: float) -> Formula:
    spelling = spelling_of(model)
    outputs = {name: output_spelling(model, name) for name in model.names.all_outputs}
    if isinstance(model.tree, System):
        sides = [*latex_sides(model.tree, outputs, model.labels(), spelling)]
    else:
        y = _in_mathtext(model.names.output) or "y"
        sides = [
            (spelling[part_symbol(name)] if name else y, tree) for name, tree in model.shown_lines
        ]
    lines: list[str] = []
    for left, right in sides:
        first, *rest = _broken([f"{left} =", *latex_terms(right, spelling)], width)
        if lines and not rest and _measure(f"${lines[-1]} {first}$", _FONT_SIZE)[0] < 0.85 * width:
            lines[-1] += rf" \qquad {first}"
        else:
            lines += [first, *rest]
    return _shrunk(lines, width)


def typeset(tree: Node, width: float, spelling: Mapping[str, str] | None = None) -> Formula:
    """Shrink to fit `width` points, breaking between terms where the type would get too small."""
    return _shrunk(_broken(latex_terms(tree, spelling), width), width)


def _broken(terms: list[str], width: float) -> list[str]:
    lines: list[str] = []
    for piece in map(for_mathtext, terms):
        if lines and _measure(f"${lines[-1]} {piece}$", _SMALL_FONT_SIZE)[0] <= width:
            lines[-1] += f" {piece}"
        else:
            lines.append(piece.replace(r"\,", r"\times ", piece.startswith(r"\,")))
    return lines


def _shrunk(lines: list[str], width: float) -> Formula:
    lines = [f"${line}$" for line in lines]
    widest = max(_measure(line, _FONT_SIZE)[0] for line in lines)
    return Formula(lines, _FONT_SIZE * min(1, width / widest))


def for_mathtext(latex: str) -> str:
    """Matplotlib thickens bars as it stretches them, so beside fractions they become abs()."""
    if r"\frac" in latex:
        latex = latex.replace(r"\left|", r"\mathrm{abs}\left(").replace(r"\right|", r"\right)")
    # It would also print the backslash of an underscore within text.
    latex = re.sub(r"\\text(?=\{[^{}]*\\_)", r"\\mathrm", latex)
    return latex.replace(r"\frac", r"\dfrac")


def _measure(line: str, font_size: float) -> tuple[float, float]:
    parsed = MathTextParser("path").parse(line, dpi=72, prop=FontProperties(size=font_size))
    return parsed.width, parsed.height
