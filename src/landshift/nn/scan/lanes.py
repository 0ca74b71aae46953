"""Sixteen float32 values as one numba value, so that a kernel is vectorised on any processor.

Left to itself, LLVM gives up on loops this short with this many arrays in them.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, njit, types
from numba.extending import models, overload, register_model

WIDTH = 16

# An intrinsic is called without its first parameter, which numba's own annotations do not know.
intrinsic: Any = extending.intrinsic

_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_INTEGERS = ir.VectorType(ir.IntType(32), WIDTH)
_FUSED = ("contract",)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


_lanes = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _FLOATS)


def _as_lanes(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _lanes:
        return value
    first = builder.insert_element(
        _FLOATS(ir.Undefined), context.cast(builder, value, kind, types.float32), ir.IntType(32)(0)
    )
    return builder.shuffle_vector(first, first, _INTEGERS([0] * WIDTH))


def _operation(emit: Callable[[Any, Any, Any], Any]) -> Any:
    """A function of two values, each lanes or a number."""

    @intrinsic
    def function(_: Any, first: Any, second: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return emit(
                builder, *(_as_lanes(context, builder, *item) for item in zip(values, signature.args, strict=True))
            )

        return _lanes(first, second), generate

    return function


def _define(symbol: Callable[..., Any], instruction: str) -> None:
    function = _operation(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=_FUSED))
    overload(symbol)(lambda a, b: (lambda a, b: function(a, b)) if _lanes in (a, b) else None)


for _symbols, _instruction in (
    ((operator.add, operator.iadd), "fadd"),
    ((operator.sub,), "fsub"),
    ((operator.mul,), "fmul"),
    ((operator.truediv,), "fdiv"),
):
    for _symbol in _symbols:
        _define(_symbol, _instruction)

# A NaN in the first argument comes through.
larger = _operation(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), b, a))
_times_two_to_the = _operation(
    lambda builder, value, shifted: builder.bitcast(
        builder.add(
            builder.bitcast(value, _INTEGERS), builder.shl(builder.bitcast(shifted, _INTEGERS), _INTEGERS([23] * WIDTH))
        ),
        _FLOATS,
    )
)


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), _FLOATS.as_pointer())


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """From a contiguous float32 array, counted as if flat. Nothing checks the bounds."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature.args[0], *values), align=4, typ=_FLOATS)

    return _lanes(array, types.int64), generate


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, signature.args[0], *values[:2]), align=4)
        return context.get_dummy_value()

    return types.void(array, types.int64, _lanes), generate


@intrinsic
def splat(_: Any, value: Any) -> Any:
    return _lanes(value), lambda context, builder, signature, values: _as_lanes(context, builder, values[0], value)


@intrinsic
def total(_: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sums = values[0]
        for half in (8, 4, 2, 1):
            sums = builder.fadd(sums, builder.shuffle_vector(sums, sums, _INTEGERS([i ^ half for i in range(WIDTH)])))
        return builder.extract_element(sums, ir.IntType(32)(0))

    return types.float32(_lanes), generate


_LOG2_E = float(np.log2(np.e))
_ROUNDER = 1.5 * 2**23  # adding it leaves a float32's nearest whole number in its lowest bits


@njit(inline="always")
def add_to(array: Any, index: int, value: Any) -> None:
    store(array, index, load(array, index) + value)


@njit(inline="always")
def exp(x: Any) -> Any:
    """For x ≤ 0, as exact as float32. It stops falling at 1e-26, well clear of slow denormals."""
    power = larger(x, -60.0) * _LOG2_E
    shifted = power + _ROUNDER
    f = power - (shifted - _ROUNDER)
    high = 0.00961805657 + f * (0.00133909147 + f * 0.000154614884)
    two_to_the_f = 1.0 + f * (0.693147188 + f * (0.240226509 + f * (0.0555035702 + f * high)))
    return _times_two_to_the(two_to_the_f, shifted)


@njit(inline="always")
def softplus(x: Any) -> Any:
    """log(1 + eˣ), with the logarithm as the series of 2·atanh."""
    small = exp(0.0 - larger(x, 0.0 - x))
    s = small / (2.0 + small)
    q = s * s
    return larger(x, 0.0) + s * (
        2.0 + q * (2 / 3 + q * (2 / 5 + q * (2 / 7 + q * (2 / 9 + q * (2 / 11 + q * (2 / 13))))))
    )
