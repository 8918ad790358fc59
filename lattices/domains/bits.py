"""The lattice of known bits: each bit of an integer is zero, one or unknown."""

from __future__ import annotations

from typing import Any, NamedTuple

from ...dataflow.fixpoint.lattice import TOP
from ...ir.algebra import Sort, Term, constant, select


class Bits(NamedTuple):
    """Masks of the bits that are known to be zero, and to be one."""

    zeros: Any
    ones: Any
    sort: Any = None


def smeared(x: Term) -> Term:
    """`x` with every bit below its highest set."""
    for step in range((x.width - 1).bit_length()):
        x |= x.lshr(1 << step)
    return x


def between(low: Term, high: Term) -> Bits:
    """What the unsigned numbers from `low` to `high` have in common."""
    shared = ~smeared(low ^ high)
    return Bits(~low & shared, low & shared)


def join(a: Bits, b: Bits) -> Bits:
    return Bits(a.zeros & b.zeros, a.ones & b.ones)


def meet(a: Bits, b: Bits) -> Bits:
    return Bits(a.zeros | b.zeros, a.ones | b.ones)


def choose(condition: Term, a: Bits, b: Bits) -> Bits:
    return Bits(select(condition, a.zeros, b.zeros), select(condition, a.ones, b.ones))


class BitsLattice:
    """The methods of a lattice that `AlgebraicForward` asks for."""

    def everything(self, sort: Sort) -> Bits:
        return Bits(constant(0, sort), constant(0, sort))

    def nothing(self, sort: Sort) -> Bits:
        return Bits(constant(-1, sort), constant(-1, sort))

    def contains(self, fact: Bits, x: Term) -> Term:
        return (x & fact.zeros).eq(0) & (~x & fact.ones).eq(0)

    def join(self, a: Bits, b: Bits) -> Bits:
        return join(a, b)

    def tighten(self, fact: Bits) -> Bits:
        return choose((fact.zeros & fact.ones).eq(0), fact, self.nothing(fact.ones.sort))

    def only_value(self, fact: Bits) -> tuple[Term, Term]:
        return (fact.zeros ^ fact.ones).eq(-1), fact.ones

    def widen(self, old: Bits, new: Bits) -> Bits:
        # A counter would otherwise give up its bits one trip at a time.
        lost = (old.zeros ^ new.zeros) | (old.ones ^ new.ones)
        lowest = lost & -lost
        unknown = new.sort.mask & ~(new.zeros | new.ones)
        if unknown & (lowest >> 1):
            kept = lowest - 1 | (new.sort.sign_bit & ~lost)
        elif unknown & (1 << lost.bit_length()):
            kept = -1 << lost.bit_length()
        else:
            return new
        return Bits(new.zeros & kept, new.ones & kept)

    def describe(self, fact: Bits) -> str:
        digits = self._digits(fact)
        run = len(digits) - len(digits.lstrip(digits[0]))
        return f"0b{digits[0]}...{digits[run - 1 :]}" if run > 8 else f"0b{digits}"

    def to_json(self, fact: Bits) -> object:
        if fact is TOP:
            return None
        is_poison = fact.zeros & fact.ones
        return {"width": fact.sort.width, "bits": None if is_poison else self._digits(fact)}

    def _digits(self, fact: Bits) -> str:
        zeros, ones = (f"{mask:0{fact.sort.width}b}" for mask in (fact.zeros, fact.ones))
        return "".join("?" if x == y else y for x, y in zip(zeros, ones, strict=True))
