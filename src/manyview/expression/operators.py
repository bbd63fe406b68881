"""The operator table. Parsing, scoring, derivatives and every export read it.

An operator is a row here, plus its compiled form in `manyview.kernel`. The Snakefile imports
this without NumPy, so a row is given NumPy as `np`.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from manyview.errors import unknown_name


@dataclass(frozen=True)
class Operator:
    name: str
    # The derivative in each operand, from NumPy, the result y and the operands.
    slopes: Callable[..., tuple[Any, ...]]
    arity: int = 1
    sign: str = ""  # for those that are written as one, and not called by name
    aliases: tuple[str, ...] = ()
    # Where it is spelled otherwise than `np.NAME`, `sympy.NAME` and `\NAME`.
    numpy: str = ""  # a name in NumPy, "special.erfc" in SciPy, or "math.erf" of single numbers
    sympy: Callable[..., Any] | None = None  # from SymPy and the operand
    latex: str = ""
    may_be_bare: bool = False  # whether it may also be called without operands
    # Of a user's Python function.
    function: Callable[..., Any] | None = None
    linear: tuple[int, ...] = ()  # the places of the operands that it is linear in, all at once

    @cached_property
    def ufunc(self) -> Callable[..., Any]:
        return self.function or self.in_numpy()

    def in_numpy(self) -> Callable[..., Any]:
        import numpy as np

        if self.numpy.startswith("special."):
            return partial(_in_scipy, self.numpy.removeprefix("special."))
        if self.numpy.startswith("math."):
            return np.vectorize(getattr(math, self.numpy.removeprefix("math.")), otypes=[float])
        return getattr(np, self.numpy or self.name)  # type: ignore[no-any-return]

    def in_python(self) -> str:
        """The source of `in_numpy`."""
        if self.numpy.startswith("math."):
            return f"np.vectorize({self.numpy}, otypes=[float])"
        if self.name == "lambertw":
            return "(lambda z: np.where(z >= -1/np.e, special.lambertw(z).real, np.nan))"
        return self.numpy if self.numpy.startswith("special.") else f"np.{self.numpy or self.name}"


def _in_scipy(name: str, *operands: Any) -> Any:
    """Undefined where the result isn't real."""
    import numpy as np
    from scipy import special

    result = getattr(special, name)(*operands)
    return np.where(result.imag == 0, result.real, np.nan) if np.iscomplexobj(result) else result


_ROWS = (
    Operator("add", lambda np, y, a, b: (1, 1), 2, "+"),
    Operator("sub", lambda np, y, a, b: (1, -1), 2, "-", numpy="subtract"),
    Operator("mul", lambda np, y, a, b: (b, a), 2, "*", numpy="multiply"),
    Operator("div", lambda np, y, a, b: (1 / b, -y / b), 2, "/", numpy="divide"),
    Operator(
        "pow",
        lambda np, y, a, b: (b * a ** (b - 1), y * np.log(np.abs(a))),
        2,
        "**",
        aliases=("^",),
        numpy="power",
    ),
    Operator("neg", lambda np, y, a: (-1,), 1, "-", numpy="negative"),
    Operator("exp", lambda np, y, a: (y,)),
    Operator("log", lambda np, y, a: (1 / a,), aliases=("ln",)),
    Operator("sqrt", lambda np, y, a: (0.5 / y,)),
    Operator("abs", lambda np, y, a: (np.sign(a),), sympy=lambda sp, a: sp.Abs(a)),
    Operator("square", lambda np, y, a: (2 * a,), sympy=lambda sp, a: a**2),
    Operator("sin", lambda np, y, a: (np.cos(a),)),
    Operator("cos", lambda np, y, a: (-np.sin(a),)),
    Operator("tanh", lambda np, y, a: (1 - y**2,)),
    Operator(
        "arctan",
        lambda np, y, a: (1 / (1 + a**2),),
        aliases=("atan",),
        sympy=lambda sp, a: sp.atan(a),
    ),
    Operator(
        "arcsin",
        lambda np, y, a: (1 / np.cos(y),),
        aliases=("asin",),
        sympy=lambda sp, a: sp.asin(a),
    ),
    Operator(
        "arccos",
        lambda np, y, a: (-1 / np.sin(y),),
        aliases=("acos",),
        sympy=lambda sp, a: sp.acos(a),
    ),
    Operator("sinh", lambda np, y, a: (np.cosh(a),)),
    Operator("cosh", lambda np, y, a: (np.sinh(a),)),
    Operator(
        "log10",
        lambda np, y, a: (1 / (a * np.log(10)),),
        sympy=lambda sp, a: sp.log(a, 10),
        latex=r"\log_{10}",
    ),
    Operator(
        "erf",
        lambda np, y, a: (2 / np.sqrt(np.pi) * np.exp(-(a**2)),),
        numpy="math.erf",
        latex=r"\operatorname{erf}",
    ),
    Operator(
        "min",
        lambda np, y, a, b: (a <= b, a > b),
        2,
        numpy="minimum",
        sympy=lambda sp, a, b: sp.Min(a, b),
    ),
    Operator(
        "max",
        lambda np, y, a, b: (a >= b, a < b),
        2,
        numpy="maximum",
        sympy=lambda sp, a, b: sp.Max(a, b),
    ),
    Operator("sign", lambda np, y, a: (0,), latex=r"\operatorname{sgn}"),
)
KINKED = ("min", "max", "sign")  # for formulas alone. The kernel gets them spelled with others.

TABLE = {row.name: row for row in _ROWS}
OPERATORS = tuple(
    name for name in TABLE if name not in ("neg", *KINKED)
)  # what a search may be given
FUNCTIONS = {
    spelling: row.name for row in _ROWS if not row.sign for spelling in (row.name, *row.aliases)
}
PAPER_OPERATORS = ("add", "sub", "mul", "div", "pow", "exp", "log", "sqrt", "abs", "square")
COMMON_OPERATORS = (*PAPER_OPERATORS, "sin", "cos", "tanh")  # every engine has these


def operator_names(spellings: Iterable[str]) -> tuple[str, ...]:
    """From names, signs and aliases."""
    known = {
        spelling: name
        for name in OPERATORS
        for spelling in (name, TABLE[name].sign, *TABLE[name].aliases)
        if spelling
    }
    for spelling in spellings:
        if spelling not in known:
            raise unknown_name("operator", spelling, OPERATORS)
    return tuple(dict.fromkeys(known[spelling] for spelling in spellings))
