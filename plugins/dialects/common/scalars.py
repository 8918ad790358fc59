"""Scalar meanings that several dialects share but that are not primitives."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

from ....ir.algebra import F32, Sort, Term, apply, constant, int_sort, select
from ....ir.semantics import Scope, Unsupported

_MAX_BIT_BY_BIT = 1024


def exactly(function: Callable[..., Term]) -> Callable[..., Term]:
    """A meaning with no poison or UB of its own."""
    return lambda at, *operands: function(*operands)


def magnitude(x: Term) -> Term:
    """The absolute value of an integer. That of the minimum is the minimum."""
    return select(x.slt(0), -x, x)


def _fields(x: Term, width: int) -> list[Term]:
    if x.width % width or x.width > _MAX_BIT_BY_BIT:
        raise Unsupported(f"splitting {x.sort} into fields of {width} bits")
    return [x.lshr(start).trunc(width) for start in range(0, x.width, width)]


def join_fields(fields: Sequence[Term]) -> Term:
    """Integers of one width end to end, the least significant first."""
    width = fields[0].width
    placed = (field.zext(width * len(fields)).shl(i * width) for i, field in enumerate(fields))
    return reduce(Term.__or__, placed)


def count_ones(x: Term) -> Term:
    return reduce(Term.__add__, (bit.zext(x.width) for bit in _fields(x, 1)))


def reverse_bits(x: Term) -> Term:
    return join_fields(_fields(x, 1)[::-1])


def reverse_bytes(x: Term) -> Term:
    return join_fields(_fields(x, 8)[::-1])


def saturate(x: Term, width: int) -> Term:
    """The signed integer of `width` bits that is nearest to `x`."""
    limit = 1 << (width - 1)
    return x.smax(-limit).smin(limit - 1).trunc(width)


def is_infinite(x: Term) -> Term:
    return x.fabs().feq(math.inf)


def is_finite(x: Term) -> Term:
    return x.fabs().flt(math.inf)


def is_normal(x: Term) -> Term:
    return is_finite(x) & ~x.fabs().flt(constant(1 << (x.sort.precision - 1), x.sort))


def is_same(x: Term, y: Term) -> Term:
    """Whether two results of arithmetic are one number, with one sign, or are both NaNs."""
    return (x.is_nan() & y.is_nan()) | (x.feq(y) & is_negative(x).eq(is_negative(y)))


def converted(x: Term, sort: Sort) -> Term:
    return x if x.sort is sort else apply("fconvert", sort, x)


def is_negative(x: Term) -> Term:
    """Whether the sign bit of a float is set, as it is in -0.0."""
    return x.bitcast(int_sort(x.width)).slt(0)


def with_sign_of(x: Term, sign: Term) -> Term:
    return select(is_negative(sign), -x.fabs(), x.fabs())


def copy_sign(at: Scope, x: Term, sign: Term) -> Term:
    # This NaN may stand for one that arithmetic made, whose sign depends on the machine.
    at.keep_if(sign.is_nan())
    return with_sign_of(x, sign)


def fused_multiply_add(at: Scope, x: Term, y: Term, z: Term) -> Term:
    result = x.fma(y, z)
    if x.width < F32.width:
        # Where a machine lacks the format, LLVM may compute in f32, and so round twice.
        promoted = Term.fma(*(converted(each, F32) for each in (x, y, z)))
        at.keep_if(~is_same(result, converted(promoted, x.sort)))
    return result


def multiply_add(at: Scope, x: Term, y: Term, z: Term) -> Term:
    """Fused or not, as the machine likes."""
    fused = fused_multiply_add(at, x, y, z)
    return at.inexact(fused, [(is_same(fused, x * y + z), fused)])


def round_half_away(x: Term) -> Term:
    whole = x.ftrunc()
    return select((x - whole).fabs().flt(0.5), whole, whole + with_sign_of(x.like(1), x))


ROUNDINGS: dict[str, Any] = {
    "ceil": exactly(Term.fceil),
    "floor": exactly(Term.ffloor),
    "trunc": exactly(Term.ftrunc),
    "roundeven": exactly(Term.fnearest),
    "round": exactly(round_half_away),
}
"""By the names that C gives them."""
