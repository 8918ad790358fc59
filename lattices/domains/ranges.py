"""The range of an integer: one interval for its signed reading and one for its unsigned."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from ...dataflow.fixpoint.lattice import TOP
from ...ir.algebra import BOOL, Sort, Term
from ...ir.semantics import layout_of
from .intervals import Interval

_LONGEST_JSON_NUMBER = 4096


class Range(NamedTuple):
    """A value lies in both intervals. Each bound is a bit pattern, and is included."""

    smin: Any
    smax: Any
    umin: Any
    umax: Any
    sort: Any = None


def signed(a: Range) -> Interval:
    return Interval(a.smin, a.smax, is_signed=True)


def unsigned(a: Range) -> Interval:
    return Interval(a.umin, a.umax, is_signed=False)


def within(*known: Interval) -> Range:
    """The values that lie in all these intervals."""
    bounds = {x: Interval.full(known[0].low.sort, x) for x in (True, False)}
    for interval in known:
        bounds[interval.is_signed] = bounds[interval.is_signed].meet(interval)
    return Range(*bounds[True][:2], *bounds[False][:2])


def both(function: Callable[..., Interval], *facts: Range) -> Range:
    """`function` of the signed intervals, and of the unsigned ones."""
    return within(function(*map(signed, facts)), function(*map(unsigned, facts)))


def _thresholds(sort: Sort) -> list[int]:
    """Where widening stops, as bit patterns. Those short of a limit leave room for a counter's
    next step, so that it does not seem to wrap before the loop's test has been applied."""
    half = sort.sign_bit
    gaps = (0, 1, half >> 3, half >> 1)
    return [x & sort.mask for edge in (0, half) for gap in gaps for x in (edge + gap, edge + ~gap)]


class RangeLattice:
    """The methods of a lattice that `AlgebraicForward` asks for."""

    def everything(self, sort: Sort) -> Range:
        return within(Interval.full(sort, True))

    def nothing(self, sort: Sort) -> Range:
        full = self.everything(sort)
        return Range(full.smax, full.smin, full.umax, full.umin)

    def contains(self, fact: Range, x: Term) -> Term:
        return signed(fact).contains(x) & unsigned(fact).contains(x)

    def join(self, a: Range, b: Range) -> Range:
        return both(Interval.join, a, b)

    def tighten(self, fact: Range) -> Range:
        # On each side of zero the two readings agree on the order, so the intervals can meet.
        halves: list[Range] = []
        for exists, low, high in (
            (fact.smax.sge(0), fact.smin.smax(0), fact.smax),
            (fact.smin.slt(0), fact.smin, fact.smax.smin(-1)),
        ):
            low, high = low.umax(fact.umin), high.umin(fact.umax)
            exists &= low.ule(high)
            halves.append(within(*(Interval(low, high, x).only_if(exists) for x in (True, False))))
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
        as_signed = f"[{show(fact.smin)}, {show(fact.smax)}]"
        number = str if sort.width <= _LONGEST_JSON_NUMBER else hex
        as_unsigned = f"unsigned [{number(fact.umin)}, {number(fact.umax)}]"
        if (fact.umin, fact.umax) in ((fact.smin, fact.smax), (0, sort.mask)):
            return as_signed
        is_full = (fact.smin, fact.smax) == (sort.sign_bit, sort.mask >> 1)
        return as_unsigned if is_full else f"{as_signed} {as_unsigned}"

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
