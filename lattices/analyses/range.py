"""The range of an integer: one interval for its signed reading and one for its unsigned."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from ...dataflow import TOP, AlgebraicForward, Site, transfer
from ...dataflow.sparse.terms import primitive_formula
from ...ir.algebra import BOOL, Sort, Term, select, substitute
from ...ir.semantics import layout_of
from ..domains import intervals
from ..domains.intervals import Binary, Interval
from .known_bits import Bits, between, smeared

_LONGEST_JSON_NUMBER = 4096


class Range(NamedTuple):
    """A value lies in both intervals. Each bound is a bit pattern, and is included."""

    smin: Any
    smax: Any
    umin: Any
    umax: Any
    sort: Any = None


def _signed(a: Range) -> Interval:
    return Interval(a.smin, a.smax, is_signed=True)


def _unsigned(a: Range) -> Interval:
    return Interval(a.umin, a.umax, is_signed=False)


def _of(*known: Interval) -> Range:
    """The values that lie in all these intervals."""
    bounds = {x: Interval.full(known[0].low.sort, x) for x in (True, False)}
    for interval in known:
        bounds[interval.is_signed] = bounds[interval.is_signed].meet(interval)
    return Range(*bounds[True][:2], *bounds[False][:2])


def _both(function: Callable[..., Interval], *facts: Range) -> Range:
    """`function` of the signed intervals, and of the unsigned ones."""
    return _of(function(*map(_signed, facts)), function(*map(_unsigned, facts)))


def _may_wrap(a: Interval, site: Site) -> bool:
    return ("nsw" if a.is_signed else "nuw") not in site.flags


def _truth(always: Term, never: Term) -> Range:
    return _of(Interval(always, ~never, is_signed=False))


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

    return _of(intervals.divide(a, b, quotient))


def _nonzero_if_exact(result: Range, a: Range, site: Site) -> Range:
    if "exact" not in site.flags:
        return result
    return result._replace(umin=result.umin.umax(a.umin.umin(1)))


def _thresholds(sort: Sort) -> list[int]:
    """Where widening stops, as bit patterns. Those short of a limit leave room for a counter's
    next step, so that it does not seem to wrap before the loop's test has been applied."""
    half = sort.sign_bit
    gaps = (0, 1, half >> 3, half >> 1)
    return [x & sort.mask for edge in (0, half) for gap in gaps for x in (edge + gap, edge + ~gap)]


