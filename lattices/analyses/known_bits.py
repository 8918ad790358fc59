"""The bits of an integer that are the same in every run."""

from __future__ import annotations

from ...dataflow import AlgebraicForward, Site, transfer
from ...ir.algebra import Term, select
from ..domains.bits import Bits, BitsLattice, choose, join, meet, smeared

_EXACT_PRODUCT_BITS = 8
"""How many low bits of a product may be worked out. More would put wide proofs out of reach."""


def _trailing(mask: Term) -> Term:
    """The unbroken run of ones at the low end of `mask`."""
    return mask & ~(mask + 1)


def _inverted(a: Bits) -> Bits:
    return Bits(a.ones, a.zeros)


def _either(condition: Bits, a: Bits, b: Bits) -> Bits:
    """`a` where a one-bit `condition` is set and `b` where it is clear."""
    return choose(condition.ones, a, choose(condition.zeros, b, join(a, b)))


def _masked(a: Bits, mask: Term) -> Bits:
    return Bits(a.zeros & mask, a.ones & mask)


def _sign(a: Bits) -> Bits:
    return _masked(a, a.ones.like(a.ones.sort.sign_bit))


def _is_nonnegative(a: Bits) -> Term:
    return a.zeros.slt(0)


def _biased(a: Bits) -> Bits:
    """With the sign bit flipped, which turns the signed order into the unsigned one."""
    flip = (a.zeros ^ a.ones) & a.ones.sort.sign_bit
    return Bits(a.zeros ^ flip, a.ones ^ flip)


def _at_most(limit: Term) -> Bits:
    return Bits(~smeared(limit), limit.like(0))


def _sum(a: Bits, b: Bits, carry: int) -> Bits:
    # A carry that is the same in the least and the greatest sum is the same in all.
    least, greatest = a.ones + b.ones + carry, ~a.zeros + ~b.zeros + carry
    known = (a.zeros | a.ones) & (b.zeros | b.ones) & ~(least ^ greatest)
    return Bits(~least & known, least & known)


def _less(a: Bits, b: Bits) -> Bits:
    return Bits(a.ones.uge(~b.zeros), (~a.zeros).ult(b.ones))


def _least(a: Bits, b: Bits) -> Bits:
    chosen = choose((~a.zeros).ule(b.ones), a, choose((~b.zeros).ule(a.ones), b, join(a, b)))
    return meet(chosen, Bits(~(smeared(~a.zeros) & smeared(~b.zeros)), a.ones.like(0)))


def _greatest(a: Bits, b: Bits) -> Bits:
    return _inverted(_least(_inverted(a), _inverted(b)))


def _shifted(a: Bits, amount: Bits, operator: str) -> Bits:
    """A barrel shifter, whose stages each shift by one bit of the amount. The rest are poison."""
    shift = getattr(Term, operator)
    for stage in range((a.ones.width - 1).bit_length()):
        moved = Bits(~shift(~a.zeros, 1 << stage), shift(a.ones, 1 << stage))
        a = _either(Bits(amount.zeros.bit(stage), amount.ones.bit(stage)), moved, a)
    return a


def _shifted_by_zeros(a: Bits, b: Bits) -> Term:
    """A mask as long as the known low bits of `a` and the trailing zeros of `b` together."""
    return (_trailing(a.zeros | a.ones) + 1) * (_trailing(b.zeros) + 1) - 1


def _low_bits_of_remainder(a: Bits, b: Bits) -> Bits:
    """Taking away a multiple of 2^n leaves the low n bits alone."""
    return _masked(a, _trailing(b.zeros))


