"""Polynomials over unknown numbers, in a normal form, so that equal addresses are seen to be equal.

They wrap at 64 bits, as addresses do.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from xdsl.ir import SSAValue

from ....ir.algebra import Term
from ...domains.combinators import show_item

_HALF = 1 << 63
_MAX_SIZE = 64


class Atom(int):
    """An unknown number. As an `int` it is its place in the order of a product's factors."""

    values: tuple[SSAValue, ...]
    """What it depends on."""
    is_value: bool = False
    """It is its one value, read as signed."""
    terms: tuple[Term, Term] | None = None
    """If an op computes it from `values`: how, and where that gives no sure result."""

    def __str__(self) -> str:
        shown = ", ".join(map(show_item, self.values))
        return shown if self.is_value else f"f({shown})"


_Product = tuple[Atom, ...]


def _wrapped(number: int) -> int:
    return (number + _HALF) % (2 * _HALF) - _HALF


class Sum(NamedTuple):
    constant: int
    terms: tuple[tuple[_Product, int], ...] = ()
    """Each product of atoms, with its coefficient."""

    @staticmethod
    def of(atom: Atom) -> Sum:
        return Sum(0, (((atom,), 1),))

    @property
    def number(self) -> int | None:
        """Its value, if it is a constant."""
        return None if self.terms else self.constant

    def plus(self, other: Sum, factor: int = 1) -> Sum:
        """`self + other * factor`."""
        constant = _wrapped(self.constant + other.constant * factor)
        if not other.terms:
            return Sum(constant, self.terms)
        return _collected(constant, (*self.terms, *((x, n * factor) for x, n in other.terms)))

    def minus(self, other: Sum) -> Sum:
        if self.terms == other.terms:
            return Sum(_wrapped(self.constant - other.constant))
        return self.plus(other, -1)

    def times(self, other: Sum) -> Sum:
        if not other.terms:
            return self if other.constant == 1 else ZERO.plus(self, other.constant)
        if not self.terms:
            return other.times(self)
        left, right = ((((), x.constant), *x.terms) for x in (self, other))
        products = ((tuple(sorted(x + y)), m * n) for x, m in left for y, n in right if x or y)
        return _collected(_wrapped(self.constant * other.constant), products)

    # So that a `Descriptor` can be made of sums.
    def __add__(self, other: Any) -> Any:
        return self.plus(other)

    def __mul__(self, other: Any) -> Any:
        return self.times(Sum(other) if isinstance(other, int) else other)

    @property
    def size(self) -> int:
        return sum(len(product) for product, _ in self.terms)

    def alignment(self, limit: int) -> int:
        """The greatest power of two, up to `limit`, that surely divides all but the constant.
        No other divisor survives wrapping."""
        for _, coefficient in self.terms:
            limit |= coefficient
        return limit & -limit

    def values(self) -> Iterable[SSAValue]:
        return (value for product, _ in self.terms for atom in product for value in atom.values)

    def given(self, number_of: Callable[[Atom], int | None]) -> Sum:
        """With a number in place of each atom that has one."""
        found = self.substituted(lambda x: Sum.of(x) if (n := number_of(x)) is None else Sum(n))
        return found or self

    def substituted(self, sum_of: Callable[[Atom], Sum | None]) -> Sum | None:
        """With a sum in place of each atom. None if one has none, or the result is too large."""
        total = Sum(self.constant)
        for product, coefficient in self.terms:
            term = ONE
            for atom in product:
                if (factor := sum_of(atom)) is None or term.size > _MAX_SIZE:
                    return None
                term = term.times(factor)
            total = total.plus(term, coefficient)
        return total if total.size <= max(self.size, _MAX_SIZE) else None

    def __str__(self) -> str:
        parts = [
            (n, " * ".join(map(str, product if abs(n) == 1 else (abs(n), *product))))
            for product, n in self.terms
        ]
        if self.constant or not parts:
            parts.append((self.constant, str(abs(self.constant))))
        text = " ".join(f"{'-' if n < 0 else '+'} {shown}" for n, shown in parts)
        return text[2:] if text[0] == "+" else f"-{text[2:]}"


ZERO, ONE = Sum(0), Sum(1)


def _collected(constant: int, terms: Iterable[tuple[_Product, int]]) -> Sum:
    found: dict[_Product, int] = {}
    for product, coefficient in terms:
        found[product] = _wrapped(found.get(product, 0) + coefficient)
    return Sum(constant, tuple(sorted(term for term in found.items() if term[1])))
