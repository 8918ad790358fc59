"""The ops of tosa that scale and look up quantized integers."""

from __future__ import annotations

from ....ir.algebra import Term, int_sort, select
from ....ir.models import keywords_of
from ....ir.semantics import Lane, Scope, Unsupported
from ....ir.spaces import Array, SpaceScope
from ..common.families import is_set
from ..common.scalars import saturate
from ..common.slices import as_stated
from .lanes import needs_numbers, requiring, without_overflow

I32 = int_sort(32)


def scaled(at: Scope, value: Term, multiplier: Term, shift: Term, *, twice: bool = False) -> Term:
    """`value * multiplier / 2 ** shift` in 32 bits, with halves rounded up."""
    if value.width + multiplier.width > 64:
        raise Unsupported("a product of more than 64 bits")
    wide, amount = value.sext(64), shift.zext(64)
    half = wide.like(1).shl(amount).lshr(1)
    extra = select(amount.ugt(31) & twice, select(wide.slt(0), wide.like(-(1 << 30)), 1 << 30), 0)
    exact = (wide * multiplier.sext(64) + half + extra).ashr(amount)
    result = exact.trunc(32)
    failed = multiplier.slt(0) | amount.ult(2) | amount.ugt(62) | result.sext(64).ne(exact)
    if multiplier.width > 16:
        failed |= wide.slt(-half) | wide.sge(half)
    at.poison_if(failed)
    return at.vague_if(failed, result)


def _rounds_twice(at: Scope) -> bool:
    mode = keywords_of(at.properties.get("rounding_mode"))
    if mode not in ({"SINGLE_ROUND"}, {"DOUBLE_ROUND"}):
        raise Unsupported("a rounding that the implementation chooses")
    return "DOUBLE_ROUND" in mode


def apply_scale(at: Scope, value: Term, multiplier: Term, shift: Term) -> Term:
    return scaled(at, value, multiplier, shift, twice=_rounds_twice(at))


def _rescaled(
    at: Scope, x: Term, multiplier: Term, shift: Term, input_zero: Term, output_zero: Term
) -> Term:
    is_unsigned = [is_set(at.properties.get(f"{side}_unsigned")) for side in ("input", "output")]
    width, twice = 64 - multiplier.width, _rounds_twice(at)
    if multiplier.width != (32 if is_set(at.properties.get("scale32")) else 16):
        raise Unsupported("a multiplier of another width")
    if x.width > width or at.sort.width > 32 or (twice and multiplier.width == 16):
        raise Unsupported("elements that are too wide for the scale")
    for zero, unsigned in zip((input_zero, output_zero), is_unsigned, strict=True):
        if unsigned and zero.width >= 32:
            raise Unsupported("unsigned elements of 32 bits")
        if zero.width != 8:
            is_middle = zero.eq(zero.sort.sign_bit) & (unsigned and zero.width == 16)
            at.unsupported_if(zero.ne(0) & ~is_middle, "a zero point that the type may not have")
        # The lowering extends a zero point by its sign, unless it is written as a constant.
        at.unspecified_if(zero.slt(0) & unsigned)
    value, zero = (each.resize(width, signed=not is_unsigned[0]) for each in (x, input_zero))
    result = scaled(at, value - zero, multiplier, shift, twice=twice)
    result = without_overflow("add")(at, result, output_zero.resize(32, signed=not is_unsigned[1]))
    if is_unsigned[1]:
        return result.smax(0).smin(at.sort.mask).trunc(at.sort.width)
    return saturate(result, at.sort.width)


def rescale(
    at: SpaceScope, tensor: Array, multipliers: Array, shifts: Array, *zeros: Array
) -> Array:
    needs_numbers(at)
    by_channel = is_set(at.properties.get("per_channel"))
    at.agree(*multipliers.extents, *shifts.extents, tensor.extents[-1] if by_channel else 1)
    input_zero, output_zero = (zero[0] for zero in zeros)

    def element(*index: Term) -> Lane:
        channel = index[-1] if by_channel else 0
        given = (tensor[index], multipliers[channel], shifts[channel], input_zero, output_zero)
        return at.apply(requiring(_rescaled), *given, sort=at.results[0].sort)

    return at.generate(as_stated(at, tensor.extents), element)


def _interpolated(at: Scope, x: Term, base: Term, following: Term) -> Term:
    slope = following.sext(32) - base.sext(32)
    at.poison_if(slope.trunc(16).sext(32).ne(slope))
    return base.sext(32).shl(7) + slope * (x & 127).zext(32)


def table(at: SpaceScope, tensor: Array, entries: Array) -> Array:
    """An element of 8 bits picks an entry. One of 16 lies between two, by its last 7 bits."""
    needs_numbers(at)
    if tensor.sort not in (int_sort(8), int_sort(16)) or entries.sort is not tensor.sort:
        raise Unsupported("a table of another type")
    is_direct = tensor.sort.width == 8
    at.agree(*entries.extents, 256 if is_direct else 513)

    def element(*index: Term) -> Lane:
        x = tensor[index]
        place = (x.value ^ tensor.sort.sign_bit).zext(32)
        if is_direct:
            return at.apply(lambda at, entry, x: entry, entries[place], x)
        around = entries[place.lshr(7)], entries[place.lshr(7) + 1]
        return at.apply(requiring(_interpolated), x, *around, sort=I32)

    return at.generate(as_stated(at, tensor.extents), element)