class KnownBits(BitsLattice, AlgebraicForward[Bits]):
    """Which bits of each integer are always zero or always one."""

    name = "known-bits"

    def assume(self, predicate: str, x: Bits, y: Bits, *, site: Site) -> Bits:
        if predicate == "eq":
            return meet(x, y)
        if predicate == "ne":
            # With one bit in doubt, that is the bit that differs.
            doubt = ~((x.zeros & y.zeros) | (x.ones & y.ones))
            differing = meet(x, _masked(_inverted(y), doubt))
            narrowed = choose((doubt & (doubt - 1)).eq(0), differing, x)
            return choose(doubt.eq(0), self.nothing(doubt.sort), narrowed)
        if predicate[0] == "s":
            return _biased(self.assume(f"u{predicate[1:]}", _biased(x), _biased(y), site=site))
        if predicate[1] == "g":
            opposite = f"ul{predicate[2]}"
            return _inverted(self.assume(opposite, _inverted(x), _inverted(y), site=site))
        limit = ~y.zeros
        return meet(x, _at_most(limit if predicate == "ule" else limit.umax(1) - 1))

    def counter(self, lower: Bits, upper: Bits, step: Bits, *, site: Site) -> Bits:
        limit, aligned = ~upper.zeros, _masked(lower, _trailing(step.zeros))
        if "unsigned" in site.flags:
            return meet(aligned, _at_most(limit.umax(1) - 1))
        limit &= limit.sort.mask >> 1
        bounded = meet(aligned, _at_most(limit.umax(1) - 1))
        return choose(_is_nonnegative(lower), bounded, aligned)

    @transfer("constant")
    def constant(self, bits: Term) -> Bits:
        return Bits(~bits, bits)

    @transfer("and")
    def bitwise_and(self, a: Bits, b: Bits) -> Bits:
        return Bits(a.zeros | b.zeros, a.ones & b.ones)

    @transfer("or")
    def bitwise_or(self, a: Bits, b: Bits) -> Bits:
        return Bits(a.zeros & b.zeros, a.ones | b.ones)

    @transfer("xor")
    def bitwise_xor(self, a: Bits, b: Bits) -> Bits:
        same = (a.zeros & b.zeros) | (a.ones & b.ones)
        return Bits(same, (a.zeros & b.ones) | (a.ones & b.zeros))

    @transfer("add")
    def add(self, a: Bits, b: Bits, *, site: Site) -> Bits:
        total = _sum(a, b, 0)
        return meet(total, _sign(join(a, b))) if "nsw" in site.flags else total

    @transfer("sub")
    def subtract(self, a: Bits, b: Bits, *, site: Site) -> Bits:
        total = _sum(a, _inverted(b), 1)
        return meet(total, _sign(join(a, _inverted(b)))) if "nsw" in site.flags else total

    @transfer("mul")
    def multiply(self, a: Bits, b: Bits, *, site: Site) -> Bits:
        width = a.ones.width
        greatest = (~a.zeros).zext(2 * width) * (~b.zeros).zext(2 * width)
        limit = greatest.umin(a.ones.sort.mask).trunc(width)
        if "nsw" in site.flags:
            is_nonnegative = _is_nonnegative(a) & _is_nonnegative(b)
            limit = select(is_nonnegative, limit.umin(limit.sort.mask >> 1), limit)
        zeros = _trailing(a.zeros) | _trailing(b.zeros) | ~smeared(limit)
        low = min(width, _EXACT_PRODUCT_BITS)
        x, y = (Bits(each.zeros.trunc(low), each.ones.trunc(low)) for each in (a, b))
        # Each operand's lowest unknown bit first matters above the other's trailing zeros.
        known = _shifted_by_zeros(x, y) & _shifted_by_zeros(y, x)
        product = x.ones * y.ones
        return Bits(zeros | (~product & known).zext(width), (product & known).zext(width))

    @transfer("udiv")
    def unsigned_quotient(self, a: Bits, b: Bits) -> Bits:
        return _at_most((~a.zeros).udiv(b.ones.umax(1)))

    @transfer("sdiv")
    def signed_quotient(self, a: Bits, b: Bits) -> Bits:
        is_plain = _is_nonnegative(a) & _is_nonnegative(b)
        return choose(is_plain, self.unsigned_quotient(a, b), self.everything(a.ones.sort))

    @transfer("urem")
    def unsigned_remainder(self, a: Bits, b: Bits) -> Bits:
        limit = (~a.zeros).umin((~b.zeros).umax(1) - 1)
        return meet(_low_bits_of_remainder(a, b), _at_most(limit))

    @transfer("srem")
    def signed_remainder(self, a: Bits, b: Bits) -> Bits:
        low = _low_bits_of_remainder(a, b)
        bounded = choose(
            _is_nonnegative(b), self.unsigned_remainder(a, b), meet(low, _at_most(~a.zeros))
        )
        return choose(_is_nonnegative(a), bounded, low)

    @transfer("shl")
    def shift_left(self, a: Bits, amount: Bits, *, site: Site) -> Bits:
        shifted = _shifted(a, amount, "shl")
        return meet(shifted, _sign(a)) if "nsw" in site.flags else shifted

    @transfer("lshr")
    def logical_shift_right(self, a: Bits, amount: Bits) -> Bits:
        return _shifted(a, amount, "lshr")

    @transfer("ashr")
    def arithmetic_shift_right(self, a: Bits, amount: Bits) -> Bits:
        return _shifted(a, amount, "ashr")

    @transfer("umin")
    def unsigned_minimum(self, a: Bits, b: Bits) -> Bits:
        return _least(a, b)

    @transfer("umax")
    def unsigned_maximum(self, a: Bits, b: Bits) -> Bits:
        return _greatest(a, b)

    @transfer("smin")
    def signed_minimum(self, a: Bits, b: Bits) -> Bits:
        return _biased(_least(_biased(a), _biased(b)))

    @transfer("smax")
    def signed_maximum(self, a: Bits, b: Bits) -> Bits:
        return _biased(_greatest(_biased(a), _biased(b)))

    @transfer("eq")
    def equal(self, a: Bits, b: Bits) -> Bits:
        differ = ((a.zeros & b.ones) | (a.ones & b.zeros)).ne(0)
        return Bits(differ, ((a.zeros & b.zeros) | (a.ones & b.ones)).eq(-1))

    @transfer("ult")
    def unsigned_less(self, a: Bits, b: Bits) -> Bits:
        return _less(a, b)

    @transfer("slt")
    def signed_less(self, a: Bits, b: Bits) -> Bits:
        return _less(_biased(a), _biased(b))

    @transfer("select")
    def select(self, condition: Bits, a: Bits, b: Bits) -> Bits:
        is_poison = condition.zeros & condition.ones
        return choose(is_poison, self.nothing(a.ones.sort), _either(condition, a, b))

    @transfer("zext")
    def zero_extend(self, a: Bits, *, site: Site) -> Bits:
        zeros = a.zeros | a.zeros.sort.sign_bit if "nneg" in site.flags else a.zeros
        return Bits(~(~zeros).zext(site.width), a.ones.zext(site.width))

    @transfer("sext")
    def sign_extend(self, a: Bits, *, site: Site) -> Bits:
        return Bits(a.zeros.sext(site.width), a.ones.sext(site.width))

    @transfer("trunc")
    def truncate(self, a: Bits, *, site: Site) -> Bits:
        low = Bits(a.zeros.trunc(site.width), a.ones.trunc(site.width))
        if "nsw" not in site.flags:
            return low
        drop = a.ones.width - site.width
        high = Bits(a.zeros.lshr(drop).trunc(site.width), a.ones.lshr(drop).trunc(site.width))
        return meet(low, _sign(high))
