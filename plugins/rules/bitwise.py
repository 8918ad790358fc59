"""Bitwise ops and shifts."""

from . import Const, Rewrite, Value, integers, known, op, rule, widths
from .common import machine_integers


@rule(types=integers)
def neutral_bits(x: Value):
    """`x & -1`, `x | 0`, `x ^ 0`, a shift by 0, `x & x` and `x | x` are `x`."""
    yield Rewrite(op.and_(x, -1), x)
    for name in ("or", "xor", "shl", "lshr", "ashr"):
        yield Rewrite(op[name](x, 0), x)
    for name in ("and", "or"):
        yield Rewrite(op[name](x, x), x)


@rule(types=integers)
def complement(x: Value):
    """`x & ~x` is 0, and `x | ~x` is -1."""
    yield Rewrite(op.and_(x, op.xor(x, -1)), 0)
    yield Rewrite(op.or_(x, op.xor(x, -1)), -1)


@rule(types=integers)
def repeated_operand(x: Value, y: Value):
    """`(x ^ y) ^ y`, `(x | y) & x` and `(x & y) | x` are `x`; `(x & y) & y` is `x & y`."""
    yield Rewrite(op.xor(op.xor(x, y), y), x)
    for name, other in (("and", "or"), ("or", "and")):
        inner = op[name](x, y)
        yield Rewrite(op[name](inner, y), inner)
        yield Rewrite(op[other](inner, x), x)


@rule(types=integers)
def combine_masks(x: Value, a: Const, b: Const):
    """`(x & a) & b` is `x & (a & b)`, and likewise for `|` and `^`."""
    for name, mask in (("and", a & b), ("or", a | b), ("xor", a ^ b)):
        yield Rewrite(op[name](op[name](x, a), b), op[name](x, mask))


@rule(types=machine_integers)
def subtract_own_bits(x: Value, c: Const):
    """`x - (x & c)` is `x & ~c`, as where an address is aligned."""
    return Rewrite(op.sub(x, op.and_(x, c)), op.and_(x, ~c))


@rule(types=widths(8, 16, 32))
def combine_shifts(x: Value, a: Const, b: Const):
    """Two shifts of one kind by constants are one, if together they stay within the width."""
    is_within = a.ult(x.width) & b.ult(x.width - a)
    for name in ("shl", "lshr", "ashr"):
        yield Rewrite(op[name](op[name](x, a), b), op[name](x, a + b), when=is_within)


@rule(types=machine_integers)
def shift_there_and_back(x: Value, n: Value):
    """A shift that loses no bits is undone by the opposite one."""
    yield Rewrite(op.lshr(op.shl(x, n, nuw=True), n), x)
    yield Rewrite(op.ashr(op.shl(x, n, nsw=True), n), x)
    for name in ("lshr", "ashr"):
        yield Rewrite(op.shl(op[name](x, n, exact=True), n), x)


@rule(types=integers)
def redundant_mask(x: Value, c: Const):
    """A mask goes, if the bits that it clears or sets are known to be so already."""
    yield Rewrite(op.and_(x, c), x, when=known((x & ~c).eq(0)))
    yield Rewrite(op.or_(x, c), x, when=known((~x & c).eq(0)))
