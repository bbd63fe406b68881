"""A packet of eight float64 values, as a Numba type with arithmetic.

Loops over packets are vector code by construction. Numba's own vectoriser gives up at calls
to exp and log, and spends too long on the set-up of loops as short as a view.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 8

Packet = Any  # exists only inside compiled code

_FLOATS = ir.VectorType(ir.DoubleType(), WIDTH)
_BITS = ir.VectorType(ir.IntType(64), WIDTH)
_MANTISSA_BITS = 52
_EXPONENT_BIAS = 1023


class _VectorType(types.Type):  # type: ignore[misc]
    pass


_packet, _mask = _VectorType("packet"), _VectorType("mask")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        layout = _FLOATS if kind == _packet else ir.VectorType(ir.IntType(1), WIDTH)
        super().__init__(manager, kind, layout)


def _constant(layout: Any, value: float) -> Any:
    return ir.Constant(layout, [value] * WIDTH)


def _widen(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if isinstance(kind, _VectorType):
        return value
    number = context.cast(builder, value, kind, types.float64)
    first = builder.insert_element(_FLOATS(ir.Undefined), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _constant(ir.VectorType(ir.IntType(32), WIDTH), 0))


def _define(function: Any, result: Any, build: Callable[..., Any], operand: Any = _packet) -> None:
    """Give a Python operator its meaning on packets, and on a packet with a number."""

    @type_callable(function)  # type: ignore[untyped-decorator]
    def _(_context: Any) -> Any:
        return lambda left, right: result if operand in (left, right) else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return build(builder, *(_widen(context, builder, *pair) for pair in pairs))

    for pair in [(operand, operand), (operand, types.Number), (types.Number, operand)]:
        lower_builtin(function, *pair)(lower)


# "contract" allows fused multiply-adds, and assumes nothing about the values.
_define(operator.add, _packet, lambda builder, a, b: builder.fadd(a, b, flags=["contract"]))
_define(operator.sub, _packet, lambda builder, a, b: builder.fsub(a, b, flags=["contract"]))
_define(operator.mul, _packet, lambda builder, a, b: builder.fmul(a, b, flags=["contract"]))
_define(operator.truediv, _packet, lambda builder, a, b: builder.fdiv(a, b))
_define(operator.lt, _mask, lambda builder, a, b: builder.fcmp_ordered("<", a, b))
_define(operator.gt, _mask, lambda builder, a, b: builder.fcmp_ordered(">", a, b))
_define(operator.and_, _mask, lambda builder, a, b: builder.and_(a, b), _mask)
_define(operator.or_, _mask, lambda builder, a, b: builder.or_(a, b), _mask)


def _function(result: Any, build: Callable[..., Any]) -> Any:
    """A function of packets, in which numbers stand for packets of themselves."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return build(builder, *(_widen(context, builder, *pair) for pair in pairs))

    by_arity = {
        1: lambda _context, a: (result(a), generate),
        2: lambda _context, a, b: (result(a, b), generate),
        3: lambda _context, a, b, c: (result(a, b, c), generate),
    }
    return intrinsic(by_arity[build.__code__.co_argcount - 1])


def _llvm(builder: Any, name: str, *operands: Any) -> Any:
    signature = ir.FunctionType(_FLOATS, [_FLOATS] * len(operands))
    function = builder.module.declare_intrinsic(f"llvm.{name}.v{WIDTH}f64", fnty=signature)
    return builder.call(function, operands)


def _total(builder: Any, packet: Any) -> Any:
    half = WIDTH // 2
    while half:
        order = [(lane + half) % WIDTH for lane in range(WIDTH)]
        lanes = ir.Constant(ir.VectorType(ir.IntType(32), WIDTH), order)
        packet = builder.fadd(packet, builder.shuffle_vector(packet, packet, lanes))
        half //= 2
    return builder.extract_element(packet, ir.IntType(32)(0))


def _two_to(builder: Any, whole: Any) -> Any:
    # Adding 2**52 moves a whole number into the low bits.
    biased = builder.fadd(whole, _constant(_FLOATS, 2.0**_MANTISSA_BITS + _EXPONENT_BIAS))
    bits = builder.shl(builder.bitcast(biased, _BITS), _constant(_BITS, _MANTISSA_BITS))
    return builder.bitcast(bits, _FLOATS)


def _exponent(builder: Any, positive: Any) -> Any:
    field = builder.lshr(builder.bitcast(positive, _BITS), _constant(_BITS, _MANTISSA_BITS))
    offset = _constant(_FLOATS, 2.0**_MANTISSA_BITS)
    shifted = builder.bitcast(builder.or_(field, builder.bitcast(offset, _BITS)), _FLOATS)
    return builder.fsub(shifted, _constant(_FLOATS, 2.0**_MANTISSA_BITS + _EXPONENT_BIAS))


def _mantissa(builder: Any, positive: Any) -> Any:
    field = builder.and_(builder.bitcast(positive, _BITS), _constant(_BITS, 2**_MANTISSA_BITS - 1))
    one = builder.bitcast(_constant(_FLOATS, 1.0), _BITS)
    return builder.bitcast(builder.or_(field, one), _FLOATS)


splat = _function(_packet, lambda builder, number: number)
total = _function(types.float64, _total)
where = _function(_packet, lambda builder, mask, a, b: builder.select(mask, a, b))
equal = _function(_mask, lambda builder, a, b: builder.fcmp_ordered("==", a, b))
absolute = _function(_packet, lambda builder, a: _llvm(builder, "fabs", a))
root = _function(_packet, lambda builder, a: _llvm(builder, "sqrt", a))
rounded = _function(_packet, lambda builder, a: _llvm(builder, "rint", a))
with_sign_of = _function(_packet, lambda builder, a, b: _llvm(builder, "copysign", a, b))
two_to = _function(_packet, _two_to)  # for whole numbers from -1022 to 1023
exponent = _function(_packet, _exponent)  # positive = mantissa * 2**exponent, if it is normal
mantissa = _function(_packet, _mantissa)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    offset = builder.mul(values[1], ir.IntType(64)(WIDTH))
    return builder.bitcast(builder.gep(data, [offset]), _FLOATS.as_pointer())


@intrinsic  # type: ignore[untyped-decorator]
def load(_context: Any, array: Any, packet: Any) -> Any:
    """Packet number `packet` of a contiguous float64 array."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=8)

    return _packet(array, types.int64), generate


@intrinsic  # type: ignore[untyped-decorator]
def store(_context: Any, array: Any, packet: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, signature, values), align=8)
        return context.get_dummy_value()

    return types.void(array, types.int64, _packet), generate
