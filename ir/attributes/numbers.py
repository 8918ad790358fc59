"""Integer and float attributes as bit patterns, with nothing rounded or quieted on the way."""

from __future__ import annotations

import math
import struct
from typing import NamedTuple

from xdsl.dialects.builtin import (
    BFloat16Type,
    Float16Type,
    Float32Type,
    Float64Type,
    FloatAttr,
    FloatData,
    IndexType,
    IntAttr,
    IntegerAttr,
    IntegerType,
    Signedness,
)
from xdsl.ir import Attribute, Data

from ..algebra import floats
from ..algebra.sorts import FLOAT_SORTS
from .opaque import build

INDEX_WIDTH = 64
"""MLIR stores `index` attributes in 64 bits, whatever the target."""


class FloatFormat(NamedTuple):
    width: int
    fraction: int
    """The number of bits below the exponent."""

    @property
    def infinity(self) -> int:
        return (1 << self.width - 1) - (1 << self.fraction)


_DOUBLE = FloatFormat(64, 52)
FLOAT_FORMATS: dict[type, FloatFormat] = {
    Float16Type: FloatFormat(16, 10),
    BFloat16Type: FloatFormat(16, 7),
    Float32Type: FloatFormat(32, 23),
    Float64Type: _DOUBLE,
}


def bit_width(type: Attribute) -> int | None:
    """The width of an integer, `index`, f16, bf16, f32 or f64; None for any other type."""
    if isinstance(type, IntegerType):
        return type.width.data
    if isinstance(type, IndexType):
        return INDEX_WIDTH
    format = FLOAT_FORMATS.get(type.__class__)
    return format.width if format else None


def is_unsigned(type: Attribute) -> bool:
    return isinstance(type, IntegerType) and type.signedness.data is Signedness.UNSIGNED


def integer_value(bits: int, type: Attribute) -> int:
    """The number that xDSL stores for a bit pattern: signed, unless the type is unsigned."""
    width = type.width.data if isinstance(type, IntegerType) else INDEX_WIDTH
    bits &= (1 << width) - 1
    if width and bits >> width - 1 and not is_unsigned(type):
        return bits - (1 << width)
    return bits


def integer_attr(bits: int, type: Attribute) -> IntegerAttr:
    """The attribute of an integer or `index` type with this bit pattern."""
    return build(IntegerAttr, value=build(IntAttr, data=integer_value(bits, type)), type=type)


def integer_literal(value: int, type: Attribute) -> str:
    if isinstance(type, IntegerType) and type.width.data == 1:
        if type.signedness.data is Signedness.SIGNLESS:
            return "true" if value else "false"
    elif value.bit_length() > 2048:  # Python may refuse to print very long decimals.
        return hex(value)
    return str(value)


def _convert_nan(bits: int, source: FloatFormat, target: FloatFormat) -> int:
    """Move a NaN between formats by hand, since the processor would quiet it."""
    payload = (bits & (1 << source.fraction) - 1) << target.fraction >> source.fraction
    sign = bits >> source.width - 1 << target.width - 1
    return sign | target.infinity | (payload or 1 << target.fraction - 1)


def _bits_of(double: float) -> int:
    return int.from_bytes(struct.pack("<d", double), "little")


def encode_float(value: float, type: Attribute) -> int:
    """The bits of `value` once it is rounded to `type`."""
    format = FLOAT_FORMATS[type.__class__]
    if math.isnan(value):
        return _convert_nan(_bits_of(value), _DOUBLE, format)
    if isinstance(type, BFloat16Type):  # Before 0.75, xDSL rounds to f32 on the way.
        return floats.encode(value, FLOAT_SORTS[type.name])
    assert isinstance(type, Float16Type | Float32Type | Float64Type)
    try:
        return int.from_bytes(type.pack((value,)), "little")
    except OverflowError:
        return (value < 0) << format.width - 1 | format.infinity


def _decode_float(bits: int, type: Attribute) -> float:
    format = FLOAT_FORMATS[type.__class__]
    if bits & (1 << format.width - 1) - 1 > format.infinity:
        return struct.unpack("<d", _convert_nan(bits, format, _DOUBLE).to_bytes(8, "little"))[0]
    assert isinstance(type, Float16Type | BFloat16Type | Float32Type | Float64Type)
    return type.unpack(bits.to_bytes(format.width // 8, "little"), 1)[0]


def float_bits(attribute: Attribute) -> int | None:
    """The exact bits of an f16, bf16, f32 or f64 attribute; None for any other attribute."""
    if not isinstance(attribute, FloatAttr) or type(attribute.type) not in FLOAT_FORMATS:
        return None
    return encode_float(attribute.value.data, attribute.type)


class _ExactNaN(Data[float]):
    """In the place of `FloatData`, which is final, where that takes all NaNs to be equal."""

    name = FloatData.name
    parse_parameter, print_parameter = FloatData.parse_parameter, FloatData.print_parameter  # pyright: ignore

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _ExactNaN) and _bits_of(self.data) == _bits_of(other.data)

    def __hash__(self) -> int:
        return _bits_of(self.data)


_NaN = _ExactNaN if FloatData(math.nan) == FloatData(-math.nan) else FloatData
"""xDSL tells NaNs apart from 0.74 on."""


def float_attr(bits: int, type: Attribute) -> FloatAttr:
    """The f16, bf16, f32 or f64 attribute with exactly these bits."""
    value = _decode_float(bits, type)
    data = build(_NaN if math.isnan(value) else FloatData, data=value)
    return build(FloatAttr, value=data, type=type)


def float_literal(bits: int, type: Attribute) -> str:
    """A literal that MLIR reads back as the same bits."""
    value = _decode_float(bits, type)
    if math.isfinite(value):
        for digits in range(6, 17):
            literal = f"{value:.{digits}e}"
            if encode_float(float(literal), type) == bits:
                return literal
    return f"0x{bits:0{FLOAT_FORMATS[type.__class__].width // 4}X}"
