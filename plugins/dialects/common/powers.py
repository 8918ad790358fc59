"""Powers whose exponent is an integer, as meanings of one lane. The host runs their loops."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache

from ....ir.algebra import BOOL, F32, F64, TRUE, Sort, Term, floats, host_call
from ....ir.semantics import Scope, Unsupported
from ....ir.semantics.scope import Cases
from .scalars import is_finite

_MAX_WIDTH = 1024
_MAX_EXACT_EXPONENT = 1024
"""No greater power of a float is a normal number, unless it is one in size."""


@cache
def _wrapped_power(width: int) -> Callable[[int, int], int]:
    def power(base: int, exponent: int) -> int:
        if exponent >= 0:
            return pow(base, exponent, 1 << width)
        return base ** (exponent & 1) if abs(base) == 1 else 0

    return power


def integer_power(at: Scope, base: Term, exponent: Term) -> Term:
    """A negative power is a quotient, which is rounded towards zero."""
    if base.width > _MAX_WIDTH:
        raise Unsupported(f"a power of more than {_MAX_WIDTH} bits")
    divides = exponent.slt(0) | at.is_poison(exponent)
    at.ub_if(divides & (base.eq(0) | at.is_poison(base)), "zero to a negative power")
    result = host_call(_wrapped_power(base.width), base.sort, base, exponent)
    return at.inexact(result, [(TRUE, result)])


@cache
def _by_squaring(sort: Sort) -> Callable[[float, int], float]:
    """As LLVM's runtime does it, with each step rounded to `sort`."""

    def rounded(number: float) -> float:
        return floats.decode(floats.encode(number, sort), sort)

    def power(base: float, exponent: int) -> float:
        result = 1.0
        for digit in reversed(f"{abs(exponent):b}"):
            result = rounded(result * base) if digit == "1" else result
            base = rounded(base * base)
        return floats.divide(1.0, result) if exponent < 0 else result

    return power


@cache
def _is_unrounded(sort: Sort) -> Callable[[float, int], bool]:
    """Whether a power is a normal number as it stands. Then so is each product on the way."""
    least = floats.decode(1 << (sort.precision - 1), sort)

    def is_held(base: float, exponent: int) -> bool:
        result = floats.decode(floats.encode(_by_squaring(F64)(base, exponent), sort), sort)
        if not least <= abs(result) < math.inf:
            return False
        ratio = base.as_integer_ratio()
        top, bottom = (x ** abs(exponent) for x in (ratio[::-1] if exponent < 0 else ratio))
        numerator, denominator = result.as_integer_ratio()
        return top * denominator == bottom * numerator

    return lambda base, exponent: (
        abs(exponent) <= _MAX_EXACT_EXPONENT
        and is_held(base, exponent)
        and is_held(base, abs(exponent))
    )


@cache
def _whole_power(sort: Sort) -> Callable[[float, float], float]:
    is_unrounded = _is_unrounded(sort)

    def power(base: float, exponent: float) -> float:
        is_whole = math.isfinite(base) and base != 0 and exponent.is_integer()
        is_exact = is_whole and is_unrounded(base, int(exponent))
        return _by_squaring(F64)(base, int(exponent)) if is_exact else math.nan

    return power


def exact_power(x: Term, y: Term) -> Cases:
    """Where the exponent is whole, and the power is a normal number as it stands."""
    result = host_call(_whole_power(x.sort), x.sort, x, y)
    return [(~result.is_nan(), result)]


def float_power(at: Scope, x: Term, n: Term) -> Term:
    """The order of the multiplications is open, so only a power that none can change is exact."""
    result = host_call(_by_squaring(F64 if x.sort is F64 else F32), x.sort, x, n)
    is_trivial = n.eq(0) | n.eq(1) | x.feq(0) | x.fabs().feq(1) | ~is_finite(x)
    exact = [
        (is_trivial | host_call(_is_unrounded(x.sort), BOOL, x, n), result),
        (n.eq(2) & n.sgt(0), x * x),
        (n.eq(-1), x.like(1).fdiv(x)),
    ]
    return at.inexact(result, exact)
