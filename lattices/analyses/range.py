"""The `range` analysis: what each primitive, branch and counted loop does to a range."""

from __future__ import annotations

from collections.abc import Callable

from ...dataflow import AlgebraicForward, Site, transfer
from ...ir.algebra import Term, select, substitute
from ...ir.semantics import primitive_formula
from ..domains import intervals
from ..domains.bits import Bits, between, smeared
from ..domains.intervals import Binary, Interval
from ..domains.ranges import Range, RangeLattice, both, signed, unsigned, within


def _may_wrap(a: Interval, site: Site) -> bool:
    return ("nsw" if a.is_signed else "nuw") not in site.flags


def _truth(always: Term, never: Term) -> Range:
    return within(Interval(always, ~never, is_signed=False))


def _less(a: Interval, b: Interval) -> Range:
    return _truth(a.less(a.high, b.low), ~a.less(a.low, b.high))


def _amount(a: Range) -> Interval:
    """Shifting by the width or more gives poison."""
    return Interval(a.umin, a.umax.umin(a.umax.width - 1), is_signed=False)


def _shifted(result: Interval, amount: Range) -> Interval:
    return result.only_if(amount.umin.ule(_amount(amount).high))


def _bitwise(a: Range, b: Range, combine: Callable[[Bits, Bits], Bits]) -> list[Interval]:
    """From the leading bits that each operand's values share, and from their sign bits."""
    bits = combine(between(a.umin, a.umax), between(b.umin, b.umax))
    size = smeared((~a.smin).smax(a.smax) | (~b.smin).smax(b.smax))
    return [Interval(bits.ones, ~bits.zeros, is_signed=False), Interval(~size, size, True)]


def _divided(name: str, a: Interval, b: Interval) -> Range:
    sort = a.low.sort
    formula = primitive_formula(name, (sort, sort), sort, frozenset())

    def quotient(*operands: Term) -> Term:
        inputs = [lane.value for lane in formula.inputs]
        return substitute(formula.outputs, dict(zip(inputs, operands, strict=True)))[0]

    return within(intervals.divide(a, b, quotient))


def _nonzero_if_exact(result: Range, a: Range, site: Site) -> Range:
    if "exact" not in site.flags:
        return result
    return result._replace(umin=result.umin.umax(a.umin.umin(1)))


