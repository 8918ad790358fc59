"""Arithmetic on complex numbers, each a pair of terms.

A run gives what `convert-complex-to-standard` gives by default. Passes know a result only where
the textbook formula, which the other lowerings use, gives the same.
"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from math import inf
from typing import NamedTuple

from ....ir.algebra import BOOL, Term, all_of, host_call, select
from ....ir.semantics import Scope
from ..common.scalars import is_finite, is_infinite, is_same, with_sign_of


class Complex(NamedTuple):
    re: Term
    im: Term

    def is_at(self, real: float) -> Term:
        return self.re.feq(real) & self.im.feq(0)

    def like(self, real: float, imaginary: float = 0) -> Complex:
        return Complex(self.re.like(real), self.re.like(imaginary))

    def scaled(self, factor: Term | float) -> Complex:
        return Complex(self.re * factor, self.im * factor)

    def over(self, divisor: Term) -> Complex:
        return Complex(self.re.fdiv(divisor), self.im.fdiv(divisor))

    def times(self, other: Complex) -> Complex:
        (a, b), (c, d) = self, other
        return Complex(a * c - b * d, b * c + a * d)

    def times_conjugate(self, other: Complex) -> Complex:
        (a, b), (c, d) = self, other
        return Complex(a * c + b * d, b * c - a * d)

    @property
    def norm(self) -> Term:
        return self.re * self.re + self.im * self.im

    @property
    def sides(self) -> tuple[Term, Term]:
        """The sizes of the parts, the greater first. A NaN in either shows in both."""
        x, y = self.re.fabs(), self.im.fabs()
        is_nan, is_less = x.is_nan() | y.is_nan(), x.flt(y)
        greater, lesser = select(is_less, y, x), select(is_less, x, y)
        return select(is_nan, x + y, greater), select(is_nan, x + y, lesser)


def choose(condition: Term, if_true: Complex, if_false: Complex) -> Complex:
    return Complex(*(select(condition, x, y) for x, y in zip(if_true, if_false, strict=True)))


def or_else(number: Term, if_nan: Term) -> Term:
    return select(number.is_nan(), if_nan, number)


def known_where(at: Scope, condition: Term, result: Sequence[Term]) -> list[Term]:
    return [at.inexact(part, [(condition, part)]) for part in result]


def multiply(at: Scope, z: Complex, w: Complex) -> Sequence[Term]:
    product = z.times(w)
    # Here C, and MLIR until lately, try to recover an infinity.
    at.keep_if(product.re.is_nan() & product.im.is_nan())
    return product


def _smith(z: Complex, w: Complex) -> Complex:
    """Smith, "Algorithm 116: Complex division", 1962."""
    (a, b), (c, d) = z, w
    steep, flat = c.fdiv(d), d.fdiv(c)
    return choose(
        c.fabs().flt(d.fabs()),
        Complex(a * steep + b, b * steep - a).over(d + steep * c),
        Complex(a + b * flat, b - a * flat).over(c + flat * d),
    )


def _direction(z: Complex) -> Complex:
    """Of an infinity, as a number whose parts are zero or one in size."""
    return Complex(*(with_sign_of(select(is_infinite(x), x.like(1), 0), x) for x in z))


def _recovered(z: Complex, w: Complex, quotient: Complex) -> Complex:
    """The zeros and infinities that C's Annex G makes of a quotient with no number in it."""
    z_is_vast, w_is_vast = (is_infinite(x.re) | is_infinite(x.im) for x in (z, w))
    z_is_finite, w_is_finite = (is_finite(x.re) & is_finite(x.im) for x in (z, w))
    for condition, value in (
        (z_is_finite & w_is_vast, z.times_conjugate(_direction(w)).scaled(0)),
        (z_is_vast & w_is_finite, _direction(z).times_conjugate(w).scaled(inf)),
        (w.is_at(0), z.scaled(with_sign_of(w.re.like(inf), w.re))),
    ):
        quotient = choose(condition, value, quotient)
    return quotient


def divide(at: Scope, z: Complex, w: Complex) -> Sequence[Term]:
    careful, plain = _smith(z, w), z.times_conjugate(w).over(w.norm)
    agree = all_of(is_same(x, y) & ~x.is_nan() for x, y in zip(careful, plain, strict=True))
    is_lost = careful.re.is_nan() & careful.im.is_nan()
    return known_where(at, agree, choose(is_lost, _recovered(z, w, careful), careful))


def modulus(z: Complex) -> Term:
    """Scaled by the greater part, so that no square overflows."""
    greater, lesser = z.sides
    ratio = lesser.fdiv(greater)
    return or_else(greater * (ratio * ratio + 1).fsqrt(), lesser)


def _is_right_triangle(a: float, b: float, c: float) -> bool:
    return Fraction(a) ** 2 + Fraction(b) ** 2 == Fraction(c) ** 2


def _has_exact_modulus(z: Complex) -> Term:
    """Where both formulas leave nothing to round, so that a library's `hypot` agrees too."""
    size = modulus(z)
    return size.feq(z.norm.fsqrt()) & host_call(_is_right_triangle, BOOL, *z, size)


def absolute(at: Scope, z: Complex) -> Sequence[Term]:
    return known_where(at, _has_exact_modulus(z), [modulus(z)])


def sign(at: Scope, z: Complex) -> Sequence[Term]:
    return known_where(at, _has_exact_modulus(z), choose(z.is_at(0), z, z.over(modulus(z))))
