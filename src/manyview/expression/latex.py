"""Tree to LaTeX that Matplotlib can typeset too.

SymPy's printer would reorder and merge terms, so the formula shown would not be the one
whose size was counted.
"""

import math
import re
import unicodedata
from collections.abc import Mapping

from manyview.expression.algebra import operands
from manyview.expression.special import BESSELS
from manyview.expression.text import ATOM, POWER, PRODUCT, SIGNED, SUM, binding
from manyview.expression.tree import Call, Node, Number, Symbol, row_of, size, walk

_TEXT_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\n": " ", "\r": " "}
)
_GREEK = re.compile(
    "alpha|beta|gamma|delta|epsilon|eta|theta|kappa|lambda|mu|nu|xi|rho|sigma|tau|phi|chi|psi|omega"
)
_GREEK_CAPITALS = "gamma delta theta lambda xi pi sigma upsilon phi psi omega"
_SIGNS = {
    "≥": r"\geq",
    "≤": r"\leq",
    "≈": r"\approx",
    "\N{MINUS SIGN}": "-",
    "⊙": r"\odot",
    "☉": r"\odot",
}
# Past this size, or with a power of its own, an exponent is too small to read.
_LARGEST_EXPONENT = 6


def escape_text(text: str) -> str:
    return "".join(map(_in_pdflatex, text.translate(_TEXT_ESCAPES)))


def _in_pdflatex(character: str) -> str:
    """It knows Latin letters, but no Greek ones, lowered or raised digits, or signs."""
    name = unicodedata.name(character, "")
    plain = unicodedata.normalize("NFKC", character).replace("\N{MINUS SIGN}", "-")
    if name.startswith(("SUBSCRIPT", "SUPERSCRIPT")):
        return rf"\ensuremath{{{{}}{'_' if name.startswith('SUB') else '^'}{{{plain}}}}}"
    if letter := re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", name):
        word = letter[2].lower().replace("lamda", "lambda")
        if letter[1] == "SMALL" and word != "omicron":
            return rf"\ensuremath{{\{word}}}"
        if letter[1] == "CAPITAL" and word in _GREEK_CAPITALS.split():
            return rf"\ensuremath{{\{word.capitalize()}}}"
    return rf"\ensuremath{{{_SIGNS[character]}}}" if character in _SIGNS else character


def to_latex(tree: Node, spelling: Mapping[str, str] | None = None) -> str:
    """`spelling` gives ready-made LaTeX for some symbols."""
    return " ".join(latex_terms(tree, spelling))


def latex_terms(tree: Node, spelling: Mapping[str, str] | None = None) -> list[str]:
    """The formula in pieces, between which a line may break."""
    return _Printer(spelling or {}).terms(tree)


def scientific(value: float, digits: int = 2) -> str:
    if math.isinf(value):
        return r"\infty"
    mantissa, _, exponent = f"{value:.{digits}e}".partition("e")
    return rf"{mantissa} \times 10^{{{int(exponent)}}}" if value else "0"


def symbol_latex(name: str) -> str:
    return re.sub(r"(\d+)$", r"_{\1}", name)


def name_latex(name: str) -> str:
    """A user's name in a formula, where it stays text whatever it holds."""
    if re.fullmatch(r"[A-Za-z][0-9]*'*", name):
        return re.sub(r"(\d+)", r"_{\1}", name)
    if numbered := re.fullmatch(r"([A-Za-z]+\d*)_(\d+)", name):
        return f"{{{name_latex(numbered[1])}}}_{{{numbered[2]}}}"
    if lowered := re.fullmatch(rf"([A-Za-z])_([a-z])|({_GREEK.pattern})(\d+)", name):
        return f"{{{name_latex(lowered[1] or lowered[3])}}}_{{{lowered[2] or lowered[4]}}}"
    return f"\\{name}{{}}" if _GREEK.fullmatch(name) else rf"\text{{{escape_text(name)}}}"


class _Printer:
    def __init__(self, spelling: Mapping[str, str]) -> None:
        self.spelling = spelling

    def terms(self, node: Node) -> list[str]:
        match node:
            case Call("add" | "sub" as operator, (left, right)):
                least = SUM if operator == "add" else PRODUCT
                sign = "+" if operator == "add" else "-"
                return [*self.terms(left), f"{sign} {self.after_sign(right, least)}"]
            case Call("mul", (left, right)):
                first = self.terms(left) if _is(left, "mul") else [self.show(left, PRODUCT)]
                factor = self.after_sign(right, PRODUCT)
                # Or else 2*(A/X) would read as a mixed number.
                is_mixed = first[-1][-1].isdigit() and factor.startswith(r"\frac")
                return [*first, (r"\cdot " if factor[0].isdigit() or is_mixed else r"\,") + factor]
        return [self.whole(node)]

    def show(self, node: Node, least: int = SUM) -> str:
        text = " ".join(self.terms(node))
        return _bracket(text) if _binding(node) < least else text

    def after_sign(self, node: Node, least: int) -> str:
        text = self.show(node, least)
        return _bracket(text) if text.startswith("-") else text

    def whole(self, node: Node) -> str:
        if node == Number(math.pi):
            return r"\pi{}"
        if isinstance(node, Number):
            digits, _, exponent = _digits(node.value).partition("e")
            return rf"{digits} \cdot 10^{{{int(exponent)}}}" if exponent else digits
        if isinstance(node, Symbol):
            return self.spelling.get(node.name) or symbol_latex(node.name)
        first, last = node.operands[0], node.operands[-1]
        match node.operator:
            case "neg":
                return f"-{self.after_sign(first, PRODUCT)}"
            case "div":
                return rf"\frac{{{self.show(first)}}}{{{self.show(last)}}}"
            case "pow" if _is(last, "div") and all(
                isinstance(own, Number) for own in operands(last)
            ):
                return (
                    f"{{{self.show(first, ATOM)}}}^{{{'/'.join(map(self.show, operands(last)))}}}"
                )
            case "pow":
                return f"{{{self.show(first, ATOM)}}}^{{{self.show(last)}}}"
            case "square":
                return f"{{{self.show(first, ATOM)}}}^{{2}}"
            case "sqrt":
                return rf"\sqrt{{{self.show(first)}}}"
            case "abs":
                return rf"\left|{self.show(first)}\right|"
            case "exp" if _fits_an_exponent(first):
                return f"e^{{{self.show(first)}}}"
        name = row_of(node).latex or f"\\{node.operator}"
        if node.operator in BESSELS:
            return f"{name}_{{{self.show(first)}}}{_bracket(self.show(last))}"
        return name + _bracket(", ".join(map(self.show, node.operands)))


def _digits(value: float) -> str:
    """All of a number that was typed or is an origin, like 1700000060. Six of one like 1/3."""
    return (
        f"{value:.13g}"
        if float(f"{value:.6g}") != value == float(f"{value:.13g}")
        else f"{value:.6g}"
    )


def _is(node: Node, *operators: str) -> bool:
    return isinstance(node, Call) and node.operator in operators


def _fits_an_exponent(node: Node) -> bool:
    stacked = any(_is(part, "exp", "pow", "div") for part in walk(node))
    return size(node) <= _LARGEST_EXPONENT and not stacked


def _binding(node: Node) -> int:
    if isinstance(node, Number) and "e" in _digits(node.value):
        return min(binding(node), SIGNED)
    if isinstance(node, Call) and node.operator not in ("add", "sub", "mul", "neg", "abs"):
        return POWER
    return binding(node)


def _bracket(text: str) -> str:
    return rf"\left({text}\right)"