class Ranges(RangeLattice, AlgebraicForward[Range]):
    """The least and greatest value of each integer, read as signed and as unsigned."""

    name = "range"

    def assume(self, predicate: str, x: Range, y: Range, *, site: Site) -> Range:
        if predicate == "eq":
            return both(Interval.meet, x, y)
        if predicate == "ne":
            is_known, value = self.only_value(y)

            def without(a: Interval) -> Interval:
                at_low, at_high = is_known & a.low.eq(value), is_known & a.high.eq(value)
                ends = select(at_low, a.low + 1, a.low), select(at_high, a.high - 1, a.high)
                return a.spanning(*ends).only_if(~(at_low & at_high))

            return both(without, x)
        bound = signed(y) if predicate[0] == "s" else unsigned(y)
        limits, gap = bound.limits, int(predicate[2] == "t")
        if predicate[1] == "l":
            allowed, room = limits._replace(high=bound.high - gap), bound.high.ne(limits.low)
        else:
            allowed, room = limits._replace(low=bound.low + gap), bound.low.ne(limits.high)
        return within(signed(x), unsigned(x), allowed.only_if(room) if gap else allowed)

    def counter(self, lower: Range, upper: Range, step: Range, *, site: Site) -> Range:
        first, end = map(unsigned if "unsigned" in site.flags else signed, (lower, upper))
        last = end.high - 1
        is_regular = first.low.eq(first.high) & step.umin.eq(step.umax)
        last = select(is_regular, last - (last - first.low).urem(step.umin), last)
        return within(first.spanning(first.low, last).only_if(first.less(first.low, end.high)))

    @transfer("constant")
    def constant(self, bits: Term) -> Range:
        return Range(bits, bits, bits, bits)

    @transfer("add")
    def add(self, a: Range, b: Range, *, site: Site) -> Range:
        return both(lambda x, y: intervals.add(x, y, may_wrap=_may_wrap(x, site)), a, b)

    @transfer("sub")
    def subtract(self, a: Range, b: Range, *, site: Site) -> Range:
        def difference(x: Interval, y: Interval) -> Interval:
            return intervals.add(x, y, may_wrap=_may_wrap(x, site), subtract=True)

        return both(difference, a, b)

    @transfer("mul")
    def multiply(self, a: Range, b: Range, *, site: Site) -> Range:
        return both(lambda x, y: intervals.multiply(x, y, may_wrap=_may_wrap(x, site)), a, b)

    @transfer("uadd_extended")
    def add_with_carry(self, a: Range, b: Range, *, site: Site) -> list[Range]:
        carry = _truth((a.umin + b.umin).ult(a.umin), (a.umax + b.umax).uge(a.umax))
        return [self.add(a, b, site=site), carry]

    @transfer("udiv")
    def unsigned_quotient(self, a: Range, b: Range, *, site: Site) -> Range:
        return _nonzero_if_exact(_divided("udiv", unsigned(a), unsigned(b)), a, site)

    @transfer("ceil_udiv")
    def unsigned_ceiling(self, a: Range, b: Range) -> Range:
        return _divided("ceil_udiv", unsigned(a), unsigned(b))

    @transfer("sdiv")
    def signed_quotient(self, a: Range, b: Range, *, site: Site) -> Range:
        return _nonzero_if_exact(_divided("sdiv", signed(a), signed(b)), a, site)

    @transfer("ceil_sdiv")
    def signed_ceiling(self, a: Range, b: Range) -> Range:
        return _divided("ceil_sdiv", signed(a), signed(b))

    @transfer("floor_sdiv")
    def signed_floor(self, a: Range, b: Range) -> Range:
        return _divided("floor_sdiv", signed(a), signed(b))

    @transfer("urem")
    def unsigned_remainder(self, a: Range, b: Range) -> Range:
        return within(intervals.remainder(unsigned(a), unsigned(b)))

    @transfer("srem")
    def signed_remainder(self, a: Range, b: Range) -> Range:
        return within(intervals.remainder(signed(a), signed(b)))

    @transfer("shl")
    def shift_left(self, a: Range, amount: Range, *, site: Site) -> Range:
        def shifted(x: Interval) -> Interval:
            result = intervals.shift_left(x, _amount(amount), may_wrap=_may_wrap(x, site))
            return _shifted(result, amount)

        return both(shifted, a)

    @transfer("lshr")
    def logical_shift_right(self, a: Range, amount: Range, *, site: Site) -> Range:
        result = _shifted(intervals.shift_right(unsigned(a), _amount(amount)), amount)
        return _nonzero_if_exact(within(result), a, site)

    @transfer("ashr")
    def arithmetic_shift_right(self, a: Range, amount: Range, *, site: Site) -> Range:
        result = _shifted(intervals.shift_right(signed(a), _amount(amount)), amount)
        return _nonzero_if_exact(within(result), a, site)

    @transfer("and")
    def bitwise_and(self, a: Range, b: Range) -> Range:
        known = _bitwise(a, b, lambda x, y: Bits(x.zeros | y.zeros, x.ones & y.ones))
        return within(*known, Interval(a.umin.like(0), a.umax.umin(b.umax), is_signed=False))

    @transfer("or")
    def bitwise_or(self, a: Range, b: Range) -> Range:
        known = _bitwise(a, b, lambda x, y: Bits(x.zeros & y.zeros, x.ones | y.ones))
        return within(*known, Interval(a.umin.umax(b.umin), a.umax.like(-1), is_signed=False))

    @transfer("xor")
    def bitwise_xor(self, a: Range, b: Range) -> Range:
        def differences(x: Bits, y: Bits) -> Bits:
            known = (x.zeros | x.ones) & (y.zeros | y.ones)
            return Bits(~(x.ones ^ y.ones) & known, (x.ones ^ y.ones) & known)

        return within(*_bitwise(a, b, differences))

    def _extreme(
        self, a: Range, b: Range, read: Callable[[Range], Interval], pick: Binary
    ) -> Range:
        either, x, y = self.join(a, b), read(a), read(b)
        chosen = x.spanning(pick(x.low, y.low), pick(x.high, y.high))
        return within(signed(either), unsigned(either), chosen)

    @transfer("smin")
    def signed_minimum(self, a: Range, b: Range) -> Range:
        return self._extreme(a, b, signed, Term.smin)

    @transfer("smax")
    def signed_maximum(self, a: Range, b: Range) -> Range:
        return self._extreme(a, b, signed, Term.smax)

    @transfer("umin")
    def unsigned_minimum(self, a: Range, b: Range) -> Range:
        return self._extreme(a, b, unsigned, Term.umin)

    @transfer("umax")
    def unsigned_maximum(self, a: Range, b: Range) -> Range:
        return self._extreme(a, b, unsigned, Term.umax)

    @transfer("eq")
    def equal(self, a: Range, b: Range) -> Range:
        apart = a.smax.slt(b.smin) | b.smax.slt(a.smin) | a.umax.ult(b.umin) | b.umax.ult(a.umin)
        return _truth(a.umin.eq(b.umax) & a.umax.eq(b.umin), apart)

    @transfer("slt")
    def signed_less(self, a: Range, b: Range) -> Range:
        return _less(signed(a), signed(b))

    @transfer("ult")
    def unsigned_less(self, a: Range, b: Range) -> Range:
        return _less(unsigned(a), unsigned(b))

    @transfer("select")
    def select(self, condition: Range, a: Range, b: Range) -> Range:
        return both(lambda x, y: x.only_if(condition.umax).join(y.only_if(~condition.umin)), a, b)

    @transfer("zext")
    def zero_extend(self, a: Range, *, site: Site) -> Range:
        readings = (unsigned(a), signed(a)) if "nneg" in site.flags else (unsigned(a),)
        return within(*(reading.resized(site.width) for reading in readings))

    @transfer("sext")
    def sign_extend(self, a: Range, *, site: Site) -> Range:
        # Extending by the sign keeps the unsigned order too.
        extended = Interval(a.umin.sext(site.width), a.umax.sext(site.width), is_signed=False)
        return within(signed(a).resized(site.width), extended)

    @transfer("trunc")
    def truncate(self, a: Range, *, site: Site) -> Range:
        readings = (signed(a), unsigned(a))
        known = [x.wrapped(site.width, is_signed) for x in readings for is_signed in (True, False)]
        return within(*known, *(x.clamped(site.width) for x in readings if not _may_wrap(x, site)))
