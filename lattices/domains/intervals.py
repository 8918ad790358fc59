"""Interval arithmetic on terms, for one reading of the bits: signed or unsigned."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

from ...ir.algebra import Sort, Term, constant, select

Binary = Callable[[Term, Term], Term]


class Interval(NamedTuple):
    """The numbers from `low` to `high`, both included. It is empty if `high` is the lesser."""

    low: Term
    high: Term
    is_signed: bool

    @staticmethod
    def full(sort: Sort, is_signed: bool) -> Interval:
        least = sort.sign_bit if is_signed else 0
        return Interval(constant(least, sort), constant(least - 1, sort), is_signed)

    @property
    def limits(self) -> Interval:
        return Interval.full(self.low.sort, self.is_signed)

    def spanning(self, low: Term, high: Term) -> Interval:
        return Interval(low, high, self.is_signed)

    def less(self, x: Term, y: Term) -> Term:
        return x.slt(y) if self.is_signed else x.ult(y)

    def least(self, *terms: Term) -> Term:
        return reduce(Term.smin if self.is_signed else Term.umin, terms)

    def greatest(self, *terms: Term) -> Term:
        return reduce(Term.smax if self.is_signed else Term.umax, terms)

    def contains(self, x: Term) -> Term:
        return ~self.less(x, self.low) & ~self.less(self.high, x)

    def join(self, other: Interval) -> Interval:
        return self.spanning(self.least(self.low, other.low), self.greatest(self.high, other.high))

    def meet(self, other: Interval) -> Interval:
        return self.spanning(self.greatest(self.low, other.low), self.least(self.high, other.high))

    def where(self, condition: Term, otherwise: Interval) -> Interval:
        return self.spanning(
            select(condition, self.low, otherwise.low), select(condition, self.high, otherwise.high)
        )

    def only_if(self, condition: Term) -> Interval:
        """Empty, in the form that joins to no effect, unless `condition` holds."""
        return self.where(condition, self.spanning(self.limits.high, self.limits.low))

    def resized(self, width: int) -> Interval:
        return self.spanning(*(x.resize(width, signed=self.is_signed) for x in self[:2]))

    def wrapped(self, width: int, is_signed: bool) -> Interval:
        """The low `width` bits of these numbers, read as signed or not."""
        narrow = self.resized(width)._replace(is_signed=is_signed)
        # Both ends must wrap equally often.
        whole, part = self.resized(self.low.width + 1), narrow.resized(self.low.width + 1)
        return narrow.where((whole.low - part.low).eq(whole.high - part.high), narrow.limits)

    def limits_of(self, width: int) -> Interval:
        """The numbers that fit in `width` bits."""
        return self.resized(width).limits.resized(self.low.width)

    def clamped(self, width: int) -> Interval:
        """Those of these numbers that fit in `width` bits."""
        inside = self.meet(self.limits_of(width))
        return inside.resized(width).only_if(~self.less(inside.high, inside.low))

    def narrowed(self, width: int, *, may_wrap: bool) -> Interval:
        """In `width` bits. Unlike `wrapped`, it gives up as soon as any number wraps."""
        if not may_wrap:
            return self.clamped(width)
        limits, narrow = self.limits_of(width), self.resized(width)
        fits = ~self.less(self.low, limits.low) & ~self.less(limits.high, self.high)
        return narrow.where(fits, narrow.limits)


def add(a: Interval, b: Interval, *, may_wrap: bool, subtract: bool = False) -> Interval:
    width = a.low.width
    x, y = a.resized(width + 2), b.resized(width + 2)
    ends = (x.low - y.high, x.high - y.low) if subtract else (x.low + y.low, x.high + y.high)
    exact = Interval(*ends, is_signed=True)
    if may_wrap:
        return exact.wrapped(width, a.is_signed)
    inside = exact.meet(a.limits.resized(width + 2))
    return a.spanning(*inside.resized(width)[:2]).only_if(inside.low.sle(inside.high))


def multiply(a: Interval, b: Interval, *, may_wrap: bool) -> Interval:
    width = a.low.width
    x, y = a.resized(2 * width), b.resized(2 * width)
    if a.is_signed:
        corners = [p * q for p in x[:2] for q in y[:2]]
        exact = x.spanning(x.least(*corners), x.greatest(*corners))
    else:
        exact = x.spanning(x.low * y.low, x.high * y.high)
    return exact.narrowed(width, may_wrap=may_wrap)


def shift_left(a: Interval, amount: Interval, *, may_wrap: bool) -> Interval:
    back = Term.ashr if a.is_signed else Term.lshr

    def shifted(x: Term, by: Term) -> tuple[Term, Term]:
        """Saturating, and whether nothing was lost."""
        fits = back(x.shl(by), by).eq(x)
        limit = select(a.less(x, x.like(0)), a.limits.low, a.limits.high)
        return select(fits, x.shl(by), limit), fits

    zero = a.low.like(0)
    low, low_fits = shifted(a.low, select(a.less(a.low, zero), amount.high, amount.low))
    high, high_fits = shifted(a.high, select(a.less(a.high, zero), amount.low, amount.high))
    saturated = a.spanning(low, high)
    return saturated.where(low_fits & high_fits, a.limits) if may_wrap else saturated


def shift_right(a: Interval, amount: Interval) -> Interval:
    if not a.is_signed:
        return a.spanning(a.low.lshr(amount.high), a.high.lshr(amount.low))
    low = a.low.ashr(select(a.low.slt(0), amount.low, amount.high))
    return a.spanning(low, a.high.ashr(select(a.high.slt(0), amount.high, amount.low)))


def divide(a: Interval, b: Interval, quotient: Binary) -> Interval:
    """For a `quotient` that rounds in any one way. The divisor is not zero."""
    if not a.is_signed:
        ends = quotient(a.low, b.high), quotient(a.high, b.low.umax(1))
        return a.spanning(*ends).only_if(b.high.ne(0))

    def at(x: Term, if_negative: Term, otherwise: Term) -> Term:
        y = select(x.slt(0), if_negative, otherwise)
        return select(x.eq(a.limits.low) & y.eq(-1), a.limits.high, quotient(x, y))

    one, minus_one = b.low.smax(1), b.high.smin(-1)
    by_positive = a.spanning(at(a.low, one, b.high), at(a.high, b.high, one))
    by_negative = a.spanning(at(a.high, b.low, minus_one), at(a.low, minus_one, b.low))
    return by_positive.only_if(b.high.sgt(0)).join(by_negative.only_if(b.low.slt(0)))


def remainder(a: Interval, b: Interval) -> Interval:
    zero = a.low.like(0)
    if a.is_signed:
        quotient, rest = Term.sdiv, Term.srem
        most = select(b.high.sgt(0), b.high - 1, 0).smax(~b.low)
        rough = a.spanning(a.low.smin(0).smax(-most), a.high.smax(0).smin(most))
    else:
        quotient, rest = Term.udiv, Term.urem
        rough = a.where(a.high.ult(b.low), a.spanning(zero, a.high.umin(b.high - 1)))
    is_one_period = b.low.eq(b.high) & quotient(a.low, b.low).eq(quotient(a.high, b.low))
    exact = a.spanning(rest(a.low, b.low), rest(a.high, b.low))
    return exact.where(is_one_period, rough).only_if(b.low.ne(0) | b.high.ne(0))
