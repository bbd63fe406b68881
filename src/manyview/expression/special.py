"""SciPy's special functions, which formulas may use and a search doesn't.

Each is a row like those of the operator table, but the compiled kernel has none of them.
"""

from typing import Any

from manyview.expression.operators import Operator

_STEP = 6e-6  # of a central difference: the cube root of the machine's precision


def _scipy() -> Any:
    import scipy.special  # here, since it is slow to load and engines' envs may lack it

    return scipy.special


def _bessel(name: str, letter: str, function: str) -> Operator:
    """Of an order and an argument. No formula gives the derivative in the order."""

    def slopes(np: Any, y: Any, order: Any, x: Any) -> tuple[Any, Any]:
        bessel, derivative = getattr(_scipy(), function), getattr(_scipy(), f"{function}p")
        in_order = (bessel(order + _STEP, x) - bessel(order - _STEP, x)) / (2 * _STEP)
        return in_order, derivative(order, x)

    return Operator(name, slopes, 2, numpy=f"special.{function}", latex=letter)


def _voigt_slopes(np: Any, y: Any, x: Any, sigma: Any, gamma: Any) -> tuple[Any, Any, Any]:
    """The profile is the real part of Faddeeva's function w, over sigma √(2π)."""
    z = (x + 1j * gamma) / (sigma * np.sqrt(2))
    slope = (2j / np.sqrt(np.pi) - 2 * z * _scipy().wofz(z)) / (sigma * np.sqrt(2 * np.pi))
    along = slope / (sigma * np.sqrt(2))
    return along.real, -((slope * z).real + y) / sigma, -along.imag


def _voigt_in_sympy(sp: Any, x: Any, sigma: Any, gamma: Any) -> Any:
    z = (x + sp.I * gamma) / (sigma * sp.sqrt(2))
    return sp.re(sp.exp(-(z**2)) * sp.erfc(-sp.I * z)) / (sigma * sp.sqrt(2 * sp.pi))


_ROWS = (
    Operator(
        "asinh",
        lambda np, y, a: (1 / np.cosh(y),),
        aliases=("arcsinh",),
        numpy="arcsinh",
        latex=r"\operatorname{arsinh}",
    ),
    Operator(
        "acosh",
        lambda np, y, a: (1 / np.sinh(y),),
        aliases=("arccosh",),
        numpy="arccosh",
        latex=r"\operatorname{arcosh}",
    ),
    Operator(
        "atanh",
        lambda np, y, a: (1 / (1 - a**2),),
        aliases=("arctanh",),
        numpy="arctanh",
        latex=r"\operatorname{artanh}",
    ),
    Operator(
        "erfc",
        lambda np, y, a: (-2 / np.sqrt(np.pi) * np.exp(-(a**2)),),
        numpy="special.erfc",
        latex=r"\operatorname{erfc}",
    ),
    Operator(
        "gamma",
        lambda np, y, a: (y * _scipy().digamma(a),),
        numpy="special.gamma",
        latex=r"\Gamma",
    ),
    Operator(
        "lambertw",
        lambda np, y, a: (np.exp(-y) / (1 + y),),
        numpy="special.lambertw",
        sympy=lambda sp, a: sp.LambertW(a),
        latex="W",
    ),
    Operator(
        "exp1",
        lambda np, y, a: (-np.exp(-a) / a,),
        aliases=("E1",),
        numpy="special.exp1",
        sympy=lambda sp, a: sp.E1(a),
        latex="E_{1}",
    ),
    Operator(
        "expi",
        lambda np, y, a: (np.exp(a) / a,),
        aliases=("Ei",),
        numpy="special.expi",
        sympy=lambda sp, a: sp.Ei(a),
        latex=r"\operatorname{Ei}",
    ),
    _bessel("besselj", "J", "jv"),
    _bessel("bessely", "Y", "yv"),
    _bessel("besseli", "I", "iv"),
    _bessel("besselk", "K", "kv"),
    Operator(
        "voigt",
        _voigt_slopes,
        3,
        aliases=("voigt_profile",),
        numpy="special.voigt_profile",
        sympy=_voigt_in_sympy,
        latex="V",
    ),
)

# By each spelling. Bessel functions also go by SciPy's names, such as jv.
SPECIAL = {
    spelling: row
    for row in _ROWS
    for spelling in (row.name, *row.aliases, row.numpy.removeprefix("special."))
}
BESSELS = ("besselj", "bessely", "besseli", "besselk")