class Ranges(AlgebraicForward[Range]):
    """The least and greatest value of each integer, read as signed and as unsigned."""

    name = "range"

    def everything(self, sort: Sort) -> Range:
        return _of(Interval.full(sort, True))

    def nothing(self, sort: Sort) -> Range:
        full = self.everything(sort)
        return Range(full.smax, full.smin, full.umax, full.umin)

    def contains(self, fact: Range, x: Term) -> Term:
        return _signed(fact).contains(x) & _unsigned(fact).contains(x)

    def join(self, a: Range, b: Range) -> Range:
        return _both(Interval.join, a, b)

    def tighten(self, fact: Range) -> Range:
        # On each side of zero the two readings agree on the order, so the intervals can meet.
        halves: list[Range] = []
        for exists, low, high in (
            (fact.smax.sge(0), fact.smin.smax(0), fact.smax),
            (fact.smin.slt(0), fact.smin, fact.smax.smin(-1)),
        ):
            low, high = low.umax(fact.umin), high.umin(fact.umax)
            exists &= low.ule(high)
            halves.append(_of(*(Interval(low, high, x).only_if(exists) for x in (True, False))))
        return self.join(*halves)

    def only_value(self, fact: Range) -> tuple[Term, Term]:
        return fact.umin.eq(fact.umax), fact.umin

    def widen(self, old: Range, new: Range) -> Range:
        sort, bounds = new.sort, []
        for index, (before, after) in enumerate(zip(old[:4], new[:4], strict=True)):
            # Flipping bits makes each of the four bounds one that grows upwards, unsigned.
            flip = (sort.sign_bit if index < 2 else 0) ^ (0 if index % 2 else sort.mask)
            stops = (x ^ flip for x in _thresholds(sort) if x ^ flip >= after ^ flip)
            bounds.append(after if after == before else min(stops) ^ flip)
        return Range(*bounds)

    def describe(self, fact: Range) -> str:
        sort = fact.sort
        show = layout_of(sort).show
        if sort is BOOL:
            return f"[{fact.umin}, {fact.umax}]"
        signed = f"[{show(fact.smin)}, {show(fact.smax)}]"
        number = str if sort.width <= _LONGEST_JSON_NUMBER else hex
        unsigned = f"unsigned [{number(fact.umin)}, {number(fact.umax)}]"
        if (fact.umin, fact.umax) in ((fact.smin, fact.smax), (0, sort.mask)):
            return signed
        is_full = (fact.smin, fact.smax) == (sort.sign_bit, sort.mask >> 1)
        return unsigned if is_full else f"{signed} {unsigned}"

    def to_json(self, fact: Range) -> object:
        if fact is TOP:
            return None
        sort = fact.sort
        if fact.umin > fact.umax:
            return {"width": sort.width, "signed": None, "unsigned": None}
        number = int if sort.width <= _LONGEST_JSON_NUMBER else hex
        return {
            "width": sort.width,
            "signed": [number(sort.signed(fact.smin)), number(sort.signed(fact.smax))],
            "unsigned": [number(fact.umin), number(fact.umax)],
        }

    def assume(self, predicate: str, x: Range, y: Range, *, site: Site) -> Range:
        if predicate == "eq":
            return _both(Interval.meet, x, y)
        if predicate == "ne":
            is_known, value = self.only_value(y)

            def without(a: Interval) -> Interval:
                at_low, at_high = is_known & a.low.eq(value), is_known & a.high.eq(value)
                ends = select(at_low, a.low + 1, a.low), select(at_high, a.high - 1, a.high)
                return a.spanning(*ends).only_if(~(at_low & at_high))

            return _both(without, x)
        bound = _signed(y) if predicate[0] == "s" else _unsigned(y)
        limits, gap = bound.limits, int(predicate[2] == "t")
        if predicate[1] == "l":
            allowed, room = limits._replace(high=bound.high - gap), bound.high.ne(limits.low)
        else:
            allowed, room = limits._replace(low=bound.low + gap), bound.low.ne(limits.high)
        return _of(_signed(x), _unsigned(x), allowed.only_if(room) if gap else allowed)

    def counter(self, lower: Range, upper: Range, step: Range, *, site: Site) -> Range:
        first, end = map(_unsigned if "unsigned" in site.flags else _signed, (lower, upper))
        last = end.high - 1
        is_regular = first.low.eq(first.high) & step.umin.eq(step.umax)
        last = select(is_regular, last - (last - first.low).urem(step.umin), last)
        return _of(first.spanning(first.low, last).only_if(first.less(first.low, end.high)))

    @transfer("constant")
    def constant(self, bits: Term) -> Range:
        return Range(bits, bits, bits, bits)

    @transfer("add")
    def add(self, a: Range, b: Range, *, site: Site) -> Range:
        return _both(lambda x, y: intervals.add(x, y, may_wrap=_may_wrap(x, site)), a, b)

    @transfer("sub")
    def subtract(self, a: Range, b: Range, *, site: Site) -> Range:
        def difference(x: Interval, y: Interval) -> Interval:
            return intervals.add(x, y, may_wrap=_may_wrap(x, site), subtract=True)

        return _both(difference, a, b)

    @transfer("mul")
    def multiply(self, a: Range, b: Range, *, site: Site) -> Range:
        return _both(lambda x, y: intervals.multiply(x, y, may_wrap=_may_wrap(x, site)), a, b)

    @transfer("uadd_extended")
    def add_with_carry(self, a: Range, b: Range, *, site: Site) -> list[Range]:
        carry = _truth((a.umin + b.umin).ult(a.umin), (a.umax + b.umax).uge(a.umax))
        return [self.add(a, b, site=site), carry]

    @transfer("udiv")
    def unsigned_quotient(self, a: Range, b: Range, *, site: Site) -> Range:
        return _nonzero_if_exact(_divided("udiv", _unsigned(a), _unsigned(b)), a, site)

    @transfer("ceil_udiv")
    def unsigned_ceiling(self, a: Range, b: Range) -> Range:
        return _divided("ceil_udiv", _unsigned(a), _unsigned(b))

    @transfer("sdiv")
    def signed_quotient(self, a: Range, b: Range, *, site: Site) -> Range:
        return _nonzero_if_exact(_divided("sdiv", _signed(a), _signed(b)), a, site)

    @transfer("ceil_sdiv")
    def signed_ceiling(self, a: Range, b: Range) -> Range:
        return _divided("ceil_sdiv", _signed(a), _signed(b))

    @transfer("floor_sdiv")
    def signed_floor(self, a: Range, b: Range) -> Range:
        return _divided("floor_sdiv", _signed(a), _signed(b))

    @transfer("urem")
    def unsigned_remainder(self, a: Range, b: Range) -> Range:
        return _of(intervals.remainder(_unsigned(a), _unsigned(b)))

    @transfer("srem")
    def signed_remainder(self, a: Range, b: Range) -> Range:
        return _of(intervals.remainder(_signed(a), _signed(b)))

    @transfer("shl")
    def shift_left(self, a: Range, amount: Range, *, site: Site) -> Range:
        def shifted(x: Interval) -> Interval:
            result = intervals.shift_left(x, _amount(amount), may_wrap=_may_wrap(x, site))
            return _shifted(result, amount)

        return _both(shifted, a)

    @transfer("lshr")
    def logical_shift_right(self, a: Range, amount: Range, *, site: Site) -> Range:
        result = _shifted(intervals.shift_right(_unsigned(a), _amount(amount)), amount)
        return _nonzero_if_exact(_of(result), a, site)

    @transfer("ashr")
    def arithmetic_shift_right(self, a: Range, amount: Range, *, site: Site) -> Range:
        result = _shifted(intervals.shift_right(_signed(a), _amount(amount)), amount)
        return _nonzero_if_exact(_of(result), a, site)

    @transfer("and")
    def bitwise_and(self, a: Range, b: Range) -> Range:
        known = _bitwise(a, b, lambda x, y: Bits(x.zeros | y.zeros, x.ones & y.ones))
        return _of(*known, Interval(a.umin.like(0), a.umax.umin(b.umax), is_signed=False))

    @transfer("or")
    def bitwise_or(self, a: Range, b: Range) -> Range:
        known = _bitwise(a, b, lambda x, y: Bits(x.zeros & y.zeros, x.ones | y.ones))
        return _of(*known, Interval(a.umin.umax(b.umin), a.umax.like(-1), is_signed=False))

    @transfer("xor")
    def bitwise_xor(self, a: Range, b: Range) -> Range:
        def differences(x: Bits, y: Bits) -> Bits:
            known = (x.zeros | x.ones) & (y.zeros | y.ones)
            return Bits(~(x.ones ^ y.ones) & known, (x.ones ^ y.ones) & known)

        return _of(*_bitwise(a, b, differences))

    def _extreme(
        self, a: Range, b: Range, read: Callable[[Range], Interval], pick: Binary
    ) -> Range:
        either, x, y = self.join(a, b), read(a), read(b)
        chosen = x.spanning(pick(x.low, y.low), pick(x.high, y.high))
        return _of(_signed(either), _unsigned(either), chosen)

    @transfer("smin")
    def signed_minimum(self, a: Range, b: Range) -> Range:
        return self._extreme(a, b, _signed, Term.smin)

    @transfer("smax")
    def signed_maximum(self, a: Range, b: Range) -> Range:
        return self._extreme(a, b, _signed, Term.smax)

    @transfer("umin")
    def unsigned_minimum(self, a: Range, b: Range) -> Range:
        return self._extreme(a, b, _unsigned, Term.umin)

    @transfer("umax")
    def unsigned_maximum(self, a: Range, b: Range) -> Range:
        return self._extreme(a, b, _unsigned, Term.umax)

    @transfer("eq")
    def equal(self, a: Range, b: Range) -> Range:
        apart = a.smax.slt(b.smin) | b.smax.slt(a.smin) | a.umax.ult(b.umin) | b.umax.ult(a.umin)
        return _truth(a.umin.eq(b.umax) & a.umax.eq(b.umin), apart)

    @transfer("slt")
    def signed_less(self, a: Range, b: Range) -> Range:
        return _less(_signed(a), _signed(b))

    @transfer("ult")
    def unsigned_less(self, a: Range, b: Range) -> Range:
        return _less(_unsigned(a), _unsigned(b))

    @transfer("select")
    def select(self, condition: Range, a: Range, b: Range) -> Range:
        return _both(lambda x, y: x.only_if(condition.umax).join(y.only_if(~condition.umin)), a, b)

    @transfer("zext")
    def zero_extend(self, a: Range, *, site: Site) -> Range:
        readings = (_unsigned(a), _signed(a)) if "nneg" in site.flags else (_unsigned(a),)
        return _of(*(reading.resized(site.width) for reading in readings))

    @transfer("sext")
    def sign_extend(self, a: Range, *, site: Site) -> Range:
        # Extending by the sign keeps the unsigned order too.
        unsigned = Interval(a.umin.sext(site.width), a.umax.sext(site.width), is_signed=False)
        return _of(_signed(a).resized(site.width), unsigned)

    @transfer("trunc")
    def truncate(self, a: Range, *, site: Site) -> Range:
        readings = (_signed(a), _unsigned(a))
        known = [x.wrapped(site.width, is_signed) for x in readings for is_signed in (True, False)]
        return _of(*known, *(x.clamped(site.width) for x in readings if not _may_wrap(x, site)))
