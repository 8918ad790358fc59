"""IEEE 754 on bit patterns, rounding to nearest with ties to even.

Arithmetic is done in Python's doubles and rounded again. That equals rounding once, because a
double has more than twice the precision of each narrower format (Figueroa, "When is double
rounding innocuous?", 1995). Every NaN that arithmetic produces is the positive quiet one.
"""

from __future__ import annotations

import math
import struct
from collections.abc import Callable

from .sorts import F64, Sort


def infinity(sort: Sort) -> int:
    return sort.sign_bit - (1 << (sort.precision - 1))


def quiet_nan(sort: Sort) -> int:
    return infinity(sort) | 1 << (sort.precision - 2)


def _least_exponent(sort: Sort) -> int:
    """The smallest subnormal is two to this power."""
    return 3 - (1 << (sort.width - sort.precision - 1)) - sort.precision


def decode(bits: int, sort: Sort) -> float:
    if sort is F64:
        return struct.unpack("<d", bits.to_bytes(8, "little"))[0]
    magnitude = bits & ~sort.sign_bit
    if magnitude >= infinity(sort):
        number = math.inf if magnitude == infinity(sort) else math.nan
    else:
        scale = max((magnitude >> (sort.precision - 1)) - 1, 0)
        significand = magnitude - (scale << (sort.precision - 1))
        number = math.ldexp(significand, scale + _least_exponent(sort))
    return -number if bits & sort.sign_bit else number


def encode(number: float, sort: Sort) -> int:
    """The nearest value of `sort` to a Python float or integer."""
    if isinstance(number, int):
        return (sort.sign_bit if number < 0 else 0) | _round(abs(number), 0, sort)
    if math.isnan(number):
        return quiet_nan(sort)
    sign = sort.sign_bit if math.copysign(1, number) < 0 else 0
    if math.isinf(number):
        return sign | infinity(sort)
    numerator, denominator = abs(number).as_integer_ratio()
    return sign | _round(numerator, 1 - denominator.bit_length(), sort)


def _round(significand: int, exponent: int, sort: Sort) -> int:
    """The bits of `significand * 2**exponent`, which is not negative."""
    if not significand:
        return 0
    least = _least_exponent(sort)
    unit = max(exponent + significand.bit_length() - sort.precision, least)
    if unit <= exponent:
        kept = significand << (exponent - unit)
    else:
        kept, dropped = divmod(significand, 1 << (unit - exponent))
        half = 1 << (unit - exponent - 1)
        kept += dropped > half or (dropped == half and kept & 1)
    # The hidden bit, and a carry out of the significand, both land in the exponent field.
    return min(((unit - least) << (sort.precision - 1)) + kept, infinity(sort))


def fused_multiply_add(x: float, y: float, z: float, sort: Sort) -> int:
    """The bits of `x * y + z`, rounded once. A double cannot hold the product, so integers do."""
    if not (x and y and math.isfinite(x) and math.isfinite(y)):
        return encode(x * y + z, sort)
    if not math.isfinite(z):
        return encode(z, sort)
    (a, b), (c, d), (e, f) = (number.as_integer_ratio() for number in (x, y, z))
    total = a * c * f + e * b * d
    sign = sort.sign_bit if total < 0 else 0
    return sign | _round(abs(total), 1 - (b * d * f).bit_length(), sort)


def divide(x: float, y: float) -> float:
    return x / y if y else x * math.copysign(math.inf, y)


def remainder(x: float, y: float) -> float:
    """C's `fmod`: the result has the sign of `x`."""
    return math.nan if math.isinf(x) or y == 0 else math.fmod(x, y)


def square_root(x: float) -> float:
    return math.nan if x < 0 else math.sqrt(x)


def integral(x: float, rounding: Callable[[float], int]) -> float:
    return math.copysign(rounding(x), x) if math.isfinite(x) else x


def truncate(x: float) -> int:
    return int(x) if math.isfinite(x) else 0
